"""Compares a frame with the entries of Dynamo's cache."""

import ast
import contextlib
import re
from collections.abc import Iterable
from types import FunctionType
from typing import Any

from torch._dynamo.guards import DeletedGuardManagerWrapper

from .._core import Comparison, Error
from .._ownership import users_backend
from .lines import without_comment

_DIED = re.compile(r"Cache line invalidated because (.*) got deallocated", re.DOTALL)
_PLAIN = re.compile(r"([LG])\['(\w+)'\](?:\[(\d+|'\w+')\])?")


def oldest_first(cache_entries: Iterable[Any]) -> list[Any]:
    return sorted(cache_entries, key=lambda cached: cached.compile_id.frame_compile_id)


def compare(
    cache_entries: Iterable[Any], scope: dict[str, Any], globals: dict[str, Any], backend: Any
) -> list[Comparison]:
    return [_compare(cached, scope, globals, users_backend(backend)) for cached in cache_entries]


def _compare(
    cached: Any, scope: dict[str, Any], globals: dict[str, Any], backend: Any
) -> Comparison:
    name, guards = str(cached.compile_id), cached.guard_manager
    if isinstance(guards, DeletedGuardManagerWrapper):
        return _compare_with_dead(name, guards.invalidation_reason, scope, globals)
    if entry := getattr(guards, "entry", None):
        try:
            comparison = Comparison.with_entry(name, entry, scope)
        except Error as just_dropped:
            return Comparison.logged(name, [str(just_dropped)])
        if not entry.has_globals(globals):
            comparison.add_setting("globals()", "", "those of another function")
    else:
        verdict = guards.check_verbose(scope)
        reasons = [] if verdict.result else verdict.verbose_code_parts[:1] or ["its guards"]
        comparison = Comparison.logged(name, list(map(without_comment, reasons)))
    if cached.backend != backend:
        comparison.add_backend(_describe(cached.backend), _describe(backend))
    elif cached.backend is not backend:
        # Another call of torch.compile made the entry, so perhaps for another closure.
        comparison.mark_captured(cached.code.co_freevars)
    return comparison


def _describe(backend: Any) -> str:
    """By what the user gave torch.compile."""
    name = getattr(backend, "compiler_name", None) or getattr(backend, "__name__", None)
    options = {key: getattr(backend, key, None) for key in ("dynamic", "config", "kwargs")}
    given = [f"{key}={value}" for key, value in options.items() if value not in (None, {})]
    return ", ".join([str(name or type(backend).__name__), *given])


def _compare_with_dead(
    name: str, reason: str, scope: dict[str, Any], globals: dict[str, Any]
) -> Comparison:
    source = died[1] if (died := _DIED.match(reason)) else reason
    # Only a variable, or an item of one, can be looked up without running the user's code.
    place = _PLAIN.fullmatch(source.removesuffix(".__code__"))
    value = (scope if place[1] == "L" else globals).get(place[2]) if place else None
    if place and place[3] and type(value) in (dict, list, tuple):
        with contextlib.suppress(LookupError):
            value = value[ast.literal_eval(place[3])]  # type: ignore[index]
    is_function = isinstance(value, FunctionType)
    # A function at the top of a module is made once.
    is_recreated = isinstance(value, FunctionType) and "<" in value.__code__.co_qualname
    return Comparison.died(name, source, is_function, is_recreated)
