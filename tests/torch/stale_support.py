"""A compiled program that is compared with eager on every call.

Tests import this as well as loading it as a plugin, hence PYTEST_DONT_REWRITE.
"""

from collections.abc import Callable
from typing import Any

import pytest
import torch
from torch._dynamo.backends.registry import lookup_backend
from torch._dynamo.convert_frame import FRAME_COMPILE_COUNTER

import guardjit
from guardjit._compat.support import TORCH

ENGINES = ("enable", "compile")


def since(minor: int, reason: str) -> pytest.MarkDecorator:
    """Skips a test on the releases before this one."""
    return pytest.mark.skipif((2, minor) > TORCH, reason=reason)


def compile_with(engine: str, function: Any, **options: Any) -> Any:
    if engine == "compile":
        return guardjit.compile(function, **options)
    if engine == "enable":
        guardjit.enable()
    return torch.compile(function, **options)


def show(value: Any) -> str:
    """Tells apart what == does not: 1 from 1.0, 0.0 from -0.0, and dicts in another order."""
    if isinstance(value, torch.Tensor):
        return f"{value.dtype}{value.tolist()}"
    if isinstance(value, list | tuple):
        return f"{type(value).__name__}({', '.join(map(show, value))})"
    if isinstance(value, dict):
        return f"{type(value).__name__}{show(list(value.items()))}"
    return repr(value)


def frames_compiled() -> int:
    """Since the last reset. Dynamo's own count of frames leaves out those under `fullgraph`."""
    return sum(FRAME_COMPILE_COUNTER.values())


class Program:
    """Calls `function(x, *arguments)`. A function that mutates its inputs needs `reset`."""

    def __init__(
        self,
        engine: str,
        function: Callable[..., Any],
        *arguments: Any,
        reset: Callable[[], object] = lambda: None,
        backend: str = "eager",
        **options: Any,
    ) -> None:
        self.function, self.arguments, self.reset = function, arguments, reset
        # These releases break the graph at more things, and must still be right.
        if TORCH < (2, 13):
            options.pop("fullgraph", None)
        self.compiled = compile_with(engine, function, backend=lookup_backend(backend), **options)
        before = frames_compiled()
        for _ in range(3):
            self.result = self._check()
        assert frames_compiled() > before, "nothing was compiled"
        assert guardjit.stats()["fallback_guards"] == 0, "some guards run through Dynamo"

    def follows(self, *arguments: Any) -> None:
        """Since the last call, something has changed that shows in the result."""
        self.arguments = arguments or self.arguments
        before, self.result = self.result, self._check()
        assert self.result != before, "the change does not show in eager"

    def ignores(self, *arguments: Any) -> None:
        """Whatever has changed since the last call, nothing needs compiling."""
        self.arguments = arguments or self.arguments
        before = frames_compiled()
        self.result = self._check()
        assert frames_compiled() == before, "compiled again"

    def _check(self) -> str:
        compiled, eager = self._call(self.compiled), self._call(self.function)
        assert compiled == eager, f"compiled gives {compiled}, eager {eager}"
        return eager

    def _call(self, function: Callable[..., Any]) -> str:
        self.reset()
        return show(function(torch.tensor([1.0, -2.0]), *self.arguments))


@pytest.fixture(params=ENGINES)
def program(request: pytest.FixtureRequest) -> Callable[..., Program]:
    """Makes a Program, under each engine in turn."""
    return lambda *args, **kwargs: Program(request.param, *args, **kwargs)
