"""Strings that are made from a changing value and then serve as keys, such as `f"layer{i}"`.

The first trace notes which values went into such strings. In later ones, a string made from one of
those stays an expression until Dynamo looks at it, which pins all that it was made from.
"""

import operator
from collections.abc import Callable
from typing import Any

from torch._dynamo import variables as vt
from torch._dynamo.symbolic_convert import InstructionTranslatorBase
from torch._guards import CompileContext, Source

from .._compat.opcodes import HANDLERS
from .._compat.patching import around
from .._compat.versions import StrVariable
from .._strict.reads import Reads
from .key_values import Key, Text, changing, joined, memory, pinned
from .sources import Pieces


def _is_part(reads: Reads, tx: Any, variable: Any) -> bool:
    """Whether text made from it has served as a key. If not, notes it in case it now does."""
    if not variable.is_realized() and isinstance(variable, Text):
        return True
    if not (known := memory()) or not isinstance(source := variable.source, Source):
        return False
    if not variable.is_realized() and type(value := variable.peek_value()) in (int, str):
        known.has_changed(source.name, value)
        reads.formatted[source.name] = str(value)
    # When Dynamo starts a trace again, that must go the same way. So this waits for the next one.
    now = CompileContext.current_compile_id()
    return known.key_parts.get(source.name, now) != now


def _text(
    reads: Reads, tx: Any, operands: list[Any], spell: Callable[[list[Pieces]], Pieces]
) -> Text | None:
    """`spell` writes the expression, given those of the operands. None leaves it to Dynamo."""
    keys = [changing(tx, each) if _is_part(reads, tx, each) else None for each in operands]
    if not any(keys):
        return None
    parts = [key or pinned(each) for key, each in zip(keys, operands, strict=True)]
    if not all(part and type(part.value) in (int, str) for part in parts):
        return None
    pieces, values, _ = zip(*filter(None, parts), strict=True)
    try:
        value = eval("".join(map(str, spell([(repr(each),) for each in values]))), {})
    except (TypeError, ValueError, OverflowError):
        return None
    return Text(Key(spell(list(pieces)), value), operands) if type(value) is str else None


def _is_string(variable: Any) -> bool:
    if not variable.is_realized():
        return variable.peek_type() is str
    return isinstance(variable.unwrap(), vt.ConstantVariable) and variable.python_type() is str


@around(InstructionTranslatorBase, "_format_value")
def _format(reads: Reads, original: Any, tx: Any, spec: Any, flags: int) -> None:
    # The low bits ask for str(), repr() or ascii() first.
    operands = [tx.stack[-1], spec]
    text = not flags & 3 and _text(reads, tx, operands, lambda p: joined("format(", ", ", p, ")"))
    if isinstance(text, Text):
        tx.stack[-1] = text
    else:
        original(tx, spec, flags)


@around(HANDLERS, "BUILD_STRING")
def _concatenate(reads: Reads, original: Any, tx: Any, instruction: Any) -> None:
    parts = tx.stack[len(tx.stack) - instruction.arg :]
    has_text = any(type(part) is Text for part in parts)
    text = has_text and _text(reads, tx, parts, lambda p: joined("(", " + ", p, ")"))
    if isinstance(text, Text):
        tx.stack[-len(parts) :] = [text]
    else:
        original(tx, instruction)


@around(StrVariable, "call_function")
def _spell(reads: Reads, original: Any, builtin: Any, tx: Any, args: Any, kwargs: Any) -> Any:
    text = None
    if builtin.as_python_constant() is str and len(args) == 1 and not kwargs:
        text = _text(reads, tx, args, lambda p: joined("str(", "", p, ")"))
    return original(builtin, tx, args, kwargs) if text is None else text


@around(vt.BuiltinVariable, "call_function")
def _operate(reads: Reads, original: Any, builtin: Any, tx: Any, args: Any, kwargs: Any) -> Any:
    text = None
    if builtin.fn in (operator.add, operator.mod) and len(args) == 2 and _is_string(args[0]):
        symbol = " + " if builtin.fn is operator.add else " % "
        text = _text(reads, tx, args, lambda p: joined("(", symbol, p, ")"))
    return original(builtin, tx, args, kwargs) if text is None else text


@around(vt.ConstantVariable, "call_method")
def _fill_in(
    reads: Reads, original: Any, template: Any, tx: Any, name: str, args: Any, kwargs: Any
) -> Any:
    text = None
    if name == "format" and not kwargs and _is_string(template):
        text = _text(reads, tx, [template, *args], lambda p: joined("str.format(", ", ", p, ")"))
    return original(template, tx, name, args, kwargs) if text is None else text
