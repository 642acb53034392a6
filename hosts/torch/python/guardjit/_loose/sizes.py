"""A size of a parameter, or of a module's buffer, becomes a symbol once it has changed.

`changes` says why that is safe.
"""

from typing import Any

import torch
from torch._dynamo import config
from torch._dynamo.source import is_from_optimizer_source
from torch._dynamo.utils import get_static_address_type, is_parameter_freezing
from torch._dynamo.variables import builder as builders
from torch._guards import Source
from torch.fx.experimental.symbolic_shapes import DimDynamic

from .._call.layers import PLAIN_TENSORS
from .._compat.patching import after
from .._compat.versions import is_declared_static
from .._strict.reads import Reads
from .._strict.variables import attribute_name, is_guardable
from .changes import has_changed, unpin


@after(builders, "_automatic_dynamic")
def _choose_sizes(
    reads: Reads,
    context: Any,
    tensor: Any,
    tx: Any,
    source: Source,
    is_static: bool,
    *_: Any,
    **__: Any,
) -> None:
    if not is_static or not _is_plain_input(tensor, source):
        return
    # As for an argument, a change of rank counts for every size.
    has_new_rank = has_changed(tx, source, "rank", tensor.dim())
    dims = [
        dim
        for dim, size in enumerate(tensor.shape)
        if has_changed(tx, source, f"size {dim}", size) or has_new_rank
        if context.dynamic_sizes[dim] is DimDynamic.STATIC
        and dim not in getattr(tensor, "_dynamo_static_indices", ())
        and not is_declared_static(source.name, dim)
    ]
    if dims and unpin(reads, tx, source):
        for dim in dims:
            context.dynamic_sizes[dim] = DimDynamic.DYNAMIC


def _is_plain_input(tensor: Any, source: Source) -> bool:
    """Whether the graph takes the tensor on each call, under a guard of its own."""
    kind = source.guard_source
    is_held = (
        get_static_address_type(tensor) == "guarded"
        or kind.is_specialized_nn_module()
        or is_parameter_freezing()
        or config.prepare_freezing
        or config.install_free_tensors
    )
    return (
        type(tensor) in PLAIN_TENSORS
        and tensor.layout is torch.strided
        and not (tensor.is_nested or tensor._is_view() or attribute_name(source) == "_base")
        and is_guardable(source)
        # An optimizer's gradients are taken to have the sizes that its parameters had.
        and not (is_held or kind.is_fsdp_module() or is_from_optimizer_source(source))
    )
