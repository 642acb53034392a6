"""Builtin containers, text and exceptions, where Dynamo's trace is wrong from the start."""

import collections
import dataclasses
import types

import pytest
import torch
from stale_support import since

from guardjit._compat.support import TORCH

pytest_plugins = ["stale_support"]


def test_bound_of_a_deque(program):
    p = program(lambda x, d: x * (d.maxlen or 9), collections.deque([1], 2), fullgraph=True)
    p.follows(collections.deque([1], 3))
    p.follows(collections.deque([1]))


def test_bounded_deque_drops_items(program):
    def function(x, d):
        d.append(4)
        return x * sum(d), d.copy(), d * 2

    def reset():
        for d in queues:
            d.clear()
            d.extend([1, 2])

    queues = [collections.deque(maxlen=n) for n in (None, 2)]
    p = program(function, queues[0], reset=reset, fullgraph=True)
    p.follows(queues[1])
    reset()
    p.compiled(torch.ones(2), queues[1])
    assert list(queues[1]) == [2, 4]


def test_bound_that_was_not_used(program):
    p = program(lambda x, d: x * d[0] * len(d), collections.deque([2], 2))
    # In 2.11 each method reads the bound, and from 2.16 on stock guards every bound.
    p.ignores(collections.deque([2], 3 if (2, 12) <= TORCH < (2, 16) else 2))


VALUES = {
    "tuple": lambda: tuple(range(2)),
    "tuple of tensors": lambda ones=torch.ones(1): tuple([ones]),  # noqa: B008, C409
    "size": lambda: torch.Size([2]),
    "frozenset": lambda: frozenset([2]),
    "range": lambda: range(2),
    "string": lambda: "-".join("ab"),
}


@pytest.mark.parametrize("make", VALUES.values(), ids=VALUES)
def test_identity_of_equal_values(program, make):
    one = make()
    p = program(lambda x, a, b: x + (a is b) - 3 * (a is not b), one, one, fullgraph=True)
    p.follows(one, make())
    p.ignores(make(), make())
    p.follows(one, one)


def test_identity_of_a_default(program):
    default = (1, 2)

    def scale(size=default):
        return 2 if size is default else 3

    program(lambda x: x * scale() * scale(tuple(range(1, 3))), fullgraph=True).ignores()


def test_identity_of_a_literal(program):
    def pair():
        return (1, 2)

    p = program(lambda x, t: x + (pair() is pair()) + 2 * (t is pair()), pair(), fullgraph=True)
    p.follows(tuple(range(1, 3)))
    p.follows(pair())


def test_copies_of_a_tuple_are_the_tuple(program):
    def function(x, t):
        return x + 1, [c is t for c in (tuple(t), t[:], t + (), t * 1, t[:1], (*t,))]  # noqa: RUF005

    program(function, (1, 2), fullgraph=True).ignores()


STORED_ORDER = {
    "keys": lambda d: list(dict.keys(d)),
    "values": lambda d: list(dict.values(d)),
    "items": lambda d: list(dict.items(d)),
    "iter": lambda d: list(dict.__iter__(d)),
    "reversed": lambda d: list(dict.__reversed__(d)),
    "copy": lambda d: dict.copy(d),
    "own order": lambda d: list(collections.OrderedDict.keys(d)),
}


@pytest.mark.parametrize("read", STORED_ORDER.values(), ids=STORED_ORDER)
@pytest.mark.parametrize(
    "cls", [collections.OrderedDict, type("Sub", (collections.OrderedDict,), {})]
)
def test_dict_methods_on_an_ordered_dict(program, read, cls):
    moved = cls(a=1, b=2, c=3)
    moved.move_to_end("a")
    p = program(lambda x, d: (x + 1, read(d), list(d)), moved, fullgraph=True)
    p.follows(cls(a=1, b=2, c=3))


def test_dict_keys_after_a_move_in_the_trace(program):
    def function(x):
        d = collections.OrderedDict(a=1, b=2)
        keys = dict.keys(d)
        d.move_to_end("a")
        d["c"] = 3
        return x + 1, list(keys), list(d)

    program(function, fullgraph=True).ignores()


def test_attribute_keeps_its_place_when_it_is_set(program):
    def function(x):
        pair.b = 3
        return x + 1, list(vars(pair))

    pair = type("Pair", (), {})()
    pair.a, pair.b = 1, 2
    program(function, reset=lambda: setattr(pair, "b", 2), fullgraph=True).ignores()


TRUTHS = {
    "branch": lambda s: 2 if s else 3,
    "bool": lambda s: bool(s),
    "not": lambda s: not s,
    "any": lambda s: any([s]),
}


@pytest.mark.parametrize("truth", TRUTHS.values(), ids=TRUTHS)
@pytest.mark.parametrize("base", [set, frozenset])
def test_truth_of_a_sets_subclass(program, base, truth):
    cls = type("Sub", (base,), {})
    p = program(lambda x, s: x + truth(s), cls([1]), fullgraph=True)
    cls.__len__ = lambda self: 0
    p.follows()
    cls.__bool__ = lambda self: True
    p.follows()


@dataclasses.dataclass
class Point:
    n: object


FORMS = {
    "positional": lambda value: "<{}>".format(value),  # noqa: UP032
    "keyword": lambda value: "<{v!r:>30}>".format(v=value),  # noqa: UP032
    "nested": lambda value: "<{}>".format([value]),  # noqa: UP032
    "builtin": format,
    "literal": lambda value: f"<{value}>",
}


@pytest.mark.parametrize("form", [*FORMS.values(), lambda d: f"{d.items()}"], ids=[*FORMS, "view"])
@pytest.mark.parametrize("is_new", [False, True])
def test_text_of_a_dict_that_changes(program, form, is_new):
    def function(x):
        d = {"t": x} if is_new else table
        d["a"] = x + 1
        text = form(d)
        d["a"].mul_(2)
        d["b"] = 2
        return x + 1, text

    table = {}
    program(function, reset=table.clear).ignores()


@pytest.mark.parametrize("form", [*FORMS.values(), lambda p: f"{p.n:3}"], ids=[*FORMS, "field"])
@pytest.mark.parametrize("is_new", [False, True])
def test_text_of_an_object_that_changes(program, form, is_new):
    def function(x):
        p = Point(0) if is_new else point
        p.n = 1
        text = form(p)
        p.n = 2
        return x + 1, text

    point = Point(0)
    program(function, reset=lambda: setattr(point, "n", 0)).ignores()


def test_text_of_an_object_that_changes_later(program):
    def function(x):
        text = "{}".format(point)  # noqa: UP032
        point.n = 2
        return x + 1, text

    point = Point(0)
    program(function, reset=lambda: setattr(point, "n", 0), fullgraph=True).ignores()


def test_text_of_an_object_whose_tensor_changes(program):
    def function(x):
        text = "{}".format(point)  # noqa: UP032
        point.n.add_(1)
        return x + 1, text

    point = Point(torch.zeros(1))
    program(function, reset=point.n.zero_).ignores()


def test_text_shows_a_changed_part_or_class(program):
    class Holder:
        unit = "m"

        def __str__(self):
            return f"{self.point.n}{Holder.unit}"

    def change_part(x):
        holder.point.n = 2
        return x + 1, "{}".format(holder)  # noqa: UP032

    def change_class(x):
        Holder.unit = "km"
        return x + 1, "{}".format(holder)  # noqa: UP032

    def reset():
        holder.point, Holder.unit = Point(0), "m"

    holder = Holder()
    program(change_part, reset=reset, fullgraph=True).ignores()
    program(change_class, reset=reset).ignores()


def test_text_of_a_named_tuple(program):
    def function(x):
        items = [x]
        text = "{}".format(holder(items))  # noqa: UP032
        items.append(1)
        return x + 1, text

    holder = collections.namedtuple("Holder", "items")
    program(function, fullgraph=True).ignores()


def test_format_with_a_specification(program):
    p = program(lambda x, n: (x + 1, format(n, "04x"), format(x[0], ".2f")), 255, fullgraph=True)
    assert p.compiled(torch.ones(2), 255)[1:] == ("00ff", "1.00")


def test_text_of_an_untouched_object_compiles_once(program):
    point, seen = Point(0), []

    def function(x):
        seen.append(1)
        return x + 1, "{}".format(point)  # noqa: UP032

    p = program(function, reset=seen.clear, fullgraph=True)
    point.n = 1
    p.ignores()


class RefusalError(Exception):
    pass


@since(12, "Dynamo itself crashes")
@pytest.mark.parametrize("cause", [lambda e: None, lambda e: e], ids=["none", "error"])
def test_chain_of_a_users_exception(program, cause):
    def caught(x):
        try:
            try:
                raise KeyError(1)
            except KeyError as first:
                raise RefusalError(2) from cause(first)
        except RefusalError as error:
            return x + 1, error

    def chain(function):
        e = function(torch.ones(2))[1]
        return repr((e, e.__suppress_context__, e.__cause__, e.__context__))

    assert chain(program(caught, fullgraph=True).compiled) == chain(caught)


@torch.compiler.allow_in_graph
def first_value(items):
    return next(iter(items.values())) * 1


@pytest.mark.parametrize(
    "first",
    [
        first_value,
        lambda d: d[next(iter(dict.fromkeys(d)))],
        lambda d: d[next(iter(collections.OrderedDict.fromkeys(d)))],
    ],
    ids=["in_graph", "fromkeys", "ordered_fromkeys"],
)
def test_order_of_a_dict_that_is_passed_on(program, first):
    a, b = torch.ones(2), torch.zeros(2)
    program(lambda x, d: x + first(d), {"a": a, "b": b}).follows({"b": b, "a": a})


def test_keys_of_a_dict_that_a_set_looks_at(program):
    program(lambda x, d: x * {"b"}.isdisjoint(d), {"a": 1}).follows({"a": 1, "b": 2})


def test_attribute_that_a_module_gains(program):
    module = types.ModuleType("settings")
    p = program(lambda x: x * hasattr(module, "flag"))
    module.flag = True
    p.follows()


class Plain:
    def method(self):
        pass

    def other(self):
        pass


def test_comparison_of_bound_methods(program):
    o = Plain()
    p = program(lambda x, m, n: x * (o.method == o.other or m == n), o.method, o.other)
    p.follows(o.method, o.method)


@pytest.mark.parametrize("kind", [dict, collections.OrderedDict])
def test_repr_of_a_dict(program, kind):
    program(lambda x, d: (x + 1, repr(d)), kind(a=1, b=2)).follows(kind(b=2, a=1))


@pytest.mark.parametrize(
    ("name", "show"),
    [
        ("__repr__", repr),
        ("__repr__", lambda o: object.__str__(o)),
        ("__str__", lambda o: o.__str__()),
    ],
    ids=["repr", "slot", "str"],
)
def test_class_gains_a_text(program, name, show):
    class Base:
        def __repr__(self):
            return "base"

    class Derived(Base):
        pass

    p = program(lambda x, o: x * len(show(o)), Derived())
    setattr(Derived, name, lambda _: "derived")
    p.follows()


class Table(dict):
    pass


def test_slot_of_dict_that_is_called_through_a_subclass(program):
    p = program(lambda x, d: x * Table.__len__(d), Table(a=1))
    p.follows(Table(a=1, b=2))
