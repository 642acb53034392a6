"""The patches of Dynamo's tracer that change a trace, where no guard could make it right."""

from . import (  # noqa: F401 - their patches
    containers,
    exceptions,
    randomness,
    remainders,
    sources,
    text,
)
