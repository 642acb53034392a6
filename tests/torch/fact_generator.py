"""Seeded programs with counters, parameters of many sizes, and facts that may or may not be read.

Each call is compared with eager, down to strides and `requires_grad`.
For a long run: python tests/torch/fact_generator.py 1000 [FIRST_SEED]
"""

import functools
import random
import sys

import torch
from key_generator import fill
from stale_support import ENGINES
from torch import nn
from twins import Twins, program

import guardjit

CALLS = 10

POOLS = {
    "count": ["m.step", "m.step", "m.inner.step", "m.shape[0]", "m.weight.shape[0]"],
    "tensor": ["x", "x", "y", "z", "(x * 2)", "x[0]", "x.T", "x.clone()", "m.weight.sum()"],
    "key": ["'u'", "'v'", "'w'"],
    "statement": [
        *("y = y + $tensor.sum()", "y = $tensor * 2", "y = y.sum() + $tensor", "z.add_(1)"),
        *("y = $tensor", "y = $tensor.contiguous()", "y = torch.cat([x, x])", "y = x @ x.T"),
        *("y = F.linear(x, torch.ones(2, 3))", "y = $tensor.detach()", "y = x.flatten().relu()"),
        *("m.step += 1", "m.inner.step -= 2", "y = y * $count", "y = y / ($count + 0.5)"),
        *("y = -y if $count % 3 else y", "y = y + ($count > 2)", "y = y + min($count, 2.5)"),
        *("y = y + torch.ones(abs($count) + 1).sum()", "y = y + sum(range($count))"),
        *("y = y + (m.weight * 2).mean()", "out.append(m.weight + 1)", "out.append($count)"),
        *("out.append(f'{$count}')", "out.append(isinstance($count, int))"),
        *("d[$key] = y + 1", "d[$key] = y + 1", "d.setdefault($key, 1)", "d.update(w=$count)"),
        *("y = y + d.get($key, 2)", "y = y + ($key in d)", "y = y + len(d)", "d.pop($key, 0)"),
        *("out.append(list(d))", "out.append({**d})"),
        *("out.append($tensor.stride())", "out.append($tensor.is_contiguous())"),
        *("out.append($tensor.requires_grad)", "out.append($tensor.grad_fn is None)"),
        *("y = y + torch.is_grad_enabled()", "y = torch.no_grad()(torch.sin)($tensor)"),
        *("y = torch.enable_grad()(torch.sin)($tensor)", "torch._dynamo.graph_break()"),
    ],
}


def generate(rng):
    return "; ".join(fill(rng, "$statement", POOLS) for _ in range(rng.randint(1, 4)))


def arguments(seed, varied):
    """Only what is in `varied` differs between the calls of one program."""
    rng = random.Random(seed)

    def choose(fact, usual, *others):
        return rng.choice([usual, *others]) if fact in varied else usual

    # A row of a wider matrix, or a transposed column.
    x = choose(
        "strides",
        torch.arange(3.0)[None],
        torch.arange(7.0)[None][:, 4:],
        torch.arange(3.0)[:, None].T,
    )
    x = x.detach().requires_grad_(choose("requires_grad", False, True))
    m, m.inner = nn.Module(), nn.Module()
    m.step, m.inner.step, size = (choose("counts", 2, -1, 0, 1, 3, 4, 5) for _ in range(3))
    m.shape = (size, 7)
    weight = torch.ones(choose("sizes", 2, 1, 3, 4), 2)
    m.weight = nn.Parameter(weight, choose("requires_grad", False, True))
    keys = choose("keys", "u", "", "v", "vu", "uvw", "xu")
    return x, torch.ones(3), torch.ones(1, 3), m, dict.fromkeys(keys, 3)


def check(seed):
    """Returns how many calls took an entry that had been compiled for others."""
    rng = random.Random(seed)
    body = generate(rng)
    facts = ["strides", "requires_grad", "grad mode", "counts", "sizes", "keys"]
    varied = rng.sample(facts, rng.randint(1, 3))
    function = program("x, y, z, m, d", f"out = []; {body}; y, out, m.step, m.inner.step")
    torch._dynamo.reset()
    backend = "aot_eager" if seed % 3 == 0 else "eager"
    both = Twins(ENGINES[seed % 2], function, backend)
    has_grad, hits = rng.random() < 0.5, 0
    for call in range(CALLS):
        has_grad = rng.random() < 0.5 if "grad mode" in varied else has_grad
        before, make = both.traces, functools.partial(arguments, rng.random(), varied)
        with torch.set_grad_enabled(has_grad):
            try:
                both.check(make)
            except AssertionError as error:
                if not _is_right_under_stock(function, backend, make):
                    break
                error.add_note(f"seed {seed}, call {call}: {body}")
                raise
        hits += both.traces == before
    return hits


def _is_right_under_stock(function, backend, make):
    """Even a first compile may differ from eager, as in the strides of a dimension of size one."""
    torch._dynamo.reset()
    guardjit.disable()
    try:
        Twins("stock", function, backend).check(make)
    except AssertionError:
        return False
    return True


if __name__ == "__main__":
    count, first = map(int, [*sys.argv[1:], 0][:2])
    print(sum(map(check, range(first, first + count))), "hits agree with eager")
