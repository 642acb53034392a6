"""The patches of Dynamo's tracer that change a trace, where no guard could make it right."""

from . import containers, exceptions, randomness, sources, text  # noqa: F401 - their patches
