"""Turns sources into native ones, choosing each step by the value that one call has there."""

import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

from .. import _core
from .._errors import TraceError
from . import arrays
from .sources import Source, name_of

_FACT_OF_ACCESS = {
    "size": "size",
    "stride": "stride",
    "data_ptr": "data_ptr",
    "is_contiguous": "c_contiguous",
}
_FACT_OF_TUPLE = {"sizes": "size", "strides": "stride"}


class Fact(NamedTuple):
    """One number of an array's."""

    array: Source
    name: str
    dim: int | None = None


def keys(mapping: Any) -> tuple[object, ...]:
    return tuple(mapping)


def values(mapping: Any) -> tuple[object, ...]:
    return tuple(mapping.values())


class Paths:
    def __init__(self, variables: dict[str, Any], names: tuple[str, ...]) -> None:
        self.builder = _core.Builder(variables, names)
        # The collector cannot see into an entry. So what may refer back to the cache is kept here,
        # and the entry has only its address or a weak reference.
        self.kept: list[object] = []
        self._variables = variables
        self._known: dict[Source, _core.Source] = {}

    def native(self, source: Source) -> _core.Source:
        """The way to the object. For a fact of an array, it asks Python."""
        if not isinstance(source, Source):
            raise TraceError(f"expected a Source, not {source!r}")
        if source not in self._known:
            self._known[source] = (
                self._step(source, source.base) if source.base else self._root(source)
            )
        return self._known[source]

    def value(self, source: Source) -> Any:
        return self.builder.value(self.native(source))

    def callback(self, check: Callable[..., object], sources: list[Source], text: str) -> None:
        self.builder.text = text
        self.builder.callback(self._weakly(check, "check"), [*map(self.native, sources)])

    def _weakly(self, function: Callable[..., Any], name: str) -> Callable[..., Any]:
        """The function under another name, by which explanations call it."""

        def strong(*args: object) -> Any:
            return function(*args)

        def weak(*args: object) -> Any:
            return proxy(*args)

        self.kept.append(strong)
        proxy, weak.__name__ = weakref.proxy(strong), name
        return weak

    def fact(self, source: Source) -> Fact | None:
        """What the source stands for, if that is a fact of an array."""
        if not source.base:
            return None
        if source.access in _FACT_OF_ACCESS:
            return Fact(source.base, _FACT_OF_ACCESS[source.access], source.key)
        is_position = source.access == "item" and type(source.key) is int
        if is_position and (whole := self.all_dims(source.base)):
            return whole._replace(dim=source.key)
        spelled = arrays.spelled_fact(source, self.value)
        return Fact(*spelled) if spelled and spelled[1] not in _FACT_OF_TUPLE else None

    def all_dims(self, source: Source) -> Fact | None:
        """The same for a tuple of sizes or of strides."""
        array, name = arrays.spelled_fact(source, self.value) or (source, "")
        return Fact(array, _FACT_OF_TUPLE[name]) if name in _FACT_OF_TUPLE else None

    def in_place(self, fact: Fact) -> _core.Source | None:
        """None if the fact cannot be read from this array's memory."""
        if arrays.spellings(self.value(fact.array)) is None:
            return None
        array = self.native(fact.array)
        if fact.dim is None:
            word = array.fact(fact.name)
        else:
            word = (array.size if fact.name == "size" else array.stride)(fact.dim).source
        return word if self.builder.reads_in_place(word) else None

    def asked(self, fact: Fact) -> _core.Source:
        answer = self.native(fact.array).apply(arrays.ASKED[fact.name])
        return answer if fact.dim is None else answer.item(fact.dim)

    def is_exactly(self, source: Source, *classes: type) -> bool:
        """If so, this also guards the class, since a subclass may override what we read past."""
        cls = type(self.value(source))
        if cls in classes:
            self.builder.type_is(self.native(source), cls)
        return cls in classes

    def _root(self, source: Source) -> _core.Source:
        if source.access == "state":
            getter = source.key
            call = self._weakly(lambda _: getter(), name_of(getter))
            return self.builder.bind("", ()).apply(call)
        if source.access == "global":
            return self.builder.local(_core.GLOBALS).dict_item(source.key)
        if source.key not in self._variables:
            names = ", ".join(name for name in self._variables if name.isidentifier())
            raise TraceError(f"there is no variable {source.key!r}, only: {names}")
        return self.builder.local(source.key)

    def _step(self, source: Source, above: Source) -> _core.Source:
        base, key = self.native(above), source.key
        match source.access:
            case "attr":
                return base.attr(key)
            case "item":
                return base.item_by(self.native(key)) if isinstance(key, Source) else base.item(key)
            case "key_at" | "value_at" if key >= 0 and self.is_exactly(above, dict):
                return base.key_at(key) if source.access == "key_at" else base.value_at(key)
            case "key_at" | "value_at":
                return base.apply(keys if source.access == "key_at" else values).item(key)
            case "type":
                return base.type()
            case "referent":
                return base.referent()
        return self.asked(Fact(above, _FACT_OF_ACCESS[source.access], key))
