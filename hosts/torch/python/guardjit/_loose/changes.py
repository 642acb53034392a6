"""Decides whether a number that has changed gets a symbol, and undoes one that does harm.

Dynamo keeps a module's ints and a parameter's sizes constant. `numbers` and `sizes` make symbols of
those that have changed, as Dynamo does for arguments. That is as safe as it is there: the trace
guards whatever it concludes about a symbol. Stock would have recompiled at this point too, and the
new entry serves at least the values that stock's would.

But some code can be traced or compiled only with a constant. So when a trace with such symbols
fails, or breaks the graph, it is tried again with constants.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, NoReturn

from torch._dynamo import config, exc
from torch._dynamo.output_graph import OutputGraph
from torch._dynamo.source import UnspecializedBuiltinNNModuleSource
from torch._dynamo.symbolic_convert import InstructionTranslator
from torch._dynamo.utils import counters
from torch._guards import ChainedSource, Source

from .. import _core
from .._call.launchers import wrapped_by_aot
from .._call.layers import without_disable
from .._compat.patching import after, around
from .._strict.reads import Reads
from .memory import Memory

# A rare branch may need a constant where the usual one does not. So a source stays constant only
# once it has had to be one in so many compiles in a row.
_MAX_STRIKES = 4


@dataclass
class _Trial:
    """What the earlier traces of one compile have met with."""

    # The names of the sources that are constant for now, and whether the others are too.
    pinned: set[str] = field(default_factory=set)
    pins_all: bool = False
    # The break that they may have caused.
    place: Hashable = None
    strikes: int = 1


def _memory(tx: Any) -> Memory:
    return Memory.of(tx.output.frame_state)


def _trial(tx: Any) -> _Trial:
    # The log is the one thing that all the traces of a compile share.
    trial: _Trial = vars(tx.speculation_log).setdefault("guardjit_trial", _Trial())
    return trial


def has_changed(tx: Any, source: Source, aspect: str, value: int) -> bool:
    """Notes the value, and says whether any trace of this code has seen another."""
    return _memory(tx).has_changed(f"{aspect} of {source.name}", value)


def unpin(reads: Reads, tx: Any, source: Source) -> bool:
    """Says whether a source that has changed may have symbols, and notes it if so."""
    trial, name = _trial(tx), source.name
    if (
        not config.automatic_dynamic_shapes
        # Ranks that compile together must choose alike, and each has a history of its own.
        or tx.distributed_state is not None
        or _memory(tx).strikes[name] >= _MAX_STRIKES
        or trial.pins_all
        or name in trial.pinned
        or _is_in_static_module(tx, source)
    ):
        return False
    reads.unpinned[name] = None
    return True


def _is_in_static_module(tx: Any, source: Source) -> bool:
    """Whether the user has passed the class of a module on the way to `mark_static`."""
    if type(source) is UnspecializedBuiltinNNModuleSource:
        module = tx.output.resolve_source_value(source.base)
        if getattr(type(module), "_dynamo_marked_static", False):
            return True
    return isinstance(source, ChainedSource) and _is_in_static_module(tx, source.base)


def pin(tx: Any, names: Iterable[str]) -> NoReturn:
    """Starts the trace again, with constants for these sources."""
    _trial(tx).pinned.update(names)
    restart("guardjit tries other symbols")


def restart(reason: str) -> NoReturn:
    # This kind of restart also forgets where the graph was going to break.
    raise exc.UnspecializeRestartAnalysis(restart_reason=reason) from None


@around(InstructionTranslator, "run")
def _trace(reads: Reads, original: Any, tx: Any) -> Any:
    counted = counters["graph_break"].copy()
    try:
        result = original(tx)
    except Exception as error:
        if (names := _to_pin_after(error, tx, list(reads.unpinned))) is None:
            raise
        # The break of a trace that is thrown away never happens.
        counters["graph_break"] = counted
        pin(tx, names)
    strikes, trial = _memory(tx).strikes, _trial(tx)
    for name in reads.unpinned:
        del strikes[name]
    strikes.update(dict.fromkeys(trial.pinned, trial.strikes))
    return result


def _to_pin_after(error: Exception, tx: Any, unpinned: list[str]) -> list[str] | None:
    """None if Dynamo is to deal with the error as it would without us."""
    breaks, trial = _memory(tx).breaks, _trial(tx)
    if not isinstance(error, exc.RestartAnalysis):
        return _give_up(tx, unpinned) if unpinned and not _core.is_interruption(error) else None
    # A restart that is for a break leaves its place in the log.
    if not isinstance(error, exc.SpeculationRestartAnalysis) or not tx.speculation_log.entries:
        return None
    place = _place_of(error.__context__)
    if not unpinned:
        breaks.add(place)
        if place != trial.place:
            return None
        # The graph breaks here with constants too, so the symbols come back.
        vars(trial).update(vars(_Trial()))
        return []
    if place in breaks:
        return None
    # The source that was read last is the likeliest cause, so it is tried alone at first.
    trial.pins_all, trial.place = trial.pins_all or trial.place is not None, place
    return unpinned if trial.pins_all else unpinned[-1:]


def _give_up(tx: Any, unpinned: list[str]) -> list[str]:
    # It may have been the backend that failed, which takes too long to be tried again and again.
    trial = _trial(tx)
    trial.pins_all, trial.strikes = True, _MAX_STRIKES
    return unpinned


def _place_of(cause: Any) -> Hashable:
    stack = getattr(cause, "real_stack", None) or ()
    return type(cause), getattr(cause, "gb_type", ""), *((f.filename, f.lineno) for f in stack)


@after(OutputGraph, "call_user_compiler")
def _check_backward(reads: Reads, compiled: Any, output: Any, *_: Any) -> None:
    # AOTAutograd compiles a backward graph with symbols now, but keeps a failure for its first run.
    wrapped = wrapped_by_aot(without_disable(compiled)) if reads.unpinned else None
    if not wrapped or not wrapped.options.trace_joint:
        return
    if wrapped.metadata.num_symints_saved_for_bw and wrapped.inner.__self__.compiled_bw is None:
        pin(output.root_tx, _give_up(output.root_tx, list(reads.unpinned)))
