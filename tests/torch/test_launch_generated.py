"""Generated programs give the same results through a launcher as through PyTorch's wrappers."""

import os

import pytest
import torch
from launch_programs import generate, history

import guardjit

EFFORT = int(os.environ.get("GUARDJIT_TEST_EFFORT", "1"))


@pytest.mark.parametrize(
    ("backend", "seeds"), [("aot_eager", range(40 * EFFORT)), ("inductor", range(3 * EFFORT))]
)
def test_all_that_a_caller_sees_is_as_under_stock(backend, seeds):
    launched = 0
    for seed in seeds:
        program = generate(seed)
        guardjit.disable()
        expected = history(program, torch.compile, backend)
        before = guardjit.stats()["direct_calls"]
        guardjit.enable()
        assert history(program, torch.compile, backend) == expected, (seed, program)
        launched += guardjit.stats()["direct_calls"] > before
    assert launched > len(seeds) * 0.6
