"""A module's ints and a parameter's sizes become symbols once they have changed."""

import enum
import math
import operator
import types

import numpy as np
import pytest
import torch
from stale_support import compile_with, frames_compiled
from torch import nn
from torch._dynamo.backends.common import aot_autograd
from torch._dynamo.backends.debugging import boxed_nop
from torch._dynamo.testing import CompileCounterWithBackend, EagerAndRecordGraphs
from torch._dynamo.utils import counters
from torch.nn import functional as F
from twins import NAMES, Twins, program

import guardjit

pytest_plugins = ["twins"]

X = torch.arange(1.0, 5.0)


class Holder(nn.Module):
    def __init__(self, n):
        super().__init__()
        self.n, self.list, self.dict, self.tuple = n, [n], {"n": n}, (7, n)
        self.config, self.inner = types.SimpleNamespace(n=n), nn.Identity()
        self.inner.n = n


def check_each(both, numbers):
    for n in numbers:
        both.check(lambda n=n: (Holder(n), X))


def symbols_in(graph):
    values = [node.meta["example_value"] for node in graph.graph.find_nodes(op="placeholder")]
    return sum(isinstance(value, torch.SymInt) for value in values)


# Ints.


@pytest.mark.parametrize(
    "place", ["m.n", "m.list[0]", "m.dict['n']", "m.tuple[1]", "m.config.n", "m.inner.n"]
)
def test_an_int_on_a_module_becomes_an_input(twins, place):
    both = twins(program("m, x", f"x * {place}, {place}"), fullgraph=True)
    check_each(both, [5, 6, 7, 0, 1, -4, 1000])
    assert (both.traces, guardjit.stats()["fallback_guards"]) == (2, 0)


def test_a_compile_before_guardjit_is_enabled_changes_nothing(twins):
    guardjit.disable()
    torch.compile(lambda pair: pair[0] + 1, backend="eager")((X, X))
    both = twins(program("m, x", "x * m.tuple[1]"))
    check_each(both, [5, 6, 7])
    assert both.traces == 2


def test_an_int_on_a_global_module_becomes_an_input(twins):
    both = twins(program("x", "x * HOLDER.n"))
    for n in range(5):
        NAMES["HOLDER"] = Holder(n)
        both.check(lambda: [X])
    assert both.traces == 2


class Counted(nn.Linear):
    def __init__(self):
        super().__init__(4, 4)
        self.step = 0

    def forward(self, x):
        self.step += 1
        y = super().forward(x) * min(1, self.step / 5) / (1 - 0.9**self.step)
        return y.tanh() if self.step % 4 == 0 else y


@pytest.mark.parametrize("backend", ["aot_eager", "inductor"])
def test_a_counter_that_is_branched_on_in_training(backend):
    ours, eager = Counted(), Counted()
    eager.load_state_dict(ours.state_dict())
    compiled = guardjit.compile(ours, backend=backend, fullgraph=True)
    for _ in range(20):
        for model in (compiled, eager):
            model(X).sum().backward()
        torch.testing.assert_close(ours.weight.grad, eager.weight.grad)
    # One has the constant, and each of the two branches is met before and after the warm-up.
    assert (ours.step, frames_compiled(), guardjit.stats()["fallback_guards"]) == (20, 5, 0)


def test_only_the_numbers_that_have_changed_are_symbols(twins):
    backend = EagerAndRecordGraphs()
    both = twins(program("m, x", "x * m.n + m.tuple[0] + m.tuple[1]"), backend, dynamic=True)
    for n in (3, 4):
        both.check(lambda n=n: (Holder(n), torch.tensor(1.0)))
    assert list(map(symbols_in, backend.graphs)) == [0, 2]


def test_a_recompile_for_another_cause_keeps_the_constants(twins):
    backend = EagerAndRecordGraphs()
    both = twins(lambda m, w, x: x * m.n + w, backend)
    for x in (X, X.double()):
        both.check(lambda x=x: (Holder(3), nn.Parameter(X), x))
    assert list(map(symbols_in, backend.graphs)) == [0, 0]


@torch._dynamo.mark_static
class StaticHolder(Holder):
    pass


@pytest.mark.parametrize(
    ("engine", "holder", "options"),
    [
        ("stock", Holder, {}),
        ("enable", Holder, {"dynamic": False}),
        ("compile", Holder, {"dynamic": False}),
        ("compile", StaticHolder, {}),
    ],
)
def test_what_must_stay_static(engine, holder, options):
    guardjit.compile(abs)
    backend = EagerAndRecordGraphs()
    both = Twins(engine, lambda m: m.weight * m.n * m.tuple[1], backend, **options)
    for n in (2, 3, 4):
        m = holder(n)
        m.weight = nn.Parameter(torch.ones(n))
        both.check(lambda m=m: [m])
    assert list(map(symbols_in, backend.graphs)) == [0, 0, 0]


class Mode(enum.IntEnum):
    ON = 2


def attempt(function):
    try:
        return function()
    except (ArithmeticError, ValueError, IndexError, TypeError):
        return -1
    except RuntimeError:
        return -2


NAMES.update(Mode=Mode, attempt=attempt, np=np, operator=operator)


@pytest.mark.parametrize(
    "expression",
    [
        *("n == Mode.ON", "Mode.ON != n", "n in (Mode.ON, 7)", "n == 2 + 0j", "(n > 2) is True"),
        *("min(n, 2.5), max(0, n / 3)", "min(k for k in (n, 2.5))", "max([n, 2.5, 1])"),
        *("attempt(lambda: 12 // n)", "attempt(lambda: 1 << n)", "attempt(lambda: n**-2)"),
        *("attempt(lambda: math.sqrt(n))", "attempt(lambda: math.acos(n / 3))"),
        *("attempt(lambda: [1, 2, 3][n])", "round(n, -1)", "n.bit_length()", "~n", "repr(n)"),
        *("math.gcd(n, 4)", "hasattr(m, f'a{n}')", "x * np.float32(n)", "list(range(n))"),
        *("x.view(2, 2).sum(n % 2)", "[n] == [Mode.ON]", "n.__eq__(Mode.ON)"),
        *("attempt(lambda: n < '1')", "attempt(lambda: None >= n)", "f'{n}'", "f'{n:03}'"),
        *("attempt(lambda: n > '1')", "attempt(lambda: '1' <= n)", "n.__class__ is int"),
        *("attempt(lambda: operator.lt(n, '1'))", "attempt(lambda: n % 0)"),
        *("attempt(lambda: sorted([n, '1']))", "attempt(lambda: (n,) < ('1',))"),
        "attempt(lambda: divmod(7, n))",
    ],
)
def test_an_int_that_is_needed_as_a_constant(expression):
    both = Twins("compile", program("m, x", f"n = m.n; x + 1, {expression}"), fullgraph=True)
    check_each(both, [1, 2, 3, 0, -3])
    assert both.traces <= 5 and both.graphs <= 5


def test_inductor_gets_no_int_that_overflows():
    both = Twins("compile", program("m, x", "x * (m.n * 2**50 % 1001)"), "inductor")
    check_each(both, [1, 2, 3, 2**20, 2**70])
    assert both.traces == 4


def test_a_graph_does_not_break_for_a_symbol(twins):
    counters.clear()
    both = twins(program("m, x", "y = x * m.list[0]; y * math.gcd(m.n, 4) + len(repr(m.n))"))
    check_each(both, range(2, 8))
    assert both.traces <= 6 and not counters["graph_break"]


def test_only_the_int_that_breaks_the_graph_is_pinned(twins):
    both = twins(program("m, x", "y = x * m.n; y + hasattr(m.inner.n, 'node')"))
    for n in range(2, 10):
        m = Holder(n)
        m.inner.n = n % 2
        both.check(lambda m=m: (m, X))
    assert both.traces <= 3


def test_a_break_that_stock_has_too_keeps_the_symbol(twins):
    def function(m, x):
        x = x * m.n
        if m.n % 2:
            torch._dynamo.graph_break()
        return x + 1

    both = twins(function)
    check_each(both, range(12))
    assert both.traces == 4


def test_a_backend_that_takes_no_symbols(twins):
    def backend(graph, _):
        assert not symbols_in(graph)
        return graph.forward

    both = twins(lambda m, x: x * m.n, backend)
    check_each(both, range(5))
    assert both.traces == 5 and both.graphs <= 6


def test_a_backward_compiler_that_takes_no_symbols(compiler):
    def for_constants(graph, inputs):
        assert not any(isinstance(value, torch.SymInt) for value in inputs)
        return boxed_nop(graph, inputs)

    backend = aot_autograd(fw_compiler=boxed_nop, bw_compiler=for_constants)
    compiled = compiler(lambda m, weight: weight * m.n, backend=backend)
    for n in (2, 3, 4):
        compiled(Holder(n), weight := nn.Parameter(torch.ones(2))).sum().backward()
        assert weight.grad.tolist() == [n, n]


def test_a_recompile_names_the_int_that_had_to_be_constant(twins):
    check_each(twins(lambda m, x: x + sum(range(m.n))), [2, 3, 4])
    assert "m.n: 2 -> 3 -> 4" in str(guardjit.report())


def test_the_programs_own_error_is_still_raised(twins):
    both = twins(lambda m, x: x.view(m.n, -1) + 1)
    check_each(both, [1, 2])
    with pytest.raises(RuntimeError, match="invalid for input of size 4"):
        both.compiled(Holder(3), X)


# Sizes.


def test_one_function_serves_parameters_of_any_size(twins):
    both = twins(lambda weight: weight * weight.size(0) ** -0.5)
    for shape in [(2, 5), (3, 6), (4, 4), (9, 2), (5,), (6,)]:
        both.check(lambda shape=shape: [nn.Parameter(torch.rand(shape))])
    assert both.traces == 3


def test_a_size_that_the_user_marked_static_stays_so(twins):
    both = twins(lambda weight: weight * 2)
    for size in (2, 3, 4):
        torch._dynamo.mark_static(weight := nn.Parameter(torch.ones(size, size)), 0)
        both.check(lambda weight=weight: [weight])
    assert (both.traces, guardjit.stats()["entries"]) == (3, 3)


def test_a_buffer_that_grows(twins):
    def append(m, x):
        m.past = torch.cat([m.past, x])
        return m.past.sum()

    m = nn.Module()
    m.register_buffer("past", X)
    both = twins(append)
    assert [both.compiled(m, X).item() for _ in range(6)] == [20, 30, 40, 50, 60, 70]
    assert both.traces == 2


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.heads, self.width = 2, width
        self.norm, self.qkv = nn.LayerNorm(width), nn.Linear(width, 3 * width)
        self.register_buffer("gain", torch.rand(width))

    def forward(self, x):
        parts = self.qkv(self.norm(x)).view(len(x), 3, self.heads, self.width // self.heads)
        q, k, v = parts.permute(1, 2, 0, 3)
        scores = F.softmax(q @ k.mT / math.sqrt(self.width), -1)
        return x + (scores @ v).transpose(0, 1).flatten(1) * self.gain


@pytest.mark.parametrize(("engine", "backend"), [("enable", "aot_eager"), ("compile", "inductor")])
def test_one_layer_class_trains_at_many_widths(engine, backend):
    counter = CompileCounterWithBackend(backend)
    for width in (8, 12, 16, 20, 24):
        block, x = Block(width), torch.rand(5, width)
        results = []
        for layer in (block, compile_with(engine, block, backend=counter, fullgraph=True)):
            y = layer(x)
            results.append([y, *torch.autograd.grad(y.square().sum(), list(block.parameters()))])
            block(x).sum().backward()
        torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)
    assert counter.frame_count == 2


def test_an_optimizer_steps_models_of_many_widths(compiler):
    for width in (2, 3, 4):
        weights = [nn.Parameter(torch.ones(width)) for _ in range(2)]
        for weight, wrap in zip(weights, (compiler, lambda step, **_: step), strict=True):
            weight.grad = torch.arange(float(width))
            wrap(torch.optim.SGD([weight], lr=0.5, momentum=0.5).step, backend="aot_eager")()
        torch.testing.assert_close(*weights)
