"""Notes the same reads on PyTorch 2.11 and 2.12, whose variables have no method for each slot."""

import enum
import operator
from typing import Any

from torch._dynamo import variables as vt

from .._compat.patching import after, around, before
from .._compat.support import TORCH
from .._compat.versions import SLOT_METHODS, builtin_part
from . import dicts
from .aliasing import note_comparison
from .classes import class_attribute, is_mutable, note_binding, see_what_the_class_was_given
from .frame import own_attributes
from .reads import Lookup, Reads
from .variables import is_written

_Object, _Class = vt.UserDefinedObjectVariable, vt.UserDefinedClassVariable
_SPECIAL_METHODS = (*SLOT_METHODS, "__hash__", "__format__", "__reversed__")
# These use no special method that other hooks would miss, and nearly every trace calls them.
_PLAIN_BUILTINS = (
    getattr,
    setattr,
    hasattr,
    isinstance,
    super,
    type,
    operator.is_,
    operator.is_not,
)


@after(vt.BuiltinVariable, "call_function", when=TORCH < (2, 13))
def _any_special_method(reads: Reads, _: Any, builtin: Any, tx: Any, args: Any, __: Any) -> None:
    for operand in () if builtin.fn in _PLAIN_BUILTINS else args:
        if not operand.is_realized():
            continue
        if isinstance(operand, _Object | _Class) and is_mutable(cls := type(operand.value)):
            reads.look_up(cls, *_SPECIAL_METHODS)
        if builtin.fn is repr:
            dicts.iterate(reads, operand.unwrap())


@before(_Object, "call_method", when=TORCH < (2, 13))
def _equality(reads: Reads, variable: Any, tx: Any, name: str, args: Any, kwargs: Any) -> None:
    if name in ("__eq__", "__ne__") and args:
        note_comparison(reads, None, variable, args[0].realize())


@before(vt.ConstDictVariable, "call_method", when=TORCH < (2, 13))
def _dict_method(reads: Reads, variable: Any, tx: Any, name: str, args: Any, kwargs: Any) -> None:
    if name == "__len__":
        dicts.count(reads, variable)
    elif name == "__iter__":
        dicts.iterate(reads, variable)
    elif name == "__or__":
        for operand in (variable, *args):
            dicts.iterate(reads, builtin_part(operand.realize()))


@around(_Object, "var_getattr", when=TORCH < (2, 12))
def _attribute(reads: Reads, original: Any, variable: Any, tx: Any, name: str) -> Any:
    if name in own_attributes(variable.value) or is_written(variable, name):
        return original(variable, tx, name)
    note_binding(reads, variable, tx, name, class_attribute(type(variable.value), name))
    return see_what_the_class_was_given(reads, original, variable, tx, name)


@before(_Object, "has_key_in_generic_dict", when=TORCH < (2, 12))
def _own_key(reads: Reads, variable: Any, tx: Any, name: str) -> None:
    if variable.source and not is_written(variable, name):
        reads.probe_attribute(variable.source, name)


@before(_Class, "var_getattr", "call_obj_hasattr", "has_key_in_generic_dict", when=TORCH < (2, 12))
def _attribute_of_class(reads: Reads, variable: Any, tx: Any, name: str) -> None:
    reads.look_up(variable.value, name)
    reads.look_up(type(variable.value), name)
    # Dynamo takes such a value as a constant, and does not guard it.
    found = class_attribute(variable.value, name)
    if not variable.source or vt.ConstantVariable.is_literal(found) or isinstance(found, enum.Enum):
        reads.constants.add(Lookup(variable.value, name))
