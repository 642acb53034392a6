"""Which PyTorch and CPython this package works with. It reads their memory and patches Dynamo."""

import sys
import sysconfig
from pathlib import Path

import torch

from .._errors import UnsupportedError
from .releases import RELEASES, Build

_PYTHONS = ("3.12", "3.13", "3.14")
_REBUILD = "Install guardjit beside this PyTorch, with pip's --no-build-isolation"

TORCH = tuple(map(int, torch.__version__.split(".")[:2]))


def find_extension() -> Path:
    """Raises UnsupportedError if the package has none for this PyTorch and Python."""
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        raise UnsupportedError(
            "guardjit needs the GIL, and this is a free-threaded build of Python"
        )
    _expect("Python", _PYTHONS, "{}.{}.{}".format(*sys.version_info))
    _expect("PyTorch", RELEASES, torch.__version__)
    tag = Build(torch.__version__, torch.version.git_version).tag
    path = Path(__file__).parents[1] / f"_C-{tag}{sysconfig.get_config_var('EXT_SUFFIX')}"
    if not path.exists():
        raise UnsupportedError(f"guardjit was not built for PyTorch {tag}. {_REBUILD}")
    return path


def _expect(name: str, releases: tuple[str, ...], found: str) -> None:
    if ".".join(found.split(".")[:2]) not in releases:
        wanted = f"{name} {releases[0]} to {releases[-1]}"
        raise UnsupportedError(f"guardjit needs {wanted}, and this is {found}")


def describe_misfit(cause: str) -> str:
    return f"guardjit does not fit this build of PyTorch {torch.__version__}: {cause}. {_REBUILD}"


def describe_missing(names: list[str]) -> str:
    listed = ", ".join(dict.fromkeys(names))
    return f"guardjit relies on names that this PyTorch {torch.__version__} lacks: {listed}"
