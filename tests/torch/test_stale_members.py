"""One tensor or module that hides a member which all the others have."""

import pytest
import torch
from torch import nn
from torch.nn import functional

pytest_plugins = ["stale_support"]

USES = {
    "call": lambda t: t.tanh(),
    "same tensor again": lambda t: t.contiguous().tanh(),
    "inside an operator": lambda t: functional.tanh(t),
}


@pytest.mark.parametrize("use", USES.values(), ids=USES)
@pytest.mark.parametrize("kind", [torch.clone, nn.Parameter])
def test_attribute_hides_a_tensor_method(program, use, kind):
    t = kind(torch.ones(2))
    p = program(lambda x, t: x + use(t), t, backend="aot_eager", fullgraph=True)
    t.other = 1
    p.ignores()
    t.tanh = lambda: 5
    p.follows()
    p.follows(kind(torch.ones(2)))


def test_attribute_hides_a_method_that_the_tracer_answers(program):
    t = torch.ones(2)
    p = program(lambda x: (x + 1) * t.dim())
    t.dim = lambda: 5
    p.follows()
    del t.dim
    p.follows()


def test_call_impl_of_one_module(program):
    model = nn.Sequential(nn.ReLU(), nn.Identity())
    p = program(lambda x: model(x), fullgraph=True)
    model[1]._call_impl = lambda x: x * 3
    p.follows()
    model[1]._call_impl = nn.Sigmoid()._call_impl
    p.follows()
    del model[1]._call_impl
    p.follows()


@pytest.mark.parametrize(
    ("old", "new"),
    [("_buffers", "_parameters"), ("_modules", "_parameters"), ("_modules", "_buffers")],
)
def test_name_written_over_another_member(program, old, new):
    module, ones = nn.Module(), torch.ones(2)
    vars(module)[old]["member"] = nn.ReLU() if old == "_modules" else ones

    def function(x):
        return module.member(x) if callable(module.member) else x * module.member

    p = program(function, fullgraph=True)
    vars(module)[new]["other"] = ones
    p.ignores()
    vars(module)[new]["member"] = nn.Parameter(ones * 3)
    p.follows()
    del vars(module)[new]["member"]
    p.follows()
