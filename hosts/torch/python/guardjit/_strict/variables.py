"""Two things that hooks do with the tracer's variables."""

import functools
from typing import Any

from torch._dynamo.guards import install_guard
from torch._guards import Source


def guard(source: Source, kind: Any, **arguments: Any) -> None:
    """Installs one of Dynamo's own guards."""
    if source.guard_source.name not in ("CONSTANT", "SYNTHETIC_LOCAL", "TEMP_LOCAL"):
        install_guard(
            source.make_guard(functools.partial(kind, **arguments) if arguments else kind)
        )


def fake_of(tensor: Any) -> Any:
    return tensor.as_proxy().node.meta.get("example_value")
