"""Edit scripts, which torch.fx runs here and guardjit runs in tests/graph/script.cpp.

A script is a list of JSON steps. Nodes are numbered as they are made, and each step has a result.
"""

import builtins
import contextlib
import copy
import io
import json
import math
import operator
import subprocess
import warnings
from pathlib import Path
from pkgutil import resolve_name

import torch
from torch import fx
from torch.fx import traceback
from torch.fx.graph import _BoxedCodeGen, _ExportCodeGen, _PyTreeCodeGen, _PyTreeInfo
from torch.utils import _pytree as pytree

OURS = Path(__file__).parents[2] / "build/release/tests/graph/graph_script"
MODULES = {"builtins": builtins, "math": math, "operator": operator, "torch": torch}


def run_ours(*scripts):
    done = subprocess.run([OURS], input=json.dumps(scripts), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def function(name):
    root, _, rest = name.partition(".")
    return operator.attrgetter(rest)(MODULES[root])


def names(nodes):
    return [node.name for node in nodes]


class Script:
    """Runs steps as they are given, so that a generator can look at the graph."""

    def __init__(self):
        self.module = torch.nn.Module()
        self.module.w = torch.nn.Parameter(torch.ones(1))
        self.module.layers = torch.nn.Sequential(torch.nn.Identity())
        self.module.loud = torch.nn.Identity()
        self.module.loud._is_impure = True
        self.graph = fx.Graph(self.module)
        self.nodes, self.steps, self.results = [], [], []

    def run(self, do, **step):
        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always")
            try:
                result = getattr(self, do)(step)
            except (AssertionError, AttributeError, RuntimeError):
                result = "error"
        self.steps.append({"do": do, **step})
        self.results.append("warning" if warned else result)
        return self.results[-1]

    def node(self, index):
        if index == "foreign":
            return fx.Graph().placeholder("foreign")
        return None if index is None else self.nodes[index]

    def value(self, item):
        if isinstance(item, list):
            return [self.value(each) for each in item]
        if not isinstance(item, dict):
            return item
        [(kind, content)] = item.items()
        return {
            "node": self.node,
            "float": float,
            "dtype": function,
            "device": torch.device,
            "tensor": lambda layout: torch.empty_strided(*layout, dtype=torch.bfloat16),
            "dict": lambda pair: dict(zip(*self.value(pair), strict=True)),
            "slice": lambda parts: slice(*self.value(parts)),
            "tuple": lambda parts: tuple(self.value(parts)),
        }[kind](content)

    def place(self, step):
        if "before" in step:
            return self.graph.inserting_before(self.node(step["before"]))
        if "after" in step:
            return self.graph.inserting_after(self.node(step["after"]))
        return contextlib.nullcontext()

    def added(self, node):
        self.nodes.append(node)
        return node.name

    def create(self, step):
        """With `node`, as the pass `pass` would while it rewrites that node."""
        op, target = step["op"], step["target"]
        if step.get("checked"):
            return self.added(getattr(self.graph, op)(target))
        parts = (
            op,
            function(target) if op == "call_function" else target,
            tuple(self.value(step.get("args", []))),
            {key: self.value(item) for key, item in step.get("kwargs", {}).items()},
            step.get("name"),
            resolve_name(step["type"]) if "type" in step else None,
        )
        with self.place(step):
            if "node" not in step:
                return self.added(self.graph.create_node(*parts))
            origin = self.node(step["node"])
            with traceback.preserve_node_meta(), traceback.set_current_meta(origin, step["pass"]):
                return self.added(fx.proxy.GraphAppendingTracer(self.graph).create_node(*parts))

    def copy(self, step):
        with self.place(step):
            return self.added(self.graph.node_copy(self.node(step["node"])))

    def erase(self, step):
        self.graph.erase_node(self.node(step["node"]))

    def insert_after(self, step):
        self.graph.inserting_after(self.node(step["node"]))

    def move(self, step):
        self.node(step["other"]).prepend(self.node(step["node"]))

    def replace(self, step):
        return names(self.node(step["node"]).replace_all_uses_with(self.node(step["other"])))

    def set_arg(self, step):
        self.node(step["node"]).update_arg(step["index"], self.value(step["value"]))

    def set_kwarg(self, step):
        self.node(step["node"]).update_kwarg(step["key"], self.value(step["value"]))

    def set_target(self, step):
        self.node(step["node"]).target = function(step["target"])

    def rename(self, step):
        self.node(step["node"])._rename(step["name"])

    def meta(self, step):
        node = self.node(step["node"])
        node.meta |= {key: item for key, item in step.items() if key != "node"}
        if "val" in step:
            node.meta["val"] = self.value(step["val"])
        if "desc" in step and node.op == "placeholder":
            [node.meta["desc"]] = step["desc"]

    def convention(self, step):
        if step["kind"] == "boxed":
            return self.graph.set_codegen(_BoxedCodeGen())
        parameters, keywords = step["parameters"], step.get("keywords")
        inputs = parameters
        if keywords is not None:
            inputs = (tuple(parameters[: -len(keywords)]), dict.fromkeys(keywords, 0))
        info = _PyTreeInfo(parameters, pytree.tree_structure(inputs), pytree.tree_structure([0]))
        if step["kind"] == "pytree":
            return self.graph.set_codegen(_PyTreeCodeGen(info))
        return self.graph.set_codegen(_ExportCodeGen(info, None, None, step["leaves"], self.module))

    def dce(self, step):
        context = torch._guards.TracingContext(None) if step.get("tracing") else None
        with torch._guards.tracing(context):
            return self.graph.eliminate_dead_code()

    def dce_all(self, _):
        return self.graph.eliminate_dead_code(lambda node: False)

    def names(self, _):
        return names(self.graph.nodes)

    def users(self, step):
        node = self.node(step["node"])
        return [names(node.users), names(node.all_input_nodes)]

    def find(self, step):
        target = step.get("target")
        if target and step["op"] == "call_function":
            target = function(target)
        return names(self.graph.find_nodes(op=step["op"], target=target))

    def output(self, _):
        return self.graph.output_node().name

    def lint(self, _):
        self.graph.lint()
        return "ok"

    def text(self, _):
        return str(self.graph)

    def table(self, _):
        with contextlib.redirect_stdout(io.StringIO()) as out:
            self.graph.print_tabular()
        return out.getvalue()

    def clone(self, _):
        return str(copy.deepcopy(self.graph))

    def python(self, step):
        """Without the blank lines around it, and the spaces that end lines."""
        options = {key: item for key, item in step.items() if key != "imports"}
        source = self.graph.python_code("self", **options).src
        return "".join(line.rstrip() + "\n" for line in source.strip().splitlines())

    def provenance(self, _):
        text = json.dumps(traceback.get_graph_provenance_json(self.graph))
        return text.replace(str(id(self.graph)), "0")

    def source_text(self, step):
        action = traceback.NodeSourceAction.REPLACE
        text = traceback.NodeSource(self.node(step["node"]), "last", action).print_readable()
        return text.replace(str(id(self.graph)), "0")
