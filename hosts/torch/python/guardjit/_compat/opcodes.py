"""The tracer's handlers of instructions, as an owner for hooks."""

import dis
from typing import Any

from torch._dynamo import symbolic_convert as convert

# Each class of tracer has its own table, which it made from its methods when it was defined.
_TABLES = [
    tracer.dispatch_table
    for tracer in (
        convert.InstructionTranslator,
        convert.InliningInstructionTranslator,
        convert.InliningGeneratorInstructionTranslator,
    )
]


class _Handlers(dict[str, Any]):
    def __setitem__(self, name: str, handler: Any) -> None:
        super().__setitem__(name, handler)
        for table in _TABLES:
            table[dis.opmap[name]] = handler


# Only those that all tracers have in common.
HANDLERS = _Handlers(
    (name, _TABLES[0][opcode])
    for name, opcode in dis.opmap.items()
    if opcode < len(_TABLES[0]) and all(table[opcode] is _TABLES[0][opcode] for table in _TABLES)
)
