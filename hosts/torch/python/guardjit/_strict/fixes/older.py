"""What PyTorch 2.11 and 2.12 trace wrongly, and later releases do not."""

import operator
from collections import OrderedDict
from typing import Any

from torch._dynamo import config, guards
from torch._dynamo import variables as vt
from torch._dynamo.source import AttrSource, ConstDictKeySource, DictGetItemSource
from torch._dynamo.utils import orig_code_map
from torch._dynamo.variables import functions

from ..._compat.patching import always, around, before
from ..._compat.support import TORCH
from ..._compat.versions import class_attribute_source, is_dict
from ..._ownership import current_attempt
from ..classes import class_attribute, is_data_descriptor
from ..detours import is_users
from ..dicts import iteration_order
from ..frame import is_thread_local, own_attributes
from ..reads import Reads
from ..variables import is_written, untraceable

_Object = vt.UserDefinedObjectVariable
_HOOK_TABLES = ("_forward_hooks", "_forward_pre_hooks")
# Dynamo runs these on a class as it traces, so no guard would see what the metaclass reads.
_FOLDED: dict[Any, tuple[str, ...]] = {
    len: ("__len__",),
    repr: ("__repr__",),
    str: ("__str__", "__repr__"),
    **dict.fromkeys((bool, operator.truth, operator.not_), ("__bool__", "__len__")),
}


@around(_Object, "method_setattr_standard", when=TORCH < (2, 13))
def _run_the_setter(
    reads: Reads, original: Any, variable: Any, tx: Any, *args: Any, **kwargs: Any
) -> Any:
    # Any further argument asks for a write straight into the `__dict__`.
    if len(args) != 2 or kwargs or not args[0].is_python_constant():
        return original(variable, tx, *args, **kwargs)
    key, value = args[0].as_python_constant(), args[1]
    if key == "__dict__" and type(value.unwrap()) is vt.GetAttrVariable:
        untraceable(key, "The trace gives one object the attributes of another.")
    found = class_attribute(type(variable.value), key)
    if type(found) is not property or not found.fset or type(value) is vt.DeletedVariable:
        return original(variable, tx, *args)
    # 2.11 does not trace a property's setter, and 2.12 gives it a source that leads nowhere.
    source = variable.cls_source and AttrSource(class_attribute_source(tx, variable, key), "fset")
    return vt.VariableTracker.build(tx, found.fset, source).call_function(tx, [variable, value], {})


@before(_Object, "method_setattr_standard", when=TORCH < (2, 13))
def _delete_only_what_is_there(reads: Reads, variable: Any, tx: Any, *args: Any, **_: Any) -> None:
    if len(args) != 2 or type(args[1]) is not vt.DeletedVariable:
        return
    instance, name = variable.value, args[0].as_python_constant()
    if is_data_descriptor(class_attribute(type(instance), name)):
        return
    if not variable.has_key_in_generic_dict(tx, name):
        untraceable(name, "The attribute is missing, and Dynamo would not raise.")


@around(functions, "bind_args_cached", when=TORCH < (2, 12))
def _guard_constant_defaults(reads: Reads, original: Any, *arguments: Any) -> Any:
    with config.patch(skip_guards_on_constant_func_defaults=False):
        return original(*arguments)


@around(_Object, "_getattr_static", when=TORCH < (2, 12))
def _ask_the_thread_first(reads: Reads, original: Any, variable: Any, name: str) -> Any:
    instance = variable.value
    is_own = is_thread_local(instance) and name in own_attributes(instance)
    if is_own and not is_data_descriptor(class_attribute(type(instance), name)):
        return own_attributes(instance)[name]
    return original(variable, name)


@around(vt.BuiltinVariable, "call_function", when=TORCH < (2, 13))
def _ask_the_class(
    reads: Reads, original: Any, builtin: Any, tx: Any, args: Any, kwargs: Any
) -> Any:
    operand = args[0] if len(args) == 1 else None
    if operand is None or not (builtin.fn is reversed or builtin.fn in _FOLDED):
        return original(builtin, tx, args, kwargs)
    if builtin.fn is reversed and isinstance(operand, _Object):
        if is_users(class_attribute(type(operand.value), "__reversed__")):
            return operand.call_method(tx, "__reversed__", [], {})
    elif builtin.fn is repr and is_dict(operand.realize()) and operand.python_type() is not dict:
        untraceable("repr", "Dynamo would show this as a plain dict.")
    elif isinstance(operand, vt.UserDefinedClassVariable):
        for name in _FOLDED.get(builtin.fn, ()):
            if is_users(class_attribute(type(operand.value), name)):
                untraceable(name, "This method of a metaclass cannot be traced.")
    return original(builtin, tx, args, kwargs)


@around(vt.ConstDictVariable, "as_python_constant", when=TORCH < (2, 13))
def _stay_ordered(reads: Reads, original: Any, variable: Any) -> Any:
    constant = original(variable)
    return OrderedDict(constant) if variable.python_type() is OrderedDict else constant


@around(vt.UnspecializedNNModuleVariable, "var_getattr", when=TORCH < (2, 12))
def _find_moved_hooks(reads: Reads, original: Any, module: Any, tx: Any, name: str) -> Any:
    # A hook's source goes by where it is stored, which after `prepend=True` is not where it runs.
    table = own_attributes(module.value).get(name) if name in _HOOK_TABLES else None
    if type(table) is not OrderedDict or not module.source or is_written(module, name):
        return original(module, tx, name)
    # These come first, as Dynamo remembers the first variable that each source is given.
    base = AttrSource(module.source, name)
    right = [
        vt.LazyVariableTracker.create(
            hook, DictGetItemSource(base, ConstDictKeySource(base, place))
        )
        for place, hook in zip(iteration_order(table), table.values(), strict=True)
    ]
    hooks = original(module, tx, name)
    hooks.items.update(zip(list(hooks.items), right, strict=True))
    return hooks


@always(guards, "get_guard_fail_reason", when=TORCH < (2, 13))
def _skip_reset_entry(original: Any, manager: Any, code: Any, *arguments: Any) -> Any:
    # Another thread may have reset Dynamo while this one waited for its turn to compile.
    return original(manager, code, *arguments) if code in orig_code_map else ""


@always(guards.GuardManagerWrapper, "finalize", when=TORCH < (2, 12))
def _without_dict_tags(original: Any, manager: Any) -> Any:
    # This shortcut of Dynamo's tree keeps pointers to dead objects, and our entries never need it.
    if not current_attempt():
        return original(manager)
    with config.patch(use_recursive_dict_tags_for_guards=False):
        return original(manager)
