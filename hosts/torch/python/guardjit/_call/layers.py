"""Recognises the layers that PyTorch puts around a graph's generated code."""

import sys
from collections.abc import Iterable
from types import FunctionType
from typing import Any

import torch
from torch._functorch._aot_autograd.runtime_wrappers import SerializableCompiledFunction

from .._C import expect_inductor
from .._compat.versions import always_records_calls
from .wrappers import variable_of

BACKENDS = "torch._dynamo.backends.debugging"
PLAIN_TENSORS = (torch.Tensor, torch.nn.Parameter)


def is_defined_as(function: Any, module: str, name: str) -> bool:
    """This goes by the code, since these layers copy each other's names and attributes."""
    return (
        isinstance(function, FunctionType)
        and function.__globals__ is getattr(sys.modules.get(module), "__dict__", None)
        and function.__code__.co_qualname == name
    )


def without_disable(function: Any) -> Any:
    """Leaves out the wrapper that turns Dynamo off, which the call path does itself."""
    is_wrapper = is_defined_as(
        function, "torch._dynamo.eval_frame", "DisableContext.__call__.<locals>._fn"
    )
    return variable_of(function, "fn") if is_wrapper else function


def without_serializer(function: Any) -> Any:
    return function.compiled_fn if type(function) is SerializableCompiledFunction else function


def unboxed(wrapper: Any) -> Any:
    """What AOTAutograd would have returned for a runtime wrapper that holds no tensors."""

    def forward(*inputs: Any) -> Any:
        return wrapper(list(inputs))

    vars(forward)["__wrapped__"] = wrapper
    return forward


def held_inputs(graph: Any) -> Any:
    """The tensors that come before the inputs. None if AOTAutograd did not make the graph."""
    if is_defined_as(graph, __name__, "unboxed.<locals>.forward"):
        return ()
    # AOTAutograd has another function of this name, which takes its inputs in one list.
    name = "aot_module_simplified.<locals>.forward"
    is_aot = (
        is_defined_as(graph, "torch._functorch.aot_autograd", name)
        and not graph.__code__.co_argcount
    )
    return variable_of(graph, "params_buffers_flat") if is_aot else None


def generated_code(compiled: Any) -> Any:
    """The function that Inductor or `aot_eager` made, or None if more than that must run."""
    compiled = without_serializer(compiled)
    if _is_idle_wrapper(compiled):
        return generated_code(variable_of(compiled, "compiled_fn"))
    if is_defined_as(compiled, BACKENDS, "boxed_nop.<locals>.run"):
        return variable_of(compiled, "forward_fn")
    call = vars(type(compiled)).get("__call__")
    if is_defined_as(call, BACKENDS, "AOTEagerOutputCode.__call__"):
        return compiled.gm.forward
    if not is_defined_as(call, "torch._inductor.output_code", "CompiledFxGraph.__call__"):
        return None
    expect_inductor()
    if compiled.fx_kwargs["cudagraphs"] or always_records_calls(compiled):
        return None
    return compiled.current_callable


def _is_idle_wrapper(function: Any) -> bool:
    """Before 2.13, a graph gets these two even if it has no effects and no generator's state."""
    module = SerializableCompiledFunction.__module__
    if is_defined_as(function, module, "EffectTokensWrapper.post_compile.<locals>.inner_fn"):
        return not variable_of(function, "num_tokens")
    name = "FunctionalizedRngRuntimeWrapper.post_compile.<locals>.wrapper"
    return is_defined_as(function, module, name) and not (
        variable_of(function, "runtime_metadata").is_rng_op_functionalized
    )


def updated_inputs(metadata: Any) -> list[Any]:
    """What AOTAutograd knows of the inputs that get their new values after the graph."""
    return [metadata.input_info[i] for i in metadata.mutated_inp_runtime_indices]


def has_no_subclass(values: Iterable[Any]) -> bool:
    return all(type(value) in PLAIN_TENSORS for value in values if isinstance(value, torch.Tensor))
