"""Exceptions that Dynamo makes up, and those that outlive the graph and must keep their chain."""

from typing import Any

from torch._dynamo import exc, utils
from torch._dynamo import variables as vt
from torch._dynamo.output_graph import OutputGraph
from torch._dynamo.variables.user_defined import UserDefinedExceptionObjectVariable
from torch.types import py_sym_types

from ..._compat.patching import after, around, before
from ..._compat.support import TORCH
from ..._compat.versions import builtin_exception
from ..reads import Reads
from ..variables import untraceable


@around(utils, "_get_fake_value_impl", when=TORCH >= (2, 14))
def _fail_for_real(reads: Reads, original: Any, node: Any, *arguments: Any) -> Any:
    # Dynamo would let the program catch a RuntimeError for `1 // n`, and not guard that n is zero.
    inputs = node.all_input_nodes
    try:
        return original(node, *arguments)
    except exc.FakeTensorObservedException:
        values = [each.meta.get("example_value") for each in inputs]
        if not values or not all(isinstance(value, py_sym_types) for value in values):
            raise
    untraceable(str(node.target), "It raises for these values of its symbolic numbers.")


@after(vt.ExceptionVariable, "reconstruct")
def _keep_suppression(reads: Reads, _: None, error: Any, codegen: Any) -> None:
    if error.__suppress_context__.is_constant_match(True):
        codegen.dup_top()
        codegen(error.__suppress_context__)
        codegen.extend_output(codegen.rot_n(2))
        codegen.store_attr("__suppress_context__")


@before(OutputGraph, "compile_subgraph")
def _keep_chains(reads: Reads, graph: Any, *_: Any, **__: Any) -> None:
    # Dynamo rebuilds an instance of a user's class from its stored attributes alone.
    effects = graph.side_effects
    for error in list(effects.id_to_variable.values()):
        if isinstance(error, UserDefinedExceptionObjectVariable):
            # To set the cause also sets the flag, so the flag comes last.
            for name in ("__context__", "__cause__", "__suppress_context__"):
                value = getattr(builtin_exception(error), name)
                is_due = effects.has_pending_mutation_of_attr(error, "__cause__")
                if is_due or not value.is_constant_match(None, False):
                    effects.store_attr(error, name, value)
