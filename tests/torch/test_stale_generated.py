"""A short run of the generator. For a long one: python tests/torch/stale_generator.py 10000"""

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
def test_entries_go_with_their_function(engine):
    kept, removed = Program(engine, lambda x: x + 1), Program(engine, lambda x: x + 2)
    torch._dynamo.eval_frame.remove_from_cache(removed.function)
    assert guardjit.stats()["entries"] == 1
    kept.ignores()
