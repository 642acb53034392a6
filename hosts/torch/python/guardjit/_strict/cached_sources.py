"""The source of what a function under functools.cache or lru_cache answers: the call itself."""

import dataclasses
import functools
import gc
import math
import operator
from typing import Any

import torch
from torch._dynamo.guards import GuardBuilder, _get_closure_vars
from torch._guards import ChainedSource, GuardSource, Source

from .._compat.patching import always
from .frame import TracedFrame

# The cache.


def table_of(cached: Any) -> dict[Any, Any]:
    """The cache's dict. Only the collector can see it, after any results that are dicts."""
    dicts = [part for part in gc.get_referents(cached) if type(part) is dict]
    return next(part for part in reversed(dicts) if part is not vars(cached))


@functools.cache
def _keyword_mark() -> object:
    """What stands between the positional arguments and the keywords in a key."""
    sample = functools.cache(lambda name: None)
    sample(name=None)
    return next(iter(table_of(sample)))[0]


def key_of(cached: Any, args: Any, kwargs: dict[str, Any]) -> object:
    key = [*args]
    if kwargs:
        key += [_keyword_mark(), *(part for item in kwargs.items() for part in item)]
    if cached.cache_parameters()["typed"]:
        key += map(type, [*args, *kwargs.values()])
    return key[0] if len(key) == 1 and type(key[0]) in (int, str) else tuple(key)


def _answer(cached: Any, /, *args: Any, **kwargs: Any) -> object:
    """The cached answer. On a miss it raises, which fails the guard, and runs nothing."""
    table_of(cached)[key_of(cached, args, kwargs)]
    return cached(*args, **kwargs)


# The source.


def is_literal(value: Any) -> bool:
    """Whether Dynamo's guards can evaluate its repr."""
    if type(value) in (tuple, torch.Size):
        return all(map(is_literal, value))
    simple = (type(None), bool, int, str, bytes, torch.dtype, torch.device)
    return type(value) in simple or (type(value) is float and math.isfinite(value))


@dataclasses.dataclass(frozen=True)
class CachedCall(ChainedSource):
    """The result of calling `base`. Each argument is a source or a literal."""

    text: str
    args: tuple[Any, ...] = dataclasses.field(compare=False)
    kwargs: dict[str, Any] = dataclasses.field(compare=False)
    # Whether a guard may make the call even if the function then runs.
    may_run: bool = dataclasses.field(compare=False)

    @classmethod
    def of(cls, base: Source, args: Any, kwargs: dict[str, Any], may_run: bool) -> "CachedCall":
        def show(argument: Any) -> str:
            return argument.name if isinstance(argument, Source) else repr(argument)

        parts = [*map(show, args), *(f"{name}={show(a)}" for name, a in kwargs.items())]
        return cls(base, ", ".join(parts), tuple(args), kwargs, may_run)

    @property
    def sources(self) -> list[Source]:
        return [a for a in (*self.args, *self.kwargs.values()) if isinstance(a, Source)]

    @property
    def _name_template(self) -> str:
        return "{0}(" + self.text.replace("{", "{{").replace("}", "}}") + ")"

    @functools.cached_property
    def guard_source(self) -> GuardSource:
        # Dynamo lets an int vary only if it comes from the frame's locals.
        is_local = any(source.guard_source.is_local() for source in self.sources)
        return GuardSource.LOCAL if is_local else self.base.guard_source

    def reconstruct(self, codegen: Any) -> None:
        arguments = [*self.args, *self.kwargs.values()]
        codegen.add_push_null(lambda: codegen(self.base))
        for argument in arguments:
            if isinstance(argument, Source):
                codegen(argument)
            else:
                codegen.append_output(codegen.create_load_const_unchecked(argument))
        if self.kwargs:
            call = codegen.create_call_function_kw(len(arguments), tuple(self.kwargs), False)
            codegen.extend_output(call)
        else:
            codegen.call_function(len(arguments), False)


@always(GuardBuilder, "get_guard_manager_from_source")
def _reach_call(original: Any, builder: Any, source: Source) -> Any:
    known = builder._cached_guard_managers
    if type(source) is CachedCall and source.name not in known:
        if source.sources:
            owner, step = builder.guard_manager.root, _call_from_locals(builder, source)
        else:
            owner = _reach_call(original, builder, source.base)
            step = operator.methodcaller("__call__", *source.args, **source.kwargs)
        value = builder.get(source)
        kind = builder.get_guard_manager_type(source, value)
        known[source.name] = owner.lambda_manager(
            python_lambda=step, source=source.name, example_value=value, guard_manager_enum=kind
        )
    return original(builder, source)


def _call_from_locals(builder: Any, source: CachedCall) -> Any:
    names = {**_get_closure_vars(), "G": builder.scope["G"], "answer": _answer}
    call = source.name if source.may_run else f"answer({source.base.name}, {source.text})"
    return eval(f"lambda L: {call}", names)


def guard_presence(cached: Any, key: object, frame: TracedFrame) -> None:
    table = frame.root(table_of(cached), f"cache of {cached.__qualname__}")
    frame.builder.has_key(table, key, True)
