"""The patches of Dynamo's tracer that change a trace, where no guard could make it right."""

import copy
import functools
import random
import sys
from typing import Any

from torch._dynamo import symbolic_convert as convert
from torch._dynamo import variables as vt
from torch._dynamo.bytecode_transformation import create_instruction
from torch._dynamo.codegen import PyCodegen
from torch._dynamo.exc import unimplemented
from torch._dynamo.output_graph import OutputGraph
from torch._dynamo.source import AttrSource, GetItemSource, TypeMROSource, TypeSource
from torch._dynamo.variables import misc
from torch._dynamo.variables.user_defined import call_random_fn

from ._patching import after, around, before, current
from ._strict.frame import own_attributes
from ._strict.reads import Draw, Reads, Shown
from ._strict.variables import fake_of
from ._versions import RANDOM_METHODS


def _break(context: str, explanation: str) -> None:
    unimplemented(gb_type="Untraceable fact", context=context, explanation=explanation, hints=[])


@around(vt.SuperVariable, "_resolved_getattr_and_source")
def _find_false_attributes(original: Any) -> Any:
    # Dynamo searches on past a base whose attribute is 0, None or empty.
    def resolve(variable: Any, tx: Any, name: str) -> Any:
        if not current() or variable.objvar is None:
            return original(variable, tx, name)
        cls, source = variable.objvar.python_type(), variable.objvar.source
        if issubclass(cls, type):
            cls = variable.objvar.value
        else:
            source = source and TypeSource(source)
        order, start = cls.__mro__, variable.typevar.as_python_constant()
        for index in range(order.index(start) + 1, len(order)) if start in order else ():
            if name in vars(order[index]):
                source = source and AttrSource(GetItemSource(TypeMROSource(source), index), name)
                return vars(order[index])[name], source
        return original(variable, tx, name)

    return resolve


@around(convert.InliningInstructionTranslator, "globals_by_module_name")
def _use_own_globals(original: Any) -> Any:
    # Dynamo takes a callee's globals for those of the module that they name, without looking.
    def find(tracer: Any, name: str) -> Any:
        scope = tracer.f_globals
        module = str(scope.get("__name__", "namedtuple_"))
        is_known = own_attributes(sys.modules.get(module)) is scope or "torch_package" in module
        if is_known or module.startswith("namedtuple_") or not current():
            return original(tracer, name)
        # The one name under which Dynamo uses the globals themselves.
        real_name, scope["__name__"] = scope["__name__"], "namedtuple_"
        try:
            return original(tracer, name)
        finally:
            scope["__name__"] = real_name

    return find


@after(vt.WeakRefVariable, "build")
def _keep_the_reference(reads: Reads, variable: Any, *_: Any, **__: Any) -> None:
    # Dynamo gives it its referent's source, and so returns the referent in its place.
    variable.source = variable.source.base


@after(vt.ExceptionVariable, "reconstruct")
def _keep_suppression(reads: Reads, _: None, error: Any, codegen: Any) -> None:
    if error.__suppress_context__.is_constant_match(True):
        codegen.dup_top()
        codegen(error.__suppress_context__)
        codegen.extend_output(codegen.rot_n(2))
        codegen.store_attr("__suppress_context__")


# Text that is made after the graph, from tensors and lists that the trace went on to change.


def _note_tensors(reads: Reads, tx: Any, values: Any) -> None:
    for key, value in values.items() if isinstance(values, dict) else enumerate(values):
        if type(value := value.realize()) in (vt.ListVariable, vt.TupleVariable):
            values[key] = type(value)(list(value.items))
            _note_tensors(reads, tx, values[key].items)
        elif value.is_tensor() and tx.output.is_root_tracer() and not fake_of(value).is_inference():
            last = next(iter(reversed(tx.output.graph.nodes)))
            reads.shown.append(Shown(values, key, fake_of(value)._version, last))


@after(vt.StringFormatVariable, "__init__")
def _format(reads: Reads, _: None, text: Any, *__: Any, **___: Any) -> None:
    for values in (text.sym_args, text.sym_kwargs):
        _note_tensors(reads, convert.tls.current_tx, values)


@after(misc.DebuggingVariable, "call_function")
def _print(reads: Reads, _: Any, variable: Any, tx: Any, *__: Any) -> None:
    _note_tensors(reads, tx, tx.debug_locals[-1][1])


@before(OutputGraph, "compile_subgraph")
def _copy_what_was_shown(reads: Reads, graph: Any, tx: Any, *_: Any, **__: Any) -> None:
    while reads.shown:
        values, key, version, last = reads.shown.pop()
        if fake_of(values[key])._version != version:
            while last.next.op == "placeholder":
                last = last.next
            with graph.graph.inserting_after(last):
                values[key] = values[key].call_method(tx, "clone", [], {})


# Random generators. Dynamo copies one's state into the trace, which is right only once the trace
# has seeded it. Until then, draws come from the generator itself, before the graph.

_DRAWS = misc.RandomVariable._supported_fn_names


def _is_seeded(reads: Reads, tx: Any, generator: Any) -> bool:
    if generator.source:
        return bool(tx.output.side_effects.is_modified(generator))
    return id(generator) not in reads.unseeded


def _are_constants(args: Any, kwargs: Any) -> bool:
    return all(value.is_python_constant() for value in [*args, *kwargs.values()])


def _is_seed(args: Any, kwargs: Any) -> bool:
    """Without one, a generator takes its state from the system."""
    values = [*args, *kwargs.values()]
    return bool(values) and _are_constants(args, kwargs) and not values[0].is_constant_none()


@around(misc.RandomClassVariable, "call_function")
def _make_generator(original: Any) -> Any:
    def make(variable: Any, tx: Any, args: Any, kwargs: Any) -> Any:
        reads = current()
        if reads and not _are_constants(args, kwargs):
            _break("random.Random", "The seed is not a constant.")
        generator = original(variable, tx, args, kwargs)
        if reads and not _is_seed(args, kwargs):
            reads.unseeded[id(generator)] = generator
        return generator

    return make


@around(misc.RandomVariable, "reconstruct")
def _rebuild_generator(original: Any) -> Any:
    def reconstruct(generator: Any, codegen: Any) -> None:
        if (reads := current()) and id(generator) in reads.unseeded:
            codegen.add_push_null(lambda: codegen.load_import_from("random", "Random"))
            codegen.call_function(0, False)
        else:
            original(generator, codegen)

    return reconstruct


@around(misc.RandomVariable, "call_method")
def _use_generator(original: Any) -> Any:
    def call(variable: Any, tx: Any, name: str, args: Any, kwargs: Any) -> Any:
        if reads := current():
            if name in ("seed", "setstate"):
                if not _is_seed(args, kwargs):
                    _break(name, "The generator's new state is not a constant.")
                reads.unseeded.pop(id(variable), None)
            elif name in RANDOM_METHODS and not _is_seeded(reads, tx, variable):
                return _draw(reads, tx, variable, name, args, kwargs)
        return original(variable, tx, name, args, kwargs)

    return call


def _draw(reads: Reads, tx: Any, generator: Any, name: str, args: Any, kwargs: Any) -> Any:
    if name not in _DRAWS or not generator.source or kwargs or not _are_constants(args, kwargs):
        _break(name, "The result rests on a random generator's state, which each call changes.")
    example = getattr(copy.copy(generator.random), name)(*(a.as_python_constant() for a in args))
    reads.draws.append(Draw(len(tx.output.random_calls), AttrSource(generator.source, name), args))
    return call_random_fn(tx, lambda: example, [], {})


@after(OutputGraph, "add_output_instructions")
def _draw_before_the_graph(reads: Reads, _: None, graph: Any, *__: Any, **___: Any) -> None:
    # Dynamo has just stored its list of draws, with examples in the places of ours.
    if not graph.random_values_var or not reads.draws:
        return
    codegen = PyCodegen(graph.root_tx)
    for index, method, args in reads.draws:
        codegen.add_push_null(functools.partial(codegen, method))
        codegen.foreach(args)
        codegen.call_function(len(args), False)
        codegen.append_output(codegen.create_load(graph.random_values_var))
        codegen.extend_output(
            [codegen.create_load_const(index), create_instruction("STORE_SUBSCR")]
        )
    reads.draws.clear()
    graph.add_output_instructions(codegen.get_instructions())


@around(vt.UserDefinedObjectVariable, "call_function")
def _draw_after_seeding(original: Any) -> Any:
    # random.seed() takes effect after the graph, and random.random() would draw before it.
    def call(variable: Any, tx: Any, args: Any, kwargs: Any) -> Any:
        effects, shared = tx.output.side_effects, vars(random)["_inst"]
        if shared in effects and variable.is_supported_random() and current():
            return effects[shared].call_method(tx, variable.value.__name__, args, kwargs)
        return original(variable, tx, args, kwargs)

    return call
