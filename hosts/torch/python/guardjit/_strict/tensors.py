"""Facts about tensors that the tracer takes from its examples, and Dynamo does not guard."""

from typing import Any

import torch
from torch._dynamo import variables as vt
from torch._dynamo.guards import GuardBuilder
from torch._dynamo.source import AttrSource, CallFunctionNoArgsSource, GetItemSource
from torch._dynamo.variables.builder import TrackedFake
from torch._guards import Source

from .._compat.patching import after
from .overlap import storage_id
from .reads import Reads
from .variables import fake_of, guard, input_behind, untraceable

# What the tracer takes from its example, and the attribute of the input that it rests on.
_TENSOR_ATTRIBUTES = {
    "is_leaf": "is_leaf",
    "grad_fn": "is_leaf",
    "retains_grad": "retains_grad",
    "output_nr": "output_nr",
}
_STORAGE_METHODS = ("is_pinned", "is_shared", "storage_offset")


@after(vt.TensorVariable, "tp_getattro_impl")
def _tensor_attribute(reads: Reads, result: Any, variable: Any, tx: Any, name: str) -> None:
    if name in _TENSOR_ATTRIBUTES and (item := input_behind(reads, variable)):
        fact = _TENSOR_ATTRIBUTES[name]
        if fact != "is_leaf" and getattr(item.value, fact) != getattr(fake_of(variable), fact):
            untraceable(name, f"The tracer's example of this tensor has another `{fact}`.")
        # Without requires_grad, which is guarded, these have one value.
        if item.value.requires_grad:
            guard(AttrSource(item.source, fact), GuardBuilder.CONSTANT_MATCH)
    elif name == "_base" and (item := input_behind(reads, variable)):
        _guard_result(item.source, "_is_view")
        if item.value._is_view() and not _is_tested_for_none(tx):
            shape = AttrSource(AttrSource(item.source, name), "shape")
            _guard_shape(tx.output, shape, fake_of(result).shape)


def _is_tested_for_none(tracer: Any) -> bool:
    """Whether the `_base` now being loaded is only compared with None."""
    load, *rest = tracer.instructions[tracer.instruction_pointer - 1 :][:3]
    names = [instruction.opname for instruction in rest]
    return (load.opname, load.argval) == ("LOAD_ATTR", "_base") and (
        names[0] in ("POP_JUMP_IF_NONE", "POP_JUMP_IF_NOT_NONE")
        or (names == ["LOAD_CONST", "IS_OP"] and rest[0].argval is None)
    )


def _guard_shape(graph: Any, source: Source, shape: torch.Size) -> None:
    guard(source, GuardBuilder.SEQUENCE_LENGTH)
    for dim, size in enumerate(shape):
        if isinstance(size, torch.SymInt):
            graph.tracked_fakes.append(TrackedFake(size, GetItemSource(source, dim), None))
        else:
            guard(GetItemSource(source, dim), GuardBuilder.CONSTANT_MATCH)


@after(vt.TensorVariable, "call_method")
def _tensor_method(
    reads: Reads, result: Any, variable: Any, tx: Any, name: str, *_: Any, **__: Any
) -> None:
    reads.look_up(variable.python_type(), name)
    if name == "_is_view" and (item := input_behind(reads, variable)):
        _guard_result(item.source, name)
    elif name in _STORAGE_METHODS and result.is_python_constant():
        for source in _inputs_sharing(reads, variable):
            _guard_result(source, name)
    elif name == "untyped_storage" and type(fake_of(variable).untyped_storage().size()) is int:
        for source in _inputs_sharing(reads, variable):
            _guard_result(source, name, "size")


def _inputs_sharing(reads: Reads, tensor: Any) -> list[Source]:
    fake = fake_of(tensor)
    return [
        i.source
        for i in reads.tensors.values()
        if storage_id(fake_of(i.variable)) == storage_id(fake)
    ]


def _guard_result(source: Source, *methods: str) -> None:
    for method in methods:
        source = CallFunctionNoArgsSource(AttrSource(source, method))
    guard(source, GuardBuilder.CONSTANT_MATCH)
