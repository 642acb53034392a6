"""Classes that change, and attributes that come to hide others.

Dynamo guards which class an object has. These guards start at the class itself, so each is checked
once however many instances there are.
"""

import operator
import threading
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType, MethodDescriptorType
from typing import Any

import torch
from torch._dynamo import variables as vt
from torch._dynamo.variables import base, user_defined

from .._compat import versions
from .._compat.patching import after, around, before
from .._compat.support import TORCH
from .._compat.versions import object_protocol
from .._core import Source
from .frame import TracedFrame, instance_dict, is_thread_local, of_class, own_attributes
from .functions import Functions
from .reads import Lookup, Reads
from .variables import is_written, untraceable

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
    """The attribute as the class or a base stores it, with no descriptor run. None if absent."""
    for owner in of_class(cls, "__mro__"):
        if name in (table := of_class(owner, "__dict__")):
            return table[name]
    return None


def is_data_descriptor(value: object) -> bool:
    """Whether, as a class's attribute, it wins over an instance's of the same name."""
    has = [class_attribute(type(value), f"__{name}__") for name in ("get", "set", "delete")]
    return has[0] is not None and any(method is not None for method in has[1:])


def guard_classes(frame: TracedFrame, functions: Functions) -> None:
    reads = frame.reads
    for cls in {**reads.classes, **{lookup.cls: None for lookup in reads.lookups}}:
        _guard_bases(frame, cls)
    constants = {place for lookup in reads.constants for place in _searched(lookup)}
    for place in dict.fromkeys(place for lookup in reads.lookups for place in _searched(lookup)):
        _guard_member(frame, functions, *place, is_constant=place in constants)
    for lookup, instance in reads.overridden.items():
        # This fails if the class gains a data descriptor of that name, which would win over the
        # instance's attribute. Any other class attribute stays hidden, and does not matter.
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
    for index, ancestor in enumerate(mro_of(cls)[1:-1], 1):
        frame.expect_object(order.stored_item(index), ancestor)


def _searched(lookup: Lookup) -> list[tuple[type, str]]:
    """Each mutable class that a lookup searches, with the name that it looks for."""
    order = mro_of(lookup.cls)
    places = []
    for cls in order[order.index(lookup.after) + 1 if lookup.after in order else 0 :]:
        if is_mutable(cls):
            places.append((cls, lookup.name))
        if lookup.name in of_class(cls, "__dict__"):
            break
    return places


def _guard_member(
    frame: TracedFrame, functions: Functions, cls: type, name: str, *, is_constant: bool
) -> None:
    table = frame.class_root(cls).type_dict()
    if name not in of_class(cls, "__dict__"):
        frame.builder.has_key(table, name, False)
        return
    source, value = table.dict_item(name), of_class(cls, "__dict__")[name]
    if type(value) in (staticmethod, classmethod):
        frame.builder.type_is(source, type(value))
        functions.expect(source.attr("__func__"), value.__func__)
    elif type(value) is property:
        frame.builder.type_is(source, property)
        functions.expect(source.attr("fget"), value.fget)
        functions.expect(source.attr("fset"), value.fset)
    elif type(value) in (MemberDescriptorType, GetSetDescriptorType):
        frame.builder.type_is(source, type(value))  # Holding it would keep its class alive.
    elif is_constant or hasattr(type(value), "__get__"):
        functions.expect(source, value)
    else:
        # Dynamo guards plain data, and knows when a number may vary. But what a trace only passes
        # on it fetches from the class's dict unseen, which would be wrong for a descriptor.
        frame.builder.has_attr(source.type(), "__get__", False)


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


# The hooks that note each lookup.

_Object, _Class = vt.UserDefinedObjectVariable, vt.UserDefinedClassVariable


@before(_Object, "lookup_class_mro_attr", "_getattr_static")
def note_attribute(reads: Reads, variable: Any, name: str) -> None:
    instance = variable.value
    lookup = Lookup(type(instance), name)
    if not variable.cls_source:
        reads.constants.add(lookup)
    if not variable.source or name not in own_attributes(instance) or _class_wins(instance, name):
        reads.lookups[lookup] = None
    elif (variable, name) not in reads.stored and not is_written(variable, name):
        reads.overridden.setdefault(lookup, variable.source)
    elif lookup not in reads.overridden:
        # The next instance need not have an attribute that the trace sets before it reads it.
        reads.lookups[lookup] = None


def _class_wins(instance: object, name: str) -> bool:
    """Whether Python takes the class's attribute even if the instance has its own."""
    found = class_attribute(type(instance), name)
    return name.startswith("__") or is_data_descriptor(found)


@before(_Object, "tp_setattro_impl")
def _set_attribute(
    reads: Reads, variable: Any, tx: Any, name: Any, value: Any, *_: Any, **__: Any
) -> None:
    if name.is_python_constant():
        _store(reads, tx, variable, name.as_python_constant(), value)


@before(object_protocol, "object_generic_setattr_str", when=TORCH >= (2, 16))
def _store(reads: Reads, tx: Any, variable: Any, name: object, value: Any) -> None:
    if isinstance(variable, _Object) and isinstance(name, str):
        reads.stored.add((variable, name))
        note_attribute(reads, variable, name)
        is_deletion = value is None or type(value) is vt.DeletedVariable
        if is_deletion and variable.source and has_dict(variable.value):
            reads.probe_attribute(variable.source, name)


@before(_Object, "get_source_by_walking_mro")
def _class_attribute(reads: Reads, variable: Any, *arguments: Any) -> None:
    reads.look_up(type(variable.value), arguments[-1])


@around(_Object, "resolve_type_attr")
def see_what_the_class_was_given(
    reads: Reads, original: Any, variable: Any, tx: Any, name: str, *args: Any, **kwargs: Any
) -> Any:
    # Through an instance, Dynamo reads what a class held before the trace assigned to it.
    effects = tx.output.side_effects
    for cls in mro_of(type(variable.value)):
        if cls in effects and is_written(effects[cls], name):
            value = effects.load_attr(effects[cls], name)
            if class_attribute(value.python_type(), "__get__") is not None:
                untraceable(name, "The trace has given the class another method or descriptor.")
            return value
        if name in of_class(cls, "__dict__"):
            break
    return original(variable, tx, name, *args, **kwargs)


@before(_Object, "resolve_type_attr")
def note_binding(
    reads: Reads, variable: Any, tx: Any, name: str, type_attr: Any, *_: Any, **__: Any
) -> None:
    if is_mutable(type(type_attr)):
        reads.look_up(type(type_attr), "__get__")
    # Dynamo checks that an instance does not hide a method only if that is written in Python.
    elif type(type_attr) is MethodDescriptorType and variable.source:
        reads.missing[variable.source, name] = None


@before(user_defined.UserDefinedVariable, "_maybe_get_baseclass_method")
@before(_Class, "lookup_metaclass_attr")
def _method(reads: Reads, variable: Any, name: str) -> None:
    reads.look_up(type(variable.value), name)


@before(_Object, "tp_getattro_impl")
def _get_attribute(reads: Reads, variable: Any, tx: Any, name: str) -> None:
    reads.look_up(type(variable.value), "__getattribute__")


@before(_Object, "call_getattr_fallback", when=TORCH >= (2, 14))
def _missing_attribute(reads: Reads, variable: Any, tx: Any, name: str) -> None:
    reads.look_up(type(variable.value), "__getattr__")
    if variable.source and not is_written(variable, name):
        reads.missing[variable.source, name] = None


@before(_Object, "generic_getattr", when=TORCH < (2, 14))
def _any_attribute(reads: Reads, variable: Any, tx: Any, name: str) -> None:
    instance = variable.value
    if name not in own_attributes(instance) and class_attribute(type(instance), name) is None:
        _missing_attribute(reads, variable, tx, name)


@before(_Object, "tp_richcompare_impl")
def _comparison(reads: Reads, variable: Any, tx: Any, other: Any, op: str) -> None:
    reads.look_up(type(variable.value), op)


@before(_Object, "tp_hash_impl")
def _hash(reads: Reads, variable: Any, *_: Any) -> None:
    reads.look_up(type(variable.value), "__hash__", "__eq__")


@before(_Object, "tp_str_impl")
def _text(reads: Reads, variable: Any, tx: Any) -> None:
    reads.look_up(type(variable.value), "__str__", "__format__")


@before(_Object, "tp_repr_impl")
def _repr(reads: Reads, variable: Any, tx: Any) -> None:
    reads.look_up(type(variable.value), "__repr__")


@before(_Class, "lookup_cls_mro_attr")
def _attribute_of_class(reads: Reads, variable: Any, name: str) -> None:
    reads.look_up(variable.value, name)
    if not variable.source:
        reads.constants.add(Lookup(variable.value, name))


@before(_Class, "call_function")
def _instantiate(reads: Reads, variable: Any, *_: Any, **__: Any) -> None:
    reads.look_up(variable.value, "__new__", "__init__")


@before(vt.SuperVariable, "_resolved_getattr_and_source")
def _super(reads: Reads, variable: Any, tx: Any, name: str) -> None:
    if variable.objvar is not None:
        cls = variable.objvar.python_type()
        cls = variable.objvar.value if issubclass(cls, type) else cls
        reads.lookups[Lookup(cls, name, variable.typevar.as_python_constant())] = None


class _WatchedSlots:
    """Dynamo's table of what a class can do. An empty slot says that a special method is absent."""

    def __init__(self, reads: Reads, cls: type, table: Any) -> None:
        self._reads, self._cls, self._table = reads, cls, table

    def __getattr__(self, name: str) -> Any:
        slot = getattr(self._table, name)
        if name.startswith("tp_as_"):
            return _WatchedSlots(self._reads, self._cls, slot)
        if slot is None:
            self._reads.look_up(self._cls, *versions.methods_of_slot(name))
        return slot


@around(base, "_tp_type", when=TORCH >= (2, 14))
def _slots(reads: Reads, original: Any, cls: type) -> Any:
    return _WatchedSlots(reads, cls, original(cls)) if is_mutable(cls) else original(cls)


@after(object_protocol, "type_implements_nb_slot", when=TORCH >= (2, 14))
def _operator(reads: Reads, is_present: bool, cls: type, slot: int) -> None:
    if not is_present:
        reads.look_up(cls, *versions.methods_of_number_slot(slot))


@before(object_protocol, "_get_cached_slots", when=TORCH < (2, 14))
def _any_slot(reads: Reads, cls: type) -> None:
    if is_mutable(cls):
        reads.look_up(cls, *(n for n in versions.SLOT_METHODS if class_attribute(cls, n) is None))


@before(object_protocol, "type_implements_tp_call", when=TORCH >= (2, 14))
def _callable(reads: Reads, cls: type) -> None:
    reads.look_up(cls, "__call__")


@before(vt.UserMethodVariable, "bind_args")
def _inline_method(reads: Reads, variable: Any, *_: Any, **__: Any) -> None:
    function, (instance,) = variable.fn, variable.self_args()
    if type(function) is FunctionType and isinstance(instance, _Object):
        cls = type(instance.value)
        if class_attribute(cls, function.__name__) is function:
            reads.look_up(cls, function.__name__)


_METHODS_BEHIND = {callable: ["__call__"], reversed: ["__reversed__"], str: ["__str__", "__repr__"]}


@after(vt.BuiltinVariable, "call_function")
def _call_builtin(reads: Reads, _: Any, variable: Any, tx: Any, args: Any, kwargs: Any) -> None:
    if variable.fn in _METHODS_BEHIND and args and isinstance(args[0], _Object):
        reads.look_up(type(args[0].value), *_METHODS_BEHIND[variable.fn])
    elif variable.fn is operator.getitem and isinstance(args[0], _Class):
        reads.look_up(args[0].value, "__class_getitem__")
        reads.look_up(type(args[0].value), "__getitem__")
