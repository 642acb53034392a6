"""The constructs that Dynamo has trackers for: their guards run natively and see changes."""

import contextvars
import functools
import gc
import logging
import random
import re
import types
import typing
import weakref

import numpy as np
import pytest
import torch
from stale_support import ENGINES, Program, compile_with
from torch._dynamo.comptime import comptime
from torch._dynamo.types import FrameAction, FrameExecStrategy
from torch._dynamo.utils import counters

import guardjit
from guardjit._compat.support import TORCH


class NativeProgram(Program):
    """Every call is judged by native code, and by none of Dynamo's guards."""

    def __init__(self, *args, breaks=False, **options):
        """Unless it `breaks`, Dynamo must trace the whole program."""
        # The older releases trace less.
        self.breaks = breaks or TORCH < (2, 13)
        super().__init__(*args, **options)

    def _check(self):
        counters["graph_break"].clear()
        counters["unimplemented"].clear()
        result = super()._check()
        assert self.breaks or not (counters["graph_break"] or counters["unimplemented"])
        # There, some of these programs run eagerly as a whole.
        if TORCH >= (2, 13) or guardjit.stats()["entries"]:
            assert_native()
        return result


def assert_native():
    guardjit.wait()
    stats = guardjit.stats()
    assert stats["fallback_guards"] == 0
    assert stats["native_entries"] == stats["entries"] > 0


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param


@pytest.fixture
def program(engine):
    return functools.partial(NativeProgram, engine)


class Box:
    def __init__(self, **attributes):
        vars(self).update(attributes)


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


# Types, NumPy and other constants


def test_typing_construct(program):
    def f(x, generic, item):
        return x + 1, generic[item], generic[item].__origin__ is list

    p = program(f, typing.List, int)  # noqa: UP006
    p.follows(typing.List, str)  # noqa: UP006
    p.follows(typing.Set, str)  # noqa: UP006


def test_typing_alias(program):
    p = program(lambda x, alias: x * len(alias.__args__), typing.Union[int, str])  # noqa: UP007
    p.follows(typing.Union[int, str, float])  # noqa: UP007


def test_numpy_function_and_dtype(program):
    def f(x, function, dtype):
        return torch.from_numpy(function(x.numpy()).astype(dtype)), np.finfo(dtype).bits

    p = program(f, np.abs, np.float32)
    p.follows(np.negative, np.float32)
    p.follows(np.cumsum, np.float32)
    p.follows(np.sort, np.float32)
    p.follows(np.sort, np.float64)
    p.follows(np.sort, np.dtype("float16"))


def test_numpy_array_and_scalar(program):
    p = program(lambda x, a: torch.from_numpy(x.numpy() * a), np.ones(2))
    p.ignores(np.zeros(2))
    p.follows(np.ones(2, np.float32))
    p.follows(np.ones((2, 2), np.float32))
    p.follows(np.float64(2))
    p.follows(np.float64(3))


@pytest.mark.parametrize(
    "read,first,second",
    [
        (lambda r: r.match("aab").end(), re.compile("a"), re.compile("a+")),
        (lambda m: len(m.group()), re.match("a", "aa"), re.match("a+", "aa")),
        (lambda v: v >= "2.0", torch.torch_version.TorchVersion("1.9"), torch.__version__),
        (lambda i: i.bits, torch.finfo(torch.float16), torch.finfo(torch.float32)),
        (lambda i: i.bits, torch.iinfo(torch.int8), torch.iinfo(torch.int16)),
        (lambda i: i.bits, np.finfo(np.float16), np.finfo(np.float32)),
        (lambda i: i.bits, np.iinfo(np.int8), np.iinfo(np.int16)),
    ],
)
def test_constant_like_value(program, read, first, second):
    p = program(lambda x, value: x * read(value), first)
    p.ignores()
    p.follows(second)


def test_context_variable(program):
    variable = contextvars.ContextVar("variable")
    p = program(lambda x: x * len(variable.get("a")), breaks=torch.__version__ < "2.14")
    variable.set("bb")
    p.follows()


# Formatting, printing and logging


def test_formatting(program):
    p = program(lambda x, form, k: (x + 1, form.format(k), f"{k!r:>4} {x}"), "<{}>", 1)
    p.follows("[{}]", 1)
    p.follows("[{}]", 1.0)
    p.follows("[{}]", True)


def test_formatting_shows_the_values_of_that_moment(program):
    def f(x, items):
        y = x + 1
        items.append(y)
        text = f"{y}", "{0} {y}".format(items, y=y)  # noqa: UP032
        y.add_(1)
        items.append(1)
        return y, text

    items = []
    program(f, items, reset=items.clear)


def test_formatting_an_object(program):
    class Name:
        def __format__(self, spec):
            return self.text

    name = Name()
    name.text = "a"
    p = program(lambda x, o: (x + 1, f"{o}"), name)
    name.text = "b"
    p.follows()


class Recorded(NativeProgram):
    """Compares what the calls say, too."""

    said: typing.ClassVar[list[str]] = []

    def __init__(self, engine, *args, breaks=False):
        # Dynamo would go on to compile the function that logs, as a frame of its own.
        for function in (say, shout, logging.Logger.warning):
            skip = FrameExecStrategy(FrameAction.SKIP, FrameAction.SKIP)
            torch._dynamo.eval_frame.set_code_exec_strategy(function.__code__, skip)
        super().__init__(engine, *args, breaks=breaks)

    def _call(self, function):
        self.said.clear()
        return str((super()._call(function), self.said))


def say(*parts):
    Recorded.said.append(" ".join(map(str, parts)))


def shout(*parts):
    Recorded.said.append(" ".join(map(str, parts)).upper())


def test_reordered_debug_call(engine):
    def f(x, log, label):
        log(label, x + 1, f"{x * 2}")
        return x - 1

    with torch._dynamo.config.patch(reorderable_logging_functions={say, shout}):
        p = Recorded(engine, f, say, "a")
        p.follows(say, "b")
        p.follows(shout, "b")


def test_reordered_debug_call_shows_the_values_of_that_moment(engine):
    def f(x):
        y = x + 1
        say(y)
        return y.add_(1)

    with torch._dynamo.config.patch(reorderable_logging_functions={say}):
        Recorded(engine, f)


def make_logger(name):
    logger, handler = logging.Logger(name), logging.Handler()
    handler.emit = lambda record: say(record.name, record.getMessage())
    logger.addHandler(handler)
    return logger


@pytest.mark.parametrize("is_reordered", [False, True])
def test_logger(engine, is_reordered):
    def f(x, logger):
        logger.warning("at %s", x + 1)
        return x * 2

    reordered = {logging.Logger.warning} if is_reordered else set()
    with torch._dynamo.config.patch(reorderable_logging_functions=reordered):
        breaks = not is_reordered or torch.__version__ < "2.14"
        p = Recorded(engine, f, make_logger("a"), breaks=breaks)
        p.follows(make_logger("b"))


def test_logger_that_is_ignored_gives_way_to_one_that_is_not(engine):
    def f(x, logger):
        logger.warning("here")
        return x * 2

    quiet = logging.Logger("quiet", logging.ERROR)
    with torch._dynamo.config.patch(ignore_logging_functions={quiet.warning}):
        p = Recorded(engine, f, quiet)
        p.breaks = True
        p.follows(make_logger("loud"))


# Random generators


def draws(function, generator, *arguments):
    generator.seed(1)
    results = [function(torch.zeros(2, dtype=torch.float64), *arguments).tolist() for _ in range(4)]
    return results, generator.random()


def shuffled(generator):
    items = list(range(8))
    generator.shuffle(items)
    return items[0] * 8 + items[1]


DRAWS = {
    "random": lambda g: g.random(),
    "randint": lambda g: g.randint(0, 1000),
    "randrange": lambda g: g.randrange(1000),
    "uniform": lambda g: g.uniform(1, 2) - g.uniform(1, 2),
    "sample": lambda g: g.sample(range(100), 1)[0],
    "shuffle": shuffled,
    "getstate": lambda g: g.getstate()[1][-1] + g.random(),
    "seed": lambda g: (g.seed(5), g.random())[1],
    "unused": lambda g: (g.random(), 1)[1],
    "after a break": lambda g: g.random() + (torch._dynamo.graph_break(), g.random())[1],
    "around a seed": lambda g: g.random() + (g.seed(5), g.random(), shuffled(g))[2],
    "new": lambda g: random.Random(3).random(),
}


@pytest.mark.parametrize("generator", [random, random.Random()], ids=["module", "instance"])
@pytest.mark.parametrize("draw", DRAWS)
def test_draws_are_fresh_on_every_call(engine, generator, draw):
    f = lambda x, g: x + DRAWS[draw](g)
    compiled = compile_with(engine, f, backend="eager")
    assert draws(compiled, generator, generator) == draws(f, generator, generator)
    assert_native()


def test_one_graph_draws_from_any_generator(program):
    first, second = random.Random(), random.Random()
    reset = lambda: (first.seed(1), second.seed(2))
    p = program(lambda x, g: x + g.randint(0, 1000) - g.randint(0, 1000), first, reset=reset)
    p.ignores(second)


def test_random_range_and_seed(program):
    def f(x, seed, high):
        return x + random.Random(seed).randint(0, high) + random.randint(0, high)

    p = program(f, 1, 100, reset=lambda: random.seed(0), breaks=True)
    p.follows(2, 100)
    p.follows(2, 1000)


def test_unseeded_generator(engine):
    compiled = compile_with(engine, lambda x: x + random.Random().random(), backend="eager")
    assert len({compiled(torch.zeros(1)).item() for _ in range(4)}) == 4


# Weak references


def test_weak_reference(program):
    def f(x, reference):
        target = reference()
        return x - 1 if target is None else x * len(target.k)

    first, second = Box(k="a"), Box(k="a")
    p = program(f, weakref.ref(first))
    p.ignores(weakref.ref(second))
    second.k = "bb"
    p.follows()
    del second
    gc.collect()
    p.follows()


def test_weak_reference_is_passed_on(program):
    box = Box()
    reference = weakref.ref(box)
    program(lambda x, r: (x + 1, r), reference)


def test_weak_reference_is_made(program):
    box = Box(k="a")
    p = program(lambda x, o: x * len(weakref.ref(o)().k), box)
    box.k = "bb"
    p.follows()
