"""Calls of functions under functools.cache and lru_cache. Dynamo traces the body, and no cache.

Here the cache's answer is an input of the trace, like the value of a global, and a guard asks the
cache again. If there is no answer yet, the function is run while Dynamo traces, provided that it
would give the same result at its real place in the call. Otherwise its body is traced.
"""

import contextlib
import dataclasses
import functools
import gc
import itertools
import re
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, NoReturn

import torch
from torch._dynamo import convert_frame, exc
from torch._dynamo import symbolic_convert as convert
from torch._dynamo import variables as vt
from torch._dynamo.guards import GuardBuilder
from torch._dynamo.side_effects import SideEffects
from torch._dynamo.source import AttrSource
from torch._dynamo.utils import ExactWeakKeyDictionary
from torch._dynamo.variables import base, functions

from .._compat.patching import after, always, around, before, on_demand
from .._compat.versions import DunderDictVariable, as_if_not_compiling
from .cached_sources import CachedCall, guard_presence, is_literal, key_of, table_of
from .frame import own_attributes
from .reads import Reads
from .variables import fake_of, guard, is_guardable, leads_to, untraceable

_Cached = functools._lru_cache_wrapper
# What these libraries cache is constant, and PyTorch relies on having it traced.
_TRACED = {"torch", "einops", *sys.stdlib_module_names}
_DRAWS = re.compile("rand|normal_?$|uniform|bernoulli|multinomial|poisson|exponential|dropout")
# For the code of each compiled frame, its calls whose function a guard may run.
_sites = ExactWeakKeyDictionary()


@around(functions.WrapperUserFunctionVariable, "call_function")
def _call_cached(
    reads: Reads, original: Any, variable: Any, tx: Any, args: Any, kwargs: Any
) -> Any:
    cached = variable.wrapper_obj
    trace_body = functools.partial(original, variable, tx, args, kwargs)
    # Saved guards are loaded by a Dynamo that does not know our source.
    if type(cached) is not _Cached or tx.output.package:
        return trace_body()
    if str(cached.__module__).partition(".")[0] in _TRACED or cached.cache_info().maxsize == 0:
        return trace_body()
    return _CallSite(reads, tx, variable, args, kwargs, trace_body).result()


# What the trace has changed. None of it has happened yet to the real objects.


def _is_outside(variable: Any) -> bool:
    kinds = (base.AttributeMutationExisting, base.ValueMutationExisting)
    return isinstance(variable.mutation_type, kinds)


@before(SideEffects, "mutation", "store_attr")
def _change(reads: Reads, _: Any, variable: Any, *__: Any, **___: Any) -> None:
    reads.changes += _is_outside(variable)


@after(SideEffects, "has_pending_mutation_of_attr", "load_attr", is_on_demand=True)
def _read_change(reads: Reads, found: Any, _: Any, variable: Any, *__: Any, **___: Any) -> None:
    reads.changes_read += found is not False and _is_outside(variable)


@before(convert.InstructionTranslatorBase, "push", is_on_demand=True)
def _handle(reads: Reads, _: Any, variable: Any) -> None:
    if reads.handled is not None:
        reads.handled.append(variable)


def _writes_to(variable: Any) -> int:
    """How often the graph has written to the memory of a tensor."""
    fake = fake_of(variable)
    return 0 if fake is None or fake.is_inference() else int(fake._version)


class _Body(NamedTuple):
    """The trace of a function's body."""

    result: Any
    nodes: list[Any]
    # Whether it changes something outside itself, or draws random numbers.
    has_effects: bool
    sees_changes: bool


class _UnknownError(Exception):
    """A guard could not make this call."""


class _CallSite:
    def __init__(
        self,
        reads: Reads,
        tx: Any,
        variable: Any,
        args: list[Any],
        kwargs: dict[str, Any],
        trace_body: Callable[[], Any],
    ) -> None:
        self._reads, self._tx, self._graph = reads, tx, tx.output
        self._variable, self._cached = variable, variable.wrapper_obj
        self._args, self._kwargs = [*variable.self_args(), *args], kwargs
        self._arguments = [*self._args, *kwargs.values()]
        self._trace_body = trace_body
        self._speculations = tx.speculation_log.index

    def result(self) -> Any:
        try:
            source = self._source()
            args = [self._argument(a)[1] for a in self._args]
            kwargs = {name: self._argument(a)[1] for name, a in self._kwargs.items()}
            key = key_of(self._cached, args, kwargs)
            is_hit = key in table_of(self._cached)
        except (_UnknownError, TypeError):
            return self._keep(self._trace())

        run = functools.partial(self._cached, *args, **kwargs)
        if not is_hit and (traced := self._fill(source, run)) is not None:
            return traced

        if self._site(source) in self._runnable_sites():
            source = dataclasses.replace(source, may_run=True)
        source = self._reads.cached_calls.setdefault(source.name, source)
        if not source.may_run and not source.sources:
            guard(source.base, GuardBuilder.ID_MATCH)
            self._reads.later.append(functools.partial(guard_presence, self._cached, key))
        guard(source.base, GuardBuilder.TYPE_MATCH)
        # An unused result is asked for all the same, so that the function runs when eager's would.
        guard(source, GuardBuilder.TYPE_MATCH)
        return vt.VariableTracker.build(self._tx, run(), source)

    def _fill(self, source: CachedCall, run: Callable[[], object]) -> Any:
        """Puts an answer into the cache, or else returns the traced result of the body."""
        if source.may_run:
            seen = list(self._outside_state())
            if not _run_now(run):
                return self._trace_body()
            if any(a is not b for a, b in itertools.zip_longest(seen, self._outside_state())):
                self._restart()
            return None

        body = self._trace()
        fits_a_guard = not body.sees_changes and (not body.nodes or self._has_first_modes())
        # Where no guard may run the function, each new argument would cost a compile.
        is_wanted = body.has_effects or fits_a_guard or not (body.sees_changes or source.sources)
        if not (is_wanted and self._may_fill() and _run_now(run)):
            return self._keep(body)
        if fits_a_guard:
            self._runnable_sites().add(self._site(source))
        if body.has_effects or (body.nodes and not self._graph.is_root_tracer()):
            self._restart()
        self._discard(body)
        return None

    def _site(self, source: CachedCall) -> object:
        return id(self._tx.f_code), self._tx.instruction_pointer, source.name

    def _runnable_sites(self) -> set[object]:
        """The calls in this frame's traces whose body was found fit for a guard to run.

        A later compile finds the answer cached, and so does not see the body.
        """
        code = self._graph.root_tx.f_code
        if code not in _sites:
            _sites[code] = set()
        sites: set[object] = _sites[code]
        return sites

    # The call, as a guard makes it.

    def _source(self) -> CachedCall:
        callee = self._variable.source
        if not is_guardable(callee):
            raise _UnknownError
        # For a method, Dynamo's source is that of the bound method.
        paths = (callee, AttrSource(callee, "__func__"))
        if not (callee := next((p for p in paths if leads_to(self._graph, p, self._cached)), None)):
            raise _UnknownError
        args = [self._argument(a)[0] for a in self._args]
        kwargs = {name: self._argument(a)[0] for name, a in self._kwargs.items()}
        is_at_start = not self._changes() and self._has_first_modes()
        return CachedCall.of(callee, args, kwargs, is_at_start and self._may_fill())

    def _argument(self, variable: Any) -> tuple[Any, Any]:
        """How a guard gets the argument (a source or a literal), and its value now."""
        if not variable.is_realized() and variable.source:
            source, value = variable.source, variable.original_value()
        else:
            source, value, _ = self._reads.input_of(variable) or (None, None, None)
        # A number keeps its source, as it may vary.
        is_fixed = is_literal(value) and type(value) not in (int, float)
        if not is_fixed and is_guardable(source) and leads_to(self._graph, source, value):
            return source, value
        if variable.is_python_constant() and is_literal(value := variable.as_python_constant()):
            return value, value
        raise _UnknownError

    # Whether the function can run ahead of the call.

    def _may_fill(self) -> bool:
        info = self._cached.cache_info()
        return not (
            self._tx.symbolic_torch_function_state.mode_stack
            or torch._C._functorch.peek_interpreter_stack()
            # Work on tensors belongs in the graph, and they are seldom the same ones twice.
            or any(map(_is_tensor, self._arguments))
            # A new answer would push out one that the trace may hold.
            or info.currsize == info.maxsize
        )

    def _changes(self) -> int:
        tensors = self._reads.tensors.values()
        return self._reads.changes + sum(_writes_to(item.variable) for item in tensors)

    def _has_first_modes(self) -> bool:
        """Whether the grad mode and autocast are as the frame began, which is when guards run."""
        now: dict[str, Any] = {}
        self._graph.save_global_state(now)
        first = self._graph.tracing_context.global_context.global_state
        return all(now[name][1] == first[name][1] for name in now)

    def _outside_state(self) -> Iterator[object]:
        """Everything held by the objects that the trace has met, to see if a run changes it."""
        met = [item.value for item in self._reads.inputs.values()]
        for value in [self._graph.global_scope, *self._graph.side_effects.keepalive, *met]:
            if type(value) is not _Cached:
                yield from own_attributes(value).values()
                yield from gc.get_referents(value)

    # The body.

    def _trace(self) -> _Body:
        reads, graph = self._reads, self._graph
        last = next(iter(reversed(graph.graph.nodes)), None)
        effects, changes_read = (self._changes(), len(graph.random_calls)), reads.changes_read
        outer, reads.handled = reads.handled, []
        try:
            with on_demand() if outer is None else contextlib.nullcontext():
                result = self._trace_body()
        finally:
            handled, reads.handled = reads.handled, outer
            if outer is not None:
                outer += handled

        added = itertools.takewhile(lambda node: node is not last, reversed(graph.graph.nodes))
        nodes = [node for node in added if node.op in ("call_function", "call_method")]
        has_effects = effects != (self._changes(), len(graph.random_calls))
        # The hook on reads of attributes does not see those that go through `__dict__`.
        changed = [isinstance(v.unwrap(), DunderDictVariable) for v in handled if v]
        vt.VariableTracker.visit(lambda part: changed.append(self._is_changed(part)), handled)
        return _Body(
            result,
            nodes,
            has_effects or any(map(_draws, nodes)),
            changes_read != reads.changes_read or any(changed),
        )

    def _is_changed(self, variable: Any) -> bool:
        if not variable.is_realized():
            return False
        if isinstance(variable, vt.TensorVariable):
            return bool(variable.source and _writes_to(variable))
        kind = variable.mutation_type
        return isinstance(kind, base.ValueMutationExisting) and kind.is_modified

    def _keep(self, body: _Body) -> Any:
        # With a tensor or a new object as its key, each eager call misses and runs the body too.
        if body.has_effects and not any(_is_tensor(a) or _is_new_key(a) for a in self._arguments):
            explanation = "A cached function has effects, and a guard cannot ask its cache."
            untraceable(self._cached.__qualname__, explanation)
        return body.result

    def _discard(self, body: _Body) -> None:
        """Undoes the trace of the body. After a restart, the cache answers and it is skipped."""
        log = self._tx.speculation_log
        log.index = self._speculations
        del log.entries[log.index :]
        for node in body.nodes:
            if not node.users and isinstance(node.meta.get("example_value"), torch.Tensor):
                self._graph.remove_node(node)

    def _restart(self) -> NoReturn:
        """Begins the trace again, as the function has changed what the trace knows."""
        self._tx.speculation_log.clear()
        raise exc.SpeculationRestartAnalysis(restart_reason="a cached function has been run")


def _draws(node: Any) -> bool:
    return bool(_DRAWS.match(str(getattr(node.target, "__name__", node.target))))


def _is_new_key(variable: Any) -> bool:
    """Whether the trace made this object, and it is equal only to itself."""
    is_new = variable.is_realized() and isinstance(
        variable.mutation_type, base.AttributeMutationNew
    )
    return is_new and variable.python_type().__hash__ is object.__hash__


def _is_tensor(variable: Any) -> bool:
    # To realize a lazy variable would guard it.
    if not variable.is_realized():
        return bool(variable.source) and isinstance(variable.original_value(), torch.Tensor)
    return bool(variable.is_tensor())


# Running a cached function while Dynamo traces.


class _Generators(threading.local):
    """The states that a cached function left PyTorch's random generators in."""

    def __init__(self) -> None:
        self.states: dict[Any, torch.Tensor] = {}


_generators = _Generators()


def _run_now(run: Callable[[], object]) -> bool:
    """Returns False if the function raises, which the trace of its body will show again."""
    with as_if_not_compiling():
        try:
            run()
        except Exception:
            return False
    for module in (torch, torch.cuda) if torch.cuda.is_initialized() else (torch,):
        _generators.states[module] = module.get_rng_state()
    return True


@always(convert_frame, "trace_frame")
def _keep_draws(original: Any, *args: Any, **kwargs: Any) -> Any:
    # Dynamo rewinds the generators after a trace, so the program would draw those numbers again.
    try:
        return original(*args, **kwargs)
    finally:
        while _generators.states:
            module, state = _generators.states.popitem()
            module.set_rng_state(state)
