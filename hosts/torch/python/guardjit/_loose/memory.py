"""What a function's traces leave for its later ones."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# Stands for several values. Unlike a new object, it means the same in another process.
_MANY = ...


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


@dataclass
class Memory:
    # By fingerprint.
    graphs: dict[Hashable, list[CompiledGraph]] = field(default_factory=dict)
    has_empty_graph: bool = False
    # The seconds that each trace took which gave no new graph, by its compile id.
    repeats: dict[str, float] = field(default_factory=dict)
    # For each saved entry's file that has served, the ids of the objects that it pinned each time.
    files: dict[Path, set[frozenset[int]]] = field(default_factory=lambda: defaultdict(set))
    # By its key, each graph that was loaded, and whether AOTAutograd made it.
    loaded_graphs: dict[str, tuple[Any, bool]] = field(default_factory=dict)

    # The rest goes by the names of sources. This has the first value of each key and length.
    first_values: dict[str, object] = field(default_factory=dict)
    # What Dynamo knows of the sizes that each has had. It is kept only for saved entries.
    sizes: dict[str, Any] = field(default_factory=dict)
    # The values that have gone into a string which served as a key, with the compile that saw it.
    key_parts: dict[str, object] = field(default_factory=dict)
    # The lists whose length is left open, and the containers that must not be sealed.
    growing: set[str] = field(default_factory=set)
    unsealable: set[str] = field(default_factory=set)
    # In how many compiles in a row a source that had changed has had to be a constant.
    strikes: Counter[str] = field(default_factory=Counter)
    # Where the graph breaks even with constants for those.
    breaks: set[Hashable] = field(default_factory=set)

    def has_changed(self, name: str, value: object) -> bool:
        """Whether this source has had more than one value in all the traces so far."""
        if self.first_values.setdefault(name, value) != value:
            self.first_values[name] = _MANY
        return self.first_values[name] is _MANY

    @staticmethod
    def of(frame_state: dict[str, Any] | None) -> "Memory":
        """Dynamo keeps one frame state for each code object, until it is reset."""
        state = {} if frame_state is None else frame_state
        if "guardjit" not in state:
            state["guardjit"] = Memory()
        memory: Memory = state["guardjit"]
        return memory
