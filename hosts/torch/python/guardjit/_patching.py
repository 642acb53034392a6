"""Puts hooks into Dynamo's tracer and takes them out, and gives each its trace's Reads."""

import functools
import operator
from collections.abc import Callable
from typing import Any

from torch._dynamo import symbolic_convert as convert

from ._strict.reads import Reads
from ._versions import local_name

type Hook = Callable[..., None]

# What to patch, and how to make the patch from the original. An owner may be a dict of handlers.
_patches: list[tuple[Any, str, Callable[[Any], Any]]] = []
_originals: list[tuple[Any, str, Any]] = []


def install() -> None:
    for owner, name, patch in _patches:
        home = _home(owner, name)
        original = (home if isinstance(home, dict) else vars(home))[name]
        _originals.append((home, name, original))
        patched = patch(original) if home is owner else _only_for(owner, patch(original), original)
        patched = functools.wraps(original)(patched)
        _store(home, name, staticmethod(patched) if type(original) is staticmethod else patched)


def _home(owner: Any, name: str) -> Any:
    """An inherited method is patched in its base, as Dynamo asks which classes override what."""
    return next((cls for cls in getattr(owner, "__mro__", ()) if name in vars(cls)), owner)


def _only_for(cls: type, patched: Any, original: Any) -> Any:
    def either(variable: Any, *args: Any, **kwargs: Any) -> Any:
        return (patched if cls in type(variable).__mro__ else original)(variable, *args, **kwargs)

    return either


def uninstall() -> None:
    while _originals:
        _store(*_originals.pop())


def take_reads(graph: Any) -> Reads | None:
    """Takes them from an OutputGraph, which must not keep the frame's values alive."""
    return vars(graph).pop("guardjit_reads") if reads_of(graph) else None


def reads_of(graph: Any) -> Reads | None:
    return getattr(graph, "guardjit_reads", None)


def _store(owner: Any, name: str, value: Any) -> None:
    (operator.setitem if isinstance(owner, dict) else setattr)(owner, name, value)


def current() -> Reads | None:
    tracer = getattr(convert.tls, "current_tx", None)
    return reads_of(tracer.output) if tracer else None


def around(owner: Any, *names: str) -> Callable[[Callable[[Any], Any]], None]:
    present = list(filter(None, map(local_name, names)))
    return lambda patch: _patches.extend((owner, name, patch) for name in present)


def before(owner: Any, *names: str) -> Callable[[Hook], Hook]:
    """The hook gets the Reads, then the arguments."""

    def register(hook: Hook) -> Hook:
        @around(owner, *names)
        def patch(original: Any) -> Any:
            def watched(*args: Any, **kwargs: Any) -> Any:
                if reads := current():
                    hook(reads, *args, **kwargs)
                return original(*args, **kwargs)

            return watched

        return hook

    return register


def after(owner: Any, *names: str) -> Callable[[Hook], Hook]:
    """The hook gets the Reads, the result, then the arguments."""

    def register(hook: Hook) -> Hook:
        @around(owner, *names)
        def patch(original: Any) -> Any:
            def watched(*args: Any, **kwargs: Any) -> Any:
                result = original(*args, **kwargs)
                if reads := current():
                    hook(reads, result, *args, **kwargs)
                return result

            return watched

        return hook

    return register
