"""A project of a few files, which is started again and again with one folder of saved entries.

Tests import this as well as loading it as a plugin, hence PYTEST_DONT_REWRITE.
"""

import importlib
import sys
import textwrap

import pytest
import torch
from stale_support import ENGINES, compile_with, show
from torch._dynamo.symbolic_convert import _import_module
from torch._dynamo.utils import counters

import guardjit

PRELUDE = """\
import collections, dataclasses, enum, functools, torch
from torch import nn
X = torch.tensor([1.0, -2.0])
def run(f): return f(X)
"""


class Project:
    """`program.py` defines `fn`, and perhaps a `run(f)` that calls it in another way."""

    def __init__(self, root, engine):
        self.root, self.engine, self.folder = root / "project", engine, root / "entries"
        self.root.mkdir()

    def write(self, **files):
        for name, text in files.items():
            (self.root / f"{name}.py").write_text(PRELUDE + textwrap.dedent(text))

    def edit(self, old, new):
        (file,) = [file for file in self.root.glob("*.py") if old in file.read_text()]
        file.write_text(file.read_text().replace(old, new))

    def start(self, backend="eager", **options):
        """Forgets all that a new process would not know. Returns the counts of stats()."""
        torch._dynamo.reset()
        counters.clear()
        _import_module.cache_clear()
        eager, self.program = self._import(), self._import()
        self.compiled = compile_with(self.engine, self.program.fn, backend=backend, **options)
        self.result = show(self.program.run(self.compiled))
        assert self.result == show(eager.run(eager.fn))
        stats = guardjit.stats()
        return tuple(stats[f"{kind}_entries"] for kind in ("loaded", "saved", "unsaved"))

    def forget_modules(self):
        for file in self.root.glob("*.py"):
            sys.modules.pop(file.stem, None)

    def _import(self):
        self.forget_modules()
        importlib.invalidate_caches()
        torch.manual_seed(0)
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(self.root)
            patch.setattr(sys, "dont_write_bytecode", True)
            return importlib.import_module("program")

    def files(self):
        return sorted(self.folder.glob("*/*"))


@pytest.fixture(params=ENGINES[:1])
def project(request, tmp_path, monkeypatch):
    made = Project(tmp_path, request.param)
    monkeypatch.setenv("GUARDJIT_CACHE_DIR", str(made.folder))
    yield made
    made.forget_modules()
