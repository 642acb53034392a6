"""Turns a recorded guard tree into guards of our own. No guard is ever dropped."""

import cmath
import inspect
import itertools
import json
import operator
import struct
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._C._dynamo import guards as stock
from torch._dynamo import utils as dynamo_utils
from torch._functorch._aot_autograd import utils as aot_utils
from torch.fx import traceback as fx_traceback

from .._C import Builder, effective_keys, grad_of
from .._call.wrappers import variable_of
from .._compat.patching import reads_of, take_reads
from .._core import Error, Expr, Op, Source
from .._explain.lines import GuardLines, without_comment
from .._loose.facts import OpenFacts
from .._loose.sources import HasItem, Item, Length, Numeral, Step
from .._strict import TracedFrame, add_missing_guards
from . import subclasses
from .recording import Call, Node, Tree
from .shapes import ShapeTranslator

_MARKED = "_has_dynamo_dim_marking"
_PLAIN_SETS = (set, frozenset)
# The settings that global_state.cpp reads.
_GLOBAL_STATE = {
    *("allow_bf16_reduce", "allow_fp16_reduce", "allow_tf32", "autocast_state"),
    *("cuda_matmul_precision", "default_dtype", "deterministic_algorithms", "grad_mode"),
    *("deterministic_algorithms_warn_only", "num_threads", "torch_function"),
    "torch_function_all_disabled",
}


def _at(getter: Callable[[Any, int], Any]) -> Callable[[Source, Call], Source]:
    def step(base: Source, call: Call) -> Source:
        index = call.key

        def item_at(container: Any) -> Any:
            return getter(container, index)

        return base.apply(item_at)

    return step


_STEPS: dict[str, Callable[[Source, Call], Source]] = {
    "getattr_manager": lambda base, call: base.attr(call.key),
    "generic_getattr_manager": lambda base, call: base.generic_attr(call.key),
    "get_generic_dict_manager": lambda base, _: base.instance_dict(),
    "getitem_manager": lambda base, call: base.item(call.key),
    "dict_getitem_manager": lambda base, call: base.dict_item(call.key),
    "list_getitem_manager": lambda base, call: base.stored_item(call.key),
    "tuple_getitem_manager": lambda base, call: base.stored_item(call.key),
    "get_key_manager": lambda base, call: base.key_at(call.key),
    "get_value_manager": lambda base, call: base.value_at(call.key),
    "type_manager": lambda base, _: base.type(),
    "type_dict_manager": lambda base, _: base.type_dict(),
    "type_mro_manager": lambda base, _: base.type_mro(),
    "code_manager": lambda base, _: base.attr("__code__"),
    "closure_manager": lambda base, _: base.attr("__closure__"),
    "func_defaults_manager": lambda base, _: base.attr("__defaults__"),
    "func_kwdefaults_manager": lambda base, _: base.attr("__kwdefaults__"),
    "grad_manager": lambda base, _: grad_of(base),
    "weakref_call_manager": lambda base, _: base.referent(),
    "global_weakref_manager": lambda base, call: base.dict_item(call.key).referent(),
    "call_function_no_args_manager": lambda base, _: base.apply(operator.call),
    "lambda_manager": lambda base, call: base.apply(call.key),
    "tuple_iterator_getitem_manager": _at(dynamo_utils.tuple_iterator_getitem),
    "set_getitem_manager": _at(dynamo_utils.set_getitem),
    "tensor_property_size_manager": _at(torch.Tensor.size),
    "tensor_property_stride_manager": _at(torch.Tensor.stride),
    "tensor_property_storage_offset_manager": _at(lambda tensor, _: tensor.storage_offset()),
}
_OF_SUBCLASSES = {
    "GuardBuilder.DTENSOR_SPEC_MATCH": subclasses.guard_dtensor_spec,
    "GuardBuilder.TENSOR_SUBCLASS_METADATA_MATCH": subclasses.guard_metadata,
    "GuardBuilder.OPAQUE_OBJ_GUARD_FN_MATCH": subclasses.guard_opaque_object,
}


def _only_feeds_shapes(node: Node) -> bool:
    """Whether the node only fetches an input of a shape guard whose text we translate instead."""
    is_input = node.accessor.method.startswith(("indexed_manager", "tensor_property_"))
    return is_input and not node.leaves and all(map(_only_feeds_shapes, node.children))


def _matched_tensors(tree: Tree) -> list[Any]:
    leaves = (call for node in tree.nodes.values() for call in node.leaves)
    return [call.args[0] for call in leaves if call.method == "add_tensor_match_guard"]


def dispatch_keys(keys: Any) -> int:
    """The keys, with those that this thread includes and without those that it excludes."""
    return effective_keys(keys.raw_repr())


def number_bits(number: Any) -> bytes:
    return struct.pack("dd", number.real, number.imag)


class Translator:
    """Raises Error if it does not understand the tree, which must then do the checking itself."""

    def __init__(self, tree: Tree, builder: Builder, names: dict[str, Any]) -> None:
        """`names` is what Dynamo's generated guards can see."""
        self.builder = builder
        # How many of Dynamo's leaves still run Dynamo's own code, wholly or in part.
        self.fallbacks = 0
        self._tree = tree
        self._names = names
        self._sources: dict[Node, Source] = {}
        self._lines = GuardLines(builder)
        self.shapes = ShapeTranslator(self.builder, self._named, tree.named)
        reads = reads_of(tree.graph)
        self.open_facts = OpenFacts(reads, _matched_tensors(tree))
        self.follows_keys = bool(reads and reads.picked_from)

    def translate(self) -> None:
        self._visit(self._tree.root, self.builder.frame)
        self._begin_leaf()
        for call in self._tree.relations:
            if not (relate := getattr(self, f"_{call.method}", None)):
                raise Error(f"{call.method} is a relation that guardjit does not know")
            relate(*call.args, **call.kwargs)
        for call in self._tree.epilogue:
            if parts := self._tree.lambda_parts.get(id(call.args[0])):
                self._add_expressions(parts, call.args[1])
            else:
                self.fallbacks += 1
                self._begin_leaf(call.args[1])
                self.builder.callback(call.args[0], [self.builder.frame])
        self._begin_leaf()
        if reads := take_reads(self._tree.graph):
            frame = TracedFrame(self.builder, self._tree.builder, reads, self._named)
            add_missing_guards(frame, self._tree.graph)

    def _begin_leaf(self, texts: Sequence[str] = (), stack: Any = None) -> None:
        """Notes Dynamo's text for the next guards and where it made them, for explanations."""
        self.builder.text = " and ".join(map(without_comment, texts))
        self._lines.use_stack(stack)

    def _visit(self, node: Node, source: Source) -> None:
        self._sources[node] = source
        self._begin_leaf()
        if isinstance(node.manager, stock.DictGuardManager):
            example = node.accessor.kwargs["example_value"]
            self.builder.type_is(source, type(example))
            self.builder.length_is(source, dict.__len__(example))
        elif not node.leaves:
            self.builder.exists(source)
        for call in node.leaves:
            add = getattr(self, f"_{call.method}", None)
            # The last two arguments are the text and the user's stack, except in a tensor's leaf.
            is_tensor = call.method == "add_tensor_match_guard"
            args = call.args if is_tensor else call.args[:-2]
            self._begin_leaf(*(() if call.kwargs else args[4:6] if is_tensor else call.args[-2:]))
            if not add or call.kwargs or add(source, *args) is False:
                self._fall_back(node, source, call)
        for child in node.children:
            if child.accessor.method == "lambda_manager" and type(child.accessor.key) is Step:
                self._visit_ours(child, source, child.accessor.key)
            elif not _only_feeds_shapes(child):
                self._visit(child, self._step(node, source, child.accessor))

    def _visit_ours(self, node: Node, parent: Source, step: Step) -> None:
        """Visits the node of a source that follows a key. Its operands have been visited."""

        def known(operand: Any) -> Source:
            return self._sources[self._tree.node(self._tree.named[operand.name])]

        match step.source:
            case Item(base, key):
                self._visit(node, known(base).item_by(known(key)))
            case HasItem(base, key):
                self._begin_leaf(*node.leaves[0].args[-2:])
                self.builder.lacks_key(known(base), known(key))
            case Length(base):
                # Its one guard says that a length is an int.
                self._sources[node] = known(base).length()
            case Numeral(length=length):
                numerals = self.builder.bind("numerals", tuple(map(str, range(length))))
                self._visit(node, numerals.item_by(parent))
            case _:
                self._visit(node, parent.apply(step.function))

    def _step(self, node: Node, base: Source, call: Call) -> Source:
        if call.method == "framelocals_manager":
            return self.builder.local(call.key[0])
        if call.method == "globals_dict_manager":
            return self.builder.bind("G", call.key)
        if call.method == "lambda_manager" and node is self._tree.root:
            defaults = call.key.__defaults__ or [None]
            if inspect.ismodule(defaults[0]):
                return self._module(defaults[0])
        if call.method == "set_getitem_manager" and type(self.builder.value(base)) in _PLAIN_SETS:
            return base.member_at(call.key)
        if call.method not in _STEPS:
            raise Error(f"{call.method} is an accessor that guardjit does not know")
        return _STEPS[call.method](base, call)

    def _module(self, module: Any) -> Source:
        return self.builder.bind(module.__name__, module)

    def _named(self, name: str) -> Source | None:
        if name == "G":
            return self.builder.bind("G", self._names["G"])
        manager = self._tree.named.get(name)
        return None if manager is None else self._sources.get(self._tree.node(manager))

    def _sources_of(self, managers: list[Any]) -> list[Source]:
        return [self._sources[self._tree.node(manager)] for manager in managers]

    def _fall_back(self, node: Node, source: Source, call: Call) -> None:
        """Runs one stock leaf, in a tree of its own."""
        self.fallbacks += 1
        if call.method == "add_lambda_guard":
            check = call.args[0]
        else:
            alone: Any = stock.RootGuardManager()
            getattr(alone, call.method)(*call.args, **call.kwargs)
            check = alone.check
        if node is self._tree.root:
            self.builder.unmuted_callback(check)
        else:
            self.builder.callback(check, [source])

    def _add_expressions(self, parts: list[str], comments: list[str]) -> None:
        falls_back = False
        for part, comment in itertools.zip_longest(parts, comments[: len(parts)], fillvalue=""):
            self._begin_leaf([part])
            self._lines.use_comment(comment)
            if not self.shapes.add(part):
                falls_back = True
                check = eval(f"lambda L: ({part}\n)", self._names)
                self.builder.callback(check, [self.builder.frame])
        self.fallbacks += falls_back

    # Leaves, named after the methods that add them. One that returns False is left to Dynamo.

    def _add_type_match_guard(self, source: Source, type_id: int) -> None:
        self.builder.type_id_is(source, type_id)

    def _add_fake_script_type_match_guard(self, source: Source, fake: type, type_id: int) -> None:
        def real_object(value: Any) -> Any:
            return value.real_obj if isinstance(value, fake) else value  # type: ignore[attr-defined]

        self.builder.type_id_is(source.apply(real_object), type_id)

    def _add_id_match_guard(self, source: Source, object_id: int) -> None:
        self.builder.id_is(source, object_id)

    def _add_none_match_guard(self, source: Source) -> None:
        self.builder.is_(source, None)

    def _add_true_match_guard(self, source: Source) -> None:
        self.builder.is_(source, True)

    def _add_false_match_guard(self, source: Source) -> None:
        self.builder.is_(source, False)

    def _add_not_none_guard(self, source: Source) -> None:
        self.builder.not_none(source)

    def _add_equals_match_guard(self, source: Source, value: Any) -> None:
        self.builder.equals(source, value)

    def _add_float_is_nan_guard(self, source: Source, exactly: float | None = None) -> bool:
        if exactly is not None:
            self._expect_bits(source, exactly)
            return True
        number = self.builder.number(source)
        return number is not None and self.builder.shape(Expr.apply(Op.Ne, [number, number]))

    def _add_complex_is_nan_guard(self, source: Source, exactly: complex | None = None) -> None:
        if exactly is not None:
            self._expect_bits(source, exactly)
        else:
            self.builder.type_is(source, complex)
            self.builder.callback(cmath.isnan, [source])

    def _expect_bits(self, source: Source, number: complex) -> None:
        self.builder.type_is(source, type(number))
        self.builder.equals(source.apply(number_bits), number_bits(number))

    def _add_ordered_dict_order_guard(self, source: Source, order: Sequence[int]) -> None:
        self.builder.order_is(source, order)

    def _add_length_check_guard(self, source: Source, length: int) -> None:
        self.builder.length_is(source, length)

    _add_dict_length_check_guard = _add_length_check_guard

    def _add_tuple_iterator_length_guard(self, source: Source, length: int, type_id: int) -> None:
        self.builder.type_id_is(source, type_id)
        self.builder.equals(source.apply(operator.length_hint), length)

    def _add_range_iterator_match_guard(self, source: Source, *args: int) -> None:
        self.builder.type_id_is(source, args[3])
        self.builder.equals(source.apply(dynamo_utils.normalize_range_iter), args[:3])

    def _add_mapping_keys_guard(self, source: Source, mapping: Any) -> None:
        def keys(value: Any) -> list[Any]:
            return list(value.keys())

        self.builder.equals(source.apply(keys), keys(mapping))

    def _add_no_hasattr_guard(self, source: Source, name: str) -> None:
        self.builder.has_attr(source, name, False)

    def _add_dict_contains_guard(self, source: Source, present: bool, key: Any) -> None:
        self.builder.has_key(source, key, present)

    def _add_set_contains_guard(self, source: Source, present: bool, item: Any) -> None:
        def membership_is_unchanged(value: Any) -> bool:
            builtin: Any = frozenset if isinstance(value, frozenset) else set
            return builtin.__contains__(value, item) is present

        self.builder.callback(membership_is_unchanged, [source])

    def _add_dict_version_guard(self, source: Source, example: dict[Any, Any]) -> None:
        self.builder.type_is(source, type(example))
        self.builder.equals(source.apply(stock.dict_version), stock.dict_version(example))

    def _add_dispatch_key_set_guard(self, source: Source, keys: Any) -> None:
        self.builder.equals(source.apply(dispatch_keys), dispatch_keys(keys))

    def _add_tensor_match_guard(self, source: Source, *args: Any) -> bool:
        value, sizes, strides, _name, _text, _stack, cls, keys, *follows_device = args
        if any(follows_device):
            return False
        python_key = keys.has(torch._C.DispatchKey.Python)
        applied = dispatch_keys(keys)
        strides, slack = self.open_facts.loosen(value, strides)
        return self.builder.tensor(source, value, cls, applied, python_key, sizes, strides, slack)

    def _add_fake_tensor_match_guard(self, source: Source, is_fake: bool) -> None:
        self.builder.is_(source.apply(vars(torch._C)["_is_fake_tensor"]), is_fake)

    def _add_dimension_marking_guard(
        self,
        source: Source,
        allowed: dict[str, set[int]],
        absent: list[str],
        dependent: dict[str, tuple[Any, str]],
    ) -> None:
        if not allowed:
            self.builder.has_attr(source, _MARKED, False)
            return
        allowed = {name: set(dims) for name, dims in allowed.items()}

        def markings_are_covered(tensor: Any) -> bool:
            return not hasattr(tensor, _MARKED) or (
                all(dims.issuperset(getattr(tensor, name, ())) for name, dims in allowed.items())
                and not any(hasattr(tensor, name) for name in absent)
                and all(
                    getattr(tensor, name, None) == value
                    for name, (value, gate) in dependent.items()
                    if hasattr(tensor, gate)
                )
            )

        self.builder.callback(markings_are_covered, [source])

    def _add_dynamic_indices_guard(self, source: Source, allowed: set[int]) -> None:
        allowed = set(allowed)

        def indices_are_covered(tensor: Any) -> bool:
            return allowed.issuperset(getattr(tensor, "_dynamo_dynamic_indices", ()))

        self.builder.callback(indices_are_covered, [source])

    def _add_global_state_guard(self, _: Source, state: Any) -> None:
        settings = json.loads(state.__getstate__())
        if unknown := settings.keys() - _GLOBAL_STATE:
            raise Error(f"the global state has settings that guardjit does not know: {unknown}")
        assumed = settings["grad_mode"] if self.open_facts.has_any_grad_mode else None
        self.builder.global_state(state.check, assumed)

    def _add_torch_function_mode_stack_guard(self, _: Source, modes: list[Any]) -> None:
        self.builder.modes_are(tuple(map(type, modes)))

    def _add_default_device_guard(self, _: Source) -> None:
        module = torch.utils._device
        self.builder.equals(self._module(module).attr("CURRENT_DEVICE"), module.CURRENT_DEVICE)

    def _add_dual_level_match_guard(self, _: Source, level: int) -> None:
        self.builder.equals(self._module(torch.autograd.forward_ad).attr("_current_level"), level)

    def _add_autograd_saved_tensors_hooks_guard(self, _: Source, _graph_class: type) -> None:
        hooks = aot_utils.top_saved_tensors_hooks()
        are_inlined = aot_utils.saved_tensors_hooks_are_inlineable(hooks)
        self.builder.inlined_hooks_are(*map(id, hooks) if are_inlined else (0, 0))

    def _add_lambda_guard(self, source: Source, check: Any) -> bool:
        maker = getattr(check, "__qualname__", "").partition(".<locals>")[0]
        if maker == "GuardBuilder.AUTOGRAD_SAVED_TENSORS_HOOKS":
            self.builder.inlined_hooks_are(*variable_of(check, "guard_hooks_ids") or (0, 0))
        elif maker == "GuardBuilder.FX_ANNOTATION" and "custom" not in fx_traceback.current_meta:
            if variable_of(check, "annotation"):
                return False
            self.builder.has_key(self._module(fx_traceback).attr("current_meta"), "custom", False)
        elif maker == "GuardBuilder.FUNCTORCH_STACK_MATCH" and not variable_of(check, "states"):
            self.builder.no_functorch()
        elif maker == "GuardBuilder.CONSTANT_SUBCLASS_MATCH":
            plain = source.apply(variable_of(check, "base_type"))
            self.builder.equals(plain, variable_of(check, "base_value"))
        else:
            return maker in _OF_SUBCLASSES and _OF_SUBCLASSES[maker](self.builder, source)
        return True

    # Relations, named after the functions that install them.

    def _install_object_aliasing_guard(self, a: Any, b: Any, *_: Any) -> None:
        self.builder.same(*self._sources_of([a, b]))

    def _install_no_tensor_aliasing_guard(self, managers: list[Any], *_: Any) -> None:
        self.builder.distinct(self._sources_of(managers))

    def _install_storage_overlapping_guard(self, yes: list[Any], no: list[Any], *_: Any) -> None:
        expected = set(range(len(yes)))

        def overlap_is_unchanged(*tensors: torch.Tensor) -> bool:
            return stock.compute_overlapping_tensors(list(tensors), symbolic=False) == expected

        self.builder.callback(overlap_is_unchanged, self._sources_of(yes + no))

    def _install_symbolic_shape_guard(self, *args: Any) -> None:
        # Each text is an expression, then a comment.
        self._add_expressions([text.partition("\n")[0] for text in args[5]], args[5])
