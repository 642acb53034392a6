"""Times whole calls under Inductor, beside eager, TorchScript and the bare generated code."""

import argparse
import multiprocessing
import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

# A forked process would take its number of threads from here again.
os.environ["OMP_NUM_THREADS"] = "1"

import torch
from isolation import in_own_process
from torch import nn
from torch._inductor.output_code import CompiledFxGraph
from workloads import decoder, tokens

import guardjit
from guardjit._benchmark import Job, _engine, _wait_for_device, _warm

COLUMNS = ("eager", "script", "stock", "enable", "compile", "bare")
# Without graph breaks or gradients, we should add at most this share of what stock adds to bare.
ADDED_SHARE = 1 / 12


@dataclass
class Case:
    function: Callable[..., Any]
    inputs: tuple[Any, ...]
    # The least speed-up over stock. Without one, ADDED_SHARE is the target.
    target: float | None = None
    has_backward: bool = False
    dynamic: bool | None = None


def with_breaks() -> Callable[[torch.Tensor], torch.Tensor]:
    untraced = torch.compiler.disable(lambda x: x)

    def run(x: torch.Tensor) -> torch.Tensor:
        x = untraced(x.relu() + 2)
        x = untraced(x.sqrt() - 1)
        x = untraced(x.sigmoid() * 3)
        x = untraced(x.neg() + 4)
        return x.log()

    return run


def gated(x: torch.Tensor, gate: torch.Tensor) -> torch.Tensor:
    return nn.functional.silu(x) * gate


def policy() -> nn.Module:
    hidden = [nn.Linear(17, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh()]
    return nn.Sequential(*hidden, nn.Linear(64, 6)).requires_grad_(False)


def llama() -> Callable[[torch.Tensor], Any]:
    model = decoder("llama", 4).requires_grad_(False)
    return lambda ids: model(input_ids=ids, use_cache=False)[0]


def learnt() -> tuple[torch.Tensor, ...]:
    return torch.rand(4, 256, requires_grad=True), torch.rand(256, requires_grad=True)


CASES: dict[str, Callable[[], Case]] = {
    "add": lambda: Case(lambda a, b: a + b, (torch.rand(8), torch.rand(8)), 6),
    "rmsnorm": lambda: Case(
        lambda x, w: nn.functional.rms_norm(x, [256], w), (torch.rand(4, 256), torch.rand(256)), 4.5
    ),
    "inplace": lambda: Case(lambda m, x: m.lerp_(x, 0.1), (torch.rand(64), torch.rand(64)), 8),
    "shapes": lambda: Case(
        lambda a, b: (a @ b).sum(), (torch.rand(8, 6), torch.rand(6, 4)), 5, dynamic=True
    ),
    "views": lambda: Case(lambda x: (x + 1, x.t()), (torch.rand(4, 8),)),
    "rows": lambda: Case(lambda x: x.softmax(1), (torch.rand(4, 8),), dynamic=True),
    "policy": lambda: Case(policy(), (torch.rand(1, 17),), 2.1),
    "breaks": lambda: Case(with_breaks(), (torch.rand(64),), 3),
    "with_grad": lambda: Case(gated, learnt(), 3),
    "train": lambda: Case(lambda x, w: gated(x, w).sum(), learnt(), 1.8, has_backward=True),
    "llama4": lambda: Case(llama(), (tokens(),), 1.35),
}


def step_of(function: Callable[..., Any], case: Case) -> Job:
    inputs = case.inputs
    if case.has_backward:
        return lambda: torch.autograd.grad(function(*inputs), inputs)
    return lambda: function(*inputs)


def bare_step(case: Case) -> Job:
    """Calls what Inductor generated for one step, on the inputs that it got."""
    calls: list[tuple[Any, list[Any]]] = []

    def record(graph: Any, inputs: list[Any]) -> Any:
        calls.append((graph.current_callable, list(inputs)))
        return graph.current_callable(inputs)

    CompiledFxGraph.__call__ = record  # type: ignore[assignment,method-assign]
    step_of(torch.compile(case.function, dynamic=case.dynamic), case)()
    torch.set_grad_enabled(False)

    def replay() -> None:
        for code, inputs in calls:
            code(inputs[:])

    return replay


def measure(name: str, column: str, device: str) -> float:
    torch.manual_seed(0)
    with torch.device(device):
        case = CASES[name]()
    torch.set_grad_enabled(any(tensor.requires_grad for tensor in case.inputs))
    with _engine(column) as compiler, warnings.catch_warnings(action="ignore"):
        if column == "bare":
            step = bare_step(case)
        elif column == "script":
            step = step_of(torch.jit.trace(case.function, case.inputs), case)
        elif column == "eager":
            step = step_of(case.function, case)
        else:
            step = step_of(compiler(case.function, dynamic=case.dynamic), case)
        for _ in range(3):
            _warm(step, _wait_for_device)
            guardjit.wait()
        return min(_warm(step, _wait_for_device) for _ in range(4))


def verdict(target: float | None, times: dict[str, float]) -> str:
    stock, ours, bare = times["stock"], max(times["enable"], times["compile"]), times["bare"]
    allowed = stock / target if target else bare + (stock - bare) * ADDED_SHARE
    return f"{stock / ours:.2f}x, target {stock / allowed:.2f}x {'MISSED' * (ours > allowed)}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench latency", description=__doc__)
    parser.add_argument("cases", nargs="*", choices=list(CASES), help="all by default")
    parser.add_argument(
        "--device", choices=["cpu", "cuda"], default="cpu", help="the targets are for the CPU"
    )
    options = parser.parse_args()
    if options.device == "cuda":
        # CUDA does not survive a fork.
        multiprocessing.set_start_method("spawn")
    print(f"{'us per call':12}" + "".join(f"{column:>9}" for column in COLUMNS))
    for name in options.cases or CASES:
        times = {
            column: in_own_process(measure, name, column, options.device) for column in COLUMNS
        }
        cells = "".join(f"{time:9.2f}" for time in times.values())
        judged = verdict(CASES[name]().target, times) if options.device == "cpu" else ""
        print(f"{name:12}{cells}  {judged}", flush=True)


if __name__ == "__main__":
    main()
