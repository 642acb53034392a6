"""The shortcuts of native code agree with Python, whatever form objects have."""

import collections
import copy
import gc
import random
import sys
import weakref

import pytest
import torch
from call_support import python_files_of

import guardjit
from guardjit import _C

# A list of this many like objects is checked by a loop, which has the shortcuts inline.
MANY = 40


def entry_of(items, guard):
    builder = _C.Builder({"items": items}, ("items",))
    for index in range(len(items)):
        guard(builder, builder.local("items").stored_item(index))
    entry = builder.finish([])
    guardjit.wait()
    assert entry.is_native
    return entry


def passes(entry, items):
    # The first run may only prepare a shortcut for the second.
    stops = {entry.failing_instruction({"items": items}, i) for i in (False, False, True, False)}
    assert len(stops) == 1
    return stops == {None}


def holds(test, items):
    try:
        return all(map(test, items))
    except (AttributeError, KeyError, IndexError, TypeError):
        return False


def fuzz(make, guard, test, changes, count):
    """`make` takes a new class. Each change is a function of an item, and may return another."""
    rng, verdicts = random.Random(0), set()
    for first in changes:
        cls = type("Item", (), {})
        items = [make(cls) for _ in range(count)]
        entry = entry_of(items, guard)
        for change in [first, *rng.choices(changes, k=3)]:
            assert passes(entry, items) == holds(test, items)
            at = rng.randrange(count)
            try:
                other = change(items[at])
            except (AttributeError, KeyError, IndexError, TypeError):
                continue
            items[at] = items[at] if other is None else other
            verdicts.add(verdict := passes(entry, items))
            assert verdict == holds(test, items)
    assert verdicts == {False, True}


def instance(cls):
    item = cls()
    item.before, item.k = 0, 1
    return item


def reordered(item):
    other = type("Other", (), {})()
    other.k, other.before = 1, 0
    return other


def sibling_gets(name):
    return lambda item: setattr(type(item)(), name, 2)


def hidden_by_class(item):
    type(item).k = property(lambda self: self.missing)


INSTANCE_CHANGES = [
    copy.copy,
    reordered,
    sibling_gets("absent"),
    sibling_gets("new"),
    hidden_by_class,
    lambda item: instance(type(item)),
    lambda item: type(item)(),
    lambda item: setattr(item, "k", 2),
    lambda item: setattr(item, "absent", 1),
    lambda item: setattr(type(item), "absent", 1),
    lambda item: delattr(item, "k"),
    lambda item: delattr(item, "before"),
    lambda item: setattr(item, "__dict__", {"k": 1}),
    lambda item: setattr(item, "__dict__", {"k": 1, "absent": 1}),
    lambda item: vars(item).update({f"more{i}": i for i in range(40)}),
    lambda item: vars(item).update({3: 4}),
    lambda item: vars(item).clear(),
    lambda item: 5,
]


@pytest.fixture(params=[1, MANY])
def count(request):
    return request.param


def test_attributes(count):
    def guard(builder, item):
        builder.equals(item.attr("k"), 1)
        builder.has_attr(item, "absent", False)

    test = lambda item: item.k == 1 and not hasattr(item, "absent")
    fuzz(instance, guard, test, INSTANCE_CHANGES, count)


class Everything(dict):
    __contains__ = __getitem__ = lambda *_: True


def test_what_a_module_lacks(count):
    def make(cls):
        return type("Layer", (torch.nn.Module,), {})()

    changes = [
        copy.copy,
        lambda m: setattr(m, "other", torch.nn.ReLU()),
        lambda m: setattr(m, "absent", 1),
        lambda m: setattr(m, "absent", torch.nn.ReLU()),
        lambda m: m.register_parameter("absent", None),
        lambda m: m.register_buffer("absent", None),
        lambda m: vars(m).update(_buffers=Everything()),
        lambda m: vars(m).__delitem__("_parameters"),
        lambda m: setattr(type(m), "absent", 1),
        lambda m: setattr(type(m), "__getattr__", lambda *_: 1),
    ]
    guard = lambda builder, item: builder.has_attr(item, "absent", False)
    fuzz(make, guard, lambda m: not hasattr(m, "absent"), changes, count)

    items = [make(None)]
    entry = entry_of(items, guard)
    assert python_files_of(lambda: entry.failing_instruction({"items": items}, False)) == [__file__]
    assert all(entry.check({"items": items}) for _ in range(8))
    items[0].absent = torch.nn.ReLU()
    assert not entry.check({"items": items})


def test_instance_dicts(count):
    def guard(builder, item):
        builder.equals(item.instance_dict().dict_item("k"), 1)
        builder.has_key(item.instance_dict(), "absent", False)

    test = lambda item: vars(item)["k"] == 1 and "absent" not in vars(item)
    fuzz(instance, guard, test, INSTANCE_CHANGES, count)


def test_class_dicts(count):
    def guard(builder, item):
        builder.has_key(item.type().type_dict(), "absent", False)

    fuzz(instance, guard, lambda item: "absent" not in vars(type(item)), INSTANCE_CHANGES, count)


def test_tensors(count):
    def guard(builder, item):
        builder.lacks_own(item, ("absent", "sum"))
        builder.has_attr(item, "marked", False)
        keys = _C.effective_keys(torch._C._dispatch_keys(torch.ones(1)).raw_repr())
        assert builder.tensor(item, torch.ones(1), torch.Tensor, keys, False, [1], [1], 0)

    def view_of_later_leaf(_):
        base = torch.ones(1)
        view = base[:]
        base.requires_grad_()
        return view

    changes = [
        *(
            lambda t, name=name: setattr(t, name, 1)
            for name in ("absent", "marked", "sum", "other")
        ),
        lambda t: setattr(t, "__dict__", {"sum": 1}),
        lambda t: torch.ones(1),
        lambda t: torch.ones(2)[:1],
        lambda t: t.requires_grad_(),
        lambda t: torch.ones(1, requires_grad=True).requires_grad_(False),
        lambda t: torch.ones(1, requires_grad=True) + 1,
        view_of_later_leaf,
    ]
    test = lambda t: not t.requires_grad and vars(t).keys().isdisjoint(["absent", "marked", "sum"])
    fuzz(lambda _: torch.ones(1), guard, test, changes, count)


def with_gap(d):
    d = {"gone": 0, **d}
    del d["gone"]
    return d


def test_dicts(count):
    def guard(builder, item):
        builder.equals(item.dict_item("k"), 1)
        builder.equals(item.key_at(1), "k")
        builder.equals(item.value_at(0), 0.5)
        builder.has_key(item.dict_item("empty"), "absent", False)
        builder.length_is(item, 3)

    def test(d):
        is_alike = len(d) == 3 and [*d][1] == "k" and next(iter(d.values())) == 0.5
        return is_alike and d["k"] == 1 and "absent" not in dict.keys(d["empty"])

    changes = [
        dict,
        with_gap,
        collections.OrderedDict,
        lambda d: dict(reversed(d.items())),
        lambda d: {7: 0.5, "k": 1, "empty": {}},
        lambda d: d.update(k=d.pop("k")),
        lambda d: d.update(k=2),
        lambda d: d.update(first=1.5),
        lambda d: d.update(empty=[]),
        lambda d: d["empty"].update(other=1),
        lambda d: d["empty"].update(absent=1),
        lambda d: d.clear(),
        lambda d: [1, 2, 3],
    ]
    fuzz(lambda _: {"first": 0.5, "k": 1, "empty": {}}, guard, test, changes, count)


@pytest.mark.parametrize("form", [dict, with_gap])
@pytest.mark.parametrize("size", [0, 16, 17, 49])
def test_every_one_of_many_keys_counts(form, size):
    make = lambda keys: [form(dict.fromkeys(keys))]
    keys = [f"k{i}" for i in range(size)]
    entry = entry_of(make(keys), lambda builder, item: builder.keys_are(item, keys))
    assert passes(entry, make(f"k{i}" for i in range(size)))
    assert not passes(entry, make([*keys, "more"]))
    for at in range(size):
        assert not passes(entry, make([*keys[:at], "other", *keys[at + 1 :]]))


def test_dicts_with_gaps_inside_one_another():
    sizes = [1, 3, 5, 3]
    make = lambda: with_gap({n: with_gap(dict.fromkeys(range(k))) for n, k in enumerate(sizes)})

    def guard(builder, item):
        for n, size in enumerate(sizes):
            builder.equals(item.key_at(n), n)
            builder.keys_are(item.value_at(n), range(size))

    entry, other = entry_of([make()], guard), make()
    assert passes(entry, [other])
    other[1] = other.pop(1)
    assert not passes(entry, [other])


@pytest.mark.parametrize("number", [0, -7, 2**30 - 1, -(2**30), 2**40])
def test_sequences_and_ints(count, number):
    def guard(builder, item):
        builder.equals(item.stored_item(1), number)

    others = [number, -number, number + 1, number + 2**30, number + 2**64, float(number), False]
    changes = [tuple, lambda s: s[:1], lambda s: (), lambda s: {1: number}]
    changes += [lambda s, n=n: [0, n] for n in others]
    test = lambda s: type(s) is not dict and type(s[1]) is int and s[1] == number
    fuzz(lambda _: [0, number], guard, test, changes, count)


def test_functions(count):
    def make(_):
        return lambda a=1: a

    code = make(None).__code__

    def guard(builder, item):
        builder.is_(item.attr("__code__"), code)
        builder.is_(item.attr("__globals__"), globals())
        builder.is_(item.attr("__closure__"), None)
        builder.is_(item.attr("__kwdefaults__"), None)
        builder.equals(item.attr("__defaults__"), (1,))

    changes = [
        make,
        lambda f: f.__get__(1),
        lambda f: type(f)(code, {}, argdefs=(1,)),
        lambda f: setattr(f, "__code__", code.replace(co_name="other")),
        lambda f: setattr(f, "__defaults__", None),
        lambda f: setattr(f, "__kwdefaults__", {}),
        lambda f: print,
    ]
    fields = lambda f: (f.__code__, id(f.__globals__), f.__kwdefaults__, f.__defaults__)
    fuzz(make, guard, lambda f: fields(f) == fields(make(None)), changes, count)


def test_an_entry_keeps_no_class_alive_and_frees_its_keys():
    name = sys.intern("".join(["only ", "here"]))
    before = sys.getrefcount(name)
    item = instance(type("Item", (), {}))
    setattr(item, name, 1)
    entry = entry_of([item], lambda builder, item: builder.equals(item.attr("k"), 1))
    cls = weakref.ref(type(item))
    del item
    gc.collect()
    assert cls() is None
    assert passes(entry, [reordered(None)])
    del entry
    sys._clear_type_cache()
    assert sys.getrefcount(name) == before
