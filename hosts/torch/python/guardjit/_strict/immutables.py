"""`is` between tuples, and between other values that Dynamo knows only by what they hold."""

import functools
import operator
from typing import Any

import torch
from torch._dynamo import symbolic_convert as convert
from torch._dynamo import variables as vt

from .._compat.patching import after, around
from .._core import Source
from .detours import without_source
from .frame import TracedFrame
from .reads import Input, Reads

_BY_VALUE = (tuple, torch.Size, frozenset, range, slice, str, bytes, int, float, complex)
# Python returns the operand itself from these, if the result would be a tuple of the same items.
_MAY_KEEP = (tuple, operator.getitem, operator.add, operator.iadd, operator.mul, operator.imul)


def guard_immutables(frame: TracedFrame) -> None:
    for a, b in frame.reads.compared_values:
        if (left := _source(frame, a)) and (right := _source(frame, b)):
            frame.keep_identity(left, right, is_same=a.value is b.value)


def _source(frame: TracedFrame, item: Input) -> Source | None:
    return frame.reach(item.source) if item.source else frame.root(item.value, "literal")


def _compare(reads: Reads, operands: Any) -> bool | None:
    """Whether the two operands are the same object. None leaves the answer to Dynamo."""
    if not all(_may_be_value(operand) for operand in operands):
        return None
    left, right = (_original(reads, operand.realize()) for operand in operands)
    if left is right:
        return True
    a, b = (reads.input_of(v) or reads.literal_tuples.get(id(v)) for v in (left, right))
    if not a or not b or type(a.value) is not type(b.value) or type(a.value) not in _BY_VALUE:
        return None
    # The guards on their values already keep unequal constants apart.
    are_constants = all(isinstance(each, vt.ConstantVariable) for each in (left, right))
    if (a.source or b.source) and (not are_constants or a.value == b.value):
        reads.compared_values.append((a, b))
    return a.value is b.value


def _may_be_value(variable: Any) -> bool:
    """Answers without realizing a lazy variable, which would guard it."""
    if not variable.is_realized():
        return type(variable.original_value()) in _BY_VALUE
    return variable.source is not None or type(variable.unwrap()) is vt.TupleVariable


def _original(reads: Reads, variable: Any) -> Any:
    return reads.copied_tuples.get(id(variable), (None, variable))[1]


@around(convert.compare_op_handlers, "is")
def _is(
    reads: Reads, original: Any, tx: Any, args: Any, kwargs: Any, *, if_same: bool = True
) -> Any:
    if (is_same := _compare(reads, args)) is None:
        return original(tx, args, kwargs)
    return vt.ConstantVariable.create(is_same == if_same)


@around(convert.compare_op_handlers, "is not")
def _is_not(*arguments: Any) -> Any:
    return _is(*arguments, if_same=False)


@around(vt.BuiltinVariable, "call_function")
def _is_by_operator(
    reads: Reads, original: Any, variable: Any, tx: Any, args: Any, kwargs: Any
) -> Any:
    if variable.fn not in (operator.is_, operator.is_not) or len(args) != 2:
        return original(variable, tx, args, kwargs)
    stock = functools.partial(original, variable)
    return _is(reads, stock, tx, args, kwargs, if_same=variable.fn is operator.is_)


@after(vt.BuiltinVariable, "call_function")
def _note_copy(reads: Reads, result: Any, variable: Any, tx: Any, args: Any, kwargs: Any) -> None:
    if type(result) is vt.TupleVariable and variable.fn in _MAY_KEEP:
        for operand in (arg.unwrap() for arg in args):
            if type(operand) is vt.TupleVariable and len(operand.items) == len(result.items):
                pairs = zip(operand.items, result.items, strict=True)
                if all(a.unwrap() is b.unwrap() for a, b in pairs):
                    reads.copied_tuples[id(result)] = (result, _original(reads, operand))


@after(convert.InstructionTranslatorBase, "_load_const")
def _note_literal(reads: Reads, variable: Any, tx: Any, instruction: Any) -> None:
    if type(instruction.argval) is tuple:
        reads.literal_tuples[id(variable)] = without_source(instruction.argval, variable)
