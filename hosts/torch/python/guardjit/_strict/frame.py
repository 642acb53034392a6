"""The frame being guarded: its values, and sources that lead to them."""

import sys
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from torch._dynamo.guards import GuardBuilder
from torch._dynamo.source import AttrSource, ClosureSource, GetItemSource, LocalCellSource
from torch._guards import GuardSource
from torch._guards import Source as DynamoSource

from .._C import Builder
from .._core import CLOSURE, Source
from .._explain.lines import short_name
from .reads import Reads

# Up to this many objects that were only read each get a guard against the written ones. With more,
# one guard keeps them all apart.
_FEW = 8
_OF_TYPE = vars(type)


def of_class(cls: type, name: str) -> Any:
    """An attribute that `type` gives every class, whatever a metaclass puts in its place."""
    return _OF_TYPE[name].__get__(cls)


def is_thread_local(value: object) -> bool:
    """Such an object has a dict for each thread, and never uses the one that others have."""
    return issubclass(type(value), threading.local)


def own_attributes(value: object) -> dict[str, Any]:
    getter: Any = (threading.local if is_thread_local(value) else object).__getattribute__
    try:
        attributes: dict[str, Any] = getter(value, "__dict__")
    except AttributeError:
        return {}
    return attributes


def _is_importable(cls: type) -> bool:
    module = sys.modules.get(of_class(cls, "__module__"))
    return own_attributes(module).get(of_class(cls, "__qualname__")) is cls


def instance_dict(source: Source, instance: object) -> Source:
    return source.attr("__dict__") if is_thread_local(instance) else source.instance_dict()


class TracedFrame:
    def __init__(
        self,
        builder: Builder,
        dynamo: GuardBuilder,
        reads: Reads,
        named: Callable[[str], Source | None],
    ) -> None:
        """`named` gives our source for one that Dynamo's tree has, by Dynamo's name for it."""
        self.builder = builder
        self.reads = reads
        self.value_of: Callable[[DynamoSource], Any] = dynamo.get
        self._dynamo = dynamo
        self._named = named
        self._roots: dict[int, Source] = {}

    def reach(self, source: DynamoSource) -> Source | None:
        """Our source for Dynamo's. None if Dynamo has no guard there, as after a guard filter."""
        if isinstance(source, LocalCellSource):
            index = self._dynamo.f_code.co_freevars.index(source.local_name)
            return self.builder.local(CLOSURE).stored_item(index)
        if source.guard_source is GuardSource.TEMP_LOCAL:
            return None
        if known := self._named(source.name):
            return known
        match source:
            case AttrSource(base=base, member="__dict__") if owner := self.reach(base):
                if not isinstance(instance := self.value_of(base), type):
                    return instance_dict(owner, instance)
            case GetItemSource(base=ClosureSource(base=base), index=index):
                if function := self.reach(base):
                    return function.attr("__closure__").stored_item(index)
        return None

    def root(self, value: object, name: str, *, weak: bool = False) -> Source:
        """A source that starts at this very object, and not at the frame."""
        if id(value) not in self._roots:
            root = self.builder.bind(name, weakref.ref(value) if weak else value)
            self._roots[id(value)] = root.referent() if weak else root
        return self._roots[id(value)]

    def globals_root(self, scope: dict[str, Any]) -> Source:
        return self.root(scope, f"vars({scope.get('__name__', 'globals')})")

    def class_root(self, cls: type) -> Source:
        """The root is weak for a class made at run time, which may keep a model alive."""
        weak = cls in self.reads.classes and not _is_importable(cls)
        return self.root(cls, short_name(of_class(cls, "__qualname__")), weak=weak)

    def expect_object(self, source: Source, value: object) -> None:
        """Guards identity. Where it can, it lets `value` die, and the entry is then dropped."""
        if of_class(type(value), "__weakrefoffset__"):
            self.builder.id_is(source, self._dynamo.id_ref(value, repr(source)))
        else:
            self.builder.is_(source, value)

    def keep_identity(self, a: Source, b: Source, *, is_same: bool) -> None:
        if is_same:
            self.builder.same(a, b)
        else:
            self.builder.distinct([a, b])

    def keep_apart(self, written: Sequence[Source], others: Sequence[Source]) -> None:
        """Guards that none of `written` is the same object as any other source of either list."""
        groups = [[other] for other in others] if 0 < len(others) <= _FEW else [others]
        for group in groups:
            if written and len(written) + len(group) > 1:
                self.builder.distinct([*written, *group])
