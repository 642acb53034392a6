"""What a function's traces leave for its later ones."""

import weakref
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any


@dataclass
class CompiledGraph:
    """What a backend returned, and what that relies on beside the graph's fingerprint."""

    function: Any
    compile_id: str
    backend: Any
    settings: list[tuple[str, str]]
    # A Python expression on the graph's symbolic numbers.
    condition: str
    # What our hooks noted while the backend ran. See Reads and Attempt.
    writes: list[list[bool]]
    uses_aot: bool


@dataclass(eq=False)
class Memory:
    # By fingerprint.
    graphs: dict[Hashable, list[CompiledGraph]] = field(default_factory=dict)
    has_empty_graph: bool = False
    # The seconds that each trace took which gave no new graph, by its compile id.
    repeats: dict[str, float] = field(default_factory=dict)
    reused_graphs: int = 0

    @staticmethod
    def of(frame_state: dict[str, Any] | None) -> "Memory":
        """Dynamo keeps one frame state for each code object, until it is reset."""
        state = {} if frame_state is None else frame_state
        if "guardjit" not in state:
            _live.add(state.setdefault("guardjit", Memory()))
        memory: Memory = state["guardjit"]
        return memory


_live: "weakref.WeakSet[Memory]" = weakref.WeakSet()


def reused_graphs() -> int:
    return sum(memory.reused_graphs for memory in list(_live))
