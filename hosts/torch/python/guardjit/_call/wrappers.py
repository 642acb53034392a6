"""Reads Dynamo's wrapper for the native call path, which calls these functions by name."""

from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any

import torch
from torch._C._dynamo import eval_frame as stock
from torch._dynamo import exc, external_utils
from torch._dynamo.eval_frame import OptimizedModule

from .. import _C, _failures, _ownership
from .._compat import regions
from .._compat.support import TORCH
from .._strict.classes import class_attribute

_CONFIG: Any = torch._dynamo.config
_STRICT = _CONFIG._config["error_on_dynamo_callback_in_fullgraph_compiled_code"]
STRICT_FULLGRAPH = _STRICT.user_override if TORCH >= (2, 12) else _STRICT
# The frame that Dynamo adds around a callable that it would otherwise skip.
INLINING_CODE = external_utils.wrap_inline(print).__code__
# What Dynamo's bytecode debugger has registered, which is too slow to ask for on each call.
bytecode_debugger: Callable[[CodeType], None] | None = None

# Of the hooks that a wrapper runs around a call, these are the two that we do natively.
_PATCH_CONFIG = "ConfigModule._make_closure_patcher.<locals>.change"
_COUNT_STEP = "_TorchDynamoContext.__init__.<locals>.call_on_enter"


def variable_of(wrapper: FunctionType, name: str) -> Any:
    return (wrapper.__closure__ or ())[wrapper.__code__.co_freevars.index(name)].cell_contents


def make_gate(function: Any) -> _C.Gate:
    """`function` is a wrapper or a resume function."""
    if not _C.is_wrapper(function):
        return _C.Gate(function._isolate_recompiles_id)
    with _failures.tolerated("a compiled function takes Dynamo's call path"):
        return _gate_of_wrapper(function)
    return _C.Gate(-1, needs_wrapper=True)


def _gate_of_wrapper(wrapper: FunctionType) -> _C.Gate:
    context = variable_of(wrapper, "self")
    hooks = context.enter_exit_hooks
    names = [getattr(hook, "__qualname__", None) for hook in hooks]
    return _C.Gate(
        regions.of_context(context),
        fullgraph=bool(context.fullgraph),
        patch_config=hooks[0] if names == [_PATCH_CONFIG, _COUNT_STEP] else None,
        needs_wrapper=(
            names not in ([_COUNT_STEP], [_PATCH_CONFIG, _COUNT_STEP])
            or type(context) is not torch._dynamo.eval_frame.OptimizeContext
            or context.error_on_graph_break is not None
            or context.export
        ),
    )


def shorten_traceback(error: BaseException) -> None:
    if isinstance(error, exc.ShortenTraceback):
        error.remove_dynamo_frames()
        error.__cause__ = None
    elif isinstance(error, exc.Unsupported | exc.UncapturedHigherOrderOpError | exc.UserError):
        link: BaseException | None = None if _CONFIG.verbose else error
        while link is not None:
            link.__traceback__, link = None, link.__cause__


def rebind_call(compiled: Any) -> None:
    """Has a compiled module call the `__call__` that its module's class has now."""
    wrapper = compiled.forward
    context, module = variable_of(wrapper, "self"), compiled._orig_mod
    is_ours = "_guardjit_gate" in vars(wrapper) or _ownership.owns(context.callback)
    if not is_ours or context is not compiled.dynamo_ctx:
        return
    base = vars(torch.nn.Module)
    call = class_attribute(type(module), "__call__")
    # Dynamo wraps or unwraps some callables, so the wrapper's target cannot tell which was bound.
    bound = vars(wrapper).get("_guardjit_call")
    # What replaces `nn.Module.__call__` itself already runs around the compiled module.
    runs_anyway = call is base["__call__"] is not base["_wrapped_call_impl"]
    if call is not bound and not (runs_anyway and bound in (None, base["_wrapped_call_impl"])):
        compiled._initialize()
        vars(compiled.forward)["_guardjit_call"] = call


_stock_set_debugger: Any = stock.set_bytecode_debugger_callback if TORCH >= (2, 12) else None


def _set_debugger(callback: Callable[[CodeType], None] | None) -> None:
    global bytecode_debugger
    _stock_set_debugger(callback)
    bytecode_debugger = callback


def take_over_calls() -> None:
    """For good, as entries outlive disable()."""
    _C.adopt_module_call(OptimizedModule.__call__)
    if _stock_set_debugger:
        stock.set_bytecode_debugger_callback = _set_debugger
        _set_debugger(stock.get_bytecode_debugger_callback())
