"""Times a new process up to its first results, when an earlier one has compiled the same program.

PyTorch's own disk caches are warm. The clock starts when the model exists, so it covers the imports
of the compiler and of guardjit.
"""

import argparse
import inspect
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import nn

type Program = tuple[Callable[..., Any], Callable[[Any], Any]]


def kernel() -> Program:
    def norm(x: torch.Tensor) -> torch.Tensor:
        return x * torch.rsqrt(x.square().mean(-1, keepdim=True) + 1e-6)

    return norm, lambda f: f(torch.ones(4, 256))


def decoder(architecture: str, layers: int) -> Program:
    # A short script has not imported Transformers, which imports Dynamo.
    import workloads

    model, ids = workloads.decoder(architecture, layers), workloads.tokens()
    return (lambda ids: model(ids, use_cache=False).logits), torch.no_grad()(lambda f: f(ids))


def train() -> Program:
    layer = nn.TransformerEncoderLayer(16, 2, 32, dropout=0.0)
    model, x = nn.TransformerEncoder(layer, 4, enable_nested_tensor=False), torch.randn(5, 3, 16)
    weights = list(model.parameters())
    return (lambda x: model(x).square().mean()), lambda f: torch.autograd.grad(f(x), weights)


PROGRAMS: dict[str, Callable[[], Program]] = {
    "kernel": kernel,
    "train": train,
    "qwen3_12": lambda: decoder("qwen3", 12),
    "llama32": lambda: decoder("llama", 32),
}


def ahead_of_time(function: Any, file: Path) -> Callable[..., Any]:
    """PyTorch's own way, which cannot save most guards. So all of them are filtered out."""

    # The model is found in the function's closure, and is not saved.
    captured = dict(inspect.getclosurevars(function).nonlocals)

    def call(*args: Any) -> Any:
        if file.exists():
            with file.open("rb") as saved:
                return torch.compiler.load_compiled_function(saved, external_data=captured)(*args)
        with torch._dynamo.config.patch(enable_aot_compile=True):
            options: Any = {"guard_filter_fn": lambda guards: [False] * len(guards)}
            compiled: Any = torch.compile(function, fullgraph=True, options=options)
            made = compiled.aot_compile((args, {}))
            made.save_compiled_function(str(file), external_data=captured)
        return made(*args)

    return call


def start(name: str, engine: str, folder: Path) -> float:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    function, run = PROGRAMS[name]()
    began = time.perf_counter()
    if engine == "guardjit":
        import guardjit

        guardjit.enable(cache_dir=folder)
    is_ahead = engine == "aot_compile"
    found = run(ahead_of_time(function, folder / "aot") if is_ahead else torch.compile(function))
    seconds = time.perf_counter() - began
    torch.testing.assert_close(found, run(function), rtol=1e-3, atol=1e-4)
    return seconds


def restart(name: str, engine: str) -> str:
    """The faster of two restarts."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, __file__, name, "--start", engine, folder]
        environment = {k: v for k, v in os.environ.items() if k != "GUARDJIT_CACHE_DIR"}
        times = []
        for _ in range(3):
            done = subprocess.run(command, env=environment, capture_output=True, text=True)
            if done.returncode:
                print(f"{name}, {engine}: {done.stderr.splitlines()[-1]}", file=sys.stderr)
                return "fails"
            times.append(float(done.stdout.split()[-1]))
    return f"{min(times[1:]):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench restart", description=__doc__)
    parser.add_argument("programs", nargs="*", choices=PROGRAMS)
    parser.add_argument("--start", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.start:
        print(start(options.programs[0], options.start[0], Path(options.start[1])))
        return
    engines = ("stock", "aot_compile", "guardjit")
    print("| Seconds |", " | ".join(engines), "|")
    for name in options.programs or PROGRAMS:
        print(f"| {name} |", " | ".join(restart(name, each) for each in engines), "|", flush=True)


if __name__ == "__main__":
    main()
