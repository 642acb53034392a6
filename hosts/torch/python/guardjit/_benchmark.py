"""What a compiled call costs before any graph work, on the user's own model."""

import contextlib
import dataclasses
import itertools
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from types import CodeType
from typing import Any

import torch
from torch._dynamo import guards as dynamo
from torch.utils import _pytree as pytree

from . import _C, _ownership, _takeover
from ._compat.patching import swapped
from ._compile import compile
from ._guards.entries import wait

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
    """Microseconds per call. Cold is after 96 MB of writes, as after a real forward pass."""

    guards_warm: float
    guards_cold: float
    call_warm: float
    call_cold: float


class Timings(dict[str, Timing]):
    """By engine. Prints as a table, with speed-ups over the first."""

    def __str__(self) -> str:
        rows = [f"{'us per call':16}" + "".join(f"{title:>20}" for title in _TITLES)]
        baseline = dataclasses.astuple(next(iter(self.values())))
        for engine, timing in self.items():
            cells = zip(dataclasses.astuple(timing), baseline, strict=True)
            rows.append(f"{engine:16}" + "".join(f"{t:12.2f} {b / t:6.1f}x" for t, b in cells))
        return "\n".join(rows)


_TITLES = ("guards, warm", "guards, cold", "call, warm", "call, cold")


def benchmark(
    model: Callable[..., Any],
    /,
    *args: Any,
    engines: Sequence[str] = ("stock", "enable", "compile"),
    compile_options: dict[str, Any] | None = None,
    **kwargs: Any,
) -> Timings:
    """Times the guards, and the whole of `model(*args, **kwargs)` without its graphs.

    Each graph runs once, and from then on returns those outputs. Anything that the model stores
    gets those stale values too, so give it a copy of state that you want to keep.
    """
    return benchmark_calls(model, [(args, kwargs)], engines, compile_options or {})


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
        undo.callback(_takeover.set_enabled, _ownership.enabled)
        _takeover.set_enabled(engine == "enable")
        if engine == "stock, tuned":
            undo.enter_context(torch._dynamo.config.patch(_OPT_IN_FLAGS))
        if engine.endswith("no ORC"):
            undo.callback(_C.set_orc_enabled, _C.set_orc_enabled(False))
        yield compile if engine.startswith("compile") else torch.compile


def _measure(engine: str, model: Any, calls: Any, options: dict[str, Any]) -> Timing:
    frames: list[tuple[CodeType, Any, dict[str, Any]]] = []

    def on_frame(guards: Any, scope: dict[str, Any], builder: Any) -> None:
        frames.append((builder.f_code, guards, dict(_ownership.with_closure(scope))))

    with (
        _engine(engine) as compiler,
        swapped(dynamo, "guard_manager_testing_hook_fn", on_frame),
    ):
        compiled = compiler(model, backend=_replaying_backend, isolate_recompiles=True, **options)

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


def _check_of(guards: Any) -> Callable[[dict[str, Any]], object]:
    entry = getattr(guards, "entry", None)
    return entry.check if entry else guards.root.check  # type: ignore[no-any-return]


def _microseconds(job: Job, repeats: int) -> float:
    start = time.perf_counter_ns()
    for _ in range(repeats):
        job()
    return (time.perf_counter_ns() - start) / repeats / 1e3


def _warm(job: Job) -> float:
    """The fastest of 25 batches of about 2 ms."""
    repeats = max(4, int(2000 / _microseconds(job, 4)))
    return min(_microseconds(job, repeats) for _ in range(25))


def _cold(job: Job) -> float:
    """The median of 41 single calls."""
    ballast = torch.zeros(24 << 20, device="cpu")

    def once() -> float:
        ballast.add_(1)
        return _microseconds(job, 1)

    return statistics.median(once() for _ in range(41))
