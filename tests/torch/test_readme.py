"""The README's examples are the ones that are tested."""

import re
from pathlib import Path

import guardjit

ROOT = Path(__file__).parents[2]


def example(language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]


def test_the_python_example_runs(capsys):
    exec(example("python"), {"__name__": "readme"})
    assert "guards, warm" in capsys.readouterr().out
    assert guardjit.stats()["entries"] >= 2


def test_the_cpp_example_is_the_one_that_ctest_builds():
    assert example("cpp") == (ROOT / "examples/embed/main.cpp").read_text()
