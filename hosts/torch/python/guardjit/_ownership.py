"""Which of Dynamo's compiles are ours."""

from typing import Any

import torch
from torch._dynamo.eval_frame import innermost_backend


class OurBackend:
    """Marks the backend of a guardjit.compile, whose frames are ours even without enable()."""


enabled = False


def is_ours(graph: Any) -> bool:
    """Of an OutputGraph, while it is being traced or its guards are being built."""
    # Export reads the guards and never runs them.
    if graph is None or graph.export or torch.compiler._is_non_strict_tracing():
        return False
    backend = getattr(graph, "compiler_fn", None)
    return enabled or (bool(backend) and isinstance(innermost_backend(backend), OurBackend))
