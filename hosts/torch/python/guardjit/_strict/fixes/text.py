"""Text that Dynamo makes after the graph, of values that the trace changes.

By then a tensor or a new container has its last contents, and an object from outside still has its
first. So the text is made of copies, which hold what each value held when the program asked.
"""

import gc
import re
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

import torch
from torch._dynamo import symbolic_convert as convert
from torch._dynamo import variables as vt
from torch._dynamo.eval_frame import skip_code
from torch._dynamo.output_graph import OutputGraph
from torch._dynamo.variables import dicts, lists, misc
from torch._dynamo.variables.base import AttributeMutationNew
from torch._guards import Source

from ..._compat.patching import after, around, before
from ..._compat.versions import DunderDictVariable, SetVariable, own_attribute
from ..classes import class_attribute, is_mutable, mro_of
from ..frame import own_attributes
from ..overlap import storage_id
from ..reads import Reads, Shown
from ..variables import fake_of, untraceable

_TEXT_METHODS = ("__format__", "__str__", "__repr__")
# As in "{0.name}".
_ATTRIBUTE_FIELD = re.compile(r"\{[^{}:!]*\.")


def copy_with(original: Any, changes: dict[str, Any]) -> Any:
    """Runs after the graph. For an object that the trace made, `original` is its class."""
    is_new = isinstance(original, type)
    if is_new and issubclass(original, tuple):
        return tuple.__new__(original, changes.values())
    made = object.__new__(original if is_new else type(original))
    attributes = object.__getattribute__(made, "__dict__")
    attributes.update({} if is_new else object.__getattribute__(original, "__dict__"), **changes)
    return made


skip_code(copy_with.__code__)


class _Copy(vt.VariableTracker):
    def __init__(self, origin: Source | type, changes: dict[str, Any], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.origin, self.changes = origin, changes

    def reconstruct(self, codegen: Any) -> None:
        codegen.add_push_null(lambda: codegen.load_import_from(__name__, copy_with.__name__))
        if isinstance(self.origin, type):
            codegen.append_output(codegen.create_load_const_unchecked(self.origin))
        else:
            codegen(self.origin)
        names = map(vt.ConstantVariable.create, self.changes)
        codegen(vt.ConstDictVariable(dict(zip(names, self.changes.values(), strict=True))))
        codegen.call_function(2, False)


class _Lost(vt.VariableTracker):
    """A value that cannot be copied. That matters only if the text outlives the graph."""

    def reconstruct(self, codegen: Any) -> None:
        untraceable("str.format", "The trace changes a value that goes into this text.")


def _reachable(value: object) -> Iterator[object]:
    """Every object that the text of `value` could show, without going into classes or code."""
    seen, pending = set(), [value]
    while pending:
        if id(value := pending.pop()) not in seen:
            seen.add(id(value))
            yield value
            if not issubclass(type(value), (type, ModuleType, FunctionType, torch.Tensor)):
                pending += gc.get_referents(value)


class _Moment:
    """The point in a trace at which some text is asked for."""

    def __init__(self, reads: Reads, tx: Any, takes_fields: bool) -> None:
        self._reads, self._tx, self._takes_fields = reads, tx, takes_fields
        self._effects = tx.output.side_effects
        # The variables being copied, for values that contain themselves.
        self._open: list[Any] = []

    def keep(self, values: Any) -> None:
        """Replaces each variable in a list or a dict by one that keeps its present contents."""
        for key, value in list(values.items() if isinstance(values, dict) else enumerate(values)):
            if any(value.unwrap() is other for other in self._open):
                values[key] = _Lost()
                continue
            self._open.append(value := value.realize())
            self._keep(values, key, value)
            self._open.pop()

    def _keep(self, values: Any, key: Any, value: Any) -> None:
        reads, output = self._reads, self._tx.output
        is_object = isinstance(value, vt.UserDefinedObjectVariable)
        if type(value) in (vt.ListVariable, vt.TupleVariable):
            values[key] = type(value)(list(value.items))
            self.keep(values[key].items)
        elif value.is_tensor():
            if output.is_root_tracer() and not fake_of(value).is_inference():
                last = next(iter(reversed(output.graph.nodes)))
                reads.shown.append(Shown(values, key, fake_of(value)._version, last))
        elif isinstance(value, vt.ConstantVariable):
            return
        elif isinstance(value, dicts.DictViewVariable):
            shown: list[Any] = [value.dv_dict]
            self.keep(shown)
            self._watch(values, key, value.dv_dict)
            values[key] = shown[0] if type(shown[0]) is _Lost else type(value)(shown[0])
        elif is_object and self._reads_changed_name(type(value.value)):
            values[key] = _Lost()
        elif self._watch(values, key, value):
            return
        elif is_object:
            values[key] = self._copy_object(value)
        elif isinstance(value, (vt.ConstDictVariable, lists.DequeVariable, SetVariable)):
            values[key] = value.call_method(self._tx, "copy", [], {})
            if not isinstance(value, SetVariable):
                self.keep(values[key].items)

    def _watch(self, values: Any, key: Any, variable: Any) -> bool:
        """Whether it is an unchanged input. If so it needs no copy, but its tensors are watched."""
        is_attributes = isinstance(variable, DunderDictVariable)
        item = self._reads.input_of(variable.items.item if is_attributes else variable)
        if not item or self._leads_to_change(item.value):
            return False
        self._reads.shown_whole.append((values, key, item.value, _versions(self._reads)))
        return True

    def _leads_to_change(self, value: object) -> bool:
        effects = self._effects
        return any(
            part in effects and effects.is_modified(effects[part]) for part in _reachable(value)
        )

    def _reads_changed_name(self, cls: type) -> bool:
        """Whether its text may show a global, a class attribute or a cell that has been written."""
        methods = [m for n in _TEXT_METHODS if type(m := class_attribute(cls, n)) is FunctionType]
        used = {name for method in methods for name in method.__code__.co_names}
        stores = self._effects.store_attr_mutations.items()
        return any(self._leads_to_change(method.__closure__) for method in methods) or any(
            not isinstance(owner, vt.UserDefinedObjectVariable) and not used.isdisjoint(names)
            for owner, names in stores
        )

    def _copy_object(self, variable: Any) -> Any:
        cls = type(variable.value)
        is_new = isinstance(variable.mutation_type, AttributeMutationNew)
        changes = dict(self._effects.store_attr_mutations.get(variable, {}))
        if isinstance(variable, vt.NamedTupleVariable) and not changes:
            items = variable.unpack_var_sequence(self._tx)
            self.keep(changes := dict(zip(cls._fields, items, strict=True)))
            return _Copy(cls, changes)
        shows_address = all(class_attribute(cls, n) is vars(object)[n] for n in _TEXT_METHODS)
        # Dynamo builds a new tuple or exception whole, and only then fills in other objects.
        is_whole = is_new and not changes and issubclass(cls, (tuple, BaseException))
        is_constant = not is_new and not variable.source
        if is_whole or is_constant or (shows_address and not self._takes_fields):
            return variable

        origin = (variable.cls_source or cls) if is_new else variable.source
        bases = mro_of(cls)[:-1]
        is_plain = all(is_mutable(base) and not vars(base).get("__slots__") for base in bases)
        has_deletion = any(type(value) is vt.DeletedVariable for value in changes.values())
        if not is_plain or has_deletion or hasattr(cls, "__del__"):
            return _Lost()
        for name, value in {} if is_new else own_attributes(variable.value).items():
            if name not in changes and self._leads_to_change(value):
                changes[name] = own_attribute(self._tx, variable, name)
        self.keep(changes)
        return _Copy(origin, changes)


def _versions(reads: Reads) -> dict[int, int]:
    fakes = (fake_of(item.variable) for item in reads.tensors.values())
    return {id(fake): fake._version for fake in fakes if not fake.is_inference()}


@after(vt.StringFormatVariable, "__init__")
def _format(reads: Reads, _: None, text: Any, *__: Any, **___: Any) -> None:
    takes_fields = bool(_ATTRIBUTE_FIELD.search(text.format_string))
    moment = _Moment(reads, convert.tls.current_tx.output.current_tx, takes_fields)
    moment.keep(text.sym_args)
    moment.keep(text.sym_kwargs)


@around(vt.BuiltinVariable, "call_function")
def _format_one_value(
    reads: Reads, original: Any, variable: Any, tx: Any, args: Any, kwargs: Any
) -> Any:
    # Dynamo takes the first argument of format() for a template, as that of str.format() is.
    if variable.fn is format and len(args) in (1, 2) and not kwargs:
        given = args[1] if args[1:] else vt.ConstantVariable.create("")
        spec = given.as_python_constant() if given.is_python_constant() else None
        if type(spec) is not str or "{" in spec or "}" in spec:
            untraceable("format", "Its specification is not a plain constant.")
        variable = vt.BuiltinVariable(str.format)
        args = [vt.ConstantVariable.create(f"{{:{spec}}}"), args[0]]
    return original(variable, tx, args, kwargs)


@after(misc.DebuggingVariable, "call_function")
def _print(reads: Reads, _: Any, variable: Any, tx: Any, *__: Any) -> None:
    _Moment(reads, tx, takes_fields=False).keep(tx.debug_locals[-1][1])


@before(OutputGraph, "compile_subgraph")
def _copy_what_was_shown(reads: Reads, graph: Any, tx: Any, *_: Any, **__: Any) -> None:
    while reads.shown:
        values, key, version, last = reads.shown.pop()
        if fake_of(values[key])._version != version:
            while last.next.op == "placeholder":
                last = last.next
            with graph.graph.inserting_after(last):
                values[key] = values[key].call_method(tx, "clone", [], {})
    while reads.shown_whole:
        values, key, value, before = reads.shown_whole.pop()
        now = _versions(reads)
        changed = (reads.tensors[fake] for fake in now if now[fake] != before.get(fake, 0))
        storages = {storage_id(item.value) for item in changed} - {None}
        if storages and any(storage_id(part) in storages for part in _reachable(value)):
            values[key] = _Lost()
