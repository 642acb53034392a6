"""PyTorch's other features give the same results, from as many graphs, with our guards."""

import copy

import pytest
import torch
from stale_support import since
from torch import nn
from torch._dynamo.precompile_context import PrecompileContext
from torch._dynamo.utils import counters
from torch.testing._internal.two_tensor import TwoTensor
from torch.utils.checkpoint import checkpoint

import guardjit


def network():
    return nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Tanh(), nn.Linear(4, 1))


def train(model, loss_of):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    losses = []
    for step in range(6):
        optimizer.zero_grad()
        loss = loss_of(torch.randn(4 + step // 4, 3))
        loss.backward()
        optimizer.step()
        losses.append(loss.detach())
    return losses, dict(model.state_dict())


def training(compile_with):
    model = network()
    compiled = compile_with(model, backend="aot_eager")
    result = train(model, lambda x: compiled(x).square().mean())
    model.eval()
    return result, compiled(torch.ones(4, 3))


def compiled_optimizer(compile_with):
    model = network()
    optimizer = torch.optim.Adam(model.parameters(), lr=torch.tensor(0.1))
    schedule = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)
    step, states = compile_with(optimizer.step, backend="aot_eager"), []
    for index in range(6):
        optimizer.zero_grad()
        model(torch.randn(4, 3)).square().mean().backward()
        step()
        schedule.step()
        if index == 3:
            optimizer.load_state_dict(copy.deepcopy(optimizer.state_dict()))
        states.append(copy.deepcopy(dict(model.state_dict())))
    return states


def autocast(compile_with):
    model = network()
    compiled, results = compile_with(model, backend="aot_eager"), []
    for dtype in (torch.bfloat16, None, torch.float16) * 2:
        with torch.autocast("cpu", dtype, enabled=bool(dtype)):
            results.append(compiled(torch.randn(4, 3)))
    return results


def autocast_across_a_break(compile_with):
    def f(x):
        with torch.autocast("cpu", torch.bfloat16):
            y = x @ x
            torch._dynamo.graph_break()
            y = y @ x
        return y, x @ x

    compiled = compile_with(f, backend="aot_eager")
    return [compiled(torch.randn(2, 2)) for _ in range(4)], torch.is_autocast_enabled("cpu")


def checkpoint_inside(compile_with):
    model = nn.Sequential(nn.Linear(3, 4), nn.Dropout(), nn.Linear(4, 1))
    loss_of = lambda x: checkpoint(model, x, use_reentrant=False).sum()
    return train(model, compile_with(loss_of, backend="aot_eager"))


def checkpoint_outside(compile_with):
    model = network()
    compiled = compile_with(model, backend="aot_eager")
    return [
        train(model, lambda x, r=r: checkpoint(compiled, x.requires_grad_(), use_reentrant=r).sum())
        for r in (False, True)
    ]


class Tagged(torch.Tensor):
    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        function = torch.cos if function is torch.sin else function
        return super().__torch_function__(function, types, args, kwargs)


def tensor_subclasses(compile_with):
    f, results = lambda x: torch.sin(x) * 2, []
    compiled, as_traced = (compile_with(f, backend=name) for name in ("aot_eager", "eager"))
    for size in (2, 2, 3, 4):
        x = torch.randn(size)
        pair, tagged = compiled(TwoTensor(x, x + 1)), as_traced(x.as_subclass(Tagged))
        results += [compiled(x), pair.a, pair.b, tagged.tolist(), type(tagged) is Tagged]
    return results


def jagged_tensors(compile_with):
    compiled = compile_with(lambda x: x.sin() * 2, backend="aot_eager")
    nested = lambda sizes: torch.nested.nested_tensor(
        [torch.randn(n, 2) for n in sizes], layout=torch.jagged
    )
    return [compiled(nested(sizes)).values() for sizes in [(2, 3), (2, 3), (4, 2), (2, 3, 4)]]


def transforms_inside(compile_with):
    model = nn.Linear(3, 1)
    loss = lambda p, x: torch.func.functional_call(model, p, x).sum()
    per_sample = torch.func.vmap(torch.func.grad(loss), in_dims=(None, 0))
    compiled = [
        compile_with(f, backend="aot_eager")
        for f in (per_sample, lambda p, x: torch.func.jvp(torch.sin, (x,), (x,)))
    ]
    parameters = {name: p.detach() for name, p in model.named_parameters()}
    return [f(parameters, torch.randn(n, 3)) for n in (2, 2, 2, 4) for f in compiled]


def transforms_outside(compile_with):
    compiled = compile_with(lambda x: x.sin().sum(), backend="eager")
    ways = [compiled, torch.func.vmap(compiled), torch.func.grad(compiled)]
    return [way(torch.randn(2, 3)) for way in ways * 3]


def compiled_autograd(compile_with):
    model = network()

    def step(x):
        loss = model(x).square().mean()
        loss.backward()
        return loss.detach()

    with torch._dynamo.config.patch(compiled_autograd=True):
        compiled = compile_with(step, backend="aot_eager")
        losses = [compiled(torch.randn(4, 3)) for _ in range(4)]
    return losses, [p.grad for p in model.parameters()]


def control_flow(compile_with):
    k = torch.ones(2)
    f = lambda x: torch.cond(x.sum() > 0, lambda x: x * k, lambda x: x - k, (x,))
    compiled, results = compile_with(f, backend="aot_eager"), []
    for _ in range(4):
        results += [compiled(torch.randn(2)), f(torch.randn(2))]
        k = k + 1
    return results


def export(compile_with):
    model, x = network().eval(), torch.randn(4, 3)
    compiled = compile_with(model, backend="eager")
    results = [compiled(x)]
    for strict in (False, True):
        batch = {0: torch.export.Dim("batch")}
        exported = torch.export.export(model, (x,), dynamic_shapes=[batch], strict=strict)
        again = compile_with(exported.module(), backend="eager")
        results += [exported.module()(x[:3]), again(x), again(x), compiled(x)]
    return results


def measure(job, compile_with):
    torch._dynamo.reset()
    torch.manual_seed(0)
    counters.clear()
    return job(compile_with), counters["stats"]["unique_graphs"]


JOBS = [
    training,
    compiled_optimizer,
    autocast,
    autocast_across_a_break,
    checkpoint_inside,
    checkpoint_outside,
    tensor_subclasses,
    jagged_tensors,
    transforms_inside,
    transforms_outside,
    compiled_autograd,
    control_flow,
    export,
]


@pytest.mark.parametrize("job", JOBS)
def test_same_as_stock(job, cross_check):
    stock = measure(job, torch.compile)
    torch.testing.assert_close(measure(job, guardjit.compile), stock, rtol=0, atol=0)
    assert guardjit.stats()["entries"] > 0
    guardjit.enable()
    torch.testing.assert_close(measure(job, torch.compile), stock, rtol=0, atol=0)
    assert guardjit.stats()["entries"] > 0


def scaled(x, name):
    return x.sin() * len(name)


@since(12, "there is no aot_compile by default")
def test_a_saved_precompiled_function_keeps_its_guards(compiler, tmp_path, our_warnings):
    x, path = torch.ones(2), str(tmp_path / "scaled")
    compiled = compiler(scaled, fullgraph=True, backend="aot_eager")
    compiled.aot_compile(((x, "aa"), {})).save_compiled_function(path)
    torch._dynamo.reset()
    assert guardjit.stats()["entries"] == 0
    with open(path, "rb") as file:
        loaded = torch.compiler.load_compiled_function(file)
    assert torch.equal(loaded(x, "aa"), scaled(x, "aa"))
    with pytest.raises(RuntimeError, match="GuardManager check failed"):
        loaded(x, "bbb")
    assert "keep Dynamo's guards" in our_warnings.pop()


def reshaped(x, name):
    """Inductor needs no C++ compiler for it."""
    return x.view(*[1] * len(name), 2)


def test_a_precompiled_package_is_loaded_without_compiling(
    compiler, tmp_path, monkeypatch, our_warnings
):
    x = torch.ones(2)
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    with torch._dynamo.config.patch(caching_precompile=True):
        compiled = compiler(reshaped)
        for name in ("a", "bb"):
            compiled(x, name)
        PrecompileContext.save_to_dynamo_cache()
        PrecompileContext.clear()
        torch._dynamo.reset()
        loaded = compiler(reshaped)
        with torch.compiler.set_stance("fail_on_recompile"):
            for name in ("a", "bb") * 2:
                assert torch.equal(loaded(x, name), reshaped(x, name))
        assert torch.equal(loaded(x, "ccc"), reshaped(x, "ccc"))
    assert "keep Dynamo's guards" in our_warnings.pop()
