"""State that PyTorch's operators read, the standard library's globals, and annotations."""

import calendar
import colorsys
import inspect
import math
import string
import sys
import types

import pytest
import torch
from torch import distributed as dist
from torch.nn import functional
from torch.testing._internal.distributed.fake_pg import FakeStore

pytest_plugins = ["stale_support"]


def attend(x):
    q, w = x.reshape(2, 1, 1), torch.ones(3, 1)
    rest = (None, None, None, False, 0.0, w[:1], None)
    return functional.multi_head_attention_forward(q, q, q, 1, 1, w, *rest)[0].round(decimals=3)


def doubled(function):
    return lambda *args, **kwargs: function(*args, **kwargs) * 2


# A program, and something that the operator in it calls.
INNER = {
    "function of its module": (attend, functional, "softmax"),
    "builtin of its module": (attend, functional, "linear"),
    "builtin of torch": (lambda x: functional.relu(x), torch, "relu"),
    "tensor method": (lambda x: functional.tanh(x), torch.Tensor, "tanh"),
    "tensor operator": (lambda x: functional.softsign(x), torch.Tensor, "__truediv__"),
    "behind a dispatcher": (lambda x: functional.max_pool1d(x[None], 2), torch, "max_pool1d"),
    "behind a method": (lambda x: (x + 1).norm(), torch, "norm"),
    "behind a symbol": (lambda x: x * 3, torch.Tensor, "__mul__"),
}


@pytest.mark.parametrize("case", INNER)
def test_operator_calls_something_that_is_patched(program, monkeypatch, case):
    function, owner, name = INNER[case]
    p = program(function, backend="aot_eager", fullgraph=True)
    original = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *a, **k: original(*a, **k).add(1), raising=False)
    p.follows()
    p.ignores()
    monkeypatch.undo()
    p.follows()


def test_patch_inside_an_operator_reads_state(program, monkeypatch):
    state = {"scale": 2.0}
    monkeypatch.setattr(torch, "relu", lambda x: x.abs() * state["scale"])
    p = program(lambda x: functional.relu(x), backend="aot_eager", fullgraph=True)
    state["scale"] = 3.0
    p.follows()


def test_patched_tensor_method_reads_state(program, monkeypatch):
    state = {"scale": 2.0}
    monkeypatch.setattr(torch.Tensor, "cos", lambda x: x * state["scale"], raising=False)
    p = program(lambda x: (x + 1).cos(), backend="aot_eager", fullgraph=True)
    state["scale"] = 3.0
    p.follows()


@pytest.mark.parametrize("owner", [torch, functional, torch.Tensor])
def test_patch_that_calls_the_original_applies_once(program, monkeypatch, owner):
    monkeypatch.setattr(owner, "relu", doubled(owner.relu), raising=False)
    program(lambda x: owner.relu(x) + (x + 1).relu(), fullgraph=True).ignores()


def test_operator_that_was_captured_ignores_a_patch(program, monkeypatch):
    relu = torch.relu
    p = program(lambda x: relu(x), fullgraph=True)
    monkeypatch.setattr(torch, "relu", doubled(relu))
    assert p.compiled(torch.ones(2)).tolist() == [1, 1]


def test_defaults_of_an_operator(program, monkeypatch):
    p = program(lambda x: functional.leaky_relu(x), backend="aot_eager", fullgraph=True)
    monkeypatch.setattr(functional.leaky_relu, "__defaults__", (0.5, False))
    p.follows()


def test_disk_cache_tells_what_an_operator_calls(compiler, monkeypatch):
    compiled, x = compiler(lambda x: functional.relu(x)), torch.tensor([1.0, -2.0])
    assert compiled(x).tolist() == [1, 0]
    monkeypatch.setattr(torch, "relu", torch.neg)
    assert compiled(x).tolist() == [-1, 2]


def test_patch_that_no_operator_reaches(program, monkeypatch):
    p = program(lambda x: functional.relu(x), backend="aot_eager")
    monkeypatch.setattr(functional, "softmax", doubled(functional.softmax))
    monkeypatch.setattr(torch, "tanh", doubled(torch.tanh))
    p.ignores()


SETTINGS = {
    "attention": (torch._C._get_flash_sdp_enabled, (), torch._C._set_sdp_use_flash, False),
    "autocast": (torch.get_autocast_dtype, ("cpu",), torch.set_autocast_dtype, torch.half),
}


@pytest.mark.parametrize(("get", "args", "put", "new"), SETTINGS.values(), ids=SETTINGS)
def test_setting_that_a_function_reads(program, get, args, put, new):
    p, old = program(lambda x: x + (get(*args) == new), fullgraph=True), get(*args)
    put(*args, new)
    try:
        p.follows()
    finally:
        put(*args, old)


def test_process_group_starts_and_ends(program):
    p = program(lambda x: x + (dist.get_world_size() if dist.is_initialized() else 0))
    for size in (2, 3):
        dist.init_process_group("fake", rank=0, world_size=size, store=FakeStore())
        try:
            p.follows()
        finally:
            dist.destroy_process_group()
    p.follows()


LIBRARY = {
    "number": (lambda x: x * math.pi, math, "pi", 3.0),
    "builtin": (lambda x: x * math.sqrt(4), math, "sqrt", math.exp),
    "function": (lambda x: x * math.sqrt(4), math, "sqrt", lambda n: n + 1),
    "string": (lambda x: x * len(string.digits), string, "digits", "01"),
    "flag": (lambda x: x * sys.flags.optimize, sys, "flags", types.SimpleNamespace(optimize=2)),
    "read by the library": (
        lambda x: x * colorsys.hls_to_rgb(0.25, 0.5, 0.5)[0],
        *(colorsys, "TWO_THIRD", 1),
    ),
    "called by the library": (
        lambda x: x * colorsys.hls_to_rgb(0.1, 0.5, 0.5)[0],
        *(colorsys, "_v", lambda *_: 7),
    ),
}


@pytest.mark.parametrize("case", LIBRARY)
def test_global_of_the_standard_library(program, monkeypatch, case):
    function, *change = LIBRARY[case]
    p = program(function, fullgraph=True)
    monkeypatch.setattr(*change)
    p.follows()


def test_list_of_the_standard_library(program, monkeypatch):
    monkeypatch.setattr(calendar, "mdays", list(calendar.mdays))
    p = program(lambda x: x * calendar._monthlen(2001, 1))
    calendar.mdays[1] = 5
    p.follows()


ANNOTATIONS = {
    "function": lambda f, cls: f.__annotations__["n"],
    "method": lambda f, cls: cls().method.__annotations__["n"],
    "class": lambda f, cls: cls.__annotations__["n"],
    "signature": lambda f, cls: inspect.signature(f).parameters["n"].annotation,
}


@pytest.mark.parametrize("read", ANNOTATIONS.values(), ids=ANNOTATIONS)
def test_annotations(program, read):
    def f(self, n: int): ...

    class Owner:
        n: int
        method = f

    p = program(lambda x: x + (read(f, Owner) is int), fullgraph=True)
    f.__annotations__["n"] = Owner.__annotations__["n"] = float
    p.follows()
    f.__annotations__, Owner.__annotations__ = {"n": int}, {"n": int}
    p.follows()


def test_signature_that_comes_from_outside(program):
    p = program(lambda x, s: x * len(s.parameters), inspect.signature(lambda a: 0), fullgraph=True)
    p.ignores(inspect.signature(lambda a: 1))
    p.follows(inspect.signature(lambda a, b: 0))
