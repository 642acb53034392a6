"""Seeded programs that pick items with changing keys, each compared with eager on every call.

For a long run: python tests/torch/key_generator.py 1000 [FIRST_SEED]
"""

import collections
import copy
import random
import sys
import types

import torch
from stale_support import ENGINES, compile_with, show
from torch import nn

NAMES = ["a", "b", "c", "gain", "n1", "n2", "1", "2"]
KEYS = [*NAMES, 0, 1, 2, -1, (0, "a"), (1, "a"), (1, "b")]
CALLS = 14

# Each pool is filled in from the others.
POOLS = {
    "index": ["i", "j", "m.at", "i + 1", "i % 3", "m.at - 1", "-i", "0", "-1"],
    "name": ["s", "m.name", "f'n{i}'", "'n' + str(j)", "'n%d' % j", "str(m.at)", "'a'", "'gain'"],
    "key": ["k", "k", "m.slot", "$name", "$name", "$index", "(i, 'a')", "(m.at, s)"],
    "dict": ["d", "d", "e", "m.table"],
    "list": ["xs", "xs", "ys"],
    "value": ["y", "y * 2", "y + 1", "3", "None", "Box(y)", "s"],
    "statement": [
        "y = y + use($dict[$key])",
        "y = y * use($dict.get($key))",
        "y = y - use($dict.get($key, 5))",
        "y = y + use($dict.setdefault($key, $value))",
        "y = y + use($list[$index])",
        "y = y + use(row[$index])",
        "y = m.heads[$name](y)",
        "y = m.stack[$index](y)",
        "$dict[$key] = $value",
        "$dict[$key] = $value",
        "$dict[$key] = use($dict[$key]) + y",
        "$list[$index] = $value",
        "$list.append($value)",
        "while len(xs) <= i: xs.append(Box(y))",
        "if $key in $dict: y = y + 7",
        "if $key not in $dict: d[k] = $value",
        "if $index < len($list): y = y + use($list[i])",
        "bump($dict.get($key), y)",
        "bump($list[$index], y)",
        "out.append($dict.get($key))",
        "out.append($key)",
        "y = y + ($dict.get($key) is $dict.get($key))",
        "y = y + len($dict) + len($list)",
        "out.append(list($dict))",
        "out.append($list[1:])",
        "out.append($dict.copy())",
        "$dict.pop($key, None)",
        "if $key == 'a': y = -y",
        "if $index > 1: y = y * 3",
        "y = y * ($index)",
        "y = y + use(box.gain)",
        "box.gain = y",
        "torch._dynamo.graph_break()",
        "try: y = y + use($dict[$key])\n    except KeyError: y = y - 1",
    ],
}

PRELUDE = """
def use(item):
    item = item.gain if isinstance(item, Box) else item
    if isinstance(item, torch.Tensor):
        return item.sum()
    return -4 if item is None else len(item) if isinstance(item, str) else item

def bump(item, y):
    if isinstance(item, Box):
        item.gain = use(item) + y
    elif isinstance(item, torch.Tensor):
        item.add_(1)

def program(y, m, d, e, xs, ys, row, box, k, s, i, j):
    out = []
"""


class Box:
    def __init__(self, gain):
        self.gain = gain

    def __repr__(self):
        return f"Box({show(vars(self))})"


class Scale(nn.Module):
    def __init__(self, factor):
        super().__init__()
        self.factor = nn.Parameter(torch.tensor(factor), requires_grad=False)

    def forward(self, x):
        return x * self.factor


def fill(rng, text, pools=POOLS):
    while "$" in text:
        start = text.index("$")
        pool = next(name for name in pools if text.startswith(name, start + 1))
        text = text[:start] + rng.choice(pools[pool]) + text[start + 1 + len(pool) :]
    return text


def generate(seed):
    rng = random.Random(seed)
    lines = [fill(rng, "$statement") for _ in range(rng.randint(1, 4))]
    return PRELUDE + "".join(f"    {line}\n" for line in lines) + "    return y + 1, out\n"


def arguments(rng, variety):
    """Mostly only the keys change. With `variety` as the odds, so does something else."""

    def sometimes(usual, *others):
        return rng.choice(others) if rng.random() < variety else usual

    def item():
        tensor = torch.full((sometimes(2, 3),), float(rng.randrange(9)))
        value = Box(tensor) if is_boxed else tensor
        return sometimes(value, value, value, 2, None, Box(1), *made[-2:])

    def items(count):
        for _ in range(count):
            made.append(item())
        return made[len(made) - count :]

    made, is_boxed = [], sometimes(variety < 0.08, True, False)
    keys = [key for key in KEYS if sometimes(True, False)]
    d, e, table = (dict(zip(keys, items(len(keys)), strict=True)) for _ in range(3))
    xs, ys, box = items(sometimes(4, 0, 1, 2, 5)), items(4), Box(2)
    if sometimes(False, True):
        vars(box).update((key, value) for key, value in d.items() if type(key) is str)
        d = vars(box)
    d = sometimes(d, d, collections.OrderedDict(d), collections.defaultdict(int, d))

    m = nn.Module()
    m.at, m.name, m.slot = rng.randrange(-1, 4), rng.choice(NAMES), rng.choice(KEYS)
    m.table = sometimes(table, d)
    m.heads = nn.ModuleDict(
        {name: sometimes(Scale(n + 2.0), nn.ReLU()) for n, name in enumerate(NAMES)}
    )
    m.stack = nn.ModuleList(Scale(n + 2.0) for n in range(sometimes(4, 2)))
    k = sometimes(rng.choice(KEYS), "missing", True, 1.0, None)
    i, j = (sometimes(rng.randrange(3), -1, -4, 4, 9) for _ in range(2))
    y, row = torch.tensor([1.0, -2.0]), tuple(items(4))
    return [y, m, d, sometimes(e, d), xs, sometimes(ys, xs), row, box, k, rng.choice(NAMES), i, j]


def outcome(function, args):
    try:
        result = show(function(*args))
    except (AttributeError, LookupError, TypeError) as error:
        return type(error).__name__
    return result + show([args[1].table, *args[2:8]])


def check(seed):
    """Returns how many calls gave a result, and not an error."""
    source, rng = generate(seed), random.Random(-seed)
    module = sys.modules["generated"] = types.ModuleType("generated")
    vars(module).update(torch=torch, Box=Box)
    exec(compile(source, f"<program {seed}>", "exec"), vars(module))
    torch._dynamo.reset()
    backend = "aot_eager" if seed % 4 == 0 else "eager"
    options = {"backend": backend, "dynamic": rng.choice([None, None, None, False, True])}
    compiled = compile_with(ENGINES[seed % 2], module.program, **options)
    results, variety = 0, rng.choice([0.0, 0.03, 0.1, 0.2])
    with torch._dynamo.config.patch(recompile_limit=CALLS):
        for call in range(CALLS):
            twin = copy.copy(rng)
            eager = outcome(module.program, arguments(twin, variety))
            is_error = eager.endswith("Error")
            args = arguments(rng, variety)
            try:
                ours = outcome(compiled, args)
            except torch._dynamo.exc.TorchDynamoException:
                # Stock PyTorch reports some of a program's errors as its own.
                if not is_error:
                    raise
                continue
            program = source.removeprefix(PRELUDE)
            assert ours == eager, f"seed {seed}, call {call}, {args[8:]}:\n{program}{ours}\n{eager}"
            results += not is_error
    return results


if __name__ == "__main__":
    count, first = map(int, [*sys.argv[1:], 0][:2])
    print(sum(map(check, range(first, first + count))), "results agree with eager")
