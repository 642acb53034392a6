"""torch.compile with our guards and our call path, for one function or module."""

import functools
from types import FunctionType
from typing import Any

import torch
from torch import compile as stock_compile
from torch._dynamo.eval_frame import OptimizedModule
from torch.compiler import is_dynamo_compiling

from . import _C, _ownership
from ._call.wrappers import variable_of
from ._compat.patching import hide_from_dynamo
from ._ownership import OurBackend, users_backend
from ._takeover import expect_our_backends


def compile(model: Any = None, **options: Any) -> Any:
    """Takes torch.compile's options, and works as a decorator too. It needs no enable()."""
    if model is None:
        return functools.partial(compile, **options)
    # Code that is being traced is compiled anyway.
    if is_dynamo_compiling():
        return model
    expect_our_backends()
    compiled = stock_compile(model, **options)
    for wrapper in _wrappers_in(compiled):
        backend = users_backend(variable_of(wrapper, "callback"))
        if not isinstance(backend, OurBackend):
            backend.__class__ = _MARKED[type(backend)]
    return compiled


hide_from_dynamo(compile)


def _wrappers_in(compiled: Any) -> list[FunctionType]:
    """The functions through which Dynamo is entered. There are none if compiling is off."""
    if isinstance(compiled, OptimizedModule):
        found = [vars(compiled).get("_forward", compiled.forward)]
    elif isinstance(compiled, type):
        found = [vars(compiled).get(name) for name in ("__call__", "_call_impl")]
    else:
        found = [getattr(compiled, "__func__", compiled)]
    return [function for function in found if _C.is_wrapper(function)]


def _marked(stock: Any) -> type:
    """Our subclass of one of the classes in which torch.compile wraps a backend."""

    def equals(self: Any, other: Any) -> bool:
        # Dynamo shares entries between equal backends, so ours equal only each other.
        return isinstance(other, OurBackend) and bool(stock.__eq__(self, other))

    def restore(self: Any, state: dict[str, Any]) -> None:
        # The process that unpickles it may not have called guardjit.compile.
        vars(self).update(state)
        expect_our_backends()

    # Pickles of compiled modules find the class by name, beside OurBackend.
    members = {"__eq__": equals, "__setstate__": restore, "__module__": _ownership.__name__}
    cls = vars(_ownership)[stock.__name__] = type(stock.__name__, (stock, OurBackend), members)
    return cls


_MARKED = {
    stock: _marked(stock)
    for stock in (
        torch._TorchCompileWrapper,
        torch._TorchCompileInductorWrapper,
        torch._TorchCompileAOTInductorWrapper,
    )
}
