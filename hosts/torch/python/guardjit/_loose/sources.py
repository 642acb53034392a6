"""Sources for Dynamo that follow a key, where its own hold the key's value.

Each also works in Dynamo's guard tree, which does the checking if we cannot translate it.
"""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

from torch._dynamo.bytecode_transformation import create_binary_subscr
from torch._dynamo.guards import GuardBuilder, _get_closure_vars
from torch._guards import ChainedSource, Source

from .._compat.patching import always, hide_from_dynamo

_MAX_KEPT_KEYS = 1024

# A Python expression, as pieces of text with the sources that it reads between them.
type Pieces = tuple[str | Source, ...]


def text_of(pieces: Pieces) -> str:
    return "".join(piece if isinstance(piece, str) else piece.name for piece in pieces)


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


@dataclasses.dataclass(frozen=True)
class Item(ChainedSource):
    """`base[key]`, of a dict, a list or a tuple."""

    key: Source

    @property
    def _name_template(self) -> str:
        return f"{{0}}[{_escaped(self.key.name)}]"

    def reconstruct(self, codegen: Any) -> None:
        codegen(self.base)
        codegen(self.key)
        codegen.append_output(create_binary_subscr())


@dataclasses.dataclass(frozen=True)
class HasItem(ChainedSource):
    """`key in base`, of a dict that lacks the key. Only guards read it."""

    key: Source

    @property
    def _name_template(self) -> str:
        return f"({_escaped(self.key.name)} in {{0}})"


@dataclasses.dataclass(frozen=True)
class Computed(ChainedSource):
    """An expression that runs none of the user's code. `base` is the first source in it."""

    pieces: Pieces

    @property
    def operands(self) -> list[Source]:
        return list({piece: None for piece in self.pieces if isinstance(piece, Source)})

    @functools.cached_property
    def function(self) -> Callable[..., Any]:
        names = {operand: f"k{i or ''}" for i, operand in enumerate(self.operands)}
        body = "".join(piece if isinstance(piece, str) else names[piece] for piece in self.pieces)
        text = f"(lambda {', '.join(names.values())}: {body})"
        function: Callable[..., Any] = eval(text, {})
        function.__name__ = function.__qualname__ = text
        hide_from_dynamo(function)
        return function

    @property
    def _name_template(self) -> str:
        return "".join("{0}" if p == self.base else _escaped(text_of((p,))) for p in self.pieces)

    def reconstruct(self, codegen: Any) -> None:
        load = codegen.create_load_const_unchecked(self.function)
        codegen.add_push_null(lambda: codegen.append_output(load))
        codegen.foreach(self.operands)
        codegen.call_function(len(self.operands), False)


@dataclasses.dataclass(frozen=True)
class Length(Computed):
    """The length of the list `base`."""


@dataclasses.dataclass(frozen=True)
class Numeral(Computed):
    """The name under which a ModuleList of this length keeps the module at the index `base`."""

    length: int


def source_of(pieces: Pieces) -> Source:
    first = next(piece for piece in pieces if isinstance(piece, Source))
    return first if len(pieces) == 1 else Computed(first, pieces)


def length_of(base: Source) -> Length:
    return Length(base, ("len(", base, ")"))


def numeral_of(index: Source, length: int) -> Numeral:
    return Numeral(index, (f"str(range({length})[", index, "])"), length)


@dataclasses.dataclass(frozen=True)
class Step:
    """How Dynamo's tree gets to one of our sources. The translator takes it apart again."""

    source: Item | HasItem | Computed
    function: Callable[[Any], Any]

    def __call__(self, value: Any) -> Any:
        return self.function(value)


def _stored_item(container: Any, key: Any) -> Any:
    """Unlike a subscript, this never has a defaultdict make the item."""
    if isinstance(container, dict) and key not in container:
        raise KeyError(key)
    return container[key]


@always(GuardBuilder, "get_guard_manager_from_source")
def _reach(original: Any, builder: Any, source: Source) -> Any:
    known = builder._cached_guard_managers
    if not isinstance(source, Item | HasItem | Computed) or source.name in known:
        return original(builder, source)
    operands = source.operands if isinstance(source, Computed) else [source.base, source.key]
    managers = [builder.get_guard_manager_from_source(operand) for operand in operands]
    if isinstance(source, Computed) and len(operands) == 1 and not isinstance(source, Length):
        # The operand's type is guarded, so an equal one gives the same key.
        owner, function = managers[0], functools.lru_cache(_MAX_KEPT_KEYS)(source.function)
    else:
        # A step of Dynamo's has one operand, so one with more starts at the frame.
        text = (
            f"item({source.base.name}, {source.key.name})" if type(source) is Item else source.name
        )
        names = {**_get_closure_vars(), "G": builder.scope["G"], "item": _stored_item}
        owner, function = builder.guard_manager.root, eval(f"lambda L: {text}", names)
    value = builder.get(source)
    manager = owner.lambda_manager(
        python_lambda=Step(source, function),
        source=source.name,
        example_value=value,
        guard_manager_enum=builder.get_guard_manager_type(source, value),
    )
    known[source.name] = manager
    return manager
