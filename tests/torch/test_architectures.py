"""Real models give stock's results from stock's number of compiles, with native guards.

A few run by default. GUARDJIT_ALL_ARCHITECTURES=1 runs them all.
"""

import os

import architectures
import pytest
import torch
from stale_support import compile_with, frames_compiled

import guardjit

FEW = ["llama", "bert", "resnet"]
NAMES = list(architectures.ALL) if os.environ.get("GUARDJIT_ALL_ARCHITECTURES") else FEW


def run(name, engine):
    torch._dynamo.reset()
    before = frames_compiled()
    results = architectures.exercise(name, lambda f: compile_with(engine, f, backend="eager"))
    return results, frames_compiled() - before


@pytest.mark.parametrize("name", NAMES)
def test_architecture(name, monkeypatch, record_property):
    monkeypatch.setenv("GUARDJIT_CROSS_CHECK", "1")
    expected, stock_compiles = run(name, "stock")
    results, compiles = run(name, "enable")
    stats = guardjit.stats()
    record_property("counts", {"compiles": compiles, **stats})

    torch.testing.assert_close(results, expected, rtol=0, atol=0)
    assert compiles == stock_compiles
    assert stats["fallback_guards"] < stats["guards"] / 100
