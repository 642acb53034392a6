"""What is read in place agrees with what NumPy and memoryview say."""

import array
import ctypes
import operator
import random

import numpy as np
import pytest
from launchers import X, Y, assert_separates, guarded, heat

import guardjit
from guardjit import guards as g

DTYPES = ["f4", "f8", ">f4", "i8", "q", "u1", "?", "e", "c8", "U2", "U3", "M8[s]", "M8[ms]", "O"]
DTYPES += [[("a", "f4")], [("b", "f4")]]


class Subclass(np.ndarray):
    pass


class Wrapper:
    """Like the arrays of CuPy, which only have attributes."""

    def __init__(self, inner):
        self.inner = inner

    def __getattr__(self, name):
        return getattr(self.inner, name)


def random_array(rng):
    dtype = np.dtype(rng.choice(DTYPES[:3] if rng.random() < 0.5 else DTYPES))
    shape = [rng.choice([0, 1, 2, 4]) for _ in range(rng.choice([0, 1, 2, 2, 2, 7]))]
    result = np.zeros(shape, dtype, order=rng.choice("CF"))
    if not dtype.hasobject and rng.random() < 0.3:
        result = np.ndarray(shape, dtype, bytearray(result.nbytes + 8), rng.randrange(8))
    if shape and rng.random() < 0.3:
        result = result[:: rng.choice([-1, 2])]
    result.flags.writeable = rng.random() < 0.8
    return result


def attribute(dotted):
    source = X
    for name in dotted.split("."):
        source = source.attr(name)
    return source, operator.attrgetter(dotted)


FLAGS = ["c_contiguous", "f_contiguous", "writeable", "aligned"]
FACTS = [
    *map(attribute, ["ndim", "shape", "strides", "itemsize", *(f"flags.{each}" for each in FLAGS)]),
    (X.attr("dtype"), lambda a: a.dtype),
    (X.attr("shape").item(-1), lambda a: a.shape[-1]),
    (X.size(1), lambda a: a.shape[1]),
    (X.stride(-2), lambda a: a.strides[-2]),
    (X.is_contiguous(), lambda a: a.flags.c_contiguous),
]


def read(get, value):
    try:
        found = get(value)
    except IndexError:
        return None
    return type(found), found


@pytest.mark.parametrize("wrap", [np.asarray, lambda a: a.view(Subclass), Wrapper])
@pytest.mark.parametrize(("source", "get"), FACTS, ids=[str(source) for source, _ in FACTS])
def test_fact(source, get, wrap):
    rng = random.Random(str(source))
    arrays = [wrap(random_array(rng)) for _ in range(150)]
    for example in [each for each in arrays if read(get, each)][: 4 if wrap is np.asarray else 1]:
        cache = guarded((source, g.Equals(get(example))), x=example)
        passing = [each for each in arrays if read(get, each) == read(get, example)]
        failing = [each for each in arrays if read(get, each) != read(get, example)]
        assert failing
        assert_separates(cache, passing, failing)


def test_an_array_is_read_without_a_call():
    value = np.zeros((16, 2), np.float32)
    flags = [(X.attr("flags").attr(name), g.Equals(getattr(value.flags, name))) for name in FLAGS]
    conditions = [X.size(0) % 16 == 0, X.attr("ctypes").attr("data") % 4 == 0, ~X.overlaps(Y)]
    cache = guarded((X, g.TensorMatch.like(value)), *flags, *conditions, x=value, y=np.zeros(1))
    listing = guardjit.dump("ir").partition(f"[{next(iter(cache._rows))}]\n")[2]
    assert "load" in listing and "call" not in listing.partition("\n; guarded")[0]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    "change",
    [
        lambda a: setattr(a, "shape", (4, 2)),
        lambda a: setattr(a, "dtype", np.int64),
        lambda a: a.resize((3, 4), refcheck=False),
        lambda a: a.setflags(write=False),
    ],
)
def test_an_array_that_changes_in_place_under_a_fast_path(change):
    holder = {"weights": np.zeros((2, 4)), **{str(i): i for i in range(50)}}
    weights = X.item("weights")
    cache = guarded(
        (weights, g.TensorMatch.like(holder["weights"])),
        (weights.attr("flags").attr("writeable"), g.Equals(True)),
        *((X.item(str(i)), g.Equals(i)) for i in range(50)),
        x=holder,
    )
    heat(cache, holder)
    assert cache.stats()["fast_paths"] == 1
    change(holder["weights"])
    assert not cache(holder)


def test_tensor_match():
    match = g.TensorMatch(np.float32, sizes=[None, 3], strides=[None, 4])
    passing = [np.zeros((2, 3), "f4"), np.zeros((9, 3), "f4")[::2]]
    failing = [
        np.zeros((2, 3)),
        np.zeros((2, 4), "f4"),
        np.zeros(3, "f4"),
        np.zeros((3, 2), "f4").T,
    ]
    assert_separates(guarded((X, match), x=passing[0]), passing, [*failing, memoryview(passing[0])])
    with pytest.raises(guardjit.TraceError, match="fails on the call"):
        guarded((X, g.TensorMatch(device="cuda")), x=passing[0])


@pytest.mark.parametrize(
    "make",
    [
        lambda code, n: array.array(code, [0] * n),
        lambda code, n: memoryview(bytearray(4 * n)).cast(code),
        lambda code, n: ({"f": ctypes.c_float, "i": ctypes.c_int}[code] * n)(),
    ],
)
def test_other_buffers(make):
    example = make("f", 4)
    cache = guarded((X, g.TensorMatch.like(example)), X.data_ptr() % 4 == 0, x=example)
    assert_separates(cache, [example, make("f", 4)], [make("i", 4), make("f", 5), 3])


def test_a_buffer_that_grows_or_is_released():
    data = bytearray(16)
    cache = guarded(X.size(0) % 16 == 0, x=data)
    heat(cache, data)
    data.append(0)
    assert not cache(data)
    with memoryview(bytes(16)) as view:
        cache = guarded(X.size(0) == 16, X.is_contiguous(), x=view)
        heat(cache, view)
    assert not cache(view)


def test_alignment():
    memory = np.zeros(200, np.uint8)
    views = [memory[start:] for start in range(64)]
    aligned = [view for view in views if view.ctypes.data % 16 == 0]
    cache = guarded(X.data_ptr() % 16 == 0, x=aligned[0])
    assert_separates(cache, aligned, [view for view in views if view.ctypes.data % 16])


def test_overlap_is_what_numpy_says():
    rng, memory = random.Random(0), np.zeros((12, 6))

    def view():
        rows = memory[(start := rng.randrange(12)) : start + rng.randrange(1, 6)]
        return rows[:: rng.choice([1, 2, -1]), rng.randrange(6) :: rng.choice([1, -2])]

    apart = guarded(g.StorageOverlap(disjoint=[X, Y]), x=memory[:1], y=memory[1:])
    meeting = guarded(g.StorageOverlap(overlapping=[X, Y]), x=memory, y=memory[1:])
    for _ in range(1000):
        x, y = view(), view()
        assert meeting(x, y) == np.may_share_memory(x, y) == (not apart(x, y))
