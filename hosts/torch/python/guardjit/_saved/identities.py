"""The fingerprint that stands for an object's address in a saved entry.

Within one process, a guard on an identity also fixes all that cannot change about the object, and a
trace relies on that without guarding it. So the fingerprint has all of that. What can change has
guards of its own, and is left out where an edit to it need not cost a trace: a class's methods, a
function's defaults, a module's contents. Only the kinds that are listed here are understood.
"""

import collections
import dataclasses
import enum
import functools
import logging
import operator
import re
import sys
import types
import typing
from collections.abc import Callable
from typing import Any

import torch
from torch._ops import HigherOrderOperator, OpOverload, OpOverloadPacket

from .._strict.classes import class_attribute, is_mutable, mro_of
from .._strict.frame import of_class, own_attributes
from .digests import code_fields, digest
from .errors import UnsavableError

_MAX_DEPTH = 12
# The repr of each says all that there is to say.
LITERALS = {
    *(type(None), type(...), type(NotImplemented), bool, int, float, complex, str, bytes, range),
    *(torch.dtype, torch.device, torch.layout, torch.memory_format, torch.Size),
}
_NAMED = (OpOverload, OpOverloadPacket, HigherOrderOperator, types.UnionType, types.GenericAlias)
_DESCRIPTORS = (
    *(types.MethodDescriptorType, types.WrapperDescriptorType, types.ClassMethodDescriptorType),
    *(types.GetSetDescriptorType, types.MemberDescriptorType),
)
_FIXED = ("__name__", "__basicsize__", "__dictoffset__", "__weakrefoffset__")
# Dynamo reads these from a class as it pleases, since a class statement gives them for good.
_DECLARATIONS = (
    *("_fields", "_field_defaults", "__slots__", "__match_args__", "__abstractmethods__"),
    *("__dataclass_fields__", "__dataclass_params__", "_dynamo_marked_static"),
)
# The parts of the objects that keep theirs in C.
_PARTS: dict[type, Callable[[Any], Any]] = {
    property: operator.attrgetter("fget", "fset", "fdel"),
    staticmethod: operator.attrgetter("__func__"),
    classmethod: operator.attrgetter("__func__"),
    types.MethodType: operator.attrgetter("__func__", "__self__"),
    functools.partial: operator.attrgetter("func", "args", "keywords"),
    type(functools.cache(print)): operator.attrgetter("__wrapped__"),
    type(vars(collections.namedtuple("Pair", "a"))["a"]): lambda field: field.__reduce__()[1][0],
    re.Pattern: operator.attrgetter("pattern", "flags"),
    slice: operator.attrgetter("start", "stop", "step"),
    logging.Logger: operator.attrgetter("name"),
    dataclasses.Field: operator.attrgetter("name", "default", "default_factory", "init", "kw_only"),
}


def fingerprint(value: object) -> str:
    """A name for people, and then a digest. Raises UnsavableError for an unknown kind."""
    # Guards look into a container whose identity is pinned.
    is_container = type(value) in (dict, list, set, collections.OrderedDict)
    return f"{name_of(value)} #{digest(None if is_container else facts(value))}"


def name_of(value: Any) -> str:
    if isinstance(value, types.CodeType):
        return value.co_qualname
    if issubclass(type(value), type):
        return str(of_class(value, "__qualname__"))
    if issubclass(type(value), types.ModuleType):
        return str(own_attributes(value).get("__name__"))
    if type(value) in (types.FunctionType, types.BuiltinFunctionType):
        return str(value.__qualname__)
    return f"a {of_class(type(value), '__qualname__')}"


def facts(value: Any, depth: int = 0) -> object:
    """All that a trace may have taken for granted, as nested tuples of texts and numbers."""
    cls = type(value)
    if cls in LITERALS:
        return repr(value)
    if depth > _MAX_DEPTH:
        raise UnsavableError(f"{name_of(value)} is nested too deeply to compare")
    inner = functools.partial(facts, depth=depth + 1)
    if cls is types.CodeType:
        return code_fields(value), inner(value.co_consts)
    if cls in (tuple, list):
        return cls.__name__, *map(inner, value)
    if cls in (set, frozenset):
        return cls.__name__, *sorted(ascii(inner(item)) for item in value)
    if cls in (dict, collections.OrderedDict):
        return cls.__name__, *map(inner, value.items())
    if cls is types.FunctionType:
        # Decorators such as torch.compiler.disable leave marks, by which Dynamo goes.
        return value.__module__, value.__qualname__, inner(value.__code__), sorted(vars(value))
    if issubclass(cls, type):
        return _of_class(value, inner)
    if issubclass(cls, types.ModuleType):
        return "module", name_of(value)
    if cls in _PARTS:
        return cls.__name__, inner(_PARTS[cls](value))
    if issubclass(cls, enum.Enum):
        own = {name: each for name, each in vars(value).items() if not name.startswith("_")}
        return _place(cls), inner((value._name_, value._value_, own))
    return _of_builtin(value, inner) or _of_instance(value, inner)


def _place(cls: type) -> tuple[object, ...]:
    module = of_class(cls, "__module__")
    return module, of_class(cls, "__qualname__"), None if is_mutable(cls) else _release(module)


def _release(module: object) -> object:
    """We cannot compare what is written in C, so the release of its package stands for it."""
    version = own_attributes(sys.modules.get(str(module).partition(".")[0])).get("__version__")
    return version if type(version) is str else None


def _of_class(cls: type, inner: Callable[[Any], object]) -> object:
    declared = [(name, class_attribute(cls, name)) for name in _DECLARATIONS]
    return (
        [_place(each) for each in (type(cls), *mro_of(cls))],
        [of_class(cls, name) for name in _FIXED],
        [(name, _declaration(value, inner)) for name, value in declared if value is not None],
        inner(dict(cls.__members__)) if issubclass(cls, enum.Enum) else None,
    )


def _declaration(value: Any, inner: Callable[[Any], object]) -> object:
    # Of a dataclass's options there is a faithful repr. `__slots__` may be any iterable.
    return repr(value) if type(value).__module__ == "dataclasses" else inner(value)


def _of_builtin(value: Any, inner: Callable[[Any], object]) -> object:
    cls = type(value)
    if issubclass(cls, _NAMED) or cls.__module__ == typing.__name__:
        return cls.__name__, str(getattr(value, "__name__", "")), _address_free(str(value))
    if cls in _DESCRIPTORS:
        return _place(value.__objclass__), value.__name__
    if cls is types.BuiltinFunctionType:
        owner = value.__self__
        is_bound = not (owner is None or isinstance(owner, types.ModuleType) or _is_capsule(owner))
        module = value.__module__
        return module, _release(module), value.__qualname__, inner(owner) if is_bound else None
    if cls.__module__.partition(".")[0] == "numpy" and cls.__name__.endswith(("DType", "ufunc")):
        return _release("numpy"), repr(value)
    return None


def _address_free(text: str) -> str:
    return re.sub(" at 0x[0-9a-f]+", "", text)


def _is_capsule(owner: object) -> bool:
    """pybind11 binds each function to the record that describes it."""
    return type(owner).__name__ == "PyCapsule" or type(owner).__module__ == "pybind11_builtins"


def _of_instance(value: object, inner: Callable[[Any], object]) -> object:
    """Dynamo takes the attributes of some pinned objects for constants, so all of them count."""
    classes = mro_of(type(value))[:-1]
    is_in_python = all(is_mutable(cls) and "__slots__" not in vars(cls) for cls in classes)
    most = (_Plain if is_in_python else object).__basicsize__
    if of_class(type(value), "__basicsize__") > most:
        raise UnsavableError(f"{name_of(value)} is guarded by identity, and has no fingerprint")
    return _place(type(value)), inner(own_attributes(value))


class _Plain:
    """An instance that is larger than this one has fields in C."""
