"""Pickles what an entry refers to. Plain data is made anew, and any other object is *found*.

A recipe says where the loading process finds such an object: at the source where a guard pins it,
under its name, or as a part of another. It must then have the fingerprint that was saved.
"""

import collections
import contextlib
import functools
import inspect
import io
import marshal
import operator
import pickle
import sys
import types
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any

import torch
from torch._C._dynamo import guards as stock
from torch._dynamo.pgo import FrameStateSizeEntry, InferStride
from torch._dynamo.resume_execution import ReenterWith
from torch.fx.immutable_collections import immutable_dict, immutable_list

from .._compat.patching import hide_from_dynamo
from .._core import Source
from . import places
from .digests import shortened
from .errors import MisfitError, UnsavableError
from .identities import LITERALS, fingerprint, name_of

# A function that takes the Loader, and then its other arguments.
type Recipe = tuple[Any, ...]
# Each row has a pickled recipe, and the fingerprint of what that must give, if there is one.
type Table = list[tuple[bytes, str | None]]

_DATA = {
    *(*LITERALS, tuple, list, dict, set, frozenset, slice, collections.OrderedDict),
    *(immutable_dict, immutable_list, inspect.Signature, inspect.Parameter, functools.partial),
    *(operator.attrgetter, operator.itemgetter, operator.methodcaller, weakref.ReferenceType),
    *(stock.GlobalStateGuard, FrameStateSizeEntry, InferStride, ReenterWith, types.MethodType),
}
_CACHED_FUNCTION = type(functools.cache(print))


class Saver:
    def __init__(self) -> None:
        self.table: Table = []
        # By the id of an object, recipes that come before those which `places` knows.
        self._given: dict[int, list[Recipe]] = {}
        # The objects that others may be a part of. This also keeps the ids valid.
        self._wholes: list[object] = []
        self._rows: dict[Hashable, int] = {}
        self._open: set[Hashable] = set()
        self._texts: dict[str, Callable[[], Recipe]] = {}

    def must_find(self, value: object, *recipes: Recipe) -> None:
        """A copy of the value would not do."""
        if type(value) not in (type(None), bool):
            self._given.setdefault(id(value), []).extend(recipes)
            self._wholes.append(value)

    def replace_text(self, text: str, make_recipe: Callable[[], Recipe]) -> None:
        """Wherever the string is, the loader puts what the recipe gives."""
        self._texts[text] = make_recipe

    def found_among(self, values: Iterable[object]) -> frozenset[int]:
        return frozenset(id(value) for value in values if id(value) in self._rows)

    def dumps(self, value: object) -> bytes:
        out = io.BytesIO()
        _Pickler(out, self).dump(value)
        return out.getvalue()

    def row_of(self, value: Any) -> int | None:
        """None for a value that is pickled as it is."""
        if type(value) is str and value in self._texts:
            return self._row(value, lambda: (self.dumps(self._texts[value]()), None))
        if id(value) not in self._given and is_made(value):
            return None
        self._wholes.append(value)
        return self._row(id(value), lambda: (self._locate(value), fingerprint(value)))

    def _row(self, key: Hashable, make: Callable[[], tuple[bytes, str | None]]) -> int:
        if key not in self._rows:
            if key in self._open:
                raise UnsavableError("an object can be found only through itself")
            self._open.add(key)
            try:
                self.table.append(make())
            finally:
                self._open.remove(key)
            self._rows[key] = len(self.table) - 1
        return self._rows[key]

    def _locate(self, value: object) -> bytes:
        if value is stock.dict_version:
            raise UnsavableError("a guard on a dict's version means nothing in another process")
        for recipe in places.recipes(value, self._given.get(id(value), ()), self._wholes):
            with contextlib.suppress(UnsavableError):
                return self.dumps(recipe)
        raise UnsavableError(f"another process could not find {name_of(value)}")


def is_made(value: Any) -> bool:
    """Whether an equal value would do, unless a guard pins this one."""
    cls = type(value)
    if cls is dict:
        return places.module_of(value) is None and value is not sys.modules
    if cls is _CACHED_FUNCTION:
        return is_made(value.__wrapped__)
    if cls is types.FunctionType:
        return _is_tool(value) and (places.is_ours(value) or not places.has_name(value))
    if cls is types.BuiltinFunctionType:
        return type(value.__self__) is stock.GlobalStateGuard or value is getattr
    return cls in _DATA or (places.is_ours(cls) and "__reduce__" in vars(cls))


def _is_tool(function: types.FunctionType) -> bool:
    """Whether we or Dynamo made it for a guard. Those that come from a text have no module."""
    module = function.__globals__.get("__name__")
    if module is None:
        return function.__code__.co_filename == "<string>"
    return str(module).startswith(("guardjit.", "torch._dynamo."))


class _Pickler(pickle.Pickler):
    def __init__(self, out: io.BytesIO, saver: Saver) -> None:
        super().__init__(out, pickle.HIGHEST_PROTOCOL)
        self._saver = saver

    def persistent_id(self, value: object) -> int | None:
        return self._saver.row_of(value)

    def reducer_override(self, value: Any) -> Any:
        if type(value) is weakref.ReferenceType:
            if (referent := value()) is None:
                raise UnsavableError("an object that it refers to has died")
            return _weak, (referent,)
        if type(value) is _CACHED_FUNCTION:
            return _cached, (value.__wrapped__, value.cache_parameters()["maxsize"])
        if type(value) is not types.FunctionType or places.has_name(value):
            return NotImplemented
        code, scope = value.__code__, value.__globals__
        if places.module_of(scope) is None:
            scope = {name: scope[name] for name in _names_in(code) if name in scope}
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        defaults = value.__defaults__, value.__kwdefaults__
        return _function, (marshal.dumps(code), scope, value.__name__, defaults, cells)


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)


def _weak(referent: object) -> object:
    return weakref.ref(referent)


def _cached(function: Callable[..., Any], size: int) -> object:
    return functools.lru_cache(size)(function)


def _function(code: bytes, scope: Any, name: str, defaults: Any, cells: list[Any]) -> object:
    closure = tuple(map(types.CellType, cells))
    function = types.FunctionType(marshal.loads(code), scope, name, None, closure)
    function.__qualname__, (function.__defaults__, function.__kwdefaults__) = name, defaults
    hide_from_dynamo(function)
    return function


class Loader:
    """Finds each row's object when it is first needed. Raises MisfitError if one has changed."""

    def __init__(self, table: Sequence[tuple[bytes, str | None]]) -> None:
        self._table = table
        self._values: dict[int, object] = {}
        # By the id of each object that was found, its place in words.
        self._found: dict[int, str] = {}

    def found_among(self, values: Iterable[object]) -> frozenset[int]:
        return frozenset(id(value) for value in values if id(value) in self._found)

    def loads(self, data: bytes) -> Any:
        return _Unpickler(io.BytesIO(data), self._value).load()

    def _value(self, row: int) -> object:
        if row not in self._values:
            pickled, saved = self._table[row]
            follow, *arguments = self.loads(pickled)
            result = follow(self, *arguments)
            self._values[row] = result if saved is None else self._check(saved, *result)
        return self._values[row]

    def _check(self, saved: str, place: str | Source, value: object) -> object:
        if value is places.ABSENT:
            raise MisfitError(str(place), shortened(saved))
        try:
            with torch._C.DisableTorchFunction():
                found = fingerprint(value)
        except UnsavableError:
            found = name_of(value)
        if found != saved:
            raise MisfitError(str(place), shortened(saved), shortened(found))
        # The trace may have relied on two objects being different.
        if id(value) in self._found and type(value) is not types.CodeType:
            raise MisfitError(str(place), "an object of its own", self._found[id(value)])
        self._found[id(value)] = f"the same object as {place}"
        return value


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: io.BytesIO, value_of: Callable[[int], object]) -> None:
        super().__init__(data)
        self._value_of = value_of

    def persistent_load(self, row: int) -> object:
        return self._value_of(row)
