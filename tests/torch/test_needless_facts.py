"""Facts that a trace did not depend on are not guarded, and are again once they could show."""

import functools
from collections import OrderedDict

import pytest
import torch
from stale_support import ENGINES
from twins import NAMES, Twins, assert_alike, program

X = torch.tensor([1.0, -2.0])


@pytest.fixture(params=ENGINES)
def twins(request):
    return functools.partial(Twins, request.param)


@pytest.fixture(autouse=True)
def no_limit():
    with torch._dynamo.config.patch(recompile_limit=64):
        yield


# The other keys of a dict.

DICTS = [{"b": 1}, {}, {"a": 1}, {"c": 1}, {"c": 1, "b": 1}, {"b": 1, "c": 1, "a": 1}, {True: 1}]


@pytest.mark.parametrize("kind", [dict, OrderedDict])
@pytest.mark.parametrize(
    "body",
    [
        "d['a'] = x + 1; d['b'] = x * 2; d['a'] = x - 1; None",
        "d[1] = x + 1; d['a', 2] = None; d[1] * 2, 1 in d, d.get(('a', 2), 5)",
        "d.update({'a': x + 1}, b=2); d.setdefault('b', 7)",
        "d['a'] = 2; x + 1, d",
    ],
)
def test_a_write_serves_dicts_with_any_keys(twins, kind, body):
    both = twins(program("d, x", body), "eager")
    for items in DICTS:
        both.check(lambda items=items: (kind(items), X))
    assert both.traces == 1


def test_a_write_to_a_global_dict_keeps_its_other_items(twins):
    both = twins(program("x", "SEEN['a'] = x + 1; SEEN['b'] = 2; x"), "eager")
    for items in DICTS:
        NAMES["SEEN"] = dict(items)
        both.compiled(X)
        assert_alike(NAMES["SEEN"], {**items, "a": X + 1, "b": 2})
    assert both.traces == 1


def test_only_the_keys_that_are_read_are_guarded(twins):
    both = twins(program("d, x", "d['a'] = x + 1; d.setdefault('b', 2) + d.get('e', 3)"), "eager")
    for items in DICTS:
        both.check(lambda items=items: (dict(items), X))
    assert both.traces == 2


@pytest.mark.parametrize(
    "read",
    [
        *("len(d)", "list(d)", "bool(d)", "'b' in d", "d.get('c')", "d['b']", "{**d}"),
        *("d.copy()", "str(list(reversed(d)))", "d == {'a': 2, 'b': 1}", "d.pop('a', 0)"),
        *("d.pop('b', 0)", "d.popitem()", "d.clear()", "d.update(e)", "e | d", "set(d) == {'a'}"),
        *("d.__delitem__('b')", "1.0 in d", "torch.int8 in d", "x.size(0) in d"),
        *("tree_map(max, {'a': 0, 'b': 0}, d)", "collections.defaultdict(int, z=1).__ror__(d)"),
    ],
)
@pytest.mark.parametrize("body", ["d['a'] = 2; x + 1, {}", "r = {}; d['a'] = 2; x + 1, r"])
def test_keys_that_are_read_after_all(read, body):
    both = Twins("enable", program("d, e, x", body.format(read)), "eager", dynamic=True)
    for items in [{"a": 1, "b": 1}, *DICTS, {torch.int8: 1}, {2: 1}]:
        both.check(lambda items=items: (dict(items), {"c": 3}, X))


def test_a_generator_that_uses_the_dict_as_it_is_closed(twins):
    def steps(d):
        try:
            yield 1
        finally:
            d["c"] = d.get("b", 0)

    def function(d, x):
        d["a"] = next(steps(d))
        return x + 1

    both = twins(function, "eager")
    for items in ({"b": 1}, {}, {"b": 2, "e": 1}):
        both.compiled(d := dict(items), X)
        assert d == {**items, "a": 1, "c": items.get("b", 0)}


def test_a_written_dict_that_is_also_another_input(twins):
    both = twins(program("d, e, x", "d['a'] = x + 1; e.get('a')"), "eager")
    both.check(lambda: ({}, {}, X))
    both.check(lambda: (*[{}] * 2, X))


def test_writes_by_item_and_by_attribute_keep_their_order(twins):
    class Box:
        def __repr__(self):
            return "box"

    def make(**attributes):
        vars(box := Box()).update(attributes)
        return vars(box), box, X

    both = twins(program("d, box, x", "d['a'] = 1; box.b = x + 1; d['c'] = 3; None"), "eager")
    both.check(lambda: make(c=0, b=0, a=0))
    both.check(make)
