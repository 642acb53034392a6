"""The marker `max_recompiles`, which fails a test that recompiles more often, and says why."""

from collections.abc import Generator

import pytest

from . import _with_torch
from ._overview import RecompileCounter


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "max_recompiles(n=0): run under guardjit.enable(), and fail past n recompiles"
    )


def _allowed(n: int = 0) -> int:
    return n


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, object, object]:
    if not (marker := item.get_closest_marker("max_recompiles")):
        return (yield)
    allowed = _allowed(*marker.args, **marker.kwargs)
    with _with_torch.enable_on_import(), RecompileCounter() as counter:
        result = yield
    if excess := counter.excess(allowed):
        pytest.fail(excess, pytrace=False)
    return result
