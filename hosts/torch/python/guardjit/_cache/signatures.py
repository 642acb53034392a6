"""The parameters of a cache, and the other roots that its guards can start from."""

import functools
import inspect
from collections.abc import Callable
from inspect import Parameter
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any

from .. import _core
from .sources import name_of

_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_FLAGS: dict[object, int] = {
    Parameter.VAR_POSITIONAL: inspect.CO_VARARGS,
    Parameter.VAR_KEYWORD: inspect.CO_VARKEYWORDS,
}


class Signature:
    """That of a build function, without its first parameter."""

    def __init__(self, build: Callable[..., Any]) -> None:
        if not callable(build):
            raise TypeError(f"a CodeCache needs a build function, not a {type(build).__name__}")
        function, owner, fixed = _taken_apart(build)
        given = [p for p in inspect.signature(build).parameters.values() if p.name not in fixed]
        if not given or given[0].kind not in _POSITIONAL:
            raise TypeError(f"the first parameter of {name_of(build)} must take the TracingContext")
        self.parameters = inspect.Signature(given[1:])
        self.definition: FunctionType | None = function
        # Calls are bound as if to this function, whose closure has the other roots.
        self.function = _empty_function(
            name_of(function or build), given[1:], _cells(function, owner)
        )
        code = self.function.__code__
        self.names = (*code.co_varnames, *code.co_freevars, _core.CLOSURE)

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        """The variables of a call. Raises the TypeError that the call would."""
        variables = _core.bind(self.function, tuple(kwargs), (*args, *kwargs.values()))
        if variables is None:
            self.function(*args, **kwargs)
            raise TypeError("keywords must be plain strings")
        return variables

    def arguments(self, variables: dict[str, Any]) -> inspect.BoundArguments:
        values: Any = {name: variables[name] for name in self.parameters.parameters}
        return inspect.BoundArguments(self.parameters, values)


def _taken_apart(build: Any) -> tuple[FunctionType | None, list[object], set[str]]:
    """The user's function, any object that it is bound to, and the keywords that are fixed."""
    owner: list[object] = []
    fixed: set[str] = set()
    while not isinstance(build, FunctionType) or hasattr(build, "__wrapped__"):
        if isinstance(build, MethodType):
            build, owner = build.__func__, [build.__self__]
        elif isinstance(build, functools.partial):
            build, fixed = build.func, fixed | build.keywords.keys()
        elif hasattr(build, "__wrapped__"):
            build = build.__wrapped__
        elif isinstance(method := type(build).__call__, FunctionType):
            build = MethodType(method, build)
        else:
            return None, [], fixed
    return build, owner, fixed


def _cells(function: FunctionType | None, owner: list[object]) -> dict[str, CellType]:
    if not function:
        return {}
    code = function.__code__
    return {
        **dict(zip(code.co_freevars, function.__closure__ or (), strict=True)),
        **dict(zip(code.co_varnames[: code.co_argcount], map(CellType, owner), strict=False)),
        _core.GLOBALS: CellType(function.__globals__),
    }


def _empty_function(name: str, given: list[Parameter], cells: dict[str, CellType]) -> FunctionType:
    positional = [each for each in given if each.kind in _POSITIONAL]
    keywords = [each for each in given if each.kind is Parameter.KEYWORD_ONLY]
    starred = [each for each in given if each.kind in _FLAGS]
    template: CodeType = (lambda: None).__code__
    code = template.replace(
        co_name=name,
        co_qualname=name,
        co_argcount=len(positional),
        co_posonlyargcount=sum(each.kind is Parameter.POSITIONAL_ONLY for each in given),
        co_kwonlyargcount=len(keywords),
        co_nlocals=len(given),
        co_varnames=tuple(each.name for each in (*positional, *keywords, *starred)),
        co_freevars=tuple(cells),
        co_flags=template.co_flags | sum(_FLAGS[each.kind] for each in starred),
    )
    defaults = tuple(each.default for each in positional if each.default is not each.empty)
    function = FunctionType(code, {}, name, defaults, tuple(cells.values()))
    function.__kwdefaults__ = {p.name: p.default for p in keywords if p.default is not p.empty}
    return function
