"""What hooks do with the tracer's variables."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any

from torch._dynamo.guards import install_guard
from torch._dynamo.variables import ConstantVariable
from torch._guards import Source


def guard(source: Source, kind: Any, **arguments: Any) -> None:
    """Installs one of Dynamo's own guards."""
    if source.guard_source.name not in ("CONSTANT", "SYNTHETIC_LOCAL", "TEMP_LOCAL"):
        install_guard(
            source.make_guard(functools.partial(kind, **arguments) if arguments else kind)
        )


def fake_of(tensor: Any) -> Any:
    return tensor.as_proxy().node.meta.get("example_value")


def literals(variables: Iterable[Any]) -> Iterator[Any]:
    """The values of those that are literals. Realizing a lazy one would guard it."""
    for variable in variables:
        if not variable.is_realized():
            if ConstantVariable.is_literal(value := variable.original_value()):
                yield value
        elif isinstance(variable, ConstantVariable):
            yield variable.as_python_constant()
