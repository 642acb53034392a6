"""Values that Dynamo takes from the wrong place."""

import sys
from typing import Any

from torch._dynamo import symbolic_convert as convert
from torch._dynamo import variables as vt
from torch._dynamo.source import AttrSource, GetItemSource, TypeMROSource, TypeSource

from ..._compat.patching import after, around, swapped
from ..._compat.support import TORCH
from ..frame import own_attributes
from ..reads import Reads


@around(vt.SuperVariable, "_resolved_getattr_and_source")
def _find_false_attributes(reads: Reads, original: Any, variable: Any, tx: Any, name: str) -> Any:
    # Dynamo searches on past a base whose attribute is 0, None or empty.
    if variable.objvar is None:
        return original(variable, tx, name)
    cls, source = variable.objvar.python_type(), variable.objvar.source
    if issubclass(cls, type):
        cls = variable.objvar.value
    else:
        source = source and TypeSource(source)
    order, start = cls.__mro__, variable.typevar.as_python_constant()
    for index in range(order.index(start) + 1, len(order)) if start in order else ():
        if name in vars(order[index]):
            source = source and AttrSource(GetItemSource(TypeMROSource(source), index), name)
            return vars(order[index])[name], source
    return original(variable, tx, name)


@around(convert.InliningInstructionTranslator, "get_globals_source_and_value", when=TORCH < (2, 14))
def _use_own_globals(reads: Reads, original: Any, tracer: Any, name: str) -> Any:
    # Dynamo takes a callee's globals for those of the module that they name, without looking.
    scope = tracer.f_globals
    module = str(scope.get("__name__", "namedtuple_"))
    is_known = own_attributes(sys.modules.get(module)) is scope or "torch_package" in module
    if is_known or module.startswith("namedtuple_"):
        return original(tracer, name)
    # Only for a module of this name does Dynamo use the globals themselves.
    with swapped(scope, "__name__", "namedtuple_"):
        return original(tracer, name)


@after(vt.WeakRefVariable, "build")
def _keep_the_reference(reads: Reads, variable: Any, *_: Any, **__: Any) -> None:
    # Dynamo gives it its referent's source, and so returns the referent in its place.
    variable.source = variable.source.base
