import collections
import functools
import logging
from pathlib import Path

import pytest
import torch
from torch._dynamo.testing import CompileCounter

import guardjit
from guardjit import _takeover
from guardjit._compat import patching
from guardjit._compat.versions import LOOSENS_AND_SAVES

collect_ignore_glob = [] if LOOSENS_AND_SAVES else ["test_needless_*.py", "test_saved_*.py"]
# Its one warning must not fail whichever test comes first.
_takeover._warn_of_missing_parts()


@pytest.fixture(autouse=True)
def clean_dynamo(monkeypatch):
    # A reset of Dynamo leaves the logs of code caches, which later tests must not see.
    monkeypatch.setattr("guardjit._cache.code_cache._logs", guardjit._overview.Logs())
    monkeypatch.setattr("guardjit._cache.code_cache._totals", collections.Counter())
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


@pytest.fixture(scope="session", autouse=True)
def unfired_hooks():
    """The hooks that have not run yet. Each is watched only until its first call."""
    waiting = {hook: hook.function for hook in patching.hooks()}

    def watch(hook, function):
        @functools.wraps(function)
        def first_call(*args, **kwargs):
            hook.function = waiting.pop(hook, function)
            return function(*args, **kwargs)

        hook.function = first_call

    for hook, function in waiting.items():
        watch(hook, function)
    return waiting


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """The test that every hook has fired comes last, and only after all the tests that it needs."""
    last = [item for item in items if item.name == "test_every_hook_has_fired"]
    items[:] = [item for item in items if item not in last]
    is_filtered = config.option.keyword or config.option.deselect or "::" in " ".join(config.args)
    here = Path(__file__).parent
    needed = {*here.glob("test_stale_*.py"), *here.glob("test_constructs*.py")}
    if LOOSENS_AND_SAVES:
        needed |= {*here.glob("test_needless_*.py"), here / "test_saved_entries.py"}
    if not is_filtered and needed <= {item.path for item in items}:
        items += last
