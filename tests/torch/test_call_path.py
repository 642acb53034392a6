"""A compiled call behaves as it does under stock, without going through Dynamo's wrapper."""

import copy
import dataclasses
import functools
import inspect
import pickle
import random
import subprocess
import sys

import numpy as np
import pytest
import torch
from call_support import Machine, X, agrees, as_under_stock, counted, machine, ours, python_files_of
from stale_support import frames_compiled
from torch import nn

import guardjit

__all__ = ["machine"]


@pytest.mark.parametrize("f", [lambda x: x + 1, lambda x: {"y": x + 1}, nn.Tanh()])
def test_a_hit_starts_no_frame_of_dynamos(f):
    compiled = ours(f)
    # The first hit of a process asks Dynamo where it keeps its state.
    compiled(X), compiled(X)
    files = python_files_of(lambda: compiled(X))
    assert files
    assert not [file for file in files if "_dynamo" in file]


def test_every_kind_of_parameter():
    def f(a, b=X, /, c=X * 2, *rest, d, e=X * 3, **more):
        return a + 2 * b + 3 * c + 5 * d + 7 * e + sum(rest) + sum(more.values())

    y, z = X * 11, X * 13
    agrees(
        f,
        lambda g: g(y, d=z),
        lambda g: g(y, z, c=X * 5, d=X * 6, e=X * 7),
        lambda g: g(X * 4, X * 5, X * 6, y, z, d=X * 7),
        lambda g: g(y, d=z, a=X * 4, **{"".join("other"): X * 5}),
        lambda g: g(y, **{"".join(["c", ""]): X * 9, "d": z}),
    )


@pytest.mark.parametrize(
    "call",
    [
        lambda g: g(),
        lambda g: g(X, X, X),
        lambda g: g(X, a=X),
        lambda g: g(X, c=X),
        lambda g: g(b=X),
    ],
)
def test_a_wrong_call_raises_what_python_raises(call):
    f = lambda a, b=1: a + b
    compiled = agrees(f, lambda g: g(X))
    with pytest.raises(TypeError) as expected:
        call(f)
    with pytest.raises(TypeError) as found:
        call(compiled)
    assert str(found.value) == str(expected.value)


def test_changed_defaults_and_cells_are_seen():
    scale = X

    def f(x, k=X * 2, *, j=X * 3):
        return x * k * j * scale

    compiled = agrees(f, lambda g: g(X * 4))
    f.__defaults__, f.__kwdefaults__, scale = (X * 5,), {"j": X * 6}, X * 7
    assert torch.equal(compiled(X), f(X))


def test_methods_and_decorators():
    class Scaler:
        k = X * 2

        @ours
        def method(self, x):
            """Scales."""
            return x * self.k

        if torch.__version__ >= "2.14":
            static = ours(staticmethod(lambda x: x + 1))
        else:
            static = staticmethod(ours(lambda x: x + 1))

        def plain(*args):
            return args[1] * args[0].k

    scaler = Scaler()
    assert Scaler.method.__doc__ == "Scales."
    assert list(inspect.signature(scaler.method).parameters) == ["x"]
    agrees(scaler.plain, lambda g: g(X))
    scaler.method(X), scaler.static(X)
    for _ in range(2):
        with counted():
            assert torch.equal(scaler.method(X), X * X * 2)
            assert torch.equal(scaler.static(X), X + 1)


@dataclasses.dataclass
class Result:
    value: torch.Tensor
    size: int


def test_outputs_of_any_shape():
    agrees(lambda x: (x + 1, [x, {"k": x * 2}], 3, None), lambda g: g(X))
    agrees(lambda x: (x.sin(), x.cos())[1], lambda g: g(X))
    agrees(lambda x: (x.sin(), x.cos()), lambda g: g(X))
    agrees(lambda x: (y := x.sin(), x.cos(), y)[::-1], lambda g: g(X))
    agrees(lambda x: (x.sin(), x, (x.cos(),)), lambda g: g(X))


@pytest.mark.parametrize("sequence", [list, tuple])
def test_a_tuple_of_outputs_is_returned_without_a_frame(sequence):
    kept = sequence([X + 1, X + 2])
    compiled = agrees(lambda x: (x + 1, x + 2), lambda g: g(X), backend=lambda *_: lambda _: kept)
    # These are the frames of the caller and of the graph.
    assert python_files_of(lambda: compiled(X)).count(__file__) == 2
    result = compiled(X)
    assert type(result) is tuple
    assert result is not kept
    assert list(map(id, result)) == list(map(id, kept))


def test_side_effects_are_replayed_on_every_call():
    state = nn.Module()
    state.total, last, log = torch.zeros(3), None, {}

    @ours
    def f(x):
        nonlocal last
        state.total = last = state.total + x
        log["double"] = x * 2
        x.add_(1)

    x = torch.zeros(3)
    with counted():
        for step in range(20):
            assert f(x) is None
            assert state.total is last
            assert (x[0], log["double"][0], last[0]) == (step + 1, step * 2, step * (step + 1) / 2)


@pytest.mark.parametrize("backend", ["eager", "aot_eager"])
def test_autograd(backend):
    model = nn.Linear(3, 3)
    f = lambda x: model(x).square().sum()
    agrees(f, lambda g: torch.autograd.grad(g(X), model.weight), backend=backend)


def test_sizes_ints_and_floats_reach_a_dynamic_graph():
    f = lambda x, n, k: x[:n] * k + x.size(0) + x.stride(0)
    calls = [lambda g, n=n: g(torch.ones(n + 4, 3), n, n / 4) for n in (2, 3, 1000)]
    agrees(f, *calls, dynamic=True)


def test_a_float_tensor_that_escapes_is_not_written_again():
    def backend(graph, _):
        return lambda *inputs: (
            escaped.extend(t for t in inputs if getattr(t, "ndim", 1) == 0) or graph(*inputs)
        )

    escaped = []
    compiled = ours(lambda x, k: x * k, backend=backend, dynamic=True)
    for k in (0.5, 1.5, 2.5, 3.5):
        assert torch.equal(compiled(X, k), X * k)
    assert [float(t) for t in escaped] == [0.5, 1.5, 2.5, 3.5]


def test_a_float_tensor_is_reused_and_is_right_after_the_graph_wrote_to_it():
    def backend(graph, _):
        def run(*inputs):
            outputs = graph(*inputs)
            (scalar,) = (t for t in inputs if getattr(t, "ndim", 1) == 0)
            addresses.add(scalar.data_ptr())
            scalar.zero_()
            return outputs

        return run

    addresses, litter = set(), []
    compiled = ours(lambda x, k: x * k, backend=backend, dynamic=True)
    compiled(X, 1.5)
    addresses.clear()
    for _ in range(10):
        assert torch.equal(compiled(X, 1.5), X * 1.5)
        litter.append(torch.tensor(0.0, dtype=torch.float64))
    assert len(addresses) == 1


def test_random_draws_and_numpy_inputs_are_fresh_and_counted():
    compiled = ours(lambda x, array: x * random.uniform(0, 1) + torch.from_numpy(array))
    array = np.zeros(3)
    compiled(X, array)
    with counted(fallbacks=3):
        for seed in range(3):
            array += 1
            random.seed(seed)
            found = compiled(X, array)
            random.seed(seed)
            torch.testing.assert_close(found, X * random.uniform(0, 1) + torch.from_numpy(array))


def test_a_cached_functions_tensors_reach_the_graph():
    @functools.cache
    def tables(size):
        return torch.arange(size), torch.ones(size)

    compiled = agrees(lambda x: x * tables(3)[0] + tables(3)[1], lambda g: g(X))
    tables(3)[0].add_(1)
    assert compiled(X).tolist() == [2, 5, 10]


def test_frames_after_graph_breaks_are_dispatched_natively(counter):
    def inner(x):
        torch._dynamo.graph_break()
        return x.cos()

    def f(x, k):
        y = x.sin()
        torch._dynamo.graph_break()
        return inner(y * k) + y

    compiled = agrees(f, lambda g: g(X, 2), backend=counter, dynamic=False)
    before = guardjit.stats()
    compiled(X, 2)
    assert guardjit.stats()["native_calls"] - before["native_calls"] == before["entries"]

    # A later frame that misses is compiled with this call's options: no size becomes dynamic.
    compiles = counter.frame_count
    for k in (3, 4):
        assert torch.equal(compiled(X, k), f(X, k))
    assert counter.frame_count == compiles + 2


def test_modules():
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.linear, self.name = nn.Linear(3, 3), "model"

        def forward(self, x, scale=2):
            return self.linear(x) * scale

    model = Model()
    compiled = agrees(model, lambda g: g(X), lambda g: g(X, scale=X * 2))
    assert compiled.name == "model"
    assert list(compiled.state_dict()) == list(torch.compile(model).state_dict())

    for owner in (model, compiled):
        expected = compiled(X)
        handle = owner.register_forward_hook(lambda module, inputs, output: output + 1)
        assert torch.equal(compiled(X), expected + 1)
        handle.remove()
        assert torch.equal(compiled(X), expected)
    model.forward = lambda x: x * 7
    assert torch.equal(compiled(X), X * 7)


def test_a_builtin_module_can_be_copied_and_pickled():
    model = nn.Linear(3, 3)
    compiled = agrees(model, lambda g: g(X))
    for clone in (copy.deepcopy(compiled), pickle.loads(pickle.dumps(compiled))):
        assert torch.equal(clone(X), model(X))


def test_a_module_keeps_our_guards_in_the_process_that_loads_it():
    program = """
import pickle, sys, torch
pickle.load(sys.stdin.buffer)(torch.ones(3))
print(sys.modules["guardjit"].stats()["entries"])
"""
    saved = pickle.dumps(guardjit.compile(nn.Tanh(), backend="eager"))
    assert subprocess.check_output([sys.executable, "-c", program], input=saved) == b"1\n"


def test_an_outer_compile_traces_through(counter):
    inner, module = ours(lambda x: x + 1), ours(nn.Tanh())
    inner(X), module(X)
    outer = torch.compile(lambda x: module(inner(x)) * 2, backend=counter, fullgraph=True)
    assert torch.equal(outer(X), (X + 1).tanh() * 2)
    assert (counter.frame_count, counter.op_count) == (1, 3)


def test_compile_may_be_called_inside_a_compiled_function():
    compile = Machine.compile
    agrees(lambda x: compile(lambda y: y + 1, backend="eager")(x), lambda g: g(X), fullgraph=True)

    skipped = lambda model: compile(model, backend="eager")
    torch._dynamo.eval_frame.skip_code(skipped.__code__)
    assert list(ours(skipped)(nn.PReLU()).state_dict()) == ["_orig_mod.weight"]


def test_the_model_may_be_given_by_keyword():
    compiled = Machine.compile(model=nn.Tanh(), backend="eager")
    with counted():
        assert torch.equal(compiled(X), compiled(X))


def test_an_inner_function_outlives_the_graph():
    def f(x):
        double = lambda y: y * 2
        x = x + 1
        torch._dynamo.graph_break()
        return double(x)

    agrees(f, lambda g: g(X))


@pytest.mark.parametrize("dynamic", [False, True])
def test_a_torch_function_mode_sees_none_of_our_reads(dynamic):
    class Recording(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, func, types, args=(), kwargs=None):
            if not torch.compiler.is_dynamo_compiling():
                seen.append(func.__name__)
            return func(*args, **(kwargs or {}))

    def scenario():
        seen.clear()
        compiled = ours(lambda x, y: x.add_(y).neg(), backend="aot_eager", dynamic=dynamic)
        x, y = X.clone(), X.clone()
        with Recording():
            compiled(x, y)
            first = list(seen)
            compiled(x, y)
        # On a hit, stock's own code asks for each symbolic size.
        return first if dynamic else list(seen)

    seen = []
    as_under_stock(scenario)


@pytest.mark.parametrize(
    "arguments",
    [
        lambda i: (torch.ones(i + 2), 1),
        lambda i: (torch.ones(i % 3 + 2, i // 3 + 2), 1),
        lambda i: (X, i),
        lambda i: (X, i / 2),
        lambda i: (X, "k" * i),
        lambda i: (torch.ones([2] * (i % 4)), [None, 1, 1.0][i // 4]),
    ],
)
@torch._dynamo.config.patch(recompile_limit=16)
def test_each_of_many_entries_is_found(arguments):
    f = lambda x, k: x + len(str(k))
    calls = [lambda g, i=i: g(*arguments(i)) for i in range(12)]
    agrees(f, *calls, backend="eager", dynamic=False)
    assert frames_compiled() == 12


def test_reference_counts_stay_flat():
    def f(x, *rest, k=X, **more):
        y = x * k
        torch._dynamo.graph_break()
        return y, rest[0], more["z"]

    compiled, x, y, z = ours(f), X.clone(), X.clone(), X.clone()
    counts = []
    for _ in range(3):
        for _ in range(50):
            compiled(x, y, z=z)
        counts.append([sys.getrefcount(thing) for thing in (x, y, z, X, f, compiled)])
    assert counts[1] == counts[2]


def test_a_closure_over_new_cells_of_two_frames_can_be_returned():
    def f(x):
        y = x + 1

        def make():
            z = x * 2
            return lambda: y + z

        return make()

    compiled = ours(f)
    compiled(X)
    with counted():
        assert torch.equal(compiled(X)(), f(X)())
