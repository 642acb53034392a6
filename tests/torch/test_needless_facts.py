"""Facts that a trace did not depend on are not guarded, and are again once they could show."""

import contextlib
import itertools
import operator
from collections import OrderedDict

import fact_generator
import pytest
import torch
from torch.nn import functional as F
from torch.utils._pytree import tree_leaves
from twins import NAMES, Twins, assert_alike, program

import guardjit
from guardjit._compat.support import TORCH
from guardjit._loose import operations

pytest_plugins = ["twins"]

X = torch.tensor([1.0, -2.0])

# The other keys of a dict.

DICTS = [{"b": 1}, {}, {"a": 1}, {"c": 1}, {"c": 1, "b": 1}, {"b": 1, "c": 1, "a": 1}, {True: 1}]


@pytest.mark.parametrize("kind", [dict, OrderedDict])
@pytest.mark.parametrize(
    "body",
    [
        "d['a'] = x + 1; d['b'] = x * 2; d['a'] = x - 1; None",
        "d[1] = x + 1; d['a', 2] = None; d[1] * 2, 1 in d, d.get(('a', 2), 5)",
        "d.update({'a': x + 1}, b=2); d.setdefault('b', 7)",
        "d['a'] = x + 2; d",
    ],
)
def test_a_write_serves_dicts_with_any_keys(twins, kind, body):
    both = twins(program("d, x", body), "eager")
    for items in DICTS:
        both.check(lambda items=items: (kind(items), X))
    assert both.traces == (len(DICTS) if kind is OrderedDict and TORCH < (2, 14) else 1)


def test_a_write_to_a_global_dict_keeps_its_other_items(twins):
    both = twins(program("x", "SEEN['a'] = x + 1; SEEN['b'] = 2; x"), "eager")
    for items in DICTS:
        NAMES["SEEN"] = dict(items)
        both.compiled(X)
        assert_alike(NAMES["SEEN"], {**items, "a": X + 1, "b": 2})
    assert both.traces == 1


def test_only_the_keys_that_are_read_are_guarded(twins):
    both = twins(program("d, x", "d['a'] = x + 1; d.setdefault('b', 2) + d.get('e', 3)"), "eager")
    for items in DICTS:
        both.check(lambda items=items: (dict(items), X))
    assert both.traces == 2


@pytest.mark.parametrize(
    "read",
    [
        *("len(d)", "list(d)", "bool(d)", "'b' in d", "d.get('c')", "d['b']", "{**d}"),
        *("d.copy()", "str(list(reversed(d)))", "d == {'a': 2, 'b': 1}", "d.pop('a', 0)"),
        *("d.pop('b', 0)", "d.popitem()", "d.clear()", "d.update(e)", "e | d", "set(d) == {'a'}"),
        *("d.__delitem__('b')", "1.0 in d", "torch.int8 in d", "x.size(0) in d"),
        "tree_map_with_path(lambda _, a, b: b, {'a': 0, 'b': 0}, d)",
        *("tree_map(max, {'a': 0, 'b': 0}, d)", "collections.defaultdict(int, z=1).__ror__(d)"),
    ],
)
@pytest.mark.parametrize("body", ["d['a'] = 2; x + 1, {}", "r = {}; d['a'] = 2; x + 1, r"])
def test_keys_that_are_read_after_all(read, body):
    both = Twins("enable", program("d, e, x", body.format(read)), "eager", dynamic=True)
    for items in [{"a": 1, "b": 1}, *DICTS, {torch.int8: 1}, {2: 1}]:
        both.check(lambda items=items: (dict(items), {"c": 3}, X))


@pytest.mark.skipif(TORCH < (2, 14), reason="Dynamo does not close a generator that is dropped")
def test_a_generator_that_uses_the_dict_as_it_is_closed(twins):
    def steps(d):
        try:
            yield 1
        finally:
            d["c"] = d.get("b", 0)

    def function(d, x):
        d["a"] = next(steps(d))
        return x + 1

    both = twins(function, "eager")
    for items in ({"b": 1}, {}, {"b": 2, "e": 1}):
        both.compiled(d := dict(items), X)
        assert d == {**items, "a": 1, "c": items.get("b", 0)}


def test_a_written_dict_that_is_also_another_input(twins):
    both = twins(program("d, e, x", "d['a'] = x + 1; e.get('a')"), "eager")
    both.check(lambda: ({}, {}, X))
    both.check(lambda: (*[{}] * 2, X))


def test_writes_by_item_and_by_attribute_keep_their_order(twins):
    class Box:
        def __repr__(self):
            return "box"

    def make(**attributes):
        vars(box := Box()).update(attributes)
        return vars(box), box, X

    both = twins(program("d, box, x", "d['a'] = 1; box.b = x + 1; d['c'] = 3; None"), "eager")
    both.check(lambda: make(c=0, b=0, a=0))
    both.check(make)


# `requires_grad` and the grad mode.

# The grad mode, and whether the input requires a gradient.
WITHOUT_GRADIENTS = [(False, False), (False, True), (True, False)]


def check_modes(both, modes, *shapes):
    for has_grad, requires_grad in modes:
        with torch.set_grad_enabled(has_grad):
            both.check(
                lambda flag=requires_grad: [
                    torch.rand(shape, requires_grad=flag) for shape in shapes or [(2, 4)]
                ]
            )


@pytest.mark.parametrize("backend", ["eager", "aot_eager", "inductor"])
def test_calls_that_record_no_gradient_share_an_entry(twins, backend, cross_check):
    both = twins(program("x", "y = F.relu(x[0]) * 2; y += 1; y @ x.T, x"), backend)
    check_modes(both, WITHOUT_GRADIENTS)
    assert both.traces == 1
    check_modes(both, [(True, True), *WITHOUT_GRADIENTS])
    assert both.traces == 2


def test_a_model_with_frozen_layers_under_no_grad(twins):
    model = torch.nn.Sequential(torch.nn.Linear(4, 4), torch.nn.GELU(), torch.nn.LayerNorm(4))
    both = twins(lambda x: model(x))
    for layer in model:
        check_modes(both, WITHOUT_GRADIENTS[:2])
        layer.requires_grad_(False)
    assert both.traces == 1


def test_a_function_that_turns_gradients_off_itself(twins):
    def function(x):
        with torch.no_grad():
            return x.abs() + 1

    both = twins(function)
    check_modes(both, [(True, True), (True, False)])
    assert both.traces == 1
    check_modes(both, WITHOUT_GRADIENTS)
    assert both.traces == 2


class Asks(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x + ctx.needs_input_grad[0]

    @staticmethod
    def backward(ctx, grad):
        return grad


@torch.library.custom_op("needless::asks", mutates_args=())
def asks(x: torch.Tensor) -> torch.Tensor:
    return x + x.requires_grad


asks.register_fake(torch.empty_like)
asks.register_autograd(lambda _, grad: grad)


@torch.compiler.allow_in_graph
def opaque(x):
    return x + torch.is_grad_enabled() + 2 * x.requires_grad


@torch.compiler.assume_constant_result
def grad_mode():
    return torch.is_grad_enabled()


def within(context, function, *arguments):
    with context:
        return function(*arguments)


def break_graph(x):
    torch._dynamo.graph_break()
    return x * 2


NAMES.update(Asks=Asks, asks=asks, opaque=opaque, grad_mode=grad_mode)
NAMES.update(within=within, break_graph=break_graph)


@pytest.mark.parametrize(
    "body",
    [
        *("x + x.requires_grad", "x + x[0].requires_grad", "x + torch.is_grad_enabled()"),
        "x + torch.Tensor.requires_grad.__get__(x)",
        *("x[0], x + 1", "x.T", "x.contiguous(), x + 1", "x.mul_(2)", "x[0].zero_(); x + 1"),
        *("F.relu(x, inplace=True) + 1", "torch.add(x, 1, out=x) + 1", "x + 1, f'{x}'"),
        "within(torch.enable_grad(), torch.mul, x, 2)",
        "within(torch.no_grad(), torch.mul, x, 2)",
        "within(torch.inference_mode(), torch.mul, x, 2)",
        "within(torch.no_grad(), break_graph, x + 1)",
        "within(torch.no_grad(), torch.t, x) * 2",
        *("torch.set_grad_enabled(False); x * 2", "torch.set_grad_enabled(True); x * 2"),
        *("torch.ones(4, requires_grad=True) * x", "x.detach().requires_grad_() * 2"),
        *("x.requires_grad_(False) * 2", "Asks.apply(x)", "asks(x)", "opaque(x)"),
        *("x + grad_mode()", "torch.func.grad(lambda y: y.sin().sum())(x)"),
    ],
)
@pytest.mark.parametrize("first", range(3))
def test_gradient_facts_that_are_read_after_all(body, first):
    both = Twins("compile", program("x", body))
    check_modes(both, WITHOUT_GRADIENTS[first:] + WITHOUT_GRADIENTS[:first])


@pytest.mark.parametrize(
    ("body", "shapes"),
    [
        ("x.transpose(0, 1) @ y", [(2, 3, 4), (4, 4)]),
        ("F.scaled_dot_product_attention(x, x, x, y)", [(1, 2, 4, 8), (4, 4)]),
    ],
)
def test_operators_that_choose_their_way_by_requires_grad(twins, body, shapes):
    both = twins(program("x, y", body))
    check_modes(both, WITHOUT_GRADIENTS[:2], *shapes)
    assert both.traces == 2


def test_the_fast_path_of_attention(twins):
    attention = torch.nn.MultiheadAttention(4, 2, batch_first=True).eval()
    both = twins(lambda x: attention(x, x, x, need_weights=False)[0] + 1)
    check_modes(both, [*WITHOUT_GRADIENTS, (True, True)], (2, 3, 4))


def test_a_backend_that_we_do_not_know_keeps_every_fact(twins):
    def backend(graph, inputs):
        facts = torch.is_grad_enabled(), inputs[0].requires_grad, inputs[0].stride()

        def run(x):
            assert facts == (torch.is_grad_enabled(), x.requires_grad, x.stride())
            return graph(x)

        return run

    both = twins(lambda x: x * 2, backend, dynamic=False)
    check_modes(both, WITHOUT_GRADIENTS, (1, 4))
    both.check(lambda: [torch.rand(1, 8)[:, :4]])
    assert both.traces == 4


def test_the_grad_mode_stays_guarded_where_a_filter_drops_a_tensor():
    options = {"guard_filter_fn": lambda guards: [g.name != "x" for g in guards]}
    compiled = guardjit.compile(lambda x: x * 2, options=options, backend="aot_eager")
    with torch.no_grad():
        compiled(X)
    assert compiled(X.clone().requires_grad_()).requires_grad


# The strides of dimensions of size one.


def strided(shape, strides):
    return lambda: [torch.rand(256).as_strided(shape, strides)]


BATCHES_OF_ONE = [strided((1, 3, 4), (n, 4, 1)) for n in (20, 12, 100)]


@pytest.mark.parametrize("backend", ["eager", "aot_eager", "inductor"])
def test_a_batch_of_one_may_be_a_slice_of_any_tensor(twins, backend, cross_check):
    weight = torch.rand(4, 4)
    both = twins(lambda x: (F.linear(x.float(), weight).mT * 2, x[:, -1] + 1), backend)
    for make in BATCHES_OF_ONE:
        both.check(make)
    assert both.traces == 1
    both.compiled(*strided((1, 3, 4), (1, 4, 1))())
    assert both.traces == 2


@pytest.mark.parametrize("backend", ["eager", "aot_eager"])
@pytest.mark.parametrize("shape", [(1, 4), (4, 1), (1,)])
def test_a_single_row_may_have_any_strides(twins, backend, shape):
    both = twins(lambda x: (x.clone(), x.sin() + 1), backend)
    for step in (3, 0, 1, 4, 9):
        both.check(strided(shape, [step if size == 1 else 1 for size in shape]))
    assert both.traces == 1


def test_inductors_result_has_the_strides_of_eager(twins):
    both = twins(lambda x: x.clone(), "inductor", dynamic=False)
    for step in (4, 9):
        both.check(strided((1, 4), (step, 1)))


@pytest.mark.parametrize(
    "body",
    [
        *("x * x.stride(0)", "x * x.clone().stride()[0]", "x * torch.Tensor.stride(x[None])[0]"),
        *("x * torch.ops.aten.sym_stride(x, 0)", "x[1:].storage_offset() + x", "x[0]", "x[:, 0]"),
        *("x.as_strided((2, 2), x.stride()[:2]) + 1", "x.dim_order(), x + 1", "x.add_(1)"),
        "F.conv2d(x[None], torch.ones(2, 1, 1, 1)).flatten().clone()",
    ],
)
def test_strides_that_are_read_after_all(body):
    both = Twins("compile", program("x", body))
    for make in [*BATCHES_OF_ONE, strided((1, 3, 4), (1, 4, 1))]:
        both.check(make)


@pytest.mark.filterwarnings("ignore:Implicit dimension")
@pytest.mark.parametrize("name", sorted(operations.CONTIGUOUS))
def test_the_listed_operations_forget_their_operands_strides(name):
    homes = (operator, F, torch)
    function = next(vars(h)[n] for h in homes for n in (name, f"{name}_") if n in vars(h))
    results = set()
    for shape, step in itertools.product([(1, 4), (1, 1, 4), (1, 1, 4, 4), (1, 1)], (16, 17, 64)):
        strides = [
            step * 2**dim if size == 1 else torch.empty(shape).stride(-1 - dim)
            for dim, size in enumerate(reversed(shape))
        ]
        x = torch.ones(256, dtype=OPERAND_TYPES.get(name)).as_strided(shape, strides[::-1])
        for arguments in operands_to_try(x):
            with contextlib.suppress(Exception):
                result = tree_leaves(function(*arguments))[0]
                results.add(result is x or result.stride() == torch.empty(result.shape).stride())
    assert results == {True}


OPERAND_TYPES = dict.fromkeys(["and", "or", "xor", "invert", "embedding"], torch.long)


def operands_to_try(x):
    square = torch.ones(x.size(-1), x.size(-1))
    yield from [(x,), (x, -1), (x, x), (x, square), (x > 0, x, x), ([x, x],), (x, x.shape[-1:])]
    yield from [(x, -1, torch.tensor([0])), (x, torch.ones(2, 3))]


@pytest.mark.filterwarnings("ignore:The .grad attribute")
def test_generated_programs_agree_with_eager():
    assert sum(map(fact_generator.check, range(20))) > 100
