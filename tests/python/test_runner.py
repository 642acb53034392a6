"""`python -m guardjit` and the pytest marker, on programs that use a CodeCache."""

import json
import os
import subprocess
import sys

import pytest

LAUNCHER = """
import guardjit

@guardjit.CodeCache
def launch(trace, n):
    trace.add_guard(guardjit.Source.local("n"), guardjit.guards.Equals(n))
    return abs
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "app").mkdir()
    (tmp_path / "app/launcher.py").write_text(LAUNCHER)
    return tmp_path


def python(*words, **env):
    command = [sys.executable, *words]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | env)


def run(body, *options, **env):
    with open("app/main.py", "w") as file:
        file.write(f"import os, sys\nfrom launcher import launch\n{body}")
    return python("-m", "guardjit", *options, "app/main.py", **env)


@pytest.mark.parametrize("target", [["app/show.py"], ["-m", "app.show"]])
def test_a_program_sees_what_python_gives_it(folder, target):
    shown = "__name__, __file__, sys.argv[1:], sys.path[0], sys.modules['__main__'].__file__"
    (folder / "app/show.py").write_text(f"import sys; print({shown})")
    arguments = ["--report", "x", "-m", "y", "--", "-h"]
    ours = python("-m", "guardjit", *target, *arguments)
    assert ours.stdout == python(*target, *arguments).stdout != "", ours.stderr


@pytest.mark.parametrize(
    "name, start", [("r.txt", "1 recompile"), ("out/r.json", "{"), ("r.HTML", "<!")]
)
def test_the_report_is_written_after_an_exception(folder, name, start):
    done = run("launch(1), launch(2); os.chdir('app'); 1 / 0", "--report", name)
    assert done.returncode == 1 and "ZeroDivisionError" in done.stderr
    assert (folder / name).read_text().startswith(start)


def test_each_rank_has_its_own_report(folder):
    run("launch(1), launch(2)", "--report", "r.json", RANK="3", WORLD_SIZE="4")
    assert json.loads((folder / "r.rank3.json").read_text())["recompiles"] == 1


@pytest.mark.parametrize(
    "body, status",
    [
        ("", 0),
        ("launch(1), launch(2)", 0),
        ("launch(1), launch(2), launch(3)", 1),
        ("launch(1), launch(2), launch(3); sys.exit()", 1),
        ("launch(1), launch(2), launch(3); sys.exit(7)", 7),
        ("import threading as t; t.Timer(0.2, lambda: [*map(launch, range(3))]).start()", 1),
        ("os.system(sys.executable + ' -c 0')", 2),
    ],
)
def test_the_limit(body, status):
    done = run(body, "--max-recompiles", "1")
    assert done.returncode == status, done.stderr
    assert ("n: 1 -> 2" in done.stderr or "n: 0 -> 1" in done.stderr) == (status == 1)


@pytest.mark.parametrize(
    "words, message",
    [
        ([], "name a script"),
        (["-m"], "name a script"),
        (["absent.py"], "there is no script absent.py"),
        (["--report", "app", "app/launcher.py"], "Is a directory"),
        (["--max-recompiles=-1", "app/launcher.py"], "negative"),
    ],
)
def test_mistakes_are_found_before_the_run(words, message):
    done = python("-m", "guardjit", *words)
    assert done.returncode == 2 and message in done.stderr


MARKED = """
import pytest
from launcher import launch

@pytest.mark.max_recompiles
def test_first(): launch(1), launch(1)
@pytest.mark.max_recompiles
def test_bad(): launch(2)
@pytest.mark.max_recompiles(n=1)
def test_allowed(): launch(3)
def test_unmarked(): launch(4)
"""


def test_the_marker(folder):
    (folder / "app/test_marked.py").write_text(MARKED)
    done = python("-m", "pytest", "-p", "guardjit.pytest_plugin", "--strict-markers", "app")
    assert "1 failed, 3 passed" in done.stdout and "::test_bad" in done.stdout
    assert "n: 1 -> 2" in done.stdout
