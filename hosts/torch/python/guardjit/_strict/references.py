"""What one of PyTorch's operators that is written in Python refers to, read from its bytecode."""

import dis
import functools
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType, FunctionType, ModuleType
from typing import Any

import torch

from .classes import class_attribute
from .detours import is_users, module_name
from .reads import Ordered

# Where operators and their helpers are defined. What else they call is PyTorch's machinery.
_OPERATOR_MODULES = {
    "torch._jit_internal",
    "torch._linalg_utils",
    "torch._lowrank",
    "torch._tensor",
    "torch.functional",
    "torch.masked._ops",
    "torch.nested",
    "torch.nn._reduction",
    "torch.nn.functional",
    "torch.nn.grad",
    "torch.nn.modules.utils",
    "torch.signal.windows.windows",
    "torch.sparse",
}

# The method that each symbol calls, and the one that it tries on its right operand.
_ARITHMETIC = {
    **{"+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod"},
    **{"**": "pow", "@": "matmul", "&": "and", "|": "or", "^": "xor"},
    **{"<<": "lshift", ">>": "rshift"},
}
SYMBOLS: dict[str, tuple[str, ...]] = {
    **{sign: (f"__{name}__", f"__r{name}__") for sign, name in _ARITHMETIC.items()},
    **{f"{sign}=": (f"__i{name}__", f"__r{name}__") for sign, name in _ARITHMETIC.items()},
    **{"<": ("__lt__", "__gt__"), "<=": ("__le__", "__ge__"), "==": ("__eq__", "__eq__")},
    **{">": ("__gt__", "__lt__"), ">=": ("__ge__", "__le__"), "!=": ("__ne__", "__ne__")},
    **{"UNARY_NEGATIVE": ("__neg__",), "UNARY_INVERT": ("__invert__",)},
    **{"[]": ("__getitem__",), "BINARY_SUBSCR": ("__getitem__",), "STORE_SUBSCR": ("__setitem__",)},
}


@dataclass
class References:
    """What an operator refers to in any branch, itself or through the operators that it calls."""

    functions: Ordered[FunctionType] = field(default_factory=dict)
    globals: Ordered[tuple[ModuleType, str]] = field(default_factory=dict)
    # Members of tensors.
    methods: Ordered[str] = field(default_factory=dict)
    # Whether any of these has been replaced by the user's code.
    is_patched: bool = False

    def add(self, value: Any) -> None:
        if is_users(value):
            self.is_patched = True
        elif is_operator(value) and value not in self.functions:
            self.functions[value] = None
            for cell in value.__closure__ or ():
                self.add(cell.cell_contents)
            for root, *names in _paths(value.__code__):
                self._follow(value, root, names)

    def add_method(self, name: str) -> None:
        if name not in self.methods and hasattr(torch.Tensor, name):
            self.methods[name] = None
            self.add(class_attribute(torch.Tensor, name))
            self.add(class_attribute(torch.nn.Parameter, name))

    def _follow(self, function: FunctionType, root: str, names: list[str]) -> None:
        owner: Any = sys.modules[module_name(function)] if root else None
        for name in (root, *names):
            if not isinstance(owner, ModuleType):
                self.add_method(name)
            # What torch.ops and other modules make on demand may appear at any time.
            elif name in vars(owner) or owner is torch._VF:
                self.globals[owner, name] = None
                self.add(owner := vars(owner).get(name))
            else:
                return


def is_operator(value: object) -> bool:
    return type(value) is FunctionType and module_name(value) in _OPERATOR_MODULES


@functools.cache
def _paths(code: CodeType) -> list[list[str]]:
    """Each global that the code loads, then its attributes. '' stands for any other value."""
    return list(_read_paths(code))


def _read_paths(code: CodeType) -> Iterator[list[str]]:
    path = [""]
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_ATTR":
            path.append(instruction.argval)
        elif instruction.opname != "EXTENDED_ARG":
            if path != [""]:
                yield path
            path = [instruction.argval if instruction.opname == "LOAD_GLOBAL" else ""]
            if type(instruction.argval) is CodeType:
                yield from _paths(instruction.argval)
            is_sign = instruction.opname in ("BINARY_OP", "COMPARE_OP")
            path += SYMBOLS.get(instruction.argrepr if is_sign else instruction.opname, ())
