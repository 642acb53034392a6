"""What a trace reads of the process: its table of modules."""

import functools
import sys
from typing import Any

from torch._dynamo import symbolic_convert as convert
from torch._dynamo.source import GlobalSource

from .._compat.patching import after, always, reads_of
from .frame import TracedFrame
from .reads import Reads

_Tracer = convert.InstructionTranslatorBase


@always(_Tracer, "import_source")
def _alias_current_module(original: Any, tracer: Any, name: str, *given: Any) -> Any:
    # Dynamo's alias for a name stands for the first module that it ever met under that name.
    module = sys.modules.get(name) if reads_of(tracer.output) and not any(given) else None
    if module is None or convert._import_module(name) is module:
        return original(tracer, name, *given)
    alias = tracer.output.install_global_by_id(f"__import_{name.replace('.', '_')}", module)
    tracer.output.update_co_names(alias)
    return GlobalSource(alias)


@after(_Tracer, "import_source")
def _import(reads: Reads, _: Any, tracer: Any, name: str, *__: Any) -> None:
    instruction = tracer.current_instruction
    if instruction.opname == "IMPORT_NAME" and name in sys.modules:
        reads.later.append(functools.partial(_guard_import, name, instruction.argval))


def _guard_import(name: str, written: str, frame: TracedFrame) -> None:
    """`name` is the module that the statement gave, and `written` the one that it spells out."""
    modules = frame.root(sys.modules, "sys.modules")
    frame.expect_object(modules.dict_item(name), sys.modules[name])
    # `import a.b` gives `a`, and runs `a.b` if that is missing.
    if written.startswith(f"{name}.") and written in sys.modules:
        frame.builder.not_none(modules.dict_item(written))
