"""Settings of PyTorch's that the tracer reads once, and that its global state leaves out."""

import functools
import operator
from typing import Any

import torch
from torch._dynamo import variables as vt

from .._compat.patching import after
from .frame import TracedFrame
from .reads import Reads

_ATTENTION_KERNELS = ("cudnn", "flash", "math", "mem_efficient", "overrideable")
ATTENTION_GETTERS = [getattr(torch._C, f"_get_{name}_sdp_enabled") for name in _ATTENTION_KERNELS]
_GETTERS = {torch.get_autocast_dtype, torch._C._get_privateuse1_backend_name, *ATTENTION_GETTERS}
# These rest on the default process group.
_DISTRIBUTED = (
    {torch.distributed.is_initialized, torch.distributed.get_rank, torch.distributed.get_world_size}
    if torch.distributed.is_available()
    else set()
)


@after(vt.TorchInGraphFunctionVariable, "call_function")
def _read(reads: Reads, _: Any, variable: Any, tx: Any, args: Any, kwargs: Any) -> None:
    if variable.value in _DISTRIBUTED:
        reads.settings[variable.value, ()] = None
    elif variable.value in _GETTERS:
        arguments = tuple(arg.as_python_constant() for arg in (*args, *kwargs.values()))
        reads.settings[variable.value, arguments] = None


def guard_settings(frame: TracedFrame) -> None:
    for getter, arguments in frame.reads.settings:
        if getter in _DISTRIBUTED:
            _guard_process_group(frame, getter)
        else:
            read = functools.partial(getter, *arguments)
            frame.builder.equals(frame.root(read, getter.__name__).apply(operator.call), read())


def _guard_process_group(frame: TracedFrame, getter: Any) -> None:
    scope = vars(torch.distributed.distributed_c10d)
    source = frame.root(scope, "vars(distributed_c10d)").dict_item("_world").attr("default_pg")
    group = scope["_world"].default_pg
    if group is not None and getter is torch.distributed.is_initialized:
        frame.builder.not_none(source)
    else:
        frame.expect_object(source, group)
