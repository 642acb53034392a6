"""Saves the entry that a compile has made, and loads one in place of a compile."""

import contextlib
import pickle
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType
from typing import Any

import torch
from torch._C._dynamo.eval_frame import code_framelocals_names
from torch._dynamo import convert_frame
from torch._dynamo import variables as vt
from torch._dynamo.guards import CheckFunctionManager, GuardManagerWrapper
from torch._dynamo.types import GuardedCode
from torch._dynamo.utils import CleanupManager, orig_code_map
from torch._dynamo.variables import functions, misc

from .. import _C, _core, _failures
from .._call.routes import Plan, RouteBuilder
from .._compat.patching import before
from .._compat.versions import LOOSENS_AND_SAVES
from .._explain import history
from .._guards import lifetimes
from .._guards.entries import Guards
from .._loose.graphs import may_repeat
from .._ownership import Attempt, current_attempt, users_backend, with_closure
from .._strict.reads import Reads
from . import folder as folders
from . import learned
from .errors import MisfitError, UnsavableError
from .frames import FrameLoader, FrameSaver
from .keys import key_of, label_of
from .objects import Table

# Each file that does not fit costs time, so a miss tries only those that were used last.
_MAX_TRIED = 64
_MAX_EXPLAINED = 8


@dataclass
class _Saved:
    """The contents of an entry's file. What is pickled apart refers to the table."""

    table: Table
    roots: dict[str, bytes]
    guards: bytes
    # The objects that the guards hold.
    objects: bytes
    ways: bytes
    has_python_tensors: bool
    code: bytes
    plan: Plan
    graph_break: tuple[str, ...]
    guard_count: int
    is_repeat: bool
    learned: bytes


@dataclass
class Saving:
    """The part that a folder has in one attempt."""

    folder: folders.Folder
    key: str
    # How the frame differs from the saved entries that did not fit.
    misfits: list[_core.Comparison] = field(default_factory=list)
    saver: FrameSaver | None = None


@contextlib.contextmanager
def taking_part(attempt: Attempt) -> Iterator[None]:
    """Has the attempt load and save entries, if there is a folder and the compile allows it."""
    if LOOSENS_AND_SAVES and (folder := folders.current()):
        _begin(attempt, folder)
    try:
        yield
    finally:
        # A saver is part of a cycle, and must not keep the frame's values until a collection.
        if attempt.saving and attempt.saving.saver:
            vars(attempt.saving.saver).clear()


def _begin(attempt: Attempt, folder: folders.Folder) -> None:
    given = attempt.given
    attempt.wants_saving = True
    with _noting_cause(attempt):
        if given["hooks"].guard_filter_fn:
            raise UnsavableError("a guard_filter_fn may have dropped some of its guards")
        if given["hooks"].guard_export_fn:
            raise UnsavableError("a guard_export_fn waits for Dynamo's guards")
        if convert_frame._bytecode_hooks:
            raise UnsavableError("a bytecode hook may have changed its code")
        if given.get("package"):
            raise UnsavableError("PyTorch's own precompile saves it")
        attempt.saving = Saving(folder, key_of(given))


@contextlib.contextmanager
def _noting_cause(attempt: Attempt) -> Iterator[None]:
    cause = "guardjit failed to save it"
    with _failures.tolerated(f"{attempt.given['code'].co_qualname} is not saved"):
        try:
            with torch._C.DisableTorchFunction():
                yield
            return
        except (UnsavableError, _core.Error) as error:
            cause = str(error)
    attempt.cannot_save(cause)


# Saving.


def _refuse(cause: str) -> None:
    if attempt := current_attempt():
        attempt.cannot_save(cause)


@before(vt.BuiltinVariable, "call_function")
def _note_address(reads: Reads, builtin: Any, tx: Any, *_: Any, **__: Any) -> None:
    # These modules use an address only to remember which objects they have met.
    is_memo = builtin.fn is id and tx.f_globals.get("__name__") in ("copy", "inspect")
    if (builtin.fn is id or builtin.fn is hash) and not is_memo:
        _refuse(f"it calls {builtin.fn.__name__}(), whose result differs between processes")


@before(functions, "invoke_and_store_as_constant")
@before(misc.ComptimeVariable, "call_function")
def _note_untraced_call(reads: Reads, *_: Any, **__: Any) -> None:
    _refuse("it ran a function at compile time, in which no guard sees anything")


@before(vt.SkipFunctionVariable, "call_function")
def _note_installed(reads: Reads, function: Any, *_: Any, **__: Any) -> None:
    # Dynamo takes the answer for a constant.
    if str(getattr(function.value, "__module__", "")).startswith("importlib."):
        _refuse("it asks importlib what is installed")


def note_guards(output: Any, builder: _C.Builder, fallbacks: int) -> None:
    """This must come while the builder still has the guards."""
    if fallbacks:
        _refuse("Dynamo's own code checks some of its guards")
    if (attempt := current_attempt()) and (saving := attempt.saving) and not attempt.unsavable:
        with _noting_cause(attempt):
            saving.saver = FrameSaver(saving.folder, attempt, output, builder)


def save(code: CodeType, guards: Any, plan: Plan | None) -> None:
    """`code` is as Dynamo made it. There is no plan if the entry keeps Dynamo's guards."""
    if not (attempt := current_attempt()) or not attempt.wants_saving:
        return
    with _noting_cause(attempt):
        saving = attempt.saving
        if attempt.unsavable or not (saving and saving.saver and plan):
            raise UnsavableError("it keeps Dynamo's guards")
        _write(attempt, saving, saving.saver, code, guards, plan)
    if attempt.unsavable:
        history.note_unsaved(attempt.unsavable)
    else:
        history.totals()["saved_entries"] += 1


def _write(
    attempt: Attempt, saving: Saving, saver: FrameSaver, code: CodeType, guards: Any, plan: Plan
) -> None:
    saved = _Saved(
        table=saver.table,
        roots=saver.dump_roots(),
        guards=saver.guards,
        objects=saver.dumps(saver.objects),
        ways=saver.ways,
        has_python_tensors=saver.has_python_tensors,
        learned=saver.dumps(learned.of_memory(attempt.memory)),
        # This writes the graph's file, so it comes after all that is likelier to fail.
        code=saver.dump_code(code),
        plan=plan,
        graph_break=guards.graph_break,
        guard_count=guards.total,
        is_repeat=str(attempt.given["compile_id"]) in attempt.memory.repeats,
    )
    if not (file := saving.folder.write(saving.key, label_of(attempt), pickle.dumps(saved))):
        raise UnsavableError("its file could not be written")
    attempt.memory.files[file].add(saver.found_among(saver.objects))


# Loading.


def load(attempt: Attempt) -> GuardedCode | None:
    """The saved entry that fits the frame best, if any does."""
    if not (saving := attempt.saving):
        return None
    for file, saved in _candidates(attempt, saving):
        scope = with_closure(attempt.given["locals"])
        names = (*code_framelocals_names(attempt.given["code"]), _core.CLOSURE)
        builder = _C.Builder(scope, names)
        loader = FrameLoader(saving.folder, attempt, builder, saved.table, saved.roots)
        with contextlib.ExitStack() as undo, _failures.tolerated(f"{file} is not loaded"):
            undo.callback(_clean_up, loader)
            try:
                guarded = _take(attempt, saving, file, saved, loader)
            except MisfitError as error:
                saving.misfits.append(_core.Comparison.redefined(_name(file), *error.args))
                continue
            if guarded:
                undo.pop_all()
                return guarded
    del saving.misfits[_MAX_EXPLAINED:]
    return None


def _name(file: Path) -> str:
    return f"saved {file.stem[:8]}"


def _clean_up(loader: FrameLoader) -> None:
    for cleanup in loader.cleanups:
        cleanup()


def _candidates(attempt: Attempt, saving: Saving) -> list[tuple[Path, _Saved]]:
    """A file that has served can serve again for other objects, such as a class per layer."""
    used = attempt.memory.files
    files = [
        f for f in saving.folder.find(saving.key) if f not in used or may_repeat(attempt.memory)
    ]
    found = [(file, saving.folder.read(file, saving.key)) for file in files[:_MAX_TRIED]]
    entries = [(file, pickle.loads(contents)) for file, contents in found if contents]
    return sorted(entries, key=lambda entry: (entry[0] in used, entry[1].plan.rank))


def _take(
    attempt: Attempt, saving: Saving, file: Path, saved: _Saved, loader: FrameLoader
) -> GuardedCode | None:
    given, memory = attempt.given, attempt.memory
    manager: Any = object.__new__(CheckFunctionManager)
    manager._weakrefs = {}
    lifelines = lifetimes.watch_deaths(manager)
    with torch._C.DisableTorchFunction():
        objects = loader.loads(saved.objects)
        if (found := loader.found_among(objects)) in memory.files.get(file, ()):
            return None
        loader.bind_roots()
        builder = loader.builder
        builder.has_python_tensors = saved.has_python_tensors
        _C.decode_guards(builder, saved.guards, objects, lambda o: manager.id_ref(o, repr(type(o))))
        if changed := _C.other_way(builder, saved.ways):
            raise MisfitError(*changed)
        _C.adopt_disabled_in(builder)
    try:
        entry = builder.finish([])
    except _core.Error as error:
        # Guards are lowered for the values in this frame, where a tensor may lack a dimension.
        saving.misfits.append(_core.Comparison.logged(_name(file), [str(error)]))
        return None
    entry.expect_globals(given["code"], given["globals"])
    scope = with_closure(given["locals"])
    if not entry.check(scope):
        saving.misfits.append(_core.Comparison.with_entry(_name(file), entry, scope))
        return None

    code = loader.load_code(saved.code)
    learned.add_to_memory(memory, loader.loads(saved.learned))
    compile_id = str(given["compile_id"])
    guards: Any = GuardManagerWrapper()
    Guards.adopt(guards, f"{code.co_qualname} [{compile_id}]", entry, saved.guard_count, 0)
    manager.guard_manager, guards.lifelines = guards, lifelines
    guards.graph_break, guards.closure_vars = saved.graph_break, {}
    guards.guard_fail_fn = given["hooks"].guard_fail_fn
    guards.global_scope = {"G": given["globals"]}
    CleanupManager.instance[code] = loader.cleanups
    convert_frame.output_codes.add(code)
    orig_code_map[code] = given["code"]
    route = RouteBuilder(
        users_backend(given["compiler_fn"]), given["code"], loader.scope, saved.plan
    )
    code = route.finish(code, guards)

    entry.time_guards(scope)
    history.note_loaded(given, entry)
    if saved.is_repeat or file in memory.files:
        memory.repeats[compile_id] = attempt.seconds()
    memory.files[file].add(found)
    _core.Store.touch(file)
    return GuardedCode(code, guards, given["compile_id"], f"Torch-Compiled Region: {compile_id}")
