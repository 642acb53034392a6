"""A launcher for Numba's compiled code, which specialises on what Numba's dispatcher cannot see.

That dispatcher chooses by type. This one also makes the width of a row a constant, so that LLVM
unrolls the inner loops, and it copies the input only in calls where the output overlaps it.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

import guardjit
from guardjit import Source, TracingContext
from guardjit.guards import Equals, TensorMatch

type Array = np.ndarray[Any, Any]


def guard_numba_type(trace: TracingContext, name: str, array: Array) -> Source:
    """Compiled code trusts all that Numba's type says of an array, so all of it is guarded."""
    source = Source.local(name)
    trace.add_guard(source, TensorMatch.like(array, dynamic=True))
    for flag in ("c_contiguous", "f_contiguous", "writeable", "aligned"):
        trace.add_guard(source.attr("flags").attr(flag), Equals(getattr(array.flags, flag)))
    return source


@guardjit.CodeCache
def transform(
    trace: TracingContext, points: Array, matrix: Array, out: Array
) -> Callable[..., None]:
    """Sets `out` to `points @ matrix`."""
    p = guard_numba_type(trace, "points", points)
    m = guard_numba_type(trace, "matrix", matrix)
    o = guard_numba_type(trace, "out", out)
    width = points.shape[1]
    trace.add_guard(p.size(1) == width)
    fits = (m.size(0) == width) & (m.size(1) == width) & (o.size(1) == width)
    if not trace.decide(fits & (o.size(0) == p.size(0))):
        raise ValueError("the shapes do not fit")
    must_copy = trace.decide(o.overlaps(p) | o.overlaps(m))

    def kernel(points: Array, matrix: Array, out: Array) -> None:
        if must_copy:
            points, matrix = points.copy(), matrix.copy()
        for row in range(len(points)):
            for column in range(width):
                total = 0.0
                for k in range(width):
                    total += points[row, k] * matrix[k, column]
                out[row, column] = total

    print(f"compiling for rows of {width}{', with a copy' if must_copy else ''}")
    types = tuple(numba.typeof(each) for each in (points, matrix, out))
    # The overload is the compiled code alone, without Numba's dispatcher in front of it.
    overload: Callable[..., None] = numba.njit(types)(kernel).get_overload(types)
    return overload


def main() -> None:
    random = np.random.default_rng(0)
    for rows, width, in_place in [(100, 3, False), (7, 3, False), (100, 4, False), (50, 3, True)]:
        points, matrix = random.random((rows, width)), random.random((width, width))
        expected, out = points @ matrix, points if in_place else np.empty_like(points)
        transform(points, matrix, out)
        np.testing.assert_allclose(out, expected)

    points = np.ones((8, 3), np.float32)
    print(*guardjit.explain(transform, points, np.eye(3), np.empty((8, 3))).causes)
    print("{hits} hit, {compiles} compiles".format(**transform.stats()))


if __name__ == "__main__":
    main()
