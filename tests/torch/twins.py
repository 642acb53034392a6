"""Runs a function compiled and eagerly, on separate arguments, and compares all that shows.

Tests import this as well as loading it as a plugin, hence PYTEST_DONT_REWRITE.
"""

import collections
import functools
import math
from collections.abc import Callable, Iterable
from typing import Any

import pytest
import torch
from stale_support import ENGINES, compile_with, frames_compiled
from torch._dynamo.backends.registry import lookup_backend
from torch.utils._pytree import tree_flatten, tree_map, tree_map_with_path

# The globals of every program().
NAMES: dict[str, Any] = {
    "__name__": "programs",
    **{module.__name__: module for module in (collections, math, torch)},
    "F": torch.nn.functional,
    "tree_map": tree_map,
    "tree_map_with_path": tree_map_with_path,
}


def program(parameters: str, body: str) -> Any:
    """Statements are separated by semicolons, and the last is the result."""
    *statements, result = body.split("; ")
    lines = "".join(f"    {line}\n" for line in [*statements, f"return {result}"])
    exec(f"def function({parameters}):\n{lines}", NAMES)
    return NAMES.pop("function")


def facts_of(tensor: torch.Tensor) -> tuple[Any, ...]:
    return tensor.stride(), tensor.requires_grad, tensor.grad_fn is None


def assert_alike(found: Any, expected: Any) -> None:
    """Dicts must have the same keys in the same order, and numbers the same type."""
    (ours, our_shape), (theirs, their_shape) = tree_flatten(found), tree_flatten(expected)
    assert str(our_shape) == str(their_shape), f"{found} differs from {expected}"
    for one, other in zip(ours, theirs, strict=True):
        if isinstance(other, torch.Tensor):
            torch.testing.assert_close(one, other, equal_nan=True)
            assert facts_of(one) == facts_of(other), (
                f"{facts_of(one)} differs from {facts_of(other)}"
            )
        elif not isinstance(other, torch.nn.Module):
            assert repr(one) == repr(other), f"{one!r} differs from {other!r}"


class Twins:
    """`graphs` counts the calls of the backend, which guardjit knows only by what it returns."""

    def __init__(
        self, engine: str, function: Callable[..., Any], backend: Any = "aot_eager", **options: Any
    ) -> None:
        def counted(graph: Any, inputs: Any) -> Any:
            self.graphs += 1
            return lookup_backend(backend)(graph, inputs)

        self.function, self.graphs, self._before = function, 0, frames_compiled()
        self.compiled = compile_with(engine, function, backend=counted, **options)

    @property
    def traces(self) -> int:
        return frames_compiled() - self._before

    def check(self, make: Callable[[], Iterable[Any]]) -> None:
        """`make` gives new arguments, which are also compared after the call."""
        assert_alike(*(_outcome(f, make) for f in (self.compiled, self.function)))


def _outcome(function: Callable[..., Any], make: Callable[[], Iterable[Any]]) -> Any:
    torch.manual_seed(0)
    arguments = tuple(make())
    limit = torch._dynamo.config.patch(recompile_limit=64)
    with limit, torch.set_grad_enabled(torch.is_grad_enabled()):
        try:
            result = function(*arguments)
        except Exception as error:
            return type(error)
        is_written = [a._version > 0 for a in arguments if isinstance(a, torch.Tensor)]
        return result, arguments, is_written, torch.is_grad_enabled()


@pytest.fixture(params=ENGINES)
def twins(request: pytest.FixtureRequest) -> Callable[..., Twins]:
    """Makes Twins, under each engine in turn."""
    return functools.partial(Twins, request.param)
