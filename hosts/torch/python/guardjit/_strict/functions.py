"""Functions whose code, globals or closure differ from those that were inlined."""

from types import FunctionType
from typing import Any

import torch
from torch._dynamo import symbolic_convert as convert
from torch._dynamo import variables as vt
from torch._dynamo.side_effects import SideEffects
from torch._dynamo.source import ClosureSource, GetItemSource, LocalCellSource
from torch._dynamo.variables import functions

from .._compat.patching import after, before
from .._compat.support import TORCH
from .._core import Source
from .frame import TracedFrame
from .reads import Reads
from .variables import is_written


def _is_dynamos(scope: dict[str, Any]) -> bool:
    """Dynamo traces some builtins through Python versions of its own."""
    return str(scope.get("__name__")).startswith("torch._dynamo.")


class Functions:
    """Guards a function by its parts, not its address, so an equal one needs no new compile."""

    def __init__(self, frame: TracedFrame) -> None:
        self._frame = frame
        self._builder = frame.builder
        self._guarded: set[FunctionType] = set()
        # The ids of the values being descended into, for closures that lead back to themselves.
        self._open: set[int] = set()

    def guard_inlined(self) -> None:
        """Must run after guard_classes(), so that it can skip the methods which that guards."""
        inlined = self._frame.reads.inlined
        for function, origins in inlined.items():
            for origin in origins:
                if origin and (source := self._frame.reach(origin)):
                    self._expect_body(source, function)
        for function in inlined:
            name = function.__code__.co_qualname
            is_lasting = "<" not in name and not _is_dynamos(function.__globals__)
            if is_lasting and function not in self._guarded:
                self.expect(self._frame.root(function, name), function)

    def guard_global_names(self) -> None:
        """Guards whether each name is a global. A new global would hide a builtin, for example."""
        for scope, names in self._frame.reads.scopes.values():
            if names and not _is_dynamos(scope):
                source = self._frame.globals_root(scope)
                for name in names:
                    self._builder.has_key(source, name, name in scope)

    def guard_shared_cells(self) -> None:
        """Dynamo guards a cell only through the first function that it finds it in."""
        for function, index, variable in self._frame.reads.shared_cells:
            origin = GetItemSource(ClosureSource(function), index)
            if origin != variable.source and (cell := self._frame.reach(origin)):
                self._expect_cell(cell, self._frame.value_of(origin), variable)

    def expect(self, source: Source, value: Any) -> None:
        """Guards all of a value that the trace took as a constant."""
        if id(value) in self._open:
            return
        self._open.add(id(value))
        if type(value) is FunctionType:
            self._expect_function(source, value)
        elif type(value) in (list, tuple):
            self._builder.type_is(source, type(value))
            self._builder.length_is(source, len(value))
            for index, item in enumerate(value):
                self.expect(source.stored_item(index), item)
        elif type(value) is dict:
            self._builder.type_is(source, dict)
            self._builder.length_is(source, len(value))
            for index, (key, item) in enumerate(value.items()):
                self.expect(source.key_at(index), key)
                self.expect(source.value_at(index), item)
        elif type(value) is set:
            self._builder.equals(source, value.copy())
        elif vt.ConstantVariable.is_literal(value):
            self._builder.equals(source, value)
        elif not isinstance(value, torch.Tensor):
            self._frame.expect_object(source, value)
        self._open.remove(id(value))

    def _expect_function(self, source: Source, function: FunctionType) -> None:
        self._builder.type_is(source, FunctionType)
        self._expect_body(source, function)
        # Dynamo guards the defaults and cells that the trace used, if the function has a source.
        if None in self._frame.reads.inlined.get(function, ()):
            self.expect(source.attr("__defaults__"), function.__defaults__)
            self.expect(source.attr("__kwdefaults__"), function.__kwdefaults__)
            for index, cell in enumerate(function.__closure__ or ()):
                place = source.attr("__closure__").stored_item(index)
                self._expect_cell(place, cell, self._frame.reads.cells[id(cell)])

    def _expect_body(self, source: Source, function: FunctionType) -> None:
        self._guarded.add(function)
        self._frame.expect_object(source.attr("__code__"), function.__code__)
        if id(function.__globals__) in self._frame.reads.scopes:
            self._builder.is_(source.attr("__globals__"), function.__globals__)

    def _expect_cell(self, source: Source, cell: Any, variable: Any) -> None:
        """If Dynamo has a source for the cell, it guards the contents, and we only the identity."""
        reads = self._frame.reads
        if not variable.source:
            if id(variable) in reads.loaded_cells:
                self._expect_contents(source, cell)
                self._frame.keep_apart([source], self._own_written_cells())
        elif not isinstance(variable.source, LocalCellSource) or id(variable) in reads.mutated:
            if first := self._frame.reach(variable.source):
                self._builder.same(source, first)
        # If nothing writes to the frame's own cell, another with the same contents will do.
        elif variable.pre_existing_contents.source:
            first = self._builder.local(variable.source.local_name)
            self._builder.same(source.attr("cell_contents"), first)

    def _own_written_cells(self) -> list[Source]:
        origins = [self._frame.reads.inputs[key].source for key in self._frame.reads.mutated]
        own = [self._frame.reach(o) for o in origins if isinstance(o, LocalCellSource)]
        return [source for source in own if source]

    def _expect_contents(self, source: Source, cell: Any) -> None:
        try:
            contents = cell.cell_contents
        except ValueError:
            return
        self.expect(source.attr("cell_contents"), contents)


# The hooks that note what was inlined, and which of its names were looked up.


@before(vt.UserFunctionVariable, "bind_args")
def _inline(reads: Reads, variable: Any, parent: Any, *_: Any, **__: Any) -> None:
    function, source = variable.fn, variable.get_source()
    if type(function) is not FunctionType:
        return
    if function not in reads.inlined:
        # Dynamo remembers a function's parameters even after its code is replaced.
        functions._spec_cache.pop(function, None)
    if source and source not in reads.inlined[function]:
        effects = parent.output.side_effects
        for index, cell in enumerate(function.__closure__ or ()):
            if cell in effects and function.__code__.co_freevars[index] != "__class__":
                reads.shared_cells.append((source, index, effects[cell]))
    reads.inlined[function][source] = None


@after(vt.UserFunctionVariable, "bind_args")
def _note_cells(reads: Reads, bound: Any, variable: Any, *_: Any, **__: Any) -> None:
    function = variable.fn
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        reads.cells[id(cell)] = bound[name]


@before(SideEffects, "load_cell")
def _load_cell(reads: Reads, effects: Any, variable: Any) -> None:
    if not effects.has_pending_mutation_of_attr(variable, "cell_contents"):
        reads.loaded_cells.add(id(variable))


@before(convert.InliningInstructionTranslator, "_load_global", "get_globals_source_and_value")
def _global(reads: Reads, tracer: Any, _: Any) -> None:
    reads.use_globals(tracer.f_globals)


@before(convert.InstructionTranslatorBase, "load_builtin")
def _builtin(reads: Reads, tracer: Any, instruction: Any) -> None:
    reads.use_globals(tracer.f_globals)[instruction.argval] = None


@before(vt.PythonModuleVariable, "tp_getattro_impl")
def _module_attribute(reads: Reads, variable: Any, tx: Any, name: str) -> None:
    if name not in vars(variable.value) and not is_written(variable, name):
        reads.use_globals(vars(variable.value))[name] = None


@before(vt.PythonModuleVariable, "call_obj_hasattr", when=TORCH < (2, 16))
def _module_has_attribute(reads: Reads, variable: Any, tx: Any, name: str) -> None:
    if not is_written(variable, name):
        reads.use_globals(vars(variable.value))[name] = None


@before(vt.UserFunctionVariable, "call_obj_hasattr")
@before(vt.UserFunctionVariable, "var_getattr", when=TORCH < (2, 14))
def _probe_function(reads: Reads, variable: Any, tx: Any, name: str) -> None:
    if (source := variable.get_source()) and not is_written(variable, name):
        reads.probe_attribute(source, name)


@before(vt.UserMethodVariable, "call_obj_hasattr", "tp_getattro_impl")
def _probe_method(reads: Reads, variable: Any, tx: Any, name: str) -> None:
    if type(variable.fn) is FunctionType and not name.startswith("__"):
        reads.use_globals(vars(variable.fn))[name] = None


@after(functions.BaseUserFunctionVariable, "lookup_instance_dict", when=TORCH >= (2, 14))
def _function_attribute(reads: Reads, found: Any, variable: Any, tx: Any, name: str) -> None:
    if found is None:
        _probe_function(reads, variable, tx, name)
