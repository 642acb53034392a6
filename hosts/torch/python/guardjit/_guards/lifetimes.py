"""How an entry leaves Dynamo's cache: by a reset, or when an object that it guards dies."""

import contextlib
import functools
import inspect
import sys
import weakref
from types import CodeType
from typing import Any

import torch
from torch._C._dynamo import eval_frame as stock
from torch._dynamo.eval_frame import skip_code

from .. import _C, _failures
from .._strict.frame import of_class
from .entries import Guards

_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_HEAP_TYPE = 1 << 9


def watch_deaths(manager: Any) -> object:
    """Drops the entry when an object dies whose address `manager` has put into a guard.

    That goes on for as long as the result is kept. Dynamo's own finalizers would instead keep the
    guards alive for as long as any one of those objects lives.
    """
    lifelines: dict[int, weakref.ref[object]] = {}

    def id_ref(value: object, name: str) -> int:
        with contextlib.suppress(TypeError):
            manager._weakrefs[id(value)] = weakref.ref(value)
            # A lifeline keeps the manager alive, which is a waste for an object that cannot die.
            if id(value) not in lifelines and not _is_static_class(value):
                lifelines[id(value)] = weakref.ref(value, functools.partial(_died, manager, name))
        return id(value)

    manager.id_ref = id_ref
    return lifelines


def _is_static_class(value: Any) -> bool:
    return issubclass(type(value), type) and not of_class(value, "__flags__") & _HEAP_TYPE


def _died(manager: Any, name: str, _: object, is_exiting: Any = sys.is_finalizing) -> None:
    # At exit the globals of modules may be gone, which is why `is_exiting` is a parameter.
    if is_exiting():
        return
    guards = getattr(manager, "guard_manager", None)
    manager.invalidate(name)
    if isinstance(guards, Guards):
        guards.cache_entry = None


def take_over_resets() -> None:
    """Replaces Dynamo's reset_code(). disable() leaves that so, as our entries outlive it."""
    for module in (stock, torch._dynamo, torch._dynamo.eval_frame):
        vars(module)["reset_code"] = reset_code


def reset_code(code: CodeType) -> None:
    """Dynamo's lookup and its compiles keep raw pointers into a cache, and let other threads run.

    So the cache is only taken off its code object here, and is freed once it is out of use.
    """
    # Generators never have entries, and we could not tell that one is being resumed.
    if code.co_flags & _RESUMABLE:
        return
    _failures.forget_causes()
    owner = code.replace()
    _C.move_cache(code, owner)
    for cached in stock._debug_get_cache_entry_list(owner):
        if isinstance(cached.guard_manager, Guards):
            cached.guard_manager.cache_entry = None
    _C.free_moved_caches()


# Either may run inside a compiled region.
skip_code(_died.__code__)
skip_code(reset_code.__code__)
skip_code(_failures.forget_causes.__code__)
