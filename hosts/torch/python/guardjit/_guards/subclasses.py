"""Turns Dynamo's Python checks of tensor subclasses into guards on the attributes that they read.

Those can be watched. Each function here returns False if it does not understand the check, which
must then run as it is. Any guards that it has added by then hold, and do no harm.
"""

import dataclasses
import dis
import enum
import itertools
from types import FunctionType
from typing import Any, TypeGuard

import torch
from torch._library.opaque_object import get_opaque_obj_info

from .._C import Builder
from .._core import Source

_CONSTANTS = (type(None), bool, int, float, str, torch.dtype, torch.device, torch.layout)
_PLACEMENTS = "torch.distributed.tensor.placement_types"
# The fields of these are read-only in C++.
_FIXED_PLACEMENTS = {
    f"{_PLACEMENTS}.Shard",
    f"{_PLACEMENTS}.Partial",
    f"{_PLACEMENTS}._StridedShard",
}
# A function of these instructions can only put attributes of its argument into new containers.
_GATHERING = {
    *("BUILD_CONST_KEY_MAP", "BUILD_LIST", "BUILD_MAP", "BUILD_TUPLE", "LIST_EXTEND", "LOAD_ATTR"),
    *("LOAD_CONST", "LOAD_FAST", "LOAD_FAST_LOAD_FAST", "NOP", "RESUME", "RETURN_CONST"),
    *("RETURN_VALUE", "STORE_FAST", "STORE_FAST_LOAD_FAST", "LOAD_SMALL_INT"),
    *("LOAD_FAST_BORROW", "LOAD_FAST_BORROW_LOAD_FAST_BORROW"),
}


class _Attribute:
    """Stands in for an object, and remembers by which attributes it was reached."""

    def __init__(self, source: Source) -> None:
        self.source = source

    def __getattribute__(self, name: str) -> Any:
        return _Attribute(_source_of(self).attr(name))


def _source_of(attribute: _Attribute) -> Source:
    return object.__getattribute__(attribute, "source")  # type: ignore[no-any-return]


def guard_dtensor_spec(builder: Builder, spec: Source) -> bool:
    """Dynamo compares all of a DTensorSpec but the sizes, which the local tensor's guard has."""
    value = builder.value(spec)
    if _name_of(value) != "torch.distributed.tensor._dtensor_spec.DTensorSpec":
        return False
    builder.type_is(spec, type(value))
    meta = spec.attr("tensor_meta")
    parts = [spec.attr(name) for name in ("mesh", "placements", "shard_order")]
    parts.append(meta.attr("dtype") if value.tensor_meta else meta)
    return all(_guard_value(builder, part) for part in parts)


def guard_metadata(builder: Builder, tensor: Source) -> bool:
    """By default, Dynamo compares the second result of `__tensor_flatten__` with a copy."""
    method = tensor.attr("__tensor_flatten__")
    if hasattr(builder.value(tensor), "__metadata_guard__"):
        return False
    function = getattr(builder.value(method), "__func__", None)
    if not _only_gathers(function):
        return False
    builder.is_(method.attr("__func__").attr("__code__"), function.__code__)
    pair = function(_Attribute(tensor))
    return type(pair) in (tuple, list) and _guard_gathered(builder, pair[1])


def guard_opaque_object(builder: Builder, source: Source) -> bool:
    """Dynamo compares what the function that is registered for its class makes of it."""
    cls = type(builder.value(source))
    function = (registered := get_opaque_obj_info(cls)) and registered.guard_fn
    if not _only_gathers(function):
        return False
    builder.type_is(source, cls)
    return _guard_gathered(builder, function(_Attribute(source)))


def _only_gathers(function: Any) -> TypeGuard[FunctionType]:
    if not isinstance(function, FunctionType) or function.__code__.co_argcount != 1:
        return False
    steps = list(dis.get_instructions(function))
    # To extend a list by anything but a constant would iterate over the stand-in.
    return all(step.opname in _GATHERING for step in steps) and all(
        before.opname == "LOAD_CONST"
        for before, step in itertools.pairwise(steps)
        if step.opname == "LIST_EXTEND"
    )


def _guard_gathered(builder: Builder, gathered: Any) -> bool:
    if type(gathered) is _Attribute:
        return _guard_value(builder, _source_of(gathered))
    if type(gathered) in (tuple, list, dict):
        parts = [*gathered, *gathered.values()] if type(gathered) is dict else gathered
        return all(_guard_gathered(builder, part) for part in parts)
    # It is one of the function's constants.
    return True


def _guard_value(builder: Builder, source: Source) -> bool:
    """Guards all that `==` would compare. No guard refers to an object that could change."""
    value = builder.value(source)
    cls: Any = type(value)
    if _is_constant(value):
        builder.equals(source, value)
        return True
    if isinstance(value, enum.Enum):
        builder.is_(source, value)
        return True
    if cls.__eq__ in (tuple.__eq__, list.__eq__):
        builder.type_is(source, cls)
        builder.length_is(source, len(value))
        parts = [source.stored_item(i) for i in range(len(value))]
    elif (names := _compared_attributes(value)) is not None:
        builder.type_is(source, cls)
        parts = [source.attr(name) for name in names]
    else:
        return False
    return all(_guard_value(builder, part) for part in parts)


def _is_constant(value: Any) -> bool:
    if type(value) in (tuple, torch.Size):
        return all(type(item) in _CONSTANTS for item in value)
    return type(value) in _CONSTANTS or _name_of(value) in _FIXED_PLACEMENTS


def _name_of(value: Any) -> str:
    """Classes go by name here, because importing torch.distributed.tensor is slow."""
    return f"{type(value).__module__}.{type(value).__qualname__}"


def _compared_attributes(value: Any) -> list[str] | None:
    """The attributes on which the equality of such objects rests, where that is known."""
    cls, name = type(value), _name_of(value)
    if name == f"{_PLACEMENTS}.Replicate":
        return []
    code = getattr(cls.__eq__, "__code__", None)
    if code and name == "torch.distributed.device_mesh.DeviceMesh":
        return [attribute for attribute in code.co_names if attribute.startswith("_")]
    # The methods that `dataclass` writes have no file.
    if code and dataclasses.is_dataclass(cls) and code.co_filename == "<string>":
        return [field.name for field in dataclasses.fields(value) if field.compare]
    return None
