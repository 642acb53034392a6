"""Takes over each frame that Dynamo compiles for us: its trace, its guards and then its code."""

import contextlib
import functools
import inspect
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from types import CodeType
from typing import Any

import torch
from torch._C._dynamo.eval_frame import code_framelocals_names
from torch._dynamo import convert_frame, guards
from torch._dynamo.guards import CheckFunctionManager
from torch._dynamo.types import wrap_guarded_code
from torch._guards import CompileContext

from . import _C, _core, _failures, _ownership
from ._call import wrappers
from ._call.routes import RouteBuilder, make_plan
from ._compat import patching, regions
from ._compat.collector import importing, without_collections
from ._compat.names import missing_names
from ._compat.patching import hide_from_dynamo
from ._compat.support import describe_missing
from ._compat.trials import failed_trials
from ._compat.versions import LOOSENS_AND_SAVES
from ._errors import UnsupportedError
from ._explain import history
from ._guards import lifetimes
from ._guards.entries import Guards
from ._guards.recording import Tree, TreeRecorder, census
from ._guards.translate import Translator
from ._saved import entries as saved
from ._saved import folder


class _State:
    # Once guardjit.compile has been called, its result may compile a frame at any later time.
    expects_our_backends = False
    is_hooked = False
    # Hooking and recording both patch classes, so one thread does either at a time.
    lock = threading.RLock()


def enable(cache_dir: str | os.PathLike[str] | None = None) -> AbstractContextManager[object]:
    """Takes over the guards and the calls of whatever torch.compile compiles from now on.

    Entries are saved in `cache_dir`, or else in $GUARDJIT_CACHE_DIR, and a later process loads them
    from there. A folder that other users can write to raises ValueError.

    As a context manager, it goes back to how things were at the end of the block. If PyTorch lacks
    a name that guardjit relies on, it raises UnsupportedError and changes nothing.
    """
    with contextlib.ExitStack() as undo:
        undo.callback(folder.choose, folder.choose(cache_dir))
        undo.callback(set_enabled, _ownership.enabled)
        folder.current()
        set_enabled(True)
        return undo.pop_all()


def disable() -> None:
    """Leaves later compiles to Dynamo. Entries that exist keep their guards and their call path."""
    folder.choose(None)
    set_enabled(False)


def set_enabled(enabled: bool) -> None:
    with _State.lock:
        _set_hooks(enabled or _State.expects_our_backends)
        _ownership.enabled = enabled


def expect_our_backends() -> None:
    folder.current()
    with _State.lock:
        _set_hooks(True)
        _State.expects_our_backends = True


def _set_hooks(wanted: bool) -> None:
    if wanted and not _State.is_hooked:
        with importing():
            missing = [*missing_names(), *patching.missing_targets(), *failed_trials()]
        if missing:
            raise UnsupportedError(describe_missing(missing))
        patching.install()
        wrappers.take_over_calls()
        _warn_of_missing_parts()
    elif not wanted:
        patching.uninstall()
    _State.is_hooked = wanted


@functools.cache
def _warn_of_missing_parts() -> None:
    if not LOOSENS_AND_SAVES:
        _failures.log.warning(
            "with PyTorch %s, needless recompiles are not cured and entries are not saved."
            " Both need 2.13 or later.",
            torch.__version__,
        )


hide_from_dynamo(enable, disable, set_enabled, expect_our_backends)


def _without_our_guards(code: CodeType) -> str:
    return f"{code.co_qualname} keeps Dynamo's guards, and gets none of ours"


@contextlib.contextmanager
def _room_for_hooks() -> Iterator[None]:
    """Raises the recursion limit, so that our hooks do not limit how deeply Dynamo inlines."""
    frames = min(sys.getrecursionlimit(), 1 << 20)
    _C.allow_recursion(frames)
    try:
        yield
    finally:
        _C.allow_recursion(-frames)


_signature = functools.lru_cache(maxsize=1)(inspect.signature)


@patching.always(convert_frame, "_compile")
def _compile_frame(original: Any, *args: Any, skip: int = 0, **kwargs: Any) -> Any:
    # Dynamo's logs leave out `skip` callers, to which this hook, its wrapper and _trace add three.
    run = functools.partial(original, *args, skip=skip + 3, **kwargs)
    given = _signature(original).bind(*args, **kwargs).arguments
    if given["export"] or not _ownership.owns(given["compiler_fn"]):
        return run()
    _C.adopt_caller()
    lifetimes.take_over_resets()
    with _ownership.attempt(given) as attempt, saved.taking_part(attempt):
        with without_collections():
            loaded = saved.load(attempt)
        return wrap_guarded_code(loaded) if loaded else _trace(attempt, run)


def _trace(attempt: _ownership.Attempt, run: Callable[[], Any]) -> Any:
    given, misfits = attempt.given, attempt.saving.misfits if attempt.saving else []
    with history.logged(given, misfits) as note, _room_for_hooks():
        try:
            return note(run())
        except _failures.Abandon as abandoned:
            _failures.warn(_without_our_guards(given["code"]), abandoned.args[0])
        # A trace that our hooks have half changed cannot go on, so Dynamo starts again alone.
        attempt.is_abandoned, attempt.same_graph_as = True, None
        return note(run())


@patching.always(CheckFunctionManager, "__init__")
def _build_guards(
    original: Any, self: Any, f_code: CodeType, output_graph: Any, *args: Any, **kwargs: Any
) -> None:
    # Guards that are built ahead of time, or loaded from a package, have no real frame.
    has_frame = _ownership.current_attempt() and not output_graph.skip_guards_check
    if not has_frame or not _ownership.is_ours(output_graph):
        if output_graph.skip_guards_check:
            cause = _core.Error(
                "guardjit sees no trace of them. `cache_dir` saves entries with ours"
            )
            _failures.warn("entries that PyTorch's precompile loads keep Dynamo's guards", cause)
        original(self, f_code, output_graph, *args, **kwargs)
        return
    lifelines = lifetimes.watch_deaths(self)
    older = regions.as_list(args[0] if args else kwargs.get("cache_entries"))
    # The recorded tree is large and brief. If it survived collections, a full one would follow.
    with without_collections():
        recorder = TreeRecorder()
        with _State.lock, recorder.listening():
            original(self, f_code, output_graph, *args, **kwargs)
        self.guard_manager.lifelines = lifelines
        _take_over(self.guard_manager, f_code, recorder.tree, output_graph, older)
        del recorder


@patching.always(guards, "profile_guard_manager", when=hasattr(guards, "profile_guard_manager"))
def _time_stock_tree(original: Any, root: Any, scope: dict[str, Any], *args: Any) -> Any:
    """Dynamo flushes the processor's caches to log how many µs its tree takes when cold.

    That is most of a small function's compile. We do not run that tree, so a warm figure will do.
    """
    if not (attempt := _ownership.current_attempt()) or attempt.is_abandoned:
        return original(root, scope, *args)
    start = time.perf_counter()
    root.check(scope)
    return (time.perf_counter() - start) * 1e6


def _take_over(
    wrapper: Any, code: CodeType, tree: Tree | None, graph: Any, older: list[Any]
) -> None:
    compile_id = str(CompileContext.current_compile_id())
    managers, total = census(wrapper.root)
    entry, route, fallbacks = None, None, total
    with _failures.tolerated(_without_our_guards(code)):
        if not tree or (len(tree.nodes), tree.leaf_total()) != (managers, total):
            raise _core.Error("the recorded guards differ from Dynamo's tree")
        entry, route, fallbacks = _translate(wrapper, code, tree, graph, older)
    patching.take_reads(graph)
    Guards.adopt(wrapper, f"{code.co_qualname} [{compile_id}]", entry, total, fallbacks)
    wrapper.route = route
    reason = graph.compile_subgraph_reason
    if reason.graph_break:
        wrapper.graph_break = tuple(frame.name for frame in reason.user_stack) or (code.co_name,)
    attempt = _ownership.current_attempt()
    same_graph_as = attempt.same_graph_as if attempt else None
    history.note_entry(entry, compile_id, graph.shape_env, same_graph_as)


def _translate(
    wrapper: Any, code: CodeType, tree: Tree, graph: Any, older: list[Any]
) -> tuple[_C.Entry, RouteBuilder, int]:
    """Returns the entry, its route, and how many of its guards still run Dynamo's code."""
    scope = _ownership.with_closure(graph.local_scope)
    builder = _C.Builder(scope, (*code_framelocals_names(code), _core.CLOSURE))
    # The user's torch function modes and subclasses must not see our own reads of tensors.
    with torch._C.DisableTorchFunction():
        translator = Translator(tree, builder, {**wrapper.closure_vars, **wrapper.global_scope})
        translator.translate()
        plan = make_plan(translator, graph)
    saved.note_guards(graph, builder, translator.fallbacks)
    route = RouteBuilder(
        _ownership.users_backend(graph.compiler_fn), code, graph.global_scope, plan
    )
    wrapper.excuses = translator.open_facts.reasons
    entries = [getattr(e.guard_manager, "entry", None) for e in older]
    entry = builder.finish([e for e in entries if e])
    entry.expect_globals(code, graph.global_scope)
    if reason := entry.explain(scope):
        raise _core.Error(f"the guards fail on their own frame: {reason}")
    entry.time_guards(scope)
    return entry, route, translator.fallbacks


@patching.always(guards, "recompilation_reason_for_no_tensor_aliasing_guard")
def _name_duplicates(original: Any, wrapper: Any, scope: dict[str, Any]) -> Any:
    # Dynamo fetches every tensor again. For a missing key that raises, or fills a defaultdict.
    entry, values = getattr(wrapper, "entry", None), _ownership.with_closure(scope["L"])
    if not entry or entry.fails_only_on_tensors(values):
        # What has taken a tensor's place may lack its attributes, such as `grad`.
        with contextlib.suppress(AttributeError):
            return original(wrapper, scope)
    return ["Duplicate tensors found"]


@patching.always(convert_frame, "wrap_guarded_code")
def _finish_entry(original: Any, guarded: Any) -> Any:
    # This is Dynamo's last step before it makes the cache entry.
    route = vars(guarded.guard_manager).pop("route", None)
    saved.save(guarded.code, guarded.guard_manager, route and route.plan)
    if route:
        guarded.code = route.finish(guarded.code, guarded.guard_manager)
    return original(guarded)


# This imports the modules that have hooks, while loading this part can still report what they lack.
patching.hooks()
