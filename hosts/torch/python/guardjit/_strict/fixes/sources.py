"""Values that Dynamo takes from the wrong place."""

import sys
from typing import Any

from torch._dynamo import symbolic_convert as convert
from torch._dynamo import variables as vt
from torch._dynamo.source import AttrSource, GetItemSource, TypeMROSource, TypeSource

from ..._compat.patching import after, around, current
from ..frame import own_attributes
from ..reads import Reads


@around(vt.SuperVariable, "_resolved_getattr_and_source")
def _find_false_attributes(original: Any) -> Any:
    # Dynamo searches on past a base whose attribute is 0, None or empty.
    def resolve(variable: Any, tx: Any, name: str) -> Any:
        if not current() or variable.objvar is None:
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

    return resolve


@around(convert.InliningInstructionTranslator, "globals_by_module_name")
def _use_own_globals(original: Any) -> Any:
    # Dynamo takes a callee's globals for those of the module that they name, without looking.
    def find(tracer: Any, name: str) -> Any:
        scope = tracer.f_globals
        module = str(scope.get("__name__", "namedtuple_"))
        is_known = own_attributes(sys.modules.get(module)) is scope or "torch_package" in module
        if is_known or module.startswith("namedtuple_") or not current():
            return original(tracer, name)
        # The one name under which Dynamo uses the globals themselves.
        real_name, scope["__name__"] = scope["__name__"], "namedtuple_"
        try:
            return original(tracer, name)
        finally:
            scope["__name__"] = real_name

    return find


@after(vt.WeakRefVariable, "build")
def _keep_the_reference(reads: Reads, variable: Any, *_: Any, **__: Any) -> None:
    # Dynamo gives it its referent's source, and so returns the referent in its place.
    variable.source = variable.source.base
