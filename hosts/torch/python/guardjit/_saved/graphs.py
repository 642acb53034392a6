"""Saves and loads what a backend has made of a graph. Entries that share a graph share its file."""

import pickle
from typing import Any

import torch
from torch import fx
from torch._dynamo import exc
from torch._dynamo.output_graph import OutputGraph
from torch._functorch import config as aot_config
from torch._functorch._aot_autograd.aot_autograd_result import BundledAOTAutogradResult
from torch._functorch._aot_autograd.runtime_wrappers import RuntimeWrapper
from torch._guards import TracingContext, tracing
from torch._ops import HigherOrderOperator, OpOverload, OpOverloadPacket
from torch._subclasses import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import ShapeEnv

from .. import _core
from .._call import layers
from .._compat.patching import always, around, before
from .._compat.versions import AOTEagerOutputCode
from .._loose.changes import restart
from .._loose.fingerprints import BUILT_IN_OPERATORS
from .._ownership import Attempt, current_attempt, users_backend
from .._strict.reads import Reads
from . import generated
from .digests import digest
from .errors import MisfitError, UnsavableError
from .folder import Folder
from .keys import backend_name, label_of
from .objects import Loader, Saver

# Any other operator of this kind may look something up in a table of this process.
_SELF_CONTAINED = (
    *("autograd_function_apply", "cond", "flex_attention", "invoke_subgraph", "map_impl", "scan"),
    *("tag_activation_checkpoint", "while_loop", "wrap", "wrap_with_autocast"),
    "wrap_with_set_grad_enabled",
)
# The backward graph is compiled now, so that it can be saved. It may then not reuse the memory of
# saved tensors, since it is too early to know whether the program will pass `retain_graph`.
_FOR_SAVING = {
    "bundled_autograd_cache": True,
    "force_non_lazy_backward_lowering": True,
    "donated_buffer": False,
}


@before(OutputGraph, "_call_user_compiler")
def _check_graph(reads: Reads, output: Any, graph: Any, *_: Any) -> None:
    if (attempt := current_attempt()) and attempt.saving:
        attempt.cannot_save(_unknown_operator(graph) or _cuda_graphs(output))


@around(OutputGraph, "_call_user_compiler")
def _compile_to_be_saved(reads: Reads, original: Any, output: Any, graph: Any, *args: Any) -> Any:
    attempt = current_attempt()
    if not attempt or not attempt.saving:
        return original(output, graph, *args)
    backend = backend_name(output.compiler_fn)
    if attempt.unsavable or backend == "eager":
        return original(output, graph, *args)
    try:
        with aot_config.patch(_FOR_SAVING | {"force_autograd_cache": backend == "aot_eager"}):
            return original(output, graph, *args)
    except exc.BackendCompilerFailed:
        attempt.unsavable = "its backend failed with the settings that saving needs"
    restart(attempt.unsavable)


@always(RuntimeWrapper, "post_compile")
def _donate_nothing(original: Any, *args: Any, runtime_metadata: Any) -> Any:
    # None would have `retain_graph` refused, as the setting is no longer patched by then.
    attempt = current_attempt()
    if attempt and attempt.saving and runtime_metadata.bw_donated_idxs is None:
        runtime_metadata.bw_donated_idxs = []
    return original(*args, runtime_metadata=runtime_metadata)


@before(AOTEagerOutputCode, "prepare_for_serialization")
def _drop_metadata(reads: Reads, code: Any) -> None:
    # No run needs it, and it names the user's classes, which pickle may be unable to find.
    for node in code.gm.graph.nodes if (attempt := current_attempt()) and attempt.saving else ():
        node.meta.clear()


def _unknown_operator(module: fx.GraphModule) -> str | None:
    graphs = [part.graph for part in module.modules() if isinstance(part, fx.GraphModule)]
    for target in (node.target for graph in graphs for node in graph.nodes):
        if isinstance(target, HigherOrderOperator):
            if target.name() not in _SELF_CONTAINED:
                return f"its graph calls {target.name()}"
        elif isinstance(target, OpOverload | OpOverloadPacket):  # noqa: SIM102
            if str(target).partition(".")[0] not in BUILT_IN_OPERATORS:
                return f"its graph calls {target}, whose definition no guard sees"
    return None


def _cuda_graphs(output: Any) -> str | None:
    options = getattr(users_backend(output.compiler_fn), "config", {})
    is_on = options.get("triton.cudagraphs", torch._inductor.config.triton.cudagraphs)
    return "it is compiled for CUDA graphs" if is_on else None


def save(folder: Folder, attempt: Attempt, compiled: Any) -> str:
    """Returns the key of the graph's file."""
    compiled = layers.without_disable(compiled)
    module = getattr(compiled, "__self__", None)
    owner = module if isinstance(module, fx.GraphModule) else compiled
    if (key := vars(owner).get("guardjit_key")) and folder.find(key):
        return str(key)
    contents = pickle.dumps(_of_aot(compiled) if owner is compiled else _of_module(owner))
    key = f"graph {digest(contents)}"
    if not folder.write(key, f"a graph of {label_of(attempt)}", contents):
        raise UnsavableError("its graph could not be written")
    vars(owner)["guardjit_key"] = key
    return key


def load(folder: Folder, attempt: Attempt, key: str) -> Any:
    if key not in (loaded := attempt.memory.loaded_graphs):
        file = next(iter(folder.find(key)), None)
        if not file or not (contents := folder.read(file, key)):
            raise MisfitError("the file of its graph", "present")
        make, *arguments = pickle.loads(contents)
        _core.Store.touch(file)
        loaded[key] = make(attempt, *arguments), attempt.uses_aot
    function, attempt.uses_aot = loaded[key]
    return torch._dynamo.disable(function, reason="a compiled graph is not traced again")


# A graph that runs as it was traced.


class _Node(int):
    """A node, by its position."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _Node, (int(self),)


def _of_module(module: fx.GraphModule) -> tuple[Any, ...]:
    saver = Saver()
    nodes = saver.dumps(_nodes_of(module))
    return _load_module, saver.table, nodes


def _nodes_of(module: fx.GraphModule) -> tuple[Any, ...]:
    graph = module.graph
    places: dict[fx.Node, Any] = {node: _Node(place) for place, node in enumerate(graph.nodes)}
    nodes = [
        (node.op, node.target, *fx.map_arg((node.args, node.kwargs), places.__getitem__), node.name)
        for node in graph.nodes
    ]
    names = {str(node.target) for node in graph.find_nodes(op="get_attr")}
    return nodes, {name: _nodes_of(getattr(module, name)) for name in sorted(names)}


def _load_module(_: Attempt, table: Any, nodes: bytes) -> Any:
    return _module(*Loader(table).loads(nodes)).forward


def _module(nodes: list[Any], parts: dict[str, Any]) -> fx.GraphModule:
    graph = fx.Graph()
    made: list[fx.Node] = []
    for op, target, *operands, name in nodes:
        args, kwargs = fx.node.map_aggregate(operands, lambda a: made[a] if type(a) is _Node else a)
        made.append(graph.create_node(op, target, args, kwargs, name))
    return fx.GraphModule({name: _module(*part) for name, part in parts.items()}, graph)


# What AOTAutograd has made.


def _of_aot(compiled: Any) -> tuple[Any, ...]:
    serialize = getattr(compiled, "serialize", None)
    if not serialize or not (result := serialize()):
        raise UnsavableError("PyTorch does not cache its graph")
    if not isinstance(result, BundledAOTAutogradResult):
        raise UnsavableError("its graph was compiled before there was a folder")
    parts = (part.result for part in (result.compiled_fw, result.compiled_bw) if part)
    if any(type(part) is AOTEagerOutputCode and part.gm for part in parts):
        raise UnsavableError("PyTorch cannot pickle its graph")
    try:
        pickled = pickle.dumps(result)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise UnsavableError(f"PyTorch cannot pickle its graph: {error}") from error
    return _load_aot, pickled, generated.collect(result)


def _load_aot(attempt: Attempt, pickled: bytes, modules: dict[str, generated.Parts]) -> Any:
    result = generated.Unpickler(pickled).load()
    # The entry's own guards have all that this would ask of the sizes.
    result.guards_expr = None
    options = {"cudagraphs": False, "boxed_forward_device_index": None}
    patches = getattr(users_backend(attempt.given["compiler_fn"]), "config", {})
    with (
        generated.supplied(modules),
        torch._inductor.config.patch(patches),
        tracing(TracingContext(FakeTensorMode(shape_env=ShapeEnv()))),
    ):
        return layers.unboxed(result.wrap_post_compile([], result.sanitized_aot_config, options))
