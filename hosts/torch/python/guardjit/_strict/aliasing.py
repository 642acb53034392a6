"""Two inputs that become the same object, or stop being it, where that affects the trace."""

import operator
from collections import defaultdict
from collections.abc import Iterable
from inspect import isbuiltin
from types import FunctionType, MethodType, ModuleType
from typing import Any

import torch
from torch._dynamo import symbolic_convert as convert
from torch._dynamo import variables as vt
from torch._dynamo.guards import GuardBuilder
from torch._dynamo.source import AttrSource, LocalCellSource, UnspecializedParamBufferSource

from .._compat.patching import after, before
from .._compat.versions import HashableTracker, object_protocol
from .._core import Source
from .frame import TracedFrame
from .reads import Input, Reads
from .variables import attribute_name, guard, input_behind, is_own_kwargs, leads_to


def guard_aliasing(frame: TracedFrame) -> None:
    _guard_compared(frame)
    for group in _by_kind(frame.reads.hashed.values()):
        frame.keep_apart(_sources(frame, group), [])

    inputs = [i for i in frame.reads.inputs.values() if not is_own_kwargs(i.source)]
    mutated = frame.reads.mutated
    for group in _by_kind(inputs):
        # No two of the frame's own cells can be the same object.
        if all(isinstance(i.source, LocalCellSource) for i in group):
            continue
        if written := [i for i in group if id(i.variable) in mutated]:
            others = [i for i in group if id(i.variable) not in mutated]
            frame.keep_apart(_sources(frame, written), _sources(frame, others))


def _guard_compared(frame: TracedFrame) -> None:
    for a, b in frame.reads.compared:
        if _kind(a) is None or _kind(a) != _kind(b):
            continue
        if len(sources := _sources(frame, [a, b])) == 2:
            frame.keep_identity(*sources, is_same=a.value is b.value)


def _kind(item: Input) -> object:
    """Only inputs of one kind can become the same object. None if that would not matter."""
    value: Any = item.value
    if isinstance(value, type | ModuleType | MethodType):
        return None
    if type(value) is FunctionType:
        return value.__code__
    if isinstance(item.variable, vt.ConstantVariable) or type(value) is tuple:
        return None
    # A module's tables of members are never the dicts of the program, and there are thousands.
    if isinstance(item.source, UnspecializedParamBufferSource):
        return item.source.member
    if attribute_name(item.source) == "_modules":
        return "_modules"
    return type(value)


def _by_kind(inputs: Iterable[Input]) -> list[list[Input]]:
    """Groups the inputs by kind, and keeps one input for each object."""
    groups: dict[object, dict[int, Input]] = defaultdict(dict)
    for item in inputs:
        groups[_kind(item)].setdefault(id(item.value), item)
    return [list(group.values()) for kind, group in groups.items() if kind is not None]


def _sources(frame: TracedFrame, inputs: Iterable[Input]) -> list[Source]:
    return [source for item in inputs if (source := frame.reach(item.source))]


# The hooks that note where the trace asked which object something is.

# The `__hash__` of a list or the like is None, but its id() can still be taken.
_HASHES_BY_IDENTITY: tuple[object, ...] = (object.__hash__, torch.Tensor.__hash__, None)


@after(object_protocol, "vt_identity_compare")
def note_comparison(reads: Reads, _: Any, left: Any, right: Any) -> None:
    a, b = (input_behind(reads, side) for side in (left, right))
    if a and b and a is not b:
        reads.compared.append((a, b))


@after(convert.compare_op_handlers, "is", "is not")
def _is(reads: Reads, result: Any, tx: Any, operands: Any, _: Any) -> None:
    note_comparison(reads, result, *operands)


@before(vt.UserDefinedObjectVariable, "tp_richcompare_impl")
@before(vt.UserMethodVariable, "tp_richcompare_impl")
def _compare_methods(reads: Reads, variable: Any, tx: Any, other: Any, op: str) -> None:
    for side in (variable, other) if variable.python_type() is MethodType else ():
        if (item := reads.input_of(side.realize())) and type(item.value) is MethodType:
            for part in ("__self__", "__func__"):
                guard(AttrSource(item.source, part), GuardBuilder.ID_MATCH)


@after(vt.BuiltinVariable, "call_function")
def _call_builtin(reads: Reads, result: Any, variable: Any, tx: Any, args: Any, _: Any) -> None:
    if variable.fn in (operator.is_, operator.is_not):
        note_comparison(reads, result, *args)
    elif variable.fn in (id, hash):
        _identify(reads, args[0])


@after(HashableTracker, "__init__")
def _use_as_key(reads: Reads, _: None, key: Any, *__: Any, **___: Any) -> None:
    _identify(reads, key.vt)


def _identify(reads: Reads, variable: Any) -> None:
    # Dynamo hashes a function or a class without guarding it. We guard it, unless it is a key of
    # a dict and is made only once, since a registry may have thousands of those.
    if type(variable) is vt.LazyVariableTracker and not variable.is_realized():
        value, source = variable.original_value(), variable.source
        if source and ("<" in getattr(value, "__qualname__", "") or not source.is_dict_key()):
            # Dynamo cannot hash every builtin once it is realized.
            if isbuiltin(value) and leads_to(convert.tls.current_tx.output, source, value):
                guard(source, GuardBuilder.ID_MATCH)
            else:
                variable.realize()
    item = input_behind(reads, variable)
    if item and type(item.value).__hash__ in _HASHES_BY_IDENTITY:
        reads.hashed[id(item.variable)] = item
    if variable.is_realized() and type(variable.unwrap()) is vt.TupleVariable:
        for part in variable.items:
            _identify(reads, part)
