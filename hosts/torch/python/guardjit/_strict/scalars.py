"""Numbers that a graph takes as tensors, in AOTAutograd's disk cache.

Compiling a graph may specialize it on such a number. The cache stores only the guards on symbolic
ints with a graph, so it would answer for every other value too, and leave the new entry unguarded.
Here the numbers join the ints, as later arguments of the stored guard expression.
"""

import re
from collections.abc import Sequence
from typing import Any

import torch
from torch._dynamo import symbolic_convert as convert
from torch._functorch._aot_autograd.autograd_cache import AOTAutogradCache, AOTAutogradCacheDetails
from torch._functorch._aot_autograd.schemas import AOTAutogradCacheInfo
from torch._subclasses.fake_tensor import FakeTensor
from torch.fx.experimental.symbolic_shapes import ShapeEnv

from .._compat.patching import after, always, around
from .reads import Reads

# This guard always holds, as no NaN is symbolic. Evaluating it would specialize the symbol.
_NOT_NAN = re.compile(r"not math\.isnan\(L\['t\d+'\]\)")


def number_symbols(inputs: Sequence[Any]) -> dict[int, Any]:
    """By position, the symbol for the value of each input that is or holds one number."""
    arguments = convert.tls.current_tx.output.graphargs
    fakes = {id(a.example): a.fake_tensor for a in arguments if a.fake_tensor is not None}
    symbols = {}
    for position, value in enumerate(inputs):
        fake = fakes.get(id(value), value)
        if isinstance(fake, FakeTensor):
            symbol = fake.item_memo
        else:
            symbol = value if isinstance(value, torch.SymFloat) else None
        if isinstance(symbol, torch.SymInt | torch.SymFloat) and symbol.node.has_hint():
            symbols[position] = symbol
    return symbols


@after(AOTAutogradCacheDetails, "__init__")
def _cache_key(reads: Reads, _: None, key: Any, gm: Any, inputs: Any, *__: Any, **___: Any) -> None:
    symbols = number_symbols(inputs)
    key.scalar_inputs, reads.scalars = list(symbols), list(symbols.values())


@after(AOTAutogradCacheInfo, "__init__")
def _store_guards(reads: Reads, _: None, info: Any, *__: Any, **___: Any) -> None:
    info.forward_symints.extend(reads.scalars)


@always(ShapeEnv, "get_pruned_guards")
def _keep_guards_of_specialized_floats(original: Any, shape_env: Any, symbols: Any) -> Any:
    # A guard such as `size * scale > 1` still says something once `scale` is a constant.
    # Only our compiles pass floats. Those with a backward graph come here after their trace.
    if not any(isinstance(symbol, torch.SymFloat) for symbol in symbols):
        return original(shape_env, symbols)
    known = {e for symbol in symbols for e in (symbol.node._expr, symbol.node.expr)}
    return [guard for guard in shape_env.guards if guard.expr.free_symbols <= known]


@around(AOTAutogradCache, "evaluate_guards")
def _check_guards(reads: Reads, original: Any, expression: str, ints: Sequence[Any]) -> bool:
    if not reads.scalars:
        return bool(original(expression, ints))
    return _evaluate(original, expression, ints, reads.scalars)


def assume(shape_env: Any, expression: str, symbols: Sequence[Any]) -> bool:
    """Has the trace guard the expression on these symbols, if it holds."""
    return _evaluate(shape_env.evaluate_guards_expression, expression, [], symbols)


def _evaluate(evaluate: Any, expression: str, ints: Sequence[Any], symbols: Sequence[Any]) -> bool:
    expression = _NOT_NAN.sub("True", expression)
    # Evaluating on the symbols adds guards. So their values are tried first, and a graph that does
    # not fit adds none.
    tries = ([symbol.node.hint for symbol in symbols], symbols)
    return all(evaluate(expression, [*ints, *numbers]) for numbers in tries)
