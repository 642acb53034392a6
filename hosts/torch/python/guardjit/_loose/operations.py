"""The operations of which we know what they do with `requires_grad`, the grad mode and strides.

They go by name, whether the graph calls a function of PyTorch's, a method or a Python operator.
None of them looks at the grad mode unless an operand needs a gradient.
"""

import operator
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from .._strict.detours import is_users


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# If the operands' strides are in row-major order, the result is new and has the usual strides.
CONTIGUOUS = _names("""
    add sub mul div truediv floordiv mod neg abs eq ne lt le gt ge and or xor invert where
    logical_and logical_or logical_not maximum minimum clamp exp log sqrt rsqrt sin cos tanh sigmoid
    relu silu gelu sum mean amax amin argmax argmin max min any all cumsum softmax log_softmax
    layer_norm embedding index_select cat stack linear matmul
""")
# The result may take over an operand's strides, and they stay in their order.
KEEPS_ORDER = _names("""
    getitem view reshape flatten squeeze unsqueeze select narrow contiguous clone detach to type_as
    float double half bfloat16 long int bool pow square dropout zeros_like ones_like full_like
""")
# These choose another way to the result if an operand requires a gradient, in any grad mode.
ASKS_OPERANDS = _names("""
    scaled_dot_product_attention batch_norm max_pool1d max_pool2d max_pool3d cross_entropy einsum
""")
# These ask only in a batch of products, which they may turn into a single one.
PRODUCTS = _names("linear matmul")
_OTHERS = _names("""
    setitem copy fill zero index_copy masked_fill gather t numpy_T mT transpose permute expand
    expand_as view_as unflatten chunk split unbind repeat flip roll tril triu pad mm bmm addmm dot
    conv1d conv2d conv3d avg_pool2d adaptive_avg_pool2d group_norm rms_norm var std prod logsumexp
    topk sort argsort leaky_relu elu softplus hardtanh mse_loss clip clamp_min clamp_max lerp
    addcmul addcdiv pos rsub subtract multiply divide true_divide floor_divide remainder reciprocal
    sign floor ceil round trunc erf log2 log10 log1p expm1 exp2 tan atan atan2 sinh cosh isnan isinf
    isfinite nan_to_num bitwise_and bitwise_or bitwise_xor bitwise_not item arange zeros ones full
    empty eye tensor scalar_tensor rand randn randint empty_like rand_like randn_like new_zeros
    new_ones new_full new_empty check assert_scalar sym_constrain_range_for_size
""")
# Their answers are the same whatever the facts that we leave open.
QUERIES = _names("""
    size dim ndimension numel nelement len iter element_size is_floating_point is_complex is_tensor
    is_contiguous has_torch_function has_torch_function_unary has_torch_function_variadic
""")
KNOWN = CONTIGUOUS | KEEPS_ORDER | ASKS_OPERANDS | _OTHERS | QUERIES

_HOMES = (torch, torch.nn.functional, torch.overrides, operator)
_AUGMENTED = _names("iadd isub imul itruediv ifloordiv imod ipow iand ior ixor")
_TRANSPOSES = ("T", "mT")


def plain_name(name: str) -> str:
    """`add` for `add_`, `__add__` and `iadd`."""
    name = name.strip("_")
    return name[1:] if name in _AUGMENTED else name


def name_of_function(function: Any) -> str | None:
    """None unless it is one of PyTorch's or Python's own, under its own name."""
    function = function.overloadpacket if type(function) is torch._ops.OpOverload else function
    name = getattr(function, "__name__", None)
    if type(name) is not str or is_users(function):
        return None
    is_at_home = any(vars(home).get(name) is function for home in (*_HOMES, torch.ops.aten))
    return plain_name(name) if is_at_home else None


def name_of(node: torch.fx.Node) -> str | None:
    target: Any = node.target
    if node.op == "call_method":
        return None if is_users(getattr(torch.Tensor, target, None)) else plain_name(target)
    if target is getattr and node.args[1] in _TRANSPOSES:
        return "permute"
    return name_of_function(target) if node.op == "call_function" else None


def results_of(node: torch.fx.Node) -> list[torch.Tensor]:
    """The tracer's examples of the tensors that a node gives."""
    leaves = tree_leaves(node.meta.get("example_value"))
    return [leaf for leaf in leaves if isinstance(leaf, torch.Tensor)]


def operands_of(node: torch.fx.Node) -> list[torch.Tensor]:
    return [tensor for source in node.all_input_nodes for tensor in results_of(source)]


def may_be_written(example: torch.Tensor) -> bool:
    """The tracer's example of an input begins at version zero, if it has a version."""
    return example.is_inference() or example._version > 0
