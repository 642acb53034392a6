"""Things that a long, messy job does. Each could end the process, so each gets one of its own.

usage: hardships.py [NAME...]

Prints each name with its exit status. GUARDJIT_TEST_EFFORT multiplies the work.
"""

import contextlib
import ctypes
import gc
import inspect
import os
import random
import signal
import sys
import threading
import time
import weakref

import torch
import torch._dynamo
from torch import nn

import guardjit
from guardjit._compat.support import TORCH

EFFORT = int(os.environ.get("GUARDJIT_TEST_EFFORT", "1"))
X = torch.arange(3.0)
HARDSHIPS = {}


def hardship(function):
    """`function` takes a way to compile."""
    # Before 2.13, no guard runs the `__getattribute__` of Settings.
    if TORCH < (2, 13) and "on_read" in inspect.getsource(function):
        return
    HARDSHIPS.update({f"{function.__name__}-{way}": function for way in ("enable", "compile")})


class Model(nn.Module):
    def __init__(self, depth=4):
        super().__init__()
        self.layers = nn.Sequential(*(nn.Linear(3, 3) for _ in range(depth)))
        self.name = "a"

    def forward(self, x):
        return self.layers(x) * len(self.name)


class Settings:
    """Its guard runs `on_read`, which the tracer does not see."""

    on_read = staticmethod(lambda: None)

    def __init__(self):
        self.name = "a"

    def __getattribute__(self, name):
        if name == "name" and not torch.compiler.is_compiling():
            Settings.on_read()
        return super().__getattribute__(name)


def scale(x, settings):
    return x * len(settings.name)


def in_threads(count, work):
    errors = []

    def run(index):
        try:
            work(index)
        except BaseException as error:
            errors.append(error)

    threads = [threading.Thread(target=run, args=(index,)) for index in range(count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    if errors:
        raise errors[0]


@hardship
def eight_threads_call_recompile_mutate_and_reset(compile_with):
    def broken(model, x):
        y = model(x)
        torch._dynamo.graph_break()
        return y + len(model.name)

    functions = [lambda model, x: model(x), broken]
    compiled = [compile_with(f) for f in functions]

    def work(index):
        rng, model = random.Random(index), Model(2)
        for step in range(300 * EFFORT):
            if step % 25 == 0:
                model.name = rng.choice(["a", "bb"])
                model.layers[0].bias.data = torch.randn(3)
                model.layers[1] = nn.Linear(3, 3)
            if rng.randrange(400) == 0:
                torch._dynamo.reset()
            which = rng.randrange(2)
            assert torch.equal(compiled[which](model, X), functions[which](model, X))

    sys.setswitchinterval(1e-5)
    in_threads(8, work)


@hardship
def threads_come_and_go(compile_with):
    class Slow(type(torch._guards._TLS)):
        def __init__(self):
            super().__init__()
            time.sleep(1e-4)

    # The call path reads this on each thread, and so runs its constructor.
    torch._guards._TLS = Slow()
    compiled = compile_with(lambda x: x + 1)
    compiled(X)

    def work(_):
        assert torch.equal(compiled(X), X + 1)

    for _ in range(50 * EFFORT):
        in_threads(8, work)


@hardship
def a_guard_raises(compile_with):
    compiled, settings = compile_with(scale), Settings()
    for _ in range(5):
        compiled(X, settings)
    for error in (ValueError, AttributeError, KeyboardInterrupt):

        def fail(error=error):
            raise error

        Settings.on_read, settings.name = fail, settings.name + "a"
        length = len(vars(settings)["name"])
        # The guard fails. Whether the error shows depends on what Dynamo does next.
        with contextlib.suppress(error, torch._dynamo.exc.TorchDynamoException):
            assert torch.equal(compiled(X, settings), X * length)
        Settings.on_read = lambda: None
        assert torch.equal(compiled(X, settings), X * length)


@hardship
def a_guard_calls_its_own_function(compile_with):
    compiled, settings, other = compile_with(scale), Settings(), Settings()
    compiled(X, settings)
    inner = []

    def reenter():
        Settings.on_read = lambda: None
        other.name = "b" * (len(inner) + 1)
        inner.append(compiled(X + 1, other))

    for count in range(1, 6):
        Settings.on_read = reenter
        assert torch.equal(compiled(X, settings), X)
        assert torch.equal(inner[-1], (X + 1) * count)


@hardship
def a_guard_drops_the_gil(compile_with):
    compiled = compile_with(scale)
    Settings.on_read = lambda: time.sleep(1e-5)

    def work(index):
        settings, x = Settings(), X + index
        for step in range(100 * EFFORT):
            settings.name = name = "a" * (1 + (index + step // 10) % 4)
            assert torch.equal(compiled(x, settings), x * len(name))

    in_threads(8, work)


@hardship
def a_guard_resets_dynamo(compile_with):
    compiled, settings = compile_with(scale), Settings()

    def reset():
        Settings.on_read = lambda: None
        torch._dynamo.reset()
        gc.collect()

    for _ in range(3):
        for _ in range(5):
            compiled(X, settings)
        Settings.on_read = reset
        assert torch.equal(compiled(X, settings), X)


@hardship
def recursion_through_a_break_goes_as_deep_as_under_stock(compile_with):
    def deepest(compile):
        depth = 0

        @torch.compiler.disable
        def descend():
            nonlocal depth
            depth += 1

        def walk(x):
            x = x + 1
            descend()
            return walk(x) + 1

        torch._dynamo.reset()
        with contextlib.suppress(RecursionError):
            compile(walk)(X)
        return depth

    def stock(f):
        return torch._dynamo.optimize("eager")(f)

    ours = deepest(compile_with)
    with guardjit.enable():
        guardjit.disable()
        assert ours >= deepest(stock) > 400

    # Here the C stack runs out first, and stock crashes.
    sys.setrecursionlimit(1_000_000)
    assert deepest(compile_with) > 1000
    threading.stack_size(1 << 20)
    in_threads(1, lambda _: deepest(compile_with))


@hardship
def eager_recursion_on_a_small_stack(compile_with):
    walk = compile_with(lambda x, depth: walk(x, depth - 1) if depth else x + 1)
    walk(X, 0)

    def go_deep(_):
        with contextlib.suppress(RecursionError):
            assert torch.equal(walk(X, 3000), X + 1)

    sys.setrecursionlimit(100_000)
    threading.stack_size(1 << 20)
    with torch.compiler.set_stance("force_eager"):
        in_threads(1, go_deep)


@hardship
def no_watcher_slot_is_left(compile_with):
    callback = ctypes.cast(ctypes.pythonapi.PyErr_CheckSignals, ctypes.c_void_p)
    for add in (ctypes.pythonapi.PyDict_AddWatcher, ctypes.pythonapi.PyType_AddWatcher):
        try:
            while True:
                add(callback)
        except RuntimeError:
            pass
    model = Model()
    compiled = compile_with(model)
    for name in ("a", "bb", "a"):
        model.name = name
        model.layers[0].weight = nn.Parameter(torch.randn(3, 3))
        for _ in range(8):
            assert torch.equal(compiled(X), model(X))
        guardjit.wait()
    assert guardjit.stats()["native_entries"] == 2


def keep_llvm_busy(compile_with):
    model = nn.TransformerEncoderLayer(4, 2, 4, dropout=0)
    compiled = compile_with(model)
    compiled(torch.ones(2, 4))
    return model, compiled


@hardship
def data_loader_workers_call_and_compile(compile_with):
    model, compiled = keep_llvm_busy(compile_with)

    def load(sizes):
        x = torch.ones(sizes[0], 4)
        is_right = all(torch.equal(compiled(x), model(x)) for _ in range(5))
        guardjit.wait()
        stats = guardjit.stats()
        return is_right and stats["native_entries"] == stats["entries"]

    loader = torch.utils.data.DataLoader(
        [2, 2, 2, 3], num_workers=2, collate_fn=load, multiprocessing_context="fork"
    )
    assert list(loader) == [True] * 4


@hardship
def exit_while_llvm_compiles_and_daemon_threads_are_in_a_guard_and_a_graph(compile_with):
    def doze(*_):
        if threading.current_thread().daemon:
            dozing.wait()
            while True:
                time.sleep(1e-4)
        return (X,)

    scaled, settings = compile_with(scale), Settings()
    dozer = compile_with(lambda x: x + 1, backend=lambda graph, _: doze)
    calls = [lambda: scaled(X, settings), lambda: dozer(X)]
    dozing = threading.Barrier(len(calls) + 1)
    for call in calls:
        call()
    keep_llvm_busy(compile_with)
    Settings.on_read = doze
    for call in calls:
        threading.Thread(target=call, daemon=True).start()
    dozing.wait()


@hardship
def ctrl_c_in_the_middle_of_a_compile(compile_with):
    """As each of our functions starts. Elsewhere, PyTorch itself may abort."""
    package, started, target = os.path.dirname(guardjit.__file__), {}, None

    def on_event(frame, event, _):
        if event == "call" and frame.f_code.co_filename.startswith(package):
            started[frame.f_code] = None
            if frame.f_code is target:
                os.kill(os.getpid(), signal.SIGINT)

    def compile_afresh():
        torch._dynamo.reset()
        torch._dynamo.eval_frame.skip_code(on_event.__code__)
        sys.setprofile(on_event)
        with contextlib.suppress(KeyboardInterrupt):
            compiled(X)
        sys.setprofile(None)

    model = Model(1)
    compiled = compile_with(model)
    compile_afresh()
    assert len(started) > 50
    for target in list(started)[:: -max(1, 10 // EFFORT)]:
        compile_afresh()
        assert torch.equal(compiled(X), model(X))
        with model.layers.register_forward_hook(lambda module, args, y: y + 1):
            assert torch.equal(compiled(X), model(X)), target


def resident_bytes():
    with open("/proc/self/statm") as statm:
        return int(statm.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def footprint():
    gc.collect()
    guardjit.wait()
    return resident_bytes(), sys.getallocatedblocks()


@hardship
def calls_leave_memory_flat(compile_with):
    def f(model, x, k):
        return model.layers[0](x) * k, model.name

    model, compiled = Model(), compile_with(f, backend=lambda graph, _: lambda *inputs: (X,))
    watched = [model, model.layers[0].weight, X, compiled]

    def work():
        for index in range(1000):
            compiled(model, X, index / 7)
        # This costs the fast path, which is then built again.
        model.layers[0].bias = nn.Parameter(X)

    readings = []
    for rounds in (20, 50 * EFFORT):
        for _ in range(rounds):
            work()
        readings.append((*footprint(), list(map(sys.getrefcount, watched))))
    (resident, blocks, counts), after = readings
    assert after[0] - resident < 1 << 20 and after[1] - blocks < 100, readings
    assert after[2] == counts


@hardship
def discarded_models_and_their_code_are_freed(compile_with):
    models = weakref.WeakSet()

    def compile_and_discard():
        model = Model(1)
        compiled = compile_with(model)
        for _ in range(6):
            compiled(X)
        guardjit.wait()
        assert guardjit.stats()["orc_live"] > 0
        models.add(model)
        torch._dynamo.reset()

    cycles, watched, readings = 5 * EFFORT, [X, Model, Model.forward, nn.Linear], []
    for count in (min(cycles, 200), cycles):
        for _ in range(count):
            compile_and_discard()
        readings.append((*footprint(), list(map(sys.getrefcount, watched))))
    (resident, blocks, counts), after = readings
    print(f"{(after[0] - resident) / cycles:.0f} bytes, {(after[1] - blocks) / cycles:.0f} objects")
    assert not models and guardjit.stats()["orc_live"] == 0
    assert not [kept for kept in gc.get_objects() if type(kept) is guardjit._guards.entries.Guards]
    assert after[2] == counts
    # PyTorch keeps each graph's source text and some metrics. Until 200 cycles, its caches fill.
    assert cycles < 200 or after[0] - resident < 8000 * cycles


def compiler_for(name):
    if name.endswith("-enable"):
        guardjit.enable()
    compiler = guardjit.compile if name.endswith("-compile") else torch.compile
    return lambda model, backend="eager": compiler(model, backend=backend)


def main():
    torch.set_num_threads(1)
    # Dynamo imports much on first use, and takes its own watcher slots.
    torch.compile(Model(), backend="eager")(X)
    torch._dynamo.reset()
    gc.freeze()
    for name in sys.argv[1:] or HARDSHIPS:
        if (child := os.fork()) == 0:
            signal.alarm(60 * EFFORT)
            HARDSHIPS[name](compiler_for(name))
            return
        print(name, os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    main()
