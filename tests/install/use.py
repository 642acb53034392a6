"""What a new user does, in a process that also holds the LLVMs of Numba and Triton."""

import os
import subprocess
import sys
from pathlib import Path

import numba
import torch
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

import guardjit


@triton.jit
def copy_kernel(source, target):
    tl.store(target, tl.load(source))


def use_other_llvms(number):
    assert numba.njit(lambda x: x + number)(1) == 1 + number
    # Compiling needs no GPU.
    kernel = triton.compiler.ASTSource(copy_kernel, {"source": "*fp32", "target": "*fp32"})
    assert triton.compile(kernel, GPUTarget("cuda", 80 + number, 32)).asm["ptx"]


use_other_llvms(0)
model = torch.nn.Sequential(*[torch.nn.Linear(8, 8) for _ in range(16)])
compiled, x = guardjit.compile(model, backend="eager"), torch.rand(2, 8)
for _ in range(8):
    assert torch.equal(compiled(x), model(x))
guardjit.wait()
use_other_llvms(6)
stats = guardjit.stats()
assert stats["native_entries"] == stats["entries"] == 1, stats
assert "size[0] 2 -> 3" in str(guardjit.explain(compiled, torch.rand(3, 8)))
assert Path(guardjit.__file__).is_relative_to(sys.prefix)
assert "libLLVM" not in Path("/proc/self/maps").read_text()

program = """
import torch
f = torch.compile(lambda x: x + 1, backend="eager")
f(torch.ones(2)), f(torch.ones(3))
"""
subprocess.run([sys.executable, "-c", program], env=os.environ | {"TORCH_TRACE": "t"}, check=True)
assert "size[0] 2 -> 3" in subprocess.check_output(["guardjit", "report", "t"], text=True)
print(f"guardjit {guardjit.__version__} works with PyTorch {torch.__version__}")
