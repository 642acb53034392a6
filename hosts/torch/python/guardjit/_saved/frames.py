"""What a saved entry finds through its frame, and the code and globals that Dynamo made for it.

The names of those globals are unique only within one process, so a loaded entry gets new ones.
"""

import functools
import marshal
import types
import weakref
from typing import Any

from torch._dynamo import bytecode_transformation as assembly
from torch._dynamo.output_graph import OutputGraph
from torch._dynamo.resume_execution import ContinueExecutionCache
from torch._dynamo.utils import CleanupHook

from .. import _C, _core
from .._call import bytecode
from .._call.wrappers import variable_of
from .._ownership import Attempt
from . import graphs
from .errors import MisfitError, UnsavableError
from .folder import Folder
from .keys import resumption
from .objects import Loader, Recipe, Saver, Table
from .places import ABSENT

# What a source is made of: a root, or a base and a step.
type Path = tuple[Any, ...]


class FrameSaver(Saver):
    def __init__(self, folder: Folder, attempt: Attempt, output: Any, builder: _C.Builder) -> None:
        """`output` is Dynamo's OutputGraph."""
        super().__init__()
        self._folder, self._attempt = folder, attempt
        self._scope = scope = attempt.given["globals"]
        self.guards, self.objects, pins, roots = _C.encode_guards(builder)
        self.ways, self.has_python_tensors = _C.ways_of(builder), builder.has_python_tensors
        self.must_find(scope, (_globals,))
        self.must_find(_users_code(attempt.given["code"]), (_code,))
        self._roots = dict(roots)
        for value, source in pins:
            self.must_find(value, (_at, self._path_of(source)))
        for value in self._roots.values():
            self._keep_if_mutable(value)
        for name in output.installed_globals:
            self.replace_text(name, functools.partial(self._installed, name))
        for name in output.import_sources:
            self.replace_text(name, functools.partial(self._alias, name))

    def dump_roots(self) -> dict[str, bytes]:
        return {name: self.dumps(value) for name, value in self._roots.items()}

    def dump_code(self, code: types.CodeType) -> bytes:
        """`code` is what Dynamo has made of the frame's."""
        for constant in code.co_consts:
            self._keep_if_mutable(constant)
        rest = marshal.dumps(code.replace(co_consts=(), co_filename=""))
        return self.dumps(
            (rest, code.co_consts, code.co_names, _lines(self._attempt.given["code"]))
        )

    def _path_of(self, source: _core.Source) -> Path:
        if source.base:
            key = self._path_of(source.key_source) if source.key_source else None
            return self._path_of(source.base), key, *source.last_step
        # With the root's object here, a recipe that would need its own result is passed over.
        root = None if source.is_variable else self._roots.get(source.root_name)
        return source.root_name.encode(), source.is_variable, root

    def _keep_if_mutable(self, value: object) -> None:
        if isinstance(value, weakref.ReferenceType):
            value = value()
        if isinstance(value, dict | list | set | types.FunctionType) and not _is_tool(value):
            self.must_find(value)

    def _resume_function(self, function: Any) -> tuple[Any, ...]:
        """Under `nested_graph_breaks` it may go on with a callee, which has its own globals."""
        if resumption(function.__code__):
            code, scope = function.__code__, function.__globals__
        else:
            code, scope = variable_of(function, "code"), variable_of(function, "f_globals")
        if not (resumed := resumption(code)):
            raise UnsavableError("Dynamo does not know what it made a resume function from")
        self.must_find(scope)
        return scope, *resumed, _lines(resumed[0]), code.co_firstlineno

    def _alias(self, name: str) -> Recipe:
        # The name goes as bytes, or it would be replaced by what this very recipe gives.
        return _alias, name.encode(), self._scope[name]

    def _installed(self, name: str) -> Recipe:
        value = self._scope[name]
        if name.startswith(bytecode.GRAPH_PREFIX):
            return _install_graph, name.encode(), graphs.save(self._folder, self._attempt, value)
        if name.startswith(bytecode.RESUME_PREFIX):
            return _install_resume, name.encode(), *self._resume_function(value)
        self._keep_if_mutable(value)
        return _install, name.encode(), value


def _is_tool(value: object) -> bool:
    return isinstance(value, types.FunctionType) and "__name__" not in value.__globals__


def _users_code(code: types.CodeType) -> types.CodeType:
    return resumed[0] if (resumed := resumption(code)) else code


def _lines(code: types.CodeType) -> list[int]:
    """The first line, and then that of each instruction. A comment moves these and nothing else."""
    first = code.co_firstlineno
    return [first, *(line or first for line, *_ in code.co_positions())]


class FrameLoader(Loader):
    def __init__(
        self, folder: Folder, attempt: Attempt, builder: _C.Builder, table: Table, roots: Any
    ) -> None:
        super().__init__(table)
        self.folder, self.attempt, self.builder = folder, attempt, builder
        self.code: types.CodeType = attempt.given["code"]
        self.scope: dict[str, Any] = attempt.given["globals"]
        # Each takes one of the new globals out again.
        self.cleanups: list[Any] = []
        self._roots: dict[str, bytes] = roots
        self._bound: dict[str, _core.Source] = {}

    def bind_roots(self) -> None:
        for name in self._roots:
            self._root(name)

    def source(self, path: Path) -> _core.Source:
        if isinstance(path[0], bytes):
            name, is_variable = path[0].decode(), path[1]
            return self.builder.local(name) if is_variable else self._root(name)
        base, key, *step = path
        return self.source(base).item_by(self.source(key)) if key else self.source(base).step(*step)

    def _root(self, name: str) -> _core.Source:
        if name not in self._bound and name in self._roots:
            self._bound[name] = self.builder.bind(name, self.loads(self._roots[name]))
        return self._bound.get(name, self.builder.frame)

    def load_code(self, data: bytes) -> types.CodeType:
        rest, constants, names, lines = self.loads(data)
        code: types.CodeType = marshal.loads(rest).replace(
            co_consts=constants,
            co_names=names,
            **{
                name: getattr(self.code, name) for name in ("co_filename", "co_name", "co_qualname")
            },
        )
        moved = dict(zip(lines, _lines(self.code), strict=False))
        shift = self.code.co_firstlineno - lines[0]
        if all(new - old == shift for old, new in moved.items()):
            return code.replace(co_firstlineno=code.co_firstlineno + shift)
        return _with_lines(code, moved, self.code.co_firstlineno)

    def install_global_unsafe(self, name: str, value: object) -> None:
        """Dynamo calls this in place of its OutputGraph's method."""
        self.cleanups.append(CleanupHook.create(self.scope, name, value))


def _with_lines(code: types.CodeType, moved: dict[int, int], first: int) -> types.CodeType:
    steps = list(assembly._cached_cleaned_instructions.__wrapped__(code, True))
    for step in steps:
        if step.starts_line:
            step.starts_line = moved.get(step.starts_line, first)
        if (place := step.positions) and place.lineno:
            line = moved.get(place.lineno, first)
            end = line + (place.end_lineno or place.lineno) - place.lineno
            step.positions = place._replace(lineno=line, end_lineno=end)
    keys = assembly.get_code_keys()
    fields = {key: getattr(code, key) for key in keys} | {"co_firstlineno": first}
    return assembly.clean_and_assemble_instructions(steps, keys, fields)[1]


# The functions of the recipes.


def _globals(loader: FrameLoader) -> tuple[str, object]:
    return "globals()", loader.scope


def _code(loader: FrameLoader) -> tuple[str, object]:
    return "the function's code", _users_code(loader.code)


def _at(loader: FrameLoader, path: Path) -> tuple[_core.Source, object]:
    source = loader.source(path)
    try:
        return source, loader.builder.value(source)
    except _core.Error:
        return source, ABSENT


def _alias(loader: FrameLoader, name: bytes, module: object) -> str:
    if loader.scope.setdefault(name.decode(), module) is not module:
        raise MisfitError(name.decode(), "the imported module", "one that was imported earlier")
    return name.decode()


def _install(loader: FrameLoader, old_name: bytes, value: object) -> str:
    loader.install_global_unsafe(name := assembly.unique_id(old_name.decode()), value)
    return name


def _install_graph(loader: FrameLoader, old_name: bytes, key: str) -> str:
    return _install(loader, old_name, graphs.load(loader.folder, loader.attempt, key))


def _install_resume(
    loader: FrameLoader,
    old_name: bytes,
    scope: dict[str, Any],
    original: types.CodeType,
    how: tuple[Any, ...],
    lines: list[int],
    line: int,
) -> str:
    """Dynamo makes the function again, so that it also serves the entries that are traced later."""
    line = dict(zip(lines, _lines(original), strict=True)).get(line, original.co_firstlineno)
    code = ContinueExecutionCache.lookup(original, line, how[0], *how)
    name = assembly.unique_id(old_name.decode())
    OutputGraph.install_resume_function_global(loader, name, code, scope)  # type: ignore[arg-type]
    return name
