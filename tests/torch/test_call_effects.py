"""One test for each row of the table in docs/call-path.md, in the same order."""

import contextlib
import contextvars
import functools
import gc
import sys
import traceback
import weakref
from unittest import mock

import pytest
import torch
from call_support import Machine, X, agrees, as_under_stock, counted, machine, ours, watching
from stale_support import frames_compiled, since
from torch import nn
from torch._C._dynamo import eval_frame as evaluator
from torch._dynamo import eval_frame, graph_bytecode_inputs
from torch._dynamo.mutation_guard import GenerationTracker
from torch._dynamo.testing import CompileCounter
from torch._dynamo.types import FrameAction, FrameExecStrategy

import guardjit

__all__ = ["machine"]

config = torch._dynamo.config
eagerly = torch.compiler.disable


def whole(x):
    return x + 1


def broken(x):
    x = x + 1
    torch._dynamo.graph_break()
    return x * 2


class Net(nn.Module):
    def forward(self, x):
        return x + 1


def observed(observe, f=whole, calls=3, **options):
    """What `observe` gives in each graph of each call."""
    seen = []
    compiled = ours(f, backend=watching(lambda: seen.append(observe())), **options)
    for _ in range(calls):
        compiled(X)
    return seen


# The wrapper


def test_the_callback_is_off_in_a_graph_and_on_after_a_break():
    def scenario():
        callbacks = []

        @torch.compiler.disable(recursive=False)
        def note():
            callbacks.append(callable(evaluator.get_eval_frame_callback()))

        f = lambda x: (x + 1, note())[0] * 2
        in_graphs = observed(evaluator.get_eval_frame_callback, f)
        return in_graphs, callbacks, evaluator.get_eval_frame_callback()

    assert as_under_stock(scenario) == ([None] * 6, [True] * 3, None)


def test_tracers_get_the_wrapper():
    compiled = agrees(whole, lambda g: g(X))
    with counted(fallbacks=1), pytest.raises(RuntimeError, match="FX to symbolically trace"):
        torch.fx.symbolic_trace(lambda x: compiled(X) + x)
    outer = type("Outer", (nn.Module,), {"forward": lambda _, x: compiled(x)})()
    assert "aten.add" in str(torch.export.export(outer, (X,), strict=False).graph)


@pytest.mark.skipif(not hasattr(torch.jit, "trace"), reason="this PyTorch has no TorchScript")
def test_torchscripts_tracer_gets_the_wrapper():
    compiled = agrees(whole, lambda g: g(X))
    with counted(fallbacks=1), pytest.warns(), pytest.raises(RuntimeError, match=r"jit\.trace"):
        torch.jit.trace(lambda x: compiled(x), X)


@pytest.mark.parametrize("f", [whole, broken])
@pytest.mark.parametrize("dynamic", [True, False, None])
def test_options_patch_the_config_for_the_call(f, dynamic):
    settings = lambda: (config.assume_static_by_default, config.automatic_dynamic_shapes)

    def scenario():
        seen = observed(settings, f, dynamic=dynamic)
        with config.patch(assume_static_by_default=False):
            seen += [*observed(settings, f, dynamic=dynamic), settings()]
        return seen, settings()

    as_under_stock(scenario)


def test_an_outer_option_reaches_a_function_that_is_compiled_inside_the_call():
    def scenario():
        counter, sizes = CompileCounter(), []
        inner = ours(whole, backend=counter)
        nested = eagerly(lambda: [inner(torch.ones(n)) for n in sizes])
        outer = ours(lambda x: (x + 1, nested())[0], dynamic=True)
        outer(X), outer(X)
        sizes += [4, 5, 6]
        outer(X)
        return counter.frame_count

    assert as_under_stock(scenario) == 1


def test_context_variables_set_in_a_patched_call_stay_and_are_not_kept_alive():
    variable, values = contextvars.ContextVar("variable"), [X.clone() for _ in range(3)]
    last = weakref.ref(values[0])
    compiled = ours(
        whole, backend=watching(lambda: values and variable.set(values.pop())), dynamic=True
    )
    for _ in range(5):
        compiled(X)
    assert variable.get() is last() is not None
    assert config.assume_static_by_default
    variable.set(None)
    gc.collect()
    assert last() is None


@pytest.mark.parametrize("f", [whole, broken, Net()])
def test_each_call_is_one_step_for_cuda_graph_trees(f):
    def scenario():
        start = GenerationTracker.generation = 1000
        return observed(lambda: GenerationTracker.generation - start, f, calls=4)

    steps = as_under_stock(scenario)
    assert steps == sorted([1, 2, 3, 4] * (len(steps) // 4))


def test_steps_are_counted_while_nothing_reads_them():
    compiled = agrees(whole, lambda g: g(X))
    start = GenerationTracker.generation
    for _ in range(1000):
        compiled(X)
    assert GenerationTracker.generation - start == 1000


def test_a_backends_context_and_other_options_get_the_wrapper():
    entered = []
    backend = lambda graph, _: graph
    backend.backend_ctx_ctor = lambda: contextlib.nullcontext(entered.append(True))
    guardjit.enable()
    with config.patch(compiled_autograd=True):
        wrappers = [ours(whole)]
    wrappers.append(torch._dynamo.optimize(backend)(whole))
    wrappers.append(torch._dynamo.optimize("eager", error_on_graph_break=False)(whole))
    for compiled in wrappers:
        compiled(X)
        with counted(fallbacks=2):
            compiled(X), compiled(X)
    assert len(entered) == 3


def test_fullgraph_counts_frames_and_compiles_nothing_below_them():
    def scenario():
        counter = CompileCounter()
        inner, calls = ours(broken, backend=counter), []
        outer = ours(whole, backend=watching(lambda: [inner(X) for _ in calls]), fullgraph=True)
        outer(X), outer(X)
        calls.append(1)
        outer(X)

        # The only compiled frame of this call is that of the function inside it.
        plain = ours(lambda x: x - 1)
        plain(X), plain(X)
        skipped = lambda x: plain(x)
        eval_frame.skip_code(skipped.__code__)
        return counter.frame_count, ours(skipped, fullgraph=True)(X).tolist()

    assert as_under_stock(scenario) == (1, [0, 1, 2])


def test_a_strict_fullgraph_gets_the_wrapper():
    compiled = agrees(whole, lambda g: g(X), fullgraph=True)
    with config.patch(error_on_dynamo_callback_in_fullgraph_compiled_code=True), counted(1):
        compiled(X)


@pytest.mark.parametrize(
    ("stance", "fallbacks"),
    [
        ({"stance": "force_eager"}, 0),
        ({"force_backend": "aot_eager"}, 2),
        ({"stance": "aot_eager_then_compile"}, 2),
        ({"stance": "fail_on_recompile"}, 1),
        ({"stance": "eager_on_recompile"}, 1),
        ({"skip_guard_eval_unsafe": True}, 1),
    ],
)
def test_stances(stance, fallbacks):
    compiled = [agrees(f, lambda g: g(X)) for f in (whole, broken)]
    with torch.compiler.set_stance(**stance):
        for expected in (contextlib.nullcontext(), counted(fallbacks)):
            with expected:
                assert [g(X).tolist() for g in compiled] == [[2, 3, 4], [4, 6, 8]]


def test_force_eager_runs_the_function_itself():
    def f(x):
        if torch.compiler.is_compiling():
            return x + 1
        return x - 1, evaluator.get_eval_frame_callback()

    compiled = ours(f)
    assert all(compiled(X).equal(X + 1) for _ in range(2))
    with torch.compiler.set_stance("force_eager"), counted():
        result, callback = compiled(x=X)
    assert result.equal(X - 1)
    assert callback is None


@since(13, "there are no regions")
def test_an_isolated_region_also_holds_what_is_compiled_after_a_break():
    def scenario():
        f = lambda x, k: (x + 1, torch._dynamo.graph_break())[0] * len(k)
        for _ in range(2):
            compiled = ours(f, backend="eager", isolate_recompiles=True)
            for k in ("a", "a", "bb", "bb"):
                compiled(X, k)
        return frames_compiled(), evaluator.get_eval_frame_isolate_recompiles_id()

    assert as_under_stock(scenario) == (6, -1)


def test_an_exception_in_the_graph_leaves_no_dispatch_state_behind():
    compiled = ours(lambda x, i: torch.vmap(lambda row: row[i])(x))
    matrix = torch.eye(3)
    compiled(matrix, torch.tensor([0]))
    keys = torch._C._dispatch_tls_local_include_set()
    with counted(), pytest.raises(IndexError):
        compiled(matrix, torch.tensor([7]))
    assert torch._C._functorch.get_dynamic_layer_stack_depth() == 0
    assert torch._C._dispatch_tls_local_include_set() == keys
    assert evaluator.get_eval_frame_callback() is None


@since(12, "Dynamo itself crashes")
def test_a_call_inside_a_transform_keeps_the_layers_around_it():
    compiled = ours(lambda x, i: torch.vmap(lambda row: row[i])(x))

    def outer(matrix, index):
        with contextlib.suppress(IndexError):
            compiled(matrix, index)
        assert torch._C._functorch.get_dynamic_layer_stack_depth() == 1
        return compiled(matrix, torch.tensor([1]))

    batch, mapped = torch.rand(2, 3, 3), torch.vmap(outer, (0, None))
    mapped(batch, torch.tensor([0]))
    with counted():
        assert mapped(batch, torch.tensor([7])).equal(batch[..., [1]])


@since(13, "there are no such settings")
@pytest.mark.parametrize("options", [{"fullgraph": True}, {"isolate_recompiles": True}])
def test_an_exception_leaves_none_of_dynamos_settings_behind(options):
    def pick(x, index):
        if "fullgraph" not in options:
            torch._dynamo.graph_break()
        return x[index]

    compiled = ours(pick, dynamic=True, **options)
    compiled(X, torch.tensor([0]))
    with counted(), pytest.raises(IndexError):
        compiled(X, torch.tensor([7]))
    assert evaluator.set_fullgraph_compiled_frame_count(-1) == -1
    assert evaluator.get_eval_frame_isolate_recompiles_id() == -1
    assert config.assume_static_by_default


def test_a_failed_compile_after_a_break_shows_no_frames_of_dynamos():
    def backend(graph, _):
        if "cos" in graph.code:
            raise ValueError("no cosines")
        return graph

    def scenario():
        compiled = ours(lambda x: x.sin() if x.sum() > 0 else x.cos(), backend=backend)
        compiled(X), compiled(X)
        with pytest.raises(torch._dynamo.exc.BackendCompilerFailed) as caught:
            compiled(-X)
        names = [frame.name for frame in traceback.extract_tb(caught.value.__traceback__)]
        return [name for name in names if name != "compile_wrapper"]

    assert "_compile" not in as_under_stock(scenario)


# The compiled module


def test_hooks_get_the_wrapper_and_global_ones_their_warning():
    model = Net()
    compiled = agrees(model, lambda g: g(X))
    with model.register_forward_pre_hook(lambda _, args: (args[0] * 2,)):
        compiled(X)
        with counted(fallbacks=1):
            assert torch.equal(compiled(X), model(X))
    handle = nn.modules.module.register_module_forward_hook(lambda *_: None)
    with handle, pytest.warns(UserWarning, match="global hooks"):
        compiled(X)


@pytest.mark.parametrize("f", [whole, broken])
def test_code_can_tell_that_it_is_in_a_compiled_module(f):
    model = type("Model", (nn.Module,), {"forward": lambda _, x: f(x)})()
    is_inside = eval_frame._is_in_optimized_module
    assert as_under_stock(lambda: (set(observed(is_inside, model)), is_inside())) == ({True}, False)


@pytest.mark.parametrize("owner", ["Module", "own class", "base class"])
def test_a_replaced_call_runs_once(owner, monkeypatch):
    base = type("Base", (Net,), {})
    model, call = type("Model", (base,), {})(), nn.Module.__call__
    compiled = agrees(model, lambda g: g(X))
    with monkeypatch.context() as patch:
        cls = {"Module": nn.Module, "own class": type(model), "base class": base}[owner]
        patch.setattr(cls, "__call__", lambda *args: call(*args) * 10, raising=False)
        for _ in range(3):
            assert torch.equal(compiled(X), (X + 1) * 10)
    assert torch.equal(compiled(X), X + 1)


@pytest.mark.parametrize(
    "replacement",
    [
        mock.Mock(return_value=X * 9),
        torch.no_grad()(lambda _, x: x * 9),
        torch.compiler.disable(lambda _, x: x * 9),
        functools.partialmethod(lambda _, k, x: x * k, 9),
    ],
)
@pytest.mark.parametrize("is_own", [True, False])
def test_a_call_that_is_no_plain_method_ends_with_its_patch(replacement, is_own):
    model = type("Model", (Net,), {})()
    compiled = agrees(model, lambda g: g(X))
    with mock.patch.object(type(model) if is_own else nn.Module, "__call__", replacement):
        for _ in range(3):
            assert torch.equal(compiled(X), X * 9)
    assert torch.equal(compiled(X), X + 1)
    with counted():
        compiled(X)


def test_a_lazy_module_is_initialized_first():
    model = nn.LazyLinear(2)
    compiled = ours(model)
    compiled(X)
    with counted():
        assert torch.equal(compiled(X), model(X))


# The evaluator


def test_a_call_from_a_trace_function_runs_eagerly():
    def scenario():
        runs = []
        compiled = ours(whole, backend=watching(lambda: runs.append(True)))
        compiled(X), compiled(X)
        sys.settrace(lambda *_: (compiled(X), None)[1])
        (lambda: None)()
        sys.settrace(None)
        return len(runs)

    assert as_under_stock(scenario, fallbacks=1) == 2


@pytest.mark.parametrize(
    ("actions", "graphs"),
    [((FrameAction.SKIP, FrameAction.DEFAULT), 0), ((FrameAction.DEFAULT, FrameAction.SKIP), 1)],
)
def test_a_strategy_that_is_set_later_is_followed(actions, graphs):
    def scenario():
        runs = []
        compiled = ours(broken, backend=watching(lambda: runs.append(True)))
        compiled(X), compiled(X)
        runs.clear()
        evaluator.set_code_exec_strategy(broken.__code__, FrameExecStrategy(*actions))
        assert torch.equal(compiled(X), broken(X))
        return len(runs)

    assert as_under_stock(scenario, fallbacks=1) == graphs


def test_a_precompiled_entry_comes_first():
    f = lambda x: x + 1
    compiled = agrees(f, lambda g: g(X))
    always = torch._dynamo.guards.GuardManagerWrapper()
    evaluator._load_precompile_entry(f.__code__, always, (lambda x: "precompiled").__code__)
    with counted(fallbacks=1):
        assert compiled(X) == "precompiled"


def test_equal_backends_share_entries_and_others_do_not():
    def scenario():
        a, b = CompileCounter(), CompileCounter()
        for compiled in [ours(broken, backend=backend) for backend in (a, b, a, b)]:
            compiled(X), compiled(X)
        return a.frame_count, b.frame_count

    assert as_under_stock(scenario) == (2, 2)


@pytest.mark.parametrize("behind_a_skipped_frame", [False, True])
def test_the_entry_with_fewest_symbols_wins_then_the_oldest(behind_a_skipped_frame):
    def backend(graph, examples):
        number = len(made)
        made.append(number)
        return lambda *inputs: (number,)

    made, outer = [], lambda x: whole(x)
    eval_frame.skip_code(outer.__code__)
    compiled = ours(outer if behind_a_skipped_frame else whole, backend=backend)
    assert [compiled(torch.ones(n)) for n in (4, 5, 6, 4, 5, 4)] == [0, 1, 1, 0, 1, 0]


def test_the_profiler_sees_dynamos_events():
    def scenario():
        compiled = ours(broken)
        compiled(X), compiled(X)
        with torch.profiler.profile() as profile:
            compiled(X)
        return [event.name.split(":")[0] for event in profile.events()]

    assert as_under_stock(scenario, fallbacks=1).count("Torch-Compiled Region") == 2


def test_guard_collectives_hear_of_every_lookup():
    compiled, verdicts = agrees(broken, lambda g: g(X)), []
    evaluator.set_guard_complete_hook(lambda is_hit: verdicts.append(is_hit) or is_hit)
    try:
        with counted(fallbacks=1):
            assert torch.equal(compiled(X), broken(X))
    finally:
        evaluator.set_guard_complete_hook(None)
    assert verdicts == [True, True]


@since(12, "there is no such debugger")
def test_the_bytecode_debugger_sees_each_frame():
    compiled, codes = agrees(whole, lambda g: g(X)), []
    evaluator.set_bytecode_debugger_callback(codes.append)
    try:
        with counted(fallbacks=1):
            compiled(X)
    finally:
        evaluator.set_bytecode_debugger_callback(None)
    assert [code.co_name for code in codes] == ["whole"]


@pytest.mark.parametrize("with_effects", [False, True])
def test_a_traceback_shows_the_users_function_once(with_effects):
    def pick(x, index, log):
        if with_effects:
            log["last"] = x
        return x[index]

    def failure(compiled):
        with pytest.raises(IndexError) as caught:
            compiled(X, torch.tensor([9]), {})
        frames = traceback.extract_tb(caught.value.__traceback__)
        return [(frame.filename, frame.lineno) for frame in frames if frame.name == "pick"]

    def scenario():
        # The tracer does not see the index, so even the first call fails in the graph.
        compiled = ours(pick)
        return [failure(compiled) for _ in range(3)]

    assert list(map(len, as_under_stock(scenario))) == [1, 1, 1]


# The generated code


def test_the_current_stream_is_stored_before_each_graph(monkeypatch):
    def stored():
        table = graph_bytecode_inputs.index_to_external_object_weakref
        return [table[i]() is Machine.stream for i in range(len(table))]

    def scenario():
        seen = []
        compiled = ours(broken, backend=watching(lambda: seen.append(stored())))
        for _ in range(4):
            monkeypatch.setattr(Machine, "stream", torch.Stream(device="cpu"))
            compiled(X)
        return seen[2:]

    as_under_stock(scenario)


def test_code_that_a_bytecode_hook_has_seen_runs_as_it_is():
    replacement = (lambda x: "hooked").__code__
    with torch._dynamo.convert_frame.register_bytecode_hook(lambda old, new: replacement):
        compiled = ours(whole)
        compiled(X)
    with counted(fallbacks=1):
        assert compiled(X) == "hooked"
