"""Paths to values, and arithmetic on them. Both are plain data, until a call gives them meaning."""

import operator
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, SupportsFloat, SupportsIndex

type Access = (
    Literal["local", "global", "state", "attr", "item", "key_at", "value_at", "type", "referent"]
    | Literal["size", "stride", "data_ptr", "is_contiguous"]
)
type Operand = ShapeExpr | Source | SupportsIndex | SupportsFloat

# Real paths and expressions stay under 100.
MAX_DEPTH = 200

_SPELLINGS: dict[Access, str] = {
    "local": "L[{key!r}]",
    "global": "G[{key!r}]",
    "state": "{key}()",
    "attr": "{base}.{key}",
    "item": "{base}[{key!r}]",
    "key_at": "list({base})[{key}]",
    "value_at": "list({base}.values())[{key}]",
    "type": "type({base})",
    "referent": "{base}()",
    "size": "{base}.size()[{key}]",
    "stride": "{base}.stride()[{key}]",
    "data_ptr": "{base}.data_ptr()",
    "is_contiguous": "{base}.is_contiguous()",
}


class Operation(NamedTuple):
    spelling: str
    # None for those that need more than their operands' values.
    function: Callable[..., Any] | None = None


# But for the last three, these have the names of the native operations.
OPERATIONS = {
    "Neg": Operation("-{}", operator.neg),
    "Abs": Operation("abs({})", abs),
    "Not": Operation("~{}", operator.not_),
    "Add": Operation("({} + {})", operator.add),
    "Sub": Operation("({} - {})", operator.sub),
    "Mul": Operation("({} * {})", operator.mul),
    "Div": Operation("({} / {})", operator.truediv),
    "FloorDiv": Operation("({} // {})", operator.floordiv),
    "Mod": Operation("({} % {})", operator.mod),
    "Pow": Operation("({} ** {})", operator.pow),
    "Min": Operation("min({}, {})", min),
    "Max": Operation("max({}, {})", max),
    "Eq": Operation("({} == {})", operator.eq),
    "Ne": Operation("({} != {})", operator.ne),
    "Lt": Operation("({} < {})", operator.lt),
    "Le": Operation("({} <= {})", operator.le),
    "Gt": Operation("({} > {})", operator.gt),
    "Ge": Operation("({} >= {})", operator.ge),
    "And": Operation("({} & {})"),
    "Or": Operation("({} | {})"),
    "Literal": Operation("{}"),
    "Read": Operation("{}"),
    "Overlaps": Operation("{}.overlaps({})"),
}


def name_of(function: object) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


def _binary(name: str) -> Callable[[Any, Operand], "ShapeExpr"]:
    return lambda left, right: ShapeExpr.apply(name, left, right)


def _reflected(name: str) -> Callable[[Any, Operand], "ShapeExpr"]:
    return lambda right, left: ShapeExpr.apply(name, left, right)


class _Arithmetic:
    """Python's operators, which here build a ShapeExpr."""

    __slots__ = ()
    # With this, a NumPy number on the left leaves the operation to us.
    __array_ufunc__ = None

    __add__, __radd__ = _binary("Add"), _reflected("Add")
    __sub__, __rsub__ = _binary("Sub"), _reflected("Sub")
    __mul__, __rmul__ = _binary("Mul"), _reflected("Mul")
    __truediv__, __rtruediv__ = _binary("Div"), _reflected("Div")
    __floordiv__, __rfloordiv__ = _binary("FloorDiv"), _reflected("FloorDiv")
    __mod__, __rmod__ = _binary("Mod"), _reflected("Mod")
    __pow__, __rpow__ = _binary("Pow"), _reflected("Pow")
    __and__, __rand__ = _binary("And"), _reflected("And")
    __or__, __ror__ = _binary("Or"), _reflected("Or")
    __lt__, __le__, __gt__, __ge__ = _binary("Lt"), _binary("Le"), _binary("Gt"), _binary("Ge")

    def __neg__(self: Any) -> "ShapeExpr":
        return ShapeExpr.apply("Neg", self)

    def __abs__(self: Any) -> "ShapeExpr":
        return ShapeExpr.apply("Abs", self)

    def __invert__(self: Any) -> "ShapeExpr":
        expr = ShapeExpr(self)
        if opposite := {"Eq": "Ne", "Ne": "Eq"}.get(expr.op):
            return ShapeExpr.apply(opposite, *expr.operands)
        return ShapeExpr.apply("Not", expr)


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Source(_Arithmetic):
    """An immutable path to a value, such as `Source.local("x").attr("dtype")`.

    Equal paths are equal. Arithmetic, and a comparison with a number, give a ShapeExpr.
    """

    base: "Source | None"
    access: Access
    key: Any = None
    depth: int = 0

    @staticmethod
    def local(name: str) -> "Source":
        """A parameter of the build function, a variable of its closure, or a method's `self`."""
        return Source(None, "local", _text(name))

    @staticmethod
    def global_(name: str) -> "Source":
        """A global of the module that defines the build function."""
        return Source(None, "global", _text(name))

    @staticmethod
    def state(getter: Callable[[], object]) -> "Source":
        """What a function without parameters returns. Each check calls it."""
        if not callable(getter):
            raise TypeError(f"Source.state() needs a function to call, not {getter!r}")
        return Source(None, "state", getter)

    def attr(self, name: str) -> "Source":
        """`getattr(value, name)`"""
        return self._step("attr", _text(name))

    def item(self, key: "Hashable | Source") -> "Source":
        """`value[key]`. For a dict, a list or a tuple, the key may be another source."""
        hash(key)
        return self._step("item", key)

    def key_at(self, index: int) -> "Source":
        """`list(value)[index]`"""
        return self._step("key_at", operator.index(index))

    def value_at(self, index: int) -> "Source":
        """`list(value.values())[index]`"""
        return self._step("value_at", operator.index(index))

    def type(self) -> "Source":
        """`type(value)`"""
        return self._step("type")

    def referent(self) -> "Source":
        """What a weak reference refers to."""
        return self._step("referent")

    def size(self, dim: int) -> "ShapeExpr":
        """An array's size in one dimension, which may count from the end."""
        return ShapeExpr(self._step("size", operator.index(dim)))

    def stride(self, dim: int) -> "ShapeExpr":
        """An array's stride in its library's unit: elements for a tensor, and otherwise bytes."""
        return ShapeExpr(self._step("stride", operator.index(dim)))

    def data_ptr(self) -> "ShapeExpr":
        """The address of an array's first element."""
        return ShapeExpr(self._step("data_ptr"))

    def is_contiguous(self) -> "ShapeExpr":
        """Whether an array lies in row-major order, without gaps."""
        return ShapeExpr(self._step("is_contiguous"))

    def overlaps(self, other: "Source") -> "ShapeExpr":
        """Whether two arrays' ranges of memory meet. It fixes their ranks and dtypes."""
        return ShapeExpr.apply("Overlaps", self, other)

    def name(self) -> str:
        """A Python expression that loads the value again."""
        key = name_of(self.key) if self.access == "state" else self.key
        return _SPELLINGS[self.access].format(base=self.base and self.base.name(), key=key)

    def is_from(self, other: "Source") -> bool:
        """Whether `other` is this source or one of its bases."""
        return self == other or (self.base is not None and self.base.is_from(other))

    def _step(self, access: Access, key: object = None) -> "Source":
        depth = 1 + max(self.depth, key.depth if isinstance(key, Source) else 0)
        if depth > MAX_DEPTH:
            raise ValueError(f"a source may have at most {MAX_DEPTH} steps")
        return Source(self, access, key, depth)

    def _parts(self) -> tuple[object, ...]:
        # The key's class comes first, so that a source is never compared with a number.
        return self.depth, self.access, self.base, self.key.__class__, self.key

    def __repr__(self) -> str:
        return self.name()

    def __hash__(self) -> int:
        return hash(self._parts())

    def __eq__(self, other: Any) -> Any:
        if isinstance(other, Source):
            return self._parts() == other._parts()
        return ShapeExpr.apply("Eq", self, other) if _is_operand(other) else NotImplemented

    def __ne__(self, other: Any) -> Any:
        if isinstance(other, Source):
            return not self == other
        return ShapeExpr.apply("Ne", self, other) if _is_operand(other) else NotImplemented


class ShapeExpr(_Arithmetic):
    """Arithmetic on sizes and other numbers, as Python does it, such as `x.size(0) % 16 == 0`.

    Conditions are combined with `&`, `|` and `~`. `ShapeExpr(source)` is the number at a source.
    """

    __slots__ = ("depth", "op", "operands")
    op: str
    # A Literal has its number here, and a Read its source.
    operands: tuple[Any, ...]
    depth: int

    def __init__(self, value: Operand) -> None:
        if isinstance(value, ShapeExpr):
            self.op, self.operands, self.depth = value.op, value.operands, value.depth
        elif isinstance(value, Source):
            self.op, self.operands, self.depth = "Read", (value,), 0
        else:
            self.op, self.operands, self.depth = "Literal", (number(value),), 0

    @staticmethod
    def apply(op: str, *operands: Operand) -> "ShapeExpr":
        """An operation by its name, such as "Min" or "Max", which have no operator."""
        spelling = OPERATIONS[op].spelling if op in OPERATIONS.keys() - {"Literal", "Read"} else ""
        if not operands or spelling.count("{}") != len(operands):
            raise ValueError(f"there is no operation {op!r} of {len(operands)} operands")
        result = ShapeExpr(0)
        result.op, result.operands = op, tuple(map(ShapeExpr, operands))
        result.depth = 1 + max(each.depth for each in result.operands)
        if result.depth > MAX_DEPTH:
            raise ValueError(f"an expression may be at most {MAX_DEPTH} deep")
        return result

    def sources(self) -> Iterator[Source]:
        """Every source that it reads, from left to right."""
        if self.op == "Read":
            yield self.operands[0]
        elif self.op != "Literal":
            for operand in self.operands:
                yield from operand.sources()

    def structure(self) -> Hashable:
        """Equal for equal expressions. `==` cannot tell, as it builds another."""
        if self.op in ("Literal", "Read"):
            return type(self.operands[0]), self.operands[0]
        return self.op, *(operand.structure() for operand in self.operands)

    def __repr__(self) -> str:
        return OPERATIONS[self.op].spelling.format(*self.operands)

    def __eq__(self, other: Any) -> "ShapeExpr":  # type: ignore[override]
        return ShapeExpr.apply("Eq", self, other)

    def __ne__(self, other: Any) -> "ShapeExpr":  # type: ignore[override]
        return ShapeExpr.apply("Ne", self, other)

    def __bool__(self) -> bool:
        # Otherwise `a and b` and `0 < n < 8` would drop half of a guard in silence.
        raise TypeError(
            f"{self} has no value yet. Combine conditions with &, | and ~, "
            "or branch on trace.decide(condition)"
        )


def _text(name: object) -> str:
    if not isinstance(name, str):
        raise TypeError(f"a name must be a str, not {name!r}")
    return str(name)


def _is_operand(value: object) -> bool:
    return isinstance(value, ShapeExpr | SupportsIndex | SupportsFloat)


def number(value: object) -> float:
    """Turns the likes of NumPy's numbers into Python's."""
    if isinstance(value, bool):
        return value
    if isinstance(value, SupportsIndex):
        return operator.index(value)
    if isinstance(value, SupportsFloat):
        return float(value)
    raise TypeError(f"expected a number, not a {type(value).__name__}")
