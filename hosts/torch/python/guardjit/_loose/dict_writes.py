"""A write to some keys of a dict does not guard its length or its other keys.

Dynamo guards every key of a dict that a trace writes to, since it may repeat the write by clearing
the dict and filling it again. Here the write is repeated as `update()` of only the written keys, in
the order of their first writes. That does to any dict what the program would have done.

A read is guarded where it is made, as for a dict that nothing writes to. Dynamo's guard on every
key comes back if the trace also counts or lists the keys, or changes the dict in any other way.
"""

from collections import OrderedDict
from typing import Any

from torch._dynamo import variables as vt
from torch._dynamo.guards import GuardBuilder
from torch._dynamo.output_graph import OutputGraph
from torch._dynamo.side_effects import SideEffects
from torch._dynamo.symbolic_convert import InstructionTranslatorBase

from .._compat.patching import around, before
from .._compat.versions import HashableTracker
from .._strict.reads import Reads
from .._strict.variables import guard, is_guardable

_KEY_TYPES = (str, int, bool, bytes, type(None))
# What Dynamo goes by when it repeats the changes to a dict.
_REPLAYED = ("items", "original_items", "should_reconstruct_all")


def is_open(reads: Reads, tx: Any, variable: Any) -> bool:
    """Whether the variable is a plain dict from outside, which only `store` has changed."""
    if variable in reads.written_keys:
        return True
    item = reads.input_of(variable)
    return (
        item is not None
        and reads.whole_dicts is None
        and type(item.value) in (dict, OrderedDict)
        and is_guardable(variable.source)
        # Dynamo reaches the items of such a dict by their positions.
        and variable.source not in tx.output.guard_on_key_order
        and variable not in tx.output.side_effects.ignore_mutation_on_these_variables
        and not tx.output.side_effects.is_modified(variable)
    )


def store(reads: Reads, tx: Any, variable: Any, key: Any, value: Any) -> None:
    """Traces `variable[key] = value` for an open dict and a plain key."""
    # A dict that is listed would take this mutation for one of Dynamo's.
    written = reads.written_keys.pop(variable, {})
    try:
        tx.output.side_effects.mutation(variable)
    finally:
        if tx.output.side_effects.is_modified(variable):
            reads.written_keys[variable] = written
    variable.items[HashableTracker(key)] = value
    written.setdefault(key.as_python_constant(), key)


def _is_plain_key(key: Any) -> bool:
    """Whether it is a constant that compares with other keys by its value alone."""
    return key.is_python_constant() and _is_plain(key.as_python_constant())


def _is_plain(value: object) -> bool:
    return all(map(_is_plain, value)) if type(value) is tuple else type(value) in _KEY_TYPES


def _guard_every_key(reads: Reads, variable: Any) -> None:
    if reads.written_keys.pop(variable, None) is not None:
        variable.install_dict_keys_match_guard()


@around(vt.ConstDictVariable, "mp_ass_subscript_impl")
def _set_item(reads: Reads, original: Any, variable: Any, tx: Any, key: Any, value: Any) -> Any:
    # No value means a deletion.
    if value is None or not is_open(reads, tx, variable) or not _is_plain_key(key):
        return original(variable, tx, key, value)
    store(reads, tx, variable, key.realize(), value)
    return vt.ConstantVariable.create(None)


@around(vt.ConstDictVariable, "call_method")
def _write_by_method(
    reads: Reads, original: Any, variable: Any, tx: Any, name: str, args: Any, kwargs: Any
) -> Any:
    none = vt.ConstantVariable.create(None)
    if name == "update" and is_open(reads, tx, variable) and _is_plain_update(args):
        pairs = [(key.vt, value) for other in args for key, value in other.items.items()]
        pairs += [(vt.ConstantVariable.create(key), value) for key, value in kwargs.items()]
        for key, value in pairs:
            store(reads, tx, variable, key, value)
        return none
    is_default = name == "setdefault" and len(args) in (1, 2) and not kwargs
    if is_default and is_open(reads, tx, variable) and _is_plain_key(args[0]):
        key, default = args[0].realize(), [*args, none][1]
        if not variable.call_method(tx, "__contains__", [key], {}).as_python_constant():
            store(reads, tx, variable, key, default)
        return variable.items[HashableTracker(key)]
    return original(variable, tx, name, args, kwargs)


def _is_plain_update(args: Any) -> bool:
    """Whether the argument, if there is one, is a dict with plain keys that the trace made."""
    return len(args) <= 1 and all(
        type(other) is vt.ConstDictVariable
        and not other.source
        and all(_is_plain_key(key.vt) for key in other.items)
        for other in args
    )


@before(SideEffects, "mutation")
def _change_otherwise(reads: Reads, _: Any, variable: Any) -> None:
    _guard_every_key(reads, variable)


@before(vt.ConstDictVariable, "install_dict_contains_guard")
def _look_up(reads: Reads, variable: Any, _: Any, asked: Any, **__: Any) -> None:
    # Dynamo guards no lookup in a dict that has been changed, as it relies on having every key.
    if variable not in reads.written_keys:
        return
    key = asked.vt if isinstance(asked, HashableTracker) else asked[0]
    if not _is_plain_key(key):
        _guard_every_key(reads, variable)
    elif (name := key.as_python_constant()) not in reads.written_keys[variable]:
        kind = GuardBuilder.DICT_CONTAINS if key in variable else GuardBuilder.DICT_NOT_CONTAINS
        guard(variable.source, kind, key=name)


@before(OutputGraph, "compile_subgraph")
def _keep_only_the_writes(reads: Reads, *_: Any, **__: Any) -> None:
    # From here on Dynamo would guard any item that it comes across, and repeat them all.
    reads.whole_dicts = {}
    for variable, written in list(reads.written_keys.items()):
        if _is_seen_whole(reads, variable):
            _guard_every_key(reads, variable)
            continue
        reads.whole_dicts[variable] = {name: getattr(variable, name) for name in _REPLAYED}
        keys = map(HashableTracker, written.values())
        variable.items = type(variable.items)((key, variable.items[key]) for key in keys)
        variable.original_items, variable.should_reconstruct_all = {}, False


@before(InstructionTranslatorBase, "step")
def _trace_on(reads: Reads, _: Any) -> None:
    # The rest of a generator may still be traced while Dynamo ends the graph.
    while reads.whole_dicts:
        variable, fields = reads.whole_dicts.popitem()
        vars(variable).update(fields)
        _guard_every_key(reads, variable)


def _is_seen_whole(reads: Reads, variable: Any) -> bool:
    wholes = (reads.counted_dicts, reads.iterated_dicts, reads.copied_dicts)
    # If the dict is also an object's `__dict__`, writes to that object could come between ours.
    views = reads.views.get(id(reads.inputs[id(variable)].value), ())
    return len(views) > 1 or any(variable.source in whole for whole in wholes)
