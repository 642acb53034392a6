"""Edits the code that Dynamo generates for a frame, for the call path.

That code fetches the graph's inputs, calls the graph, and goes on with its outputs. A native call
runs the graph itself, and needs only the rest. The code for Dynamo's cache keeps everything, but
first asks for a handoff, and jumps to the rest if it gets one.
"""

import dis
import inspect
from dataclasses import dataclass
from types import CellType, CodeType, FunctionType
from typing import Any

import torch
from torch._dynamo import bytecode_transformation as assembly
from torch._dynamo.bytecode_transformation import Instruction, create_instruction

from .._C import take_handoff

GRAPH_PREFIX, RESUME_PREFIX = "__compiled_fn_", "__resume_at_"
_BOX = "__graph_outputs"
_PACKING_FLAGS = (inspect.CO_VARARGS, inspect.CO_VARKEYWORDS)
_PROLOGUE = {"COPY_FREE_VARS", "MAKE_CELL", "NOP", "RESUME"}
# These only move values between the stack, variables and lists of their own.
_SHUFFLES = {
    *("BUILD_LIST", "BUILD_TUPLE", "COPY", "DELETE_FAST", "LIST_EXTEND", "LOAD_CONST"),
    *("LOAD_FAST", "POP_TOP", "RETURN_VALUE", "STORE_FAST", "SWAP"),
}
_SUBSCRIPT = assembly.create_binary_subscr()
# Beside an accelerator, Dynamo calls these three before the graph, each on the next one's result.
_STORE_STREAM = ["store_user_object_weakrefs", "get_current_stream", "device"]


def parameters(code: CodeType) -> tuple[str, ...]:
    packed = sum(bool(code.co_flags & flag) for flag in _PACKING_FLAGS)
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + packed]


def _by_position(code: CodeType, extra: int = 0) -> CodeType:
    """The same code, taking every parameter by position, and then `extra` of its locals."""
    flags = code.co_flags & ~sum(_PACKING_FLAGS)
    count = len(parameters(code)) + extra
    return code.replace(
        co_argcount=count, co_posonlyargcount=0, co_kwonlyargcount=0, co_flags=flags
    )


def function_of(code: CodeType, globals: dict[str, Any]) -> FunctionType:
    """With empty cells for a closure."""
    return FunctionType(code, globals, closure=tuple(CellType() for _ in code.co_freevars))


def graph_names(code: CodeType) -> list[str]:
    return [name for name in code.co_names if name.startswith(GRAPH_PREFIX)]


def resume_names(code: CodeType) -> list[str]:
    return [name for name in code.co_names if name.startswith(RESUME_PREFIX)]


@dataclass
class Edited:
    for_cache: CodeType
    # It takes the parameters by position. If the graph is left out, it then takes a list with the
    # graph's outputs as its one item, and empties that so as to own them.
    for_native_calls: CodeType
    leaves_out_graph: bool = False
    # Set if what is left out also stores this device's current stream.
    stream_device: torch.device | None = None
    # Set if the rest only returns this one of the graph's outputs, or a tuple of these.
    returned: int | list[int] | None = None


def edit(code: CodeType, graph: str | None, inputs: int) -> Edited:
    """`graph` is None unless the check can hand that graph its inputs."""
    # Dynamo's usual way in remembers code by its hash, and generated code may have a dict among
    # its constants.
    steps = list(assembly._cached_cleaned_instructions.__wrapped__(code, True))
    start = next(i for i, step in enumerate(steps) if step.opname not in _PROLOGUE)
    call = _find_call(steps, start, graph, inputs) if graph else None
    prologue, body = steps[:start], steps[start:]
    if not call:
        return Edited(_assemble(code, prologue, _take_handoff(None), body), _by_position(code))

    end, stream_device = call
    for_cache = _assemble(code, prologue, _take_handoff(steps[end]), body)
    own = parameters(code)
    names = (*own, _BOX, *code.co_varnames[len(own) :])
    rest = _by_position(_assemble(code, prologue, _unbox(), steps[end:], co_varnames=names), 1)
    returned = _returned(rest) if _only_shuffles(steps[end:], code) else None
    return Edited(for_cache, rest, True, stream_device, returned)


def _take_handoff(rest: Instruction | None) -> list[Instruction]:
    """Goes to `rest` with the graph's outputs on the stack, if there are any."""
    steps = assembly.add_push_null(create_instruction("LOAD_CONST", argval=take_handoff))
    steps.append(create_instruction("CALL", arg=0))
    if rest:
        steps.append(create_instruction("COPY", arg=1))
        steps.append(create_instruction("POP_JUMP_IF_NOT_NONE", target=rest))
    return [*steps, create_instruction("POP_TOP")]


def _unbox() -> list[Instruction]:
    return [
        create_instruction("LOAD_FAST", argval=_BOX),
        create_instruction("UNPACK_SEQUENCE", arg=1),
        create_instruction("LOAD_FAST", argval=_BOX),
        create_instruction("LOAD_CONST", argval=0),
        create_instruction("DELETE_SUBSCR"),
    ]


def _assemble(
    code: CodeType,
    prologue: list[Instruction],
    added: list[Instruction],
    body: list[Instruction],
    **changes: Any,
) -> CodeType:
    for step in added:
        step.starts_line, step.positions = body[0].starts_line, body[0].positions
    keys = assembly.get_code_keys()
    fields = {key: getattr(code, key) for key in keys} | changes
    # When Dynamo's code dies, it deletes its graph and its resume functions from the globals.
    fields["co_consts"] += ((code,),)
    return assembly.clean_and_assemble_instructions(prologue + added + body, keys, fields)[1]


def _find_call(
    steps: list[Instruction], start: int, graph: str, inputs: int
) -> tuple[int, torch.device | None] | None:
    """The step after the graph's call, and the device whose stream is stored before it.

    None if the steps up to there do more than that, or if something later depends on them.
    """
    load = next(i for i, step in enumerate(steps) if _is(step, "LOAD_GLOBAL", graph))
    # The empty place for `self` may lie below the graph on the stack.
    load -= steps[load - 1].opname == "PUSH_NULL"
    device = _stored_stream(steps[start:load])
    if load > start and not device:
        return None
    depth = 0
    # PyTorch 2.16 jumps over its calls to the profiler. This has the depth where each jump lands.
    landings: dict[int, int] = {}
    for end, step in enumerate(steps[load:], load + 1):
        if step.exn_tab_entry:
            return None
        depth = landings.pop(id(step), depth)
        if step.target:
            landings[id(step.target)] = depth + dis.stack_effect(step.opcode, step.arg, jump=True)
        depth += dis.stack_effect(step.opcode, step.arg, jump=False)
        if depth == 1 and step.opname == "CALL" and not landings:
            temporaries = {s.argval for s in steps[start:end] if s.opname == "STORE_FAST"}
            # PyTorch 2.13 deletes them right after the call.
            while steps[end].opname == "DELETE_FAST" and steps[end].argval in temporaries:
                end += 1
            later = {s.argval for s in steps[end:] if s.opcode in dis.haslocal}
            return (end, device) if step.arg == inputs and temporaries.isdisjoint(later) else None
    return None


def _is(step: Instruction, opname: str, value: object) -> bool:
    return step.opname == opname and step.argval == value


def _stored_stream(steps: list[Instruction]) -> torch.device | None:
    """The device, if these steps do nothing but store its current stream."""
    others = [s for s in steps if not _shuffles(s) and s.opname not in ("LOAD_GLOBAL", "PUSH_NULL")]
    found = [step.argval if step.opname == "LOAD_ATTR" else step.opname for step in others]
    if found != _STORE_STREAM + ["CALL"] * len(_STORE_STREAM):
        return None
    return torch.device(*(step.argval for step in steps if step.opname == "LOAD_CONST"))


def _shuffles(step: Instruction) -> bool:
    is_subscript = step.opname == _SUBSCRIPT.opname and _SUBSCRIPT.arg in (None, step.arg)
    return is_subscript or step.opname in _SHUFFLES


def _only_shuffles(steps: list[Instruction], code: CodeType) -> bool:
    own = parameters(code) + code.co_freevars + code.co_cellvars
    return all(
        _shuffles(step) and not (step.opname == "LOAD_FAST" and step.argval in own)
        for step in steps
    )


def _returned(rest: CodeType) -> int | list[int] | None:
    """Runs code that can have no effect on stand-ins, and sees which of them come back."""
    indices = [constant for constant in rest.co_consts if type(constant) is int]
    stand_ins = [object() for _ in range(min(max(indices) + 1, 1024))]
    try:
        result = function_of(rest, {})(*[None] * (rest.co_argcount - 1), [stand_ins])
    except (TypeError, IndexError):
        return None
    positions = {id(stand_in): i for i, stand_in in enumerate(stand_ins)}
    if type(result) is tuple and all(id(item) in positions for item in result):
        return [positions[id(item)] for item in result]
    return positions.get(id(result))
