"""What the fast path hides: compiling, memory and the full check."""

import argparse
import ctypes
import gc
import itertools
import multiprocessing
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any
from unittest import mock

import torch
from isolation import in_own_process
from server import megabytes_resident
from torch._dynamo.guards import CheckFunctionManager
from workloads import decoder, first_output

import guardjit
from guardjit._benchmark import _engine, _warm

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


def measure(layers: int, engine: str, for_memory: bool) -> dict[str, float]:
    torch.set_num_threads(1)
    if engine == "enable":
        guardjit.enable()
    compiler: Any = guardjit.compile if engine == "compile" else torch.compile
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

            # Or a full collection that is nearly due lands in one engine's time and not another's.
            gc.collect()
            start = time.thread_time()
            with mock.patch.object(CheckFunctionManager, "__init__", measured):
                compiled(*args)
            figures["seconds"] = time.thread_time() - start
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


def many_functions(count: int, compiler: Any) -> list[Any]:
    compiled = []
    for number in range(count):
        compiled.append(compiler(eval(f"lambda x: x.sin() * {number}", {}), backend="eager"))
        for _ in range(4):
            compiled[-1](torch.ones(2))
    return compiled


class Link:
    def __init__(self, rest: "Link | None") -> None:
        self.rest, self.number = rest, 1


def add_last(x: torch.Tensor, link: Link) -> torch.Tensor:
    while link.rest is not None:
        link = link.rest
    return x + link.number


def nested_guards(depth: int, compiler: Any) -> None:
    sys.setrecursionlimit(1000 + 20 * depth)
    link = None
    for _ in range(depth):
        link = Link(link)
    compiler(add_last, backend="eager", fullgraph=True)(torch.ones(2), link)


def seconds_and_megabytes(job: Callable[[int, Any], object], size: int, engine: str) -> list[float]:
    with _engine(engine) as compiler:
        job(2, compiler)
        torch._dynamo.reset()
        gc.collect()
        # A full collection would else spend most of its time on what the imports left.
        gc.freeze()
        before, start = megabytes_resident(), time.thread_time()
        _kept = job(size, compiler)
        return [time.thread_time() - start, megabytes_resident() - before]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench cost", description=__doc__)
    parser.add_argument("--layers", nargs="*", type=int, default=[32, 320], help="of a Llama")
    parser.add_argument("--functions", nargs="*", type=int, default=[2000])
    parser.add_argument("--depths", nargs="*", type=int, default=[1000], help="of nested guards")
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=ENGINES)
    options = parser.parse_args()
    print("layers engine    compile, s  LLVM, s  full check, us  guards, MB")
    for layers, engine in itertools.product(options.layers, options.engines):
        times = in_own_process(measure, layers, engine, False)
        memory = megabytes_of_guards(layers, engine)
        row = f"{times['seconds']:11.2f} {times['llvm']:8.2f} {times['check']:15.0f}"
        print(f"{layers:6} {engine:8} {row} {memory:11.1f}", flush=True)
    print(f"\n{'':21} engine    compile, s  resident, MB")
    for job, sizes in (many_functions, options.functions), (nested_guards, options.depths):
        for size, engine in itertools.product(sizes, options.engines):
            seconds, memory = in_own_process(seconds_and_megabytes, job, size, engine)
            print(
                f"{job.__name__:15}{size:6} {engine:8} {seconds:11.2f} {memory:13.1f}", flush=True
            )


if __name__ == "__main__":
    main()
