"""A value that only picks an item costs two traces, and is pinned as soon as it does more."""

import collections

import key_generator
import pytest
import torch
import transformers
from stale_support import frames_compiled, show
from torch import nn

import guardjit

COUNT = 12
X = torch.tensor([1.0, -2.0])


class State:
    """Containers with an item for each number, under each kind of key."""

    def __init__(self):
        def tensors():
            return [torch.full((2,), float(n)) for n in range(COUNT + 1)]

        numbers = range(COUNT + 1)
        self.row, self.frozen = tensors(), tuple(tensors())
        self.by_number = dict(zip(numbers, tensors(), strict=True))
        self.by_name = {f"n{n}": t for n, t in enumerate(tensors())}
        self.by_pair = {
            (n, part): t + len(part) for part in ("k", "vv") for n, t in enumerate(tensors())
        }
        self.ordered = collections.OrderedDict((f"n{n}", t) for n, t in enumerate(tensors()))
        self.counts = collections.defaultdict(int, {f"n{n}": t for n, t in enumerate(tensors())})
        self.seen, self.log = {}, []

    def __getitem__(self, key):
        return self.by_name[key]

    def __setitem__(self, key, value):
        self.seen[key] = value

    def __contains__(self, key):
        return key in self.by_name


torch.manual_seed(0)
HEADS = nn.ModuleDict({f"n{n}": nn.Linear(2, 2) for n in range(COUNT)})
STACK = nn.ModuleList(nn.Linear(2, 2) for _ in range(COUNT))

PICKS = [
    "x + s.row[$i]",
    "x + s.row[-1 - $i]",
    "x + s.row[($i + 5) % 7]",
    "x + s.frozen[$i]",
    "x + s.by_number[$i]",
    "x + s.by_name[$name]",
    "x + s.by_name.get($name)",
    "x + s.seen.get($name, 3)",
    "x + s.ordered[$name]",
    "x + s.counts[$name]",
    "x + s.by_pair[$pair]",
    "x + s.by_pair[$i, 'k'] * s.by_pair[$i, 'vv']",
    "x + s.by_name[f'n{$i}']",
    "x + s.by_name[f'n{$i:d}']",
    "x + s.by_name['n' + str($i)]",
    "x + s.by_name['n%d' % $i]",
    "x + s.by_name['n{}'.format($i)]",
    "x + s[$name]",
    "x + ($name in s) + ($name not in s.seen)",
    "x + 1, s.by_name[$name]",
    "x + s.row[$i] if $i < len(s.row) else x",
    "HEADS[$name](x)",
    "STACK[$i](x)",
    "STACK[-1 - $i](x)",
    "s.row[$i].add_(x)",
    "s.row[$i] = x + 1",
    "s.seen[$name] = x + 1",
    "s.seen[$name + '.out'] = x + 1",
    "s.seen[$pair] = []; s.seen[$pair].append(x + 1); x = s.seen[$pair][0]; s.seen[$pair] = x",
    "s[$name] = x + 1",
    "s.counts[$name] += x",
    "s.ordered[$name] = x + 1",
    "x + s.seen.setdefault($name, x * 2)",
    "s.by_pair[$i, 'k'] = x + 1; x = s.by_pair[$i, 'vv'] * s.by_pair[$i, 'k']",
    "s.row[$i] = x + 1; x = s.row[$i + 1] * 2",
    "\n    while len(s.log) <= $i: s.log.append(x + 1)\n    x = s.log[$i] * 2",
]
HOLDERS = {
    "argument": {"$i": "i", "$name": "name", "$pair": "pair"},
    "attribute": {"$i": "layer.i", "$name": "layer.name", "$pair": "layer.pair"},
}


def define(body, holder="argument"):
    for blank, text in HOLDERS[holder].items():
        body = body.replace(blank, text)
    is_statement = " = " in body or "+=" in body
    lines = f"{body}\n    return x" if is_statement else f"return {body}"
    exec(f"def program(x, s, layer, i, name, pair):\n    {lines}", globals())
    return globals()["program"]


def run(function, numbers):
    state, results = State(), []
    for n in numbers:
        layer = nn.Module()
        layer.i, layer.name, layer.pair = n, f"n{n}", (n, "k")
        results.append(show(function(X, state, layer, n, layer.name, layer.pair)))
    return results, show(vars(state))


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("body", PICKS)
@torch.no_grad()
def test_any_number_of_keys_cost_two_traces(body, holder, cross_check):
    program = define(body, holder)
    compiled = guardjit.compile(program, backend="eager", fullgraph=True)
    assert run(compiled, range(COUNT)) == run(program, range(COUNT))
    assert frames_compiled() == 2
    assert guardjit.stats()["fallback_guards"] == 0


@pytest.mark.parametrize(
    "body",
    [
        "x + s.by_name[name] if name != 'n4' else x",
        "x + s.by_name[name] * len(name)",
        "x + s.by_name[f'n{i}'] * (f'n{i}' == 'n4')",
        "s.by_name[name] = x + 1; x = s.by_name['n4'] * 2",
        "s.by_name['n4'] = x + 1; x = s.by_name[name] * 2",
        "s.seen[name] = x + 1; x = x + len(s.seen)",
        "s.seen[name] = x + 1; x = x + sum(s.seen.values())",
        "s.row[i] = x + 1; x = s.row[-9] * 2",
        "s.row[i] = x + 1; x = s.row[-1 - i * 2] * 2",
        "s.by_number[i] = x + 1; x = s.by_number[8 - i] * 2",
        "s.row[i].add_(1); x = s.row[8 - i] * 2",
        "x + (s.row[i] is s.row[8 - i])",
        "x + s.counts[f'n{i * 4}']",
        "x + s.by_number.get(i * 3, 100)",
        "s.log.append(x + i); x = s.log[i] + s.log[-1] + sum(s.log)",
    ],
)
def test_a_key_that_does_more_gives_what_eager_does(body, compiler):
    program = define(body)
    numbers = [0, 1, 2, 3, 4, 5, 6, 4, 2]
    with torch._dynamo.config.patch(recompile_limit=len(numbers)):
        compiled = compiler(program, backend="aot_eager", fullgraph=True)
        assert run(compiled, numbers) == run(program, numbers)


def warm(compiled, *calls):
    for args in calls * 3:
        compiled(*args)
    guardjit.wait()
    for _ in range(200):
        compiled(*calls[-1])


@pytest.mark.parametrize("key", [7, -8, 2**70, -(2**70), "a", None, 1.0, [1]])
def test_a_key_that_picks_nothing_raises(key, compiler):
    row = [X + n for n in range(7)]
    compiled = compiler(lambda i: row[i] + 1, backend="eager")
    warm(compiled, (1,), (2,))
    with pytest.raises((IndexError, TypeError)):
        compiled(key)


def test_keys_of_two_types_that_are_equal_pick_one_item(compiler):
    table = {0: X, True: X * 2, 2.0: X * 3, 3: X * 4, -1: X * 5}
    compiled = compiler(lambda k: table.get(k, X) + 1, backend="eager")
    for key in (0, 3, 1, 2, -1, -2, True, 3.0):
        assert torch.equal(compiled(key), table.get(key, X) + 1)


def test_a_fast_path_follows_the_key_and_the_item(compiler):
    layer, table = nn.Module(), {"a": X, "b": X * 2, "c": X * 3, "d": X.double()}
    compiled = compiler(lambda layer: table[layer.key] + 1, backend="eager")
    for change in (
        lambda: setattr(layer, "key", "a"),
        lambda: setattr(layer, "key", "b"),
        lambda: setattr(layer, "key", "c"),
        lambda: table.update(c=X * 9),
        lambda: setattr(layer, "key", "d"),
        lambda: table.update(d=torch.ones(3)),
    ):
        change()
        assert show(compiled(layer)) == show(table[layer.key] + 1)
        warm(compiled, (layer,))


def test_a_store_into_a_dict_that_becomes_attributes_is_seen(compiler):
    def program(table, name, box):
        table[name] = X + 1
        return box.gain * 2

    compiled, box = compiler(program, backend="eager"), key_generator.Box(X)
    warm(compiled, ({}, "a", box), ({}, "b", box))
    assert torch.equal(compiled(vars(box), "gain", box), (X + 1) * 2)


def test_a_dict_that_loses_keys_as_two_tensors_become_one(compiler):
    """Dynamo raises KeyError here, as it looks for the tensors that have become one."""
    compiled = compiler(lambda x, y, d: x + y + sum(d.copy().values()), backend="eager")
    assert torch.equal(compiled(X, X * 1, {"a": X * 1, "b": X * 1}), X * 4)
    assert torch.equal(compiled(X, X, {"c": X * 1}), X * 3)


def test_gradients_reach_the_module_that_was_picked(compiler):
    heads = nn.ModuleDict({name: nn.Linear(2, 2) for name in "abcd"})
    compiled = compiler(lambda name: heads[name](X).sum(), backend="aot_eager")
    for name in heads:
        heads.zero_grad()
        compiled(name).backward()
        assert [key for key, head in heads.items() if head.weight.grad is not None] == [name]
    assert frames_compiled() == 2


def test_an_explanation_names_the_key(compiler):
    table = {"a": X, "b": X * 2, "c": X.double()}
    compiled = compiler(lambda name: table[name] + 1, backend="eager")
    warm(compiled, ("a",), ("b",))
    assert "table[name]" in str(guardjit.explain(compiled, "c"))
    assert "'z'" in str(guardjit.explain(compiled, "z")).partition("table[name]")[2]


CACHES = {
    "dynamic": lambda config: transformers.DynamicCache(config=config),
    "growing": lambda config: transformers.DynamicCache(),
    "static": lambda config: transformers.StaticCache(config=config, max_cache_len=16),
}


@pytest.mark.parametrize("cache", CACHES)
@torch.no_grad()
def test_layers_that_are_compiled_one_by_one_share_their_traces(cache, compiler):
    config = transformers.LlamaConfig(
        vocab_size=64,
        hidden_size=16,
        intermediate_size=32,
        num_attention_heads=2,
        num_hidden_layers=10,
    )
    model = transformers.LlamaForCausalLM(config).eval()

    def generate():
        options = {"max_new_tokens": 5, "do_sample": False, "output_logits": True}
        kv = CACHES[cache](config)
        prompt = torch.arange(3, 8)[None]
        return model.generate(
            prompt, past_key_values=kv, return_dict_in_generate=True, **options
        ).logits

    expected = generate()
    for layer in model.model.layers:
        layer.forward = compiler(layer.forward, backend="eager", fullgraph=True)
    for _ in range(2):
        torch.testing.assert_close(generate(), expected)
    assert frames_compiled() <= 6


@pytest.mark.parametrize("first_seed", range(0, 30, 10))
def test_generated_programs_agree_with_eager(first_seed):
    assert sum(map(key_generator.check, range(first_seed, first_seed + 10))) > 80
