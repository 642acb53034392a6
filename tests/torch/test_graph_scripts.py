"""Our graphs beside torch.fx's: the same on random edits, and different only where we mean it."""

import os
import random

import pytest
import torch
from graph_scripts import Script, run_ours
from stale_support import since

SCRIPTS = 150 * int(os.environ.get("GUARDJIT_TEST_EFFORT", 1))

NAMES = [
    "a",
    "a",
    "a_5",
    "a_2",
    "a_05",
    "a_1_1",
    "_1",
    "b_",
    "sum",
    "if",
    "torch",
    "3d",
    "a.b-c",
    "é",
]
ATEN = """add.Tensor add_.Tensor add.out sum.dim_IntList rand.default _assert_async.msg
__and__.Tensor _print.default"""
OVERLOADS = [f"torch.ops.aten.{name}" for name in ATEN.split()]
BINARY = [f"operator.{name}" for name in ("add", "mul", "getitem", "floordiv", "and_", "le")]
FUNCTIONS = [*OVERLOADS, "torch.sum", "torch.nn.functional.softmax", "math.sqrt", "builtins.len"]
CONSTANTS = [
    *(None, True, 0, -3, 2**40, 0.1, -2.0, 1e-5, 1e16, 123456789.125, "", "a b", "it's", '"\n\\'),
    *({"float": "inf"}, {"float": "-inf"}, {"float": "nan"}, {"dtype": "torch.bfloat16"}),
    *({"device": "cpu"}, {"device": "cuda:1"}),
]


def ref(index):
    return {"node": index}


def trace(line):
    return f'  File "a", line 1, in g\n    f()\n  File "m.py", line {line}, in f\n    x + 1\n'


class Editor:
    """Edits a graph with one output at random, keeping clear of the deliberate differences."""

    def __init__(self, seed):
        self.random, self.script = random.Random(seed), Script()
        self.run, self.pick = self.script.run, self.random.choice
        # Every third script also moves nodes to where they fail lint.
        self.careless = seed % 3 == 0
        self.run("create", op="placeholder", target="x", type="torch.Tensor")
        self.run("create", op="output", target="output", args=[ref(0)])

    def live(self, *ops, above=None):
        return [
            index
            for index, node in enumerate(self.script.nodes)
            if not node._erased
            and (node.op in ops if ops else node.op != "output")
            and (above is None or self.careless or node < self.script.nodes[above])
        ]

    def value(self, above, depth=0):
        kind = self.pick(["node"] * 5 + ["constant"] * 3 + ["list", "tuple", "slice", "dict"])
        if kind == "node" and (nodes := self.live(above=above)):
            return ref(self.pick(nodes))
        if kind in ("node", "constant") or depth == 2:
            return self.pick(CONSTANTS)
        count = 3 if kind == "slice" else self.random.randrange(3)
        items = [self.value(above, depth + 1) for _ in range(count)]
        return {"list": items, "dict": {"dict": [["k", 2][:count], items]}}.get(kind, {kind: items})

    def create(self):
        anchor = self.pick([1, 1, *self.live()[1:]])
        op = self.pick(["call_function"] * 4 + ["call_method", "call_module", "get_attr"])
        targets = {
            "call_function": FUNCTIONS + BINARY,
            "call_method": ["view", "__add__", "relu"],
            "call_module": ["layers.0", "loud", *["w", "layers.1"] * self.careless],
            "get_attr": ["w", "layers.0", *["missingName.w"] * self.careless],
        }
        step = {"op": op, "target": self.pick(targets[op])}
        if op != "get_attr":
            first = ref(self.pick(self.live(above=anchor)))
            step["args"] = [first, self.value(anchor)]
            if step["target"] not in BINARY and self.random.random() < 0.3:
                step["kwargs"] = {"dim": self.value(anchor)}
        if self.random.random() < 0.3:
            step["name"] = self.pick(NAMES)
        nodes = self.script.nodes
        origins = [i for i in self.live() if nodes[i].meta and "aten." in str(nodes[i].target)]
        if origins and self.random.random() < 0.4:
            step |= {"node": self.pick(origins), "pass": self.pick(["fuse", "lower"])}
        previous = nodes[anchor].prev
        if previous.op != "root" and self.random.random() < 0.5:
            self.run("create", **step, after=nodes.index(previous))
        else:
            self.run("create", **step, before=anchor)

    def edit(self):
        nodes = self.script.nodes
        if not (calls := self.live("call_function", "call_method", "call_module")):
            return
        node = self.pick(calls)
        other = self.pick(self.live(above=node))
        match self.random.randrange(10):
            case 0:
                self.run("erase", node=self.pick([*range(2, len(nodes)), "foreign"]))
            case 1 if other != node and nodes[other] not in nodes[node].users:
                self.run("replace", node=node, other=other)
            case 2 if self.careless and other not in (node, 0):
                self.run("move", node=node, other=other)
            case 3:
                self.run("set_arg", node=node, index=1, value=self.value(node))
            case 4 if "_operator" not in getattr(nodes[node].target, "__module__", ""):
                self.run("set_kwarg", node=node, key=self.pick("pq"), value=self.value(node))
            case 5 if nodes[node].op == "call_function":
                self.run("set_target", node=node, target=self.pick(FUNCTIONS))
            case 6:
                self.run("rename", node=node, name=self.pick(NAMES))
            case 7:
                self.run("copy", node=node, before=1)
            case 8:
                self.run("set_arg", node=1, index=0, value=self.value(1))
            case _:
                details = [
                    {"val": {"tensor": [[2, 3], [1, 2]]}},
                    {"custom": {"k": "v" * 41, "n": 1}},
                ]
                self.run("meta", node=node, stack_trace=trace(node % 2), **self.pick(details))

    def look(self):
        self.run("text")
        self.run("users", node=self.pick(self.live()))
        self.run("find", op="call_function", target=self.pick(FUNCTIONS))
        self.run("find", op=self.pick(["call_method", "get_attr", "call_function"]))
        self.run("find", op="call_module", target="loud")
        self.run("provenance")
        if self.run("lint") == "ok":
            self.run("clone")
            self.run("python")
            self.run("python", verbose=True, include_stride=True, include_device=self.careless)

    def finish(self):
        for _ in range(4):
            for _ in range(self.random.randrange(25)):
                self.pick([self.create, self.edit])()
            self.look()
            if self.random.random() < 0.5:
                self.run("dce", tracing=self.random.random() < 0.3)
                self.run("names")
        self.run("output")
        return self.script


def assert_same(*scripts):
    for script, ours in zip(scripts, run_ours(*(each.steps for each in scripts)), strict=True):
        for step, our_result, their_result in zip(script.steps, ours, script.results, strict=True):
            assert our_result == their_result, step


@since(12, "fx counts a repeated name that ends in a number from one again")
def test_random_edits_give_the_same_results():
    scripts = [Editor(seed).finish() for seed in range(SCRIPTS)]
    assert_same(*scripts)

    pairs = [pair for each in scripts for pair in zip(each.steps, each.results, strict=True)]
    seen = {(step["do"], str(result)) for step, result in pairs}
    assert seen >= {("lint", "ok"), ("lint", "error"), ("erase", "error"), ("erase", "warning")}
    assert seen >= {("dce", "True"), ("dce", "False"), ("dce", "error")}
    assert any('"from_node": [{' in result for _, result in seen)


def call(target, *args, **more):
    return "create", {"op": "call_function", "target": target, "args": list(args), **more}


def create(op, target, *args, **more):
    return "create", {"op": op, "target": target, "args": list(args), **more}


def returns(value):
    return create("output", "output", value)


def script_of(*steps):
    """After the placeholder `x`, which is node 0."""
    script = Script()
    for step in (create("placeholder", "x"), *steps):
        do, fields = (step, {}) if isinstance(step, str) else step
        script.run(do, **fields)
    return script


X, ADD = ref(0), "torch.ops.aten.add.Tensor"
TENSOR = {"tensor": [[2, 3], [3, 1]]}
SMALL = (
    create("placeholder", "y"),
    call("torch.add", X, ref(1)),
    returns({"tuple": [ref(2), X]}),
    ("meta", {"node": 0, "val": TENSOR, "desc": ["first"]}),
    ("meta", {"node": 2, "val": TENSOR, "stack_trace": trace(3), "seq_nr": 4}),
    ("meta", {"node": 3, "desc": ["sum", "input"]}),
)


@pytest.mark.parametrize(
    "steps",
    [
        [*SMALL, ("python", {"verbose": True, "colored": True, "include_stride": True})],
        [*SMALL, ("python", {"verbose": True, "additional_meta": ["seq_nr", "absent"]})],
        [*SMALL, ("python", {"expanded_def": True})],
        [*SMALL, ("convention", {"kind": "boxed"}), "python"],
        [*SMALL, ("convention", {"kind": "pytree", "parameters": ["pair"]}), "python"],
        [
            *SMALL,
            ("convention", {"kind": "pytree", "parameters": ["p", "q"], "keywords": ["k"]}),
            "python",
        ],
        [
            *SMALL,
            ("convention", {"kind": "export", "parameters": ["p"], "leaves": ["l", "m"]}),
            "python",
        ],
        [create("call_method", "view", X, [1, "a"], kwargs={"k": X}), returns(ref(1)), "table"],
        [create("placeholder", "input", 2), create("placeholder", "*rest"), returns(X), "python"],
        [create("output", "output", X, type="torch.Tensor"), "text", "python"],
        [create("get_attr", "__camelCase__"), create("get_attr", ""), "names", "output"],
        [create("get_attr", "missing", checked=True), create("get_attr", "w", checked=True)],
        [call(ADD, X, before="foreign"), call(ADD, X, before=None), call(ADD, after=None), "names"],
        [call("operator.setitem", X, 1, 2), call("builtins.getattr", X, "T"), returns(X), "python"],
        [
            call(ADD),
            ("meta", {"node": 1, "seq_nr": 1}),
            call(ADD, node=1, **{"pass": "p"}),
            ("source_text", {"node": 2}),
        ],
    ],
)
def test_other_features_give_the_same_results(steps):
    assert_same(script_of(*steps))


def survives(*steps):
    return [*steps, returns(X), "dce", "names"]


def rewrites(count):
    yield from (call(ADD), ("meta", {"node": 1, "seq_nr": 1}))
    yield from (call(ADD, node=1 + i, **{"pass": "p"}) for i in range(count))


GONE = ["x", "output"]
# What each side gives for the last step. A string other than a verdict need only be part of it.
DIFFERENCES = {
    "a name loses its newline": ([call(ADD, name="a\n"), "names"], ["x", "a\n"], ["x", "a_"]),
    "None is reserved": ([call(ADD, name="None"), "names"], ["x", "None"], ["x", "None_1"]),
    "insertions keep their order": (
        [("insert_after", {"node": 0}), call(ADD, name="a"), call(ADD, name="b"), "names"],
        ["x", "b", "a"],
        ["x", "a", "b"],
    ),
    "a foreign argument fails at once": ([call(ADD, ref("foreign"), name="a")], "a", "error"),
    "a replacement never reads itself": (
        [call(ADD, X), ("replace", {"node": 0, "other": 1})],
        ["add_tensor"],
        [],
    ),
    "an output is needed": (["lint"], "ok", "error"),
    "one output is enough": ([returns(X), returns(X), "lint"], "ok", "error"),
    "the output is last": ([returns(X), call(ADD), "lint"], "ok", "error"),
    "a missing module warns": ([create("call_module", "no", checked=True)], "error", "warning"),
    "the output outlives any predicate": ([returns(X), "dce_all", "names"], [], GONE),
    "in-place methods stay": (
        survives(create("call_method", "add_", X, 1)),
        GONE,
        ["x", "add_", "output"],
    ),
    "in-place operators stay": (
        survives(call("operator.iadd", X, 1)),
        GONE,
        ["x", "iadd", "output"],
    ),
    "writes to out stay": (
        survives(call("torch.neg", X, kwargs={"out": X})),
        GONE,
        ["x", "neg", "output"],
    ),
    "inplace=True stays": (
        survives(call("torch.nn.functional.relu", X, True)),
        GONE,
        ["x", "relu", "output"],
    ),
    "unknown calls stay": (survives(call("builtins.print", X)), GONE, ["x", "print_1", "output"]),
    "a negative base is bracketed": (
        [call("operator.pow", -2, X), returns(ref(1)), "python"],
        "= -2 ** x",
        "= (-2) ** x",
    ),
    "iadd leaves its input's name alone": (
        [call("operator.iadd", X, 1), returns([X, ref(1)]), "python"],
        "x += 1;  iadd = x\n",
        "iadd = x;  iadd += 1\n",
    ),
    "no string hides a statement": (
        [call("torch.neg", "# COUNTER: 3"), returns(ref(1)), "python"],
        ":\n    return neg",
        "neg = torch.neg('# COUNTER: 3')\n",
    ),
    "a keyword is no attribute": (
        [create("get_attr", "from"), returns(ref(1)), "python"],
        "self.from",
        'getattr(self, "from")',
    ),
    "a required parameter may follow a default": (
        [create("placeholder", "y", 1), create("placeholder", "z"), returns(X), "python"],
        "y = 1, z)",
        "y = 1, *, z)",
    ),
    "the profiler's range ends": (
        [returns(X), ("python", {"record_func": True})],
        "return x\n    _rf.__exit__(None, None, None)\n",
        "_rf.__exit__(None, None, None)\n    return x\n",
    ),
    "a node without metadata leaves a trail": (
        [call(ADD, node=0, **{"pass": "p"}), "provenance"],
        '{"add_tensor": []}',
        '{"add_tensor": [{"name": "x", ',
    ),
    "a function goes by its name": (
        [
            call("operator.add"),
            ("meta", {"node": 1, "seq_nr": 1}),
            call(ADD, node=1, **{"pass": "p"}),
            "provenance",
        ],
        '"target": "<built-in function add>"',
        '"target": "operator.add"',
    ),
    "cut ancestry says so": (
        [*rewrites(12), ("source_text", {"node": 13})],
        " " * 36 + "(name=add_tensor_3,",
        " " * 40 + "...\n",
    ),
}


@pytest.mark.parametrize(("steps", "theirs", "ours"), DIFFERENCES.values(), ids=DIFFERENCES)
def test_deliberate_differences(steps, theirs, ours):
    script = script_of(*steps)
    [results] = run_ours(script.steps)
    assert results[-1] != script.results[-1]
    for found, expected in ((script.results[-1], theirs), (results[-1], ours)):
        assert expected in found if isinstance(expected, str) else expected == found


def test_profiler_markers_reach_the_profiler():
    script = script_of(*SMALL, ("python", {"record_func": True, "imports": True}))
    [results] = run_ours(script.steps)
    scope = {}
    exec(results[-1], scope)
    with torch.profiler.profile() as profile:
        scope["forward"](None, torch.ones(1), torch.ones(1))
    marks = {event.name for event in profile.events() if event.name.startswith("##")}
    assert marks == {"## ENTER_GRAPH_PLACEHOLDER_KEY ##", "## 2 ##"}
