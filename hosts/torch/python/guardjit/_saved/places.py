"""Where another process can find an object: under its name, or as a part of another.

Each recipe's function gives the place in words, and the object that is there or ABSENT.
"""

import enum
import functools
import importlib
import inspect
import sys
import types
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from torch._ops import HigherOrderOperator, OpOverload, OpOverloadPacket

from .._strict.classes import is_mutable, mro_of
from .._strict.frame import of_class, own_attributes
from .identities import name_of

ABSENT = object()
_MAX_STEPS = 3
_WRAPPERS = (staticmethod, classmethod, property, functools.partial, type(functools.cache(print)))


def recipes(value: Any, given: Iterable[Any], wholes: Sequence[object]) -> Iterator[Any]:
    """The best first. `wholes` are objects of which the value may be a part."""
    # A module may have to be imported before a source can lead to it.
    if issubclass(type(value), types.ModuleType):
        yield from _by_name(value)
    yield from given
    yield from _by_name(value)
    if type(value) is dict and (module := module_of(value)):
        yield _part, module, [("attributes", None)]
    if issubclass(type(value), enum.Enum):
        yield _part, type(value), [("attribute", value._name_)]
    if issubclass(type(value), type) and not is_mutable(value):
        yield _built_in, of_class(value, "__base__"), _names(value)
    # A decorated function is inside the one that has its name.
    for name in _names(value):
        yield from ((_named, *name, steps) for _, steps in _ways_to(value, [_resolve(*name)]))
    yield from ((_part, whole, steps) for whole, steps in _ways_to(value, wholes))


def module_of(scope: dict[str, Any]) -> object | None:
    """The imported module whose globals these are."""
    name = scope.get("__name__")
    module = sys.modules.get(name) if type(name) is str else None
    return module if own_attributes(module) is scope else None


def is_ours(definition: Any) -> bool:
    return str(definition.__module__).startswith("guardjit.")


def has_name(value: object) -> bool:
    return any(_by_name(value))


def _names(value: Any) -> list[tuple[str, str]]:
    """Each is a module and a path of attributes, which may or may not lead to the value."""
    cls = type(value)
    if value is sys.modules:
        return [("sys", "modules")]
    if issubclass(cls, types.ModuleType):
        return [(name_of(value), "")]
    if issubclass(cls, type):
        return [(of_class(value, "__module__"), name_of(value))]
    if issubclass(cls, OpOverload | OpOverloadPacket):
        return [("torch", f"ops.{value}")]
    if issubclass(cls, HigherOrderOperator):
        return [("torch", f"ops.higher_order.{value.name()}")]
    if inspect.ismethoddescriptor(value) and (owner := getattr(value, "__objclass__", None)):
        return [(owner.__module__, f"{owner.__qualname__}.{value.__name__}")]
    if cls in (types.FunctionType, types.BuiltinFunctionType, *_WRAPPERS[-1:]):
        module = value.__module__ or "builtins"
        return [(module, value.__qualname__), (module, value.__name__)]
    return []


def _by_name(value: object) -> Iterator[Any]:
    return ((_named, *name) for name in _names(value) if _resolve(*name) is value)


def _resolve(module: str, path: str) -> object:
    found: object = sys.modules.get(module, ABSENT)
    for name in path.split(".") if path else ():
        found = getattr(found, name, ABSENT)
    return found


def _named(_: object, module: str, path: str, steps: Sequence[Any] = ()) -> tuple[str, object]:
    # A trace imports what it needs. A package that the program has not imported may be out of use.
    package = module.partition(".")[0]
    if module not in sys.modules and (package in sys.modules or package in sys.stdlib_module_names):
        try:
            importlib.import_module(module)
        except ImportError:
            return module, ABSENT
    return f"{module}.{path}".rstrip("."), _follow(_resolve(module, path), steps)


def _built_in(_: object, base: type, names: list[tuple[str, str]]) -> tuple[str, object]:
    """Some of the classes that are written in C are in no module, such as that of `{}.items()`."""
    classes: list[type] = type.__subclasses__(base)
    found = [cls for cls in classes if not is_mutable(cls) and _names(cls) == names]
    return names[0][1], found[0] if len(found) == 1 else ABSENT


def _parts(whole: Any) -> dict[tuple[str, object], object]:
    cls = type(whole)
    parts: dict[str, Iterable[tuple[object, object]]] = {}
    if cls is types.CodeType:
        parts["constant"] = enumerate(whole.co_consts)
    elif cls is types.FunctionType:
        parts["attribute"] = ((name, getattr(whole, name)) for name in ("__code__", "__globals__"))
        parts["cell"] = enumerate(map(_contents, whole.__closure__ or ()))
    elif issubclass(cls, type):
        parts["base"] = enumerate(mro_of(whole))
        parts["attribute"] = of_class(whole, "__dict__").items()
    elif cls in _WRAPPERS:
        names = ("__wrapped__", "fget", "fset", "func")
        parts["attribute"] = ((name, getattr(whole, name, None)) for name in names)
    if cls is types.FunctionType or issubclass(cls, types.ModuleType):
        parts["attributes"] = [(None, own_attributes(whole))]
    return {(kind, key): part for kind, pairs in parts.items() for key, part in pairs}


def _contents(cell: types.CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return None


def _ways_to(value: object, wholes: Sequence[object]) -> Iterator[tuple[object, list[Any]]]:
    """Searches breadth first, so that the shortest ways come first."""
    level: list[tuple[object, list[Any], object]] = [(w, [], w) for w in wholes if w is not value]
    seen = {id(whole) for whole in wholes}
    for _ in range(_MAX_STEPS):
        last, level = level, []
        for whole, steps, reached in last:
            for step, part in _parts(reached).items():
                # Dynamo's cache of bytecode may have given it the constants of equal code.
                if part is value or (type(part) is type(value) is types.CodeType and part == value):
                    yield whole, [*steps, step]
                elif id(part) not in seen:
                    seen.add(id(part))
                    level.append((whole, [*steps, step], part))


def _part(_: object, whole: object, steps: Sequence[Any]) -> tuple[str, object]:
    return f"a part of {name_of(whole)}", _follow(whole, steps)


def _follow(whole: object, steps: Sequence[Any]) -> object:
    return functools.reduce(lambda found, step: _parts(found).get(step, ABSENT), steps, whole)
