"""Takes over each frame's guards as Dynamo finishes building them."""

import functools
import logging
import threading
from types import CodeType
from typing import Any

from torch._C._dynamo.eval_frame import code_framelocals_names
from torch._dynamo import convert_frame
from torch._dynamo.guards import CheckFunctionManager
from torch._dynamo.types import GuardedCode
from torch._guards import CompileContext

from . import _history, _lifetimes, _ownership, _patching, _tracer_hooks  # noqa: F401 - its hooks
from ._C import Builder, Entry, Error
from ._entries import Guards
from ._plans import Plan
from ._recording import Recorder, Tree, census
from ._translate import Translator

log = logging.getLogger("guardjit")


class _State:
    # A guardjit.compile may compile a frame at any later time.
    has_compiled = False
    stock_init: Any = None
    # Recording patches classes, so one thread does it at a time.
    lock = threading.RLock()


def enable() -> None:
    """Takes over the guards of whatever torch.compile compiles from now on."""
    _ownership.enabled = True
    _update_hook()


def disable() -> None:
    """Leaves later compiles to Dynamo. Entries that exist keep their guards."""
    _ownership.enabled = False
    _update_hook()


def expect_our_backends() -> None:
    with _State.lock:
        if not _State.has_compiled:
            _State.has_compiled = True
            convert_frame.GuardedCode = _guarded_code  # type: ignore[assignment, misc]
    _update_hook()


def _update_hook() -> None:
    cls: Any = CheckFunctionManager
    with _State.lock:
        wanted = _ownership.enabled or _State.has_compiled
        if wanted and not _State.stock_init:
            _State.stock_init, cls.__init__ = cls.__init__, _hooked(cls.__init__)
            _patching.install()
        elif _State.stock_init and not wanted:
            cls.__init__, _State.stock_init = _State.stock_init, None
            _patching.uninstall()


def _hooked(stock_init: Any) -> Any:
    @functools.wraps(stock_init)
    def init(self: Any, f_code: CodeType, output_graph: Any, *args: Any, **kwargs: Any) -> None:
        # Guards loaded from a saved package come without a real frame to lower them against.
        if not _ownership.is_ours(output_graph) or output_graph.skip_guards_check:
            stock_init(self, f_code, output_graph, *args, **kwargs)
            return
        recorder = Recorder()
        _lifetimes.take_over_resets()
        lifelines = _lifetimes.watch_deaths(self)
        with _State.lock, recorder.listening():
            stock_init(self, f_code, output_graph, *args, **kwargs)
        self.guard_manager.lifelines = lifelines
        older = (args[0] if args else kwargs.get("cache_entries")) or []
        _take_over(self.guard_manager, f_code, recorder.tree, output_graph, older)

    return init


def _take_over(
    wrapper: Any, code: CodeType, tree: Tree | None, graph: Any, older: list[Any]
) -> None:
    compile_id = str(CompileContext.current_compile_id())
    function = f"{code.co_qualname} [{compile_id}]"
    managers, total = census(wrapper.root)
    scope = graph.local_scope
    entry: Entry | None
    plan = None
    try:
        if not tree or (len(tree.nodes), tree.leaf_total()) != (managers, total):
            raise Error("the recorded guards differ from Dynamo's tree")
        builder = Builder(scope, tuple(code_framelocals_names(code)))
        translator = Translator(tree, builder, {**wrapper.closure_vars, **wrapper.global_scope})
        translator.translate()
        if backend := _ownership.our_backend(graph):
            plan = Plan.begin(translator, code, graph, backend)
        entries = [getattr(e.guard_manager, "entry", None) for e in older]
        entry = builder.finish([e for e in entries if e])
        entry.expect_globals(code, graph.global_scope)
        fallbacks = translator.fallbacks
        if reason := entry.explain(scope):
            raise Error(f"the guards fail on their own frame: {reason}")
        entry.time_guards(scope)
    except Error as error:
        log.warning("%s keeps Dynamo's guards, and gets none of ours: %s", function, error)
        entry, plan, fallbacks = None, None, total
    Guards.adopt(wrapper, function, entry, total, fallbacks)
    wrapper.plan = plan
    wrapper.symbols = plan.symbols if plan else None
    reason = getattr(graph, "compile_subgraph_reason", None)
    if reason and reason.graph_break:
        wrapper.graph_break = tuple(frame.name for frame in reason.user_stack) or (code.co_name,)
    _history.note_entry(entry, compile_id, graph.shape_env)


def _guarded_code(code: CodeType, guards: Any, *args: Any, **kwargs: Any) -> GuardedCode:
    """Dynamo's last step before it makes the cache entry."""
    if plan := vars(guards).pop("plan", None):
        code, guards.table, guards.call = plan.finish(code, guards.entry, guards.cross_check)
    return GuardedCode(code, guards, *args, **kwargs)
