"""Functions whose code, globals or closure change, and builtins that are hidden or swapped."""

import functools
import types

import pytest
import torch
import torch.nn.functional as F
from stale_support import ENGINES, Program, since

pytest_plugins = ["stale_support"]


def define(source, **scope):
    """The function `f`, in globals of its own."""
    scope["__name__"] = "scratch"
    exec(source, scope)
    return scope["f"]


def adder(k):
    return lambda x: x + k


def test_code_of_a_method_replaced(program):
    class A:
        def method(self, x):
            return x + 1

    p = program(lambda x, a: a.method(x), A())
    A.method.__code__ = (lambda self, x: x + 2).__code__
    p.follows()


def test_code_replaced_by_one_with_other_parameters(program):
    f = lambda x, k: x + k
    p = program(lambda x: f(x, 1))
    f.__code__ = (lambda y, *rest: y - rest[0]).__code__
    p.follows()


@pytest.mark.parametrize("body", ["x + K", "(lambda: x + K)()", "x + sum(K for _ in range(2))"])
def test_same_code_with_other_globals(program, body):
    f = define(f"f = lambda x: {body}", K=1)
    p = program(lambda x, f: f(x), f)
    p.follows(types.FunctionType(f.__code__, {**f.__globals__, "K": 2}))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("is_copy", [True, False])
@pytest.mark.parametrize("cross_check", "01")
@pytest.mark.parametrize("body", ["x + K", "(print(end=''), x + K)[1]", "nested(x) + K"])
def test_compiled_code_with_other_globals(engine, is_copy, cross_check, body, monkeypatch):
    monkeypatch.setenv("GUARDJIT_CROSS_CHECK", cross_check)
    f = define(f"f = lambda x: {body}", K=1, nested=adder(1))
    first = Program(engine, f)
    scope = f.__globals__ if is_copy else define("f = lambda: 0", nested=adder(1)).__globals__
    second = Program(engine, types.FunctionType(f.__code__, scope | {"K": 2}))
    assert second.result != first.result
    first.ignores()
    second.ignores()


@since(13, "Dynamo inlines a function that has no file")
@pytest.mark.parametrize("engine", ENGINES)
def test_other_globals_are_given_as_the_reason(engine):
    f = define("f = lambda x: x + 1")
    Program(engine, f)
    twin = types.FunctionType(f.__code__, dict(f.__globals__))
    raises = pytest.raises(torch._dynamo.exc.RecompileError, match="has other globals")
    with torch._dynamo.config.patch(error_on_recompile=True), raises:
        Program(engine, twin)


def test_builtin_used_as_a_key(program):
    p = program(lambda x, f: x + {abs: 1, len: 2}.get(f, 3), abs)
    p.follows(len)
    p.follows(print)
    p.ignores(print)


def test_method_with_other_globals(program):
    class A:
        method = define("f = lambda self, x: x + K", K=1)

    p = program(lambda x, a: a.method(x), A())
    A.method = types.FunctionType(A.method.__code__, {**A.method.__globals__, "K": 2})
    p.follows()


def test_other_globals_that_were_never_read(program):
    f = define("f = lambda x: x + 1")
    p = program(lambda x, f: f(x), f)
    p.ignores(types.FunctionType(f.__code__, dict(f.__globals__)))


def test_global_hides_a_builtin_in_a_callee(program):
    f = define("f = lambda x: x + len(x)")
    p = program(lambda x: f(x))
    f.__globals__.update(unrelated=1, abs=None)
    p.ignores()
    f.__globals__["len"] = lambda x: 7
    p.follows()
    del f.__globals__["len"]
    p.ignores()


def test_global_hides_a_builtin_class(program):
    f = define("f = lambda x: x + int(2.5)")
    p = program(f)
    f.__globals__["int"] = float
    p.follows()


def test_one_closure_becomes_two(program):
    f = adder(1)
    p = program(lambda x, f, g: f(x) * g(x), f, f)
    p.follows(f, adder(2))


def test_callee_stops_sharing_a_cell_with_the_frame(program):
    def make(k):
        return lambda x, f: f(x) * k, lambda x: x + k

    outer, inner = make(2)
    p = program(outer, inner)
    p.follows(make(3)[1])


def test_two_counters_become_one(program):
    def counter():
        n = 0

        def bump():
            nonlocal n
            n += 1
            return n

        return bump

    f, g = counter(), counter()

    def reset():
        f.__closure__[0].cell_contents = g.__closure__[0].cell_contents = 0

    p = program(lambda x, f, g: x * f() + g(), f, g, reset=reset)
    p.follows(f, f)


def test_fresh_equal_closures(program):
    p = program(lambda x, f, g: f(x) * g(x), adder(1), adder(2))
    p.ignores(adder(1), adder(2))


def test_class_in_a_closure_swapped(program):
    class A:
        def method(self, x):
            return x + 1

    class B:
        def method(self, x):
            return x + 2

    def make(cls):
        return lambda x: cls().method(x)

    p = program(lambda x, f: f(x), make(A))
    p.follows(make(B))


def test_closure_of_a_method_on_a_new_object(program):
    k = 1

    class A:
        def method(self, x):
            return x + k

    p = program(lambda x: A().method(x))
    k = 2
    p.follows()


T = torch.Tensor
SWAPS = {
    "operator": (lambda x, op: op(x, x), T.__add__, T.__mul__),
    "method": (lambda x, op: op(x), T.sin, T.cos),
    "wrapped_operator": (lambda x, op: op(x, 3), T.__rsub__, T.__rdiv__),
    "function": (lambda x, op: op(x), torch.sin, torch.cos),
    "dispatcher": (lambda x, op: op(x.expand(1, 2, 2), 2), F.max_pool1d, F.max_pool2d),
    "int_slot": (lambda x, op: x + op(2, 3), int.__add__, int.__mul__),
    "str_method": (lambda x, op: x + (op("a") == "a"), str.lower, str.upper),
    "bound_slot": (lambda x, op: x + op(3), (2).__add__, (2).__mul__),
    "bound_slot_of_another": (lambda x, op: x + op(3), (2).__add__, (3).__add__),
    "bound_method": (lambda x, op: x + op("k"), {"k": 1}.get, {"k": 2}.get),
    "bound_tensor_method": (lambda x, op: x + op(), torch.ones(2).sin, torch.ones(2).cos),
    "builtin": (lambda x, op: x + op(2, 3), min, max),
    "getter": (lambda x, op: x + op.__get__(x), T.ndim, T.requires_grad),
    "partial": (
        lambda x, op: op(x),
        functools.partial(T.add, other=3),
        functools.partial(T.mul, other=3),
    ),
}


@pytest.mark.parametrize(("use", "first", "second"), SWAPS.values(), ids=SWAPS)
def test_captured_callable_swapped(program, use, first, second):
    p = program(use, first)
    p.follows(second)
    p.ignores(first)


def test_argument_captured_before_a_break(program):
    class Scale:
        def factor(self):
            return 2

    def function(x, scale):
        later = lambda: x
        torch._dynamo.graph_break()
        return later() * scale.factor()

    p = program(function, Scale())
    Scale.factor = lambda self: 5
    p.follows()


def test_comprehension_reuses_the_name_of_a_free_variable(program):
    k = 3
    p = program(lambda x: sum([x * k for k in (1, 2)]) * k)
    k = 4
    p.follows()


def test_counter_in_a_methods_closure(compiler, counter):
    steps = 0

    class Clock:
        def now(self):
            return steps

    def function(x):
        nonlocal steps
        steps += 1
        return x + 1, Clock().now()

    compiled = compiler(function, backend=counter)
    assert [compiled(torch.ones(2))[1] for _ in range(5)] == [1, 2, 3, 4, 5]
    assert counter.frame_count <= 2


def test_only_the_cells_that_a_method_read_are_guarded(program):
    log, scale = [], 2

    class Clock:
        def now(self, verbose=False):
            if verbose:
                log.append(scale)
            return scale

    p = program(lambda x: x * Clock().now())
    log.append(1)
    p.ignores()
    scale = 3
    p.follows()


@pytest.mark.parametrize("starts_shared", [False, True])
@pytest.mark.parametrize("writer", ["the compiled function", "the callee"])
def test_callee_shares_a_written_cell_with_the_compiled_function(program, starts_shared, writer):
    def make():
        scale = 1

        def reset():
            nonlocal scale
            scale = 1

        def write_then_call(x, callee):
            nonlocal scale
            scale = 5
            return x * callee()

        def call_then_read(x, callee):
            return x * callee() * scale

        def write():
            nonlocal scale
            scale = 5
            return 1

        if writer == "the callee":
            return call_then_read, write, reset
        return write_then_call, lambda: scale, reset

    (f, own, reset), (_, other, reset_other) = make(), make()
    first, second = (own, other) if starts_shared else (other, own)
    p = program(f, first, reset=lambda: (reset(), reset_other()))
    p.follows(second)
    p.ignores(first)
