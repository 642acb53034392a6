"""Times a Llama that is compiled layer by layer, and a hit through a key that is not pinned."""

import argparse
import logging
import os
import tempfile
import time
import timeit
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
import transformers
import workloads
from isolation import in_own_process
from torch._dynamo.convert_frame import FRAME_COMPILE_COUNTER

import guardjit

TOKENS = 32
# The engine, and whether each layer is compiled by itself.
WAYS = (("eager", False), ("stock", False), ("stock", True), ("guardjit", True))


class Run(NamedTuple):
    seconds_to_fifth_token: float
    milliseconds_per_token: float
    traces: int
    tokens: list[int]


def load(name: str | None) -> Any:
    torch.manual_seed(0)
    if name is None:
        return workloads.decoder("llama", 32)
    return transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).eval()


@torch.no_grad()
def decode(model: Any, count: int) -> list[int]:
    ids, cache, tokens = torch.arange(10, 18)[None], None, []
    for _ in range(count):
        output = model(input_ids=ids, past_key_values=cache, use_cache=True)
        ids, cache = output.logits[:, -1:].argmax(-1), output.past_key_values
        tokens.append(int(ids))
    return tokens


def generate(name: str | None, engine: str, by_layer: bool, cache_folder: str) -> Run:
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = cache_folder
    torch.set_num_threads(1)
    torch._logging.set_logs(dynamo=logging.ERROR)
    model = load(name)
    if engine == "guardjit":
        guardjit.enable()
    if engine != "eager":
        # This pays for Inductor's start-up: its imports, its probes and its precompiled header.
        torch.compile(lambda x: x.exp().sum())(torch.ones(64))
        torch._dynamo.reset()
        layers = [m for m in model.modules() if type(m).__name__ in model._no_split_modules]
        for module in layers if by_layer else [model]:
            module.forward = torch.compile(module.forward)

    start = time.perf_counter()
    decode(model, 5)
    first = time.perf_counter() - start
    tokens = decode(model, TOKENS)
    guardjit.wait()
    each = min(timeit.repeat(lambda: decode(model, TOKENS), number=1, repeat=9))
    return Run(first, each / TOKENS * 1e3, sum(FRAME_COMPILE_COUNTER.values()), tokens)


def compare_layers(name: str | None) -> None:
    print("| Compiled | Fifth token, s | Per token, ms | Traces | Eager's tokens |")
    expected = None
    for engine, by_layer in WAYS:
        with tempfile.TemporaryDirectory() as folder:
            run = in_own_process(generate, name, engine, by_layer, folder)
        expected = expected or run.tokens
        print(
            f"| {engine}{', by layer' * by_layer} | {run.seconds_to_fifth_token:.2f} "
            f"| {run.milliseconds_per_token:.2f} | {run.traces} | {run.tokens == expected} |",
            flush=True,
        )


def _passing_on(_graph: torch.fx.GraphModule, _examples: list[Any]) -> Callable[..., Any]:
    return lambda *inputs: inputs[:1]


def time_hit(function: Callable[..., Any], table: Any, keys: list[Any]) -> float:
    """Nanoseconds per call with the last key. Any keys before it have the key left unpinned."""
    torch._dynamo.reset()
    compiled, owner = guardjit.compile(function, backend=_passing_on), torch.nn.Module()
    x = torch.ones(2)
    for owner.key in keys:
        for _ in range(100):
            compiled(x, table, owner)
        guardjit.wait()
    assert guardjit.stats()["entries"] == min(len(keys), 2)
    return min(timeit.repeat(lambda: compiled(x, table, owner), number=2000, repeat=100)) / 2e-6


def compare_keys() -> None:
    tensors = [torch.ones(2) for _ in range(32)]
    names, pairs = [f"n{i}" for i in range(32)], [(i, "k") for i in range(32)]
    layers = [torch.nn.Linear(2, 2) for _ in range(32)]
    by_name = dict(zip(names, tensors, strict=True))
    modules = torch.nn.ModuleDict(dict(zip(names, layers, strict=True)))

    def add(x: Any, table: Any, owner: Any) -> Any:
        return x + table[owner.key]

    def apply(x: Any, table: Any, owner: Any) -> Any:
        return table[owner.key](x)

    def add_named(x: Any, table: Any, owner: Any) -> Any:
        return x + table[f"n{owner.key}"]

    cases: dict[str, tuple[Callable[..., Any], Any, list[Any]]] = {
        "list[int]": (add, tensors, [1, 2, 3]),
        "dict[str]": (add, by_name, names[1:4]),
        "dict[tuple]": (add, dict(zip(pairs, tensors, strict=True)), pairs[1:4]),
        "ModuleDict[str]": (apply, modules, names[1:4]),
        "ModuleList[int]": (apply, torch.nn.ModuleList(layers), [1, 2, 3]),
        "dict[f'n{int}']": (add_named, by_name, [1, 2, 3]),
    }
    print("| Item | Fixed key, ns | Any key, ns | Ratio |")
    for name, (function, table, keys) in cases.items():
        turns = [[time_hit(function, table, some) for some in (keys[-1:], keys)] for _ in range(5)]
        fixed, keyed = map(min, zip(*turns, strict=True))
        print(f"| {name} | {fixed:.0f} | {keyed:.0f} | {keyed / fixed:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench recompiles", description=__doc__)
    parser.add_argument("--model", help="a pretrained model, in place of a toy 32-layer Llama")
    parser.add_argument("--only", choices=["layers", "keys"])
    options = parser.parse_args()
    if options.only != "keys":
        compare_layers(options.model)
    if options.only != "layers":
        compare_keys()


if __name__ == "__main__":
    main()
