"""Puts our hooks into PyTorch, and takes them out.

A hook's target is a function or method of PyTorch's. However many hooks a target has, it gets one
wrapper. That runs the `before` hooks, then the `around` and `always` hooks, of which the first is
outermost, and then the `after` hooks. Among hooks of one kind, _MODULES decides the order.

If a hook raises by a fault of ours, Dynamo compiles the frame again without us.
"""

import contextlib
import functools
import importlib
import operator
import traceback
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from torch._dynamo import symbolic_convert as convert
from torch._dynamo.eval_frame import set_code_exec_strategy
from torch._dynamo.exc import TorchDynamoException
from torch._dynamo.types import FrameAction, FrameExecStrategy

from .._core import is_interruption
from .._failures import Abandon
from .._ownership import current_attempt
from .versions import LOOSENS_AND_SAVES, Absent, local_name

# The modules of _strict import this one, to declare their hooks.
if TYPE_CHECKING:
    from .._strict.reads import Reads

# Every module that declares hooks. Those of an earlier module come first, and those of one module
# are in the order of its text. The fixes come first, so that other hooks see what they change.
# `operators` edits the graph, of which `borrowed_memory` then keeps a copy. `number_text` gets only
# the f-strings that `key_texts` leaves to Dynamo.
_MODULES = """
    _strict.fixes.text _strict.fixes.exceptions _strict.fixes.containers _strict.fixes.randomness
    _strict.fixes.remainders _strict.fixes.sources _strict.fixes.older _strict.reads _strict.inputs
    _strict.classes _strict.metaclasses _strict.functions _strict.autograd_functions
    _strict.cached_calls _strict.cached_sources _strict.module_hooks _strict.members _strict.dicts
    _strict.attribute_dicts _strict.aliasing _strict.immutables _strict.tensors _strict.operators
    _strict.borrowed_memory _strict.overlap _strict.scalars _strict.settings _strict.process
    _strict.thread_locals _strict.trusted _strict.older _loose.keys _loose.key_texts
    _strict.fixes.number_text _loose.sealing _loose.sources _loose.dict_writes _loose.facts
    _loose.graphs _loose.changes _loose.numbers _loose.sizes _loose.arithmetic _saved.generated
    _saved.graphs _saved.learned _saved.entries _call.launchers _call.routes _explain.history
    _takeover
"""


@dataclass(eq=False, slots=True)
class Hook:
    kind: str
    # A class, a module or a dict of handlers, and the name of the target in it.
    owner: Any
    name: str
    function: Callable[..., Any]
    # Exceptions that it raises on purpose, beside Dynamo's usual ones.
    raises: tuple[type[Exception], ...] = ()
    # If set, it is in place only inside on_demand(). This spares a hot target its wrapper.
    is_on_demand: bool = False

    @property
    def home(self) -> Any:
        """An inherited method is patched in its base, as Dynamo asks which classes override it."""
        bases = self.owner.__mro__ if isinstance(self.owner, type) else ()
        return next((cls for cls in bases if self.name in vars(cls)), self.owner)

    @property
    def target(self) -> str:
        if isinstance(self.owner, dict):
            return f"the handler of `{self.name}`"
        module = f"{self.owner.__module__}." if isinstance(self.owner, type) else ""
        return f"{module}{self.owner.__name__}.{self.name}"


_declared: list[Hook] = []
_patches = contextlib.ExitStack()


def _declare[F: Callable[..., Any]](
    kind: str, owner: Any, *names: str, when: bool = True, **options: Any
) -> Callable[[F], F]:
    """`when` is false on the releases of PyTorch that do not have or need the target."""

    def decorate(function: F) -> F:
        is_optional = function.__module__.startswith(("guardjit._loose.", "guardjit._saved."))
        if when and owner is not Absent and (LOOSENS_AND_SAVES or not is_optional):
            targets = filter(None, map(local_name, names))
            _declared.extend(Hook(kind, owner, name, function, **options) for name in targets)
        return function

    return decorate


# Each is used as `@before(owner, *names)`. The first three run only in our own traces.
# hook(reads, *arguments)
before = functools.partial(_declare, "before")
# hook(reads, result, *arguments)
after = functools.partial(_declare, "after")
# hook(reads, original, *arguments) calls the original or not, and returns the result.
around = functools.partial(_declare, "around")
# hook(original, *arguments) also runs outside a trace, and in compiles that are not ours.
always = functools.partial(_declare, "always")


def hooks() -> list[Hook]:
    """Every hook, in the order of _MODULES. A hook of any other module is an error."""
    modules = [importlib.import_module(f"guardjit.{name}").__name__ for name in _MODULES.split()]
    return sorted(_declared, key=lambda hook: modules.index(hook.function.__module__))


def missing_targets() -> list[str]:
    return [hook.target for hook in hooks() if hook.name not in _table(hook.home)]


def install() -> None:
    _patches.push(_patch([hook for hook in hooks() if not hook.is_on_demand]))


def uninstall() -> None:
    _patches.close()


def on_demand() -> contextlib.ExitStack:
    """Puts in the hooks that install() leaves out, for one `with` block of a trace."""
    return _patch([hook for hook in hooks() if hook.is_on_demand])


def _patch(chosen: list[Hook]) -> contextlib.ExitStack:
    """Patches every target, or raises and patches none. Closing the result undoes it."""
    by_target = defaultdict(list)
    for hook in chosen:
        by_target[id(hook.home), hook.name].append(hook)
    with contextlib.ExitStack() as done:
        for group in by_target.values():
            home, name = group[0].home, group[0].name
            done.enter_context(swapped(home, name, _wrap(_table(home)[name], home, group)))
        return done.pop_all()


def _table(owner: Any) -> Any:
    return owner if isinstance(owner, dict) else vars(owner)


def swapped(owner: Any, name: str, value: object) -> contextlib.ExitStack:
    """Replaces what the class, module or dict itself holds. Closing the result undoes that."""
    store: Any = operator.setitem if isinstance(owner, dict) else setattr
    # A generator would also undo it when it is freed, as the interpreter is being torn down.
    undo = contextlib.ExitStack()
    undo.callback(store, owner, name, _table(owner)[name])
    store(owner, name, value)
    return undo


def _wrap(original: Any, home: Any, group: list[Hook]) -> Any:
    if type(original) is staticmethod:
        return staticmethod(_wrap(original.__func__, home, group))
    befores = [hook for hook in group if hook.kind == "before"]
    arounds = [hook for hook in reversed(group) if hook.kind in ("around", "always")]
    afters = [hook for hook in group if hook.kind == "after"]
    runs_always = any(hook.kind == "always" for hook in group)
    intended = tuple(error for hook in group for error in hook.raises)

    @functools.wraps(original)
    def hooked(*args: Any, **kwargs: Any) -> Any:
        reads = current()
        if reads is None and not runs_always:
            return original(*args, **kwargs)
        # A hook on an inherited method runs only for its owner's instances. isinstance() cannot
        # tell, as it would realize a lazy variable.
        try:
            for hook in befores if reads else ():
                if hook.owner is home or hook.owner in type(args[0]).__mro__:
                    hook.function(reads, *args, **kwargs)
            call = original
            for hook in arounds:
                if hook.owner is home or hook.owner in type(args[0]).__mro__:
                    if hook.kind == "always":
                        call = functools.partial(hook.function, call)
                    elif reads:
                        call = functools.partial(hook.function, reads, call)
            result = call(*args, **kwargs)
            for hook in afters if reads else ():
                if hook.owner is home or hook.owner in type(args[0]).__mro__:
                    hook.function(reads, result, *args, **kwargs)
            return result
        except Exception as error:
            if not isinstance(error, intended) and not _came_through(original, error):
                abandon_for(error)
            raise

    return hooked


def _came_through(original: Any, error: Exception) -> bool:
    """Whether the error reached the wrapper that caught it from `original`, not from a hook."""
    wrapper, *callees = (frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__))
    own = getattr(original, "__code__", None)
    return next((code is own for code in callees if code is own or code is wrapper), False)


def abandon_for(error: Exception) -> None:
    """Has Dynamo compile the frame alone, if `error` is a fault of ours."""
    # Hooks raise Dynamo's own exceptions on purpose, to break the graph for example.
    is_intended = isinstance(error, TorchDynamoException) or is_interruption(error)
    if current_attempt() and not is_intended:
        raise Abandon(error)


def hide_from_dynamo(*functions: Callable[..., Any]) -> None:
    """Called in a compiled region, they and their callees would be compiled as the user's code."""
    for function in functions:
        set_code_exec_strategy(
            function.__code__, FrameExecStrategy(FrameAction.SKIP, FrameAction.SKIP)
        )


def current() -> "Reads | None":
    """The Reads of this thread's trace, if there is one and it is ours."""
    # The attribute exists only during a trace. trials.py checks that it still has this name.
    tracer = convert.tls.__dict__.get("current_tx")
    return None if tracer is None else getattr(tracer.output, "guardjit_reads", None)


def reads_of(graph: Any) -> "Reads | None":
    return getattr(graph, "guardjit_reads", None)


def take_reads(graph: Any) -> "Reads | None":
    """Takes the Reads from an OutputGraph, which must not keep the frame's values alive."""
    return vars(graph).pop("guardjit_reads") if reads_of(graph) else None
