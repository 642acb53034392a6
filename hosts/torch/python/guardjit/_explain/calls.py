"""Judges a call without making it."""

import functools
import inspect
from types import CodeType, FunctionType, MethodType
from typing import Any

import torch
from torch._dynamo.convert_frame import compile_lock
from torch._dynamo.eval_frame import OptimizedModule
from torch._dynamo.resume_execution import ContinueExecutionCache

from .._C import frame_log, is_wrapper
from .._call.wrappers import variable_of
from .._compat import regions
from .._core import Comparison, Explanation, after_break, bind
from . import history
from .comparing import compare, oldest_first
from .lines import call_site

_MODULE_CALLS = (torch.nn.Module._wrapped_call_impl, torch.nn.Module._call_impl)


def explain(compiled: Any, /, *args: Any, **kwargs: Any) -> Explanation:
    """Whether `compiled(*args, **kwargs)` would hit, and why not. It compiles and runs nothing."""
    # Dynamo frees cache entries under this lock, even while Python refers to them.
    with compile_lock:
        return _judge(_FollowedCall(compiled, args, kwargs))


def _judge(call: "_FollowedCall") -> Explanation:
    code, scope = call.function.__code__, call.scope()
    region = regions.of_context(call.context)
    cached = regions.searched(code, region)
    entries = compare(oldest_first(cached), scope, call.function.__globals__, call.context.callback)

    fitting = {entry.entry: entry for entry in entries if entry.fits}
    if hits := [e for e in cached if str(e.compile_id) in fitting]:
        cached = [_chosen(hits)]
        entries = [fitting[str(cached[0].compile_id)]]
    defined = history.definition(code, scope)
    log = history.find_log(code, region) or frame_log(defined)
    if log.skip_reason:
        entries = [Comparison.skipped(entries[-1].entry if entries else "", log.skip_reason)]
    later = _later_frames(code, defined.function, cached)
    return log.explain(entries, call_site(), [*call.hooks, *later])


def _chosen(hits: list[Any]) -> Any:
    """The entry that would run. Ours come first, and their table decides among them."""
    ours = {e.guard_manager.entry: e for e in hits if getattr(e.guard_manager, "entry", None)}
    tables = [e.guard_manager.table for e in ours.values() if e.guard_manager.table]
    return ours.get(tables[0].best(list(ours)), hits[0]) if tables else hits[0]


def _later_frames(code: CodeType, name: str, cached: list[Any]) -> list[str]:
    breaks = [getattr(e.guard_manager, "graph_break", None) for e in cached]
    if all(stack == () for stack in breaks):
        return []
    # A break in a callee makes that a frame of its own.
    callees = [callee for stack in breaks for callee in (stack or ())[1:]]
    resumes = (ContinueExecutionCache.cache.get(code) or {}).values()
    lines = sorted({resume.co_firstlineno for resume in resumes})
    later = [*dict.fromkeys(callees), *(after_break(name, line) for line in lines)]
    return later or ([f"the rest of {name}"] if any(breaks) else [])


class _FollowedCall:
    """Follows a call through Dynamo's wrapper, to the first frame that it would look up."""

    def __init__(self, target: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.args, self.kwargs = args, kwargs
        self.context: Any = None
        self.hooks: list[str] = []
        given = target
        while not isinstance(target, FunctionType) or is_wrapper(target):
            if (target := self._step(target)) is None:
                break
        if target is None or self.context is None:
            raise TypeError(
                f"explain() needs what torch.compile or guardjit.compile returned, "
                f"not a {type(given).__name__}"
            )
        self.function: FunctionType = target

    def _step(self, target: Any) -> Any:
        if isinstance(target, FunctionType):
            self.context = variable_of(target, "self")
            return variable_of(target, "fn")
        if isinstance(target, functools.partial):
            self.args, self.kwargs = (*target.args, *self.args), {**target.keywords, **self.kwargs}
            return target.func
        if isinstance(target, OptimizedModule):
            return vars(target).get("_forward", target.forward)
        if not isinstance(target, MethodType):
            method = inspect.getattr_static(type(target), "__call__", None)
            return MethodType(method, target) if isinstance(method, FunctionType) else None
        module: Any = target.__self__
        if target.__func__ not in _MODULE_CALLS:
            self.args = (module, *self.args)
            return target.__func__
        if self.context is None:
            return module._compiled_call_impl or module.forward
        for hook in (*module._forward_pre_hooks.values(), *module._forward_hooks.values()):
            self.hooks.append(f"the hook {getattr(hook, '__name__', type(hook).__name__)}")
        return module.forward

    def scope(self) -> dict[str, Any]:
        """The frame's variables as it starts. Raises TypeError if the call would."""
        scope = bind(self.function, tuple(self.kwargs), (*self.args, *self.kwargs.values()))
        if scope is None:
            parameters = inspect.signature(self.function, follow_wrapped=False)
            raise TypeError(f"the arguments do not fit {self.function.__qualname__}{parameters}")
        return scope
