"""Everything that a backend may go by, as a value that is equal for graphs that differ in names.

Only what is listed here is understood. A graph with anything else has no fingerprint.
"""

import enum
import sys
from collections.abc import Hashable, Iterator
from typing import Any

import sympy
import torch
from torch import fx
from torch._C._dynamo.guards import GlobalStateGuard
from torch._dynamo import config
from torch._ops import HigherOrderOperator, OpOverload, OpOverloadPacket

from .._call.layers import PLAIN_TENSORS, is_defined_as
from .._call.wrappers import variable_of
from .._ownership import splitter_of
from .._strict.operators import describe_operators
from .._strict.overlap import shared_memory
from .._strict.reads import Reads
from .._strict.settings import ATTENTION_GETTERS

_EXACT = (type(None), type(...), bool, int, str, bytes)
_OF_TORCH = (torch.dtype, torch.device, torch.layout, torch.memory_format, enum.Enum)
_LIBRARIES = ("torch", "_operator", "builtins", "math")
BUILT_IN_OPERATORS = ("aten", "prims")
# This metadata names a node or a graph, or follows from the rest of the fingerprint.
_NAMING = {
    *("backend_id", "creation_timestamp", "dynamo_compile_id", "dynamo_flat_name_to_original_fqn"),
    *("example_value", "grapharg", "nn_module_stack", "seq_nr", "source_fn_stack", "stack_trace"),
}
_CONFIGS = ("torch._functorch.config", "torch._inductor.config")


class UnknownGraphError(Exception):
    """The graph has something whose effect on a backend we cannot compare. The text names it."""


def fingerprint(reads: Reads, output: Any, graph: fx.GraphModule) -> Hashable:
    """`output` is Dynamo's OutputGraph. The fingerprint holds none of the user's objects."""
    if special := _special(output, graph):
        raise UnknownGraphError(special)
    inputs = output.example_inputs()
    reader = _Reader(needs_gradients=any(getattr(i, "requires_grad", False) for i in inputs))
    return (
        *map(reader.input, output.graphargs),
        reader.graph(graph),
        reader.value(shared_memory(inputs)),
        reader.value(describe_operators(reads)),
        *_state(output),
    )


def changed_settings() -> list[tuple[str, str]]:
    """The settings of the backends that are not at their defaults."""
    return [
        (name, repr(value))
        for module in filter(None, map(sys.modules.get, _CONFIGS))
        for name, entry in module._config.items()
        if (value := entry.user_override.get(entry)) is not entry and value != entry.default
    ]


def _special(output: Any, graph: fx.GraphModule) -> str | None:
    """Why the backend's result depends on more than the graph, or is used in another way."""
    debugs = config.debug_backend_override or config.debug_inductor_config_override
    causes = {
        "a package of PyTorch's": output.package,
        "hooks on saved tensors": output.saved_tensors_hooks_subgraph_names,
        "specializations of a size": output.shape_env.specializations,
        "a size that depends on data": output.shape_env.deferred_runtime_asserts,
        "a backend for debugging": debugs or config.verify_correctness,
        "buckets for DistributedDataParallel": _may_be_split(output.compiler_fn, graph),
        "a torch.func transform around it": torch._C._functorch.peek_interpreter_stack(),
        "a torch function mode around it": has_users_modes(output),
    }
    return next((cause for cause, applies in causes.items() if applies), None)


def _may_be_split(compiler: Any, module: fx.GraphModule) -> bool:
    """Dynamo gives the backend a graph whole if its parameters cannot fill the first bucket."""
    if not (splitter := splitter_of(compiler)):
        return False
    uses = (each for node in module.graph.nodes for each in node.args if type(each) is fx.Node)
    values = (node.meta.get("example_value") for node in uses)
    sizes = [v.untyped_storage().nbytes() for v in values if isinstance(v, torch.nn.Parameter)]
    is_known = all(type(size) is int for size in sizes)
    return not is_known or sum(sizes) >= min(splitter.first_bucket_cap, splitter.bucket_bytes_cap)


def has_users_modes(output: Any) -> bool:
    """Such a torch function mode runs while the backend does, and may read anything."""
    modes = output.torch_function_mode_stack
    return any(type(mode) is not torch.utils._device.DeviceContext for mode in modes)


def _state(output: Any) -> Iterator[Hashable]:
    yield GlobalStateGuard().__getstate__()
    yield torch._C._dispatch_tls_local_include_set().raw_repr()
    yield torch._C._dispatch_tls_local_exclude_set().raw_repr()
    yield torch.autograd.forward_ad._current_level
    yield torch.utils._device.CURRENT_DEVICE
    yield kernel_switches()
    yield from (mode.device for mode in output.torch_function_mode_stack)


def kernel_switches() -> tuple[bool, ...]:
    attention = (is_enabled() for is_enabled in ATTENTION_GETTERS)
    return torch.backends.cudnn.enabled, torch.backends.mkldnn.enabled, *attention


class _Reader:
    """Numbers nodes and symbols in the order in which it meets them."""

    def __init__(self, *, needs_gradients: bool) -> None:
        self._needs_gradients = needs_gradients
        self._nodes: dict[fx.Node, int] = {}
        self._symbols: dict[sympy.Symbol, sympy.Symbol] = {}

    def input(self, argument: Any) -> Hashable:
        real, fake = argument.example, argument.fake_tensor
        if type(real) is torch.SymInt:
            return self.value(real)
        if type(real) not in PLAIN_TENSORS or real.layout is not torch.strided or real.is_nested:
            raise UnknownGraphError("an input that is not a plain tensor")
        # The trace may have changed the shape of its fake tensor, which then tells too little.
        if fake.dim() != real.dim():
            raise UnknownGraphError("an input whose shape it changes")
        return (
            (type(real), real.dtype, real.device, torch._C._dispatch_keys(real).raw_repr()),
            (real.requires_grad, real.is_leaf, argument.pass_arg_as_tensor),
            self._numbers(fake.shape, real.shape),
            self._numbers(fake.stride(), real.stride()),
        )

    def _numbers(self, traced: Any, real: Any) -> Hashable:
        return tuple(
            self.value(a) if type(a) is torch.SymInt else b
            for a, b in zip(traced, real, strict=True)
        )

    def graph(self, module: fx.GraphModule) -> Hashable:
        nodes = tuple(self._node(module, node) for node in module.graph.nodes)
        return nodes, self._metadata(module.meta)

    def _node(self, module: fx.GraphModule, node: fx.Node) -> Hashable:
        self._nodes[node] = len(self._nodes)
        match node.op:
            case "placeholder" | "output":
                target = None
            case "call_function" | "call_method":
                target = self.value(node.target)
            # Any other attribute is a tensor or a module, which the backend may have folded in.
            case "get_attr" if isinstance(
                part := getattr(module, str(node.target), None), fx.GraphModule
            ):
                target = self.graph(part)
            case _:
                raise UnknownGraphError("a tensor or a module of its own")
        return node.op, target, self.value((node.args, node.kwargs)), self._metadata(node.meta)

    def _metadata(self, meta: dict[str, Any]) -> Hashable:
        return tuple((key, self.value(meta[key])) for key in meta if key not in _NAMING)

    def value(self, value: Any) -> Hashable:
        """Unlike `==`, this tells 1 from 1.0 and True, and 0.0 from -0.0."""
        cls = type(value)
        if cls is fx.Node:
            return self._nodes[value]
        if cls in _EXACT or isinstance(value, _OF_TORCH):
            return cls, value
        if cls in (float, complex):
            return cls, repr(value)
        if isinstance(value, tuple | list):
            return cls, *map(self.value, value)
        if isinstance(value, dict):
            return cls, *map(self.value, value.items())
        if cls is slice:
            return cls, self.value((value.start, value.stop, value.step))
        if cls is torch.SymInt and value.node.has_hint():
            return cls, self._expression(value.node.expr)
        if self._is_pure(value):
            return cls, value
        name = getattr(value, "__name__", cls.__name__)
        raise UnknownGraphError(f"a use of {name}, in which no guard sees anything")

    def _expression(self, expression: Any) -> Any:
        for symbol in sorted(expression.free_symbols, key=str):
            self._symbols.setdefault(symbol, sympy.Symbol(f"s{len(self._symbols)}", integer=True))
        return expression.xreplace(self._symbols)

    def _is_pure(self, function: Any) -> bool:
        """Whether a backend that traces the function runs none of the user's code.

        That code may read anything, such as the very global that has caused this trace.
        """
        if isinstance(function, OpOverloadPacket):
            return all(self._is_pure(getattr(function, name)) for name in function.overloads())
        if isinstance(function, OpOverload):
            return function.namespace in BUILT_IN_OPERATORS or not self._is_traced(function)
        if isinstance(function, HigherOrderOperator):
            function = type(function)
        if is_defined_as(function, "torch._jit_internal", "boolean_dispatch.<locals>.fn"):
            return all(self._is_pure(variable_of(function, way)) for way in ("if_true", "if_false"))
        module = getattr(getattr(function, "__objclass__", function), "__module__", None)
        is_closed = getattr(function, "__closure__", None) is None
        return callable(function) and is_closed and str(module).partition(".")[0] in _LIBRARIES

    def _is_traced(self, operator: OpOverload) -> bool:
        # An overload that only TorchScript has is unknown to the dispatcher, which would raise.
        return (
            self._needs_gradients
            or not torch._C._dispatch_has_kernel(operator.name())
            or operator.has_kernel_for_dispatch_key(torch._C.DispatchKey.CompositeImplicitAutograd)
        )
