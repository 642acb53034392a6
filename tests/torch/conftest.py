import logging

import pytest
import torch
from torch._dynamo.testing import CompileCounter

import guardjit


@pytest.fixture(autouse=True)
def clean_dynamo():
    torch.manual_seed(0)
    yield
    guardjit.disable()
    torch._dynamo.reset()


@pytest.fixture(autouse=True)
def our_warnings():
    """Each is a failure of our own analysis, and fails the test unless the test takes it out."""
    messages = []
    handler = logging.Handler(logging.WARNING)
    handler.emit = lambda record: messages.append(record.getMessage())
    logging.getLogger("guardjit").addHandler(handler)
    yield messages
    logging.getLogger("guardjit").removeHandler(handler)
    assert messages == []


@pytest.fixture
def cross_check(monkeypatch):
    monkeypatch.setenv("GUARDJIT_CROSS_CHECK", "1")


@pytest.fixture
def counter():
    return CompileCounter()


@pytest.fixture(params=["enable", "compile"])
def compiler(request):
    """Each of the two ways to compile with our guards."""
    if request.param == "compile":
        return guardjit.compile
    guardjit.enable()
    return torch.compile
