"""No count of recompiles is 0 by accident, and other tools still see an entry's guards."""

import inspect
import json
import re
import subprocess
import sys

import torch
from stale_support import since
from torch._dynamo.eval_frame import _debug_get_cache_entry_list

import guardjit
from guardjit._compat.support import TORCH

PROGRAM = """
import os
os.environ["OMP_NUM_THREADS"] = "1"
import torch._inductor.config
assert torch.get_num_threads() == 1 and "exec_module" not in vars(torch.__loader__)
f = torch.compile(lambda x: x + 1, backend="eager")
f(torch.ones(2)), f(torch.ones(2, 2))
torch._dynamo.reset()
"""


def test_a_program_runs_as_it_is(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    options = ["--report", "r.json", "--max-recompiles", "0", "--cache-dir", "saved"]
    command = [sys.executable, "-m", "guardjit", *options, "program.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and "x: rank 1 -> 2" in done.stderr, done.stderr
    assert json.loads((tmp_path / "r.json").read_text())["recompiles"] == 1
    assert any((tmp_path / "saved").iterdir()) == (TORCH >= (2, 13))


def double(x):
    return x * 2


def test_a_forgotten_enable():
    compiled = torch.compile(double, backend="eager")
    compiled(torch.ones(2))
    assert guardjit.report().recompiles == 0
    compiled(torch.ones(2, 2)), compiled(torch.ones(2, 2, 2))
    assert guardjit.report().recompiles == 2
    assert "without guardjit.enable()" in str(guardjit.report())
    torch._dynamo.reset()
    assert guardjit.report().recompiles == 0


def test_benchmark_is_left_out_of_the_report(monkeypatch):
    monkeypatch.setattr("guardjit._benchmark._cold", lambda job: 1)
    monkeypatch.setattr("guardjit._benchmark._warm", lambda *_: 1)
    x, options = torch.ones(2), {"backend": "eager"}
    guardjit.benchmark(double, x, compile_options=options)
    assert guardjit.report().to_dict()["compiles"] == 0
    guardjit.compile(double, **options)(x)
    guardjit.benchmark(double, torch.ones(2, 2), compile_options=options)
    totals = guardjit.report().to_dict()
    assert (totals["compiles"], totals["recompiles"]) == (1, 0)


def walk(manager):
    for leaf in manager.get_leaf_guards():
        yield from leaf.verbose_code_parts()
    for child in manager.get_child_managers():
        yield from walk(child)


def listed_guards():
    torch._dynamo.reset()
    torch.compile(double, backend="eager", dynamic=True)(torch.ones(4))
    (cached,) = _debug_get_cache_entry_list(double)
    root = cached.guard_manager.root
    shapes = [line for g in root.get_epilogue_lambda_guards() for line in g.verbose_code_parts()]
    return [line.partition("#")[0] for line in [*walk(root), *shapes]]


@since(13, "entries are not saved")
def test_a_tool_sees_the_guards(tmp_path):
    stock = listed_guards()
    guardjit.enable(cache_dir=tmp_path)
    assert listed_guards() == stock
    assert any("L['x']" in line for line in listed_guards())
    assert guardjit.stats()["loaded_entries"] == 1


def public_names():
    for module in (guardjit, guardjit.guards):
        for name in set(module.__all__) - {"__version__"}:
            yield name, (value := getattr(module, name))
            if isinstance(value, type):
                members = [m for m in vars(value) if m[0] != "_"]
                yield from ((f"{name}.{m}", getattr(value, m)) for m in members)


def test_every_public_name_has_a_docstring():
    def is_described(value):
        # nanobind and dataclasses put a signature there.
        lines = (value.__doc__ or "").splitlines()
        return any(line and not re.match(r"\w*\(", line) for line in lines)

    def is_code(value):
        return callable(value) or inspect.ismodule(value) or isinstance(value, property)

    assert [n for n, value in public_names() if is_code(value) and not is_described(value)] == []
