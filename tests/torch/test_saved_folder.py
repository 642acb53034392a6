"""Which folder entries go to, and what a fault of it costs."""

import os
import resource
import signal
import stat

import pytest
import torch

import guardjit

pytest_plugins = ["restarts"]

X = torch.ones(2)


def compile_one():
    torch._dynamo.reset()
    assert torch.equal(torch.compile(lambda x: x + 1, backend="eager")(X), X + 1)
    return guardjit.stats()["saved_entries"]


def test_nothing_is_written_without_a_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("GUARDJIT_CACHE_DIR", raising=False)
    guardjit.enable()
    with guardjit.enable(cache_dir=tmp_path / "a" / "b"):
        assert compile_one() == 1
    assert compile_one() == 0
    assert guardjit.stats()["loaded_entries"] == guardjit.stats()["unsaved_entries"] == 0
    assert stat.S_IMODE((tmp_path / "a" / "b").stat().st_mode) == 0o700


@pytest.mark.parametrize("mode", [0o777, 0o770])
def test_a_folder_that_others_can_write_to_is_refused(tmp_path, monkeypatch, mode):
    tmp_path.chmod(mode)
    with pytest.raises(ValueError, match="other users can write to"):
        guardjit.enable(cache_dir=tmp_path)
    assert compile_one() == 0 == guardjit.stats()["entries"]
    monkeypatch.setenv("GUARDJIT_CACHE_DIR", str(tmp_path))
    with pytest.raises(ValueError, match="other users can write to"):
        guardjit.compile(torch.sin)


def test_a_limit_that_is_no_number_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("GUARDJIT_CACHE_MB", "1 GB")
    with pytest.raises(ValueError, match="GUARDJIT_CACHE_MB must be a whole number"):
        guardjit.enable(cache_dir=tmp_path)


def test_a_folder_that_cannot_be_made_costs_one_warning(tmp_path, our_warnings):
    (tmp_path / "file").touch()
    guardjit.enable(cache_dir=tmp_path / "file" / "entries")
    assert (compile_one(), compile_one()) == (0, 0)
    assert "cannot create" in our_warnings.pop()


@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b"", lambda b: b.swapcase()]
)
@pytest.mark.parametrize("which", [[0], [1], [0, 1]])
def test_damaged_files_cost_a_compile_and_one_warning(project, our_warnings, damage, which):
    project.write(program="fn = lambda x: x + 1")
    project.start()
    for file in (project.files()[index] for index in which[::-1]):
        file.write_bytes(damage(file.read_bytes()))
    assert project.start() == (0, 1, 0)
    assert "is damaged" in our_warnings.pop()
    assert project.start() == (1, 0, 0)


def test_a_graph_that_has_been_removed_is_saved_again(project):
    project.write(program="fn = lambda x: x + 1")
    project.start()
    (graph,) = [file for file in project.files() if b"a graph of" in file.read_bytes()]
    graph.unlink()
    assert [project.start(), project.start()] == [(0, 1, 0), (1, 0, 0)]


def test_a_full_disk_costs_one_warning(project, our_warnings):
    project.write(program="fn = lambda x: x + 1\ndef run(f): return f(X), f(X.double())")
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.getsignal(signal.SIGXFSZ)
    assert handler == signal.SIG_IGN
    resource.setrlimit(resource.RLIMIT_FSIZE, (64, limits[1]))
    try:
        counts = project.start()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (counts, os.listdir(project.folder)) == ((0, 0, 2), [])
    assert "File too large" in our_warnings.pop()
