"""The fast path gives the full check's verdict, whatever is done to a model."""

import collections
import copy
import gc
import os
import random
import sys
import types

import pytest
import torch
from torch import nn
from torch._dynamo import guards as dynamo

import guardjit
from guardjit._compat.support import TORCH

X = torch.ones(2, 3)


class Settings:
    """Read through Python code, as the configurations of Transformers are."""

    aliases = {"depth": "layers"}  # noqa: RUF012
    fallback = "class"

    def __init__(self):
        self.layers, self._mode = "two", "fast"

    def __getattribute__(self, name):
        if name != "aliases" and name in super().__getattribute__("aliases"):
            name = super().__getattribute__("aliases")[name]
        return super().__getattribute__(name)

    @property
    def mode(self):
        return self._mode


class Slotted:
    __slots__ = ("name",)


class Plain:
    pass


Pair = collections.namedtuple("Pair", "left right")


class Parent(nn.Module):
    inherited = "parent"


class Block(Parent):
    def __init__(self):
        super().__init__()
        self.linear, self.act = nn.Linear(3, 3), nn.Tanh()
        self.register_buffer("offset", torch.zeros(3))
        self.settings, self.slotted, self.plain = Settings(), Slotted(), Plain()
        self.slotted.name = self.plain.name = "name"
        self.scale, self.shape, self.flags = 1.5, (1000, 2.5), {"on"}
        self.steps = [1000, 2.5, "text", nn.ReLU()]
        self.ordered = collections.OrderedDict(a=1, b=2)
        self.numbered, self.pair = {1000: "a", -1: "b", -2: "c"}, Pair("left", "right")
        self.queue, self.shown = collections.deque(["a", "b"]), {"k": "shown"}
        self.proxy = types.MappingProxyType(self.shown)
        self.shift = shifter(1000)

    def forward(self, x, k="default"):
        x = self.steps[3](self.act(self.linear(x) + self.offset)) * self.scale + self.shift(x)
        x = x * self.shape[0] * self.shape[1] * self.steps[0] * self.steps[1] * ("on" in self.flags)
        for value in self.ordered.values():
            x = x * 2 + value
        if self.linear.weight.grad is not None or hasattr(self, "extra") or self.training:
            x = x + 1
        settings = self.settings
        texts = settings.depth, settings.mode, settings.fallback, self.inherited, self.steps[2]
        texts += self.numbered[1000], self.numbered[-1], self.pair.right
        texts += self.queue[1], self.proxy["k"]
        return x + len("".join(texts) + self.slotted.name + self.plain.name + k + GLOBAL)


GLOBAL = "global"


def shifter(by):
    return lambda x: x + by


def fresh(value):
    """An equal object at another address, or at the same one if the old object has just died."""
    if isinstance(value, nn.Parameter):
        return nn.Parameter(value.detach().clone())
    if isinstance(value, str):
        return "".join(list(value))
    if isinstance(value, float | int):
        return type(value)(str(value))
    return tuple(map(fresh, value)) if isinstance(value, tuple) else copy.deepcopy(value)


def other(value):
    if isinstance(value, nn.Parameter):
        return nn.Parameter(value.detach().double())
    if isinstance(value, torch.Tensor):
        return value[None].clone()
    if isinstance(value, str | float | int):
        return value + value
    return tuple(map(other, value)) if isinstance(value, tuple) else nn.Identity()


def replace(rng, get, put):
    """Frees each old value first, so that the new one may take its address."""
    saved = fresh(get())
    for make in (rng.choice([fresh, other]), fresh):
        put(None)
        put(make(saved))
        yield


def attribute(owner_of, name):
    def change(rng, block):
        return replace(
            rng, lambda: getattr(owner_of(block), name), lambda v: setattr(owner_of(block), name, v)
        )

    return change


def item(container_of, key):
    def change(rng, block):
        return replace(
            rng, lambda: container_of(block)[key], lambda v: container_of(block).__setitem__(key, v)
        )

    return change


def and_back(do, undo):
    def change(rng, block):
        for step in (do, undo):
            step(block)
            yield

    return change


def swapped(owner_of, name, value):
    """For what must come back as the very same object."""

    def change(rng, block):
        owner = owner_of(block)
        saved = getattr(owner, name)
        for each in (value, saved):
            setattr(owner, name, each)
            yield

    return change


def added(owner_of, name, value):
    return and_back(
        lambda b: setattr(owner_of(b), name, value), lambda b: delattr(owner_of(b), name)
    )


def retyped(dtype):
    return lambda b: setattr(b.linear.weight, "data", b.linear.weight.data.to(dtype))


def tensors_swapped(dtype):
    return lambda b: torch.utils.swap_tensors(b.offset, torch.zeros(3, dtype=dtype))


def dict_replaced(owner_of, **changes):
    return lambda b: setattr(owner_of(b), "__dict__", vars(owner_of(b)) | changes)


def hooked(rng, block):
    with block.act.register_forward_hook(lambda *_: None):
        yield
    yield


def worn_out_class(rng, block):
    """More writes than a class has version tags for."""
    for i in range(1100 if rng.random() < 0.02 else 1):
        Parent.counter = i
        assert block.counter == i
    yield


def switched_on(block):
    block.flags.clear()
    block.flags.add(fresh("on"))


def many_stores(rng, block):
    """After enough of them, a dict stops telling a tripped watch of more."""
    for text in ("b", "a"):
        for _ in range(rng.choice([1, 100])):
            block.numbered[1000] = object()
        block.numbered[1000] = text
        yield


ITSELF = lambda block: block
CHANGES = [
    *(attribute(ITSELF, name) for name in ("scale", "shape", "act", "linear", "offset")),
    *(attribute(lambda b: b.settings, name) for name in ("layers", "_mode")),
    *(attribute(lambda b: b.linear, name) for name in ("weight", "bias")),
    *(item(lambda b: b.steps, index) for index in range(4)),
    attribute(lambda b: b.slotted, "name"),
    attribute(lambda b: b.plain, "name"),
    attribute(lambda b: b.shift.__closure__[0], "cell_contents"),
    attribute(lambda _: Parent, "inherited"),
    attribute(lambda _: Settings, "fallback"),
    attribute(lambda _: Block.forward, "__defaults__"),
    attribute(lambda _: sys.modules[__name__], "GLOBAL"),
    item(lambda b: b.ordered, "a"),
    *(item(lambda b: b.numbered, key) for key in (1000, 1000.0, -1, -2)),
    item(lambda b: b.queue, 1),
    item(lambda b: b.shown, "k"),
    swapped(ITSELF, "pair", Pair("left", "other")),
    swapped(ITSELF, "proxy", types.MappingProxyType({"k": "other"})),
    and_back(lambda b: b.queue.rotate(), lambda b: b.queue.rotate()),
    and_back(lambda b: b.numbered.pop(1000), lambda b: b.numbered.setdefault(1000, "a")),
    and_back(lambda b: b.flags.symmetric_difference_update({"on", "off"}), switched_on),
    many_stores,
    swapped(lambda b: b.act, "__class__", nn.Sigmoid),
    swapped(lambda b: b.shift, "__code__", shifter(0).__code__.replace()),
    swapped(lambda _: Settings, "aliases", {"depth": "_mode"}),
    swapped(lambda _: Settings, "mode", property(lambda self: "other")),
    swapped(lambda _: Block, "__bases__", (nn.Module,)),
    swapped(ITSELF, "training", True),
    swapped(lambda b: b.linear.weight, "grad", torch.ones(3, 3)),
    added(ITSELF, "extra", 1),
    added(ITSELF, "unrelated", 1),
    added(ITSELF, "inherited", "instance"),
    added(lambda _: Block, "extra", 1),
    added(lambda _: Plain, "name", property(lambda self: "property")),
    added(lambda b: b.act, "forward", torch.sin),
    added(lambda b: b.linear.weight, "_has_dynamo_dim_marking", True),
    and_back(retyped(torch.float64), retyped(torch.float32)),
    and_back(tensors_swapped(torch.int32), tensors_swapped(torch.float32)),
    and_back(nn.Module.double, nn.Module.float),
    and_back(lambda b: b.requires_grad_(False), nn.Module.requires_grad_),
    and_back(lambda b: b.offset.unsqueeze_(0), lambda b: b.offset.squeeze_(0)),
    and_back(lambda b: b.linear.weight.data.t_(), lambda b: None),
    and_back(lambda b: b.ordered.move_to_end("a"), lambda b: b.ordered.move_to_end("b")),
    and_back(lambda b: b.flags.clear(), lambda b: b.flags.add("on")),
    and_back(lambda b: b.steps.extend(range(100)), lambda b: b.steps.__delitem__(slice(4, None))),
    and_back(dict_replaced(ITSELF, scale=2.0), dict_replaced(ITSELF, scale=1.5)),
    and_back(
        dict_replaced(lambda b: b.plain, name=""), dict_replaced(lambda b: b.plain, name="name")
    ),
    and_back(lambda b: vars(b.plain).clear(), lambda b: vars(b.plain).update({"name": "name"})),
    hooked,
    worn_out_class,
]


def model():
    return nn.Sequential(*(Block() for _ in range(3))).eval()


def entry_for(f, *args, monkeypatch):
    frames = []
    hook = lambda guards, scope, _: frames.append(guards)
    monkeypatch.setattr(dynamo, "guard_manager_testing_hook_fn", hook)
    guardjit.compile(f, backend="eager", fullgraph=True)(*args)
    return frames[0].entry


def test_fuzzed_changes(monkeypatch):
    """GUARDJIT_FUZZ_STEPS and GUARDJIT_FUZZ_SEED ask for a longer or another run."""
    rng = random.Random(int(os.environ.get("GUARDJIT_FUZZ_SEED", "0")))
    steps = int(os.environ.get("GUARDJIT_FUZZ_STEPS", "10000"))
    models = [model(), model()]
    original = entry_for(lambda m, x: m(x), models[0], X, monkeypatch=monkeypatch)
    seen = collections.Counter()

    def compare(entry, why):
        for m in models:
            scope = {"m": m, "x": X}
            verdict = entry.check(scope)
            assert verdict == (entry.failing_instruction(scope, True) is None), why
        return verdict

    while seen.total() < steps:
        # An entry soon learns to distrust all of this, so most changes meet a new one.
        entry = copy.copy(original)
        for _ in range(rng.choice([1, 1, 4])):
            if rng.random() < 0.05:
                models[-1] = None
                models[-1] = model()
                gc.collect(0)
            for _ in range(4):
                assert compare(entry, "unchanged")
            if rng.random() < 0.002:
                guardjit.wait()
            index = rng.randrange(len(CHANGES))
            was_fast = entry.fast_paths == len(models)
            change = CHANGES[index](rng, rng.choice(models[-1]))
            # Two changes between checks let a freed address come back before anything has looked.
            if rng.random() < 0.2:
                collections.deque(change, 0)
                change = [None]
            for _ in change:
                seen[was_fast, compare(entry, f"change {index}")] += 1
                was_fast = entry.fast_paths == len(models)
    assert seen[True, False] > steps / 10, seen
    assert seen[True, True] > steps / 20, seen


def fast_path_of(entry):
    return entry.listing("ir").partition("; fast path")[2]


def test_accessors_written_in_python_leave_the_fast_path(monkeypatch):
    class Wrapper(nn.Module):
        def __init__(self):
            super().__init__()
            self.inner = model()

        def __getattr__(self, name):
            try:
                return super().__getattr__(name)
            except AttributeError:
                return getattr(self.inner, name)

    m = Wrapper()
    m.inner.k = "k"
    f = lambda m, x: m.inner(x) * len(m.k) * hasattr(m, "absent")
    entry = entry_for(f, m, X, monkeypatch=monkeypatch)
    scope = {"m": m, "x": X}
    assert all(entry.check(scope) for _ in range(4))
    assert "run_" in entry.listing("ir")
    assert "expect" in fast_path_of(entry)
    # PyTorch 2.11 and 2.16 also read the `maxlen` of each block's deque, which no watch can cover.
    assert fast_path_of(entry).count("run_attribute") == 3 * (TORCH in ((2, 11), (2, 16)))
    assert "run_lacks_attribute" not in fast_path_of(entry)
    m.inner.absent = 1
    assert not entry.check(scope)


def test_an_accessor_with_effects_runs_on_every_call():
    class Counted:
        def __getattr__(self, name):
            if not torch.compiler.is_compiling():
                calls.append(name)
            raise AttributeError(name)

    calls, layers = [], nn.Sequential(*(nn.Linear(3, 3) for _ in range(4)))
    compiled = guardjit.compile(lambda x, o: layers(x) + hasattr(o, "k"), backend="eager")
    counted = Counted()
    for _ in range(5):
        compiled(X, counted)
    assert guardjit.stats()["fast_paths"] == 1
    calls.clear()
    for _ in range(5):
        compiled(X, counted)
    assert calls == ["k"] * 5


def test_state_that_changes_on_every_call_does_not_cost_the_rest_its_fast_path(monkeypatch):
    m = nn.Sequential(*(nn.Linear(3, 3) for _ in range(16)))
    m.cache = types.SimpleNamespace(keys=X.clone())
    f = lambda x, options: options["m"](x) + options["m"].cache.keys
    entry = entry_for(f, X, {"m": m}, monkeypatch=monkeypatch)
    litter = collections.deque(maxlen=7)
    for _ in range(3000):
        m.cache.keys = X.clone()
        litter.append({"m": m})
        assert entry.check({"x": X, "options": litter[-1]})
    assert entry.fast_paths >= 1
    assert (
        fast_path_of(entry).count("call ")
        < 25 * entry.fast_paths
        < entry.listing("ir").count("call ")
    )
    m.cache.keys = X.double()
    assert not entry.check({"x": X, "options": {"m": m}})


@pytest.mark.parametrize(("instances", "fast_paths"), [(32, 32), (600, 1)])
def test_one_entry_serves_many_instances(monkeypatch, instances, fast_paths):
    blocks = [nn.Sequential(*(nn.Linear(3, 3) for _ in range(4))) for _ in range(instances)]
    entry = entry_for(lambda block, x: block(x), blocks[0], X, monkeypatch=monkeypatch)
    for block in blocks * 6:
        assert entry.check({"block": block, "x": X})
    assert entry.fast_paths <= fast_paths
    assert instances > 256 or entry.fast_paths == instances
    blocks[5][2].double()
    assert [i for i, b in enumerate(blocks) if not entry.check({"block": b, "x": X})] == [5]


def test_writes_that_change_nothing_keep_the_fast_path(monkeypatch):
    m = model()
    entry = entry_for(lambda m, x: m(x), m, X, monkeypatch=monkeypatch)
    assert all(entry.check({"m": m, "x": X}) for _ in range(3))
    m.eval()
    m[0].scale = m[0].scale
    m[0].unrelated = Plain.unrelated = 1
    del Plain.unrelated
    assert entry.fast_paths == 1
    m[0].scale = 2.5
    assert entry.fast_paths == 0


class Cache:
    def __init__(self):
        self.layers = [Plain() for _ in range(8)]
        for layer in self.layers:
            layer.keys = X.clone()

    def total(self):
        return sum(layer.keys for layer in self.layers)


def on_model(m, cache):
    vars(m)["cache"] = cache
    return {"m": m}


# How a function gets its cache, and the variables of a call to it.
WAYS = {
    "argument": (lambda m, c: m(X) + c.total(), lambda m, c: {"m": m, "c": c}),
    "kwargs": (lambda m, kw: m(X) + kw["c"].total(), lambda m, c: {"m": m, "kw": {"c": c}}),
    "list": (lambda both: both[0](X) + both[1].total(), lambda m, c: {"both": [m, c]}),
    "attribute": (lambda m: m(X) + m.cache.total(), on_model),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_new_cache_costs_no_rebuild(monkeypatch, way):
    f, scope_of = WAYS[way]
    # Its fast path takes several steps to build.
    m = nn.Sequential(*(nn.Linear(3, 3) for _ in range(100)))
    original = entry_for(f, *scope_of(m, Cache()).values(), monkeypatch=monkeypatch)
    for at_once, calls in [(1, 20), (4, 20), (1, 1500)]:
        entry, paths = copy.copy(original), []
        for _ in range(16):
            caches = [Cache() for _ in range(at_once)]
            assert all(entry.check(scope_of(m, caches[i % at_once])) for i in range(calls))
            # The pool has the address of the watch, which is new for each fast path.
            paths.append(fast_path_of(entry))
            caches[0].layers[5].keys = X.double()
            assert not entry.check(scope_of(m, caches[0]))
            # A long-lived path learns only from addresses, so the next cache must not reuse all.
            if calls < 1024:
                del caches
        # A path may assume an object for as long as each new one takes its address. So the last
        # builds come whenever the allocator first moves the cache, its dict or its list.
        assert all(paths[8:]), (at_once, calls)
        assert len(set(paths)) <= 7, (at_once, calls)
        assert fast_path_of(entry).count("call ") * 5 < entry.listing("ir").count("call ")


def test_a_fast_path_is_freed_with_its_instance(monkeypatch):
    entry = entry_for(lambda m, x: m(x), model(), X, monkeypatch=monkeypatch)
    m = model()
    text = m[0].plain.name = fresh("name")
    assert all(entry.check({"m": m, "x": X}) for _ in range(3))
    del m
    gc.collect()
    # The watch held it too.
    unheld = fresh("name")
    assert sys.getrefcount(text) == sys.getrefcount(unheld)


def test_fuzzed_sets(monkeypatch):
    rng = random.Random(0)
    members = [*range(-2, 300), *(f"word{i}" for i in range(300)), *((i, "a") for i in range(50))]
    entry = entry_for(lambda x, s: x + len(s), X, set(members), monkeypatch=monkeypatch)
    verdicts = []
    for _ in range(200):
        rng.shuffle(members)
        # Members that came and went leave marks in the table, and change its size.
        passing = range(1000, 1000 + rng.choice([0, 5, 5000]))
        trial = {*passing, *map(rng.choice([fresh, ITSELF]), members)}
        for number in passing:
            trial.remove(number)
        if is_spoilt := rng.random() < 0.5:
            trial.remove(members[0])
            trial.add(rng.choice([float(members[0]) if type(members[0]) is int else 0.5, "other"]))
        verdicts.append(entry.check({"x": X, "s": trial}) != is_spoilt)
    assert all(verdicts)


def test_the_order_of_an_ordered_dict_is_read_natively(monkeypatch):
    rng = random.Random(0)
    table = collections.OrderedDict((f"k{i}", i) for i in range(40))
    del table["k7"]
    table.move_to_end("k3")
    order = list(table)
    f = lambda x, d: x + sum(i * value for i, value in enumerate(d.values()))
    original = entry_for(f, X, table, monkeypatch=monkeypatch)
    assert "run_" not in original.listing("ir")
    for _ in range(50):
        entry = copy.copy(original)
        assert all(entry.check({"x": X, "d": table}) for _ in range(4))
        assert entry.fast_paths == 1
        table.move_to_end(rng.choice(order), last=rng.random() < 0.5)
        assert entry.check({"x": X, "d": table}) == (list(table) == order)
        for key in order:
            table.move_to_end(key)
