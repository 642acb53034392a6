"""The folder that entries are saved in, and the build that may share its files."""

import functools
import os
import platform
import re
from collections.abc import Callable
from pathlib import Path

from .. import _core, _failures
from .._build import VERSION
from .._compat.releases import installed
from .digests import digest

# What enable() was given.
_chosen: str | None = None


class Folder:
    """A fault of the disk costs a compile, and only the first is worth a warning."""

    def __init__(self, path: str, max_bytes: int | None) -> None:
        self._has_warned = False
        self._store: _core.Store | None = None
        try:
            self._store = _core.Store(path, _build(), max_bytes)
        except _core.Error as error:
            if os.path.exists(path):
                raise ValueError(f"guardjit cannot keep entries there: {error}") from None
            self._warn(error)

    def find(self, key: str) -> list[Path]:
        """The file that was used last comes first."""
        return self._store.find(key) if self._store else []

    def read(self, file: Path, key: str) -> bytes | None:
        return self._try(lambda store: store.read(file, key))

    def write(self, key: str, label: str, contents: bytes) -> Path | None:
        return self._try(lambda store: store.write(key, label, contents))

    def _try[T](self, action: Callable[[_core.Store], T]) -> T | None:
        try:
            return action(self._store) if self._store else None
        except _core.Error as error:
            self._warn(error)
            return None

    def _warn(self, error: Exception) -> None:
        if not self._has_warned:
            _failures.log.warning("some entries will be compiled again: %s", error)
        self._has_warned = True


def choose(path: str | os.PathLike[str] | None) -> str | None:
    """Returns the earlier choice. None leaves it to the environment."""
    global _chosen
    earlier, _chosen = _chosen, absolute(path) if path else None
    return earlier


def absolute(path: str | os.PathLike[str]) -> str:
    return os.path.abspath(os.path.expanduser(path))


def chosen() -> str | None:
    return _chosen or os.environ.get("GUARDJIT_CACHE_DIR")


def current(path: str | None = None) -> Folder | None:
    """The chosen folder, unless `path` names one. Raises ValueError if it is not safe."""
    path = path or chosen()
    return _open(absolute(path), _max_bytes()) if path else None


_open = functools.lru_cache(1)(Folder)


def _max_bytes() -> int | None:
    text = os.environ.get("GUARDJIT_CACHE_MB", "")
    if text and not re.fullmatch("[1-9][0-9]{0,11}", text):
        raise ValueError(f"GUARDJIT_CACHE_MB must be a whole number above 0, not {text!r}")
    return int(text) << 20 if text else None


@functools.cache
def _build() -> str:
    """Names the releases for people. The digest tells apart the builds of one release."""
    package, torch = Path(_core.__file__).parent, installed()
    sources = sorted([*package.glob("*.py"), *package.glob("*/**/*.py")])
    exact = (
        [digest(source.read_bytes()) for source in sources],
        [extension.stat().st_size for extension in sorted(package.glob("*.so"))],
        tuple(torch or ()),
        platform.python_compiler(),
        _processor(),
    )
    releases = f"guardjit {VERSION}, PyTorch {torch.version}" if torch else f"guardjit {VERSION}"
    return f"{releases}, Python {platform.python_version()}, {digest(exact)[:16]}"


def _processor() -> str:
    """Inductor compiles for all the instructions that this processor has."""
    with open("/proc/cpuinfo", encoding="ascii", errors="replace") as lines:
        return next((line for line in lines if line.startswith(("flags", "Features"))), "")
