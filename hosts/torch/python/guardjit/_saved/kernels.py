"""Keeps Inductor's C++ kernels as binaries, so that loading needs no compiler."""

import contextlib
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._compat.patching import swapped
from .identities import digest

# By the digest of its source, each kernel's shared library.
type Binaries = dict[str, bytes]

_KERNEL = re.compile(r"(?ms)^(\w+) = async_compile\.cpp_pybinding\(\[[^\n]*\], r'''(.*?)'''\)")


def collect(result: Any) -> Binaries:
    """`result` is what AOTAutograd caches. Its code has been loaded in this process."""
    codes = [part.result for part in (result.compiled_fw, result.compiled_bw) if part]
    binaries = {}
    for code in (code for code in codes if hasattr(code, "source_code")):
        module = sys.modules[f"torch._inductor.runtime.compile_tasks.{code.cache_key}"]
        for name, source in _KERNEL.findall(code.source_code):
            library = vars(module)[name].__self__
            # One that we have loaded has no file any more.
            binary = vars(library).get("guardjit_binary") or Path(library.__file__).read_bytes()
            binaries[digest(source)] = binary
    return binaries


@contextlib.contextmanager
def supplied(binaries: Binaries) -> Iterator[None]:
    """In this block, Inductor's generated modules get these kernels when they ask for them."""
    if not binaries:
        yield
        return
    from torch._inductor.async_compile import AsyncCompile
    from torch._inductor.codecache import CppPythonBindingsCodeCache as Bindings
    from torch._inductor.runtime.cache_dir_utils import cache_dir

    compile_anew = AsyncCompile.cpp_pybinding

    def load(self: Any, types: list[str], source: str) -> Any:
        if (key := digest(source)) not in binaries:
            return compile_anew(self, types, source)
        # The dynamic loader needs a file, in a place from which code may run.
        with tempfile.NamedTemporaryFile(dir=cache_dir(), prefix=key, suffix=".so") as file:
            file.write(binaries[key])
            file.flush()
            library = Bindings._load_library_inner(file.name, key)
        library.guardjit_binary = binaries[key]
        return library.kernel

    with swapped(AsyncCompile, "cpp_pybinding", load):
        yield
