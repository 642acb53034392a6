"""Hooks that are added, removed or reordered after compiling."""

import pytest
import torch
from torch import nn
from torch.nn.modules import module as every_module

pytest_plugins = ["stale_support"]


def model():
    return nn.Sequential(nn.Tanh(), nn.Sequential(nn.Linear(2, 2)))


FORWARD = {
    "after": lambda m: m.register_forward_hook(lambda m, i, o: o * 2),
    "before": lambda m: m.register_forward_pre_hook(lambda m, i: i[0] * 2),
    "after_with_kwargs": lambda m: m.register_forward_hook(
        lambda m, i, k, o: o * 2, with_kwargs=True
    ),
    "before_with_kwargs": lambda m: m.register_forward_pre_hook(
        lambda m, i, k: ((i[0] * 2,), k), with_kwargs=True
    ),
    "global_after": lambda _: every_module.register_module_forward_hook(lambda m, i, o: o * 2),
    "global_before": lambda _: every_module.register_module_forward_pre_hook(lambda m, i: i[0] * 2),
}


@pytest.mark.parametrize("register", FORWARD.values(), ids=FORWARD)
def test_forward_hook_comes_and_goes(program, register):
    m = model()
    p = program(lambda x: m(x))
    with register(m[1][0]):
        p.follows()
    p.ignores()


BACKWARD = {
    "after": lambda m, hook: m.register_full_backward_hook(hook),
    "before": lambda m, hook: m.register_full_backward_pre_hook(hook),
    "global_after": lambda _, hook: every_module.register_module_full_backward_hook(hook),
    "global_before": lambda _, hook: every_module.register_module_full_backward_pre_hook(hook),
}


@pytest.mark.parametrize("register", BACKWARD.values(), ids=BACKWARD)
def test_backward_hook_is_called(program, register, monkeypatch):
    monkeypatch.setattr(every_module, "_global_is_full_backward_hook", None)
    m = nn.Linear(2, 2)
    y = torch.ones(2, requires_grad=True)
    p = program(lambda x, y: m(y), y)
    called = []
    with register(m, lambda module, *_: called.append(module)):
        p.compiled(torch.ones(2), y).sum().backward()
    assert called == [m]


def test_hook_on_another_instance_of_the_block(program):
    a, b = model(), model()
    p = program(lambda x, m: m(x), a)
    p.ignores(b)
    b[0].register_forward_hook(lambda m, i, o: o * 2)
    p.follows()
    p.ignores(a)


def test_hook_on_a_module_that_was_not_called(program):
    m = model()
    p = program(lambda x: m[0](x))
    m[1].register_forward_hook(lambda m, i, o: o * 2)
    p.ignores()


def test_global_hook_where_no_module_was_called(program):
    p = program(lambda x: x + 1)
    with every_module.register_module_forward_hook(lambda m, i, o: o * 2):
        p.ignores()


def test_same_hooks_in_another_order(program):
    m = nn.Tanh()
    double, shift = lambda m, i, o: o * 2, lambda m, i, o: o + 1
    m.register_forward_hook(double)
    handle = m.register_forward_hook(shift)
    p = program(lambda x: m(x))
    handle.remove()
    m.register_forward_hook(shift, prepend=True)
    p.follows()


def test_pre_hook_joins_a_forward_hook(program):
    m = nn.Tanh()
    m.register_forward_hook(lambda m, i, o: o + 1)
    p = program(lambda x: m(x))
    m.register_forward_pre_hook(lambda m, i: i[0] * 2)
    p.follows()


def test_hook_in_a_later_block_of_a_nested_region(program):
    a, b = model(), model()
    region = torch.compiler.nested_compile_region(lambda m, x: m(x))
    p = program(lambda x: region(b, region(a, x)))
    b[0].register_forward_hook(lambda m, i, o: o * 2)
    p.follows()
