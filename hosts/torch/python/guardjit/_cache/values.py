"""Guards that a value stays equal to another, or stays the very same object."""

import collections
import contextlib
import dataclasses
import weakref
from collections.abc import Iterator
from types import MethodType, SimpleNamespace
from typing import Any

from .._core import Builder, Entry, Expr, Op, Source
from .._errors import TraceError
from . import arrays, paths
from .snapshots import ATOMS, is_compared_by_identity, is_fixed_class

_MAX_NESTING = 60
# These are equal exactly if the attributes are.
_ATTRIBUTES = {
    complex: ("real", "imag"),
    slice: ("start", "stop", "step"),
    MethodType: ("__func__", "__self__"),
    SimpleNamespace: ("__dict__",),
}


def is_plain(value: Any, depth: int = 0) -> bool:
    """Whether one native comparison is exact for it, and keeps no object of the user's alive."""
    if type(value) in (tuple, list, set, frozenset):
        return depth < _MAX_NESTING and all(is_plain(item, depth + 1) for item in value)
    return type(value) in ATOMS and value == value


def bits(number: Any) -> bytes:
    return bytes(memoryview(number))


class Values:
    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        # The objects whose addresses the entry will hold.
        self._pinned: dict[int, object] = {}

    def type_is(self, source: Source, cls: type) -> None:
        if not is_fixed_class(cls):
            self._pinned[id(cls)] = cls
        self._builder.type_id_is(source, id(cls))

    def id_is(self, source: Source, value: object) -> None:
        if type(value) in ATOMS:
            self._builder.is_(source, value)
        else:
            self._pinned[id(value)] = value
            self._builder.id_is(source, id(value))

    def equals(self, source: Source, expected: Any, depth: int = 0) -> None:
        if depth > _MAX_NESTING:
            raise TraceError(f"the value is cyclic, or is nested more than {_MAX_NESTING} deep")
        cls = type(expected)
        if expected is None or cls is bool or is_compared_by_identity(expected):
            self.id_is(source, expected)
        elif is_plain(expected) or type(self._builder.value(source)) is not cls:
            self._builder.equals(source, expected)
        else:
            self.type_is(source, cls)
            for part, value in self._parts(source, expected):
                self.equals(part, value, depth + 1)

    def keys_are(self, source: Source, keys: tuple[Any, ...]) -> None:
        """The source must be guarded to be a plain dict."""
        if all(type(key) in (str, int) for key in keys):
            self._builder.keys_are(source, keys)
        else:
            self._builder.length_is(source, len(keys))
            for index, key in enumerate(keys):
                self.equals(source.key_at(index), key)

    def lifelines(self, entry: Entry) -> list[object]:
        """While these live, no other object can pass the entry by having a pinned one's address."""
        return [_lifeline(value, entry) for value in self._pinned.values()]

    def _parts(self, source: Source, expected: Any) -> Iterator[tuple[Source, object]]:
        """Takes the value apart if we know its `==`, since parts can be watched and are exact.

        What is not a part, such as a length, is guarded on the way.
        """
        cls: Any = type(expected)
        if cls.__eq__ in (tuple.__eq__, list.__eq__):
            self._builder.length_is(source, len(expected))
            yield from ((source.stored_item(i), item) for i, item in enumerate(expected))
        elif cls is dict:
            self.keys_are(source, tuple(expected))
            yield from ((source.value_at(i), item) for i, item in enumerate(expected.values()))
        elif cls.__eq__ in (dict.__eq__, collections.OrderedDict.__eq__):
            yield from ((source.apply(get), get(expected)) for get in (paths.keys, paths.values))
        elif cls in _ATTRIBUTES:
            yield from ((source.attr(name), getattr(expected, name)) for name in _ATTRIBUTES[cls])
        elif dataclasses.is_dataclass(cls):
            names = [field.name for field in dataclasses.fields(cls) if field.compare]
            yield from ((source.attr(name), getattr(expected, name)) for name in names)
        elif cls.__module__ == "numpy" and cls.__name__.startswith(("float", "complex")):
            yield source.apply(bits), bits(expected)
        elif cls is not float or not self._is_nan(source):
            self._builder.equals(source, expected)

    def _is_nan(self, source: Source) -> bool:
        number = self._builder.number(source)
        return bool(number and self._builder.shape(Expr.apply(Op.Ne, [number, number])))


def _lifeline(value: object, entry: Entry) -> object:
    # A weak reference to a tensor would break torch.utils.swap_tensors.
    if not arrays.is_tensor(value):
        with contextlib.suppress(TypeError):
            return weakref.ref(value, entry.expire)
    return value
