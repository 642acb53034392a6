"""An autograd.Function whose `apply` is not PyTorch's."""

import pytest
import torch

pytest_plugins = ["stale_support"]


@pytest.fixture
def double():
    class Base(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return x * 2

        @staticmethod
        def backward(ctx, grad):
            return grad * 7

    class Double(Base):
        pass

    return Double


def around(original):
    return lambda x: original(x) + 1


PATCHES = {
    "static": lambda cls: setattr(cls, "apply", staticmethod(lambda x: x * 10)),
    "on_a_base": lambda cls: setattr(cls.__base__, "apply", classmethod(lambda cls, x: -x)),
    "around": lambda cls: setattr(cls, "apply", around(cls.apply)),
}


@pytest.mark.parametrize("patch", PATCHES.values(), ids=PATCHES)
def test_patched_apply(program, double, patch):
    saved = double.apply
    p = program(lambda x: double.apply(x) + saved(x))
    patch(double)
    p.follows()


def test_apply_of_every_function_patched(program, double, monkeypatch):
    stock = vars(torch.autograd.Function)["apply"]
    patched = classmethod(lambda cls, x: stock.__get__(None, cls)(x) + 1)
    p = program(lambda x: double.apply(x))
    monkeypatch.setattr(torch.autograd.Function, "apply", patched)
    p.follows()


def test_override_keeps_the_backward_pass(compiler, double):
    class Shifted(double):
        @classmethod
        def apply(cls, x):
            return super().apply(x + 1) * 3

    x = torch.ones(2, requires_grad=True)
    result = compiler(lambda x: Shifted.apply(x), backend="aot_eager", fullgraph=True)(x)
    result.sum().backward()
    assert (result.tolist(), x.grad.tolist()) == ([12, 12], [21, 21])
