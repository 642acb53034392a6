"""Processes that are unusual before guardjit first runs in them."""

import subprocess
import sys

from guardjit._compat.support import TORCH

PROGRAM = """
import ctypes, gc, os, signal, threading, weakref
from unittest import mock
import torch

# The extension loads on another thread than the one that will exit.
importer = threading.Thread(target=__import__, args=["guardjit"])
importer.start()
importer.join()
import guardjit

x = torch.ones(2)

# No dict watcher is left.
callback = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_int, *[ctypes.c_void_p] * 3)(lambda *_: 0)
try:
    while True:
        ctypes.pythonapi.PyDict_AddWatcher(callback)
except RuntimeError:
    pass

# The first compile and the first calls meet a mock, a patched class and a frame with no builtins.
stock_impl = torch.nn.Module._call_impl
calls = []

@torch.compiler.disable(recursive=False)
def counting_impl(self, *args):
    calls.append(type(self).__name__)
    return stock_impl(self, *args)

class Double(torch.nn.Module):
    def forward(self, x):
        return x * 2

with mock.patch("os.path.join", mock.Mock(wraps=os.path.join)):
    model = guardjit.compile(Double(), backend="eager")
with mock.patch.object(torch.nn.Module, "_call_impl", counting_impl):
    for _ in range(4):
        eval("model(x)", {"__builtins__": {}, "model": model, "x": x})
assert calls.count("Double") == 4, calls

# A tuple at the address of a dead one.
class Holder:
    pass

def total(x, holder):
    return x * sum(len(name) * flag for name, flag in holder.pairs)

holder, compiled = Holder(), guardjit.compile(total, backend="eager")
holder.pairs = tuple([(str(i), True) for i in range(19)])
for _ in range(20):
    compiled(x, holder)
old, new = list(holder.pairs), [(str(i), False) for i in range(19)]
holder.pairs = None
holder.pairs = tuple(new)
assert torch.equal(compiled(x, holder), total(x, holder))

# Graphs are freed while the main thread is blocked.
def compile_and_discard():
    def backend(graph, _):
        graphs.append(weakref.ref(graph))
        return graph.forward

    graphs = []
    guardjit.compile(lambda x: x + 1, backend=backend)(x)
    torch._dynamo.reset()
    for _ in range(3):
        gc.collect()
    freed.append(graphs[0]() is None)

freed = []
worker = threading.Thread(target=compile_and_discard)
worker.start()
worker.join()
assert freed == [True]

# Ctrl-C in the code of a guard is not lost. A shell has its background jobs ignore it.
signal.signal(signal.SIGINT, signal.default_int_handler)

class Key(str):
    armed = False
    __hash__ = lambda self: hash("a")

    def __eq__(self, other):
        if not torch.compiler.is_compiling() and Key.armed:
            Key.armed = False
            signal.raise_signal(signal.SIGINT)
        return False

compiled, names = guardjit.compile(lambda x, d: x + ("a" in d), backend="eager"), {Key("b"): 1}
compiled(x, names)
Key.armed = True
try:
    compiled(x, names)
except KeyboardInterrupt:
    print("interrupted")

def keep_llvm_busy():
    guardjit.compile(torch.nn.TransformerEncoderLayer(2, 1, 2), backend="eager")(x[None])

worker = threading.Thread(target=keep_llvm_busy)
worker.start()
worker.join()
"""


def test_results_stay_right():
    result = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    # Before 2.13, no guard of this program runs its code.
    runs_code = TORCH >= (2, 13)
    assert (result.returncode, result.stdout) == (0, "interrupted\n" * runs_code), result.stderr
