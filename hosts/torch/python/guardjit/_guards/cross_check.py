"""GUARDJIT_CROSS_CHECK=1: has every engine, and Dynamo's own guards, judge every call."""

import os
from collections.abc import Callable, Collection
from typing import Any

from .._C import Entry
from .._errors import CrossCheckError

# Dynamo swallows what a guard raises. So an error waits here, and makes every entry miss. It is
# raised when the recompile that follows asks for its reason.
_pending: list[CrossCheckError] = []


def is_on() -> bool:
    return os.environ.get("GUARDJIT_CROSS_CHECK", "0") not in ("", "0")


def raise_pending() -> None:
    if _pending:
        raise _pending.pop()


def objections(stock_root: Any, scope: dict[str, Any], excuses: Collection[str]) -> list[str]:
    """Why Dynamo's guards reject a frame, unless it is for a fact that ours leave open."""
    if stock_root.check(scope):
        return []
    reasons: list[str] = stock_root.check_verbose(scope).verbose_code_parts or ["no reason"]
    return [] if any(excuse in reasons[0] for excuse in excuses) else reasons


def checker(
    entry: Entry, stock_root: Any, excuses: Collection[str]
) -> Callable[[dict[str, Any]], bool]:
    """Makes a test of whether all engines agree. The entry's own check then gives the verdict."""
    check = entry.check

    def cross_check(scope: dict[str, Any]) -> bool:
        if _pending:
            return False
        passed = check(scope)
        native, interpreted = (entry.failing_instruction(scope, i) for i in (False, True))
        if native != interpreted or passed != (interpreted is None):
            fault = (
                f"the engines disagree: the check gave {passed}, native code stopped at "
                f"{native}, and the interpreter at {interpreted} ({entry.explain(scope)})"
            )
        elif passed and (reasons := objections(stock_root, scope, excuses)):
            fault = f"guardjit accepted a frame that Dynamo rejects: {reasons}"
        else:
            return True
        _pending.append(CrossCheckError(fault))
        return False

    return cross_check
