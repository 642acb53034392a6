"""The key under which a frame's entries are saved: all that a compile takes as constant."""

import importlib
from types import CodeType
from typing import Any

import torch
from torch._dynamo.resume_execution import ContinueExecutionCache
from torch._dynamo.utils import _get_error_on_graph_break

from .._call.layers import BACKENDS, is_defined_as
from .._explain import history
from .._loose.fingerprints import kernel_switches
from .._ownership import Attempt, splitter_of, users_backend, with_closure
from .digests import digest
from .errors import UnsavableError
from .identities import facts

_CONFIGS = (
    *("torch._dynamo.config", "torch._functorch.config", "torch._inductor.config"),
    *("torch.compiler.config", "torch.fx.experimental._config"),
)
# These only say where things are, how much may be compiled, or what is logged.
_IDLE_SETTINGS = (
    *("base_dir", "debug_dir_root", "log_", "verbose", "trace.", "compile_threads", "worker_"),
    *("recompile_limit", "accumulated_recompile_limit", "cache_size_limit", "job_id"),
    *("accumulated_cache_size_limit", "fail_on_"),
)


def backend_name(compiler: Any) -> str:
    """Raises UnsavableError for a backend of which we cannot save what it returns."""
    backend = users_backend(compiler)
    if isinstance(backend, torch._TorchCompileInductorWrapper):
        if backend.compiler_name == "inductor":
            return "inductor"
    else:
        function = getattr(backend, "compiler_fn", backend)
        for name in ("eager", "aot_eager"):
            if is_defined_as(function, BACKENDS, name):
                return name
    raise UnsavableError("its backend is none of inductor, aot_eager and eager")


def key_of(given: dict[str, Any]) -> str:
    """`given` has the arguments of Dynamo's compile."""
    backend = users_backend(given["compiler_fn"])
    options = [getattr(backend, name, None) for name in ("dynamic", "config", "kwargs")]
    return digest(
        (
            _of_code(given["code"]),
            backend_name(backend),
            facts(options),
            (
                given["one_graph"],
                _get_error_on_graph_break(),
                bool(splitter_of(given["compiler_fn"])),
            ),
            [_settings(importlib.import_module(name)) for name in _CONFIGS],
            kernel_switches(),
            _devices(),
            torch.__config__.show(),
        )
    )


def label_of(attempt: Attempt) -> str:
    """The function's name, as the report has it."""
    return history.definition(attempt.given["code"], with_closure(attempt.given["locals"])).function


def resumption(code: CodeType) -> tuple[CodeType, tuple[Any, ...]] | None:
    """For a resume function's code, the user's code and what Dynamo made it from."""
    if not (resumed := ContinueExecutionCache.generated_code_metadata.get(code)):
        return None
    made = ContinueExecutionCache.cache[resumed.code]
    return resumed.code, next(how for how, each in made.items() if each is code)


def _of_code(code: CodeType) -> object:
    # A resume function's own code has line numbers and counters in its names.
    if resumed := resumption(code):
        return facts(resumed[0]), repr(resumed[1])
    return facts(code)


def _settings(config: Any) -> object:
    names = [name for name in config._config if not name.startswith(_IDLE_SETTINGS)]
    return [_setting(name, _peek(config, name)) for name in names]


def _peek(config: Any, name: str) -> object:
    # Reading a deprecated setting warns.
    entry = config._config[name]
    return entry.user_override.get(None) if entry.deprecated else getattr(config, name)


def _setting(name: str, value: object) -> object:
    # The user's own pass may read anything.
    is_users = callable(value) and not str(value.__module__).startswith("torch")
    try:
        if not is_users:
            return facts(value)
    except UnsavableError:
        pass
    raise UnsavableError(f"the setting {name} holds code that we cannot compare")


def _devices() -> object:
    if not torch.accelerator.is_available():
        return None
    module = torch.get_device_module()
    name = getattr(module, "get_device_name", str)
    return module.__name__, [name(index) for index in range(torch.accelerator.device_count())]
