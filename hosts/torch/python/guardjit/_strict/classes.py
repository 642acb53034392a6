"""Classes that change, and attributes that come to hide others.

Dynamo guards which class an object has. These guards start at the class itself, so each is checked
once however many instances there are.
"""

import threading
from types import GetSetDescriptorType, MemberDescriptorType

import torch

from .._C import Source
from .frame import TracedFrame, instance_dict, is_thread_local, of_class, own_attributes
from .functions import Functions
from .reads import Lookup

_IMMUTABLE = 1 << 8
MODULE_TABLES = ("_parameters", "_buffers", "_modules")


def is_mutable(cls: type) -> bool:
    return not of_class(cls, "__flags__") & _IMMUTABLE


def mro_of(cls: type) -> tuple[type, ...]:
    order: tuple[type, ...] = of_class(cls, "__mro__")
    return order


def has_dict(instance: object) -> bool:
    return is_thread_local(instance) or bool(of_class(type(instance), "__dictoffset__"))


def class_attribute(cls: type, name: str) -> object:
    """As the class or a base stores it. None if they have none."""
    tables = (of_class(base, "__dict__") for base in mro_of(cls))
    return next((table[name] for table in tables if name in table), None)


def guard_classes(frame: TracedFrame, functions: Functions) -> None:
    reads = frame.reads
    for cls in {**reads.classes, **{lookup.cls: None for lookup in reads.lookups}}:
        _guard_bases(frame, cls)
    constants = {step for lookup in reads.constants for step in _steps(lookup)}
    for step in dict.fromkeys(step for lookup in reads.lookups for step in _steps(lookup)):
        _guard_entry(frame, functions, *step, is_constant=step in constants)
    for lookup, instance in reads.overridden.items():
        # This fails once a descriptor takes over, but not for an attribute that stays hidden.
        if source := frame.reach(instance):
            is_local = issubclass(lookup.cls, threading.local)
            frame.builder.exists((source.attr if is_local else source.generic_attr)(lookup.name))
    for instance, name in reads.missing:
        if source := frame.reach(instance):
            _guard_missing(frame, source, frame.value_of(instance), name)


def _guard_bases(frame: TracedFrame, cls: type) -> None:
    # Python lets no class that derives directly from `object` be given another base of its own.
    if not is_mutable(cls) or of_class(cls, "__bases__") == (object,):
        return
    order = frame.class_root(cls).type_mro()
    frame.builder.length_is(order, len(mro_of(cls)))
    for index, base in enumerate(mro_of(cls)[1:-1], 1):
        frame.expect_object(order.stored_item(index), base)


def _steps(lookup: Lookup) -> list[tuple[type, str]]:
    """The entries that a lookup tries, in those classes that can change."""
    order = mro_of(lookup.cls)
    steps = []
    for cls in order[order.index(lookup.after) + 1 if lookup.after in order else 0 :]:
        if is_mutable(cls):
            steps.append((cls, lookup.name))
        if lookup.name in of_class(cls, "__dict__"):
            break
    return steps


def _guard_entry(
    frame: TracedFrame, functions: Functions, cls: type, name: str, *, is_constant: bool
) -> None:
    entries = frame.class_root(cls).type_dict()
    if name not in of_class(cls, "__dict__"):
        frame.builder.has_key(entries, name, False)
        return
    source, value = entries.dict_item(name), of_class(cls, "__dict__")[name]
    if type(value) in (staticmethod, classmethod):
        frame.builder.type_is(source, type(value))
        functions.expect(source.attr("__func__"), value.__func__)
    elif type(value) is property:
        frame.builder.type_is(source, property)
        functions.expect(source.attr("fget"), value.fget)
        functions.expect(source.attr("fset"), value.fset)
    elif type(value) in (MemberDescriptorType, GetSetDescriptorType):
        frame.builder.type_is(source, type(value))  # To hold one would be to hold its class.
    elif is_constant or hasattr(type(value), "__get__"):
        functions.expect(source, value)
    else:
        # Dynamo guards plain data, and knows when a number may vary.
        frame.builder.exists(source)


def _guard_missing(frame: TracedFrame, source: Source, instance: object, name: str) -> None:
    attributes = own_attributes(instance)
    if not has_dict(instance) or name in attributes:
        return
    frame.builder.has_key(instance_dict(source, instance), name, False)
    if isinstance(instance, torch.nn.Module):
        # A module searches its tables in this order, so a name in one hides those that follow.
        for table in MODULE_TABLES:
            if isinstance(members := attributes.get(table), dict):
                if name in members:
                    break
                frame.builder.has_key(source.instance_dict().dict_item(table), name, False)
