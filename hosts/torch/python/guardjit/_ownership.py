"""Which of Dynamo's compiles are ours."""

import contextlib
import importlib
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from torch._dynamo.output_graph import OutputGraph

from ._compat.versions import is_traced_without_dynamo
from ._core import CLOSURE
from ._loose.memory import Memory

if TYPE_CHECKING:
    from ._saved.entries import Saving


class OurBackend:
    """Marks the backend of a guardjit.compile, whose frames are ours even without enable()."""


def splitter_of(compiler: Any) -> Any:
    """Inside DistributedDataParallel, what splits the graph by buckets before the backend runs."""
    owner = getattr(compiler, "__self__", None)
    return owner if hasattr(owner, "backend_compile_fn") else None


def users_backend(compiler: Any) -> Any:
    """What the user gave torch.compile, behind a callback or any of Dynamo's other layers."""
    while True:
        splits_for = getattr(splitter_of(compiler), "backend_compile_fn", None)
        inner = getattr(compiler, "_torchdynamo_orig_backend", splits_for)
        if inner is None:
            return compiler
        compiler = inner


enabled = False


@dataclass
class Attempt:
    """One of our compiles of a frame."""

    # The arguments of Dynamo's compile, by name.
    given: dict[str, Any]
    memory: Memory
    start: float = field(default_factory=time.perf_counter)
    # Once set, the frame is left to Dynamo.
    is_abandoned: bool = False
    # Whether the backend has used AOTAutograd.
    uses_aot: bool = False
    has_graph: bool = False
    # The id of the earlier compile whose code this one has taken.
    same_graph_as: str | None = None
    # Whether there is a folder for entries, its part in this compile, and why nothing can be saved.
    wants_saving: bool = False
    saving: "Saving | None" = None
    unsavable: str | None = None

    def seconds(self) -> float:
        return time.perf_counter() - self.start

    def cannot_save(self, cause: str | None) -> None:
        """The first cause is the one that is reported."""
        self.unsavable = self.unsavable or cause


class _Thread(threading.local):
    attempt: Attempt | None = None


_thread = _Thread()


@contextlib.contextmanager
def attempt(given: dict[str, Any]) -> Iterator[Attempt]:
    outer, _thread.attempt = _thread.attempt, Attempt(given, Memory.of(given.get("frame_state")))
    try:
        yield _thread.attempt
    finally:
        _thread.attempt = outer


def current_attempt() -> Attempt | None:
    """None outside our compiles, and while a function is compiled ahead of time."""
    return _thread.attempt


def with_closure(scope: dict[str, Any]) -> dict[str, Any]:
    """Adds the closure of the frame being compiled to `scope`, as Dynamo leaves it out."""
    return {**scope, CLOSURE: _thread.attempt.given["closure"]} if _thread.attempt else scope


def is_ours(graph: Any) -> bool:
    """Whether the graph that is being traced, or whose guards are being built, gets our guards."""
    # Export reads the guards and never runs them.
    return isinstance(graph, OutputGraph) and not graph.export and owns(graph.compiler_fn)


def owns(compiler: Any) -> bool:
    """Whether what is compiled now for this backend gets our guards."""
    if is_traced_without_dynamo() or (_thread.attempt and _thread.attempt.is_abandoned):
        return False
    return enabled or isinstance(users_backend(compiler), OurBackend)


def __getattr__(name: str) -> Any:
    """A pickled module names a class that _compile.py adds here, and that may not have run yet."""
    if name.startswith("_TorchCompile"):
        importlib.import_module("._compile", __package__)
    if name not in globals():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return globals()[name]
