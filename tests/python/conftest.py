import logging

import pytest


@pytest.fixture(autouse=True)
def our_warnings(monkeypatch):
    """Each fails the test, unless the test takes it out."""
    monkeypatch.delenv("GUARDJIT_CACHE_DIR", raising=False)
    messages = []
    handler = logging.Handler(logging.WARNING)
    handler.emit = lambda record: messages.append(record.getMessage())
    logging.getLogger("guardjit").addHandler(handler)
    yield messages
    logging.getLogger("guardjit").removeHandler(handler)
    assert messages == []
