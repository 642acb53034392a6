"""Notes each object that enters a trace, and guards those that Dynamo takes on trust."""

import math
from types import FunctionType, MappingProxyType, MethodWrapperType
from typing import Any

import torch
from torch._dynamo import variables as vt
from torch._dynamo.guards import GuardBuilder
from torch._dynamo.source import (
    AttrSource,
    CellContentsSource,
    DictGetItemSource,
    GetItemSource,
    TypeDictSource,
    is_from_local_source,
)
from torch._dynamo.utils import is_wrapper_or_member_descriptor
from torch._dynamo.variables import functions
from torch._dynamo.variables.builder import VariableBuilder

from .._compat.patching import always, reads_of
from .._compat.support import TORCH
from .._compat.versions import value_of
from .classes import is_mutable, mro_of
from .reads import Input, Reads
from .variables import fake_of, guard, leads_to


@always(VariableBuilder, "_call_impl")
def _build(original: Any, builder: Any, value: Any) -> Any:
    # A frame's first inputs are built before its tracer is the current one.
    source = builder.source
    variable = original(builder, value)
    if reads := reads_of(builder.tx.output):
        _built(reads, builder.tx.output, Input(source, value, variable.unwrap()))
    return variable


def _built(reads: Reads, graph: Any, item: Input) -> None:
    source, value, variable = item
    if not variable.is_realized():
        return
    first = reads.inputs.setdefault(id(variable), item)
    if first is not item:
        # Dynamo ties two paths to one object only if both start at locals, or neither does.
        is_mixed = is_from_local_source(source) != is_from_local_source(first.source)
        if is_mixed and value in graph.side_effects and leads_to(graph, first.source, value):
            guard(source, GuardBuilder.DUPLICATE_INPUT, source_b=first.source)
        return

    if isinstance(value, torch.Tensor) and variable.is_tensor():
        reads.tensors[id(fake_of(variable))] = item
    cls = value if issubclass(type(value), type) else type(value)
    if is_mutable(cls) and cls not in reads.classes:
        reads.classes.update(dict.fromkeys(mro_of(cls)))
    if type(value) is MethodWrapperType:
        guard(source, GuardBuilder.TYPE_MATCH)
        guard(AttrSource(source, "__name__"), GuardBuilder.CONSTANT_MATCH)
        if TORCH < (2, 13):
            guard(AttrSource(source, "__self__"), GuardBuilder.ID_MATCH)
    elif isinstance(source, CellContentsSource) and source.freevar_name == "__class__":
        return  # Only super() reads this cell, and the class of `self` is guarded.
    elif _stands_for_itself(value, variable) and leads_to(graph, source, value):
        kind = GuardBuilder.CLASS_MATCH if cls is value else GuardBuilder.ID_MATCH
        guard(_through_proxy(graph, source), kind)


def _through_proxy(graph: Any, source: Any) -> Any:
    """Mends the source of an item of `vars(cls)`, which Dynamo takes for a real dict's."""
    is_item = type(source) is DictGetItemSource and type(source.base) is not TypeDictSource
    if is_item and type(value_of(graph, source.base)) is MappingProxyType:
        return GetItemSource(source.base, source.index)
    return source


def _stands_for_itself(value: Any, variable: Any) -> bool:
    """Whether the trace is right only for this very object, though Dynamo may not check that."""
    if type(value) is FunctionType:
        # An inlined function is guarded by its parts, and a skipped one is fetched on every call.
        is_open = isinstance(
            variable, (functions.BaseUserFunctionVariable, vt.SkipFunctionVariable)
        )
        is_open |= isinstance(variable, functions.WrapperUserFunctionVariable)
        is_operator = isinstance(variable, vt.TorchInGraphFunctionVariable)
        return not is_open and (value.__closure__ is not None or not is_operator)
    return issubclass(
        type(value), (type, torch._ops.HigherOrderOperator)
    ) or is_wrapper_or_member_descriptor(value)


@always(VariableBuilder, "wrap_symfloat")
def _keep_sign_of_zero(original: Any, builder: Any, value: float) -> Any:
    # SymPy has no negative zero, so a symbol that is later specialized would lose the sign.
    if value == 0 and math.copysign(1, value) < 0 and reads_of(builder.tx.output):
        guard(builder.source, GuardBuilder.CONSTANT_MATCH)
        return vt.ConstantVariable.create(value, source=builder.source)
    return original(builder, value)
