"""Caches of one entry, for asking whether a value passes a guard."""

import guardjit
from guardjit import CodeCache, Source

X, Y = Source.local("x"), Source.local("y")
# This many calls bring native code and a fast path.
HOT = 200


def guarded(*guards, x, y=None):
    """Returns a cache that answers whether a call passes. Each guard is add_guard's arguments."""

    def build(trace, x, y=None):
        for guard in guards:
            trace.add_guard(*(guard if type(guard) is tuple else (guard,)))
        return lambda x, y: True

    cache = CodeCache(build, recompile_limit=1, fallback=lambda x, y: False)
    assert cache(x, y)
    # The warning at the limit is tested elsewhere.
    cache._is_at_limit = True
    return cache


def heat(cache, *args):
    for _ in range(2):
        assert all(cache(*args) for _ in range(HOT))
        guardjit.wait()
    assert cache.stats()["native_entries"] >= 1


def assert_separates(cache, passing, failing):
    """In the interpreter, and then in native code."""
    for _ in range(2):
        assert [cache(value) for value in passing] == [True] * len(passing)
        assert [cache(value) for value in failing] == [False] * len(failing)
        assert not any(guardjit.explain(cache, value).hit for value in failing)
        heat(cache, passing[0])
