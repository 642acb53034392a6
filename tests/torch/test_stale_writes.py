"""What a trace writes before it reads needs no guard, and what it reads must be what it wrote."""

import threading
import types

import pytest
import torch
from stale_support import since
from torch import nn

pytest_plugins = ["stale_support"]


class Box:
    pass


def attribute(x, box):
    box.k = 3
    return x * box.k


def item(x, box):
    box.__dict__["k"] = 3
    return x * box.__dict__["k"]


def item_then_attribute(x, box):
    box.__dict__.update(k=3)
    return x * box.k


def attribute_then_item(x, box):
    box.k = 3
    return x * ("k" in vars(box))


@pytest.mark.parametrize("make", [Box, nn.Identity, types.SimpleNamespace, threading.local])
@pytest.mark.parametrize("function", [attribute, item, item_then_attribute, attribute_then_item])
@pytest.mark.parametrize("has_it_first", [False, True])
def test_attribute_that_is_written_first(compiler, counter, function, make, has_it_first):
    box, x = make(), torch.ones(2)
    if has_it_first:
        box.k = 0
    compiled = compiler(function, backend=counter)
    for argument in (box, box, make()):
        assert torch.equal(compiled(x, argument), function(x, make()))
    assert counter.frame_count == 1


def test_property_takes_over_a_written_attribute(program):
    class Holder:
        pass

    p = program(attribute, Holder())
    Holder.k = property(lambda self: 7, lambda self, value: None)
    p.follows()


@since(13, "Dynamo cannot trace a write to a class")
def test_instance_sees_what_the_trace_gave_its_class(compiler):
    class Counted:
        count = 0

    def function(x, instance):
        Counted.count += 1
        return x + 1, instance.count

    compiled = compiler(function, backend="eager", fullgraph=True)
    assert [compiled(torch.ones(2), Counted())[1] for _ in range(3)] == [1, 2, 3]
