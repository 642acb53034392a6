"""Building, linting, copying, printing, generating source and pruning: ours beside torch.fx."""

import argparse
import copy
import gc
import json
import operator
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import torch
from torch.fx import Graph

OURS = Path(__file__).parents[2] / "build/release/bench/guardjit_graph_bench"
SMALL, LARGE, HUGE = 100, 100_000, 1_000_000
TARGET = 20


def make_graph(nodes: int) -> Graph:
    """The graph of bench/graph.cpp."""
    graph = Graph()
    last = x = graph.placeholder("x")
    for i in range(nodes // 4):
        total = graph.call_function(operator.add, (last, x))
        scaled = graph.call_function(torch.ops.aten.mul.Tensor, (total, i))
        graph.call_function(torch.relu, (scaled,))
        last = graph.call_method("softmax", (scaled,), {"dim": -1})
    graph.output(last)
    return graph


# Dead-code elimination is last, as it changes the graph.
JOBS: dict[str, Callable[[Graph], object]] = {
    "build": lambda graph: make_graph(len(graph.nodes) - 2),
    "lint": Graph.lint,
    "copy": copy.deepcopy,
    "print": str,
    "source": lambda graph: graph.python_code("self"),
    "dce": Graph.eliminate_dead_code,
}

Times = dict[tuple[str, int], list[float]]


def time_theirs(times: Times, nodes: int) -> None:
    graph = make_graph(nodes)
    for name, job in JOBS.items():
        gc.collect()
        start = time.thread_time()
        result = job(graph)
        times[name, nodes].append(time.thread_time() - start)
        del result


def time_ours(times: Times) -> None:
    for run in json.loads(subprocess.check_output([OURS, "--benchmark_format=json"]))["benchmarks"]:
        name, nodes, _ = run["name"].split("/")
        times[name, int(nodes)].append(run["cpu_time"] * 1e-9)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repetitions", type=int, default=3, help="the least CPU time counts")
    ours: Times = defaultdict(list)
    theirs: Times = defaultdict(list)
    for _ in range(parser.parse_args().repetitions):
        time_ours(ours)
        time_theirs(theirs, SMALL)
        time_theirs(theirs, LARGE)

    print(f"{'':7} {f'{LARGE:,} nodes':^30} {f'{SMALL} nodes':>10} {f'{HUGE:,} nodes':>22}")
    print(
        f"{'job':7} {'fx ms':>9} {'ours ms':>9} {'ratio':>10} {'ratio':>10} {'ours ms':>11} growth"
    )
    for name in (*JOBS, "parse"):
        small, large, huge = (min(ours[name, nodes]) for nodes in (SMALL, LARGE, HUGE))
        growth = f"{huge * 1e3:11.1f} {huge / large:5.1f}x"
        if name not in JOBS:
            print(f"{name:7} {'':9} {large * 1e3:9.2f} {'':21} {growth}")
            continue
        peer = min(theirs[name, LARGE])
        print(
            f"{name:7} {peer * 1e3:9.0f} {large * 1e3:9.2f} {peer / large:9.0f}x",
            f"{min(theirs[name, SMALL]) / small:9.0f}x {growth}",
            "ok" if peer >= TARGET * large else "MISS",
        )


if __name__ == "__main__":
    main()
