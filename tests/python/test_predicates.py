"""Each predicate passes what it should and nothing else, also after changes in place."""

import collections
import dataclasses
import decimal
import enum
import gc
import math
import os
import types
import weakref

import numpy as np
import pytest
from launchers import X, Y, assert_separates, guarded, heat

from guardjit import CodeCache, Guard, GuardsSet, ShapeExpr, Source, TraceError, TracingContext
from guardjit import guards as g

Pair = collections.namedtuple("Pair", "a b")
Ns = types.SimpleNamespace
Colour = enum.IntEnum("Colour", "RED BLUE")


@dataclasses.dataclass
class Config:
    block: int
    stages: list
    note: str = dataclasses.field(default="", compare=False)


class Hashable:
    """It is mutable and has a hash, as the configurations of kernel compilers do."""

    def __init__(self, size, function=None):
        self.size, self.function = size, function

    def __eq__(self, other):
        return (self.size, self.function) == (other.size, other.function)

    def __hash__(self):
        return hash(self.size)

    def method(self):
        pass


class Lying(dict):
    def __contains__(self, key):
        return True

    def __len__(self):
        return 7


class Plain:
    pass


ONE, OTHER = Plain(), Plain()
OD = collections.OrderedDict
f32 = np.float32

# An expected value, those that equal it, and those that do not.
EQUALITIES = [
    (1, [], [True, 1.0, 2, Colour.RED, np.int64(1), None]),
    (1 << 70, [2**70], [1 << 71, 0]),
    (0.0, [], [-0.0, 0, math.nan]),
    (math.nan, [float("nan")], [0.0, f32("nan")]),
    (True, [], [1, False, np.True_]),
    (None, [], [0, False]),
    ("ab", ["".join("ab")], ["a", b"ab"]),
    ((1, (2.0, "c")), [(1, (2.0, "c"))], [(1, (2, "c")), [1, (2.0, "c")], (1,)]),
    ((math.nan, ONE), [(float("nan"), ONE)], [(math.nan, OTHER), (math.nan, ONE, 1)]),
    ({1, 2}, [{2, 1}], [{1}, {1, 2.0}, frozenset({1, 2})]),
    ({"a": [1]}, [{"a": [1]}], [{"a": [True]}, {"b": [1]}, {"a": [1], "b": 2}, {}, OD(a=[1])]),
    ({}, [{}], [{1: 2}, []]),
    ({(1, 2): 3, int: 4}, [], [{(1, 2): 3, str: 4}, {(1, 2.0): 3, int: 4}]),
    (OD(a=1, b=2), [OD(a=1, b=2)], [OD(b=2, a=1), OD(a=True, b=2)]),
    (Pair(1, 2), [Pair(1, 2)], [(1, 2), Pair(1, 2.0)]),
    (Config(1, [2]), [Config(1, [2], "other")], [Config(1, [3]), Config(True, [2])]),
    (Ns(a=1), [Ns(a=1)], [Ns(a=1.0), Ns(a=1, b=2)]),
    (slice(1, None), [slice(1, None)], [slice(1.0, None), slice(1, 2)]),
    (Hashable(1, heat), [Hashable(1, heat)], [Hashable(2, heat), Hashable(1, guarded)]),
    (Hashable(1).method, [], [Hashable(2).method, heat]),
    (Colour.RED, [], [1, Colour.BLUE]),
    (ONE, [], [OTHER]),
    (int, [], [float, 0]),
    (f32(0), [f32(0)], [f32(-0.0), np.float64(0), 0.0]),
    (np.int64(3), [np.int64(3)], [np.int64(4), np.int32(3), 3]),
    (np.dtype("U3"), [np.dtype("U3")], [np.dtype("U4"), "U3"]),
    (decimal.Decimal(2), [decimal.Decimal(2)], [decimal.Decimal(3), 2]),
]


@pytest.mark.parametrize(("value", "equal", "unequal"), EQUALITIES, ids=lambda v: type(v).__name__)
def test_equals(value, equal, unequal):
    assert_separates(guarded((X, g.Equals(value)), x=value), [value, *equal], unequal)


# A guard, values that pass it, and values that fail.
CASES = [
    ((X, g.TypeIs(int)), [1, 2], [True, 1.0]),
    ((X.type(), g.IdIs(Plain)), [ONE, OTHER], [Ns()]),
    ((X, g.IdIs(ONE)), [ONE], [OTHER, None]),
    ((X, g.IsNone()), [None], [0]),
    ((X, g.IsNone(False)), [0, ONE], [None]),
    ((X, g.IsAlive()), [weakref.ref(ONE), weakref.ref(OTHER)], [weakref.ref(Plain()), 1]),
    ((X.referent(), g.IdIs(ONE)), [weakref.ref(ONE)], [weakref.ref(OTHER)]),
    ((X, g.LengthIs(2)), [[1, 2], (3, 4)], [[1], 2]),
    ((X, g.LengthIs(0)), [{}], [{1: 2}, Lying()]),
    ((X, g.LengthIs(7)), [Lying(), range(7)], [{}]),
    ((X, g.LengthIs(2)), [np.zeros((2, 3))], [np.zeros((3, 2)), np.zeros(())]),
    ((X, g.HasAttr("a")), [Ns(a=1), Pair(1, 2)], [Ns()]),
    ((X, g.HasAttr("a", False)), [Ns(), 1], [Ns(a=None)]),
    ((X, g.HasKey("a")), [{"a": 1}], [{}, []]),
    ((X, g.HasKey("a", False)), [{}, {"b": 1}], [{"a": 1}, Lying()]),
    ((X, g.HasKey(ONE)), [{ONE}, Lying()], [{OTHER}, 1]),
    ((X, g.KeysAre("ab")), [{"a": 1, "b": 2}], [{"b": 1, "a": 2}, {"a": 1}, dict.fromkeys("abc")]),
    ((X, g.KeysAre([1])), [{1: 0}], [{True: 0}, {1.0: 0}]),
    ((X, g.KeysAre("ab")), [OD(a=1, b=2)], [OD(b=1, a=2)]),
    ((X.key_at(0), g.Equals("a")), [{"a": 1}], [{"b": 1, "a": 1}, {}]),
    ((X.value_at(-1), g.Equals(2)), [OD(a=1, b=2), {"c": 2}], [OD(b=2, a=1)]),
    ((X.item(-1).attr("a"), g.Equals(1)), [[0, Ns(a=1)], (Ns(a=1),)], [[Ns(a=1), 0], []]),
    ((X.item(0).item(X.item(1)), g.Equals(5)), [([5, 6], 0), ([6, 5], 1)], [([5, 6], 1)]),
    ((X, g.HostCheck(lambda v: 1 / v > 0.4)), [1, 2.0], [3, 0, "raises"]),
    ((X.item(0), g.DuplicateInputs(X.item(1))), [(ONE, ONE), (OTHER, OTHER)], [(ONE, OTHER)]),
    ((X.item(0), g.NoAliasing([X.item(1)])), [(ONE, OTHER)], [(ONE, ONE)]),
    (X % 16 == 0, [32, 0, -16], [33, -1, 32.0, True, "32"]),
    (X % 16 == 0, [np.int64(32), np.uint8(16)], [np.int64(33), None]),
    (X % 16 == 0, [1 << 80, 16], [(1 << 80) + 1]),
    (X < 1 << 64, [1, (1 << 64) - 1], [1 << 64]),
    ((X > 0) & ~(X > 9) | (X == -1), [1, 9, -1], [0, 10, -2]),
    (np.int64(2) * abs(X) > 1.5, [0.8, -1.0], [0.7, math.nan]),
    (ShapeExpr(X.item(0)) == X.item(1), [(1, 1), (2, 2)], [(1, 2)]),
    (ShapeExpr(X), [True], [False, 1]),
]


@pytest.mark.parametrize(("guard", "passing", "failing"), CASES, ids=lambda each: str(each)[:40])
def test_predicate(guard, passing, failing):
    assert_separates(guarded(guard, x=passing[0]), passing, failing)


@pytest.mark.parametrize(
    ("make", "change"),
    [
        (lambda: [1, [2]], lambda value: value[1].append(3)),
        (lambda: {"a": {1}}, lambda value: value["a"].add(2)),
        (lambda: {"a": 1}, lambda value: value.update(a=2)),
        (lambda: OD(a=1, b=1), lambda value: value.move_to_end("a")),
        (lambda: Config(1, [2]), lambda value: value.stages.clear()),
        (lambda: Config(1, [2]), lambda value: setattr(value, "block", 2)),
        (lambda: (Hashable(1),), lambda value: setattr(value[0], "size", 2)),
        (lambda: bytearray(b"a"), lambda value: value.append(0)),
    ],
)
def test_equals_sees_a_change_in_place(make, change):
    value = make()
    cache = guarded((X, g.Equals(value)), x=value)
    heat(cache, value)
    change(value)
    assert not cache(value) and cache(make())


SCALE = 2


def test_globals_closures_and_state(monkeypatch):
    offset = 1

    def build(trace, x):
        trace.add_guard(Source.global_("SCALE"), g.Equals(SCALE))
        trace.add_guard(Source.local("offset"), g.Equals(offset))
        trace.add_guard(Source.state(lambda: os.getenv("SIGN")), g.StateIs(os.getenv("SIGN")))
        result = (SCALE + offset) * int(os.getenv("SIGN", 1))
        return lambda x: result

    cache = CodeCache(build)
    heat(cache, 0)
    monkeypatch.setitem(globals(), "SCALE", 5)
    assert cache.explain(0).causes == ["SCALE: 2 -> 5"] and cache(0) == 6
    offset = 2
    assert cache.explain(0).causes == ["offset: 1 -> 2"] and cache(0) == 7
    monkeypatch.setenv("SIGN", "-1")
    assert cache(0) == -7 and cache.stats()["compiles"] == 4


def test_what_is_deep_in_an_object_is_watched():
    model = Plain()
    model.layers = [Ns(options={"size": size}) for size in range(100)]
    sizes = [X.attr("layers").item(i).attr("options").item("size") for i in range(100)]
    cache = guarded(*((size, g.Equals(i)) for i, size in enumerate(sizes)), x=model)
    heat(cache, model)
    assert cache.stats()["fast_paths"] == 1
    model.layers[57].options["size"] = 0
    assert not cache(model)
    assert cache.explain(model).causes == ["x.layers[57].options['size']: 57 -> 0"]


@pytest.mark.parametrize("predicate", [g.IdIs, g.Equals, lambda value: g.TypeIs(type(value))])
def test_an_object_at_a_dead_ones_address_misses(predicate):
    def build(trace, x):
        trace.add_guard(X, predicate(x))
        tag = x.tag
        return lambda x: tag

    cache = CodeCache(build, recompile_limit=1)
    for tag in range(10):
        value = type("Made", (), {"tag": tag})()
        assert cache(value) == tag == cache(value)
        dead = weakref.ref(type(value))
        del value
        gc.collect(), gc.collect()
        assert not dead()
    assert cache.stats()["compiles"] == 10 and cache.stats()["entries"] == 0


@pytest.mark.parametrize(
    ("guard", "value", "message"),
    [
        ((X, g.Equals(2)), 1, r"fails on the call that made it(.|\n)*launchers.py:\d+"),
        (X > 5, 1, r"launchers.py:\d+: cannot guard \(L\['x'\] > 5\): it is false"),
        ((Source.local("z"), g.IsNone()), 1, "no variable 'z', only: x, y"),
        ((X.attr("nope"), g.IsNone()), 1, r"L\['x'\].nope cannot be reached"),
        (X & 15 == 0, 16, "take only conditions"),
        (X % 16, 1, "is a number, and no condition"),
        (X > 0, "a", "expected a number, not a str"),
        (1 // X > 0, 0, "has no value in this call"),
        (X.size(3) > 0, np.zeros(2), "cannot be reached"),
    ],
)
def test_bad_guard(guard, value, message):
    with pytest.raises(TraceError, match=message):
        guarded(guard, x=value)


def test_misuse_is_refused_where_it_is_written():
    cyclic = []
    cyclic.append(cyclic)
    with pytest.raises(TraceError, match="cyclic"):
        guarded((X, g.Equals(cyclic)), x=cyclic)
    for misuse, message in [
        (lambda: 0 < X < 8, "Combine conditions"),
        (lambda: GuardsSet().add(X == Y), r"ShapeExpr\(a\) == b"),
        (lambda: GuardsSet().add(X, 3), "needs a predicate"),
        (lambda: GuardsSet().add(X), "needs a predicate"),
        (lambda: GuardsSet().add("x", g.IsNone()), "takes a Source"),
        (lambda: g.Equals([np.zeros(2)]), "holds an array"),
        (lambda: g.TypeIs(3), "needs a class"),
    ]:
        with pytest.raises(TypeError, match=message):
            misuse()


def test_guards_set():
    guards = GuardsSet()
    assert guards.add(X.attr("a"), g.Equals(1000)) and guards.add(X.size(0) > 1)
    assert not guards.add(Source.local("x").attr("a"), g.Equals(int("1000")))
    assert not guards.add(X.size(0) > 1)
    before, copy = guards.checkpoint(), GuardsSet(guards)
    assert guards.add(X.attr("a"), g.Equals(1000.0)) and guards.add(X.size(0) > 1.0)
    assert guards.add(Guard(Y, g.IdIs([]))) and guards.add(Guard(Y, g.IdIs([])))
    assert len(guards - copy) == 4 and len(guards.on(Y)) == 2
    assert guards.remove_from(X) == 2 and Guard(X.attr("a"), g.Equals(1000)) not in guards
    guards.restore(before)
    assert guards == copy and next(iter(guards)).text() == "L['x'].a: Equals(value=1000)"


def test_the_context_is_ambient_and_ends_with_its_build():
    traces = []

    def build(trace, x):
        traces.append(TracingContext.get())
        TracingContext.get().add_guard(X, g.Equals(x))
        return str

    cache = CodeCache(build)
    assert [cache(1), cache(2), cache(1)] == ["1", "2", "1"] and len(traces) == 2
    assert TracingContext.try_get() is None
    with pytest.raises(TraceError, match="would not be checked"):
        traces[0].add_guard(X, g.IsNone())
