"""PyTorch's operators, when something that they call is replaced.

Dynamo puts an operator into the graph without tracing it, and a backend then runs it once and keeps
what it did. So what the operator refers to is guarded. One that leads to the user's code is traced
like any other function, as that code may read anything.
"""

import contextlib
import operator
import sys
from collections.abc import Callable, Iterator
from types import FunctionType, ModuleType
from typing import Any

import torch
from torch._dynamo import variables as vt
from torch._dynamo.output_graph import OutputGraph
from torch._dynamo.source import AttrSource
from torch._functorch._aot_autograd.autograd_cache import AOTAutogradCacheDetails

from .._compat.patching import after, around
from .._explain.lines import short_name
from .classes import class_attribute
from .detours import Bypass, is_users
from .frame import TracedFrame
from .functions import Functions
from .members import hides, note_method
from .reads import Input, Reads
from .references import SYMBOLS, References, is_operator
from .variables import fake_of, untraceable

_TENSORS = (torch.Tensor, torch.nn.Parameter)
_METHODS_OF = {getattr(operator, methods[0]): methods for methods in SYMBOLS.values()}

_unbound_call = Bypass()


def guard_operators(frame: TracedFrame, functions: Functions) -> None:
    for module, name in frame.reads.operator_globals:
        scope = frame.globals_root(vars(module))
        if name not in vars(module):
            frame.builder.has_key(scope, name, False)
        elif callable(value := vars(module)[name]):
            frame.builder.is_(scope.dict_item(name), value)
        else:
            functions.expect(scope.dict_item(name), value)
    for function in frame.reads.operators:
        source = frame.root(function, short_name(function.__qualname__))
        frame.builder.is_(source.attr("__code__"), function.__code__)
        if function.__defaults__:
            frame.builder.is_(source.attr("__defaults__"), function.__defaults__)


def _references(reads: Reads, target: Any) -> References:
    """`target` is a function, or the name of a tensor's method."""
    if target not in reads.references:
        found = reads.references[target] = References()
        (found.add_method if type(target) is str else found.add)(target)
    references: References = reads.references[target]
    return references


def _inputs_among(reads: Reads, fakes: Iterator[Any]) -> list[Input]:
    return [item for fake in fakes if (item := reads.tensors.get(id(fake)))]


# While the trace is under way.


def _must_trace(reads: Reads, target: Any, args: Any, kwargs: Any) -> bool:
    references = _references(reads, target)
    if references.is_patched or not references.functions:
        return references.is_patched
    tensors = (fake_of(arg) for arg in (*args, *kwargs.values()) if arg.is_tensor())
    inputs = _inputs_among(reads, tensors)
    return any(hides(item.value, name) for item in inputs for name in references.methods)


def _trace_method(reads: Reads, tx: Any, name: str, args: Any, kwargs: Any) -> Any:
    cls = args[0].python_type()
    reads.look_up(cls, name)
    if type(method := class_attribute(cls, name)) is not FunctionType:
        untraceable(name, "This method of tensors has been replaced, and not by a function.")
    source = AttrSource(AttrSource(tx.import_source(cls.__module__), cls.__name__), name)
    return vt.UserFunctionVariable(method, source=source).call_function(tx, args, kwargs)


def _is_python(tensor: Any, name: str) -> bool:
    """Whether the method is written in Python. Dynamo traces a subclass's methods itself."""
    if tensor.python_type() not in (*_TENSORS, torch.nn.Buffer):
        return False
    method = class_attribute(tensor.python_type(), name)
    return is_users(method) or is_operator(method)


def _is_replacement(value: object, name: str) -> bool:
    return is_users(value) or getattr(value, "__name__", name) != name


@around(vt.TensorVariable, "call_method")
def _call_method(
    reads: Reads, original: Any, variable: Any, tx: Any, name: str, args: Any, kwargs: Any
) -> Any:
    if not _unbound_call.take(variable) and _is_python(variable, name):
        operands = [variable, *args]
        if _must_trace(reads, name, operands, kwargs):
            return _trace_method(reads, tx, name, operands, kwargs)
    return original(variable, tx, name, args, kwargs)


@around(vt.BuiltinVariable, "call_function")
def _apply_symbol(
    reads: Reads, original: Any, variable: Any, tx: Any, args: Any, kwargs: Any
) -> Any:
    methods = _METHODS_OF.get(variable.fn, ())
    # To ask whether an operand is a tensor may guard it, so the patch is looked for first.
    if any(_references(reads, name).is_patched for name in methods):
        sides = zip(methods, (list(args), args[::-1]), strict=False)
        for name, operands in [side for side in sides if side[1][0].is_tensor()][:1]:
            if _references(reads, name).is_patched and _is_python(operands[0], name):
                return _trace_method(reads, tx, name, operands, kwargs)
    return original(variable, tx, args, kwargs)


@around(vt.TorchInGraphFunctionVariable, "call_function")
def _call_operator(
    reads: Reads, original: Any, variable: Any, tx: Any, args: Any, kwargs: Any
) -> Any:
    function = variable.value
    if args and variable.is_tensor_method():
        member = class_attribute(torch.Tensor, function.__name__)
        if member is not function and _is_replacement(member, function.__name__):
            with _calling_unbound(tx, function, args[0].realize()):
                return original(variable, tx, args, kwargs)
    elif (
        is_operator(function)
        and _must_trace(reads, function, args, kwargs)
        and not variable.torch_function_override_enabled(tx, args, kwargs)
    ):
        traced = vt.UserFunctionVariable(function, source=variable.source)
        return traced.call_function(tx, args, kwargs)
    return original(variable, tx, args, kwargs)


@contextlib.contextmanager
def _calling_unbound(tx: Any, method: Any, tensor: Any) -> Iterator[None]:
    """Has the graph call `method` itself. A call by name would lead back to the user's patch."""
    node = next(iter(reversed(tx.output.graph.nodes)))
    with _unbound_call.once(tensor):
        yield

    def unbound(*args: Any, **kwargs: Any) -> Any:
        # A backend's torch function mode would call by name too. The user's modes are traced.
        with torch._C.DisableTorchFunction():
            return method(*args, **kwargs)

    while (node := node.next).op != "root":
        if (node.op, node.target) == ("call_method", method.__name__):
            node.op, node.target = "call_function", unbound


def _by_reference(function: Any) -> Callable[..., Any]:
    """Wraps it, as a graph calls PyTorch's functions by name and any other by reference."""

    def unpatched(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    return unpatched


# Once the graph is complete.


def _nodes(root: Any) -> Iterator[Any]:
    for module in root.modules():
        if isinstance(module, torch.fx.GraphModule):
            yield from module.graph.nodes


def _example(node: Any) -> Any:
    return node.meta.get("example_value") if isinstance(node, torch.fx.Node) else None


def _called_by(node: Any) -> tuple[Any, ...]:
    """The operator written in Python, or the name of the tensor's method, that a node calls."""
    if node.op == "call_method" or (node.op == "call_function" and is_operator(node.target)):
        return (node.target,)
    methods = _METHODS_OF.get(node.target, ()) if node.op == "call_function" else ()
    operands = zip(methods, node.args, strict=False)
    return tuple(name for name, arg in operands if isinstance(_example(arg), torch.Tensor))[:1]


def _note_operators(reads: Reads, root: Any) -> None:
    classes = [cls for cls in _TENSORS if cls is torch.Tensor or cls in reads.classes]
    for node in _nodes(root):
        for target in _called_by(node):
            references = _references(reads, target)
            reads.operators.update(references.functions)
            reads.operator_globals.update(references.globals)
            for cls in classes:
                reads.look_up(cls, *references.methods)
            if references.functions:
                for item in _inputs_among(reads, map(_example, node.all_input_nodes)):
                    for name in references.methods:
                        note_method(reads, item, name)


@around(OutputGraph, "call_user_compiler")
def _call_what_was_traced(reads: Reads, original: Any, graph: Any, root: Any, *args: Any) -> Any:
    # The graph's code finds each of PyTorch's functions by name, on every call.
    names: dict[tuple[ModuleType, str], None] = {}
    for node in _nodes(root):
        module = sys.modules.get(getattr(node.target, "__module__", None) or "")
        name = getattr(node.target, "__name__", "")
        if module and module.__name__.partition(".")[0] == "torch" and name in vars(module):
            holder = vars(module)[name]
            if holder is node.target:
                names[module, name] = None
            elif _is_replacement(holder, name):
                node.target = _by_reference(node.target)
                node.graph.owning_module.recompile()
    _note_operators(reads, root)
    compiled = original(graph, root, *args)
    # AOTAutograd, which fills `writes`, interprets the nodes and never runs the graph's code.
    if not reads.writes:
        reads.operator_globals.update(names)
    return compiled


@after(AOTAutogradCacheDetails, "__init__")
def _cache_key(reads: Reads, _: None, key: Any, *__: Any, **___: Any) -> None:
    # Without this, the compile that a replacement causes would load the old graph from disk.
    key.operator_references = describe_operators(reads)


def describe_operators(reads: Reads) -> list[Any]:
    """What the graph's operators refer to, and a backend therefore relies on."""
    methods = (name for found in reads.references.values() for name in found.methods)
    return [
        *(_describe(vars(module).get(name)) for module, name in reads.operator_globals),
        *(_describe(class_attribute(torch.Tensor, name)) for name in methods),
        *((f.__code__.co_code, repr(f.__defaults__)) for f in reads.operators),
    ]


def _describe(value: Any) -> str:
    """A text for the value that is the same in every process."""
    if vt.ConstantVariable.is_literal(value):
        return repr(value)
    return " ".join(str(getattr(value, name, "")) for name in ("__module__", "__name__"))
