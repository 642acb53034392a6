"""Turns the guards of one build into a native entry."""

import collections
import contextlib
import functools
import itertools
import operator
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from .. import _core
from .. import guards as g
from .._errors import TraceError
from .._explain.lines import GuardLines
from . import paths
from .conditions import Conditions
from .guards_set import Guard, users_place
from .layouts import Layouts
from .paths import Fact, Paths
from .snapshots import is_compared_by_identity
from .sources import ShapeExpr, Source, name_of
from .values import Values, is_plain

_SIZED = (list, tuple, set, frozenset, str, bytes)
_DICTS = (dict, collections.OrderedDict, collections.defaultdict)


class Translation(NamedTuple):
    entry: _core.Entry
    # These must live for as long as the entry is in use.
    kept: list[object]
    guards: int
    callbacks: int


def length(value: Any) -> int:
    return len(value)


@contextlib.contextmanager
def _blaming(describe: Callable[[], str], place: tuple[str, int, str] | None) -> Iterator[None]:
    try:
        yield
    except (_core.Error, TraceError) as error:
        where = f"{place[0]}:{place[1]}: " if place else ""
        raise TraceError(f"{where}cannot guard {describe()}: {error}") from None


class Translator:
    """Each step and check is chosen for the values of one call."""

    def __init__(self, variables: dict[str, Any], names: tuple[str, ...]) -> None:
        self._paths = Paths(variables, names)
        self._builder = self._paths.builder
        self._values = Values(self._builder)
        self._layouts = Layouts(self._paths, self._values)
        self._conditions = Conditions(self._paths, self._layouts)
        self._lines = GuardLines(self._builder)

    def value(self, source: Source) -> Any:
        return self._paths.value(source)

    def evaluate(self, condition: ShapeExpr) -> bool:
        with _blaming(condition.__repr__, users_place()):
            return self._conditions.add(condition)

    def finish(self, guards: Collection[Guard], older: list[_core.Entry]) -> Translation:
        """Raises TraceError. Even if it does not, the entry may fail on this call."""
        for guard in guards:
            self._lines.use_place(guard.place)
            with _blaming(guard.text, guard.place):
                self._add(guard)
        with _blaming(lambda: "this call", None):
            entry = self._builder.finish(older)
        kept = [*self._paths.kept, *self._values.lifelines(entry)]
        return Translation(entry, kept, len(guards), len(self._paths.kept))

    def _add(self, guard: Guard) -> None:
        source: Any = guard.source
        builder, native = self._builder, self._paths.native
        match predicate := guard.predicate:
            case g.TypeIs(cls):
                self._values.type_is(native(source), cls)
            case g.IdIs(value) if not is_compared_by_identity(value):
                self._values.id_is(native(source), value)
            case g.IdIs(value) | g.Equals(value):
                self._equals(source, value)
            case g.IsNone(none) if none:
                builder.is_(native(source), None)
            case g.IsNone():
                builder.not_none(native(source))
            case g.IsAlive():
                builder.not_none(native(source).referent())
            case g.LengthIs(count):
                self._length_is(source, operator.index(count))
            case g.HasAttr(name, present):
                builder.has_attr(native(source), name, bool(present))
            case g.HasKey(key, present):
                self._has_key(source, key, bool(present))
            case g.KeysAre() if self._paths.is_exactly(source, dict):
                self._values.keys_are(native(source), predicate.keys)
            case g.KeysAre():
                self._values.equals(native(source).apply(paths.keys), predicate.keys)
            case g.TensorMatch():
                self._layouts.match(source, predicate)
            case g.ShapeGuard(expr):
                self._require(expr)
            case g.NoAliasing():
                builder.distinct([*map(native, (source, *predicate.others))])
            case g.StorageOverlap():
                self._storage_overlap(predicate)
            case g.HostCheck():
                self._host_check(predicate.check, [source, *predicate.others])
            case g.DuplicateInputs(other):
                builder.same(native(source), native(other))
            case _:
                raise TraceError("it is none of guardjit's predicates. Use a HostCheck")

    def _require(self, condition: ShapeExpr) -> None:
        if not self._conditions.add(condition):
            raise TraceError("it is false in this call")

    def _host_check(self, check: Callable[..., object], sources: list[Source]) -> None:
        # A check takes an exception for a failure, so this call is the one that shows it.
        check(*map(self.value, sources))
        self._paths.callback(check, sources, f"{name_of(check)}({', '.join(map(str, sources))})")

    def _length_is(self, source: Source, count: int) -> None:
        native = self._paths.native(source)
        if dims := self._paths.all_dims(source):
            self._layouts.fact_is(Fact(dims.array, "ndim"), count)
        elif type(self.value(source)) in _SIZED or self._paths.is_exactly(source, dict):
            self._builder.length_is(native, count)
        else:
            self._builder.equals(native.apply(length), count)

    def _has_key(self, source: Source, key: Any, present: bool) -> None:
        if is_plain(key) and self._paths.is_exactly(source, *_DICTS):
            self._builder.has_key(self._paths.native(source), key, present)
        else:
            text = f"{key!r} {'in' if present else 'not in'} {source}"
            self._paths.callback(lambda container: (key in container) == present, [source], text)

    def _equals(self, source: Source, expected: Any) -> None:
        dims, fact = self._paths.all_dims(source), self._paths.fact(source)
        if dims and isinstance(expected, tuple) and all(type(each) is int for each in expected):
            self._layouts.dims_are(dims, expected)
        elif fact and self._paths.in_place(fact):
            self._layouts.fact_is(fact, expected)
        else:
            self._values.equals(self._paths.native(source), expected)

    def _storage_overlap(self, overlap: g.StorageOverlap) -> None:
        for a, b in itertools.chain(
            itertools.combinations(overlap.disjoint, 2),
            itertools.product(overlap.disjoint, overlap.overlapping),
        ):
            self._require(~a.overlaps(b))
        for a in overlap.overlapping:
            meetings = (a.overlaps(b) for b in overlap.overlapping if b != a)
            self._require(functools.reduce(operator.or_, meetings, ShapeExpr(False)))
