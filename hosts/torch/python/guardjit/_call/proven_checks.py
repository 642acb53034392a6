"""Skips those of Inductor's checks of its inputs that an entry's guards have already made."""

import ast
import dis
import re
from collections.abc import Sequence
from pathlib import Path
from types import FunctionType, MethodType
from typing import Any

# The sizes and strides of a tensor, where a guard fixes them all. Where a size is one, the stride
# is zero: Inductor does not check it.
type Layout = tuple[list[int], list[int]] | None

_CHECK = re.compile(r"\s+assert_size_stride(_grouped)?\(.*\)")
# A statement that only calls a global begins and ends with the first two of these.
_FIRST, _LAST, _JUMP = (dis.opmap[name] for name in ("LOAD_GLOBAL", "POP_TOP", "JUMP_FORWARD"))
_NOP = bytes([dis.opmap["NOP"], 0])


def without_proven_checks(generated: Any, layouts: Sequence[Layout]) -> Any:
    """Returns a copy, as the original also serves calls that these guards have not seen."""
    if not isinstance(generated, MethodType) or generated.__qualname__ != "Runner.call":
        return generated
    function: Any = generated.__func__
    code = function.__code__
    try:
        lines = Path(code.co_filename).read_text().split("\n")
    except OSError:
        return generated
    # Its first statement unpacks the inputs, and so names them in order.
    names = code.co_varnames[code.co_argcount :][: len(layouts)]
    if re.findall(r"\w+", lines[code.co_firstlineno]) != [*names, "args"]:
        return generated
    known = dict(zip(names, layouts, strict=True))

    edited = bytearray(code.co_code)
    for start, end, number in code.co_lines():
        is_statement = number and (edited[start], edited[end - 2]) == (_FIRST, _LAST)
        if is_statement and _is_proven(lines[number - 1], known):
            # The jump only saves time. If it is too short, it lands on a NOP.
            rest = (end - start) // 2 - 1
            edited[start:end] = bytes([_JUMP, min(rest, 255)]) + _NOP * rest
    copy = FunctionType(code.replace(co_code=bytes(edited)), function.__globals__)
    return MethodType(copy, generated.__self__)


def _is_proven(line: str, known: dict[str, Layout]) -> bool:
    if not (check := _CHECK.fullmatch(line)):
        return False
    call: Any = ast.parse(line.strip(), mode="eval").body
    columns = [argument.elts if check[1] else [argument] for argument in call.args[:3]]
    try:
        return all(
            known.get(ast.unparse(name))
            == _layout(ast.literal_eval(sizes), ast.literal_eval(strides))
            for name, sizes, strides in zip(*columns, strict=True)
        )
    except ValueError:
        # A size is symbolic.
        return False


def _layout(sizes: Sequence[int], strides: Sequence[int]) -> Layout:
    return list(sizes), [0 if n == 1 else step for n, step in zip(sizes, strides, strict=True)]
