"""Generates small programs and changes of state, and compares compiled with eager after each.

    python stale_generator.py CASES [FIRST_SEED]

A program and its changes are source text. Two copies of one world run them, one compiled and one
not, so programs may mutate what they like. A case is one change and the calls that follow it.
"""

import contextlib
import random
import string
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
from stale_support import ENGINES, compile_with, frames_compiled, show

import guardjit
from guardjit._compat.support import TORCH

CHANGES_PER_PROGRAM = 10

WORLD = """
import collections, operator, types
import torch
from torch import nn

class Base:
    k = 1
    def f(self, n): return n + self.k
    p = property(lambda self: 2)
    s = staticmethod(lambda n: n + 3)
    c = classmethod(lambda cls, n: n + cls.k)
class Mid(Base):
    def __init__(self): self.own = 4
    def up(self, n): return super().f(n) * 2
class Leaf(Mid): pass
class Other(Mid):
    k = 5

class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight, self.act, self.gain = parameter(2), nn.ReLU(), 2
    def forward(self, x): return self.act(x * self.weight) + self.gain
class Wide(Block): pass

def parameter(n): return nn.Parameter(torch.full((2,), float(n)))
def adder(k): return lambda n: n + k
def elsewhere(k): return types.FunctionType(scaled.__code__, {**globals(), "K": k})
def scaled(n): return abs(n) * K
def through(f, *args, **kwargs): return f(*args, **kwargs)
def attempt(f):
    try: return f()
    except (AttributeError, KeyError): return None
# A global hook also sees the GraphModules that AOTAutograd runs, which give tuples.
def on_any_module(m, i, o): return o + 1 if isinstance(o, torch.Tensor) else o
def leaf(): return torch.ones(2, requires_grad=True)

K, memory, box, table, handles = 2, torch.arange(8.0), types.SimpleNamespace(), {}, []
"""

# Each kind of value: the variables that hold one, and expressions that make one.
KINDS = {
    "obj": ("a b", ["Leaf()", "Leaf()", "Mid()", "Other()"]),
    "mod": ("m n", ["Block()", "Wide()"]),
    "seq": ("xs ys", ["[1, 2]", "[1, 2]", "[{num}, 2, 3]"]),
    "map": (
        "d e",
        ["dict(u=1, v=2)", "dict(v=2, u=1)", "collections.OrderedDict(u=1, v=2)", "{{{num}: 1}}"],
    ),
    "bag": ("s", ["{{{num}}}", "{{{num}, 'u'}}", "frozenset([{num}])"]),
    "tup": ("t", ["({num}, ({num},))"]),
    "fun": ("g h", ["adder({int})", "adder(1)", "scaled", "elsewhere({int})", "({int}).__mul__"]),
    "op": ("op", ["torch.Tensor.__add__", "torch.Tensor.mul", "torch.sub", "operator.add"]),
    "par": ("p q", ["parameter({int})"]),
    "view": ("v w", ["memory[{int}:][:2]"]),
    "grad": ("y", ["leaf()", "leaf() * 1"]),
}

# Fields that name no variable.
WORDS = {
    "int": ["1", "2", "3"],
    "num": ["0", "0.0", "-0.0", "False", "1", "1.0", "True", "2"],
    "key": ["'u'", "'v'", "'w'"],
    "cls": ["Base", "Mid", "Leaf", "Other"],
    "block": ["Block", "Wide"],
}

READS = [
    *("{obj}.k", "{obj}.own", "{obj}.p", "{obj}.f(1)", "{obj}.s(1)", "{obj}.c(1)", "{obj}.up(1)"),
    *("{cls}.s(1)", "{cls}.c(1)", "{cls}().f(1)", "{cls}().p", "through({obj}.f, 1)"),
    *("isinstance({obj}, {cls})", "hasattr({obj}, 'extra')", "attempt(lambda: {obj}.extra)"),
    *("bool({obj})", "{obj} == {obj}", "{obj} is {obj}", "len({{{obj}, {obj}}})"),
    *("list(vars({obj}))", "setattr({obj}, 'own', {int})"),
    *("{mod}(x)", "{mod}({mod}(x))", "{mod}.act(x)", "{mod}.gain", "{mod} is {mod}"),
    *("{mod}.weight is {par}", "len({{*{mod}.parameters(), *{mod}.parameters()}})"),
    *("{seq}[0]", "len({seq})", "{seq} is {seq}", "{seq}.__setitem__(0, {int})", "sum({seq})"),
    *("list({map})", "[*{map}.values()]", "{map}.get({key})", "{key} in {map}", "not {map}"),
    *("attempt(lambda: {map}[{key}])", "{{**{map}}}", "list({map}.copy())", "len({map})"),
    *("{map}.update(w={int})", "{map}.pop({key}, 0)", "{map} is {map}", "[k for k in {map}]"),
    *("{num} in {bag}", "[k for k in {bag} if k != 'u']", "{tup}", "{tup}[1][0]"),
    *("{fun}(-2)", "through({fun}, -2)", "{fun}({fun}(1))", "abs(-K)", "min(K, 2)"),
    *("{op}(x, x * 3)", "x * {par}", "{par} is {par}", "len({{{par}: 0, {par}: 1}})"),
    *("{view}.add_(1) * {view}", "x + {view}", "{view}.storage_offset()"),
    *("{grad}.is_leaf", "{grad}.grad_fn is None", "x * {grad}"),
    "torch._dynamo.graph_break()",
]

# Under the field that a program must have for the change to be likely to matter.
CHANGES = {
    "obj": [
        *("{obj}.own = {num}", "vars({obj})['k'] = {int}", "{obj}.extra = {int}"),
        *("{obj}.f = adder({int})", "{obj}.__class__ = Other", "vars({obj}).pop('f', 0)"),
        *("{cls}.own = property(lambda self: {int}, lambda self, value: None)", "{cls}.extra = 1"),
        *("{cls}.__bool__ = lambda self: False", "{cls}.__len__ = lambda self: {int} - 1"),
        *("{cls}.__eq__ = lambda self, other: True", "Leaf.__bases__ = (Other,)"),
    ],
    "cls": [
        *("{cls}.k = {int}", "{cls}.f = lambda self, n: n * {int} + 7", "{cls}.p = {int}"),
        *("{cls}.p = property(lambda self: {int})", "{cls}.s = staticmethod(adder({int}))"),
        *(
            "{cls}.c = classmethod(lambda cls, n: {int})",
            "Base.f.__code__ = (lambda s, n: 9).__code__",
        ),
    ],
    "mod": [
        "handles.append({mod}.register_forward_hook(lambda m, i, o: o * 2 + {int}))",
        "handles.append({mod}.register_forward_hook(lambda m, i, o: o * 3, prepend=True))",
        "handles.append({mod}.act.register_forward_pre_hook(lambda m, i: i[0] - {int}))",
        "handles.append(nn.modules.module.register_module_forward_hook(on_any_module))",
        *("handles and handles.pop(0).remove()", "{block}.forward = lambda self, x: x + {int}"),
        *("{mod}.forward = adder({int})", "vars({mod})['act'] = nn.Tanh()", "{mod}.gain = {num}"),
        *("{block}.act = nn.Sigmoid()", "{block}.gain = property(lambda self: 7, lambda *_: None)"),
        *("{mod}.weight = {par}", "{mod}.weight = {mod}.weight", "{mod}.__class__ = {block}"),
    ],
    "seq": ["{seq}.append({num})", "{seq}[0] = {num}", "{seq}.reverse()"],
    "map": [
        *("{map}[{key}] = {num}", "{map}.pop({key}, 0)", "{map}.clear()"),
        "[o.move_to_end(next(iter(o))) for o in [{map}] if o and type(o) is not dict]",
    ],
    "bag": ["[o.add({num}) for o in [{bag}] if type(o) is set]"],
    "fun": ["K = {int}", "abs = lambda n: {int}", "min = max", "globals().pop('abs', 0)"],
    "par": ["{par}.data = torch.full((2,), {int}.0).double()", "{par}.requires_grad_(False)"],
}
CHANGES["obj"] += CHANGES["cls"]

# No program reads these.
UNRELATED = [
    *("unrelated = {num}", "{cls}.unrelated = {num}", "{block}.unrelated = {num}"),
    *("{mod}.unrelated = {num}", "box.unrelated = {num}", "table['unrelated'] = {num}"),
    *("{cls}.__str__ = lambda self: ''", "round = None"),
]


@dataclass
class Script:
    seed: int
    engine: str
    backend: str
    setup: str
    call: str
    # Each change, and whether it may compile anything.
    changes: list[tuple[str, bool]]


class _Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.used: list[str] = []
        # A variable is a global, an argument of the same name, an attribute or an item.
        self.places, self.arguments = {}, []
        for name in (name for names, _ in KINDS.values() for name in names.split()):
            place = self.random.choice(["{}", "{}", "box.{}", "table['{}']"])
            self.places[name] = place.format(name)
            if place == "{}" and self.random.random() < 0.6:
                self.arguments.append(name)

    def fill(self, template: str) -> str:
        parts = string.Formatter().parse(template)
        return "".join(text + (self._field(field) if field else "") for text, field, *_ in parts)

    def _field(self, field: str) -> str:
        self.used.append(field)
        if field in WORDS:
            return self.random.choice(WORDS[field])
        return self.places[self.random.choice(KINDS[field][0].split())]

    def new_value(self, kind: str) -> str:
        return self.fill(self.random.choice(KINDS[kind][1]))

    def change(self, fields: list[str]) -> tuple[str, bool]:
        field, roll = self.random.choice(fields), self.random.random()
        if roll < 0.2:
            return self.fill(self.random.choice(UNRELATED)), False
        if field in CHANGES and (roll < 0.7 or field not in KINDS):
            return self.fill(self.random.choice(CHANGES[field])), True
        value = self._field(field) if self.random.random() < 0.5 else self.new_value(field)
        return f"{self._field(field)} = {value}", True


def generate(seed: int) -> Script:
    writer = _Writer(seed)
    reads = [writer.fill(read) for read in writer.random.sample(READS, writer.random.randint(1, 4))]
    fields = [field for field in writer.used if field in KINDS or field in CHANGES] or ["fun"]
    values = [
        f"{writer.places[name]} = {writer.new_value(kind)}"
        for kind, (names, _) in KINDS.items()
        for name in names.split()
    ]
    arguments = ", ".join(["x", *writer.arguments])
    program = f"def program({arguments}): return x + 1, {', '.join(reads)}"
    return Script(
        seed,
        engine=writer.random.choice(ENGINES),
        backend="aot_eager" if "view" in fields else "eager",
        setup="\n".join([*values, "x = torch.tensor([1.0, -2.0])", program]),
        call=f"program({arguments})",
        changes=[writer.change(fields) for _ in range(CHANGES_PER_PROGRAM)],
    )


@contextlib.contextmanager
def world(source: str) -> Iterator[dict[str, Any]]:
    scope: dict[str, Any] = {"__name__": "generated"}
    exec(source, scope)
    try:
        yield scope
    finally:
        for handle in scope["handles"]:
            handle.remove()


def outcome(source: str, scope: dict[str, Any], run: Any = eval) -> str:
    try:
        return show(run(source, scope))
    except Exception as error:
        return f"raised {type(error).__name__}: {error}"


def check(script: Script) -> int:
    """Gives the number of cases compared, which is smaller if a change makes the program raise."""
    torch._dynamo.reset()
    guardjit.disable()
    with (
        world(WORLD + script.setup) as eager,
        world(WORLD + script.setup) as ours,
        torch._dynamo.config.patch(recompile_limit=64),
    ):
        ours["program"] = compile_with(script.engine, ours["program"], backend=script.backend)
        history: list[str] = []

        def agrees() -> bool:
            expected, found = (outcome(script.call, scope) for scope in (eager, ours))
            has_raised = expected.startswith("raised")
            is_right = found.startswith("raised") if has_raised else found == expected
            assert is_right, _report(script, history, f"expected {expected}\n# found    {found}")
            return not has_raised

        def settles() -> bool:
            """Calls until nothing compiles, so that the next change meets the fast path."""
            for _ in range(8):
                before = frames_compiled()
                if not agrees():
                    return False
                if frames_compiled() == before:
                    return agrees()
            raise AssertionError(_report(script, history, "compiles on every call"))

        if not settles():
            return 0
        for change, may_compile in script.changes:
            history.append(change)
            before = frames_compiled()
            for scope in (eager, ours):
                outcome(change, scope, exec)
            if not settles():
                break
            # These releases do not say which of a class's special methods an operator has used.
            may_compile |= TORCH < (2, 13) and ".__" in change
            assert may_compile or frames_compiled() == before, _report(script, history, "compiled")
        return len(history)


def _report(script: Script, history: list[str], fault: str) -> str:
    steps = [step for change in history for step in (change, script.call)]
    header = f"# seed {script.seed}, {script.engine}, {script.backend}"
    return "\n".join([header, script.setup, script.call, *steps, f"# {fault}"])


def main(cases: int, first_seed: int = 0) -> int:
    done, faults, seed = 0, 0, first_seed
    while done < cases:
        try:
            done += check(generate(seed))
        except AssertionError as fault:
            print(fault, end="\n\n", flush=True)
            faults += 1
        seed += 1
    print(f"{faults} faults in {done} cases, from seeds {first_seed} to {seed - 1}")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
