"""Containers whose items Dynamo no longer knows, as we have stored under a key that is not pinned.

We keep the writes, and repeat them in order after the graph. The container's variable is *sealed*:
its items are taken away, so Dynamo cannot go on with what they were. If it asks for them, the trace
starts again, and the container is left to Dynamo from then on.

A list that is picked from while it grows, as a KV cache's layers do, is sealed from the start. Its
length is then a symbol, and not a constant.
"""

import operator
from dataclasses import dataclass, field
from typing import Any, NoReturn

from torch._dynamo import config
from torch._dynamo import variables as vt
from torch._dynamo.bytecode_transformation import create_instruction
from torch._dynamo.guards import GuardBuilder
from torch._dynamo.output_graph import OutputGraph
from torch._dynamo.side_effects import SideEffects
from torch._dynamo.variables.builder import VariableBuilder
from torch.fx.experimental.symbolic_shapes import DimDynamic

from .._compat.patching import around, before, current
from .._compat.versions import ListVariable, builtin_part
from .._strict.attribute_dicts import keep_apart_from_attributes
from .._strict.classes import MODULE_TABLES
from .._strict.reads import Input, Reads
from .._strict.variables import attribute_name, guard
from .changes import restart
from .key_values import Key, is_followed, memory
from .sources import length_of, source_of


@dataclass
class Sealed:
    item: Input
    # What the variable had as its items.
    items: Any
    has_any_length: bool = False
    stores: list[tuple[Key, Any]] = field(default_factory=list)
    appended: list[Any] = field(default_factory=list)


class _Seal:
    """Answers for the `items` of a variable that has none of its own. Others never come here."""

    def __get__(self, variable: Any, _: Any = None) -> Any:
        reads = current()
        for sealed in reads.sealed.values() if reads else ():
            if builtin_part(sealed.item.variable) is variable:
                _give_up(sealed)
        raise AttributeError("items")


def _give_up(sealed: Sealed) -> NoReturn:
    if known := memory():
        known.unsealable.add(sealed.item.source.name)
    restart(f"{sealed.item.source.name} is used in a way that depends on its keys")


def _seal(reads: Reads, item: Input) -> Sealed:
    if id(item.variable) not in reads.sealed:
        variable = builtin_part(item.variable)
        type(variable).items = _Seal()
        reads.sealed[id(item.variable)] = Sealed(item, vars(variable).pop("items"))
    sealed: Sealed = reads.sealed[id(item.variable)]
    return sealed


def is_shared(reads: Reads, item: Input) -> bool:
    """Whether the trace also reaches the dict as some object's attributes, or as globals."""
    return len(reads.views.get(id(item.value), ())) > 1 or id(item.value) in reads.scopes


def _may_change(reads: Reads, tx: Any, item: Input) -> bool:
    """Dynamo refuses or drops some changes, such as those inside a higher-order operator."""
    known, effects = memory(), tx.output.side_effects
    return bool(
        known
        and item.source.name not in known.unsealable
        and attribute_name(item.source) not in MODULE_TABLES
        and tx.output.is_root_tracer()
        and not tx.output.should_exit
        and config.replay_side_effects
        and reads.handled is None
        and item.variable not in effects.ignore_mutation_on_these_variables
    )


def _change(tx: Any, item: Input, value: Any) -> None:
    variable = builtin_part(item.variable)
    tx.output.side_effects.mutation(variable)
    # Dynamo searches a variable's fields for the new objects that outlive the graph.
    vars(variable).setdefault("guardjit_values", []).append(value)


def store(reads: Reads, tx: Any, item: Input, key: Key, value: Any) -> bool:
    """Traces `item[key] = value`, which must be unable to fail. Returns False if it may not."""
    if not _may_change(reads, tx, item):
        return False
    sealed = _seal(reads, item)
    if sealed.has_any_length:
        _give_up(sealed)
    if type(key.value) is str and all(type(k.value) is not str for k, _ in sealed.stores):
        reads.later.append(lambda frame: keep_apart_from_attributes(frame, item))
    _change(tx, item, value)
    sealed.stores.append((key, value))
    return True


def written(reads: Reads, tx: Any, item: Input, key: Key) -> Any:
    """What the trace has last put under the key, or None. The guards keep that answer."""
    if not (sealed := reads.sealed.get(id(item.variable))):
        return None
    for other, value in reversed(sealed.stores):
        if _is_same_place(item, key, other):
            return value
    return _appended(tx, sealed, key) if sealed.appended else None


def _is_same_place(item: Input, a: Key, b: Key) -> bool:
    if a.pieces == b.pieces:
        return True
    # Two indices may differ by the length of the list, which is guarded.
    length = len(item.value) if type(item.value) is list else 0
    wrapped = f" % {length}" if length else ""
    same = source_of(("(", *a.pieces, f"{wrapped} == ", *b.pieces, f"{wrapped})"))
    guard(same, GuardBuilder.CONSTANT_MATCH)
    return bool(a.value % length == b.value % length if length else a.value == b.value)


# Lists of any length.


def note_length(tx: Any, item: Input, *, is_picked: bool) -> None:
    """Starts the trace again if this shows that the list should have been sealed."""
    known, name = memory(), item.source.name
    has_changed = known and known.has_changed(length_of(item.source).name, len(item.value))
    if known and has_changed and is_picked and name not in known.growing:
        known.growing.add(name)
        restart(f"the length of {name} changes")


@around(VariableBuilder, "wrap_listlike")
def _build(reads: Reads, original: Any, builder: Any, value: Any) -> Any:
    known, source = memory(), builder.source
    is_growing = known and source.name in known.growing and source.name not in known.unsealable
    if type(value) is not list or not is_growing or not is_followed(source):
        return original(builder, value)
    builder.install_guards = lambda _length: guard(source, GuardBuilder.TYPE_MATCH)
    variable = original(builder, value)
    del builder.install_guards
    _seal(reads, Input(source, value, variable)).has_any_length = True
    return variable


def _symbol(tx: Any, source: Any, value: int) -> Any:
    return VariableBuilder(tx, source).wrap_symint(value, dynamism=DimDynamic.DYNAMIC)


def _first_length(tx: Any, sealed: Sealed) -> Any:
    return _symbol(tx, length_of(sealed.item.source), len(sealed.item.value))


def _appended(tx: Any, sealed: Sealed, key: Key) -> Any:
    index = _symbol(tx, key.source, key.value).sym_num if key.symbol is None else key.symbol
    offset = index - _first_length(tx, sealed).sym_num
    # Each comparison adds a shape guard.
    if index < 0 or offset >= len(sealed.appended):
        _give_up(sealed)
    return None if offset < 0 else sealed.appended[int(offset)]


def _of_any_length(reads: Reads, variable: Any) -> Sealed | None:
    sealed: Sealed | None = reads.sealed.get(id(variable.realize())) if reads.sealed else None
    return sealed if sealed and sealed.has_any_length else None


@around(vt.BuiltinVariable, "call_function")
def _length(reads: Reads, original: Any, builtin: Any, tx: Any, args: Any, kwargs: Any) -> Any:
    is_length = builtin.fn is len and len(args) == 1 and not kwargs
    # Building the list is what seals it.
    if not (is_length and (sealed := _of_any_length(reads, args[0].realize()))):
        return original(builtin, tx, args, kwargs)
    more = vt.ConstantVariable.create(len(sealed.appended))
    return vt.BuiltinVariable(operator.add).call_function(tx, [_first_length(tx, sealed), more], {})


@around(ListVariable, "call_method")
def _append(
    reads: Reads, original: Any, variable: Any, tx: Any, name: str, args: Any, kwargs: Any
) -> Any:
    sealed = _of_any_length(reads, variable) if name == "append" else None
    if not sealed or len(args) != 1 or kwargs or not _may_change(reads, tx, sealed.item):
        return original(variable, tx, name, args, kwargs)
    _change(tx, sealed.item, args[0])
    sealed.appended.append(args[0])
    return vt.ConstantVariable.create(None)


# The end of the trace.


@before(vt.VariableTracker, "clone")
def _clone(reads: Reads, variable: Any, **_: Any) -> None:
    for sealed in reads.sealed.values():
        if variable in (sealed.item.variable, builtin_part(sealed.item.variable)):
            _give_up(sealed)


@around(OutputGraph, "compile_subgraph")
def _check_seals(reads: Reads, original: Any, *args: Any, **kwargs: Any) -> Any:
    # This runs twice, so that a broken seal costs no compile unless it breaks in between.
    _check(reads)
    result = original(*args, **kwargs)
    _check(reads)
    for sealed in reads.sealed.values():
        builtin_part(sealed.item.variable).items = sealed.items
    return result


def _check(reads: Reads) -> None:
    """Dynamo may have assigned new items, or have swallowed the exception of a restart."""
    known = memory()
    for sealed in reads.sealed.values():
        is_broken = "items" in vars(builtin_part(sealed.item.variable))
        is_given_up = known and sealed.item.source.name in known.unsealable
        if is_broken or is_given_up or is_shared(reads, sealed.item):
            _give_up(sealed)


@around(SideEffects, "codegen_update_mutated")
def _replay(reads: Reads, original: Any, effects: Any, codegen: Any, *args: Any) -> None:
    # As in Dynamo's code, everything is loaded before anything is changed.
    changed = [sealed for sealed in reads.sealed.values() if sealed.stores or sealed.appended]
    changes = []
    for sealed in changed:
        source = sealed.item.source
        for key, value in reversed(sealed.stores):
            codegen.foreach([value, source, key.source])
            changes.append([create_instruction("STORE_SUBSCR")])
        if sealed.appended:
            codegen.foreach([source, vt.TupleVariable(sealed.appended)])
            changes.append(
                [create_instruction("LIST_EXTEND", arg=1), create_instruction("POP_TOP")]
            )

    states = [builtin_part(sealed.item.variable).mutation_type for sealed in changed]
    for state in states:
        state.is_modified = False
    original(effects, codegen, *args)
    for state in states:
        state.is_modified = True
    for change in reversed(changes):
        codegen.extend_output(change)
