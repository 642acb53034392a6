"""The guards that Dynamo leaves out. docs/beyond-stock.md lists them.

Each is read from the frame as it is now, so it holds on the frame that was compiled.
"""

from typing import Any

from .aliasing import guard_aliasing
from .attribute_dicts import guard_attribute_dicts
from .borrowed_memory import guard_borrowed_memory
from .classes import guard_classes
from .dicts import guard_dicts
from .frame import TracedFrame
from .functions import Functions
from .immutables import guard_immutables
from .members import guard_tensor_methods
from .metaclasses import guard_class_checks
from .module_hooks import guard_hooks
from .operators import guard_operators
from .overlap import guard_overlap
from .settings import guard_settings
from .trusted import guard_annotations

__all__ = ["TracedFrame", "add_missing_guards"]


def add_missing_guards(frame: TracedFrame, graph: Any) -> None:
    """`graph` is Dynamo's OutputGraph."""
    functions = Functions(frame)
    guard_classes(frame, functions)
    functions.guard_inlined()
    functions.guard_global_names()
    functions.guard_shared_cells()
    guard_hooks(frame, graph.guards)
    guard_dicts(frame)
    for add_guards in frame.reads.later:
        add_guards(frame)
    guard_aliasing(frame)
    guard_overlap(frame, graph.aotautograd_guards)
    guard_borrowed_memory(frame)
    guard_attribute_dicts(frame)
    guard_immutables(frame)
    guard_class_checks(frame)
    guard_tensor_methods(frame)
    guard_operators(frame, functions)
    guard_annotations(frame, functions)
    guard_settings(frame)
