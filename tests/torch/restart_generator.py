"""Restarts the programs of stale_generator.py after a change of state or an edit to their source.

    python restart_generator.py CASES [FIRST_SEED]

A restart resets Dynamo and runs the source anew, so every class, function and value is another
object. All runs of a program share one folder. A case is one restart, which must agree with eager.
"""

import os
import random
import re
import sys
import tempfile
from unittest.mock import patch

import torch
from stale_generator import WORLD, generate, outcome, world
from stale_support import compile_with

import guardjit

# A pattern, and what may take its place anywhere in the source.
EDITS = [
    (r"(?<![\w.\[(])[1-5]\b(?![.,])", ["6", "7"]),
    (r"(?<=[nx)]) [+*] ", [" - "]),
    (r"(?<=class Leaf\()Mid|(?<=class Other\()Mid|nn\.ReLU", ["Base", "nn.Tanh"]),
    (r"staticmethod|classmethod", ["property", "staticmethod"]),
    (r"def f\(self, n\)", ["def f(self, n, *, k=3)", "def g(self, n)"]),
    (r"\babs\b|\bsuper\(\)", ["int", "self"]),
]


def edit(rng, source):
    places = [(found, texts) for pattern, texts in EDITS for found in re.finditer(pattern, source)]
    found, texts = rng.choice(places)
    return source[: found.start()] + rng.choice(texts) + source[found.end() :]


def run(script, source, changes):
    """Returns stats() after a restart, or None if the program does not work in eager either."""
    torch._dynamo.reset()
    if outcome(source, {"__name__": "generated"}, exec).startswith("raised"):
        return None
    with world(source) as eager, world(source) as ours:
        for change in changes:
            outcome(change, eager, exec), outcome(change, ours, exec)
        ours["program"] = compile_with(script.engine, ours["program"], backend=script.backend)
        for _ in range(2):
            if (expected := outcome(script.call, eager)).startswith("raised"):
                return None
            found = outcome(script.call, ours)
            shown = "\n".join([f"# seed {script.seed}", source, *changes, script.call])
            assert found == expected, f"{shown}\n# expected {expected}\n# found    {found}"
    return guardjit.stats()


def check(seed):
    """Returns the cases, and whether a restart with only new comments traced nothing."""
    script, rng = generate(seed), random.Random(seed)
    source = WORLD + script.setup
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, GUARDJIT_CACHE_DIR=folder):
        if not (first := run(script, source, [])):
            return 0, None
        again = run(script, source.replace("\n    ", "\n    # A comment.\n    "), [])
        is_loaded = again["loaded_entries"] >= first["saved_entries"] > 0 == again["saved_entries"]
        changes = [change for change, _ in script.changes]
        runs = [run(script, source, changes[: n + 1][-2:]) for n in range(0, len(changes), 2)]
        runs += [run(script, edit(rng, source), []) for _ in range(4)]
    return 1 + sum(map(bool, runs)), is_loaded


def main(cases, seed=0):
    done, loaded = 0, []
    while done < cases:
        count, is_loaded = check(seed)
        done, seed, loaded = done + count, seed + 1, loaded + [is_loaded] * bool(count)
    print(f"{done} cases agree with eager; {sum(loaded)} of {len(loaded)} programs were loaded")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
