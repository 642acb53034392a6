"""Functions under functools.cache, and AOTAutograd's disk cache."""

import functools
import types

import pytest
import torch
from stale_support import compile_with, show
from torch import nn
from torch._dynamo.testing import CompileCounter
from torch._dynamo.utils import counters
from torch._inductor.utils import fresh_cache

pytest_plugins = ["stale_support"]


class Key:
    pass


# Each is a cached function's body, and how the program uses that function.
PROGRAMS = {
    "state": (lambda s, n: s.scale * n, lambda x, f, n: x * f(2)),
    "effect": (lambda s, n: s.calls.append(n) or 3, lambda x, f, n: x * f(2)),
    "unused": (lambda s, n: s.calls.append(n), lambda x, f, n: (f(n), x + 1)[1]),
    "random": (lambda s, n: torch.rand(n), lambda x, f, n: x * f(2)),
    "argument": (lambda s, n: s.scale * n, lambda x, f, n: x * f(n)),
    "keywords": (
        lambda s, size, name: torch.full(size, s.scale),
        lambda x, f, n: x * f(size=x.shape, name="{0}"),
    ),
    "identity": (lambda s: [], lambda x, f, n: (f().append(1), x * len(f()))[1]),
    "written_state": (lambda s: s.steps + 1, lambda x, f, n: x * f()),
    "new_key": (lambda s, key: s.calls.append(1) or 3, lambda x, f, n: x * f(Key())),
    "tensor": (lambda s, t: t * s.scale, lambda x, f, n: f(x + 1)),
}


def history(compile, body, use, writes_first, cache=functools.cache):
    """What a program and its cache do, from a cold start, as their surroundings change."""
    torch.manual_seed(0)
    state = types.SimpleNamespace(scale=2, calls=[], steps=0)

    @cache
    def cached(*args, **kwargs):
        return body(state, *args, **kwargs)

    def function(x, n):
        if writes_first:
            state.steps = 1
        return use(x, cached, n)

    compiled, seen = compile(function), []
    for step, n in enumerate((2, 3, 2, 4, 2, 5)):
        seen.append(show((compiled(torch.tensor([1.0, -2.0]), n), state.calls)))
        if step == 1:
            state.scale = 5
        elif step == 3:
            cached.cache_clear()
    return seen, show(torch.rand(1))


@pytest.mark.parametrize("writes_first", [False, True])
@pytest.mark.parametrize("name", PROGRAMS)
def test_cached_function_does_what_eagers_does(compiler, cross_check, name, writes_first):
    compile = functools.partial(compiler, backend="eager", fullgraph=True)
    expected = history(lambda f: f, *PROGRAMS[name], writes_first)
    assert history(compile, *PROGRAMS[name], writes_first) == expected


PURE = {
    "constant": (lambda s, n: n * 2, lambda x, f, n: x * f(2)),
    "argument": (lambda s, n: n * 2, lambda x, f, n: x * f(n)),
    "table": (lambda s, n: torch.arange(n), lambda x, f, n: x * f(n).sum()),
    "size": (lambda s, n: torch.arange(n), lambda x, f, n: f(x.repeat(n).size(0))),
    "two_keys": (lambda s, n: n * 2, lambda x, f, n: x * f(1) * f(2)),
}


@pytest.mark.parametrize("size", [None, 1, 0])
@pytest.mark.parametrize("writes_first", [False, True])
@pytest.mark.parametrize("name", PURE)
def test_pure_cached_function_compiles_as_under_stock(name, writes_first, size):
    def run(engine):
        torch._dynamo.reset()
        counter = CompileCounter()
        compile = functools.partial(compile_with, engine, backend=counter, fullgraph=True)
        seen = history(compile, *PURE[name], writes_first, functools.lru_cache(size))
        return seen, counter.frame_count

    assert run("stock") == run("enable")


def test_cached_methods(program):
    class Block(nn.Module):
        scale = 1

        @functools.lru_cache(typed=True)  # noqa: B019
        def table(self, size):
            return torch.full((size,), self.scale)

    first, second = Block(), Block()
    second.scale = 2
    p = program(lambda x, block: x * block.table(2), first)
    first.scale = 5
    p.ignores(second)
    p.ignores(first)
    first.table(2).add_(1)
    p.follows()


def test_cached_function_runs_under_the_traces_autocast(compiler):
    @functools.cache
    def table(size):
        return torch.ones(size, size) @ torch.ones(size, size)

    def function(size):
        with torch.autocast("cpu"):
            return table(size) * 2

    compiled = compiler(function, backend="eager", fullgraph=True)
    assert {compiled(size).dtype for size in (2, 3, 4, 2)} == {torch.bfloat16}


def test_noise_of_a_symbolic_size_is_drawn_once(compiler):
    noise = functools.cache(lambda size: torch.rand(size))
    compiled = compiler(lambda x: x + noise(x.size(0)), backend="eager", dynamic=True)
    assert torch.equal(compiled(torch.zeros(3)), compiled(torch.zeros(3)))


def test_changing_float_with_cold_and_warm_disk_caches():
    def function(x, k):
        # The product takes the float as a tensor, and the size specializes the graph on it.
        return torch.arange(0, k + 1), x * k

    x = torch.ones(2)
    with fresh_cache():
        for values in ((1.5, 2.5), (2.5, 1.5)):
            torch._dynamo.reset()
            counters.clear()
            compiled = compile_with("enable", function, dynamic=True)
            for k in values:
                torch.testing.assert_close(compiled(x, k), function(x, k))
    assert counters["aot_autograd"]["autograd_cache_hit"] == 2


def test_cache_is_filled_with_eagers_answer(compiler):
    is_compiling = functools.cache(lambda: torch.compiler.is_compiling())
    compiler(lambda x: x + is_compiling(), backend="eager")(torch.ones(2))
    assert is_compiling.cache_info().currsize == 1
    assert is_compiling() is False
