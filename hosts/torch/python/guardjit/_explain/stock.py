"""Finds the recompiles of stock torch.compile, so that a forgotten enable() passes no gate."""

import collections
import contextlib
from collections.abc import Iterator
from types import CodeType
from typing import Any

from torch._C._dynamo.eval_frame import _debug_get_cache_entry_list
from torch._dynamo import convert_frame, eval_frame

from .._C import frame_log
from .._compat import regions
from .._core import Comparison, FunctionLog, Line, Outcome
from . import history
from .comparing import oldest_first

_NO_CAUSE = "compiled without guardjit.enable(), so the cause is not known"
_unlisted_regions: list[range] = []


@contextlib.contextmanager
def unlisted() -> Iterator[None]:
    """Leaves out the compiles of each `isolate_recompiles` that is asked for meanwhile."""
    first = next(eval_frame._next_isolate_recompiles_id)
    try:
        yield
    finally:
        _unlisted_regions.append(range(first, next(eval_frame._next_isolate_recompiles_id)))


def stock_logs() -> list[FunctionLog]:
    """There are none once guardjit has a log, as the program has then chosen what we compile."""
    with convert_frame.compile_lock:
        if history.logs().count:
            return []
        codes = regions.compiled_codes()
        return [_log(code, each) for code in codes for each in _regions(code) if len(each) > 1]


def _regions(code: CodeType) -> list[list[Any]]:
    by_region = collections.defaultdict(list)
    for cached in oldest_first(_debug_get_cache_entry_list(code)):
        if not any(regions.of_entry(cached) in each for each in _unlisted_regions):
            by_region[regions.of_entry(cached)].append(cached)
    return list(by_region.values())


def _log(code: CodeType, cache_entries: list[Any]) -> FunctionLog:
    log, nowhere = frame_log(history.definition(code, {})), Line("", 0, "")
    older: list[Comparison] = []
    for id in (str(cached.compile_id) for cached in cache_entries):
        log.add_compile(id, Outcome.Compiled, 0, 0, "", older, nowhere, None)
        older = [Comparison.logged(id, [_NO_CAUSE])]
    return log
