"""Binding, limits, explanations, threads and lifetimes."""

import functools
import gc
import importlib.util
import inspect
import json
import random
import subprocess
import sys
import threading
import time
import weakref
from pathlib import Path

import numpy as np
import pytest
from launchers import X, heat

import guardjit
from guardjit import CodeCache, Source
from guardjit.guards import Equals, HostCheck, IdIs, TypeIs


def by_value(trace, x):
    """Builds for one value."""
    trace.add_guard(X, Equals(x))
    return lambda _: ("built for", x)


def outcome(function, args, kwargs):
    try:
        return function(*args, **kwargs)
    except TypeError as error:
        return str(error).partition("()")[2]


@pytest.mark.parametrize(
    "parameters",
    ["", "a, b=2", "a, /, b=2, *, c, d=4", "*rest", "a=1, /, **more", "a, b=2, *rest, c=3, **more"],
)
def test_arguments_bind_as_in_python(parameters):
    plain = eval(f"lambda {parameters}: sorted(locals().items())")

    def build(trace, variables):
        for name, value in variables.items():
            trace.add_guard(Source.local(name), Equals(value))
        built_for = sorted(variables.items())
        return lambda *args, **kwargs: (built_for, plain(*args, **kwargs))

    names = ", ".join(f"{name}={name}" for name in inspect.signature(plain).parameters)
    made = eval(f"lambda trace, {parameters}: build(trace, dict({names}))", {"build": build})
    cache, rng = CodeCache(made, recompile_limit=1000), random.Random(0)
    for _ in range(300):
        args = [rng.randrange(2) for _ in range(rng.randrange(4))]
        kwargs = {name: rng.randrange(2) for name in rng.sample("abcde", rng.randrange(3))}
        expected = outcome(plain, args, kwargs)
        assert outcome(cache, args, kwargs) == (
            expected if type(expected) is str else (expected,) * 2
        )
    assert cache.stats()["hits"] > 0 and inspect.signature(cache) == inspect.signature(plain)


def test_methods_partials_and_decorated_builds():
    class Launcher:
        def __init__(self, scale):
            self.scale, self.own = scale, CodeCache(self.build)

        def build(self, trace, x, offset=0):
            trace.add_guard(Source.local("self").attr("scale"), Equals(self.scale))
            factor = self.scale
            return lambda x, given=offset: x * factor + given

        @CodeCache
        def shared(trace, self, x):
            trace.add_guard(Source.local("self").attr("scale"), Equals(self.scale))
            factor = self.scale
            return lambda self, x: x * factor

    one = Launcher(2)
    partial = CodeCache(functools.partial(one.build, offset=1))
    decorated = CodeCache(functools.wraps(by_value)(lambda *args: by_value(*args)))
    assert (one.own(3), one.shared(3), Launcher(3).shared(3), partial(3)) == (6, 6, 9, 7)
    one.scale = 5
    assert guardjit.explain(one.shared, 3).causes == ["self.scale: 3 -> 5"]
    assert (one.own(3), one.shared(3), partial(3), decorated(x=1)) == (15, 15, 16, ("built for", 1))
    assert decorated.__doc__ == "Builds for one value."


def test_many_entries():
    cache = CodeCache(by_value, recompile_limit=200)
    values = [*range(100), *map(str, range(100))]
    for _ in range(100):
        assert [cache(value)[1] for value in values] == values
    assert (cache.stats()["compiles"], cache.stats()["hits"]) == (200, 99 * 200)


@pytest.mark.parametrize("fallback", [None, lambda x: ("fallback", x)])
def test_limit(fallback, our_warnings):
    cache = CodeCache(by_value, name="kernel", recompile_limit=2, fallback=fallback)
    past = "fallback" if fallback else "built for"
    expected = [("built for", 0), ("built for", 1), (past, 2), (past, 3), ("built for", 0)]
    assert [cache(x) for x in (0, 1, 2, 3, 0)] == expected
    message = our_warnings.pop()
    assert "kernel has reached its recompile_limit of 2" in message and "x: 1 -> 2" in message
    assert (cache.stats()["entries"], cache.stats()["calls_past_limit"]) == (2, 2)
    (function,) = json.loads(cache.report().to_json())["functions"]
    assert (function["hits"], function["misses"], function["eager_calls"]) == (1, 4, 2)
    cache.clear()
    assert cache.lookup(0) is None and cache(3) == ("built for", 3) and cache.stats()["hits"] == 1


def test_a_class_for_each_call_does_not_build_forever(our_warnings):
    def build(trace, x):
        trace.add_guard(X, IdIs(x))
        return bool

    cache = CodeCache(build, fallback=lambda x: False)
    results = [cache(lambda: None) for _ in range(400)]
    assert 250 < sum(results) < 270 and "limit" in our_warnings.pop()


def test_invalidate_and_report():
    ids = []

    def build(trace, x):
        ids.append(trace.compile_id)
        trace.add_guard(X.attr("dtype"), Equals(x.dtype))
        return len

    cache, before = CodeCache(build, name="reported"), guardjit.report().recompiles
    cache(np.zeros(1)), cache(np.zeros(1, "f4"))
    assert guardjit.report().recompiles == before + 1
    assert "x: dtype float64 -> float32" in str(cache.report())
    assert "reported" in guardjit.report().to_text(full=True)
    assert cache.invalidate(ids[0]) and not cache.invalidate(ids[0])
    assert cache.lookup(np.zeros(1)) is None and cache.lookup(np.zeros(1, "f4")) is len
    assert guardjit.explain(cache, np.zeros(2, "f4")).hit


def test_a_failed_build_adds_nothing():
    def build(trace, x):
        trace.add_guard(X, TypeIs(int))
        return [None, str][1 // x]

    cache = CodeCache(build)
    with pytest.raises(ZeroDivisionError):
        cache(0)
    with pytest.raises(TypeError, match="must return a kernel to call, not a NoneType"):
        cache(2)
    assert cache(1) == "1" and cache(0) == "0" and "ZeroDivisionError" in cache.report().to_json()


def test_threads_build_each_entry_once():
    def build(trace, x):
        time.sleep(0.01)
        return by_value(trace, x)

    cache, results = CodeCache(build), []
    work = lambda: results.append([cache(i % 4)[1] for i in range(2000)])
    threads = [threading.Thread(target=work) for _ in range(4)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert results == [[i % 4 for i in range(2000)]] * 4
    assert (cache.stats()["compiles"], cache.stats()["hits"]) == (4, 8000 - 4)


def test_guards_builds_and_kernels_may_use_their_own_cache():
    clears = []

    def check(x):
        while clears:
            clears.pop(), cache.clear(), gc.collect()
        return True

    def build(trace, x):
        trace.add_guard(X, HostCheck(check))
        trace.add_guard(X, Equals(x))
        below = cache(x - 1) if x else 0
        return lambda x: below + x

    cache = CodeCache(build)
    heat(cache, 3)
    clears.append(True)
    assert cache(3) == 6 and cache.stats()["compiles"] == 8


def test_a_kernel_that_is_its_own_cache_raises():
    cache = CodeCache(lambda trace: cache)
    with pytest.raises(RecursionError):
        cache()


def test_an_interrupt_in_a_guard_reaches_the_caller():
    def check(x):
        if x:
            raise KeyboardInterrupt
        return True

    cache = CodeCache(lambda trace, x: trace.add_guard(X, HostCheck(check)) and str)
    cache(0)
    with pytest.raises(KeyboardInterrupt):
        cache(1)


def test_nothing_is_kept_alive():
    scope = {"X": X, "Source": Source, "Equals": Equals, "HostCheck": HostCheck, "SIZE": 1}
    text = """
class Owner:
    def build(self, trace, x):
        trace.add_guard(X, HostCheck(lambda x: self))
        trace.add_guard(Source.global_("SIZE"), Equals(1))
        trace.add_guard(Source.local("self").attr("size"), Equals(1))
        trace.decide(X.size(0) == 2)
        return lambda x: self
"""
    exec(text, scope)
    owner, array = scope["Owner"](), np.zeros(2)
    owner.size, owner.cache = 1, CodeCache(owner.build)
    scope["owner"] = owner
    heat(owner.cache, array)
    dead = weakref.ref(array), weakref.ref(owner)
    del array
    assert dead[0]() is None
    del owner, scope
    gc.collect()
    assert dead[1]() is None


def test_importing_and_using_it_loads_no_pytorch():
    program = """
import sys, guardjit
guardjit.CodeCache(lambda trace: int)(), guardjit.report(), guardjit.stats(), guardjit.wait()
assert "torch" not in sys.modules and "numpy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.skipif(bool(importlib.util.find_spec("torch")), reason="PyTorch is installed")
def test_what_needs_pytorch_says_so():
    for function in (guardjit.enable, guardjit.compile, lambda: guardjit.explain(len)):
        with pytest.raises(guardjit.UnsupportedError, match="PyTorch, which is not installed"):
            function()


def test_the_example():
    example = Path(__file__).parents[2] / "examples/numba_launcher.py"
    assert subprocess.check_output([sys.executable, example], text=True).splitlines() == [
        "compiling for rows of 3",
        "compiling for rows of 4",
        "compiling for rows of 3, with a copy",
        "points: dtype float64 -> float32",
        "1 hit, 3 compiles",
    ]
