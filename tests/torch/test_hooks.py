"""Hooks go in all together or not at all, in a fixed order, and each of them runs."""

import contextlib
import random
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import torch
from torch._dynamo import eval_frame, symbolic_convert
from torch._dynamo import variables as vt
from torch.fx import _symbolic_trace
from torch.utils._python_dispatch import TorchDispatchMode

import guardjit
from guardjit import _C, _ownership, _takeover
from guardjit._compat import patching
from guardjit._compat.support import TORCH

X = torch.ones(2)


@pytest.fixture
def unhooked(monkeypatch):
    """The hooks stay for good once guardjit.compile has been used, as it has by other tests."""
    monkeypatch.setattr(_takeover._State, "expects_our_backends", False)
    guardjit.disable()


def targets():
    return [
        patching._table(hook.home).get(hook.name)
        for hook in patching.hooks()
        if not hook.is_on_demand
    ]


def test_each_target_gets_one_wrapper_until_disable(unhooked):
    stock = targets()
    guardjit.enable()
    for before, after in zip(stock, targets(), strict=True):
        if type(before) is staticmethod:
            before, after = before.__func__, after.__func__
        assert after.__wrapped__ is before
    guardjit.disable()
    assert targets() == stock


def test_the_order_of_hooks_does_not_rest_on_that_of_imports(monkeypatch):
    expected = patching.hooks()
    modules = sorted({hook.function.__module__ for hook in expected})
    random.Random(0).shuffle(modules)
    as_imported = sorted(expected, key=lambda hook: modules.index(hook.function.__module__))
    monkeypatch.setattr(patching, "_declared", as_imported)
    assert patching.hooks() == expected != as_imported


def test_every_module_with_hooks_is_loaded():
    package = Path(__file__).parents[2] / "hosts/torch/python/guardjit"
    declares = re.compile(r"^ *@(patching\.)?(before|after|around|always|unbound_calls)\(", re.M)
    found = {
        str(path.relative_to(package))[:-3].replace("/", ".")
        for path in package.rglob("*.py")
        if declares.search(path.read_text())
    }
    # The hooks in `detours` belong to the modules that use it.
    assert found - {"_strict.detours"} == set(patching._MODULES.split())


def respell(patch, function, old, new):
    """Renames an attribute, variable or inner function throughout the code of a function."""

    def edit(value):
        if type(value) is not type(edit.__code__):
            return new if type(value) is str and value == old else value
        parts = ("co_names", "co_consts", "co_freevars", "co_cellvars", "co_varnames")
        return value.replace(
            co_qualname=value.co_qualname.replace(old, new),
            **{part: tuple(map(edit, getattr(value, part))) for part in parts},
        )

    function = getattr(function, "__wrapped__", function)
    patch.setattr(function, "__code__", edit(function.__code__))


def respelling(function):
    return lambda patch, name: respell(patch, function, name, "renamed")


def removing(owner):
    return lambda patch, name: patch.delattr(owner, name)


RENAMES = {
    "get_source_by_walking_mro": removing(vt.UserDefinedObjectVariable),
    "wrap_guarded_code": removing(torch._dynamo.convert_frame),
    "current_tx": respelling(symbolic_convert.InstructionTranslator.set_current_tx),
    "compile_wrapper": respelling(eval_frame._TorchDynamoContext.__call__),
    "call_on_enter": respelling(eval_frame._TorchDynamoContext.__init__),
    "tracing_context": respelling(torch._guards.tracing),
    "_dynamo_static_indices": respelling(torch._dynamo.mark_static),
    "_in_optimized_module": removing(eval_frame),
}
if TORCH >= (2, 14):
    RENAMES["depth"] = respelling(eval_frame._use_eager_on_nested_compile)
    RENAMES["flag"] = respelling(_symbolic_trace._set_is_fx_tracing)
else:
    RENAMES["_is_fx_tracing_flag"] = removing(_symbolic_trace)


@pytest.mark.parametrize("renamed", [*([name] for name in RENAMES), list(RENAMES)], ids=" ".join)
def test_a_rename_is_refused_and_changes_nothing(unhooked, renamed):
    with pytest.MonkeyPatch.context() as patch:
        for name in renamed:
            RENAMES[name](patch, name)
        if "flag" in renamed:
            patch.setattr(_symbolic_trace, "_is_fx_tracing_tls", threading.local())
        stock, messages = targets(), set()
        for start in (guardjit.enable, lambda: guardjit.compile(abs, backend="eager")) * 2:
            with pytest.raises(guardjit.UnsupportedError) as refusal:
                start()
            messages.add(str(refusal.value))
            assert targets() == stock
            assert not _ownership.enabled and not _takeover._State.expects_our_backends
    (message,) = messages
    assert [name for name in renamed if f".{name}" not in message] == []
    guardjit.enable()
    torch.compile(lambda x: x + 1, backend="eager")(X)
    assert guardjit.stats()["entries"] == 1


BEFORE_THE_FIRST_USE = """
import sys, pytest, torch._dynamo
from torch._dynamo import convert_frame, guards, source

def refusals():
    stock = convert_frame._compile
    import guardjit
    for start in (guardjit.enable, lambda: guardjit.compile(abs)) * 2:
        with pytest.raises(guardjit.UnsupportedError) as refusal:
            start()
        print(refusal.value)
    assert convert_frame._compile is stock

with pytest.MonkeyPatch.context() as patch:
    patch.delattr(guards, "install_guard")
    patch.delattr(source, "TypeMROSource")
    refusals()
for name in [name for name in sys.modules if name.startswith("guardjit")]:
    if name not in ("guardjit._C", "guardjit._core"):
        del sys.modules[name]
if torch.__version__ >= "2.14":
    torch._C._dynamo.guards.set_is_in_mode_without_ignore_compile_internals = lambda on: None
else:
    del torch.utils._python_dispatch._is_in_any_mode_without_ignore_compile_internals
refusals()
"""


def test_names_that_are_missing_at_import_and_the_pickled_field():
    """These are looked for once in a process."""
    command = [sys.executable, "-c", BEFORE_THE_FIRST_USE]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    lines = result.stdout.splitlines()
    assert lines == [lines[0]] * 4 + [lines[4]] * 4
    assert "guards.install_guard" in lines[0] and "source.TypeMROSource" in lines[0]
    assert ("field of LocalState" if TORCH >= (2, 14) else "_is_in_any_mode") in lines[4]


class Mode(TorchDispatchMode):
    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        return function(*args, **kwargs or {})


@contextlib.contextmanager
def tracing_context():
    with torch._guards.tracing(context := torch._guards.TracingContext(None)):
        yield
        assert torch._guards.TracingContext.get() is context and _C.needs_dynamo()


@pytest.mark.parametrize("block", [torch.autograd.profiler.profile, Mode, tracing_context])
def test_enable_works_in_any_surroundings(unhooked, block):
    with block():
        guardjit.enable()
    assert not _C.needs_dynamo()
    torch.compile(lambda x: x + 1, backend="eager")(X)
    assert guardjit.stats()["entries"] == 1


@pytest.mark.parametrize("place", ["function", "backend", "fx"])
def test_enable_works_inside_a_trace(unhooked, place):
    def f(x):
        x = x + 1
        if place != "backend":
            guardjit.enable()
        return x * 2

    def backend(graph, _):
        guardjit.enable()
        return graph

    options = {"backend": backend if place == "backend" else "eager"}
    traced = torch.fx.symbolic_trace(f) if place == "fx" else torch.compile(f, **options)
    assert torch.equal(traced(X), X * 4)
    before = guardjit.stats()["entries"]
    torch.compile(lambda x: x + 1, backend="eager")(X)
    assert guardjit.stats()["entries"] == before + 1


def test_an_error_of_dynamos_passes_through_the_hooks(compiler):
    def backend(graph, inputs):
        raise KeyError("the backend's own")

    with pytest.raises(torch._dynamo.exc.BackendCompilerFailed, match="the backend's own"):
        compiler(lambda x: x + 1, backend=backend)(X)


def test_every_hook_has_fired(unfired_hooks):
    """conftest.py runs it last. If Dynamo stops calling a target, guards are missing in silence."""
    if unfired_hooks:
        pytest.fail("\n".join(f"{h.function.__name__} on {h.target}" for h in unfired_hooks))
