"""Trains on each rank of a torchrun, with stock guards and with ours, and compares the losses."""

import logging
import os

import torch
import torch.distributed as dist
from torch import nn
from torch._dynamo.utils import counters
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module
from torch.nn.parallel import DistributedDataParallel

import guardjit


def ddp_inside(model, mesh, compile_with):
    # Buckets this small make Dynamo split the graph.
    return compile_with(DistributedDataParallel(model, bucket_cap_mb=1))


def ddp_outside(model, mesh, compile_with):
    return DistributedDataParallel(compile_with(model))


def fsdp(model, mesh, compile_with):
    for index in (0, 2):
        model[index] = fully_shard(compile_with(model[index]), mesh=mesh)
    return fully_shard(model, mesh=mesh)


def fsdp_inside(model, mesh, compile_with):
    fully_shard(model[0], mesh=mesh)
    return compile_with(fully_shard(model, mesh=mesh))


def tensor_parallel(model, mesh, compile_with):
    plan = {"0": ColwiseParallel(), "2": RowwiseParallel()}
    return compile_with(parallelize_module(model, mesh, plan))


def train(distribute, mesh, compiler):
    torch._dynamo.reset()
    counters.clear()
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(4, 600), nn.Tanh(), nn.Linear(600, 600))
    model = distribute(model, mesh, lambda module: compiler(module, backend="aot_eager"))
    optimizer, losses = torch.optim.SGD(model.parameters(), lr=0.1), []
    torch.manual_seed(0 if distribute is tensor_parallel else dist.get_rank())
    for step in range(8):
        optimizer.zero_grad()
        loss = model(torch.randn(4 + step // 6, 4)).square().mean()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses, counters["stats"]["unique_graphs"], guardjit.stats()["entries"]


def uneven(x, name):
    """For the report: rank 1 compiles this once more than rank 0."""
    return x * len(name)


def main():
    os.environ["GUARDJIT_CROSS_CHECK"] = "1"
    # Tracing is slow, so it starts near the end.
    trace_log = logging.getLogger("torch.__trace")
    handlers, trace_log.handlers = trace_log.handlers, []
    dist.init_process_group("gloo")
    mesh = init_device_mesh("cpu", (dist.get_world_size(),))
    for distribute in (ddp_inside, ddp_outside, fsdp, fsdp_inside, tensor_parallel):
        *stock, _ = train(distribute, mesh, torch.compile)
        compiled = train(distribute, mesh, guardjit.compile)
        guardjit.enable()
        enabled = train(distribute, mesh, torch.compile)
        guardjit.disable()
        *ours, entries = enabled
        assert ours == stock and entries > 0, (distribute, stock, enabled)
        assert compiled == enabled, (distribute, compiled, enabled)

    trace_log.handlers = handlers
    train(ddp_outside, mesh, guardjit.compile)
    compiled = guardjit.compile(uneven, backend="eager")
    for name in ("a", "bb", "ccc")[: 2 + dist.get_rank()]:
        compiled(torch.ones(2), name)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
