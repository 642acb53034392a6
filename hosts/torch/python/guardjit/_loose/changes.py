"""Remembers what a function's traces have seen, and undoes a symbol that the trace cannot take.

Dynamo keeps a module's ints and a parameter's sizes constant. `numbers` and `sizes` make symbols of
those that have changed, as Dynamo does for arguments. That is as safe as it is there: the trace
guards whatever it concludes about a symbol. Stock would have recompiled at this point too, and the
new entry serves at least the values that stock's would.

But some code can be traced or compiled only with a constant. So when a trace with such symbols
fails, or breaks the graph, it is tried again with constants.
"""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, NoReturn

from torch._dynamo import config, exc
from torch._dynamo.source import UnspecializedBuiltinNNModuleSource
from torch._dynamo.symbolic_convert import InstructionTranslator
from torch._dynamo.utils import counters
from torch._guards import ChainedSource, Source

from .. import _C
from .._compat.patching import around
from .._strict.reads import Reads

# Stands for a number that has had more than one value.
_MANY = object()
# A rare branch may need a constant where the usual one does not, so a source has several chances.
_MAX_STRIKES = 3


@dataclass
class _History:
    """Of one code object. Dynamo drops it with the code's entries."""

    values: dict[Hashable, object] = field(default_factory=dict)
    # By its name, how often a source has had to be a constant after all.
    strikes: Counter[str] = field(default_factory=Counter)
    # Where the graph breaks even without our symbols.
    breaks: set[Hashable] = field(default_factory=set)


@dataclass
class _Trial:
    """What the earlier traces of one compile have met with."""

    # The names of the sources that are constant for now, and whether the others are too.
    pinned: set[str] = field(default_factory=set)
    pins_all: bool = False
    # The break that they may have caused.
    place: Hashable = None
    strikes: int = 1


def _history(tx: Any) -> _History:
    state = tx.output.frame_state
    history: _History = _History() if state is None else state.setdefault("guardjit", _History())
    return history


def _trial(tx: Any) -> _Trial:
    # The log is the one thing that all the traces of a compile share.
    trial: _Trial = vars(tx.speculation_log).setdefault("guardjit_trial", _Trial())
    return trial


def has_changed(tx: Any, key: Hashable, value: Hashable) -> bool:
    """Notes the value, and says whether any trace of this code has seen another."""
    values = _history(tx).values
    if values.setdefault(key, value) != value:
        values[key] = _MANY
    return values[key] is _MANY


def unpin(reads: Reads, tx: Any, source: Source) -> bool:
    """Says whether a source that has changed may have symbols, and notes it if so."""
    trial, name = _trial(tx), source.name
    if (
        not config.automatic_dynamic_shapes
        # Ranks that compile together must choose alike, and each has a history of its own.
        or tx.distributed_state is not None
        or _history(tx).strikes[name] >= _MAX_STRIKES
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
    # This kind of restart also forgets where the graph was going to break.
    raise exc.UnspecializeRestartAnalysis(restart_reason="guardjit tries other symbols") from None


@around(InstructionTranslator, "run")
def _trace(reads: Reads, original: Any, tx: Any) -> Any:
    history, trial = _history(tx), _trial(tx)
    counted = counters["graph_break"].copy()
    try:
        result = original(tx)
    except Exception as error:
        if (names := _to_pin_after(error, list(reads.unpinned), history, trial)) is None:
            raise
        # The break of a trace that is thrown away never happens.
        counters["graph_break"] = counted
        pin(tx, names)
    history.strikes.update(dict.fromkeys(trial.pinned, trial.strikes))
    return result


def _to_pin_after(
    error: Exception, unpinned: list[str], history: _History, trial: _Trial
) -> list[str] | None:
    """None if Dynamo is to deal with the error as it would without us."""
    if not isinstance(error, exc.RestartAnalysis):
        if not unpinned or _C.is_interruption(error):
            return None
        # It may have been the backend, which takes too long to be tried again and again.
        trial.pins_all, trial.strikes = True, _MAX_STRIKES
        return unpinned
    if not isinstance(error, exc.SpeculationRestartAnalysis):
        return None
    place = _place_of(error.__context__)
    if not unpinned:
        history.breaks.add(place)
        if place != trial.place:
            return None
        # The graph breaks here with constants too, so the symbols come back.
        vars(trial).update(vars(_Trial()))
        return []
    if place in history.breaks:
        return None
    # The source that was read last is the likeliest cause, so it is tried alone at first.
    trial.pins_all, trial.place = trial.place is not None, place
    return unpinned if trial.pins_all else unpinned[-1:]


def _place_of(cause: Any) -> Hashable:
    stack = getattr(cause, "real_stack", None) or ()
    return type(cause), getattr(cause, "gb_type", ""), *((f.filename, f.lineno) for f in stack)
