"""What a metaclass decides: who counts as an instance or a subclass, and what a call makes.

Dynamo runs a metaclass's checks once and keeps the answers, and it passes over its `__call__`.
"""

import abc
import enum
import typing
import weakref
from abc import get_cache_token
from collections.abc import Iterator
from types import FunctionType, UnionType
from typing import Any

import torch
from torch._dynamo import variables as vt
from torch._dynamo.exc import Unsupported
from torch._dynamo.guards import GuardBuilder
from torch._dynamo.source import AttrSource, GetItemSource, TypeMROSource, TypeSource

from .._compat.patching import around
from .._compat.support import TORCH
from .._compat.versions import real_value
from .classes import class_attribute, has_dict, mro_of
from .detours import Bypass, is_users, unbound_calls
from .frame import TracedFrame
from .reads import Lookup, Reads
from .variables import guard, input_behind, untraceable

_CHECKS: dict[Any, str] = {isinstance: "__instancecheck__", issubclass: "__subclasscheck__"}
# A tensor with one of these attributes counts as an instance of that class.
_FLAGS: dict[Any, str] = {torch.nn.Parameter: "_is_param", torch.nn.Buffer: "_is_buffer"}

_plain_call = Bypass()


def guard_class_checks(frame: TracedFrame) -> None:
    if answers := frame.reads.abstract_answers:
        frame.builder.is_(frame.root(_Answers(answers), "abstract_classes").attr("unchanged"), True)
    for question, item, cls, answer in frame.reads.untraced_checks:
        if value := frame.reach(item.source):
            check = question if answer else lambda *args, ask=question: not ask(*args)
            frame.builder.callback(
                check, [value, frame.root(cls, "cls", weak=isinstance(cls, type))]
            )


class _Answers:
    """Which classes count as subclasses of an ABC. In one process only `register` changes that."""

    def __init__(self, answers: dict[tuple[type, type], bool]) -> None:
        self._answers = [(weakref.ref(a), weakref.ref(b), was) for (a, b), was in answers.items()]
        self._token: object = None

    def __reduce__(self) -> tuple[Any, ...]:
        # Another process has to ask for itself.
        return type(self), ({(cls(), base()): answer for cls, base, answer in self._answers},)

    @property
    def unchanged(self) -> bool:
        # The token counts those calls. A fast path reads it natively, so a hit runs no Python.
        return self._token == get_cache_token() or self._ask_again()

    def _ask_again(self) -> bool:
        token = get_cache_token()
        answers = ((cls(), base(), answer) for cls, base, answer in self._answers)
        if any(cls and base and _is_registered(cls, base) != was for cls, base, was in answers):
            return False
        self._token = token
        return True


def _is_registered(cls: type, base: Any) -> bool:
    return abc.ABCMeta.__subclasscheck__(base, cls)


def _abstract_answer(reads: Reads, cls: type, base: type) -> bool:
    answer = _is_registered(cls, base)
    # The guards on a class's bases cover the other case.
    if not answer or base not in mro_of(cls):
        reads.abstract_answers[cls, base] = answer
    return answer


def _trace_method(tx: Any, cls: Any, name: str, args: Any, kwargs: Any, index: int = 0) -> Any:
    """Calls the special method that the metaclass has for `cls`, or its base at that index has."""
    method = class_attribute(type(cls.as_python_constant()).__mro__[index], name)
    if type(method) is not FunctionType:
        untraceable(name, "This method of a metaclass is not a function.")
    meta = cls.source and TypeSource(cls.source)
    owner = GetItemSource(TypeMROSource(meta), index) if meta and index else meta
    function = vt.UserFunctionVariable(method, source=owner and AttrSource(owner, name))
    return function.call_function(tx, [cls, *args], kwargs)


# isinstance() and issubclass().


def _alternatives(classes: Any) -> Iterator[Any]:
    """The members of nested tuples and unions, with `typing.Sized` and the like unwrapped."""
    origin, members = typing.get_origin(classes), typing.get_args(classes)
    if type(classes) is tuple or origin in (typing.Union, UnionType):
        for member in members or classes:
            yield from _alternatives(member)
    else:
        yield origin if origin and not members else classes


def _variable_for(tx: Any, cls: Any, classes: Any) -> Any:
    """The variable for `cls`. It has a source if it is an item of `classes`."""
    for item in classes.items if isinstance(classes, vt.TupleVariable) else [classes]:
        if item.as_python_constant() is cls:
            return item.realize()
    return vt.VariableTracker.build(tx, cls)


def _runs_code(cls: Any) -> bool:
    return any(is_users(class_attribute(type(cls), name)) for name in _CHECKS.values())


def _looks_at_members(question: Any, cls: Any) -> bool:
    marks = ("_is_protocol", "_is_runtime_protocol")
    is_abstract = question is isinstance and isinstance(cls, abc.ABCMeta)
    return is_abstract and all(class_attribute(cls, mark) for mark in marks)


@around(vt.BuiltinVariable, "call_function")
def _check_class(
    reads: Reads, original: Any, variable: Any, tx: Any, args: Any, kwargs: Any
) -> Any:
    if variable.fn not in _CHECKS or len(args) != 2 or kwargs or not args[1].is_python_constant():
        return original(variable, tx, args, kwargs)
    question, (value, classes) = variable.fn, args
    alternatives = list(_alternatives(classes.as_python_constant()))
    for cls in alternatives:
        reads.look_up(type(cls), *_CHECKS.values())

    def stock_answer(cls: Any) -> Any:
        answer = original(variable, tx, [value, cls], {})
        for member in _alternatives(cls.as_python_constant()):
            _note_grounds(reads, question, value, member)
        return answer

    if not any(_runs_code(cls) or _looks_at_members(question, cls) for cls in alternatives):
        return stock_answer(classes)
    for cls in alternatives:
        if _runs_code(cls):
            answer = _users_answer(reads, tx, question, value, _variable_for(tx, cls, classes))
        elif _looks_at_members(question, cls):
            answer = vt.ConstantVariable.create(_follows_protocol(reads, tx, value, cls))
        else:
            answer = stock_answer(_variable_for(tx, cls, classes))
        if not answer.is_constant_match(False):
            break
    return answer


def _note_grounds(reads: Reads, question: Any, value: Any, cls: Any) -> None:
    """Notes what Dynamo's answer rests on, beside the class of the value."""
    if isinstance(cls, abc.ABCMeta):
        _abstract_answer(reads, _class_of(question, value), cls)
    elif question is isinstance and isinstance(cls, type) and cls in _FLAGS:
        is_tensor = issubclass(value.python_type(), torch.Tensor)
        item = input_behind(reads, value.realize()) if is_tensor else None
        if item and hasattr(item.value, _FLAGS[cls]):
            guard(AttrSource(item.source, _FLAGS[cls]), GuardBuilder.CONSTANT_MATCH)
        elif item and not issubclass(type(item.value), cls):
            reads.hideable[item.source][_FLAGS[cls]] = None


def _follows_protocol(reads: Reads, tx: Any, value: Any, cls: Any) -> bool:
    members = (_has_member(reads, tx, value, name) for name in sorted(cls.__protocol_attrs__))
    return _abstract_answer(reads, value.python_type(), cls) or all(members)


def _class_of(question: Any, value: Any) -> Any:
    return value.python_type() if question is isinstance else real_value(value)


def _has_member(reads: Reads, tx: Any, value: Any, name: str) -> bool:
    reads.look_up(cls := value.python_type(), name)
    if isinstance(value, vt.UserDefinedObjectVariable) and has_dict(value.value):
        if value.source:
            reads.probe_attribute(value.source, name)
        if value.has_key_in_generic_dict(tx, name):
            return True
    return class_attribute(cls, name) is not None


def _users_answer(reads: Reads, tx: Any, question: Any, value: Any, cls: Any) -> Any:
    real, name = cls.as_python_constant(), _CHECKS[question]
    method = class_attribute(type(real), name)
    if question is isinstance and value.python_type() is real:
        return vt.ConstantVariable.create(True)
    if not is_users(method):
        return _builtin_answer(reads, tx, method, value, cls)
    try:
        answer = _trace_method(tx, cls, name, [value], {})
        return vt.BuiltinVariable(bool).call_function(tx, [answer], {})
    except Unsupported:
        # Where a graph break would be an error, a guard asks again on every call.
        root, item = tx.output.root_tx, reads.input_of(value.realize())
        if not item or not (root.one_graph or root.error_on_graph_break):
            raise
        answer = question(item.value, real)
        reads.untraced_checks.append((question, item, real, answer))
        return vt.ConstantVariable.create(answer)


def _builtin_answer(reads: Reads, tx: Any, method: Any, value: Any, cls: Any) -> Any:
    """What a check of `type` or `ABCMeta` says."""
    question = isinstance if method.__name__ == "__instancecheck__" else issubclass
    real, kind = cls.as_python_constant(), _class_of(question, value)
    if not isinstance(kind, type):
        untraceable(method.__name__, "Its argument is not a class.")
    if method in (type.__instancecheck__, type.__subclasscheck__):
        reads.look_up(kind, "__class__")
        return vt.ConstantVariable.create(real in mro_of(kind))
    if method not in (abc.ABCMeta.__instancecheck__, abc.ABCMeta.__subclasscheck__):
        untraceable(method.__qualname__, "This check of a metaclass cannot be traced.")
    if question is isinstance and is_users(class_attribute(type(real), "__subclasscheck__")):
        kind = vt.BuiltinVariable(type).call_function(tx, [value], {})
        return _users_answer(reads, tx, issubclass, kind, cls)
    return vt.ConstantVariable.create(_abstract_answer(reads, kind, real))


# Calls.


@around(vt.UserDefinedClassVariable, "call_function")
def _call_class(reads: Reads, original: Any, variable: Any, tx: Any, args: Any, kwargs: Any) -> Any:
    if not _plain_call.take(variable):
        reads.look_up(meta := type(variable.value), "__call__")
        if is_users(class_attribute(meta, "__call__")):
            return _trace_method(tx, variable, "__call__", args, kwargs)
    return original(variable, tx, args, kwargs)


# A user's method that passes the work on to its base's.


_DELEGATED = ("__call__", *_CHECKS.values())


def _delegate(reads: Reads, tx: Any, owner: type, name: str, args: Any, kwargs: Any) -> Any:
    """Calls the method that `owner` defines. `args` begins with the class."""
    method, (cls, *rest) = vars(owner)[name], args
    if is_users(method):
        return _trace_method(tx, cls, name, rest, kwargs, type(cls.value).__mro__.index(owner))
    if name != "__call__" and len(rest) == 1:
        return _builtin_answer(reads, tx, method, rest[0], cls)
    if name == "__call__" and owner is type:
        with _plain_call.once(cls):
            return cls.call_function(tx, rest, kwargs)
    if owner is not enum.EnumType or len(rest) != 1 or not rest[0].is_python_constant():
        untraceable(f"{owner.__name__}.{name}", "This method of a metaclass cannot be traced.")
    return vt.VariableTracker.build(tx, method(cls.value, rest[0].as_python_constant()))


@around(vt.SuperVariable, "call_method")
def _delegate_by_super(
    reads: Reads, original: Any, variable: Any, tx: Any, name: str, args: Any, kwargs: Any
) -> Any:
    if name in _DELEGATED and isinstance(cls := variable.objvar, vt.UserDefinedClassVariable):
        order, start = type(cls.value).__mro__, variable.typevar.as_python_constant()
        if start in order[:-2]:
            reads.lookups[Lookup(order[0], name, start)] = None
            owner = next(meta for meta in order[order.index(start) + 1 :] if name in vars(meta))
            return _delegate(reads, tx, owner, name, [cls.realize(), *args], kwargs)
    return original(variable, tx, name, args, kwargs)


@unbound_calls(vt.BuiltinVariable, type, also_by_name=TORCH < (2, 16))
def _delegate_to_type(reads: Reads, tx: Any, name: str, args: Any, kwargs: Any) -> Any:
    if name in _DELEGATED and isinstance(args[0], vt.UserDefinedClassVariable):
        return _delegate(reads, tx, type, name, [args[0].realize(), *args[1:]], kwargs)
    return None
