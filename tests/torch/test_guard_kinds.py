"""Every accessor and leaf of Dynamo's guard tree, judged by the tree itself."""

import collections
import enum
import math
import types
import weakref

import pytest
import torch
from torch._C._dynamo import guards as stock
from torch._dynamo import guards as dynamo
from torch._dynamo.guards import GuardManagerType

import guardjit
from guardjit import _C
from guardjit._guards.recording import TreeRecorder, census
from guardjit._guards.translate import _STEPS, Translator

TEXT = (["guard"], None)


class Box:
    def __init__(self, **attributes):
        vars(self).update(attributes)


class Slotted:
    __slots__ = ("k",)

    def __init__(self, k):
        self.k = k


class Computed:
    def __init__(self, k):
        self._k = k

    k = property(lambda self: self._k + 0)


class Forwarding:
    def __init__(self, k):
        self.inner = Box(k=k)

    def __getattr__(self, name):
        return getattr(self.inner, name)


class Colour(enum.Enum):
    RED = 1
    BLUE = 2


class Subclass(torch.Tensor):
    pass


Pair = collections.namedtuple("Pair", "k other")


def function(k):
    def f(a=k, *, b=k):
        return k

    return f


def holed(**items):
    d = {"gone": 0, **items}
    del d["gone"]
    return d


def with_grad(grad):
    tensor = torch.ones(1, requires_grad=True)
    tensor.grad = grad
    return tensor


def marked(dims):
    tensor = torch.ones(2, 2)
    torch._dynamo.mark_dynamic(tensor, dims)
    return tensor


def child(manager, method, example=None, ordered=False, **key):
    kind = GuardManagerType.DICT_GUARD_MANAGER if ordered else GuardManagerType.GUARD_MANAGER
    return getattr(manager, method)(
        **key, source=method, example_value=example, guard_manager_enum=kind
    )


def is_one(*path):
    """Guards that the value at the end of these accessors equals 1."""

    def build(manager, _):
        for method, key in path:
            manager = child(manager, method, **key)
        manager.add_equals_match_guard(1, *TEXT)

    return build


def leaf(method, *args):
    return lambda manager, _: getattr(manager, f"add_{method}_guard")(*args, *TEXT)


SINCE_2_15 = torch.__version__ >= "2.15"


def is_nan(method, nan, other_nan, numbers):
    if SINCE_2_15:
        return leaf(method, nan), [nan], [other_nan, *numbers]
    return leaf(method), [nan, other_nan], numbers


def equals(manager, value):
    manager.add_equals_match_guard(value, *TEXT)


def tensor_match(sizes=None, strides=None):
    def build(manager, t):
        metadata = sizes or list(t.shape), strides or list(t.stride())
        manager.add_tensor_match_guard(
            t, *metadata, "x", *TEXT, type(t), torch._C._dispatch_keys(t)
        )

    return build


def first_pair(manager, _):
    child(manager, "get_key_manager", index=0).add_equals_match_guard("a", *TEXT)
    child(manager, "get_value_manager", index=1).add_equals_match_guard(2, *TEXT)


def relation(install):
    return lambda manager, xs: install(
        [child(manager, "list_getitem_manager", key=i) for i in range(len(xs))]
    )


def code_is(manager, f):
    child(manager, "code_manager").add_id_match_guard(id(f.__code__), *TEXT)


ATTR = ("getattr_manager", {"attr": "k"})
ITEM = ("getitem_manager", {"key": 0})
KEY = ("dict_getitem_manager", {"key": "k"})
KEPT = Box(k=1), Box(k=2)
BASE = torch.ones(8)
A, B, *MANY = (torch.ones(1) for _ in range(10))
ONE, TWO = (type("C", (), {"k": k}) for k in (1, 2))
MARKINGS = ["_dynamo_dynamic_indices", "_dynamo_static_indices"]
KEYS = torch._C._dispatch_keys

# name: how to guard `x`, values that pass (the first is the example), values that fail
CASES = {
    "attribute": (
        is_one(ATTR),
        [Box(k=1), Slotted(1), ONE(), ONE, Pair(1, 2)],
        [Box(k=2), Box(), 3],
    ),
    "property": (
        is_one(ATTR),
        [Computed(1), Box(k=1), Forwarding(1)],
        [Computed(2), Computed(None)],
    ),
    "__getattr__": (is_one(ATTR), [Forwarding(1)], [Forwarding(2)]),
    "generic attribute": (
        is_one(("generic_getattr_manager", {"attr": "k"})),
        [Box(k=1)],
        [Forwarding(1)],
    ),
    "instance dict": (
        is_one(("get_generic_dict_manager", {}), KEY),
        [Box(k=1)],
        [ONE(), Slotted(1)],
    ),
    "item": (is_one(ITEM), [[1], (1,), {0: 1}], [[2], [], {}, None]),
    "computed item": (is_one(ITEM), [collections.deque([1]), [1]], [collections.deque()]),
    "dict item": (is_one(KEY), [{"k": 1}, {3: 0, "".join("k"): 1}, holed(k=1)], [{"k": 2}, {}]),
    "tuple key": (
        is_one(("dict_getitem_manager", {"key": (1, "a")})),
        [{(1, "a"): 1}],
        [{(1, "b"): 1}],
    ),
    "enum key": (
        is_one(("dict_getitem_manager", {"key": Colour.RED})),
        [{Colour.RED: 1}],
        [{1: 1}],
    ),
    "list item": (is_one(("list_getitem_manager", {"key": 1})), [[0, 1]], [[1], [1, 0]]),
    "tuple item": (is_one(("tuple_getitem_manager", {"key": 0})), [(1,), Pair(1, 0)], [(), (2,)]),
    "type dict": (is_one(("type_manager", {}), ("type_dict_manager", {}), KEY), [ONE()], [TWO()]),
    "mro": (is_one(("type_mro_manager", {}), ITEM, ATTR), [ONE], [TWO]),
    "defaults": (
        is_one(("func_defaults_manager", {}), ITEM),
        [function(1)],
        [function(2), lambda: 0],
    ),
    "keyword defaults": (
        is_one(("func_kwdefaults_manager", {}), ("dict_getitem_manager", {"key": "b"})),
        [function(1)],
        [function(2)],
    ),
    "closure": (
        is_one(("closure_manager", {}), ITEM, ("getattr_manager", {"attr": "cell_contents"})),
        [function(1)],
        [function(2)],
    ),
    "code": (code_is, [function(1), types.MethodType(function(2), 0)], [holed, 3]),
    "call": (is_one(("call_function_no_args_manager", {})), [function(1)], [function(2), 3]),
    "lambda accessor": (is_one(("lambda_manager", {"python_lambda": len})), ["a"], ["ab", 3]),
    "weak reference": (
        is_one(("weakref_call_manager", {}), ATTR),
        [weakref.ref(KEPT[0])],
        [weakref.ref(KEPT[1]), weakref.ref(Box())],
    ),
    "global weak reference": (
        is_one(("global_weakref_manager", {"global_name": "r"}), ATTR),
        [{"r": weakref.ref(KEPT[0])}],
        [{"r": weakref.ref(Box())}, {}],
    ),
    "tuple iterator item": (
        is_one(("tuple_iterator_getitem_manager", {"index": 1})),
        [iter((0, 1))],
        [iter((1, 0))],
    ),
    "set item": (is_one(("set_getitem_manager", {"index": 0})), [{1}], [{2}]),
    "size": (is_one(("tensor_property_size_manager", {"idx": 0})), [BASE[:1]], [BASE[:2]]),
    "stride": (is_one(("tensor_property_stride_manager", {"idx": 0})), [BASE], [BASE[::2]]),
    "offset": (
        is_one(("tensor_property_storage_offset_manager", {"idx": None})),
        [BASE[1:]],
        [BASE],
    ),
    "grad": (
        lambda m, _: child(m, "grad_manager").add_not_none_guard(*TEXT),
        [with_grad(A)],
        [with_grad(None), 3],
    ),
    "ordered dict": (
        first_pair,
        [{"a": 1, "b": 2}, holed(a=0, b=2)],
        [{"b": 2, "a": 1}, {"a": 1}, []],
    ),
    "type": (leaf("type_match", id(int)), [1, 2**80], [True, 1.0]),
    "fake script type": (
        leaf("fake_script_type_match", Box, id(int)),
        [1, Box(real_obj=1)],
        [1.0, Box(real_obj="")],
    ),
    "id": (leaf("id_match", id(KEPT[0])), [KEPT[0]], [KEPT[1]]),
    "none": (leaf("none_match"), [None], [0, False]),
    "true": (leaf("true_match"), [True], [1, False]),
    "false": (leaf("false_match"), [False], [0, None]),
    "not none": (leaf("not_none"), [0, A], [None]),
    "int": (equals, [1000, int("1000")], [1001, 1000.0, 2**70]),
    "big int": (equals, [2**70, int(str(2**70))], [0, 2**71]),
    "float": (equals, [0.5, float("0.5")], [0.25, math.nan]),
    "str": (equals, ["ab", "".join("ab")], ["abc", b"ab"]),
    "nested": (
        equals,
        [(1, ["a", None]), (1, ["a", None])],
        [(1, ["a"]), (1, ["b", None]), [1, ["a", None]]],
    ),
    "set": (equals, [{1, 9, "a"}, {"a", 9, 1}], [{1, 9}, {1, 9, "b"}, frozenset({1, 9, "a"})]),
    "slice": (equals, [slice(1, None), slice(1, None)], [slice(1), slice(2, None)]),
    "range": (equals, [range(3), range(3)], [range(4)]),
    "device": (equals, [torch.device("cpu"), torch.device("cpu")], [torch.device("meta"), "cpu"]),
    "dtype": (equals, [torch.float32], [torch.float64]),
    "own __eq__": (
        equals,
        [collections.UserList([1]), collections.UserList([1])],
        [collections.UserList(), [1]],
    ),
    "nan": is_nan("float_is_nan", math.nan, -math.nan, [math.inf, 0]),
    "complex nan": is_nan(
        "complex_is_nan", complex(math.nan), complex(0, math.nan), [1j, math.nan]
    ),
    "length": (leaf("length_check", 2), [[1, 2], (1, 2), {1, 2}], [[1], 2]),
    "computed length": (leaf("length_check", 2), [range(2), "ab"], ["a", None]),
    "deque length": (leaf("length_check", 2), [collections.deque("ab")], [collections.deque("a")]),
    "dict length": (leaf("dict_length_check", 1), [{1: 2}], [{}, [1]]),
    "tuple iterator length": (
        leaf("tuple_iterator_length", 2, id(type(iter(())))),
        [iter((1, 2))],
        [iter((1,)), iter([1, 2])],
    ),
    "range iterator": (
        leaf("range_iterator_match", 0, 4, 2, id(type(iter(range(0))))),
        [iter(range(0, 4, 2))],
        [iter(range(0, 6, 2)), 0],
    ),
    "mapping keys": (
        lambda m, x: m.add_mapping_keys_guard(x, *TEXT),
        [types.MappingProxyType({"a": 1, "b": 2})],
        [types.MappingProxyType({"b": 2, "a": 1})],
    ),
    "no attribute": (leaf("no_hasattr", "k"), [Box(), 3], [Box(k=None), ONE(), Computed(1)]),
    "no computed attribute": (leaf("no_hasattr", "j"), [Forwarding(1), Box()], [Box(j=1)]),
    "key present": (leaf("dict_contains", True, "k"), [{"k": None}], [{}]),
    "key absent": (leaf("dict_contains", False, 1), [{}, {"1": 0}], [{1: 0}, {1.0: 0}, {True: 0}]),
    "member present": (leaf("set_contains", True, 1), [{1}, frozenset({1})], [{2}]),
    "member absent": (leaf("set_contains", False, 1), [{2}], [{1}]),
    "dict version": (lambda m, x: m.add_dict_version_guard(x, *TEXT), [{}], [{}]),
    "dispatch keys": (
        lambda m, x: m.add_dispatch_key_set_guard(x, *TEXT),
        [KEYS(A), KEYS(B)],
        [KEYS(A.to("meta"))],
    ),
    "tensor": (
        tensor_match(),
        [torch.ones(2, 3), torch.zeros(4, 3)[2:]],
        [
            *(torch.ones(3, 3), torch.ones(2, 3, 1), torch.ones(3, 2).T, torch.ones(2, 3).double()),
            *(torch.ones(2, 3, requires_grad=True), torch.ones(2, 3, requires_grad=True) * 2),
            *(torch.ones(2, 3, device="meta"), torch.ones(2, 3).as_subclass(Subclass)),
            *(torch.ones(2, 3).to_sparse(), torch._neg_view(torch.ones(2, 3)), None),
        ],
    ),
    "dynamic tensor": (
        tensor_match([None, 3], [3, None]),
        [torch.ones(2, 3), torch.ones(9, 3)],
        [torch.ones(2, 4)],
    ),
    "high rank": (
        tensor_match(),
        [torch.ones([2] * 7)],
        [torch.ones([2] * 6 + [3]), torch.ones([2] * 7).mT, A],
    ),
    "unmarked": (leaf("dimension_marking", {}, MARKINGS, {}), [A], [marked(0)]),
    "marked": (
        leaf("dimension_marking", {MARKINGS[0]: {0}}, MARKINGS[1:], {}),
        [marked(0), A],
        [marked([0, 1])],
    ),
    "same object": (
        relation(lambda ms: dynamo.install_object_aliasing_guard(*ms, *TEXT)),
        [[A, A]],
        [[A, B]],
    ),
    "distinct": (
        relation(lambda ms: dynamo.install_no_tensor_aliasing_guard(ms, ["x"] * len(ms), *TEXT)),
        [[A, B, *MANY]],
        [[A, A, *MANY], [A, MANY[-1], *MANY]],
    ),
    "overlap": (
        relation(lambda ms: dynamo.install_storage_overlapping_guard(ms[:2], ms[2:], *TEXT)),
        [[BASE[:3], BASE[2:5], BASE[6:]]],
        [[BASE[:2], BASE[2:5], BASE[6:]], [BASE[:3], BASE[2:5], BASE[4:]]],
    ),
}

if torch.__version__ < "2.13":
    del CASES["fake script type"], CASES["unmarked"]
    CASES["marked"] = (leaf("dynamic_indices", {0}), [marked(0), A], [marked([0, 1])])
if torch.__version__ >= "2.16":
    MOVED = collections.OrderedDict(a=1, b=2)
    MOVED.move_to_end("a")
    CASES["moved keys"] = (
        leaf("ordered_dict_order", [1, 0]),
        [MOVED],
        [collections.OrderedDict(b=2, a=1), collections.OrderedDict(), {"a": 1, "b": 2}],
    )
    CASES["not fake"] = (leaf("fake_tensor_match", False), [A], [None])


def translated(build, example, ordered=False):
    """Builds a tree as Dynamo would, and returns it with our entry and our count of fallbacks."""
    root = stock.RootGuardManager()
    recorder = TreeRecorder()
    with recorder.listening():
        owner = Box(guard_manager=Box(root=root), _cached_guard_managers={})
        owner.check_fn_manager = Box(output_graph=Box())
        recorder._on_builder("__init__", [owner], {}, None)
        build(child(root, "framelocals_manager", example, ordered, key=("x", 0)), example)
    assert (len(recorder.tree.nodes), recorder.tree.leaf_total()) == census(root)
    builder = _C.Builder({"x": example}, ("x",))
    translator = Translator(recorder.tree, builder, {})
    translator.translate()
    return root, builder.finish([]), translator.fallbacks


def stock_verdict(root, scope):
    try:
        return root.check(scope)
    except SystemError:  # PyTorch 2.13 rejects what has no length, but leaves the error set.
        return False


@pytest.mark.parametrize("name", CASES)
def test_agrees_with_the_stock_tree(name):
    build, passing, failing = CASES[name]
    root, entry, fallbacks = translated(build, passing[0], ordered=name == "ordered dict")
    guardjit.wait()
    assert entry.is_native
    assert fallbacks == 0
    for expected, values in ((True, passing), (False, failing)):
        for value in values:
            scope = {"x": value}
            assert stock_verdict(root, scope) == expected, value
            assert entry.check(scope) == expected, value
            assert entry.failing_instruction(scope, True) == entry.failing_instruction(scope, False)
            assert (entry.explain(scope) is None) == expected


@pytest.mark.parametrize(
    ("expected", "found"),
    [(0.0, -0.0), ((1, 2), (1.0, 2)), ((0,), (False,)), ({1}, {1.0}), ([(0.0,)], [(-0.0,)])],
)
def test_equality_is_stricter_than_stock(expected, found):
    root, entry, _ = translated(equals, expected)
    assert root.check({"x": found}) != (SINCE_2_15 and expected == 0.0)
    assert not entry.check({"x": found})


def test_a_tensor_with_sizes_of_its_own_is_left_to_dynamo_and_counted():
    sparse = torch.eye(2).to_sparse_csr()
    root, entry, fallbacks = translated(tensor_match([2, 2], [None, None]), sparse)
    assert fallbacks == 1
    for value in (sparse, torch.eye(3).to_sparse_csr(), torch.eye(2)):
        assert entry.check({"x": value}) == root.check({"x": value}) == (value is sparse)


def test_a_lambda_is_called_and_counted():
    _, entry, fallbacks = translated(leaf("lambda", lambda x: 1 / x > 0), 1)
    assert fallbacks == 1
    assert [entry.check({"x": x}) for x in (2, -2, 0)] == [True, False, False]


def test_nothing_is_read_through_a_reference_that_a_property_has_freed():
    class Fickle:
        @property
        def k(self):
            items.clear()
            return 1

        j = k

    def build(manager, _):
        item = child(manager, "list_getitem_manager", key=0)
        child(item, "getattr_manager", attr="k").add_equals_match_guard(1, *TEXT)
        child(item, "getattr_manager", attr="j").add_equals_match_guard(1, *TEXT)

    items = []
    _, entry, _ = translated(build, [Fickle()])
    items.append(Fickle())
    assert not entry.check({"x": items})
    assert not items


def test_every_kind_that_pytorch_has_is_translated():
    special = {"clone_manager", "framelocals_manager", "globals_dict_manager", "indexed_manager"}
    names = {name for cls in (stock.RootGuardManager, stock.DictGuardManager) for name in dir(cls)}
    accessors = {n for n in names if n.endswith("_manager")}
    assert accessors - special == set(_STEPS)
    leaves = {n for n in names if n.startswith("add_")} - {"add_epilogue_lambda_guard"}
    relations = {name for name in dir(stock) if name.startswith("install_")}
    assert [name for name in leaves | relations if not hasattr(Translator, f"_{name}")] == []
