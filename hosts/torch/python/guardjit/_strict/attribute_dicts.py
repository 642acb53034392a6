"""A dict that is also an object's `__dict__`, or a module's.

Dynamo keeps what a trace writes to the dict apart from what it writes to the object, and applies
both after the graph. Here each write is copied to the other views of the same dict, before the next
instruction. Guards check that views of one dict stay so, and that views of different dicts stay
apart if one would see the other's writes.
"""

import itertools
from collections import defaultdict
from collections.abc import Mapping
from types import FunctionType
from typing import Any

from torch._dynamo import symbolic_convert as convert
from torch._dynamo import variables as vt
from torch._dynamo.bytecode_transformation import create_instruction
from torch._dynamo.output_graph import OutputGraph
from torch._dynamo.side_effects import SideEffects
from torch._dynamo.source import AttrSource
from torch._dynamo.variables.builder import VariableBuilder

from .._compat.patching import after, around, before
from .._compat.versions import (
    DunderDictVariable,
    HashableTracker,
    builtin_part,
    is_dict,
    may_have_shown_dict,
    store_own_attribute,
)
from .._core import Source
from .classes import MODULE_TABLES, class_attribute, has_dict, is_data_descriptor
from .detours import without_source
from .frame import TracedFrame, own_attributes
from .reads import Input, Lookup, Reads
from .variables import attribute_name, is_own_kwargs, literals, untraceable


class _View:
    """One way in which the trace reaches a dict: by its items, or as someone's attributes."""

    def __init__(self, item: Input, table: dict[str, Any]) -> None:
        self.item, self.table = item, table
        # The writes that have been copied to or from the other views.
        self.shared: dict[str, Any] = {}
        # The names that the whole trace wrote.
        self.written: list[str] = []

    def writes(self, tx: Any) -> Mapping[str, Any]:
        """The variable that each name was last given, which for a deletion is a DeletedVariable."""
        raise NotImplementedError

    def write(self, tx: Any, name: str, value: Any) -> None:
        raise NotImplementedError

    def would_see(self, reads: Reads, name: str, writer: "_View") -> bool:
        """Whether the trace would have gone another way, had that write been to this dict."""
        raise NotImplementedError

    def source(self, frame: TracedFrame) -> Source | None:
        raise NotImplementedError


class _Items(_View):
    def writes(self, tx: Any) -> Mapping[str, Any]:
        variable = builtin_part(self.item.variable)
        # A sealed dict is kept apart from all attributes, whatever the names that it is given.
        is_sealed = "items" not in vars(variable)
        if is_sealed or not tx.output.side_effects.is_modified(self.item.variable):
            return {}
        before, now = _by_name(variable.original_items), _by_name(variable.items)
        changed = {
            name: value
            for name, value in now.items()
            if name in self.shared or not _is(before.get(name), value)
        }
        return changed | dict.fromkeys({*before, *self.shared} - now.keys(), vt.DeletedVariable())

    def write(self, tx: Any, name: str, value: Any) -> None:
        variable = builtin_part(self.item.variable)
        # The view that was written to repeats the write after the graph, so this one need not.
        for key in variable.items:
            if name in literals([key.vt]):
                variable.items[key] = value
                return
        variable.call_method(tx, "__setitem__", [vt.ConstantVariable.create(name), value], {})

    def would_see(self, reads: Reads, name: str, writer: _View) -> bool:
        source = self.item.source
        wholes = (reads.counted_dicts, reads.iterated_dicts, reads.copied_dicts, reads.picked_from)
        is_probed = (source, name) in reads.probed_keys or any(source in each for each in wholes)
        return is_probed or dict.__contains__(self.table, name)

    def source(self, frame: TracedFrame) -> Source | None:
        return frame.reach(self.item.source)


class _Attributes(_View):
    def writes(self, tx: Any) -> Mapping[str, Any]:
        stores = tx.output.side_effects.store_attr_mutations.get(self.item.variable, {})
        cls = type(self.item.value)
        return {
            name: value
            for name, value in stores.items()
            if name == "__dict__" or not is_data_descriptor(class_attribute(cls, name))
        }

    def write(self, tx: Any, name: str, value: Any) -> None:
        effects, variable = tx.output.side_effects, self.item.variable
        # Dynamo begins to track a function at the first write to it.
        if not effects.is_attribute_mutation(variable):
            effects.track_object_existing(self.item.value, variable)
        store_own_attribute(effects, variable, name, value)

    def would_see(self, reads: Reads, name: str, writer: _View) -> bool:
        variable = self.item.variable
        is_object = isinstance(variable, vt.UserDefinedObjectVariable)
        is_open = is_object and may_have_shown_dict(variable)
        if isinstance(writer, _Items) and (is_open or name in self.table):
            return True
        lookup = Lookup(type(self.item.value), name)
        return lookup in reads.lookups or lookup in reads.overridden

    def source(self, frame: TracedFrame) -> Source | None:
        return frame.reach(AttrSource(self.item.source, "__dict__"))


class _Adopter(_Attributes):
    """An object that was given the dict by the trace, and that guards therefore do not see."""

    def writes(self, tx: Any) -> Mapping[str, Any]:
        return {name: value for name, value in super().writes(tx).items() if name != "__dict__"}


class _Module(_Attributes):
    def write(self, tx: Any, name: str, value: Any) -> None:
        tx.output.side_effects.store_attr(self.item.variable, name, value)

    def would_see(self, reads: Reads, name: str, writer: _View) -> bool:
        return isinstance(writer, _Items) and name in self.table

    def source(self, frame: TracedFrame) -> Source | None:
        return frame.globals_root(self.table)


class _Globals(_Module):
    """The globals of the frame being compiled, for which Dynamo has no variable."""

    def writes(self, tx: Any) -> Mapping[str, Any]:
        effects, keys = tx.output.side_effects, tx.output.root_tx.symbolic_globals.values()
        stores = (effects.store_attr_mutations.get(effects[k], {}) for k in keys if k in effects)
        return {name: value for store in stores for name, value in store.items()}

    def write(self, tx: Any, name: str, value: Any) -> None:
        tx.output.root_tx.push(value)
        tx.output.root_tx.STORE_GLOBAL(create_instruction("STORE_GLOBAL", argval=name))


def _by_name(items: Mapping[Any, Any]) -> dict[str, Any]:
    keys = (key.vt if isinstance(key, HashableTracker) else key for key in items)
    named = ((literals([key]), value) for key, value in zip(keys, items.values(), strict=True))
    return {name: value for names, value in named for name in names if type(name) is str}


def _is(a: Any, b: Any) -> bool:
    return a is not None and a.unwrap() is b.unwrap()


def _views_of(tx: Any, item: Input) -> list[_View]:
    source, value, variable = item
    views: list[_View] = []
    effects = tx.output.side_effects
    is_settable = type(value) is FunctionType or effects.is_attribute_mutation(variable)
    if type(variable) is vt.PythonModuleVariable:
        views.append(_Module(item, vars(value)))
    elif is_settable and not issubclass(type(value), type) and has_dict(value):
        views.append(_Attributes(item, own_attributes(value)))
    # A frame's own **kwargs and a module's tables of members are never anyone's attributes.
    is_private = attribute_name(source) in MODULE_TABLES or is_own_kwargs(source)
    if is_dict(builtin_part(variable)) and not is_private:
        views.append(_Items(item, value))
    return views


class _Group(list[_View]):
    """The views of one dict. A module such as `torch` has one for each time that it is read."""

    def __init__(self) -> None:
        self.keys: set[tuple[type, int]] = set()
        # Only these are asked for their writes before each instruction.
        self.writers: list[_View] = []


def _add(reads: Reads, view: _View) -> None:
    views, variable = reads.views.setdefault(id(view.table), _Group()), view.item.variable
    if (key := (type(view), id(variable))) in views.keys:
        return
    views.keys.add(key)
    views.append(view)
    if len(views) == 2:
        reads.shared_views.append(views)
    stores = convert.tls.current_tx.output.side_effects.store_attr_mutations
    if type(view) in (_Attributes, _Module) and variable not in stores:
        reads.unwritten_views.setdefault(variable, []).append(view)
    else:
        views.writers.append(view)


@after(SideEffects, "store_attr")
def _note_writer(reads: Reads, _: None, effects: Any, owner: Any, *__: Any, **___: Any) -> None:
    for view in reads.unwritten_views.pop(owner, ()):
        reads.views[id(view.table)].writers.append(view)


@around(VariableBuilder, "__call__")
def _build(reads: Reads, original: Any, builder: Any, value: Any) -> Any:
    # The builder may change its source as it works.
    tx, source = builder.tx, builder.source
    variable = original(builder, value)
    if variable.is_realized():
        if not reads.views:
            _add(reads, _Globals(Input(source, value, None), tx.output.global_scope))
        for view in _views_of(tx, Input(source, value, variable.unwrap())):
            _add(reads, view)
            _share_writes(tx, reads.views[id(view.table)])
    return variable


@after(SideEffects, "store_attr")
def _adopt(
    reads: Reads, _: None, effects: Any, owner: Any, name: str, *rest: Any, **__: Any
) -> None:
    if name != "__dict__" or not isinstance(owner, vt.UserDefinedObjectVariable):
        return
    giver = rest[0].realize()
    kind: type[_View] = _Items
    if isinstance(giver, DunderDictVariable):
        giver, kind = giver.items.item, _Attributes
    elif not is_dict(builtin_part(giver)):
        return
    views = (view for views in reads.views.values() for view in views)
    known = next((v for v in views if isinstance(v, kind) and v.item.variable is giver), None)
    # What the trace made has no dict yet, so an empty one stands for it.
    first = known or kind(without_source(getattr(giver, "value", None), giver), {})
    _add(reads, first)
    _add(reads, adopter := _Adopter(without_source(owner.value, owner), first.table))
    # The attributes that the trace set earlier went into the object's old dict.
    for earlier in adopter.writes(convert.tls.current_tx):
        del effects.store_attr_mutations[owner][earlier]


@around(vt.UserDefinedObjectVariable, "tp_getattro_impl")
def _adopted_dict(reads: Reads, original: Any, variable: Any, tx: Any, name: str) -> Any:
    # After `obj.__dict__ = d`, Dynamo's variable for `obj.__dict__` is still the old dict.
    stores = tx.output.side_effects.store_attr_mutations
    if name == "__dict__" and name in stores.get(variable, ()):
        return stores[variable][name]
    return original(variable, tx, name)


@before(convert.InstructionTranslatorBase, "step")
def _step(reads: Reads, tx: Any) -> None:
    for views in reads.shared_views:
        if views.writers:
            _share_writes(tx, views)


def _share_writes(tx: Any, views: _Group) -> None:
    for view in views.writers if len(views) > 1 else ():
        for name, value in view.writes(tx).items():
            if name == "__dict__" or type(value) is vt.DeletedVariable:
                untraceable(name, "It is removed from a dict that is also a `__dict__`.")
            is_new = not _is(view.shared.get(name), value)
            view.shared[name] = value
            for other in views:
                if other is not view and (is_new or name not in other.shared):
                    other.shared[name] = value
                    other.write(tx, name, value)


@before(OutputGraph, "compile_subgraph")
def _note_writes(reads: Reads, graph: Any, tx: Any, *_: Any, **__: Any) -> None:
    for views in reads.views.values():
        for view in views:
            view.written = list(view.writes(tx))


def guard_attribute_dicts(frame: TracedFrame) -> None:
    for views in frame.reads.shared_views:
        if any(view.written for view in views):
            for one, other in itertools.pairwise(_sources(frame, views)):
                frame.builder.same(one, other)

    existing = [view for views in frame.reads.views.values() for view in views if view.item.source]
    writers: dict[tuple[str, type], list[_View]] = defaultdict(list)
    for view in existing:
        for name in view.written:
            writers[name, type(view)].append(view)
    # One view for each dict that has to stay apart from another.
    apart: dict[int, _View] = {}
    for (name, _), alike in writers.items():
        readers = (view for view in existing if view.would_see(frame.reads, name, alike[0]))
        involved = {id(view.table): view for view in (*readers, *alike)}
        if len(involved) > 1:
            apart |= {
                key: view for key, view in involved.items() if view.written or key not in apart
            }
    written = [view for view in apart.values() if view.written]
    others = [view for view in apart.values() if not view.written]
    frame.keep_apart(_sources(frame, written), _sources(frame, others))


def keep_apart_from_attributes(frame: TracedFrame, item: Input) -> None:
    """Guards that the dict holds no attributes or globals that the trace has to do with."""
    reads = frame.reads
    views = (view for views in reads.views.values() for view in views if view.item.source)
    others = {id(view.table): view.source(frame) for view in views if type(view) is not _Items}
    others |= {key: frame.globals_root(scope) for key, (scope, _) in reads.scopes.items()}
    if source := frame.reach(item.source):
        frame.keep_apart([source], list(filter(None, others.values())))


def _sources(frame: TracedFrame, views: list[_View]) -> list[Source]:
    return [source for view in views if view.item.source and (source := view.source(frame))]
