"""What a compiled call costs on the user's own model, with its graphs and without."""

import contextlib
import dataclasses
import functools
import itertools
import math
import statistics
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from types import CodeType
from typing import Any

import torch
from torch._dynamo import guards as dynamo
from torch._dynamo.exc import BackendCompilerFailed
from torch.utils import _pytree as pytree

from . import _C, _core, _ownership, _takeover
from ._call import routes
from ._compat.patching import swapped
from ._compat.regions import HAS_REGIONS, compiled_codes
from ._compile import compile
from ._explain import history, stock
from ._guards import lifetimes
from ._overview import wait

Job = Callable[[], object]

# The safe settings that make Dynamo's own guards fastest.
_OPT_IN_FLAGS = {
    "use_recursive_dict_tags_for_guards": True,
    "use_lamba_guard_for_object_aliasing": True,
    "enable_cpp_symbolic_shape_guards": True,
}
ENGINES = ("stock", "stock, tuned", "enable", "compile", "compile, no ORC")


@dataclasses.dataclass(frozen=True)
class Timing:
    """Microseconds per call. Cold is after 96 MB of writes, as after a real forward pass.

    Only `whole_call` includes the graphs. It is NaN where that was not measured.
    """

    guards_warm: float
    guards_cold: float
    call_warm: float
    call_cold: float
    whole_call: float = math.nan


class Timings(dict[str, Timing]):
    """By engine. Prints as a table, with speed-ups over the first."""

    def __str__(self) -> str:
        baseline = dataclasses.astuple(next(iter(self.values())))
        titles = _TITLES[:-1] if math.isnan(baseline[-1]) else _TITLES
        rows = [f"{'us per call':16}" + "".join(f"{title:>20}" for title in titles)]
        for engine, timing in self.items():
            pairs = zip(dataclasses.astuple(timing), baseline, strict=True)
            cells = [pair for pair in pairs if not math.isnan(pair[0])]
            rows.append(f"{engine:16}" + "".join(f"{t:12.2f} {b / t:6.1f}x" for t, b in cells))
        return "\n".join(rows)


_TITLES = ("guards, warm", "guards, cold", "no graph, warm", "no graph, cold", "whole call")


def benchmark(
    model: Callable[..., Any],
    /,
    *args: Any,
    engines: Sequence[str] = ("stock", "enable", "compile"),
    compile_options: dict[str, Any] | None = None,
    **kwargs: Any,
) -> Timings:
    """Times `model(*args, **kwargs)`: its guards, the call without its graphs, and the whole call.

    The whole call uses Inductor, unless `compile_options` names another backend. For the other
    figures each graph runs once, and from then on returns those outputs. Anything that the model
    stores gets those stale values too, so give it a copy of state that you want to keep.
    """
    options = compile_options or {}
    stubbed = {name: value for name, value in options.items() if name != "backend"}
    timings = benchmark_calls(model, [(args, kwargs)], engines, stubbed)
    try:
        whole = {engine: _whole_call(engine, model, args, kwargs, options) for engine in engines}
    except BackendCompilerFailed as error:
        warnings.warn(f"the whole call was not timed: {error}", stacklevel=2)
        return timings
    return Timings({e: dataclasses.replace(t, whole_call=whole[e]) for e, t in timings.items()})


def benchmark_calls(
    model: Callable[..., Any],
    calls: Sequence[tuple[tuple[Any, ...], dict[str, Any]]],
    engines: Sequence[str],
    options: dict[str, Any],
) -> Timings:
    """The same for several calls, made in rotation."""
    if unknown := [engine for engine in engines if engine not in ENGINES]:
        raise ValueError(f"unknown engines {unknown}; choose from {ENGINES}")
    return Timings({engine: _measure(engine, model, calls, options) for engine in engines})


def _replaying_backend(graph: torch.fx.GraphModule, _examples: list[Any]) -> Callable[..., Any]:
    ready: list[Iterator[Any]] = []

    def replay(*inputs: Any) -> Any:
        if not ready:
            outputs = graph(*inputs)
            # Two sets, so that state which takes an output really changes on every call.
            other = pytree.tree_map_only(torch.Tensor, torch.clone, outputs)
            ready.append(itertools.cycle([outputs, other]))
        return next(ready[0])

    return replay


@contextlib.contextmanager
def _engine(engine: str) -> Iterator[Callable[..., Any]]:
    with contextlib.ExitStack() as undo:
        undo.enter_context(history.privately())
        undo.enter_context(stock.unlisted() if HAS_REGIONS else _caches_set_aside())
        undo.callback(_takeover.set_enabled, _ownership.enabled)
        _takeover.set_enabled(engine == "enable")
        if engine == "stock, tuned":
            undo.enter_context(torch._dynamo.config.patch(_OPT_IN_FLAGS))
        if engine.endswith("no ORC"):
            undo.callback(_core.set_orc_enabled, _core.set_orc_enabled(False))
        compiler = compile if engine.startswith("compile") else torch.compile
        yield functools.partial(compiler, isolate_recompiles=True) if HAS_REGIONS else compiler


@contextlib.contextmanager
def _caches_set_aside() -> Iterator[None]:
    """Where Dynamo has no regions, this keeps our compiles and the program's apart."""
    # To move a cache a second time puts it back.
    aside = [(code, code.replace()) for code in compiled_codes()]
    with contextlib.ExitStack() as undo, routes.without_tables():
        for code, owner in aside:
            _C.move_cache(code, owner)
            undo.callback(_C.move_cache, code, owner)
        try:
            yield
        finally:
            for code in compiled_codes():
                lifetimes.reset_code(code)


def _measure(engine: str, model: Any, calls: Any, options: dict[str, Any]) -> Timing:
    frames: list[tuple[CodeType, Any, dict[str, Any]]] = []

    def on_frame(guards: Any, scope: dict[str, Any], builder: Any) -> None:
        frames.append((builder.f_code, guards, dict(_ownership.with_closure(scope))))

    with (
        _engine(engine) as compiler,
        swapped(dynamo, "guard_manager_testing_hook_fn", on_frame),
    ):
        compiled = compiler(model, backend=_replaying_backend, **options)

        def call_all() -> None:
            for args, kwargs in calls:
                compiled(*args, **kwargs)

        for _ in range(max(32, 512 // len(calls))):
            call_all()
        wait()
        call_warm = _warm(call_all) / len(calls)
        turns = itertools.cycle(calls)
        call_cold = _cold(lambda: compiled(*(turn := next(turns))[0], **turn[1]))

        # For each function, its latest entry that still fits the frame which it was compiled for.
        latest = {
            id(code): (guards, scope) for code, guards, scope in frames if guards.check(scope)
        }
        checks = [(_check_of(guards), scope) for guards, scope in latest.values()]
        if not checks:
            raise RuntimeError("Dynamo compiled nothing whose guards still hold after the call")

        def check_all() -> None:
            for check, scope in checks:
                check(scope)

        for _ in range(32):
            check_all()
        wait()
        return Timing(_warm(check_all), _cold(check_all), call_warm, call_cold)


def _whole_call(engine: str, model: Any, args: Any, kwargs: Any, options: dict[str, Any]) -> float:
    with _engine(engine) as compiler:
        compiled = compiler(model, **options)
        for _ in range(2):
            _microseconds(lambda: compiled(*args, **kwargs), 3)
            wait()
        return _warm(lambda: compiled(*args, **kwargs), _wait_for_device)


def _check_of(guards: Any) -> Callable[[dict[str, Any]], object]:
    entry = getattr(guards, "entry", None)
    return entry.check if entry else guards.root.check  # type: ignore[no-any-return]


def _wait_for_device() -> None:
    """A call may only queue its kernels. Asking an unused GPU would start it."""
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()


def _microseconds(job: Job, repeats: int, finish: Job = lambda: None) -> float:
    finish()
    start = time.perf_counter_ns()
    for _ in range(repeats):
        job()
    finish()
    return (time.perf_counter_ns() - start) / repeats / 1e3


def _warm(job: Job, finish: Job = lambda: None) -> float:
    """The fastest of 25 batches of about 2 ms. A slower job gets a second, or three runs.

    Each batch is timed until `finish` returns.
    """
    each = _microseconds(job, 4, finish)
    batches = min(25, max(3, int(1e6 / each)))
    return min(_microseconds(job, max(1, int(2000 / each)), finish) for _ in range(batches))


def _cold(job: Job) -> float:
    """The median of 41 single calls."""
    ballast = torch.zeros(24 << 20, device="cpu")

    def once() -> float:
        ballast.add_(1)
        return _microseconds(job, 1)

    return statistics.median(once() for _ in range(41))
