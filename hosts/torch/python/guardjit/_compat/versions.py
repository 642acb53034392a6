"""What differs between the supported versions of PyTorch and CPython. versions.h has the rest."""

import contextlib
import functools
import pkgutil
import weakref
from collections.abc import Iterator
from types import WrapperDescriptorType
from typing import Any

import torch
from torch._dynamo.eval_frame import skip_code
from torch._dynamo.variables import (
    ConstDictVariable,
    base,
    builder,
    builtin,
    dicts,
    lists,
    misc,
    user_defined,
)

from .._C import set_code_ref
from .support import TORCH

# A hook names its target as the newest release does. Here each name maps the minor releases that
# changed it to what it was before, which is None if there was no such method.
_EARLIER_NAMES: dict[str, dict[int, str | None]] = {
    "call_tree_map_with_path_branch": {12: None},
    "generic_getattr": {13: "var_getattr"},
    "lookup_class_mro_attr": {12: None},
    "lookup_cls_mro_attr": {12: None},
    "lookup_metaclass_attr": {12: None},
    "mp_ass_subscript_impl": {13: None},
    "mp_length_impl": {12: None, 14: "mp_length"},
    "mp_subscript_impl": {12: None},
    "nb_or_impl": {13: None},
    "resolve_type_attr": {12: None},
    "tp_getattro_impl": {14: "var_getattr"},
    "tp_hash_impl": {13: "is_python_hashable", 16: "hash_impl"},
    "tp_iter_impl": {13: None},
    "tp_repr_impl": {13: None, 14: "repr_impl"},
    "tp_richcompare_impl": {13: None, 14: "richcompare_impl"},
    "tp_setattro_impl": {16: "method_setattr_standard"},
    "tp_str_impl": {13: None, 14: "str_impl"},
}


def local_name(target: str) -> str | None:
    changes = _EARLIER_NAMES.get(target, {}).items()
    return next((before for minor, before in changes if (2, minor) > TORCH), target)


class Absent:
    """Stands for a class or a module that this release lacks. Hooks on it are left out."""


def since(minor: int, path: str, before: Any = Absent) -> Any:
    """What `path` names under `torch._dynamo`, in the releases that have it."""
    return pkgutil.resolve_name(f"torch._dynamo.{path}") if (2, minor) <= TORCH else before


# Before 2.13, needless recompiles are not cured, and entries are not saved.
LOOSENS_AND_SAVES = TORCH >= (2, 13)

invoke_subgraph = since(12, "variables.invoke_subgraph")
object_protocol = since(12, "variables.object_protocol")
AOTEagerOutputCode = since(12, "backends.debugging:AOTEagerOutputCode")
BREAKPOINT_MARKER = since(12, "bytecode_debugger:BREAKPOINT_MARKER")
DictBuiltinVariable = since(12, "variables:DictBuiltinVariable", builtin.BuiltinVariable)
DunderDictVariable = since(12, "variables.dicts:DunderDictVariable")
SideEffectsProxyDict = since(12, "variables.dicts:SideEffectsProxyDict")
MethodDescriptorVariable = since(13, "variables:MethodDescriptorVariable")
WrapperDescriptorVariable = since(13, "variables:WrapperDescriptorVariable")
OrderedDictVariable = since(
    13, f"variables.{'user_defined' if TORCH < (2, 14) else 'dicts'}:OrderedDictVariable"
)
ListVariable = vars(lists)["CommonListMethodsVariable" if TORCH < (2, 15) else "BaseListVariable"]
StrVariable = vars(builtin)["BuiltinVariable" if TORCH < (2, 16) else "StrBuiltinVariable"]
if TORCH < (2, 12):
    HashableTracker = vars(ConstDictVariable)["_HashableTracker"]
    is_hashable, SetVariable = vars(dicts)["is_hashable"], vars(dicts)["SetVariable"]
else:
    HashableTracker = since(12, "variables.hashable:HashableTracker")
    is_hashable = since(12, "variables.hashable:is_hashable")
    SetVariable = since(12, f"variables.sets:{'' if TORCH < (2, 15) else 'Base'}SetVariable")


def builtin_part(variable: Any) -> Any:
    """Up to 2.14, the variable of a dict's subclass keeps that of the dict inside it."""
    if TORCH <= (2, 14) and isinstance(variable, user_defined.UserDefinedDictVariable):
        return getattr(variable, "_dict_vt" if TORCH < (2, 12) else "_base_vt")
    return variable


def is_dict(variable: Any) -> bool:
    """In 2.11, the variable of a set is one of a dict too."""
    return isinstance(variable, ConstDictVariable) and not isinstance(variable, SetVariable)


def own_attribute(tx: Any, variable: Any, name: str) -> Any:
    """The variable of an item of the object's `__dict__`."""
    if TORCH < (2, 12):
        return variable.var_getattr(tx, name)
    return variable.get_dict_vt(tx).getitem(name)


def class_attribute_source(tx: Any, variable: Any, name: str) -> Any:
    """Where the object's class, or the nearest base that has the attribute, keeps it."""
    if TORCH < (2, 12):
        return variable.get_source_by_walking_mro(name)
    return variable.get_source_by_walking_mro(tx, name)


def may_have_shown_dict(variable: Any) -> bool:
    """Whether the trace may have asked the object for its `__dict__`."""
    return TORCH < (2, 12) or variable.dict_vt is not None


def store_own_attribute(effects: Any, variable: Any, name: str, value: Any) -> None:
    store = effects.store_attr if TORCH < (2, 13) else effects.store_instance_dict_attr
    store(variable, name, value)


def real_value(variable: Any) -> Any:
    """The object that a variable stands for. If there is none, the result is no class."""
    if TORCH < (2, 12):
        return variable.as_python_constant() if variable.is_python_constant() else None
    return variable.get_real_python_backed_value()


def value_of(graph: Any, source: Any) -> Any:
    if TORCH < (2, 12):
        return source.get_value({"G": graph.root_tx.f_globals, "L": graph.root_tx.f_locals}, {}, {})
    return graph.resolve_source_value(source)


def is_traced_without_dynamo() -> bool:
    return TORCH >= (2, 12) and torch.compiler._is_non_strict_tracing()


def builtin_exception(variable: Any) -> Any:
    """Up to 2.14, the variable of a user's exception keeps that of the builtin one inside it."""
    if TORCH > (2, 14):
        return variable
    return variable.exc_vt if TORCH < (2, 13) else variable._base_vt


RANDOM_METHODS = {
    "getstate",
    *misc.RandomVariable._supported_fn_names,
    *(misc.RandomVariable.tp_methods if TORCH >= (2, 14) else ()),
}

# Dynamo caches which slots a class has, so these go stale when the class gains a special method.
CLASS_CACHES: list[Any] = [object_protocol._get_cached_slots] if TORCH >= (2, 12) else []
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
    setter = functools.partial(set_code_ref, _drop)
    guards_class.code_ref = property(lambda guards: vars(guards)["code_ref"], setter)


def _drop(guards_ref: Any, _code_ref: object) -> None:
    if guards := guards_ref():
        guards.cache_entry = None


skip_code(_drop.__code__)


def skip_reason(result: Any) -> str | None:
    """Why a compile gave no code. Dynamo says so from 2.13 on."""
    return result.skip_reason if TORCH >= (2, 13) else None


def saved_graph_inputs(metadata: Any) -> list[bool]:
    """Which of the tensors that a graph saves are its inputs. Before 2.14 none counts as one."""
    return list(metadata.saved_tensor_is_graph_input) if TORCH >= (2, 14) else []


def takes_tangent(output: Any) -> bool:
    """Whether a backward graph takes the gradient of an output that is no view."""
    return bool(output.requires_grad_for_backward if TORCH >= (2, 12) else output.requires_grad)


def always_records_calls(compiled: Any) -> bool:
    """Since 2.16, Inductor can be set to mark each call of a graph for outside profilers."""
    return TORCH >= (2, 16) and bool(compiled._always_enter_call_range)


def is_declared_static(name: str, dim: int) -> bool:
    """Whether a setting of the user's leaves no choice about this size of a source."""
    config: Any = torch._dynamo.config
    spec = config._shapes_spec if TORCH < (2, 14) else config._dynamic_shapes_spec
    return spec is not None or (TORCH >= (2, 15) and vars(builder)["is_static_source"](name, dim))
