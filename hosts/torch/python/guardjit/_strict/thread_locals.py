"""Instances of threading.local. Dynamo reads the thread's dict, but guards and writes another.

A subclass gives each instance a dict of the usual kind too, which Python never uses.
"""

import copy
import threading
from typing import Any

from torch._dynamo.codegen import PyCodegen
from torch._dynamo.eval_frame import skip_code
from torch._dynamo.source import AttrSource
from torch._dynamo.variables.user_defined import UserDefinedObjectVariable

from .._compat.patching import around
from .classes import class_attribute, is_data_descriptor
from .frame import is_thread_local
from .reads import Reads


@around(UserDefinedObjectVariable, "get_source_by_walking_mro")
def _let_the_thread_hide_the_class(
    reads: Reads, original: Any, variable: Any, *arguments: Any
) -> Any:
    name = arguments[-1]
    if not (variable.source and is_thread_local(variable.value)):
        return original(variable, *arguments)
    found = class_attribute(type(variable.value), name)
    if class_attribute(type(found), "__get__") is None:
        return AttrSource(variable.source, name)
    if not is_data_descriptor(found):
        reads.missing[variable.source, name] = None
    # Without a source for the instance, Dynamo leaves out its own guard on the unused dict.
    variable = copy.copy(variable)
    variable.source = None
    return original(variable, *arguments)


# Generated code calls these two to write attributes, in place of Dynamo's of the same names.


def object_setattr_ignore_descriptor(instance: object, name: str, value: object) -> None:
    base: Any = threading.local if issubclass(type(instance), threading.local) else object
    base.__getattribute__(instance, "__dict__")[name] = value


def object_delattr_ignore_descriptor(instance: object, name: str) -> None:
    base: Any = threading.local if issubclass(type(instance), threading.local) else object
    del base.__getattribute__(instance, "__dict__")[name]


_WRITERS = {
    f.__name__: f for f in (object_setattr_ignore_descriptor, object_delattr_ignore_descriptor)
}
for _writer in _WRITERS.values():
    skip_code(_writer.__code__)


@around(PyCodegen, "load_import_from")
def _write_to_the_thread(reads: Reads, original: Any, codegen: Any, module: str, name: str) -> None:
    if name in _WRITERS:
        written = codegen.tx.output.side_effects.store_attr_mutations
        objects = (v.value for v in written if isinstance(v, UserDefinedObjectVariable))
        module = __name__ if any(map(is_thread_local, objects)) else module
    original(codegen, module, name)
