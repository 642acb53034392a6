"""The object that takes the place of a guard tree in Dynamo's cache."""

import functools
import gc
import weakref
from collections.abc import Callable, Collection
from typing import Any

from torch._C._dynamo import guards as stock
from torch._dynamo.guards import GuardManagerWrapper

from .. import _C, _failures, _overview
from .._compat.versions import report_caching
from .._explain import history
from .._ownership import with_closure
from . import cross_check

_CALL_COUNTS = ("native_calls", "fallback_calls", "direct_calls", "wrapped_calls")
_live: "weakref.WeakSet[Guards]" = weakref.WeakSet()

# Freeing a dropped entry may run Python code, so it waits for a safe point such as a collection.
gc.callbacks.append(_C.free_dropped)


class _Root(stock.RootGuardManager):
    """Its one guard asks our entry. A tool that walks it, such as depyf, is shown `listed`."""

    def __init__(self, entry: _C.Entry, listed: Callable[[], Any]) -> None:
        super().__init__()
        self._listed = listed
        # This guard looks for the frame being called, so no Python function may wrap it.
        self.add_lambda_guard(_C.guard_for_lookup(entry), ["guardjit"], None)

    def get_leaf_guards(self) -> Any:
        return self._listed().get_leaf_guards()

    def get_accessors(self) -> Any:
        return self._listed().get_accessors()

    def get_child_managers(self) -> Any:
        return self._listed().get_child_managers()

    def get_epilogue_lambda_guards(self) -> Any:
        return self._listed().get_epilogue_lambda_guards()


def _listing(stock_root: Any, entry: _C.Entry) -> Any:
    """A loaded entry's stock tree is empty, so it is filled with the words of our guards."""
    if not stock_root.get_leaf_guards():
        stock_root.add_lambda_guard(lambda _: True, entry.guards(), None)
    return stock_root


class Guards(GuardManagerWrapper):
    """Dynamo's wrapper, with its root replaced. The stock tree stays, for logs and reasons."""

    stock_root: Any
    # None if we could not translate the stock tree, which then still does the checking.
    entry: _C.Entry | None
    total: int
    fallbacks: int
    function: str
    # If the graph ends in a break, the functions that were running there, outermost first.
    graph_break: tuple[str, ...] = ()
    cross_check: Any = None
    # Words of those of the stock tree's reasons that are about facts which the entry leaves open.
    excuses: Collection[str] = ()
    # Weak references to the objects whose addresses it guards. See lifetimes.watch_deaths().
    lifelines: object
    # The table that the entry joins once Dynamo has cached it. Each backend and region has one.
    table: _C.CallTable | None = None
    backend: Any = None
    isolation_id = -1

    @classmethod
    def adopt(
        cls, wrapper: Any, function: str, entry: _C.Entry | None, total: int, fallbacks: int
    ) -> None:
        """Turns Dynamo's wrapper into ours, before a cache entry takes pointers to its roots."""
        vars(wrapper)["cache_entry"] = None
        wrapper.__class__ = cls
        wrapper.stock_root = wrapper.root
        wrapper.function, wrapper.entry = function, entry
        wrapper.total, wrapper.fallbacks = total, fallbacks
        if entry:
            wrapper.root = _Root(entry, functools.partial(_listing, wrapper.stock_root, entry))
            if cross_check.is_on():
                wrapper.cross_check = cross_check.checker(
                    entry, wrapper.stock_root, wrapper.excuses
                )
            # skip_guard_eval_unsafe runs this root alone. Ours is cheap enough to run whole.
            wrapper.diff_guard_root = wrapper.root
        _live.add(wrapper)

    # None while Dynamo's cache does not hold the entry.
    cache_entry = property(lambda self: vars(self)["cache_entry"], _C.set_cache_entry)

    def _as_stock(self) -> GuardManagerWrapper:
        wrapper = GuardManagerWrapper(self.stock_root)
        wrapper.diff_guard_sources = self.diff_guard_sources
        return wrapper

    def __str__(self) -> str:
        return str(self._as_stock())

    def collect_diff_guard_sources(self) -> Any:
        return self._as_stock().collect_diff_guard_sources()

    def populate_diff_guard_manager(self) -> None:
        if not self.entry:
            super().populate_diff_guard_manager()

    def check_verbose(self, x: Any) -> Any:
        cross_check.raise_pending()
        # check() counts failures in the stock tree. Dynamo picks its diff guards by those counts.
        if not cross_check.objections(self.stock_root, x, self.excuses) and self.entry:
            with _failures.tolerated("the reason for a recompile is incomplete"):
                reason = self.entry.explain(with_closure(x))
                info: Any = stock.GuardDebugInfo
                # An open fact may fail our guard too, and then keeps Dynamo's words.
                is_open = any(word.split()[0] in (reason or "") for word in self.excuses)
                if not is_open or self.stock_root.check(x):
                    return info(reason is None, [reason] if reason else [], 0)
        return self.stock_root.check_verbose(x)


report_caching(Guards)


def live() -> list[Guards]:
    """The Guards that Dynamo's caches hold. Those of a precompiled function are never cached."""
    return [guards for guards in list(_live) if guards.cache_entry is not None]


def _is_native(guards: Guards) -> bool:
    table_is_native = not guards.table or guards.table.is_native
    return bool(guards.entry and guards.entry.is_native and table_is_native)


def _checks() -> list[_overview.Check]:
    cross_check.raise_pending()
    # Asking a table whether it is native rebuilds its selector, if that is out of date.
    return [
        _overview.Check(g.function, g.entry, _is_native(g), g.total, g.fallbacks) for g in live()
    ]


def _counts() -> dict[str, int]:
    return {**history.totals(), **dict(zip(_CALL_COUNTS, _C.call_counts(), strict=True))}


_overview.parts.append(_overview.Part(_checks, history.logs, _counts))
