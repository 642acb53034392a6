"""Loads the part of the package that needs PyTorch, when one of its names is first used."""

import functools
import importlib
import importlib.util
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from . import _build
from ._compat.collector import importing
from ._errors import UnsupportedError

# The module that has each name.
HOMES = {
    "enable": "._takeover",
    "disable": "._takeover",
    "compile": "._compile",
    "benchmark": "._benchmark",
    "explain": "._explain.calls",
}


def _mismatch() -> str | None:
    if not importlib.util.find_spec("torch"):
        return "this needs PyTorch, which is not installed. A CodeCache works without it"
    if not _build.TORCH:
        return "guardjit was built without PyTorch. Install guardjit again, beside PyTorch"
    from ._compat.support import find_problem

    return find_problem()


@functools.cache
def load_extension() -> bool:
    """Has tensors read natively, without importing Dynamo. Returns whether that is possible."""
    # Beside the wrong PyTorch, not even the extension may load.
    return not _mismatch() and bool(importlib.import_module("._C", __package__))


@functools.cache
def _problem() -> str | None:
    with importing():
        if mismatch := _mismatch():
            return mismatch
        try:
            for home in HOMES.values():
                importlib.import_module(home, __package__)
        except Exception:
            from ._compat.names import missing_names
            from ._compat.support import describe_missing

            if not (missing := missing_names()):
                raise
            return describe_missing(missing)
    return None


def find(name: str) -> Any:
    """Where the part cannot be loaded, this is a function that raises UnsupportedError."""
    if not (problem := _problem()):
        return getattr(importlib.import_module(HOMES[name], __package__), name)

    def refuse(*_args: object, **_kwargs: object) -> NoReturn:
        raise UnsupportedError(problem)

    return refuse


def hidden_from_dynamo(function: Callable[..., Any]) -> Callable[..., Any]:
    """Inside torch.compile, Dynamo would compile each function that is passed a tensor."""
    return _disabled(function) if "torch._dynamo.decorators" in sys.modules else function


@functools.cache
def _disabled(function: Callable[..., Any]) -> Any:
    return sys.modules["torch"].compiler.disable(function)
