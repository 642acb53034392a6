"""What each kind of guard and container costs as it grows, beside Dynamo's own guards."""

import argparse
import collections
import copy
import dataclasses
import enum
import itertools
import time
import types
from collections.abc import Callable
from typing import Any
from unittest import mock

import torch
from isolation import in_own_process
from torch import nn
from torch._dynamo import guards as dynamo

import guardjit


@dataclasses.dataclass
class Kind:
    make: Callable[[int], Any]
    # What the compiled function computes from the container.
    use: Callable[[Any], Any]
    # Dynamo takes minutes to trace more items than this.
    largest: int = 1000


def words(count: int) -> list[str]:
    return [f"word{i}" for i in range(count)]


def numbered(count: int) -> dict[str, int]:
    return {word: i for i, word in enumerate(words(count))}


def with_gaps(count: int) -> dict[str, int]:
    table = numbered(2 * count)
    for word in list(table)[::2]:
        del table[word]
    return table


class Holder:
    def __init__(self, count: int) -> None:
        vars(self).update(numbered(count))


def nested(depth: int) -> list[Any]:
    inner: list[Any] = []
    for _ in range(depth):
        inner = [inner]
    return inner


def depth_of(value: list[Any]) -> int:
    depth = 0
    while value:
        value, depth = value[0], depth + 1
    return depth


def total(table: Any) -> Any:
    return sum(table.values())


def letters(texts: Any) -> int:
    return len("".join(texts))


ANY = 100_000
KINDS = {
    "str": Kind(lambda n: "x" * n, len, ANY),
    "bytes": Kind(bytes, len, ANY),
    "list length": Kind(lambda n: [None] * n, len, ANY),
    "list of ints": Kind(lambda n: list(range(1000, 1000 + n)), sum, ANY),
    "list of floats": Kind(lambda n: [i / 2 for i in range(n)], sum),
    "list of strs": Kind(words, letters, ANY),
    "tuple of ints": Kind(lambda n: tuple(range(1000, 1000 + n)), sum, ANY),
    "deque": Kind(lambda n: collections.deque(range(n)), sum),
    "set": Kind(lambda n: set(words(n)), lambda s: "word3" in s, ANY),
    "frozenset": Kind(lambda n: frozenset(words(n)), lambda s: "word3" in s, ANY),
    "set of tuples": Kind(lambda n: {(i, i) for i in range(n)}, lambda s: (3, 3) in s),
    "set of objects": Kind(lambda n: {nn.ReLU() for _ in range(n)}, lambda s: len(list(s))),
    "dict, one key": Kind(numbered, lambda d: d["word3"], ANY),
    "dict values": Kind(numbered, total),
    "dict keys": Kind(numbered, letters, ANY),
    "dict, int keys": Kind(lambda n: dict.fromkeys(range(1000, 1000 + n), 1), total),
    "dict with gaps": Kind(with_gaps, total),
    "OrderedDict": Kind(lambda n: collections.OrderedDict(numbered(n)), total),
    "defaultdict": Kind(lambda n: collections.defaultdict(int, numbered(n)), total),
    "mapping proxy": Kind(lambda n: types.MappingProxyType(numbered(n)), total),
    "dict keys view": Kind(lambda n: numbered(n).keys(), letters),
    "attributes": Kind(Holder, lambda h: total(vars(h))),
    "named tuples": Kind(lambda n: [Point(i, i) for i in range(n)], lambda p: sum(q.x for q in p)),
    "enums": Kind(lambda n: [Colour.RED] * n, lambda c: sum(e is Colour.RED for e in c)),
    "functions": Kind(lambda n: [lambda i=i: i for i in range(n)], lambda f: sum(g() for g in f)),
    "tensors": Kind(lambda n: [torch.ones(2) for _ in range(n)], torch.stack),
    "modules": Kind(lambda n: [nn.ReLU() for _ in range(n)], lambda m: sum(k.inplace for k in m)),
    "nested lists": Kind(lambda n: nested(min(n, 200)), depth_of),
}


class Colour(enum.Enum):
    RED = 1


Point = collections.namedtuple("Point", "x y")


def microseconds(job: Callable[[], object]) -> float:
    """CPU time: the best of seven batches of about a millisecond."""

    def batch(count: int) -> float:
        start = time.thread_time()
        for _ in range(count):
            assert job()
        return (time.thread_time() - start) / count * 1e6

    count = max(1, int(1000 / batch(1)))
    return min(batch(count) for _ in range(7))


def measure(name: str, size: int) -> str:
    kind, x = KINDS[name], torch.ones(2)
    use, frames = kind.use, []
    with mock.patch.object(dynamo, "guard_manager_testing_hook_fn", lambda *f: frames.append(f)):
        guardjit.compile(lambda x, items: x + use(items), backend="eager")(x, kind.make(size))
    guards, scope, _ = frames[0]
    entry, stock = copy.copy(guards.entry), guards.stock_root
    scope = dict(scope)
    for _ in range(64):
        entry.check(scope)
    guardjit.wait()
    pairs = [(lambda: stock.check(scope), lambda: entry.check(scope))]
    pairs.append((pairs[0][0], lambda: entry.failing_instruction(scope, False) is None))
    # Each call brings equal items at other addresses. Stock skips a dict that it has just seen, so
    # two take turns.
    others = [scope | {"items": kind.make(size)} for _ in range(2)]
    if stock.check(others[0]) and entry.failing_instruction(others[0], False) is None:
        other = itertools.cycle(others).__next__
        pairs.append(
            (lambda: stock.check(other()), lambda: not entry.failing_instruction(other(), False))
        )
    times = [tuple(map(microseconds, pair)) for pair in pairs]
    return f"{times[0][0]:10.2f}" + "".join(f"{theirs / ours:11.1f}x" for theirs, ours in times)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench scale", description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(KINDS))
    parser.add_argument("--sizes", nargs="+", type=int, default=[10, 1000, ANY])
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.compile(lambda x: x + 1, backend="eager")(torch.ones(1))
    print(f"{'':16}{'items':>7} stock, us   same items  full check   new items")
    for name, size in itertools.product(options.kinds, options.sizes):
        if size <= KINDS[name].largest:
            print(f"{name:16}{size:7}{in_own_process(measure, name, size)}", flush=True)


if __name__ == "__main__":
    main()
