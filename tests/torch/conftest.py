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
