"""Beside a PyTorch or a Python that it was not built for, the package refuses and does nothing."""

import importlib
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import torch
from torch._subclasses import FakeTensorMode

from guardjit import _C
from guardjit._compat import layout
from guardjit._compat.releases import Build


@pytest.mark.parametrize(
    ("owner", "name", "value", "message"),
    [
        (torch, "__version__", "2.9.0", "needs PyTorch 2.11 to 2.16, and this is 2.9.0"),
        (torch, "__version__", "2.17.0", "and this is 2.17.0"),
        (torch, "__version__", "2.14.0a0+git1", r"not built for PyTorch 2.14.0a0-\w+. Install"),
        (sysconfig, "get_config_var", lambda _: 1, "free-threaded"),
        (sys, "version_info", (3, 15, 0), "needs Python 3.12 to 3.14, and this is 3.15.0"),
    ],
)
def test_refusal(monkeypatch, owner, name, value, message):
    with monkeypatch.context() as patch:
        for module in {m for m in sys.modules if m.startswith("guardjit")} - {"guardjit._core"}:
            patch.delitem(sys.modules, module)
        patch.setattr(owner, name, value)
        fresh = importlib.import_module("guardjit")
        for function in (fresh.enable, fresh.compile):
            with pytest.raises(fresh.UnsupportedError, match=message):
                function()
        assert fresh.CodeCache(lambda trace, x: abs)(-2) == 2
        assert not {"guardjit._C", "guardjit._compat.patching"} & sys.modules.keys()


@pytest.mark.parametrize(
    ("version", "tag"),
    [
        ("2.14.1", "2.14"),
        ("2.11.0+cu130", "2.11"),
        ("2.12.0.post1+cpu", "2.12"),
        ("2.16.0.dev20261101+rocm7.1", "2.16.0.dev20261101-0123456789ab"),
        ("2.13.0a0+git0123456", "2.13.0a0-0123456789ab"),
    ],
)
def test_only_the_builds_of_a_final_release_share_an_extension(version, tag):
    assert Build(version, "0123456789abcdef").tag == tag


@pytest.mark.parametrize("field", layout._FIELDS)
def test_the_layout_test_sees_each_misread_field(field):
    assert layout.first_misread(lambda t, name: _C.read_field(t, name) + (name == field)) == field


@pytest.mark.parametrize(
    "mode", [torch.inference_mode, torch.no_grad, FakeTensorMode, lambda: torch.device("meta")]
)
def test_the_layout_test_passes_in_any_mode(mode):
    with mode():
        assert layout.first_misread(_C.read_field) is None


def test_an_extension_that_misreads_a_tensor_is_refused():
    program = """
import guardjit, torch
torch.Tensor.storage_offset = lambda self: -1
guardjit.enable()
"""
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "UnsupportedError: guardjit does not fit this build of PyTorch" in ran.stderr
    assert "it misreads `offset`" in ran.stderr


@pytest.mark.parametrize(("version", "tags"), [("2.12.1+cpu", ["2.12"]), ("2.17.0", [])])
def test_a_build_beside_pytorch_is_only_for_a_supported_one(tmp_path, version, tags):
    (tmp_path / "torch/include/c10/core").mkdir(parents=True)
    (tmp_path / "torch/include/c10/core/TensorImpl.h").touch()
    (tmp_path / "torch/__init__.py").touch()
    (tmp_path / "torch/version.py").write_text(f"__version__, git_version = {version!r}, ''")
    script = Path(__file__).parents[2] / "hosts/torch/find_headers.py"
    command = [sys.executable, script, tmp_path / "store"]
    found = subprocess.check_output(command, env={"PYTHONPATH": str(tmp_path)}, text=True)
    assert found.strip() == ";".join(f"{tag};{tmp_path}/torch/include" for tag in tags)
