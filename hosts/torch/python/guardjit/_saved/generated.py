"""Loads Inductor's code for the CPU with neither a C++ compiler nor most of Inductor.

Its module imports nearly all of Inductor, only to compile its kernels and to name a few operators.
So the kernels are saved as binaries, and the operators by name. A module that needs anything more
is loaded by PyTorch.
"""

import contextlib
import importlib
import io
import pickle
import re
import sys
import tempfile
import types
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch._inductor.codecache import CppPythonBindingsCodeCache, FxGraphCache
from torch._inductor.runtime.cache_dir_utils import cache_dir

from .._compat.patching import always, swapped
from . import folder
from .digests import digest
from .objects import Loader, Saver, Table

_IMPORT = re.compile(r"(?m)^from torch\._inductor\.(?!runtime\.)[\w.]+ import (?:\w+ as )?(\w+)$")
_KERNEL = re.compile(r"(?ms)^(\w+) = async_compile\.cpp_pybinding\(\[[^\n]*\], r'''(.*?)'''\)")
_SUPPLIED = {"AsyncCompile", "extern_kernels"}
# Operators of any other namespace may be defined by a module that we would not import.
_OTHER_OPERATORS = re.compile(r"(?m)torch\.ops\.(?!aten\b|_quantized$|inductor$|inductor\._alloc)")


@dataclass
class Parts:
    """What one generated module gets in place of its imports."""

    # By the digest of its source, each kernel's shared library.
    binaries: dict[str, bytes]
    table: Table
    operators: bytes

    def cpp_pybinding(self, _types: list[str], source: str) -> Any:
        key = digest(source)
        # The dynamic loader needs a file, in a place from which code may run.
        with tempfile.NamedTemporaryFile(dir=cache_dir(), prefix=key, suffix=".so") as file:
            file.write(self.binaries[key])
            file.flush()
            return CppPythonBindingsCodeCache._load_library_inner(file.name, key).kernel

    def wait(self, _scope: dict[str, Any]) -> None:
        """The module calls this to wait for its kernels."""


def collect(result: Any) -> dict[str, Parts]:
    """By the key of each module in what AOTAutograd caches. This process has run them."""
    codes = [part.result for part in (result.compiled_fw, result.compiled_bw) if part]
    plain = (code for code in codes if hasattr(code, "source_code") and _is_plain(code))
    return {code.cache_key: _parts_of(code) for code in plain}


def _is_plain(code: Any) -> bool:
    rest = _IMPORT.sub("", _KERNEL.sub("", code.source_code))
    # After this come only a benchmark's functions, which import what they need.
    rest = rest.partition("\nrecursively_apply_fns = ")[0]
    dropped = set(_IMPORT.findall(code.source_code)) - _SUPPLIED
    return (
        set(code.device_types) <= {"cpu"}
        and re.findall(r"async_compile\.(\w+)", rest) == ["wait"]
        and not re.search(r"_inductor(?!\.runtime\.\w+ import)|inductor_ops\.", rest)
        and not _OTHER_OPERATORS.search(rest)
        and dropped.isdisjoint(re.findall(r"\w+", re.sub("#.*", "", rest)))
    )


def _parts_of(code: Any) -> Parts:
    scope = vars(sys.modules[f"torch._inductor.runtime.compile_tasks.{code.cache_key}"])
    binaries = {
        digest(source): Path(scope[name].__self__.__file__).read_bytes()
        for name, source in _KERNEL.findall(code.source_code)
    }
    names = sorted(set(re.findall(r"\bextern_kernels\.(\w+)\(", code.source_code)))
    saver = Saver()
    operators = saver.dumps({name: getattr(scope["extern_kernels"], name) for name in names})
    return Parts(binaries, saver.table, operators)


class Unpickler(pickle.Unpickler):
    """Inductor's result names its table of decompositions, which is slow to import."""

    def __init__(self, data: bytes) -> None:
        super().__init__(io.BytesIO(data))

    def find_class(self, module: str, name: str) -> Any:
        find = super().find_class
        return (
            (lambda: find(module, name)()) if name == "select_decomp_table" else find(module, name)
        )


@contextlib.contextmanager
def supplied(modules: dict[str, Parts]) -> Iterator[None]:
    """In this block, PyTorch's cache loads these modules through us."""
    # Every call through PyTorch's wrapper reads this module, and does not import it.
    if modules:
        importlib.import_module("torch._inductor.debug")
    load_by_stock = FxGraphCache.cache_hit_post_compile

    def load(code: Any, info: Any, constants: Any) -> Any:
        if code.cache_key not in modules:
            return load_by_stock(code, info, constants)
        scope = _run(code, modules[code.cache_key])
        scope.update(constants.unwrap(code))
        code.current_callable, code.compiled_fn_runner = scope["call"], scope["runner"]
        code.recursively_apply_fns = scope["recursively_apply_fns"]
        return code, info

    with swapped(FxGraphCache, "cache_hit_post_compile", staticmethod(load)):
        yield


def _run(code: Any, parts: Parts) -> dict[str, Any]:
    scope = {
        "__name__": f"generated_{code.cache_key}",
        "AsyncCompile": lambda: parts,
        "extern_kernels": types.SimpleNamespace(**Loader(parts.table).loads(parts.operators)),
    }
    # Tracebacks and proven_checks.py read the file.
    exec(compile(_IMPORT.sub("", code.source_code), code.write_to_disk(), "exec"), scope)
    return scope


@always(torch._TorchCompileInductorWrapper, "get_compiler_config")
def _list_settings(original: Any, backend: Any) -> Any:
    # torch.compile() asks for this, and PyTorch would import all of Inductor to answer.
    if not folder.current():
        return original(backend)
    with torch._inductor.config.patch(backend.config):
        return torch._inductor.config.get_config_copy()
