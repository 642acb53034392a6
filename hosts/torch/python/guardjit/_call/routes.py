"""Tells the native call path how to run each of our entries."""

import contextlib
import weakref
from dataclasses import dataclass, field
from types import CellType, CodeType, FunctionType
from typing import Any

import torch
from torch._dynamo import convert_frame, output_graph
from torch._dynamo.codegen import PyCodegen
from torch._dynamo.graph_bytecode_inputs import get_external_object_by_index
from torch._dynamo.source import TensorProperty, TensorPropertySource
from torch._dynamo.symbolic_convert import InliningInstructionTranslator
from torch._dynamo.utils import orig_code_map
from torch._dynamo.variables import SkipFunctionVariable, UserFunctionVariable, UserMethodVariable
from torch._guards import ChainedSource

from .. import _C, _failures
from .._C import CallTable
from .._compat import patching, regions
from .._compat.versions import BREAKPOINT_MARKER
from .._core import Error, Expr, Source
from .._guards.entries import Guards
from .._guards.translate import Translator
from .._ownership import current_attempt, users_backend
from .._strict.cached_sources import CachedCall
from . import bytecode, layers
from .launchers import make_launcher
from .wrappers import variable_of

_MAKE_RESUME = "OutputGraph.install_resume_function_global.<locals>._make_fn"
# By the id of a code object, weak references to the Guards of its entries, which own their tables.
_guards_of: dict[int, list[weakref.ref[Guards]]] = {}


def find_table(code: CodeType, backend: Any, isolation_id: int) -> CallTable | None:
    """`backend` may be a callback. As in Dynamo's lookup, equal backends share their entries."""
    backend = users_backend(backend)
    for reference in _guards_of.get(id(code), ()):
        guards = reference()
        is_alike = guards and guards.isolation_id == isolation_id
        if guards and is_alike and (guards.backend is backend or guards.backend == backend):
            return guards.table
    return None


def without_tables() -> contextlib.ExitStack:
    """For one `with` block, no table is found but those that are made in it."""
    return patching.swapped(globals(), "_guards_of", {})


def _register(code: CodeType, guards: Guards) -> None:
    if id(code) not in _guards_of:
        weakref.finalize(code, _guards_of.pop, id(code))
    alive = [reference for reference in _guards_of.get(id(code), ()) if reference()]
    _guards_of[id(code)] = [*alive, weakref.ref(guards)]


@patching.before(PyCodegen, "make_call_generated_code")
def _note_graph_inputs(_: object, codegen: PyCodegen, _name: str) -> None:
    # Dynamo forgets a graph's inputs before it builds the guards.
    vars(codegen.tx.output)["guardjit_inputs"] = codegen.tx.output.graphargs


@patching.before(output_graph.OutputGraph, "call_user_compiler")
def _note_streams(_: object, output: Any, graph: torch.fx.GraphModule, *__: object) -> None:
    graphs = [part.graph for part in graph.modules() if isinstance(part, torch.fx.GraphModule)]
    output.guardjit_uses_streams = any(_uses_stream(node) for g in graphs for node in g.nodes)


def _uses_stream(node: torch.fx.Node) -> bool:
    return (
        node.target is get_external_object_by_index
        or getattr(node.target, "__module__", None) == "torch._ops.streams"
        or node.meta.get("custom", {}).get("stream") is not None
    )


@patching.before(SkipFunctionVariable, "call_function")
def _adopt_disabled(_: object, variable: Any, *__: object) -> None:
    _C.adopt_disabled(variable.value)


@patching.before(InliningInstructionTranslator, "check_inlineable")
def _adopt_disabled_method(_: object, variable: Any, *__: object) -> None:
    if isinstance(variable, UserFunctionVariable | UserMethodVariable):
        _C.adopt_disabled(variable.get_function())


@dataclass
class Plan:
    """What an entry's check does for its graph. It is plain data, so that it can be saved."""

    # How many symbols the entry has, and whether all of its keys are pinned.
    rank: tuple[int, bool]
    # None if the check cannot hand the graph its inputs.
    inputs: int | None = None
    conversions: list[tuple[int, bool]] = field(default_factory=list)
    # Whether the graph uses no stream, and none of its inputs is of a subclass of Tensor.
    may_launch: bool = False


def make_plan(translator: Translator, graph: Any) -> Plan:
    """Also adds the graph's inputs to the guards, as the outputs of the check."""
    arguments = vars(graph).pop("guardjit_inputs", [])
    uses_streams = vars(graph).pop("guardjit_uses_streams", False)
    names = [
        arg.source.name
        for arg in arguments
        if _is_number(arg) and arg.source and not isinstance(arg.source, TensorPropertySource)
    ]
    numbers = list(filter(None, map(translator.shapes.source, names)))
    rank = translator.builder.count_symbols(numbers), not translator.follows_keys
    try:
        outputs = [_output(translator, argument) for argument in arguments]
    except Error:
        return Plan(rank)
    translator.builder.outputs(outputs)
    values = [translator.builder.value(o) for o in outputs if isinstance(o, Source)]
    conversions = [
        (i, argument.pass_arg_as_tensor)
        for i, (argument, output) in enumerate(zip(arguments, outputs, strict=True))
        if argument.pass_arg_as_tensor or isinstance(output, Expr)
    ]
    return Plan(
        rank, len(outputs), conversions, layers.has_no_subclass(values) and not uses_streams
    )


@dataclass
class RouteBuilder:
    """Begun while Dynamo builds the guards, and finished when it has the code."""

    backend: Any
    original: CodeType
    globals: dict[str, Any]
    plan: Plan

    def finish(self, code: CodeType, guards: Guards) -> CodeType:
        """Has the entry join its table once it is cached. Returns the code for Dynamo's cache."""
        isolation_id = regions.current()
        table = find_table(self.original, self.backend, isolation_id) or CallTable()
        guards.backend, guards.isolation_id = self.backend, isolation_id
        guards.table = table
        _register(self.original, guards)

        how: dict[str, Any] = {"code": code}
        # A bytecode hook may have changed anything, and Dynamo knows a breakpoint by its code.
        has_breakpoint = any(constant is BREAKPOINT_MARKER for constant in code.co_consts)
        if not convert_frame._bytecode_hooks and not has_breakpoint:
            with _failures.tolerated(f"{self.original.co_qualname} takes Dynamo's call path"):
                how = self._native_way(code, guards)
        _C.set_route(guards.entry, table, self.plan.rank, guards.cross_check, **how)
        orig_code_map[how["code"]] = self.original
        return how["code"]  # type: ignore[no-any-return]

    def _native_way(self, code: CodeType, guards: Guards) -> dict[str, Any]:
        graphs, resumes = bytecode.graph_names(code), bytecode.resume_names(code)
        for name in resumes:
            self._adopt_resume(name, guards.isolation_id)

        graph = graphs[0] if len(graphs) == 1 and self.plan.inputs is not None else None
        edited = bytecode.edit(code, graph, self.plan.inputs or 0)
        how = {
            "code": edited.for_cache,
            "function": bytecode.function_of(edited.for_native_calls, self.globals),
            "has_graph_break": bool(guards.graph_break or resumes),
            "fetches_inputs": bool(graphs) and not edited.leaves_out_graph,
        }
        if edited.leaves_out_graph:
            compiled = layers.without_disable(self.globals[graphs[0]])
            launcher = self._launcher(compiled, guards)
            how |= {
                "graph": compiled,
                "is_aot_graph": bool((attempt := current_attempt()) and attempt.uses_aot),
                "launcher": launcher,
                "conversions": self.plan.conversions,
                # A graph that has a launcher never looks the stream up.
                "stream_device": None if launcher else edited.stream_device,
                "returned": edited.returned,
            }
        return how

    def _adopt_resume(self, name: str, isolation_id: int) -> None:
        resume: Any = self.globals.get(name)
        if layers.is_defined_as(resume, output_graph.__name__, _MAKE_RESUME):
            cells = variable_of(resume, "code").co_freevars
            model = resume(tuple(CellType() for _ in cells))
            model._isolate_recompiles_id = isolation_id
            self.globals[name] = _C.resume_factory(model)
        elif isinstance(resume, FunctionType) and "resume_in" in resume.__code__.co_name:
            vars(resume)["_isolate_recompiles_id"] = isolation_id
            _C.adopt(resume)

    def _launcher(self, compiled: Any, guards: Guards) -> _C.Launcher | None:
        with _failures.tolerated(f"{self.original.co_qualname} keeps PyTorch's wrappers"):
            return (
                make_launcher(compiled, _C.input_layouts(guards.entry))
                if self.plan.may_launch
                else None
            )
        return None


def _output(translator: Translator, argument: Any) -> Source | Expr:
    """Raises Error unless the check can read the same thing that Dynamo's code would."""
    source = argument.source
    is_dimension = isinstance(source, TensorPropertySource)
    ours = source and translator.shapes.source((source.base if is_dimension else source).name)
    # Dynamo's code may compute a value in another way than its guards do. Ours asks a cache alike.
    if not ours or (translator.builder.is_computed(ours) and not _is_cached(source)):
        raise Error("an input has no plain source")
    value = translator.builder.value(ours)
    if is_dimension:
        if type(value) not in layers.PLAIN_TENSORS or not _is_strided(value):
            raise Error("an input is a dimension of a tensor with sizes of its own")
        if source.prop is TensorProperty.STORAGE_OFFSET:
            return ours.storage_offset()
        return (ours.size if source.prop is TensorProperty.SIZE else ours.stride)(source.idx)
    if _is_number(argument):
        is_right = type(value) in (int, float, bool)
    else:
        is_right = value is argument.example
    if not is_right:
        raise Error("an input is not what its source leads to")
    return ours


def _is_number(argument: Any) -> bool:
    return argument.pass_arg_as_tensor or isinstance(argument._example, torch.SymInt)


def _is_cached(source: Any) -> bool:
    return isinstance(source, ChainedSource) and (
        isinstance(source, CachedCall) or _is_cached(source.base)
    )


def _is_strided(tensor: torch.Tensor) -> bool:
    return tensor.layout is torch.strided and not tensor.is_nested
