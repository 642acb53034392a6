"""A restart takes saved entries in place of tracing, unless anything that they rely on differs."""

import json
import os
import subprocess
import sys
import traceback

import pytest
import restart_generator
import torch
from stale_support import ENGINES
from torch._dynamo.utils import counters
from torch._inductor.utils import fresh_cache

import guardjit

pytest_plugins = ["restarts"]

# Each has the entries that it makes.
PROGRAMS = {
    "lambda": (1, "fn = lambda x: x + 1"),
    "closure": (1, "fn = (lambda k: lambda x: x * k + X)(3)"),
    "module": (1, "fn = nn.Sequential(nn.Linear(2, 2), nn.GELU(), nn.LayerNorm(2))"),
    "decorated forward": (
        1,
        """
        def doubled(f):
            return functools.wraps(f)(lambda *args: f(*args) * 2)
        class Net(nn.Module):
            @doubled
            def forward(self, x): return x.relu()
        fn = Net()
        """,
    ),
    "local classes": (
        1,
        """
        def make():
            class Base:
                def f(self, x): return x + self.k
            class Leaf(Base):
                k = 2
            leaf = Leaf()
            return lambda x: leaf.f(x) + isinstance(leaf, Base)
        fn = make()
        """,
    ),
    "objects that are returned": (
        1,
        """
        Pair = collections.namedtuple("Pair", "a b")
        @dataclasses.dataclass
        class Out:
            y: object
        def fn(x): return Pair(x + 1, 2), Out(x * 2), lambda: x
        def run(f): return (r := f(X))[0], r[1].y, r[2]()
        """,
    ),
    "effects": (
        1,
        """
        log, count = [], 0
        def fn(x):
            global count
            count += 1
            log.append(x.add_(1) * 2)
        def run(f): return f(x := X.clone()), x, log, count
        """,
    ),
    "breaks": (
        3,
        """
        @torch.compiler.disable
        def outside(x): return x + 1
        def fn(x):
            with torch.no_grad():
                x = outside(x * 2)
                if x.sum() > 0:
                    x = x - 5
            return x.abs()
        """,
    ),
    "sizes": (
        2,
        "fn = lambda x: x * len(x)\ndef run(f): return [f(X.repeat(n)) for n in (1, 2, 3)]",
    ),
    "keys": (
        2,
        """
        table = {f"n{i}": X + i for i in range(4)}
        fn = lambda x, i: x + table[f"n{i}"]
        def run(f): return [f(X, i) for i in range(4)]
        """,
    ),
    "training": (
        1,
        """
        def make():
            class Local(nn.Linear):
                def forward(self, x): return super().forward(x).sin()
            return nn.Sequential(Local(2, 2))
        fn = make()
        def run(f):
            loss = f(X).square().sum()
            loss.backward(retain_graph=True), loss.backward()
            return [p.grad for p in fn.parameters()]
        """,
    ),
    "a subgraph": (
        1,
        """
        from torch.utils.checkpoint import checkpoint
        fn = lambda x: checkpoint(torch.sin, x, use_reentrant=False)
        """,
    ),
}


@pytest.mark.parametrize("backend", ["eager", "aot_eager"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_restart_traces_nothing(project, name, backend):
    count, text = PROGRAMS[name]
    project.write(program=text)
    assert project.start(backend) == (0, count, 0), guardjit.report()
    project.engine = ENGINES[1]
    guardjit.disable()
    loaded, *others = project.start(backend)
    assert 0 < loaded <= count and others == [0, 0], guardjit.report()
    assert not counters["stats"]["calls_captured"] and not guardjit.report().recompiles


def test_a_graph_is_saved_where_pytorchs_own_cache_lacks_it(project):
    project.write(program=PROGRAMS["training"][1])
    with fresh_cache():
        assert project.start("aot_eager") == (0, 1, 0)
    assert project.start("aot_eager") == (1, 0, 0)


NET = {
    "helpers": """
        class Kind(enum.Enum):
            PLAIN = 1
            GATED = 2
        Pair = collections.namedtuple("Pair", "first second")
        @dataclasses.dataclass
        class Config:
            bias: float = 1.0
            kind: Kind = Kind.PLAIN
        SCALE = 2
        def shift(x, by=3):
            x = x * SCALE
            return x + by
        def unused(): return 0
        double = functools.partial(torch.mul, other=2)
        class Base(nn.Module):
            def finish(self, x): return x - 1
            def spare(self): return 4
        class Other(nn.Module):
            def finish(self, x): return x - 100
        """,
    "program": """
        import helpers
        from torch import sin as wave
        class Net(helpers.Base):
            def __init__(self):
                super().__init__()
                self.config, self.gain, self.pair = helpers.Config(), 7, helpers.Pair(1, 9)
                self.weight = nn.Parameter(torch.ones(2))
            def forward(self, x):
                x = wave(helpers.double(helpers.shift(x))) * self.weight + self.gain
                x = x + self.config.bias * self.config.kind.value + self.pair.first
                return self.finish(x) + sum(kind.value for kind in helpers.Kind) + 5
        fn = Net()
        """,
}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *[("+ 5", "+ 6"), ("x + by", "x - by"), ("by=3", "by=4"), ("SCALE = 2", "SCALE = 3")],
        *[("sin as", "cos as"), ("(helpers.Base)", "(helpers.Other)"), ("x - 1\n", "x - 2\n")],
        *[("other=2", "other=3"), ("= 1.0", "= 2.0"), ("PLAIN = 1", "PLAIN = 5")],
        *[("GATED = 2", "GATED = 2\n    THIRD = 3"), ("first second", "second first")],
        ("fn = Net()", "fn = Net(); Net.gain = property(lambda self: 8)"),
        ("fn = Net()", "fn = Net(); Net.finish = lambda self, x: x"),
        ("fn = Net()", "fn = Net(); sum = max"),
        ("fn = Net()", "fn = Net().double()"),
    ],
)
def test_an_edit_that_changes_the_trace_is_a_miss(project, old, new):
    project.write(**NET)
    project.start()
    before = project.result
    project.edit(old, new)
    assert project.start() == (0, 1, 0)
    assert project.result != before


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("    x = x * SCALE", "    # A comment.\n\n    x = x * SCALE"),
        ("        x = x + self", "        # A comment.\n        x = x + self"),
        ("def unused(): return 0", "def unused():\n    return 1\nMORE = 2"),
        ("spare(self): return 4", "spare(self): return 5\n    def more(self): pass"),
        ("torch.ones(2)", "torch.rand(2)"),
    ],
)
def test_any_other_edit_is_not(project, old, new):
    project.write(**NET)
    project.start()
    project.edit(old, new)
    project.root = project.root.rename(project.root.with_name("moved"))
    assert project.start() == (1, 0, 0), guardjit.report()


def test_the_report_says_what_differs(project):
    project.write(**NET)
    project.start()
    project.edit("SCALE = 2", "SCALE = 3")
    project.start()
    assert "helpers.SCALE: 2 -> 3" in str(guardjit.report())
    project.edit("x + by", "x - by")
    project.start()
    assert "helpers.shift: shift #" in str(guardjit.report())
    project.start()
    assert "1 entry (1 loaded)" in str(guardjit.report())


@pytest.mark.parametrize(
    "change",
    [
        lambda: torch._dynamo.config.patch(specialize_int=True),
        lambda: torch._inductor.config.patch(max_autotune=True),
        lambda: torch.backends.mkldnn.flags(enabled=False),
        lambda: torch.autocast("cpu"),
    ],
)
def test_a_setting_is_a_miss(project, change):
    project.write(program="fn = lambda x: x @ torch.eye(2)")
    project.start()
    with change():
        assert project.start() == (0, 1, 0)
    assert project.start() == (1, 0, 0)


def test_another_backend_or_option_is_a_miss(project):
    project.write(program="fn = lambda x: x + 1")
    for options in ({}, {"backend": "aot_eager"}, {"dynamic": True}, {"fullgraph": True}):
        assert project.start(**options) == (0, 1, 0)


def test_two_classes_that_become_one_are_a_miss(project):
    project.write(
        program="""
        def make():
            class Tag: pass
            return Tag
        a, b = make()(), make()()
        fn = lambda x: x + (type(a) is type(b))
        """
    )
    project.start()
    project.edit("a, b = make()(), make()()", "a = make()(); b = type(a)()")
    assert project.start()[0] == 0


@pytest.mark.parametrize(
    ("ask", "old", "new"),
    [
        ("isinstance(thing, Shape)", "Shape.register(Thing)", "pass"),
        ("isinstance(thing, collections.abc.Sized)", "__len__", "size"),
        ("isinstance(thing, collections.abc.Iterable)", "__len__", "__iter__"),
        ("sum(planet.mass for planet in Planet)", "number * 2", "number * 3"),
        ("len(dataclasses.fields(Options))", "a: int = 1", "a: int = 1; b: int = 2"),
        ("Options().a", "a: int = 1", "a: int = 2"),
        ("len(Options.__annotations__)", "a: int = 1", "a: int = 1; b: int = 2"),
        ("len(inspect.signature(Thing.area).parameters)", "area(self)", "area(self, unit=1)"),
        ("len(Thing.area.__doc__)", "Old", "Newer"),
        ("len(type(thing).__mro__)", "Thing:", "Thing(Options):"),
        ("bool(PATTERN.pattern == 'a+')", "'a+')\nfn", "'b+')\nfn"),
    ],
)
def test_what_cannot_change_in_a_process_can_between_two(project, ask, old, new):
    project.write(
        program=f"""
        import abc, inspect, re
        class Shape(abc.ABC): pass
        @dataclasses.dataclass
        class Options:
            a: int = 1
        class Thing:
            def __len__(self): return 1
            def area(self): "Old"
        Shape.register(Thing)
        class Planet(enum.Enum):
            EARTH = 1
            def __init__(self, number): self.mass = number * 2
        thing, PATTERN = Thing(), re.compile('a+')
        fn = lambda x: x + {ask}
        """
    )
    project.start()
    before = project.result
    project.edit(old, new)
    project.start()
    assert project.result != before


def test_a_loaded_entry_follows_changes_as_a_fresh_one_does(project):
    project.write(**NET)
    project.start("aot_eager")
    project.start("aot_eager")
    net, x, before = project.program.fn, torch.ones(2), guardjit.stats()["direct_calls"]
    for _ in range(100):
        project.compiled(x)
    assert guardjit.stats()["direct_calls"] == before + 100
    for change in (
        lambda: setattr(project.program.helpers, "SCALE", 4),
        lambda: setattr(type(net), "finish", lambda self, x: x),
        lambda: setattr(net.config, "kind", project.program.helpers.Kind.GATED),
    ):
        change()
        torch.testing.assert_close(project.compiled(x), net(x))


def test_what_was_learned_to_change_is_kept(project):
    project.write(program="fn = lambda x: x * 2\ndef run(f): return [f(X.repeat(n)) for n in [1]]")
    project.start()
    project.edit("in [1]]", "in [1, 2, 3, 4]]")
    assert project.start() == (1, 1, 0)


def test_a_resume_function_that_was_loaded_can_be_traced_again(project):
    project.write(program=PROGRAMS["breaks"][1])
    project.start()
    project.edit("f(X)", "f(X), f(-X.abs() * 9), f(X.double())")
    assert project.start()[0] == 3


def test_a_break_inside_a_callee_resumes_that_callee(project):
    project.write(
        helpers="K = 3\ndef g(x):\n    x = x + 1; torch._dynamo.graph_break(); return x * K",
        program="import helpers\nK = 5\ndef fn(x):\n    x = helpers.g(x + 1); return x * K",
    )
    with torch._dynamo.config.patch(nested_graph_breaks=True):
        project.start(), project.start()


def test_one_file_serves_a_class_for_each_layer(project):
    project.write(
        program="""
        layers = [type("Layer", (), {"k": 2})() for _ in range(12)]
        fn = lambda x, layer: x * layer.k
        def run(f): return [f(X, layer) for layer in layers]
        """
    )
    assert project.start(fullgraph=True) == (11, 1, 0)
    assert project.start(fullgraph=True) == (12, 0, 0)


def test_a_traceback_has_the_lines_of_the_edited_file(project):
    project.write(
        program="""
        @torch.compiler.disable
        def check(x): assert x.sum() < 5
        def fn(x):
            x = x + 1
            check(x)
            return x
        """
    )
    project.start()
    project.edit("def fn(x):", "# One.\ndef fn(x):\n    # Two.\n")
    assert project.start()[1] == 0
    with pytest.raises(AssertionError) as raised:
        project.compiled(torch.full((2,), 9.0))
    assert [f.line for f in traceback.extract_tb(raised.tb) if f.name == "fn"] == ["check(x)"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("fn = lambda x: x + (id(nn) > 0)", "it calls id()"),
        (
            "from importlib.metadata import version\nfn = lambda x: x + len(version('torch'))",
            "it asks importlib",
        ),
        (
            "g = torch.compiler.allow_in_graph(lambda x: x + 1)\nfn = lambda x: g(x)",
            "its graph has a use of <lambda>",
        ),
        (
            "g = torch.compiler.assume_constant_result(lambda: 1)\nfn = lambda x: x + g()",
            "it ran a function at compile time",
        ),
        (
            "w = torch.ones(2); torch._dynamo.mark_static_address(w, guard=True)\n"
            "fn = lambda x: x + w",
            "its graph has a tensor or a module of its own",
        ),
    ],
)
def test_what_cannot_be_saved_runs_and_is_reported(project, text, cause):
    project.write(program=text)
    assert project.start("aot_eager") == (0, 0, 1)
    assert f"not saved: {cause}" in str(guardjit.report())
    assert project.files() == []


def test_an_unknown_backend_is_not_saved(project):
    project.write(program="fn = lambda x: x + 1")
    assert project.start(lambda graph, _: graph) == (0, 0, 1)
    (cause,) = guardjit.report().to_dict()["functions"][0]["unsaved"]
    assert cause.startswith("its backend")


def test_neither_saving_nor_loading_keeps_an_input_alive(project):
    project.write(
        program="""
        import gc, weakref
        fn = lambda x: x + 1
        def run(f):
            gc.disable()
            life = weakref.ref(x := X.clone())
            f(x)
            del x
            gc.enable()
            return life() is None
        """
    )
    assert [project.start(), project.start()] == [(0, 1, 0), (1, 0, 0)]


def test_neither_weights_nor_inputs_are_saved(project):
    project.write(
        program="""
        fn = nn.Linear(64, 64)
        nn.init.constant_(fn.weight, 1.2345)
        def run(f): return f(torch.full((64,), 1.2345)).sum().round()
        """
    )
    assert project.start("aot_eager") == (0, 1, 0)
    secret = torch.full((2,), 1.2345).numpy().tobytes()
    assert not any(secret in file.read_bytes() for file in project.files())


@pytest.mark.parametrize("first_seed", [0, 6])
def test_generated_changes_between_runs_agree_with_eager(first_seed):
    cases, loaded = zip(
        *map(restart_generator.check, range(first_seed, first_seed + 6)), strict=True
    )
    assert sum(cases) > 30 and any(loaded)


def test_another_process_needs_no_compiler_and_no_other_cache(project, tmp_path):
    project.write(
        program="""
        import json, guardjit
        torch.manual_seed(0)
        net = nn.Sequential(nn.Linear(2, 4), nn.GELU())
        guardjit.enable()
        compiled = torch.compile(net)
        for x in (X, X):
            pair = [torch.autograd.grad(f(x).sum(), net[0].weight) for f in (compiled, net)]
            torch.testing.assert_close(*pair)
        print(json.dumps(guardjit.stats()))
        """
    )

    def start(**more):
        command = [sys.executable, project.root / "program.py"]
        done = subprocess.run(command, env=os.environ | more, capture_output=True, text=True)
        # A build of PyTorch for CUDA says so if it finds no GPU.
        complaints = [line for line in done.stderr.splitlines() if "No CUDA runtime" not in line]
        assert (done.returncode, complaints) == (0, [])
        return json.loads(done.stdout)

    assert start(PYTHONHASHSEED="1")["saved_entries"] == 1
    empty = {"TORCHINDUCTOR_CACHE_DIR": str(tmp_path / "empty"), "PATH": ""}
    stats = start(PYTHONHASHSEED="2", **empty)
    assert (stats["loaded_entries"], stats["saved_entries"], stats["direct_calls"] > 0) == (
        1,
        0,
        True,
    )
