"""The state of one build."""

import contextvars
from collections.abc import Callable
from typing import Self

from .._errors import TraceError
from ..guards import Predicate
from .guards_set import GuardsSet, Subject, as_condition
from .sources import ShapeExpr

_current: contextvars.ContextVar["TracingContext"] = contextvars.ContextVar("guardjit")


class TracingContext:
    """Collects the guards of one build. A CodeCache passes one to its build function.

    `guards` is the GuardsSet so far, and `compile_id` the id that the entry will have. In a `with`
    block, it is what get() returns.
    """

    def __init__(
        self, compile_id: str = "", evaluate: Callable[[ShapeExpr], bool] | None = None
    ) -> None:
        self.guards = GuardsSet()
        self.compile_id = compile_id
        self._evaluate = evaluate
        self._tokens: list[contextvars.Token[TracingContext]] = []
        self._has_ended = False

    def add_guard(self, subject: Subject, predicate: Predicate | None = None) -> bool:
        """Takes a source and a predicate, a condition, or a Guard. Returns whether it is new."""
        if self._has_ended:
            raise TraceError("this build has returned, so a guard added now would not be checked")
        return self.guards.add(subject, predicate)

    def decide(self, condition: ShapeExpr) -> bool:
        """Returns whether the condition holds in this call, and guards that it stays that way."""
        if not self._evaluate:
            raise TraceError("only the context of a build in progress has a call to decide on")
        holds = self._evaluate(as_condition(condition))
        self.add_guard(condition if holds else ~condition)
        return holds

    def end(self) -> None:
        """Refuses later guards, and lets go of the call. A CodeCache does this after a build."""
        self._has_ended, self._evaluate = True, None

    @staticmethod
    def try_get() -> "TracingContext | None":
        """The context of the innermost build on this thread, if there is one."""
        return _current.get(None)

    @staticmethod
    def get() -> "TracingContext":
        """Like try_get(), but raises TraceError outside a build."""
        if not (context := _current.get(None)):
            raise TraceError("there is no TracingContext outside a build")
        return context

    def __enter__(self) -> Self:
        self._tokens.append(_current.set(self))
        return self

    def __exit__(self, *_: object) -> None:
        _current.reset(self._tokens.pop())
