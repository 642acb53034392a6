"""One change is one cause, live and from every log. Logs also tell what guardjit would cure."""

import copy
import functools

import pytest
import torch
from log_support import logged, read_report, reports, run_report
from stale_support import since
from torch import nn
from torch.nn.functional import leaky_relu

X = torch.ones(2, 4)


def slope(jit):
    compiled = jit(lambda x, s: leaky_relu(x, s), backend="aot_eager")
    for s in 0.1, 0.2, 0.3, 0.4:
        compiled(X, s)


def float_key(jit):
    table = {s: X * s for s in (0.1, 0.2, 0.3, 0.4)}
    compiled = jit(lambda s: table[s] + 1)
    for s in table:
        compiled(s)


def loop_count(jit):
    compiled = jit(lambda x, n: sum(x for _ in range(n)))
    for n in 2, 3, 4, 5:
        compiled(X, n)


def growing_dict(jit):
    compiled, parts = jit(lambda parts: sum(parts.values())), {}
    for name in "abcd":
        parts[name] = X.clone()
        compiled(parts)


def memo(jit, keys):
    def lookup(x, key, seen):
        if key not in seen:
            seen[key] = x + len(seen)
        return seen[key]

    seen = {}
    for key in keys:
        jit(lookup)(X, key, seen)


class Adapted(nn.Module):
    def __init__(self):
        super().__init__()
        self.down, self.up, self.scale = nn.ModuleDict(), nn.ModuleDict(), {}

    def load(self, name, keeps_others):
        for parts in () if keeps_others else (self.down, self.up, self.scale):
            parts.clear()
        self.down[name], self.up[name], self.scale[name] = nn.Linear(4, 2), nn.Linear(2, 4), 0.5
        self.active = [name]

    def forward(self, x):
        loaded = self.down.keys()
        for name in self.active:
            if name in loaded and name.startswith("style"):
                x = x + self.up[name](self.down[name](x)) * self.scale[name]
        return x


class AllAdapted(Adapted):
    def forward(self, x):
        return sum(self.up[name](self.down[name](x)) * self.scale[name] for name in self.down)


def adapters(jit, cls=Adapted, keeps_others=False):
    blocks = nn.ModuleList(nn.ModuleDict({"q": cls(), "v": cls()}) for _ in range(2))
    compiled = jit(lambda x: [block.q(x) + block.v(x) for block in blocks])
    for name in "style_a", "style_b", "style_c":
        for block in blocks:
            block.q.load(name, keeps_others)
            block.v.load(name, keeps_others)
        compiled(X)


UNORDERED = since(14, "Dynamo also guards the order of a group's keys, which is a second cause")


def reloaded_optimizer(jit):
    model = nn.Linear(4, 4)
    optimizer = torch.optim.Adam(model.parameters())
    model(X).sum().backward()
    optimizer.step()
    step = jit(lambda: optimizer.step())
    for _ in range(3):
        step()
        optimizer.load_state_dict(copy.deepcopy(optimizer.state_dict()))


@pytest.mark.parametrize(
    ("program", "text"),
    [
        (slope, "s: 0.1 -> 0.2 -> 0.3 -> 0.4"),
        (float_key, "s: 0.1 -> 0.2 -> 0.3 -> 0.4"),
        (loop_count, "n: 2 -> 3 -> 4 -> 5"),
        (growing_dict, "parts: "),
        (functools.partial(memo, keys="abcd"), ("key: 'a' -> 'b' -> 'c' -> 'd'", "seen: keys")),
        (functools.partial(memo, keys=(5, 6, 7, 8)), ("key: 5 -> 6 -> 7 -> 8", "seen: length")),
        (adapters, "blocks[*].*.active[0]: 'style_a' -> 'style_b' -> 'style_c', 4 places"),
        (functools.partial(adapters, keeps_others=True), "blocks[*].*.active[0]: 'style_a' -> "),
        (functools.partial(adapters, cls=AllAdapted), "blocks[0].q.down: keys 'style_a' -> "),
        pytest.param(reloaded_optimizer, "self.state[*].*: another object", marks=UNORDERED),
    ],
)
def test_one_change_is_one_cause(tmp_path, program, text):
    for log, report in reports(program, tmp_path).items():
        found = [cause["text"] for cause in report["causes"]]
        if log != "reasons":
            assert len(found) == 1 and found[0].startswith(text), (log, found)
        elif "seen: length" not in text:
            # There PyTorch logs the dict first and the key later, and nothing ties them together.
            assert len(found) == 1, found


@pytest.mark.parametrize(
    "program",
    [
        functools.partial(memo, keys="abc"),
        adapters,
        functools.partial(adapters, cls=AllAdapted),
        pytest.param(reloaded_optimizer, marks=UNORDERED),
    ],
)
def test_the_call_that_is_refused_at_the_limit_adds_no_cause(tmp_path, program):
    with torch._dynamo.config.patch(recompile_limit=2):
        found = reports(program, tmp_path)
    for log in "trace", "stderr":
        assert any(function["hit_limit"] for function in found[log]["functions"])
        assert [len(cause["compiles"]) for cause in found[log]["causes"]] == [2], found[log]


def test_two_changes_stay_two_causes(tmp_path):
    def program(jit):
        compiled, parts = jit(lambda parts, mode: X * len(parts) * len(mode)), {}
        for name in "a", "bb", "ccc":
            parts[len(name)] = X
            compiled(parts, name)

    found = reports(program, tmp_path)
    for log in "live", "trace", "stderr":
        assert sorted(cause["source"] for cause in found[log]["causes"]) == ["mode", "parts"]


def from_logs(folder, function, *calls):
    with logged(folder):
        for arguments in calls:
            torch.compile(function, backend="eager", dynamic=False)(*arguments)
    return [read_report(folder / log) for log in ("trace", "stderr")]


def test_logs_tell_the_same_graph_under_other_names(tmp_path):
    table = {"a": X.clone(), "b": X.clone(), "c": X.double(), "d": X.double()}
    for report in from_logs(tmp_path, lambda key: table[key].sin(), *zip(table, strict=True)):
        compiles = report["functions"][0]["compiles"]
        assert [each["same_graph_as"] for each in compiles] == [None, "0/0", None, "0/2"]
        assert report["same_graph_seconds"] == compiles[1]["seconds"] + compiles[3]["seconds"]
        assert "guardjit.enable()" in report["same_graph_cure"]
    assert "2 recompiles gave a graph that had been" in run_report(tmp_path / "trace").stdout


def test_logs_do_not_take_a_graph_that_prints_alike_for_the_same(tmp_path):
    for report in from_logs(tmp_path, lambda x: x.sin(), [X], [X.clone().requires_grad_()]):
        assert (report["recompiles"], report["same_graphs"]) == (1, 0)
        assert report["same_graph_cure"] is report["causes"][0]["cure"] is None


class Counter(nn.Module):
    def __init__(self, count):
        super().__init__()
        self.count = count


def pick(table, key):
    return table[key] + 1


def branch(table, key):
    return table[key] + 1 if key == "a" else X


def stamp(bag):
    bag["out"] = X + 1


def last_column(columns):
    return torch.ones(1, columns)[:, -1:]


TABLE = {key: X.clone() for key in ("a", "b", 2, 3, (0, 1), (0, 2), 0.5, 1.5)}
WEIGHTS = [nn.Parameter(torch.ones(n)) for n in (2, 3, 1)]


@pytest.mark.parametrize(
    ("function", "first", "second", "cure"),
    [
        (pick, (TABLE, "a"), (TABLE, "b"), "only picks an item"),
        (pick, (TABLE, 2), (TABLE, 3), "only picks an item"),
        (pick, (TABLE, (0, 1)), (TABLE, (0, 2)), "only picks an item"),
        (pick, (TABLE, 0.5), (TABLE, 1.5), None),
        (branch, (TABLE, "a"), (TABLE, "b"), None),
        (lambda m: X + m.count, [Counter(2)], [Counter(3)], "this int"),
        (lambda m: X + 1 if m.count > 2 else X - 1, [Counter(2)], [Counter(3)], None),
        (lambda w: w * 2, WEIGHTS[:1], WEIGHTS[1:2], "this size"),
        (lambda w: w * 2, WEIGHTS[:1], WEIGHTS[2:], None),
        (lambda m: m.count * 2, [Counter(WEIGHTS[0])], [Counter(WEIGHTS[1])], None),
        (stamp, [{}], [{"in": X}], "dict's length"),
        (lambda bag: X * len(bag), [{}], [{"in": X}], None),
        (lambda x: x * 2, [last_column(2)], [last_column(3)], "size one"),
        (lambda x: x * 2, [torch.ones(2, 2)], [torch.ones(2, 2).t()], None),
    ],
)
def test_logs_tell_what_guardjit_cures(tmp_path, function, first, second, cure):
    for report in from_logs(tmp_path, function, *copy.deepcopy((first, second))):
        (cause,) = report["causes"]
        assert cure in cause["cure"] if cure else cause["cure"] is None


@pytest.mark.parametrize("needs_gradient", [False, True])
def test_gradients_are_cured_only_where_none_flow(tmp_path, needs_gradient):
    def program(jit):
        compiled, x = jit(lambda x: x * 2), X.clone().requires_grad_(needs_gradient)
        compiled(x)
        with torch.no_grad():
            compiled(x)

    def without_gradients(jit):
        with torch.no_grad():
            for x in X, X.clone().requires_grad_():
                jit(lambda x: x * 2)(x)

    found = reports(program, tmp_path)
    assert bool(found["trace"]["causes"][0]["cure"]) != needs_gradient
    assert "enable()" not in str(found["live"])
    assert "gradients are off" in reports(without_gradients, tmp_path)["trace"]["causes"][0]["cure"]
