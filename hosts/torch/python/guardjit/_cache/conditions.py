"""Turns shape expressions into native guards."""

import functools
import operator
from collections.abc import Callable
from typing import Any

from .._core import Expr, Op
from .._errors import TraceError
from . import arrays
from .layouts import Layouts
from .paths import Fact, Paths
from .sources import OPERATIONS, ShapeExpr, Source, number

_LOGIC = ("And", "Or", "Not")
_FLAGS = ("c_contiguous", "f_contiguous", "writeable", "aligned")
_WORDS = range(-(1 << 63), 1 << 63)


class _TooLargeError(Exception):
    """A number does not fit in the 64 bits that native code computes with."""


def _evaluate(expr: ShapeExpr, read: Callable[[Source], object]) -> Any:
    if expr.op in ("Literal", "Read"):
        return expr.operands[0] if expr.op == "Literal" else number(read(expr.operands[0]))
    operands = (_evaluate(operand, read) for operand in expr.operands)
    function = OPERATIONS[expr.op].function
    return function(*operands) if function else (all if expr.op == "And" else any)(operands)


class Conditions:
    def __init__(self, paths: Paths, layouts: Layouts) -> None:
        self._paths, self._builder, self._layouts = paths, paths.builder, layouts

    def add(self, condition: ShapeExpr) -> bool:
        """Guards the condition, if it holds in this call. Returns whether it does."""
        text, condition = str(condition), self._expanded(condition)
        try:
            native = self._native(condition)
            if not native.is_bool:
                raise TraceError(f"{text} is a number, and no condition")
            if self._builder.shape(native):
                return True
            if self._builder.shape(Expr.apply(Op.Not, [native])):
                return False
        except _TooLargeError:
            pass
        return self._add_in_python(condition, text)

    def _add_in_python(self, condition: ShapeExpr, text: str) -> bool:
        """Native code has no answer, as with an int past 64 bits, so each check asks Python."""
        sources = list(dict.fromkeys(condition.sources()))

        def holds(*values: object) -> bool:
            return bool(_evaluate(condition, dict(zip(sources, values, strict=True)).__getitem__))

        try:
            if not holds(*map(self._paths.value, sources)):
                return False
        except ArithmeticError as error:
            raise TraceError(f"{text} has no value in this call: {error}") from None
        if sources:
            self._paths.callback(holds, sources, text)
        return True

    def _native(self, expr: ShapeExpr) -> Expr:
        if expr.op == "Read":
            return self._read(expr.operands[0])
        if expr.op == "Literal":
            if isinstance(literal := expr.operands[0], int) and literal not in _WORDS:
                raise _TooLargeError
            return Expr(literal)
        operands = [self._native(operand) for operand in expr.operands]
        if expr.op in _LOGIC and not all(operand.is_bool for operand in operands):
            raise TraceError(f"in {expr}, &, | and ~ take only conditions. For low bits, use %")
        return Expr.apply(Op[expr.op], operands)

    def _read(self, source: Source) -> Expr:
        if (fact := self._paths.fact(source)) and (word := self._word(fact)):
            return word
        native, value = self._paths.native(source), self._paths.value(source)
        try:
            plain = number(value)
        except TypeError as error:
            raise TraceError(f"{source}: {error}") from None
        read = self._builder.number(native if plain is value else native.apply(number))
        if not read:
            raise _TooLargeError
        return read

    def _word(self, fact: Fact) -> Expr | None:
        word = None if fact.name in ("dtype", "device") else self._paths.in_place(fact)
        if word and fact.name in _FLAGS:
            return Expr.apply(Op.Ne, [Expr(word), Expr(0)])
        return Expr(word) if word else None

    def _expanded(self, expr: ShapeExpr) -> ShapeExpr:
        """The same without Overlaps, which becomes arithmetic once the ranks are known."""
        if expr.op in ("Literal", "Read"):
            return expr
        if expr.op != "Overlaps":
            return ShapeExpr.apply(expr.op, *map(self._expanded, expr.operands))
        (a_start, a_end), (b_start, b_end) = map(self._span, expr.sources())
        return (a_start < b_end) & (b_start < a_end)

    def _span(self, array: Source) -> tuple[ShapeExpr, ShapeExpr]:
        """An empty array may get a span, which errs on the side of an overlap."""
        self._layouts.fix(array)
        value = self._paths.value(array)
        width = arrays.itemsize(value)
        unit = width if arrays.is_tensor(value) else 1
        reaches = [(array.size(d) - 1) * array.stride(d) * unit for d in range(arrays.ndim(value))]

        def edge(op: str) -> ShapeExpr:
            parts = (ShapeExpr.apply(op, reach, 0) for reach in reaches)
            return functools.reduce(operator.add, parts, array.data_ptr())

        return edge("Min"), edge("Max") + width
