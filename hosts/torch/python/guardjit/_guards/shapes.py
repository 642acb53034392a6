"""Turns the Python expressions that Dynamo prints for shape guards into expression trees."""

import ast
import functools
import math
from collections.abc import Callable, Iterable

import torch

from .._C import Builder
from .._core import Error, Expr, Op, Source


class UntranslatableError(Exception):
    """The expression must be left to Python."""


_OPERATORS: dict[type[ast.AST], Op] = {
    ast.Add: Op.Add,
    ast.Sub: Op.Sub,
    ast.Mult: Op.Mul,
    ast.Div: Op.Div,
    ast.FloorDiv: Op.FloorDiv,
    ast.Mod: Op.Mod,
    ast.Pow: Op.Pow,
    ast.Eq: Op.Eq,
    ast.NotEq: Op.Ne,
    ast.Lt: Op.Lt,
    ast.LtE: Op.Le,
    ast.Gt: Op.Gt,
    ast.GtE: Op.Ge,
    ast.And: Op.And,
    ast.Or: Op.Or,
    ast.Not: Op.Not,
    ast.USub: Op.Neg,
}

_FUNCTIONS = {
    "abs": Op.Abs,
    "round": Op.Round,
    "float": Op.ToFloat,
    "math.floor": Op.Floor,
    "math.ceil": Op.Ceil,
    "math.trunc": Op.Trunc,
    "math.sqrt": Op.Sqrt,
    "torch.sym_float": Op.ToFloat,
    "torch._sym_sqrt": Op.Sqrt,
    "torch.sym_not": Op.Not,
}

_CONSTANTS = {"inf": math.inf, "math.inf": math.inf, "math.nan": math.nan}


def _apply(op: Op, *operands: Expr) -> Expr:
    return Expr.apply(op, list(operands))


def _fold(op: Op, operands: list[Expr]) -> Expr:
    return functools.reduce(functools.partial(_apply, op), operands)


def _alike(operands: list[Expr]) -> list[Expr]:
    """Refuses a mix of ints and floats, as the result would have the type of the one picked."""
    if len({operand.is_float for operand in operands}) != 1:
        raise UntranslatableError
    return operands


def _passed_as_tensor(node: ast.expr) -> ast.expr | None:
    """A float that the graph takes as a tensor is guarded by a round trip through one."""
    match node:
        case ast.Call(ast.Attribute(ast.Call(ast.Name("___as_tensor"), [number]), "item"), []):
            return number
    return None


class ShapeTranslator:
    def __init__(
        self, builder: Builder, named: Callable[[str], Source | None], names: Iterable[str]
    ) -> None:
        """`named` gives the source that Dynamo knows by a name. `names` has all those names."""
        self._builder = builder
        self._named = named
        self._names = names

    def add(self, code: str) -> bool:
        """Adds the guard that `code` asserts. Returns False if it cannot."""
        try:
            match ast.parse(code.strip(), mode="eval").body:
                case ast.Compare(left, [ast.Is()], [right]):
                    self._builder.same(self._source(left), self._source(right))
                    return True
                # A graph that is specialized on 0.0 is wrong for -0.0, which Python finds equal.
                case ast.Compare(left, [ast.Eq()], [ast.Constant(float(0))]) if (
                    source := self._float_source(left)
                ):
                    self._builder.equals(source, 0.0)
                    return True
                case condition:
                    return self._builder.shape(self._number(condition))
        except (UntranslatableError, Error, SyntaxError, RecursionError):
            return False

    def source(self, name: str) -> Source | None:
        """The source that Dynamo prints as `name`, if it is a plain path."""
        try:
            return self._named(name) or self._source(ast.parse(name, mode="eval").body)
        except (UntranslatableError, Error, SyntaxError, RecursionError):
            return None

    def _float_source(self, node: ast.expr) -> Source | None:
        source = self.source(ast.unparse(_passed_as_tensor(node) or node))
        number = self._builder.number(source) if source else None
        return source if number and number.is_float else None

    def _numbers(self, nodes: list[ast.expr]) -> list[Expr]:
        return [self._number(node) for node in nodes]

    def _number(self, node: ast.expr) -> Expr:
        match node:
            case ast.Constant(float() as value) | ast.Constant(int() as value):
                if isinstance(value, int) and value.bit_length() > 63:
                    raise UntranslatableError
                return Expr(value)
            case ast.UnaryOp(unary, operand) if type(unary) in _OPERATORS:
                return _apply(_OPERATORS[type(unary)], self._number(operand))
            case ast.BinOp(left, binary, right) if type(binary) in _OPERATORS:
                return _apply(_OPERATORS[type(binary)], *self._numbers([left, right]))
            case ast.Compare(left, ops, rest) if all(type(op) in _OPERATORS for op in ops):
                sides = self._numbers([left, *rest])
                links = zip(ops, sides, sides[1:], strict=False)
                return _fold(Op.And, [_apply(_OPERATORS[type(op)], a, b) for op, a, b in links])
            case ast.BoolOp(logical, values):
                operands = self._numbers(values)
                # On other operands these give one of them, not a truth value.
                if all(operand.is_bool for operand in operands):
                    return _fold(_OPERATORS[type(logical)], operands)
                raise UntranslatableError
            case ast.IfExp(test, yes, no):
                return _apply(Op.Where, self._number(test), *_alike(self._numbers([yes, no])))
            case ast.Subscript(
                ast.Call(ast.Attribute(tensor, "size" | "stride" as name), []),
                ast.Constant(int() as dim),
            ):
                source = self._source(tensor)
                return source.size(dim) if name == "size" else source.stride(dim)
            case ast.Call(ast.Attribute(tensor, "storage_offset"), []):
                return self._source(tensor).storage_offset()
            case ast.Call() if number := _passed_as_tensor(node):
                return self._number(number)
            case ast.Call(function, [_, *_] as arguments, []):
                if result := self._call(ast.unparse(function), arguments):
                    return result
            case ast.Name() | ast.Attribute() if ast.unparse(node) in _CONSTANTS:
                return Expr(_CONSTANTS[ast.unparse(node)])
        if read := self._builder.number(self._source(node)):
            return read
        raise UntranslatableError

    def _call(self, name: str, arguments: list[ast.expr]) -> Expr | None:
        if name in _FUNCTIONS:
            return _apply(_FUNCTIONS[name], *self._numbers(arguments))
        if name in ("min", "max") and len(arguments) > 1:
            return _fold(Op[name.title()], _alike(self._numbers(arguments)))
        if name in ("torch.sym_min", "torch.sym_max"):
            return _fold(Op[name[-3:].title()], self._numbers(arguments))
        if name == "math.isnan":
            return _apply(Op.Ne, *self._numbers(arguments) * 2)
        if name == "cast_symbool_to_symint_guardless":
            return _apply(Op.Where, *self._numbers(arguments), Expr(1), Expr(0))
        return None

    @functools.cached_property
    def _by_syntax(self) -> dict[str, str]:
        """The names with a key such as a tuple, which a syntax tree may print in another way."""
        return {ast.unparse(ast.parse(name)): name for name in self._names if "[(" in name}

    def _source(self, node: ast.expr) -> Source:
        if known := self._named(ast.unparse(node)):
            return known
        match node:
            case ast.Subscript(ast.Name("L"), ast.Constant(str() as name)):
                return self._builder.local(name)
            case ast.Subscript(base, ast.Constant(key)):
                return self._source(base).item(key)
            case ast.Attribute(base, name):
                return self._source(base).attr(name)
            case ast.Subscript() if known := self._named(
                self._by_syntax.get(ast.unparse(node), "")
            ):
                return known
            case ast.Call(ast.Attribute(tensor, "item"), []) if not _passed_as_tensor(node):
                return self._source(tensor).apply(torch.Tensor.item)
        raise UntranslatableError
