"""What the fast path hides: compiling, memory and the full check."""

import argparse
import contextlib
import ctypes
import gc
import itertools
import multiprocessing
import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any
from unittest import mock

import torch
from isolation import in_own_process
from server import megabytes_resident
from torch._dynamo.guards import CheckFunctionManager
from workloads import decoder, first_output

import guardjit
from guardjit._benchmark import _warm

ENGINES = ("stock", "enable", "compile")


class _MallocInfo(ctypes.Structure):
    _fields_ = [(f"field{i}", ctypes.c_size_t) for i in range(10)]


def megabytes_in_use() -> float:
    """On glibc's heap and in its mapped blocks. PYTHONMALLOC=malloc puts Python's there too."""
    gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = _MallocInfo
    info = mallinfo()
    return float(info.field4 + info.field7) / 1e6


def compiler_of(engine: str) -> Any:
    torch.set_num_threads(1)
    if engine == "enable":
        guardjit.enable()
    return guardjit.compile if engine == "compile" else torch.compile


def measure(layers: int, engine: str, for_memory: bool) -> dict[str, float]:
    compiler = compiler_of(engine)
    figures: dict[str, float] = {}
    frame: dict[str, Any] = {}
    with torch.no_grad():
        # A first small model pays for imports, and for starting LLVM.
        for depth in (1, layers):
            torch._dynamo.reset()
            guardjit.wait()
            llvm_before = guardjit.stats()["orc_seconds"]
            work = first_output(decoder("llama", depth))
            compiled, (args, _) = compiler(work.model, backend="eager"), work.calls[0]
            build_guards = CheckFunctionManager.__init__

            def measured(*args: Any, build: Any = build_guards, **kwargs: Any) -> None:
                before = megabytes_in_use() if for_memory else 0
                build(*args, **kwargs)
                figures["memory"] = megabytes_in_use() - before if for_memory else 0
                frame.update(guards=args[0].guard_manager, scope=dict(args[2].local_scope))

            with mock.patch.object(CheckFunctionManager, "__init__", measured):
                compiled(*args)
            guardjit.wait()
            before = megabytes_in_use()
            for _ in range(4):
                compiled(*args)
            guardjit.wait()
            figures["memory"] += megabytes_in_use() - before
            figures["llvm"] = guardjit.stats()["orc_seconds"] - llvm_before
        figures["check"] = full_check_microseconds(**frame)
    return figures


def full_check_microseconds(guards: Any, scope: dict[str, Any]) -> float:
    if entry := getattr(guards, "entry", None):
        assert entry.failing_instruction(scope, False) is None
        return _warm(lambda: entry.failing_instruction(scope, False))
    assert guards.root.check(scope)
    return _warm(lambda: guards.root.check(scope))


def megabytes_of_guards(layers: int, engine: str) -> float:
    """In a new interpreter, as the allocator is chosen at start-up."""
    with (
        mock.patch.dict(os.environ, PYTHONMALLOC="malloc"),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        return pool.submit(measure, layers, engine, True).result()["memory"]


_kept: list[Any] = []


def functions(count: int, compiler: Any) -> None:
    for number in range(count):
        _kept.append(compiler(eval(f"lambda x: x.sin() * {number}", {}), backend="eager"))
        for _ in range(4):
            _kept[-1](torch.ones(2))


class Link:
    def __init__(self, rest: "Link | None") -> None:
        self.rest, self.number = rest, 1


def add_last(x: torch.Tensor, link: Link) -> torch.Tensor:
    while link.rest is not None:
        link = link.rest
    return x + link.number


def nested(depth: int, compiler: Any) -> None:
    sys.setrecursionlimit(1000 + 20 * depth)
    link = None
    for _ in range(depth):
        link = Link(link)
    torch._dynamo.reset()
    compiler(add_last, backend="eager", fullgraph=True)(torch.ones(2), link)


@torch.no_grad()
def llama(layers: int, compiler: Any) -> None:
    work = first_output(decoder("llama", layers))
    torch._dynamo.reset()
    compiler(work.model, backend="eager")(*work.calls[0][0])


type Job = Callable[[int, Any], None]


def warm_up(job: Job, engine: str) -> None:
    """A first small job pays for imports, and for starting LLVM."""
    job(2, compiler_of(engine))
    guardjit.wait()
    gc.collect()
    # A full collection would else spend most of its time on what the imports left.
    gc.freeze()


def one_turn(job: Job, size: int, engine: str) -> Counter[str]:
    figures = Counter[str]()
    compiler = compiler_of(engine)

    @contextlib.contextmanager
    def adding(name: str, read: Callable[[], Any]) -> Iterator[None]:
        before = read()
        yield
        figures[name] += read() - before

    timed = adding("guards", time.thread_time)(CheckFunctionManager.__init__)
    with (
        mock.patch.object(CheckFunctionManager, "__init__", timed),
        adding("megabytes", megabytes_resident),
        adding("seconds", time.thread_time),
    ):
        job(size, compiler)
    return figures


def in_turns(job: Job, size: int, turns: int, engines: list[str]) -> dict[str, Counter[str]]:
    """Each engine has a process, and they take turns, so that a slow spell hits them all."""
    totals = {engine: Counter[str]() for engine in engines}
    with contextlib.ExitStack() as stack:
        fork = multiprocessing.get_context("fork")
        pools = {
            e: stack.enter_context(ProcessPoolExecutor(1, fork, warm_up, (job, e))) for e in engines
        }
        for _, engine in itertools.product(range(turns), engines):
            totals[engine].update(pools[engine].submit(one_turn, job, size, engine).result())
    return totals


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench cost", description=__doc__)
    parser.add_argument("--layers", nargs="*", type=int, default=[32], help="of a Llama")
    parser.add_argument("--functions", nargs="*", type=int, default=[2000])
    parser.add_argument("--depths", nargs="*", type=int, default=[1000], help="of nested guards")
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=ENGINES)
    options = parser.parse_args()
    print("layers engine    LLVM, s  full check, us  guards, MB")
    for layers, engine in itertools.product(options.layers, options.engines):
        times = in_own_process(measure, layers, engine, False)
        memory = megabytes_of_guards(layers, engine)
        row = f"{times['llvm']:8.2f} {times['check']:15.0f} {memory:11.1f}"
        print(f"{layers:6} {engine:8} {row}", flush=True)

    plans: list[tuple[Job, int, int]] = [(llama, layers, 5) for layers in options.layers]
    plans += [(functions, 10, count // 10) for count in options.functions]
    plans += [(nested, depth, 20) for depth in options.depths]
    print("\njob        size turns engine    compile, s  of that guards, s  resident, MB")
    for job, size, turns in plans:
        for engine, sums in in_turns(job, size, turns, options.engines).items():
            row = f"{sums['seconds']:11.2f} {sums['guards']:18.2f} {sums['megabytes']:13.1f}"
            print(f"{job.__name__:9}{size:6}{turns:6} {engine:8} {row}", flush=True)


if __name__ == "__main__":
    main()
