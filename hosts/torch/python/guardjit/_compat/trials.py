"""The private names that cannot be looked up, because they exist only while PyTorch uses them.

Each trial has PyTorch use one, looks for it, and puts everything back.
"""

import contextlib
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import torch

from .. import _C, _core
from .support import TORCH

_dynamo: Any = torch._dynamo
_fx: Any = torch.fx._symbolic_trace


def failed_trials() -> list[str]:
    return [name for name, trial in TRIALS.items() if not _passes(trial)]


def _passes(trial: Callable[[], bool]) -> bool:
    try:
        return trial()
    except (AttributeError, TypeError, _core.Error):
        return False


def _sets(local: object, name: str, block: contextlib.AbstractContextManager[object]) -> bool:
    """Whether the block changes that attribute of a thread-local."""
    before = vars(local).get(name)
    with block:
        return vars(local).get(name) not in (before, None)


def _has_current_tracer() -> bool:
    convert = _dynamo.symbolic_convert
    return _sets(convert.tls, "current_tx", convert.InstructionTranslator.set_current_tx(object()))


def _has_tracing_context() -> bool:
    context: Any = SimpleNamespace(fake_mode=None)
    return _sets(torch._guards._TLS, "tracing_context", torch._guards.tracing(context))


def _has_eager_depth() -> bool:
    local = _dynamo.eval_frame._force_eager_nested_compile
    return _sets(local, "depth", _dynamo.eval_frame._use_eager_on_nested_compile())


def _has_fx_flag() -> bool:
    before = _fx._get_is_fx_tracing()
    _fx._set_is_fx_tracing(not before)
    found = vars(_fx._is_fx_tracing_tls).get("flag")
    _fx._set_is_fx_tracing(before)
    return found is (not before)


def _has_mode_flag() -> bool:
    _C.find_mode_flag()
    return True


def _nothing() -> None:
    pass


def _context() -> Any:
    """The base class of what torch.compile makes, as the subclass would patch nn.Module."""
    return _dynamo.eval_frame._TorchDynamoContext(_nothing, on_enter=_nothing, dynamic=True)


def _has_wrapper() -> bool:
    wrapper = _context()(_nothing)
    return _C.is_wrapper(wrapper) and {"callback", "fn", "self"} <= {*wrapper.__code__.co_freevars}


def _runs_on_entry(name: str) -> Callable[[], bool]:
    return lambda: any(hook.__qualname__ == name for hook in _context().enter_exit_hooks)


_ON_ENTRY = (
    "ConfigModule._make_closure_patcher.<locals>.change",
    "_TorchDynamoContext.__init__.<locals>.call_on_enter",
)
TRIALS = {
    "torch._dynamo.symbolic_convert.tls.current_tx": _has_current_tracer,
    "torch._guards._TLS.tracing_context": _has_tracing_context,
    "_TorchDynamoContext.__call__.<locals>.compile_wrapper or its cells": _has_wrapper,
    **{name: _runs_on_entry(name) for name in _ON_ENTRY},
}
if TORCH >= (2, 14):
    TRIALS |= {
        "torch._dynamo.eval_frame._force_eager_nested_compile.depth": _has_eager_depth,
        "torch.fx._symbolic_trace._is_fx_tracing_tls.flag": _has_fx_flag,
        "the field of LocalState that says whether a dispatch mode is on": _has_mode_flag,
    }
