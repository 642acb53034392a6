"""What happens when our own analysis raises: the program goes on, and one warning names why."""

import contextlib
import logging
from collections.abc import Iterator

from torch._dynamo.exc import TorchDynamoException

from . import _C

log = logging.getLogger("guardjit")
_known_causes: set[str] = set()


class Abandon(BaseException):
    """Ends a trace in which a hook has failed. Dynamo would swallow or wrap an Exception."""


def is_our_fault(error: Exception) -> bool:
    """Hooks raise Dynamo's own exceptions on purpose, to break the graph for example."""
    return not isinstance(error, TorchDynamoException) and not _C.is_interruption(error)


def warn(consequence: str, error: BaseException) -> None:
    """Warns once for each cause, until Dynamo is reset."""
    cause = str(error) if isinstance(error, _C.Error) else f"{type(error).__name__}: {error}"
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
        if _C.is_interruption(error):
            raise
        warn(consequence, error)
