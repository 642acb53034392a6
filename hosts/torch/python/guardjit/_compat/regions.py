"""Dynamo's cache of a code object. From 2.13 on, `isolate_recompiles` divides it into regions."""

from types import CodeType
from typing import Any

from torch._C._dynamo import eval_frame as stock
from torch._dynamo import convert_frame

from .support import TORCH

HAS_REGIONS = TORCH >= (2, 13)
# The region of all that is not isolated.
COMMON = -1


def compiled_codes() -> list[CodeType]:
    """The live code objects that Dynamo has compiled since it was last reset."""
    return [code for ref in convert_frame.input_codes.seen if (code := ref())]


def current() -> int:
    return stock.get_eval_frame_isolate_recompiles_id() if HAS_REGIONS else COMMON


def of_context(context: Any) -> int:
    region: int = context._isolate_recompiles_id if HAS_REGIONS else COMMON
    return region


def of_entry(cached: Any) -> int:
    region: int = cached.isolate_recompiles_id if HAS_REGIONS else COMMON
    return region


def searched(code: CodeType, region: int) -> list[Any]:
    """The entries in Dynamo's lookup order. An isolated region may use the common ones too."""
    if not HAS_REGIONS:
        return stock._debug_get_cache_entry_list(code)
    each = dict.fromkeys((region, COMMON))
    return [cached for r in each for cached in stock._get_cache_entries_for_region(code, r)]


def as_list(entries: Any) -> list[Any]:
    """Before 2.13, Dynamo passes the first entry around, and each leads to the next."""
    if HAS_REGIONS:
        return list(entries or ())
    found = []
    while entries is not None:
        found.append(entries)
        entries = entries.next
    return found


def missed(given: dict[str, Any]) -> list[Any]:
    """The entries that a frame has missed, from the arguments of its compile."""
    return as_list(given["cache_entries_for_reasons" if HAS_REGIONS else "cache_entry"])
