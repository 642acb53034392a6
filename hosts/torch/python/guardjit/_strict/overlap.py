"""Inputs that start or stop sharing memory, when a functionalized graph writes to one.

AOTAutograd turns a write into a new value, so another input sees the write only if the two
overlapped at compile time, and then at those offsets. A graph run as traced needs none of this.
"""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch._functorch._aot_autograd.autograd_cache import AOTAutogradCacheDetails
from torch._functorch._aot_autograd.runtime_wrappers import RuntimeWrapper
from torch._guards import StorageOverlap

from .._C import storage_of
from .._compat.patching import after, before
from .._core import Expr, Op, Source
from .frame import TracedFrame
from .reads import Reads


class _Tensor(NamedTuple):
    source: Source
    value: torch.Tensor
    is_written: bool


def storage_id(value: object) -> int | None:
    """None for what is not a tensor, and for a tensor without a storage."""
    if isinstance(value, torch.Tensor) and torch._C._has_storage(value):
        return int(value.untyped_storage()._cdata)
    return None


def shared_memory(inputs: Sequence[Any]) -> list[list[tuple[int, str]]]:
    """For each storage that several inputs use, their positions and offsets."""
    groups = defaultdict(list)
    for position, value in enumerate(inputs):
        if storage := storage_id(value):
            groups[storage].append((position, str(value.storage_offset())))
    return [group for group in groups.values() if len(group) > 1]


def guard_overlap(frame: TracedFrame, aot_guards: Sequence[object]) -> None:
    if not any(map(any, frame.reads.writes)):
        return
    by_storage: dict[int | None, list[_Tensor]] = defaultdict(list)
    for tensor in _tensors(frame):
        by_storage[storage_id(tensor.value)].append(tensor)

    written, others = [], []
    for group in by_storage.values():
        first, *rest = (storage_of(tensor.source) for tensor in group)
        if not any(tensor.is_written for tensor in group):
            others.append(first)
        else:
            written.append(first)
            # With symbolic sizes, AOTAutograd guards the layout itself.
            if rest and not any(isinstance(g, StorageOverlap) for g in aot_guards):
                _guard_layout(frame, group)
        for storage in rest:
            frame.builder.same(storage, first)
    frame.keep_apart(written, others)


def _tensors(frame: TracedFrame) -> list[_Tensor]:
    reads = frame.reads
    inputs = [item for item in reads.tensors.values() if storage_id(item.value)]
    # Where AOTAutograd adds or merges inputs its positions are not Dynamo's, so assume the worst.
    written = dict.fromkeys((item.source for item in inputs), True)
    if not reads.holds_tensors and list(map(len, reads.writes)) == [len(reads.arguments)]:
        written = dict(zip(reads.arguments, reads.writes[0], strict=True))
    return [
        _Tensor(source, item.value, written[item.source])
        for item in inputs
        if item.source in written and (source := frame.reach(item.source))
    ]


def _guard_layout(frame: TracedFrame, group: Sequence[_Tensor]) -> None:
    """Tensors that do not overlap must stay apart. Any others must keep their offsets."""
    ordered = sorted(group, key=lambda tensor: tensor.value.storage_offset())
    apart = [_ends_before(a, b) for a, b in itertools.pairwise(ordered)]
    if len(ordered) == 2:
        apart = [Expr.apply(Op.Or, [apart[0], _ends_before(*reversed(ordered))])]
    one_dtype = len({tensor.value.dtype for tensor in group}) == 1
    # The builder declines a condition that does not hold now.
    if not (one_dtype and all(map(frame.builder.shape, apart))):
        for source, value, _ in group:
            offset = Expr(int(value.storage_offset()))
            frame.builder.shape(Expr.apply(Op.Eq, [source.storage_offset(), offset]))


def _ends_before(a: _Tensor, b: _Tensor) -> Expr:
    last = a.source.storage_offset()
    for dim in range(a.value.dim()):
        steps = Expr.apply(Op.Sub, [a.source.size(dim), Expr(1)])
        last = Expr.apply(Op.Add, [last, Expr.apply(Op.Mul, [steps, a.source.stride(dim)])])
    return Expr.apply(Op.Lt, [last, b.source.storage_offset()])


@before(RuntimeWrapper, "post_compile")
def _functionalized(reads: Reads, *_: Any, runtime_metadata: Any, **__: Any) -> None:
    reads.writes.append([info.mutates_data for info in runtime_metadata.input_info])


@after(AOTAutogradCacheDetails, "__init__")
def _cache_key(reads: Reads, _: None, key: Any, gm: Any, inputs: Any, *__: Any, **___: Any) -> None:
    # Without this, the compile that an overlap causes would load the old graph from disk.
    key.shared_memory = shared_memory(inputs)
