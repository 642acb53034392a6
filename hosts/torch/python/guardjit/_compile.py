"""torch.compile with our guards, for one function or module."""

import functools
from typing import Any

import torch
from torch._dynamo.eval_frame import innermost_backend

from ._ownership import OurBackend
from ._takeover import expect_our_backends


@functools.cache
def _marked(cls: Any) -> type:
    """Dynamo shares entries between equal backends, so ours equal only each other."""

    def equals(self: Any, other: Any) -> bool:
        return isinstance(other, OurBackend) and bool(cls.__eq__(self, other))

    return type(cls.__name__, (cls, OurBackend), {"__eq__": equals, "__hash__": None})


def _context_of(compiled: Any) -> Any:
    """The Dynamo context behind what torch.compile returned; None if compiling is off."""
    inner = compiled.__call__ if isinstance(compiled, type) else compiled
    getter = getattr(getattr(inner, "__func__", inner), "get_compiler_config", None)
    return getter.__closure__[0].cell_contents if getter else None


def compile(model: Any = None, /, **options: Any) -> Any:
    """Takes torch.compile's options, and works as a decorator too. It needs no enable()."""
    if model is None:
        return functools.partial(compile, **options)
    compiled = torch.compile(model, **options)
    if context := _context_of(compiled):
        expect_our_backends()
        backend = innermost_backend(context.callback)
        if not isinstance(backend, OurBackend):
            backend.__class__ = _marked(type(backend))  # type: ignore[assignment]
    return compiled
