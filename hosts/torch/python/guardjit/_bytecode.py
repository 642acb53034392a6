"""Cuts the code that Dynamo generates for a frame into the parts that the call path runs."""

import dis
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from types import CellType, CodeType, FunctionType
from typing import Any

from torch._dynamo import bytecode_transformation as assembly
from torch._dynamo.bytecode_transformation import Instruction, create_instruction
from torch._dynamo.eval_frame import skip_code

from ._versions import LOAD_CELL

_OUTPUTS = "__graph_outputs"
_PACKING_FLAGS = (inspect.CO_VARARGS, inspect.CO_VARKEYWORDS)
_PROLOGUE = {"COPY_FREE_VARS", "MAKE_CELL", "NOP", "RESUME"}
# These only move values between the stack, variables and lists of their own.
_SHUFFLES = _PROLOGUE | {
    *("BINARY_SUBSCR", "BUILD_LIST", "BUILD_TUPLE", "COPY", "DELETE_FAST", "LIST_EXTEND"),
    *("LOAD_CONST", "LOAD_FAST", "POP_TOP", "RETURN_VALUE", "STORE_FAST", "SWAP"),
}


def parameters(code: CodeType) -> tuple[str, ...]:
    packed = sum(bool(code.co_flags & flag) for flag in _PACKING_FLAGS)
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + packed]


def by_position(code: CodeType, extra: int = 0) -> CodeType:
    """The same code, taking every parameter by position. Dynamo will not compile it again."""
    flags = code.co_flags & ~sum(_PACKING_FLAGS)
    count = len(parameters(code)) + extra
    code = code.replace(
        co_argcount=count, co_posonlyargcount=0, co_kwonlyargcount=0, co_flags=flags
    )
    skip_code(code)
    return code


def _rewritten(
    code: CodeType, edit: Callable[[list[Instruction], dict[str, Any]], None]
) -> CodeType:
    # Dynamo remembers the code that it reads, and frees a graph only when its code dies.
    return assembly.transform_code_object(code.replace(), edit)[0]


def calling(code: CodeType, entrance: Callable[..., Any]) -> CodeType:
    """Code with the same variables that only passes its parameters and closure to `entrance`."""

    def edit(instructions: list[Instruction], _options: dict[str, Any]) -> None:
        free = code.co_freevars
        body = [create_instruction("COPY_FREE_VARS", arg=len(free))] if free else []
        body += [
            create_instruction("RESUME", arg=0),
            *assembly.add_push_null(create_instruction("LOAD_CONST", argval=entrance)),
            *(create_instruction("LOAD_FAST", argval=name) for name in parameters(code)),
            *(create_instruction(LOAD_CELL, argval=name) for name in free),
            create_instruction("BUILD_TUPLE", arg=len(free)),
            create_instruction("CALL", arg=len(parameters(code)) + 1),
            create_instruction("RETURN_VALUE"),
        ]
        for instruction in body:
            instruction.starts_line = code.co_firstlineno
        instructions[:] = body

    return _rewritten(code, edit)


def graph_names(code: CodeType) -> list[str]:
    return [name for name in code.co_names if name.startswith("__compiled_fn_")]


def resume_names(code: CodeType) -> list[str]:
    return [name for name in code.co_names if name.startswith("__resume_at_")]


@dataclass
class Rest:
    """What comes after the graph call. It takes the parameters, then the graph's outputs."""

    code: CodeType
    # Set if it only returns this one of them.
    returned_output: int | None


class _UnusualError(Exception):
    pass


def _find_call(instructions: list[Instruction], graph: str, inputs: int) -> slice:
    """From the load of the graph to its call, if nothing else can depend on what lies between."""
    start = next(i for i, step in enumerate(instructions) if step.opname not in _PROLOGUE)
    if (instructions[start].opname, instructions[start].argval) != ("LOAD_GLOBAL", graph):
        raise _UnusualError
    depth = 0
    for end, step in enumerate(instructions[start:], start + 1):
        if step.target or step.exn_tab_entry:
            break
        depth += dis.stack_effect(step.opcode, step.arg)
        if depth == 1 and step.opname == "CALL":
            temporaries = {s.argval for s in instructions[start:end] if s.opname == "STORE_FAST"}
            while (
                instructions[end].opname == "DELETE_FAST"
                and instructions[end].argval in temporaries
            ):
                end += 1
            later = {s.argval for s in instructions[end:] if s.opcode in dis.haslocal}
            if step.arg == inputs and temporaries.isdisjoint(later):
                return slice(start, end)
            break
    raise _UnusualError


def _returned_output(rest: CodeType, outputs: int) -> int | None:
    """Runs code that can have no effect on stand-ins, and sees whether one comes back."""
    own = parameters(rest)[:-1] + rest.co_freevars
    steps = list(dis.get_instructions(rest))
    if any(
        s.opname not in _SHUFFLES or (s.opname == "LOAD_FAST" and s.argval in own) for s in steps
    ):
        return None
    stand_ins = [object() for _ in range(outputs)]
    cells = tuple(CellType() for _ in rest.co_freevars)
    try:
        result = FunctionType(rest, {}, closure=cells)(*[None] * (rest.co_argcount - 1), stand_ins)
    except (TypeError, IndexError):
        return None
    return next((i for i, stand_in in enumerate(stand_ins) if stand_in is result), None)


def after_graph(code: CodeType, graph: str, inputs: int) -> Rest | None:
    """None if the code does more before the graph than fetch its inputs."""

    def edit(instructions: list[Instruction], options: dict[str, Any]) -> None:
        call = _find_call(instructions, graph, inputs)
        load = create_instruction("LOAD_FAST", argval=_OUTPUTS)
        load.starts_line, load.positions = code.co_firstlineno, instructions[call.start].positions
        instructions[call] = [load, create_instruction("DELETE_FAST", argval=_OUTPUTS)]
        own = parameters(code)
        options["co_varnames"] = (*own, _OUTPUTS, *code.co_varnames[len(own) :])
        options["co_nlocals"] += 1

    try:
        rest = by_position(_rewritten(code, edit), extra=1)
    except _UnusualError:
        return None
    indices = [constant for constant in rest.co_consts if type(constant) is int]
    return Rest(rest, _returned_output(rest, min(max(indices, default=0) + 1, 1024)))
