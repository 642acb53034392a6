"""The patches of Dynamo's tracer that lead to guards.

Nearly every hook only watches: it notes in the trace's Reads what the tracer looked at, or installs
one of Dynamo's own guards. Only our compiles have Reads, so for any other a hook does nothing.
"""

import math
import operator
from inspect import isbuiltin
from types import (
    CellType,
    FunctionType,
    MappingProxyType,
    MethodDescriptorType,
    MethodType,
    MethodWrapperType,
)
from typing import Any

import torch
from torch._dynamo import symbolic_convert as convert
from torch._dynamo import variables as vt
from torch._dynamo.guards import GuardBuilder
from torch._dynamo.output_graph import DynamoTracerOutput, OutputGraph
from torch._dynamo.side_effects import SideEffects
from torch._dynamo.source import (
    AttrSource,
    DictGetItemSource,
    GetItemSource,
    TypeDictSource,
    is_from_local_source,
)
from torch._dynamo.utils import is_wrapper_or_member_descriptor
from torch._dynamo.variables import (
    base,
    functions,
    invoke_subgraph,
    misc,
    object_protocol,
    user_defined,
)
from torch._dynamo.variables.base import AttributeMutationExisting
from torch._dynamo.variables.builder import VariableBuilder
from torch._dynamo.variables.hashable import HashableTracker
from torch._functorch._aot_autograd.autograd_cache import AOTAutogradCacheDetails
from torch._functorch._aot_autograd.runtime_wrappers import RuntimeWrapper

from ._strict import fixes  # noqa: F401 - it registers patches, which ours wrap

# isort: split
from ._compat import versions
from ._compat.patching import after, around, before, current, reads_of, take_reads
from ._ownership import is_ours
from ._strict import (  # noqa: F401 - their hooks
    autograd_functions,
    cached_calls,
    process,
    scalars,
    tensors,
    thread_locals,
)
from ._strict.classes import class_attribute, has_dict, is_mutable, mro_of
from ._strict.dict_reads import count, iterate
from ._strict.frame import of_class, own_attributes
from ._strict.overlap import shared_memory
from ._strict.reads import Input, Lookup, Reads
from ._strict.variables import fake_of, guard, input_behind, is_written, leads_to, untraceable

# The life of a trace.


@around(OutputGraph, "__init__")
def _start(original: Any) -> Any:
    def init(graph: Any, *args: Any, **kwargs: Any) -> None:
        original(graph, *args, **kwargs)
        if is_ours(graph):
            graph.guardjit_reads = Reads()
            for cache in versions.CLASS_CACHES:
                cache.cache_clear()

    return init


@around(OutputGraph, "cleanup")
def _finish(original: Any) -> Any:
    # Dynamo forgets these before it builds the guards.
    def cleanup(graph: Any) -> None:
        if reads := reads_of(graph):
            effects = graph.side_effects
            for variable in effects.id_to_variable.values():
                # A cell that the trace made has a source by now too, if it outlives the graph.
                is_input = isinstance(variable.mutation_type, AttributeMutationExisting)
                if type(variable) is vt.CellVariable and variable.source and is_input:
                    reads.inputs[id(variable)] = Input(variable.source, CellType(), variable)
            reads.mutated = {k for k, i in reads.inputs.items() if effects.is_modified(i.variable)}
            metas = (node.meta for node in graph.placeholders)
            reads.arguments = [meta["grapharg"].source for meta in metas if "grapharg" in meta]
            held = graph.nn_modules.values()
            reads.holds_tensors = any(isinstance(value, torch.Tensor) for value in held)
        original(graph)

    return cleanup


@around(DynamoTracerOutput, "_cleanup_output_graph")
def _abandon(original: Any) -> Any:
    def cleanup(output: Any) -> None:
        take_reads(output.output_graph_for_cleanup)
        original(output)

    return cleanup


@before(RuntimeWrapper, "post_compile")
def _functionalized(reads: Reads, *_: Any, runtime_metadata: Any, **__: Any) -> None:
    reads.writes.append([info.mutates_data for info in runtime_metadata.input_info])


@after(AOTAutogradCacheDetails, "__init__")
def _cache_key(reads: Reads, _: None, key: Any, gm: Any, inputs: Any, *__: Any, **___: Any) -> None:
    # Without this, the compile that an overlap causes would load the old graph from disk.
    key.shared_memory = shared_memory(inputs)


# Inputs.


@around(VariableBuilder, "_call_impl")
def _build(original: Any) -> Any:
    # A frame's first inputs are built before its tracer is the current one.
    def build(builder: Any, value: Any) -> Any:
        source = builder.source
        variable = original(builder, value)
        if reads := reads_of(builder.tx.output):
            _built(reads, builder.tx.output, Input(source, value, variable.unwrap()))
        return variable

    return build


def _built(reads: Reads, graph: Any, item: Input) -> None:
    source, value, variable = item
    if not variable.is_realized():
        return
    first = reads.inputs.setdefault(id(variable), item)
    if first is not item:
        # Dynamo ties two paths to one object only if both start at locals, or neither does.
        is_mixed = is_from_local_source(source) != is_from_local_source(first.source)
        if is_mixed and value in graph.side_effects and leads_to(graph, first.source, value):
            guard(source, GuardBuilder.DUPLICATE_INPUT, source_b=first.source)
        return

    if isinstance(value, torch.Tensor) and variable.is_tensor():
        reads.tensors[id(fake_of(variable))] = item
    cls = value if issubclass(type(value), type) else type(value)
    if is_mutable(cls) and cls not in reads.classes:
        reads.classes.update(dict.fromkeys(mro_of(cls)))
    if type(value) is MethodWrapperType:
        guard(source, GuardBuilder.TYPE_MATCH)
        guard(AttrSource(source, "__name__"), GuardBuilder.CONSTANT_MATCH)
    elif getattr(source, "freevar_name", None) == "__class__":
        return  # Only super() reads this cell, and the class of `self` is guarded.
    elif _stands_for_itself(value, variable) and leads_to(graph, source, value):
        kind = GuardBuilder.CLASS_MATCH if cls is value else GuardBuilder.ID_MATCH
        guard(_through_proxy(graph, source), kind)


def _through_proxy(graph: Any, source: Any) -> Any:
    """Dynamo gives an item of `vars(type)` a source that it can guard only in a real dict."""
    is_item = type(source) is DictGetItemSource and type(source.base) is not TypeDictSource
    if is_item and type(graph.resolve_source_value(source.base)) is MappingProxyType:
        return GetItemSource(source.base, source.index)
    return source


def _stands_for_itself(value: Any, variable: Any) -> bool:
    """Whether the trace is right only for this very object, though Dynamo may not check that."""
    if type(value) is FunctionType:
        # An inlined function is guarded by its parts, and a skipped one is fetched on every call.
        is_open = isinstance(
            variable, (functions.BaseUserFunctionVariable, vt.SkipFunctionVariable)
        )
        is_open |= isinstance(variable, functions.WrapperUserFunctionVariable)
        is_operator = isinstance(variable, vt.TorchInGraphFunctionVariable)
        return not is_open and (value.__closure__ is not None or not is_operator)
    return issubclass(
        type(value), (type, torch._ops.HigherOrderOperator)
    ) or is_wrapper_or_member_descriptor(value)


@around(VariableBuilder, "wrap_symfloat")
def _keep_sign_of_zero(original: Any) -> Any:
    # SymPy has no negative zero, so a symbol that is later specialized would lose the sign.
    def wrap(builder: Any, value: float) -> Any:
        if value == 0 and math.copysign(1, value) < 0 and reads_of(builder.tx.output):
            guard(builder.source, GuardBuilder.CONSTANT_MATCH)
            return vt.ConstantVariable.create(value, source=builder.source)
        return original(builder, value)

    return wrap


@around(invoke_subgraph, "is_reuse_eligible")
def _trace_every_region(original: Any) -> Any:
    # Dynamo would copy a nested region's trace to the next block, and guard nothing of that block.
    def is_eligible(*args: Any, has_reuse_hash_fn: bool = False) -> bool:
        is_allowed = has_reuse_hash_fn or not current()
        return is_allowed and bool(original(*args, has_reuse_hash_fn=has_reuse_hash_fn))

    return is_eligible


# Classes and their instances.

_Object, _Class = vt.UserDefinedObjectVariable, vt.UserDefinedClassVariable


@before(_Object, "lookup_class_mro_attr", "_getattr_static")
def _attribute(reads: Reads, variable: Any, name: str) -> None:
    instance = variable.value
    if not variable.cls_source:
        reads.constants.add(Lookup(type(instance), name))
    lookup = Lookup(type(instance), name)
    if not variable.source or name not in own_attributes(instance) or _comes_first(instance, name):
        reads.lookups[lookup] = None
    elif (variable, name) not in reads.stored and not is_written(variable, name):
        reads.overridden.setdefault(lookup, variable.source)
    elif lookup not in reads.overridden:
        # The next instance need not have an attribute that the trace sets before it reads it.
        reads.lookups[lookup] = None


def _comes_first(instance: object, name: str) -> bool:
    found = class_attribute(type(instance), name)
    return name.startswith("__") or user_defined.is_data_descriptor(found)


@before(_Object, "tp_setattro_impl")
def _set_attribute(reads: Reads, variable: Any, tx: Any, name: Any, value: Any) -> None:
    if name.is_python_constant():
        _store(reads, tx, variable, name.as_python_constant(), value)


@before(object_protocol, "object_generic_setattr_str")
def _store(reads: Reads, tx: Any, variable: Any, name: object, value: Any) -> None:
    if isinstance(variable, _Object) and isinstance(name, str):
        reads.stored.add((variable, name))
        _attribute(reads, variable, name)
        is_deletion = value is None or type(value) is vt.DeletedVariable
        if is_deletion and variable.source and has_dict(variable.value):
            reads.probed_keys[AttrSource(variable.source, "__dict__"), name] = None


@before(_Object, "get_source_by_walking_mro")
def _class_attribute(reads: Reads, variable: Any, tx: Any, name: str) -> None:
    reads.look_up(type(variable.value), name)


@around(_Object, "resolve_type_attr")
def _see_what_the_class_was_given(original: Any) -> Any:
    # Through an instance, Dynamo reads what a class held before the trace assigned to it.
    def resolve(variable: Any, tx: Any, name: str, *args: Any, **kwargs: Any) -> Any:
        effects = tx.output.side_effects
        for cls in mro_of(type(variable.value)) if current() else ():
            if cls in effects and is_written(effects[cls], name):
                value = effects.load_attr(effects[cls], name)
                if class_attribute(value.python_type(), "__get__") is not None:
                    explanation = "The trace has given the class another method or descriptor."
                    untraceable(name, explanation)
                return value
            if name in of_class(cls, "__dict__"):
                break
        return original(variable, tx, name, *args, **kwargs)

    return resolve


@before(_Object, "resolve_type_attr")
def _bind(reads: Reads, variable: Any, tx: Any, name: str, type_attr: Any, source: Any) -> None:
    if is_mutable(type(type_attr)):
        reads.look_up(type(type_attr), "__get__")
    # Dynamo checks that an instance does not hide a method only if that is written in Python.
    elif type(type_attr) is MethodDescriptorType and variable.source:
        reads.missing[variable.source, name] = None


@before(user_defined.UserDefinedVariable, "_maybe_get_baseclass_method")
@before(_Class, "lookup_metaclass_attr")
def _method(reads: Reads, variable: Any, name: str) -> None:
    reads.look_up(type(variable.value), name)


@before(_Object, "tp_getattro_impl")
def _get_attribute(reads: Reads, variable: Any, tx: Any, name: str) -> None:
    reads.look_up(type(variable.value), "__getattribute__")


@before(_Object, "call_getattr_fallback")
def _missing_attribute(reads: Reads, variable: Any, tx: Any, name: str) -> None:
    reads.look_up(type(variable.value), "__getattr__")
    if variable.source and not is_written(variable, name):
        reads.missing[variable.source, name] = None


@before(_Object, "generic_getattr")
def _any_attribute(reads: Reads, variable: Any, tx: Any, name: str) -> None:
    instance = variable.value
    if name not in own_attributes(instance) and class_attribute(type(instance), name) is None:
        _missing_attribute(reads, variable, tx, name)


@before(_Object, "tp_richcompare_impl")
def _comparison(reads: Reads, variable: Any, tx: Any, other: Any, op: str) -> None:
    reads.look_up(type(variable.value), op)


@before(_Object, "tp_hash_impl")
def _hash(reads: Reads, variable: Any, tx: Any) -> None:
    reads.look_up(type(variable.value), "__hash__", "__eq__")


@before(_Object, "tp_str_impl")
def _text(reads: Reads, variable: Any, tx: Any) -> None:
    reads.look_up(type(variable.value), "__str__", "__format__")


@before(_Object, "tp_repr_impl")
def _repr(reads: Reads, variable: Any, tx: Any) -> None:
    reads.look_up(type(variable.value), "__repr__")


@before(_Class, "lookup_cls_mro_attr")
def _attribute_of_class(reads: Reads, variable: Any, name: str) -> None:
    reads.look_up(variable.value, name)
    if not variable.source:
        reads.constants.add(Lookup(variable.value, name))


@before(_Class, "call_function")
def _instantiate(reads: Reads, variable: Any, *_: Any, **__: Any) -> None:
    reads.look_up(variable.value, "__new__", "__init__")


@before(vt.SuperVariable, "_resolved_getattr_and_source")
def _super(reads: Reads, variable: Any, tx: Any, name: str) -> None:
    if variable.objvar is not None:
        cls = variable.objvar.python_type()
        cls = variable.objvar.value if issubclass(cls, type) else cls
        reads.lookups[Lookup(cls, name, variable.typevar.as_python_constant())] = None


@before(vt.UnspecializedNNModuleVariable, "call_function")
def _call_module(reads: Reads, variable: Any, *_: Any, **__: Any) -> None:
    reads.calls_modules = True
    reads.look_up(type(variable.value), "__call__", "_call_impl")
    _attribute(reads, variable, "forward")


@before(misc.LoggingLoggerVariable, "call_method")
def _log(reads: Reads, variable: Any, tx: Any, name: str, *_: Any) -> None:
    method = getattr(variable.value, name, None)
    if variable.source and method in torch._dynamo.config.ignore_logging_functions:
        guard(variable.source, GuardBuilder.ID_MATCH)


class _WatchedSlots:
    """Dynamo's table of what a class can do. An empty slot says that a special method is absent."""

    def __init__(self, reads: Reads, cls: type, table: Any) -> None:
        self._reads, self._cls, self._table = reads, cls, table

    def __getattr__(self, name: str) -> Any:
        slot = getattr(self._table, name)
        if name.startswith("tp_as_"):
            return _WatchedSlots(self._reads, self._cls, slot)
        if slot is None:
            self._reads.look_up(self._cls, *versions.methods_of_slot(name))
        return slot


@around(base, "_tp_type")
def _slots(original: Any) -> Any:
    def table(cls: type) -> Any:
        reads = current() if is_mutable(cls) else None
        return _WatchedSlots(reads, cls, original(cls)) if reads else original(cls)

    return table


@after(object_protocol, "type_implements_nb_slot")
def _operator(reads: Reads, is_present: bool, cls: type, slot: int) -> None:
    if not is_present:
        reads.look_up(cls, *versions.methods_of_number_slot(slot))


@before(object_protocol, "_get_cached_slots")
def _any_slot(reads: Reads, cls: type) -> None:
    if is_mutable(cls):
        reads.look_up(cls, *(n for n in versions.SLOT_METHODS if class_attribute(cls, n) is None))


@before(object_protocol, "type_implements_tp_call")
def _callable(reads: Reads, cls: type) -> None:
    reads.look_up(cls, "__call__")


# Functions.


@before(vt.UserFunctionVariable, "bind_args")
def _inline(reads: Reads, variable: Any, parent: Any, *_: Any, **__: Any) -> None:
    function, source = variable.fn, variable.get_source()
    if type(function) is not FunctionType:
        return
    if function not in reads.inlined:
        # Dynamo remembers a function's parameters even after its code is replaced.
        functions._spec_cache.pop(function, None)
    if source and source not in reads.inlined[function]:
        effects = parent.output.side_effects
        for index, cell in enumerate(function.__closure__ or ()):
            if cell in effects and function.__code__.co_freevars[index] != "__class__":
                reads.shared_cells.append((source, index, effects[cell]))
    reads.inlined[function][source] = None


@after(vt.UserFunctionVariable, "bind_args")
def _note_cells(reads: Reads, bound: Any, variable: Any, *_: Any, **__: Any) -> None:
    function = variable.fn
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        reads.cells[id(cell)] = bound[name]


@before(SideEffects, "load_cell")
def _load_cell(reads: Reads, effects: Any, variable: Any) -> None:
    if not effects.has_pending_mutation_of_attr(variable, "cell_contents"):
        reads.loaded_cells.add(id(variable))


@before(vt.UserMethodVariable, "bind_args")
def _inline_method(reads: Reads, variable: Any, *_: Any, **__: Any) -> None:
    function, (instance,) = variable.fn, variable.self_args()
    if type(function) is FunctionType and isinstance(instance, _Object):
        cls = type(instance.value)
        if class_attribute(cls, function.__name__) is function:
            reads.look_up(cls, function.__name__)


@before(convert.InliningInstructionTranslator, "_load_global")
@before(convert.InliningInstructionTranslator, "get_globals_source_and_value")
def _global(reads: Reads, tracer: Any, _: Any) -> None:
    reads.use_globals(tracer.f_globals)


@before(convert.InstructionTranslatorBase, "load_builtin")
def _builtin(reads: Reads, tracer: Any, instruction: Any) -> None:
    reads.use_globals(tracer.f_globals)[instruction.argval] = None


@before(vt.PythonModuleVariable, "tp_getattro_impl")
def _module_attribute(reads: Reads, variable: Any, tx: Any, name: str) -> None:
    if name not in vars(variable.value) and not is_written(variable, name):
        reads.use_globals(vars(variable.value))[name] = None


@before(vt.PythonModuleVariable, "call_obj_hasattr")
def _module_has_attribute(reads: Reads, variable: Any, tx: Any, name: str) -> None:
    if not is_written(variable, name):
        reads.use_globals(vars(variable.value))[name] = None


@before(vt.UserFunctionVariable, "call_obj_hasattr", "var_getattr")
def _probe_function(reads: Reads, variable: Any, tx: Any, name: str) -> None:
    if (source := variable.get_source()) and not is_written(variable, name):
        reads.probed_keys[AttrSource(source, "__dict__"), name] = None


@before(vt.UserMethodVariable, "call_obj_hasattr", "tp_getattro_impl")
def _probe_method(reads: Reads, variable: Any, tx: Any, name: str) -> None:
    if type(variable.fn) is FunctionType and not name.startswith("__"):
        reads.use_globals(vars(variable.fn))[name] = None


@after(functions.BaseUserFunctionVariable, "lookup_instance_dict")
def _function_attribute(reads: Reads, found: Any, variable: Any, tx: Any, name: str) -> None:
    if found is None:
        _probe_function(reads, variable, tx, name)


# Identity.

# None is for lists and the like, whose id() can still be taken.
_HASHES_BY_IDENTITY: tuple[object, ...] = (object.__hash__, torch.Tensor.__hash__, None)


@after(object_protocol, "vt_identity_compare")
def _compare(reads: Reads, _: Any, left: Any, right: Any) -> None:
    a, b = (input_behind(reads, side) for side in (left, right))
    if a and b and a is not b:
        reads.compared.append((a, b))


@after(convert.compare_op_handlers, "is", "is not")
def _is(reads: Reads, result: Any, tx: Any, operands: Any, _: Any) -> None:
    _compare(reads, result, *operands)


@before(_Object, "tp_richcompare_impl")
@before(vt.UserMethodVariable, "tp_richcompare_impl")
def _compare_methods(reads: Reads, variable: Any, tx: Any, other: Any, op: str) -> None:
    for side in (variable, other) if variable.python_type() is MethodType else ():
        if (item := reads.input_of(side.realize())) and type(item.value) is MethodType:
            for part in ("__self__", "__func__"):
                guard(AttrSource(item.source, part), GuardBuilder.ID_MATCH)


_METHODS_BEHIND = {
    callable: ["__call__"],
    reversed: ["__reversed__"],
    str: ["__str__", "__repr__"],
}


@after(vt.BuiltinVariable, "call_function")
def _call_builtin(
    reads: Reads, result: Any, variable: Any, tx: Any, args: Any, kwargs: Any
) -> None:
    if variable.fn in (operator.is_, operator.is_not):
        _compare(reads, result, *args)
    elif variable.fn in (id, hash):
        _identify(reads, args[0])
    elif variable.fn is frozenset and args:
        iterate(reads, args[0])
    elif variable.fn is operator.not_ and isinstance(args[0], vt.ConstDictVariable):
        count(reads, args[0])
    elif variable.fn in _METHODS_BEHIND and args and isinstance(args[0], _Object):
        reads.look_up(type(args[0].value), *_METHODS_BEHIND[variable.fn])
        iterate(reads, args[0].realize())
    elif variable.fn is operator.getitem and isinstance(args[0], _Class):
        reads.look_up(args[0].value, "__class_getitem__")
        reads.look_up(type(args[0].value), "__getitem__")


@after(HashableTracker, "__init__")
def _use_as_key(reads: Reads, _: None, key: Any, *__: Any, **___: Any) -> None:
    _identify(reads, key.vt)


def _identify(reads: Reads, variable: Any) -> None:
    # Dynamo hashes a function or a class without guarding it, as a registry's many keys need.
    if type(variable) is vt.LazyVariableTracker and not variable.is_realized():
        value, source = variable.original_value(), variable.source
        if source and ("<" in getattr(value, "__qualname__", "") or not source.is_dict_key()):
            # Dynamo cannot hash every builtin once it is realized.
            if isbuiltin(value) and leads_to(convert.tls.current_tx.output, source, value):
                guard(source, GuardBuilder.ID_MATCH)
            else:
                variable.realize()
    item = input_behind(reads, variable)
    if item and type(item.value).__hash__ in _HASHES_BY_IDENTITY:
        reads.hashed[id(item.variable)] = item
    if variable.is_realized() and type(variable.unwrap()) is vt.TupleVariable:
        for part in variable.items:
            _identify(reads, part)
