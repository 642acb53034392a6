"""Finds the user's line in a stack."""

import linecache
import operator
import re
import sys
import traceback
from collections.abc import Iterable

from .._core import Builder, Line, user_line
from .._failures import printable

# Dynamo ends the text of a shape guard with such a comment.
_PLACE = re.compile(r"# (\S+):(\d+) in (\S+)")
_PARTS = operator.attrgetter("filename", "lineno", "name")


def without_comment(guard_text: str) -> str:
    return guard_text.partition("  #")[0].strip()


def short_name(qualified: str) -> str:
    return qualified.rpartition("<locals>.")[2]


def make_line(file: str, number: int | None, function: str) -> Line:
    return Line(printable(file), number or 0, printable(function))


def _with_code(line: Line) -> Line:
    line.code = linecache.getline(line.file, line.number).strip()
    return line


def _pick(frames: Iterable[tuple[str, int, str]]) -> Line:
    return _with_code(user_line([make_line(*frame) for frame in frames]))


def stack_lines(stack: Iterable[traceback.FrameSummary]) -> list[Line]:
    return [_with_code(make_line(*_PARTS(frame))) for frame in stack]


def call_site() -> Line:
    frames = [
        (frame.f_code.co_filename, number, frame.f_code.co_name)
        for frame, number in traceback.walk_stack(sys._getframe())
    ]
    return _pick(reversed(frames))


class GuardLines:
    """Tells a builder where the guards that come next were made."""

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._known: dict[tuple[tuple[str, int, str], ...], int] = {(): 0}

    def use_stack(self, stack: traceback.StackSummary | None) -> None:
        self._use(tuple(map(_PARTS, stack or ())))

    def use_place(self, place: tuple[str, int, str] | None) -> None:
        self._use((place,) if place else ())

    def use_comment(self, text: str) -> None:
        place = _PLACE.search(text)
        self.use_place((place[1], int(place[2]), place[3]) if place else None)

    def _use(self, frames: tuple[tuple[str, int, str], ...]) -> None:
        if frames not in self._known:
            self._known[frames] = self._builder.add_line(_pick(frames))
        self._builder.use_line(self._known[frames])
