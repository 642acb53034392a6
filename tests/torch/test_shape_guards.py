"""Shape guards, as Dynamo prints them, against Python's own evaluation."""

import math
import random

import pytest
import torch

import guardjit
from guardjit import _C
from guardjit._guards.shapes import ShapeTranslator

INTS = [0, 1, -1, 2, -3, 7, 64, 2**31, 2**53 + 1, 2**62, -(2**63), 2**63 - 1]
FLOATS = [0.0, -0.0, 0.1, 0.5, -2.5, 3.0, 1e300, math.inf, math.nan]
ATOMS = ["L['i']", "L['j']", "L['f']", "L['t'].size()[0]", "L['t'].stride()[1]", "2", "3", "0.5"]
FORMS = [
    *(f"({{}} {op} {{}})" for op in ("+", "-", "*", "/", "//", "%", "<", "<=", "==", "!=")),
    *("({} ** 2)", "(-{})", "abs({})", "min({}, {})", "max({}, {})", "math.floor({})"),
    *("math.ceil({})", "math.trunc({})", "round({})", "math.sqrt({})", "math.isnan({})"),
    *("({} > 0 and {} > 1)", "({} == 0 or {} > 1)", "(not {})", "({} if {} else {})"),
    "({} <= {} < {})",
]


def expression(rng, depth):
    if depth == 0:
        return rng.choice(ATOMS)
    form = rng.choice(FORMS)
    return form.format(*(expression(rng, rng.randrange(depth)) for _ in range(form.count("{}"))))


def frame(rng, ints):
    tensor = torch.empty(rng.randrange(5), 3, rng.randrange(1, 4))
    return {"i": rng.choice(ints), "j": rng.choice(ints), "f": rng.choice(FLOATS), "t": tensor}


def holds(code, scope):
    try:
        return bool(eval(code, {"math": math, "L": scope}))
    except (ArithmeticError, ValueError):
        return False


def test_random_expressions_never_pass_wrongly_and_small_ones_never_fail_wrongly():
    rng = random.Random(0)
    translated = passed = 0
    for _ in range(600):
        code = expression(rng, 3)
        example = frame(rng, INTS[:7])
        builder = _C.Builder(example, tuple(example))
        if not ShapeTranslator(builder, lambda _: None, {}).add(code):
            continue
        translated += 1
        entry = builder.finish([])
        if translated % 8 == 0:
            guardjit.wait()
        for ints in [INTS, INTS[:7]] * 10:
            scope = frame(rng, ints)
            verdict = entry.check(scope)
            passed += verdict
            is_small = ints is not INTS and scope["f"] != 1e300
            if verdict or is_small:
                assert verdict == holds(code, scope), (code, scope)
    assert translated > 250
    assert 1000 < passed < translated * 19


@torch._dynamo.config.patch(recompile_limit=32)
def test_dynamic_shapes_compile_as_often_as_under_stock(compiler, counter, cross_check):
    def f(x, n):
        y = x.reshape(-1, 2) if x.numel() % 2 == 0 else x
        return y[: n // 2] * (2 if x.size(0) > n else 3)

    calls = [(torch.rand(rows, 3), n) for rows in (2, 3, 4, 5, 8, 9) for n in (4, 6)]
    compiled = compiler(f, backend=counter, dynamic=True)
    for args in calls:
        assert torch.equal(compiled(*args), f(*args))
    assert guardjit.stats()["fallback_guards"] == 0

    ours, counter.frame_count = counter.frame_count, 0
    guardjit.disable()
    torch._dynamo.reset()
    stock = torch.compile(f, backend=counter, dynamic=True)
    for args in calls:
        stock(*args)
    assert ours == counter.frame_count < len(calls)


@pytest.mark.parametrize("first", [2**20, 2**40])
def test_a_guard_that_needs_big_integers_is_left_to_python(compiler, counter, first):
    f = lambda x, n: x + 1 if n * n * n > 5 else x - 1
    compiled = compiler(f, backend=counter, dynamic=True)
    for n in (first, 2**40, 2**41, -(2**40), 2**42):
        assert compiled(torch.zeros(2), n)[0] == (1 if n > 0 else -1)
    assert counter.frame_count <= 3
    assert guardjit.stats()["fallback_guards"] > 0
