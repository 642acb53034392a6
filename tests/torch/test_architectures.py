"""Real models give stock's results from no more compiles than stock's, on the call path.

A few run by default. GUARDJIT_ALL_ARCHITECTURES=1 runs them all.
"""

import os

import architectures
import pytest
import torch
from stale_support import compile_with, frames_compiled, since
from torch._dynamo.utils import counters

import guardjit

FEW = ["llama", "bert", "resnet"]
NAMES = list(architectures.ALL) if os.environ.get("GUARDJIT_ALL_ARCHITECTURES") else FEW


def run(name, engine):
    """The results, and how many frames were compiled and graphs broken."""
    guardjit.disable()
    torch._dynamo.reset()
    counters.clear()
    results = architectures.exercise(name, lambda f: compile_with(engine, f, backend="eager"))
    return results, (frames_compiled(), counters["graph_break"].total())


@pytest.mark.parametrize("name", NAMES)
def test_architecture(name, monkeypatch, record_property):
    monkeypatch.setenv("GUARDJIT_CROSS_CHECK", "1")
    # What a model does once in a process, such as to warn, would count against the first engine.
    architectures.exercise(name, lambda f: f)
    expected, stock_counts = run(name, "stock")
    before = guardjit.stats()
    results, counts = run(name, "enable")
    stats = guardjit.stats()
    record_property("counts", {"compiles": counts[0], **stats})

    torch.testing.assert_close(results, expected, rtol=0, atol=0)
    assert counts[0] <= stock_counts[0] and counts[1] <= stock_counts[1]
    assert stats["fallback_guards"] < stats["guards"] / 100
    assert stats["native_calls"] > before["native_calls"]
    # Dynamo gives up on the frame in which some models install their hooks, and skips it from then.
    is_skipped = counters["frames"]["ok"] < counters["frames"]["total"]
    assert stats["fallback_calls"] - before["fallback_calls"] <= 2 * is_skipped


@since(13, "entries are not saved")
@pytest.mark.parametrize("name", NAMES if len(NAMES) > len(FEW) else FEW[:1])
@torch.no_grad()
def test_architecture_restarts_without_tracing(name, tmp_path):
    guardjit.enable(cache_dir=tmp_path)
    for _ in range(2):
        torch._dynamo.reset()
        counters.clear()
        model, inputs = architectures.build(name).eval(), architectures.inputs(name)
        found = torch.compile(model, backend="eager")(**inputs)[0]
        torch.testing.assert_close(found, model(**inputs)[0])
    # Mixtral's experts are a custom operator.
    assert bool(counters["stats"]["calls_captured"]) == (name == "mixtral"), guardjit.report()
