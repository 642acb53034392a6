"""A symbolic number in an f-string.

Dynamo applies the specification to the number's str(), so `f"{n:03}"` gives "700" for 7. Up to
PyTorch 2.13, it may also hand back the number in place of the text.
"""

from typing import Any

from torch._dynamo import variables as vt
from torch._dynamo.symbolic_convert import InstructionTranslatorBase
from torch._dynamo.variables.lazy import LazySymNodeFormatString

from ..._compat.patching import around
from ..reads import Reads
from ..variables import untraceable

# By the low bits of an instruction's flags.
_CONVERSIONS = ("", "!s", "!r", "!a")


class _NumberText(LazySymNodeFormatString):
    """The number stays symbolic until Dynamo looks at the text."""

    def __init__(self, number: Any, template: str) -> None:
        self.sym_node_var, self.fmt_var = number, vt.ConstantVariable(template)
        # The program would raise even if it never used the text.
        self._of(number.python_type()())

    def __repr__(self) -> str:
        return self._of(self.sym_node_var.evaluate_expr())

    def _of(self, number: object) -> str:
        template: str = self.fmt_var.value
        try:
            return template.format(number)
        except (ValueError, OverflowError, LookupError) as error:
            untraceable(template, f"It does not format this number: {error}.")


@around(InstructionTranslatorBase, "_format_value")
def _format_the_number(reads: Reads, original: Any, tx: Any, spec: Any, flags: int) -> None:
    if isinstance(number := tx.stack[-1], vt.SymNodeVariable):
        template = f"{{{_CONVERSIONS[flags & 3]}:{spec.as_python_constant()}}}"
        tx.stack[-1] = vt.LazyVariableTracker.create(_NumberText(number, template), None)
    else:
        original(tx, spec, flags)
