"""A hit of a CodeCache, beside Numba's dispatcher and a tuple key in a dict, in ns for each call.

All three choose by what Numba's type of an array says: its class, dtype, rank and flags.
"""

import importlib.util
import itertools
import sys
import time
import timeit
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

import guardjit
from guardjit import Source, TracingContext
from guardjit.guards import Equals, TensorMatch

FLAGS = ("c_contiguous", "f_contiguous", "writeable", "aligned")
ROUNDS, CALLS = 60, 5000
# By the number of arrays, how many times as fast as each peer a hit should be.
TARGETS = {4: {"Numba": 1, "tuple key": 4}, 20: {"Numba": 2, "tuple key": 4}}

type Function = Callable[..., Any]


def define(count: int, body: str, first: str = "", **scope: object) -> Function:
    """A function of `count` arrays. `{all}` in its body lists them."""
    names = ", ".join(f"a{i}" for i in range(count))
    function: Function = eval(f"lambda {first}{names}: {body.replace('{all}', names)}", scope)
    return function


def with_tuple_key(count: int, key_of_one: str, arrays: list[Any], kernel: Function) -> Function:
    """The fastest way in Python: one flat tuple, and no loop."""
    key = "(" + "".join(key_of_one.replace("@", f"a{i}") + ", " for i in range(count)) + ")"
    return define(count, f"table[{key}]({{all}})", table={define(count, key)(*arrays): kernel})


def with_code_cache(count: int, guard: Function, kernel: Function) -> guardjit.CodeCache:
    def build(trace: TracingContext, *arrays: Any) -> Function:
        for i, array in enumerate(arrays):
            guard(trace, Source.local(f"a{i}"), array)
        return kernel

    return guardjit.CodeCache(define(count, "build(trace, {all})", "trace, ", build=build))


def guard_array(trace: TracingContext, source: Source, array: Any) -> None:
    trace.add_guard(source, TensorMatch.like(array, dynamic=True))
    for flag in FLAGS:
        trace.add_guard(source.attr("flags").attr(flag), Equals(getattr(array.flags, flag)))


def guard_tensor(trace: TracingContext, source: Source, tensor: Any) -> None:
    trace.add_guard(source, TensorMatch.like(tensor, dynamic=True))
    trace.decide(source.data_ptr() % 16 == 0)
    trace.decide(source.size(0) % 16 == 0)


def measure(launchers: dict[str, Function], arrays: list[Any]) -> dict[str, float]:
    """The best round of each. They take turns, so that all meet the same machine."""
    scope = {f"a{i}": array for i, array in enumerate(arrays)}
    timers = {
        name: timeit.Timer(
            f"f({', '.join(scope)})", timer=time.thread_time, globals={"f": f, **scope}
        )
        for name, f in launchers.items()
    }
    best = dict.fromkeys(timers, float("inf"))
    for _, (name, timer) in itertools.product(range(ROUNDS), timers.items()):
        best[name] = min(best[name], timer.timeit(CALLS) / CALLS * 1e9)
        guardjit.wait()
    return best


def show(title: str, times: dict[str, float], targets: dict[str, int]) -> bool:
    print(title)
    missed = False
    for name, each in times.items():
        ratio, target = each / times["CodeCache"], targets.get(name)
        verdict = (
            f"{ratio:5.1f}x, target {target}x: {'ok' if ratio >= target else 'MISS'}"
            if target
            else ""
        )
        missed |= bool(target and ratio < target)
        print(f"  {name:42} {each:7.0f}  {verdict}")
    return missed


def on_arrays(count: int) -> bool:
    arrays = [np.zeros((64, 8), np.float32) for _ in range(count)]
    empty = define(count, "None")
    dispatcher = numba.njit(empty)
    dispatcher(*arrays)
    overload = dispatcher.get_overload(dispatcher.signatures[0])
    key = "type(@), @.dtype, @.ndim, @.flags.num"
    launchers = {
        "CodeCache": with_code_cache(count, guard_array, empty),
        "Numba": dispatcher,
        "tuple key": with_tuple_key(count, key, arrays, empty),
        "the empty Python kernel alone": empty,
        "CodeCache, with Numba's overload as kernel": with_code_cache(count, guard_array, overload),
        "Numba's overload alone": overload,
    }
    return show(f"{count} NumPy arrays", measure(launchers, arrays), TARGETS[count])


def on_tensors(count: int) -> bool:
    import torch

    tensors, empty = [torch.zeros(64, 8) for _ in range(count)], define(count, "None")
    key = "type(@), @.dtype, @.device, @.ndim, @.data_ptr() % 16 == 0, @.size(0) % 16 == 0"
    launchers: dict[str, Function] = {
        "CodeCache": with_code_cache(count, guard_tensor, empty),
        "tuple key": with_tuple_key(count, key, tensors, empty),
    }
    return show(f"{count} tensors, with alignment", measure(launchers, tensors), TARGETS[count])


if __name__ == "__main__":
    kinds = [on_arrays, on_tensors] if importlib.util.find_spec("torch") else [on_arrays]
    sys.exit(any([kind(count) for kind in kinds for count in TARGETS]))  # noqa: C419
