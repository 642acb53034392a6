"""The README's examples are the ones that are tested."""

import re
import runpy
from pathlib import Path

import guardjit

ROOT = Path(__file__).parents[2]


def example(language, page="README.md"):
    return re.search(f"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[1]


def test_the_python_example_runs(capsys):
    exec(example("python"), {"__name__": "readme"})
    assert "guards, warm" in capsys.readouterr().out
    assert guardjit.stats()["entries"] >= 2


def test_the_cpp_example_is_the_one_that_ctest_builds():
    assert example("cpp") == (ROOT / "examples/embed/main.cpp").read_text()


def test_the_explanation_is_a_real_one(capsys, monkeypatch):
    monkeypatch.chdir(ROOT / "examples")
    runpy.run_path("why.py")
    assert capsys.readouterr().out.startswith(example("text"))


def test_the_example_of_the_debugging_page_runs(capsys):
    exec(example("python", "docs/debugging.md"), {"__name__": "page"})
    assert capsys.readouterr().out.count("mode: 'sum' -> 'max'") == 2
