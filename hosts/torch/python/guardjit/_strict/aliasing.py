"""Objects that become one, or stop being one, where the trace could tell."""

from collections import defaultdict
from collections.abc import Iterable
from types import FunctionType, MethodType, ModuleType
from typing import Any

from torch._dynamo.source import LocalCellSource, UnspecializedParamBufferSource
from torch._dynamo.variables import ConstantVariable

from .._C import Source
from .frame import TracedFrame
from .reads import Input


def guard_aliasing(frame: TracedFrame) -> None:
    _guard_compared(frame)
    for group in _by_kind(frame.reads.hashed.values()):
        frame.keep_apart(_sources(frame, group), [])

    # The dict of a frame's own **kwargs is new on every call.
    inputs = [i for i in frame.reads.inputs.values() if not getattr(i.source, "is_varkw", False)]
    mutated = frame.reads.mutated
    for group in _by_kind(inputs):
        # The frame's own cells are never one another.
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
            if a.value is b.value:
                frame.builder.same(*sources)
            else:
                frame.builder.distinct(sources)


def _kind(item: Input) -> object:
    """Inputs of different kinds cannot become one. None where identity is no part of the value."""
    value: Any = item.value
    if isinstance(value, type | ModuleType | MethodType):
        return None
    if type(value) is FunctionType:
        return value.__code__
    if isinstance(item.variable, ConstantVariable) or type(value) is tuple:
        return None
    # A module's tables of members are never the dicts of the program, and there are thousands.
    if isinstance(item.source, UnspecializedParamBufferSource):
        return item.source.member
    if getattr(item.source, "member", None) == "_modules":
        return "_modules"
    return type(value)


def _by_kind(inputs: Iterable[Input]) -> list[list[Input]]:
    """With one input for each object."""
    groups: dict[object, dict[int, Input]] = defaultdict(dict)
    for item in inputs:
        groups[_kind(item)].setdefault(id(item.value), item)
    return [list(group.values()) for kind, group in groups.items() if kind is not None]


def _sources(frame: TracedFrame, inputs: Iterable[Input]) -> list[Source]:
    return [source for item in inputs if (source := frame.reach(item.source))]
