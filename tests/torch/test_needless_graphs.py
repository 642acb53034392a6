"""A trace that ends in a graph which its function has compiled takes that code."""

import types

import pytest
import torch
from stale_support import frames_compiled
from torch import nn
from torch._dynamo.backends.common import aot_autograd
from torch._dynamo.backends.debugging import boxed_nop
from torch._dynamo.exc import FailOnRecompileLimitHit
from torch.nn.utils import parametrize
from twins import NAMES, Twins, program

import guardjit
from guardjit._loose import graphs

pytest_plugins = ["twins"]

X = torch.arange(1.0, 5.0)


def tagged(tag, **attributes):
    """An object of a class of its own, which no entry fits."""
    return type(f"Class{tag}", (), attributes)()


class Twice(nn.Module):
    def forward(self, weight):
        return weight * 2


def test_a_class_for_each_layer_costs_one_compile_and_passes_the_limit(compiler, counter):
    compiled = compiler(lambda layer: layer(X).relu(), backend=counter, fullgraph=True)
    for _ in range(12):
        layer = parametrize.register_parametrization(nn.Linear(4, 4), "weight", Twice())
        torch.testing.assert_close(compiled(layer), layer(X).relu())
    assert (counter.frame_count, frames_compiled()) == (1, 12)
    assert guardjit.stats()["reused_graphs"] == 11
    assert "11 recompiles gave a graph that had been compiled" in str(guardjit.report())


def test_a_class_that_is_defined_in_the_function(compiler, counter):
    def step(x):
        class Box:
            gain = 3

        return x * Box().gain

    compiled = compiler(step, backend=counter)
    for _ in range(12):
        assert torch.equal(compiled(X), X * 3)
    assert counter.frame_count == 1


@pytest.mark.parametrize("backend", ["aot_eager", "inductor"])
def test_each_entry_trains_its_own_parameters(backend):
    compiled = guardjit.compile(lambda o: (o.weight * X).sin().sum(), backend=backend)
    for n in range(3):
        owner = tagged(n)
        owner.weight = nn.Parameter(X + n)
        compiled(owner).backward()
        torch.testing.assert_close(owner.weight.grad, X * ((X + n) * X).cos())
    assert guardjit.stats()["reused_graphs"] == 2


@pytest.mark.parametrize(
    "values",
    [(1, 2), (1, 1.0), (1, True), (0.0, -0.0), (torch.sin, torch.cos), (torch.half, torch.double)],
    ids=str,
)
def test_a_graph_with_another_constant_is_compiled(twins, values):
    body = (
        "o.v(x) if callable(o.v) else x.to(o.v) if isinstance(o.v, torch.dtype) else 1 / (x * o.v)"
    )
    both = twins(program("o, x", body), dynamic=False)
    for n, value in enumerate(values * 2):
        value = staticmethod(value) if callable(value) else value
        both.check(lambda n=n, value=value: (types.SimpleNamespace(v=tagged(n, v=value).v), X))
    assert both.graphs == 2


@pytest.mark.parametrize(
    "other",
    [X.double(), X.long(), X[:2], torch.arange(8.0)[::2], X.clone().requires_grad_()],
    ids=["double", "long", "size", "stride", "requires_grad"],
)
def test_a_graph_for_other_inputs_is_compiled(twins, other):
    both = twins(program("x", "x * 2"), dynamic=False)
    for x in (X, other):
        both.check(lambda x=x: [x])
    assert (both.graphs, guardjit.stats()["reused_graphs"]) == (2, 0)


def test_a_graph_is_compiled_again_under_other_settings(compiler, counter):
    compiled, m = compiler(lambda o, m: m @ m * o.k, backend=counter), torch.eye(2)
    compiled(tagged(0, k=2), m)
    with torch.autocast("cpu"):
        assert compiled(tagged(1, k=2), m).dtype is torch.bfloat16
    with torch._inductor.config.patch(max_autotune=True):
        compiled(tagged(2, k=2), m)
    assert counter.frame_count == 3
    compiled(tagged(3, k=2), m)
    assert counter.frame_count == 3


def test_another_backend_compiles_for_itself(compiler):
    def adding(n):
        return lambda graph, _: lambda *inputs: [out + n for out in graph(*inputs)]

    double = lambda x: x * 2
    for n in range(3):
        assert torch.equal(compiler(double, backend=adding(n))(X), X * 2 + n)


def test_a_graph_that_calls_the_users_code_is_compiled_again(twins):
    NAMES["opaque"] = torch.compiler.allow_in_graph(lambda x: x * NAMES["GAIN"])
    both = twins(program("x", "opaque(x) if GAIN else x"), dynamic=False)
    for gain in (2, 3):
        NAMES["GAIN"] = gain
        both.check(lambda: [X])
    assert both.graphs == 2


def test_inputs_that_come_to_share_memory_are_compiled_again(twins):
    both = twins(program("a, b", "a.add_(1); a * b"))
    both.check(lambda: (X.clone(), X.clone()))
    both.check(lambda: ((base := torch.arange(8.0))[:4], base[2:6]))
    both.check(lambda: ((base := torch.arange(8.0))[:4], base[1:5]))
    assert guardjit.stats()["reused_graphs"] == 0


def test_what_the_backend_assumed_of_a_size_is_guarded_again(compiler):
    def by_size(graph, inputs):
        size = next(value for value in inputs if isinstance(value, torch.SymInt))
        step, run = 100 if size > 5 else 0, boxed_nop(graph, inputs)
        return lambda *values: [out + step for out in run(list(values))]

    backend = aot_autograd(fw_compiler=by_size)
    compiled = compiler(lambda o, x: x * o.k, backend=backend, dynamic=True)
    first, second = tagged(0, k=X.sum()), tagged(1, k=X.sum())
    for owner, size in ((first, 3), (second, 4), (second, 9), (first, 8), (second, 2)):
        assert compiled(owner, torch.zeros(size))[0] == (100 if size > 5 else 0)
    assert guardjit.stats()["reused_graphs"] == 2


@pytest.mark.parametrize(("bound", "value"), [("MAX_REPEATS", 5), ("MAX_REPEAT_SECONDS", 1e-9)])
def test_a_value_that_never_repeats_ends_at_the_limit(compiler, counter, monkeypatch, bound, value):
    monkeypatch.setattr(graphs, bound, value)
    compiled = compiler(lambda x, name: x + name.isalnum(), backend=counter)
    with torch._dynamo.config.patch(recompile_limit=3):
        for n in range(12):
            assert torch.equal(compiled(X, f"request{n}"), X + 1)
    assert (frames_compiled(), counter.frame_count) == (7 if value == 5 else 4, 1)
    assert guardjit.stats()["entries"] == (6 if value == 5 else 3)


def test_past_the_bound_a_full_graph_raises_as_at_the_limit(compiler, monkeypatch):
    monkeypatch.setattr(graphs, "MAX_REPEATS", 8)
    compiled = compiler(lambda x, name: x + name.isalnum(), backend="eager", fullgraph=True)
    for n in range(9):
        compiled(X, f"request{n}")
    with pytest.raises(FailOnRecompileLimitHit):
        compiled(X, "last")


def test_new_graphs_still_count_toward_the_limit():
    both = Twins("compile", program("x, name", "x + len(name)"), "eager")
    with torch._dynamo.config.patch(recompile_limit=3):
        for name in ("a", "b", "c", "d", "aa", "aaa", "aaaa", "aaaaa"):
            assert torch.equal(both.compiled(X, name), X + len(name))
    assert both.graphs == 3


def test_an_operator_with_an_overload_for_torchscript(twins):
    both = twins(program("name, x", "x[None].T * name.isalnum()"))
    for name in "ab":
        both.check(lambda name=name: (name, X))
    assert (both.traces, both.graphs) == (2, 1)
