"""Values that are equal but not the same, the keys of dicts, and facts about tensors."""

import collections
import math
import types

import pytest
import torch
from stale_support import frames_compiled
from torch import nn
from torch.utils._pytree import tree_map_with_path

import guardjit
from guardjit._compat.support import TORCH

pytest_plugins = ["stale_support"]

NESTS = {
    "tuple": (lambda k: (0, (k,)), lambda v: v[1][0]),
    "set": (lambda k: {k}, lambda v: next(iter(v))),
    "frozenset": (lambda k: frozenset({(k,)}), lambda v: next(iter(v))[0]),
    "key": (lambda k: {k: 0}, lambda v: next(iter(v))),
    "tuple_key": (lambda k: {(k,): 0}, lambda v: next(iter(v))[0]),
    "key_of_a_copy": (lambda k: {k: 0}, lambda v: next(iter(v.copy()))),
    "slice": (lambda k: slice(k), lambda v: v.stop),
}


@pytest.mark.parametrize(("wrap", "unwrap"), NESTS.values(), ids=NESTS)
def test_equal_numbers_of_another_type_or_sign(program, wrap, unwrap):
    p = program(lambda x, v: (x + 1, unwrap(v)), wrap(0), dynamic=False)
    for number in (False, 0.0, -0.0):
        p.follows(wrap(number))


@pytest.mark.parametrize("backend", ["eager", "aot_eager"])
def test_sign_of_a_zero_that_is_symbolic(program, backend):
    function = lambda x, k: (x / k, x * math.copysign(2, k), 1 / torch.full((2,), k))
    p = program(function, 0.0, dynamic=True, backend=backend)
    p.follows(-0.0)
    p.ignores(0.0)


def test_sign_of_a_zero_of_a_subclass(program):
    class Number(float):
        pass

    p = program(lambda x, k: x / float(k), Number(0.0))
    p.follows(Number(-0.0))


def _unpack(d):
    first, _ = d
    return first


def _extend(d):
    keys = []
    keys.extend(d)
    return keys


def _add(d):
    keys = []
    keys += d
    return keys


def _keywords(**keywords):
    return list(keywords)


ITERATIONS = {
    "list": list,
    "tuple": tuple,
    "star": lambda d: [*d],
    "unpack": _unpack,
    "extend": _extend,
    "add": _add,
    "loop": lambda d: [k + "!" for k in d],
    "reversed": lambda d: list(reversed(d)),
    "zip": lambda d: list(zip(d, "xy", strict=True)),
    "enumerate": lambda d: list(enumerate(d)),
    "join": lambda d: "".join(d),
    "format": lambda d: f"{d}",
    "str": str,
    "deque": lambda d: list(collections.deque(d)),
    "fromkeys": lambda d: list(dict.fromkeys(d)),
    "values": lambda d: list(d.values()),
    "copy": lambda d: list(d.copy()),
    "returned_copy": lambda d: d.copy(),
    "dict": lambda d: list(dict(d)),
    "merge": lambda d: list({**d}),
    "union": lambda d: list({"z": 0} | d),
    "keywords": lambda d: _keywords(**d),
    "popitem": lambda d: d.copy().popitem(),
}


@pytest.mark.parametrize("iterate", ITERATIONS.values(), ids=ITERATIONS)
def test_keys_and_their_order(program, iterate):
    p = program(lambda x, d: (x + 1, iterate(d)), {"a": 1, "b": 2})
    p.ignores({"a": 1, "b": 2})
    p.follows({"b": 2, "a": 1})
    p.follows({"c": 3, "d": 4})


@pytest.mark.parametrize("key", [str, lambda i: 1000 * i], ids=["str", "int"])
def test_many_keys_and_their_order(program, key):
    make = lambda numbers: {key(i): 0 for i in numbers}
    table = make(range(40))
    p = program(lambda x, d: (x + 1, list(d)), table)
    p.ignores(make(range(40)))
    with_gap = make(range(-1, 40))
    del with_gap[key(-1)]
    p.ignores(with_gap)
    p.ignores(table)
    table[key(38)] = table.pop(key(38))
    p.follows()
    p.follows(make([*range(39), 77]))
    p.follows({float(k) if k == 0 else k: 0 for k in [0, *make(range(1, 40))]})
    p.follows(make(range(41)))


class Ordered(collections.OrderedDict):
    pass


@pytest.mark.parametrize("cls", [collections.OrderedDict, Ordered])
@pytest.mark.parametrize("way", ["list", "loop", "values", "merge"])
def test_move_to_end(program, cls, way):
    d = cls(a=1, b=2)
    p = program(lambda x: (x + 1, ITERATIONS[way](d)))
    d.move_to_end("a")
    p.follows()
    d.move_to_end("b")
    p.ignores()


def test_dict_that_is_mapped_with_paths(program):
    def function(x, d):
        return x + 1, tree_map_with_path(lambda _, a, b: b, {"a": 0, "b": 0}, d)

    program(function, {"a": 1, "b": 2}).follows({"a": 2, "b": 1})


def test_text_of_a_dict_whose_key_moved(program):
    d = collections.OrderedDict(a=1, b=2)
    p = program(lambda x: (x + 1, str(d)))
    d.move_to_end("a")
    p.follows()


def _get(d):
    try:
        return d["c"]
    except KeyError:
        return None


SUMMARIES = {
    "sorted": sorted,
    "max": max,
    "set": lambda d: sorted(set(d)),
    "frozenset": lambda d: "c" in frozenset(d),
    "set_update": lambda d: sorted({"z"}.union(d)),
    "equal": lambda d: d == {"a": 1},
    "raises": _get,
    "get": lambda d: d.get("c"),
    "in": lambda d: "c" in d,
    "len": len,
    "keys": lambda d: "c" in d.keys(),  # noqa: SIM118
}


@pytest.mark.parametrize("summarize", SUMMARIES.values(), ids=SUMMARIES)
def test_key_added(program, summarize):
    d = {"a": 1}
    p = program(lambda x: (x + 1, summarize(d)))
    d["c"] = 2
    p.follows()


def _pop_any(d):
    try:
        return dict.popitem(d)[1]
    except KeyError:
        return 0


def test_dict_that_was_too_empty_to_pop(program):
    d, items = {}, {}
    p = program(lambda x: x + _pop_any(d), reset=lambda: d.update(items))
    items["a"] = 1
    p.follows()


@pytest.mark.parametrize("truth", [bool, any, lambda d: not d, lambda d: 1 if d else 2])
def test_empty_dict_is_filled(program, truth):
    d = {}
    p = program(lambda x: x + truth(d))
    d["a"] = 1
    p.follows()


def test_key_that_is_an_argument_is_removed(program):
    d = {"a": 1}
    p = program(lambda x, key: x + (key in d), "a")
    d.clear()
    p.follows()


@pytest.mark.parametrize("cls", [set, frozenset])
def test_member_that_is_an_argument(program, cls):
    p = program(lambda x, key, s: x + (key in s), "a", cls("b"))
    p.follows("a", cls("a"))
    p.follows("c", cls("a"))


def test_pop_keeps_keys_that_came_later(program):
    d = {}
    p = program(lambda x: x + d.pop("a"), reset=lambda: d.update(a=1))
    d["b"] = d["a"] = 2
    p.compiled(torch.ones(2))
    assert d == {"b": 2}


@pytest.mark.parametrize("way", ["list", "len", "in", "values", "merge", "copy", "dict", "union"])
def test_vars_of_an_object(program, way):
    if (TORCH, way) in (((2, 11), "union"), ((2, 12), "copy")):
        pytest.skip("Dynamo itself crashes")

    class Plain:
        pass

    o, use = Plain(), {**ITERATIONS, **SUMMARIES}[way]
    o.a = 1
    p = program(lambda x: (x + 1, use(vars(o))))
    o.c = 2
    p.follows()


@pytest.mark.parametrize("make", [lambda: types.ModuleType("scratch"), lambda: lambda: None])
def test_attribute_of_a_python_module_or_function_appears(program, make):
    owner = make()

    def read(x):
        try:
            return x + owner.k
        except AttributeError:
            return x + getattr(owner, "j", 0)

    p = program(read)
    owner.j = 1
    p.follows()
    owner.k = 2
    p.follows()


@pytest.mark.parametrize(
    "use",
    [
        len,
        lambda d: d["a"],
        lambda d: d.copy()["a"],
        lambda d: 1 if d else 2,
        lambda d: (lambda a, b: a - b)(**d),
    ],
)
def test_order_that_was_not_used(program, use):
    p = program(lambda x, d: x + use(d), {"a": 1, "b": 2})
    p.ignores({"b": 2, "a": 1})


def test_keys_that_were_not_used(program):
    d = collections.OrderedDict(a=1, b=2)
    p = program(lambda x: x + d["a"])
    d.move_to_end("a")
    d["c"] = 3
    p.ignores()


def leaf():
    return torch.ones(2, requires_grad=True)


def retaining():
    y = leaf() * 1
    y.retain_grad()
    return y


FACTS = {
    "is_leaf": (lambda y: y.is_leaf, leaf, lambda: leaf() * 1),
    "is_leaf_of_itself": (lambda y: y.contiguous().is_leaf, lambda: leaf() * 1, leaf),
    "grad_fn": (lambda y: y.grad_fn is None, leaf, lambda: leaf() * 1),
    "retains_grad": (lambda y: y.retains_grad, lambda: leaf() * 1, retaining),
    "output_nr": (lambda y: y.output_nr, lambda: leaf().unbind()[0], lambda: leaf().unbind()[1]),
    "base": (lambda y: y._base is None, lambda: torch.ones(2), lambda: torch.ones(3)[:2]),
    "is_view": (lambda y: y._is_view(), lambda: torch.ones(2), lambda: torch.ones(3)[:2]),
    "offset": (lambda y: y.storage_offset(), lambda: torch.ones(2), lambda: torch.ones(3)[1:]),
    "offset_of_a_view": (
        lambda y: y[1:].storage_offset(),
        lambda: torch.ones(2),
        lambda: torch.ones(3)[1:],
    ),
    "base_size": (lambda y: len(y._base), lambda: torch.ones(3)[:2], lambda: torch.ones(4)[:2]),
    "storage_size": (
        lambda y: y.untyped_storage().size(),
        lambda: torch.ones(2),
        lambda: torch.ones(3)[:2],
    ),
    "shared": (
        lambda y: y.is_shared(),
        lambda: torch.ones(2),
        lambda: torch.ones(2).share_memory_(),
    ),
}


@pytest.mark.filterwarnings("ignore:The .grad attribute")
@pytest.mark.parametrize(("read", "first", "second"), FACTS.values(), ids=FACTS)
def test_fact_about_a_tensor(program, read, first, second):
    p = program(lambda x, y: x * (2 if read(y) else 3) + read(y), first())
    p.ignores(first())
    p.follows(second())


@pytest.mark.filterwarnings("ignore:The .grad attribute")
@pytest.mark.parametrize("fact", ["is_leaf", "is_view", "offset"])
def test_fact_that_was_not_read(program, fact):
    _, first, second = FACTS[fact]
    p = program(lambda x, y: x * y, first())
    p.ignores(second())


def test_tensor_changes_inside_an_unchanged_dict(program):
    m = nn.Linear(2, 2)
    p = program(lambda x: x.to(m.bias.dtype) * m.bias.shape[0])
    m.bias.data = torch.ones(3)
    p.follows()


def test_key_that_cannot_be_hashed(program):
    def read(x, d):
        try:
            return x + d[[1]]
        except TypeError:
            return x

    program(read, {"a": 1}).ignores({"b": 2})


def test_input_stops_being_a_leaf_in_the_graph(program):
    def scale(x, w):
        x.mul_(w)
        return x + x.is_leaf

    program(scale, leaf()).ignores(leaf())
    assert guardjit.stats()["entries"] == 1


def test_base_that_is_only_tested_for_none(program):
    p = program(lambda x, v: x + v if v._base is not None else x, torch.ones(3)[:2])
    p.ignores(torch.ones(4)[:2])
    p.follows(torch.ones(2))


def test_base_of_a_symbolic_size(program):
    p = program(lambda x, v: x + v._base.shape[0], torch.ones(5)[1:], dynamic=True)
    before = frames_compiled()
    p.follows(torch.ones(7)[1:])
    assert frames_compiled() == before
    p.follows(torch.ones(9)[1:7])


@pytest.mark.parametrize("divisor", [1, 1.0, 1.5])
def test_branch_on_the_remainder_of_a_changing_float(program, divisor):
    p = program(lambda x, k: x + 1 if k % divisor < 0.2 else x - 1, 0.5)
    for k in (0.1, 0.6, 3.125, 2.5):
        p.follows(k)
