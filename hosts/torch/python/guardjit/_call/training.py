"""Gives the autograd function of a training graph a native forward and backward."""

from typing import Any

from torch._functorch._aot_autograd.schemas import OutputType

from .. import _failures
from .._C import DynamicDims, Tangent, Training
from .._compat.support import TORCH
from .._compat.versions import saved_graph_inputs, takes_tangent
from .layers import generated_code, updated_inputs, without_disable
from .wrappers import variable_of

_OWN_OUTPUTS = (OutputType.non_alias, OutputType.unsafe_view_alias, OutputType.custom_function_view)


def native_apply(stock: Any, code: Any, without_autocast: bool) -> Any:
    """The `apply` of a subclass of AOTAutograd's function. `code` is its generated forward."""
    metadata = stock.metadata
    updated = updated_inputs(metadata)
    first = len(updated)
    training = Training(
        forward_code=code,
        without_autocast=without_autocast,
        result_count=metadata.num_forward_returns,
        unchecked_count=metadata.num_tensors_saved_with_no_vc_check,
        size_count=metadata.num_symints_saved_for_bw,
        hidden=[first + i for i in metadata.aliased_out_indices],
        unsafe_views=[first + i for i in metadata.unsafe_view_out_indices],
        undifferentiable=[
            i for i, r in enumerate(updated + metadata.output_info) if not r.requires_grad
        ],
        saves_input=saved_graph_inputs(metadata),
        dynamic_saved=[DynamicDims(*each) for each in metadata.dynamic_saved_tensors_idxs.items()],
        tangents=_tangents(metadata, updated),
        is_nondeterministic=metadata.deterministic is False,
        find_backward=_find_backward,
    )
    ours: Any = type(stock)(
        stock.__name__, (stock,), {"forward": training.forward, "__module__": stock.__module__}
    )
    node = ours._backward_cls
    if TORCH >= (2, 13):
        node.apply_boxed = training.backward
    else:
        # Here the gradients come and go as arguments, and not in a list.
        ours.backward = staticmethod(lambda node, gradients: stock.backward(node, *gradients))
        node.apply = lambda node, *gradients: training.backward(node, list(gradients))
    # Compiled autograd tells graphs apart by this number.
    node._autograd_function_id = stock._backward_cls._autograd_function_id
    # Stock's backward reads these from a node. Ours sets them there only if they are not empty.
    node.symints = node.opaque_objects = node._tensors_no_vc_check = ()
    return ours.apply


def has_plain_passes(stock: Any) -> bool:
    """Whether the graphs of AOTAutograd's function take and save only tensors and sizes."""
    metadata = stock.metadata
    return not (
        stock.maybe_subclass_metadata
        or variable_of(stock._backward_impl, "backward_state_indices")
        or metadata.tokens
        or metadata.num_backward_tokens
        or metadata.is_rng_op_functionalized
        or metadata.num_graphsafe_rng_states
        or metadata.num_opaque_objects_saved_for_bw
    )


def _tangents(metadata: Any, updated: list[Any]) -> list[Tangent]:
    has_tangent = [
        *(info.requires_grad for info in updated),
        *(
            info.output_type in _OWN_OUTPUTS and takes_tangent(info)
            for info in metadata.output_info
        ),
        *[True] * metadata.num_intermediate_bases,
    ]
    outputs = [i for i, has in enumerate(has_tangent) if has]
    layouts = [tangent.memory_format for tangent in metadata.subclass_tangent_meta]
    return [
        Tangent(output, layout, layout.memory_format, layout.size or (), layout.stride or ())
        for output, layout in zip(outputs, layouts, strict=True)
    ]


def _find_backward(node: Any) -> tuple[Any, bool]:
    function = node._forward_cls
    with _failures.tolerated("a backward graph keeps PyTorch's wrappers"):
        code = generated_code(without_disable(function.compiled_bw))
        # As under stock, None counts as a list that is not empty.
        return code, function.metadata.bw_donated_idxs != []
    return None, True
