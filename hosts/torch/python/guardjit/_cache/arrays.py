"""The facts of arrays: how programs spell those that are read in place, and how to ask for them."""

import sys
from collections.abc import Callable
from typing import Any

from .. import _with_torch
from .sources import Source

type Steps = tuple[tuple[str, object], ...]


def _attrs(dotted: str) -> Steps:
    return tuple(("attr", name) for name in dotted.split("."))


# For each class, the steps from an array that give what a native fact gives.
_OF_NUMPY = {
    **{_attrs(name): name for name in ("ndim", "dtype")},
    **{_attrs(f"flags.{n}"): n for n in ("c_contiguous", "f_contiguous", "writeable", "aligned")},
    _attrs("ctypes.data"): "data_ptr",
    _attrs("shape"): "sizes",
    _attrs("strides"): "strides",
}
_OF_VIEW = {
    **{_attrs(name): name for name in ("ndim", "itemsize")},
    _attrs("format"): "dtype",
    _attrs("shape"): "sizes",
    _attrs("strides"): "strides",
}
_OF_TENSOR = {
    **{_attrs(name): name for name in ("ndim", "dtype", "device")},
    _attrs("shape"): "sizes",
}
# The longest spelling is `x.flags.aligned`.
_MOST_STEPS = 2


def is_tensor(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def is_numpy(value: object) -> bool:
    return type(value) is getattr(sys.modules.get("numpy"), "ndarray", None)


def is_plain_buffer(value: object) -> bool:
    """Such as bytes, which say what they hold only through the buffer protocol."""
    return hasattr(type(value), "__buffer__") and not hasattr(type(value), "shape")


def spellings(value: object) -> dict[Steps, str] | None:
    """None unless the value is read in place. A subclass may give any attribute another meaning."""
    cls = type(value)
    if is_numpy(value):
        return _OF_NUMPY
    if cls is memoryview:
        return _OF_VIEW
    if is_tensor(value):
        torch = sys.modules["torch"]
        is_plain = cls in (torch.Tensor, torch.nn.Parameter)
        return _OF_TENSOR if is_plain and _with_torch.load_extension() else None
    return {} if is_plain_buffer(value) else None


def spelled_fact(source: Source, value_of: Callable[[Source], object]) -> tuple[Source, str] | None:
    """The array and the name of the fact that a source such as `x.flags.aligned` stands for."""
    paths: list[tuple[Source, Steps]] = [(source, ())]
    while len(paths) <= _MOST_STEPS and (last := paths[-1][0]).access == "attr" and last.base:
        paths.append((last.base, (("attr", last.key), *paths[-1][1])))
    for array, steps in paths[1:]:
        if name := (spellings(value_of(array)) or {}).get(steps):
            return array, name
    return None


# These serve the arrays that are not read in place. Explanations show their names.


def _view(array: Any) -> Any:
    return memoryview(array) if is_plain_buffer(array) else array


def shape(array: Any) -> tuple[int, ...]:
    return tuple(_view(array).shape)


def ndim(array: Any) -> int:
    return len(shape(array))


def strides(array: Any) -> tuple[int, ...]:
    return tuple(array.stride() if is_tensor(array) else _view(array).strides)


def dtype(array: Any) -> object:
    view = _view(array)
    return view.format if type(view) is memoryview else view.dtype


def device(array: Any) -> object:
    return array.device


def itemsize(array: Any) -> int:
    return int(_view(array).itemsize)


def data_ptr(array: Any) -> int:
    if is_tensor(array):
        return int(array.data_ptr())
    interface = getattr(array, "__cuda_array_interface__", None) or array.__array_interface__
    return int(interface["data"][0])


def c_contiguous(array: Any) -> bool:
    if is_tensor(array):
        return bool(array.is_contiguous())
    view = _view(array)
    return bool(getattr(view, "flags", view).c_contiguous)


ASKED: dict[str, Callable[[Any], object]] = {
    "size": shape,
    "stride": strides,
    **{each.__name__: each for each in (ndim, dtype, device, data_ptr, c_contiguous)},
}
