"""What differs between the supported versions of PyTorch and CPython. versions.h has the rest."""

import contextlib
import functools
import weakref
from collections.abc import Iterator
from types import WrapperDescriptorType
from typing import Any
from unittest import mock

import torch
from torch._dynamo.eval_frame import skip_code
from torch._dynamo.variables import base, dicts, lists, misc, object_protocol, sets, user_defined

TORCH = tuple(map(int, torch.__version__.split(".")[:2]))

# The steps of the tracer that we hook, where they differ: the name that our hook uses, and then the
# name in 2.13, 2.14 and 2.16. An ellipsis is the same name, and None no such step.
_STEPS: dict[str, tuple[Any, Any, Any]] = {
    "tp_getattro_impl": ("var_getattr", ..., ...),
    "tp_hash_impl": ("hash_impl", "hash_impl", ...),
    "tp_repr_impl": ("repr_impl", ..., ...),
    "tp_richcompare_impl": ("richcompare_impl", ..., ...),
    "tp_setattro_impl": ("method_setattr_standard", "method_setattr_standard", ...),
    "tp_str_impl": ("str_impl", ..., ...),
    "mp_length_impl": ("mp_length", ..., ...),
    "var_getattr": (..., None, None),
    "generic_getattr": (..., None, None),
    "call_getattr_fallback": (None, ..., ...),
    "lookup_instance_dict": (None, ..., ...),
    "globals_by_module_name": ("get_globals_source_and_value", None, None),
    "_tp_type": (None, ..., ...),
    "_get_cached_slots": (..., None, None),
    "type_implements_nb_slot": (None, ..., ...),
    "type_implements_tp_call": (None, ..., ...),
    "getitem_const_raise_exception_if_absent": (..., ..., None),
    "_lookup_key": (None, None, ...),
    "install_dict_order_guard": (None, None, ...),
    "_iter_operand_keys": (None, ..., ...),
    "_operand_keys": (None, ..., ...),
    "call_builtin_method": (None, None, "__call__"),
    "dict_copy": (None, None, ...),
    "dict_update": (None, None, ...),
    "object_generic_setattr_str": (None, None, ...),
    "list_extend": (None, None, ...),
    "lookup_tp_getset_member": (None, ..., ...),
    "source_of_annotations": ("SkipGuardSource", "SkipGuardSource", None),
    "wrap_unbounded_deque": ("_wrap", "_wrap", None),
    "call_deque_method": ("call_method", None, None),
    "set_as_constant": ("as_python_constant", "as_python_constant", None),
}


def local_name(step: str) -> str | None:
    name = _STEPS[step][((2, 13), (2, 14), (2, 16)).index(TORCH)] if step in _STEPS else ...
    return step if name is ... else name


def _first(module: Any, *names: str) -> Any:
    return next(getattr(module, name) for name in names if hasattr(module, name))


ListVariable = _first(lists, "CommonListMethodsVariable", "BaseListVariable")
OrderedDictVariable = vars(user_defined if TORCH == (2, 13) else dicts)["OrderedDictVariable"]
SetVariable = _first(sets, "BaseSetVariable", "SetVariable")


def builtin_part(variable: Any) -> Any:
    """Up to 2.14, the variable of a dict's subclass keeps that of the dict inside it."""
    is_outer = TORCH <= (2, 14) and isinstance(variable, user_defined.UserDefinedDictVariable)
    return variable._base_vt if is_outer else variable


def builtin_exception(variable: Any) -> Any:
    """The same for an exception of a user's class."""
    return variable._base_vt if TORCH <= (2, 14) else variable


RANDOM_METHODS = {
    "getstate",
    *misc.RandomVariable._supported_fn_names,
    *getattr(misc.RandomVariable, "tp_methods", ()),
}

# What a class can do. From 2.14 on, Dynamo asks for one slot at a time, and knows its methods.

# These remember what a class could do when Dynamo first met it.
CLASS_CACHES: list[Any] = [object_protocol._get_cached_slots]
if TORCH >= (2, 14):
    CLASS_CACHES += [base._tp_type, base._compute_slotdefs]

# A proxy has every slot, to pass it on.
SLOT_METHODS = [
    name
    for name, value in vars(weakref.CallableProxyType).items()
    if type(value) is WrapperDescriptorType
]


@functools.cache
def methods_of_slot(field: str) -> list[str]:
    return [s.name for s in base._SLOTDEFS if base._BIT_FIELD[s.group].get(s.slot) == field]


def methods_of_number_slot(slot: int) -> list[str]:
    return methods_of_slot(base._BIT_FIELD[base.SlotGroup.NUMBER][slot])


@contextlib.contextmanager
def as_if_not_compiling() -> Iterator[None]:
    """Has torch.compiler.is_compiling() answer False. From 2.16 on, each thread has its answer."""
    compiler: Any = torch.compiler
    with contextlib.ExitStack() as undo:
        if TORCH <= (2, 14):
            undo.enter_context(mock.patch.object(compiler, "_is_compiling_flag", False))
        elif compiler.is_compiling():
            compiler._REMOVE_OBJ_FROM_TLS(compiler._IS_COMPILING)
            undo.callback(compiler._STASH_OBJ_IN_TLS, compiler._IS_COMPILING, True)
        yield


# Dynamo's cache.


def report_caching(guards_class: Any) -> None:
    """Has `cache_entry` set as Dynamo caches an entry, and cleared as its code object dies.

    Up to 2.14 Dynamo does that itself. Later it only notes the code object, as `code_ref`.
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
