"""The hooks that note what a trace learns of a dict's keys. dicts.py makes the guards."""

from typing import Any

from torch._dynamo import symbolic_convert as convert
from torch._dynamo import variables as vt
from torch._dynamo.variables import base, dicts
from torch._dynamo.variables.hashable import is_hashable

from .._compat import versions
from .._compat.patching import after, before
from .classes import is_mutable
from .reads import Reads
from .variables import is_written, literals


@after(vt.ConstDictVariable, "__contains__", "_lookup_key")
def _probe(reads: Reads, _: Any, variable: Any, *arguments: Any) -> None:
    key = arguments[-1]
    if not variable.source or isinstance(variable, dicts.NNModuleHooksDictVariable):
        return
    if not (key.is_realized() and key.is_python_constant() and is_hashable(key)):
        return
    name = key.as_python_constant()
    if vt.ConstantVariable.is_literal(name) and not _is_overwritten(reads, variable, name):
        reads.probed_keys[variable.source, name] = None


def _is_overwritten(reads: Reads, variable: Any, name: object) -> bool:
    if not isinstance(variable, dicts.DunderDictVariable) or type(name) is not str:
        return False
    return (variable, name) in reads.stored or is_written(variable.items.item, name)


@before(dicts.DunderDictVariable, "mp_ass_subscript_impl")
def _store(reads: Reads, variable: Any, tx: Any, key: Any, value: Any) -> None:
    # A store looks for its key, and does the same whether or not it is there.
    if value is not None and key.is_python_constant() and key.python_type() is str:
        reads.stored.add((variable, key.as_python_constant()))


@before(vt.ConstDictVariable, "getitem_const_raise_exception_if_absent")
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
@before(vt.ConstDictVariable, "as_proxy", "install_dict_order_guard")
@before(versions.OrderedDictVariable, "tp_repr_impl")
def iterate(reads: Reads, variable: Any, *_: Any) -> None:
    if not isinstance(variable := versions.builtin_part(variable), vt.ConstDictVariable):
        return
    if variable.source and isinstance(variable, dicts.NNModuleHooksDictVariable):
        reads.iterated_hooks[variable.source] = None
        return
    if variable.source:
        reads.iterated_dicts[variable.source] = None
    reads.iterated_keys.add(frozenset(literals(key.vt for key in variable.items)))


@before(vt.ConstDictVariable, "as_python_constant")
def _fold(reads: Reads, variable: Any) -> None:
    # A branch on a dict asks for its whole value, and uses at most its length.
    instruction = convert.tls.current_tx.output.current_tx.current_instruction
    if not instruction.opname.startswith(("POP_JUMP", "IS_OP")):
        iterate(reads, variable)


@after(dicts.DictViewVariable, "__init__")
def _view(reads: Reads, _: None, view: Any, *__: Any, **___: Any) -> None:
    iterate(reads, view.dv_dict)


@before(versions.SetVariable, "_operand_keys", "_iter_operand_keys")
@before(vt.DictBuiltinVariable, "call_custom_dict_fromkeys")
def _take_keys(reads: Reads, _: Any, __: Any, *operands: Any, **___: Any) -> None:
    for operand in operands[:1]:
        iterate(reads, operand.realize())


@before(vt.ConstDictVariable, "reconstruct_kvs_into_new_dict")
def _rebuild(reads: Reads, variable: Any, *_: Any) -> None:
    if variable.items and variable.should_reconstruct_all:
        iterate(reads, variable)


@before(vt.ConstDictVariable, "call_method")
@before(versions.OrderedDictVariable, "call_method")
@before(dicts.DunderDictVariable, "call_method")
def _dict_method(reads: Reads, variable: Any, tx: Any, name: str, args: Any, kwargs: Any) -> None:
    variable = versions.builtin_part(variable)
    is_dunder_copy = name == "copy" and isinstance(variable, dicts.DunderDictVariable)
    if name in ("__reversed__", "popitem", "move_to_end") or is_dunder_copy:
        iterate(reads, variable)
    elif name == "pop" and args and args[0] in variable:
        # Dynamo replays this by clearing the dict and storing the keys that it knows.
        count(reads, variable)
        for key in variable.items:
            _probe(reads, True, variable, key.vt)
    elif name == "update" and args and isinstance(args[0], dicts.DunderDictVariable):
        iterate(reads, args[0])


@before(vt.ConstDictVariable, "dict_copy")
def _copy_for_union(reads: Reads, variable: Any, tx: Any, *arguments: Any) -> None:
    _dict_method(reads, variable, tx, "copy", *arguments)


@before(vt.ConstDictVariable, "dict_update")
def _update_for_union(reads: Reads, variable: Any, tx: Any, *arguments: Any) -> None:
    _dict_method(reads, variable, tx, "update", *arguments)


@before(getattr(base, "Method", None), "call_builtin_method")
def _builtin_method(reads: Reads, _: Any, variable: Any, *arguments: Any) -> None:
    # As in dict.popitem(d), which does not go through call_method.
    if isinstance(variable, vt.ConstDictVariable):
        _dict_method(reads, variable, *arguments)


@before(versions.ListVariable, "call_method")
@before(vt.DictBuiltinVariable, "call_method")
def _other_method(reads: Reads, variable: Any, tx: Any, name: str, args: Any, kwargs: Any) -> None:
    if name in ("extend", "fromkeys"):
        _extend(reads, variable, tx, args)


@before(versions.ListVariable, "list_extend")
def _extend(reads: Reads, variable: Any, tx: Any, args: Any, *_: Any) -> None:
    _take_keys(reads, variable, tx, *args)
