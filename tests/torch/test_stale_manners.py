"""The stricter guards explain themselves, and leave other code alone."""

import gc
import logging
import weakref

import pytest
import torch
from stale_support import Program
from torch import nn
from torch._dynamo.testing import CompileCounter

import guardjit

pytest_plugins = ["stale_support"]


class Scale(nn.Module):
    def forward(self, x):
        return x * abs(-2)


CHANGES = {
    "_forward_hooks": lambda m, patch: m.register_forward_hook(lambda m, i, o: o * 2),
    r"\.__dict__\)?\['forward'\]": lambda m, patch: patch.setattr(Scale, "forward", lambda s, x: x),
    "'abs'": lambda m, patch: patch.setitem(globals(), "abs", lambda n: n),
}


@pytest.mark.parametrize("reason", CHANGES)
def test_fail_on_recompile_gives_our_reason(program, monkeypatch, reason):
    m = Scale()
    p = program(lambda x: m(x))
    CHANGES[reason](m, monkeypatch)
    with torch.compiler.set_stance("fail_on_recompile"), pytest.raises(RuntimeError, match=reason):
        p.follows()


def test_recompile_log_gives_our_reason(program, caplog):
    m = Scale()
    p = program(lambda x: m(x))
    m.register_forward_hook(lambda m, i, o: o * 2)
    log = logging.getLogger("torch._dynamo.guards.__recompiles")
    torch._logging.set_logs(recompiles=True)
    log.addHandler(caplog.handler)
    try:
        p.follows()
    finally:
        log.removeHandler(caplog.handler)
        torch._logging.set_logs()
    assert "['_forward_hooks']: expected length 0, found 1" in caplog.text


def test_other_compiles_keep_stock_guards():
    ours, theirs = Scale(), Scale()
    settings = torch._dynamo.config.get_config_copy()
    Program("compile", lambda x: ours(x))
    assert torch._dynamo.config.get_config_copy() == settings

    counter = CompileCounter()
    compiled = torch.compile(lambda x: theirs(x), backend=counter)
    compiled(torch.ones(2))
    theirs.register_forward_hook(lambda m, i, o: o * 2)
    compiled(torch.ones(2))
    assert counter.frame_count == 1
    assert guardjit.stats()["entries"] == 1


def test_guards_keep_no_model_alive(program):
    m = nn.Sequential(Scale(), nn.Linear(2, 2))
    compiled = program(lambda x, m: m(x) + len(list(m.parameters())), m).compiled
    model = weakref.ref(m)
    del m
    gc.collect()
    assert compiled and model() is None
