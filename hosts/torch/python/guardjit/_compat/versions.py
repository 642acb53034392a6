"""What differs between the supported versions of PyTorch and CPython. versions.h has the rest."""

import contextlib
import functools
import weakref
from collections.abc import Iterator
from types import WrapperDescriptorType
from typing import Any

import torch
from torch._dynamo.eval_frame import skip_code
from torch._dynamo.variables import (
    base,
    builder,
    builtin,
    dicts,
    lists,
    misc,
    object_protocol,
    sets,
    user_defined,
)

from .support import TORCH

# The targets that PyTorch has renamed. A hook uses the newest name, which maps here to the release
# that brought it and the name before that.
_RENAMED = {
    "mp_length_impl": ((2, 14), "mp_length"),
    "tp_getattro_impl": ((2, 14), "var_getattr"),
    "tp_hash_impl": ((2, 16), "hash_impl"),
    "tp_repr_impl": ((2, 14), "repr_impl"),
    "tp_richcompare_impl": ((2, 14), "richcompare_impl"),
    "tp_setattro_impl": ((2, 16), "method_setattr_standard"),
    "tp_str_impl": ((2, 14), "str_impl"),
}


def local_name(target: str) -> str:
    since, older = _RENAMED.get(target, (TORCH, target))
    return target if since <= TORCH else older


ListVariable = vars(lists)["CommonListMethodsVariable" if TORCH < (2, 15) else "BaseListVariable"]
OrderedDictVariable = vars(user_defined if TORCH == (2, 13) else dicts)["OrderedDictVariable"]
StrVariable = vars(builtin)["BuiltinVariable" if TORCH < (2, 16) else "StrBuiltinVariable"]
SetVariable = vars(sets)["SetVariable" if TORCH < (2, 15) else "BaseSetVariable"]


def builtin_part(variable: Any) -> Any:
    """Up to 2.14, the variable of a dict's subclass keeps that of the dict inside it."""
    is_outer = TORCH <= (2, 14) and isinstance(variable, user_defined.UserDefinedDictVariable)
    return variable._base_vt if is_outer else variable


def builtin_exception(variable: Any) -> Any:
    """Up to 2.14, the variable of a user's exception keeps that of the builtin one inside it."""
    return variable._base_vt if TORCH <= (2, 14) else variable


RANDOM_METHODS = {
    "getstate",
    *misc.RandomVariable._supported_fn_names,
    *(misc.RandomVariable.tp_methods if TORCH >= (2, 14) else ()),
}

# Dynamo caches which slots a class has, so these go stale when the class gains a special method.
CLASS_CACHES: list[Any] = [object_protocol._get_cached_slots]
if TORCH >= (2, 14):
    CLASS_CACHES += [base._tp_type, base._compute_slotdefs]
# This one holds methods of its class, and would go on calling them without our hooks.
CLASS_CACHES.append(builder.VariableBuilder._type_dispatch_impl)

# Every special method that fills a slot. A weak proxy has them all, as it forwards each one.
SLOT_METHODS = [
    name
    for name, value in vars(weakref.CallableProxyType).items()
    if type(value) is WrapperDescriptorType
]


@functools.cache
def methods_of_slot(field: str) -> list[str]:
    """The special methods that fill a slot. Dynamo has this table from 2.14 on."""
    return [s.name for s in base._SLOTDEFS if base._BIT_FIELD[s.group].get(s.slot) == field]


def methods_of_number_slot(slot: int) -> list[str]:
    return methods_of_slot(base._BIT_FIELD[base.SlotGroup.NUMBER][slot])


@contextlib.contextmanager
def as_if_not_compiling() -> Iterator[None]:
    """Has torch.compiler.is_compiling() answer False. From 2.16 on, each thread has its answer."""
    compiler: Any = torch.compiler
    with contextlib.ExitStack() as undo:
        if TORCH < (2, 16):
            undo.callback(setattr, compiler, "_is_compiling_flag", compiler._is_compiling_flag)
            compiler._is_compiling_flag = False
        elif compiler.is_compiling():
            compiler._REMOVE_OBJ_FROM_TLS(compiler._IS_COMPILING)
            undo.callback(compiler._STASH_OBJ_IN_TLS, compiler._IS_COMPILING, True)
        yield


def report_caching(guards_class: Any) -> None:
    """Has `cache_entry` set as Dynamo caches an entry, and cleared as its code object dies.

    Up to 2.15 Dynamo does that itself. Later it only notes the code object, as `code_ref`.
    """
    guards_class.code_ref = property(lambda guards: vars(guards)["code_ref"], _note_code)


def _note_code(guards: Any, code_ref: Any) -> None:
    vars(guards)["code_ref"] = code_ref
    guards.cache_entry = weakref.ref(code_ref(), functools.partial(_drop, weakref.ref(guards)))


def _drop(guards_ref: Any, _code_ref: object) -> None:
    if guards := guards_ref():
        guards.cache_entry = None


skip_code(_drop.__code__)


def saved_graph_inputs(metadata: Any) -> list[bool]:
    """Which of the tensors that a graph saves are its inputs. Before 2.14 none counts as one."""
    return list(metadata.saved_tensor_is_graph_input) if TORCH >= (2, 14) else []


def always_records_calls(compiled: Any) -> bool:
    """Since 2.16, Inductor can be set to mark each call of a graph for outside profilers."""
    return TORCH >= (2, 16) and bool(compiled._always_enter_call_range)


def is_declared_static(name: str, dim: int) -> bool:
    """Whether a setting of the user's leaves no choice about this size of a source."""
    config: Any = torch._dynamo.config
    spec = config._shapes_spec if TORCH < (2, 14) else config._dynamic_shapes_spec
    return spec is not None or (TORCH >= (2, 15) and vars(builder)["is_static_source"](name, dim))
