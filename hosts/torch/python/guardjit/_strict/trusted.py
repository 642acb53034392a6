"""What Dynamo trusts not to change: the standard library's globals, signatures, annotations."""

from types import FunctionType
from typing import Any

from torch._dynamo import symbolic_convert as convert
from torch._dynamo import variables as vt
from torch._dynamo.variables import builder, functions

from .._compat.patching import around, before, current
from .._explain.lines import short_name
from .frame import TracedFrame
from .functions import Functions
from .reads import Reads


def guard_annotations(frame: TracedFrame, guards: Functions) -> None:
    for function in frame.reads.annotated:
        source = frame.root(function, short_name(function.__qualname__), weak=True)
        guards.expect(source.attr("__annotations__"), function.__annotations__)


@around(convert, "SkipGuardSource")
@around(builder, "SkipGuardSource")
@around(functions, "source_of_annotations")
def _skip_no_guard(original: Any) -> Any:
    return lambda source: source if current() else original(source)


@before(vt.UserFunctionVariable, "var_getattr", "lookup_tp_getset_member")
def _annotations(reads: Reads, variable: Any, *arguments: Any) -> None:
    # Without a source, such as for the method of a new object, Dynamo takes them as a constant.
    is_function = type(variable.fn) is FunctionType
    if arguments[-1] == "__annotations__" and is_function and not variable.get_source():
        reads.annotated[variable.fn] = None
