"""A later process loads an entry only if a build would have given the same kernel."""

import json
import os
import pickle
import shutil
import subprocess
import sys
import threading

import pytest
from launchers import X

from guardjit import CodeCache
from guardjit.guards import Equals, IdIs

HELPERS = """
FACTOR = 3
def helper(): return FACTOR
def passed(): return 100
def unused(): return 0
"""
PROGRAM = """
import dataclasses, enum, functools, json, pickle
import guardjit, helpers
from guardjit import Source
from guardjit.guards import *

SCALE, LEFT, RIGHT = 2, object(), object()
Mode = enum.Enum("Mode", "ON OFF")

@dataclasses.dataclass
class Config:
    block: int
    def width(self): return self.block * 4

class Base:
    def bias(self): return 5
class Layer(Base):
    tags = {"a", "b", "c"}

@functools.cache
def cached(): return 7

def make(offset):
    def build(trace, size, config, act, side, layer, mode, eps=0.5):
        import late
        trace.add_guard(Source.local("config"), Equals(config))
        trace.add_guard(Source.local("act"), IdIs(act))
        trace.add_guard(Source.local("side"), IdIs(side))
        trace.add_guard(Source.local("layer"), TypeIs(type(layer)))
        trace.add_guard(Source.local("mode"), Equals(mode))
        trace.add_guard(Source.local("size"), HostCheck(lambda size: size > 0))
        even = trace.decide(Source.local("size") % 2 == 0)
        facts = [SCALE, offset, eps, even, config.width(), act(1), side is LEFT, layer.bias()]
        return load(json.dumps([*facts, mode.name, helpers.helper(), cached(), late.VALUE]))
    return build

def save(kernel): return json.dumps(kernel()).encode()
def load(data): return lambda *args: json.loads(data)

cache = guardjit.CodeCache(make(10), save=save, load=load)
result = cache(8, Config(16), lambda v: v + helpers.passed(), LEFT, Layer(), Mode.ON)
print(json.dumps([result, cache.stats(), str(cache.report())]))
"""


def run(folder, cache_dir, old="", new=""):
    folder.mkdir(exist_ok=True)
    files = {"main.py": PROGRAM, "helpers.py": HELPERS, "late.py": "VALUE = 11\n"}
    assert not old or sum(text.count(old) for text in files.values()) == 1
    for name, text in files.items():
        (folder / name).write_text(text.replace(old, new) if old else text)
    environment = {**os.environ, "GUARDJIT_CACHE_DIR": str(cache_dir)}
    command = [sys.executable, "-B", folder / "main.py"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    root = tmp_path_factory.mktemp("saved")
    result, stats, report = run(root / "project", root / "cache")
    assert stats["saved_entries"] == 1, report
    return root / "cache", result


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        ("def make(offset):", "# A comment.\nOTHER = 1\n\ndef make(offset):"),
        ("def unused(): return 0", "def unused(): return 1"),
        ("cache(8,", "cache(64,"),
    ],
)
def test_a_restart_in_another_folder_builds_nothing(saved, tmp_path, old, new):
    result, stats, report = run(tmp_path, saved[0], old, new)
    assert (result, stats["loaded_entries"], stats["compiles"]) == (saved[1], 1, 0), report


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("= 2, object", "= 3, object", ""),
        ("make(10)", "make(20)", ""),
        ("eps=0.5", "eps=0.25", ""),
        ("[*facts,", "[*facts[::-1],", ""),
        ("FACTOR = 3", "FACTOR = 4", ""),
        ("return FACTOR", "return -FACTOR", ""),
        ("return 7", "return 8", ""),
        ("VALUE = 11", "VALUE = 12", ""),
        ("block * 4", "block * 5", "Config"),
        ("return 5", "return 6", "Layer"),
        ("v + helpers", "v - helpers", "act"),
        ("return 100", "return 200", "act"),
        ("LEFT, Layer", "RIGHT, Layer", "side"),
        ("Mode.ON)", "Mode.OFF)", "mode"),
        ("Config(16)", "Config(32)", "config.block: 16 -> 32"),
        ("cache(8,", "cache(9,", "% 2"),
    ],
)
def test_a_change_between_runs_is_a_miss(saved, tmp_path, old, new, cause):
    result, stats, report = run(tmp_path, shutil.copytree(saved[0], tmp_path / "cache"), old, new)
    assert stats["compiles"] == 1 and result != saved[1] and cause in report


def build(trace, x):
    trace.add_guard(X, Equals(x))
    return str


def cache_in(folder, build=build, **options):
    return CodeCache(
        build, **{"save": pickle.dumps, "load": pickle.loads, **options}, cache_dir=folder
    )


def counts(cache, *values):
    assert [cache(value) for value in values] == [str(value) for value in values]
    return tuple(cache.stats()[f"{name}_entries"] for name in ("loaded", "saved", "unsaved"))


def test_several_entries_keys_and_clear(tmp_path):
    assert counts(cache_in(tmp_path), 1, 2, "a") == (0, 3, 0)
    assert counts(cache_in(tmp_path), 2, 3, 1, 2) == (2, 1, 0)
    assert counts(cache_in(tmp_path, key="v2"), 1) == (0, 1, 0)
    cache_in(tmp_path).clear()
    assert counts(cache_in(tmp_path), 1) == (0, 1, 0)
    assert counts(cache_in(tmp_path, key="v2"), 1) == (1, 0, 0)


def test_what_cannot_be_saved_still_runs(tmp_path, monkeypatch):
    local = threading.local()
    for cache, value, cause in [
        (cache_in(tmp_path, lambda trace, x: local and str), 1, "Give the CodeCache a `key`"),
        (cache_in(tmp_path, save=lambda kernel: 1 / 0), 1, "ZeroDivisionError"),
        (cache_in(tmp_path, lambda t, x: t.add_guard(X, IdIs(x)) and str), object(), "bare object"),
    ]:
        assert counts(cache, value) == (0, 0, 1) and cause in str(cache.report())
    monkeypatch.setenv("GUARDJIT_CACHE_DIR", str(tmp_path))
    assert counts(CodeCache(build), 1) == (0, 0, 1)


def test_a_fault_in_loading_costs_a_build(tmp_path, our_warnings):
    assert counts(cache_in(tmp_path, key="k"), 1) == (0, 1, 0)
    assert counts(cache_in(tmp_path, key="k", load=lambda data: None), 1) == (0, 1, 0)
    assert "`load` must return a kernel" in our_warnings.pop()
    (file,) = [path for path in tmp_path.rglob("*") if path.is_file()]
    file.write_bytes(file.read_bytes()[:-3])
    assert counts(cache_in(tmp_path, key="k"), 1) == (0, 1, 0)
    assert "compiled again" in our_warnings.pop()


def test_a_folder_that_others_can_write_to_is_refused(tmp_path):
    tmp_path.chmod(0o777)
    with pytest.raises(ValueError, match="cannot keep entries there"):
        cache_in(tmp_path)
