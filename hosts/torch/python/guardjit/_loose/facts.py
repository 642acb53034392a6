"""Leaves open those facts about tensors and the grad mode that nothing could tell apart.

Three parties could tell. The hooks here note what the tracer asked, where every question counts
unless it is listed as harmless. `gradients` and `strides` read the graph. The backend is known by
what it returns: the graph itself, or AOTAutograd's function for inference.

Only our own guards are loosened, so a frame that keeps Dynamo's keeps them whole.
"""

import inspect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch._dynamo import variables as vt
from torch._dynamo.output_graph import OutputGraph
from torch._dynamo.variables import ctx_manager, functions

from .._C import Slack
from .._call import launchers, layers
from .._compat.patching import after, before
from .._compat.versions import LOOSENS_AND_SAVES
from .._strict.overlap import storage_id
from .._strict.reads import Reads
from .._strict.variables import fake_of
from . import operations, strides
from .fingerprints import has_users_modes
from .gradients import Dependence, find_dependence

_HARMLESS_ATTRIBUTES = {
    *("shape", "ndim", "dtype", "itemsize", "layout", "device", "is_cpu", "is_cuda", "is_meta"),
    *("is_nested", "is_sparse", "is_quantized", "T", "mT", "__class__"),
}


@dataclass
class Findings:
    """What a graph and its compiled code depend on. Inputs go by the id of their example."""

    dependence: Dependence | None = field(default_factory=Dependence)
    inputs: set[int] = field(default_factory=set)
    any_order: set[int] = field(default_factory=set)
    row_major: set[int] = field(default_factory=set)
    targets: list[Any] = field(default_factory=list)


class OpenFacts:
    """Tells the translation of one frame's guards what to leave out."""

    def __init__(self, reads: Reads | None, matched: Iterable[Any]) -> None:
        """`matched` has the tensors that get a guard of ours."""
        # Words of the reasons for which Dynamo's guards may now refuse a frame that ours accept.
        self.reasons: set[str] = set()
        self.has_any_grad_mode = False
        self._fakes: dict[int, Any] = {}
        if not LOOSENS_AND_SAVES or reads is None or not _is_plain(reads):
            return
        self._fakes = {id(item.value): fake_of(item.variable) for item in reads.tensors.values()}
        self._inspected = reads.inspected
        self._findings: Findings = reads.findings or Findings()
        self._dependence = found = None if reads.sees_gradients else self._findings.dependence
        # Without the grad mode, only the guards on the inputs say that nothing is recorded.
        unguarded = self._fakes.keys() - set(map(id, matched))
        if found and not (found.on_grad_mode or reads.sees_grad_mode or unguarded):
            self.has_any_grad_mode = True
            self.reasons.add("grad_mode")

    def loosen(self, tensor: Any, steps: Sequence[int | None]) -> tuple[list[int | None], int]:
        """The strides to expect of a tensor in place of `steps`, and its guard's Slack."""
        if (fake := self._fakes.get(id(tensor))) is None:
            return list(steps), 0
        if slack := self._gradient_slack(storage_id(fake)):
            self.reasons.add("requires_grad mismatch")
        dims, order = self._open_strides(tensor, fake)
        if dims:
            self.reasons.add("stride mismatch")
            slack |= order
        return [None if dim in dims else step for dim, step in enumerate(steps)], slack

    def _gradient_slack(self, storage: int | None) -> int:
        found = self._dependence
        if not found or storage in found.asked or storage in self._inspected:
            return 0
        if self.has_any_grad_mode and storage in found.used:
            return Slack.AnyIfGradIsOff
        return 0 if storage in found.used_with_grad else Slack.AnyRequiresGrad

    def _open_strides(self, tensor: Any, fake: Any) -> tuple[list[int], int]:
        found = self._findings
        if not _has_idle_strides(tensor, fake) or storage_id(fake) in self._inspected:
            return [], 0
        ones = [dim for dim, size in enumerate(fake.shape) if size == 1]
        if id(fake) in found.any_order or id(fake) not in found.inputs:
            return ones, 0
        # The fixed stride of a longer dimension leaves those after it no room.
        leading = [dim for place, dim in enumerate(ones) if place == dim]
        return leading if id(fake) in found.row_major else [], Slack.RowMajor


def _has_idle_strides(tensor: Any, fake: Any) -> bool:
    # A parameter is never sliced from another tensor.
    return type(tensor) is torch.Tensor and strides.has_idle_strides(fake)


def _is_plain(reads: Reads) -> bool:
    # Freezing folds the parameters into the code, and only while gradients are off.
    return (
        layers.has_no_subclass(item.value for item in reads.tensors.values())
        and all(storage_id(fake_of(item.variable)) for item in reads.tensors.values())
        and torch._C._functorch.peek_interpreter_stack() is None
        and not torch._inductor.config.freezing
    )


# What the graph and the backend depend on.


@before(OutputGraph, "call_user_compiler")
def _read_graph(reads: Reads, output: Any, module: torch.fx.GraphModule, *_: Any) -> None:
    reads.findings = Findings(None, {id(fake_of(i.variable)) for i in reads.tensors.values()})
    if has_users_modes(output) or not _is_plain(reads):
        return
    reads.findings = found = Findings(find_dependence(module.graph))
    found.targets = [node.target for node in module.graph.nodes]
    for node in module.graph.find_nodes(op="placeholder"):
        fake = node.meta.get("example_value")
        found.inputs.add(id(fake))
        item = reads.tensors.get(id(fake))
        if item and _has_idle_strides(item.value, fake) and not operations.may_be_written(fake):
            if strides.allows_any_order(node, reads.inspected):
                found.any_order.add(id(fake))
            if strides.allows_row_major(node, reads.inspected):
                found.row_major.add(id(fake))


@after(OutputGraph, "call_user_compiler")
def _read_backend(reads: Reads, compiled: Any, *_: Any) -> None:
    found: Findings = reads.findings
    compiled = layers.without_disable(compiled)
    if _is_graph_of(compiled, found.targets):
        return
    wrapped = launchers.wrapped_by_aot(compiled)
    if not wrapped or wrapped.options.trace_joint:
        found.dependence = None
    code = wrapped and layers.generated_code(wrapped.forward)
    if not _graph_behind(code):
        found.any_order.clear()
        # Inductor's Python code checks no stride of a dimension of size one.
        if getattr(code, "__name__", None) != "call":
            found.row_major.clear()


def _graph_behind(function: Any) -> torch.fx.Graph | None:
    module = getattr(function, "__self__", function)
    if not isinstance(module, torch.fx.GraphModule):
        return None
    is_forward = module is function or function.__name__ in ("forward", "_lazy_forward")
    return module.graph if is_forward else None


def _is_graph_of(function: Any, targets: list[Any]) -> bool:
    graph = _graph_behind(function)
    return graph is not None and [node.target for node in graph.nodes] == targets


# What the tracer asks.


def _inspect(reads: Reads, variables: Iterable[Any]) -> None:
    for variable in (each.unwrap() for each in variables if each.is_realized()):
        if isinstance(variable, vt.TensorVariable):
            reads.inspected.add(storage_id(fake_of(variable)))
            reads.sees_grad_mode = True
        elif isinstance(variable, vt.BaseListVariable):
            _inspect(reads, variable.items)


@before(vt.TensorVariable, "tp_getattro_impl")
def _ask_attribute(reads: Reads, variable: Any, tx: Any, name: str) -> None:
    member = inspect.getattr_static(torch.Tensor, name, None)
    if name not in _HARMLESS_ATTRIBUTES and inspect.isdatadescriptor(member):
        _inspect(reads, [variable])


@before(vt.TensorVariable, "call_method")
def _ask_method(reads: Reads, variable: Any, tx: Any, name: str, args: Any, kwargs: Any) -> None:
    if operations.plain_name(name) not in operations.KNOWN:
        _inspect(reads, [variable, *args, *kwargs.values()])


@after(vt.TorchInGraphFunctionVariable, "call_function")
def _ask_function(reads: Reads, _: Any, variable: Any, tx: Any, args: Any, kwargs: Any) -> None:
    if variable.value in (torch.is_grad_enabled, torch.is_inference_mode_enabled):
        reads.sees_grad_mode = True
    elif operations.name_of_function(variable.value) not in operations.KNOWN:
        _inspect(reads, [*args, *kwargs.values()])


@before(ctx_manager.GradModeVariable, "__init__")
@before(ctx_manager.InferenceModeVariable, "__init__")
def _switch_grad_mode(reads: Reads, *_: Any, **__: Any) -> None:
    # The code restores the mode that the trace found, and leaves out a switch to that mode.
    reads.sees_grad_mode = True


@before(vt.AutogradFunctionVariable, "call_apply")
@before(functions, "invoke_and_store_as_constant")
def _ask_anything(reads: Reads, *_: Any, **__: Any) -> None:
    reads.sees_gradients = True
