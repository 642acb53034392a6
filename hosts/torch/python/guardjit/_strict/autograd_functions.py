"""The `apply` of an autograd.Function. Dynamo takes it for PyTorch's own, without looking."""

from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any

import torch
from torch._dynamo import trace_rules
from torch._dynamo import variables as vt
from torch._dynamo.guards import GuardBuilder
from torch._dynamo.source import AttrSource
from torch._dynamo.variables.builder import VariableBuilder
from torch.autograd.function import FunctionMeta

from .._compat.patching import around, before
from .classes import mro_of
from .reads import Lookup, Reads
from .variables import guard, leads_to

_Function = vt.AutogradFunctionVariable


@before(_Function, "call_apply")
def _forward(reads: Reads, variable: Any, tx: Any, *_: Any, **__: Any) -> None:
    reads.look_up(variable.fn_cls, "forward", "setup_context")
    if source := _source_of(tx, variable):
        guard(source, GuardBuilder.CLASS_MATCH)
    if torch.is_grad_enabled():
        reads.look_up(variable.fn_cls, "backward", "vjp")


def _source_of(tx: Any, variable: Any) -> Any:
    source = variable.source
    return source if source and leads_to(tx.output, source, variable.fn_cls) else None


def _is_stock(function: object) -> bool:
    """Whether it is PyTorch's own `apply`, which a user may have replaced before our import."""
    if type(function) is not FunctionType:
        return function is vars(torch._C._FunctionBase)["apply"]
    is_named_so = function.__code__.co_qualname == "Function.apply"
    return is_named_so and function.__globals__ is vars(torch.autograd.function)


def _class_of_stock(method: Any) -> Any:
    """The class that PyTorch's own `apply` is bound to, if that is what this is."""
    if type(method) is MethodType:
        is_stock = _is_stock(method.__func__)
    else:
        is_stock = type(method) is BuiltinMethodType and method.__name__ == "apply"
    return method.__self__ if is_stock and type(method.__self__) is FunctionMeta else None


def _apply(reads: Reads, tx: Any, variable: Any, after: Any, args: Any, kwargs: Any) -> Any:
    """Traces the `apply` that the class finds, after one of its bases if that is not None."""
    cls = variable.fn_cls
    reads.lookups[Lookup(cls, "apply", after)] = None
    order = mro_of(cls)
    home = next(c for c in order[order.index(after) + 1 if after else 0 :] if "apply" in vars(c))
    apply = super(after, cls).apply if after else cls.apply
    # A graph with a backward pass applies a Function of its own, and so runs a patch of the base.
    is_run_later = home is torch.autograd.Function and _needs_grad([*args, *kwargs.values()])
    if is_run_later or _class_of_stock(apply) is cls:
        return variable.call_apply(tx, args, kwargs)
    is_bound = type(apply) is MethodType and apply.__self__ is cls
    function = apply.__func__ if is_bound else apply
    source = None if after else _source_of(tx, variable)
    for name in ("apply", "__func__") if is_bound else ("apply",):
        source = source and AttrSource(source, name)
    callee = vt.VariableTracker.build(tx, function, source)
    return callee.call_function(tx, [variable, *args] if is_bound else args, kwargs)


def _needs_grad(args: Any) -> bool:
    return torch.is_grad_enabled() and any(a.is_tensor() and a.requires_grad for a in args)


@around(_Function, "call_method")
def _call_apply(
    reads: Reads, original: Any, variable: Any, tx: Any, name: str, args: Any, kwargs: Any
) -> Any:
    if name == "apply" and not trace_rules.is_callable_allowed(variable.fn_cls):
        return _apply(reads, tx, variable, None, args, kwargs)
    return original(variable, tx, name, args, kwargs)


# A user's `apply` may call the one that it replaced, by super() or by a saved reference.


@around(vt.SuperVariable, "tp_getattro_impl")
def _find_in_base(reads: Reads, original: Any, variable: Any, tx: Any, name: str) -> Any:
    start, cls = variable.typevar, variable.objvar
    if not (name == "apply" and isinstance(start, _Function) and isinstance(cls, _Function)):
        return original(variable, tx, name)
    return vt.LambdaVariable(lambda *a, **k: _apply(reads, tx, cls, start.fn_cls, list(a), k))


class _SavedApply(vt.VariableTracker):
    """PyTorch's own `apply`, with the variable of the class that it is bound to, if any."""

    def __init__(self, bound: list[Any], **options: Any) -> None:
        super().__init__(**options)
        self.bound = bound

    def call_function(self, tx: Any, args: Any, kwargs: Any) -> Any:
        cls, *rest = self.bound + list(args)
        if not isinstance(cls, _Function):
            return super().call_function(tx, args, kwargs)
        return cls.call_apply(tx, rest, kwargs)

    def call_method(self, tx: Any, name: str, args: Any, kwargs: Any) -> Any:
        if name == "__get__" and len(args) == 2 and not self.bound:
            return _SavedApply(args[1:])
        return super().call_method(tx, name, args, kwargs)


@around(VariableBuilder, "_wrap")
def _wrap_saved_apply(reads: Reads, original: Any, builder: Any, value: Any) -> Any:
    # Dynamo would look `apply` up in the class again, and come back to the patch.
    cls, source = _class_of_stock(value), builder.source
    if not (_is_stock(value) or (cls and _class_of_stock(cls.apply) is not cls)):
        return original(builder, value)
    guard(source, GuardBuilder.ID_MATCH)
    bound = [VariableBuilder(builder.tx, AttrSource(source, "__self__"))(cls)] if cls else []
    return _SavedApply(bound, source=source)
