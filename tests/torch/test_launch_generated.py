"""Generated programs give the same results through a launcher as through PyTorch's wrappers."""

import contextlib
import os

import pytest
import torch
from launch_programs import describe, generate, history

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


def windows(x):
    plain = x.t(), x[1:], x[:, 2], x[1, 1], x.expand(2, -1, -1), x.t()[1:].diagonal()
    return *plain, x[None], x.unbind()[1], x.detach(), x.view(torch.int32)


@pytest.mark.parametrize(
    "mode",
    [
        contextlib.nullcontext,
        torch.no_grad,
        torch.inference_mode,
        lambda: torch.autograd._force_original_view_tracking(True),
    ],
    ids=["grad", "no_grad", "inference", "view_replay"],
)
def test_windows_that_inductor_returns_are_the_views_that_stock_makes(mode):
    def seen(compile):
        torch._dynamo.reset()
        compiled, found = compile(windows), []
        made_outside = torch.arange(12.0).view(3, 4).clone(), torch.arange(16.0)[4:].view(3, 4)
        with mode():
            for x in made_outside[0], *made_outside, made_outside[0].clone():
                outputs = compiled(x)
                found.append(describe([x, x._base, *outputs]))
                found += [torch._C._autograd._get_creation_meta(t) for t in outputs if t._is_view()]
                x.add_(1)
                found.append(describe(outputs))
            # The node of a view shows whether autograd kept the operations that made it.
            if torch.is_grad_enabled():
                x.mul_(torch.ones(1, requires_grad=True))
                found.append(outputs[0].grad_fn.name())
        return found

    guardjit.disable()
    expected, before = seen(torch.compile), guardjit.stats()["direct_calls"]
    assert seen(guardjit.compile) == expected
    assert guardjit.stats()["direct_calls"] > before
