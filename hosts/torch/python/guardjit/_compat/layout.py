"""Tests what the extension reads from PyTorch's memory against PyTorch's own answers."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import torch

_stock: Any = torch._C


def _key(name: str, _: object) -> Any:
    return _stock.DispatchKeySet(_stock._dispatch_key_parse(name)).raw_repr()


# A field that is reached through a pointer comes after those that vouch for the pointer's place.
_FIELDS: dict[str, Callable[[Any], Any]] = {
    "impl": lambda t: t._cdata,
    "object": id,
    "storage": lambda t: t.untyped_storage()._cdata,
    "keys": lambda t: _stock._dispatch_keys(t).raw_repr(),
    "rank": lambda t: t.dim(),
    "offset": lambda t: t.storage_offset(),
    "item_size": lambda t: t.element_size(),
    "device_index": lambda t: t.get_device(),
    "policy": lambda t: 0,
    "last_size": lambda t: t.size(-1),
    "last_stride": lambda t: t.stride(-1),
    "is_contiguous": lambda t: t.is_contiguous(),
    "version": lambda t: t._version,
    "is_view": lambda t: t._is_view(),
    "is_leaf": lambda t: t.is_leaf,
    "requires_grad": lambda t: t.requires_grad,
    "grad": lambda t: t.grad._cdata if t.is_leaf and t.grad is not None else 0,
    "storage_object": lambda t: id(t.untyped_storage()),
    "storage_bytes": lambda t: t.untyped_storage().nbytes(),
    "is_resizable": lambda t: t.untyped_storage().resizable(),
    "data": lambda t: t.data_ptr(),
    "grad_mode": lambda _: torch.is_grad_enabled(),
    **{name: functools.partial(_key, name) for name in ("Python", "Tracer", "AutocastCUDA")},
}


def _samples() -> Iterator[torch.Tensor]:
    leaf = torch.empty(2, 3, dtype=torch.float32, device="cpu", requires_grad=True)
    leaf.grad = torch.empty_like(leaf)
    yield leaf
    yield leaf.t()
    borrowed = torch.frombuffer(bytearray(64), dtype=torch.int16)
    with torch.no_grad():
        # The sizes of this many dimensions lie outside the TensorImpl.
        yield borrowed.zero_().as_strided((1, 1, 1, 1, 2, 3), (1, 1, 1, 1, 1, 5), 7)


def first_misread(read_field: Callable[[torch.Tensor, str], int]) -> str | None:
    # None of the program's modes and transforms may see these tensors.
    with (
        _stock.DisableTorchFunction(),
        _stock._DisableTorchDispatch(),
        _stock._DisableFuncTorch(),
        torch.inference_mode(False),
    ):
        for tensor in _samples():
            for name, ask in _FIELDS.items():
                if int(ask(tensor)) != read_field(tensor, name):
                    return name
    return None
