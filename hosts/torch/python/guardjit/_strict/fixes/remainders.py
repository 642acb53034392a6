"""`%` of symbolic numbers, if one is a float. PyTorch reasons about it as if it gave an integer."""

import operator
from typing import Any

from torch._dynamo import variables as vt

from ..._compat.patching import around
from ..reads import Reads

_REMAINDERS = (operator.mod, operator.imod, divmod)


@around(vt.BuiltinVariable, "call_function")
def _specialize_operands(
    reads: Reads, original: Any, variable: Any, tx: Any, args: Any, kwargs: Any
) -> Any:
    if variable.fn in _REMAINDERS and _is_of_floats(args):
        args = [_constant(tx, operand.realize()) for operand in args]
    return original(variable, tx, args, kwargs)


def _is_of_floats(operands: Any) -> bool:
    # This stops at a template, since looking at what fills it in would guard that.
    return all(map(_is_number, operands)) and any(o.python_type() is float for o in operands)


def _is_number(variable: Any) -> bool:
    is_known = isinstance(variable, vt.SymNodeVariable | vt.ConstantVariable)
    return is_known and variable.python_type() in (float, int, bool)


def _constant(tx: Any, number: Any) -> Any:
    # A number that comes from a tensor's data has no value yet, and cannot be branched on.
    if isinstance(number, vt.SymNodeVariable) and number.sym_num.node.has_hint():
        return vt.ConstantVariable.create(number.evaluate_expr(tx.output))
    return number
