"""Finds whether a graph depends on an input's strides in its dimensions of size one.

Such a stride leads to no other element, and Inductor neither uses nor checks it. But PyTorch orders
a result's dimensions by all of its operands' strides, copies them to some results, and guesses a
memory format from them. So there are two cases in which they stay open.

- In any order: every tensor that is computed from the input has at most one longer dimension, so no
  order can move an element. The results' own such strides still follow the input's, so the backend
  must run PyTorch's operators.
- In row-major order, as in a batch of one that was sliced from a longer tensor. Operands that are
  all in that order suggest no other format, and give a result the usual strides. The input must
  come to such an operation on every path, through nothing that changes the order.
"""

from collections.abc import Collection

import torch
from torch.fx.experimental.symbolic_shapes import statically_known_true

from .._strict.overlap import storage_id
from . import operations
from .operations import operands_of, results_of

# These write their other operands' values into the first.
_STORES = ("setitem", "copy", "index_copy")


def has_idle_strides(tensor: torch.Tensor) -> bool:
    """Whether it is a contiguous tensor of fixed sizes, one of which is one."""
    is_fixed = all(type(number) is int for number in (*tensor.shape, *tensor.stride()))
    return is_fixed and 1 in tensor.shape and 0 not in tensor.shape and tensor.is_contiguous()


def allows_any_order(start: torch.fx.Node, inspected: Collection[int | None]) -> bool:
    storage = storage_id(start.meta["example_value"])
    reached, waiting = {start}, [start]
    while waiting:
        node = waiting.pop()
        if any(storage_id(t) in inspected or not _is_a_line(t) for t in results_of(node)):
            return False
        for user in node.users.keys() - reached:
            if user.op == "output":
                if storage in map(storage_id, operands_of(user)):
                    return False
                continue
            name = operations.name_of(user)
            if name not in operations.CONTIGUOUS | operations.KEEPS_ORDER:
                return False
            reached.add(user)
            waiting.append(user)
    return True


def allows_row_major(start: torch.fx.Node, inspected: Collection[int | None]) -> bool:
    # These are the nodes whose strides may follow the input's.
    reached, waiting = {start}, [start]
    while waiting:
        node = waiting.pop()
        if any(storage_id(t) in inspected or not _is_row_major(t) for t in results_of(node)):
            return False
        for user in node.users:
            if not all(map(_is_row_major, operands_of(user))):
                return False
            name = operations.name_of(user)
            if name in operations.QUERIES or _forgets_strides(user, name, node):
                continue
            if not _keeps_order(user, name):
                return False
            if user not in reached:
                reached.add(user)
                waiting.append(user)
    return True


def _forgets_strides(user: torch.fx.Node, name: str | None, operand: torch.fx.Node) -> bool:
    first = user.args[0] if user.args else None
    if name in _STORES:
        return first is not operand
    if name == "getitem":
        is_known = user.args[1] is operand and first is not operand
    else:
        is_known = name in operations.CONTIGUOUS
    operands, results = operands_of(user), results_of(user)
    # A product whose batch is on the right may come out as a transpose.
    if name in operations.PRODUCTS and operands[0].dim() < operands[-1].dim():
        return False
    is_new = storage_id(operand.meta["example_value"]) not in map(storage_id, results)
    return is_known and is_new and all(map(_has_usual_strides, results))


def _keeps_order(user: torch.fx.Node, name: str | None) -> bool:
    if name == "getitem":
        index = user.args[1]
        return all(map(_is_plain_index, index if type(index) is tuple else [index]))
    return name in operations.KEEPS_ORDER and "memory_format" not in user.kwargs


def _is_plain_index(index: object) -> bool:
    return (
        index.step is None if type(index) is slice else index in (None, ...) or type(index) is int
    )


def _is_a_line(tensor: torch.Tensor) -> bool:
    sizes = [size for size in tensor.shape if not statically_known_true(size == 1)]
    return len(sizes) <= 1 and all(statically_known_true(size > 0) for size in sizes)


def _least_strides(tensor: torch.Tensor) -> list[tuple[int, int]]:
    """Each stride, with the least that row-major order allows it."""
    spans = [size * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True)]
    return list(zip(tensor.stride(), [*spans[1:], 1], strict=False))


def _is_row_major(tensor: torch.Tensor) -> bool:
    return (
        tensor.layout is torch.strided
        and all(statically_known_true(size > 0) for size in tensor.shape)
        and all(statically_known_true(stride >= least) for stride, least in _least_strides(tensor))
    )


def _has_usual_strides(tensor: torch.Tensor) -> bool:
    return all(statically_known_true(stride == least) for stride, least in _least_strides(tensor))
