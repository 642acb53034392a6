"""A trace that ends in a graph which its function has compiled takes that code.

The new entry keeps all of its own guards. So this is right if the backend would have made the same
code again: it must be the same backend, with the same settings and a graph of equal fingerprint.
The code also relies on whatever was known of the symbolic sizes when it was made, and the new entry
takes that over as guards.
"""

import dataclasses
from typing import Any

import torch
from torch._dynamo import convert_frame
from torch._dynamo.cache_size import compute_cache_size
from torch._dynamo.output_graph import OutputGraph

from .._compat.patching import always, around
from .._explain import history
from .._ownership import current_attempt, users_backend
from .._strict.overlap import shared_memory
from .._strict.reads import Reads
from .._strict.scalars import assume, number_symbols
from .fingerprints import UnknownGraphError, changed_settings, fingerprint
from .memory import CompiledGraph, Memory

# Once a function has spent either of these on traces that gave no new graph, all of its entries
# count toward Dynamo's limits. A value that never repeats would else be traced for ever.
MAX_REPEATS = 256
MAX_REPEAT_SECONDS = 120


@around(OutputGraph, "_call_user_compiler")
def _compile_once(reads: Reads, original: Any, output: Any, graph: Any, inputs: list[Any]) -> Any:
    if not (attempt := current_attempt()):
        return original(output, graph, inputs)
    attempt.has_graph = True
    # This comes first, as a backend may change the graph.
    try:
        key = fingerprint(reads, output, graph)
    except UnknownGraphError as error:
        attempt.cannot_save(f"its graph has {error}")
        key = None
    if key is None:
        return original(output, graph, inputs)
    backend, alike = users_backend(output.compiler_fn), attempt.memory.graphs.setdefault(key, [])
    symbols = [value for value in inputs if type(value) is torch.SymInt]
    symbols += [symbol for i, symbol in number_symbols(inputs).items() if symbol is not inputs[i]]

    for known in alike:
        is_alike = known.backend == backend and known.settings == changed_settings()
        if is_alike and assume(output.shape_env, known.condition, symbols):
            reads.writes += known.writes
            attempt.uses_aot |= known.uses_aot
            # Dynamo may start a trace again after the backend has run.
            if known.compile_id != str(output.dynamo_compile_id):
                attempt.same_graph_as = known.compile_id
            return known.function

    guards, earlier_writes = len(output.guards), len(reads.writes)
    function = original(output, graph, inputs)
    writes = reads.writes[earlier_writes:]
    # A backend's guards of any other kind name this trace's sources. And one that writes to shared
    # memory relies on more of its layout than the fingerprint has.
    has_guards = len(output.guards) != guards or output.aotautograd_guards
    if not has_guards and not (any(map(any, writes)) and shared_memory(inputs)):
        known = CompiledGraph(
            function,
            str(output.dynamo_compile_id),
            backend,
            changed_settings(),
            _condition(output.shape_env, symbols),
            writes,
            attempt.uses_aot,
        )
        alike.append(known)
    return function


def _condition(shape_env: Any, symbols: list[Any]) -> str:
    """What the trace and the backend have assumed of the symbols, in terms of their positions."""
    guards = shape_env.get_pruned_guards(symbols)
    return (symbols and shape_env.produce_guards_expression(symbols, guards=guards)) or "True"


@always(convert_frame, "wrap_guarded_code")
def _count_repeat(original: Any, guarded: Any) -> Any:
    if (attempt := current_attempt()) and not attempt.is_abandoned:
        memory = attempt.memory
        # All traces that end in no graph at all count as having the same one.
        if attempt.same_graph_as or (memory.has_empty_graph and not attempt.has_graph):
            memory.repeats[str(guarded.compile_id)] = attempt.seconds()
        memory.has_empty_graph |= not attempt.has_graph
        history.totals()["reused_graphs"] += bool(attempt.same_graph_as)
    return original(guarded)


def may_repeat(memory: Memory) -> bool:
    seconds = sum(memory.repeats.values())
    return len(memory.repeats) < MAX_REPEATS and seconds < MAX_REPEAT_SECONDS


@always(convert_frame, "exceeds_recompile_limit")
def _leave_out_repeats(original: Any, size: Any, compile_id: Any) -> Any:
    attempt = current_attempt()
    if attempt and (repeats := attempt.memory.repeats) and may_repeat(attempt.memory):
        given = attempt.given
        counted = [e for e in given["cache_entries"] if str(e.compile_id) not in repeats]
        total = size.total_cache_entries_all_regions - len(repeats)
        size = compute_cache_size(given["frame"], counted, total)
        compiles = compile_id.frame_compile_id - len(repeats)
        compile_id = dataclasses.replace(compile_id, frame_compile_id=compiles)
    return original(size, compile_id)
