"""Holds off Python's collector, whose full passes take long beside a large model."""

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def without_collections() -> Iterator[None]:
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextlib.contextmanager
def importing() -> Iterator[None]:
    """What an import makes stays alive, so it goes to the oldest generation without a pass."""
    with without_collections():
        yield
        # Thawing would also undo the program's own gc.freeze().
        if not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()
