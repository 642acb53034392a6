"""What one trace relied on and Dynamo did not guard."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from types import CellType, FunctionType, ModuleType
from typing import Any, NamedTuple

import torch
from torch._dynamo.output_graph import DynamoTracerOutput, OutputGraph
from torch._dynamo.source import AttrSource
from torch._dynamo.variables import CellVariable
from torch._dynamo.variables.base import AttributeMutationExisting
from torch._guards import Source

from .._compat.patching import always, reads_of, take_reads
from .._compat.versions import CLASS_CACHES
from .._ownership import is_ours

# A dict with None for values is a set that keeps its order, so guards come in the order of reads.
type Ordered[T] = dict[T, None]


class Input(NamedTuple):
    """An object from outside the trace, and the tracer's variable for it."""

    source: Source
    value: Any
    variable: Any


class Lookup(NamedTuple):
    """A search of a class and its bases. super() starts after one of them."""

    cls: type
    name: str
    after: type | None = None


class Shown(NamedTuple):
    """A tensor, `values[key]`, that goes into text, and the graph's last node at that moment."""

    values: Any
    key: int | str
    version: int
    last_node: Any


class Draw(NamedTuple):
    """A call of a random generator's method, and its place in Dynamo's list of draws."""

    place: int
    method: Source
    args: list[Any]


@dataclass
class Reads:
    """Says where the trace looked. What it found there is read when the guards are built."""

    # By the id of the variable.
    inputs: dict[int, Input] = field(default_factory=dict)
    # By the id of the fake tensor.
    tensors: dict[int, Input] = field(default_factory=dict)

    # The classes that the frame's values lead to, and that those values therefore keep alive.
    classes: Ordered[type] = field(default_factory=dict)
    lookups: Ordered[Lookup] = field(default_factory=dict)
    # The lookups that Dynamo had no source for, and so took the result of as a constant.
    constants: set[Lookup] = field(default_factory=set)
    # One instance for each lookup that the instance's own attribute overrode.
    overridden: dict[Lookup, Source] = field(default_factory=dict)
    # The attributes that the trace has begun to set, with the variable of the object or dict.
    stored: set[tuple[Any, str]] = field(default_factory=set)
    # Attributes that neither the instance nor its class had.
    missing: Ordered[tuple[Source, str]] = field(default_factory=dict)
    calls_modules: bool = False

    # The sources of each inlined function. None means that it was also inlined without one.
    inlined: dict[FunctionType, Ordered[Source | None]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    # The globals that were used, by id, with the names that were looked for in them.
    scopes: dict[int, tuple[dict[str, Any], Ordered[str]]] = field(default_factory=dict)
    # Closure cells that were met before: the function, the position, and the cell's variable.
    shared_cells: list[tuple[Source, int, Any]] = field(default_factory=list)
    # The variables of the inlined functions' cells, by the id of the cell.
    cells: dict[int, Any] = field(default_factory=dict)
    # The ids of the variables of cells that were read before any write to them.
    loaded_cells: set[int] = field(default_factory=set)

    # The inputs whose identity the trace compared, and those that it hashed by identity.
    compared: list[tuple[Input, Input]] = field(default_factory=list)
    hashed: dict[int, Input] = field(default_factory=dict)
    # The keys of those `inputs` that the trace has changed.
    mutated: set[int] = field(default_factory=set)
    # How many times the trace has changed an object from outside it.
    changes: int = 0
    # How many times a cached function's body has read an attribute, global or cell set earlier.
    changes_read: int = 0
    # The source of each call of a cached function, by its name.
    cached_calls: dict[str, Any] = field(default_factory=dict)
    # Everything that the body has had on its stack, while one is traced.
    handled: list[Any] | None = None

    probed_keys: Ordered[tuple[Source, Any]] = field(default_factory=dict)
    counted_dicts: Ordered[Source] = field(default_factory=dict)
    iterated_dicts: Ordered[Source] = field(default_factory=dict)
    iterated_hooks: Ordered[Source] = field(default_factory=dict)
    # Dicts whose keys may have gone into a new dict, and the keys of new dicts that were iterated.
    copied_dicts: Ordered[Source] = field(default_factory=dict)
    iterated_keys: set[frozenset[Any]] = field(default_factory=set)
    # By the variable of each dict whose other keys are not guarded, the written keys' variables.
    written_keys: dict[Any, dict[Any, Any]] = field(default_factory=dict)
    # Once the graph is being ended, the fields that those variables had before.
    whole_dicts: dict[Any, dict[str, Any]] | None = None

    # The containers that were read with a key that is not pinned.
    picked_from: Ordered[Source] = field(default_factory=dict)
    # Those whose items Dynamo no longer knows, by the id of the variable. See sealing.py.
    sealed: dict[int, Any] = field(default_factory=dict)
    # The text of each value that went into a string, by the name of its source.
    formatted: dict[str, str] = field(default_factory=dict)

    # The storages of the examples whose strides or place in autograd the tracer may have read.
    inspected: set[int | None] = field(default_factory=set)
    # Whether it may have read the grad mode, and whether any tensor's `requires_grad` as well.
    sees_grad_mode: bool = False
    sees_gradients: bool = False
    # Which of those facts the graph and its backend depend on. None if there is no graph.
    findings: Any = None

    # The names of the sources that have symbols where Dynamo has constants.
    unpinned: Ordered[str] = field(default_factory=dict)

    # The sources of the graph's arguments, and whether it also holds tensors as attributes.
    arguments: list[Source] = field(default_factory=list)
    holds_tensors: bool = False
    # For each graph that AOTAutograd functionalized, whether it writes to each of its inputs.
    writes: list[list[bool]] = field(default_factory=list)
    # The symbols of the numbers that the graph now being compiled takes as tensors.
    scalars: list[Any] = field(default_factory=list)

    # Each adds guards to the TracedFrame that it is given.
    later: list[Callable[[Any], None]] = field(default_factory=list)

    shown: list[Shown] = field(default_factory=list)
    draws: list[Draw] = field(default_factory=list)
    # The variables of generators that the trace made without a seed, by id.
    unseeded: dict[int, Any] = field(default_factory=dict)
    # Inputs that go into text as they are, and the versions of the fake tensors at that moment.
    shown_whole: list[tuple[Any, Any, Any, dict[int, int]]] = field(default_factory=list)

    # What each of PyTorch's functions refers to, and those that the graph calls.
    references: dict[Any, Any] = field(default_factory=dict)
    operators: Ordered[FunctionType] = field(default_factory=dict)
    # The globals that those read, by module and name.
    operator_globals: Ordered[tuple[ModuleType, str]] = field(default_factory=dict)
    # For each input tensor, the names that an attribute of its own would hide.
    hideable: dict[Source, Ordered[str]] = field(default_factory=lambda: defaultdict(dict))
    # One input for each storage, and whether a functionalized graph writes to that storage.
    storages: list[tuple[Input, bool]] = field(default_factory=list)

    # The functions that gave one of PyTorch's settings, each with its arguments.
    settings: Ordered[tuple[Any, tuple[Any, ...]]] = field(default_factory=dict)
    # Functions whose annotations Dynamo took as a constant.
    annotated: Ordered[FunctionType] = field(default_factory=dict)

    # For pairs of a class and an abstract class, whether the first counts as a subclass.
    abstract_answers: dict[tuple[type, type], bool] = field(default_factory=dict)
    # Checks that could not be traced: isinstance or issubclass, the value, the class, the answer.
    untraced_checks: list[tuple[Any, Input, Any, bool]] = field(default_factory=list)

    # The tracer's views of each dict that may hold attributes, by its id, and those with several.
    views: dict[int, Any] = field(default_factory=dict)
    shared_views: list[Any] = field(default_factory=list)
    # By their variable, the views of attributes that the trace has not written to yet.
    unwritten_views: dict[Any, list[Any]] = field(default_factory=dict)
    # Immutable inputs that `is` compared.
    compared_values: list[tuple[Input, Input]] = field(default_factory=list)
    # The constants of code that are tuples, by the id of the variable. They have no source.
    literal_tuples: dict[int, Input] = field(default_factory=dict)
    # By the id of the variable: a tuple that Dynamo copied, and the one that Python gives instead.
    copied_tuples: dict[int, tuple[Any, Any]] = field(default_factory=dict)
    # For each deque from outside, its variable and the variable of its `maxlen`.
    bounds: dict[Source, tuple[Any, Any]] = field(default_factory=dict)

    def look_up(self, cls: type, *names: str) -> None:
        for name in names:
            self.lookups[Lookup(cls, name)] = None

    def probe_attribute(self, owner: Source, name: str) -> None:
        """The trace depends on whether the object's own `__dict__` has this name."""
        self.probed_keys[AttrSource(owner, "__dict__"), name] = None

    def use_globals(self, scope: dict[str, Any]) -> Ordered[str]:
        return self.scopes.setdefault(id(scope), (scope, {}))[1]

    def input_of(self, variable: Any) -> Input | None:
        return self.inputs.get(id(variable.unwrap()))


@always(OutputGraph, "__init__")
def _start(original: Any, graph: Any, *args: Any, **kwargs: Any) -> None:
    original(graph, *args, **kwargs)
    if is_ours(graph):
        graph.guardjit_reads = Reads()
        for cache in CLASS_CACHES:
            cache.cache_clear()


@always(OutputGraph, "cleanup")
def _finish(original: Any, graph: Any) -> None:
    # cleanup() drops the side effects and the graph, and the guards are built after it.
    if reads := reads_of(graph):
        effects = graph.side_effects
        for variable in effects.id_to_variable.values():
            # A cell that the trace made has a source by now too, if it outlives the graph.
            is_input = isinstance(variable.mutation_type, AttributeMutationExisting)
            if type(variable) is CellVariable and variable.source and is_input:
                reads.inputs[id(variable)] = Input(variable.source, CellType(), variable)
        reads.mutated = {k for k, i in reads.inputs.items() if effects.is_modified(i.variable)}
        metas = (node.meta for node in graph.placeholders)
        reads.arguments = [meta["grapharg"].source for meta in metas if "grapharg" in meta]
        held = graph.nn_modules.values()
        reads.holds_tensors = any(isinstance(value, torch.Tensor) for value in held)
    original(graph)


@always(DynamoTracerOutput, "_cleanup_output_graph")
def _discard(original: Any, output: Any) -> None:
    take_reads(output.output_graph_for_cleanup)
    original(output)
