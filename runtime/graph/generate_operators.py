"""Writes src/operators.inc, the effects of PyTorch's operators, from the installed PyTorch.

usage: generate_operators.py [PYTHON...]   Adds what the PyTorch of each of those Pythons has.

Schemas say most of it. What they leave out is listed here. An operator that is missing from the
table is assumed to do anything, so only a wrong claim of purity does harm.
"""

import inspect
import itertools
import math
import operator
import pickle
import subprocess
import sys
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import torch
from torch._higher_order_ops.effects import _get_effect
from torch.fx.node import Node, _side_effectful_functions

HERE = Path(__file__).parent
TABLE = HERE / "src" / "operators.inc"

Effects = frozenset[str]
Row = tuple[str, str, Effects]  # target, kind, effects
PURE: Effects = frozenset()
OTHER, RANDOM = "other()", "draws()"

# Writes that no schema declares, as {operator: (the switch, the parameters written)}.
STATISTICS = ("running_mean", "running_var")
HIDDEN_WRITES = {
    "batch_norm": ("training", STATISTICS),
    "native_batch_norm": ("training", STATISTICS),
    "cudnn_batch_norm": ("training", STATISTICS),
    "miopen_batch_norm": ("training", STATISTICS),
    "_batch_norm_impl_index": ("training", STATISTICS),
    "instance_norm": ("use_input_stats", STATISTICS),
    "batch_norm_update_stats": ("running_mean", STATISTICS),
    "batch_norm_gather_stats": ("running_mean", STATISTICS),
    "batch_norm_gather_stats_with_counts": ("running_mean", STATISTICS),
    "embedding": ("max_norm", ("weight",)),
    "embedding_bag": ("max_norm", ("weight",)),
}
# The first of these that a random function has turns its draws off.
RANDOM_SWITCHES = ("dropout_p", "training", "train")
RANDOM_WORDS = ("dropout", "rrelu", "gumbel", "fractional", "multi_head", "lowrank")
# TorchScript's operators on the interpreter's own state, which return a value nonetheless.
STATEFUL = {"wait", "awaitable", "awaitable_wait", "grad", "fork"}

PURE_BUILTINS = """abs bool complex divmod float getattr hasattr int isinstance len max min pow
range round slice"""
PURE_FUNCTIONS = """as_tensor asarray from_numpy is_grad_enabled is_tensor sym_float sym_int sym_ite
sym_max sym_min sym_not sym_sum _sym_sqrt tensor"""
PURE_METHODS = """bfloat16 bool byte cdouble cfloat char cpu cuda double element_size float half int
long ndimension nelement new_tensor numpy short tolist type __getitem__ __len__"""
PURE_OPERATORS = "getitem contains index is_ is_not not_ truth"
ARITHMETIC = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift"
COMPARISONS = "eq ne lt le gt ge neg pos abs invert"
# These do what the graphs that they are given do, and no more.
TRANSPARENT = """associative_scan auto_functionalized auto_functionalized_v2 cond flex_attention
hints_wrapper invoke_subgraph map_impl out_dtype scan tag_activation_checkpoint while_loop wrap
wrap_with_autocast wrap_with_set_grad_enabled"""


class Signature:
    """The names of a function's parameters, with their positions and defaults."""

    def __init__(self, parameters: Iterable[tuple[str, bool, object]]) -> None:
        self.parameters = {
            name: (-1 if keyword_only else position, default)
            for position, (name, keyword_only, default) in enumerate(parameters)
        }

    def place(self, name: str) -> str:
        return f'{{{self.parameters[name][0]}, "{name}"}}'

    def writes(self, name: str) -> str:
        return f"writes({self.place(name)})"

    def switched(self, effect: str, switch: str) -> str:
        form = "unless_off" if self.parameters[switch][1] else "if_on"
        return f"{form}({self.place(switch)}, {effect})"

    def draws(self) -> str:
        switch = next((name for name in RANDOM_SWITCHES if name in self.parameters), None)
        return self.switched(RANDOM, switch) if switch else RANDOM

    def hidden_writes(self, function: str) -> set[str]:
        switch, written = HIDDEN_WRITES.get(function, ("", ()))
        if switch not in self.parameters:
            return set()
        return {self.switched(self.writes(name), switch) for name in written}


def overload_effects(overload: Any, *, as_function: bool) -> Effects:
    schema, name = overload._schema, overload._opname
    signature = Signature((a.name, a.kwarg_only, a.default_value) for a in schema.arguments)
    effects = signature.hidden_writes(name)
    for argument in schema.arguments:
        if argument.alias_info and argument.alias_info.is_write:
            write = signature.writes(argument.name)
            # Among overloads, passing an output is what picks the one that writes to it.
            optional = as_function and argument.kwarg_only
            effects.add(signature.switched(write, argument.name) if optional else write)
    if torch.Tag.nondeterministic_seeded in overload.tags:
        effects.add(signature.draws() if as_function else RANDOM)
    listed = overload in _side_effectful_functions or _get_effect(overload) or name in STATEFUL
    if listed or not (schema.returns or schema.is_mutable):
        effects.add(OTHER)
    return frozenset(effects)


def overloads(namespace: str) -> dict[str, list[Any]]:
    found = defaultdict(list)
    for schema in torch._C._jit_get_all_schemas():
        space, name = schema.name.split("::")
        if space == namespace and (packet := getattr(getattr(torch.ops, space), name, None)):
            found[name].append(getattr(packet, schema.overload_name or "default"))
    return found


def has_outputs(overload: Any) -> bool:
    return any(argument.is_out for argument in overload._schema.arguments)


def any_of(candidates: Iterable[Any]) -> Effects:
    return PURE.union(*(overload_effects(each, as_function=True) for each in candidates))


def schema_rows() -> Iterator[Row]:
    for namespace in ("aten", "prims"):
        for name, packet in overloads(namespace).items():
            yield f"torch.ops.{namespace}.{name}", "Function", any_of(packet)
            for overload in packet:
                kind = "Schema" if overload._schema.returns else "VoidSchema"
                yield f"torch.ops.{overload}", kind, overload_effects(overload, as_function=False)
    for name in TRANSPARENT.split():
        yield f"torch.ops.higher_order.{name}", "HigherOrder", PURE


def binding_rows() -> Iterator[Row]:
    """The functions and methods that are generated from ATen's schemas."""
    bindings: Any = torch._C
    owners = (bindings._VariableFunctions, bindings._nn, bindings._fft, bindings._linalg)
    for name, packet in overloads("aten").items():
        # TorchScript's overloads for lists and strings have no binding.
        native = [each for each in packet if bindings._dispatch_has_kernel(each.name())]
        # Bindings take all outputs as `out=`, which the registry allows for in every function.
        effects = any_of(each for each in native or packet if not has_outputs(each))
        for owner in (*owners, bindings._special):
            if inspect.isbuiltin(function := getattr(owner, name, None)) and function.__module__:
                yield target(function), "Function", effects
        if callable(getattr(torch.Tensor, name, None)):
            yield f"torch.Tensor.{name}", "Function", effects


def python_effects(name: str, function: Callable[..., Any]) -> Effects:
    signature = Signature(
        (p.name, p.kind is p.KEYWORD_ONLY, p.default)
        for p in inspect.signature(function).parameters.values()
    )
    effects = signature.hidden_writes(name)
    if "inplace" in signature.parameters:
        effects.add(signature.switched(signature.writes("input"), "inplace"))
    if "out" in signature.parameters:
        effects.add(signature.writes("out"))
    if any(word in name for word in RANDOM_WORDS):
        effects.add(signature.draws())
    return frozenset(effects)


def python_rows() -> Iterator[Row]:
    for module in (torch.nn.functional, torch.functional):
        for name, function in vars(module).items():
            ours = inspect.isfunction(function) and function.__module__ == module.__name__
            if ours and not name.startswith(("_", "assert")) and not name.endswith("_"):
                yield target(function), "Function", python_effects(name, function)

    pure = [f"builtins.{name}" for name in PURE_BUILTINS.split()]
    pure += [target(getattr(torch, name)) for name in PURE_FUNCTIONS.split()]
    pure += [f"torch.Tensor.{name}" for name in PURE_METHODS.split()]
    pure += [f"math.{name}" for name, value in vars(math).items() if inspect.isbuiltin(value)]
    pure += [f"operator.{name}" for name in PURE_OPERATORS.split()]
    writing = ["operator.setitem", "operator.delitem", "torch.Tensor.__setitem__"]
    writing += ["builtins.setattr", "builtins.delattr"]
    for name in ARITHMETIC.split() + COMPARISONS.split():
        pure += [target(getattr(operator, f"__{name}__")), f"torch.Tensor.__{name}__"]
    for name in ARITHMETIC.split():
        pure.append(f"torch.Tensor.__r{name}__")
        writing += [f"operator.i{name}", f"torch.Tensor.__i{name}__"]
    yield from ((name, "Function", PURE) for name in pure)
    yield from ((name, "Function", frozenset(['writes({0, "self"})'])) for name in writing)


def target(function: Callable[..., Any]) -> str:
    return Node._pretty_print_target(function)


def own_rows() -> list[Row]:
    return list({row[0]: row for row in (*binding_rows(), *schema_rows(), *python_rows())}.values())


def rows_of(python: str) -> list[Row]:
    code = (
        "import generate_operators as g, pickle, sys; pickle.dump(g.own_rows(), sys.stdout.buffer)"
    )
    rows: list[Row] = pickle.loads(subprocess.check_output([python, "-c", code], cwd=HERE))
    return rows


def table(versions: Iterable[list[Row]]) -> str:
    rows: dict[str, tuple[str, Effects]] = {}
    for name, kind, effects in itertools.chain(*versions):
        first_kind, known = rows.get(name, (kind, PURE))
        rows[name] = first_kind, known | effects
    groups = defaultdict(list)
    for name, (kind, effects) in sorted(rows.items()):
        parts = name.split(".")
        cut = 3 if name.startswith("torch.ops.") else -1
        groups[".".join(parts[:cut]), kind, tuple(sorted(effects))].append(".".join(parts[cut:]))

    lines = ["// Written by generate_operators.py."]
    for (prefix, kind, listed), names in sorted(groups.items()):
        lines.append(f'add("{prefix}.", {kind}, {{{", ".join(listed)}}},')
        lines += [f'    "{line} "' for line in textwrap.wrap(" ".join(names), 90)]
        lines[-1] += ");"
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    TABLE.write_text(table([own_rows(), *map(rows_of, sys.argv[1:])]))
