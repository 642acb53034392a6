"""Small programs that cover the export format, and a way to edit saved archives."""

import io
import json
import subprocess
import zipfile

import torch
from torch._higher_order_ops import map as map_over
from torch._higher_order_ops import while_loop
from torch.export import Dim
from torch.export.experimental import _export_forward_backward

MEMBERS = {
    "model": "models/model.json",
    "weights": "data/weights/model_weights_config.json",
    "constants": "data/constants/model_constants_config.json",
}


def guardjit(*arguments):
    command = ["guardjit", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=60)


def saved(program):
    buffer = io.BytesIO()
    torch.export.save(program, buffer)
    return buffer.getvalue()


class Archive:
    """An archive's members, with the JSON ones parsed for editing."""

    def __init__(self, data):
        with zipfile.ZipFile(io.BytesIO(data)) as source:
            self.members = {n.split("/", 1)[1]: source.read(n) for n in source.namelist()}
        for member in MEMBERS.values():
            self.members[member] = json.loads(self.members[member])
        self.model = self.members[MEMBERS["model"]]
        self.weights = self.members[MEMBERS["weights"]]["config"]
        self.constants = self.members[MEMBERS["constants"]]["config"]
        self.graph = self.model["graph_module"]["graph"]
        self.calls = self.model["graph_module"]["module_call_graph"]
        self.inputs = self.model["graph_module"]["signature"]["input_specs"]
        self.outputs = self.model["graph_module"]["signature"]["output_specs"]

    def node(self, name):
        return next(node for node in self.graph["nodes"] if node["name"] == name)

    def spec(self, kind):
        return next(spec[kind] for spec in self.inputs + self.outputs if kind in spec)

    def write(self, path, compression=zipfile.ZIP_STORED, root="archive/"):
        with zipfile.ZipFile(path, "w", compression) as out:
            for name, data in self.members.items():
                out.writestr(root + name, data if isinstance(data, bytes) else json.dumps(data))
        return path


@torch.library.custom_op("guardjit_test::bump", mutates_args=["x"])
def bump(x: torch.Tensor, by: float) -> None:
    x.add_(by)


class Stateful(torch.nn.Module):
    """Has one of each kind of input and of mutation, and a `cond`."""

    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(3, 3)
        self.steps = torch.nn.Buffer(torch.zeros(()))
        self.scratch = torch.nn.Buffer(torch.ones(3), persistent=False)
        self.table = torch.ones(3)

    def forward(self, x, y):
        self.steps.add_(1)
        y.mul_(2)
        z = self.linear(x).relu() * self.scratch + self.table
        return torch.cond(z.sum() > 0, lambda t: t.sin(), lambda t: t.cos(), (z,)), z.tanh()


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.linear = torch.nn.Linear(3, 3)
        self.function = function

    def forward(self, *inputs):
        return self.function(self.linear, *inputs)


def nested_control_flow(_, x):
    def inner(t):
        return torch.cond(t.mean() > 1, lambda u: (u + 1, u * 2), lambda u: (u - 1, u / 2), (t,))

    a, _ = torch.cond(x.sum() > 0, inner, lambda t: (t.exp(), t.neg()), (x,))
    _, b = while_loop(lambda i, t: i < 3, lambda i, t: (i + 1, t.sin()), (torch.tensor(0), a))
    return map_over(lambda row: row.cos(), b)


def data_dependent(_, x):
    count = x.nonzero().shape[0]
    torch._check(count >= 1)
    return torch.ones(count // 2 + 1) * x.sum().item(), torch.sym_max(count, 2)


def odd_arguments(_, x):
    y = x.clamp(float("-inf"), 1e20).masked_fill(x > 0, float("nan"))[:, torch.tensor([0, 2])]
    z = torch.zeros(2, dtype=torch.bfloat16, device="cpu", layout=torch.strided)
    w = torch.nn.functional.gelu(x, approximate="tanh").clone(memory_format=torch.preserve_format)
    return y, z, w * (1 - 2j), x.clone().uniform_(-0.0, 1e-5), torch.einsum("ij,kj->ik", x, x)


def several_results(linear, x):
    first, _, third = x.unbind(1)
    return first + third, x.max(1).indices, torch.nn.functional.layer_norm(x, [3], linear.bias)


def modes(linear, x):
    with torch.no_grad():
        y = linear(x)
    with torch.autocast("cpu"):
        return linear(y)


def effects(_, x):
    torch.ops.aten._print('it\'s "here"\n')
    y = x + 1
    bump(y, 0.5)
    return y


def export(function, *extra, shapes=None):
    inputs = (torch.randn(4, 3), *extra)
    return torch.export.export(Function(function), inputs, dynamic_shapes=shapes and (shapes,))


def stateful():
    return torch.export.export(
        Stateful(),
        (torch.randn(4, 3), torch.randn(2)),
        dynamic_shapes=({0: Dim("batch")}, None),
        preserve_module_call_signature=("linear",),
    )


PROGRAMS = {
    "stateful": stateful,
    "batch_norm": lambda: torch.export.export(torch.nn.BatchNorm1d(3), (torch.randn(4, 3),)),
    "nested_control_flow": lambda: export(nested_control_flow),
    "data_dependent": lambda: export(data_dependent),
    "odd_arguments": lambda: export(odd_arguments),
    "several_results": lambda: export(several_results),
    "modes": lambda: export(modes),
    "effects": lambda: export(effects),
    "vmap": lambda: export(lambda _, x: torch.vmap(torch.sin)(x)),
    "constants": lambda: export(lambda _, x, *c: (x, 3, None, 0.5, True), 2, "a", None, 1.5, False),
    "integer_input": lambda: export(lambda _, x, n: (x * n, n + 1), 5, shapes=(None, Dim.DYNAMIC)),
    "gradients": lambda: _export_forward_backward(export(lambda linear, x: linear(x).sum())),
}
