"""Puts in its own place the build of the extension that is for this PyTorch."""

import importlib.util
import sys
from importlib.machinery import ExtensionFileLoader
from types import ModuleType

from ._compat import layout, support
from ._errors import UnsupportedError


def _load() -> ModuleType:
    loader = ExtensionFileLoader(__name__, str(support.find_extension()))
    spec = importlib.util.spec_from_loader(__name__, loader)
    assert spec
    try:
        extension = importlib.util.module_from_spec(spec)
        loader.exec_module(extension)
    except ImportError as error:
        raise UnsupportedError(support.describe_misfit(str(error))) from None
    if field := layout.first_misread(extension.read_field):
        raise UnsupportedError(support.describe_misfit(f"it misreads `{field}`"))
    extension.install_framework()
    return extension


sys.modules[__name__] = _load()
