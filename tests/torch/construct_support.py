"""Programs that Dynamo must trace whole, and whose guards must all run natively."""

import functools

import pytest
from stale_support import ENGINES, Program
from torch._dynamo.utils import counters

import guardjit
from guardjit._compat.support import TORCH


class NativeProgram(Program):
    """Every call is judged by native code, and by none of Dynamo's guards."""

    def __init__(self, *args, breaks=False, **options):
        """Unless it `breaks`, Dynamo must trace the whole program."""
        # The older releases trace less.
        self.breaks = breaks or TORCH < (2, 13)
        super().__init__(*args, **options)

    def _check(self):
        counters["graph_break"].clear()
        counters["unimplemented"].clear()
        result = super()._check()
        assert self.breaks or not (counters["graph_break"] or counters["unimplemented"])
        # There, some of these programs run eagerly as a whole.
        if TORCH >= (2, 13) or guardjit.stats()["entries"]:
            assert_native()
        return result


def assert_native():
    guardjit.wait()
    stats = guardjit.stats()
    assert stats["fallback_guards"] == 0
    assert stats["native_entries"] == stats["entries"] > 0


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param


@pytest.fixture
def program(engine):
    return functools.partial(NativeProgram, engine)


class Box:
    def __init__(self, **attributes):
        vars(self).update(attributes)
