"""The keys of a dict, and their order, where the trace depended on them."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from typing import Any

from torch._dynamo.variables import ConstantVariable
from torch._guards import Source as DynamoSource

from .._C import Source
from .frame import TracedFrame


def guard_dicts(frame: TracedFrame) -> None:
    reads, builder = frame.reads, frame.builder
    for origin, key in reads.probed_keys:
        for source, value in _dicts(frame, [origin]):
            builder.has_key(source, key, dict.__contains__(value, key))

    for source, value in _dicts(frame, reads.counted_dicts):
        builder.length_is(source, dict.__len__(value))

    copied = _dicts(frame, reads.copied_dicts)
    iterated_as_copies = [
        (s, value) for s, value in copied if _shows_in(value, reads.iterated_keys)
    ]
    for source, value in [*_dicts(frame, reads.iterated_dicts), *iterated_as_copies]:
        builder.length_is(source, dict.__len__(value))
        for index, key in _literal_keys(value):
            builder.equals(source.key_at(index), key)
        _guard_moves(frame, source, value)

    # The keys of hooks are serial numbers, which differ between modules with the same hooks.
    for source, value in _dicts(frame, reads.iterated_hooks):
        _guard_moves(frame, source, value)


def _dicts(frame: TracedFrame, origins: Iterable[DynamoSource]) -> Iterator[tuple[Source, Any]]:
    for origin in origins:
        if (source := frame.reach(origin)) and isinstance(value := frame.value_of(origin), dict):
            yield source, value


def _literal_keys(value: dict[Any, Any]) -> list[tuple[int, Any]]:
    """Dynamo guards any other key as an input, by its position."""
    return [(i, key) for i, key in enumerate(dict.keys(value)) if ConstantVariable.is_literal(key)]


def _shows_in(value: dict[Any, Any], iterated: Iterable[frozenset[Any]]) -> bool:
    """Whether the order of these keys, or a key that is only equal, could change an iteration."""
    keys = {key for _, key in _literal_keys(value)}
    overlaps = (keys & other for other in iterated)
    return any(len(both) > 1 or any(type(key) is not str for key in both) for both in overlaps)


def iteration_order(value: OrderedDict[Any, Any]) -> tuple[int, ...]:
    stored = {id(key): index for index, key in enumerate(dict.keys(value))}
    return tuple(stored[id(key)] for key in OrderedDict.__iter__(value))


def _guard_moves(frame: TracedFrame, source: Source, value: dict[Any, Any]) -> None:
    """move_to_end changes a list that an OrderedDict keeps beside the dict that guards read."""
    if isinstance(value, OrderedDict) and dict.__len__(value) > 1:
        frame.builder.equals(source.apply(iteration_order), iteration_order(value))
