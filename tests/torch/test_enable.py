"""enable() gives the call path to whatever is compiled, and survives faults of our own."""

import copy
import dataclasses
import functools
import random
import signal
import sys

import pytest
import torch
from call_support import X, counted, python_files_of
from torch import nn

import guardjit
from guardjit import _takeover
from guardjit._call import bytecode, routes, wrappers
from guardjit._explain import history
from guardjit._guards import recording, translate
from guardjit._strict import autograd_functions
from guardjit._strict.fixes import randomness
from guardjit._strict.reads import Reads


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(3, 3)

    def forward(self, x):
        return self.linear(x)


def in_place(model):
    model.compile(backend="eager")
    return model


def as_forward(model):
    model.forward = torch.compile(model.forward, backend="eager")
    return model


WAYS = {
    "module": lambda model: torch.compile(model, backend="eager"),
    "in place": in_place,
    "forward": as_forward,
    "optimize": lambda model: torch._dynamo.optimize("eager")(model),
    "copy": lambda model: copy.deepcopy(torch.compile(model, backend="eager")),
}


def is_native(compiled):
    """After two calls, a hit starts no frame of Dynamo's."""
    compiled(X), compiled(X)
    return not any("_dynamo" in file for file in python_files_of(lambda: compiled(X)))


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
@pytest.mark.parametrize("is_decorated_first", [False, True])
def test_every_way_to_compile_takes_the_call_path(way, is_decorated_first):
    keys = list(way(Net()).state_dict())
    if not is_decorated_first:
        guardjit.enable()
    models = [Net(), Net()]
    expected = [model(X) for model in models]
    compiled = list(map(way, models))
    guardjit.enable()
    # The second compiles nothing, as the entry of the first fits it.
    with counted():
        assert all(map(is_native, compiled))
    assert guardjit.stats()["entries"] == 1
    torch.testing.assert_close([model(X) for model in compiled], expected)
    assert list(compiled[0].state_dict()) == keys


def test_enable_as_a_context_manager_goes_back_to_how_things_were():
    functions = [lambda x: x + 1, lambda x: x + 2, lambda x: x + 3]
    first, second, third = (torch.compile(f, backend="eager") for f in functions)
    with guardjit.enable():
        with pytest.raises(KeyError), guardjit.enable():
            first(X)
            raise KeyError
        second(X)
    assert [is_native(compiled) for compiled in (first, second, third)] == [True, True, False]


def test_a_wrapper_that_is_given_anothers_attributes_keeps_its_own_backend():
    guardjit.enable()
    f = lambda x: x + 1
    first, second = (
        torch.compile(f, backend="eager"),
        torch.compile(f, backend=lambda *_: lambda x: (x,)),
    )
    assert is_native(first) and is_native(second)
    functools.update_wrapper(second, first)
    assert second(X) is X


def test_hooks_do_not_limit_how_deeply_calls_are_inlined(compiler):
    model = nn.Identity()
    for _ in range(60):
        model = type("Outer", (nn.Sequential,), {"forward": lambda self, x: self[0](x) + 1})(model)
    limit = sys.getrecursionlimit()
    assert torch.equal(compiler(model, backend="eager", fullgraph=True)(X), X + 60)
    assert guardjit.stats()["entries"] == 1
    assert sys.getrecursionlimit() == limit


def fail(*_, **__):
    raise ZeroDivisionError("on purpose")


@pytest.mark.parametrize(
    ("owner", "name", "consequence"),
    [
        (Reads, "look_up", "keeps Dynamo's guards"),
        (randomness, "_is_seed", "keeps Dynamo's guards"),
        (recording.TreeRecorder, "_on_leaf", "keeps Dynamo's guards"),
        (autograd_functions, "_is_stock", "keeps Dynamo's guards"),
        (_takeover, "census", "keeps Dynamo's guards"),
        (routes, "_register", "keeps Dynamo's guards"),
        (translate.Translator, "translate", "keeps Dynamo's guards"),
        (wrappers, "_gate_of_wrapper", "takes Dynamo's call path"),
        (bytecode, "edit", "takes Dynamo's call path"),
        (history, "compare", "the report of recompiles is incomplete"),
    ],
)
def test_a_fault_of_ours_costs_one_warning(
    compiler, counter, monkeypatch, our_warnings, owner, name, consequence
):
    def f(x, k):
        y = model(x) * random.Random(1).random()
        torch._dynamo.graph_break()
        return model(y) * len(k)

    monkeypatch.setattr(owner, name, fail)
    model, compiled = Net(), compiler(f, backend=counter)
    for k in ("a", "a", "bb", "a"):
        torch.testing.assert_close(compiled(X, k), f(X, k))
    # A trace that is abandoned while its guards are built has reached the backend already.
    assert counter.frame_count == (6 if owner in (recording.TreeRecorder, _takeover, routes) else 3)
    (warning,) = our_warnings
    assert consequence in warning
    assert warning.endswith("ZeroDivisionError: on purpose")
    our_warnings.clear()


def test_a_signal_handlers_exception_is_no_fault_of_ours(compiler, monkeypatch):
    monkeypatch.setattr(
        translate.Translator, "translate", lambda _: signal.raise_signal(signal.SIGUSR1)
    )
    before = signal.signal(signal.SIGUSR1, fail)
    try:
        with pytest.raises(Exception, match="on purpose"):
            compiler(lambda x: x + 1, backend="eager")(X)
    finally:
        signal.signal(signal.SIGUSR1, before)


def test_the_benchmark_reports_every_engine_and_restores_the_settings():
    model = nn.Sequential(*(nn.Linear(3, 3) for _ in range(3)))
    timings = guardjit.benchmark(model, X)
    assert list(timings) == ["stock", "enable", "compile"]
    assert all(value > 0 for timing in timings.values() for value in dataclasses.astuple(timing))
    assert "guards, warm" in str(timings)
    entries = guardjit.stats()["entries"]
    torch.compile(lambda x: x + 1, backend="eager")(X)
    assert guardjit.stats()["entries"] == entries
