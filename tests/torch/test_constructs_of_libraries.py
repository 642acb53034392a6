"""The same for what libraries offer: typing, NumPy, logging, random and weak references."""

import contextvars
import gc
import logging
import random
import re
import typing
import weakref

import numpy as np
import pytest
import torch
from construct_support import Box, NativeProgram, assert_native
from construct_support import engine as engine
from construct_support import program as program
from stale_support import Program, compile_with
from torch._dynamo.types import FrameAction, FrameExecStrategy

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


@pytest.mark.parametrize("field", ["n", "n:03", "n:4", "n!r:4", "n:.1f", "n / 4:6", "n > 2:2"])
def test_formatting_a_symbolic_number(engine, field):
    function = eval(f"lambda x, n: (x * n, f'{{{field}}}')")
    p = Program(engine, function, 2, dynamic=True)
    for n in (3, 7):
        p.follows(n)


def test_text_that_is_never_used_pins_no_number(program):
    p = program(lambda x, n: (x * n, f"{n:03}")[0], 2, dynamic=True)
    p.ignores(3)


def test_a_symbolic_number_raises_for_a_wrong_format(engine):
    compiled = compile_with(
        engine, lambda x, n: (x * n, f"{n:s}")[0], backend="eager", dynamic=True
    )
    with pytest.raises(ValueError, match="Unknown format code"):
        compiled(torch.ones(2), 3)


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
