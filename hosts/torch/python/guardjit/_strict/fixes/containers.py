"""Builtin containers that Dynamo's variables do not model in full."""

import operator
from collections import OrderedDict, deque
from collections.abc import Iterator, Mapping
from types import FunctionType
from typing import Any

from torch._dynamo import variables as vt
from torch._dynamo.guards import GuardBuilder
from torch._dynamo.side_effects import SideEffects
from torch._dynamo.source import AttrSource
from torch._dynamo.variables.base import AsPythonConstantNotImplementedError, ValueMutationNew
from torch._dynamo.variables.builder import VariableBuilder
from torch._dynamo.variables.lazy import LazyCache
from torch._dynamo.variables.lists import DequeVariable
from torch._dynamo.variables.user_defined import UserDefinedSetVariable

from ..._compat.patching import after, around, before
from ..._compat.support import TORCH
from ..._compat.versions import DictBuiltinVariable, SideEffectsProxyDict, builtin_part
from ..classes import class_attribute
from ..detours import Bypass, unbound_calls
from ..dicts import iteration_order
from ..reads import Reads
from ..variables import guard, untraceable

# The `maxlen` of a deque from outside, which Dynamo takes to be None before PyTorch 2.16.


@around(VariableBuilder, "_wrap", when=TORCH < (2, 16))
def _find_bound(reads: Reads, original: Any, builder: Any, value: Any) -> Any:
    source = builder.source
    if (value is None or type(value) is int) and source in reads.bounds:
        # Dynamo would make a symbol of a bound that has changed.
        guard(source, GuardBuilder.CONSTANT_MATCH)
        return vt.ConstantVariable.create(value, source=source)
    variable = original(builder, value)
    if type(value) is deque:
        # Being lazy, it is guarded only if the trace uses it.
        source = AttrSource(source, "maxlen")
        variable.maxlen = vt.LazyVariableTracker(LazyCache(value.maxlen, source), source=source)
        reads.bounds[source] = (variable, variable.maxlen)
    return variable


@after(DequeVariable, "call_method", when=TORCH < (2, 14))
def _copy_bound(reads: Reads, result: Any, variable: Any, tx: Any, name: str, *_: Any) -> None:
    if name == "copy":
        result.maxlen = variable.maxlen


@after(vt.BuiltinVariable, "call_function")
def _repeat_within_bound(
    reads: Reads, result: Any, variable: Any, tx: Any, args: Any, _: Any
) -> None:
    if type(result) is DequeVariable and variable.fn in (operator.mul, operator.imul):
        result.maxlen = next(arg.maxlen for arg in args if isinstance(arg, DequeVariable))
        result.items[:] = deque(result.items, result.maxlen.as_python_constant())


@before(SideEffects, "codegen_update_mutated")
def _refill_bounded(reads: Reads, *_: Any, **__: Any) -> None:
    # Dynamo refuses to write back to a bounded deque, though to clear and refill one is right.
    for variable, bound in reads.bounds.values():
        if variable.maxlen.unwrap() is bound.unwrap():
            variable.maxlen = vt.ConstantVariable.create(None)


# `dict.keys(d)` and the like, which for an OrderedDict give the order that its keys were stored in.
# The variable keeps its items in an OrderedDict, and so has both orders.

_VIEWS = ("keys", "values", "items")
_COPIES = ("copy", "__or__")
_ORDERED_READS = (*_VIEWS, "__iter__", "__reversed__", "__repr__", *_COPIES)

_own_method = Bypass()


class _StoredOrder(Mapping[Any, Any]):
    def __init__(self, variable: Any) -> None:
        self._variable = variable

    def __getitem__(self, key: Any) -> Any:
        return self._variable.items[key]

    def __iter__(self) -> Iterator[Any]:
        return dict.__iter__(self._variable.items)

    def __len__(self) -> int:
        return len(self._variable.items)


def _ordered_part(variable: Any) -> Any:
    """The variable that holds the items of an OrderedDict, or None for anything else."""
    part = builtin_part(variable.realize())
    return (
        part if isinstance(part, vt.ConstDictVariable) and type(part.items) is OrderedDict else None
    )


@after(VariableBuilder, "_wrap")
def _store_in_order(reads: Reads, variable: Any, builder: Any, value: Any) -> None:
    if issubclass(type(value), OrderedDict) and (part := _ordered_part(variable)) is not None:
        items, keys, places = part.items, list(part.items), iteration_order(value)
        if list(places) != sorted(places):
            for _, key in sorted(zip(places, keys, strict=True), key=lambda pair: pair[0]):
                items[key] = items.pop(key)
            for key in keys:
                items.move_to_end(key)


@unbound_calls(DictBuiltinVariable, dict)
def _read_in_stored_order(reads: Reads, tx: Any, name: str, args: Any, kwargs: Any) -> Any:
    is_ordered = name in _ORDERED_READS or name == "popitem"
    if not is_ordered or _own_method.take(args[0]) or (part := _ordered_part(args[0])) is None:
        return None
    if name == "popitem":
        untraceable("dict.popitem", "Its argument is an OrderedDict.")
    part.call_method(tx, "keys", [], {})  # This guards both orders.
    # A copy is a plain dict too, but made by iterating.
    items = part.items if name in _COPIES else _StoredOrder(part)
    plain: Any = vt.ConstDictVariable(dict(items), mutation_type=ValueMutationNew())
    if name in _VIEWS:
        # A view shows later changes too. Dynamo finds what is alive through a variable's fields.
        plain.items, plain.shows = _StoredOrder(part), part
    return plain.call_method(tx, name, args[1:], kwargs)


@around(vt.UserDefinedClassVariable, "call_method")
def _keep_own_order(
    reads: Reads, original: Any, variable: Any, tx: Any, name: str, args: Any, kwargs: Any
) -> Any:
    # Dynamo takes `OrderedDict.keys(d)` for `dict.keys(d)`.
    with _own_method.once(args[0] if args and issubclass(variable.value, OrderedDict) else None):
        return original(variable, tx, name, args, kwargs)


# The order of an object's `__dict__`.


@around(SideEffectsProxyDict, "__iter__")
def _keep_attributes_in_place(reads: Reads, original: Any, attributes: Any) -> Iterator[Any]:
    # Dynamo puts the attributes that the trace has written first.
    places = {name: place for place, name in enumerate(attributes.item_dict)}
    keys = original(attributes)
    return iter(sorted(keys, key=lambda k: places.get(k.vt.as_python_constant(), len(places))))


# The truth of a set's subclass.

_TRUTH = ("__bool__", "__len__")


@before(
    UserDefinedSetVariable,
    "as_python_constant",
    when=TORCH < (2, 16),
    raises=(AsPythonConstantNotImplementedError,),
)
def _ask_the_subclass(reads: Reads, variable: Any) -> None:
    # Dynamo's constant is a plain set, which has none of the subclass's methods.
    reads.look_up(cls := type(variable.value), *_TRUTH)
    if any(type(class_attribute(cls, name)) is FunctionType for name in _TRUTH):
        raise AsPythonConstantNotImplementedError(variable)
