"""Finds out how a key can be read anew on each call, without having Dynamo look at it."""

from typing import Any, NamedTuple

import sympy
from torch._dynamo import variables as vt
from torch._dynamo.guards import GuardBuilder
from torch._dynamo.source import TensorPropertySource, is_from_skip_guard_source
from torch._dynamo.variables.lazy import LazyCache
from torch._guards import CompileContext, Source
from torch.utils._sympy.functions import FloorDiv, Mod, PythonMod

from .._ownership import current_attempt
from .._strict.reads import Reads
from .._strict.variables import guard, is_guardable
from .memory import Memory
from .sources import Pieces, source_of

# keyed_items.cpp has the same limit.
_MAX_DEPTH = 8
_INFIXES = {sympy.Add: "+", sympy.Mul: "*", FloorDiv: "//", Mod: "%", PythonMod: "%"}


class Key(NamedTuple):
    """An expression on the frame's values, and what it is in this frame."""

    pieces: Pieces
    value: Any
    # The key as a number that shape guards can speak of, if it has been made one.
    symbol: Any = None

    @property
    def source(self) -> Source:
        return source_of(self.pieces)


def memory() -> Memory | None:
    """None where every key is pinned. Guards that PyTorch saves cannot hold our sources."""
    attempt = current_attempt()
    return attempt.memory if attempt and not attempt.given.get("package") else None


def is_followed(source: Source | None) -> bool:
    """Whether guards on this source are kept."""
    return source is not None and is_guardable(source) and not is_from_skip_guard_source(source)


def _is_plain(value: object, depth: int = 0) -> bool:
    if type(value) is tuple:
        return depth < _MAX_DEPTH and all(_is_plain(part, depth + 1) for part in value)
    return type(value) is str or (type(value) is int and value.bit_length() < 64)


def joined(opening: str, separator: str, parts: list[Pieces], closing: str) -> Pieces:
    pieces = [piece for part in parts for piece in (separator, *part)]
    return (opening, *pieces[1:], closing)


def key_of(reads: Reads, tx: Any, variable: Any) -> Key | None:
    """None unless the variable is an int, a string or a tuple that has been seen to change."""
    key = changing(tx, variable)
    if key is None:
        note_parts(reads, variable)
    return key


def note_parts(reads: Reads, key: Any) -> None:
    """Remembers what has been put into text that now serves as a key. See key_texts.py."""
    if reads.formatted and (known := memory()):
        is_lazy = not key.is_realized() and hasattr(key._cache, "value")
        if is_lazy or key.is_python_constant():
            text = str(key.peek_value() if is_lazy else key.as_python_constant())
            for name in (name for name, part in reads.formatted.items() if part in text):
                known.key_parts.setdefault(name, CompileContext.current_compile_id())


def changing(tx: Any, variable: Any) -> Key | None:
    if not (known := memory()):
        return None
    if not variable.is_realized():
        if isinstance(variable, Text):
            return variable.key
        source, value = variable.source, variable.peek_value()
        if not _is_plain(value):
            return None
        is_input = type(variable._cache) is LazyCache and is_followed(source)
        if is_input and known.has_changed(source.name, value):
            guard(source, GuardBuilder.TYPE_MATCH)
            return Key((source,), value)
        # Dynamo would look at it now, and may make an int symbolic.
        if type(value) is not int:
            return None
    variable = variable.realize()
    if type(variable) is vt.SymNodeVariable and variable.python_type() is int:
        node = variable.sym_num.node
        pieces = _arithmetic(tx.output.shape_env, node.expr) if node.expr.free_symbols else None
        return Key(pieces, node.hint, variable.sym_num) if pieces else None
    return _tuple(tx, variable.items) if type(variable) is vt.TupleVariable else None


def _arithmetic(shape_env: Any, expression: Any) -> Pieces | None:
    """None if a symbol is not an int that the frame holds, or if an operation is unknown."""
    if expression.is_Integer:
        return (str(expression),)
    if expression.is_Symbol:
        sources = shape_env.var_to_sources.get(expression, ())
        ints = [s for s in sources if is_followed(s) and not isinstance(s, TensorPropertySource)]
        return (ints[0],) if ints and expression in shape_env.backed_var_to_val else None
    parts = [_arithmetic(shape_env, operand) for operand in expression.args]
    if expression.func not in _INFIXES or None in parts:
        return None
    return joined("(", f" {_INFIXES[expression.func]} ", list(filter(None, parts)), ")")


def _tuple(tx: Any, items: list[Any]) -> Key | None:
    keys = [changing(tx, item) for item in items]
    if not any(keys):
        return None
    parts = [key or pinned(item) for key, item in zip(keys, items, strict=True)]
    if None in parts:
        return None
    pieces, values, _ = zip(*filter(None, parts), strict=True)
    return Key(joined("(", ", ", list(pieces), ",)"), values) if _is_plain(values) else None


def pinned(variable: Any) -> Key | None:
    """A constant, as a part of a key. Dynamo guards its value."""
    if variable.is_python_constant() and _is_plain(value := variable.as_python_constant()):
        return Key((repr(value),), value)
    return None


class Text(vt.LazyVariableTracker):
    """A string that was made from keys. If Dynamo looks at it, those are pinned."""

    _nonvar_fields = {"key", *vt.LazyVariableTracker._nonvar_fields}  # noqa: RUF012

    def __init__(self, key: Key, operands: list[Any]) -> None:
        super().__init__(_TextCache(key, operands))
        self.key = key


class _TextCache(LazyCache):
    def __init__(self, key: Key, operands: list[Any]) -> None:
        super().__init__(key.value, key.source)
        self._operands = operands

    def realize(self) -> None:
        for operand in self._operands:
            if isinstance(operand, vt.SymNodeVariable):
                operand.evaluate_expr()
            else:
                operand.realize()
        self.vt = vt.ConstantVariable.create(self.value)
