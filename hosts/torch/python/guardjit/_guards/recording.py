"""Records how Dynamo builds a guard tree. The finished tree does not show what it expects."""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from torch._C._dynamo import guards as stock
from torch._dynamo import guards as dynamo

from .._compat.patching import abandon_for


@dataclass(slots=True)
class Call:
    method: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any] = field(default_factory=dict)

    @property
    def key(self) -> Any:
        """An accessor's first argument, whatever it is called."""
        if self.args:
            return self.args[0]
        return next(v for k, v in self.kwargs.items() if k not in _ACCESSOR_BOILERPLATE)


_ACCESSOR_BOILERPLATE = ("source", "example_value", "guard_manager_enum")


@dataclass(slots=True, eq=False)
class Node:
    """One GuardManager, with the call that made it."""

    manager: Any
    accessor: Call
    children: list["Node"] = field(default_factory=list)
    leaves: list[Call] = field(default_factory=list)
    # This also counts relational guards, as Dynamo adds a leaf to each node that they touch.
    leaf_count: int = 0


@dataclass
class Tree:
    root: Node
    # Dynamo's GuardBuilder, which knows the value of every source, and the trace that it serves.
    builder: Any
    graph: Any
    nodes: dict[int, Node] = field(default_factory=dict)
    relations: list[Call] = field(default_factory=list)
    epilogue: list[Call] = field(default_factory=list)
    # Dynamo's name for each source, as shape guards spell it.
    named: dict[str, Any] = field(default_factory=dict)
    # The expressions behind each generated lambda, by the lambda's id.
    lambda_parts: dict[int, list[str]] = field(default_factory=dict)

    def node(self, manager: Any) -> Node:
        return self.nodes[id(manager)]

    def leaf_total(self) -> int:
        return sum(node.leaf_count for node in self.nodes.values()) + len(self.epilogue)


def census(root: Any) -> tuple[int, int]:
    """How many managers and leaves a finished tree has."""
    managers, leaves = [root], len(root.get_epilogue_lambda_guards())
    # The list grows as it is walked.
    for manager in managers:
        leaves += len(manager.get_leaf_guards())
        managers += manager.get_child_managers()
        if isinstance(manager, stock.DictGuardManager):
            pairs = manager.get_key_value_managers().values()
            managers += [child for pair in pairs for child in pair if child is not None]
    return len(managers), leaves


def _managers_in(args: tuple[Any, ...]) -> list[Any]:
    items = [item for arg in args for item in (arg if isinstance(arg, list) else [arg])]
    return [item for item in items if isinstance(item, stock.GuardManager)]


@functools.cache
def _targets() -> list[tuple[Any, str, str]]:
    """The owner and name of each function that builds the tree, and what it makes."""
    targets: list[tuple[Any, str, str]] = [
        (dynamo.GuardBuilder, "__init__", "builder"),
        (dynamo.GuardBuilder, "add_python_lambda_leaf_guard_to_root", "generated"),
    ]
    # Methods are found by the form of their names, so that we also see those of new guards.
    for cls in (stock.GuardManager, stock.DictGuardManager, stock.RootGuardManager):
        for name in vars(cls):
            if name.startswith("add_"):
                targets.append((cls, name, "leaf"))
            elif name.endswith("_manager") and name != "clone_manager":
                targets.append((cls, name, "accessor"))
    relations = [n for n in vars(stock) if n.startswith("install_") and hasattr(dynamo, n)]
    return targets + [(dynamo, name, "relation") for name in relations]


class TreeRecorder:
    """Listens on one thread. With a guard filter the tree is built twice, and the last counts."""

    def __init__(self) -> None:
        self.tree: Tree | None = None
        self._thread = threading.get_ident()

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        listeners = {
            "builder": self._on_builder,
            "generated": self._on_generated,
            "leaf": self._on_leaf,
            "accessor": self._on_accessor,
            "relation": self._on_relation,
        }
        # This runs for every compile, and swapped() on each target is much slower.
        originals = [(owner, name, vars(owner)[name], kind) for owner, name, kind in _targets()]
        try:
            for owner, name, original, kind in originals:
                setattr(owner, name, self._spy(original, name, listeners[kind]))
            yield
        finally:
            for owner, name, original, _ in originals:
                setattr(owner, name, original)

    def _spy(self, original: Any, name: str, listener: Callable[..., None]) -> Any:
        def spy(*args: Any, **kwargs: Any) -> Any:
            result = original(*args, **kwargs)
            if threading.get_ident() == self._thread:
                try:
                    listener(name, args, kwargs, result)
                except Exception as error:
                    abandon_for(error)
                    raise
            return result

        return spy

    def _on_builder(self, _name: str, args: Any, _kwargs: Any, _result: Any) -> None:
        root = args[0].guard_manager.root
        node = Node(root, Call("root", ()))
        graph = args[0].check_fn_manager.output_graph
        self.tree = Tree(node, args[0], graph, {id(root): node})
        self.tree.named = args[0]._cached_guard_managers

    def _on_accessor(self, name: str, args: Any, kwargs: Any, child: Any) -> None:
        nodes = self.tree.nodes if self.tree else {}
        if id(args[0]) in nodes and id(child) not in nodes:
            nodes[id(child)] = Node(child, Call(name, args[1:], kwargs))
            nodes[id(args[0])].children.append(nodes[id(child)])

    def _on_leaf(self, name: str, args: Any, kwargs: Any, _result: Any) -> None:
        if not self.tree or not (node := self.tree.nodes.get(id(args[0]))):
            return
        call = Call(name, args[1:], kwargs)
        if name == "add_epilogue_lambda_guard":
            self.tree.epilogue.append(call)
        # A manager ignores guards of a kind that it already has.
        elif len(node.manager.get_leaf_guards()) > node.leaf_count:
            node.leaves.append(call)
            node.leaf_count += 1

    def _on_relation(self, name: str, args: Any, kwargs: Any, _result: Any) -> None:
        nodes = [self.tree.nodes.get(id(m)) for m in _managers_in(args)] if self.tree else []
        if self.tree and all(nodes):
            self.tree.relations.append(Call(name, args, kwargs))
            for node in filter(None, nodes):
                node.leaf_count += 1

    def _on_generated(self, _name: str, args: Any, kwargs: Any, _result: Any) -> None:
        if self.tree and len(args) == 3 and kwargs.get("is_epilogue", True):
            self.tree.lambda_parts[id(self.tree.epilogue[-1].args[0])] = list(args[1])
