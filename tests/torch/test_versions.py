"""Beside a PyTorch or a Python that it was not built for, the package refuses and does nothing."""

import importlib
import sys
import sysconfig

import pytest
import torch


@pytest.mark.parametrize(
    ("owner", "name", "value", "message"),
    [
        (torch, "__version__", "2.9.0", "needs PyTorch 2.13.x or .*, and this is 2.9.0"),
        (torch, "__version__", "2.17.0", "and this is 2.17.0"),
        (torch.version, "git_version", "abc", r"was built for PyTorch .* \(abc\). Build guardjit"),
        (sysconfig, "get_config_var", lambda _: 1, "free-threaded"),
        (sys, "version_info", (3, 14, 0), "needs Python 3.12 or 3.13"),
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
