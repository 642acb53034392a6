"""One tensor or module that hides a member which the others of its class have."""

from typing import Any

import torch
from torch._dynamo import variables as vt
from torch._dynamo.source import AttrSource
from torch._dynamo.utils import unpatched_nn_module_call
from torch._dynamo.variables.builder import VariableBuilder
from torch._dynamo.variables.user_defined import is_data_descriptor

from .._compat.patching import around, current
from .classes import class_attribute
from .frame import TracedFrame, own_attributes
from .reads import Input, Reads
from .variables import fake_of, untraceable

# What Dynamo itself calls to learn about an input.
_DESCRIBING = (
    "dim",
    "size",
    "stride",
    "storage_offset",
    "numel",
    "is_contiguous",
    "untyped_storage",
)


def guard_tensor_methods(frame: TracedFrame) -> None:
    for origin, names in frame.reads.hideable.items():
        if source := frame.reach(origin):
            frame.builder.lacks_own(source, tuple(names))


def hides(tensor: torch.Tensor, name: str) -> bool:
    if name not in own_attributes(tensor):
        return False
    return not is_data_descriptor(class_attribute(type(tensor), name))


def note_method(reads: Reads, item: Input, name: str) -> None:
    """The trace takes the class's member of that name for the tensor's."""
    found = class_attribute(type(item.value), name)
    if callable(found) and not name.startswith("__") and not hides(item.value, name):
        reads.hideable[item.source][name] = None


@around(VariableBuilder, "_wrap")
def _refuse_disguise(original: Any) -> Any:
    def wrap(builder: Any, value: Any) -> Any:
        if issubclass(type(value), torch.Tensor) and current():
            for name in filter(own_attributes(value).__contains__, _DESCRIBING):
                untraceable(name, "An attribute of this tensor hides the method.")
        return original(builder, value)

    return wrap


@around(vt.TensorVariable, "tp_getattro_impl")
def _tensor_method(original: Any) -> Any:
    def getattro(variable: Any, tx: Any, name: str) -> Any:
        reads = current()
        if reads and (item := reads.tensors.get(id(fake_of(variable)))):
            note_method(reads, item, name)
            # An operation such as contiguous() may give the input itself, as another variable.
            if not variable.source and hides(item.value, name):
                variable = item.variable
        return original(variable, tx, name)

    return getattro


@around(vt.UnspecializedNNModuleVariable, "call_function")
def _own_call_impl(original: Any) -> Any:
    # Dynamo goes straight to forward(), though each call of a module looks up `_call_impl`.
    def call(variable: Any, tx: Any, args: Any, kwargs: Any) -> Any:
        if (reads := current()) and variable.source:
            reads.probed_keys[AttrSource(variable.source, "__dict__"), "_call_impl"] = None
            is_plain = class_attribute(type(variable.value), "__call__") is unpatched_nn_module_call
            if is_plain and variable.has_key_in_generic_dict(tx, "_call_impl"):
                reads.look_up(type(variable.value), "__call__")
                own = variable.get_dict_vt(tx).getitem("_call_impl")
                return own.call_function(tx, args, kwargs)
        return original(variable, tx, args, kwargs)

    return call


@around(vt.UnspecializedNNModuleVariable, "getattr_helper")
def _buffers_first(original: Any) -> Any:
    # A module searches its buffers before its submodules, and Dynamo after them.
    def search(variable: Any, tx: Any, table: str, name: Any) -> Any:
        found = original(variable, tx, table, name)
        if found is None or table != "_modules" or not current():
            return found
        is_buffer = name.as_python_constant() in variable.value._buffers
        buffer = original(variable, tx, "_buffers", name) if is_buffer else None
        return found if buffer is None else buffer

    return search
