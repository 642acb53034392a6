"""Classes that are patched, and attributes that come to hide others."""

import dataclasses
import functools
import gc
import types
import weakref

import pytest
import torch
from stale_support import since
from torch import nn

pytest_plugins = ["stale_support"]


@pytest.fixture(params=[object, nn.Module])
def family(request):
    """A new base class, its child and its grandchild."""

    class Base(request.param):
        k = 1

        def method(self, x):
            return x + 1

        @property
        def prop(self):
            return 1

        @staticmethod
        def static(x):
            return x + 1

        @classmethod
        def of_class(cls, x):
            return x + 1

    class Middle(Base):
        pass

    class Leaf(Middle):
        pass

    return Base, Middle, Leaf


MEMBERS = {
    "k": (lambda x, o: x + o.k, 2),
    "method": (lambda x, o: o.method(x), lambda self, x: x + 2),
    "prop": (lambda x, o: x + o.prop, property(lambda self: 2)),
    "static": (lambda x, o: o.static(x), staticmethod(lambda x: x + 2)),
    "of_class": (lambda x, o: o.of_class(x), classmethod(lambda cls, x: x + 2)),
}


@pytest.mark.parametrize("name", MEMBERS)
def test_member_patched_at_each_level(program, family, name):
    use, patch = MEMBERS[name]
    original = vars(family[0])[name]
    p = program(use, family[-1]())
    for cls, value in zip(family, [patch, original, patch], strict=True):
        setattr(cls, name, value)
        p.follows()


@pytest.mark.parametrize("name", MEMBERS)
def test_member_of_an_object_made_in_the_trace(program, family, name):
    use, patch = MEMBERS[name]
    leaf = family[-1]
    p = program(lambda x: use(x, leaf()))
    setattr(leaf, name, patch)
    p.follows()


@pytest.mark.parametrize("name", ["k", "static", "of_class"])
def test_member_read_from_the_class(program, family, name):
    use, patch = MEMBERS[name]
    p = program(use, family[-1])
    setattr(family[-1], name, patch)
    p.follows()


def test_unrelated_members(program, family):
    base, _, leaf = family
    o = leaf()
    o.own = 1
    p = program(lambda x: o.method(x) + o.own)
    base.k, base.fresh, leaf.prop, o.other = 2, 3, property(lambda self: 2), 4
    leaf.__repr__ = lambda self: "leaf"
    leaf.own = "hidden by the instance's"
    p.ignores()


def test_method_hidden_by_an_override(program, family):
    base, _, leaf = family
    leaf.method = lambda self, x: x + 2
    p = program(lambda x, o: o.method(x), leaf())
    base.method = lambda self, x: x + 3
    p.ignores()


def test_method_patched_with_an_equal_closure(program, family):
    def make(k):
        return lambda self, x: x + k

    family[0].method = make(1)
    p = program(lambda x, o: o.method(x), family[-1]())
    family[0].method = make(1)
    p.ignores()
    family[0].method = make(2)
    p.follows()


def test_method_becomes_static(program):
    class A:
        def count(*args):
            return len(args)

    p = program(lambda x, a: x + a.count(), A())
    A.count = staticmethod(A.count)
    p.follows()


def test_super_meets_a_new_override(program, family):
    _, middle, leaf = family

    class Child(leaf):
        def method(self, x):
            return super().method(x) * 2

    p = program(lambda x, o: o.method(x), Child())
    middle.method = lambda self, x: x + 2
    p.follows()


def test_bases_replaced(program, family):
    base, middle, leaf = family

    class Other(base):
        pass

    p = program(lambda x, o: x + isinstance(o, middle), leaf())
    leaf.__bases__ = (Other,)
    p.follows()


def test_property_hides_an_instance_attribute(program, family):
    o = family[-1]()
    o.own = 1
    p = program(lambda x: x + o.own)
    family[0].own = property(lambda self: 2)
    p.follows()


def test_property_takes_over_a_write(program, family):
    def write(x, o):
        o.own = 1
        return x + o.own

    p = program(write, family[-1]())
    family[0].own = property(lambda self: 2, lambda self, value: None)
    p.follows()


def test_setter_replaced(program):
    class A:
        value = property(lambda self: self.kept, lambda self, k: setattr(self, "kept", k))

    def write(x, a):
        a.value = 1
        return x + a.kept

    p = program(write, A())
    A.value = A.value.setter(lambda self, k: setattr(self, "kept", k + 1))
    p.follows()


@pytest.mark.parametrize("where", ["instance", "class"])
@pytest.mark.parametrize("name", ["child", "weight", "buffer"])
def test_member_of_a_module_is_hidden(program, name, where):
    class M(nn.Module):
        pass

    m = M()
    m.child, m.weight, m.buffer = nn.ReLU(), nn.Parameter(torch.ones(2)), nn.Buffer(torch.ones(2))
    p = program(lambda x: m.child(x) + m.weight + m.buffer)
    value = nn.Tanh() if name == "child" else torch.zeros(2)
    if where == "class":
        setattr(M, name, value)
    else:
        vars(m)[name] = value
    p.follows()


def _read_absent(x, o):
    try:
        return x + o.absent
    except AttributeError:
        return x


@pytest.mark.parametrize("where", ["instance", "class", "fallback"])
def test_attribute_that_raised_appears(program, family, where):
    o = family[-1]()
    p = program(_read_absent, o)
    if where == "fallback":
        family[0].__getattr__ = lambda self, name: 2 if name == "absent" else object.nothing
    else:
        (o if where == "instance" else family[0]).absent = 2
    p.follows()


def test_buffer_that_raised_appears(program):
    m = nn.Module()
    p = program(_read_absent, m)
    m.register_buffer("absent", torch.ones(2))
    p.follows()


def test_attribute_hides_getattr(program):
    class A:
        def __getattr__(self, name):
            if name != "k":
                raise AttributeError(name)
            return 1

    a = A()
    p = program(lambda x: x + a.k)
    a.k = 2
    p.follows()


def _add_in_place(x, a):
    a += 1
    return x + a


def _set(x, a):
    a.own = 1
    return x + a.own


def _enter(x, a):
    with a as k:
        return x + k


SPECIAL = {
    "__bool__": (lambda x, a: x + (1 if a else 2), lambda self: False),
    "__len__": (lambda x, a: x + (1 if a else 2), lambda self: 0),
    "__eq__": (lambda x, a: x + (a == 1), lambda self, other: True),
    "__add__": (lambda x, a: x + (a + 1), lambda self, other: 7),
    "__iadd__": (_add_in_place, lambda self, other: 7),
    "__getitem__": (lambda x, a: x + a[0], lambda self, index: 7),
    "__iter__": (lambda x, a: x + sum(a), lambda self: iter([7])),
    "__contains__": (lambda x, a: x + (7 in a), lambda self, item: True),
    "__call__": (lambda x, a: x + callable(a), lambda self: None),
    "__str__": (lambda x, a: x + len(str(a)), lambda self: "longer"),
    "__format__": (lambda x, a: (x + 1, f"{a}"), lambda self, spec: "longer"),
    "__enter__": (_enter, lambda self: 7),
    "__init__": (lambda x, a: x + type(a)().own, lambda self: setattr(self, "own", 7)),
    "__setattr__": (_set, lambda self, name, value: object.__setattr__(self, name, 7)),
    "__getattribute__": (
        lambda x, a: x + a.own,
        lambda self, name: 7 if name == "own" else object.__getattribute__(self, name),
    ),
}


@pytest.mark.parametrize("name", SPECIAL)
def test_special_method_added_or_replaced(program, name):
    class A:
        def __init__(self):
            self.own = 1

        def __add__(self, other):
            return 1

        def __getitem__(self, index):
            return 1

        def __iter__(self):
            return iter([1])

        def __repr__(self):
            return "a"

        def __enter__(self):
            return 1

        def __exit__(self, *error):
            pass

    use, patch = SPECIAL[name]
    p = program(use, A())
    setattr(A, name, patch)
    p.follows()


def test_descriptor_patched(program):
    class Descriptor:
        def __get__(self, instance, owner):
            return 1

    class A:
        k = Descriptor()

    p = program(lambda x, a: x + a.k, A())
    Descriptor.__get__ = lambda self, instance, owner: 2
    p.follows()


def test_class_attribute_read_through_a_descriptor(program):
    class Descriptor:
        def __get__(self, instance, owner):
            return owner.k

    class A:
        k, view = 1, Descriptor()

    p = program(lambda x, a: x + a.view, A())
    A.k = 2
    p.follows()


def test_cached_method_patched(program):
    class A:
        k = functools.cache(lambda self: 1)

    p = program(lambda x, a: x + a.k(), A())
    A.k = functools.cache(lambda self: 2)
    p.follows()


def test_metaclass_method_patched(program):
    class Meta(type):
        def __len__(cls):
            return 1

    class A(metaclass=Meta):
        pass

    p = program(lambda x: x + len(A))
    Meta.__len__ = lambda cls: 2
    p.follows()


def test_dataclass_default_changed(program):
    @dataclasses.dataclass
    class Options:
        k: int = 1

    p = program(lambda x: x + Options().k)
    Options.__init__.__defaults__ = (2,)
    p.follows()


@pytest.mark.parametrize("name", ["__call__", "_call_impl", "forward"])
def test_call_of_a_builtin_module_patched(program, monkeypatch, name):
    m = nn.Sequential(nn.Tanh())
    p = program(lambda x: m(x))
    monkeypatch.setattr(nn.Tanh, name, lambda self, x: x + 2)
    p.follows()


def test_tensor_method_patched(program, monkeypatch):
    p = program(lambda x: x.sin(), backend="aot_eager")
    monkeypatch.setattr(torch.Tensor, "sin", lambda self: self.cos(), raising=False)
    p.follows()


def test_backward_of_an_autograd_function_patched(program):
    class Scale(torch.autograd.Function):
        forward = staticmethod(lambda ctx, x: x * 2)
        backward = staticmethod(lambda ctx, grad: grad * 2)

    y = torch.ones(2, requires_grad=True)
    p = program(lambda x, y: Scale.apply(y), y)
    Scale.backward = staticmethod(lambda ctx, grad: grad * 3)
    (grad,) = torch.autograd.grad(p.compiled(torch.ones(2), y).sum(), y)
    assert grad.tolist() == [3, 3]


def test_guards_keep_no_class_alive(program):
    def compile_once():
        weight = torch.ones(2)

        class A:
            def method(self, x):
                return x + weight

        p = program(lambda x, a: a.method(x), A())
        return p.compiled, weakref.ref(A)

    _compiled, cls = compile_once()
    gc.collect()
    assert cls() is None


def _subscript_or_zero(d):
    try:
        return d[1]
    except KeyError:
        return 0


def _delete_or_zero(o):
    try:
        object.__delattr__(o, "w")
    except AttributeError:
        return 0
    return 1


# The base of a class, what is read from an instance, and the attribute that the class then gains.
SUBCLASSES = {
    "missing": (dict, _subscript_or_zero, "__missing__", lambda self, key: 5),
    "reversed": (tuple, lambda o: list(reversed(o)), "__reversed__", lambda self: iter([7])),
}


@pytest.mark.parametrize(("base", "read", "name", "method"), SUBCLASSES.values(), ids=SUBCLASSES)
def test_subclass_of_a_builtin_gains_a_method(program, base, read, name, method):
    # Our guards name their roots after classes, and Dynamo calls the frame L.
    class L(base):
        pass

    p = program(lambda x, o: (x + 1, read(o)), L())
    setattr(L, name, method)
    p.follows()


def test_instance_hides_a_builtin_method(program):
    class A(dict):
        pass

    a = A()
    p = program(lambda x: x + a.get(0, 1))
    a.get = lambda *_: 5
    p.follows()


def test_attribute_that_object_delattr_missed_appears(program):
    class A:
        pass

    a, extra = A(), {}
    p = program(lambda x: x + _delete_or_zero(a), reset=lambda: vars(a).update(extra))
    extra["w"] = 1
    p.follows()


def test_class_attribute_becomes_a_descriptor(program):
    class Value:
        k = 1

    class A:
        value = Value()

    p = program(lambda x, a: x + a.value.k, A())
    Value.__get__ = lambda *_: types.SimpleNamespace(k=2)
    p.follows()


def test_subscript_of_a_class(program):
    class Meta(type):
        pass

    class A(metaclass=Meta):
        __class_getitem__ = classmethod(lambda cls, key: 1)

    p = program(lambda x: x + A[0])
    A.__class_getitem__ = classmethod(lambda cls, key: 2)
    p.follows()
    Meta.__getitem__ = lambda cls, key: 3
    p.follows()


@pytest.mark.parametrize("read", [lambda m: getattr(m, "k", 0), lambda m: hasattr(m, "k")])
def test_attribute_of_a_method_appears(program, read):
    class A:
        def method(self):
            pass

    p = program(lambda x, a: x + read(a.method), A())
    A.method.k = 2
    p.follows()


def test_equality_of_bound_methods_and_of_hashes(program):
    class A:
        def method(self):
            pass

    a, b = A(), A()
    program(lambda x, f, g: x + (f == g), a.method, a.method).follows(a.method, b.method)
    program(lambda x, c, d: x + (hash(c) == hash(d)), a, b).follows(a, a)


@pytest.mark.parametrize(
    ("name", "lie"), [("__bases__", 7), ("__flags__", 1 << 8), ("__dictoffset__", 0)]
)
def test_metaclass_hides_an_attribute_of_type(program, name, lie):
    meta = type("Odd", (type,), {name: property(lambda cls: lie)})
    cls = meta("Thing", (meta("Base", (), {}),), {"factor": lambda self: 2})
    p = program(lambda x: x * cls().factor())
    cls.factor = lambda self: 5
    p.follows()


@since(13, "Dynamo itself crashes")
def test_metaclass_with_its_own_mro(program):
    names = ["a", "b"]
    cls = type("Odd", (type,), {"__mro__": property(lambda cls: names)})("Thing", (), {})
    p = program(lambda x: x + len(cls.__mro__))
    names.append("c")
    p.follows()


def test_descriptor_of_type_called_directly(program):
    class Thing:
        pass

    p = program(lambda x: x + len(type.__dict__["__mro__"].__get__(Thing)))
    p.ignores()


def test_data_that_is_only_passed_on_becomes_a_property(program):
    class Plain:
        k = 1

    p = program(lambda x: (x + 1, Plain().k))
    Plain.k = "other data"
    p.ignores()
    Plain.k = property(lambda self: 3)
    p.follows()
