"""State that belongs to a thread or to the process: thread-locals, the environment and imports."""

import os
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from stale_support import compile_with

import guardjit

pytest_plugins = ["stale_support"]


def on_another_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def warm_up(p):
    """Until a fast path would serve."""
    for _ in range(50):
        p.ignores()
    guardjit.wait()
    p.ignores()


def caught(read):
    try:
        return read()
    except (AttributeError, KeyError):
        return 3


LOCAL_READS = {
    "default": lambda s: s.default,
    "method": lambda s: s.method(),
    "caught": lambda s: caught(lambda: s.extra),
    "getattr": lambda s: getattr(s, "extra", 3),
    "dict": lambda s: s.__dict__.get("extra", 3),
    "vars": lambda s: len(vars(s)) + 1,
}


@pytest.mark.parametrize("slots", [{}, {"__slots__": ()}], ids=["dict", "slots"])
@pytest.mark.parametrize("read", LOCAL_READS.values(), ids=LOCAL_READS)
def test_thread_sets_and_deletes_attributes(program, read, slots):
    state = type("State", (threading.local,), {"default": 1, "method": lambda s: 2, **slots})()
    p = program(lambda x: x * read(state))
    warm_up(p)
    state.default, state.extra, state.method = 5, 7, lambda: 9
    p.follows()
    on_another_thread(p.follows)
    p.follows()
    del state.default, state.extra, state.method
    p.follows()


def test_each_thread_runs_init(program):
    scales = iter(range(2, 9))

    class State(threading.local):
        scale = 1

        def __init__(self):
            self.scale = next(scales)

    state = State()
    p = program(lambda x: x * state.scale)
    on_another_thread(p.follows)
    del state.scale
    p.follows()


def test_trace_writes_to_its_own_thread(compiler):
    class State(threading.local):
        depth = 0

    def function(x):
        state.depth = 5
        return x * state.depth

    state = State()
    compiler(function, backend="eager", fullgraph=True)(torch.ones(2))
    assert state.depth == 5
    assert on_another_thread(lambda: state.depth) == 0


ENVIRONMENT_READS = {
    "getenv": lambda: os.getenv("GUARDJIT_SWITCH", ""),
    "get": lambda: os.environ.get("GUARDJIT_SWITCH"),
    "item": lambda: caught(lambda: os.environ["GUARDJIT_SWITCH"]),
    "in": lambda: "GUARDJIT_SWITCH" in os.environ and os.getenv("GUARDJIT_SWITCH"),
    "after_getenv": lambda: os.getenv("GUARDJIT_UNSET") or os.environ.get("GUARDJIT_SWITCH"),
}


@pytest.mark.parametrize("read", ENVIRONMENT_READS.values(), ids=ENVIRONMENT_READS)
def test_environment_variable(program, monkeypatch, read):
    p = program(lambda x: x * len(str(read())))
    warm_up(p)
    monkeypatch.setenv("GUARDJIT_OTHER", "1")
    p.ignores()
    for value in ("on", "automatic"):
        monkeypatch.setenv("GUARDJIT_SWITCH", value)
        p.follows()
    monkeypatch.delenv("GUARDJIT_SWITCH")
    p.follows()


def test_environment_is_checked_without_python(monkeypatch):
    monkeypatch.setenv("GUARDJIT_SWITCH", "on")
    switch = lambda x: x * len(os.getenv("GUARDJIT_SWITCH") + os.getenv("GUARDJIT_UNSET", ""))
    compile_with("enable", switch, backend="eager")(torch.ones(2))
    listing = guardjit.dump("ir")
    assert "GUARDJIT_SWITCH" in listing and "GUARDJIT_UNSET" in listing
    assert "run_" not in listing


PACKAGE = """
import torch
scale = {0}
weight = torch.full((2,), {0}.0)
def scaled(x):
    return x * scale * weight
def relative(x):
    from .inner import scale
    return x * scale
"""


@pytest.fixture
def install(monkeypatch):
    def install(scale):
        for name in ("knobs", "knobs.inner"):
            module = types.ModuleType(name)
            module.__path__, module.__package__ = [], "knobs"
            exec(PACKAGE.format(scale), vars(module))
            monkeypatch.setitem(sys.modules, name, module)
        sys.modules["knobs"].inner = module

    install(1)
    return install


def plain(x):
    import knobs

    return x * knobs.weight


def dotted(x):
    import knobs.inner

    return x * knobs.inner.scale


def from_import(x):
    from knobs.inner import scaled

    return scaled(x)


def relative(x):
    return sys.modules["knobs"].relative(x)


@pytest.mark.parametrize("function", [plain, dotted, from_import, relative, lambda x: plain(x) + 1])
def test_module_imported_again(program, install, monkeypatch, function):
    p = program(function)
    monkeypatch.setitem(sys.modules, "unrelated", types.ModuleType("unrelated"))
    p.ignores()
    install(3)
    p.follows()
    for module in (sys.modules["knobs"], sys.modules["knobs.inner"]):
        module.scale, module.weight = 4, torch.zeros(2)
    p.follows()


@pytest.mark.parametrize("name", ["knobs", "knobs.inner"])
def test_module_removed(program, install, name):
    def optional(x):
        try:
            return dotted(x)
        except ImportError:
            return -x

    p = program(optional)
    del sys.modules[name]
    p.follows()


def test_callee_from_a_module_imported_again(program, install):
    p = program(lambda x, f: f(x), sys.modules["knobs"].scaled)
    install(3)
    p.follows(sys.modules["knobs"].scaled)
    sys.modules["knobs"].scale = 7
    p.follows()
