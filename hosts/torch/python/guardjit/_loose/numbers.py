"""An int that is reached through a module becomes an input of the graph once it has changed.

`changes` says why that is safe.
"""

from typing import Any

from torch._dynamo import symbolic_convert as convert
from torch._dynamo import variables as vt
from torch._dynamo.guards import GuardBuilder
from torch._dynamo.output_graph import OutputGraph
from torch._dynamo.source import GetItemSource, is_from_defaults
from torch._dynamo.variables import builder as builders
from torch._guards import Source
from torch.fx.experimental.symbolic_shapes import DimDynamic

from .._compat.patching import around, before
from .._strict.reads import Reads
from .._strict.variables import guard
from .arithmetic import keep_in_a_word
from .changes import has_changed, pin, unpin


def _is_on_module(source: Source) -> bool:
    return source.guard_source.is_unspecialized_nn_module() and not is_from_defaults(source)


def _becomes_input(reads: Reads, tx: Any, source: Source, value: int) -> bool:
    return has_changed(tx, source, "value", value) and unpin(reads, tx, source)


@around(builders, "is_int_specialization_case")
def _is_constant(reads: Reads, original: Any, value: int, source: Source) -> bool:
    # Dynamo asks this last, once none of the user's settings has decided.
    tx = convert.tls.current_tx
    return original(value, source) and not (
        _is_on_module(source) and _becomes_input(reads, tx, source, value)
    )


@around(builders.VariableBuilder, "wrap_symint")
def _make_symbol(
    reads: Reads, original: Any, builder: Any, value: int, *args: Any, **kwargs: Any
) -> Any:
    if builder.source.name not in reads.unpinned or args or kwargs:
        return original(builder, value, *args, **kwargs)
    variable = original(builder, value, DimDynamic.DYNAMIC)
    keep_in_a_word(reads, variable)
    return variable


@around(builders.VariableBuilder, "wrap_listlike")
def _open_tuple(reads: Reads, original: Any, builder: Any, value: Any) -> Any:
    # Dynamo takes a module's tuple of literals, such as a layer's shape, as one constant.
    tx, source = builder.tx, builder.source
    if type(value) is tuple and _is_on_module(source) and all(type(n) is int for n in value):
        items = [(GetItemSource(source, place), number) for place, number in enumerate(value)]
        # Every item is noted, whatever the answer for the first.
        if sum(_becomes_input(reads, tx, *item) for item in items):
            guard(source, GuardBuilder.SEQUENCE_LENGTH)
            parts = [builders.VariableBuilder(tx, place)(number) for place, number in items]
            return vt.TupleVariable(parts, source=source)
    return original(builder, value)


@before(OutputGraph, "compile_subgraph")
def _drop_fixed_symbols(reads: Reads, output: Any, tx: Any, *_: Any, **__: Any) -> None:
    # With a constant the entry serves the same calls, and a recompile's reason names the int.
    known = output.shape_env.var_to_sources
    fixed = (symbol for symbol, value in output.shape_env.replacements.items() if value.is_number)
    names = {source.name for symbol in fixed for source in known.get(symbol, ())[:1]}
    if names := names & reads.unpinned.keys():
        pin(tx, names)
