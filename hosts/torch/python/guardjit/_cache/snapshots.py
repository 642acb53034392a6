"""Copies what a guard expects, so that a later change to the original is seen as one."""

import enum
import io
import pickle
from collections.abc import Hashable
from types import MethodType
from typing import Any

# These are immutable, refer to no other object, and are compared natively.
ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes, range})
_IMMUTABLE_TYPE = 1 << 8


def is_compared_by_identity(value: object) -> bool:
    cls: Any = type(value)
    return cls not in ATOMS and (cls.__eq__ is object.__eq__ or isinstance(value, enum.Enum))


def is_fixed_class(cls: type) -> bool:
    """Whether it is written in C, and nothing can be assigned to it."""
    return bool(cls.__flags__ & _IMMUTABLE_TYPE)


def _is_frozen(value: object) -> bool:
    """Such as a dtype or a date. A class of the user's may be hashable and yet mutable."""
    if isinstance(value, tuple | frozenset | slice | MethodType | memoryview):
        return False
    return is_fixed_class(type(value)) and isinstance(value, Hashable)


class _Copier(pickle.Pickler):
    def __init__(self, out: io.BytesIO) -> None:
        super().__init__(out)
        self.shared: list[object] = []

    def persistent_id(self, value: object) -> int | None:
        if hasattr(type(value), "__dlpack__"):
            raise TypeError("it holds an array, whose contents only a HostCheck can compare")
        if type(value) in ATOMS or not (is_compared_by_identity(value) or _is_frozen(value)):
            return None
        self.shared.append(value)
        return len(self.shared) - 1


class _Maker(pickle.Unpickler):
    shared: list[object]

    def persistent_load(self, index: int) -> object:
        return self.shared[index]


def snapshot(value: object) -> tuple[Any, Hashable]:
    """Returns the copy, and a key that is equal only for values that no guard could tell apart.

    Unlike copy.deepcopy(), this shares the parts that are equal only to themselves.
    """
    out = io.BytesIO()
    copier = _Copier(out)
    try:
        copier.dump(value)
    except (TypeError, pickle.PicklingError, RecursionError) as error:
        raise TypeError(
            f"a guard cannot keep a copy of a {type(value).__name__}: {error}"
        ) from None
    maker = _Maker(io.BytesIO(out.getvalue()))
    maker.shared = copier.shared
    # The original of an atom is mostly the very object that later calls pass.
    copy = value if type(value) in ATOMS else maker.load()
    return copy, (out.getvalue(), *map(id, copier.shared))
