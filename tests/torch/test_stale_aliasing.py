"""Objects that become one or stop being one, and tensors that come to share memory."""

import collections
import operator
import types

import pytest
import torch
from stale_support import Program
from torch import nn

pytest_plugins = ["stale_support"]


class Plain:
    pass


def parameter():
    return nn.Parameter(torch.ones(2))


KINDS = {
    "parameter": parameter,
    "object": Plain,
    "sentinel": object,
    "module": nn.Tanh,
    "function": lambda: lambda: None,
    "list": lambda: [1],
    "dict": lambda: {1: 2},
}
HASHABLE = ["parameter", "object", "module", "function"]


@pytest.mark.parametrize("make", KINDS.values(), ids=KINDS)
@pytest.mark.parametrize("starts_as_one", [False, True])
def test_is(program, make, starts_as_one):
    a, b = make(), make()
    first, second = ((a, a), (a, b)) if starts_as_one else ((a, b), (a, a))
    p = program(lambda x, a, b: x + (a is b), *first)
    p.follows(*second)


COMPARISONS = {
    "is_not": lambda x, a, b: x + operator.is_not(a, b),
    "id": lambda x, a, b: x + (id(a) == id(b)),
    "set": lambda x, a, b: x + len({a, b}),
    "key": lambda x, a, b: x + (b in {a: 1}),
}


@pytest.mark.parametrize("kind", HASHABLE)
@pytest.mark.parametrize("compare", COMPARISONS.values(), ids=COMPARISONS)
def test_compared_by_identity(program, kind, compare):
    a, b = KINDS[kind](), KINDS[kind]()
    p = program(compare, a, b)
    p.follows(a, a)


@pytest.mark.parametrize("compare", [lambda x, a, b: x + (a == b), lambda x, a, b: x + (a in [b])])
def test_equal_by_identity(program, compare):
    a = Plain()
    p = program(compare, a, Plain())
    p.follows(a, a)


def test_tied_weights_are_listed_once(program):
    m = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2))
    p = program(lambda x: x + len(list(m.parameters())))
    m[1].weight = m[0].weight
    p.follows()


def test_tied_weights_that_are_only_used(program):
    m = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2))
    p = program(lambda x: m(x))
    m[1].weight = m[0].weight
    p.ignores()


def _store_item(x, a, b):
    a[0] = 5
    return x + b[0]


def _store_attribute(x, a, b):
    a.k = 5
    return x + b.k


def _add_member(x, a, b):
    a.add(5)
    return x + len(b)


MUTATIONS = {
    "list": (lambda: [1], _store_item, lambda o: o.__setitem__(0, 1)),
    "dict": (lambda: {0: 1}, _store_item, lambda o: o.__setitem__(0, 1)),
    "deque": (lambda: collections.deque([1]), _store_item, lambda o: o.__setitem__(0, 1)),
    "set": (set, _add_member, set.clear),
    "object": (Plain, _store_attribute, lambda o: setattr(o, "k", 1)),
    "namespace": (types.SimpleNamespace, _store_attribute, lambda o: setattr(o, "k", 1)),
    "module": (nn.Module, _store_attribute, lambda o: setattr(o, "k", 1)),
    "parameter": (parameter, _store_attribute, lambda o: setattr(o, "k", 1)),
}


@pytest.mark.parametrize(("make", "mutate", "reset"), MUTATIONS.values(), ids=MUTATIONS)
def test_mutated_object_becomes_another(program, make, mutate, reset):
    a, b = make(), make()
    p = program(mutate, a, b, reset=lambda: (reset(a), reset(b)))
    p.follows(a, a)
    p.ignores(b, a)


SHARED = [1]


@pytest.mark.parametrize("starts_as_one", [False, True])
def test_argument_and_global(program, starts_as_one):
    own = [1]

    def reset():
        own[0] = SHARED[0] = 1

    first, second = (SHARED, own) if starts_as_one else (own, SHARED)
    p = program(lambda x, a: _store_item(x, a, SHARED), first, reset=reset)
    p.follows(second)


WEIGHT = torch.ones(2)


def test_argument_stops_being_a_global_tensor(program):
    p = program(lambda x, w: x * w + WEIGHT, WEIGHT)
    p.follows(torch.zeros(2))


def test_lists_that_are_only_read_become_one(program):
    a, b = [1], [1]
    p = program(lambda x, out, a, b: _store_item(x, out, a) + b[0], [5], a, b)
    p.ignores([5], a, a)


def _write(x, a, b):
    a.add_(3)
    return a * b


def _write_data(x, a, b):
    a.data.add_(3)
    return a * b


@pytest.fixture
def memory():
    return torch.zeros(12)


def functionalized(program, function, memory, *arguments, **options):
    reset = lambda: memory.copy_(torch.arange(12.0))
    return program(function, *arguments, reset=reset, backend="aot_eager", **options)


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("write", [_write, _write_data])
def test_written_input_starts_to_overlap(program, memory, write, dynamic):
    p = functionalized(program, write, memory, memory[:3], torch.ones(3), dynamic=dynamic)
    p.follows(memory[:3], memory[1:4])


def test_overlap_moves_and_ends(program, memory):
    p = functionalized(program, _write, memory, memory[:3], memory[1:4])
    p.follows(memory[:3], memory[2:5])
    p.follows(memory[:3], memory[6:9])
    p.follows(memory[:3], torch.ones(3))


def test_overlap_is_not_served_from_the_disk_cache(memory):
    reset = lambda: memory.copy_(torch.arange(12.0))
    p = Program("enable", _write, memory[:3], torch.ones(3), reset=reset, backend="inductor")
    p.follows(memory[:3], memory[1:4])


def test_neighbours_move_and_then_overlap(program, memory):
    p = functionalized(program, _write, memory, memory[:3], memory[3:6])
    p.ignores(memory[8:11], memory[2:5])
    p.follows(memory[1:4], memory[2:5])


def test_buffer_comes_to_share_memory_with_an_input(program, memory):
    m = nn.Module()
    m.register_buffer("state", torch.zeros(3))
    reset = lambda: (memory.fill_(1), m.state.fill_(1))
    p = program(lambda x, b: _write(x, m.state, b), memory[:3], reset=reset, backend="aot_eager")
    m.state = memory[1:4]
    p.follows()


def test_inputs_that_are_only_read_overlap(program, memory):
    out = torch.zeros(3)
    function = lambda x, out, a, b: out.copy_(a + b) * 2
    p = functionalized(program, function, memory, out, memory[:3], torch.ones(3))
    p.ignores(out, memory[:3], memory[1:4])


def test_overlap_in_a_graph_that_runs_as_traced(program, memory):
    p = program(_write, memory[:3], torch.ones(3), reset=lambda: memory.fill_(1))
    p.ignores(memory[:3], memory[1:4])
