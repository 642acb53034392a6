"""A hit goes straight to the generated code, and all else behaves as under PyTorch's wrappers."""

import contextlib
import contextvars
import gc
import sys
import weakref

import pytest
import torch
from call_support import (  # noqa: F401
    Machine,
    X,
    as_under_stock,
    counted,
    machine,
    ours,
    python_files_of,
)
from stale_support import since
from torch._dynamo import graph_bytecode_inputs
from torch._inductor.utils import BoxedBool
from torch.testing._internal.two_tensor import TwoTensor
from torch.utils._debug_mode import DebugMode
from torch.utils.checkpoint import checkpoint

import guardjit
from guardjit._compat.support import TORCH


def aot(f, **options):
    return ours(f, backend="aot_eager", **options)


def leaf():
    return X.clone().requires_grad_()


def loss(x):
    return (x.sin() * x.exp()).sum()


def warm(compiled):
    """Stock runs the first forward pass, and the first backward pass of each node's class."""
    for _ in range(2):
        compiled(leaf()).backward()
    return compiled


@contextlib.contextmanager
def graphs(direct=0, wrapped=0):
    before = guardjit.stats()
    yield
    after = guardjit.stats()
    runs = [after[key] - before[key] for key in ("direct_calls", "wrapped_calls")]
    assert runs == [direct, wrapped]


def outcome(job):
    try:
        return job().tolist()
    except RuntimeError as error:
        return str(error)[:60]


def pytorch_files(call):
    folders = ["/_dynamo/", "aot_autograd", "/_inductor/"]
    # Before 2.14, `apply` is written in Python.
    folders += ["/autograd/function.py"] * (TORCH >= (2, 14))
    return [file for file in python_files_of(call) if any(map(file.__contains__, folders))]


@pytest.mark.parametrize("backend", ["inductor", "aot_eager"])
def test_no_frame_of_the_compiler_runs_across_breaks_and_disabled_calls(backend):
    class Log:
        @torch.compiler.disable
        def write(self, x):
            return x

    untraced, log = torch.compiler.disable(lambda x: x), Log()

    def f(x):
        x = untraced(x.sin())
        return log.write(x * 2).square().sum()

    compiled = warm(ours(f, backend=backend))
    x = leaf()
    with graphs(direct=6):
        assert pytorch_files(lambda: compiled(x).backward()) == []
    torch.testing.assert_close(x.grad, 8 * X.sin() * X.cos())


def test_a_disabled_function_compiles_nothing_and_follows_the_stance():
    inside = torch.compiler.disable(lambda x, by: (x * by, torch.compiler.is_compiling()))

    def scenario():
        compiled = aot(lambda x: inside(x + 1, by=2))
        seen = [compiled(X)[1] for _ in range(3)]
        with torch.compiler.set_stance("eager_on_recompile"):
            seen.append(inside(X, 3)[1])
        with pytest.raises(TypeError, match="missing 1 required"):
            inside(X)
        return seen

    assert as_under_stock(scenario) == [False] * 4


def test_a_disabled_module_is_called_natively_unless_it_has_hooks():
    class Inner(torch.nn.Module):
        def forward(self, x, by):
            return x * by, torch.compiler.is_compiling()

    disabled = torch.compiler.disable(Inner())
    compiled = aot(lambda x: disabled(x + 1, by=2))
    assert [compiled(X)[1] for _ in range(3)] == [False] * 3
    assert pytorch_files(lambda: disabled(X, by=2)) == []
    assert disabled(X, by=2)[0].equal(X * 2)
    disabled.register_forward_hook(lambda *_: "hooked")
    assert disabled(X, 2) == "hooked"


def on_a_stream(x):
    with torch.fx.traceback.annotate({"stream": 0}):
        return x + 1


@pytest.mark.parametrize(
    ("f", "make"),
    [
        (lambda x: x + 1, lambda: [TwoTensor(X, X + 1)]),
        (lambda x, y: x.add_(1) + y, lambda: list(X.clone().unfold(0, 2, 1))),
        (lambda x: (torch.ops.aten._print(""), x + 1)[1], lambda: [X]),
        (on_a_stream, lambda: [X]),
    ],
    ids=["subclass", "overlap", "effect", "stream"],
)
def test_other_graphs_keep_their_wrappers(f, make):
    compiled = aot(f)
    compiled(*make())
    with graphs(wrapped=1):
        found = compiled(*make())
    assert torch.equal(found, f(*make()))


def waits_for_the_stream(x):
    torch.ops.streams.synchronize_stream(0)
    return x + 1


def hands_on_the_stream(x):
    # Dynamo answers this from its record of streams, whatever the accelerator.
    return takes_a_stream(x, torch.cuda.current_stream())


@torch.compiler.allow_in_graph
def takes_a_stream(x, stream):
    return x + 1


@since(12, "Dynamo keeps streams in another way")
@pytest.mark.parametrize("machine", ["accelerator"], indirect=True)
@pytest.mark.parametrize("f", [waits_for_the_stream, hands_on_the_stream, on_a_stream])
def test_a_graph_that_uses_the_stream_finds_the_current_one(f, monkeypatch):
    """A launcher would not store it, and the graph would find that of an earlier call."""
    if f is hands_on_the_stream and TORCH >= (2, 15):
        pytest.skip("Dynamo's guard on the stream is in C++, and does not see the stand-in")
    compiled = aot(f)
    compiled(X)
    monkeypatch.setattr(Machine, "stream", torch.Stream(device="cpu"))
    with graphs(wrapped=1):
        assert compiled(X).equal(X + 1)
    # From 2.16 on, Dynamo stores the stream only if the trace has asked for it.
    if TORCH < (2, 16):
        assert graph_bytecode_inputs.get_external_object_by_index(0) is Machine.stream


def test_cuda_graphs_keep_their_wrappers(monkeypatch):
    """Inductor turns them off on the CPU, so this stops it from noting that."""
    monkeypatch.setattr(BoxedBool, "disable", lambda box: box)
    options = {"triton.cudagraphs": True, "fx_graph_cache": False}
    compiled = ours(lambda x: x + 1, backend="inductor", options=options)
    compiled(X)
    with graphs(wrapped=1):
        assert torch.equal(compiled(X), X + 1)


def test_inductor_checks_only_the_sizes_that_no_guard_fixes():
    def checks_in(compiled, x):
        compiled(x, x + 1)
        names = []
        sys.setprofile(lambda _, event, function: event == "c_call" and names.append(function))
        try:
            found = compiled(x, x + 1)
        finally:
            sys.setprofile(None)
        assert torch.equal(found, x * (x + 1))
        return sum("assert_size_stride" in function.__name__ for function in names)

    assert not checks_in(ours(lambda x, y: x * y, backend="inductor"), X)
    assert checks_in(ours(lambda x, y: x * y, backend="inductor", dynamic=True), X)
    unguarded = {"guard_filter_fn": lambda guards: [False] * len(guards)}
    compiled = ours(lambda x, y: x * y, backend="inductor", options=unguarded)
    assert checks_in(compiled, X)
    with pytest.raises(AssertionError, match="expected size"):
        compiled(torch.ones(5), torch.ones(5))


class Watching(torch.overrides.TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        return function(*args, **kwargs or {})


@pytest.mark.parametrize(
    ("around", "direct"),
    [(DebugMode, 0), (Watching, 0), (lambda: torch.device("cpu"), TORCH < (2, 16))],
)
def test_only_the_default_device_may_be_a_mode(around, direct):
    compiled = aot(lambda x: x + 1)
    with around():
        compiled(X)
        with graphs(direct, 1 - direct):
            found = compiled(X)
    assert torch.equal(found, X + 1)


def test_the_profiler_sees_both_passes():
    compiled = warm(aot(loss))
    result = compiled(leaf())
    with graphs(wrapped=1), torch.profiler.profile() as profile:
        result.backward()
        compiled(leaf())
    assert {"CompiledFunction", "CompiledFunctionBackward"} <= {e.name for e in profile.events()}


def twice(compiled, **options):
    x = leaf()
    result = compiled(x)
    result.backward(**options)
    result.backward()
    return x.grad


def second_derivative(compiled):
    x = leaf()
    return torch.autograd.grad(torch.autograd.grad(compiled(x), x, create_graph=True)[0].sum(), x)[
        0
    ]


def after_a_write(compiled):
    x = leaf()
    result = compiled(x)
    x.detach().add_(1)
    return torch.autograd.grad(result, x)[0]


def with_saving_hooks(compiled):
    x, packed = leaf(), []
    with torch.autograd.graph.saved_tensors_hooks(
        lambda t: packed.append(t * 2) or len(packed) - 1, packed.__getitem__
    ):
        result = compiled(x)
    return torch.autograd.grad(result, x)[0] + len(packed)


def with_anomaly_mode(compiled):
    x = torch.full((3,), torch.inf, requires_grad=True)
    with pytest.warns(UserWarning), torch.autograd.detect_anomaly():
        return torch.autograd.grad(compiled(x), x)[0]


def checkpointed(compiled, use_reentrant):
    x = leaf()
    checkpoint(compiled, x, use_reentrant=use_reentrant).backward()
    return x.grad


def deterministically(compiled):
    x = leaf()
    result = compiled(x)
    torch.use_deterministic_algorithms(True)
    try:
        return torch.autograd.grad(result, x)[0]
    finally:
        torch.use_deterministic_algorithms(False)


def by_compiled_autograd(compiled):
    x = leaf()
    result = compiled(x)
    with torch._dynamo.compiled_autograd._enable(lambda graph: graph):
        result.backward()
    return x.grad


def batched(compiled):
    x = leaf()
    return torch.autograd.grad(compiled(x), x, torch.ones(2), is_grads_batched=True)[0]


PASSES = {
    "twice": twice,
    "retained": lambda compiled: twice(compiled, retain_graph=True),
    "second derivative": second_derivative,
    "after a write": after_a_write,
    "saving hooks": with_saving_hooks,
    "anomaly": with_anomaly_mode,
    "checkpoint": lambda compiled: checkpointed(compiled, use_reentrant=False),
    "reentrant checkpoint": lambda compiled: checkpointed(compiled, use_reentrant=True),
    "deterministic": deterministically,
    "compiled autograd": by_compiled_autograd,
    "batched": batched,
}


# Only a graph that saves an intermediate can overwrite it in its backward pass.
@pytest.mark.parametrize("f", [loss, lambda x: (x.diag() @ x.diag()).tanh().sum()])
def test_backward_passes_behave_as_under_stock(f):
    def scenario():
        compiled = warm(aot(f))
        return {name: outcome(lambda run=run: run(compiled)) for name, run in PASSES.items()}

    before = guardjit.stats()["direct_calls"]
    found = as_under_stock(scenario)
    assert guardjit.stats()["direct_calls"] - before > len(PASSES)
    assert {type(result) for result in found.values()} == {list, str}


def test_saving_hooks_run_without_autocast():
    def scenario():
        compiled, seen = aot(lambda x: (x @ x).sin()), []
        pack = lambda tensor: seen.append(torch.is_autocast_enabled("cpu")) or tensor
        with torch.autocast("cpu"), torch.autograd.graph.saved_tensors_hooks(pack, lambda t: t):
            compiled(leaf())
            seen.clear()
            compiled(leaf())
        return set(seen)

    assert as_under_stock(scenario) == {False}


@pytest.mark.parametrize("backend", ["inductor", "aot_eager"])
def test_an_optimizer_steps_directly_on_the_tensors_that_its_graph_holds(backend):
    def trained(compile_step):
        weight = torch.nn.Parameter(X.clone())
        weight.grad = X.cos()
        step = compile_step(torch.optim.SGD([weight], momentum=0.9).step)
        for _ in range(4):
            step()
        return weight, step

    weight, step = trained(lambda step: ours(step, backend=backend))
    torch.testing.assert_close(weight, trained(lambda step: step)[0])
    version = weight._version
    with graphs(direct=1):
        step()
    assert weight._version > version


def test_an_error_in_a_graph_leaves_the_modes_as_they_were():
    compiled = aot(lambda x, i: x[i] * 2)
    for x in (X, leaf()):
        compiled(x, torch.tensor([0]))
        with graphs(direct=1), pytest.raises(IndexError, match="out of bounds"):
            compiled(x, torch.tensor([9]))
        assert torch.is_grad_enabled()
        assert not torch._C._is_view_replay_enabled()


@since(12, "autograd passes no context on")
def test_a_backward_graph_sees_a_copy_of_its_callers_context():
    variable, seen = contextvars.ContextVar("variable", default=0), []

    @torch.library.custom_op("guardjit_test::peek", mutates_args=())
    def peek(x: torch.Tensor) -> torch.Tensor:
        seen.append(variable.get())
        variable.set(-1)
        return x.clone()

    class Peek(torch.autograd.Function):
        forward = staticmethod(lambda _, x: x.sum())
        backward = staticmethod(lambda _, gradient: peek(gradient).expand(3))

    peek.register_fake(torch.empty_like)
    compiled = warm(aot(lambda x: Peek.apply(x)))
    variable.set(7)
    with graphs(direct=2):
        compiled(leaf()).backward()
    assert (seen[-1], variable.get()) == (7, 7)


def test_nothing_outlives_a_pass_or_its_entry():
    compiled = warm(aot(lambda x: (x * 2).view(3, 1).exp().sum()))
    x = leaf()
    with counted():
        result = compiled(x)
    saved = [weakref.ref(tensor.untyped_storage()) for tensor in result.grad_fn.saved_tensors]
    node = weakref.ref(type(result.grad_fn))
    result.backward()
    assert saved
    assert not any(storage() for storage in saved)
    x = weakref.ref(x)
    del result
    assert x() is None
    torch._dynamo.reset()
    gc.collect(), gc.collect()
    assert node() is None
