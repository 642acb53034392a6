"""A trace asks a class whether it has an attribute, which then comes and goes."""

import pytest

pytest_plugins = ["stale_support"]

BY_LOOKUP = {
    "hasattr": lambda cls: hasattr(cls, "k"),
    "getattr": lambda cls: getattr(cls, "k", 0),
}
BY_DICT = {
    "in_dict": lambda cls: "k" in cls.__dict__,
    "in_vars": lambda cls: "k" in vars(cls),
    "get": lambda cls: cls.__dict__.get("k", 0),
}
CASES = [(ask, "own") for ask in BY_DICT]
CASES += [(ask, owner) for ask in BY_LOOKUP for owner in ("own", "base", "metaclass")]


@pytest.mark.parametrize("starts_present", [False, True])
@pytest.mark.parametrize("ask,owner", CASES)
def test_attribute_of_a_class_comes_and_goes(program, ask, owner, starts_present):
    class Meta(type):
        pass

    class Base(metaclass=Meta):
        pass

    class Thing(Base):
        pass

    holder = {"own": Thing, "base": Base, "metaclass": Meta}[owner]
    read = (BY_LOOKUP | BY_DICT)[ask]

    def toggle():
        if "k" in vars(holder):
            del holder.k
        else:
            holder.k = 2

    if starts_present:
        toggle()
    p = program(lambda x: x + read(Thing))
    for _ in range(2):
        toggle()
        p.follows()
