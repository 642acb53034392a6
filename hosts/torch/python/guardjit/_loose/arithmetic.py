"""Keeps a symbol of ours out of those computations in which Dynamo's symbols are not Python's ints.

Stock PyTorch has a constant in its place, and gets them right. So where a symbol would behave like
an int only for some values, a guard keeps it to those. Where it never would, it is pinned again.
"""

import itertools
import math
import operator
from collections.abc import Iterable
from typing import Any

from torch._dynamo import symbolic_convert as convert
from torch._dynamo import variables as vt
from torch._dynamo.exc import ObservedException
from torch._dynamo.source import TensorPropertySource
from torch.fx.experimental.symbolic_shapes import guard_bool

from .._compat.patching import after, around, before
from .._compat.support import TORCH
from .._strict.reads import Reads
from .changes import pin

# Generated code computes in 64 bits. This leaves it room for sums.
_MAX_MAGNITUDE = 1 << 56
_NUMBERS = (int, float, bool)
_DIVISIONS = (
    *(operator.truediv, operator.floordiv, operator.mod, divmod),
    *(operator.itruediv, operator.ifloordiv, operator.imod),
)
_SHIFTS = (operator.lshift, operator.rshift, operator.ilshift, operator.irshift)
_POWERS = (pow, operator.pow, operator.ipow)
_GROWING = (operator.mul, operator.imul, *_SHIFTS, *_POWERS)
# These functions of `math` raise for no number, and for none that is positive.
_TOTAL = (math.floor, math.ceil, math.trunc, math.sin, math.cos, math.tanh, math.atan)
_OF_POSITIVES = (math.sqrt, math.log, math.log2)


def _symbolic(variable: Any) -> Any:
    """Its symbolic number, or None. A variable that is still lazy has none."""
    variable = variable.unwrap() if variable.is_realized() else None
    return variable.sym_num if type(variable) is vt.SymNodeVariable else None


def _number(variable: Any) -> Any:
    """Its symbolic or constant number, or None."""
    if variable.is_realized() and isinstance(variable.unwrap(), vt.ConstantVariable):
        return variable.value if type(variable.value) in _NUMBERS else None
    return _symbolic(variable)


def _sources(number: Any) -> list[Any]:
    known = number.node.shape_env.var_to_sources
    return [source for symbol in number.node.expr.free_symbols for source in known.get(symbol, ())]


def _name(source: Any) -> str:
    return str((source.base if type(source) is TensorPropertySource else source).name)


def _ours(reads: Reads, variables: Iterable[Any]) -> set[str]:
    """The names of the unpinned sources that these numbers depend on."""
    numbers = (_symbolic(variable) for variable in variables) if reads.unpinned else ()
    names = {_name(source) for n in numbers if n is not None for source in _sources(n)}
    return names & reads.unpinned.keys()


def _refuse(reads: Reads, variables: Iterable[Any]) -> None:
    if names := _ours(reads, variables):
        pin(convert.tls.current_tx, names)


def _expect(reads: Reads, condition: Any, variables: Iterable[Any]) -> None:
    """Guards the condition if it holds now, and otherwise pins the variables."""
    # A number that comes from a tensor's data has no value yet, for stock's trace either.
    if (type(condition) is bool or condition.node.has_hint()) and not guard_bool(condition):
        _refuse(reads, variables)


def keep_in_a_word(reads: Reads, variable: Any) -> None:
    number = _symbolic(variable)
    if number is None or number.node.pytype is not int:
        return
    # A product of sizes counts elements.
    if any(source.name in reads.unpinned for source in _sources(number)):
        _expect(reads, number < _MAX_MAGNITUDE, [variable])
        _expect(reads, number > -_MAX_MAGNITUDE, [variable])


@around(vt.BuiltinVariable, "call_function")
def _compute(reads: Reads, original: Any, variable: Any, tx: Any, args: Any, kwargs: Any) -> Any:
    try:
        result, function = original(variable, tx, args, kwargs), variable.fn
    except ObservedException:
        # Dynamo raises where Python does not, as for `divmod(1, n)`, and a program may catch it.
        _refuse(reads, args)
        raise
    if function in (operator.is_, operator.is_not):
        _compare_identity(reads, result, tx, args)
    if not _ours(reads, [result, *args]):
        return result
    numbers = list(map(_number, args))
    is_binary = len(numbers) == 2 and all(number is not None for number in numbers)
    if function in (min, max) and not result.is_tensor():
        return _pick(reads, function, result, args, is_binary)
    if function in (operator.eq, operator.ne) and not is_binary:
        for one, other in itertools.permutations(args):
            _compare(reads, one, tx, other)
    elif function is round and len(args) + len(kwargs) > 1:
        _refuse(reads, args)
    if not is_binary:
        return result
    # Python would raise here, where the program can catch it. The graph would later, if at all.
    left, right = numbers
    if function in _DIVISIONS:
        _expect(reads, right != 0, args)
    elif function in _SHIFTS:
        _expect(reads, right >= 0, args)
    elif function in _POWERS and not (type(right) is int and right >= 0):
        _expect(reads, left > 0, args)
    if function in _GROWING:
        keep_in_a_word(reads, result)
    return result


def _pick(reads: Reads, function: Any, result: Any, args: Any, is_binary: bool) -> Any:
    """The symbolic minimum of an int and a float is a float, where Python's is one of the two."""
    items = args[0].items if isinstance(args[0], vt.BaseListVariable) else args
    kinds = {item.python_type() for item in items} if len(items) > 1 else {int}
    if kinds == {result.python_type()}:
        return result
    numbers = [number for number in map(_symbolic, args) if number is not None]
    # A branch on a symbol that stock has too could take a compile that stock does not.
    is_ours_alone = all(_name(s) in reads.unpinned for n in numbers for s in _sources(n))
    if not (is_binary and is_ours_alone and all(number.node.has_hint() for number in numbers)):
        pin(convert.tls.current_tx, _ours(reads, [result, *args]))
    first, second = map(_number, args)
    return args[guard_bool(second < first if function is min else second > first)]


@before(vt.SymNodeVariable, "tp_richcompare_impl")
def _compare(reads: Reads, variable: Any, tx: Any, other: Any, *_: Any) -> None:
    # Dynamo finds a symbol unequal to an object of any other class, such as a member of an IntEnum.
    if _ours(reads, [variable]) and not other.realize().is_tensor():
        is_plain = isinstance(other, vt.ConstantVariable | vt.SymNodeVariable)
        if not is_plain or other.python_type() not in (*_NUMBERS, str, type(None)):
            _refuse(reads, [variable])


@after(convert.compare_op_handlers, "is", "is not")
def _compare_identity(reads: Reads, _: Any, tx: Any, operands: Any, *__: Any) -> None:
    # It finds `(n > 1) is True` false.
    if _ours(reads, operands) and all(_number(each.realize()) is not None for each in operands):
        _refuse(reads, operands)


@before(vt.SymNodeVariable, "tp_getattro_impl", when=TORCH < (2, 14))
def _ask_for_class(reads: Reads, variable: Any, tx: Any, name: str) -> None:
    # It finds `n.__class__ is int` false.
    if name == "__class__":
        _refuse(reads, [variable])


@after(vt.TorchInGraphFunctionVariable, "call_function")
def _call_math(reads: Reads, _: Any, variable: Any, tx: Any, args: Any, kwargs: Any) -> None:
    function = variable.value
    if getattr(function, "__self__", None) is not math or not _ours(reads, args):
        return
    if function in _OF_POSITIVES and len(args) == 1:
        _expect(reads, _symbolic(args[0]) > 0, args)
    elif function not in _TOTAL:
        _refuse(reads, args)


@before(vt.NumpyVariable, "call_function")
def _call_numpy(reads: Reads, _: Any, tx: Any, args: Any, kwargs: Any) -> None:
    _refuse(reads, [each.realize() for each in (*args, *kwargs.values())])
