"""Graph breaks and failed compiles, in the live report and in those on logs."""

import gc

import pytest
import torch
from log_support import logged, reports, run_report
from stale_support import since

import guardjit

X = torch.ones(2)


def inner(x):
    torch._dynamo.graph_break()
    return x * 2


def outer(x, mode):
    x = inner(x + 1)
    if mode == "test" and x.sum() > 0:
        x = x + 1
    return x * len(mode)


def looping(x):
    for _ in range(2):
        torch._dynamo.graph_break()
    return x + 1


def line_of(function, offset):
    return function.__code__.co_firstlineno + offset


def runs():
    breaks = guardjit.report().to_dict()["graph_breaks"]
    return {found["line"]["function"]: found["runs"] for found in breaks}


def test_every_report_lists_the_same_breaks(tmp_path):
    def program(jit):
        for mode in "test", "test", "other":
            jit(outer)(X, mode)
        jit(looping)(X)

    found = reports(program, tmp_path)
    for kind in "live", "trace", "stderr":
        breaks = found[kind]["graph_breaks"]
        assert [
            (b["line"]["line"], b["line"]["function"], b["skips_function"]) for b in breaks
        ] == [
            (line_of(inner, 1), "inner", False),
            (line_of(outer, 2), "outer", False),
            (line_of(looping, 2), "looping", True),
        ], kind
        assert {b["line"]["file"] for b in breaks} == {__file__}
        assert breaks[0]["line"]["code"] == "torch._dynamo.graph_break()"
        assert breaks[0]["reason"] == "User-inserted graph break"
        assert breaks[1]["kind"] == "Data-dependent branching"
        assert [b["runs"] for b in breaks] == ([3, 2, None] if kind == "live" else [None] * 3)
        (cause,) = [cause for cause in found[kind]["causes"] if cause["source"] == "mode"]
        resumed = found[kind]["functions"][cause["function"]]
        assert resumed["name"] == f"outer, after the break at line {line_of(outer, 1)}"
        assert (cause["guard_line"]["file"], cause["guard_line"]["function"]) == (__file__, "outer")


@pytest.mark.parametrize("nested", [False, True])
def test_a_break_in_a_callee_counts_once_for_each_call(nested):
    first = guardjit.compile(lambda x: inner(x + 1), backend="eager")
    second = guardjit.compile(lambda x: inner(inner(x)), backend="eager")
    with torch._dynamo.config.patch(nested_graph_breaks=nested):
        for _ in range(20):
            first(X)
            second(X)
    assert runs() == {"inner": 60}
    report = guardjit.report()
    assert "in inner: torch._dynamo.graph_break()  (ran 60 times)" in str(report)
    assert "ran 60 times" in report.to_html()


@since(13, "Dynamo inlines a function that has no file")
def test_the_count_outlives_the_entry():
    scope = {"torch": torch}
    exec("def brief(x):\n    torch._dynamo.graph_break()\n    return x + 1", scope)
    compiled = guardjit.compile(scope["brief"], backend="eager")
    for _ in range(3):
        compiled(X)
    torch._dynamo.reset_code(scope["brief"].__code__)
    gc.collect()
    assert guardjit.report().to_dict()["functions"][0]["entries"] == 0
    assert runs() == {"brief": 3}


def test_the_error_of_a_failed_compile(tmp_path):
    def refusing(graph, inputs):
        raise ValueError("no such kernel")

    with logged(tmp_path), pytest.raises(torch._dynamo.exc.BackendCompilerFailed):
        guardjit.compile(lambda x: x + 1, backend=refusing)(X)
    for text in str(guardjit.report()), run_report(tmp_path / "trace").stdout:
        assert "raised: ValueError: no such kernel" in text


def test_a_log_of_breaks_alone_passes_no_gate():
    log = "[0/0] [__graph_breaks] Graph break in user code at net.py:1\n"
    assert run_report(input=log).returncode == 0
    result = run_report("--max-recompiles", 0, input=log)
    assert (result.returncode, "needs a log that lists compiles" in result.stderr) == (2, True)
