"""Each hint is followed: the recompiles must end, and the results must be those of eager."""

import functools
import types

import pytest
import torch
from log_support import reports
from stale_support import since
from torch import nn
from torch.nn.functional import interpolate, leaky_relu
from torch.testing import assert_close

import guardjit

X = torch.linspace(-1, 1, 8).view(2, 4)
TABLE = {0.5: X + 1, 1.5: X + 2}
GLOBAL = None


def hints(program, folder, **options):
    """Those of the live report and of a trace, which other logs may not add to."""
    found = {
        log: {cause["hint"] for cause in report["causes"]} - {None}
        for log, report in reports(program, folder, **options).items()
    }
    assert found["reasons"] | found["stderr"] <= found["trace"], found
    return found["live"], found["trace"]


def follow(followed, program, recompiles=0):
    """The program that follows a hint must give what the first gives in eager."""
    torch.manual_seed(0)
    expected = program(lambda function, **_: function)
    for compiler in torch.compile, guardjit.compile:
        torch._dynamo.reset()
        torch.manual_seed(0)
        assert_close(followed(functools.partial(compiler, backend="aot_eager")), expected)
        counts = torch._dynamo.convert_frame.FRAME_COMPILE_COUNTER.values()
        assert max(counts) - 1 <= recompiles


def module_with(value, cls=type("Holder", (nn.Module,), {})):  # noqa: B008
    module = cls()
    module.value = value
    return module


def as_global(value):
    globals()["GLOBAL"] = value


def with_gradient(value):
    owner = torch.ones_like(value)
    owner.grad = value
    return owner


def sizes(jit, hold, read, marks=False):
    compiled, results = jit(lambda held: read(held) * 2), []
    for size in 2, 3, 4:
        tensor = torch.randn(size)
        if marks:
            torch._dynamo.mark_dynamic(tensor, 0)
        results.append(compiled(hold(tensor)))
    return results


@pytest.mark.parametrize(
    ("hold", "read"),
    [
        (lambda t: t, lambda t: t),
        (lambda t: [t], lambda held: held[0]),
        (lambda t: {"k": t}, lambda held: held["k"]),
        (lambda t: types.SimpleNamespace(value=t), lambda held: held.value),
        (module_with, lambda held: held.value),
        (lambda t: module_with([t]), lambda held: held.value[0]),
        (as_global, lambda _: GLOBAL),
    ],
)
def test_marking_a_size(tmp_path, hold, read):
    program = functools.partial(sizes, hold=hold, read=read)
    assert hints(program, tmp_path) == ({"mark_dynamic"},) * 2
    follow(functools.partial(program, marks=True), program)


@pytest.mark.parametrize(
    ("hold", "read"),
    [
        (nn.Parameter, lambda t: t),
        (lambda t: [nn.Parameter(t)], lambda held: held[0]),
        (lambda t: module_with(nn.Parameter(t)), lambda held: held.value),
        (lambda t: module_with(nn.Buffer(t)), lambda held: held.value),
        (lambda t: module_with(t, nn.Identity), lambda held: held.value),
        (lambda t: module_with([t], nn.Identity), lambda held: held.value[0]),
    ],
)
def test_no_mark_is_advised_where_dynamo_takes_none(tmp_path, hold, read):
    found = reports(functools.partial(sizes, hold=hold, read=read), tmp_path)
    for log, report in found.items():
        assert [cause["hint"] for cause in report["causes"]] == [None], log


def test_a_tensor_is_to_be_marked_and_not_its_gradient(tmp_path):
    def marked(gradient):
        torch._dynamo.mark_dynamic(owner := with_gradient(gradient), 0)
        return owner

    program = functools.partial(sizes, hold=with_gradient, read=lambda held: held.grad)
    for report in reports(program, tmp_path).values():
        assert [cause["source"] for cause in report["causes"] if cause["hint"]] == ["held"]
    follow(functools.partial(program, hold=marked), program)


def test_a_mark_for_many_tensors_is_code_that_runs(tmp_path):
    def program(jit, fix=""):
        compiled, results = jit(lambda parts: [part * 2 for part in parts]), []
        for size in 2, 3:
            parts = [torch.randn(size) for _ in range(3)]
            for t in parts:
                exec(fix, {"torch": torch, "t": t})
            results.append(compiled(parts))
        return results

    (cause,) = reports(program, tmp_path)["live"]["causes"]
    assert "each such tensor t" in cause["fix"]
    follow(functools.partial(program, fix=cause["fix"].rpartition(": ")[2]), program)


def floats(jit, function, hold, make=float):
    return [jit(function, dynamic=False)(X, hold(make(value))) for value in TABLE]


def bare(value):
    return value


def in_list(value):
    return [value]


def in_dict(value):
    return {"slope": value}


def as_key(value):
    return {value: None}


def scaled_softmax(x, options):
    return torch.softmax(x / options["slope"], dim=-1)


def on_several_lines(x, s):
    return leaky_relu(
        x,
        negative_slope=s,
    )


@pytest.mark.parametrize(
    ("function", "hold"),
    [
        (lambda x, s: x * s, bare),
        (lambda x, s: x * (1 - s), bare),
        (lambda x, s: s[0] + x, in_list),
        (scaled_softmax, in_dict),
        (lambda x, module: x**2 * module.value, module_with),
        (lambda x, _: x - GLOBAL, as_global),
    ],
)
def test_making_a_float_a_tensor(tmp_path, function, hold):
    program = functools.partial(floats, function=function, hold=hold)
    assert hints(program, tmp_path) == ({"float_to_tensor"},) * 2
    follow(functools.partial(program, make=torch.tensor), program)


@pytest.mark.parametrize(
    ("function", "hold"),
    [
        (lambda x, s: leaky_relu(x, s), bare),
        (lambda x, s: leaky_relu(x, s * 2), bare),
        (lambda x, s: leaky_relu(x, -s), bare),
        (lambda x, s: leaky_relu(x * s, s), bare),
        (lambda x, s: leaky_relu(x, s[0]), in_list),
        (lambda x, s: leaky_relu(x, s["slope"]), in_dict),
        (lambda x, s: interpolate(x[None], scale_factor=s), bare),
        (on_several_lines, bare),
        (lambda x, layer: layer(x), nn.LeakyReLU),
        (lambda x, s: x * TABLE[s], bare),
        (lambda x, s: x * TABLE.get(s), bare),
        (lambda x, table: sum(x * s for s in table), as_key),
        (lambda x, s: x * s if s > 1 else x + 1, bare),
    ],
)
def test_no_tensor_is_advised_for_a_float_that_must_be_one(tmp_path, function, hold):
    program = functools.partial(floats, function=function, hold=hold)
    assert hints(program, tmp_path) == (set(), set())


def test_a_later_use_of_a_float_withdraws_the_hint(tmp_path):
    def function(x, s):
        y = x * s
        return leaky_relu(y, s)

    def program(jit):
        for s in 0.1, 0.2, 0.3:
            jit(function)(X, s)

    found = reports(program, tmp_path, backend="aot_eager")
    assert [report["causes"][0]["hint"] for report in found.values()] == [None] * 4


def training(jit, cls, schedule, rate=0.1, before_step=lambda group: None):
    weight = nn.Parameter(torch.randn(3))
    optimizer = cls([weight], lr=rate)
    scheduler, step = schedule(optimizer), jit(lambda: optimizer.step())
    for _ in range(3):
        weight.grad = torch.randn(3)
        before_step(optimizer.param_groups[0])
        step()
        scheduler.step()
    return weight


@pytest.mark.parametrize("cls", [torch.optim.SGD, torch.optim.AdamW])
def test_making_the_learning_rate_a_tensor(tmp_path, cls):
    schedule = functools.partial(torch.optim.lr_scheduler.LinearLR, start_factor=0.1)
    program = functools.partial(training, cls=cls, schedule=schedule)
    assert hints(program, tmp_path) == ({"float_to_tensor"},) * 2
    follow(lambda jit: program(jit, rate=torch.tensor(0.1)), program)


def test_a_scheduler_that_changes_betas(tmp_path):
    def program(jit, fix="", cls=torch.optim.Adam, **options):
        schedule = lambda o: torch.optim.lr_scheduler.OneCycleLR(o, 0.1, total_steps=20, **options)
        before_step = lambda group: exec(fix, {"torch": torch, "group": group})
        return training(jit, cls, schedule, torch.tensor(0.1), before_step)

    for report in reports(program, tmp_path, backend="aot_eager").values():
        (cause,) = report["causes"]
        assert cause["hint"] == "scheduled_momentum"
    fix = cause["fix"].partition(", set ")[2].partition(". Or")[0]
    follow(functools.partial(program, fix=fix), program)
    for cls in torch.optim.Adam, functools.partial(torch.optim.RMSprop, momentum=0.9):
        program = functools.partial(program, cls=cls)
        assert hints(program, tmp_path) == ({"scheduled_momentum"},) * 2
        steady = functools.partial(program, cycle_momentum=False)
        follow(steady, steady)


def test_a_list_that_is_appended_to(tmp_path):
    def record(x, losses):
        losses.append(x.sum())

    def program(jit):
        losses = []
        for step in range(3):
            jit(record)(X + step, losses)
        return losses

    assert hints(program, tmp_path) == ({"growing_list"},) * 2
    follow(lambda jit: [jit(lambda x: x.sum())(X + step) for step in range(3)], program)


def test_a_list_that_is_joined(tmp_path):
    def program(jit):
        return [jit(lambda rows: torch.cat(rows).sum(0))([*map(X.add, range(n))]) for n in lengths]

    def followed(jit):
        return [jit(lambda all: all.sum(0))(torch.cat([*map(X.add, range(n))])) for n in lengths]

    lengths = range(1, 5)
    assert hints(program, tmp_path) == ({"growing_list"},) * 2
    # One recompile makes the size dynamic.
    follow(followed, program, recompiles=1)


def test_a_string_that_is_branched_on(tmp_path):
    def program(jit):
        return [jit(lambda x, s: x + 1 if s.startswith("train") else x - 1)(X, s) for s in names]

    def followed(jit):
        step = jit(lambda x, trains: x + 1 if trains else x - 1)
        return [step(X, name.startswith("train")) for name in names]

    names = "train0", "train1", "train2"
    assert hints(program, tmp_path) == ({"tested_string"},) * 2
    follow(followed, program)


def make(activation):
    return lambda x: activation(x) * 2


@since(13, "there are no regions")
def test_functions_from_one_factory(tmp_path):
    def program(jit, **options):
        return [jit(make(each), **options)(X) for each in (torch.sin, torch.cos, torch.exp)]

    assert hints(program, tmp_path)[0] == {"one_factory"}
    with torch._dynamo.config.patch(recompile_limit=1, fail_on_recompile_limit_hit=True):
        torch._dynamo.reset()
        compiler = functools.partial(guardjit.compile, backend="eager")
        assert_close(program(compiler, isolate_recompiles=True), program(lambda f: f))
    assert guardjit.report().recompiles == 0


def test_one_closure_whose_variable_changes_is_no_factory(tmp_path):
    def program(jit):
        compiled = jit(lambda x: activation(x))
        for activation in torch.sin, torch.cos:  # noqa: B007
            compiled(X)

    assert hints(program, tmp_path) == (set(), set())


def test_functions_from_a_factory_that_are_passed_in(tmp_path):
    def scaler(k):
        return lambda x: x * k

    def numbers(jit, wrap=float):
        return [jit(lambda x, f: f(x), dynamic=False)(X, scaler(wrap(k))) for k in (0.5, 1.5)]

    def functions(jit):
        return [jit(lambda x, f: f(x) + 1)(X, make(each)) for each in (torch.sin, torch.cos)]

    def called_outside(jit):
        return [jit(lambda y: y + 1)(make(each)(X)) for each in (torch.sin, torch.cos)]

    assert hints(numbers, tmp_path) == hints(functions, tmp_path) == ({"one_factory"},) * 2
    follow(functools.partial(numbers, wrap=torch.tensor), numbers)
    follow(called_outside, functions)


def test_an_int_of_a_plain_object_is_not_one_per_instance(tmp_path):
    def program(jit):
        requests = [types.SimpleNamespace(length=length) for length in (2, 3)]
        return [jit(lambda request: X[:, : request.length] + 1)(each) for each in requests]

    assert hints(program, tmp_path) == (set(), set())
