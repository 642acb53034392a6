"""The keys of a dict, and their order, where the trace depended on them."""

import operator
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch._dynamo import symbolic_convert as convert
from torch._dynamo import variables as vt
from torch._dynamo.utils import specialize_symnode
from torch._dynamo.variables import base, dicts
from torch._guards import Source as DynamoSource

from .._compat import versions
from .._compat.patching import after, before
from .._compat.support import TORCH
from .._compat.versions import DictBuiltinVariable, DunderDictVariable, is_hashable
from .._core import Source
from .classes import is_mutable
from .frame import TracedFrame
from .reads import Reads
from .variables import is_written, literals

# A guard for each key explains a miss better, and one for all of them is much faster.
_MAX_SEPARATE_KEYS = 16


def guard_dicts(frame: TracedFrame) -> None:
    reads, builder = frame.reads, frame.builder
    for origin, key in reads.probed_keys:
        for source, value in _dicts(frame, [origin]):
            builder.has_key(source, key, dict.__contains__(value, key))

    for source, value in _dicts(frame, reads.counted_dicts):
        builder.length_is(source, dict.__len__(value))

    copied = _dicts(frame, reads.copied_dicts)
    iterated_as_copies = [
        (s, value) for s, value in copied if _shows_in(value, reads.iterated_keys)
    ]
    for source, value in [*_dicts(frame, reads.iterated_dicts), *iterated_as_copies]:
        builder.length_is(source, dict.__len__(value))
        _guard_keys(frame, source, value)
        _guard_moves(frame, source, value)

    # The keys of hooks are serial numbers, which differ between modules with the same hooks.
    for source, value in _dicts(frame, reads.iterated_hooks):
        _guard_moves(frame, source, value)


def _guard_keys(frame: TracedFrame, source: Source, value: dict[Any, Any]) -> None:
    keys = list(dict.keys(value))
    if len(keys) > _MAX_SEPARATE_KEYS and all(type(key) in (str, int) for key in keys):
        frame.builder.keys_are(source, keys)
    else:
        for index, key in _literal_keys(value):
            frame.builder.equals(source.key_at(index), key)


def _dicts(frame: TracedFrame, origins: Iterable[DynamoSource]) -> Iterator[tuple[Source, Any]]:
    for origin in origins:
        if (source := frame.reach(origin)) and isinstance(value := frame.value_of(origin), dict):
            yield source, value


def _literal_keys(value: dict[Any, Any]) -> list[tuple[int, Any]]:
    """Dynamo guards any other key as an input, by its position."""
    return [
        (i, key) for i, key in enumerate(dict.keys(value)) if vt.ConstantVariable.is_literal(key)
    ]


def _shows_in(value: dict[Any, Any], iterated: Iterable[frozenset[Any]]) -> bool:
    """Whether the order of these keys, or a key that is only equal, could change an iteration."""
    keys = {key for _, key in _literal_keys(value)}
    overlaps = (keys & other for other in iterated)
    return any(len(both) > 1 or any(type(key) is not str for key in both) for both in overlaps)


def iteration_order(value: OrderedDict[Any, Any]) -> tuple[int, ...]:
    stored = {id(key): index for index, key in enumerate(dict.keys(value))}
    return tuple(stored[id(key)] for key in OrderedDict.__iter__(value))


def _guard_moves(frame: TracedFrame, source: Source, value: dict[Any, Any]) -> None:
    """move_to_end changes a list that an OrderedDict keeps beside the dict that guards read."""
    if isinstance(value, OrderedDict) and dict.__len__(value) > 1:
        frame.builder.order_is(source, iteration_order(value))


# The hooks that note what a trace learns of a dict's keys.


@after(vt.ConstDictVariable, "__contains__")
@after(vt.ConstDictVariable, "_lookup_key", when=TORCH >= (2, 16))
def _probe(reads: Reads, _: Any, variable: Any, *arguments: Any) -> None:
    key = arguments[-1]
    if type(key.unwrap()) is vt.SymNodeVariable:
        # The lookup has guarded its value.
        key = specialize_symnode(key)
    if not variable.source or isinstance(variable, dicts.NNModuleHooksDictVariable):
        return
    if not (key.is_realized() and key.is_python_constant() and is_hashable(key)):
        return
    name = key.as_python_constant()
    if vt.ConstantVariable.is_literal(name) and not _is_overwritten(reads, variable, name):
        reads.probed_keys[variable.source, name] = None


def _is_overwritten(reads: Reads, variable: Any, name: object) -> bool:
    if name in reads.written_keys.get(variable, ()):
        return True
    if not isinstance(variable, DunderDictVariable) or type(name) is not str:
        return False
    return (variable, name) in reads.stored or is_written(variable.items.item, name)


@before(DunderDictVariable, "mp_ass_subscript_impl")
def _store(reads: Reads, variable: Any, tx: Any, key: Any, value: Any) -> None:
    # A store looks its key up, but needs no guard: it works whether or not the key is there.
    if value is not None and key.is_python_constant() and key.python_type() is str:
        reads.stored.add((variable, key.as_python_constant()))


@before(vt.ConstDictVariable, "getitem_const_raise_exception_if_absent", when=TORCH < (2, 16))
def _subscript(reads: Reads, variable: Any, tx: Any, key: Any) -> None:
    if variable.source and is_hashable(key) and key not in variable:
        variable.install_dict_contains_guard(tx, [key])


@before(vt.ConstDictVariable, "mp_subscript_impl")
def _subscript_subclass(reads: Reads, variable: Any, *_: Any) -> None:
    if is_mutable(cls := variable.python_type()):
        reads.look_up(cls, "__missing__")


@before(vt.ConstDictVariable, "install_dict_keys_match_guard")
def _copy(reads: Reads, variable: Any, *_: Any, **__: Any) -> None:
    if variable.source:
        reads.copied_dicts[variable.source] = None


@before(vt.ConstDictVariable, "mp_length_impl")
def count(reads: Reads, variable: Any, *_: Any) -> None:
    if variable.source and not isinstance(variable, dicts.NNModuleHooksDictVariable):
        reads.counted_dicts[variable.source] = None


@before(vt.ConstDictVariable, "tp_iter_impl", "unpack_var_sequence", "tp_repr_impl")
@before(vt.ConstDictVariable, "as_proxy")
@before(vt.ConstDictVariable, "install_dict_order_guard", when=TORCH >= (2, 16))
@before(versions.OrderedDictVariable, "tp_repr_impl")
def iterate(reads: Reads, variable: Any, *_: Any) -> None:
    if not versions.is_dict(variable := versions.builtin_part(variable)):
        return
    if variable.source and isinstance(variable, dicts.NNModuleHooksDictVariable):
        reads.iterated_hooks[variable.source] = None
        return
    if variable.source:
        reads.iterated_dicts[variable.source] = None
    reads.iterated_keys.add(frozenset(literals(key.vt for key in variable.items)))


@before(vt.ConstDictVariable, "as_python_constant")
def _fold(reads: Reads, variable: Any) -> None:
    # The code that repeats a write asks for a constant, and finds that a dict is none.
    if variable in (reads.whole_dicts or ()):
        return
    # A branch on a dict asks for its whole value, and uses at most its length.
    instruction = convert.tls.current_tx.output.current_tx.current_instruction
    if not instruction.opname.startswith(("POP_JUMP", "IS_OP")):
        iterate(reads, variable)


@after(dicts.DictViewVariable, "__init__")
def _view(reads: Reads, _: None, view: Any, *__: Any, **___: Any) -> None:
    iterate(reads, view.dv_dict)


@before(versions.SetVariable, "_operand_keys", "_iter_operand_keys", when=TORCH >= (2, 14))
@before(DictBuiltinVariable, "call_custom_dict_fromkeys")
def _take_keys(reads: Reads, _: Any, __: Any, *operands: Any, **___: Any) -> None:
    _iterate_each(reads, operands[:1])


@before(vt.ConstDictVariable, "call_tree_map_branch", "call_tree_map_with_path_branch")
def _map_together(reads: Reads, _: Any, tx: Any, __: Any, ___: Any, rest: Any, *____: Any) -> None:
    _iterate_each(reads, rest)


@before(vt.DefaultDictVariable, "nb_or_impl")
def _unite(reads: Reads, variable: Any, tx: Any, other: Any, *_: Any, **__: Any) -> None:
    _iterate_each(reads, [variable, other])


@before(vt.TorchInGraphFunctionVariable, "call_function")
def _differentiate(reads: Reads, variable: Any, tx: Any, args: Any, kwargs: Any) -> None:
    # Its inputs may be the values of a dict.
    if variable.value is torch.autograd.grad:
        _iterate_each(reads, [*args, *kwargs.values()])


@before(vt.TensorVariable, "call_method")
def _backward(reads: Reads, _: Any, tx: Any, name: str, args: Any, kwargs: Any) -> None:
    if name == "backward":
        _iterate_each(reads, [*args, *kwargs.values()])


def _iterate_each(reads: Reads, operands: Iterable[Any]) -> None:
    for operand in operands:
        iterate(reads, operand.realize())


@before(vt.ConstDictVariable, "reconstruct_kvs_into_new_dict")
def _rebuild(reads: Reads, variable: Any, *_: Any) -> None:
    if variable.items and variable.should_reconstruct_all:
        iterate(reads, variable)


@before(vt.ConstDictVariable, "call_method")
@before(versions.OrderedDictVariable, "call_method")
@before(DunderDictVariable, "call_method")
def _dict_method(reads: Reads, variable: Any, tx: Any, name: str, args: Any, kwargs: Any) -> None:
    variable = versions.builtin_part(variable)
    is_dunder_copy = name == "copy" and isinstance(variable, DunderDictVariable)
    if name in ("__reversed__", "popitem", "move_to_end") or is_dunder_copy:
        iterate(reads, variable)
    elif name == "pop" and args and args[0] in variable:
        # Dynamo replays this by clearing the dict and storing the keys that it knows.
        count(reads, variable)
        for key in variable.items:
            _probe(reads, True, variable, key.vt)
    elif name == "update" and args and isinstance(args[0], DunderDictVariable):
        iterate(reads, args[0])


@before(vt.ConstDictVariable, "dict_copy", when=TORCH >= (2, 15))
def _copy_for_union(reads: Reads, variable: Any, tx: Any, *arguments: Any) -> None:
    _dict_method(reads, variable, tx, "copy", *arguments)


@before(vt.ConstDictVariable, "dict_update", when=TORCH >= (2, 15))
def _update_for_union(reads: Reads, variable: Any, tx: Any, *arguments: Any) -> None:
    _dict_method(reads, variable, tx, "update", *arguments)


if TORCH >= (2, 15):

    @before(vars(base)["Method"], "__call__")
    def _builtin_method(reads: Reads, _: Any, variable: Any, *arguments: Any) -> None:
        # As in dict.popitem(d), which does not go through call_method.
        if isinstance(variable, vt.ConstDictVariable):
            _dict_method(reads, variable, *arguments)


@before(versions.ListVariable, "call_method")
@before(DictBuiltinVariable, "call_method")
def _other_method(reads: Reads, variable: Any, tx: Any, name: str, args: Any, kwargs: Any) -> None:
    if name in ("extend", "fromkeys"):
        _extend(reads, variable, tx, args)


@before(versions.ListVariable, "list_extend", when=TORCH >= (2, 15))
def _extend(reads: Reads, variable: Any, tx: Any, args: Any, *_: Any) -> None:
    _take_keys(reads, variable, tx, *args)


@after(vt.BuiltinVariable, "call_function")
def _call_builtin(reads: Reads, _: Any, variable: Any, tx: Any, args: Any, kwargs: Any) -> None:
    if variable.fn is frozenset and args:
        iterate(reads, args[0])
    elif variable.fn is operator.not_ and isinstance(args[0], vt.ConstDictVariable):
        count(reads, args[0])
    elif (
        variable.fn in (reversed, str)
        and args
        and isinstance(args[0], vt.UserDefinedObjectVariable)
    ):
        iterate(reads, args[0].realize())
