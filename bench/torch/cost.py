"""What the fast path hides, on Llamas of several depths: compiling, memory and the full check."""

import argparse
import ctypes
import gc
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from typing import Any
from unittest import mock

import torch
from isolation import in_own_process
from torch._dynamo.guards import CheckFunctionManager
from workloads import decoder, first_output

import guardjit
from guardjit._benchmark import _warm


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


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench cost", description=__doc__)
    parser.add_argument("layers", nargs="*", type=int, default=[32, 320])
    print("layers engine    compile, s  LLVM, s  full check, us  guards, MB")
    for layers in parser.parse_args().layers:
        for engine in ("stock", "enable", "compile"):
            times = in_own_process(measure, layers, engine, False)
            memory = megabytes_of_guards(layers, engine)
            row = f"{times['seconds']:11.2f} {times['llvm']:8.2f} {times['check']:15.0f}"
            print(f"{layers:6} {engine:8} {row} {memory:11.1f}", flush=True)


if __name__ == "__main__":
    main()
