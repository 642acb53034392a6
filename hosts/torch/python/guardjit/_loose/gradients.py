"""Finds whether a graph depends on the grad mode, and on which inputs' `requires_grad`.

Autograd records an operation only if gradients are on and an operand requires one. A graph in which
it recorded nothing is compiled for inference, and is right for any call in which it would again
record nothing. The exceptions keep their guards:

- An input that is returned, viewed by a result or written to. AOTAutograd fixes at compile time how
  it makes those views and writes.
- The operands of an operation that chooses its way by `requires_grad`, or that we do not know.
  The latter can see no other input, but it can see the grad mode, so that is guarded too.

A tensor stands for every view of its storage here, since a view follows its base.
"""

from dataclasses import dataclass, field

import torch

from .._strict.detours import is_users
from .._strict.overlap import storage_id
from . import operations
from .operations import operands_of, results_of


@dataclass
class Dependence:
    on_grad_mode: bool = False
    # The storages whose `requires_grad` matters in any grad mode.
    asked: set[int | None] = field(default_factory=set)
    # Those that an operation uses while gradients are on, and those that the graph uses at all.
    used_with_grad: set[int | None] = field(default_factory=set)
    used: set[int | None] = field(default_factory=set)

    def on_all_of(self, tensors: list[torch.Tensor]) -> None:
        self.on_grad_mode |= bool(tensors)
        self.asked.update(map(storage_id, tensors))


def find_dependence(graph: torch.fx.Graph) -> Dependence | None:
    """None if everything may matter. The grad mode must be that in which the graph begins."""
    inputs = [tensor for node in graph.find_nodes(op="placeholder") for tensor in results_of(node)]
    found = Dependence(used=set(map(storage_id, inputs)))
    found.on_grad_mode = any(tensor.requires_grad for tensor in inputs)
    found.on_all_of(list(filter(operations.may_be_written, inputs)))
    has_grad = torch.is_grad_enabled()
    for node in graph.nodes:
        operands = operands_of(node)
        if node.op == "output":
            found.on_all_of([t for t in operands if storage_id(t) in found.used])
        elif node.target is torch._C._set_grad_enabled:
            found.on_grad_mode, has_grad = True, bool(node.args[0])
        elif node.op != "placeholder":
            if any(t.requires_grad and storage_id(t) not in found.used for t in results_of(node)):
                return None
            if has_grad:
                found.used_with_grad.update(map(storage_id, operands))
            if not _note_operation(found, node, operands):
                return None
    return found


def _note_operation(found: Dependence, node: torch.fx.Node, operands: list[torch.Tensor]) -> bool:
    """Returns False if the node may reach more than its operands."""
    name = operations.name_of(node)
    if name in operations.PRODUCTS:
        batches = [t for t in operands if t.dim() > 2]
        asked = [t for t in operands if len(batches) > (t.dim() > 2)]
        found.asked.update(map(storage_id, asked))
    elif name in operations.ASKS_OPERANDS:
        found.asked.update(map(storage_id, operands))
    elif name not in operations.KNOWN:
        if is_users(node.target):
            return False
        if operands or results_of(node):
            found.on_all_of(operands)
            found.on_grad_mode = True
        else:
            # Anything but arithmetic on sizes is a subgraph, or switches a mode.
            return isinstance(node.meta.get("example_value"), torch.types.py_sym_types)
    return True
