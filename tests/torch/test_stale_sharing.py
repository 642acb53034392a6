"""Inputs that are separate objects to the tracer, and yet hold the same attributes or memory."""

import sys
import types

import numpy as np
import pytest
import torch

pytest_plugins = ["stale_support"]


class Box:
    def __init__(self):
        self.n = 1


def store_attribute(x, box, table):
    box.n = 5
    return x * table["n"]


def store_item(x, box, table):
    table["n"] = 5
    return x * box.n


def store_in_turns(x, box, table):
    first = table["n"] + box.n
    box.n += 1
    table.update(n=table["n"] * 3)
    return x * (box.n + first)


def store_and_restore(x, box, table):
    first = table["n"]
    box.n = 5
    second = table["n"]
    table["n"] = first
    return x * (10 * box.n + second)


def add_attribute(x, box, table):
    box.more = 5
    return x * len(table)


def add_item(x, box, table):
    table["more"] = 5
    return x * getattr(box, "more", 2)


def delete_attribute(x, box, table):
    x = x + 1
    del box.n
    return x * table.get("n", 5)


def delete_item(x, box, table):
    x = x + 1
    del table["n"]
    return x * getattr(box, "n", 5)


WRITERS = [store_attribute, store_item, store_in_turns, store_and_restore, add_attribute, add_item]


@pytest.mark.parametrize("function", [*WRITERS, delete_attribute, delete_item])
@pytest.mark.parametrize("starts_shared", [False, True])
def test_dict_that_holds_an_objects_attributes(program, function, starts_shared):
    box = Box()
    tables = [{"n": 1}, vars(box)][:: -1 if starts_shared else 1]

    def reset():
        for table in tables:
            table.clear()
            table["n"] = 1

    p = program(function, box, tables[0], reset=reset, fullgraph=function in WRITERS)
    p.follows(box, tables[1])


def test_dict_that_is_its_own_attributes(program):
    class Settings(dict):
        def __init__(self):
            self.__dict__ = self

    def function(x):
        settings.a = 2
        settings["b"] = settings["a"] + 1
        return x * settings.b, sorted(settings.items())

    settings = Settings()
    program(function, reset=lambda: settings.update(a=0, b=0), fullgraph=True).ignores()
    assert settings == {"a": 2, "b": 3}


def adopt_a_dict(x, box, table):
    new = Box()
    new.__dict__ = table
    new.m = 2
    table["n"] = 5
    return x * new.n * table["m"], vars(new)


def adopt_a_new_dict(x, box, table):
    box.__dict__ = made = {"n": 3}
    box.m = 2
    made["n"] = 5
    return x * box.n * made["m"], made


def adopt_attributes(x, box, table):
    new = Box()
    new.__dict__ = box.__dict__
    new.n = 5
    return x * box.n


@pytest.mark.parametrize("function", [adopt_a_dict, adopt_a_new_dict, adopt_attributes])
def test_dict_that_the_trace_gives_to_an_object(program, function):
    def reset():
        box.__dict__ = {"n": 1}
        table.clear()

    box, table = Box(), {}
    program(function, box, table, reset=reset).ignores()


def test_objects_that_come_to_share_their_attributes(program):
    def function(x):
        a.n = 5
        return x * b.n

    a, b = Box(), Box()
    p = program(function, reset=lambda: vars(a).update(n=1), fullgraph=True)
    b.__dict__ = a.__dict__
    p.follows()


def test_shared_attributes_that_are_only_read(program):
    box = Box()
    p = program(lambda x, box, table: x * box.n * table["n"], box, {"n": 1})
    p.ignores(box, vars(box))


OWNERS = {
    "module": lambda: types.ModuleType("knobs"),
    "layer": torch.nn.ReLU,
    "function": lambda: lambda: None,
    "tensor": lambda: torch.ones(1),
}


@pytest.mark.parametrize("make", OWNERS.values(), ids=OWNERS)
def test_dict_of_another_kind_of_object(program, make):
    owner = make()
    table = vars(owner)

    def function(x):
        owner.n = 5
        table["m"] = table["n"] + 1
        return x * owner.m

    program(function, reset=lambda: table.update(n=0, m=0)).ignores()


level = 0


def store_global(x, module, table):
    global level
    level = 5
    return x * module.level + table["level"]


def store_through_module(x, module, table):
    module.level = 5
    return x * level


def store_through_globals(x, module, table):
    globals()["level"] = 5
    return x * level


@pytest.mark.parametrize("function", [store_global, store_through_module, store_through_globals])
def test_globals_of_the_compiled_function(program, function):
    reset = lambda: globals().update(level=0)
    program(function, sys.modules[__name__], globals(), reset=reset).ignores()


def write_then_read(x, a, b):
    a += 1
    return x + torch.as_tensor(b).sum()


SHARERS = {
    "from_numpy": lambda t: (t, torch.from_numpy(t.numpy())),
    "dlpack": lambda t: (torch.from_dlpack(t), t),
    "overlapping halves": lambda t: (torch.from_dlpack(t[:3]), torch.from_dlpack(t[1:])),
    "arrays": lambda t: (t.numpy()[:], t.numpy()[:]),
    "tensor and array": lambda t: (t, t.numpy()),
}


@pytest.mark.parametrize("share", SHARERS.values(), ids=SHARERS)
@pytest.mark.parametrize("starts_shared", [False, True])
def test_memory_of_separate_storages(program, our_warnings, share, starts_shared):
    one, other = torch.zeros(4), torch.zeros(4)
    pairs = [(share(one)[0], share(other)[1]), share(one)][:: -1 if starts_shared else 1]
    p = program(write_then_read, *pairs[0], reset=one.zero_, backend="aot_eager", fullgraph=True)
    p.follows(*pairs[1])
    assert "runs without the backend" in our_warnings.pop()


def test_borrowed_memory_that_stays_apart(program):
    a, array = torch.zeros(2), np.zeros(4, dtype=np.float32)

    def reset():
        a.zero_()
        array.fill(0)

    p = program(write_then_read, a, torch.zeros(2), reset=reset, backend="aot_eager")
    p.ignores(torch.from_numpy(array[:2]), torch.from_numpy(array[2:]))
