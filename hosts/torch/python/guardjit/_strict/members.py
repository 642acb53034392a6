"""One tensor or module that hides a member which the others of its class have."""

from typing import Any

import torch
from torch._dynamo import variables as vt
from torch._dynamo.utils import unpatched_nn_module_call
from torch._dynamo.variables.builder import VariableBuilder

from .._compat.patching import around, before
from .._compat.versions import own_attribute
from .classes import class_attribute, is_data_descriptor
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
    """Notes that the trace used the class's method, which the tensor could come to hide."""
    found = class_attribute(type(item.value), name)
    if callable(found) and not name.startswith("__") and not hides(item.value, name):
        reads.hideable[item.source][name] = None


@before(VariableBuilder, "_wrap")
def _refuse_disguise(reads: Reads, builder: Any, value: Any) -> None:
    if issubclass(type(value), torch.Tensor):
        for name in filter(own_attributes(value).__contains__, _DESCRIBING):
            untraceable(name, "An attribute of this tensor hides the method.")


@around(vt.TensorVariable, "tp_getattro_impl")
def _tensor_method(reads: Reads, original: Any, variable: Any, tx: Any, name: str) -> Any:
    if item := reads.tensors.get(id(fake_of(variable))):
        note_method(reads, item, name)
        # An operation such as contiguous() may give the input itself, as another variable.
        if not variable.source and hides(item.value, name):
            variable = item.variable
    return original(variable, tx, name)


@around(vt.UnspecializedNNModuleVariable, "call_function")
def _own_call_impl(
    reads: Reads, original: Any, variable: Any, tx: Any, args: Any, kwargs: Any
) -> Any:
    # Dynamo goes straight to forward(), though each call of a module looks up `_call_impl`.
    if variable.source:
        reads.probe_attribute(variable.source, "_call_impl")
        is_plain = class_attribute(type(variable.value), "__call__") is unpatched_nn_module_call
        if is_plain and variable.has_key_in_generic_dict(tx, "_call_impl"):
            return own_attribute(tx, variable, "_call_impl").call_function(tx, args, kwargs)
    return original(variable, tx, args, kwargs)


@around(vt.UnspecializedNNModuleVariable, "getattr_helper")
def _buffers_first(
    reads: Reads, original: Any, variable: Any, tx: Any, table: str, name: Any
) -> Any:
    # A module searches its buffers before its submodules, and Dynamo after them.
    found = original(variable, tx, table, name)
    if found is None or table != "_modules":
        return found
    is_buffer = name.as_python_constant() in variable.value._buffers
    buffer = original(variable, tx, "_buffers", name) if is_buffer else None
    return found if buffer is None else buffer
