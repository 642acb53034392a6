"""Which PyTorch and CPython this package works with. It reads their memory and patches Dynamo."""

import sys
import sysconfig

import torch

from .. import _build

_SUPPORTED_PYTHON = ((3, 12), (3, 13))
_SUPPORTED_TORCH = ("2.13.", "2.14.", "2.15.", "2.16.")

TORCH = tuple(map(int, torch.__version__.split(".")[:2]))


def find_problem() -> str | None:
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        return "guardjit needs the GIL, and this is a free-threaded build of Python"
    if sys.version_info[:2] not in _SUPPORTED_PYTHON:
        supported = " or ".join(f"{major}.{minor}" for major, minor in _SUPPORTED_PYTHON)
        return f"guardjit needs Python {supported}, and this is {sys.version.split()[0]}"
    if not torch.__version__.startswith(_SUPPORTED_TORCH):
        supported = " or ".join(f"{prefix}x" for prefix in _SUPPORTED_TORCH)
        return f"guardjit needs PyTorch {supported}, and this is {torch.__version__}"
    if (found := f"{torch.__version__} ({torch.version.git_version})") != _build.TORCH:
        built = f"guardjit was built for PyTorch {_build.TORCH}"
        return f"{built}, and this is {found}. Build guardjit again"
    return None


def describe_missing(names: list[str]) -> str:
    listed = ", ".join(dict.fromkeys(names))
    return f"guardjit relies on names that this PyTorch {torch.__version__} lacks: {listed}"
