"""Saves a cache's entries, and loads one in place of a build.

Guards are saved as the build gave them, and translated again for the call that loads them. An
object that only its identity stands for is saved as a way to find it, and its fingerprint.
"""

import contextlib
import functools
import io
import marshal
import os
import pickle
import pkgutil
import sys
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from types import FunctionType
from typing import Any

from .. import _core, _failures
from .._core import Comparison
from .._errors import TraceError
from .._saved import folder as folders
from .._saved.digests import shortened
from .._saved.errors import MisfitError, UnsavableError
from ..guards import Equals, IdIs, TypeIs
from .fingerprints import Fingerprint
from .guards_set import Guard, GuardsSet
from .snapshots import ATOMS, is_compared_by_identity
from .sources import Source, name_of
from .translate import Translation, Translator

# Each file that does not fit costs time, so a miss tries only those that were used last.
_MAX_TRIED = 256
_MAX_EXPLAINED = 8


class Saving:
    """No fault in saving or loading reaches the caller. It costs a build."""

    def __init__(
        self,
        label: str,
        functions: tuple[Any, Any, Any],
        cache_dir: str | os.PathLike[str] | None,
        key: str | None,
    ) -> None:
        """`functions` are the cache's `build`, `save` and `load`."""
        _, self._save, self._load = self._functions = functions
        if (self._save or self._load or cache_dir) and not all(map(callable, functions)):
            raise TypeError("to keep its entries in a folder, a CodeCache needs `save` and `load`")
        if not isinstance(key, str | None):
            raise TypeError(f"the key must be a str, not a {type(key).__name__}")
        self._label, self._given_key = label, key
        self._path = folders.absolute(cache_dir) if cache_dir else None
        if self._load:
            self._folder()

    def files(self) -> list[Path]:
        """The one that was used last comes first."""
        folder = self._load and self._folder()
        return (
            folder.find(self._key.digest) if folder and isinstance(self._key, Fingerprint) else []
        )

    def remove(self, files: Iterable[Path]) -> None:
        for file in files:
            with _failures.tolerated("a saved entry is not removed"):
                file.unlink(missing_ok=True)

    def load(
        self,
        variables: dict[str, Any],
        names: tuple[str, ...],
        used: Collection[Path | None],
        misfits: list[Comparison],
    ) -> tuple[Translation, Callable[..., Any], Path] | None:
        """Adds to `misfits` how the call differs from the saved entries that do not fit."""
        files = [file for file in self.files() if file not in used][:_MAX_TRIED]
        for number, file in enumerate(files):
            folder: Any = self._folder()
            if not (contents := folder.read(file, self._fingerprint().digest)):
                continue
            with _failures.tolerated(f"a saved entry of {self._label} is not loaded"):
                guards, kernel = pickle.loads(contents)
                fit = self._fit(f"saved {number}", guards, variables, names)
                if isinstance(fit, Translation):
                    _core.Store.touch(file)
                    return fit, _callable(self._load(kernel)), file
                misfits += [fit][: _MAX_EXPLAINED - len(misfits)]
        return None

    def save(
        self, variables: dict[str, Any], names: tuple[str, ...], guards: GuardsSet, kernel: object
    ) -> Path | None:
        """None if there is no folder. Raises UnsavableError."""
        if not self._save:
            if folders.chosen():
                raise UnsavableError("its CodeCache was given no `save` and `load`")
            return None
        if not (folder := self._folder()):
            return None
        key = self._fingerprint()
        try:
            pickled = _Saver(key, guards).dumps()
            if isinstance(fit := self._fit("", pickled, variables, names), Comparison):
                log = _core.FunctionLog(_core.Line("", 0, ""))
                cause = log.explain([fit], _core.Line("", 0, ""), []).causes[0]
                raise UnsavableError(f"a copy of its guards fails on its own call: {cause}")
            contents = pickle.dumps((pickled, bytes(memoryview(self._save(kernel)))))
        except Exception as error:
            if isinstance(error, UnsavableError) or _core.is_interruption(error):
                raise
            raise UnsavableError(_failures.first_line(error)) from None
        if not (file := folder.write(key.digest, _failures.printable(self._label), contents)):
            raise UnsavableError("its file could not be written")
        return file

    def _folder(self) -> folders.Folder | None:
        return folders.current(self._path)

    @functools.cached_property
    def _key(self) -> Fingerprint | str:
        """Or why there is none. It is taken before the first build, which may change things."""
        try:
            return Fingerprint((self._label, self._given_key or self._functions))
        except UnsavableError as error:
            return f"{error}. Give the CodeCache a `key`"

    def _fingerprint(self) -> Fingerprint:
        if isinstance(self._key, str):
            raise UnsavableError(self._key)
        return self._key

    def _fit(
        self, id: str, pickled: bytes, variables: dict[str, Any], names: tuple[str, ...]
    ) -> Translation | Comparison:
        translator = Translator(variables, names)
        try:
            guards = _Loader(pickled, self._fingerprint(), Translator(variables, names)).load()
            translation = translator.finish(guards, [])
        except MisfitError as misfit:
            return Comparison.redefined(id, *misfit.args)
        except Exception as error:
            # A HostCheck may raise on values that an earlier guard would have turned away.
            if _core.is_interruption(error):
                raise
            reason = str(error).removeprefix("cannot guard ")
            text = reason if isinstance(error, TraceError) else _failures.first_line(error)
            return Comparison.logged(id, [_failures.printable(text)])
        if translation.entry.check(variables):
            return translation
        return Comparison.with_entry(id, translation.entry, variables)


def _callable(kernel: Any) -> Any:
    if not callable(kernel):
        raise TypeError(f"`load` must return a kernel to call, not a {type(kernel).__name__}")
    return kernel


class _Saver(pickle.Pickler):
    def __init__(self, key: Fingerprint, guards: GuardsSet) -> None:
        self._out = io.BytesIO()
        super().__init__(self._out)
        self._key = key
        self._guards = [Guard(guard.source, guard.predicate) for guard in guards]
        # By the id of an object, a source that leads to it.
        self._sources: dict[int, Source] = {}
        for guard in guards:
            match guard.source, guard.predicate:
                case Source() as source, TypeIs(cls):
                    self._sources.setdefault(id(cls), source.type())
                case Source() as source, IdIs(value):
                    self._sources.setdefault(id(value), source)
                case Source() as source, Equals(value) if is_compared_by_identity(value):
                    self._sources.setdefault(id(value), source)
        self._rows: dict[int, tuple[Any, ...]] = {}

    def dumps(self) -> bytes:
        self.dump(self._guards)
        return self._out.getvalue()

    def persistent_id(self, value: Any) -> object:
        if hasattr(type(value), "__dlpack__"):
            raise UnsavableError("a guard holds an array")
        is_found = id(value) in self._sources or is_compared_by_identity(value)
        if type(value) in ATOMS or not is_found or _is_ours(value):
            return None
        if id(value) not in self._rows:
            self._rows[id(value)] = len(self._rows), self._key.of(value), *self._way_to(value)
        return self._rows[id(value)]

    def _way_to(self, value: Any) -> tuple[Any, ...]:
        if (position := self._key.position(value)) is not None:
            return "reached", position
        module = getattr(value, "__module__", None)
        name = f"{module}:{getattr(value, '__qualname__', None) or name_of(value)}"
        with contextlib.suppress(ValueError, ImportError, AttributeError):
            if module in sys.modules and pkgutil.resolve_name(name) is value:
                return "named", name
        if id(value) in self._sources:
            return "found", self._sources[id(value)]
        if isinstance(value, FunctionType) and module in sys.modules and not value.__closure__:
            return "made", marshal.dumps(value.__code__), module, value.__defaults__
        raise UnsavableError(f"a guard holds {name_of(value)}, which another process cannot find")


def _is_ours(value: object) -> bool:
    return isinstance(value, type) and value.__module__.startswith("guardjit.")


class _Loader(pickle.Unpickler):
    def __init__(self, pickled: bytes, key: Fingerprint, call: Translator) -> None:
        super().__init__(io.BytesIO(pickled))
        self._key, self._call = key, call
        self._rows: dict[int, object] = {}

    def persistent_load(self, row: tuple[Any, ...]) -> object:
        number, saved, *way = row
        if number not in self._rows:
            value = self._follow(way)
            place = str(way[1]) if way[0] in ("found", "named") else name_of(value)
            if (found := self._key.of(value)) != saved:
                raise MisfitError(place, shortened(saved), shortened(found))
            # The build may have relied on two objects being different.
            if any(value is other for other in self._rows.values()):
                raise MisfitError(place, "an object of its own", "one that another guard has")
            self._rows[number] = value
        return self._rows[number]

    def _follow(self, way: list[Any]) -> object:
        match way:
            case "reached", position:
                return self._key.object_at(position)
            case "named", name:
                return pkgutil.resolve_name(name)
            case "found", source:
                return self._call.value(source)
        _, code, module, defaults = way
        return FunctionType(marshal.loads(code), vars(sys.modules[module]), None, defaults)
