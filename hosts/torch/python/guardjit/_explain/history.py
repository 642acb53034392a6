"""Keeps a log of each frame that Dynamo compiles with our guards."""

import contextlib
import inspect
import threading
import time
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any

import torch
from torch._dynamo import convert_frame, exc
from torch._dynamo.resume_execution import ContinueExecutionCache
from torch._dynamo.symbolic_convert import InstructionTranslatorBase
from torch._dynamo.utils import ExactWeakKeyDictionary, _get_error_on_graph_break
from torch._guards import CompileContext, TracingContext

from .. import _failures, _ownership
from .._C import Entry, frame_log
from .._compat import patching, regions
from .._compat.versions import skip_reason
from .._core import Comparison, FunctionLog, Line, Outcome, after_break, error_summary
from .._overview import Logs, note_miss
from .comparing import compare, oldest_first
from .lines import call_site, make_line, short_name, stack_lines

# A function may have very many entries that share a graph, and each compile would pay for them all.
_MAX_COMPARED = 64
_TOTALS = ("reused_graphs", "saved_entries", "unsaved_entries", "loaded_entries")
_INCOMPLETE = "the report of recompiles is incomplete"
_FORWARDS_ALL = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS


class _History:
    def __init__(self) -> None:
        # For each code object, by region: its log, and the name of what it first ran.
        self.by_code = ExactWeakKeyDictionary()
        self.logs = Logs()
        self.totals = dict.fromkeys(_TOTALS, 0)
        # torch._dynamo.reset() forgets this code object with all the others.
        self.mark = compile("", "<guardjit>", "exec")
        convert_frame.input_codes.add(self.mark)


class _State(threading.local):
    # Of the compile under way.
    log: FunctionLog | None = None
    same_graph_as: str | None = None
    is_private = False


_state = _State()
_history = _History()


def _current() -> _History:
    global _history
    if _history.mark not in convert_frame.input_codes:
        _history = _History()
    return _history


def logs() -> Logs:
    """Those since Dynamo was last reset."""
    with convert_frame.compile_lock:
        return _current().logs


def totals() -> dict[str, int]:
    """Those counts of stats() that run from Dynamo's last reset."""
    return _current().totals


def find_log(code: CodeType, region: int) -> FunctionLog | None:
    by_region: dict[int, tuple[FunctionLog, str]] = _current().by_code.get(code) or {}
    return by_region[region][0] if region in by_region else None


def definition(code: CodeType, scope: dict[str, Any]) -> Line:
    """Of the user's function, where the frame is a decorator's wrapper or comes after a break."""
    name = short_name(code.co_qualname)
    held = [scope.get(variable) for variable in code.co_freevars]
    wrapped: list[Any] = [f for f in held if inspect.isroutine(f) or isinstance(f, torch.nn.Module)]
    if resumed := ContinueExecutionCache.generated_code_metadata.get(code):
        name = after_break(short_name(resumed.code.co_qualname), code.co_firstlineno)
    elif code.co_flags & _FORWARDS_ALL == _FORWARDS_ALL and len(wrapped) == 1:
        is_module = isinstance(wrapped[0], torch.nn.Module)
        function = inspect.unwrap(type(wrapped[0]).forward if is_module else wrapped[0])
        if inner := getattr(function, "__code__", None):
            code, name = inner, f"{short_name(inner.co_qualname)} via {code.co_name}"
    return make_line(code.co_filename, code.co_firstlineno, name)


def _log_for(code: CodeType, scope: dict[str, Any]) -> FunctionLog:
    history, line = _current(), definition(code, scope)
    if _state.is_private:
        return frame_log(line)
    if code not in history.by_code:
        history.by_code[code] = {}
    by_region, region = history.by_code[code], regions.current()
    if region not in by_region:
        by_region[region] = frame_log(line), line.function
        history.logs.add(by_region[region][0])
    log: FunctionLog
    log, first = by_region[region]
    # Dynamo has one cache for a wrapper's code, whatever it wraps.
    if first != line.function:
        log.rename(f"{first} and others")
    note_miss(log)
    return log


@contextlib.contextmanager
def privately() -> Iterator[None]:
    """Keeps what this thread compiles meanwhile out of the report."""
    outer, _state.is_private = _state.is_private, True
    try:
        yield
    finally:
        _state.is_private = outer


def note_entry(
    entry: Entry | None, compile_id: str, shape_env: Any, same_graph_as: str | None = None
) -> None:
    """`same_graph_as` is the id of the earlier compile whose graph this one gave, if any."""
    if not (log := _state.log):
        return
    _state.same_graph_as = same_graph_as
    with _failures.tolerated(_INCOMPLETE):
        if entry:
            log.add_entry(entry, compile_id)
        fixed = [symbol for symbol, value in shape_env.replacements.items() if value.is_number]
        sources = [source for s in fixed for source in shape_env.var_to_sources.get(s, ())]
        log.note_exact([source.name for source in sources])


@patching.always(InstructionTranslatorBase, "log_graph_break")
def _log_break(original: Any, self: Any, code_options: Any, reason: str, exc: Any) -> None:
    with _failures.tolerated(_INCOMPLETE):
        if _state.log:
            _note_break(_state.log, self, reason, exc)
    original(self, code_options, reason, exc)


def _note_break(log: FunctionLog, tracer: Any, reason: str, error: Any) -> None:
    if error.logged:
        return
    stack = getattr(error, "real_stack", None) or TracingContext.extract_stack()
    stack = stack or [tracer.frame_summary()]
    # With nested graph breaks, the tracer is the callee's, and no other frame will meet the break.
    depth = 0 if tracer.parent else len(stack) - 1
    compile_id = str(CompileContext.current_compile_id())
    log.note_break(compile_id, stack_lines(stack), _failures.printable(reason), depth)


def note_loaded(given: dict[str, Any], entry: Entry) -> None:
    totals()["loaded_entries"] += 1
    with _failures.tolerated(_INCOMPLETE):
        log = _log_for(given["code"], _ownership.with_closure(given["locals"]))
        log.add_entry(entry, str(given["compile_id"]))
        log.count_loaded()


def note_unsaved(cause: str) -> None:
    totals()["unsaved_entries"] += 1
    if log := _state.log:
        log.note_unsaved(_failures.printable(cause))


def _is_limit(error: BaseException) -> bool:
    return isinstance(error, exc.FailOnRecompileLimitHit) or (
        getattr(error, "gb_type", None) == "Dynamo recompile limit exceeded"
    )


def _is_forgiven(error: BaseException) -> bool:
    """Whether Dynamo answers it by skipping the frame."""
    if isinstance(error, exc.UncapturedHigherOrderOpError) or _get_error_on_graph_break():
        return False
    suppresses = torch._dynamo.config.suppress_errors and isinstance(error, Exception)
    return suppresses or isinstance(error, exc.Unsupported | exc.UserError)


@contextlib.contextmanager
def logged(given: dict[str, Any], saved: list[Comparison]) -> Iterator[Callable[[Any], Any]]:
    """`given` has the arguments of Dynamo's compile, and `saved` the files that did not fit.

    This yields a function for the compile's result.
    """
    code, scope = given["code"], _ownership.with_closure(given["locals"])
    log, older = None, []
    with _failures.tolerated(_INCOMPLETE):
        log = _log_for(code, scope)
        entries = oldest_first(regions.missed(given))[-_MAX_COMPARED:]
        older = saved + compare(entries, scope, given["globals"], given["compiler_fn"])
    outcome, failure, is_skipped = Outcome.Compiled, "", False

    def note(result: Any) -> Any:
        nonlocal outcome, failure, is_skipped
        if result.guarded_code is None:
            outcome, failure = Outcome.Failed, skip_reason(result) or "Dynamo skipped it"
            is_skipped = result.apply_to_code
        return result

    outer = _state.log, _state.same_graph_as
    _state.log, _state.same_graph_as = log, None
    start = time.perf_counter()
    try:
        yield note
    except BaseException as error:
        outcome = Outcome.LimitHit if _is_limit(error) else Outcome.Failed
        if outcome is Outcome.Failed:
            failure = error_summary(_failures.printable(f"{type(error).__name__}: {error}"))
            is_skipped = not given["one_graph"] and _is_forgiven(error)
        raise
    finally:
        same_graph_as = _state.same_graph_as if outcome is Outcome.Compiled else None
        _state.log, _state.same_graph_as = outer
        seconds = time.perf_counter() - start
        if log:
            with _failures.tolerated(_INCOMPLETE):
                failure = _failures.printable(failure)
                if is_skipped:
                    failure = log.skip_reason = f"runs eagerly from now on: {failure}"
                name, site = str(given["compile_id"]), call_site()
                log.add_compile(name, outcome, start, seconds, failure, older, site, same_graph_as)
