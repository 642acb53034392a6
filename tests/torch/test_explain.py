"""explain() and report(): what they say is checked against what the calls then do."""

import enum
import functools
import gc
import html
import json
import weakref

import pytest
import torch
import transformers
from stale_support import since
from torch import nn

import guardjit
from guardjit._compat.support import TORCH
from guardjit._explain import history


def lines(explanation):
    return sorted(explanation.causes)


def function_report(name):
    (found,) = [f for f in guardjit.report().to_dict()["functions"] if f["name"] == name]
    return found


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4, 4)
        self.drop = nn.Dropout(0.5)
        self.scale = 2

    def forward(self, x):
        return self.drop(self.linear(x)) * self.scale


class Net(nn.Module):
    def __init__(self, depth=3):
        super().__init__()
        self.layers = nn.ModuleList(Block() for _ in range(depth))

    def forward(self, x, mode="sum"):
        for layer in self.layers:
            x = layer(x)
        return x.sum() if mode == "sum" else x.mean()


def test_four_changes_at_once_are_all_named(compiler, counter):
    net = Net()
    compiled = compiler(net, backend=counter)
    compiled(torch.ones(2, 4))
    assert guardjit.explain(compiled, torch.ones(2, 4)).hit

    net.eval()
    net.layers[1].scale = 3
    explanation = guardjit.explain(compiled, torch.ones(5, 4), mode="mean")
    expected = [
        "mode: 'sum' -> 'mean'",
        "self.layers[*].drop.training: True -> False, 3 places",
        "self.layers[1].scale: 2 -> 3",
        "x: size[0] 2 -> 5",
    ]
    assert not explanation.hit and lines(explanation) == expected
    assert counter.frame_count == 1
    assert "* self.scale" in str(explanation)
    assert explanation.to_dict()["call_site"]["file"] == __file__

    compiled(torch.ones(5, 4), mode="mean")
    text = str(guardjit.report())
    assert all(cause in text for cause in expected) and "test_explain.py" in text


def test_each_tensor_property_is_named(compiler):
    compiled = compiler(lambda x: x * 2, backend="eager")
    compiled(torch.ones(2, 3))
    cases = [
        (
            torch.ones(4, 5, dtype=torch.float64, requires_grad=True),
            [
                "dtype float32 -> float64",
                "requires_grad False -> True",
                "size[0] 2 -> 4",
                "size[1] 3 -> 5",
            ],
        ),
        (torch.ones(3, 2).t(), ["stride [3, 1] -> [1, 2]"]),
        (torch.ones(2, dtype=torch.int8), ["dtype float32 -> int8", "rank 2 -> 1"]),
        (torch.ones(2, 3, device="meta"), ["device cpu -> meta"]),
        (nn.Parameter(torch.ones(2, 3)), ["type Tensor -> Parameter"]),
        (None, ["type Tensor -> NoneType"]),
    ]
    for x, changes in cases:
        assert lines(guardjit.explain(compiled, x)) == [f"x: {change}" for change in changes]


class Colour(enum.Enum):
    RED = 1
    BLUE = 2


@pytest.mark.parametrize(
    ("before", "after", "causes"),
    [
        (1.5, 2.5, ["v: 1.5 -> 2.5"]),
        (True, False, ["v: True -> False"]),
        (None, 3, ["v: None -> 3"]),
        (
            Colour.RED,
            Colour.BLUE,
            ["v._name_: 'RED' -> 'BLUE'"] * (TORCH >= (2, 12)) + ["v: Colour.RED -> Colour.BLUE"],
        ),
        ([1, 2, 3], [1, 5], ["v: length 3 -> 2", "v[1]: 2 -> 5"]),
        ([1, 2], (1, 5), ["v: type list -> tuple"]),
        ({"a": 1}, {"a": "<b>"}, ["v['a']: 1 -> '<b>'"]),
        (torch.float32, torch.int8, ["v: torch.float32 -> torch.int8"]),
    ],
)
def test_values(compiler, before, after, causes):
    def f(x, v):
        parts = list(v.values()) if isinstance(v, dict) else v if isinstance(v, list) else [v]
        return x + sum(len(str(part)) for part in parts)

    compiled = compiler(f, backend="eager", dynamic=False, fullgraph=True)
    compiled(torch.ones(2), before)
    assert lines(guardjit.explain(compiled, torch.ones(2), after)) == causes


def test_what_lies_below_a_failure_is_not_listed(compiler):
    net = Net()
    compiled = compiler(net, backend="eager")
    compiled(torch.ones(2, 4))
    net.layers[0].linear = nn.Identity()
    del net.layers[1].scale
    net.layers[2].linear.register_forward_hook(lambda *_: None)
    assert lines(guardjit.explain(compiled, torch.ones(2, 4))) == [
        "self.layers[0].linear: type Linear -> Identity",
        "self.layers[1].scale: present -> absent",
        "self.layers[2].linear._forward_hooks: length 0 -> 1",
    ]


def test_a_guard_on_many_tensors_hides_none_of_them(compiler):
    net = Net()
    compiled = compiler(net, backend="eager", dynamic=False)
    # The second entry checks first what failed in the first, and with that every tensor's identity.
    compiled(torch.ones(2, 4))
    compiled(torch.ones(3, 4), "mean")
    net.layers[2].linear.bias.requires_grad_(False)
    explanation = guardjit.explain(compiled, torch.ones(4), "mean")
    assert explanation.to_dict()["entry"] == "0/1"
    assert lines(explanation) == [
        "self.layers[2].linear.bias: requires_grad True -> False",
        "x: rank 2 -> 1",
    ]


def test_shape_guards_show_their_values_and_line(compiler):
    def f(x):
        if x.size(0) % 4 == 0:
            return x + 1
        return x

    compiled = compiler(f, backend="eager", dynamic=True)
    compiled(torch.ones(8))
    explanation = guardjit.explain(compiled, torch.ones(7))
    (cause,) = explanation.to_dict()["causes"]
    assert cause["actual"] == "x.size(0) = 7" and "% 4" in cause["source"]
    assert cause["guard_line"]["line"] == f.__code__.co_firstlineno + 1


def test_aliasing(compiler):
    compiled = compiler(lambda a, b: a + b, backend="eager")
    x = torch.ones(2)
    compiled(x, torch.ones(2))
    (cause,) = guardjit.explain(compiled, x, x).causes
    assert "same object" in cause


@pytest.mark.parametrize(
    ("context", "causes"),
    [
        (torch.no_grad, ["grad_mode: True -> False"]),
        (torch.inference_mode, ["grad_mode: True -> False", "inference_mode: False -> True"]),
        (lambda: torch.autocast("cpu"), ["autocast(cpu).enabled: False -> True"]),
    ],
)
def test_settings_are_named(compiler, context, causes):
    compiled, x = compiler(Net(), backend="eager"), torch.ones(2, 4)
    compiled(x)
    with context():
        assert lines(guardjit.explain(compiled, x)) == causes
        compiled(x)
    assert all(cause in str(guardjit.report()) for cause in causes)


def test_explain_runs_nothing_and_counts_as_no_call(compiler, counter):
    calls = []

    def f(x):
        calls.append(1)
        return x + 1

    compiled = compiler(f, backend=counter)
    first = guardjit.explain(compiled, torch.ones(2))
    assert not first.hit and not first.causes and counter.frame_count == 0
    compiled(torch.ones(2))
    for size in (2, 3):
        guardjit.explain(compiled, torch.ones(size))
    found = function_report("f")
    assert (len(calls), found["hits"], found["misses"]) == (1, 0, 1)


def test_no_code_of_the_user_runs_past_a_failure(compiler):
    ran = []

    class Lazy:
        @functools.cached_property
        def cached(self):
            return ran.append("cached") or 3

        def __getattr__(self, name):
            if not torch.compiler.is_compiling():
                ran.append(name)
            raise AttributeError(name)

        def __repr__(self):
            return ran.append("repr") or ""

    def f(x, mode, lazy, extra):
        if mode == "a":
            return x * lazy.cached * lazy.stored + hasattr(lazy, "other") + (extra is None)
        return x + 1

    compiled, first = compiler(f, backend="eager"), Lazy()
    first.cached = first.stored = 2
    compiled(torch.ones(2), "a", first, None)
    ran.clear()
    assert not guardjit.explain(compiled, torch.ones(2), "b", Lazy(), [Lazy()]).hit
    assert ran == []


def test_a_frame_that_dynamo_has_given_up_on(compiler, counter):
    def f(x, mode):
        if mode == "a":
            return x * 2
        for _ in range(2):
            torch._dynamo.graph_break()
        return x

    compiled = compiler(f, backend=counter)
    compiled(torch.ones(2), "a")
    compiled(torch.ones(2), "b")
    assert "runs eagerly from now on" in str(guardjit.explain(compiled, torch.ones(2), "b"))
    would_hit = guardjit.explain(compiled, torch.ones(2), "a").hit
    compiled(torch.ones(2), "a")
    assert function_report("f")["hits"] == would_hit and "runs eagerly" in str(guardjit.report())


def test_an_entry_for_another_type_is_not_the_nearest(compiler):
    compiled = compiler(lambda x: x + 1, backend="eager")
    compiled(torch.ones(2))
    compiled(nn.Parameter(torch.ones(2)))
    explanation = guardjit.explain(compiled, torch.ones(2).double())
    assert explanation.causes == ["x: dtype float32 -> float64"]


def test_keys_that_come_and_go_are_named(compiler):
    compiled = compiler(lambda x, **more: x + sum(more.values()), backend="eager")
    compiled(torch.ones(2), mask=1)
    for more in ({"past": 1}, {"past": 1, "mask": 1}):
        expected = ["more['mask']: present -> absent"] * ("mask" not in more)
        expected.append("more['past']: absent -> present")
        assert lines(guardjit.explain(compiled, torch.ones(2), **more)) == expected


def test_another_kind_of_callable(compiler):
    compiled, scale = compiler(lambda x, g: g(x), backend="eager"), 2
    compiled(torch.ones(2), lambda x: x * scale)
    explanation = guardjit.explain(compiled, torch.ones(2), functools.partial(torch.mul, other=2))
    assert explanation.causes == ["g: type function -> functools.partial"]


def test_long_values_are_shown_where_they_differ(compiler):
    compiled = compiler(lambda x, text: x + (text == ""), backend="eager")
    compiled(torch.ones(2), "a" * 500 + "b")
    (cause,) = guardjit.explain(compiled, torch.ones(2), "a" * 500 + "c").causes
    assert "ab' -> ...a" in cause and cause.endswith("ac'")


def test_explain_follows_every_way_to_compile(compiler):
    x = torch.ones(2, 4)

    class Owner:
        @compiler(backend="eager")
        def method(self, x, *rest, scale=2, **more):
            return x * scale

    in_place = Block()
    in_place._compiled_call_impl = compiler(in_place._call_impl, backend="eager")
    builtin = compiler(nn.Sequential(nn.Linear(4, 4)), backend="eager")
    decorated = compiler(torch.no_grad()(lambda x: x + 1), backend="eager")
    for compiled in (Owner().method, in_place, builtin, decorated):
        assert not guardjit.explain(compiled, x).hit
        compiled(x)
        assert guardjit.explain(compiled, x).hit
        assert guardjit.explain(compiled, x.double()).causes[0].endswith("float32 -> float64")
    with pytest.raises(TypeError, match="not a Block"):
        guardjit.explain(Block(), x)
    with pytest.raises(TypeError, match="the arguments do not fit"):
        guardjit.explain(in_place)


def test_explain_on_stock_entries_gives_their_reason():
    compiled = torch.compile(lambda x: x + 1, backend="eager")
    compiled(torch.ones(2))
    assert guardjit.explain(compiled, torch.ones(2)).hit
    explanation = guardjit.explain(compiled, torch.ones(3))
    assert "size mismatch" in explanation.causes[0] and explanation.to_dict()["only_logged_reason"]


def test_another_backend_is_a_cause(compiler):
    f = lambda x: x + 1
    compiler(f, backend="eager")(torch.ones(2))
    (cause,) = guardjit.explain(compiler(f, backend="aot_eager"), torch.ones(2)).causes
    assert cause.startswith("backend: ") and "aot_eager" in cause


def test_frames_after_a_graph_break_are_unchecked(compiler):
    def f(x):
        x = x + 1
        torch._dynamo.graph_break()
        return x * 2

    compiled = compiler(f, backend="eager")
    for _ in range(3):
        compiled(torch.ones(2))
    explanation = guardjit.explain(compiled, torch.ones(2))
    assert explanation.hit
    assert explanation.unchecked == [f"f, after the break at line {f.__code__.co_firstlineno + 2}"]
    assert [f["hits"] for f in guardjit.report().to_dict()["functions"]] == [2, 2]


def test_the_entry_that_is_hit_is_the_one_that_runs(compiler):
    ran = []

    def backend(graph, _):
        number = len(graphs := backend.graphs)
        graphs.append(graph)
        return lambda *inputs: (ran.append(number), graph(*inputs))[1]

    backend.graphs = []
    compiled = compiler(lambda x: x + 1, backend=backend)
    for size in (2, 3, 2, 4, 2):
        explanation = guardjit.explain(compiled, torch.ones(size))
        compiled(torch.ones(size))
        assert not explanation.hit or explanation.to_dict()["entry"] == f"0/{ran[-1]}"
    assert len(backend.graphs) == 2


@pytest.mark.parametrize("checks_twice", [False, True])
def test_counts(compiler, checks_twice, request):
    if checks_twice:
        request.getfixturevalue("cross_check")

    def f(x, name):
        return x + ord(name)

    compiled = compiler(f, backend="eager")
    with torch._dynamo.config.patch(recompile_limit=3):
        for name in "aabcabc" + "ddeabdfc":
            compiled(torch.ones(2), name)
    found = function_report("f")
    counts = [found[key] for key in ("entries", "hits", "misses", "eager_calls")]
    assert counts == [3, 7, 8, 5]
    assert [c["outcome"] for c in found["compiles"]] == ["compiled"] * 3 + ["limit_hit"]
    assert all(c["seconds"] > 0 for c in found["compiles"])

    torch._dynamo.reset()
    assert not guardjit.report().to_dict()["functions"]


def test_a_compile_can_name_an_earlier_one_with_its_graph(compiler, monkeypatch):
    def note_entry(entry, name, shape_env, *_, original=history.note_entry, **__):
        original(entry, name, shape_env, same_graph_as="0/0" if name == "0/1" else None)

    def f(x, name):
        return x + len(name)

    monkeypatch.setattr(history, "note_entry", note_entry)
    for name in "a", "b", "cc":
        compiler(f, backend="eager")(torch.ones(2), name)
    found = function_report("f")
    assert [c["same_graph_as"] for c in found["compiles"]] == [None, "0/0", None]
    assert found["same_graph_seconds"] == found["compiles"][1]["seconds"]


def test_json_keeps_every_field_of_its_version(compiler):
    compiled = compiler(lambda x: x + 1, backend="eager")
    compiled(torch.ones(2))
    compiled(torch.ones(3))
    report = guardjit.report().to_dict()
    (function,), (ranked,) = report["functions"], report["causes"]
    recompile = function["compiles"][1]
    explanation = recompile["explanation"]
    cause = "text source kind property expected actual places values_vary guard_line hint fix"
    assert report["version"] == 1
    for found, fields in [
        (report, "compiles recompiles seconds seconds_lost processes skipped"),
        (function, "name file line entries hits misses recompiles hit_limit eager_calls"),
        (function, "seconds seconds_lost processes costliest_guards"),
        (recompile, "id outcome is_recompile start seconds failure"),
        (explanation, "function hit entry others call_site unchecked only_logged_reason"),
        (explanation["causes"][0], cause),
        (ranked, f"{cause} values function compiles processes seconds_lost only_logged_reason"),
    ]:
        assert set(fields.split()) <= set(found)


@since(13, "Dynamo cannot trace such a key")
def test_the_costliest_guard_is_the_slow_one(compiler):
    def f(x, number, names):
        return x * number + ("a" in names)

    class Name(str):
        def __hash__(self):
            return hash("a")

        def __eq__(self, other):
            return sum(range(20_000)) < 0

    compiled = compiler(f, backend="eager")
    compiled(torch.ones(2), 2, {Name("b"): 1})
    worst, *rest = function_report("f")["costliest_guards"]
    assert "names" in worst["guard"] and worst["nanoseconds"] > max(r["nanoseconds"] for r in rest)


def test_the_history_keeps_no_user_object(compiler):
    net = Net()
    compiled = compiler(net, backend="eager")
    inputs = [torch.ones(2, 4), torch.ones(3, 4, requires_grad=True)]
    for x in inputs:
        compiled(x)
    kept = guardjit.explain(compiled, x, "mean"), guardjit.report()
    watched = [weakref.ref(each) for each in (net, net.layers[0].linear.weight, *inputs)]
    del net, compiled, inputs, x
    gc.collect()
    assert [ref() for ref in watched] == [None] * 4
    assert not kept[0].hit and guardjit.report().recompiles == 1


def test_every_form_keeps_text_as_text(compiler):
    compiled = compiler(lambda x, tag: x + (tag == "a"), backend="eager")
    compiled(torch.ones(2), "a")
    tag = "<img src=x>\x1b[2J" + "\N{SNOWMAN}" * 300
    explanation = guardjit.explain(compiled, torch.ones(2), tag)
    compiled(torch.ones(2), tag)
    for result in (explanation, guardjit.report()):
        assert json.loads(result.to_json()) == result.to_dict()
        assert "<img src=x>" in str(result) and "\x1b" not in str(result)
        for page in (result._repr_html_(), result.to_html()):
            assert tag[:11] in html.unescape(page) and "<img" not in page


def toy_llama(layers):
    config = transformers.LlamaConfig(
        hidden_size=16,
        intermediate_size=32,
        num_attention_heads=2,
        num_hidden_layers=layers,
        vocab_size=64,
    )
    return transformers.LlamaForCausalLM(config).eval()


@since(13, "equal graphs are compiled again")
def test_llama_layer_by_layer_blames_the_layer_index(compiler):
    model = toy_llama(12)
    for layer in model.model.layers:
        layer.forward = compiler(layer.forward, backend="eager")
    with torch.no_grad():
        model(torch.tensor([[1, 2, 3]]), use_cache=True)
    text = str(guardjit.report())
    assert "self.self_attn.layer_idx: 0 -> 1  (1 recompile to the same graph" in text
    assert function_report("LlamaDecoderLayer.forward")["eager_calls"] == 0
    assert "test_explain.py" in text and len(text.splitlines()) <= 40


def test_generate_fits_a_screen(compiler, counter):
    model = toy_llama(2)
    model.forward = compiler(model.forward, backend=counter)
    model.generate(torch.tensor([[1, 2, 3]]), max_new_tokens=6, min_new_tokens=6, pad_token_id=0)
    found = function_report("LlamaForCausalLM.forward via wrapper")
    assert found["hits"] + found["misses"] == 6 and found["misses"] == counter.frame_count
    text = str(guardjit.report())
    assert "size[1] 3 -> 1" in text and "test_explain.py" in text and len(text.splitlines()) <= 40
