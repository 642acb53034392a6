"""A digest of all that some objects refer to, which is the same in every process that has them.

No trace tells us what a build function read, so we take all that it can reach: its code, its
defaults, its closure, the globals and attributes that it names, and so on from there. We stop at
installed libraries, for which the list of installed releases stands.
"""

import dis
import functools
import hashlib
import importlib.util
import os
import pickle
import sys
import sysconfig
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path
from types import (
    CellType,
    CodeType,
    FunctionType,
    GetSetDescriptorType,
    MappingProxyType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

from .. import _core
from .._saved.digests import code_fields, digest
from .._saved.errors import UnsavableError
from .snapshots import ATOMS, is_fixed_class
from .sources import name_of

_MAX_OBJECTS = 1_000_000
# They have no contents, or none that lasts.
_BLANKS = (type(threading.Lock()), type(threading.RLock()), _core.CompileLock)
_PARTS: dict[type, tuple[str, ...]] = {
    property: ("fget", "fset", "fdel"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    MethodType: ("__func__", "__self__"),
    GetSetDescriptorType: ("__objclass__", "__name__"),
    functools.cached_property: ("func",),
    type(functools.cache(print)): ("__wrapped__",),
}
_LIBRARY_FOLDERS = (sysconfig.get_path("stdlib"), str(Path(__file__).parents[1]))
# These members of a class say where it was written, or are caches of the interpreter's.
_IDLE_MEMBERS = (
    *("__firstlineno__", "__slotnames__", "_abc_impl", "__doc__"),
    *("__annotations__", "__annotations_cache__", "__annotate_func__"),
)


class Fingerprint:
    """Raises UnsavableError if the value refers to something that cannot be compared."""

    def __init__(self, value: object) -> None:
        self._walk = _Walk()
        self.digest = self._walk.finish((value, _installed()))
        self._reached = self._walk.reached

    def position(self, value: object) -> int | None:
        """Its number among the objects that were reached, if it is one of them."""
        return self._reached[id(value)][0] if id(value) in self._reached else None

    def object_at(self, position: int) -> object:
        return list(self._reached.values())[position][1]

    def of(self, value: object) -> str:
        """Another object's name and digest. It tells apart the reached objects that are alike."""
        if type(value) is object and id(value) not in self._reached:
            raise UnsavableError("a guard holds a bare object(), which is like any other")
        return f"{name_of(value)} #{_Walk(self._walk).finish(value)}"


class _Walk(pickle.Pickler):
    """Pickles into a hash. What pickle would only name, or refuse, is replaced by its parts."""

    def __init__(self, earlier: "_Walk | None" = None) -> None:
        """It goes on from where an `earlier` walk ended, and leaves that as it is."""
        self._hash = hashlib.blake2b(digest_size=16)
        super().__init__(SimpleNamespace(write=self._hash.update), pickle.HIGHEST_PROTOCOL)
        # Pickle's own memo would tell equal strings apart by whether they are one object.
        self.fast = True
        self.reached: dict[int, tuple[int, object]] = {}
        self._earlier: dict[int, tuple[int, object]] = earlier.reached if earlier else {}
        self._modules: list[ModuleType] = [*earlier._modules] if earlier else []
        self._names: set[str] = {*earlier._names} if earlier else set()
        self._done: set[tuple[int, str]] = {*earlier._done} if earlier else set()

    def finish(self, value: object) -> str:
        """Of the user's modules it takes only the attributes that some function has named."""
        try:
            self.dump(value)
            while more := [
                (number, name)
                for number, module in enumerate(self._modules)
                for name in sorted(self._names & vars(module).keys())
                if (number, name) not in self._done
            ]:
                self._done.update(more)
                self.dump([(name, vars(self._modules[number])[name]) for number, name in more])
        except Exception as error:
            if isinstance(error, UnsavableError) or _core.is_interruption(error):
                raise
            raise UnsavableError(f"it refers to what has no fingerprint ({error})") from None
        return self._hash.hexdigest()

    def persistent_id(self, value: Any) -> object:
        cls = type(value)
        if cls in ATOMS or cls is tuple:
            return None
        # Whether two equal constants are one object is up to Python's compiler.
        if cls not in (CodeType, frozenset):
            for table, mark in ((self._earlier, "earlier"), (self.reached, "again")):
                if id(value) in table:
                    return mark, table[id(value)][0]
            if len(self.reached) >= _MAX_OBJECTS:
                raise UnsavableError(f"it refers to more than {_MAX_OBJECTS:,} objects")
            self.reached[id(value)] = len(self.reached), value
        parts = self._parts(value)
        return None if parts is None else (cls.__name__, parts)

    def _parts(self, value: Any) -> object:
        cls = type(value)
        if cls is FunctionType:
            return self._of_function(value)
        if cls is CodeType:
            return code_fields(value), value.co_consts
        if cls is CellType:
            return () if value == CellType() else (value.cell_contents,)
        if isinstance(value, type):
            return self._of_class(value)
        if isinstance(value, ModuleType):
            return self._of_module(value)
        if cls in (set, frozenset):
            return tuple(sorted(value, key=lambda item: _Walk().finish(item)))
        if cls is MappingProxyType:
            return tuple(value.items())
        if cls is weakref.ReferenceType:
            return (value(),)
        if cls in _PARTS:
            return tuple(getattr(value, name) for name in _PARTS[cls])
        if isinstance(value, _core.KernelTable):
            return (vars(value)["_build"],)
        return () if isinstance(value, _BLANKS) else None

    def _of_function(self, function: FunctionType) -> object:
        # A library's decorator may hold the user's function.
        held = function.__closure__, function.__defaults__, function.__kwdefaults__, vars(function)
        if _is_installed(file := function.__globals__.get("__file__", "")):
            is_named = "<locals>" not in function.__code__.co_qualname
            return os.path.basename(file), function.__code__.co_qualname, () if is_named else held
        steps = list(_instructions(function.__code__))
        self._names.update(step.argval for step in steps if step.opcode in dis.hasname)
        read = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        scope = function.__globals__
        used = tuple((name, scope[name]) for name in sorted(read & scope.keys()))
        return function.__code__, held, used, tuple(_imports(steps, scope))

    def _of_class(self, cls: type) -> object:
        module = sys.modules.get(cls.__module__)
        if is_fixed_class(cls):
            return cls.__qualname__, module
        if module and _is_library(module) and getattr(module, cls.__name__, None) is cls:
            return cls.__qualname__, module
        members = tuple(item for item in vars(cls).items() if item[0] not in _IDLE_MEMBERS)
        return cls.__qualname__, type(cls), cls.__bases__, members

    def _of_module(self, module: ModuleType) -> object:
        if _is_library(module):
            return (module.__name__,)
        self._modules.append(module)
        file = str(vars(module).get("__file__"))
        return module.__name__, digest(Path(file).read_bytes()) if file.endswith(".so") else ""


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _imports(steps: list[dis.Instruction], scope: dict[str, Any]) -> Iterator[str]:
    """What a function imports as it runs may not be loaded yet, so its files stand for it."""
    steps = [step for step in steps if step.opname != "EXTENDED_ARG"]
    for level, step in zip(steps, steps[2:], strict=False):
        if step.opname != "IMPORT_NAME":
            continue
        top = (scope["__package__"] if level.argval else step.argval).partition(".")[0]
        spec = importlib.util.find_spec(top)
        places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
        for place in (Path(each) for each in places if each and not _is_installed(each)):
            files = [place] if place.is_file() else [*place.rglob("*.py"), *place.rglob("*.so")]
            yield from (digest(file.read_bytes()) for file in sorted(files))


def _is_library(module: ModuleType) -> bool:
    file = vars(module).get("__file__") or ""
    return module.__name__ in sys.builtin_module_names or _is_installed(file)


def _is_installed(file: str) -> bool:
    in_packages = not {"site-packages", "dist-packages"}.isdisjoint(file.split(os.sep))
    return in_packages or file.startswith(_LIBRARY_FOLDERS)


def _installed() -> tuple[str, ...]:
    """Each package's folder of metadata has its release in its name."""
    folders = [Path(place) for place in sys.path if _is_installed(place)]
    return tuple(sorted(info.name for place in folders for info in place.glob("*-info")))
