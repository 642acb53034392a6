"""What a metaclass decides: who is an instance or a subclass, and what a call of a class gives."""

import abc
import enum
import sys
import typing

import pytest
import torch
from torch import nn

import guardjit

pytest_plugins = ["stale_support"]


def matches(value, cls):
    match value:
        case cls():
            return True
    return False


QUESTIONS = {
    "instance": lambda value, cls: isinstance(value, cls),
    "in a tuple": lambda value, cls: isinstance(value, (str, cls)),
    "in a union": lambda value, cls: isinstance(value, str | cls),
    "subclass": lambda value, cls: issubclass(type(value), cls),
    "new instance": lambda value, cls: isinstance(type(value)(), cls),
    "pattern": matches,
}


@pytest.mark.parametrize("ask", QUESTIONS.values(), ids=QUESTIONS)
def test_registering_with_an_abstract_class(program, ask):
    base, thing = abc.ABCMeta("Base", (), {}), type("Thing", (), {})
    p = program(lambda x, value: x + ask(value, base), thing(), fullgraph=True)
    base.register(type("Other", (), {}))
    for _ in range(4):
        p.ignores()
    base.register(thing)
    p.follows()


@pytest.mark.parametrize("value", [torch.ones(1), 3, [1]], ids=type)
def test_registering_a_builtin_class(program, value):
    base = abc.ABCMeta("Base", (), {})
    p = program(lambda x, value: x + isinstance(value, base), value, fullgraph=True)
    base.register(type(value))
    p.follows()


def test_registering_behind_an_alias(program):
    thing = type("Thing", (), {})
    p = program(lambda x, value: x + isinstance(value, typing.Sized), thing(), fullgraph=True)
    typing.Sized.register(thing)
    p.follows()


def test_abstract_class_calls_no_python_on_a_hit(compiler):
    base, calls = abc.ABCMeta("Base", (), {}), []
    compiled = compiler(lambda x: x + isinstance(x, base), backend="eager")
    for _ in range(8):
        compiled(torch.ones(1))
    guardjit.wait()
    sys.setprofile(lambda frame, event, _: calls.append(frame.f_code.co_filename))
    compiled(torch.ones(1))
    sys.setprofile(None)
    assert not [name for name in calls if "_strict" in name or "abc" in name]


def switched_class(state, base=type):
    class Meta(base):
        def __instancecheck__(cls, value):
            return state["on"] or super().__instancecheck__(value)

        def __subclasscheck__(cls, other):
            return state["on"] or super().__subclasscheck__(other)

    return Meta("Switched", (), {})


@pytest.mark.parametrize("base", [type, abc.ABCMeta])
@pytest.mark.parametrize("ask", QUESTIONS.values(), ids=QUESTIONS)
def test_state_behind_a_check(program, ask, base):
    state, thing = {"on": False}, type("Thing", (), {})
    cls = switched_class(state, base)
    p = program(lambda x, value: x + ask(value, cls), thing(), fullgraph=True)
    state["on"] = True
    p.follows()


def test_check_looks_at_the_value(program):
    class Meta(type):
        def __instancecheck__(cls, value):
            return type.__instancecheck__(cls, value) or len(value) > cls.least

    long = Meta("Long", (), {"least": 1})
    p = program(lambda x, items: x + isinstance(items, long) + isinstance(x, long), [1, 2])
    p.follows([1])
    long.least = 2
    p.follows()


def test_check_sees_what_the_trace_changed(program):
    state = {"on": False}
    cls = switched_class(state)

    def function(x):
        before, state["on"] = isinstance(1, cls), True
        return x + before + 2 * isinstance(1, cls)

    program(function, reset=lambda: state.update(on=False), fullgraph=True).ignores()


def test_check_appears(program):
    meta, thing = type("Meta", (type,), {}), type("Thing", (), {})
    cls = meta("Plain", (), {})
    p = program(lambda x, value: x + isinstance(value, cls), thing(), fullgraph=True)
    meta.__instancecheck__ = lambda cls, value: True
    p.follows()


@pytest.mark.parametrize("fullgraph", [False, True])
def test_check_that_cannot_be_traced(program, fullgraph):
    answer = [False]
    look = torch.compiler.disable(lambda: answer[0])

    class Meta(type):
        def __instancecheck__(cls, value):
            return look()

    cls, thing = Meta("Opaque", (), {}), type("Thing", (), {})
    p = program(lambda x, value: x.neg() + isinstance(value, cls), thing(), fullgraph=fullgraph)
    answer[0] = True
    p.follows()


def test_protocol(program):
    @typing.runtime_checkable
    class Named(typing.Protocol):
        name: str

    class Thing:
        pass

    def function(x, thing):
        fresh = Thing()
        fresh.name = "fresh"
        return x + isinstance(thing, Named) + 2 * isinstance(fresh, Named)

    p = program(function, thing := Thing(), fullgraph=True)
    thing.name = "own"
    p.follows()
    p.follows(Thing())
    Thing.name = "shared"
    p.follows()


def test_tensor_that_counts_as_a_buffer(program):
    p = program(lambda x, t: x + isinstance(t, nn.Buffer), torch.ones(1), fullgraph=True)
    p.follows(nn.Buffer(torch.ones(1)))
    p.follows(torch.ones(1))


@pytest.mark.parametrize("bases", [(), (nn.Module,), (Exception,)])
def test_call_of_a_metaclass(program, bases):
    class Meta(type):
        def __call__(cls, n):
            made = super().__call__()
            made.n = n * cls.factor
            return made

    cls = Meta("Made", bases, {"factor": 2})
    p = program(lambda x: x * cls(3).n, fullgraph=True)
    cls.factor = 5
    p.follows()
    Meta.__call__ = lambda cls, n: type.__call__(cls)
    cls.n = 1
    p.follows()


def test_singleton(program):
    class Once(type):
        made: typing.ClassVar = {}

        def __call__(cls, *args):
            if cls.__name__ not in Once.made:
                Once.made[cls.__name__] = super().__call__(*args)
            return Once.made[cls.__name__]

    class Settings(metaclass=Once):
        def __init__(self, scale):
            self.scale = scale

    settings = Settings(2)
    p = program(lambda x: x * Settings(7).scale, fullgraph=True)
    settings.scale = 3
    p.follows()


def test_call_appears_on_a_metaclass(program):
    meta = type("Meta", (type,), {})
    cls = meta("Made", (), {"real": 2})
    p = program(lambda x: x * cls().real, fullgraph=True)
    meta.__call__ = lambda cls: 5
    p.follows()


def test_call_of_an_enumerations_metaclass(program):
    class Shifted(enum.EnumType):
        def __call__(cls, value):
            return super().__call__(value + 1)

    class Level(enum.Enum, metaclass=Shifted):
        LOW, HIGH = 1, 2

    program(lambda x: x * Level(1).value, fullgraph=True).ignores()
