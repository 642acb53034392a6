"""torch.compile with our guards and our call path, for one function or module."""

import contextlib
import functools
import inspect
from types import FunctionType
from typing import Any, TypeGuard

import torch
from torch._dynamo.eval_frame import OptimizedModule, innermost_backend

from . import _C
from ._ownership import OurBackend, mark
from ._plans import table_of
from ._takeover import expect_our_backends


def compile(model: Any = None, /, **options: Any) -> Any:
    """Takes torch.compile's options, and works as a decorator too. It needs no enable()."""
    if model is None:
        return functools.partial(compile, **options)
    compiled = torch.compile(model, **options)
    for wrapper in _wrappers_in(compiled):
        _take_over_calls(wrapper)
    return compiled


def _wrappers_in(compiled: Any) -> list[FunctionType]:
    """The functions through which Dynamo is entered. There are none if compiling is off."""
    if isinstance(compiled, OptimizedModule):
        _C.attach_to_module_call(OptimizedModule.__call__)
        found = [vars(compiled).get("_forward", compiled.forward)]
    elif isinstance(compiled, type):
        found = [vars(compiled).get(name) for name in ("__call__", "_call_impl")]
    else:
        found = [getattr(compiled, "__func__", compiled)]
    return [function for function in found if is_dynamo_wrapper(function)]


def is_dynamo_wrapper(function: object) -> TypeGuard[FunctionType]:
    return isinstance(function, FunctionType) and function.__code__.co_name == "compile_wrapper"


def _take_over_calls(wrapper: FunctionType) -> None:
    expect_our_backends()
    context = inspect.getclosurevars(wrapper).nonlocals["self"]
    backend = innermost_backend(context.callback)
    if not isinstance(backend, OurBackend):
        mark(backend)
    _C.Region(
        table_of=functools.partial(table_of, backend, context._isolate_recompiles_id),
        callback=_callback_for(context),
        target_cell=wrapper.__code__.co_freevars.index("fn"),
        isolation_id=context._isolate_recompiles_id,
        needs_wrapper=(
            context._backend_ctx_ctor is not contextlib.nullcontext
            or torch._dynamo.config.compiled_autograd
            or context.error_on_graph_break is not None
        ),
    ).attach(wrapper)


def _callback_for(context: Any) -> Any:
    """Dynamo's wrapper applies the options on every call. They only matter when it compiles."""

    def callback(*frame: Any) -> Any:
        with contextlib.ExitStack() as undo:
            for enter in context.enter_exit_hooks:
                undo.callback(enter())
            return context.callback(*frame)

    callback._torchdynamo_orig_backend = context.callback  # type: ignore[attr-defined]
    return callback
