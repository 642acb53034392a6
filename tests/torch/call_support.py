"""Runs a module's tests under both ways to compile, with and without an accelerator."""

import contextlib
import sys

import pytest
import torch
from torch._dynamo.variables import streams

import guardjit

X = torch.arange(1.0, 4.0)


class Machine:
    compile = torch.compile
    # The current stream, where there is an accelerator.
    stream = None


@pytest.fixture(autouse=True, params=["cpu", "accelerator"])
def machine(request, compiler, monkeypatch):
    """Only Dynamo's record of streams sees the accelerator. A stream of the CPU stands in."""
    monkeypatch.setattr(Machine, "compile", compiler)
    if request.param == "accelerator":
        is_asked_for_streams = lambda: sys._getframe(2).f_globals is vars(streams)
        monkeypatch.setattr(Machine, "stream", torch.Stream(device="cpu"))
        monkeypatch.setattr(torch.accelerator, "is_available", lambda: is_asked_for_streams())
        monkeypatch.setattr(torch.accelerator, "current_stream", lambda *_: Machine.stream)
        monkeypatch.setattr(torch._dynamo.utils, "get_current_stream", lambda _: Machine.stream)


def ours(f=None, **options):
    return Machine.compile(f, **{"backend": "eager", **options})


@contextlib.contextmanager
def counted(fallbacks=0):
    """Asserts how many calls took Dynamo's path, and that others ran natively."""
    before = guardjit.stats()
    yield
    after = guardjit.stats()
    assert after["fallback_calls"] - before["fallback_calls"] == fallbacks
    assert fallbacks or after["native_calls"] > before["native_calls"]


def agrees(f, *calls, **options):
    """Each call is a function of what to call. Returns the compiled function."""
    compiled = ours(f, **options)
    for call in calls:
        call(compiled)
    with counted():
        for call in calls * 4:
            torch.testing.assert_close(call(compiled), call(f), rtol=0, atol=0)
    return compiled


def as_under_stock(scenario, fallbacks=0):
    """`scenario` compiles with ours(). It must give what it gives under stock, and returns that."""
    with counted(fallbacks):
        found = scenario()
    guardjit.disable()
    torch._dynamo.reset()
    Machine.compile = torch.compile
    expected = scenario()
    assert found == expected, f"{found}, and under stock {expected}"
    return found


def watching(observe):
    """A backend whose graphs call `observe` first."""
    return lambda graph, _: lambda *inputs: (observe(), graph(*inputs))[1]


def python_files_of(call):
    """The files of the Python functions that `call` starts."""
    files = []
    sys.setprofile(
        lambda frame, event, _: event == "call" and files.append(frame.f_code.co_filename)
    )
    try:
        call()
    finally:
        sys.setprofile(None)
    return files
