"""`guardjit graph` on graphs that PyTorch wrote."""

import contextlib
import copy
import math
import operator
import re
import subprocess

import architectures
import pytest
import torch
import torch.nn.functional as F
from stale_support import since
from torch import fx, nn
from torch._library.utils import is_impure
from torch.utils import _pytree as pytree


def run(text, *options):
    command = ["guardjit", "graph", "-", *options]
    return subprocess.run(command, input=str(text), capture_output=True, text=True)


def output(text, *options):
    done = run(text, *options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def forward_of(graph, *options):
    scope = {}
    exec(output(graph, "--emit", "python", *options), scope)
    return scope["forward"]


def outcome(function, inputs):
    """The results, the inputs afterwards, and the generator's state."""
    inputs = pytree.tree_map_only(torch.Tensor, lambda x: x.detach().clone(), inputs)
    torch.manual_seed(0)
    with torch.no_grad():
        leaves = pytree.tree_leaves((function(*inputs), inputs, torch.get_rng_state()))
    return [each.tolist() if isinstance(each, torch.Tensor) else each for each in leaves]


def check(module, *inputs):
    """The text prints back, and the source does what the module does, with or without dead code."""
    for child in module.modules():
        if isinstance(child, fx.GraphModule):
            assert output(child.graph) == f"{child.graph}\n"
    expected = outcome(module.forward, inputs)
    for options in ((), ("--dce",)):
        assert outcome(forward_of(module.graph, *options).__get__(module), inputs) == expected


def check_dynamo(function, *args, dynamic=False, **kwargs):
    graphs = []

    def backend(module, _):
        def record(*inputs):
            graphs.append((module, pytree.tree_map_only(torch.Tensor, torch.clone, inputs)))
            return module(*inputs)

        return record

    with torch.no_grad():
        torch.compile(function, backend=backend, dynamic=dynamic)(*args, **kwargs)
    assert graphs
    for module, inputs in graphs:
        check(module, *inputs)


def check_export(model, *args, **kwargs):
    program = torch.export.export(model, args, kwargs)
    check(program.graph_module, *program._graph_module_flat_inputs(args, kwargs))
    return program


MODELS = ["llama", "mixtral", "gpt2", "bloom", "t5", "bart", "bert", "vit", "resnet"]
# Transformers' DeBERTa needs TorchScript, which PyTorch 2.16 no longer has.
MODELS.append("deberta-v2" if hasattr(torch.jit, "script") else "electra")


@pytest.mark.parametrize("name", MODELS)
def test_transformers_under_dynamo_and_export(name):
    model, inputs = architectures.build(name).eval(), architectures.inputs(name)
    model.config.use_cache = False
    check_dynamo(model, dynamic=name == "gpt2", **inputs)
    check_export(model, **inputs)


class EveryLayer(fx.Tracer):
    """Traces into the layers that allow it, for more kinds of call than `call_module`."""

    def is_leaf_module(self, module, name):
        return isinstance(module, (nn.BatchNorm2d, nn.MultiheadAttention))


class Parts(nn.Module):
    """The modules of a model that symbolic_trace can follow: the rest branch on their inputs."""

    def __init__(self, *parts):
        super().__init__()
        self.parts = nn.ModuleList(parts)

    def forward(self, x):
        for part in self.parts:
            x = part(x)
        return x


TRACEABLE = {
    "llama": lambda m: (m.model.norm, m.model.layers[0].mlp, m.lm_head),
    "gemma": lambda m: (m.model.layers[0].mlp, m.lm_head),
    "phi3": lambda m: (m.model.norm, m.model.layers[0].mlp, m.lm_head),
    "cohere": lambda m: (m.model.norm, m.model.layers[0].mlp),
    "gpt2": lambda m: (m.transformer.h[0].mlp, m.transformer.ln_f),
    "gptj": lambda m: (m.transformer.h[0].mlp, m.transformer.ln_f),
    "starcoder2": lambda m: (m.model.layers[0].mlp, m.model.norm),
    "bert": lambda m: (m.pooler,),
    "vit": lambda m: (m.layernorm, m.pooler),
    "resnet": lambda m: (m.embedder.embedder, m.embedder.pooler, *m.encoder.stages, m.pooler),
}


@pytest.mark.parametrize("name", TRACEABLE)
def test_transformers_under_symbolic_trace(name):
    model = Parts(*TRACEABLE[name](architectures.build(name))).eval()
    x = torch.randn(2, 3, 16, 16) if name == "resnet" else torch.randn(2, 5, 16)
    check(fx.symbolic_trace(model), x)
    check(fx.GraphModule(model, EveryLayer().trace(model)), x)


class Awkward(nn.Module):
    def forward(self, x: torch.Tensor, input: int | None = None, mode="[CLS]", *, pad=(1, 2.0)):
        y = torch.einsum("i j, j k -> i k", x, x)[..., None, 1 : x.shape[0]]
        torch._assert(x.dim() == 2, "bad, very (bad\nthing")
        z = F.pad(y, (1, 1), value=-math.inf).to("cpu").to(device=torch.device("cpu")).exp()
        z = (z * 1j + (1 - 2j)).abs() + F.gelu(x, approximate="tanh").sum()
        return {"z": z, "rest": (mode, input, pad, "it's", torch.device("cuda:0"), torch.int8)}


def test_awkward_arguments():
    check(fx.symbolic_trace(Awkward()), torch.randn(3, 3))


class Branching(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("steps", torch.zeros(1))

    def forward(self, x):
        self.steps += 1
        found = x.nonzero()
        torch._check(found.shape[0] > 1)
        with torch.autocast("cpu"):
            square = x @ x
        return torch.cond(x.sum() > 0, torch.sin, torch.cos, (x,)), found, square


def test_control_flow_assertions_and_buffers():
    x = torch.randn(3, 3)
    program = check_export(Branching(), x)
    functional = program.run_decompositions()
    check(functional.graph_module, *functional._graph_module_flat_inputs((x,), {}))
    unlifted = program.module().graph
    assert output(unlifted) == f"{unlifted}\n"


def test_a_count_of_users_that_export_gets_wrong_prints_back():
    class Miscounted(nn.Module):
        def forward(self, x):
            found = x.nonzero()
            torch._check(found.shape[0] > 1)
            with torch.autocast("cpu"):
                return found, x @ x

    graph = check_export(Miscounted(), torch.randn(3, 3)).graph
    [found] = graph.find_nodes(op="call_function", target=torch.ops.aten.nonzero.default)
    assert len(found.users) < sum(found in node.all_input_nodes for node in graph.nodes)


def test_state_that_dynamo_changes():
    def function(x):
        with torch.autocast("cpu"), nn.attention.sdpa_kernel(nn.attention.SDPBackend.MATH):
            y = x @ x
        y[0] = 1
        y += torch.rand(2)
        return y.type(torch.FloatTensor), torch.vmap(torch.sin)(x)

    check_dynamo(function, torch.randn(2, 2))


aten = torch.ops.aten
# Calls on a matrix and two vectors.
CALLS = [
    lambda x, a, b: x.neg().add(1).T.contiguous().float(),
    lambda x, a, b: x.add_(1),
    lambda x, a, b: x[0].view(-1).zero_(),
    lambda x, a, b: x.copy_(a),
    lambda x, a, b: x.numpy().sort(),
    lambda x, a, b: x.numpy().put(0, 1),
    lambda x, a, b: x.uniform_(),
    lambda x, a, b: x.bernoulli(0.5),
    lambda x, a, b: x.__iadd__(1),
    lambda x, a, b: x.__setitem__(0, a),
    lambda x, a, b: x.tracer.create_proxy("call_function", operator.imul, (x, 2), {}),
    lambda x, a, b: x.tracer.create_proxy("call_function", operator.setitem, (x, 0, a), {}),
    lambda x, a, b: math.sqrt(x.size(0)) // 2,
    lambda x, a, b: torch.add(a, 1),
    lambda x, a, b: (x.max(0), torch.sort(x), x.topk(1), torch.linalg.qr(x), x.to("cpu")),
    lambda x, a, b: torch.add(a, 1, out=b),
    lambda x, a, b: torch.add(a, 1, out=None),
    lambda x, a, b: torch.aminmax(x, dim=0, out=(a, b)),
    lambda x, a, b: torch.linalg.norm(x, dim=0, out=a),
    lambda x, a, b: torch.relu_(x),
    lambda x, a, b: torch._foreach_mul_([a, b], 2),
    lambda x, a, b: torch.randn_like(x),
    lambda x, a, b: torch.native_dropout(x, 0.5, None),
    lambda x, a, b: torch.einsum("ij,j", x, a),
    lambda x, a, b: nn.init.constant_(x, 1),
    lambda x, a, b: F.relu(x),
    lambda x, a, b: F.relu(x, inplace=True),
    lambda x, a, b: F.hardtanh_(x, 0, 0.1),
    lambda x, a, b: F.dropout(x),
    lambda x, a, b: F.dropout(x, training=False),
    lambda x, a, b: F.rrelu(x, training=True),
    lambda x, a, b: F.gumbel_softmax(x),
    lambda x, a, b: F.scaled_dot_product_attention(x, x, x),
    lambda x, a, b: F.scaled_dot_product_attention(x, x, x, dropout_p=0.5),
    lambda x, a, b: F.batch_norm(x, a, b.abs()),
    lambda x, a, b: F.batch_norm(x, a, b, training=True),
    lambda x, a, b: F.instance_norm(x[None], a, b),
    lambda x, a, b: F.embedding(a.argsort(), x),
    lambda x, a, b: F.embedding(a.argsort(), x, max_norm=0.0),
    lambda x, a, b: aten.mul(x, 2),
    lambda x, a, b: aten.mul_(x, 2),
    lambda x, a, b: aten.aminmax(x, dim=0, min=a, max=b),
    lambda x, a, b: aten.batch_norm.default(x, None, None, a, b, True, 0.1, 1e-5, False),
    lambda x, a, b: aten.batch_norm.default(x, None, None, a, b.abs(), False, 0.1, 1e-5, False),
]


@pytest.mark.parametrize("call", CALLS)
def test_an_unused_call_stays_just_if_running_it_changes_something(call):
    def unused(x, a, b):
        call(x, a, b)

    module = fx.symbolic_trace(unused)
    inputs = torch.randn(3, 3), torch.randn(3), torch.randn(3)
    check(module, *inputs)
    has_effects = outcome(module, inputs) != outcome(lambda *_: None, inputs)
    assert ("call_" in output(module.graph, "--dce")) == has_effects


def test_an_unused_sort_goes_only_if_it_is_a_tensors():
    def unused(x: torch.Tensor, sizes):
        x.sort()
        sizes.sort()

    kept = output(fx.symbolic_trace(unused).graph, "--dce")
    assert re.findall(r"target=sort\]\(args = \(%(\w+)", kept) == ["sizes"]


def test_an_unused_add_to_a_set_stays():
    def unused(x, seen):
        seen.add(1)
        x.relu().add(1)

    module, seen = fx.symbolic_trace(unused), set()
    forward_of(module.graph, "--dce")(module, None, seen)
    assert seen == {1}


def test_what_torch_fx_keeps_for_its_effects_stays():
    graph = fx.Graph()
    for function in fx.node._side_effectful_functions:
        graph.call_function(function)
    graph.output(None)
    assert output(graph, "--dce") == f"{graph}\n"


@since(13, "fx counts fewer operators as impure")
def test_every_aten_overload_is_judged_by_its_schema():
    graph = fx.Graph()
    for schema in torch._C._jit_get_all_schemas():
        if schema.name.startswith("aten::"):
            with contextlib.suppress(AttributeError):
                packet = getattr(aten, schema.name.removeprefix("aten::"))
                graph.call_function(getattr(packet, schema.overload_name or "default"))
    calls = {str(node.target): node.target for node in graph.nodes}
    graph.output(None)
    kept = set(re.findall(r"target=torch\.ops\.(.*?)\]", output(graph, "--dce")))

    assert len(calls) > 3000
    theirs = {name for name, overload in calls.items() if is_impure(overload)}
    assert theirs <= kept
    # Beyond those, we keep what could exist only for its effects, and TorchScript's own state.
    more = {calls[name]._opname for name in kept - theirs if calls[name]._schema.returns}
    assert more <= {"awaitable", "awaitable_wait", "fork", "grad", "wait"}


def test_dead_code_goes_as_in_torch_fx():
    model = architectures.build("llama").eval()
    model.config.use_cache = False
    graph = torch.export.export(model, (), architectures.inputs("llama")).run_decompositions().graph
    graph = copy.deepcopy(graph)
    graph.output_node().args = (graph.find_nodes(op="call_function", target=aten.mm.default)[2],)
    ours = output(graph, "--dce")
    assert graph.eliminate_dead_code()
    assert ours == f"{graph}\n"


GOOD = """graph():
    %x : [num_users=1] = placeholder[target=x]
    %y : [num_users=1] = call_module[target=layers.0](args = (%x,), kwargs = {})
    return y
"""


@pytest.mark.parametrize(
    ("text", "code", "message"),
    [
        (GOOD.replace("(%x,", "(%y,"), 1, ":3:5: node 'y' uses 'y' before it is defined"),
        (GOOD.replace("return y", "return z"), 1, ":4:5: node 'output' uses 'z', which is not in"),
        (GOOD.replace("%y", "%x"), 1, ":3:5: node 'x' redefines the name"),
        (GOOD.replace("    return y\n", ""), 1, ":3:5: the graph has no output"),
        (GOOD[:120], 2, ":3:65: expected '})', found the end of the line"),
        ("Linear(in_features=3)\n", 2, ":1:1: found no graph"),
    ],
)
def test_bad_graphs_get_located_errors(text, code, message):
    done = run(text)
    assert (done.returncode, done.stdout) == (code, "")
    assert f"<stdin>{message}" in done.stderr


def test_a_value_without_source_is_refused_by_name():
    done = run(GOOD.replace("return y", "return (y, <Colour.RED: 1>)"), "--emit", "python")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == "<stdin>: node 'output': Python has no source for <Colour.RED: 1>\n"


def test_files_and_tables(tmp_path):
    def on_file(path):
        command = ["guardjit", "graph", path, "--emit", "table"]
        return subprocess.run(command, capture_output=True, text=True)

    (tmp_path / "good").write_text(GOOD)
    row = on_file(tmp_path / "good").stdout.splitlines()[3]
    assert row.split() == ["call_module", "y", "layers.0", "(x,)", "{}"]
    for path in (tmp_path, tmp_path / "missing"):
        done = on_file(path)
        assert done.returncode == 2
        assert done.stderr.startswith(f"{path}: cannot read it")
