"""Loads the part of the package that needs PyTorch, when one of its names is first used."""

import contextlib
import functools
import importlib
import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NoReturn

from ._compat.collector import importing
from ._compat.releases import torch_folder
from ._errors import UnsupportedError
from ._saved import folder

# The module that has each name.
HOMES = {
    "enable": "._takeover",
    "disable": "._takeover",
    "compile": "._compile",
    "benchmark": "._benchmark",
    "explain": "._explain.calls",
    "stock_logs": "._explain.stock",
}


@functools.cache
def _mismatch() -> str | None:
    if not torch_folder():
        return "this needs PyTorch, which is not installed. A CodeCache works without it"
    try:
        importlib.import_module("._C", __package__)
    except UnsupportedError as error:
        return str(error)
    return None


def load_extension() -> bool:
    """Has tensors read natively, without importing Dynamo. Returns whether that is possible."""
    return not _mismatch()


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


class _AfterTorch:
    """A finder that runs `action` when `import torch` ends, and leaves no trace in the module."""

    def __init__(self, action: Callable[[], object]) -> None:
        self._action = action
        self._is_asking = False

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name != "torch" or self._is_asking:
            return None
        with contextlib.ExitStack() as undo:
            self._is_asking = True
            undo.callback(setattr, self, "_is_asking", False)
            spec = importlib.util.find_spec(name)
        if spec:
            loader: Any = spec.loader
            loader.exec_module = functools.partial(self._execute, loader)
        return spec

    def _execute(self, loader: Any, module: ModuleType) -> None:
        del loader.exec_module
        loader.exec_module(module)
        try:
            self._action()
        except UnsupportedError as error:
            # It is an ImportError, so the program might take it that PyTorch is missing.
            raise RuntimeError(str(error)) from None


def enable_on_import() -> contextlib.ExitStack:
    """Like enable(), but waits for the program to import PyTorch, which reads the environment."""
    undo = contextlib.ExitStack()

    def enable() -> None:
        undo.enter_context(find("enable")(folder.chosen()))

    if "torch" in sys.modules:
        enable()
    else:
        sys.meta_path.insert(0, finder := _AfterTorch(enable))
        undo.callback(sys.meta_path.remove, finder)
    return undo


def hidden_from_dynamo(function: Callable[..., Any]) -> Callable[..., Any]:
    """Inside torch.compile, Dynamo would compile each function that is passed a tensor."""
    return _disabled(function) if "torch._dynamo.decorators" in sys.modules else function


@functools.cache
def _disabled(function: Callable[..., Any]) -> Any:
    return sys.modules["torch"].compiler.disable(function)
