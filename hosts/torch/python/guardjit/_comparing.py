"""Compares a frame with the entries of Dynamo's cache."""

import re
from collections.abc import Iterable
from types import FunctionType
from typing import Any

from torch._dynamo.guards import DeletedGuardManagerWrapper, describe_backend

from ._C import Comparison
from ._ownership import users_backend

_DIED = re.compile(r"Cache line invalidated because (.*) got deallocated", re.DOTALL)


def compare(
    cache_entries: Iterable[Any], scope: dict[str, Any], globals: dict[str, Any], backend: Any
) -> list[Comparison]:
    """Oldest first."""
    oldest_first = sorted(cache_entries, key=lambda cached: cached.compile_id.frame_compile_id)
    return [_compare(cached, scope, globals, users_backend(backend)) for cached in oldest_first]


def _compare(
    cached: Any, scope: dict[str, Any], globals: dict[str, Any], backend: Any
) -> Comparison:
    name, guards = str(cached.compile_id), cached.guard_manager
    if isinstance(guards, DeletedGuardManagerWrapper):
        return _compare_with_dead(name, guards.invalidation_reason, scope, globals)
    if entry := getattr(guards, "entry", None):
        comparison = Comparison.with_entry(name, entry, scope)
        if not entry.has_globals(globals):
            comparison.add_setting("globals()", "", "those of another function")
    else:
        verdict = guards.check_verbose(scope)
        reasons = [] if verdict.result else verdict.verbose_code_parts[:1] or ["its guards"]
        comparison = Comparison.logged(name, [part.partition("  #")[0].strip() for part in reasons])
    if cached.backend != backend:
        comparison.add_setting(
            "backend", describe_backend(cached.backend), describe_backend(backend)
        )
    return comparison


def _compare_with_dead(
    name: str, reason: str, scope: dict[str, Any], globals: dict[str, Any]
) -> Comparison:
    source = died[1] if (died := _DIED.match(reason)) else reason
    try:
        # Dynamo's own name for the source, which is an expression.
        value = eval(source.removesuffix(".__code__"), {"L": scope, "G": globals})
    except Exception:
        value = None
    is_function = isinstance(value, FunctionType)
    # A function at the top of a module is made once.
    is_recreated = is_function and "<" in value.__code__.co_qualname
    return Comparison.died(name, source, is_function, is_recreated)
