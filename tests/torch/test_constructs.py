"""Python's constructs that Dynamo has trackers for: their guards run natively and see changes."""

import types

import pytest
import torch
from construct_support import Box, NativeProgram, assert_native
from construct_support import engine as engine
from construct_support import program as program
from stale_support import compile_with, show, since
from torch._dynamo.comptime import comptime

import guardjit

# super()


@pytest.mark.parametrize("first,second", [(2, 3), (2, 0), (0, 2), (None, 2), ((), (1,))])
def test_super_lookup(program, first, second):
    class Root:
        k = 7

    class Base(Root):
        k = first

    class Child(Base):
        k = 100

        def run(self, x):
            return x + 1, super().k

    p = program(lambda x, o: o.run(x), Child())
    Child.k = 200
    p.ignores()
    Base.k = second
    p.follows()
    del Base.k
    p.follows()


@pytest.mark.parametrize("kind", [lambda f: f, staticmethod, classmethod])
def test_super_call(program, kind):
    class Base:
        step = kind(lambda *args: args[-1] + 1)

    class Mixin(Base):
        step = kind(lambda *args: args[-1] + 10)

    class Child(Base):
        def run(self, x):
            return super().step(x)

    class Both(Child, Mixin):
        pass

    p = program(lambda x, o: o.run(x), Child())
    p.ignores(Child())
    Base.step = kind(lambda *args: args[-1] + 2)
    p.follows()
    p.follows(Both())


def test_super_writes_an_attribute(program):
    class Base:
        pass

    class Child(Base):
        def __setattr__(self, name, value):
            super().__setattr__(name, value + 1)

    def f(x, o):
        o.k = 1
        return x * o.k

    p = program(f, Child())
    Base.__setattr__ = lambda self, name, value: object.__setattr__(self, name, value * 5)
    p.follows()


# Exceptions


def test_exception_with_cause_and_context(program):
    def f(x, inner, caught, is_chained):
        try:
            try:
                raise inner("inner")
            except caught as error:
                raise RuntimeError("outer") from (error if is_chained else None)
        except RuntimeError as error:
            return x + 1, error.__cause__ is None, isinstance(error.__context__, KeyError)
        except LookupError:
            return x - 1

    p = program(f, KeyError, LookupError, True)
    p.follows(KeyError, LookupError, False)
    p.follows(IndexError, LookupError, False)
    p.follows(IndexError, KeyError, False)


def test_exception_is_rebuilt_with_its_context_suppressed(program):
    def f(x):
        try:
            raise ValueError(1) from None
        except ValueError as error:
            caught = error
        torch._dynamo.graph_break()
        return x + 1, caught.args, caught.__suppress_context__

    program(f, breaks=True)


def test_exception_class_gets_another_base(program):
    class Soft(Exception):
        pass

    class Hard(Exception):
        pass

    class Failure(Soft):
        pass

    def f(x):
        try:
            raise Failure
        except Soft:
            return x + 1
        except Hard:
            return x + 2

    p = program(f)
    Failure.__bases__ = (Hard,)
    p.follows()


class Failure(Exception):
    pass


@pytest.mark.parametrize("cls", [ValueError, Failure])
@pytest.mark.parametrize(
    "read", [lambda e: len(e.args), lambda e: len(str(e)), lambda e: e.__cause__ is None]
)
def test_exception_from_outside(program, cls, read):
    p = program(lambda x, e: x + read(e), cls("a"), breaks=True)
    error = cls("a", "b")
    error.__cause__ = KeyError()
    p.follows(error)


@since(14, "Dynamo itself fails")
@pytest.mark.parametrize("compute", [lambda n: 12 // (n - 2), lambda n: 1 << (n - 3)])
def test_a_caught_error_of_a_symbolic_number_is_not_kept(engine, compute):
    def f(x, n):
        try:
            return x + compute(n)
        except Exception as error:
            return type(error).__name__

    compiled = compile_with(engine, f, backend="eager", dynamic=True)
    for n in (2, 5, 2):
        assert show(compiled(torch.ones(2), n)) == show(f(torch.ones(2), n))


# Values that the tracer cannot see into, and code that runs in the tracer


def test_opaque_value_breaks_only_when_called(program):
    def f(x, tensor, is_called):
        resize = tensor.resize_
        return x + (resize(2).sum() if is_called else 0)

    p = program(f, torch.ones(2), False)
    p.ignores(torch.zeros(2), False)
    p.breaks = True
    p.follows(torch.ones(2), True)
    p.follows(torch.ones(2) * 2, True)


def test_opaque_object(program):
    marker = object()
    p = program(lambda x, o: x + (o is marker), marker)
    p.follows(object())
    p.ignores(object())


SEEN_BY_THE_TRACER = []


def note_k(context):
    SEEN_BY_THE_TRACER.append(context.get_local("k").as_python_constant())


def test_trace_time_callback(program):
    def f(x, k):
        comptime(note_k)
        return x + 1, k

    SEEN_BY_THE_TRACER.clear()
    p = program(f, "a")
    p.ignores("a")
    assert SEEN_BY_THE_TRACER == ["a"]
    p.follows("b")
    assert SEEN_BY_THE_TRACER == ["a", "b"]


# Cells, new globals, deletion and the call stack's null


def test_cell_is_read_and_written(program):
    name, calls = "a", 0

    def f(x):
        nonlocal calls
        calls += 1
        return x * len(name) + calls

    def reset():
        nonlocal calls
        calls = start

    start = 0
    p = program(f, reset=reset)
    name = "bb"
    p.follows()
    start = 5
    p.follows()


def test_new_global(program, monkeypatch):
    def f(x, k):
        global made_by_the_trace
        made_by_the_trace = k * 2
        return x * len(made_by_the_trace)

    monkeypatch.setitem(globals(), "made_by_the_trace", None)
    p = program(f, "a", reset=lambda: globals().update(made_by_the_trace=None))
    p.follows("bb")
    p.compiled(torch.ones(2), "a")
    assert globals()["made_by_the_trace"] == "aa"


def test_deleted_attribute(program):
    class Settings:
        k = "a"

    def f(x, o):
        del o.k
        return x * len(o.k)

    settings = Settings()
    p = program(f, settings, reset=lambda: setattr(settings, "k", "mine"))
    Settings.k = "bb"
    p.follows()


@pytest.mark.parametrize("in_class", [{}, {"k": 1}])
@pytest.mark.parametrize("starts_present", [False, True])
def test_deleted_attribute_is_missing(program, in_class, starts_present):
    def f(x, o):
        try:
            del o.k
        except AttributeError:
            return x - 1
        return x + 1

    def reset():
        if is_present:
            o.k = 1

    o, is_present = type("Settings", (), in_class)(), starts_present
    p = program(f, o, reset=reset, breaks=True)
    is_present = not is_present
    p.follows()


def test_null_stays_on_the_stack_across_a_break(program):
    def pause(x):
        torch._dynamo.graph_break()
        return x

    p = program(lambda x, f: f(pause(x + 1)), torch.sin, breaks=True)
    p.ignores()
    p.follows(torch.cos)
    p.follows(lambda x: x * 3)


# Autograd


SETTINGS = dict.fromkeys(["forward", "backward", "saved", "kept"], "a")


def scaling(*, has_setup):
    class Scale(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.save_for_backward(x * len(SETTINGS["saved"]))
            ctx.k = len(SETTINGS["kept"])
            return x * len(SETTINGS["forward"])

        @staticmethod
        def backward(ctx, g):
            return g * ctx.saved_tensors[0] * ctx.k * len(SETTINGS["backward"])

    class WithSetup(Scale):
        @staticmethod
        def forward(x):
            return x * len(SETTINGS["forward"])

        @staticmethod
        def setup_context(ctx, inputs, output):
            ctx.save_for_backward(inputs[0] * len(SETTINGS["saved"]))
            ctx.k = len(SETTINGS["kept"])

    return WithSetup if has_setup else Scale


class Differentiated(NativeProgram):
    def _call(self, function):
        x = torch.tensor([1.0, -2.0], requires_grad=True)
        y = function(x, *self.arguments)
        return str((y.tolist(), torch.autograd.grad(y.sum(), x)))


@pytest.mark.parametrize("has_setup", [False, True])
def test_autograd_function(engine, has_setup, monkeypatch):
    function = scaling(has_setup=has_setup)
    p = Differentiated(engine, lambda x, f: f.apply(x), function)
    for name in ("forward", "backward"):
        monkeypatch.setitem(SETTINGS, name, "bb")
        p.follows()
    function.backward = staticmethod(lambda ctx, g: g * 100)
    p.follows()
    p.follows(scaling(has_setup=has_setup))


def test_bound_apply_of_another_autograd_function(engine):
    first, second = (scaling(has_setup=True) for _ in range(2))
    second.backward = staticmethod(lambda ctx, g: g * 100)
    p = Differentiated(engine, lambda x, apply: apply(x), first.apply)
    p.follows(second.apply)


@pytest.mark.parametrize("has_setup", [False, True])
def test_autograd_context(engine, has_setup, monkeypatch):
    function = scaling(has_setup=has_setup)
    p = Differentiated(engine, lambda x: function.apply(x))
    monkeypatch.setitem(SETTINGS, "unused", "a")
    p.ignores()
    for name in ("saved", "kept"):
        monkeypatch.setitem(SETTINGS, name, "bb")
        p.follows()


def test_callback_queued_on_the_autograd_engine(engine):
    settings, total = Box(step="a"), torch.zeros(())

    class Notify(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return x * 2

        @staticmethod
        def backward(ctx, g):
            engine = torch.autograd.Variable._execution_engine
            engine.queue_callback(lambda: total.add_(len(settings.step)))
            return g * 2

    def backward():
        x = torch.ones(2, requires_grad=True)
        loss = Notify.apply(x).sum()
        total.zero_()
        with torch._dynamo.compiled_autograd._enable(compiler):
            loss.backward()
        assert_native()
        return x.grad.tolist(), total.item()

    compiler = lambda graph: compile_with(engine, graph, backend="eager", fullgraph=True)
    assert backward() == ([2, 2], 1)
    assert backward() == ([2, 2], 1)
    assert guardjit.stats()["entries"] == 1
    settings.step = "bb"
    assert backward() == ([2, 2], 2)
    assert guardjit.stats()["entries"] == 2


# Attributes, descriptors and modules


def test_deferred_attribute(program):
    def f(x, text, o):
        count = text.count
        o.__dict__["written"] = 1
        return x * count("a") + o.__dict__["k"] + ("extra" in o.__dict__)

    box = Box(k=1, written=0)
    p = program(f, "a", box)
    p.follows("aa", box)
    box.k = 2
    p.follows()
    box.extra = None
    p.follows()


def test_bound_method_of_another_object(program):
    p = program(lambda x, get: x * get("k"), {"k": 2}.get, breaks=True)
    p.follows({"k": 3}.get)


def test_getter_of_a_tensor_attribute(program):
    p = program(lambda x, t, get: x * len(get(t)), torch.ones(2), torch.Tensor.shape.__get__)
    p.follows(torch.ones(2, 2), torch.Tensor.shape.__get__)
    p = program(lambda x, t, get: x * get(t), torch.ones(2), torch.Tensor.ndim.__get__)
    p.follows(torch.ones(2), torch.Tensor.requires_grad.__get__)


def test_slot_descriptor(program):
    class Pair:
        __slots__ = ("a", "b")

    pair = Pair()
    pair.a, pair.b = "a", "bb"
    p = program(lambda x, o, slot: x * len(slot.__get__(o)), pair, Pair.a, breaks=True)
    pair.a = "ccc"
    p.follows()
    p.follows(pair, Pair.b)


def test_python_module(program):
    def f(x, module):
        module.written = module.k * 2
        return x * len(module.written) + hasattr(module, "extra") + getattr(module, "more", 0)

    module, other = types.ModuleType("module"), types.ModuleType("module")
    module.k, other.k = "a", "ccc"
    p = program(f, module)
    module.unused = None
    p.ignores()
    for name, value in [("k", "bb"), ("extra", None), ("more", 5)]:
        setattr(module, name, value)
        p.follows()
    p.follows(other)
