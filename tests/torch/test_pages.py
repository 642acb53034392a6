"""Every fenced block of the manual runs, or quotes what another test runs.

A block's language picks its check from CHECKS, and a block with any other fails.
"""

import contextlib
import functools
import io
import itertools
import os
import re
import runpy
import shlex
import subprocess
import tomllib
from pathlib import Path

import archives
import pytest
import torch
from packaging.requirements import Requirement

import guardjit

ROOT = Path(__file__).parents[2]
LOGS = ROOT / "tests/report/logs"
PAGES = {
    str(path.relative_to(ROOT)): path.read_text()
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}
FENCE = re.compile(r"^( *)(```|~~~)(.*?)\n(.*?)^\1\2$", re.DOTALL | re.MULTILINE)


def read(*patterns):
    return [path.read_text() for pattern in patterns for path in ROOT.glob(pattern)]


def printed_by(action):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        action()
    return out.getvalue()


def shell(command, input=None):
    """Returns what it printed. Only a verdict on the damaged files may fail."""
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command], input=input, capture_output=True, text=True
    )
    output = done.stdout + done.stderr
    assert done.returncode == bool(re.search(r"violations \(|^model.txt:", output, re.M)), output
    return output


# The files that commands name

MODEL = """\
import torch


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(3, 3)

    def forward(self, x):
        return self.linear(x).relu_()
"""

UNORDERED_GRAPH = """\
graph():
    %x : [num_users=1] = placeholder[target=x]
    %y : [num_users=1] = call_method[target=relu](args = (%z,), kwargs = {})
    %z : [num_users=1] = call_method[target=relu](args = (%x,), kwargs = {})
    return y
"""

# Replays what PyTorch wrote. test_report_command.py runs the real one, which takes seconds.
TRAIN = f"""\
import os, shutil, sys
if "TORCH_TRACE" in os.environ:
    os.makedirs(os.environ["TORCH_TRACE"], exist_ok=True)
    shutil.copy({str(LOGS / "2.16.trace")!r}, os.environ["TORCH_TRACE"])
if "TORCH_LOGS" in os.environ:
    sys.stderr.write(open({str(LOGS / "2.16.stderr")!r}).read())
"""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    with contextlib.chdir(folder := tmp_path_factory.mktemp("pages")):
        Path("train.py").write_text(TRAIN)
        Path("program.py").write_text("print('hello')")
        Path("model.txt").write_text(UNORDERED_GRAPH)
        Path("model.py").write_text(MODEL)
        model = runpy.run_path("model.py")["Model"]()
        Path("graph.txt").write_text(str(torch.fx.symbolic_trace(model).graph))
        archive = archives.Archive(archives.saved(torch.export.export(model, (torch.ones(3),))))
        archive.model["verifiers"] = ["ATEN"]
        del archive.weights["linear.bias"]
        archive.write("model.pt2")
    return folder


# What prints the `text` blocks of a page


def why():
    with contextlib.chdir(ROOT / "examples"):
        explanation, _, _ = printed_by(lambda: runpy.run_path("why.py")).partition("\n\n")
    return explanation + "\n"


def a_hook_appears():
    def f(m, x):
        return m(x)

    m, x = torch.nn.Linear(1, 1), torch.ones(1)
    compiled = guardjit.compile(f, backend="eager")
    compiled(m, x)
    m.register_forward_hook(lambda *_: None)
    with torch.compiler.set_stance("fail_on_recompile"), pytest.raises(RuntimeError) as error:
        compiled(m, x)
    return f"{error.value}\n"


def reports():
    lines = (LOGS / "2.16.trace").read_text().splitlines(keepends=True)
    two_compiles = "".join(itertools.takewhile(lambda x: '"frame_compile_id": 2' not in x, lines))
    os.makedirs("ranks", exist_ok=True)
    for rank, log in enumerate([two_compiles, "".join(lines), two_compiles]):
        Path(f"ranks/dedicated_log_torch_trace_rank_{rank}_a.log").write_text(log)
    breaks = shell("guardjit report", (LOGS / "graph_breaks.stderr").read_text())
    return shell("guardjit report", two_compiles) + shell("guardjit report ranks") + breaks


PRINTS = {
    "README.md": why,
    "docs/beyond-stock.md": a_hook_appears,
    "docs/debugging.md": reports,
    "docs/graphs.md": lambda: shell("guardjit graph model.txt"),
}


def quotes(block, *patterns):
    """Whether one file has each paragraph and each #include of the block, however formatted."""
    bare = functools.partial(re.sub, r"\s|//", "")
    parts = [bare(part) for part in re.split(r"\n\n|(#include .*)", block) if part]
    return any(all(part in text for part in parts) for text in map(bare, read(*patterns)))


def check_cpp(block, page):
    assert quotes(block, "examples/*/*.cpp", "tests/examples/*.cpp"), "CTest does not build this"


def check_c(block, page):
    assert quotes(block, "examples/*/*.c"), "CTest does not build this"


def check_cmake(block, page):
    assert quotes(block, "examples/*/CMakeLists.txt", "tests/*/*/CMakeLists.txt")


def check_python(block, page):
    # Before 2.13, Dynamo inlines a function that has no file into one of its own.
    code = compile(block, __file__, "exec")
    output = printed_by(lambda: exec(code, {"__name__": "page"}))
    if "guardjit.benchmark(" in block:
        assert "guards, warm" in output and guardjit.stats()["entries"] >= 1
    if "guardjit.CodeCache" in block:
        assert output.count("compiling") == 2 and "block: 128 -> 64" in output
    elif "guardjit.explain(" in block:
        assert output.count("mode: 'sum' -> 'max'") == 2


def check_guards(block, page):
    Path("page.guards").write_text(block)
    assert "as expected" in shell("guardjit check page.guards")


def check_text(block, page):
    if block.startswith("graph():"):
        assert shell("guardjit graph -", block) == block
    expected_by_ctest = read("tests/examples/*.txt", "tests/examples/*.cpp")
    if not any(block in text for text in expected_by_ctest):
        assert block in PRINTS.get(page, str)()


def check_console(block, page):
    before, *rest = re.split(r"^\$ (.*)\n", block, flags=re.MULTILINE)
    assert not before
    for command, output in zip(rest[::2], rest[1::2], strict=True):
        assert shell(command) == output


def check_dev(words):
    usage = subprocess.run([ROOT / "dev", "--help"], capture_output=True, text=True).stdout
    names = [word for word in words[:2] if re.fullmatch("[a-z_]+", word)]
    assert re.search("^  " + r"\b.*\b".join(names) + r"\b", usage, re.MULTILINE), words


def check_pip(words):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    needs = {r.name: r.specifier for r in map(Requirement, project["build-system"]["requires"])}
    assert words[0] == "install"
    for word in words[1:]:
        if not word.startswith("--") and not (ROOT / word).exists():
            name, _, version = word.partition("==")
            assert name in needs and (not version or version in needs[name]), word


def spell_out(synopsis):
    """Each command that `a FILE [--b] [--c x|y]` stands for."""
    words = re.sub(r"[][]", "", synopsis).replace("FILE", "graph.txt").split()
    choices = [[word] if word == "|" else word.split("|") for word in words]
    return [" ".join(command) for command in itertools.product(*choices)]


def check_sh(block, page):
    if quotes(block, "tests/install/debian"):
        return
    for line in filter(None, block.replace("\\\n", "").splitlines()):
        program, *words = shlex.split(line, comments=True)
        if program == "./dev":
            check_dev(words)
        elif program == "pip":
            check_pip(words)
        else:
            assert "guardjit" in [program, *words], f"nothing runs {line}"
            for command in spell_out(line):
                assert shell(command)


CHECKS = {
    "c": check_c,
    "cmake": check_cmake,
    "console": check_console,
    "cpp": check_cpp,
    "guards": check_guards,
    "python": check_python,
    "sh": check_sh,
    "text": check_text,
}


def blocks():
    for page, text in PAGES.items():
        for found in FENCE.finditer(text):
            line = text.count("\n", 0, found.start()) + 1
            yield pytest.param(page, found[3], found[4], id=f"{page}:{line}")


@pytest.mark.parametrize("page, language, block", list(blocks()))
def test_block(page, language, block, files, monkeypatch):
    monkeypatch.chdir(files)
    CHECKS[language](block, page)


def test_the_readme_has_a_whole_program():
    assert f"```cpp\n{(ROOT / 'examples/embed/main.cpp').read_text()}```" in PAGES["README.md"]


def anchors(path):
    titles = re.findall("^#+ (.*)", path.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


@pytest.mark.parametrize("page", PAGES)
def test_links_and_commands_in_prose(page):
    prose = FENCE.sub("", PAGES[page])
    assert "```" not in prose
    for command in re.findall(r"`\./dev ([^`]+)`", prose):
        check_dev(command.split())
    for link in re.findall(r"\]\((?!https?:)(.*?)\)", re.sub("`[^`]*`", "", prose)):
        name, _, anchor = link.partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists() and (not anchor or anchor in anchors(target)), link
