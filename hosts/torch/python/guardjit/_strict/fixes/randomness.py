"""Random generators.

Dynamo copies one's state into the trace, which is right only once the trace has seeded it. Until
then, draws come from the generator itself, before the graph.
"""

import copy
import functools
import random
from typing import Any

from torch._dynamo import variables as vt
from torch._dynamo.bytecode_transformation import create_instruction
from torch._dynamo.codegen import PyCodegen
from torch._dynamo.output_graph import OutputGraph
from torch._dynamo.source import AttrSource
from torch._dynamo.variables import misc
from torch._dynamo.variables.user_defined import call_random_fn

from ..._compat.patching import after, around
from ..._compat.versions import RANDOM_METHODS
from ..reads import Draw, Reads
from ..variables import untraceable

_DRAWS = misc.RandomVariable._supported_fn_names


def _is_seeded(reads: Reads, tx: Any, generator: Any) -> bool:
    if generator.source:
        return bool(tx.output.side_effects.is_modified(generator))
    return id(generator) not in reads.unseeded


def _are_constants(args: Any, kwargs: Any) -> bool:
    return all(value.is_python_constant() for value in [*args, *kwargs.values()])


def _is_seed(args: Any, kwargs: Any) -> bool:
    """Whether the arguments are a constant seed. Without one, the system gives the state."""
    values = [*args, *kwargs.values()]
    return bool(values) and _are_constants(args, kwargs) and not values[0].is_constant_none()


@around(misc.RandomClassVariable, "call_function")
def _make_generator(
    reads: Reads, original: Any, variable: Any, tx: Any, args: Any, kwargs: Any
) -> Any:
    if not _are_constants(args, kwargs):
        untraceable("random.Random", "The seed is not a constant.")
    generator = original(variable, tx, args, kwargs)
    if not _is_seed(args, kwargs):
        reads.unseeded[id(generator)] = generator
    return generator


@around(misc.RandomVariable, "reconstruct")
def _rebuild_generator(reads: Reads, original: Any, generator: Any, codegen: Any) -> None:
    if id(generator) in reads.unseeded:
        codegen.add_push_null(lambda: codegen.load_import_from("random", "Random"))
        codegen.call_function(0, False)
    else:
        original(generator, codegen)


@around(misc.RandomVariable, "call_method")
def _use_generator(
    reads: Reads, original: Any, variable: Any, tx: Any, name: str, args: Any, kwargs: Any
) -> Any:
    if name in ("seed", "setstate"):
        if not _is_seed(args, kwargs):
            untraceable(name, "The generator's new state is not a constant.")
        reads.unseeded.pop(id(variable), None)
    elif name in RANDOM_METHODS and not _is_seeded(reads, tx, variable):
        return _draw(reads, tx, variable, name, args, kwargs)
    return original(variable, tx, name, args, kwargs)


def _draw(reads: Reads, tx: Any, generator: Any, name: str, args: Any, kwargs: Any) -> Any:
    if name not in _DRAWS or not generator.source or kwargs or not _are_constants(args, kwargs):
        untraceable(
            name, "The result rests on a random generator's state, which each call changes."
        )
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
def _draw_after_seeding(
    reads: Reads, original: Any, variable: Any, tx: Any, args: Any, kwargs: Any
) -> Any:
    # random.seed() takes effect after the graph, and random.random() would draw before it.
    effects, shared = tx.output.side_effects, vars(random)["_inst"]
    if shared in effects and variable.is_supported_random():
        return effects[shared].call_method(tx, variable.value.__name__, args, kwargs)
    return original(variable, tx, args, kwargs)
