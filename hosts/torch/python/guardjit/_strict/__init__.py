"""The guards that Dynamo leaves out. docs/beyond-stock.md lists them.

Each is read from the frame as it is now, so it holds on the frame that was compiled.
"""

from typing import Any

from .aliasing import guard_aliasing
from .classes import guard_classes
from .dicts import guard_dicts
from .frame import Frame
from .functions import Functions
from .module_hooks import guard_hooks
from .overlap import guard_overlap

__all__ = ["Frame", "add_missing_guards"]


def add_missing_guards(frame: Frame, graph: Any) -> None:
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
