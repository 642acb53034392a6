"""A short run of the generator. For a long one: python tests/torch/stale_generator.py 10000"""

import sys

import pytest
import torch
from stale_generator import check, generate
from stale_support import ENGINES, Program

import guardjit


@pytest.mark.filterwarnings("ignore:The .grad attribute")
@pytest.mark.parametrize("first_seed", range(0, 40, 10))
def test_generated_programs_agree_with_eager(first_seed):
    cases = sum(check(generate(seed)) for seed in range(first_seed, first_seed + 10))
    assert cases > 50


@pytest.mark.parametrize("engine", ENGINES)
def test_reset_after_a_guarded_hook_is_gone(engine):
    """This crashed when an entry held the last reference to the hook's code."""
    m = torch.nn.Tanh()
    p = Program(engine, lambda x: m(x))
    with m.register_forward_hook(eval("lambda m, i, o: o + 1")):
        p.follows()
    p.follows()
    torch._dynamo.reset()
    assert guardjit.stats()["entries"] == 0


@pytest.mark.parametrize("engine", ENGINES)
def test_no_python_runs_while_dynamo_destroys_a_cache(engine):
    """A collection or another thread could otherwise get at the half-destroyed cache."""
    p = Program(engine, lambda x: x + 1)
    code, calls = p.function.__code__, []
    sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame.f_code))
    torch._C._dynamo.eval_frame.reset_code(code)
    sys.setprofile(None)
    assert guardjit.stats()["entries"] == 0
    assert not [call for call in calls if "guardjit" in call.co_filename]
