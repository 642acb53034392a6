"""Puts hooks into Dynamo's tracer and takes them out, and gives each its trace's Reads."""

import functools
import operator
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import torch
from torch._dynamo import symbolic_convert as convert

from .._failures import Abandon, is_our_fault
from .._ownership import current_attempt
from .versions import local_name

# The modules of _strict import this one, to register their hooks.
if TYPE_CHECKING:
    from .._strict.reads import Reads

type Hook = Callable[..., None]
type Patch = Callable[[Any], Any]

# Hides our own reads of tensors from the user's torch function modes and subclasses.
unseen = torch._C.DisableTorchFunction

# What to patch, and how to make the patch from the original. An owner may be a dict of handlers.
_patches: list[tuple[Any, str, Patch]] = []
_originals: list[tuple[Any, str, Any]] = []
# The exception that is on its way from one of Dynamo's steps out through our patch of it.
_from_dynamo = threading.local()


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


def take_reads(graph: Any) -> "Reads | None":
    """Takes them from an OutputGraph, which must not keep the frame's values alive."""
    return vars(graph).pop("guardjit_reads") if reads_of(graph) else None


def reads_of(graph: Any) -> "Reads | None":
    return getattr(graph, "guardjit_reads", None)


def _store(owner: Any, name: str, value: Any) -> None:
    (operator.setitem if isinstance(owner, dict) else setattr)(owner, name, value)


def current() -> "Reads | None":
    tracer = getattr(convert.tls, "current_tx", None)
    return reads_of(tracer.output) if tracer else None


def replace(owner: Any, *names: str) -> Callable[[Patch], None]:
    """The patch gets the original, and returns what stands in for it. It handles its own errors."""
    present = list(filter(None, map(local_name, names)))
    return lambda patch: _patches.extend((owner, name, patch) for name in present)


def _abandon_for(error: Exception) -> None:
    """Has Dynamo compile the frame alone, if `error` is a fault of ours."""
    if current_attempt() and is_our_fault(error):
        raise Abandon(error)


def watch(hook: Hook, /, *args: Any, **kwargs: Any) -> None:
    try:
        hook(*args, **kwargs)
    except Exception as error:
        _abandon_for(error)
        raise


def around(owner: Any, *names: str) -> Callable[[Patch], Patch]:
    """As replace(), for a step of a compile. If it fails, Dynamo compiles the frame alone."""

    def register(patch: Patch) -> Patch:
        @replace(owner, *names)
        def guard(original: Any) -> Any:
            @functools.wraps(original)
            def step(*args: Any, **kwargs: Any) -> Any:
                try:
                    return original(*args, **kwargs)
                except Exception as error:
                    _from_dynamo.error_id = id(error)
                    raise

            patched = patch(step)

            def guarded(*args: Any, **kwargs: Any) -> Any:
                if (attempt := current_attempt()) and attempt.is_abandoned:
                    return original(*args, **kwargs)
                try:
                    return patched(*args, **kwargs)
                except Exception as error:
                    if vars(_from_dynamo).pop("error_id", None) != id(error):
                        _abandon_for(error)
                    raise

            return guarded

        return patch

    return register


def before(owner: Any, *names: str) -> Callable[[Hook], Hook]:
    """The hook gets the Reads, then the arguments."""

    def register(hook: Hook) -> Hook:
        @replace(owner, *names)
        def patch(original: Any) -> Any:
            def watched(*args: Any, **kwargs: Any) -> Any:
                if reads := current():
                    watch(hook, reads, *args, **kwargs)
                return original(*args, **kwargs)

            return watched

        return hook

    return register


def after(owner: Any, *names: str) -> Callable[[Hook], Hook]:
    """The hook gets the Reads, the result, then the arguments."""

    def register(hook: Hook) -> Hook:
        @replace(owner, *names)
        def patch(original: Any) -> Any:
            def watched(*args: Any, **kwargs: Any) -> Any:
                result = original(*args, **kwargs)
                if reads := current():
                    watch(hook, reads, result, *args, **kwargs)
                return result

            return watched

        return hook

    return register
