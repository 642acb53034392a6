"""Guards, and the set of them that a build collects."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ..guards import Predicate, ShapeGuard, StorageOverlap
from .sources import ShapeExpr, Source

type Subject = Guard | Source | ShapeExpr | ShapeGuard | StorageOverlap


@dataclass(frozen=True, slots=True)
class Guard:
    """A fact that a build relied on. Two are equal if their sources and predicates are."""

    # None for a predicate that names its own sources.
    source: Source | None
    predicate: Predicate
    # The file, line and function that added it.
    place: tuple[str, int, str] | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.predicate, Predicate):
            raise TypeError(
                f"a guard on {self.source} needs a predicate such as Equals(value), "
                f"not {self.predicate!r}"
            )
        needs_source = not isinstance(self.predicate, ShapeGuard | StorageOverlap)
        if not (isinstance(self.source, Source) if needs_source else self.source is None):
            wanted = "a Source" if needs_source else "no source"
            raise TypeError(f"{type(self.predicate).__name__} takes {wanted}, not {self.source!r}")

    def text(self) -> str:
        """One line for people."""
        if isinstance(self.predicate, ShapeGuard):
            return str(self.predicate.expr)
        return f"{self.source}: {self.predicate}" if self.source else str(self.predicate)


def users_place() -> tuple[str, int, str]:
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name


def as_condition(subject: object) -> ShapeExpr:
    if not isinstance(subject, ShapeExpr):
        raise TypeError(
            f"expected a condition on sources, such as Source.local('n') % 16 == 0, "
            f"not {subject!r}. To compare the numbers at two sources, write ShapeExpr(a) == b"
        )
    return subject


def _make_guard(subject: Subject, predicate: Predicate | None) -> Guard:
    if isinstance(subject, ShapeExpr) and subject.op == "Read" and predicate is not None:
        subject = subject.operands[0]
    if predicate is not None or isinstance(subject, Source | Predicate):
        # Guard refuses what does not fit.
        pair: Any = (None, subject) if isinstance(subject, Predicate) else (subject, predicate)
        return Guard(pair[0], pair[1], users_place())
    if isinstance(subject, Guard):
        return subject if subject.place else Guard(subject.source, subject.predicate, users_place())
    return Guard(None, ShapeGuard(as_condition(subject)), users_place())


class GuardsSet:
    """Distinct guards, in the order of their first insertion."""

    def __init__(self, guards: Iterable[Subject] = ()) -> None:
        self._guards: dict[Guard, None] = {}
        self.update(guards)

    def add(self, subject: Subject, predicate: Predicate | None = None) -> bool:
        """Takes a source and a predicate, a condition, or a Guard. Returns whether it is new."""
        before = len(self._guards)
        self._guards.setdefault(_make_guard(subject, predicate))
        return len(self._guards) > before

    def update(self, guards: Iterable[Subject]) -> None:
        """Adds each of them."""
        for guard in guards:
            self.add(guard)

    def remove_from(self, source: Source) -> int:
        """Drops the guards whose source is `source` or is chained from it. Returns how many."""
        before = len(self)
        self._guards = {g: None for g in self if not (g.source and g.source.is_from(source))}
        return before - len(self)

    def on(self, source: Source) -> list[Guard]:
        """The guards on exactly this source."""
        return [guard for guard in self if guard.source and guard.source == source]

    def checkpoint(self) -> tuple[Guard, ...]:
        """The guards as they are now, for restore()."""
        return tuple(self)

    def restore(self, snapshot: tuple[Guard, ...]) -> None:
        """Goes back, or forward, to a checkpoint."""
        self._guards = dict.fromkeys(snapshot)

    def __len__(self) -> int:
        return len(self._guards)

    def __iter__(self) -> Iterator[Guard]:
        return iter(self._guards)

    def __contains__(self, guard: object) -> bool:
        return guard in self._guards

    def __sub__(self, other: "GuardsSet") -> "GuardsSet":
        return GuardsSet(guard for guard in self if guard not in other)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GuardsSet) and self._guards.keys() == other._guards.keys()

    def __repr__(self) -> str:
        return f"GuardsSet([{', '.join(guard.text() for guard in self)}])"
