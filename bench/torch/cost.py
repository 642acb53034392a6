"""What guardjit costs at compile time, on Llamas of several depths: time and memory."""

import argparse
import ctypes
import gc
import os
import sys
import time
from typing import Any
from unittest import mock

import torch
from isolation import in_own_process
from torch._dynamo.guards import CheckFunctionManager
from workloads import decoder, first_output

import guardjit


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
    return figures


def main() -> None:
    if os.environ.get("PYTHONMALLOC") != "malloc":
        os.execve(
            sys.executable, [sys.executable, *sys.argv], os.environ | {"PYTHONMALLOC": "malloc"}
        )
    parser = argparse.ArgumentParser(prog="./dev bench cost", description=__doc__)
    parser.add_argument("layers", nargs="*", type=int, default=[32, 320])
    print("layers engine    compile, s  LLVM, s  guards, MB")
    for layers in parser.parse_args().layers:
        for engine in ("stock", "enable", "compile"):
            times = in_own_process(measure, layers, engine, False)
            memory = in_own_process(measure, layers, engine, True)["memory"]
            seconds = f"{times['seconds']:11.2f} {times['llvm']:8.2f}"
            print(f"{layers:6} {engine:8} {seconds} {memory:11.1f}", flush=True)


if __name__ == "__main__":
    main()
