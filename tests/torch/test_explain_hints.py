"""The hints of report() and explain(): following each must end the recompiles."""

import torch
from torch import nn

import guardjit


def hints_after(run):
    """Of the recompiles that `run` makes, from a clean start."""
    torch._dynamo.reset()
    run()
    compiles = [c for f in guardjit.report().to_dict()["functions"] for c in f["compiles"]]
    return [cause.get("hint") for c in compiles for cause in c["explanation"]["causes"]]


def test_following_the_hint_to_mark_a_dimension(compiler):
    def run(f, marks=False):
        compiled = compiler(f, backend="eager")
        for rows in (2, 3, 4):
            x = torch.ones(rows, 2)
            if marks:
                torch._dynamo.mark_dynamic(x, 0)
            compiled(x)

    assert hints_after(lambda: run(lambda x: x + 1)) == ["mark_dynamic"]
    assert hints_after(lambda: run(lambda x: x + 1, marks=True)) == []
    # Marking would be an error here.
    assert "mark_dynamic" not in hints_after(lambda: run(lambda x: sum(row for row in x)))


def test_following_the_hint_for_a_learning_rate(compiler):
    def run(rate):
        weight = nn.Parameter(torch.ones(2))
        weight.grad = torch.ones(2)
        optimizer = torch.optim.Adam([weight], lr=rate)
        scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)

        @compiler(backend="eager")
        def step():
            optimizer.step()
            scheduler.step()

        for _ in range(4):
            step()

    assert "float_to_tensor" in hints_after(lambda: run(0.1))
    text = str(guardjit.report())
    assert "['lr']: 0.1 -> 0.05" in text and len(text.splitlines()) <= 40
    assert "float_to_tensor" not in hints_after(lambda: run(torch.tensor(0.1)))


def test_a_float_is_to_be_a_tensor_only_where_one_would_do(compiler):
    def product(x, s):
        return x * s

    def branch(x, s):
        return x * 2 if s > 0.5 else x + 1

    def argument(x, s):
        return nn.functional.interpolate(x, scale_factor=s)

    def run(f, make=float):
        compiled = compiler(f, backend="eager", dynamic=False)
        for value in (1.5, 2.5):
            compiled(torch.ones(1, 1, 2), make(value))

    assert hints_after(lambda: run(product)) == ["float_to_tensor"]
    assert hints_after(lambda: run(product, torch.tensor)) == []
    assert hints_after(lambda: run(branch)) == hints_after(lambda: run(argument)) == [None]


def test_an_array_gets_no_hint(compiler):
    compiled = compiler(lambda x: torch.from_numpy(x) * 2, backend="eager")
    compiled(torch.ones(3).numpy())
    (cause,) = guardjit.explain(compiled, torch.ones(5).numpy()).to_dict()["causes"]
    assert (cause["text"], cause["hint"]) == ("x: size[0] 3 -> 5", None)


def test_following_the_hint_for_a_new_backend(compiler):
    f = lambda x: x + 1
    make = lambda: lambda graph, _: graph
    run = lambda make: [compiler(f, backend=make())(torch.ones(2)) for _ in range(2)]
    assert hints_after(lambda: run(make)) == ["new_function"]
    once = make()
    assert hints_after(lambda: run(lambda: once)) == []


def test_following_the_hint_for_an_int_per_instance(compiler):
    class Scaled(nn.Module):
        def forward(self, x):
            return x * self.scale

    def run(make):
        for scale in (2, 3, 4):
            block = Scaled()
            block.scale = make(scale)
            compiler(block, backend="eager")(torch.ones(2, 4))

    assert set(hints_after(lambda: run(int))) == {"int_per_instance"}
    assert hints_after(lambda: run(torch.tensor)) == []


def test_following_the_hint_for_a_new_function(compiler):
    def run(make):
        compiled = compiler(lambda x, f: f(x), backend="eager")
        for _ in range(3):
            compiled(torch.ones(2), make())

    make = lambda: eval("lambda x: x + 1")
    assert set(hints_after(lambda: run(make))) == {"new_function"}
    once = make()
    assert hints_after(lambda: run(lambda: once)) == []
