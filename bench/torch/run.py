"""Times every workload under every engine, and writes the figures as JSON and as a chart."""

import argparse
import dataclasses
import json
import sys
from pathlib import Path

import torch
from chart import draw
from isolation import in_own_process
from workloads import WORKLOADS

from guardjit._benchmark import ENGINES, Timing, Timings, benchmark_calls

# The least speed-up over stock of a whole warm call, under enable and under compile alike.
TARGETS = {
    "add": 6,
    "shapes": 8,
    "mlp": 10,
    "bert12": 30,
    "llama32": 35,
    "decode": 10,
    "regional": 7,
    "entries64": 30,
    "adam": 2.5,
}
OTHER_MODELS = 20


def measure(name: str, engine: str) -> Timing:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    with torch.no_grad():
        work = WORKLOADS[name]()
        return benchmark_calls(work.model, work.calls, [engine], work.options)[engine]


def verdicts(name: str, timings: Timings) -> str:
    parts, target = [], TARGETS.get(name, OTHER_MODELS)
    for engine in ("enable", "compile"):
        if engine in timings and "stock" in timings:
            is_met = timings["stock"].call_warm / timings[engine].call_warm >= target
            parts.append(f"{engine} {target}x {'met' if is_met else 'MISSED'}")
    return ", ".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench torch", description=__doc__)
    parser.add_argument("workloads", nargs="*", choices=list(WORKLOADS), help="all by default")
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=ENGINES)
    parser.add_argument("--out", type=Path, default=Path("build/bench"), help="a folder")
    args = parser.parse_args()

    results = {}
    for name in args.workloads or WORKLOADS:
        results[name] = Timings(
            {engine: in_own_process(measure, name, engine) for engine in args.engines}
        )
        print(f"\n{name}: {verdicts(name, results[name])}\n{results[name]}", flush=True)

    args.out.mkdir(parents=True, exist_ok=True)
    figures = {
        name: {
            engine: {k: v for k, v in dataclasses.asdict(timing).items() if k != "whole_call"}
            for engine, timing in timings.items()
        }
        for name, timings in results.items()
    }
    versions = {"torch": torch.__version__, "python": sys.version.split()[0]}
    (args.out / "torch.json").write_text(
        json.dumps({**versions, "microseconds": figures}, indent=1)
    )
    draw(results, args.out / "overhead.svg")
    print(f"\nWrote {args.out / 'torch.json'} and {args.out / 'overhead.svg'}")


if __name__ == "__main__":
    main()
