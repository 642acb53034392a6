"""What happens when our own analysis raises: the program goes on, and one warning names why."""

import contextlib
import logging
from collections.abc import Iterator

from . import _core

log = logging.getLogger("guardjit")
_known_causes: set[str] = set()


class Abandon(BaseException):
    """Ends a trace in which a hook has failed. Dynamo would swallow or wrap an Exception."""


def printable(text: str) -> str:
    """A file's name or a message need not be valid Unicode, which native code asks for."""
    return text.encode(errors="replace").decode()


def first_line(error: BaseException) -> str:
    return printable(f"{type(error).__name__}: {error}".partition("\n")[0])


def warn(consequence: str, error: BaseException) -> None:
    """Warns once for each cause, until Dynamo is reset."""
    cause = str(error) if isinstance(error, _core.Error) else f"{type(error).__name__}: {error}"
    if cause not in _known_causes:
        _known_causes.add(cause)
        details = error if log.isEnabledFor(logging.DEBUG) else None
        log.warning("%s: %s", consequence, cause, exc_info=details)


def forget_causes() -> None:
    _known_causes.clear()


@contextlib.contextmanager
def tolerated(consequence: str) -> Iterator[None]:
    """Turns an exception into a warning, around work that the program can do without."""
    try:
        yield
    except Exception as error:
        if _core.is_interruption(error):
            raise
        warn(consequence, error)
