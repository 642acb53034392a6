"""The guards of tensor subclasses run natively, and see every change that Dynamo's would."""

import dataclasses
import enum

import pytest
import torch
import torch.distributed as dist
from torch.distributed.tensor import DeviceMesh, DTensor, Partial, Replicate, Shard

import guardjit

X = torch.ones(2, 2)


def settle(compiled, *args):
    """Calls it until a fast path serves the calls."""
    for _ in range(8):
        compiled(*args)


@pytest.fixture
def mesh():
    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    yield lambda name="a": DeviceMesh("cpu", [0], mesh_dim_names=(name,))
    dist.destroy_process_group()


def test_a_dtensor_is_guarded_by_its_spec(compiler, counter, mesh, cross_check):
    def spread(placement, name="a", dtype=torch.float32):
        return DTensor.from_local(X.to(dtype), mesh(name), [placement], run_check=False)

    model = torch.nn.Module()
    model.weight = spread(Shard(0))
    compiled = compiler(lambda: model.weight * 2, backend=counter)
    settle(compiled)
    assert guardjit.stats()["fallback_guards"] == 0
    model.weight = spread(Shard(0))
    settle(compiled)
    assert counter.frame_count == 1

    changes = [
        lambda: setattr(model, "weight", spread(Shard(1))),
        lambda: setattr(model, "weight", spread(Partial("sum"))),
        lambda: setattr(model, "weight", spread(Partial("avg"))),
        lambda: setattr(model.weight._spec, "placements", (Replicate(),)),
        lambda: setattr(model.weight._spec, "mesh", mesh("b")),
        lambda: model.weight.requires_grad_(),
    ]
    for count, change in enumerate(changes, 2):
        change()
        settle(compiled)
        assert counter.frame_count == count


class Rounding(enum.Enum):
    UP = 1
    DOWN = -1


@dataclasses.dataclass
class Scheme:
    bits: int
    blocks: list[int]


class Packed(torch.Tensor):
    def __new__(cls, inner, scheme, rounding):
        self = cls._make_wrapper_subclass(cls, inner.shape)
        self.inner, self.scheme, self.rounding = inner, scheme, rounding
        return self

    def __tensor_flatten__(self):
        return ["inner"], {"scheme": self.scheme, "rounding": self.rounding}

    @staticmethod
    def __tensor_unflatten__(tensors, metadata, size, stride):
        return Packed(tensors["inner"], **metadata)

    @classmethod
    def __torch_dispatch__(cls, function, types, args, kwargs=None):
        packed, *others = args
        if function is torch.ops.aten.detach.default:
            return Packed(packed.inner, packed.scheme, packed.rounding)
        factor = (packed.scheme.bits + sum(packed.scheme.blocks)) * packed.rounding.value
        return function(packed.inner * factor, *others)


def test_metadata_that_is_only_gathered_is_guarded_natively(compiler, cross_check):
    packed = Packed(X, Scheme(4, [1, 2]), Rounding.UP)
    compiled = compiler(lambda x: x + 1, backend="aot_eager")
    for change in (
        lambda: None,
        lambda: setattr(packed.scheme, "bits", 8),
        lambda: packed.scheme.blocks.append(5),
        lambda: packed.scheme.blocks.__setitem__(0, 9),
        lambda: setattr(packed, "rounding", Rounding.DOWN),
    ):
        change()
        settle(compiled, packed)
        assert torch.equal(compiled(packed), packed + 1)
    assert (guardjit.stats()["entries"], guardjit.stats()["fallback_guards"]) == (5, 0)


@pytest.mark.parametrize("flatten", [lambda self: self.gather(), lambda self: self.pair])
def test_metadata_that_is_computed_is_left_to_dynamo(compiler, monkeypatch, flatten):
    monkeypatch.setattr(Packed, "gather", Packed.__tensor_flatten__, raising=False)
    monkeypatch.setattr(Packed, "pair", property(Packed.gather), raising=False)
    monkeypatch.setattr(Packed, "__tensor_flatten__", flatten)
    packed = Packed(X, Scheme(4, []), Rounding.UP)
    compiled = compiler(lambda x: x + 1, backend="aot_eager")
    settle(compiled, packed)
    assert guardjit.stats()["fallback_guards"] == 1
    packed.scheme.bits = 2
    assert torch.equal(compiled(packed), packed + 1)
