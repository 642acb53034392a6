"""What hooks need in order to send a trace another way than Dynamo would."""

import contextlib
import functools
import sys
from collections.abc import Iterator
from types import FunctionType, MethodType
from typing import Any, NoReturn

from torch._dynamo.exc import unimplemented

from .classes import class_attribute
from .reads import Input

# A mock does what the user told it to.
_LIBRARIES = (sys.stdlib_module_names - {"unittest"}) | {"torch", "typing_extensions"}


def break_graph(context: str, explanation: str) -> NoReturn:
    unimplemented(gb_type="Untraceable fact", context=context, explanation=explanation, hints=[])


def module_name(function: FunctionType) -> str:
    """That of its globals, as `functools.wraps` overwrites `__module__`."""
    return str(function.__globals__.get("__name__"))


def is_users(value: object) -> bool:
    """Whether a call of it runs Python code from outside PyTorch and the standard library."""
    if type(value) is FunctionType:
        return module_name(value).partition(".")[0] not in _LIBRARIES
    if type(value) in (MethodType, functools.partial, functools.partialmethod):
        return True
    call = class_attribute(type(value), "__call__")
    return type(call) is FunctionType and not isinstance(value, type) and is_users(call)


class Bypass:
    """Lets one call pass a hook, and go on to Dynamo's own code. Dynamo traces under a lock."""

    def __init__(self) -> None:
        self._key: object = None

    @contextlib.contextmanager
    def once(self, key: object) -> Iterator[None]:
        self._key = key
        try:
            yield
        finally:
            self._key = None

    def take(self, key: object) -> bool:
        is_granted, self._key = self._key is key, None
        return is_granted


def without_source(value: object, variable: Any) -> Input:
    """For what the trace made or took as a constant, where an input could stand as well."""
    nowhere: Any = None
    return Input(nowhere, value, variable)
