"""What torch.compile does keeps working with our guards in it."""

import contextlib
import gc
import os
import re
import subprocess
import sys
import threading
import weakref

import pytest
import torch
from torch import nn
from torch._dynamo.guards import CheckFunctionManager
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

import guardjit
from guardjit._guards import entries as our_entries
from guardjit._guards import translate

X = torch.arange(3.0)


def run_python(code, **environment):
    result = subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout + result.stderr


def test_entries_become_native_and_go_with_a_reset(compiler):
    guardjit.wait()
    code_before = guardjit.stats()["orc_live"]
    compiled = compiler(lambda x, k: x * len(k), backend="eager")
    for k in ("a", "bb"):
        assert torch.equal(compiled(X, k), X * len(k))
    guardjit.wait()
    stats = guardjit.stats()
    assert stats["entries"] == stats["native_entries"] == 2
    assert stats["guards"] > 10
    assert stats["fallback_guards"] == 0
    assert stats["orc_live"] > code_before
    assert "cmp" in guardjit.dump("asm")

    torch._dynamo.reset()
    guardjit.wait()
    assert guardjit.stats()["entries"] == 0
    assert guardjit.stats()["orc_live"] == code_before
    assert torch.equal(compiled(X, "a"), X)


def test_enable_takes_only_what_is_compiled_before_disable():
    stock_init = CheckFunctionManager.__init__
    guardjit.enable()
    guardjit.enable()
    ours = torch.compile(lambda x: x + 1, backend="eager")
    ours(X)
    guardjit.disable()
    torch.compile(lambda x: x + 2, backend="eager")(X)
    assert guardjit.stats()["entries"] == 1
    assert torch.equal(ours(X), X + 1)
    assert CheckFunctionManager.__init__ is stock_init


def test_compile_does_not_share_entries_with_torch_compile(counter):
    f = lambda x: x + 1
    for compiler in (torch.compile, guardjit.compile) * 2:
        compiler(f, backend=counter)(X)
    assert counter.frame_count == 2
    assert guardjit.stats()["entries"] == 1


def test_graph_breaks_and_resume_frames(compiler, counter, cross_check):
    def f(x, k):
        y = x.sin()
        torch._dynamo.graph_break()
        return y * 2 if y.sum() > 0 else y * len(k)

    compiled = compiler(f, backend=counter)
    for x, k in [(X, "a"), (-X, "a"), (-X, "abc")] * 3:
        assert torch.equal(compiled(x, k), f(x, k))
    guardjit.wait()
    stats = guardjit.stats()
    assert stats["entries"] == stats["native_entries"] == counter.frame_count == 5


class Functions(TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        return func(*args, **kwargs or {})


def inlineable_hooks():
    pack, unpack = (torch.fx.symbolic_trace(lambda x: x * 1) for _ in range(2))
    return torch.autograd.graph.saved_tensors_hooks(pack, unpack)


@pytest.mark.parametrize(
    "setting",
    [
        torch.no_grad,
        torch.inference_mode,
        lambda: torch.autocast("cpu"),
        lambda: torch.device("meta"),
        torch.autograd.forward_ad.dual_level,
        Functions,
        inlineable_hooks,
        lambda: torch.autograd.graph.saved_tensors_hooks(lambda x: x, lambda x: x),
    ],
)
def test_ambient_state_recompiles_exactly_when_stock_does(compiler, counter, cross_check, setting):
    model = nn.Sequential(*(nn.Linear(3, 3) for _ in range(4)))
    context = setting()

    def compiles(compile_with):
        counter.frame_count = 0
        compiled = compile_with(lambda x: model(x), backend=counter)
        for inside in (False, True) * 2:
            with (
                (context if setting is inlineable_hooks else setting())
                if inside
                else contextlib.nullcontext()
            ):
                for _ in range(4):
                    compiled(X)
        return counter.frame_count

    ours = compiles(compiler)
    assert guardjit.stats()["fallback_guards"] == 0
    guardjit.disable()
    torch._dynamo.reset()
    assert ours == compiles(torch.compile)


def test_a_dispatch_mode_that_must_see_operators_does(compiler, cross_check):
    class Operators(TorchDispatchMode):
        def __torch_dispatch__(self, func, types, args=(), kwargs=None):
            seen.append(func)
            return func(*args, **kwargs or {})

    seen = []
    compiled = compiler(lambda x: x.sin(), backend=lambda graph, _: lambda x: (x,))
    assert compiled(X) is X
    with Operators():
        compiled(X)
    assert seen == [torch.ops.aten.sin.default]


def test_stances(compiler, counter):
    compiled = compiler(lambda x, k: x * len(k), backend=counter)
    for k in ("a", "bb"):
        compiled(X, k)
    with torch.compiler.set_stance(skip_guard_eval_unsafe=True):
        for k in ("a", "bb") * 2:
            assert torch.equal(compiled(X, k), X * len(k))
    with torch.compiler.set_stance("eager_on_recompile"):
        assert torch.equal(compiled(X, "ccc"), X * 3)
    with torch.compiler.set_stance("fail_on_recompile"):
        compiled(X, "a")
        with pytest.raises(RuntimeError, match="k == 'a'"):
            compiled(X, "ccc")
    assert counter.frame_count == 2

    stub = compiler(lambda x: x + 1, backend=lambda graph, _: lambda x: (x,))
    assert stub(X) is X
    with torch.compiler.set_stance("force_eager"):
        assert torch.equal(stub(X), X + 1)


def test_stock_entries_beside_ours_still_tell_calls_apart_when_skipping_guards():
    compiled = torch.compile(lambda x, k: x * len(k), backend="eager")
    guardjit.enable()
    compiled(X, "a")
    guardjit.disable()
    compiled(X, "bb")
    with torch.compiler.set_stance(skip_guard_eval_unsafe=True):
        assert torch.equal(compiled(X, "a"), X)


def test_a_guard_filter_drops_guards(compiler):
    keep = lambda guards: [guard.name != "k" for guard in guards]
    compiled = compiler(lambda x, k: x * len(k), backend="eager", options={"guard_filter_fn": keep})
    assert torch.equal(compiled(X, "aa"), X * 2)
    assert torch.equal(compiled(X, "a"), X * 2)
    assert guardjit.stats()["entries"] == 1


def test_our_stricter_guard_gives_its_own_reason(compiler):
    compiled = compiler(lambda x, k: x * len(repr(k)), backend="eager")
    compiled(X, frozenset({1}))
    message = re.escape("k: expected frozenset({1}), found frozenset({1.0})")
    with torch.compiler.set_stance("fail_on_recompile"), pytest.raises(RuntimeError, match=message):
        compiled(X, frozenset({1.0}))


def test_logs_show_dynamos_tree_and_reasons():
    output = run_python(
        "import torch, guardjit\n"
        "guardjit.enable()\n"
        "f = torch.compile(lambda x: x + 1, backend='eager')\n"
        "f(torch.ones(2)); f(torch.ones(2).long())\n"
        "print(guardjit.stats()['entries'], 'entries')",
        TORCH_LOGS="recompiles,guards",
    )
    assert "TENSOR_MATCH: check_tensor(L['x']" in output
    assert "tensor 'x' dtype mismatch. expected Float, actual Long" in output
    assert "2 entries" in output


def test_inductor_trains_to_the_same_gradients(compiler, cross_check):
    model = nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 1))
    compiled = compiler(model)
    for _ in range(4):
        got, want = (torch.autograd.grad(f(X), model[0].weight) for f in (compiled, model))
        torch.testing.assert_close(got, want)
    assert guardjit.stats()["entries"] == 1


def test_shape_guards_that_inductor_compiles_are_translated(counter, cross_check):
    guardjit.enable()
    with torch._dynamo.config.patch(enable_cpp_symbolic_shape_guards=True):
        compiled = torch.compile(
            lambda x: x * 2 if len(x) % 2 else x * 3, backend=counter, dynamic=True
        )
        assert [compiled(torch.ones(n))[0] for n in (3, 4, 5, 6)] == [2, 3, 2, 3]
    assert counter.frame_count == 2
    assert guardjit.stats()["fallback_guards"] == 0


def test_an_entry_that_cannot_be_vouched_for_keeps_dynamos_guards(
    compiler, monkeypatch, our_warnings
):
    monkeypatch.delitem(translate._STEPS, "list_getitem_manager")
    compiled = compiler(lambda x, ks: x * len(ks[0]), backend="eager")
    for ks in (["a"], ["bb"], ["a"]):
        assert torch.equal(compiled(X, ks), X * len(ks[0]))
    stats = guardjit.stats()
    assert (stats["entries"], stats["native_entries"]) == (2, 0)
    assert stats["fallback_guards"] == stats["guards"] > 0
    assert "list_getitem_manager is an accessor" in our_warnings.pop()


def test_the_cross_check_catches_a_dropped_guard(compiler, cross_check, monkeypatch):
    monkeypatch.setattr(translate.Translator, "_add_equals_match_guard", lambda *_: None)
    compiled = compiler(lambda x, k: x * len(k), backend="eager")
    compiled(X, "a")
    with pytest.raises(guardjit.CrossCheckError, match="accepted a frame that Dynamo rejects"):
        compiled(X, "bb")


@pytest.mark.parametrize("as_module", [False, True])
def test_no_model_or_tensor_is_kept_alive(compiler, as_module):
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = nn.Sequential(*(nn.Linear(3, 3) for _ in range(4)))

        def forward(self, x):
            return self.layers(x)

    model, x = Model(), X.clone()
    compiled = compiler(model if as_module else model.forward, backend="eager")
    for _ in range(8):
        compiled(x)
    assert guardjit.stats()["fast_paths"] == 1
    torch.utils.swap_tensors(model.layers[0].bias, nn.Parameter(torch.ones(3)))
    assert torch.equal(compiled(x), model(x))
    references = [weakref.ref(thing) for thing in (model, model.layers[0].weight, x)]
    del model, compiled, x
    gc.collect()
    assert [reference() for reference in references] == [None] * 3


def test_an_entry_goes_when_a_guarded_class_dies(compiler):
    compiled = compiler(lambda x, o: x * o.k, backend="eager")
    compiled(X, type("Short", (), {"k": 2})())
    gc.collect()
    assert our_entries.live() == []
    assert torch.equal(compiled(X, type("Short", (), {"k": 3})()), X * 3)


def test_threads_call_and_mutate_at_once(compiler):
    class Scale(nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = nn.Sequential(*(nn.Identity() for _ in range(8)))
            self.name = "a"

    compiled = compiler(lambda m, x: m.layers(x) * len(m.name), backend="eager")
    wrong = []

    def work():
        model = Scale()
        for step in range(1500):
            model.name = "aa" if step // 50 % 2 else "a"
            if not torch.equal(compiled(model, X), X * len(model.name)):
                wrong.append(step)
        finished.append(True)

    finished = []
    threads = [threading.Thread(target=work) for _ in range(4)]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert (wrong, len(finished)) == ([], 4)


def test_fork_and_exit_while_llvm_is_busy():
    output = run_python(
        "import os, torch, guardjit\n"
        "torch.set_num_threads(1)\n"
        "model = torch.nn.TransformerEncoderLayer(4, 2, 4).eval()\n"
        "f, x = guardjit.compile(model, backend='eager'), torch.ones(2, 4)\n"
        "f(x)\n"
        "if os.fork() == 0:\n"
        "    f(x[:1]); guardjit.wait(); stats = guardjit.stats()\n"
        "    print('child', stats['native_entries'], flush=True); os._exit(0)\n"
        "os.wait(); f(x[:1, None])"
    )
    assert "child 2" in output


def test_the_interpreter_serves_without_orc():
    output = run_python(
        "import torch, guardjit\n"
        "f = guardjit.compile(lambda x, k: x * len(k), backend='eager')\n"
        "print([int(f(torch.ones(1), k)) for k in ('a', 'bb', 'a')]); guardjit.wait()\n"
        "print(guardjit.stats()['entries'], guardjit.stats()['native_entries'])",
        GUARDJIT_ORC="0",
    )
    assert "[1, 2, 1]\n2 0" in output
