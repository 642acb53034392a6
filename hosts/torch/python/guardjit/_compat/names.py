"""The private names of PyTorch's that guardjit relies on, in Python and in C++.

Two more kinds are kept elsewhere: each hook names its own target, and trials.py has the names that
only a trial can find. enable() looks for all three. Importing this module needs none of them.

An ordinary field of a listed class is left out, if reading it raises once it has been renamed.
"""

import importlib
import inspect
from collections.abc import Iterator
from types import CodeType
from typing import Any

import torch

from .support import TORCH

# Each module or class is followed by its attributes. A star marks what is no attribute of it, but
# is spelled out in its code: a field of an instance, a parameter or a key.
_NAMES = """
torch: _TorchCompileAOTInductorWrapper _TorchCompileInductorWrapper _TorchCompileWrapper _VF
    _as_tensor_fullprec Tensor._base Tensor._cdata Tensor._is_view Tensor._version
    UntypedStorage._cdata
torch._C: DisableTorchFunction DispatchKey.Python TensorBase _FunctionBase _has_storage
    _set_grad_enabled DispatchKey.CompositeImplicitAutograd _dispatch_has_kernel _dispatch_keys
    _DisableFuncTorch _DisableTorchDispatch _dispatch_key_parse _dispatch_tls_local_exclude_set
    _dispatch_tls_local_include_set _get_cudnn_sdp_enabled _get_flash_sdp_enabled
    _get_math_sdp_enabled _get_mem_efficient_sdp_enabled _get_overrideable_sdp_enabled
    _get_privateuse1_backend_name _functorch.get_dynamic_layer_stack_depth
    _functorch.peek_interpreter_stack _functorch.pop_dynamic_layer_stack_and_undo_to_depth
torch._C._dynamo.eval_frame: _debug_get_cache_entry_list code_framelocals_names reset_code
    set_eval_frame set_guard_complete_hook set_skip_guard_eval_unsafe
torch._C._dynamo.guards: DictGuardManager GuardDebugInfo GuardManager RootGuardManager
    GlobalStateGuard compute_overlapping_tensors dict_version
torch._dynamo: reset_code codegen.PyCodegen external_utils.wrap_inline
    graph_bytecode_inputs.index_to_external_object_weakref
    graph_bytecode_inputs.get_external_object_by_index mutation_guard.GenerationTracker.generation
    side_effects.SideEffects cache_size.compute_cache_size trace_rules.is_callable_allowed
    types.FrameAction.SKIP types.FrameExecStrategy
torch._dynamo.backends.distributed.DDPOptimizer: *backend_compile_fn *bucket_bytes_cap
    *first_bucket_cap
torch._dynamo.backends.debugging.boxed_nop: *forward_fn *run
torch._dynamo.compiled_autograd: compiled_autograd_enabled in_compiled_autograd_region
torch._dynamo.bytecode_transformation: Instruction _cached_cleaned_instructions add_push_null
    clean_and_assemble_instructions create_binary_subscr create_instruction get_code_keys
torch._dynamo.config: _config error_on_dynamo_callback_in_fullgraph_compiled_code
    automatic_dynamic_shapes install_free_tensors prepare_freezing replay_side_effects
    debug_backend_override debug_inductor_config_override verify_correctness
    ignore_logging_functions patch suppress_errors verbose
torch._dynamo.convert_frame: _bytecode_hooks compile_lock input_codes.add input_codes.seen
    CatchErrorsWrapper.*_torchdynamo_orig_backend ConvertFrameAssert.*_torchdynamo_orig_backend
torch._dynamo.convert_frame._compile: *closure *code *compile_id *compiler_fn *export *globals
    *locals *one_graph *skip
torch._dynamo.decorators.mark_static: *_dynamo_marked_static *_dynamo_static_indices
torch._dynamo.eval_frame: OptimizeContext _in_optimized_module _stance.backend _stance.stance
    _stance.skip_guard_eval_unsafe reset_code set_code_exec_strategy skip_code
torch._dynamo.eval_frame.DisableContext: __call__.*_fn __call__.*fn
torch._dynamo.eval_frame.OptimizedModule: _initialize *_forward *_orig_mod *dynamo_ctx
torch._dynamo.eval_frame._TorchDynamoContext: *callback *enter_exit_hooks *error_on_graph_break
    *export *fullgraph
torch._dynamo.exc: BackendCompilerFailed FailOnRecompileLimitHit ShortenTraceback RestartAnalysis
    SpeculationRestartAnalysis UnspecializeRestartAnalysis Unsupported.*real_stack
    TorchDynamoException UncapturedHigherOrderOpError Unsupported.*gb_type UserError unimplemented
    ObservedException
torch._dynamo.guards: DeletedGuardManagerWrapper _get_closure_vars install_guard
torch._dynamo.guards.CheckFunctionManager: id_ref invalidate *_weakrefs *guard_manager
torch._dynamo.guards.GuardBuilder: CLASS_MATCH CONSTANT_MATCH DUPLICATE_INPUT ID_MATCH TYPE_MATCH
    DICT_CONTAINS EMPTY_NN_MODULE_HOOKS_DICT SEQUENCE_LENGTH add_python_lambda_leaf_guard_to_root
    *_cached_guard_managers *is_epilogue
torch._dynamo.guards.GuardManagerWrapper: check_verbose collect_diff_guard_sources
    populate_diff_guard_manager *diff_guard_root *diff_guard_sources *root
torch._dynamo.output_graph: DynamoTracerOutput OutputGraph.*example_value OutputGraph.*grapharg
torch._dynamo.resume_execution.ContinueExecutionCache: cache generated_code_metadata
torch._dynamo.source: AttrSource CallFunctionNoArgsSource CellContentsSource ClosureSource
    DictGetItemSource GenericAttrSource GetItemSource GlobalSource LocalCellSource LocalSource
    TensorProperty.SIZE TensorProperty.STORAGE_OFFSET TensorPropertySource TypeDictSource
    TypeMROSource TypeSource UnspecializedParamBufferSource is_from_local_source
    UnspecializedBuiltinNNModuleSource is_from_defaults is_from_optimizer_source
    is_from_skip_guard_source
torch._dynamo.symbolic_convert: InliningInstructionTranslator InstructionTranslatorBase
    InstructionTranslator.set_current_tx _import_module compare_op_handlers tls
    InliningGeneratorInstructionTranslator
torch._dynamo.utils: ExactWeakKeyDictionary _get_error_on_graph_break normalize_range_iter
    get_current_stream is_wrapper_or_member_descriptor orig_code_map set_getitem
    tuple_iterator_getitem counters get_static_address_type is_parameter_freezing specialize_symnode
    unpatched_nn_module_call
torch._dynamo.variables: AutogradFunctionVariable BuiltinVariable CellVariable ConstDictVariable
    ConstantVariable.create ConstantVariable.is_literal DeletedVariable lists.DequeVariable.*maxlen
    BaseListVariable DefaultDictVariable NumpyVariable ExceptionVariable LambdaVariable
    LazyVariableTracker ListVariable NamedTupleVariable PythonModuleVariable SkipFunctionVariable
    StringFormatVariable SuperVariable SymNodeVariable TensorVariable TorchInGraphFunctionVariable
    TupleVariable UnspecializedNNModuleVariable UserDefinedClassVariable UserDefinedObjectVariable
    UserFunctionVariable UserMethodVariable VariableTracker.build VariableTracker.visit
    WeakRefVariable lazy.LazyCache LazyVariableTracker._nonvar_fields LazyVariableTracker.*_cache
    lazy.LazySymNodeFormatString.*fmt_var lazy.LazySymNodeFormatString.*sym_node_var
torch._dynamo.variables.builtin: BuiltinVariable
torch._dynamo.variables.base: AsPythonConstantNotImplementedError AttributeMutationExisting
    AttributeMutationNew ValueMutationExisting ValueMutationNew
torch._dynamo.variables.builder: GraphArg.*_example TrackedFake VariableBuilder._type_dispatch_impl
torch._dynamo.variables.ctx_manager: GradModeVariable InferenceModeVariable
torch._dynamo.variables.dicts: DictViewVariable NNModuleHooksDictVariable
torch._dynamo.variables.functions: BaseUserFunctionVariable WrapperUserFunctionVariable _spec_cache
torch._dynamo.variables.misc: DebuggingVariable LoggingLoggerVariable RandomClassVariable
    RandomVariable._supported_fn_names
torch._dynamo.variables.user_defined: UserDefinedDictVariable UserDefinedExceptionObjectVariable
    UserDefinedObjectVariable UserDefinedSetVariable UserDefinedVariable call_random_fn
torch._functorch._aot_autograd: autograd_cache.AOTAutogradCache runtime_wrappers.RuntimeWrapper
    autograd_cache.AOTAutogradCacheDetails schemas.AOTAutogradCacheInfo
    utils.saved_tensors_hooks_are_inlineable utils.top_saved_tensors_hooks
torch._functorch._aot_autograd: functional_utils.gen_alias_from_base schemas.OutputType.non_alias
    schemas.OutputType.custom_function_view schemas.OutputType.unsafe_view_alias
torch._functorch._aot_autograd.runtime_wrappers: AliasOfInputHandler IsInputHandler NoopAliasHandler
    SerializableCompiledFunction coerce_to_expected_memory_format make_output_handler
    _create_runtime_wrapper.*runtime_wrapper
torch._functorch.aot_autograd.aot_module_simplified: *forward *params_buffers_flat
torch._inductor.output_code.CompiledFxGraph: *RECORD_GRAPH_EXECUTION *current_callable *debug
torch._library.opaque_object: get_opaque_obj_info
torch.autograd: profiler._is_profiler_enabled
torch.autograd.function: BackwardCFunction._materialize_non_diff_grads
    FunctionMeta.*_autograd_function_id FunctionMeta.*_backward_cls FunctionMeta.*_forward_cls
torch._guards: ChainedSource CompileContext.current_compile_id Guard GuardSource.CONSTANT
    GuardSource.LOCAL GuardSource.SYNTHETIC_LOCAL GuardSource.TEMP_LOCAL Source._name_template
    StorageOverlap _TLS tracing
torch: _inductor.config.freezing _ops.OpOverload _ops.OpOverloadPacket types.py_sym_types
    _ops.HigherOrderOperator _subclasses.fake_tensor.FakeTensor autograd.forward_ad._current_level
    fx.experimental.sym_node.SymNode.*_expr nn.Buffer.*_is_buffer nn.Parameter.*_is_param
    utils._device.CURRENT_DEVICE utils._device.DeviceContext utils._pytree.tree_leaves
    fx._lazy_graph_module._LazyGraphModule._lazy_forward utils._pytree.tree_map_only
torch._dynamo: disable convert_frame.output_codes bytecode_transformation.unique_id
    pgo.FrameStateSizeEntry pgo.InferStride resume_execution.ContinueExecutionCache.lookup
    resume_execution.ReenterWith types.GuardedCode types.wrap_guarded_code utils.CleanupHook.create
    utils.CleanupManager.instance variables.misc.ComptimeVariable
torch._inductor: codecache.CppPythonBindingsCodeCache._load_library_inner
    codecache.FxGraphCache.cache_hit_post_compile config.get_config_copy config.patch
    config.triton.cudagraphs runtime.cache_dir_utils.cache_dir
torch._functorch.config: patch bundled_autograd_cache donated_buffer force_autograd_cache
    force_non_lazy_backward_lowering
torch: _guards.TracingContext.extract_stack _subclasses.FakeTensorMode
    _functorch._aot_autograd.aot_autograd_result.BundledAOTAutogradResult
torch.nn: ModuleList._get_abs_string_index
torch.utils._sympy.functions: FloorDiv Mod PythonMod
torch.nn.Module: _call_impl _compiled_call_impl _wrapped_call_impl *_backward_hooks *_buffers
    *_backward_pre_hooks *_forward_hooks *_forward_pre_hooks *_modules *_parameters
torch.nn.modules.module: _global_backward_hooks _global_backward_pre_hooks _global_forward_hooks
    _global_forward_pre_hooks
"""
# By the first and the last minor release that has them.
_NAMES_OF_SOME = {
    (11, 11): """
torch._dynamo.variables: ConstDictVariable._HashableTracker dicts.SetVariable dicts.is_hashable
    UserDefinedDictVariable.*_dict_vt
torch._dynamo.config: skip_guards_on_constant_func_defaults use_recursive_dict_tags_for_guards
torch._C._dynamo.eval_frame: set_eval_frame_override _EvalFrameOverride.NONE _EvalFrameOverride.SKIP
torch._functorch._aot_autograd.runtime_wrappers: AOTDispatchAutograd.*_tensors_no_vc_check
""",
    (11, 12): """
torch._dynamo: convert_frame._compile.*cache_entry guards.CheckFunctionManager.*cache_entry
    source.ConstDictKeySource variables.GetAttrVariable variables.LazyVariableTracker.create
    decorators.mark_dynamic.*_dynamo_dynamic_indices
torch._functorch._aot_autograd.runtime_wrappers:
    maybe_mark_dynamic_helper.*_dynamo_weak_dynamic_indices
""",
    (11, 13): """
torch: fx._symbolic_trace._is_fx_tracing_flag
    utils._python_dispatch._is_in_any_mode_without_ignore_compile_internals
""",
    (11, 14): "torch._dynamo.variables: lists.CommonListMethodsVariable",
    (11, 15): """
torch._dynamo: guards.GuardManagerWrapper.*cache_entry
torch.compiler: _is_compiling_flag _is_exporting_flag
""",
    (12, 14): "torch._dynamo.variables: sets.SetVariable UserDefinedObjectVariable._base_vt",
    (12, 16): """
torch._C._dynamo.eval_frame: get_bytecode_debugger_callback set_bytecode_debugger_callback
    set_fullgraph_compiled_frame_count
torch._dynamo: bytecode_debugger.BREAKPOINT_MARKER backends.debugging.AOTEagerOutputCode
    guards.GuardBuilder.DICT_NOT_CONTAINS
    output_graph.OutputGraph.install_resume_function_global.*_make_fn
torch._dynamo.variables: DictBuiltinVariable hashable.HashableTracker hashable.is_hashable
    invoke_subgraph object_protocol._get_cached_slots dicts.DunderDictVariable
    dicts.SideEffectsProxyDict
torch._functorch._aot_autograd.runtime_wrappers: _AutogradSavedState.*_tensors_no_vc_check
    _AutogradSavedState.*symints _AutogradSavedState.*opaque_objects
    _AOTDispatchAutogradFunctionFactory.*_backward_impl
torch: autograd.graph._engine_run_backward.*context compiler._is_non_strict_tracing
""",
    (13, 13): "torch._dynamo: config._shapes_spec variables.user_defined.OrderedDictVariable",
    (13, 16): """
torch._C._dynamo.eval_frame: _get_cache_entries_for_region get_eval_frame_isolate_recompiles_id
    set_eval_frame_isolate_recompiles_id
torch._dynamo: convert_frame._compile.*cache_entries_for_reasons
    decorators.mark_dynamic.*_has_dynamo_dim_marking eval_frame._next_isolate_recompiles_id
    eval_frame._TorchDynamoContext.*_isolate_recompiles_id
    guards.CheckFunctionManager.*cache_entries
torch._dynamo.variables: MethodDescriptorVariable WrapperDescriptorVariable
torch._functorch._aot_autograd.runtime_wrappers:
    mark_dynamo_propagated_dynamic_indices.*_dynamo_propagated_dynamic_indices
torch.autograd.function: BackwardCFunction.apply_boxed
""",
    (14, 16): """
torch._dynamo: config._dynamic_shapes_spec exc.FakeTensorObservedException
torch._C: _is_fake_tensor _dynamo.guards.LocalState
    _dynamo.guards.set_is_in_mode_without_ignore_compile_internals
torch._dynamo.eval_frame: _force_eager_nested_compile _use_eager_on_nested_compile
torch._dynamo.variables: dicts.OrderedDictVariable misc.RandomVariable.tp_methods
torch._dynamo.variables.base: SlotGroup.NUMBER _BIT_FIELD _SLOTDEFS _compute_slotdefs _tp_type
torch.fx._symbolic_trace: _get_is_fx_tracing _is_fx_tracing_tls _set_is_fx_tracing
""",
    (15, 16): """
torch._dynamo.variables: lists.BaseListVariable sets.BaseSetVariable base.Method
    builder.is_static_source
""",
    (16, 16): """
torch._dynamo: guards.GuardManagerWrapper.*code_ref variables.builtin.StrBuiltinVariable
torch._inductor.output_code.CompiledFxGraph: _always_enter_call_range
torch.compiler: _IS_COMPILING _REMOVE_OBJ_FROM_TLS _SESSIONS_ACTIVE _STASH_OBJ_IN_TLS
""",
}
_DISTRIBUTED = "torch.distributed.distributed_c10d: _world"


def paths(table: str) -> Iterator[str]:
    owner = ""
    for word in table.split():
        if word.endswith(":"):
            owner = word[:-1]
        else:
            yield f"{owner}.{word}"


def missing_names() -> list[str]:
    tables = [
        _NAMES,
        *(names for (first, last), names in _NAMES_OF_SOME.items() if first <= TORCH[1] <= last),
        _DISTRIBUTED if torch.distributed.is_available() else "",
    ]
    return [path.replace("*", "") for path in paths(" ".join(tables)) if not _exists(path)]


def _exists(path: str) -> bool:
    path, _, spelled = path.partition(".*")
    found: Any = torch
    try:
        for depth, name in enumerate(names := path.split(".")[1:], 1):
            if inspect.ismodule(found) and not hasattr(found, name):
                found = importlib.import_module(".".join(["torch", *names[:depth]]))
            else:
                found = getattr(found, name)
    except (AttributeError, ImportError):
        return False
    parts = vars(found).values() if isinstance(found, type) else [found]
    functions = (inspect.unwrap(getattr(part, "__func__", part)) for part in parts)
    return not spelled or any(
        _spells(f.__code__, spelled) for f in functions if inspect.isfunction(f)
    )


def _spells(code: CodeType, name: str) -> bool:
    words = (*code.co_names, *code.co_varnames, *code.co_cellvars, *code.co_consts)
    return any(
        _spells(word, name) if type(word) is CodeType else type(word) is str and word == name
        for word in words
    )
