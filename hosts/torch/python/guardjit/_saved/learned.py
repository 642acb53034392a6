"""What a function's traces have seen change, which a later process would have to learn again."""

import copy
from typing import Any

from torch._dynamo import pgo

from .._compat.patching import around
from .._loose.memory import Memory
from .._ownership import current_attempt
from .._strict.reads import Reads


@around(pgo, "update_automatic_dynamic")
def _note_sizes(reads: Reads, original: Any, tx: Any, name: str, *args: Any, **kwargs: Any) -> Any:
    attempt = current_attempt()
    if not attempt or not attempt.saving:
        return original(tx, name, *args, **kwargs)
    if earlier := attempt.memory.sizes.get(name):
        original(tx, name, earlier)
    merged = original(tx, name, *args, **kwargs)
    attempt.memory.sizes[name] = copy.copy(merged)
    return merged


def of_memory(memory: Memory) -> tuple[Any, ...]:
    lists = sorted(memory.growing), sorted(memory.unsealable)
    return memory.sizes, memory.first_values, list(memory.key_parts), *lists


def add_to_memory(memory: Memory, learned: tuple[Any, ...]) -> None:
    sizes, first_values, key_parts, growing, unsealable = learned
    for name, entry in sizes.items():
        memory.sizes.setdefault(name, entry).__ior__(entry)
    for name, value in first_values.items():
        memory.has_changed(name, value)
    memory.key_parts = dict.fromkeys(key_parts) | memory.key_parts
    memory.growing.update(growing)
    memory.unsealable.update(unsealable)
