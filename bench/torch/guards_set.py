"""Adding guards, and trying some and rolling back: our GuardsSet beside PyTorch's, in CPU time."""

import json
import subprocess
import time
from pathlib import Path

from torch._dynamo.guards import GuardBuilder
from torch._dynamo.source import AttrSource, LocalSource
from torch._guards import Guard, GuardsContext, GuardsSet

OURS = Path(__file__).parents[2] / "build/release/bench/guardjit_guards_set_bench"
REPETITIONS = 3
TARGETS = {("add", 10_000): 20}


def make_guards(root: str, count: int) -> list[Guard]:
    base = LocalSource(root)
    return [AttrSource(base, f"a{i}").make_guard(GuardBuilder.TYPE_MATCH) for i in range(count)]


def add(count: int) -> float:
    guards, into = make_guards("x", count), GuardsSet()
    start = time.thread_time()
    for guard in guards:
        into.add(guard)
    return time.thread_time() - start


def attempt(count: int) -> float:
    context, tried = GuardsContext(), make_guards("y", 10)
    context.dynamo_guards.update(set(make_guards("x", count)))
    start = time.thread_time()
    before = context.copy_graphstate()
    for guard in tried:
        context.dynamo_guards.add(guard)
    context.copy_graphstate().diff(before)
    context.restore_graphstate(before)
    return time.thread_time() - start


def main() -> None:
    command = [str(OURS), "--benchmark_format=json", f"--benchmark_repetitions={REPETITIONS}"]
    ours: dict[tuple[str, int], list[float]] = {}
    for run in json.loads(subprocess.check_output(command))["benchmarks"]:
        if run["run_type"] == "iteration":
            job, count, _ = run["name"].split("/")
            ours.setdefault((job, int(count)), []).append(run["cpu_time"] * 1e-9)

    print(f"{'job':8} {'guards':>7} {'PyTorch us':>11} {'guardjit us':>11} {'ratio':>9}")
    for (job, count), times in ours.items():
        theirs = min({"add": add, "attempt": attempt}[job](count) for _ in range(REPETITIONS))
        ratio = theirs / min(times)
        target = TARGETS.get((job, count))
        verdict = "" if target is None else "ok" if ratio >= target else "MISS"
        print(
            f"{job:8} {count:7} {theirs * 1e6:11.1f} {min(times) * 1e6:11.1f} {ratio:8.1f}x",
            verdict,
        )


if __name__ == "__main__":
    main()
