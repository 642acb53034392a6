"""What hooks need in order to send a trace another way than Dynamo would."""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterator
from types import FunctionType, MethodType
from typing import Any

from .._compat.patching import around
from .._compat.versions import MethodDescriptorVariable, WrapperDescriptorVariable
from .classes import class_attribute
from .reads import Input, Reads

type Handler = Callable[[Reads, Any, str, Any, Any], Any]

# unittest counts as the user's code, since a mock does what the user told it to.
_LIBRARIES = (sys.stdlib_module_names - {"unittest"}) | {"torch", "typing_extensions"}


def module_name(function: FunctionType) -> str:
    """Reads it from the globals, as `functools.wraps` overwrites `__module__`."""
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
    """Lets one call skip a hook. It needs no lock, as only one thread traces at a time."""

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
    """An Input for something that the trace made, or took as a constant."""
    nowhere: Any = None
    return Input(nowhere, value, variable)


def unbound_calls(
    variable_class: type, owner: type, *, also_by_name: bool = True
) -> Callable[[Handler], None]:
    """Hooks calls such as `dict.keys(d)`, whether Dynamo makes them by name or by a descriptor.

    The handler gets the Reads, the tracer, the method's name and the arguments. If it returns None,
    Dynamo handles the call.
    """

    def declare(handler: Handler) -> None:
        # With wraps(), these take their place in the order of hooks from the handler's module.
        @around(variable_class, "call_method", when=also_by_name)
        @functools.wraps(handler)
        def by_name(
            reads: Reads, original: Any, variable: Any, tx: Any, name: str, args: Any, kwargs: Any
        ) -> Any:
            is_ours = args and variable.as_python_constant() is owner
            result = handler(reads, tx, name, args, kwargs) if is_ours else None
            return original(variable, tx, name, args, kwargs) if result is None else result

        @around(MethodDescriptorVariable, "call_function")
        @around(WrapperDescriptorVariable, "call_function")
        @functools.wraps(handler)
        def by_descriptor(
            reads: Reads, original: Any, variable: Any, tx: Any, args: Any, kwargs: Any
        ) -> Any:
            method = variable.descriptor
            is_ours = args and method.__objclass__ is owner
            result = handler(reads, tx, method.__name__, args, kwargs) if is_ours else None
            return original(variable, tx, args, kwargs) if result is None else result

    return declare
