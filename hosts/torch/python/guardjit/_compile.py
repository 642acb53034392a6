"""torch.compile with our guards and our call path, for one function or module."""

import functools
from types import FunctionType
from typing import Any

from torch import compile as stock_compile
from torch._dynamo.eval_frame import OptimizedModule, set_code_exec_strategy
from torch._dynamo.types import FrameAction, FrameExecStrategy
from torch.compiler import is_dynamo_compiling

from . import _C
from ._call.wrappers import variable_of
from ._ownership import OurBackend, mark, users_backend
from ._takeover import expect_our_backends


def compile(model: Any = None, **options: Any) -> Any:
    """Takes torch.compile's options, and works as a decorator too. It needs no enable()."""
    if model is None:
        return functools.partial(compile, **options)
    # Code that is being traced is compiled anyway.
    if is_dynamo_compiling():
        return model
    compiled = stock_compile(model, **options)
    for wrapper in _wrappers_in(compiled):
        expect_our_backends()
        backend = users_backend(variable_of(wrapper, "callback"))
        if not isinstance(backend, OurBackend):
            mark(backend)
    return compiled


# After a graph break, Dynamo would take it for a function of the user's.
set_code_exec_strategy(compile.__code__, FrameExecStrategy(FrameAction.SKIP, FrameAction.SKIP))


def _wrappers_in(compiled: Any) -> list[FunctionType]:
    """The functions through which Dynamo is entered. There are none if compiling is off."""
    if isinstance(compiled, OptimizedModule):
        found = [vars(compiled).get("_forward", compiled.forward)]
    elif isinstance(compiled, type):
        found = [vars(compiled).get(name) for name in ("__call__", "_call_impl")]
    else:
        found = [getattr(compiled, "__func__", compiled)]
    return [function for function in found if _C.is_wrapper(function)]
