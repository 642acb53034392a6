"""Separate storages over the same memory, as NumPy and DLPack make them.

AOTAutograd takes such inputs to be apart, so in its graph one does not see a write to the other.
Where they do overlap, the graph runs as it was traced, and sees each write as it happens.
"""

import copy
import logging
from typing import Any

import torch
from torch._dynamo.output_graph import OutputGraph

from .._C import memory_overlaps
from .._compat.patching import around
from .frame import TracedFrame
from .overlap import storage_id
from .reads import Input, Reads

log = logging.getLogger("guardjit")


def guard_borrowed_memory(frame: TracedFrame) -> None:
    storages = [pair for pair in frame.reads.storages if frame.reach(pair[0].source)]
    written = sum(is_written for _, is_written in storages)
    if written and len(storages) > 1:
        sources = [source for item, _ in storages if (source := frame.reach(item.source))]
        frame.builder.overlap_is(sources, written, _overlap(storages))


def _overlap(storages: list[tuple[Input, bool]]) -> bool:
    written = sum(is_written for _, is_written in storages)
    return memory_overlaps([item.value for item, _ in storages], written)


def _storages(reads: Reads, arguments: list[Any]) -> list[tuple[Input, bool]]:
    """One input for each storage, and whether it is written to. The written ones come first."""
    # Where AOTAutograd adds or merges inputs its positions are not Dynamo's, so assume the worst.
    is_aligned = list(map(len, reads.writes)) == [len(arguments)]
    flags = reads.writes[0] if is_aligned else [True] * len(arguments)
    written = dict(zip(arguments, flags, strict=True))
    inputs = [i for i in reads.tensors.values() if i.source in written and storage_id(i.value)]
    inputs.sort(key=lambda item: not written[item.source])
    firsts: dict[int | None, Input] = {}
    for item in inputs:
        firsts.setdefault(storage_id(item.value), item)
    return [(item, written[item.source]) for item in firsts.values()]


@around(OutputGraph, "call_user_compiler")
def _run_as_traced(reads: Reads, original: Any, graph: Any, module: Any, *args: Any) -> Any:
    # Only the backend can tell which inputs are written to, and it may change the graph.
    tensors = [item.value for item in reads.tensors.values()]
    is_at_risk = memory_overlaps(tensors, len(tensors))
    traced = torch.fx.GraphModule(module, copy.deepcopy(module.graph)) if is_at_risk else None
    compiled = original(graph, module, *args)
    if not any(map(any, reads.writes)):
        return compiled

    reads.storages = _storages(reads, [argument.source for argument in graph.graphargs])
    if traced is None or not _overlap(reads.storages):
        return compiled
    log.warning(
        "%s writes to an input whose memory another input uses too, through a separate"
        " storage. For such inputs its graph runs without the backend.",
        graph.root_tx.f_code.co_qualname,
    )
    return traced.forward
