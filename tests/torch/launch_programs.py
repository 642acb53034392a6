"""Seeded programs that mutate, alias and view their inputs, and what a caller sees of a run."""

import contextlib
import random
from dataclasses import dataclass

import torch

VALUES = [
    "{a} * {b}",
    "({a} + 1).sin()",
    "{a}.clone()",
    "({a} @ {b}.t() @ {a})",
    "torch.nn.functional.linear({a}[None], {b}.t() @ {b})[0]",
    "{a}.detach() * 2",
    "{a} * n",
    "{a} * scale",
    "{a}.view_as({b})",
    "{a}.t().t()",
]
WRITES = [
    "{a}.mul_(2)",
    "{a}.add_({b}.detach())",
    "{a}[0].zero_()",
    "{a}.detach().add_(1)",
    "with torch.no_grad(): {a}.sub_(1)",
]
RESULTS = [
    *["{a}", "{a} + {b}"] * 3,
    "{a}.t()",
    "{a}[1:]",
    "{a}[:, 0]",
    "{a}.unsqueeze(0).expand(2, -1, -1)",
    "{a}.unbind(1)[1]",
    "{a}.detach()",
    "{a}.sum()",
    "{a}.argmax(0)",
    "{a}.view(torch.int32) if {a}.dtype == torch.float32 else {a}",
    "{a}.shape[0] * 2",
    "n + 1",
    "None",
]


@dataclass
class Program:
    source: str
    # For each input: "plain", "leaf" and "inner" (which need gradients), "window" or "transposed".
    kinds: list[str]
    sharing: str | None
    dynamic: bool
    mode: str

    def function(self):
        scope = {"torch": torch}
        exec(self.source, scope)
        return scope["f"]

    def context(self):
        return {
            "grad": contextlib.nullcontext,
            "no_grad": torch.no_grad,
            "inference": torch.inference_mode,
            "autocast": lambda: torch.autocast("cpu"),
        }[self.mode]()

    def inputs(self, call):
        """Also returns the leaves that get gradients."""
        rows = 3 + call * self.dynamic
        generator = torch.Generator().manual_seed(call)
        tensors, leaves = [], []
        for kind in self.kinds:
            shape = {"window": (rows + 2, 4), "transposed": (4, rows)}.get(kind, (rows, 4))
            tensor = torch.randn(
                shape, generator=generator, requires_grad=kind in ("leaf", "inner")
            )
            leaves += [tensor] * tensor.requires_grad
            ways = {"inner": torch.clone, "window": lambda t: t[2:], "transposed": torch.t}
            tensors.append(ways.get(kind, lambda t: t)(tensor))
        if self.sharing:
            tensors[2] = tensors[0] if self.sharing == "same" else tensors[0].view_as(tensors[0])
        return (*tensors, 2 + call * self.dynamic, 0.5), leaves


def generate(seed):
    rng = random.Random(seed)
    needs_grad = rng.random() < 0.55
    choices = ["plain", "plain", "window", "transposed"] + ["leaf", "inner", "inner"] * needs_grad
    kinds = [rng.choice(choices) for _ in range(3)]
    names = ["x", "y", "z"]
    writable = [name for name, kind in zip(names, kinds, strict=True) if kind != "leaf"]
    lines = []
    for i in range(rng.randint(1, 4)):
        if writable and rng.random() < 0.3:
            lines.append(rng.choice(WRITES).format(a=rng.choice(writable), b=rng.choice(names)))
        value = rng.choice(VALUES[:-2] if i == 0 else VALUES)
        lines.append(f"v{i} = " + value.format(a=rng.choice(names), b=rng.choice(names)))
        names.append(f"v{i}")
        if rng.random() < 0.1:
            lines.append("torch._dynamo.graph_break()")
    if rng.random() < 0.05:
        lines.append("torch.set_grad_enabled(False)")
    results = [
        rng.choice(RESULTS).format(a=rng.choice(names + names[-1:] * 2), b=rng.choice(names))
        for _ in range(rng.randint(1, 4))
    ]
    lines.append(f"return {', '.join(results)}, v0 + 1")
    return Program(
        "def f(x, y, z, n, scale):\n" + "".join(f"    {line}\n" for line in lines),
        kinds,
        rng.choice([None] * 10 + ["same", "view"]),
        rng.random() < 0.3,
        rng.choice(["grad"] * 5 + ["no_grad", "inference", "autocast"]),
    )


def describe(values):
    """Says all that can be seen of the tensors among `values`, and how they relate."""
    tensors = [value for value in values if isinstance(value, torch.Tensor)]
    first = lambda matches: next((i for i, t in enumerate(tensors) if matches(t)), None)

    def facts(t):
        return {
            "values": t.nan_to_num().tolist(),
            "layout": (t.dtype, t.stride(), t.storage_offset()),
            "object": first(lambda other: other is t),
            "storage": first(lambda other: other.untyped_storage() is t.untyped_storage()),
            "base": (t._is_view(), first(lambda other: other is t._base)),
            "version": None if t.is_inference() else t._version,
            "autograd": (t.requires_grad, t.grad_fn and t.grad_fn.name(), t.output_nr),
            "attributes": vars(t),
        }

    return [facts(value) if isinstance(value, torch.Tensor) else value for value in values]


def observe(program, compiled, call):
    with torch.enable_grad(), program.context():
        inputs, leaves = program.inputs(call)
        outputs = compiled(*inputs)
        seen = [torch.is_grad_enabled(), describe([*inputs, *outputs])]
    everything = [*outputs, *inputs]
    ends = [t for t in everything if isinstance(t, torch.Tensor) and t.requires_grad]
    # An output that is left out gets a zero gradient, and `sum` gives one with strides of zero.
    if ends := [t.sum() if i % 2 else (t * t).sum() for i, t in enumerate(ends) if i != call]:
        sum(ends).backward()
    return seen + describe([leaf.grad for leaf in leaves])


def history(program, compile, backend):
    """What four calls show. The first goes through PyTorch's wrappers under any engine."""
    torch._dynamo.reset()
    compiled = compile(program.function(), backend=backend, dynamic=program.dynamic)
    seen = []
    for call in range(4):
        try:
            seen.append(observe(program, compiled, call))
        except Exception as error:
            seen.append(type(error))
    return seen
