"""Reads off AOTAutograd's metadata which steps a graph needs around its generated code.

Only the layers and the metadata that are listed here are understood. Any other graph keeps
PyTorch's wrappers.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from torch._functorch._aot_autograd import runtime_wrappers as aot
from torch._functorch._aot_autograd.functional_utils import gen_alias_from_base

from .._C import DynamicDims, Launcher, Update, View
from .._compat import patching
from .._ownership import current_attempt
from .layers import (
    generated_code,
    has_no_subclass,
    held_inputs,
    is_defined_as,
    updated_inputs,
    without_serializer,
)
from .proven_checks import Layout, without_proven_checks
from .training import has_plain_passes, native_apply

# Autograd notes more about other views, such as one of several results, or one of another dtype.
_STRIDING = {
    *("alias", "diagonal", "expand", "permute", "select_int", "slice_Tensor", "squeeze"),
    *("squeeze_dim", "squeeze_dims", "t", "transpose_int", "unfold", "unsqueeze", "view"),
}


@dataclass
class _Wrapped:
    """What AOTAutograd made its runtime wrapper from."""

    inner: Any
    options: aot.RuntimeWrapper
    keeps_mutations: bool
    metadata: Any
    handlers: list[Any]

    @property
    def forward(self) -> Any:
        """What the backend made of the forward graph."""
        return self.inner.__self__.compiled_fw if self.options.trace_joint else self.inner


@patching.always(aot.RuntimeWrapper, "post_compile")
def _note_metadata(
    original: Any, options: Any, inner: Any, config: Any, *, runtime_metadata: Any
) -> Any:
    # A graph that is loaded comes here outside any trace.
    wrapper = original(options, inner, config, runtime_metadata=runtime_metadata)
    if not (attempt := current_attempt()) or attempt.is_abandoned:
        return wrapper
    attempt.uses_aot = True
    # The handlers read settings that may be patched only while the graph is being compiled.
    handlers = [
        aot.make_output_handler(info, runtime_metadata, options.trace_joint)
        for info in runtime_metadata.output_info
    ]
    keeps_mutations = config.keep_inference_input_mutations
    wrapper.guardjit_wrapped = _Wrapped(inner, options, keeps_mutations, runtime_metadata, handlers)
    return wrapper


def wrapped_by_aot(graph: Any) -> _Wrapped | None:
    """None unless what a backend returned is AOTAutograd's runtime wrapper and no other."""
    if held_inputs(graph) is None:
        return None
    wrapper = without_serializer(graph.__wrapped__)
    # Other wrappers lie around this one for duplicate inputs, inputs that overlap, and debugging.
    if not is_defined_as(wrapper, aot.__name__, "_create_runtime_wrapper.<locals>.runtime_wrapper"):
        return None
    # A backend may return a graph that was compiled without us.
    wrapped: _Wrapped | None = vars(wrapper).get("guardjit_wrapped")
    return wrapped


def make_launcher(graph: Any, layouts: Sequence[Layout]) -> Launcher | None:
    """`graph` is what the backend returned, and `layouts` what the guards know of its inputs."""
    if not (wrapped := wrapped_by_aot(graph)):
        return None
    # A graph holds the tensors whose addresses are static, such as an optimizer's state.
    held = held_inputs(graph)
    if not has_no_subclass(held) or not _has_plain_updates(wrapped.metadata):
        return None
    options, metadata = wrapped.options, wrapped.metadata
    stock = wrapped.inner.__self__ if options.trace_joint else None
    function = generated_code(wrapped.forward)
    if function is None or (stock and not has_plain_passes(stock)):
        return None
    function = without_proven_checks(function, [*[None] * len(held), *layouts])
    if stock:
        function = native_apply(stock, function, options.disable_amp)
    written = metadata.mutated_graph_handled_indices_seen_by_autograd
    return Launcher(
        function=function,
        held_inputs=held or None,
        is_training=options.trace_joint,
        without_autocast=options.disable_amp,
        output_count=metadata.num_outputs,
        intermediate_count=metadata.num_intermediate_bases,
        written=written if wrapped.keeps_mutations else [],
        detached_inputs=options.indices_of_inps_to_detach,
        updates=[
            Update(i, metadata.input_info[i].is_leaf) for i in metadata.mutated_inp_runtime_indices
        ],
        views=[
            _view(i, handler)
            for i, handler in enumerate(wrapped.handlers)
            if type(handler) is not aot.NoopAliasHandler
        ],
        dynamic_outputs=[
            DynamicDims(i, info.dynamic_dims)
            for i, info in enumerate(metadata.output_info)
            if metadata.dynamic_outputs and info.dynamic_dims is not None
        ],
        final_grad_mode=metadata.grad_enabled_mutation,
    )


def _has_plain_updates(metadata: Any) -> bool:
    """Whether each input that is updated after the graph only needs its values copied."""
    return all(stream is None for stream in metadata.mutated_inp_stream_indices or ()) and all(
        info.mutates_data and not info.mutates_metadata and not info.mutates_storage_metadata
        for info in updated_inputs(metadata)
    )


def _only_strides(operation: Any) -> bool:
    # Its class has the name of its operator, and then a suffix.
    return type(operation).__name__.rpartition("_")[0] in _STRIDING


def _view(output: int, handler: Any) -> View:
    if type(handler) is aot.IsInputHandler:
        return View(output, handler.base_idx, is_of_input=True)
    recorded = handler.view_meta_sequence
    can_replay = (
        handler.replay_views
        and recorded is not None
        and not any(operation.has_symbolic_inputs for operation in recorded.sequence)
    )
    return View(
        output,
        handler.base_idx,
        is_of_input=type(handler) is aot.AliasOfInputHandler,
        requires_grad=handler.requires_grad,
        operations=recorded.sequence if can_replay else None,
        only_strides=can_replay and all(map(_only_strides, recorded.sequence)),
        by_stock=functools.partial(
            gen_alias_from_base,
            target_requires_grad=handler.requires_grad,
            target_view_meta_sequence=recorded,
            replay_views=handler.replay_views,
        ),
    )
