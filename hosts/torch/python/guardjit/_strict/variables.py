"""What hooks do with the tracer's variables."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any, NoReturn

from torch._dynamo import symbolic_convert as convert
from torch._dynamo.exc import unimplemented
from torch._dynamo.guards import install_guard
from torch._dynamo.source import AttrSource, GenericAttrSource, LocalSource
from torch._dynamo.variables import ConstantVariable
from torch._guards import Source

from .._compat.support import TORCH
from .._compat.versions import value_of
from .reads import Input, Reads


def is_guardable(source: Source | None) -> bool:
    unguarded = ("CONSTANT", "SYNTHETIC_LOCAL", "TEMP_LOCAL")
    return source is not None and source.guard_source.name not in unguarded


def is_own_kwargs(source: Source) -> bool:
    """Whether it is the dict of the frame's own **kwargs, which is new on every call."""
    return TORCH >= (2, 13) and isinstance(source, LocalSource) and source.is_varkw


def attribute_name(source: Source) -> str | None:
    return source.member if isinstance(source, AttrSource | GenericAttrSource) else None


def leads_to(graph: Any, source: Source, value: Any) -> bool:
    """Whether the source gives this very value. That of a descriptor may give its result."""
    try:
        return value_of(graph, source) is value
    except Exception:
        return False


def guard(source: Source, kind: Any, **arguments: Any) -> None:
    """Installs one of Dynamo's own guards."""
    if is_guardable(source):
        install_guard(
            source.make_guard(functools.partial(kind, **arguments) if arguments else kind)
        )


def is_written(variable: Any, name: object) -> bool:
    """Whether the trace has set or deleted the attribute, and so no longer reads the object's."""
    effects = convert.tls.current_tx.output.side_effects
    return name in effects.store_attr_mutations.get(variable, ())


def untraceable(context: str, explanation: str) -> NoReturn:
    """Breaks the graph."""
    unimplemented(gb_type="Untraceable fact", context=context, explanation=explanation, hints=[])


def fake_of(tensor: Any) -> Any:
    return tensor.as_proxy().node.meta.get("example_value")


def input_behind(reads: Reads, variable: Any) -> Input | None:
    """The input that a variable is, even after contiguous() or the like has returned it."""
    item = reads.input_of(variable)
    if not item and variable.is_realized() and variable.is_tensor():
        return reads.tensors.get(id(fake_of(variable)))
    return item


def literals(variables: Iterable[Any]) -> Iterator[Any]:
    """The values of those that are literals. Realizing a lazy one would guard it."""
    for variable in variables:
        if not variable.is_realized():
            if ConstantVariable.is_literal(value := variable.original_value()):
                yield value
        elif isinstance(variable, ConstantVariable):
            yield variable.as_python_constant()
