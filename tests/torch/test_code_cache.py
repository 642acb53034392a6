"""A CodeCache on tensors. Its other tests are in tests/python, and need no PyTorch."""

import pickle
import subprocess
import sys

import pytest
import torch
from torch._subclasses import FakeTensorMode

import guardjit
from guardjit import CodeCache, Source
from guardjit.guards import Equals, IdIs, TensorMatch

X, Y = Source.local("x"), Source.local("y")


class Subclass(torch.Tensor):
    pass


def tensors():
    base = torch.zeros(4, 8)
    with FakeTensorMode():
        fake = torch.zeros(4, 8)
    return [
        *(base, base.clone(), base.T, base[1:], base[:, 1:], base[:, ::2], base[0], base[0, 0]),
        *(base.double(), base.bfloat16(), base.to("meta"), base.to_sparse(), base.to_mkldnn()),
        *(base.view(1, 1, 2, 2, 2, 2, 2), base.view(2, 2, 2, 2, 2), base.expand(3, 4, 8)),
        *(torch.nn.Parameter(base), base.as_subclass(Subclass), base._lazy_clone(), fake),
        torch.nested.nested_tensor([base[0], base[1, :3]], layout=torch.jagged),
    ]


FACTS = [
    *((X.attr(n), lambda t, n=n: getattr(t, n)) for n in ("dtype", "device", "ndim", "shape")),
    (X.attr("requires_grad"), lambda t: t.requires_grad),
    (X.size(-1), lambda t: t.size(-1)),
    (X.attr("shape").item(1), lambda t: t.shape[1]),
    (X.stride(0), lambda t: t.stride(0)),
    (X.stride(-2), lambda t: t.stride(-2)),
    (X.is_contiguous(), lambda t: t.is_contiguous()),
]


def read(get, tensor):
    try:
        return get(tensor)
    except (IndexError, RuntimeError):
        return None


@pytest.mark.parametrize(("source", "get"), FACTS, ids=[str(source) for source, _ in FACTS])
def test_each_kernel_is_for_the_facts_of_its_tensor(source, get):
    def build(trace, x):
        trace.add_guard(source, Equals(fact := get(x)))
        return lambda x: fact

    cache = CodeCache(build, recompile_limit=50)
    usable = [t for t in tensors() if not t.is_nested and read(get, t) is not None]
    for _ in range(80):
        assert [cache(tensor) for tensor in usable] == [get(tensor) for tensor in usable]
        guardjit.wait()
    assert cache.stats()["compiles"] < len(usable) - 4
    assert not any(cache.lookup(t) for t in tensors() if read(get, t) is None)


def test_alignment_overlap_and_changes_in_place():
    def build(trace, x, y):
        trace.add_guard(X, TensorMatch.like(x))
        facts = trace.decide(X.data_ptr() % 16 == 0), trace.decide(X.overlaps(Y)), x.shape
        return lambda x, y: facts

    cache, base = CodeCache(build), torch.zeros(16)
    x = base[:4]
    for _ in range(200):
        assert cache(x, base[4:]) == (True, False, (4,))
    assert "run_" not in guardjit.dump("ir").partition("build [")[2]
    assert cache(base[1:5], base[4:]) == (False, True, (4,))
    x.unsqueeze_(0)
    assert "x: rank 1 -> 2" in str(guardjit.explain(cache, x, base[4:]))
    assert cache(x, base[3:]) == (True, True, (1, 4))
    with pytest.raises(guardjit.TraceError, match="fails on the call"):
        CodeCache(lambda t, x: t.add_guard(X, TensorMatch(device="cuda:0")) and len)(x)


def test_a_pinned_tensor_can_still_be_swapped():
    cache, x = CodeCache(lambda trace, x: trace.add_guard(X, IdIs(x)) and len), torch.zeros(2)
    cache(x)
    torch.utils.swap_tensors(x, torch.ones(3))
    assert cache(x) == 3


def test_inside_torch_compile(compiler):
    def build(trace, x):
        trace.add_guard(X.attr("dtype"), Equals(x.dtype))
        return torch.neg if x.is_floating_point() else torch.abs

    cache = CodeCache(build, name="launcher")
    compiled = compiler(lambda x: cache(x + 1) * 2, backend="eager")
    assert compiled(torch.ones(1)).item() == -4 and compiled(torch.tensor(-4)).item() == 6
    functions = {each["name"] for each in guardjit.report().to_dict()["functions"]}
    assert "launcher" in functions and not [name for name in functions if "CodeCache" in name]


def test_neither_dynamo_nor_pytorch_is_imported_before_it_is_needed():
    compiled = guardjit.compile(torch.nn.ReLU(), backend="eager")
    program = """
import pickle, sys, guardjit
assert "torch" not in sys.modules
import torch
build = lambda trace, x: trace.add_guard(guardjit.Source.local("x").size(0) == 2) and len
guardjit.CodeCache(build)(torch.ones(2))
assert "guardjit._C" in sys.modules and "torch._dynamo" not in sys.modules
pickle.load(sys.stdin.buffer)(torch.ones(2))
assert guardjit.stats()["guards"] > 1
"""
    subprocess.run([sys.executable, "-c", program], input=pickle.dumps(compiled), check=True)
