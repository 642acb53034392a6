"""What a guard can assert about its source. Every predicate fails if the source leads nowhere."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ._cache.snapshots import snapshot
from ._cache.sources import ShapeExpr, Source

__all__ = [
    "DuplicateInputs",
    "Equals",
    "HasAttr",
    "HasKey",
    "HostCheck",
    "IdIs",
    "IsAlive",
    "IsNone",
    "KeysAre",
    "LengthIs",
    "NoAliasing",
    "Predicate",
    "ShapeGuard",
    "StateIs",
    "StorageOverlap",
    "TensorMatch",
    "TypeIs",
]


class Predicate:
    """The base of all predicates. Only those of this module can be checked."""

    def _key(self) -> Hashable:
        return tuple(vars(self).values())

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())


@dataclass(eq=False)
class TypeIs(Predicate):
    """The exact class. It is not kept alive: its entry goes when it dies."""

    type: type

    def __post_init__(self) -> None:
        if not isinstance(self.type, type):
            raise TypeError(f"TypeIs needs a class, not {self.type!r}")


@dataclass(eq=False)
class IdIs(Predicate):
    """This very object. If it has weak references and is no tensor, it is not kept alive."""

    object: Any

    def _key(self) -> Hashable:
        return id(self.object)


@dataclass(eq=False)
class IsNone(Predicate):
    """`value is None`, or with `none=False` the opposite."""

    none: bool = True


@dataclass(eq=False)
class IsAlive(Predicate):
    """A weak reference whose referent still lives."""


@dataclass(eq=False)
class LengthIs(Predicate):
    """`len(value) == length`"""

    length: int


@dataclass(eq=False)
class Equals(Predicate):
    """Equal to what `value` is now, as a copy is kept.

    Types must be the same, also inside tuples, lists, sets, dicts and dataclasses: 1, 1.0 and True
    differ, as do 0.0 and -0.0. A NaN equals a NaN. Any other class is asked with `==`.
    """

    value: Any

    def __post_init__(self) -> None:
        self.value, self._digest = snapshot(self.value)

    def _key(self) -> Hashable:
        return self._digest

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.value,)


class StateIs(Equals):
    """Equals, under the name that C++ has for it on a `Source.state`."""


@dataclass(eq=False)
class HasAttr(Predicate):
    """`hasattr(value, name) == present`"""

    name: str
    present: bool = True


@dataclass(eq=False)
class HasKey(Predicate):
    """`(key in value) == present`"""

    key: Hashable
    present: bool = True


@dataclass(eq=False, init=False)
class KeysAre(Predicate):
    """These keys and no others, in this order."""

    keys: tuple[Hashable, ...]

    def __init__(self, keys: Iterable[Hashable]) -> None:
        self.keys = tuple(keys)


@dataclass(eq=False)
class TensorMatch(Predicate):
    """An array, a tensor or another buffer, of the class that this call has.

    `sizes` also fixes the rank. None leaves a field open, or one of the sizes or strides. For a
    buffer, the dtype is its format.
    """

    dtype: Any = None
    sizes: Sequence[int | None] | None = None
    strides: Sequence[int | None] | None = None
    device: Any = None

    def __post_init__(self) -> None:
        self.sizes = None if self.sizes is None else tuple(self.sizes)
        self.strides = None if self.strides is None else tuple(self.strides)

    @staticmethod
    def like(array: Any, *, dynamic: bool = False) -> "TensorMatch":
        """Matches its dtype, device and rank, and unless `dynamic` its sizes and strides."""
        has_dtype = hasattr(array, "dtype")
        view: Any = array if has_dtype else memoryview(array)
        dtype, device = view.dtype if has_dtype else view.format, getattr(view, "device", None)
        if dynamic:
            return TensorMatch(dtype, [None] * len(view.shape), None, device)
        strides = view.stride() if hasattr(view, "stride") else getattr(view, "strides", None)
        return TensorMatch(dtype, view.shape, strides, device)


@dataclass(eq=False)
class ShapeGuard(Predicate):
    """The expression is true. It names its own sources, and `add_guard` also takes it bare."""

    expr: ShapeExpr

    def _key(self) -> Hashable:
        return self.expr.structure()


@dataclass(eq=False, init=False)
class NoAliasing(Predicate):
    """No two of the guard's source and `others` are the same object."""

    others: tuple[Source, ...]

    def __init__(self, others: Iterable[Source]) -> None:
        self.others = tuple(others)


@dataclass(eq=False, init=False)
class StorageOverlap(Predicate):
    """Among these arrays, each of `overlapping` may share memory with another, and none of
    `disjoint` does. It names its own sources, and is made of `Source.overlaps`."""

    overlapping: tuple[Source, ...]
    disjoint: tuple[Source, ...]

    def __init__(self, overlapping: Iterable[Source] = (), disjoint: Iterable[Source] = ()) -> None:
        self.overlapping, self.disjoint = tuple(overlapping), tuple(disjoint)


@dataclass(eq=False, init=False)
class HostCheck(Predicate):
    """`check(value, *others)` is true. Each check calls it, and fails if it raises."""

    check: Callable[..., object]
    others: tuple[Source, ...]

    def __init__(self, check: Callable[..., object], others: Iterable[Source] = ()) -> None:
        if not callable(check):
            raise TypeError(f"HostCheck needs a function to call, not {check!r}")
        self.check, self.others = check, tuple(others)

    def _key(self) -> Hashable:
        return id(self.check), self.others


@dataclass(eq=False)
class DuplicateInputs(Predicate):
    """The guard's source and `other` are the same object."""

    other: Source
