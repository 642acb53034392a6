"""Which of Dynamo's compiles are ours."""

from typing import Any

import torch
from torch._dynamo.eval_frame import innermost_backend


class OurBackend:
    """Marks the backend of a guardjit.compile, whose frames are ours even without enable()."""


def _marked(stock: Any) -> type:
    def equals(self: Any, other: Any) -> bool:
        # Dynamo shares entries between equal backends, so ours equal only each other.
        return isinstance(other, OurBackend) and bool(stock.__eq__(self, other))

    # A global of this module, so that compiled modules can be pickled.
    cls = type(stock.__name__, (stock, OurBackend), {"__eq__": equals, "__module__": __name__})
    globals()[stock.__name__] = cls
    return cls


_MARKED = {
    stock: _marked(stock)
    for stock in (
        torch._TorchCompileWrapper,
        torch._TorchCompileInductorWrapper,
        torch._TorchCompileAOTInductorWrapper,
    )
}


def mark(backend: Any) -> None:
    backend.__class__ = _MARKED[type(backend)]


def our_backend(graph: Any) -> OurBackend | None:
    """The backend of an OutputGraph, if guardjit.compile asked for it."""
    backend = users_backend(getattr(graph, "compiler_fn", None))
    return backend if isinstance(backend, OurBackend) else None


def users_backend(compiler: Any) -> Any:
    backend = innermost_backend(compiler)
    # Inside DistributedDataParallel, Dynamo first splits the graph by buckets.
    splits_for = getattr(getattr(backend, "__self__", None), "backend_compile_fn", None)
    return innermost_backend(splits_for) if splits_for else backend


enabled = False


def is_ours(graph: Any) -> bool:
    """Of an OutputGraph, while it is being traced or its guards are being built."""
    # Export reads the guards and never runs them.
    return graph is not None and not graph.export and owns(getattr(graph, "compiler_fn", None))


def owns(compiler: Any) -> bool:
    """Whether what is compiled now for this backend gets our guards."""
    if torch.compiler._is_non_strict_tracing():
        return False
    return enabled or isinstance(users_backend(compiler), OurBackend)
