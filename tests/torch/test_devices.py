"""What must hold on a GPU. A test that also makes sense on the CPU runs there too."""

import pytest
import torch
from stale_support import since
from torch.testing import assert_close

import guardjit

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
on_each_device = pytest.mark.parametrize(
    "device, backend", [("cpu", "aot_eager"), pytest.param("cuda", "inductor", marks=needs_cuda)]
)


def network(device):
    layers = torch.nn.Linear(16, 32), torch.nn.GELU(), torch.nn.Linear(32, 4)
    return torch.nn.Sequential(*layers).to(device)


def twice(values):
    """The first round compiles, and the second takes the call path."""
    yield from values
    guardjit.wait()
    before = guardjit.stats()["native_calls"]
    yield from values
    assert guardjit.stats()["native_calls"] > before


@needs_cuda
def test_a_model_moves_between_devices(compiler):
    model = network("cpu").requires_grad_(False)
    compiled = compiler(model)
    for device in twice(["cpu", *(f"cuda:{i}" for i in range(min(2, torch.cuda.device_count())))]):
        model.to(device)
        x = torch.rand(8, 16, device=device)
        assert_close(compiled(x), model(x))


@needs_cuda
@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="there is no second CUDA device")
def test_the_current_device_changes(compiler):
    compiled = compiler(lambda: torch.ones(4, device="cuda") * 2)
    for index in twice([0, 1]):
        with torch.cuda.device(index):
            assert compiled().device.index == index


@needs_cuda
def test_a_call_runs_on_the_current_stream(compiler):
    compiled, x = compiler(lambda x: x * 2 + 1), torch.zeros(1024, device="cuda")
    ballast = torch.rand(8192, 8192, device="cuda")
    streams = [torch.cuda.default_stream(), torch.cuda.Stream(), torch.cuda.Stream()]
    for value, stream in enumerate(twice(streams)):
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            # The write waits behind this product, so a kernel on another stream would miss it.
            ballast @ ballast
            result = compiled(x.fill_(value))
        torch.cuda.synchronize()
        assert result.eq(value * 2 + 1).all()


@on_each_device
def test_autocast(compiler, device, backend):
    model, x = network(device).requires_grad_(False), torch.rand(8, 16, device=device)
    compiled = compiler(model, backend=backend)
    for dtype in twice([None, torch.bfloat16, torch.float16]):
        with torch.autocast(device, dtype, enabled=dtype is not None):
            assert_close(compiled(x), model(x), atol=2e-2, rtol=2e-2)


def losses(model, step, device):
    optimizer, found = torch.optim.SGD(model.parameters(), lr=0.1), []
    for i in range(6):
        optimizer.zero_grad()
        loss = step(torch.full((8, 16), i / 6, device=device)).square().mean()
        loss.backward()
        optimizer.step()
        found.append(loss.item())
    return found


def trained(compiler, device, **options):
    torch.manual_seed(0)
    model = network(device)
    return losses(model, compiler(model, **options), device)


@on_each_device
def test_training(compiler, device, backend):
    eager = trained(lambda model: model, device)
    assert trained(compiler, device, backend=backend) == pytest.approx(eager, rel=1e-3)
    assert guardjit.stats()["direct_calls"] > 0


@since(13, "entries are not saved")
@on_each_device
def test_saved_entries(tmp_path, device, backend):
    guardjit.enable(cache_dir=tmp_path)
    first = trained(torch.compile, device, backend=backend)
    torch._dynamo.reset()
    assert trained(torch.compile, device, backend=backend) == pytest.approx(first)
    assert guardjit.stats()["loaded_entries"] == 1


@needs_cuda
@pytest.mark.parametrize("trains", [False, True])
def test_as_many_cuda_graphs_as_under_stock(monkeypatch, trains):
    recorded, begin = [], torch.cuda.CUDAGraph.capture_begin

    def counting(graph, *args, **kwargs):
        recorded.append(None)
        begin(graph, *args, **kwargs)

    def run(compiler):
        torch._dynamo.reset()
        recorded.clear()
        if trains:
            return trained(compiler, "cuda", mode="reduce-overhead"), len(recorded)
        torch.manual_seed(0)
        compiled = compiler(network("cuda").requires_grad_(False), mode="reduce-overhead")
        inputs = [torch.rand(rows, 16, device="cuda") for rows in [8] * 6 + [12, 20] * 4]
        return [compiled(x).sum().item() for x in inputs], len(recorded)

    monkeypatch.setattr(torch.cuda.CUDAGraph, "capture_begin", counting)
    (expected, stock), (found, ours) = run(torch.compile), run(guardjit.compile)
    assert found == pytest.approx(expected, rel=1e-3, abs=1e-4)
    assert ours == stock > 0
