"""Tells the native call path how to run each entry that guardjit.compile makes."""

import functools
from dataclasses import dataclass, field
from types import CodeType, FunctionType
from typing import Any

import torch
from torch._C._dynamo.eval_frame import get_eval_frame_isolate_recompiles_id
from torch._dynamo.codegen import PyCodegen
from torch._dynamo.source import TensorProperty, TensorPropertySource
from torch._dynamo.utils import ExactWeakKeyDictionary, orig_code_map

from . import _bytecode, _patching
from ._C import Call, CallTable, Entry, Error, Expr, Region, Source
from ._ownership import our_backend
from ._translate import Translator

# For each code object, its tables with the backend and the region that each is for.
_tables = ExactWeakKeyDictionary()
# The profiler's marks would stand around code that the call path never runs.
_WITHOUT_MARKS = torch._dynamo.config.patch(record_runtime_overhead=False)


def table_of(backend: Any, isolation_id: int, code: CodeType) -> CallTable:
    if code not in _tables:
        _tables[code] = []
    known: list[tuple[Any, int, CallTable]] = _tables[code]
    for their_backend, their_id, table in known:
        if their_id == isolation_id and their_backend == backend:
            return table
    known.append((backend, isolation_id, CallTable()))
    return known[-1][2]


@_patching.around(PyCodegen, "make_call_generated_code")
def _note_graph_inputs(original: Any) -> Any:
    # Dynamo forgets a graph's inputs before it builds the guards.
    def make_call(codegen: PyCodegen, fn_name: str) -> None:
        graph = codegen.tx.output
        if not our_backend(graph):
            original(codegen, fn_name)
            return
        vars(graph)["guardjit_inputs"] = graph.graphargs
        with _WITHOUT_MARKS:
            original(codegen, fn_name)

    return make_call


@dataclass
class Plan:
    """Begun while Dynamo builds the guards, and finished when it has the code."""

    backend: Any
    original: CodeType
    globals: dict[str, Any]
    has_graph_break: bool
    symbols: int
    # None if the check cannot hand the graph its inputs.
    inputs: int | None = None
    conversions: list[tuple[int, bool]] = field(default_factory=list)

    @classmethod
    def begin(cls, translator: Translator, code: CodeType, graph: Any, backend: Any) -> "Plan":
        arguments = vars(graph).pop("guardjit_inputs", [])
        symbols = sum(
            arg.pass_arg_as_tensor or isinstance(arg._example, torch.SymInt) for arg in arguments
        )
        plan = cls(
            backend, code, graph.global_scope, graph.compile_subgraph_reason.graph_break, symbols
        )
        try:
            outputs = [_output(translator, argument) for argument in arguments]
        except Error:
            return plan
        translator.builder.outputs(outputs)
        plan.inputs = len(outputs)
        plan.conversions = [
            (i, argument.pass_arg_as_tensor)
            for i, (argument, output) in enumerate(zip(arguments, outputs, strict=True))
            if argument.pass_arg_as_tensor or isinstance(output, Expr)
        ]
        return plan

    def finish(
        self, code: CodeType, entry: Entry, cross_check: Any
    ) -> tuple[CodeType, CallTable, Call]:
        """Returns the code for Dynamo's cache, and the table to add the entry to, with how."""
        table_for = functools.partial(
            table_of, self.backend, get_eval_frame_isolate_recompiles_id()
        )
        table = table_for(self.original)
        graphs = _bytecode.graph_names(code)
        rest = None
        if len(graphs) == 1 and self.inputs is not None:
            rest = _bytecode.after_graph(code, graphs[0], self.inputs)
        for name in _bytecode.resume_names(code):
            # One with a closure is made anew on each call, and comes in through Dynamo's lookup.
            resume = self.globals.get(name)
            if isinstance(resume, FunctionType) and "resume_in" in resume.__code__.co_name:
                Region(table_for).attach(resume)

        call = Call(
            entry,
            globals=self.globals,
            code=code,
            symbols=self.symbols,
            graph=_unwrapped(self.globals[graphs[0]]) if rest else None,
            conversions=self.conversions if rest else [],
            rest=rest.code if rest else _bytecode.by_position(code),
            returned_output=rest.returned_output if rest else None,
            has_graph_break=self.has_graph_break or bool(_bytecode.resume_names(code)),
            is_fallback=bool(graphs) and not rest,
            cross_check=cross_check,
        )
        # Frames that Dynamo's own lookup finds take the call path from there on. The entrance holds
        # only copies of the original, which owns the cache.
        eager = _bytecode.by_position(self.original)
        entrance = _bytecode.calling(code, table.entrance(eager, self.original.replace()))
        orig_code_map[entrance] = self.original
        return entrance, table, call


def _output(translator: Translator, argument: Any) -> Source | Expr:
    """Raises Error unless the check can read the same thing that Dynamo's code would."""
    source = argument.source
    is_dimension = isinstance(source, TensorPropertySource)
    ours = source and translator.shapes.source((source.base if is_dimension else source).name)
    if not ours:
        raise Error("an input has no plain source")
    value = translator.builder.plain_value(ours)
    if is_dimension:
        if type(value) not in (torch.Tensor, torch.nn.Parameter) or not _is_plain(value):
            raise Error("an input is a dimension of a tensor with sizes of its own")
        if source.prop is TensorProperty.STORAGE_OFFSET:
            return ours.storage_offset()
        return (ours.size if source.prop is TensorProperty.SIZE else ours.stride)(source.idx)
    if argument.pass_arg_as_tensor or isinstance(argument._example, torch.SymInt):
        is_right = type(value) in (int, float, bool)
    else:
        is_right = value is argument.example
    if not is_right:
        raise Error("an input is not what its source leads to")
    return ours


def _is_plain(tensor: torch.Tensor) -> bool:
    return tensor.layout is torch.strided and not tensor.is_nested


def _unwrapped(graph: Any) -> Any:
    """Without the wrapper that turns Dynamo off, as the call path has done already."""
    is_wrapper = isinstance(graph, FunctionType) and vars(graph).get("_torchdynamo_disable")
    if is_wrapper and vars(graph).get("_torchdynamo_wrapper_id") == id(graph):
        return graph._torchdynamo_orig_callable
    return graph
