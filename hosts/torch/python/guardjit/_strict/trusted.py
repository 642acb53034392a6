"""What Dynamo trusts not to change: library globals, annotations, loggers and reused regions."""

from types import FunctionType
from typing import Any

import torch
from torch._dynamo import symbolic_convert as convert
from torch._dynamo import variables as vt
from torch._dynamo.guards import GuardBuilder
from torch._dynamo.variables import builder, functions, misc

from .._compat.patching import around, before
from .._compat.support import TORCH
from .._compat.versions import invoke_subgraph
from .._explain.lines import short_name
from .frame import TracedFrame
from .functions import Functions
from .reads import Reads
from .variables import guard


def guard_annotations(frame: TracedFrame, guards: Functions) -> None:
    for function in frame.reads.annotated:
        source = frame.root(function, short_name(function.__qualname__), weak=True)
        guards.expect(source.attr("__annotations__"), function.__annotations__)


@around(convert, "SkipGuardSource")
@around(builder, "SkipGuardSource")
@around(functions, "SkipGuardSource", when=TORCH < (2, 15))
def _skip_no_guard(reads: Reads, original: Any, source: Any) -> Any:
    return source


@before(vt.UserFunctionVariable, "var_getattr" if TORCH < (2, 14) else "lookup_tp_getset_member")
@before(vt.UserFunctionVariable, "read_func_slot", when=TORCH == (2, 15))
def _annotations(reads: Reads, variable: Any, *arguments: Any) -> None:
    # Without a source, such as for the method of a new object, Dynamo takes them as a constant.
    is_function = type(variable.fn) is FunctionType
    if arguments[-1] == "__annotations__" and is_function and not variable.get_source():
        reads.annotated[variable.fn] = None


@before(misc.LoggingLoggerVariable, "call_method")
def _log(reads: Reads, variable: Any, tx: Any, name: str, *_: Any) -> None:
    method = getattr(variable.value, name, None)
    if variable.source and method in torch._dynamo.config.ignore_logging_functions:
        guard(variable.source, GuardBuilder.ID_MATCH)


@around(invoke_subgraph, "is_reuse_eligible")
def _trace_every_region(
    reads: Reads, original: Any, *args: Any, has_reuse_hash_fn: bool = False
) -> Any:
    # Dynamo would copy a nested region's trace to the next block, and guard nothing of that block.
    return has_reuse_hash_fn and original(*args, has_reuse_hash_fn=True)
