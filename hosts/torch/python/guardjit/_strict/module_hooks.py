"""Hooks that are registered after a module was traced without them."""

from collections.abc import Iterable
from typing import Any

from torch._dynamo import variables as vt
from torch._dynamo.guards import GuardBuilder
from torch._guards import Guard, Source
from torch.nn.modules import module as module_globals

from .._compat.patching import before
from .classes import note_attribute
from .frame import TracedFrame, own_attributes
from .reads import Reads

_GLOBAL_HOOKS = (
    "_global_forward_pre_hooks",
    "_global_forward_hooks",
    "_global_backward_pre_hooks",
    "_global_backward_hooks",
)


def guard_hooks(frame: TracedFrame, dynamo_guards: Iterable[Guard]) -> None:
    if frame.reads.calls_modules:
        scope = frame.root(module_globals, "nn.modules.module")
        for name in _GLOBAL_HOOKS:
            frame.builder.length_is(scope.attr(name), len(getattr(module_globals, name)))

    # Dynamo notes each empty table of hooks, and then builds no guard for it.
    for guard in dynamo_guards:
        if guard.create_fn is GuardBuilder.EMPTY_NN_MODULE_HOOKS_DICT:
            table = guard.originating_source
            _guard_table(frame, table.base, table.member)  # type: ignore[attr-defined]


def _guard_table(frame: TracedFrame, module: Source, name: str) -> None:
    if not (source := frame.reach(module)):
        return
    tables = own_attributes(frame.value_of(module))
    # Which hooks take keywords matters only where there are hooks.
    if name in tables and (tables.get(name.removesuffix("_with_kwargs")) or "kwargs" not in name):
        frame.builder.length_is(source.instance_dict().dict_item(name), len(tables[name]))


@before(vt.UnspecializedNNModuleVariable, "call_function")
def _call_module(reads: Reads, variable: Any, *_: Any, **__: Any) -> None:
    reads.calls_modules = True
    reads.look_up(type(variable.value), "__call__", "_call_impl")
    note_attribute(reads, variable, "forward")
