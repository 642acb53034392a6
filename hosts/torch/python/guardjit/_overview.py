"""report(), stats() and the like, over every CodeCache and, once it is in use, torch.compile."""

import atexit
import collections
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, NamedTuple, Self

from . import _core, _with_torch
from ._core import Explanation, FunctionLog, Report

_MAX_LOGS = 1000
_COUNTS = (
    *("reused_graphs", "saved_entries", "unsaved_entries", "loaded_entries"),
    *("native_calls", "fallback_calls", "direct_calls", "wrapped_calls"),
)

# LLVM's thread is stopped before the main thread ends, but only if the main thread has used it.
atexit.register(_core.orc_stats)


class Check(NamedTuple):
    """The guards of one live entry."""

    function: str
    # None for an entry that keeps Dynamo's guards.
    entry: _core.Entry | None
    is_native: bool
    guards: int
    fallbacks: int


class Logs:
    """The logs of the latest functions, and how many there have been."""

    def __init__(self) -> None:
        self.latest: collections.deque[FunctionLog] = collections.deque(maxlen=_MAX_LOGS)
        self.count = 0

    def add(self, log: FunctionLog) -> None:
        self.latest.append(log)
        self.count += 1


class RecompileCounter:
    """Counts the recompiles in a `with` block, on any thread and across resets of Dynamo."""

    def __init__(self) -> None:
        # How many recompiles each function had when the block first compiled it.
        self._before: dict[FunctionLog, int] = {}

    @property
    def saw_compiles(self) -> bool:
        return bool(self._before)

    def report(self) -> Report:
        """All that is known of the functions that were compiled in the block."""
        return Report(list(self._before), 0)

    def excess(self, allowed: int) -> str | None:
        """What to tell the user, if there were more."""
        report = self.report()
        count = report.recompiles - sum(self._before.values())
        verdict = f"Too many recompiles: {count}, where the limit is {allowed}"
        return f"{verdict}\n\n{report}" if count > allowed else None

    def __enter__(self) -> Self:
        _counters.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        _counters.remove(self)


_counters: list[RecompileCounter] = []


def note_miss(log: FunctionLog) -> None:
    """Comes before a compile or a loaded entry is added to the log."""
    for counter in _counters:
        if log not in counter._before:
            counter._before[log] = Report([log], 0).recompiles


class Part(NamedTuple):
    """What one kind of cache tells. Asking for the checks also sends them to LLVM."""

    checks: Callable[[], Iterable[Check]]
    logs: Callable[[], Logs]
    counts: Callable[[], Mapping[str, int]]


parts: list[Part] = []


def _checks() -> list[Check]:
    return [check for part in parts for check in part.checks()]


def explain(compiled: Any, /, *args: Any, **kwargs: Any) -> Explanation:
    """Whether `compiled(*args, **kwargs)` would hit, and why not. It compiles and runs nothing.

    `compiled` is a CodeCache, or what torch.compile or guardjit.compile returned.
    """
    cache: Any = getattr(compiled, "__func__", compiled)
    judge: Callable[..., Explanation]
    if issubclass(type(cache), _core.KernelTable):
        judge, own = cache.explain, () if cache is compiled else (compiled.__self__,)
    else:
        judge, own = _with_torch.find("explain"), (compiled,)
    return judge(*own, *args, **kwargs)


def report() -> Report:
    """Each function's entries, hits, misses and recompiles.

    For torch.compile, that is since Dynamo was last reset. If guardjit took part in none of those
    compiles, as when enable() was forgotten, it lists the recompiles of stock without their causes.
    """
    logs = [part.logs() for part in parts]
    latest = [log for each in logs for log in list(each.latest)]
    forgotten = sum(each.count for each in logs) - len(latest)
    dynamo = sys.modules.get("torch._dynamo.convert_frame")
    # Beside a PyTorch that we do not know, an empty report is refused.
    if dynamo and dynamo.input_codes.seen and (not latest or _with_torch.load_extension()):
        latest += _with_torch.find("stock_logs")()
    return Report(latest, forgotten)


def wait() -> None:
    """Blocks until every live entry has native code, or LLVM has failed on it."""
    _checks()
    _core.wait()


def stats() -> dict[str, Any]:
    """Counts over the live entries, and the work of LLVM so far."""
    checks, counts = _checks(), [part.counts() for part in parts]
    return {
        "entries": len(checks),
        "native_entries": sum(check.is_native for check in checks),
        "fast_paths": sum(check.entry.fast_paths for check in checks if check.entry),
        "guards": sum(check.guards for check in checks),
        "fallback_guards": sum(check.fallbacks for check in checks),
        **{name: sum(each.get(name, 0) for each in counts) for name in _COUNTS},
        **_core.orc_stats(),
    }


def dump(stage: Literal["ir", "llvm", "asm"] = "asm") -> str:
    """The checks of every live entry, as check IR, LLVM IR or assembly."""
    checks = sorted(_checks(), key=lambda check: check.function)
    return "\n".join(f"; {c.function}\n{c.entry.listing(stage)}" for c in checks if c.entry)
