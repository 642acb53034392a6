"""What the guards cost when the program keeps writing to what they watch, rebuilding included."""

import argparse
import copy
import time
from collections.abc import Callable
from typing import Any
from unittest import mock

import torch
from isolation import in_own_process
from torch._dynamo import guards as dynamo
from workloads import WORKLOADS

import guardjit
from guardjit._benchmark import _warm

CALLS = 6000


def equal_float(model: Any, _: int) -> None:
    norm = next(m for m in model.modules() if "Norm" in type(m).__name__)
    name = "eps" if hasattr(norm, "eps") else "variance_epsilon"
    setattr(norm, name, float(repr(getattr(norm, name))))


def one_parameter(model: Any, turn: int) -> None:
    layer = next(m for m in model.modules() if isinstance(m, torch.nn.Linear))
    layer.weight = torch.nn.Parameter(layer.weight.clone())


def each_parameter(model: Any, turn: int) -> None:
    layers = [m for m in model.modules() if isinstance(m, torch.nn.Linear)]
    one_parameter(layers[turn % len(layers)], turn)


def passing_hook(model: Any, _: int) -> None:
    model.register_forward_hook(print).remove()


def train_and_eval(model: Any, _: int) -> None:
    model.train().eval()


WRITES = (equal_float, one_parameter, each_parameter, passing_hook, train_and_eval)


def mean_microseconds(
    check: Callable[[], object], write: Callable[[int], None], period: int
) -> float:
    total = 0
    for turn in range(CALLS // period):
        write(turn)
        start = time.thread_time_ns()
        for _ in range(period):
            assert check()
        total += time.thread_time_ns() - start
    return total / CALLS / 1e3


def measure(name: str, periods: list[int]) -> None:
    torch.set_num_threads(1)
    guardjit.enable()
    frames: list[Any] = []
    with (
        torch.no_grad(),
        mock.patch.object(dynamo, "guard_manager_testing_hook_fn", lambda *f: frames.append(f)),
    ):
        work = WORKLOADS[name]()
        torch.compile(work.model, backend="eager")(*work.calls[0][0])
        guardjit.wait()
        guards, scope, _ = frames[0]
        model = scope["model"]
        stock = _warm(lambda: guards.stock_root.check(scope))
        full = _warm(lambda: guards.entry.failing_instruction(scope, False))
        print(f"{name}: stock {stock:.0f} us with no write; our full check {stock / full:.1f}x")
        print(f"{'a write every':16}" + "".join(f"{period:14} calls" for period in periods))
        for write in WRITES:
            cells = []
            for period in periods:
                check = copy.copy(guards.entry).check
                assert all(check(scope) for _ in range(16))
                guardjit.wait()
                mean = mean_microseconds(lambda: check(scope), lambda i: write(model, i), period)  # noqa: B023
                cells.append(f"{mean:10.1f} us {stock / mean:5.1f}x")
            print(f"{write.__name__:16}" + "".join(cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench writes", description=__doc__)
    parser.add_argument("workloads", nargs="*", default=["bert12", "llama32"])
    for name in parser.parse_args().workloads:
        in_own_process(measure, name, [1, 10, 100, 2000])


if __name__ == "__main__":
    main()
