"""A value that only picks an item is not pinned, once it has been seen to change.

Dynamo guards a value when it first looks at it. Here a subscript does not look: it gives the item a
source that follows the key, and the item is guarded there like any other input. That is safe, as

- any other use of the key has Dynamo guard it as usual;
- a key that leads to no item fails the guards;
- two sources that come to lead to one object fail the guards on aliasing, where that matters;
- a container that the trace has changed is left to Dynamo, unless sealing.py has made the change.
"""

import operator
from collections import OrderedDict, defaultdict
from typing import Any

import torch
from torch._dynamo import variables as vt
from torch._dynamo.guards import GuardBuilder

from .._C import can_look_up
from .._compat.opcodes import HANDLERS
from .._compat.patching import around
from .._compat.versions import builtin_part
from .._strict.reads import Input, Reads
from .._strict.variables import guard
from . import sealing
from .key_values import Key, is_followed, key_of, memory
from .sources import HasItem, Item, numeral_of

_DICTS = (dict, OrderedDict, defaultdict)
_SEQUENCES = (list, tuple)
_MISSING = object()


def _container(reads: Reads, variable: Any) -> Input | None:
    """The input behind a variable, if it is a plain container that guards can reach."""
    item = reads.input_of(variable.realize())
    is_plain = item and type(item.value) in (*_DICTS, *_SEQUENCES) and is_followed(item.source)
    return item if is_plain else None


def _is_unchanged(reads: Reads, tx: Any, item: Input) -> bool:
    """Whether its items are as they were before the trace, but for what sealing.py knows of."""
    if id(item.variable) in reads.sealed:
        return True
    part = builtin_part(item.variable)
    return (
        isinstance(part, vt.ConstDictVariable | vt.ListVariable | vt.TupleVariable)
        # Dynamo ignores some of the changes to a module's hooks.
        and not isinstance(part, vt.dicts.NNModuleHooksDictVariable)
        and not tx.output.side_effects.is_modified(item.variable)
        and not sealing.is_shared(reads, item)
    )


def _picking(reads: Reads, tx: Any, container: Any, picker: Any) -> tuple[Input, Key] | None:
    """The container and the key, if the key can stay unpinned."""
    if not (item := _container(reads, container)):
        return None
    key, is_dict = key_of(reads, tx, picker), type(item.value) in _DICTS
    # A check cannot compare keys of two types that hash alike, such as 1 and True.
    if key and not (can_look_up(item.value, key.value) if is_dict else type(key.value) is int):
        return None
    if type(item.value) is list:
        # Comparing a symbol with the list's constant length may have left it only one value.
        is_symbol = picker.is_realized() and type(picker.unwrap()) is vt.SymNodeVariable
        sealing.note_length(tx, item, is_picked=is_symbol or key is not None)
    if not key or not _is_unchanged(reads, tx, item):
        return None
    reads.picked_from[item.source] = None
    return item, key


def _read(reads: Reads, tx: Any, item: Input, key: Key) -> Any:
    """The variable of the item. None, with no guard for that, if there is no such item."""
    if written := sealing.written(reads, tx, item, key):
        return written
    if type(item.value) in _DICTS:
        value = item.value.get(key.value, _MISSING)
    else:
        is_inside = -len(item.value) <= key.value < len(item.value)
        value = item.value[key.value] if is_inside else _MISSING
    if value is _MISSING:
        return None
    source = Item(item.source, key.source)
    # The trace may never look at the item, and so not guard it.
    guard(source, _guard_existence)
    return vt.VariableTracker.build(tx, value, source)


def _guard_existence(builder: Any, existence: Any) -> None:
    builder.get_guard_manager(existence)


def _read_or_guard_absence(reads: Reads, tx: Any, item: Input, key: Key) -> Any:
    if (found := _read(reads, tx, item, key)) is None:
        guard(HasItem(item.source, key.source), GuardBuilder.CONSTANT_MATCH)
    return found


def _write(reads: Reads, tx: Any, container: Any, picker: Any, value: Any) -> bool:
    """Returns False if the write is left to Dynamo."""
    if not (picking := _picking(reads, tx, container, picker)):
        return False
    item, key = picking
    is_possible = type(item.value) in _DICTS or (
        type(item.value) is list and _read(reads, tx, item, key) is not None
    )
    return is_possible and sealing.store(reads, tx, item, key, value)


def _pick_module(reads: Reads, tx: Any, modules: Any, picker: Any) -> Any:
    """Does what `ModuleList.__getitem__` does with an int, which would pin it."""
    key = key_of(reads, tx, picker)
    if (
        not key
        or type(key.value) is not int
        or not -len(modules.value) <= key.value < len(modules.value)
    ):
        return None
    table = vt.VariableTracker.build(tx, getattr).call_function(
        tx, [modules, vt.ConstantVariable.create("_modules")], {}
    )
    if not (item := _container(reads, table)) or not _is_unchanged(reads, tx, item):
        return None
    reads.picked_from[item.source] = None
    reads.look_up(torch.nn.ModuleList, "__getitem__", "__len__", "_get_abs_string_index")
    guard(item.source, GuardBuilder.SEQUENCE_LENGTH)
    length = len(item.value)
    numeral = Key((numeral_of(key.source, length),), str(range(length)[key.value]))
    return _read(reads, tx, item, numeral)


def _is_stock_module_list(variable: Any) -> bool:
    cls = torch.nn.ModuleList
    methods = (cls.__getitem__, cls.__len__, cls._get_abs_string_index)
    return (
        isinstance(variable, vt.UnspecializedNNModuleVariable)
        and type(variable.value) is cls
        and "_get_abs_string_index" not in vars(variable.value)
        and all(method.__globals__ is vars(torch.nn.modules.container) for method in methods)
    )


@around(vt.BuiltinVariable, "call_function")
def _subscript(reads: Reads, original: Any, builtin: Any, tx: Any, args: Any, kwargs: Any) -> Any:
    if builtin.fn is not operator.getitem or len(args) != 2 or kwargs or not memory():
        return original(builtin, tx, args, kwargs)
    container, picker, found = args[0].realize(), args[1], None
    if picking := _picking(reads, tx, container, picker):
        found = _read(reads, tx, *picking)
    elif _is_stock_module_list(container):
        found = _pick_module(reads, tx, container, picker)
    elif isinstance(container, vt.UserDefinedObjectVariable) and not picker.is_realized():
        # Dynamo would look at the key before it hands it to the object's `__getitem__`.
        return builtin.call_getitem(tx, container, picker)
    return original(builtin, tx, args, kwargs) if found is None else found


@around(HANDLERS, "STORE_SUBSCR")
def _store(reads: Reads, original: Any, tx: Any, instruction: Any) -> None:
    value, container, picker = tx.stack[-3:]
    if _write(reads, tx, container, picker, value):
        tx.popn(3)
    else:
        original(tx, instruction)


@around(HANDLERS, "CONTAINS_OP")
def _contains(reads: Reads, original: Any, tx: Any, instruction: Any) -> None:
    picker, container = tx.stack[-2:]
    is_dict = container.realize().python_type() in _DICTS if container.source else False
    if is_dict and (picking := _picking(reads, tx, container, picker)):
        is_present = _read_or_guard_absence(reads, tx, *picking) is not None
        tx.stack[-2:] = [vt.ConstantVariable.create(is_present != bool(instruction.arg))]
    else:
        original(tx, instruction)


@around(vt.ConstDictVariable, "call_method")
def _get(
    reads: Reads, original: Any, variable: Any, tx: Any, name: str, args: Any, kwargs: Any
) -> Any:
    is_known = name in ("get", "setdefault") and len(args) in (1, 2) and not kwargs
    if is_known and (picking := _picking(reads, tx, variable, args[0])):
        if (found := _read_or_guard_absence(reads, tx, *picking)) is not None:
            return found
        default = [*args, vt.ConstantVariable.create(None)][1]
        if name == "get" or sealing.store(reads, tx, *picking, default):
            return default
    return original(variable, tx, name, args, kwargs)
