"""The cache itself. A hit runs no Python code of ours: its base class does all of that."""

import collections
import itertools
import os
import time
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from types import MethodType
from typing import Any, NamedTuple

from .. import _core, _failures, _overview, _with_torch
from .._core import Comparison, Explanation, FunctionLog, Outcome, Report
from .._errors import TraceError
from .._explain.lines import call_site, make_line, short_name
from .._saved.errors import UnsavableError
from .context import TracingContext
from .saving import Saving
from .signatures import Signature
from .translate import Translation, Translator

type Kernel = Callable[..., Any]

# An entry that has died makes room for another. This ends that, say with a new class in each call.
_MAX_DEATHS = 256
# A miss is explained against at most this many entries, the latest ones.
_MAX_COMPARED = 64
_SAVING_COUNTS = ("saved_entries", "unsaved_entries", "loaded_entries")
_COUNTS = ("hits", "misses", "compiles", "calls_past_limit", "invalidations", *_SAVING_COUNTS)

_caches: "weakref.WeakSet[CodeCache]" = weakref.WeakSet()
_numbers = itertools.count()
_logs = _overview.Logs()
_totals: collections.Counter[str] = collections.Counter()


class _Row(NamedTuple):
    translation: Translation
    kernel: Kernel
    # Its saved copy.
    file: Path | None


class CodeCache(_core.KernelTable):
    """Calls the kernel whose guards pass, and builds one when none does.

    `build(trace, ...)` adds guards to the TracingContext and returns a kernel. Its other parameters
    are the cache's, and name the roots for `Source.local`. The kernel gets a call's arguments as
    they were bound, with defaults filled in. Of the entries that pass, the oldest wins.

    With `recompile_limit` entries, a call that misses goes to `fallback`. Without one it is built
    and not kept.

    `save` turns a kernel into bytes, and `load` turns those back. With both, entries are kept in
    `cache_dir`, or else in the folder of enable() or $GUARDJIT_CACHE_DIR. Only a process with the
    same `key` loads them. By default that is a fingerprint of all that `build` refers to.
    """

    def __init__(
        self,
        build: Callable[..., Kernel],
        *,
        name: str | None = None,
        recompile_limit: int = 8,
        fallback: Kernel | None = None,
        save: Callable[[Any], bytes] | None = None,
        load: Callable[[bytes], Kernel] | None = None,
        cache_dir: str | os.PathLike[str] | None = None,
        key: str | None = None,
    ) -> None:
        if not isinstance(recompile_limit, int) or recompile_limit < 0:
            raise ValueError(f"recompile_limit must be a whole number, not {recompile_limit!r}")
        if fallback is not None and not callable(fallback):
            raise TypeError(f"the fallback must be a function, not a {type(fallback).__name__}")
        signature = Signature(build)
        super().__init__(signature.function)
        defined = signature.definition or signature.function
        self.name = self.__name__ = name or short_name(defined.__qualname__)
        self.__doc__, self.__signature__ = defined.__doc__, signature.parameters
        self.recompile_limit = recompile_limit
        self._build, self._signature, self._fallback = build, signature, fallback
        self._saving = Saving(self.name, (build, save, load), cache_dir, key)
        self._rows: dict[str, _Row] = {}
        self._counts: collections.Counter[str] = collections.Counter()
        self._deaths, self._is_at_limit = 0, False
        self._lock = _core.CompileLock()
        self._ids = map(f"c{next(_numbers)}/{{}}".format, itertools.count())
        code = defined.__code__
        self._log = FunctionLog(make_line(code.co_filename, code.co_firstlineno, self.name))
        _caches.add(self)

    def lookup(self, /, *args: Any, **kwargs: Any) -> Kernel | None:
        """The kernel that this call would run, or None. It builds and counts nothing."""
        row = self._rows.get(self._find(self._signature.bind(args, kwargs)))
        return row.kernel if row else None

    def explain(self, /, *args: Any, **kwargs: Any) -> Explanation:
        """Whether this call would hit, and why not. It builds nothing and runs no kernel."""
        variables = self._signature.bind(args, kwargs)
        hit = self._find(variables)
        entries = [Comparison.logged(hit, [])] if hit else self._compare(variables)
        return self._log.explain(entries, call_site(), [])

    def report(self) -> Report:
        """What guardjit.report() says of this cache."""
        return Report([self._log], 0)

    def stats(self) -> dict[str, int]:
        """Counts of calls and builds since the cache was made, and of its live entries."""
        entries = [row.translation.entry for row in list(self._rows.values())]
        live = [entry for entry in entries if not entry.has_expired]
        return {
            **{name: self._counts[name] for name in _COUNTS},
            "hits": self._counts["hits"] + sum(entry.hits for entry in entries),
            "entries": len(live),
            "native_entries": sum(entry.is_native for entry in live),
            "fast_paths": sum(entry.fast_paths for entry in live),
        }

    def invalidate(self, id: str) -> bool:
        """Removes the entry with this `compile_id` and its saved copy, or returns False."""
        with self._lock:
            if not (row := self._rows.get(id)):
                return False
            self._remove(id)
            self._saving.remove([row.file] if row.file else [])
            self._counts["invalidations"] += 1
            return True

    def clear(self) -> None:
        """Removes every entry, and every saved one that this cache could load."""
        with self._lock:
            for id in list(self._rows):
                self.invalidate(id)
            self._saving.remove(self._saving.files())
            self._deaths = 0

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __repr__(self) -> str:
        return f"<CodeCache {self.name}{self.__signature__}>"

    def __del__(self) -> None:
        # The collector clears our weak references, and a finalizer may yet bring the cache back.
        for row in vars(self).get("_rows", {}).values():
            row.translation.entry.expire()

    @property
    def _miss(self) -> Callable[[dict[str, Any]], Kernel]:
        """What the base class calls with the variables of a call that no entry fits."""
        return MethodType(_with_torch.hidden_from_dynamo(CodeCache._find_or_add), self)

    def _find_or_add(self, variables: dict[str, Any]) -> Kernel:
        with self._lock:
            # Another thread may have built it meanwhile.
            if row := self._rows.get(self._find(variables)):
                self._counts["hits"] += 1
                return row.kernel
            if not self._counts["misses"]:
                _logs.add(self._log)
            _overview.note_miss(self._log)
            self._counts["misses"] += 1
            if self._has_room():
                return self._add(variables)
            self._note_limit(variables)
        return self._fallback or self._run_build(
            TracingContext("", self._judge(variables)), variables
        )

    def _find(self, variables: dict[str, Any]) -> str:
        for id, row in list(self._rows.items()):
            if row.translation.entry.check(variables) and not row.translation.entry.has_expired:
                return id
        return ""

    def _compare(self, variables: dict[str, Any]) -> list[Comparison]:
        return [
            Comparison.died(id, "an object that it guards", False, False)
            if row.translation.entry.has_expired
            else Comparison.with_entry(id, row.translation.entry, variables)
            for id, row in list(self._rows.items())[-_MAX_COMPARED:]
        ]

    def _dead(self) -> list[str]:
        return [id for id, row in list(self._rows.items()) if row.translation.entry.has_expired]

    def _has_room(self) -> bool:
        live = len(self._rows) - len(self._dead())
        return live < self.recompile_limit and self._deaths < max(_MAX_DEATHS, self.recompile_limit)

    def _note_limit(self, variables: dict[str, Any]) -> None:
        self._counts["calls_past_limit"] += 1
        if self._is_at_limit:
            self._log.count_eager_call()
            return
        self._is_at_limit = True
        older, site = self._compare(variables), call_site()
        _failures.log.warning(
            "%s has reached its recompile_limit of %d, so a call that misses now %s. %s",
            self.name,
            self.recompile_limit,
            "runs the fallback" if self._fallback else "is built each time",
            self._log.explain(older, site, []),
        )
        now = time.perf_counter()
        self._log.add_compile(next(self._ids), Outcome.LimitHit, now, 0, "", older, site, None)

    def _add(self, variables: dict[str, Any]) -> Kernel:
        id, older = next(self._ids), self._compare(variables)
        for dead in self._dead():
            self._remove(dead)
            self._deaths += 1
        used = [row.file for row in self._rows.values()]
        misfits: list[Comparison] = []
        if loaded := self._saving.load(variables, self._signature.names, used, misfits):
            row = _Row(*loaded)
            self._count("loaded_entries")
            self._log.count_loaded()
        else:
            row = self._compile(id, variables, misfits + older)
        entry = row.translation.entry
        entry.time_guards(variables)
        self._rows[id], self._is_at_limit = row, False
        self._log.add_entry(entry, id)
        _core.add_kernel(self, entry, row.kernel)
        return row.kernel

    def _compile(self, id: str, variables: dict[str, Any], older: list[Comparison]) -> _Row:
        start, outcome, failure = time.perf_counter(), Outcome.Compiled, ""
        try:
            trace = TracingContext(id, self._judge(variables))
            kernel = self._run_build(trace, variables)
            entries = [row.translation.entry for row in self._rows.values()]
            translation = Translator(variables, self._signature.names).finish(trace.guards, entries)
            self._check_own_call(id, translation.entry, variables)
        except BaseException as error:
            outcome, failure = Outcome.Failed, _failures.first_line(error)
            raise
        finally:
            seconds = time.perf_counter() - start
            self._log.add_compile(id, outcome, start, seconds, failure, older, call_site(), None)
        self._counts["compiles"] += 1
        try:
            file = self._saving.save(variables, self._signature.names, trace.guards, kernel)
        except UnsavableError as error:
            self._count("unsaved_entries")
            self._log.note_unsaved(_failures.printable(str(error)))
            return _Row(translation, kernel, None)
        if file:
            self._count("saved_entries")
        return _Row(translation, kernel, file)

    def _judge(self, variables: dict[str, Any]) -> Any:
        return lambda condition: Translator(variables, self._signature.names).evaluate(condition)

    def _run_build(self, trace: TracingContext, variables: dict[str, Any]) -> Kernel:
        bound = self._signature.arguments(variables)
        try:
            with trace:
                kernel = self._build(trace, *bound.args, **bound.kwargs)
        finally:
            trace.end()
        if not callable(kernel):
            raise TypeError(
                f"{self.name} must return a kernel to call, not a {type(kernel).__name__}"
            )
        return kernel

    def _check_own_call(self, id: str, entry: _core.Entry, variables: dict[str, Any]) -> None:
        if reason := entry.explain(variables):
            own = [Comparison.with_entry(id, entry, variables)]
            details = str(self._log.explain(own, call_site(), [])).partition("\n")[2]
            raise TraceError(
                f"a guard of {self.name} fails on the call that made it: {reason}\n{details}"
            )

    def _remove(self, id: str) -> None:
        entry = self._rows[id].translation.entry
        # A check that is under way on another thread must not outlast the entry's weak references.
        entry.expire()
        self._counts["hits"] += entry.hits
        _core.remove_kernel(self, entry)
        del self._rows[id]

    def _count(self, name: str) -> None:
        self._counts[name] += 1
        _totals[name] += 1


def _checks() -> Iterator[_overview.Check]:
    for cache in list(_caches):
        for id, row in list(cache._rows.items()):
            entry, _, guards, callbacks = row.translation
            if not entry.has_expired:
                is_native = _core.is_choice_native(cache) and entry.is_native
                yield _overview.Check(f"{cache.name} [{id}]", entry, is_native, guards, callbacks)


_overview.parts.append(_overview.Part(_checks, lambda: _logs, lambda: _totals))
