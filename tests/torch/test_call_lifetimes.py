"""What a compiled call holds, how deep it can go, and what may interrupt it."""

import functools
import signal
import sys
import weakref

import pytest
import torch
from call_support import X, as_under_stock, counted, machine, ours
from stale_support import since

import guardjit

__all__ = ["machine"]

eagerly = torch.compiler.disable


class Census:
    """Counts how many of the tensors that it was shown are alive."""

    def __init__(self):
        references, self.counts = [], []
        self.show = eagerly(lambda tensor: references.append(weakref.ref(tensor)))
        self.count = eagerly(lambda: self.counts.append(sum(r() is not None for r in references)))


def test_a_graphs_outputs_die_before_the_code_after_a_break():
    def scenario():
        census = Census()
        show, count = census.show, census.count

        def f(x):
            show(x * 2)
            show(x * 3)
            count()
            return x + 1

        compiled = ours(f)
        for _ in range(4):
            compiled(X)
        return census.counts[1:]

    assert as_under_stock(scenario) == [0, 0, 0]


@pytest.mark.parametrize("replace", [lambda state: state + 1, lambda state: None])
def test_a_cells_contents_die_when_they_are_replaced(replace):
    def f(x):
        nonlocal state
        state = x * state
        count()
        # What follows is a frame that Dynamo's own lookup finds.
        show(state)
        state = replace(state)
        count()

    census, compiled = Census(), ours(f)
    show, count = census.show, census.count
    for _ in range(4):
        state = X.clone()
        show(state)
        compiled(X)
    # While Dynamo compiles a frame, it holds all of its variables.
    assert census.counts[2:] == [0] * 6


class Timeout(Exception):
    pass


def raises(_number, _frame):
    raise Timeout


def forgets_its_arguments(number, frame):
    del number, frame
    raise Timeout


def unregisters(*_):
    signal.signal(signal.SIGUSR1, signal.SIG_IGN)
    raise Timeout


@since(13, "Dynamo cannot trace such a key")
@pytest.mark.parametrize(
    "handler",
    [raises, forgets_its_arguments, unregisters, functools.partial(lambda _, *a: raises(*a), 0)],
)
@pytest.mark.parametrize("behind_a_skipped_frame", [False, True])
def test_what_a_signal_handler_raises_in_a_guard_reaches_the_program(
    handler, behind_a_skipped_frame
):
    class Key(str):
        __hash__ = lambda _: hash("a")

        def __eq__(self, other):
            if not torch.compiler.is_compiling() and signals:
                signal.raise_signal(signals.pop())
            return False

    f = lambda x, names: x + ("a" in names)
    outer = lambda x, names: f(x, names)
    torch._dynamo.eval_frame.skip_code(outer.__code__)
    signals, names = [], {Key("b"): 1}
    compiled = ours(outer if behind_a_skipped_frame else f)
    compiled(X, names)
    before = signal.signal(signal.SIGUSR1, handler)
    try:
        signals.append(signal.SIGUSR1)
        with pytest.raises(Timeout):
            compiled(X, names)
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert torch.equal(compiled(X, names), X)
    assert guardjit.stats()["entries"] == 1


def test_a_call_that_gets_in_between_the_check_and_the_code_takes_nothing_of_the_other():
    def f(x, log):
        log["y"] = x * 2

    def on_event(frame, event, _):
        if event == "call" and frame.f_code.co_name == "f" and not inner:
            inner["y"] = None
            sys.call_tracing(compiled, (X * 10, inner))

    caller = lambda x, log: f(x, log)
    torch._dynamo.eval_frame.skip_code(caller.__code__)
    compiled, outer, inner = ours(caller), {"y": None}, {}
    compiled(X, {"y": None})
    with counted(fallbacks=2):
        sys.setprofile(on_event)
        try:
            compiled(X, outer)
        finally:
            sys.setprofile(None)
    assert (outer["y"].tolist(), inner["y"].tolist()) == ([2, 4, 6], [20, 40, 60])
