// Written by generate_operators.py.
add("builtins.", Function, {},
    "abs bool complex divmod float getattr hasattr int isinstance len max min pow range round "
    "slice ");
add("builtins.", Function, {writes({0, "self"})},
    "delattr setattr ");
add("math.", Function, {},
    "acos acosh asin asinh atan atan2 atanh cbrt ceil comb copysign cos cosh degrees dist erf "
    "erfc exp exp2 expm1 fabs factorial floor fma fmod frexp fsum gamma gcd hypot isclose "
    "isfinite isinf isnan isqrt lcm ldexp lgamma log log10 log1p log2 modf nextafter perm pow "
    "prod radians remainder sin sinh sqrt sumprod tan tanh trunc ulp ");
add("operator.", Function, {},
    "abs add and_ contains eq floordiv ge getitem gt index invert is_ is_not le lshift lt "
    "matmul mod mul ne neg not_ or_ pos pow rshift sub truediv truth xor ");
add("operator.", Function, {writes({0, "self"})},
    "delitem iadd iand ifloordiv ilshift imatmul imod imul ior ipow irshift isub itruediv ixor "
    "setitem ");
add("torch.", Function, {},
    "_adaptive_avg_pool2d _adaptive_avg_pool3d _add_batch_dim _add_relu _addmm_activation "
    "_aminmax _cast_Byte _cast_Char _cast_Double _cast_Float _cast_Half _cast_Int _cast_Long "
    "_cast_Short _choose_qparams_per_tensor _chunk_cat _coalesce _compute_linear_combination "
    "_conj _conj_copy _conj_physical _convert_indices_from_coo_to_csr "
    "_convert_indices_from_csr_to_coo _convert_weight_to_int4pack "
    "_convert_weight_to_int4pack_for_cpu _convolution _convolution_mode _copy_from "
    "_copy_from_and_resize _cslt_compress _cslt_sparse_mm _cslt_sparse_mm_search _ctc_loss "
    "_cudnn_ctc_loss _cudnn_rnn_flatten_weight _cufft_get_plan_cache_max_size "
    "_cufft_get_plan_cache_size _debug_has_internal_overlap _dim_arange _dirichlet_grad "
    "_dyn_quant_matmul_4bit _dyn_quant_pack_4bit_weight _efficientzerotensor _embedding_bag "
    "_embedding_bag_forward_only _empty_affine_quantized _empty_per_channel_affine_quantized "
    "_euclidean_dist _fake_quantize_learnable_per_channel_affine "
    "_fake_quantize_learnable_per_tensor_affine "
    "_fake_quantize_per_tensor_affine_cachemask_tensor_qparams _fft_c2c _fft_c2r _fft_r2c "
    "_foobar _foreach_abs _foreach_acos _foreach_add _foreach_addcdiv _foreach_addcmul "
    "_foreach_asin _foreach_atan _foreach_ceil _foreach_clamp_max _foreach_clamp_min "
    "_foreach_clone _foreach_cos _foreach_cosh _foreach_div _foreach_erf _foreach_erfc "
    "_foreach_exp _foreach_expm1 _foreach_floor _foreach_frac _foreach_lerp _foreach_lgamma "
    "_foreach_log _foreach_log10 _foreach_log1p _foreach_log2 _foreach_max _foreach_maximum "
    "_foreach_minimum _foreach_mm _foreach_mul _foreach_neg _foreach_norm _foreach_pow "
    "_foreach_powsum _foreach_reciprocal _foreach_round _foreach_rsqrt _foreach_sigmoid "
    "_foreach_sign _foreach_sin _foreach_sinh _foreach_sqrt _foreach_sub _foreach_tan "
    "_foreach_tanh _foreach_trunc _functional_assert_async _functional_assert_scalar "
    "_functional_sym_constrain_range _functional_sym_constrain_range_for_size _fused_rms_norm "
    "_fw_primal_copy _grid_sampler_2d_cpu_fallback _grouped_mm "
    "_has_compatible_shallow_copy_type _histogramdd_bin_edges _histogramdd_from_bin_cts "
    "_histogramdd_from_bin_tensors _indices_copy _int_mm _is_all_true _is_any_true "
    "_is_zerotensor _lazy_clone _linalg_det _linalg_eigh _linalg_slogdet _linalg_solve_ex "
    "_linalg_svd _log_softmax _log_softmax_backward_data _logcumsumexp _lu_with_info "
    "_make_dep_token _make_dual _make_dual_copy _make_per_channel_quantized_tensor "
    "_make_per_tensor_quantized_tensor _masked_scale _masked_softmax _mixed_dtypes_linear "
    "_mkldnn_reshape _mkldnn_transpose _mps_convolution _mps_convolution_transpose "
    "_native_batch_norm_legit_no_training _native_multi_head_attention _neg_view _neg_view_copy "
    "_nested_compute_contiguous_strides_offsets _nested_from_padded "
    "_nested_from_padded_and_nested_example _nested_from_padded_tensor _nested_get_jagged_dummy "
    "_nested_get_lengths _nested_get_max_seqlen _nested_get_min_seqlen _nested_get_offsets "
    "_nested_get_ragged_idx _nested_get_values _nested_get_values_copy _nested_tensor_from_mask "
    "_nested_tensor_from_mask_left_aligned _nested_tensor_from_tensor_list "
    "_nested_view_from_buffer _nested_view_from_buffer_copy _nested_view_from_jagged "
    "_nested_view_from_jagged_copy _nnpack_available _nnpack_spatial_convolution "
    "_pack_padded_sequence _pad_packed_sequence _philox_key_fold_in _philox_key_split "
    "_pin_memory _prelu_kernel _quantize_tensor _quantize_tensor_dual _remove_batch_dim "
    "_reshape_alias_copy _reshape_from_tensor _rowwise_prune _safe_softmax "
    "_saturate_weight_to_fp16 _scaled_addmm _scaled_grouped_mm _scaled_grouped_mm_v2 _scaled_mm "
    "_scaled_mm_v2 _segment_reduce _shape_as_tensor _sobol_engine_draw _softmax "
    "_softmax_backward_data _sparse_broadcast_to _sparse_broadcast_to_copy _sparse_csr_prod "
    "_sparse_csr_sum _sparse_log_softmax_backward_data _sparse_semi_structured_addmm "
    "_sparse_semi_structured_apply _sparse_semi_structured_apply_dense "
    "_sparse_semi_structured_linear _sparse_semi_structured_mm _sparse_semi_structured_tile "
    "_sparse_softmax_backward_data _sparse_sparse_matmul _sparse_sum _stack "
    "_standard_gamma_grad _sym_sqrt _test_autograd_multiple_dispatch "
    "_test_autograd_multiple_dispatch_view _test_autograd_multiple_dispatch_view_copy "
    "_test_check_tensor _test_functorch_fallback _test_parallel_materialize "
    "_test_serialization_subcmul _to_cpu _to_sparse_semi_structured _transform_bias_rescale_qkv "
    "_transformer_encoder_layer_fwd _trilinear _triton_multi_head_attention _unique _unique2 "
    "_unpack_dual _unsafe_index _unsafe_index_put _unsafe_masked_index "
    "_unsafe_masked_index_put_accumulate _use_cudnn_ctc_loss _use_cudnn_rnn_flatten_weight "
    "_use_miopen_ctc_loss _values_copy _weight_int4pack_mm _weight_int4pack_mm_for_cpu "
    "_weight_int4pack_mm_with_scales_and_zeros _weight_int8pack_mm _weight_norm "
    "_weight_norm_interface _wrapped_linear_prepack _wrapped_quantized_linear_prepacked abs "
    "absolute acos acosh adaptive_avg_pool1d adaptive_max_pool1d add addbmm addcdiv addcmul "
    "addmm addmv addr adjoint affine_grid_generator alias_copy all allclose amax amin aminmax "
    "angle any arange arccos arccosh arcsin arcsinh arctan arctan2 arctanh argmax argmin "
    "argsort argwhere as_strided as_strided_copy as_strided_scatter as_tensor asarray asin "
    "asinh atan atan2 atanh atleast_1d atleast_2d atleast_3d avg_pool1d baddbmm bartlett_window "
    "batch_norm_backward_elemt batch_norm_backward_reduce batch_norm_elemt batch_norm_stats "
    "bilinear binary_cross_entropy_with_logits bincount bitwise_and bitwise_left_shift "
    "bitwise_not bitwise_or bitwise_right_shift bitwise_xor blackman_window block_diag bmm "
    "broadcast_tensors broadcast_to bucketize can_cast cartesian_prod cat ccol_indices_copy "
    "cdist ceil celu chain_matmul channel_shuffle cholesky cholesky_inverse cholesky_solve "
    "choose_qparams_optimized chunk clamp clamp_max clamp_min clip clone col_indices_copy "
    "column_stack combinations complex concat concatenate conj conj_physical constant_pad_nd "
    "conv1d conv2d conv3d conv_tbc conv_transpose1d conv_transpose2d conv_transpose3d "
    "convolution copysign corrcoef cos cosh cosine_embedding_loss cosine_similarity "
    "count_nonzero cov cross crow_indices_copy ctc_loss cudnn_affine_grid_generator "
    "cudnn_convolution cudnn_convolution_add_relu cudnn_convolution_relu "
    "cudnn_convolution_transpose cudnn_grid_sampler cudnn_is_acceptable cummax cummin cumprod "
    "cumsum cumulative_trapezoid deg2rad dequantize det detach detach_copy diag diag_embed "
    "diagflat diagonal diagonal_copy diagonal_scatter diff digamma dist div divide dot dsplit "
    "dstack einsum embedding embedding_bag empty empty_like empty_permuted empty_quantized "
    "empty_strided eq equal erf erfc erfinv exp exp2 expand_copy expm1 eye "
    "fake_quantize_per_channel_affine fake_quantize_per_tensor_affine fbgemm_linear_int8_weight "
    "fbgemm_linear_int8_weight_fp32_activation fbgemm_linear_quantize_weight "
    "fbgemm_pack_gemm_matrix_fp16 fbgemm_pack_quantized_matrix fill fix flatten flip fliplr "
    "flipud float_power floor floor_divide fmax fmin fmod frac frexp frobenius_norm from_file "
    "from_numpy full full_like gather gcd ge geqrf ger get_device gradient greater "
    "greater_equal grid_sampler grid_sampler_2d grid_sampler_3d group_norm gru_cell gt "
    "hamming_window hann_window hardshrink hash_tensor heaviside hinge_embedding_loss histc "
    "histogram histogramdd hsplit hspmm hstack hypot i0 igamma igammac imag index_add "
    "index_copy index_fill index_put index_reduce index_select indices_copy inner int_repr "
    "inverse is_complex is_conj is_distributed is_floating_point is_grad_enabled is_inference "
    "is_neg is_nonzero is_same_size is_signed is_tensor is_vulkan_available isclose isfinite "
    "isin isinf isnan isneginf isposinf isreal istft kaiser_window kl_div kron kthvalue "
    "layer_norm lcm ldexp le lerp less less_equal lgamma linspace log log10 log1p log2 "
    "log_softmax logaddexp logaddexp2 logcumsumexp logdet logical_and logical_not logical_or "
    "logical_xor logit logspace logsumexp lstm_cell lt lu_solve lu_unpack margin_ranking_loss "
    "masked_fill masked_scatter masked_select matmul matrix_exp matrix_power max max_pool1d "
    "max_pool1d_with_indices max_pool2d max_pool3d maximum mean median meshgrid min minimum "
    "miopen_convolution miopen_convolution_add_relu miopen_convolution_relu "
    "miopen_convolution_transpose miopen_ctc_loss miopen_depthwise_convolution "
    "mkldnn_adaptive_avg_pool2d mkldnn_convolution mkldnn_linear_backward_weights "
    "mkldnn_max_pool2d mkldnn_max_pool3d mkldnn_rnn_layer mm mode moveaxis movedim msort mul "
    "multiply mv mvlgamma nan_to_num nanmean nanmedian nanquantile nansum narrow narrow_copy "
    "native_channel_shuffle native_group_norm native_layer_norm native_norm ne neg negative "
    "nextafter nonzero nonzero_static norm norm_except_dim not_equal nuclear_norm numel ones "
    "ones_like orgqr ormqr outer pairwise_distance pdist permute permute_copy pinverse "
    "pixel_shuffle pixel_unshuffle poisson_nll_loss polar polygamma positive pow prelu prod "
    "promote_types put q_per_channel_axis q_per_channel_scales q_per_channel_zero_points "
    "q_scale q_zero_point qr quantile quantize_per_channel quantize_per_tensor "
    "quantize_per_tensor_dynamic quantized_batch_norm quantized_gru_cell quantized_lstm_cell "
    "quantized_max_pool1d quantized_max_pool2d quantized_max_pool3d quantized_rnn_relu_cell "
    "quantized_rnn_tanh_cell rad2deg range ravel real reciprocal relu remainder renorm "
    "repeat_interleave reshape resolve_conj resolve_neg result_type rms_norm rnn_relu_cell "
    "rnn_tanh_cell roll rot90 round row_indices_copy row_stack rsqrt rsub scalar_tensor scatter "
    "scatter_add scatter_reduce searchsorted select select_copy select_scatter selu sgn sigmoid "
    "sign signbit sin sinc sinh slice_copy slice_inverse slice_scatter slogdet smm softmax sort "
    "sparse_bsc_tensor sparse_bsr_tensor sparse_compressed_tensor sparse_coo_tensor "
    "sparse_csc_tensor sparse_csr_tensor split split_copy split_with_sizes "
    "split_with_sizes_copy sqrt square squeeze squeeze_copy sspaddmm stack std std_mean stft "
    "sub subtract sum svd swapaxes swapdims sym_float sym_int sym_ite sym_max sym_min sym_not "
    "sym_sum t t_copy take take_along_dim tan tanh tensor tensor_split tensordot threshold tile "
    "topk trace transpose transpose_copy trapezoid trapz triangular_solve tril tril_indices "
    "triplet_margin_loss triu triu_indices true_divide trunc unbind unbind_copy unflatten "
    "unfold_copy unique_consecutive unsafe_chunk unsafe_split unsafe_split_with_sizes unsqueeze "
    "unsqueeze_copy values_copy vander var var_mean vdot view_as_complex view_as_complex_copy "
    "view_as_real view_as_real_copy view_copy vsplit vstack where xlogy zeros zeros_like ");
add("torch.", Function, {draws()},
    "_fused_dropout _nested_tensor_softmax_with_shape _sample_dirichlet _standard_gamma "
    "bernoulli binomial multinomial normal poisson rand rand_like randint randint_like randn "
    "randn_like randperm ");
add("torch.", Function, {draws(), writes({0, "out"})},
    "_cudnn_attention_forward_no_dropout_inplace ");
add("torch.", Function, {if_on({1, "dropout_p"}, draws()), writes({0, "self"})},
    "_fill_mem_eff_dropout_mask_ ");
add("torch.", Function, {if_on({1, "running_mean"}, writes({1, "running_mean"})), if_on({1, "running_mean"}, writes({2, "running_var"}))},
    "batch_norm_update_stats ");
add("torch.", Function, {if_on({1, "train"}, draws())},
    "_cudnn_init_dropout_state ");
add("torch.", Function, {if_on({10, "train"}, draws())},
    "miopen_rnn ");
add("torch.", Function, {if_on({12, "train"}, draws())},
    "_cudnn_rnn ");
add("torch.", Function, {if_on({2, "train"}, draws())},
    "alpha_dropout dropout feature_alpha_dropout feature_dropout native_dropout ");
add("torch.", Function, {if_on({2, "train"}, draws()), writes({0, "self"})},
    "alpha_dropout_ dropout_ feature_alpha_dropout_ feature_dropout_ ");
add("torch.", Function, {if_on({3, "dropout_p"}, draws())},
    "_scaled_dot_product_flash_attention_for_cpu _triton_scaled_dot_attention ");
add("torch.", Function, {if_on({3, "dropout_p"}, draws()), if_on({6, "dropout_p"}, draws())},
    "_scaled_dot_product_flash_attention ");
add("torch.", Function, {if_on({3, "running_mean"}, writes({3, "running_mean"})), if_on({3, "running_mean"}, writes({4, "running_var"}))},
    "batch_norm_gather_stats batch_norm_gather_stats_with_counts ");
add("torch.", Function, {if_on({3, "training"}, draws())},
    "rrelu ");
add("torch.", Function, {if_on({3, "training"}, draws()), writes({0, "self"})},
    "rrelu_ ");
add("torch.", Function, {if_on({4, "dropout_p"}, draws())},
    "_fused_sdp_choice _scaled_dot_product_attention_math "
    "_scaled_dot_product_attention_math_for_mps ");
add("torch.", Function, {if_on({5, "dropout_p"}, draws())},
    "_scaled_dot_product_cudnn_attention _scaled_dot_product_efficient_attention ");
add("torch.", Function, {if_on({5, "training"}, writes({3, "running_mean"})), if_on({5, "training"}, writes({4, "running_var"}))},
    "_batch_norm_impl_index batch_norm cudnn_batch_norm miopen_batch_norm native_batch_norm ");
add("torch.", Function, {if_on({5, "use_input_stats"}, writes({3, "running_mean"})), if_on({5, "use_input_stats"}, writes({4, "running_var"}))},
    "instance_norm ");
add("torch.", Function, {if_on({6, "train"}, draws())},
    "_lstm_mps ");
add("torch.", Function, {if_on({6, "train"}, draws()), if_on({7, "train"}, draws())},
    "gru lstm rnn_relu rnn_tanh ");
add("torch.", Function, {if_on({8, "dropout_p"}, draws()), writes({0, "out"})},
    "_flash_attention_forward_no_dropout_inplace ");
add("torch.", Function, {other()},
    "_assert_async _assert_scalar _assert_tensor_metadata _cufft_clear_plan_cache "
    "_cufft_set_plan_cache_max_size _linalg_check_errors _print _propagate_xla_data "
    "_validate_compressed_sparse_indices _validate_sparse_bsc_tensor_args "
    "_validate_sparse_bsr_tensor_args _validate_sparse_compressed_tensor_args "
    "_validate_sparse_coo_tensor_args _validate_sparse_csc_tensor_args "
    "_validate_sparse_csr_tensor_args sym_constrain_range sym_constrain_range_for_size ");
add("torch.", Function, {writes({0, "self"})},
    "_add_relu_ _foreach_abs_ _foreach_acos_ _foreach_add_ _foreach_addcdiv_ _foreach_addcmul_ "
    "_foreach_asin_ _foreach_atan_ _foreach_ceil_ _foreach_clamp_max_ _foreach_clamp_min_ "
    "_foreach_copy_ _foreach_cos_ _foreach_cosh_ _foreach_div_ _foreach_erf_ _foreach_erfc_ "
    "_foreach_exp_ _foreach_expm1_ _foreach_floor_ _foreach_frac_ _foreach_lerp_ "
    "_foreach_lgamma_ _foreach_log10_ _foreach_log1p_ _foreach_log2_ _foreach_log_ "
    "_foreach_maximum_ _foreach_minimum_ _foreach_mul_ _foreach_neg_ _foreach_pow_ "
    "_foreach_reciprocal_ _foreach_round_ _foreach_rsqrt_ _foreach_sigmoid_ _foreach_sign_ "
    "_foreach_sin_ _foreach_sinh_ _foreach_sqrt_ _foreach_sub_ _foreach_tan_ _foreach_tanh_ "
    "_foreach_trunc_ _foreach_zero_ _index_put_impl_ _mkldnn_transpose_ _philox_normal_ "
    "_philox_randint_ _philox_uniform_ _resize_output_ _scaled_addmm_ _sobol_engine_ff_ "
    "_sobol_engine_initialize_state_ _sobol_engine_scramble_ abs_ acos_ acosh_ addmv_ arccos_ "
    "arccosh_ arcsin_ arcsinh_ arctan_ arctanh_ as_strided_ asin_ asinh_ atan_ atanh_ ceil_ "
    "celu_ clamp_ clamp_max_ clamp_min_ clip_ conj_physical_ cos_ cosh_ deg2rad_ detach_ "
    "embedding_renorm_ erf_ erfc_ exp2_ exp_ expm1_ fill_ fix_ floor_ frac_ gcd_ i0_ index_put_ "
    "lcm_ ldexp_ log10_ log1p_ log2_ log_ logit_ nan_to_num_ neg_ negative_ rad2deg_ "
    "reciprocal_ relu_ resize_as_ resize_as_sparse_ round_ rsqrt_ selu_ sigmoid_ sin_ sinc_ "
    "sinh_ sqrt_ square_ tan_ tanh_ threshold_ trunc_ xlogy_ zero_ ");
add("torch.", Function, {writes({0, "self"}), writes({1, "found_inf"})},
    "_amp_foreach_non_finite_check_and_unscale_ ");
add("torch.", Function, {writes({0, "self"}), writes({1, "grads"}), writes({2, "exp_avgs"}), writes({3, "exp_avg_sqs"}), writes({4, "max_exp_avg_sqs"})},
    "_fused_adam_ _fused_adamw_ ");
add("torch.", Function, {writes({0, "self"}), writes({1, "grads"}), writes({2, "momentum_buffer_list"})},
    "_fused_sgd_ ");
add("torch.", Function, {writes({0, "self"}), writes({1, "grads"}), writes({2, "state_sums"}), writes({3, "state_steps"})},
    "_fused_adagrad_ ");
add("torch.", Function, {writes({0, "self"}), writes({1, "growth_tracker"})},
    "_amp_update_scale_ ");
add("torch.", Function, {writes({1, "values"}), writes({2, "indices"})},
    "_cummax_helper _cummin_helper ");
add("torch.", Function, {writes({3, "output"})},
    "fbgemm_linear_fp16_weight fbgemm_linear_fp16_weight_fp32_activation ");
add("torch.", Function, {writes({3, "running_mean"}), writes({4, "running_var"})},
    "_native_batch_norm_legit ");
add("torch.", Function, {writes({3, "running_min"}), writes({4, "running_max"}), writes({5, "scale"}), writes({6, "zero_point"})},
    "_fused_moving_avg_obs_fq_helper fused_moving_avg_obs_fake_quant ");
add("torch.Tensor.", Function, {},
    "__abs__ __add__ __and__ __contains__ __eq__ __floordiv__ __ge__ __getitem__ __gt__ "
    "__invert__ __le__ __len__ __lshift__ __lt__ __matmul__ __mod__ __mul__ __ne__ __neg__ "
    "__or__ __pos__ __pow__ __radd__ __rand__ __rfloordiv__ __rlshift__ __rmatmul__ __rmod__ "
    "__rmul__ __ror__ __rpow__ __rrshift__ __rshift__ __rsub__ __rtruediv__ __rxor__ __sub__ "
    "__truediv__ __xor__ _addmm_activation _autocast_to_full_precision "
    "_autocast_to_reduced_precision _conj _conj_physical _dimI _dimV _indices _is_all_true "
    "_is_any_true _is_zerotensor _lazy_clone _neg_view _nested_tensor_size "
    "_nested_tensor_storage_offsets _nested_tensor_strides _nnz _sparse_mask_projection "
    "_to_dense _to_sparse _to_sparse_bsc _to_sparse_bsr _to_sparse_csc _to_sparse_csr _values "
    "abs absolute acos acosh add addbmm addcdiv addcmul addmm addmv addr adjoint all allclose "
    "amax amin aminmax angle any arccos arccosh arcsin arcsinh arctan arctan2 arctanh argmax "
    "argmin argsort argwhere as_strided as_strided_scatter asin asinh atan atan2 atanh baddbmm "
    "bfloat16 bincount bitwise_and bitwise_left_shift bitwise_not bitwise_or "
    "bitwise_right_shift bitwise_xor bmm bool broadcast_to byte ccol_indices cdouble ceil "
    "cfloat chalf char cholesky cholesky_inverse cholesky_solve chunk clamp clamp_max clamp_min "
    "clip clone coalesce col_indices conj conj_physical contiguous copysign corrcoef cos cosh "
    "count_nonzero cov cpu cross crow_indices cuda cummax cummin cumprod cumsum deg2rad "
    "dense_dim dequantize det detach diag diag_embed diagflat diagonal diagonal_scatter diff "
    "digamma dim dist div divide dot double dsplit element_size eq equal erf erfc erfinv exp "
    "exp2 expand expand_as expm1 fix flatten flip fliplr flipud float float_power floor "
    "floor_divide fmax fmin fmod frac frexp gather gcd ge geqrf ger get_device greater "
    "greater_equal gt half hardshrink hash_tensor heaviside histc histogram hsplit hypot i0 "
    "igamma igammac index index_add index_copy index_fill index_put index_reduce index_select "
    "indices inner int int_repr inverse is_coalesced is_complex is_conj is_contiguous "
    "is_distributed is_floating_point is_inference is_neg is_nonzero is_pinned is_same_size "
    "is_set_to is_signed isclose isfinite isinf isnan isneginf isposinf isreal istft item kron "
    "kthvalue lcm ldexp le lerp less less_equal lgamma log log10 log1p log2 log_softmax "
    "logaddexp logaddexp2 logcumsumexp logdet logical_and logical_not logical_or logical_xor "
    "logit logsumexp long lt lu_solve masked_fill masked_scatter masked_select matmul "
    "matrix_exp matrix_power max maximum mean median min minimum mm mode moveaxis movedim msort "
    "mul multiply mv mvlgamma nan_to_num nanmean nanmedian nanquantile nansum narrow "
    "narrow_copy ndimension ne neg negative nelement new_empty new_empty_strided new_full "
    "new_ones new_tensor new_zeros nextafter nonzero nonzero_static norm not_equal numel numpy "
    "orgqr ormqr outer permute pin_memory pinverse polygamma positive pow prelu prod put "
    "q_per_channel_axis q_per_channel_scales q_per_channel_zero_points q_scale q_zero_point qr "
    "qscheme quantile rad2deg ravel reciprocal relu remainder renorm repeat repeat_interleave "
    "reshape reshape_as resize resize_as resolve_conj resolve_neg roll rot90 round row_indices "
    "rsqrt scatter scatter_add scatter_reduce select select_scatter sgn short sigmoid sign "
    "signbit sin sinc sinh size slice_inverse slice_scatter slogdet smm softmax sort sparse_dim "
    "sparse_mask split split_with_sizes sqrt square squeeze sspaddmm std stft storage_offset "
    "stride sub subtract sum sum_to_size svd swapaxes swapdims t take take_along_dim tan tanh "
    "tensor_split tile to to_dense to_mkldnn to_padded_tensor to_sparse to_sparse_bsc "
    "to_sparse_bsr to_sparse_csc to_sparse_csr tolist topk trace transpose triangular_solve "
    "tril triu true_divide trunc type type_as unbind unflatten unfold unique_consecutive "
    "unsafe_chunk unsafe_split unsafe_split_with_sizes unsqueeze values var vdot view view_as "
    "vsplit where xlogy ");
add("torch.Tensor.", Function, {draws()},
    "bernoulli multinomial ");
add("torch.Tensor.", Function, {draws(), writes({0, "self"})},
    "bernoulli_ cauchy_ exponential_ geometric_ log_normal_ normal_ random_ uniform_ ");
add("torch.Tensor.", Function, {other()},
    "backward ");
add("torch.Tensor.", Function, {writes({0, "self"})},
    "__iadd__ __iand__ __ifloordiv__ __ilshift__ __imatmul__ __imod__ __imul__ __ior__ __ipow__ "
    "__irshift__ __isub__ __itruediv__ __ixor__ __setitem__ _coalesced_ _philox_normal_ "
    "_philox_randint_ _philox_uniform_ abs_ absolute_ acos_ acosh_ add_ addbmm_ addcdiv_ "
    "addcmul_ addmm_ addmv_ addr_ arccos_ arccosh_ arcsin_ arcsinh_ arctan2_ arctan_ arctanh_ "
    "as_strided_ asin_ asinh_ atan2_ atan_ atanh_ baddbmm_ bitwise_and_ bitwise_left_shift_ "
    "bitwise_not_ bitwise_or_ bitwise_right_shift_ bitwise_xor_ ceil_ clamp_ clamp_max_ "
    "clamp_min_ clip_ conj_physical_ copy_ copysign_ cos_ cosh_ cumprod_ cumsum_ deg2rad_ "
    "detach_ digamma_ div_ divide_ eq_ erf_ erfc_ erfinv_ exp2_ exp_ expm1_ fill_ "
    "fill_diagonal_ fix_ float_power_ floor_ floor_divide_ fmod_ frac_ gcd_ ge_ greater_ "
    "greater_equal_ gt_ heaviside_ hypot_ i0_ igamma_ igammac_ index_add_ index_copy_ "
    "index_fill_ index_put_ index_reduce_ lcm_ ldexp_ le_ lerp_ less_ less_equal_ lgamma_ "
    "log10_ log1p_ log2_ log_ logical_and_ logical_not_ logical_or_ logical_xor_ logit_ lt_ "
    "masked_fill_ masked_scatter_ mul_ multiply_ mvlgamma_ nan_to_num_ ne_ neg_ negative_ "
    "nextafter_ not_equal_ polygamma_ pow_ put_ rad2deg_ reciprocal_ record_stream relu_ "
    "remainder_ renorm_ requires_grad_ resize_ resize_as_ resize_as_sparse_ retain_grad round_ "
    "rsqrt_ scatter_ scatter_add_ scatter_reduce_ set_ sgn_ sigmoid_ sign_ sin_ sinc_ sinh_ "
    "sparse_resize_ sparse_resize_and_clear_ sqrt_ square_ squeeze_ sub_ subtract_ swapaxes_ "
    "swapdims_ t_ tan_ tanh_ transpose_ tril_ triu_ true_divide_ trunc_ unsqueeze_ xlogy_ zero_ ");
add("torch._C._fft.", Function, {},
    "fft_fft fft_fft2 fft_fftfreq fft_fftn fft_fftshift fft_hfft fft_hfft2 fft_hfftn fft_ifft "
    "fft_ifft2 fft_ifftn fft_ifftshift fft_ihfft fft_ihfft2 fft_ihfftn fft_irfft fft_irfft2 "
    "fft_irfftn fft_rfft fft_rfft2 fft_rfftfreq fft_rfftn ");
add("torch._C._linalg.", Function, {},
    "_linalg_eigvals linalg__powsum linalg_cholesky linalg_cholesky_ex linalg_cond linalg_cross "
    "linalg_det linalg_diagonal linalg_eig linalg_eigh linalg_eigvals linalg_eigvalsh "
    "linalg_householder_product linalg_inv linalg_inv_ex linalg_ldl_factor linalg_ldl_factor_ex "
    "linalg_ldl_solve linalg_lstsq linalg_lu linalg_lu_factor linalg_lu_factor_ex "
    "linalg_lu_solve linalg_matmul linalg_matrix_exp linalg_matrix_norm linalg_matrix_power "
    "linalg_matrix_rank linalg_matrix_sqrth linalg_multi_dot linalg_norm linalg_pinv "
    "linalg_polar linalg_qr linalg_slogdet linalg_solve linalg_solve_ex linalg_solve_triangular "
    "linalg_svd linalg_svdvals linalg_tensorinv linalg_tensorsolve linalg_vander linalg_vecdot "
    "linalg_vector_norm ");
add("torch._C._nn.", Function, {},
    "_conv_depthwise2d _pad_circular _pad_enum _test_ambiguous_defaults "
    "_test_optional_filled_intlist _test_optional_floatlist _test_optional_intlist "
    "_test_string_default _test_warn_in_autograd _upsample_bicubic2d_aa _upsample_bilinear2d_aa "
    "_upsample_inter_area2d _upsample_lanczos2d_aa _upsample_nearest_exact1d "
    "_upsample_nearest_exact2d _upsample_nearest_exact3d adaptive_avg_pool2d "
    "adaptive_avg_pool3d adaptive_max_pool2d adaptive_max_pool3d avg_pool2d avg_pool3d "
    "binary_cross_entropy col2im conv_depthwise3d cross_entropy_loss elu flatten_dense_tensors "
    "fractional_max_pool2d fractional_max_pool3d gelu glu hardsigmoid hardswish hardtanh "
    "huber_loss im2col l1_loss leaky_relu linear log_sigmoid max_pool2d_with_indices "
    "max_pool3d_with_indices max_unpool2d max_unpool3d mish mkldnn_linear "
    "mkldnn_reorder_conv2d_weight mkldnn_reorder_conv3d_weight mse_loss multi_margin_loss "
    "multilabel_margin_loss nll_loss nll_loss2d nll_loss_nd one_hot pad pad_sequence "
    "reflection_pad1d reflection_pad2d reflection_pad3d relu6 replication_pad1d "
    "replication_pad2d replication_pad3d silu slow_conv3d slow_conv_dilated2d "
    "slow_conv_dilated3d slow_conv_transpose2d slow_conv_transpose3d smooth_l1_loss "
    "soft_margin_loss softplus softshrink thnn_conv2d unflatten_dense_tensors "
    "upsample_bicubic2d upsample_bilinear2d upsample_linear1d upsample_nearest1d "
    "upsample_nearest2d upsample_nearest3d upsample_trilinear3d ");
add("torch._C._nn.", Function, {if_on({4, "dropout_p"}, draws())},
    "scaled_dot_product_attention ");
add("torch._C._nn.", Function, {if_on({4, "training"}, draws()), writes({0, "self"}), writes({1, "noise"})},
    "rrelu_with_noise_ ");
add("torch._C._nn.", Function, {if_on({4, "training"}, draws()), writes({1, "noise"})},
    "rrelu_with_noise ");
add("torch._C._nn.", Function, {writes({0, "self"})},
    "elu_ gelu_ hardsigmoid_ hardswish_ hardtanh_ leaky_relu_ mish_ relu6_ silu_ ");
add("torch._C._special.", Function, {},
    "special_airy_ai special_bessel_j0 special_bessel_j1 special_bessel_y0 special_bessel_y1 "
    "special_chebyshev_polynomial_t special_chebyshev_polynomial_u "
    "special_chebyshev_polynomial_v special_chebyshev_polynomial_w special_digamma special_entr "
    "special_erf special_erfc special_erfcx special_erfinv special_exp2 special_expit "
    "special_expm1 special_gammainc special_gammaincc special_gammaln "
    "special_hermite_polynomial_h special_hermite_polynomial_he special_i0 special_i0e "
    "special_i1 special_i1e special_laguerre_polynomial_l special_legendre_polynomial_p "
    "special_log1p special_log_ndtr special_log_softmax special_logit special_logsumexp "
    "special_modified_bessel_i0 special_modified_bessel_i1 special_modified_bessel_k0 "
    "special_modified_bessel_k1 special_multigammaln special_ndtr special_ndtri "
    "special_polygamma special_psi special_round special_scaled_modified_bessel_k0 "
    "special_scaled_modified_bessel_k1 special_shifted_chebyshev_polynomial_t "
    "special_shifted_chebyshev_polynomial_u special_shifted_chebyshev_polynomial_v "
    "special_shifted_chebyshev_polynomial_w special_sinc special_softmax "
    "special_spherical_bessel_j0 special_xlog1py special_xlogy special_zeta ");
add("torch.functional.", Function, {},
    "atleast_1d atleast_2d atleast_3d block_diag broadcast_shapes broadcast_tensors "
    "cartesian_prod cdist einsum lu meshgrid split stft unique unique_consecutive unravel_index ");
add("torch.functional.", Function, {writes({-1, "out"})},
    "chain_matmul ");
add("torch.functional.", Function, {writes({3, "out"})},
    "tensordot ");
add("torch.functional.", Function, {writes({4, "out"})},
    "norm ");
add("torch.nn.functional.", Function, {},
    "adaptive_avg_pool2d adaptive_avg_pool3d adaptive_max_pool1d "
    "adaptive_max_pool1d_with_indices adaptive_max_pool2d adaptive_max_pool2d_with_indices "
    "adaptive_max_pool3d adaptive_max_pool3d_with_indices affine_grid binary_cross_entropy "
    "binary_cross_entropy_with_logits cosine_embedding_loss cross_entropy ctc_loss fold "
    "gaussian_nll_loss glu grid_sample group_norm grouped_mm hinge_embedding_loss huber_loss "
    "interpolate kl_div l1_loss layer_norm linear_cross_entropy local_response_norm log_softmax "
    "lp_pool1d lp_pool2d lp_pool3d margin_ranking_loss max_pool1d max_pool1d_with_indices "
    "max_pool2d max_pool2d_with_indices max_pool3d max_pool3d_with_indices max_unpool1d "
    "max_unpool2d max_unpool3d mse_loss multi_margin_loss multilabel_margin_loss "
    "multilabel_soft_margin_loss nll_loss pad poisson_nll_loss quantize_tensor "
    "quantize_tensor_dual rms_norm scaled_addmm scaled_grouped_mm scaled_mm sigmoid "
    "smooth_l1_loss soft_margin_loss softmax softmin softsign tanh tanhshrink "
    "triplet_margin_loss triplet_margin_with_distance_loss unfold upsample upsample_bilinear "
    "upsample_nearest ");
add("torch.nn.functional.", Function, {draws()},
    "fractional_max_pool2d fractional_max_pool2d_with_indices fractional_max_pool3d "
    "fractional_max_pool3d_with_indices gumbel_softmax ");
add("torch.nn.functional.", Function, {if_on({1, "inplace"}, writes({0, "input"}))},
    "hardsigmoid hardswish mish relu relu6 selu silu ");
add("torch.nn.functional.", Function, {if_on({2, "inplace"}, writes({0, "input"}))},
    "celu elu leaky_relu ");
add("torch.nn.functional.", Function, {if_on({2, "training"}, draws()), if_on({3, "inplace"}, writes({0, "input"}))},
    "alpha_dropout feature_alpha_dropout ");
add("torch.nn.functional.", Function, {if_on({3, "inplace"}, writes({0, "input"}))},
    "_threshold hardtanh ");
add("torch.nn.functional.", Function, {if_on({3, "inplace"}, writes({0, "input"})), unless_off({2, "training"}, draws())},
    "dropout dropout1d dropout2d dropout3d ");
add("torch.nn.functional.", Function, {if_on({3, "max_norm"}, writes({1, "weight"}))},
    "embedding embedding_bag ");
add("torch.nn.functional.", Function, {if_on({3, "training"}, draws()), if_on({4, "inplace"}, writes({0, "input"}))},
    "rrelu ");
add("torch.nn.functional.", Function, {if_on({5, "training"}, writes({1, "running_mean"})), if_on({5, "training"}, writes({2, "running_var"}))},
    "batch_norm ");
add("torch.nn.functional.", Function, {unless_off({10, "dropout_p"}, draws())},
    "multi_head_attention_forward ");
add("torch.nn.functional.", Function, {unless_off({5, "use_input_stats"}, writes({1, "running_mean"})), unless_off({5, "use_input_stats"}, writes({2, "running_var"}))},
    "instance_norm ");
add("torch.nn.functional.", Function, {writes({4, "out"})},
    "normalize ");
add("torch.ops.aten.", Function, {},
    "Bool Complex ComplexImplicit Float FloatImplicit Generator Int IntImplicit ScalarImplicit "
    "Size __and__ __contains__ __derive_index __getitem__ __interpolate __is__ __isnot__ "
    "__not__ __or__ __range_length __round_to_zero_floordiv __upsample __upsample_bilinear "
    "__upsample_nearest __xor__ _add_batch_dim _autocast_to_full_precision "
    "_autocast_to_reduced_precision _batch_norm_impl_index_backward "
    "_batch_norm_with_update_functional _cast_Byte _cast_Char _cast_Double _cast_Float "
    "_cast_Half _cast_Int _cast_Long _cast_Short _choose_qparams_per_tensor _conj "
    "_convert_weight_to_int4pack _convert_weight_to_int4pack_for_cpu "
    "_convolution_double_backward _convolution_mode _cslt_compress _cslt_sparse_mm "
    "_cslt_sparse_mm_search _cufft_get_plan_cache_max_size _cufft_get_plan_cache_size "
    "_debug_has_internal_overlap _dimI _dimV _dim_arange _dyn_quant_matmul_4bit "
    "_dyn_quant_pack_4bit_weight _efficient_attention_backward _embedding_bag_backward "
    "_embedding_bag_sparse_backward _fake_quantize_learnable_per_channel_affine_backward "
    "_fake_quantize_learnable_per_tensor_affine_backward _flash_attention_backward _foreach_mm "
    "_functional_assert_async _functional_assert_scalar _functional_sym_constrain_range "
    "_functional_sym_constrain_range_for_size _fused_moving_avg_obs_fq_helper_functional "
    "_fused_rms_norm _fused_rms_norm_backward _fw_primal _gather_sparse_backward "
    "_get_cpu_capability _get_tracing_state _grad_sum_to_size "
    "_grid_sampler_2d_cpu_fallback_backward _has_compatible_shallow_copy_type "
    "_has_same_storage_numel _indices _infer_size _is_all_true _is_any_true _is_tracing "
    "_is_zerotensor _jagged_to_padded_dense_forward _lazy_clone _linalg_eigvals _list_to_tensor "
    "_local_scalar_dense _lu_with_info _make_dep_token _make_dual _mixed_dtypes_linear "
    "_native_batch_norm_legit_functional _ncf_unsqueeze _ncf_view _neg_view "
    "_nested_compute_contiguous_strides_offsets _nested_from_padded_tensor "
    "_nested_get_jagged_dummy _nested_get_lengths _nested_get_max_seqlen _nested_get_min_seqlen "
    "_nested_get_offsets _nested_get_ragged_idx _nested_get_values _nested_select_backward "
    "_nested_sum_backward _nested_tensor_from_mask_left_aligned _nested_view_from_buffer "
    "_nested_view_from_jagged _nnpack_available _nnz _no_grad_embedding_renorm_ "
    "_pack_padded_sequence_backward _pack_sequence _pad_circular _pad_enum _pad_packed_sequence "
    "_padded_dense_to_jagged_forward _philox_key_fold_in _philox_key_split _prelu_kernel "
    "_prelu_kernel_backward _quantize_tensor _quantize_tensor_dual _remove_batch_dim "
    "_reshape_alias _reshape_copy _reshape_from_tensor _rowwise_prune _safe_softmax "
    "_saturate_weight_to_fp16 _scaled_dot_product_flash_attention_backward "
    "_scaled_dot_product_flash_attention_for_cpu_backward "
    "_scaled_dot_product_fused_attention_overrideable_backward _scaled_grouped_mm "
    "_shape_as_tensor _size_if_not_equal _sobol_engine_draw _sparse_broadcast_to "
    "_sparse_bsc_tensor_unsafe _sparse_bsr_tensor_unsafe _sparse_compressed_tensor_unsafe "
    "_sparse_compressed_tensor_with_dims _sparse_coo_tensor_unsafe _sparse_csc_tensor_unsafe "
    "_sparse_csr_tensor_unsafe _sparse_mm _sparse_mm_reduce_impl "
    "_sparse_mm_reduce_impl_backward _sparse_semi_structured_addmm "
    "_sparse_semi_structured_apply _sparse_semi_structured_apply_dense "
    "_sparse_semi_structured_linear _sparse_semi_structured_mm _sparse_semi_structured_tile "
    "_spsolve _tensor_to_list _test_ambiguous_defaults _test_autograd_multiple_dispatch_view "
    "_test_check_tensor _test_parallel_materialize _test_serialization_subcmul "
    "_test_string_default _thnn_differentiable_gru_cell_backward "
    "_thnn_differentiable_lstm_cell_backward _thnn_fused_lstm_cell_backward _to_cpu "
    "_to_sparse_semi_structured _unpack_dual _unsafe_index _unsafe_index_put "
    "_unsafe_masked_index _unsafe_masked_index_put_accumulate _unwrap_optional "
    "_use_cudnn_ctc_loss _use_cudnn_rnn_flatten_weight _use_miopen_ctc_loss _values _version "
    "_weight_int4pack_mm _weight_int4pack_mm_for_cpu _weight_int4pack_mm_with_scales_and_zeros "
    "_weight_int8pack_mm _weight_norm _weight_norm_differentiable_backward "
    "_wrapped_linear_prepack _wrapped_quantized_linear_prepacked adaptive_max_pool1d adjoint "
    "affine_grid_generator_backward alias allclose argwhere as_strided as_tensor atleast_1d "
    "atleast_2d atleast_3d batch_norm_backward bilinear bin broadcast_shapes broadcast_tensors "
    "broadcast_to can_cast capitalize cartesian_prod ccol_indices cdist center chalf "
    "choose_qparams_optimized chr chunk coalesce col_indices combinations confirmed_by_owner "
    "conj contiguous conv1d conv2d conv3d conv_tbc_backward conv_transpose1d conv_transpose2d "
    "conv_transpose3d corrcoef cosine_embedding_loss cosine_similarity count cov cpu "
    "cross_entropy_loss crow_indices ctc_loss cuda cudnn_is_acceptable cummaxmin_backward "
    "cumprod_backward cumulative_trapezoid data degrees dense_dim det detach device diagflat "
    "diagonal dict dim divmod dsplit einsum element_size embedding_backward embedding_bag "
    "embedding_sparse_backward endswith equal expand expand_as expandtabs fabs factorial "
    "fake_quantize_per_channel_affine fake_quantize_per_channel_affine_cachemask_backward "
    "fake_quantize_per_tensor_affine fake_quantize_per_tensor_affine_cachemask_backward "
    "fbgemm_linear_int8_weight fbgemm_linear_int8_weight_fp32_activation "
    "fbgemm_linear_quantize_weight fbgemm_pack_gemm_matrix_fp16 fbgemm_pack_quantized_matrix "
    "fft_fftshift fft_ifftshift find flatten flatten_dense_tensors fliplr flipud floordiv "
    "format gamma gather_backward get get_autocast_dtype get_device get_gradients gradient "
    "grid_sampler group_norm gru_cell has_torch_function hash hex hinge_embedding_loss "
    "histogramdd hsplit imag index_select_backward indices "
    "infinitely_differentiable_gelu_backward initial_seed is_autocast_cpu_enabled "
    "is_autocast_enabled is_coalesced is_complex is_conj is_contiguous is_distributed "
    "is_floating_point is_grad_enabled is_inference is_leaf is_neg is_non_overlapping_and_dense "
    "is_nonzero is_owner is_pinned is_same_size is_scripting is_set_to is_signed "
    "is_strides_like_format is_vulkan_available isalnum isalpha isclose isdecimal isdigit "
    "isfinite isidentifier islower isnumeric isprintable isreal isspace istft istitle isupper "
    "item items join keys kl_div l1_loss layer_norm len lift_fresh linalg__powsum "
    "linalg_diagonal linalg_vander list ljust local_value logdet lower lstm_cell lstrip mH mT "
    "margin_ranking_loss masked_scatter_backward masked_select_backward mathremainder matrix_H "
    "matrix_exp matrix_exp_backward max_pool1d max_pool1d_with_indices max_pool2d max_pool3d "
    "meshgrid miopen_convolution_add_relu miopen_convolution_relu mish_backward modf moveaxis "
    "movedim narrow native_channel_shuffle nested_to_padded_tensor nll_loss_nd nonzero_numpy "
    "norm_except_dim numel numpy_T oct one_hot ord output_nr owner owner_name pad pad_sequence "
    "pairwise_distance partition pdist percentFormat permute pin_memory pinverse "
    "poisson_nll_loss positive prelu promote_types q_per_channel_axis q_scale q_zero_point "
    "qscheme quantized_gru quantized_gru_cell quantized_lstm quantized_lstm_cell "
    "quantized_rnn_relu_cell quantized_rnn_tanh_cell radians ravel real relu6 replace reshape "
    "reshape_as resolve_conj resolve_neg result_type retains_grad rfind rindex rjust rms_norm "
    "rnn_relu_cell rnn_tanh_cell row_indices rpartition rsplit rstrip select selu size slice "
    "slice_inverse smm sorted sparse_bsc_tensor sparse_bsr_tensor sparse_compressed_tensor "
    "sparse_csc_tensor sparse_csr_tensor sparse_dim special_log_softmax special_softmax split "
    "split_with_sizes splitlines squeeze startswith stft storage_offset str stride strip "
    "sum_to_size swapaxes swapcase swapdims sym_is_contiguous sym_numel sym_size "
    "sym_storage_offset sym_stride t tensor tensor_split tile title to to_dense "
    "to_dense_backward to_here to_mkldnn_backward to_sparse to_sparse_bsc to_sparse_bsr "
    "to_sparse_csc to_sparse_csr trace_backward transpose trapezoid trapz triplet_margin_loss "
    "type_as unbind unflatten unflatten_dense_tensors unfold unsafe_chunk unsqueeze upper "
    "value_selecting_reduction_backward values vander view view_as view_as_complex view_as_real "
    "vsplit zfill ");
add("torch.ops.aten.", Function, {draws()},
    "_nested_tensor_softmax_with_shape normal_functional ");
add("torch.ops.aten.", Function, {draws(), if_on({-1, "out"}, writes({-1, "out"}))},
    "_sample_dirichlet _standard_gamma bernoulli binomial cauchy exponential geometric "
    "log_normal multinomial normal poisson rand rand_like randint randint_like randn randn_like "
    "random randperm uniform ");
add("torch.ops.aten.", Function, {draws(), if_on({-1, "out0"}, writes({-1, "out0"})), if_on({-1, "out1"}, writes({-1, "out1"}))},
    "_fused_dropout ");
add("torch.ops.aten.", Function, {draws(), writes({0, "out"})},
    "_cudnn_attention_forward_no_dropout_inplace ");
add("torch.ops.aten.", Function, {draws(), writes({0, "self"})},
    "bernoulli_ cauchy_ exponential_ geometric_ log_normal_ normal_ random_ uniform_ ");
add("torch.ops.aten.", Function, {if_on({-1, "H"}, writes({-1, "H"})), if_on({-1, "U"}, writes({-1, "U"}))},
    "linalg_polar ");
add("torch.ops.aten.", Function, {if_on({-1, "L"}, writes({-1, "L"})), if_on({-1, "P"}, writes({-1, "P"})), if_on({-1, "U"}, writes({-1, "U"}))},
    "linalg_lu lu_unpack ");
add("torch.ops.aten.", Function, {if_on({-1, "L"}, writes({-1, "L"})), if_on({-1, "info"}, writes({-1, "info"}))},
    "linalg_cholesky_ex ");
add("torch.ops.aten.", Function, {if_on({-1, "LD"}, writes({-1, "LD"})), if_on({-1, "info"}, writes({-1, "info"})), if_on({-1, "pivots"}, writes({-1, "pivots"}))},
    "linalg_ldl_factor_ex ");
add("torch.ops.aten.", Function, {if_on({-1, "LD"}, writes({-1, "LD"})), if_on({-1, "pivots"}, writes({-1, "pivots"}))},
    "linalg_ldl_factor ");
add("torch.ops.aten.", Function, {if_on({-1, "LU"}, writes({-1, "LU"})), if_on({-1, "info"}, writes({-1, "info"})), if_on({-1, "pivots"}, writes({-1, "pivots"}))},
    "linalg_lu_factor_ex ");
add("torch.ops.aten.", Function, {if_on({-1, "LU"}, writes({-1, "LU"})), if_on({-1, "info"}, writes({-1, "info"})), if_on({-1, "pivots"}, writes({-1, "pivots"})), if_on({-1, "result"}, writes({-1, "result"}))},
    "_linalg_solve_ex ");
add("torch.ops.aten.", Function, {if_on({-1, "LU"}, writes({-1, "LU"})), if_on({-1, "logabsdet"}, writes({-1, "logabsdet"})), if_on({-1, "pivots"}, writes({-1, "pivots"})), if_on({-1, "sign"}, writes({-1, "sign"}))},
    "_linalg_slogdet ");
add("torch.ops.aten.", Function, {if_on({-1, "LU"}, writes({-1, "LU"})), if_on({-1, "pivots"}, writes({-1, "pivots"}))},
    "linalg_lu_factor ");
add("torch.ops.aten.", Function, {if_on({-1, "LU"}, writes({-1, "LU"})), if_on({-1, "pivots"}, writes({-1, "pivots"})), if_on({-1, "result"}, writes({-1, "result"}))},
    "_linalg_det ");
add("torch.ops.aten.", Function, {if_on({-1, "M"}, writes({-1, "M"})), if_on({-1, "X"}, writes({-1, "X"}))},
    "triangular_solve ");
add("torch.ops.aten.", Function, {if_on({-1, "Q"}, writes({-1, "Q"})), if_on({-1, "R"}, writes({-1, "R"}))},
    "linalg_qr qr ");
add("torch.ops.aten.", Function, {if_on({-1, "S"}, writes({-1, "S"})), if_on({-1, "U"}, writes({-1, "U"})), if_on({-1, "V"}, writes({-1, "V"}))},
    "svd ");
add("torch.ops.aten.", Function, {if_on({-1, "S"}, writes({-1, "S"})), if_on({-1, "U"}, writes({-1, "U"})), if_on({-1, "Vh"}, writes({-1, "Vh"}))},
    "_linalg_svd linalg_svd ");
add("torch.ops.aten.", Function, {if_on({-1, "a"}, writes({-1, "a"})), if_on({-1, "tau"}, writes({-1, "tau"}))},
    "geqrf ");
add("torch.ops.aten.", Function, {if_on({-1, "bin_edges"}, writes({-1, "bin_edges"})), if_on({-1, "hist"}, writes({-1, "hist"}))},
    "histogram ");
add("torch.ops.aten.", Function, {if_on({-1, "buffer"}, writes({-1, "buffer"})), if_on({-1, "output"}, writes({-1, "output"}))},
    "log_sigmoid_forward ");
add("torch.ops.aten.", Function, {if_on({-1, "eigenvalues"}, writes({-1, "eigenvalues"})), if_on({-1, "eigenvectors"}, writes({-1, "eigenvectors"}))},
    "_linalg_eigh linalg_eig ");
add("torch.ops.aten.", Function, {if_on({-1, "eigvals"}, writes({-1, "eigvals"})), if_on({-1, "eigvecs"}, writes({-1, "eigvecs"}))},
    "linalg_eigh ");
add("torch.ops.aten.", Function, {if_on({-1, "exponent"}, writes({-1, "exponent"})), if_on({-1, "mantissa"}, writes({-1, "mantissa"}))},
    "frexp ");
add("torch.ops.aten.", Function, {if_on({-1, "grad_bias"}, writes({-1, "grad_bias"})), if_on({-1, "grad_input"}, writes({-1, "grad_input"})), if_on({-1, "grad_weight"}, writes({-1, "grad_weight"})), if_on({-1, "out0"}, writes({-1, "out0"})), if_on({-1, "out1"}, writes({-1, "out1"})), if_on({-1, "out2"}, writes({-1, "out2"}))},
    "_slow_conv2d_backward ");
add("torch.ops.aten.", Function, {if_on({-1, "grad_input"}, writes({-1, "grad_input"}))},
    "_softmax_backward_data _upsample_bicubic2d_aa_backward _upsample_bilinear2d_aa_backward "
    "_upsample_lanczos2d_aa_backward _upsample_nearest_exact1d_backward "
    "_upsample_nearest_exact2d_backward _upsample_nearest_exact3d_backward "
    "adaptive_avg_pool3d_backward adaptive_max_pool2d_backward adaptive_max_pool3d_backward "
    "avg_pool2d_backward avg_pool3d_backward binary_cross_entropy_backward elu_backward "
    "fractional_max_pool2d_backward fractional_max_pool3d_backward gelu_backward glu_backward "
    "hardshrink_backward hardsigmoid_backward hardtanh_backward huber_loss_backward "
    "leaky_relu_backward log_sigmoid_backward logit_backward max_pool2d_with_indices_backward "
    "max_pool3d_with_indices_backward mse_loss_backward multi_margin_loss_backward "
    "multilabel_margin_loss_backward nll_loss2d_backward nll_loss_backward "
    "reflection_pad1d_backward reflection_pad2d_backward reflection_pad3d_backward "
    "replication_pad1d_backward replication_pad2d_backward replication_pad3d_backward "
    "sigmoid_backward silu_backward smooth_l1_loss_backward soft_margin_loss_backward "
    "softplus_backward softshrink_backward tanh_backward threshold_backward "
    "upsample_bicubic2d_backward upsample_bilinear2d_backward upsample_linear1d_backward "
    "upsample_nearest1d_backward upsample_nearest2d_backward upsample_nearest3d_backward "
    "upsample_trilinear3d_backward ");
add("torch.ops.aten.", Function, {if_on({-1, "indices"}, writes({-1, "indices"})), if_on({-1, "out"}, writes({-1, "out"}))},
    "adaptive_max_pool2d adaptive_max_pool3d max_pool2d_with_indices max_pool3d_with_indices ");
add("torch.ops.aten.", Function, {if_on({-1, "indices"}, writes({-1, "indices"})), if_on({-1, "out"}, writes({-1, "out"})), if_on({-1, "values"}, writes({-1, "values"}))},
    "median nanmedian ");
add("torch.ops.aten.", Function, {if_on({-1, "indices"}, writes({-1, "indices"})), if_on({-1, "output"}, writes({-1, "output"}))},
    "fractional_max_pool2d fractional_max_pool3d ");
add("torch.ops.aten.", Function, {if_on({-1, "indices"}, writes({-1, "indices"})), if_on({-1, "values"}, writes({-1, "values"}))},
    "cummax cummin kthvalue mode topk ");
add("torch.ops.aten.", Function, {if_on({-1, "indices"}, writes({-1, "indices"})), if_on({-1, "values"}, writes({-1, "values"})), writes({0, "self"})},
    "sort ");
add("torch.ops.aten.", Function, {if_on({-1, "info"}, writes({-1, "info"})), if_on({-1, "inverse"}, writes({-1, "inverse"}))},
    "linalg_inv_ex ");
add("torch.ops.aten.", Function, {if_on({-1, "info"}, writes({-1, "info"})), if_on({-1, "result"}, writes({-1, "result"}))},
    "linalg_solve_ex ");
add("torch.ops.aten.", Function, {if_on({-1, "is_target"}, writes({-1, "is_target"})), if_on({-1, "output"}, writes({-1, "output"}))},
    "multilabel_margin_loss_forward ");
add("torch.ops.aten.", Function, {if_on({-1, "logabsdet"}, writes({-1, "logabsdet"})), if_on({-1, "sign"}, writes({-1, "sign"}))},
    "linalg_slogdet slogdet ");
add("torch.ops.aten.", Function, {if_on({-1, "max"}, writes({-1, "max"})), if_on({-1, "max_values"}, writes({-1, "max_values"})), if_on({-1, "out"}, writes({-1, "out"}))},
    "max ");
add("torch.ops.aten.", Function, {if_on({-1, "max"}, writes({-1, "max"})), if_on({-1, "min"}, writes({-1, "min"}))},
    "aminmax ");
add("torch.ops.aten.", Function, {if_on({-1, "min"}, writes({-1, "min"})), if_on({-1, "min_indices"}, writes({-1, "min_indices"})), if_on({-1, "out"}, writes({-1, "out"}))},
    "min ");
add("torch.ops.aten.", Function, {if_on({-1, "out"}, writes({-1, "out"}))},
    "__lshift__ __rshift__ _adaptive_avg_pool2d _adaptive_avg_pool2d_backward "
    "_adaptive_avg_pool3d _adaptive_avg_pool3d_backward _add_relu _addmm_activation "
    "_cdist_backward _cdist_forward _cholesky_solve_helper _chunk_cat _coalesce _coalesced "
    "_compute_linear_combination _conj_copy _conj_physical _conv_depthwise2d "
    "_convert_indices_from_coo_to_csr _convert_indices_from_csr_to_coo _convolution _copy_from "
    "_copy_from_and_resize _ctc_loss_backward _cudnn_rnn_flatten_weight _dirichlet_grad "
    "_efficientzerotensor _embedding_bag_dense_backward "
    "_embedding_bag_per_sample_weights_backward _empty_affine_quantized "
    "_empty_per_channel_affine_quantized _euclidean_dist "
    "_fake_quantize_learnable_per_channel_affine _fake_quantize_learnable_per_tensor_affine "
    "_fft_c2c _fft_c2r _fft_r2c _foobar _foreach_abs _foreach_acos _foreach_add "
    "_foreach_addcdiv _foreach_addcmul _foreach_asin _foreach_atan _foreach_ceil "
    "_foreach_clamp_max _foreach_clamp_min _foreach_clone _foreach_copy _foreach_cos "
    "_foreach_cosh _foreach_div _foreach_erf _foreach_erfc _foreach_exp _foreach_expm1 "
    "_foreach_floor _foreach_frac _foreach_lerp _foreach_lgamma _foreach_log _foreach_log10 "
    "_foreach_log1p _foreach_log2 _foreach_max _foreach_maximum _foreach_minimum _foreach_mul "
    "_foreach_neg _foreach_norm _foreach_pow _foreach_powsum _foreach_reciprocal _foreach_round "
    "_foreach_rsqrt _foreach_sigmoid _foreach_sign _foreach_sin _foreach_sinh _foreach_sqrt "
    "_foreach_sub _foreach_tan _foreach_tanh _foreach_trunc _foreach_zero _fw_primal_copy "
    "_grid_sampler_2d_cpu_fallback _grouped_mm _histogramdd_bin_edges _histogramdd_from_bin_cts "
    "_histogramdd_from_bin_tensors _index_put_impl _indices_copy _int_mm _log_softmax "
    "_log_softmax_backward_data _logcumsumexp _make_dual_copy "
    "_make_per_channel_quantized_tensor _make_per_tensor_quantized_tensor _masked_scale "
    "_masked_softmax _masked_softmax_backward _mkldnn_reshape _mkldnn_transpose "
    "_mps_convolution _mps_convolution_transpose _neg_view_copy _nested_from_padded "
    "_nested_from_padded_and_nested_example _nested_get_values_copy _nested_tensor_from_mask "
    "_nested_tensor_from_tensor_list _nested_tensor_size _nested_tensor_storage_offsets "
    "_nested_tensor_strides _nested_view_from_buffer_copy _nested_view_from_jagged_copy "
    "_new_zeros_with_same_feature_meta _nnpack_spatial_convolution _pdist_backward "
    "_pdist_forward _philox_normal _philox_randint _philox_uniform _pin_memory "
    "_reshape_alias_copy _resize_output _scaled_addmm _scaled_grouped_mm_v2 _scaled_mm "
    "_scaled_mm_v2 _segment_reduce_backward _softmax _sparse_addmm _sparse_broadcast_to_copy "
    "_sparse_coo_tensor_with_dims _sparse_coo_tensor_with_dims_and_tensors _sparse_csr_prod "
    "_sparse_csr_sum _sparse_log_softmax _sparse_log_softmax_backward_data "
    "_sparse_mask_projection _sparse_softmax _sparse_softmax_backward_data "
    "_sparse_sparse_matmul _sparse_sum _sparse_sum_backward _spdiags _stack "
    "_standard_gamma_grad _test_autograd_multiple_dispatch "
    "_test_autograd_multiple_dispatch_view_copy _test_functorch_fallback "
    "_test_optional_filled_intlist _test_optional_floatlist _test_optional_intlist "
    "_test_warn_in_autograd _to_copy _to_dense _to_sparse _to_sparse_bsc _to_sparse_bsr "
    "_to_sparse_csc _to_sparse_csr _transformer_encoder_layer_fwd _trilinear "
    "_triton_multi_head_attention _unsafe_view _upsample_bicubic2d_aa _upsample_bilinear2d_aa "
    "_upsample_inter_area2d _upsample_lanczos2d_aa _upsample_nearest_exact1d "
    "_upsample_nearest_exact2d _upsample_nearest_exact3d _values_copy abs absolute acos acosh "
    "adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d add addbmm addcdiv addcmul "
    "addmm addmv addr affine_grid_generator alias_copy all amax amin angle any arange arccos "
    "arccosh arcsin arcsinh arctan arctan2 arctanh argmax argmin argsort as_strided_copy "
    "as_strided_scatter asin asinh atan atan2 atanh avg_pool1d avg_pool2d avg_pool3d baddbmm "
    "bartlett_window batch_norm_backward_elemt batch_norm_elemt binary_cross_entropy "
    "binary_cross_entropy_with_logits bincount bitwise_and bitwise_left_shift bitwise_not "
    "bitwise_or bitwise_right_shift bitwise_xor blackman_window block_diag bmm bucketize cat "
    "ccol_indices_copy ceil celu chain_matmul channel_shuffle cholesky cholesky_inverse "
    "cholesky_solve clamp clamp_max clamp_min clip clone col2im col_indices_copy column_stack "
    "complex concat concatenate conj_physical constant_pad_nd conv_depthwise3d conv_tbc "
    "convolution convolution_overrideable copy copy_sparse_to_sparse copysign cos cosh "
    "count_nonzero cross crow_indices_copy cudnn_affine_grid_generator "
    "cudnn_affine_grid_generator_backward cudnn_convolution cudnn_convolution_add_relu "
    "cudnn_convolution_relu cudnn_convolution_transpose cudnn_grid_sampler cumprod cumsum "
    "deg2rad dequantize detach_copy diag diag_embed diagonal_backward diagonal_copy "
    "diagonal_scatter diff digamma dist div divide dot dstack elu embedding "
    "embedding_dense_backward embedding_renorm empty empty_like empty_permuted empty_quantized "
    "empty_strided eq erf erfc erfinv exp exp2 expand_copy expm1 eye fft_fft fft_fft2 "
    "fft_fftfreq fft_fftn fft_hfft fft_hfft2 fft_hfftn fft_ifft fft_ifft2 fft_ifftn fft_ihfft "
    "fft_ihfft2 fft_ihfftn fft_irfft fft_irfft2 fft_irfftn fft_rfft fft_rfft2 fft_rfftfreq "
    "fft_rfftn fill fix flip float_power floor floor_divide fmax fmin fmod frac frobenius_norm "
    "from_file full full_like gather gcd ge gelu ger glu glu_backward_jvp glu_jvp greater "
    "greater_equal grid_sampler_2d grid_sampler_3d gt hamming_window hann_window hardshrink "
    "hardsigmoid hardswish hardswish_backward hardtanh hash_tensor heaviside histc hspmm hstack "
    "huber_loss hypot i0 igamma igammac im2col index index_add index_copy index_fill index_put "
    "index_reduce index_select indices_copy inner int_repr inverse isin isinf isnan isneginf "
    "isposinf kaiser_window kron lcm ldexp le leaky_relu lerp less less_equal lgamma lift "
    "lift_fresh_copy linalg_cholesky linalg_cond linalg_cross linalg_det linalg_eigvals "
    "linalg_eigvalsh linalg_householder_product linalg_inv linalg_ldl_solve linalg_lu_solve "
    "linalg_matmul linalg_matrix_exp linalg_matrix_norm linalg_matrix_power linalg_matrix_rank "
    "linalg_matrix_sqrth linalg_multi_dot linalg_norm linalg_pinv linalg_solve "
    "linalg_solve_triangular linalg_svdvals linalg_tensorinv linalg_tensorsolve linalg_vecdot "
    "linalg_vector_norm linear linspace log log10 log1p log2 log_sigmoid log_softmax logaddexp "
    "logaddexp2 logcumsumexp logical_and logical_not logical_or logical_xor logit logspace "
    "logsumexp lt lu_solve masked_fill masked_scatter masked_select matmul matrix_power "
    "max_pool2d_backward max_unpool2d max_unpool3d maximum mean minimum miopen_convolution "
    "miopen_convolution_transpose miopen_depthwise_convolution mish mkldnn_adaptive_avg_pool2d "
    "mkldnn_adaptive_avg_pool2d_backward mkldnn_convolution mkldnn_linear "
    "mkldnn_linear_backward_input mkldnn_max_pool2d mkldnn_max_pool2d_backward "
    "mkldnn_max_pool3d mkldnn_max_pool3d_backward mkldnn_reorder_conv2d_weight "
    "mkldnn_reorder_conv3d_weight mm mse_loss msort mul multi_margin_loss "
    "multilabel_margin_loss multiply mv mvlgamma nan_to_num nanmean nanquantile nansum "
    "narrow_copy native_dropout_backward native_norm ne neg negative new_empty "
    "new_empty_strided new_full new_ones new_zeros nextafter nll_loss nll_loss2d nonzero "
    "nonzero_static norm not_equal nuclear_norm ones ones_like orgqr ormqr outer permute_copy "
    "pixel_shuffle pixel_unshuffle polar polygamma pow prod put q_per_channel_scales "
    "q_per_channel_zero_points quantile quantize_per_channel quantize_per_tensor "
    "quantize_per_tensor_dynamic quantized_batch_norm quantized_max_pool1d quantized_max_pool2d "
    "quantized_max_pool3d rad2deg range reciprocal reflection_pad1d reflection_pad2d "
    "reflection_pad3d relu remainder renorm repeat repeat_interleave replication_pad1d "
    "replication_pad2d replication_pad3d resize resize_as resize_as_sparse roll rot90 round "
    "row_indices_copy row_stack rrelu_with_noise_backward rsqrt rsub scalar_tensor scatter "
    "scatter_add scatter_reduce searchsorted segment_reduce select_backward select_copy "
    "select_scatter set sgn sigmoid sign signbit silu sin sinc sinh slice_backward slice_copy "
    "slice_scatter slow_conv3d slow_conv_dilated2d slow_conv_dilated3d slow_conv_transpose2d "
    "slow_conv_transpose3d smooth_l1_loss soft_margin_loss softmax softplus softshrink "
    "sparse_coo_tensor sparse_mask sparse_resize sparse_resize_and_clear sparse_sampled_addmm "
    "special_airy_ai special_bessel_j0 special_bessel_j1 special_bessel_y0 special_bessel_y1 "
    "special_chebyshev_polynomial_t special_chebyshev_polynomial_u "
    "special_chebyshev_polynomial_v special_chebyshev_polynomial_w special_digamma special_entr "
    "special_erf special_erfc special_erfcx special_erfinv special_exp2 special_expit "
    "special_expm1 special_gammainc special_gammaincc special_gammaln "
    "special_hermite_polynomial_h special_hermite_polynomial_he special_i0 special_i0e "
    "special_i1 special_i1e special_laguerre_polynomial_l special_legendre_polynomial_p "
    "special_log1p special_log_ndtr special_logit special_logsumexp special_modified_bessel_i0 "
    "special_modified_bessel_i1 special_modified_bessel_k0 special_modified_bessel_k1 "
    "special_multigammaln special_ndtr special_ndtri special_polygamma special_psi "
    "special_round special_scaled_modified_bessel_k0 special_scaled_modified_bessel_k1 "
    "special_shifted_chebyshev_polynomial_t special_shifted_chebyshev_polynomial_u "
    "special_shifted_chebyshev_polynomial_v special_shifted_chebyshev_polynomial_w special_sinc "
    "special_spherical_bessel_j0 special_xlog1py special_xlogy special_zeta split_copy "
    "split_with_sizes_copy sqrt square squeeze_copy sspaddmm stack std sub subtract sum t_copy "
    "take take_along_dim tan tanh tensordot thnn_conv2d threshold to_mkldnn to_padded_tensor "
    "trace transpose_copy tril tril_indices triu triu_indices true_divide trunc unbind_copy "
    "unfold_backward unfold_copy unsafe_split unsafe_split_with_sizes unsqueeze_copy "
    "upsample_bicubic2d upsample_bilinear2d upsample_linear1d upsample_nearest1d "
    "upsample_nearest2d upsample_nearest3d upsample_trilinear3d values_copy var vdot "
    "view_as_complex_copy view_as_real_copy view_copy vstack where xlogy zero zeros zeros_like ");
add("torch.ops.aten.", Function, {if_on({-1, "out"}, writes({-1, "out"})), if_on({-1, "reserve"}, writes({-1, "reserve"})), if_on({-1, "save_invstd"}, writes({-1, "save_invstd"})), if_on({-1, "save_mean"}, writes({-1, "save_mean"})), writes({3, "running_mean"}), writes({4, "running_var"})},
    "_batch_norm_with_update ");
add("torch.ops.aten.", Function, {if_on({-1, "out"}, writes({-1, "out"})), if_on({-1, "save_invstd"}, writes({-1, "save_invstd"})), if_on({-1, "save_mean"}, writes({-1, "save_mean"})), if_on({5, "training"}, writes({3, "running_mean"})), if_on({5, "training"}, writes({4, "running_var"}))},
    "native_batch_norm ");
add("torch.ops.aten.", Function, {if_on({-1, "out"}, writes({-1, "out"})), if_on({-1, "save_invstd"}, writes({-1, "save_invstd"})), if_on({-1, "save_mean"}, writes({-1, "save_mean"})), writes({3, "running_mean"}), writes({4, "running_var"})},
    "_native_batch_norm_legit ");
add("torch.ops.aten.", Function, {if_on({-1, "out"}, writes({-1, "out"})), if_on({1, "train"}, draws())},
    "_cudnn_init_dropout_state ");
add("torch.ops.aten.", Function, {if_on({-1, "out"}, writes({-1, "out"})), if_on({3, "dropout_p"}, draws())},
    "_triton_scaled_dot_attention ");
add("torch.ops.aten.", Function, {if_on({-1, "out"}, writes({-1, "out"})), if_on({4, "training"}, draws()), writes({1, "noise"})},
    "rrelu_with_noise ");
add("torch.ops.aten.", Function, {if_on({-1, "out"}, writes({-1, "out"})), writes({1, "found_inf"})},
    "_amp_foreach_non_finite_check_and_unscale ");
add("torch.ops.aten.", Function, {if_on({-1, "out"}, writes({-1, "out"})), writes({1, "grads"}), writes({2, "exp_avgs"}), writes({3, "exp_avg_sqs"}), writes({4, "max_exp_avg_sqs"})},
    "_fused_adam _fused_adamw ");
add("torch.ops.aten.", Function, {if_on({-1, "out"}, writes({-1, "out"})), writes({1, "grads"}), writes({2, "momentum_buffer_list"})},
    "_fused_sgd ");
add("torch.ops.aten.", Function, {if_on({-1, "out"}, writes({-1, "out"})), writes({1, "grads"}), writes({2, "state_sums"}), writes({3, "state_steps"})},
    "_fused_adagrad ");
add("torch.ops.aten.", Function, {if_on({-1, "out"}, writes({-1, "out"})), writes({1, "growth_tracker"})},
    "_amp_update_scale ");
add("torch.ops.aten.", Function, {if_on({-1, "out0"}, writes({-1, "out0"})), if_on({-1, "out1"}, writes({-1, "out1"}))},
    "_aminmax _ctc_loss _cudnn_ctc_loss "
    "_fake_quantize_per_tensor_affine_cachemask_tensor_qparams _native_multi_head_attention "
    "_pack_padded_sequence _thnn_fused_gru_cell _unique _weight_norm_interface "
    "_weight_norm_interface_backward batch_norm_stats cudnn_grid_sampler_backward "
    "fake_quantize_per_channel_affine_cachemask fake_quantize_per_tensor_affine_cachemask "
    "grid_sampler_2d_backward grid_sampler_3d_backward matmul_backward miopen_ctc_loss "
    "mkldnn_linear_backward_weights mps_convolution_transpose_backward std_mean var_mean ");
add("torch.ops.aten.", Function, {if_on({-1, "out0"}, writes({-1, "out0"})), if_on({-1, "out1"}, writes({-1, "out1"})), if_on({-1, "out2"}, writes({-1, "out2"}))},
    "_native_batch_norm_legit_no_training _thnn_fused_lstm_cell "
    "_thnn_fused_lstm_cell_backward_impl _transform_bias_rescale_qkv _unique2 "
    "convolution_backward convolution_backward_overrideable cudnn_batch_norm_backward "
    "linear_backward lstm_mps_backward miopen_batch_norm_backward mkldnn_linear_backward "
    "mps_convolution_backward native_batch_norm_backward native_group_norm "
    "native_group_norm_backward native_layer_norm native_layer_norm_backward unique_consecutive "
    "unique_dim unique_dim_consecutive ");
add("torch.ops.aten.", Function, {if_on({-1, "out0"}, writes({-1, "out0"})), if_on({-1, "out1"}, writes({-1, "out1"})), if_on({-1, "out2"}, writes({-1, "out2"})), if_on({-1, "out3"}, writes({-1, "out3"}))},
    "_batch_norm_no_update _cudnn_rnn_backward _embedding_bag _embedding_bag_forward_only "
    "batch_norm_backward_reduce miopen_rnn_backward mkldnn_rnn_layer ");
add("torch.ops.aten.", Function, {if_on({-1, "out0"}, writes({-1, "out0"})), if_on({-1, "out1"}, writes({-1, "out1"})), if_on({-1, "out2"}, writes({-1, "out2"})), if_on({-1, "out3"}, writes({-1, "out3"})), if_on({-1, "out4"}, writes({-1, "out4"}))},
    "_thnn_fused_gru_cell_backward ");
add("torch.ops.aten.", Function, {if_on({-1, "out0"}, writes({-1, "out0"})), if_on({-1, "out1"}, writes({-1, "out1"})), if_on({-1, "out2"}, writes({-1, "out2"})), if_on({-1, "out3"}, writes({-1, "out3"})), if_on({-1, "out4"}, writes({-1, "out4"})), if_on({-1, "out5"}, writes({-1, "out5"})), if_on({-1, "out6"}, writes({-1, "out6"}))},
    "mkldnn_rnn_layer_backward ");
add("torch.ops.aten.", Function, {if_on({-1, "out0"}, writes({-1, "out0"})), if_on({-1, "out1"}, writes({-1, "out1"})), if_on({-1, "out2"}, writes({-1, "out2"})), if_on({-1, "out3"}, writes({-1, "out3"})), if_on({-1, "out4"}, writes({-1, "out4"})), if_on({-1, "out5"}, writes({-1, "out5"})), if_on({6, "train"}, draws())},
    "_lstm_mps ");
add("torch.ops.aten.", Function, {if_on({-1, "out0"}, writes({-1, "out0"})), if_on({-1, "out1"}, writes({-1, "out1"})), if_on({-1, "out2"}, writes({-1, "out2"})), if_on({-1, "out3"}, writes({-1, "out3"})), if_on({-1, "out4"}, writes({-1, "out4"})), if_on({10, "train"}, draws())},
    "miopen_rnn ");
add("torch.ops.aten.", Function, {if_on({-1, "out0"}, writes({-1, "out0"})), if_on({-1, "out1"}, writes({-1, "out1"})), if_on({-1, "out2"}, writes({-1, "out2"})), if_on({-1, "out3"}, writes({-1, "out3"})), if_on({-1, "out4"}, writes({-1, "out4"})), if_on({12, "train"}, draws())},
    "_cudnn_rnn ");
add("torch.ops.aten.", Function, {if_on({-1, "out0"}, writes({-1, "out0"})), if_on({-1, "out1"}, writes({-1, "out1"})), if_on({-1, "out2"}, writes({-1, "out2"})), if_on({-1, "out3"}, writes({-1, "out3"})), if_on({5, "training"}, writes({3, "running_mean"})), if_on({5, "training"}, writes({4, "running_var"}))},
    "cudnn_batch_norm ");
add("torch.ops.aten.", Function, {if_on({-1, "out0"}, writes({-1, "out0"})), if_on({-1, "out1"}, writes({-1, "out1"})), if_on({-1, "out2"}, writes({-1, "out2"})), if_on({5, "training"}, writes({3, "running_mean"})), if_on({5, "training"}, writes({4, "running_var"}))},
    "miopen_batch_norm ");
add("torch.ops.aten.", Function, {if_on({-1, "out0"}, writes({-1, "out0"})), if_on({-1, "out1"}, writes({-1, "out1"})), if_on({1, "running_mean"}, writes({1, "running_mean"})), if_on({1, "running_mean"}, writes({2, "running_var"}))},
    "batch_norm_update_stats ");
add("torch.ops.aten.", Function, {if_on({-1, "out0"}, writes({-1, "out0"})), if_on({-1, "out1"}, writes({-1, "out1"})), if_on({2, "train"}, draws())},
    "native_dropout ");
add("torch.ops.aten.", Function, {if_on({-1, "out0"}, writes({-1, "out0"})), if_on({-1, "out1"}, writes({-1, "out1"})), if_on({3, "running_mean"}, writes({3, "running_mean"})), if_on({3, "running_mean"}, writes({4, "running_var"}))},
    "batch_norm_gather_stats batch_norm_gather_stats_with_counts ");
add("torch.ops.aten.", Function, {if_on({-1, "out0"}, writes({-1, "out0"})), if_on({-1, "out1"}, writes({-1, "out1"})), writes({3, "running_min"}), writes({4, "running_max"}), writes({5, "scale"}), writes({6, "zero_point"})},
    "_fused_moving_avg_obs_fq_helper ");
add("torch.ops.aten.", Function, {if_on({-1, "output"}, writes({-1, "output"}))},
    "_slow_conv2d_forward slow_conv3d_forward ");
add("torch.ops.aten.", Function, {if_on({-1, "output"}, writes({-1, "output"})), if_on({-1, "total_weight"}, writes({-1, "total_weight"}))},
    "nll_loss2d_forward nll_loss_forward ");
add("torch.ops.aten.", Function, {if_on({-1, "rank"}, writes({-1, "rank"})), if_on({-1, "residuals"}, writes({-1, "residuals"})), if_on({-1, "singular_values"}, writes({-1, "singular_values"})), if_on({-1, "solution"}, writes({-1, "solution"}))},
    "linalg_lstsq ");
add("torch.ops.aten.", Function, {if_on({1, "dropout_p"}, draws()), writes({0, "self"})},
    "_fill_mem_eff_dropout_mask_ ");
add("torch.ops.aten.", Function, {if_on({13, "dropout_p"}, draws())},
    "_cudnn_attention_backward _scaled_dot_product_cudnn_attention_backward ");
add("torch.ops.aten.", Function, {if_on({2, "train"}, draws())},
    "alpha_dropout dropout feature_alpha_dropout feature_dropout ");
add("torch.ops.aten.", Function, {if_on({2, "train"}, draws()), writes({0, "self"})},
    "alpha_dropout_ dropout_ feature_alpha_dropout_ feature_dropout_ ");
add("torch.ops.aten.", Function, {if_on({3, "dropout_p"}, draws())},
    "_scaled_dot_product_flash_attention_for_cpu ");
add("torch.ops.aten.", Function, {if_on({3, "dropout_p"}, draws()), if_on({6, "dropout_p"}, draws())},
    "_scaled_dot_product_flash_attention ");
add("torch.ops.aten.", Function, {if_on({3, "training"}, draws())},
    "rrelu ");
add("torch.ops.aten.", Function, {if_on({3, "training"}, draws()), writes({0, "self"})},
    "rrelu_ ");
add("torch.ops.aten.", Function, {if_on({4, "dropout_p"}, draws())},
    "_fused_sdp_choice _scaled_dot_product_attention_math "
    "_scaled_dot_product_attention_math_for_mps "
    "_scaled_dot_product_fused_attention_overrideable scaled_dot_product_attention ");
add("torch.ops.aten.", Function, {if_on({4, "training"}, draws())},
    "rrelu_with_noise_functional ");
add("torch.ops.aten.", Function, {if_on({4, "training"}, draws()), writes({0, "self"}), writes({1, "noise"})},
    "rrelu_with_noise_ ");
add("torch.ops.aten.", Function, {if_on({5, "dropout_p"}, draws())},
    "_scaled_dot_product_cudnn_attention _scaled_dot_product_efficient_attention ");
add("torch.ops.aten.", Function, {if_on({5, "training"}, writes({3, "running_mean"})), if_on({5, "training"}, writes({4, "running_var"}))},
    "_batch_norm_impl_index batch_norm ");
add("torch.ops.aten.", Function, {if_on({5, "use_input_stats"}, writes({3, "running_mean"})), if_on({5, "use_input_stats"}, writes({4, "running_var"}))},
    "instance_norm ");
add("torch.ops.aten.", Function, {if_on({6, "train"}, draws()), if_on({7, "train"}, draws())},
    "gru lstm rnn_relu rnn_tanh ");
add("torch.ops.aten.", Function, {if_on({7, "dropout_p"}, draws())},
    "_flash_attention_forward ");
add("torch.ops.aten.", Function, {if_on({8, "dropout_p"}, draws())},
    "_efficient_attention_forward ");
add("torch.ops.aten.", Function, {if_on({8, "dropout_p"}, draws()), writes({0, "out"})},
    "_flash_attention_forward_no_dropout_inplace ");
add("torch.ops.aten.", Function, {if_on({9, "dropout_p"}, draws())},
    "_cudnn_attention_forward _scaled_dot_product_efficient_attention_backward ");
add("torch.ops.aten.", Function, {other()},
    "_assert_async _assert_scalar _assert_tensor_metadata _backward _cufft_clear_plan_cache "
    "_cufft_set_plan_cache_max_size _linalg_check_errors _print _propagate_xla_data "
    "_validate_compressed_sparse_indices _validate_sparse_bsc_tensor_args "
    "_validate_sparse_bsr_tensor_args _validate_sparse_compressed_tensor_args "
    "_validate_sparse_coo_tensor_args _validate_sparse_csc_tensor_args "
    "_validate_sparse_csr_tensor_args backward dist_backward grad save set_grad_enabled "
    "sym_constrain_range sym_constrain_range_for_size wait warn ");
add("torch.ops.aten.", Function, {other(), writes({0, "self"})},
    "manual_seed ");
add("torch.ops.aten.", Function, {writes({0, "l"})},
    "_set_item ");
add("torch.ops.aten.", Function, {writes({0, "l"}), writes({0, "self"})},
    "mul_ ");
add("torch.ops.aten.", Function, {writes({0, "self"})},
    "Delete __iand__ __ilshift__ __ior__ __irshift__ __ixor__ _add_relu_ _coalesced_ "
    "_foreach_abs_ _foreach_acos_ _foreach_add_ _foreach_addcdiv_ _foreach_addcmul_ "
    "_foreach_asin_ _foreach_atan_ _foreach_ceil_ _foreach_clamp_max_ _foreach_clamp_min_ "
    "_foreach_copy_ _foreach_cos_ _foreach_cosh_ _foreach_div_ _foreach_erf_ _foreach_erfc_ "
    "_foreach_exp_ _foreach_expm1_ _foreach_floor_ _foreach_frac_ _foreach_lerp_ "
    "_foreach_lgamma_ _foreach_log10_ _foreach_log1p_ _foreach_log2_ _foreach_log_ "
    "_foreach_maximum_ _foreach_minimum_ _foreach_mul_ _foreach_neg_ _foreach_pow_ "
    "_foreach_reciprocal_ _foreach_round_ _foreach_rsqrt_ _foreach_sigmoid_ _foreach_sign_ "
    "_foreach_sin_ _foreach_sinh_ _foreach_sqrt_ _foreach_sub_ _foreach_tan_ _foreach_tanh_ "
    "_foreach_trunc_ _foreach_zero_ _index_put_impl_ _mkldnn_transpose_ _philox_normal_ "
    "_philox_randint_ _philox_uniform_ _resize_output_ _scaled_addmm_ _sobol_engine_ff_ "
    "_sobol_engine_initialize_state_ _sobol_engine_scramble_ abs_ absolute_ acos_ acosh_ add_ "
    "addbmm_ addcdiv_ addcmul_ addmm_ addmv_ addr_ append arccos_ arccosh_ arcsin_ arcsinh_ "
    "arctan2_ arctan_ arctanh_ as_strided_ asin_ asinh_ atan2_ atan_ atanh_ baddbmm_ "
    "bitwise_and_ bitwise_left_shift_ bitwise_not_ bitwise_or_ bitwise_right_shift_ "
    "bitwise_xor_ ceil_ celu_ clamp_ clamp_max_ clamp_min_ clear clip_ conj_physical_ copy_ "
    "copy_sparse_to_sparse_ copysign_ cos_ cosh_ cumprod_ cumsum_ deg2rad_ detach_ digamma_ "
    "div_ divide_ elu_ embedding_renorm_ eq_ erf_ erfc_ erfinv_ exp2_ exp_ expm1_ extend fill_ "
    "fill_diagonal_ fix_ float_power_ floor_ floor_divide_ fmod_ frac_ gcd_ ge_ gelu_ greater_ "
    "greater_equal_ gt_ hardsigmoid_ hardswish_ hardtanh_ heaviside_ hypot_ i0_ igamma_ "
    "igammac_ index_add_ index_copy_ index_fill_ index_put_ index_reduce_ insert lcm_ ldexp_ "
    "le_ leaky_relu_ lerp_ less_ less_equal_ lgamma_ log10_ log1p_ log2_ log_ logical_and_ "
    "logical_not_ logical_or_ logical_xor_ logit_ lt_ masked_fill_ masked_scatter_ mish_ "
    "multiply_ mvlgamma_ nan_to_num_ ne_ neg_ negative_ nextafter_ not_equal_ polygamma_ pop "
    "popitem pow_ put_ rad2deg_ reciprocal_ record_stream relu6_ relu_ remainder_ remove "
    "renorm_ requires_grad_ resize_ resize_as_ resize_as_sparse_ retain_grad reverse round_ "
    "rsqrt_ scatter_ scatter_add_ scatter_reduce_ seed selu_ set_ set_data setdefault sgn_ "
    "shallow_copy_data_ sigmoid_ sign_ silu_ sin_ sinc_ sinh_ sparse_resize_ "
    "sparse_resize_and_clear_ sqrt_ square_ squeeze_ sub_ subtract_ swapaxes_ swapdims_ t_ tan_ "
    "tanh_ threshold_ transpose_ tril_ triu_ true_divide_ trunc_ unsqueeze_ xlogy_ zero_ ");
add("torch.ops.aten.", Function, {writes({0, "self"}), writes({1, "found_inf"})},
    "_amp_foreach_non_finite_check_and_unscale_ ");
add("torch.ops.aten.", Function, {writes({0, "self"}), writes({1, "grads"}), writes({2, "exp_avgs"}), writes({3, "exp_avg_sqs"}), writes({4, "max_exp_avg_sqs"})},
    "_fused_adam_ _fused_adamw_ ");
add("torch.ops.aten.", Function, {writes({0, "self"}), writes({1, "grads"}), writes({2, "momentum_buffer_list"})},
    "_fused_sgd_ ");
add("torch.ops.aten.", Function, {writes({0, "self"}), writes({1, "grads"}), writes({2, "state_sums"}), writes({3, "state_steps"})},
    "_fused_adagrad_ ");
add("torch.ops.aten.", Function, {writes({0, "self"}), writes({1, "growth_tracker"})},
    "_amp_update_scale_ ");
add("torch.ops.aten.", Function, {writes({0, "self"}), writes({1, "to_add"})},
    "update ");
add("torch.ops.aten.", Function, {writes({0, "tensor"})},
    "_no_grad_fill_ _no_grad_normal_ _no_grad_uniform_ _no_grad_zero_ ");
add("torch.ops.aten.", Function, {writes({1, "values"}), writes({2, "indices"})},
    "_cummax_helper _cummin_helper ");
add("torch.ops.aten.", Function, {writes({3, "output"})},
    "fbgemm_linear_fp16_weight fbgemm_linear_fp16_weight_fp32_activation ");
add("torch.ops.aten.", Function, {writes({3, "running_min"}), writes({4, "running_max"}), writes({5, "scale"}), writes({6, "zero_point"})},
    "fused_moving_avg_obs_fake_quant ");
add("torch.ops.aten.", Schema, {},
    "Bool.Tensor Bool.float Bool.int Complex.Scalar Complex.Tensor_Tensor Complex.Tensor_bool "
    "Complex.Tensor_float Complex.Tensor_int Complex.bool_Tensor Complex.bool_bool "
    "Complex.bool_float Complex.bool_int Complex.float_Tensor Complex.float_bool "
    "Complex.float_float Complex.float_int Complex.int_Tensor Complex.int_bool "
    "Complex.int_float Complex.int_int ComplexImplicit.default Float.Scalar Float.Tensor "
    "Float.bool Float.int Float.str FloatImplicit.default Generator.default Int.Scalar "
    "Int.Tensor Int.bool Int.float Int.str IntImplicit.default ScalarImplicit.default "
    "Size.default __and__.Scalar __and__.Tensor __and__.bool __and__.int __contains__.Tensor "
    "__contains__.bool __contains__.complex __contains__.float __contains__.float_list "
    "__contains__.int __contains__.int_list __contains__.str __contains__.str_list "
    "__derive_index.default __getitem__.Dict_Tensor __getitem__.Dict_bool "
    "__getitem__.Dict_complex __getitem__.Dict_float __getitem__.Dict_int __getitem__.Dict_str "
    "__getitem__.str __getitem__.t __interpolate.default __interpolate.scale_list "
    "__interpolate.size_list __interpolate.size_list_scale_list __is__.default "
    "__isnot__.default __lshift__.Scalar __lshift__.Tensor __lshift__.int __not__.default "
    "__or__.Scalar __or__.Tensor __or__.bool __or__.int __range_length.default "
    "__round_to_zero_floordiv.int __rshift__.Scalar __rshift__.Tensor __rshift__.int "
    "__upsample.default __upsample.size_list __upsample_bilinear.default "
    "__upsample_bilinear.scale_list __upsample_bilinear.size_list "
    "__upsample_bilinear.size_list_scale_list __upsample_nearest.default "
    "__upsample_nearest.size_list __xor__.Scalar __xor__.Tensor __xor__.bool __xor__.int "
    "_adaptive_avg_pool2d.default _adaptive_avg_pool2d_backward.default "
    "_adaptive_avg_pool3d.default _adaptive_avg_pool3d_backward.default _add_batch_dim.default "
    "_add_relu.Scalar _add_relu.Tensor _addmm_activation.default _aminmax.default _aminmax.dim "
    "_amp_foreach_non_finite_check_and_unscale.default _amp_update_scale.default "
    "_autocast_to_full_precision.default _autocast_to_reduced_precision.default "
    "_batch_norm_impl_index_backward.default _batch_norm_no_update.default "
    "_batch_norm_with_update_functional.default _cast_Byte.default _cast_Char.default "
    "_cast_Double.default _cast_Float.default _cast_Half.default _cast_Int.default "
    "_cast_Long.default _cast_Short.default _cdist_backward.default _cdist_forward.default "
    "_cholesky_solve_helper.default _choose_qparams_per_tensor.default _chunk_cat.default "
    "_coalesce.default _coalesced.default _compute_linear_combination.default _conj.default "
    "_conj_copy.default _conj_physical.default _conv_depthwise2d.default "
    "_convert_indices_from_coo_to_csr.default _convert_indices_from_csr_to_coo.default "
    "_convert_weight_to_int4pack.default _convert_weight_to_int4pack_for_cpu.default "
    "_convolution.default _convolution.deprecated _convolution_double_backward.default "
    "_convolution_mode.default _copy_from.default _copy_from_and_resize.default "
    "_cslt_compress.default _cslt_sparse_mm.default _cslt_sparse_mm_search.default "
    "_ctc_loss.Tensor _ctc_loss.default _ctc_loss_backward.Tensor _ctc_loss_backward.default "
    "_cudnn_ctc_loss.Tensor _cudnn_ctc_loss.default _cudnn_rnn_backward.default "
    "_cudnn_rnn_flatten_weight.default _cufft_get_plan_cache_max_size.default "
    "_cufft_get_plan_cache_size.default _debug_has_internal_overlap.default _dimI.default "
    "_dimV.default _dim_arange.default _dirichlet_grad.default _dyn_quant_matmul_4bit.default "
    "_dyn_quant_pack_4bit_weight.default _efficient_attention_backward.default "
    "_efficientzerotensor.default _embedding_bag.default _embedding_bag_backward.default "
    "_embedding_bag_dense_backward.default _embedding_bag_forward_only.default "
    "_embedding_bag_per_sample_weights_backward.default _embedding_bag_sparse_backward.default "
    "_empty_affine_quantized.default _empty_per_channel_affine_quantized.default "
    "_euclidean_dist.default _fake_quantize_learnable_per_channel_affine.default "
    "_fake_quantize_learnable_per_channel_affine_backward.default "
    "_fake_quantize_learnable_per_tensor_affine.default "
    "_fake_quantize_learnable_per_tensor_affine_backward.default "
    "_fake_quantize_per_tensor_affine_cachemask_tensor_qparams.default _fft_c2c.default "
    "_fft_c2r.default _fft_r2c.default _flash_attention_backward.default _foobar.default "
    "_foreach_abs.default _foreach_acos.default _foreach_add.List _foreach_add.Scalar "
    "_foreach_add.ScalarList _foreach_add.Tensor _foreach_addcdiv.Scalar "
    "_foreach_addcdiv.ScalarList _foreach_addcdiv.Tensor _foreach_addcmul.Scalar "
    "_foreach_addcmul.ScalarList _foreach_addcmul.Tensor _foreach_asin.default "
    "_foreach_atan.default _foreach_ceil.default _foreach_clamp_max.List "
    "_foreach_clamp_max.Scalar _foreach_clamp_max.ScalarList _foreach_clamp_min.List "
    "_foreach_clamp_min.Scalar _foreach_clamp_min.ScalarList _foreach_clone.default "
    "_foreach_copy.default _foreach_cos.default _foreach_cosh.default _foreach_div.List "
    "_foreach_div.Scalar _foreach_div.ScalarList _foreach_div.Tensor _foreach_erf.default "
    "_foreach_erfc.default _foreach_exp.default _foreach_expm1.default _foreach_floor.default "
    "_foreach_frac.default _foreach_lerp.List _foreach_lerp.Scalar _foreach_lerp.ScalarList "
    "_foreach_lgamma.default _foreach_log.default _foreach_log10.default _foreach_log1p.default "
    "_foreach_log2.default _foreach_max.default _foreach_maximum.List _foreach_maximum.Scalar "
    "_foreach_maximum.ScalarList _foreach_minimum.List _foreach_minimum.Scalar "
    "_foreach_minimum.ScalarList _foreach_mm.default _foreach_mul.List _foreach_mul.Scalar "
    "_foreach_mul.ScalarList _foreach_mul.Tensor _foreach_neg.default _foreach_norm.Scalar "
    "_foreach_pow.List _foreach_pow.Scalar _foreach_pow.ScalarAndTensor _foreach_pow.ScalarList "
    "_foreach_powsum.Scalar _foreach_reciprocal.default _foreach_round.default "
    "_foreach_rsqrt.default _foreach_sigmoid.default _foreach_sign.default _foreach_sin.default "
    "_foreach_sinh.default _foreach_sqrt.default _foreach_sub.List _foreach_sub.Scalar "
    "_foreach_sub.ScalarList _foreach_tan.default _foreach_tanh.default _foreach_trunc.default "
    "_foreach_zero.default _functional_assert_async.msg _functional_assert_scalar.default "
    "_functional_sym_constrain_range.default _functional_sym_constrain_range_for_size.default "
    "_fused_adagrad.default _fused_adagrad.tensor_lr _fused_adam.default _fused_adam.tensor_lr "
    "_fused_adamw.default _fused_adamw.tensor_lr "
    "_fused_moving_avg_obs_fq_helper_functional.default _fused_rms_norm.default "
    "_fused_rms_norm_backward.default _fused_sgd.default _fused_sgd.tensor_lr "
    "_fw_primal.default _fw_primal_copy.default _gather_sparse_backward.default "
    "_get_cpu_capability.default _get_tracing_state.default _grad_sum_to_size.default "
    "_grid_sampler_2d_cpu_fallback.default _grid_sampler_2d_cpu_fallback_backward.default "
    "_grouped_mm.default _has_compatible_shallow_copy_type.default "
    "_has_same_storage_numel.default _histogramdd_bin_edges.default "
    "_histogramdd_from_bin_cts.default _histogramdd_from_bin_tensors.default "
    "_index_put_impl.default _indices.default _indices_copy.default _infer_size.default "
    "_int_mm.default _is_all_true.default _is_any_true.default _is_tracing.default "
    "_is_zerotensor.default _jagged_to_padded_dense_forward.default _lazy_clone.default "
    "_linalg_det.default _linalg_eigh.default _linalg_eigvals.default _linalg_slogdet.default "
    "_linalg_solve_ex.default _linalg_svd.default _list_to_tensor.default "
    "_local_scalar_dense.default _log_softmax.default _log_softmax_backward_data.default "
    "_logcumsumexp.default _lu_with_info.default _make_dep_token.default _make_dual.default "
    "_make_dual_copy.default _make_per_channel_quantized_tensor.default "
    "_make_per_tensor_quantized_tensor.default _masked_scale.default _masked_softmax.default "
    "_masked_softmax_backward.default _mixed_dtypes_linear.default _mkldnn_reshape.default "
    "_mkldnn_transpose.default _mps_convolution.default _mps_convolution_transpose.default "
    "_native_batch_norm_legit.no_stats _native_batch_norm_legit_functional.default "
    "_native_batch_norm_legit_no_training.default _native_multi_head_attention.default "
    "_ncf_unsqueeze.default _ncf_view.default _neg_view.default _neg_view_copy.default "
    "_nested_compute_contiguous_strides_offsets.default _nested_from_padded.default "
    "_nested_from_padded_and_nested_example.default _nested_from_padded_tensor.default "
    "_nested_get_jagged_dummy.default _nested_get_lengths.default "
    "_nested_get_max_seqlen.default _nested_get_min_seqlen.default _nested_get_offsets.default "
    "_nested_get_ragged_idx.default _nested_get_values.default _nested_get_values_copy.default "
    "_nested_select_backward.default _nested_sum_backward.default "
    "_nested_tensor_from_mask.default _nested_tensor_from_mask_left_aligned.default "
    "_nested_tensor_from_tensor_list.default _nested_tensor_size.default "
    "_nested_tensor_storage_offsets.default _nested_tensor_strides.default "
    "_nested_view_from_buffer.default _nested_view_from_buffer_copy.default "
    "_nested_view_from_jagged.default _nested_view_from_jagged_copy.default "
    "_new_zeros_with_same_feature_meta.default _nnpack_available.default "
    "_nnpack_spatial_convolution.default _nnz.default _no_grad_embedding_renorm_.default "
    "_pack_padded_sequence.default _pack_padded_sequence_backward.default "
    "_pack_sequence.default _pad_circular.default _pad_enum.default "
    "_pad_packed_sequence.default _padded_dense_to_jagged_forward.default "
    "_pdist_backward.default _pdist_forward.default _philox_key_fold_in.Tensor "
    "_philox_key_fold_in.default _philox_key_split.default _philox_normal.default "
    "_philox_randint.default _philox_uniform.Tensor _philox_uniform.default _pin_memory.default "
    "_prelu_kernel.default _prelu_kernel_backward.default _quantize_tensor.default "
    "_quantize_tensor_dual.default _remove_batch_dim.default _reshape_alias.default "
    "_reshape_alias_copy.default _reshape_copy.default _reshape_from_tensor.default "
    "_resize_output.default _rowwise_prune.default _safe_softmax.default "
    "_saturate_weight_to_fp16.default _scaled_addmm.default "
    "_scaled_dot_product_flash_attention_backward.default "
    "_scaled_dot_product_flash_attention_for_cpu_backward.default "
    "_scaled_dot_product_fused_attention_overrideable_backward.default "
    "_scaled_grouped_mm.default _scaled_grouped_mm_v2.default _scaled_mm.default "
    "_scaled_mm_v2.default _segment_reduce_backward.default _shape_as_tensor.default "
    "_size_if_not_equal.default _slow_conv2d_backward.output_mask _slow_conv2d_forward.default "
    "_sobol_engine_draw.default _softmax.default _softmax_backward_data.default "
    "_sparse_addmm.default _sparse_broadcast_to.default _sparse_broadcast_to_copy.default "
    "_sparse_bsc_tensor_unsafe.default _sparse_bsr_tensor_unsafe.default "
    "_sparse_compressed_tensor_unsafe.default _sparse_compressed_tensor_with_dims.default "
    "_sparse_coo_tensor_unsafe.default _sparse_coo_tensor_with_dims.default "
    "_sparse_coo_tensor_with_dims_and_tensors.default _sparse_csc_tensor_unsafe.default "
    "_sparse_csr_prod.dim_dtype _sparse_csr_sum.dim_dtype _sparse_csr_tensor_unsafe.default "
    "_sparse_log_softmax.default _sparse_log_softmax.int "
    "_sparse_log_softmax_backward_data.default _sparse_mask_projection.default "
    "_sparse_mm.default _sparse_mm.reduce _sparse_mm_reduce_impl.default "
    "_sparse_mm_reduce_impl_backward.default _sparse_semi_structured_addmm.default "
    "_sparse_semi_structured_apply.default _sparse_semi_structured_apply_dense.default "
    "_sparse_semi_structured_linear.default _sparse_semi_structured_mm.default "
    "_sparse_semi_structured_tile.default _sparse_softmax.default _sparse_softmax.int "
    "_sparse_softmax_backward_data.default _sparse_sparse_matmul.default _sparse_sum.default "
    "_sparse_sum.dim _sparse_sum.dim_dtype _sparse_sum.dtype _sparse_sum_backward.default "
    "_spdiags.default _spsolve.default _stack.default _standard_gamma_grad.default "
    "_tensor_to_list.default _test_ambiguous_defaults.a _test_ambiguous_defaults.b "
    "_test_autograd_multiple_dispatch.fullcoverage _test_autograd_multiple_dispatch.ntonly "
    "_test_autograd_multiple_dispatch_view.default "
    "_test_autograd_multiple_dispatch_view_copy.default _test_check_tensor.default "
    "_test_functorch_fallback.default _test_optional_filled_intlist.default "
    "_test_optional_floatlist.default _test_optional_intlist.default "
    "_test_parallel_materialize.default _test_serialization_subcmul.default "
    "_test_string_default.default _test_warn_in_autograd.default "
    "_thnn_differentiable_gru_cell_backward.default "
    "_thnn_differentiable_lstm_cell_backward.default _thnn_fused_gru_cell.default "
    "_thnn_fused_gru_cell_backward.default _thnn_fused_lstm_cell.default "
    "_thnn_fused_lstm_cell_backward.default _thnn_fused_lstm_cell_backward_impl.default "
    "_to_copy.default _to_cpu.default _to_dense.default _to_sparse.default "
    "_to_sparse.sparse_dim _to_sparse_bsc.default _to_sparse_bsr.default _to_sparse_csc.default "
    "_to_sparse_csr.default _to_sparse_semi_structured.default "
    "_transform_bias_rescale_qkv.default _transformer_encoder_layer_fwd.default "
    "_trilinear.default _triton_multi_head_attention.default _unique.default _unique2.default "
    "_unpack_dual.default _unsafe_index.Tensor _unsafe_index.Tensor_hacked_twin "
    "_unsafe_index_put.default _unsafe_index_put.hacked_twin _unsafe_masked_index.default "
    "_unsafe_masked_index_put_accumulate.default _unsafe_view.default _unwrap_optional.default "
    "_upsample_bicubic2d_aa.default _upsample_bicubic2d_aa.vec "
    "_upsample_bicubic2d_aa_backward.default _upsample_bilinear2d_aa.default "
    "_upsample_bilinear2d_aa.vec _upsample_bilinear2d_aa_backward.default "
    "_upsample_inter_area2d.default _upsample_inter_area2d.vec _upsample_lanczos2d_aa.default "
    "_upsample_lanczos2d_aa.vec _upsample_lanczos2d_aa_backward.default "
    "_upsample_nearest_exact1d.default _upsample_nearest_exact1d.vec "
    "_upsample_nearest_exact1d_backward.default _upsample_nearest_exact2d.default "
    "_upsample_nearest_exact2d.vec _upsample_nearest_exact2d_backward.default "
    "_upsample_nearest_exact3d.default _upsample_nearest_exact3d.vec "
    "_upsample_nearest_exact3d_backward.default _use_cudnn_ctc_loss.Tensor "
    "_use_cudnn_ctc_loss.default _use_cudnn_rnn_flatten_weight.default "
    "_use_miopen_ctc_loss.Tensor _use_miopen_ctc_loss.default _values.default "
    "_values_copy.default _version.default _weight_int4pack_mm.default "
    "_weight_int4pack_mm_for_cpu.default _weight_int4pack_mm_with_scales_and_zeros.default "
    "_weight_int8pack_mm.default _weight_norm.default "
    "_weight_norm_differentiable_backward.default _weight_norm_interface.default "
    "_weight_norm_interface_backward.default _wrapped_linear_prepack.default "
    "_wrapped_quantized_linear_prepacked.default abs.default absolute.default acos.Scalar "
    "acos.complex acos.default acos.float acos.int acosh.Scalar acosh.complex acosh.default "
    "acosh.float acosh.int adaptive_avg_pool1d.default adaptive_avg_pool2d.default "
    "adaptive_avg_pool3d.default adaptive_max_pool1d.default adaptive_max_pool2d.default "
    "adaptive_max_pool2d_backward.default adaptive_max_pool3d.default "
    "adaptive_max_pool3d_backward.default add.Scalar add.Tensor add.complex add.complex_float "
    "add.complex_int add.default add.float add.float_complex add.float_int add.int "
    "add.int_complex add.int_float add.str add.t addbmm.default addcdiv.default addcmul.default "
    "addmm.default addmm.dtype addmv.default addr.default adjoint.default "
    "affine_grid_generator.default affine_grid_generator_backward.default alias.default "
    "alias_copy.default all.bool all.default all.dim all.dims all.float all.int "
    "allclose.default amax.default amin.default aminmax.default angle.Scalar angle.complex "
    "angle.default angle.float angle.int any.bool any.default any.dim any.dims any.float "
    "any.int any.str arange.default arange.start arange.start_step arccos.default "
    "arccosh.default arcsin.default arcsinh.default arctan.default arctan2.default "
    "arctanh.default argmax.default argmin.default argsort.default argsort.stable "
    "argwhere.default as_strided.default as_strided_copy.default as_strided_scatter.default "
    "as_tensor.bool as_tensor.complex as_tensor.default as_tensor.float as_tensor.int "
    "as_tensor.list asin.Scalar asin.complex asin.default asin.float asin.int asinh.Scalar "
    "asinh.complex asinh.default asinh.float asinh.int atan.Scalar atan.complex atan.default "
    "atan.float atan.int atan2.Scalar_Scalar atan2.default atan2.float atan2.float_int "
    "atan2.int atan2.int_float atanh.Scalar atanh.complex atanh.default atanh.float atanh.int "
    "atleast_1d.Sequence atleast_1d.default atleast_2d.Sequence atleast_2d.default "
    "atleast_3d.Sequence atleast_3d.default avg_pool1d.default avg_pool2d.default "
    "avg_pool2d_backward.default avg_pool3d.default avg_pool3d_backward.default baddbmm.default "
    "baddbmm.dtype bartlett_window.default bartlett_window.periodic batch_norm_backward.default "
    "batch_norm_backward_elemt.default batch_norm_backward_reduce.default "
    "batch_norm_elemt.default batch_norm_stats.default bilinear.default bin.default "
    "binary_cross_entropy.default binary_cross_entropy_backward.default "
    "binary_cross_entropy_with_logits.default bincount.default bitwise_and.Scalar "
    "bitwise_and.Scalar_Tensor bitwise_and.Tensor bitwise_left_shift.Scalar_Tensor "
    "bitwise_left_shift.Tensor bitwise_left_shift.Tensor_Scalar bitwise_not.default "
    "bitwise_or.Scalar bitwise_or.Scalar_Tensor bitwise_or.Tensor "
    "bitwise_right_shift.Scalar_Tensor bitwise_right_shift.Tensor "
    "bitwise_right_shift.Tensor_Scalar bitwise_xor.Scalar bitwise_xor.Scalar_Tensor "
    "bitwise_xor.Tensor blackman_window.default blackman_window.periodic block_diag.default "
    "bmm.default bmm.dtype broadcast_shapes.default broadcast_tensors.default "
    "broadcast_to.default bucketize.Scalar bucketize.Tensor can_cast.default capitalize.default "
    "cartesian_prod.default cat.default ccol_indices.default ccol_indices_copy.default "
    "cdist.default ceil.Scalar ceil.default ceil.float ceil.int celu.default center.default "
    "chain_matmul.default chalf.default channel_shuffle.default cholesky.default "
    "cholesky_inverse.default cholesky_solve.default choose_qparams_optimized.default "
    "chr.default chunk.default clamp.Tensor clamp.default clamp_max.Tensor clamp_max.default "
    "clamp_min.Tensor clamp_min.default clip.Tensor clip.default clone.default coalesce.default "
    "col2im.default col_indices.default col_indices_copy.default column_stack.default "
    "combinations.default complex.default concat.default concatenate.default "
    "confirmed_by_owner.default conj.default conj_physical.default constant_pad_nd.default "
    "contiguous.default conv1d.default conv1d.padding conv2d.default conv2d.padding "
    "conv3d.default conv3d.padding conv_depthwise3d.default conv_tbc.default "
    "conv_tbc_backward.default conv_transpose1d.default conv_transpose2d.input "
    "conv_transpose3d.input convolution.default convolution_backward.default "
    "convolution_backward_overrideable.default convolution_overrideable.default "
    "copy.Dict_Tensor copy.Dict_bool copy.Dict_complex copy.Dict_float copy.Dict_int "
    "copy.Dict_str copy.default copy.t copy_sparse_to_sparse.default copysign.Scalar "
    "copysign.Tensor copysign.default copysign.float copysign.float_int copysign.int "
    "copysign.int_float corrcoef.default cos.Scalar cos.complex cos.default cos.float cos.int "
    "cosh.Scalar cosh.complex cosh.default cosh.float cosh.int cosine_embedding_loss.default "
    "cosine_similarity.default count.Tensor count.bool count.default count.float count.int "
    "count.str count_nonzero.default count_nonzero.dim_IntList cov.default cpu.default "
    "cross.default cross_entropy_loss.default crow_indices.default crow_indices_copy.default "
    "ctc_loss.IntList ctc_loss.Tensor cuda.default cudnn_affine_grid_generator.default "
    "cudnn_affine_grid_generator_backward.default cudnn_batch_norm_backward.default "
    "cudnn_convolution.default cudnn_convolution_add_relu.default "
    "cudnn_convolution_relu.default cudnn_convolution_transpose.default "
    "cudnn_grid_sampler.default cudnn_grid_sampler_backward.default cudnn_is_acceptable.default "
    "cummax.default cummaxmin_backward.default cummin.default cumprod.default "
    "cumprod_backward.default cumsum.default cumulative_trapezoid.dx cumulative_trapezoid.x "
    "data.default deg2rad.default degrees.Scalar degrees.float degrees.int dense_dim.default "
    "dequantize.any dequantize.list dequantize.self dequantize.tensor dequantize.tensors "
    "det.default detach.default detach_copy.default device.default device.with_index "
    "diag.default diag_embed.default diagflat.default diagonal.default "
    "diagonal_backward.default diagonal_copy.default diagonal_scatter.default dict.Dict_Tensor "
    "dict.Dict_bool dict.Dict_complex dict.Dict_float dict.Dict_int dict.Dict_str dict.Tensor "
    "dict.bool dict.complex dict.default dict.float dict.int dict.str diff.default "
    "digamma.default dim.default dist.default div.Scalar div.Scalar_mode div.Tensor "
    "div.Tensor_mode div.complex div.default div.float div.int divide.Scalar divide.Scalar_mode "
    "divide.Tensor divide.Tensor_mode divmod.float divmod.float_int divmod.int divmod.int_float "
    "dot.default dsplit.array dsplit.int dstack.default einsum.default einsum.sublist "
    "element_size.default elu.default elu_backward.default embedding.default "
    "embedding_backward.default embedding_bag.default embedding_bag.padding_idx "
    "embedding_dense_backward.default embedding_renorm.default "
    "embedding_sparse_backward.default empty.memory_format empty_like.default "
    "empty_permuted.default empty_quantized.default empty_strided.default endswith.default "
    "eq.Scalar eq.Tensor eq.Tensor_list eq.bool eq.bool_list eq.complex eq.complex_float "
    "eq.default eq.device eq.enum eq.float eq.float_complex eq.float_int eq.float_list eq.int "
    "eq.int_float eq.int_list eq.str eq.str_list equal.default erf.Scalar erf.default erf.float "
    "erf.int erfc.Scalar erfc.default erfc.float erfc.int erfinv.default exp.Scalar exp.complex "
    "exp.default exp.float exp.int exp2.default expand.default expand_as.default "
    "expand_copy.default expandtabs.default expm1.Scalar expm1.default expm1.float expm1.int "
    "eye.default eye.m fabs.Scalar fabs.float fabs.int factorial.int "
    "fake_quantize_per_channel_affine.default "
    "fake_quantize_per_channel_affine_cachemask.default "
    "fake_quantize_per_channel_affine_cachemask_backward.default "
    "fake_quantize_per_tensor_affine.default fake_quantize_per_tensor_affine.tensor_qparams "
    "fake_quantize_per_tensor_affine_cachemask.default "
    "fake_quantize_per_tensor_affine_cachemask_backward.default "
    "fbgemm_linear_fp16_weight.default fbgemm_linear_fp16_weight_fp32_activation.default "
    "fbgemm_linear_int8_weight.default fbgemm_linear_int8_weight_fp32_activation.default "
    "fbgemm_linear_quantize_weight.default fbgemm_pack_gemm_matrix_fp16.default "
    "fbgemm_pack_quantized_matrix.KN fbgemm_pack_quantized_matrix.default fft_fft.default "
    "fft_fft2.default fft_fftfreq.default fft_fftn.default fft_fftshift.default "
    "fft_hfft.default fft_hfft2.default fft_hfftn.default fft_ifft.default fft_ifft2.default "
    "fft_ifftn.default fft_ifftshift.default fft_ihfft.default fft_ihfft2.default "
    "fft_ihfftn.default fft_irfft.default fft_irfft2.default fft_irfftn.default "
    "fft_rfft.default fft_rfft2.default fft_rfftfreq.default fft_rfftn.default fill.Scalar "
    "fill.Tensor find.default fix.default flatten.using_ints flatten_dense_tensors.default "
    "flip.default fliplr.default flipud.default float_power.Scalar float_power.Tensor_Scalar "
    "float_power.Tensor_Tensor floor.Scalar floor.default floor.float floor.int "
    "floor_divide.Scalar floor_divide.default floordiv.default floordiv.float "
    "floordiv.float_int floordiv.int floordiv.int_float fmax.default fmin.default fmod.Scalar "
    "fmod.Tensor fmod.default fmod.float fmod.float_int fmod.int fmod.int_float format.default "
    "frac.default fractional_max_pool2d.default fractional_max_pool2d_backward.default "
    "fractional_max_pool3d.default fractional_max_pool3d_backward.default frexp.Tensor "
    "frexp.default frobenius_norm.dim from_file.default full.default full_like.default "
    "gamma.Scalar gamma.float gamma.int gather.default gather_backward.default gcd.default "
    "gcd.int ge.Scalar ge.Tensor ge.default ge.float ge.float_int ge.int ge.int_float ge.str "
    "gelu.default gelu_backward.default geqrf.default ger.default get.Tensor get.bool "
    "get.complex get.default_Tensor get.default_bool get.default_complex get.default_float "
    "get.default_int get.default_str get.float get.int get.str get_autocast_dtype.default "
    "get_device.default get_gradients.default glu.default glu_backward.default "
    "glu_backward_jvp.default glu_jvp.default gradient.array gradient.scalararray "
    "gradient.scalarint gradient.scalarrayarray gradient.scalarrayint gradient.tensorarray "
    "gradient.tensorarrayint greater.Scalar greater.Tensor greater_equal.Scalar "
    "greater_equal.Tensor grid_sampler.default grid_sampler_2d.default "
    "grid_sampler_2d_backward.default grid_sampler_3d.default grid_sampler_3d_backward.default "
    "group_norm.default gru_cell.default gt.Scalar gt.Tensor gt.default gt.float gt.float_int "
    "gt.int gt.int_float gt.str hamming_window.default hamming_window.periodic "
    "hamming_window.periodic_alpha hamming_window.periodic_alpha_beta hann_window.default "
    "hann_window.periodic hardshrink.default hardshrink_backward.default hardsigmoid.default "
    "hardsigmoid_backward.default hardswish.default hardswish_backward.default hardtanh.default "
    "hardtanh_backward.default has_torch_function.default hash.generic hash_tensor.default "
    "heaviside.default hex.default hinge_embedding_loss.default histc.default histogram.bin_ct "
    "histogram.bins_tensor histogramdd.TensorList_bins histogramdd.default histogramdd.int_bins "
    "hsplit.array hsplit.int hspmm.default hstack.default huber_loss.default "
    "huber_loss_backward.default hypot.default i0.default igamma.default igammac.default "
    "im2col.default imag.default index.Tensor index.Tensor_hacked_twin index.list_Tensor "
    "index.list_bool index.list_float index.list_int index.list_str index.str index_add.default "
    "index_copy.default index_fill.int_Scalar index_fill.int_Tensor index_put.default "
    "index_put.hacked_twin index_reduce.default index_select.default "
    "index_select_backward.default indices.default indices_copy.default "
    "infinitely_differentiable_gelu_backward.default initial_seed.default inner.default "
    "int_repr.default inverse.default is_autocast_cpu_enabled.default "
    "is_autocast_enabled.default is_coalesced.default is_complex.default is_conj.default "
    "is_contiguous.default is_contiguous.memory_format is_distributed.default "
    "is_floating_point.default is_grad_enabled.default is_inference.default is_leaf.default "
    "is_neg.default is_non_overlapping_and_dense.default is_nonzero.default is_owner.default "
    "is_pinned.default is_same_size.default is_scripting.default is_set_to.default "
    "is_signed.default is_strides_like_format.default is_vulkan_available.default "
    "isalnum.default isalpha.default isclose.default isdecimal.default isdigit.default "
    "isfinite.complex isfinite.default isfinite.float isidentifier.default isin.Scalar_Tensor "
    "isin.Tensor_Scalar isin.Tensor_Tensor isinf.complex isinf.default isinf.float "
    "islower.default isnan.complex isnan.default isnan.float isneginf.default isnumeric.default "
    "isposinf.default isprintable.default isreal.default isspace.default istft.default "
    "istitle.default isupper.default item.default items.Tensor items.bool items.complex "
    "items.float items.int items.str join.default kaiser_window.beta kaiser_window.default "
    "kaiser_window.periodic keys.Tensor keys.bool keys.complex keys.float keys.int keys.str "
    "kl_div.default kron.default kthvalue.default l1_loss.default layer_norm.default "
    "lcm.default ldexp.Tensor ldexp.default le.Scalar le.Tensor le.default le.float "
    "le.float_int le.int le.int_float le.str leaky_relu.default leaky_relu_backward.default "
    "len.Dict_Tensor len.Dict_bool len.Dict_complex len.Dict_float len.Dict_int len.Dict_str "
    "len.Tensor len.any len.str len.t lerp.Scalar lerp.Tensor less.Scalar less.Tensor "
    "less_equal.Scalar less_equal.Tensor lgamma.Scalar lgamma.default lgamma.float lgamma.int "
    "lift.default lift_fresh.default lift_fresh_copy.default linalg__powsum.default "
    "linalg_cholesky.default linalg_cholesky_ex.default linalg_cond.default linalg_cond.p_str "
    "linalg_cross.default linalg_det.default linalg_diagonal.default linalg_eig.default "
    "linalg_eigh.default linalg_eigvals.default linalg_eigvalsh.default "
    "linalg_householder_product.default linalg_inv.default linalg_inv_ex.default "
    "linalg_ldl_factor.default linalg_ldl_factor_ex.default linalg_ldl_solve.default "
    "linalg_lstsq.default linalg_lu.default linalg_lu_factor.default "
    "linalg_lu_factor_ex.default linalg_lu_solve.default linalg_matmul.default "
    "linalg_matrix_exp.default linalg_matrix_norm.default linalg_matrix_norm.str_ord "
    "linalg_matrix_power.default linalg_matrix_rank.atol_rtol_float "
    "linalg_matrix_rank.atol_rtol_tensor linalg_matrix_rank.default "
    "linalg_matrix_rank.tol_tensor linalg_matrix_sqrth.default linalg_multi_dot.default "
    "linalg_norm.default linalg_norm.ord_str linalg_pinv.atol_rtol_float "
    "linalg_pinv.atol_rtol_tensor linalg_pinv.default linalg_pinv.rcond_tensor "
    "linalg_polar.default linalg_qr.default linalg_slogdet.default linalg_solve.default "
    "linalg_solve_ex.default linalg_solve_triangular.default linalg_svd.default "
    "linalg_svdvals.default linalg_tensorinv.default linalg_tensorsolve.default "
    "linalg_vander.default linalg_vecdot.default linalg_vector_norm.default linear.default "
    "linear_backward.default linspace.Scalar_Tensor linspace.Tensor_Scalar "
    "linspace.Tensor_Tensor linspace.default list.default list.t ljust.default "
    "local_value.default log.Scalar log.Scalar_Scalar log.complex log.complex_complex "
    "log.complex_float log.complex_int log.default log.float log.float_complex log.float_float "
    "log.float_int log.int log.int_complex log.int_float log.int_int log10.Scalar log10.complex "
    "log10.default log10.float log10.int log1p.Scalar log1p.default log1p.float log1p.int "
    "log2.default log_sigmoid.default log_sigmoid_backward.default log_sigmoid_forward.default "
    "log_softmax.int logaddexp.default logaddexp2.default logcumsumexp.default logdet.default "
    "logical_and.default logical_not.default logical_or.default logical_xor.default "
    "logit.default logit_backward.default logspace.Scalar_Tensor logspace.Tensor_Scalar "
    "logspace.Tensor_Tensor logspace.default logsumexp.default lower.default lstm_cell.default "
    "lstm_mps_backward.default lstrip.default lt.Scalar lt.Tensor lt.default lt.float "
    "lt.float_int lt.int lt.int_float lt.str lu_solve.default lu_unpack.default mH.a mH.default "
    "mT.a mT.default margin_ranking_loss.default masked_fill.Scalar masked_fill.Tensor "
    "masked_scatter.default masked_scatter_backward.default masked_select.default "
    "masked_select_backward.default mathremainder.default mathremainder.float "
    "mathremainder.float_int mathremainder.int mathremainder.int_float matmul.default "
    "matmul_backward.default matrix_H.a matrix_H.default matrix_exp.default "
    "matrix_exp_backward.default matrix_power.default max.default max.dim max.other "
    "max_pool1d.default max_pool1d_with_indices.default max_pool2d.default "
    "max_pool2d_backward.default max_pool2d_with_indices.default "
    "max_pool2d_with_indices_backward.default max_pool3d.default "
    "max_pool3d_with_indices.default max_pool3d_with_indices_backward.default "
    "max_unpool2d.default max_unpool3d.default maximum.default mean.default mean.dim "
    "median.default median.dim meshgrid.default meshgrid.indexing min.default min.dim min.other "
    "minimum.default miopen_batch_norm_backward.default miopen_convolution.default "
    "miopen_convolution_add_relu.default miopen_convolution_relu.default "
    "miopen_convolution_transpose.default miopen_ctc_loss.Tensor miopen_ctc_loss.default "
    "miopen_depthwise_convolution.default miopen_rnn_backward.default mish.default "
    "mish_backward.default mkldnn_adaptive_avg_pool2d.default "
    "mkldnn_adaptive_avg_pool2d_backward.default mkldnn_convolution.default "
    "mkldnn_linear.default mkldnn_linear_backward.default mkldnn_linear_backward_input.default "
    "mkldnn_linear_backward_weights.default mkldnn_max_pool2d.default "
    "mkldnn_max_pool2d_backward.default mkldnn_max_pool3d.default "
    "mkldnn_max_pool3d_backward.default mkldnn_reorder_conv2d_weight.default "
    "mkldnn_reorder_conv3d_weight.default mkldnn_rnn_layer.default "
    "mkldnn_rnn_layer_backward.default mm.default mm.dtype mode.default modf.default "
    "moveaxis.int moveaxis.intlist movedim.int movedim.intlist mps_convolution_backward.default "
    "mps_convolution_transpose_backward.default mse_loss.default mse_loss_backward.default "
    "msort.default mul.Scalar mul.Tensor mul.complex mul.complex_float mul.complex_int "
    "mul.default mul.float mul.float_complex mul.float_int mul.int mul.int_complex "
    "mul.int_float mul.left_t mul.right_ multi_margin_loss.default "
    "multi_margin_loss_backward.default multilabel_margin_loss.default "
    "multilabel_margin_loss_backward.default multilabel_margin_loss_forward.default "
    "multiply.Scalar multiply.Tensor mv.default mvlgamma.default nan_to_num.default "
    "nanmean.default nanmedian.default nanmedian.dim nanquantile.default nanquantile.scalar "
    "nansum.default narrow.Tensor narrow.default narrow_copy.default "
    "native_batch_norm_backward.default native_channel_shuffle.default "
    "native_dropout_backward.default native_group_norm.default "
    "native_group_norm_backward.default native_layer_norm.default "
    "native_layer_norm_backward.default native_norm.ScalarOpt_dim_dtype native_norm.default "
    "ne.Scalar ne.Tensor ne.Tensor_list ne.bool ne.bool_list ne.complex ne.complex_float "
    "ne.default ne.device ne.enum ne.float ne.float_complex ne.float_int ne.float_list ne.int "
    "ne.int_float ne.int_list ne.str ne.str_list neg.Scalar neg.complex neg.default neg.float "
    "neg.int negative.default nested_to_padded_tensor.default new_empty.default "
    "new_empty_strided.default new_full.default new_ones.default new_zeros.default "
    "nextafter.default nll_loss.default nll_loss2d.default nll_loss2d_backward.default "
    "nll_loss2d_forward.default nll_loss_backward.default nll_loss_forward.default "
    "nll_loss_nd.default nonzero.default nonzero_numpy.default nonzero_static.default "
    "norm.Scalar norm.ScalarOpt_dim norm.ScalarOpt_dim_dtype norm.ScalarOpt_dtype "
    "norm_except_dim.default not_equal.Scalar not_equal.Tensor nuclear_norm.default "
    "nuclear_norm.dim numel.default numpy_T.a numpy_T.default oct.default one_hot.default "
    "ones.default ones_like.default ord.default orgqr.default ormqr.default outer.default "
    "output_nr.default owner.default owner_name.default pad.default pad_sequence.default "
    "pairwise_distance.default partition.default pdist.default percentFormat.default "
    "permute.default permute_copy.default pin_memory.default pinverse.default "
    "pixel_shuffle.default pixel_unshuffle.default poisson_nll_loss.default polar.Scalar_Scalar "
    "polar.default polar.float polar.float_int polar.int polar.int_float polygamma.default "
    "positive.default pow.Scalar pow.Scalar_Scalar pow.Tensor_Scalar pow.Tensor_Tensor "
    "pow.complex pow.complex_float pow.float pow.float_complex pow.float_int pow.int "
    "pow.int_float pow.int_to_int prelu.default prod.default prod.dim_int promote_types.default "
    "put.default q_per_channel_axis.default q_per_channel_scales.default "
    "q_per_channel_zero_points.default q_scale.default q_zero_point.default qr.default "
    "qscheme.default quantile.default quantile.scalar quantize_per_channel.default "
    "quantize_per_tensor.default quantize_per_tensor.tensor_qparams quantize_per_tensor.tensors "
    "quantize_per_tensor_dynamic.default quantized_batch_norm.default quantized_gru.data "
    "quantized_gru.data_legacy quantized_gru.input quantized_gru.input_legacy "
    "quantized_gru_cell.default quantized_lstm.data quantized_lstm.data_legacy "
    "quantized_lstm.input quantized_lstm.input_legacy quantized_lstm_cell.default "
    "quantized_max_pool1d.default quantized_max_pool2d.default quantized_max_pool3d.default "
    "quantized_rnn_relu_cell.default quantized_rnn_tanh_cell.default rad2deg.default "
    "radians.Scalar radians.float radians.int range.default range.step ravel.default "
    "real.default reciprocal.default reflection_pad1d.default reflection_pad1d_backward.default "
    "reflection_pad2d.default reflection_pad2d_backward.default reflection_pad3d.default "
    "reflection_pad3d_backward.default relu.default relu6.default remainder.Scalar "
    "remainder.Scalar_Tensor remainder.Tensor remainder.default remainder.float "
    "remainder.float_int remainder.int remainder.int_float renorm.default repeat.default "
    "repeat_interleave.Tensor repeat_interleave.self_Tensor repeat_interleave.self_int "
    "replace.default replication_pad1d.default replication_pad1d_backward.default "
    "replication_pad2d.default replication_pad2d_backward.default replication_pad3d.default "
    "replication_pad3d_backward.default reshape.default reshape_as.default resize.default "
    "resize_as.default resize_as_sparse.default resolve_conj.default resolve_neg.default "
    "result_type.Scalar result_type.Scalar_Scalar result_type.Scalar_Tensor result_type.Tensor "
    "retains_grad.default rfind.default rindex.default rjust.default rms_norm.default "
    "rnn_relu_cell.default rnn_tanh_cell.default roll.default rot90.default round.Scalar "
    "round.decimals round.default round.float round.int row_indices.default "
    "row_indices_copy.default row_stack.default rpartition.default "
    "rrelu_with_noise_backward.default rsplit.default rsqrt.default rstrip.default rsub.Scalar "
    "rsub.Tensor scalar_tensor.default scatter.reduce scatter.src scatter.value "
    "scatter.value_reduce scatter_add.default scatter_reduce.two searchsorted.Scalar "
    "searchsorted.Tensor segment_reduce.default select.int select.t select_backward.default "
    "select_copy.int select_scatter.default selu.default set.default set.source_Storage "
    "set.source_Storage_storage_offset set.source_Tensor sgn.default sigmoid.default "
    "sigmoid_backward.default sign.default signbit.default silu.default silu_backward.default "
    "sin.Scalar sin.complex sin.default sin.float sin.int sinc.default sinh.Scalar sinh.complex "
    "sinh.default sinh.float sinh.int size.default size.int slice.Tensor slice.str slice.t "
    "slice_backward.default slice_copy.Tensor slice_inverse.default slice_scatter.default "
    "slogdet.default slow_conv3d.default slow_conv3d_forward.default "
    "slow_conv_dilated2d.default slow_conv_dilated3d.default slow_conv_transpose2d.default "
    "slow_conv_transpose3d.default smm.default smooth_l1_loss.default "
    "smooth_l1_loss_backward.default soft_margin_loss.default soft_margin_loss_backward.default "
    "softmax.int softplus.default softplus_backward.default softshrink.default "
    "softshrink_backward.default sort.default sort.stable sorted.Tensor sorted.any sorted.bool "
    "sorted.float sorted.int sorted.str sparse_bsc_tensor.ccol_row_value "
    "sparse_bsc_tensor.ccol_row_value_size sparse_bsr_tensor.crow_col_value "
    "sparse_bsr_tensor.crow_col_value_size sparse_compressed_tensor.comp_plain_value "
    "sparse_compressed_tensor.comp_plain_value_size sparse_coo_tensor.indices "
    "sparse_coo_tensor.indices_size sparse_coo_tensor.size sparse_csc_tensor.ccol_row_value "
    "sparse_csc_tensor.ccol_row_value_size sparse_csr_tensor.crow_col_value "
    "sparse_csr_tensor.crow_col_value_size sparse_dim.default sparse_mask.default "
    "sparse_resize.default sparse_resize_and_clear.default sparse_sampled_addmm.default "
    "special_airy_ai.default special_bessel_j0.default special_bessel_j1.default "
    "special_bessel_y0.default special_bessel_y1.default special_chebyshev_polynomial_t.default "
    "special_chebyshev_polynomial_t.n_scalar special_chebyshev_polynomial_t.x_scalar "
    "special_chebyshev_polynomial_u.default special_chebyshev_polynomial_u.n_scalar "
    "special_chebyshev_polynomial_u.x_scalar special_chebyshev_polynomial_v.default "
    "special_chebyshev_polynomial_v.n_scalar special_chebyshev_polynomial_v.x_scalar "
    "special_chebyshev_polynomial_w.default special_chebyshev_polynomial_w.n_scalar "
    "special_chebyshev_polynomial_w.x_scalar special_digamma.default special_entr.default "
    "special_erf.default special_erfc.default special_erfcx.default special_erfinv.default "
    "special_exp2.default special_expit.default special_expm1.default special_gammainc.default "
    "special_gammaincc.default special_gammaln.default special_hermite_polynomial_h.default "
    "special_hermite_polynomial_h.n_scalar special_hermite_polynomial_h.x_scalar "
    "special_hermite_polynomial_he.default special_hermite_polynomial_he.n_scalar "
    "special_hermite_polynomial_he.x_scalar special_i0.default special_i0e.default "
    "special_i1.default special_i1e.default special_laguerre_polynomial_l.default "
    "special_laguerre_polynomial_l.n_scalar special_laguerre_polynomial_l.x_scalar "
    "special_legendre_polynomial_p.default special_legendre_polynomial_p.n_scalar "
    "special_legendre_polynomial_p.x_scalar special_log1p.default special_log_ndtr.default "
    "special_log_softmax.default special_logit.default special_logsumexp.default "
    "special_modified_bessel_i0.default special_modified_bessel_i1.default "
    "special_modified_bessel_k0.default special_modified_bessel_k1.default "
    "special_multigammaln.default special_ndtr.default special_ndtri.default "
    "special_polygamma.default special_psi.default special_round.default "
    "special_scaled_modified_bessel_k0.default special_scaled_modified_bessel_k1.default "
    "special_shifted_chebyshev_polynomial_t.default "
    "special_shifted_chebyshev_polynomial_t.n_scalar "
    "special_shifted_chebyshev_polynomial_t.x_scalar "
    "special_shifted_chebyshev_polynomial_u.default "
    "special_shifted_chebyshev_polynomial_u.n_scalar "
    "special_shifted_chebyshev_polynomial_u.x_scalar "
    "special_shifted_chebyshev_polynomial_v.default "
    "special_shifted_chebyshev_polynomial_v.n_scalar "
    "special_shifted_chebyshev_polynomial_v.x_scalar "
    "special_shifted_chebyshev_polynomial_w.default "
    "special_shifted_chebyshev_polynomial_w.n_scalar "
    "special_shifted_chebyshev_polynomial_w.x_scalar special_sinc.default "
    "special_softmax.default special_spherical_bessel_j0.default special_xlog1py.default "
    "special_xlog1py.other_scalar special_xlog1py.self_scalar special_xlogy.default "
    "special_xlogy.other_scalar special_xlogy.self_scalar special_zeta.default "
    "special_zeta.other_scalar special_zeta.self_scalar split.Tensor split.default split.sizes "
    "split.str split_copy.Tensor split_with_sizes.default split_with_sizes_copy.default "
    "splitlines.default sqrt.Scalar sqrt.complex sqrt.default sqrt.float sqrt.int "
    "square.default squeeze.default squeeze.dim squeeze.dims squeeze_copy.default "
    "squeeze_copy.dim squeeze_copy.dims sspaddmm.default stack.default startswith.default "
    "std.correction std.default std.dim std_mean.correction std_mean.default std_mean.dim "
    "stft.center stft.default storage_offset.default str.default stride.default stride.int "
    "strip.default sub.Scalar sub.Tensor sub.complex sub.complex_float sub.complex_int "
    "sub.default sub.float sub.float_complex sub.float_int sub.int sub.int_complex "
    "sub.int_float subtract.Scalar subtract.Tensor sum.bool sum.complex sum.default "
    "sum.dim_IntList sum.float sum.int sum_to_size.default svd.default swapaxes.default "
    "swapcase.default swapdims.default sym_is_contiguous.default sym_numel.default "
    "sym_size.default sym_size.int sym_storage_offset.default sym_stride.default sym_stride.int "
    "t.default t_copy.default take.default take_along_dim.default tan.Scalar tan.complex "
    "tan.default tan.float tan.int tanh.Scalar tanh.complex tanh.default tanh.float tanh.int "
    "tanh_backward.default tensor.bool tensor.complex tensor.default tensor.float tensor.int "
    "tensor_split.indices tensor_split.sections tensor_split.tensor_indices_or_sections "
    "tensordot.default thnn_conv2d.default threshold.default threshold_backward.default "
    "tile.default title.default to.device to.dtype to.dtype_layout to.other to.prim_Device "
    "to.prim_dtype to.prim_other to_dense.default to_dense_backward.default to_here.default "
    "to_mkldnn.default to_mkldnn_backward.default to_padded_tensor.default to_sparse.default "
    "to_sparse.sparse_dim to_sparse_bsc.default to_sparse_bsr.default to_sparse_csc.default "
    "to_sparse_csr.default topk.default trace.default trace_backward.default transpose.int "
    "transpose_copy.int trapezoid.dx trapezoid.x trapz.dx trapz.x triangular_solve.default "
    "tril.default tril_indices.default triplet_margin_loss.default triu.default "
    "triu_indices.default true_divide.Scalar true_divide.Tensor trunc.default type_as.default "
    "unbind.int unbind_copy.int unflatten.int unflatten_dense_tensors.default unfold.default "
    "unfold_backward.default unfold_copy.default unique_consecutive.default unique_dim.default "
    "unique_dim_consecutive.default unsafe_chunk.default unsafe_split.Tensor "
    "unsafe_split_with_sizes.default unsqueeze.default unsqueeze_copy.default upper.default "
    "upsample_bicubic2d.default upsample_bicubic2d.vec upsample_bicubic2d_backward.default "
    "upsample_bilinear2d.default upsample_bilinear2d.vec upsample_bilinear2d_backward.default "
    "upsample_linear1d.default upsample_linear1d.vec upsample_linear1d_backward.default "
    "upsample_nearest1d.default upsample_nearest1d.vec upsample_nearest1d_backward.default "
    "upsample_nearest2d.default upsample_nearest2d.vec upsample_nearest2d_backward.default "
    "upsample_nearest3d.default upsample_nearest3d.vec upsample_nearest3d_backward.default "
    "upsample_trilinear3d.default upsample_trilinear3d.vec "
    "upsample_trilinear3d_backward.default value_selecting_reduction_backward.default "
    "values.Tensor values.bool values.complex values.default values.float values.int values.str "
    "values_copy.default vander.default var.correction var.default var.dim var_mean.correction "
    "var_mean.default var_mean.dim vdot.default view.default view.dtype view_as.default "
    "view_as_complex.default view_as_complex_copy.default view_as_real.default "
    "view_as_real_copy.default view_copy.default view_copy.dtype vsplit.array vsplit.int "
    "vstack.default where.Scalar where.ScalarOther where.ScalarSelf where.default where.self "
    "xlogy.Scalar_Other xlogy.Scalar_Self xlogy.Tensor zero.default zeros.default "
    "zeros_like.default zfill.default ");
add("torch.ops.aten.", Schema, {draws()},
    "_cudnn_attention_backward.default _cudnn_attention_forward.default "
    "_cudnn_init_dropout_state.default _cudnn_rnn.default _efficient_attention_forward.default "
    "_flash_attention_forward.default _flash_attention_forward.quantized _fused_dropout.default "
    "_fused_sdp_choice.default _lstm_mps.default _nested_tensor_softmax_with_shape.default "
    "_sample_dirichlet.default _scaled_dot_product_attention_math.default "
    "_scaled_dot_product_attention_math_for_mps.default "
    "_scaled_dot_product_cudnn_attention.default "
    "_scaled_dot_product_cudnn_attention_backward.default "
    "_scaled_dot_product_efficient_attention.default "
    "_scaled_dot_product_efficient_attention_backward.default "
    "_scaled_dot_product_flash_attention.default _scaled_dot_product_flash_attention.quantized "
    "_scaled_dot_product_flash_attention_for_cpu.default "
    "_scaled_dot_product_fused_attention_overrideable.default _standard_gamma.default "
    "_triton_scaled_dot_attention.default alpha_dropout.default bernoulli.Tensor "
    "bernoulli.default bernoulli.p binomial.default cauchy.default dropout.default "
    "exponential.default feature_alpha_dropout.default feature_dropout.default "
    "geometric.default gru.data gru.input log_normal.default lstm.data lstm.input "
    "miopen_rnn.default multinomial.default native_dropout.default normal.Tensor_Tensor "
    "normal.Tensor_float normal.float_Tensor normal.float_float normal_functional.default "
    "poisson.default rand.default rand.generator rand_like.default rand_like.generator "
    "randint.default randint.generator randint.low randint.low_generator randint_like.Tensor "
    "randint_like.Tensor_generator randint_like.default randint_like.generator "
    "randint_like.low_dtype randint_like.low_generator_dtype randn.default randn.generator "
    "randn_like.default randn_like.generator random.default random.from random.to "
    "randperm.default randperm.generator rnn_relu.data rnn_relu.input rnn_tanh.data "
    "rnn_tanh.input rrelu.default rrelu_with_noise_functional.default "
    "scaled_dot_product_attention.default uniform.default ");
add("torch.ops.aten.", Schema, {draws(), writes({-1, "out"})},
    "_cudnn_init_dropout_state.out _sample_dirichlet.out _standard_gamma.out "
    "_triton_scaled_dot_attention.out bernoulli.Tensor_out bernoulli.float_out bernoulli.out "
    "binomial.out cauchy.out exponential.out geometric.out log_normal.out multinomial.out "
    "normal.Tensor_Tensor_out normal.Tensor_float_out normal.float_Tensor_out "
    "normal.float_float_out normal.out poisson.out rand.generator_out rand.out "
    "rand_like.generator_out rand_like.out randint.generator_out randint.low_generator_out "
    "randint.low_out randint.out randint_like.Tensor_generator_out randint_like.Tensor_out "
    "randint_like.generator_out randint_like.low_dtype_out randint_like.low_generator_dtype_out "
    "randint_like.out randn.generator_out randn.out randn_like.generator_out randn_like.out "
    "random.from_out random.out random.to_out randperm.generator_out randperm.out uniform.out ");
add("torch.ops.aten.", Schema, {draws(), writes({-1, "out"}), writes({1, "noise"})},
    "rrelu_with_noise.out ");
add("torch.ops.aten.", Schema, {draws(), writes({-1, "out0"}), writes({-1, "out1"})},
    "_fused_dropout.out native_dropout.out ");
add("torch.ops.aten.", Schema, {draws(), writes({-1, "out0"}), writes({-1, "out1"}), writes({-1, "out2"}), writes({-1, "out3"}), writes({-1, "out4"})},
    "_cudnn_rnn.out miopen_rnn.out ");
add("torch.ops.aten.", Schema, {draws(), writes({-1, "out0"}), writes({-1, "out1"}), writes({-1, "out2"}), writes({-1, "out3"}), writes({-1, "out4"}), writes({-1, "out5"})},
    "_lstm_mps.out ");
add("torch.ops.aten.", Schema, {draws(), writes({0, "out"})},
    "_cudnn_attention_forward_no_dropout_inplace.default "
    "_flash_attention_forward_no_dropout_inplace.default ");
add("torch.ops.aten.", Schema, {draws(), writes({0, "self"})},
    "_fill_mem_eff_dropout_mask_.default alpha_dropout_.default bernoulli_.Tensor "
    "bernoulli_.float cauchy_.default dropout_.default exponential_.default "
    "feature_alpha_dropout_.default feature_dropout_.default geometric_.default "
    "log_normal_.default normal_.default random_.default random_.from random_.to rrelu_.default "
    "uniform_.default ");
add("torch.ops.aten.", Schema, {draws(), writes({0, "self"}), writes({1, "noise"})},
    "rrelu_with_noise_.default ");
add("torch.ops.aten.", Schema, {draws(), writes({1, "noise"})},
    "rrelu_with_noise.default ");
add("torch.ops.aten.", Schema, {if_on({1, "running_mean"}, writes({1, "running_mean"})), if_on({1, "running_mean"}, writes({2, "running_var"}))},
    "batch_norm_update_stats.default ");
add("torch.ops.aten.", Schema, {if_on({1, "running_mean"}, writes({1, "running_mean"})), if_on({1, "running_mean"}, writes({2, "running_var"})), writes({-1, "out0"}), writes({-1, "out1"})},
    "batch_norm_update_stats.out ");
add("torch.ops.aten.", Schema, {if_on({3, "running_mean"}, writes({3, "running_mean"})), if_on({3, "running_mean"}, writes({4, "running_var"}))},
    "batch_norm_gather_stats.default batch_norm_gather_stats_with_counts.default ");
add("torch.ops.aten.", Schema, {if_on({3, "running_mean"}, writes({3, "running_mean"})), if_on({3, "running_mean"}, writes({4, "running_var"})), writes({-1, "out0"}), writes({-1, "out1"})},
    "batch_norm_gather_stats.out batch_norm_gather_stats_with_counts.out ");
add("torch.ops.aten.", Schema, {if_on({5, "training"}, writes({3, "running_mean"})), if_on({5, "training"}, writes({4, "running_var"}))},
    "_batch_norm_impl_index.default batch_norm.default cudnn_batch_norm.default "
    "miopen_batch_norm.default native_batch_norm.default ");
add("torch.ops.aten.", Schema, {if_on({5, "training"}, writes({3, "running_mean"})), if_on({5, "training"}, writes({4, "running_var"})), writes({-1, "out"}), writes({-1, "save_invstd"}), writes({-1, "save_mean"})},
    "native_batch_norm.out ");
add("torch.ops.aten.", Schema, {if_on({5, "training"}, writes({3, "running_mean"})), if_on({5, "training"}, writes({4, "running_var"})), writes({-1, "out0"}), writes({-1, "out1"}), writes({-1, "out2"})},
    "miopen_batch_norm.out ");
add("torch.ops.aten.", Schema, {if_on({5, "training"}, writes({3, "running_mean"})), if_on({5, "training"}, writes({4, "running_var"})), writes({-1, "out0"}), writes({-1, "out1"}), writes({-1, "out2"}), writes({-1, "out3"})},
    "cudnn_batch_norm.out ");
add("torch.ops.aten.", Schema, {if_on({5, "use_input_stats"}, writes({3, "running_mean"})), if_on({5, "use_input_stats"}, writes({4, "running_var"}))},
    "instance_norm.default ");
add("torch.ops.aten.", Schema, {other()},
    "grad.default wait.default ");
add("torch.ops.aten.", Schema, {writes({-1, "H"}), writes({-1, "U"})},
    "linalg_polar.out ");
add("torch.ops.aten.", Schema, {writes({-1, "L"}), writes({-1, "P"}), writes({-1, "U"})},
    "linalg_lu.out lu_unpack.out ");
add("torch.ops.aten.", Schema, {writes({-1, "L"}), writes({-1, "info"})},
    "linalg_cholesky_ex.L ");
add("torch.ops.aten.", Schema, {writes({-1, "LD"}), writes({-1, "info"}), writes({-1, "pivots"})},
    "linalg_ldl_factor_ex.out ");
add("torch.ops.aten.", Schema, {writes({-1, "LD"}), writes({-1, "pivots"})},
    "linalg_ldl_factor.out ");
add("torch.ops.aten.", Schema, {writes({-1, "LU"}), writes({-1, "info"}), writes({-1, "pivots"})},
    "linalg_lu_factor_ex.out ");
add("torch.ops.aten.", Schema, {writes({-1, "LU"}), writes({-1, "info"}), writes({-1, "pivots"}), writes({-1, "result"})},
    "_linalg_solve_ex.result ");
add("torch.ops.aten.", Schema, {writes({-1, "LU"}), writes({-1, "logabsdet"}), writes({-1, "pivots"}), writes({-1, "sign"})},
    "_linalg_slogdet.sign ");
add("torch.ops.aten.", Schema, {writes({-1, "LU"}), writes({-1, "pivots"})},
    "linalg_lu_factor.out ");
add("torch.ops.aten.", Schema, {writes({-1, "LU"}), writes({-1, "pivots"}), writes({-1, "result"})},
    "_linalg_det.result ");
add("torch.ops.aten.", Schema, {writes({-1, "M"}), writes({-1, "X"})},
    "triangular_solve.X ");
add("torch.ops.aten.", Schema, {writes({-1, "Q"}), writes({-1, "R"})},
    "linalg_qr.out qr.Q ");
add("torch.ops.aten.", Schema, {writes({-1, "S"}), writes({-1, "U"}), writes({-1, "V"})},
    "svd.U ");
add("torch.ops.aten.", Schema, {writes({-1, "S"}), writes({-1, "U"}), writes({-1, "Vh"})},
    "_linalg_svd.U linalg_svd.U ");
add("torch.ops.aten.", Schema, {writes({-1, "a"}), writes({-1, "tau"})},
    "geqrf.a ");
add("torch.ops.aten.", Schema, {writes({-1, "bin_edges"}), writes({-1, "hist"})},
    "histogram.bin_ct_out histogram.bins_tensor_out ");
add("torch.ops.aten.", Schema, {writes({-1, "buffer"}), writes({-1, "output"})},
    "log_sigmoid_forward.output ");
add("torch.ops.aten.", Schema, {writes({-1, "eigenvalues"}), writes({-1, "eigenvectors"})},
    "_linalg_eigh.eigenvalues linalg_eig.out ");
add("torch.ops.aten.", Schema, {writes({-1, "eigvals"}), writes({-1, "eigvecs"})},
    "linalg_eigh.eigvals ");
add("torch.ops.aten.", Schema, {writes({-1, "exponent"}), writes({-1, "mantissa"})},
    "frexp.Tensor_out ");
add("torch.ops.aten.", Schema, {writes({-1, "grad_bias"}), writes({-1, "grad_input"}), writes({-1, "grad_weight"})},
    "_slow_conv2d_backward.grad_input ");
add("torch.ops.aten.", Schema, {writes({-1, "grad_input"})},
    "_softmax_backward_data.out _upsample_bicubic2d_aa_backward.grad_input "
    "_upsample_bilinear2d_aa_backward.grad_input _upsample_lanczos2d_aa_backward.grad_input "
    "_upsample_nearest_exact1d_backward.grad_input "
    "_upsample_nearest_exact2d_backward.grad_input "
    "_upsample_nearest_exact3d_backward.grad_input adaptive_avg_pool3d_backward.grad_input "
    "adaptive_max_pool2d_backward.grad_input adaptive_max_pool3d_backward.grad_input "
    "avg_pool2d_backward.grad_input avg_pool3d_backward.grad_input "
    "binary_cross_entropy_backward.grad_input elu_backward.grad_input "
    "fractional_max_pool2d_backward.grad_input fractional_max_pool3d_backward.grad_input "
    "gelu_backward.grad_input glu_backward.grad_input hardshrink_backward.grad_input "
    "hardsigmoid_backward.grad_input hardtanh_backward.grad_input huber_loss_backward.out "
    "leaky_relu_backward.grad_input log_sigmoid_backward.grad_input logit_backward.grad_input "
    "max_pool2d_with_indices_backward.grad_input max_pool3d_with_indices_backward.grad_input "
    "mse_loss_backward.grad_input multi_margin_loss_backward.grad_input "
    "multilabel_margin_loss_backward.grad_input nll_loss2d_backward.grad_input "
    "nll_loss_backward.grad_input reflection_pad1d_backward.grad_input "
    "reflection_pad2d_backward.grad_input reflection_pad3d_backward.grad_input "
    "replication_pad1d_backward.grad_input replication_pad2d_backward.grad_input "
    "replication_pad3d_backward.grad_input sigmoid_backward.grad_input silu_backward.grad_input "
    "smooth_l1_loss_backward.grad_input soft_margin_loss_backward.grad_input "
    "softplus_backward.grad_input softshrink_backward.grad_input tanh_backward.grad_input "
    "threshold_backward.grad_input upsample_bicubic2d_backward.grad_input "
    "upsample_bilinear2d_backward.grad_input upsample_linear1d_backward.grad_input "
    "upsample_nearest1d_backward.grad_input upsample_nearest2d_backward.grad_input "
    "upsample_nearest3d_backward.grad_input upsample_trilinear3d_backward.grad_input ");
add("torch.ops.aten.", Schema, {writes({-1, "indices"}), writes({-1, "out"})},
    "adaptive_max_pool2d.out adaptive_max_pool3d.out max_pool2d_with_indices.out "
    "max_pool3d_with_indices.out ");
add("torch.ops.aten.", Schema, {writes({-1, "indices"}), writes({-1, "output"})},
    "fractional_max_pool2d.output fractional_max_pool3d.output ");
add("torch.ops.aten.", Schema, {writes({-1, "indices"}), writes({-1, "values"})},
    "cummax.out cummin.out kthvalue.values median.dim_values mode.values nanmedian.dim_values "
    "sort.values sort.values_stable topk.values ");
add("torch.ops.aten.", Schema, {writes({-1, "info"}), writes({-1, "inverse"})},
    "linalg_inv_ex.inverse ");
add("torch.ops.aten.", Schema, {writes({-1, "info"}), writes({-1, "result"})},
    "linalg_solve_ex.out ");
add("torch.ops.aten.", Schema, {writes({-1, "is_target"}), writes({-1, "output"})},
    "multilabel_margin_loss_forward.output ");
add("torch.ops.aten.", Schema, {writes({-1, "logabsdet"}), writes({-1, "sign"})},
    "linalg_slogdet.out slogdet.out ");
add("torch.ops.aten.", Schema, {writes({-1, "max"}), writes({-1, "max_values"})},
    "max.dim_max ");
add("torch.ops.aten.", Schema, {writes({-1, "max"}), writes({-1, "min"})},
    "aminmax.out ");
add("torch.ops.aten.", Schema, {writes({-1, "min"}), writes({-1, "min_indices"})},
    "min.dim_min ");
add("torch.ops.aten.", Schema, {writes({-1, "out"})},
    "__lshift__.Scalar_out __lshift__.Tensor_out __rshift__.Scalar_out __rshift__.Tensor_out "
    "_adaptive_avg_pool2d.out _adaptive_avg_pool2d_backward.out _adaptive_avg_pool3d.out "
    "_adaptive_avg_pool3d_backward.out _add_relu.Scalar_out _add_relu.out _addmm_activation.out "
    "_cdist_backward.out _cdist_forward.out _cholesky_solve_helper.out _chunk_cat.out "
    "_coalesce.out _coalesced.out _compute_linear_combination.out _conj_copy.out "
    "_conj_physical.out _conv_depthwise2d.out _convert_indices_from_coo_to_csr.out "
    "_convert_indices_from_csr_to_coo.out _convolution.out _copy_from.out "
    "_copy_from_and_resize.out _ctc_loss_backward.out _cudnn_rnn_flatten_weight.out "
    "_dirichlet_grad.out _efficientzerotensor.out _embedding_bag_dense_backward.out "
    "_embedding_bag_per_sample_weights_backward.out _empty_affine_quantized.out "
    "_empty_per_channel_affine_quantized.out _euclidean_dist.out "
    "_fake_quantize_learnable_per_channel_affine.out "
    "_fake_quantize_learnable_per_tensor_affine.out _fft_c2c.out _fft_c2r.out _fft_r2c.out "
    "_foobar.out _fw_primal_copy.out _grid_sampler_2d_cpu_fallback.out _grouped_mm.out "
    "_histogramdd_from_bin_cts.out _histogramdd_from_bin_tensors.out _index_put_impl.out "
    "_indices_copy.out _int_mm.out _log_softmax.out _log_softmax_backward_data.out "
    "_logcumsumexp.out _make_dual_copy.out _make_per_channel_quantized_tensor.out "
    "_make_per_tensor_quantized_tensor.out _masked_scale.out _masked_softmax.out "
    "_masked_softmax_backward.out _mkldnn_reshape.out _mkldnn_transpose.out "
    "_mps_convolution.out _mps_convolution_transpose.out _neg_view_copy.out "
    "_nested_from_padded.out _nested_from_padded_and_nested_example.out "
    "_nested_get_values_copy.out _nested_tensor_from_mask.out "
    "_nested_tensor_from_tensor_list.out _nested_tensor_size.out "
    "_nested_tensor_storage_offsets.out _nested_tensor_strides.out "
    "_nested_view_from_buffer_copy.out _nested_view_from_jagged_copy.out "
    "_new_zeros_with_same_feature_meta.out _nnpack_spatial_convolution.out _pdist_backward.out "
    "_pdist_forward.out _philox_normal.out _philox_randint.out _philox_uniform.Tensor_out "
    "_philox_uniform.out _pin_memory.out _reshape_alias_copy.out _resize_output.out "
    "_scaled_addmm.out _scaled_grouped_mm_v2.out _scaled_mm.out _scaled_mm_v2.out "
    "_segment_reduce_backward.out _softmax.out _sparse_addmm.out _sparse_broadcast_to_copy.out "
    "_sparse_coo_tensor_with_dims.out _sparse_coo_tensor_with_dims_and_tensors.out "
    "_sparse_csr_prod.dim_dtype_out _sparse_csr_sum.dim_dtype_out _sparse_log_softmax.out "
    "_sparse_log_softmax_backward_data.out _sparse_mask_projection.out _sparse_softmax.out "
    "_sparse_softmax_backward_data.out _sparse_sparse_matmul.out _sparse_sum.dim_out "
    "_sparse_sum_backward.out _spdiags.out _stack.out _standard_gamma_grad.out "
    "_test_autograd_multiple_dispatch.fullcoverage_out "
    "_test_autograd_multiple_dispatch_view_copy.out _test_functorch_fallback.out "
    "_test_optional_filled_intlist.out _test_optional_floatlist.out _test_optional_intlist.out "
    "_test_warn_in_autograd.out _to_copy.out _to_dense.out _to_sparse.out "
    "_to_sparse.sparse_dim_out _to_sparse_bsc.out _to_sparse_bsr.out _to_sparse_csc.out "
    "_to_sparse_csr.out _transformer_encoder_layer_fwd.out _trilinear.out "
    "_triton_multi_head_attention.out _unsafe_view.out _upsample_bicubic2d_aa.out "
    "_upsample_bilinear2d_aa.out _upsample_inter_area2d.out _upsample_lanczos2d_aa.out "
    "_upsample_nearest_exact1d.out _upsample_nearest_exact2d.out _upsample_nearest_exact3d.out "
    "_values_copy.out abs.out absolute.out acos.out acosh.out adaptive_avg_pool1d.out "
    "adaptive_avg_pool2d.out adaptive_avg_pool3d.out add.Scalar_out add.out addbmm.out "
    "addcdiv.out addcmul.out addmm.dtype_out addmm.out addmv.out addr.out "
    "affine_grid_generator.out alias_copy.out all.all_out all.dims_out all.out amax.out "
    "amin.out angle.out any.all_out any.dims_out any.out arange.out arange.start_out arccos.out "
    "arccosh.out arcsin.out arcsinh.out arctan.out arctan2.out arctanh.out argmax.out "
    "argmin.out argsort.stable_out as_strided_copy.out as_strided_scatter.out asin.out "
    "asinh.out atan.out atan2.out atanh.out avg_pool1d.out avg_pool2d.out avg_pool3d.out "
    "baddbmm.dtype_out baddbmm.out bartlett_window.out bartlett_window.periodic_out "
    "batch_norm_backward_elemt.out batch_norm_elemt.out binary_cross_entropy.out "
    "binary_cross_entropy_with_logits.out bincount.out bitwise_and.Scalar_Tensor_out "
    "bitwise_and.Scalar_out bitwise_and.Tensor_out bitwise_left_shift.Scalar_Tensor_out "
    "bitwise_left_shift.Tensor_Scalar_out bitwise_left_shift.Tensor_out bitwise_not.out "
    "bitwise_or.Scalar_Tensor_out bitwise_or.Scalar_out bitwise_or.Tensor_out "
    "bitwise_right_shift.Scalar_Tensor_out bitwise_right_shift.Tensor_Scalar_out "
    "bitwise_right_shift.Tensor_out bitwise_xor.Scalar_Tensor_out bitwise_xor.Scalar_out "
    "bitwise_xor.Tensor_out blackman_window.out blackman_window.periodic_out block_diag.out "
    "bmm.dtype_out bmm.out bucketize.Scalar_out bucketize.Tensor_out cat.out "
    "ccol_indices_copy.out ceil.out celu.out chain_matmul.out channel_shuffle.out cholesky.out "
    "cholesky_inverse.out cholesky_solve.out clamp.Tensor_out clamp.out clamp_max.Tensor_out "
    "clamp_max.out clamp_min.Tensor_out clamp_min.out clip.Tensor_out clip.out clone.out "
    "col2im.out col_indices_copy.out column_stack.out complex.out concat.out concatenate.out "
    "conj_physical.out constant_pad_nd.out conv_depthwise3d.out conv_tbc.out convolution.out "
    "convolution_overrideable.out copy.out copy_sparse_to_sparse.out copysign.Scalar_out "
    "copysign.out cos.out cosh.out count_nonzero.dim_IntList_out count_nonzero.out cross.out "
    "crow_indices_copy.out cudnn_affine_grid_generator.out "
    "cudnn_affine_grid_generator_backward.out cudnn_convolution.out "
    "cudnn_convolution_add_relu.out cudnn_convolution_relu.out cudnn_convolution_transpose.out "
    "cudnn_grid_sampler.out cumprod.out cumsum.out deg2rad.out dequantize.self_out "
    "detach_copy.out diag.out diag_embed.out diagonal_backward.out diagonal_copy.out "
    "diagonal_scatter.out diff.out digamma.out dist.out div.Scalar_mode_out div.Scalar_out "
    "div.out div.out_mode divide.out divide.out_mode dot.out dstack.out elu.out embedding.out "
    "embedding_dense_backward.out embedding_renorm.out empty.out empty_like.out "
    "empty_permuted.out empty_quantized.out empty_strided.out eq.Scalar_out eq.Tensor_out "
    "erf.out erfc.out erfinv.out exp.out exp2.out expand_copy.out expm1.out eye.m_out eye.out "
    "fft_fft.out fft_fft2.out fft_fftfreq.out fft_fftn.out fft_hfft.out fft_hfft2.out "
    "fft_hfftn.out fft_ifft.out fft_ifft2.out fft_ifftn.out fft_ihfft.out fft_ihfft2.out "
    "fft_ihfftn.out fft_irfft.out fft_irfft2.out fft_irfftn.out fft_rfft.out fft_rfft2.out "
    "fft_rfftfreq.out fft_rfftn.out fill.Scalar_out fill.Tensor_out fix.out flip.out "
    "float_power.Scalar_out float_power.Tensor_Scalar_out float_power.Tensor_Tensor_out "
    "floor.out floor_divide.Scalar_out floor_divide.out fmax.out fmin.out fmod.Scalar_out "
    "fmod.Tensor_out frac.out frobenius_norm.out from_file.out full.out full_like.out "
    "gather.out gcd.out ge.Scalar_out ge.Tensor_out gelu.out ger.out glu.out "
    "glu_backward_jvp.out glu_jvp.out greater.Scalar_out greater.Tensor_out "
    "greater_equal.Scalar_out greater_equal.Tensor_out grid_sampler_2d.out grid_sampler_3d.out "
    "gt.Scalar_out gt.Tensor_out hamming_window.out hamming_window.periodic_alpha_beta_out "
    "hamming_window.periodic_alpha_out hamming_window.periodic_out hann_window.out "
    "hann_window.periodic_out hardshrink.out hardsigmoid.out hardswish.out "
    "hardswish_backward.out hardtanh.out hash_tensor.out heaviside.out histc.out hspmm.out "
    "hstack.out huber_loss.out hypot.out i0.out igamma.out igammac.out im2col.out "
    "index.Tensor_out index_add.out index_copy.out index_fill.int_Scalar_out "
    "index_fill.int_Tensor_out index_put.out index_reduce.out index_select.out indices_copy.out "
    "inner.out int_repr.out inverse.out isin.Scalar_Tensor_out isin.Tensor_Scalar_out "
    "isin.Tensor_Tensor_out isinf.out isnan.out isneginf.out isposinf.out "
    "kaiser_window.beta_out kaiser_window.out kaiser_window.periodic_out kron.out lcm.out "
    "ldexp.out le.Scalar_out le.Tensor_out leaky_relu.out lerp.Scalar_out lerp.Tensor_out "
    "less.Scalar_out less.Tensor_out less_equal.Scalar_out less_equal.Tensor_out lgamma.out "
    "lift.out lift_fresh_copy.out linalg_cholesky.out linalg_cond.out linalg_cond.p_str_out "
    "linalg_cross.out linalg_det.out linalg_eigvals.out linalg_eigvalsh.out "
    "linalg_householder_product.out linalg_inv.out linalg_ldl_solve.out linalg_lu_solve.out "
    "linalg_matmul.out linalg_matrix_exp.out linalg_matrix_norm.out "
    "linalg_matrix_norm.str_ord_out linalg_matrix_power.out "
    "linalg_matrix_rank.atol_rtol_float_out linalg_matrix_rank.atol_rtol_tensor_out "
    "linalg_matrix_rank.out linalg_matrix_rank.out_tol_tensor linalg_matrix_sqrth.out "
    "linalg_multi_dot.out linalg_norm.ord_str_out linalg_norm.out "
    "linalg_pinv.atol_rtol_float_out linalg_pinv.atol_rtol_tensor_out linalg_pinv.out "
    "linalg_pinv.out_rcond_tensor linalg_solve.out linalg_solve_triangular.out "
    "linalg_svdvals.out linalg_tensorinv.out linalg_tensorsolve.out linalg_vecdot.out "
    "linalg_vector_norm.out linear.out linspace.Scalar_Tensor_out linspace.Tensor_Scalar_out "
    "linspace.Tensor_Tensor_out linspace.out log.out log10.out log1p.out log2.out "
    "log_sigmoid.out log_softmax.int_out logaddexp.out logaddexp2.out logcumsumexp.out "
    "logical_and.out logical_not.out logical_or.out logical_xor.out logit.out "
    "logspace.Scalar_Tensor_out logspace.Tensor_Scalar_out logspace.Tensor_Tensor_out "
    "logspace.out logsumexp.out lt.Scalar_out lt.Tensor_out lu_solve.out masked_fill.Scalar_out "
    "masked_fill.Tensor_out masked_scatter.out masked_select.out matmul.out matrix_power.out "
    "max.out max.unary_out max_pool2d_backward.out max_unpool2d.out max_unpool3d.out "
    "maximum.out mean.dtype_out mean.out median.out min.out min.unary_out minimum.out "
    "miopen_convolution.out miopen_convolution_transpose.out miopen_depthwise_convolution.out "
    "mish.out mkldnn_adaptive_avg_pool2d.out mkldnn_adaptive_avg_pool2d_backward.out "
    "mkldnn_convolution.out mkldnn_linear.out mkldnn_linear_backward_input.out "
    "mkldnn_max_pool2d.out mkldnn_max_pool2d_backward.out mkldnn_max_pool3d.out "
    "mkldnn_max_pool3d_backward.out mkldnn_reorder_conv2d_weight.out "
    "mkldnn_reorder_conv3d_weight.out mm.dtype_out mm.out mse_loss.out msort.out mul.Scalar_out "
    "mul.out multi_margin_loss.out multilabel_margin_loss.out multiply.out mv.out mvlgamma.out "
    "nan_to_num.out nanmean.out nanmedian.out nanquantile.out nanquantile.scalar_out nansum.out "
    "narrow_copy.out native_dropout_backward.out native_norm.ScalarOpt_dim_dtype_out "
    "native_norm.out ne.Scalar_out ne.Tensor_out neg.out negative.out new_empty.out "
    "new_empty_strided.out new_full.out new_ones.out new_zeros.out nextafter.out nll_loss.out "
    "nll_loss2d.out nonzero.out nonzero_static.out norm.ScalarOpt_dtype_out norm.Scalar_out "
    "norm.dtype_out norm.out not_equal.Scalar_out not_equal.Tensor_out nuclear_norm.dim_out "
    "nuclear_norm.out ones.out ones_like.out orgqr.out ormqr.out outer.out permute_copy.out "
    "pixel_shuffle.out pixel_unshuffle.out polar.out polygamma.out pow.Scalar_out "
    "pow.Tensor_Scalar_out pow.Tensor_Tensor_out prod.int_out prod.out put.out "
    "q_per_channel_scales.out q_per_channel_zero_points.out quantile.out quantile.scalar_out "
    "quantize_per_channel.out quantize_per_tensor.out quantize_per_tensor.tensor_qparams_out "
    "quantize_per_tensor_dynamic.out quantized_batch_norm.out quantized_max_pool1d.out "
    "quantized_max_pool2d.out quantized_max_pool3d.out rad2deg.out range.out range.out_ "
    "reciprocal.out reflection_pad1d.out reflection_pad2d.out reflection_pad3d.out relu.out "
    "remainder.Scalar_Tensor_out remainder.Scalar_out remainder.Tensor_out renorm.out "
    "repeat.out repeat_interleave.Tensor_out replication_pad1d.out replication_pad2d.out "
    "replication_pad3d.out resize.out resize_as.out resize_as_sparse.out roll.out rot90.out "
    "round.decimals_out round.out row_indices_copy.out row_stack.out "
    "rrelu_with_noise_backward.out rsqrt.out rsub.Scalar_out rsub.Tensor_out scalar_tensor.out "
    "scatter.reduce_out scatter.src_out scatter.value_out scatter.value_reduce_out "
    "scatter_add.out scatter_reduce.two_out searchsorted.Scalar_out searchsorted.Tensor_out "
    "segment_reduce.out select_backward.out select_copy.int_out select_scatter.out set.out "
    "set.source_Storage_out set.source_Storage_storage_offset_out set.source_Tensor_out sgn.out "
    "sigmoid.out sign.out signbit.out silu.out sin.out sinc.out sinh.out slice_backward.out "
    "slice_copy.Tensor_out slice_scatter.out slow_conv3d.out slow_conv_dilated2d.out "
    "slow_conv_dilated3d.out slow_conv_transpose2d.out slow_conv_transpose3d.out "
    "smooth_l1_loss.out soft_margin_loss.out softmax.int_out softplus.out softshrink.out "
    "sparse_coo_tensor.size_out sparse_mask.out sparse_resize.out sparse_resize_and_clear.out "
    "sparse_sampled_addmm.out special_airy_ai.out special_bessel_j0.out special_bessel_j1.out "
    "special_bessel_y0.out special_bessel_y1.out special_chebyshev_polynomial_t.n_scalar_out "
    "special_chebyshev_polynomial_t.out special_chebyshev_polynomial_t.x_scalar_out "
    "special_chebyshev_polynomial_u.n_scalar_out special_chebyshev_polynomial_u.out "
    "special_chebyshev_polynomial_u.x_scalar_out special_chebyshev_polynomial_v.n_scalar_out "
    "special_chebyshev_polynomial_v.out special_chebyshev_polynomial_v.x_scalar_out "
    "special_chebyshev_polynomial_w.n_scalar_out special_chebyshev_polynomial_w.out "
    "special_chebyshev_polynomial_w.x_scalar_out special_digamma.out special_entr.out "
    "special_erf.out special_erfc.out special_erfcx.out special_erfinv.out special_exp2.out "
    "special_expit.out special_expm1.out special_gammainc.out special_gammaincc.out "
    "special_gammaln.out special_hermite_polynomial_h.n_scalar_out "
    "special_hermite_polynomial_h.out special_hermite_polynomial_h.x_scalar_out "
    "special_hermite_polynomial_he.n_scalar_out special_hermite_polynomial_he.out "
    "special_hermite_polynomial_he.x_scalar_out special_i0.out special_i0e.out special_i1.out "
    "special_i1e.out special_laguerre_polynomial_l.n_scalar_out "
    "special_laguerre_polynomial_l.out special_laguerre_polynomial_l.x_scalar_out "
    "special_legendre_polynomial_p.n_scalar_out special_legendre_polynomial_p.out "
    "special_legendre_polynomial_p.x_scalar_out special_log1p.out special_log_ndtr.out "
    "special_logit.out special_logsumexp.out special_modified_bessel_i0.out "
    "special_modified_bessel_i1.out special_modified_bessel_k0.out "
    "special_modified_bessel_k1.out special_multigammaln.out special_ndtr.out special_ndtri.out "
    "special_polygamma.out special_psi.out special_round.out "
    "special_scaled_modified_bessel_k0.out special_scaled_modified_bessel_k1.out "
    "special_shifted_chebyshev_polynomial_t.n_scalar_out "
    "special_shifted_chebyshev_polynomial_t.out "
    "special_shifted_chebyshev_polynomial_t.x_scalar_out "
    "special_shifted_chebyshev_polynomial_u.n_scalar_out "
    "special_shifted_chebyshev_polynomial_u.out "
    "special_shifted_chebyshev_polynomial_u.x_scalar_out "
    "special_shifted_chebyshev_polynomial_v.n_scalar_out "
    "special_shifted_chebyshev_polynomial_v.out "
    "special_shifted_chebyshev_polynomial_v.x_scalar_out "
    "special_shifted_chebyshev_polynomial_w.n_scalar_out "
    "special_shifted_chebyshev_polynomial_w.out "
    "special_shifted_chebyshev_polynomial_w.x_scalar_out special_sinc.out "
    "special_spherical_bessel_j0.out special_xlog1py.other_scalar_out special_xlog1py.out "
    "special_xlog1py.self_scalar_out special_xlogy.other_scalar_out special_xlogy.out "
    "special_xlogy.self_scalar_out special_zeta.other_scalar_out special_zeta.out "
    "special_zeta.self_scalar_out sqrt.out square.out squeeze_copy.dim_out "
    "squeeze_copy.dims_out squeeze_copy.out sspaddmm.out stack.out std.correction_out std.out "
    "sub.Scalar_out sub.out subtract.out sum.IntList_out sum.out t_copy.out take.out "
    "take_along_dim.out tan.out tanh.out tensordot.out thnn_conv2d.out threshold.out "
    "to_mkldnn.out to_padded_tensor.out trace.out transpose_copy.int_out tril.out "
    "tril_indices.out triu.out triu_indices.out true_divide.out trunc.out unfold_backward.out "
    "unfold_copy.out unsqueeze_copy.out upsample_bicubic2d.out upsample_bilinear2d.out "
    "upsample_bilinear2d.vec_out upsample_linear1d.out upsample_nearest1d.out "
    "upsample_nearest2d.out upsample_nearest2d.vec_out upsample_nearest3d.out "
    "upsample_trilinear3d.out values_copy.out var.correction_out var.out vdot.out "
    "view_as_complex_copy.out view_as_real_copy.out view_copy.dtype_out view_copy.out "
    "vstack.out where.self_out xlogy.OutScalar_Other xlogy.OutScalar_Self xlogy.OutTensor "
    "zero.out zeros.out zeros_like.out ");
add("torch.ops.aten.", Schema, {writes({-1, "out"}), writes({-1, "reserve"}), writes({-1, "save_invstd"}), writes({-1, "save_mean"}), writes({3, "running_mean"}), writes({4, "running_var"})},
    "_batch_norm_with_update.out ");
add("torch.ops.aten.", Schema, {writes({-1, "out"}), writes({-1, "save_invstd"}), writes({-1, "save_mean"})},
    "_native_batch_norm_legit.no_stats_out ");
add("torch.ops.aten.", Schema, {writes({-1, "out"}), writes({-1, "save_invstd"}), writes({-1, "save_mean"}), writes({3, "running_mean"}), writes({4, "running_var"})},
    "_native_batch_norm_legit.out ");
add("torch.ops.aten.", Schema, {writes({-1, "out"}), writes({1, "growth_tracker"})},
    "_amp_update_scale.out ");
add("torch.ops.aten.", Schema, {writes({-1, "out0"}), writes({-1, "out1"})},
    "_aminmax.dim_out _aminmax.out _ctc_loss.Tensor_out _ctc_loss.out _cudnn_ctc_loss.out "
    "_fake_quantize_per_tensor_affine_cachemask_tensor_qparams.out "
    "_native_multi_head_attention.out _pack_padded_sequence.out _thnn_fused_gru_cell.out "
    "_unique.out _weight_norm_interface.out _weight_norm_interface_backward.out "
    "batch_norm_stats.out cudnn_grid_sampler_backward.out "
    "fake_quantize_per_channel_affine_cachemask.out "
    "fake_quantize_per_tensor_affine_cachemask.out grid_sampler_2d_backward.out "
    "grid_sampler_3d_backward.out matmul_backward.out miopen_ctc_loss.out "
    "mkldnn_linear_backward_weights.out mps_convolution_transpose_backward.out "
    "std_mean.correction_out var_mean.correction_out ");
add("torch.ops.aten.", Schema, {writes({-1, "out0"}), writes({-1, "out1"}), writes({-1, "out2"})},
    "_native_batch_norm_legit_no_training.out _slow_conv2d_backward.output_mask_out "
    "_thnn_fused_lstm_cell.out _thnn_fused_lstm_cell_backward_impl.out "
    "_transform_bias_rescale_qkv.out _unique2.out convolution_backward.out "
    "convolution_backward_overrideable.out cudnn_batch_norm_backward.out linear_backward.out "
    "miopen_batch_norm_backward.out mkldnn_linear_backward.out mps_convolution_backward.out "
    "native_batch_norm_backward.out native_group_norm.out native_group_norm_backward.out "
    "native_layer_norm.out native_layer_norm_backward.out unique_consecutive.out unique_dim.out "
    "unique_dim_consecutive.out ");
add("torch.ops.aten.", Schema, {writes({-1, "out0"}), writes({-1, "out1"}), writes({-1, "out2"}), writes({-1, "out3"})},
    "_batch_norm_no_update.out _embedding_bag.out _embedding_bag_forward_only.out "
    "batch_norm_backward_reduce.out mkldnn_rnn_layer.out ");
add("torch.ops.aten.", Schema, {writes({-1, "out0"}), writes({-1, "out1"}), writes({-1, "out2"}), writes({-1, "out3"}), writes({-1, "out4"})},
    "_thnn_fused_gru_cell_backward.out ");
add("torch.ops.aten.", Schema, {writes({-1, "out0"}), writes({-1, "out1"}), writes({-1, "out2"}), writes({-1, "out3"}), writes({-1, "out4"}), writes({-1, "out5"}), writes({-1, "out6"})},
    "mkldnn_rnn_layer_backward.out ");
add("torch.ops.aten.", Schema, {writes({-1, "out0"}), writes({-1, "out1"}), writes({3, "running_min"}), writes({4, "running_max"}), writes({5, "scale"}), writes({6, "zero_point"})},
    "_fused_moving_avg_obs_fq_helper.out ");
add("torch.ops.aten.", Schema, {writes({-1, "output"})},
    "_slow_conv2d_forward.output slow_conv3d_forward.output ");
add("torch.ops.aten.", Schema, {writes({-1, "output"}), writes({-1, "total_weight"})},
    "nll_loss2d_forward.output nll_loss_forward.output ");
add("torch.ops.aten.", Schema, {writes({-1, "rank"}), writes({-1, "residuals"}), writes({-1, "singular_values"}), writes({-1, "solution"})},
    "linalg_lstsq.out ");
add("torch.ops.aten.", Schema, {writes({0, "l"})},
    "_set_item.t mul_.t ");
add("torch.ops.aten.", Schema, {writes({0, "self"})},
    "__iand__.Scalar __iand__.Tensor __ilshift__.Scalar __ilshift__.Tensor __ior__.Scalar "
    "__ior__.Tensor __irshift__.Scalar __irshift__.Tensor __ixor__.Scalar __ixor__.Tensor "
    "_add_relu_.Scalar _add_relu_.Tensor _coalesced_.default _index_put_impl_.default "
    "_index_put_impl_.hacked_twin _mkldnn_transpose_.default _philox_normal_.default "
    "_philox_randint_.default _philox_uniform_.Tensor _philox_uniform_.default "
    "_resize_output_.default _scaled_addmm_.default _sobol_engine_ff_.default "
    "_sobol_engine_initialize_state_.default _sobol_engine_scramble_.default abs_.default "
    "absolute_.default acos_.default acosh_.default add_.Scalar add_.Tensor add_.t "
    "addbmm_.default addcdiv_.default addcmul_.default addmm_.default addmv_.default "
    "addr_.default append.t arccos_.default arccosh_.default arcsin_.default arcsinh_.default "
    "arctan2_.default arctan_.default arctanh_.default as_strided_.default asin_.default "
    "asinh_.default atan2_.default atan_.default atanh_.default baddbmm_.default "
    "bitwise_and_.Scalar bitwise_and_.Tensor bitwise_left_shift_.Tensor "
    "bitwise_left_shift_.Tensor_Scalar bitwise_not_.default bitwise_or_.Scalar "
    "bitwise_or_.Tensor bitwise_right_shift_.Tensor bitwise_right_shift_.Tensor_Scalar "
    "bitwise_xor_.Scalar bitwise_xor_.Tensor ceil_.default celu_.default clamp_.Tensor "
    "clamp_.default clamp_max_.Tensor clamp_max_.default clamp_min_.Tensor clamp_min_.default "
    "clip_.Tensor clip_.default conj_physical_.default copy_.Tensor copy_.default copy_.float "
    "copy_.int copy_sparse_to_sparse_.default copysign_.Scalar copysign_.Tensor cos_.default "
    "cosh_.default cumprod_.default cumsum_.default deg2rad_.default detach_.default "
    "digamma_.default div_.Scalar div_.Scalar_mode div_.Tensor div_.Tensor_mode divide_.Scalar "
    "divide_.Scalar_mode divide_.Tensor divide_.Tensor_mode elu_.default "
    "embedding_renorm_.default eq_.Scalar eq_.Tensor erf_.default erfc_.default erfinv_.default "
    "exp2_.default exp_.default expm1_.default fill_.Scalar fill_.Tensor fill_diagonal_.default "
    "fix_.default float_power_.Scalar float_power_.Tensor floor_.default floor_divide_.Scalar "
    "floor_divide_.Tensor fmod_.Scalar fmod_.Tensor frac_.default gcd_.default ge_.Scalar "
    "ge_.Tensor gelu_.default greater_.Scalar greater_.Tensor greater_equal_.Scalar "
    "greater_equal_.Tensor gt_.Scalar gt_.Tensor hardsigmoid_.default hardswish_.default "
    "hardtanh_.default heaviside_.default hypot_.default i0_.default igamma_.default "
    "igammac_.default index_add_.default index_copy_.default index_fill_.int_Scalar "
    "index_fill_.int_Tensor index_put_.default index_put_.hacked_twin index_reduce_.default "
    "lcm_.default ldexp_.default le_.Scalar le_.Tensor leaky_relu_.default lerp_.Scalar "
    "lerp_.Tensor less_.Scalar less_.Tensor less_equal_.Scalar less_equal_.Tensor "
    "lgamma_.default log10_.default log1p_.default log2_.default log_.default "
    "logical_and_.default logical_not_.default logical_or_.default logical_xor_.default "
    "logit_.default lt_.Scalar lt_.Tensor manual_seed.generator masked_fill_.Scalar "
    "masked_fill_.Tensor masked_scatter_.default mish_.default mul_.Scalar mul_.Tensor "
    "multiply_.Scalar multiply_.Tensor mvlgamma_.default nan_to_num_.default ne_.Scalar "
    "ne_.Tensor neg_.default negative_.default nextafter_.default not_equal_.Scalar "
    "not_equal_.Tensor polygamma_.default pop.Dict_Tensor pop.Dict_bool pop.Dict_complex "
    "pop.Dict_default_Tensor pop.Dict_default_bool pop.Dict_default_complex "
    "pop.Dict_default_float pop.Dict_default_int pop.Dict_default_str pop.Dict_float "
    "pop.Dict_int pop.Dict_str pop.t popitem.Tensor popitem.bool popitem.complex popitem.float "
    "popitem.int popitem.str pow_.Scalar pow_.Tensor put_.default rad2deg_.default "
    "reciprocal_.default relu6_.default relu_.default remainder_.Scalar remainder_.Tensor "
    "renorm_.default requires_grad_.default resize_.default resize_as_.default "
    "resize_as_sparse_.default round_.decimals round_.default rsqrt_.default scatter_.reduce "
    "scatter_.src scatter_.value scatter_.value_reduce scatter_add_.default scatter_reduce_.two "
    "seed.default selu_.default set_.default set_.source_Storage "
    "set_.source_Storage_storage_offset set_.source_Tensor set_.source_Tensor_storage_offset "
    "setdefault.Tensor setdefault.bool setdefault.complex setdefault.float setdefault.int "
    "setdefault.str sgn_.default shallow_copy_data_.default sigmoid_.default sign_.default "
    "silu_.default sin_.default sinc_.default sinh_.default sparse_resize_.default "
    "sparse_resize_and_clear_.default sqrt_.default square_.default squeeze_.default "
    "squeeze_.dim squeeze_.dims sub_.Scalar sub_.Tensor subtract_.Scalar subtract_.Tensor "
    "swapaxes_.default swapdims_.default t_.default tan_.default tanh_.default "
    "threshold_.default transpose_.default tril_.default triu_.default true_divide_.Scalar "
    "true_divide_.Tensor trunc_.default unsqueeze_.default xlogy_.Scalar_Other xlogy_.Tensor "
    "zero_.default ");
add("torch.ops.aten.", Schema, {writes({0, "self"}), writes({1, "growth_tracker"})},
    "_amp_update_scale_.default ");
add("torch.ops.aten.", Schema, {writes({0, "tensor"})},
    "_no_grad_fill_.default _no_grad_normal_.default _no_grad_uniform_.default "
    "_no_grad_zero_.default ");
add("torch.ops.aten.", Schema, {writes({3, "output"})},
    "fbgemm_linear_fp16_weight.out fbgemm_linear_fp16_weight_fp32_activation.out ");
add("torch.ops.aten.", Schema, {writes({3, "running_mean"}), writes({4, "running_var"})},
    "_batch_norm_with_update.default _native_batch_norm_legit.default ");
add("torch.ops.aten.", Schema, {writes({3, "running_min"}), writes({4, "running_max"}), writes({5, "scale"}), writes({6, "zero_point"})},
    "_fused_moving_avg_obs_fq_helper.default fused_moving_avg_obs_fake_quant.default ");
add("torch.ops.aten.", VoidSchema, {other()},
    "_assert_async.default _assert_async.msg _assert_scalar.default "
    "_assert_tensor_metadata.default _backward.default _cufft_clear_plan_cache.default "
    "_cufft_set_plan_cache_max_size.default _linalg_check_errors.default _print.default "
    "_propagate_xla_data.default _validate_compressed_sparse_indices.default "
    "_validate_sparse_bsc_tensor_args.default _validate_sparse_bsr_tensor_args.default "
    "_validate_sparse_compressed_tensor_args.default _validate_sparse_coo_tensor_args.default "
    "_validate_sparse_csc_tensor_args.default _validate_sparse_csr_tensor_args.default "
    "backward.TensorList backward.default dist_backward.default manual_seed.default "
    "save.default set_grad_enabled.default sym_constrain_range.default "
    "sym_constrain_range_for_size.default warn.default ");
add("torch.ops.aten.", VoidSchema, {writes({-1, "out"})},
    "_foreach_abs.out _foreach_acos.out _foreach_add.List_out _foreach_add.ScalarList_out "
    "_foreach_add.Scalar_out _foreach_add.Tensor_out _foreach_addcdiv.ScalarList_out "
    "_foreach_addcdiv.Scalar_out _foreach_addcdiv.Tensor_out _foreach_addcmul.ScalarList_out "
    "_foreach_addcmul.Scalar_out _foreach_addcmul.Tensor_out _foreach_asin.out "
    "_foreach_atan.out _foreach_ceil.out _foreach_clamp_max.List_out "
    "_foreach_clamp_max.ScalarList_out _foreach_clamp_max.Scalar_out "
    "_foreach_clamp_min.List_out _foreach_clamp_min.ScalarList_out "
    "_foreach_clamp_min.Scalar_out _foreach_clone.out _foreach_copy.out _foreach_cos.out "
    "_foreach_cosh.out _foreach_div.List_out _foreach_div.ScalarList_out "
    "_foreach_div.Scalar_out _foreach_div.Tensor_out _foreach_erf.out _foreach_erfc.out "
    "_foreach_exp.out _foreach_expm1.out _foreach_floor.out _foreach_frac.out "
    "_foreach_lerp.List_out _foreach_lerp.ScalarList_out _foreach_lerp.Scalar_out "
    "_foreach_lgamma.out _foreach_log.out _foreach_log10.out _foreach_log1p.out "
    "_foreach_log2.out _foreach_max.out _foreach_maximum.List_out "
    "_foreach_maximum.ScalarList_out _foreach_maximum.Scalar_out _foreach_minimum.List_out "
    "_foreach_minimum.ScalarList_out _foreach_minimum.Scalar_out _foreach_mul.List_out "
    "_foreach_mul.ScalarList_out _foreach_mul.Scalar_out _foreach_mul.Tensor_out "
    "_foreach_neg.out _foreach_norm.Scalar_out _foreach_pow.List_out "
    "_foreach_pow.ScalarList_out _foreach_pow.Scalar_out _foreach_powsum.Scalar_out "
    "_foreach_reciprocal.out _foreach_round.out _foreach_rsqrt.out _foreach_sigmoid.out "
    "_foreach_sign.out _foreach_sin.out _foreach_sinh.out _foreach_sqrt.out "
    "_foreach_sub.List_out _foreach_sub.ScalarList_out _foreach_sub.Scalar_out _foreach_tan.out "
    "_foreach_tanh.out _foreach_trunc.out _foreach_zero.out _histogramdd_bin_edges.out "
    "dequantize.tensors_out quantize_per_tensor.tensors_out split_copy.Tensor_out "
    "split_with_sizes_copy.out unbind_copy.int_out unsafe_split.Tensor_out "
    "unsafe_split_with_sizes.out ");
add("torch.ops.aten.", VoidSchema, {writes({-1, "out"}), writes({1, "found_inf"})},
    "_amp_foreach_non_finite_check_and_unscale.out ");
add("torch.ops.aten.", VoidSchema, {writes({-1, "out"}), writes({1, "grads"}), writes({2, "exp_avgs"}), writes({3, "exp_avg_sqs"}), writes({4, "max_exp_avg_sqs"})},
    "_fused_adam.out _fused_adam.tensor_lr_out _fused_adamw.out _fused_adamw.tensor_lr_out ");
add("torch.ops.aten.", VoidSchema, {writes({-1, "out"}), writes({1, "grads"}), writes({2, "momentum_buffer_list"})},
    "_fused_sgd.out _fused_sgd.tensor_lr_out ");
add("torch.ops.aten.", VoidSchema, {writes({-1, "out"}), writes({1, "grads"}), writes({2, "state_sums"})},
    "_fused_adagrad.tensor_lr_out ");
add("torch.ops.aten.", VoidSchema, {writes({-1, "out"}), writes({1, "grads"}), writes({2, "state_sums"}), writes({3, "state_steps"})},
    "_fused_adagrad.out ");
add("torch.ops.aten.", VoidSchema, {writes({-1, "out0"}), writes({-1, "out1"}), writes({-1, "out2"})},
    "lstm_mps_backward.out ");
add("torch.ops.aten.", VoidSchema, {writes({-1, "out0"}), writes({-1, "out1"}), writes({-1, "out2"}), writes({-1, "out3"})},
    "_cudnn_rnn_backward.out miopen_rnn_backward.out ");
add("torch.ops.aten.", VoidSchema, {writes({0, "l"})},
    "_set_item.Tensor _set_item.bool _set_item.complex _set_item.float _set_item.int "
    "_set_item.str ");
add("torch.ops.aten.", VoidSchema, {writes({0, "self"})},
    "Delete.Dict_Tensor Delete.Dict_bool Delete.Dict_complex Delete.Dict_float Delete.Dict_int "
    "Delete.Dict_str Delete.t _foreach_abs_.default _foreach_acos_.default _foreach_add_.List "
    "_foreach_add_.Scalar _foreach_add_.ScalarList _foreach_add_.Tensor "
    "_foreach_addcdiv_.Scalar _foreach_addcdiv_.ScalarList _foreach_addcdiv_.Tensor "
    "_foreach_addcmul_.Scalar _foreach_addcmul_.ScalarList _foreach_addcmul_.Tensor "
    "_foreach_asin_.default _foreach_atan_.default _foreach_ceil_.default "
    "_foreach_clamp_max_.List _foreach_clamp_max_.Scalar _foreach_clamp_max_.ScalarList "
    "_foreach_clamp_min_.List _foreach_clamp_min_.Scalar _foreach_clamp_min_.ScalarList "
    "_foreach_copy_.default _foreach_cos_.default _foreach_cosh_.default _foreach_div_.List "
    "_foreach_div_.Scalar _foreach_div_.ScalarList _foreach_div_.Tensor _foreach_erf_.default "
    "_foreach_erfc_.default _foreach_exp_.default _foreach_expm1_.default "
    "_foreach_floor_.default _foreach_frac_.default _foreach_lerp_.List _foreach_lerp_.Scalar "
    "_foreach_lerp_.ScalarList _foreach_lgamma_.default _foreach_log10_.default "
    "_foreach_log1p_.default _foreach_log2_.default _foreach_log_.default "
    "_foreach_maximum_.List _foreach_maximum_.Scalar _foreach_maximum_.ScalarList "
    "_foreach_minimum_.List _foreach_minimum_.Scalar _foreach_minimum_.ScalarList "
    "_foreach_mul_.List _foreach_mul_.Scalar _foreach_mul_.ScalarList _foreach_mul_.Tensor "
    "_foreach_neg_.default _foreach_pow_.List _foreach_pow_.Scalar _foreach_pow_.ScalarList "
    "_foreach_reciprocal_.default _foreach_round_.default _foreach_rsqrt_.default "
    "_foreach_sigmoid_.default _foreach_sign_.default _foreach_sin_.default "
    "_foreach_sinh_.default _foreach_sqrt_.default _foreach_sub_.List _foreach_sub_.Scalar "
    "_foreach_sub_.ScalarList _foreach_tan_.default _foreach_tanh_.default "
    "_foreach_trunc_.default _foreach_zero_.default clear.Tensor clear.bool clear.complex "
    "clear.float clear.int clear.str clear.t extend.t insert.t record_stream.default "
    "remove.Tensor remove.bool remove.float remove.int remove.str retain_grad.default reverse.t "
    "set_data.default sort.Tensor sort.any sort.bool sort.float sort.int sort.str ");
add("torch.ops.aten.", VoidSchema, {writes({0, "self"}), writes({1, "found_inf"})},
    "_amp_foreach_non_finite_check_and_unscale_.default ");
add("torch.ops.aten.", VoidSchema, {writes({0, "self"}), writes({1, "grads"}), writes({2, "exp_avgs"}), writes({3, "exp_avg_sqs"}), writes({4, "max_exp_avg_sqs"})},
    "_fused_adam_.default _fused_adam_.tensor_lr _fused_adamw_.default _fused_adamw_.tensor_lr ");
add("torch.ops.aten.", VoidSchema, {writes({0, "self"}), writes({1, "grads"}), writes({2, "momentum_buffer_list"})},
    "_fused_sgd_.default _fused_sgd_.tensor_lr ");
add("torch.ops.aten.", VoidSchema, {writes({0, "self"}), writes({1, "grads"}), writes({2, "state_sums"})},
    "_fused_adagrad_.tensor_lr ");
add("torch.ops.aten.", VoidSchema, {writes({0, "self"}), writes({1, "grads"}), writes({2, "state_sums"}), writes({3, "state_steps"})},
    "_fused_adagrad_.default ");
add("torch.ops.aten.", VoidSchema, {writes({0, "self"}), writes({1, "to_add"})},
    "update.Tensor update.bool update.complex update.float update.int update.str ");
add("torch.ops.aten.", VoidSchema, {writes({1, "values"}), writes({2, "indices"})},
    "_cummax_helper.default _cummin_helper.default ");
add("torch.ops.higher_order.", HigherOrder, {},
    "associative_scan auto_functionalized auto_functionalized_v2 cond flex_attention "
    "hints_wrapper invoke_subgraph map_impl out_dtype scan tag_activation_checkpoint while_loop "
    "wrap wrap_with_autocast wrap_with_set_grad_enabled ");
add("torch.ops.prims.", Function, {},
    "_make_token abs acos acosh add amax amin as_strided_scatter asin asinh atan atan2 atanh "
    "bessel_i0 bessel_i0e bessel_i1 bessel_i1e bessel_j0 bessel_j1 bitwise_and bitwise_not "
    "bitwise_or bitwise_xor broadcast_in_dim cat cbrt ceil clone collapse collapse_view conj "
    "conj_physical convert_element_type copy_strided cos cosh device_put digamma div empty "
    "empty_permuted empty_strided eq erf erf_inv erfc erfcx exp exp2 expm1 fft_c2c fft_c2r "
    "fft_r2c fill floor fmax fmin fmod frexp full full_like gcd ge gt hypot igamma igammac imag "
    "iota isfinite item le lgamma log log10 log1p log2 lt maximum maximum_value minimum "
    "minimum_value mul ndtri ne neg nextafter pow prod real reciprocal remainder reshape rev "
    "round rsqrt scalar_tensor shift_left shift_right_arithmetic sign signbit sin sinh "
    "spherical_bessel_j0 split_dim sqrt squeeze sub sum svd tan tanh transpose trunc var "
    "view_of view_of_dtype where xor_sum zeta ");
add("torch.ops.prims.", Function, {draws()},
    "normal uniform ");
add("torch.ops.prims.", Function, {other()},
    "_sink_tokens ");
add("torch.ops.prims.", Function, {writes({0, "a"})},
    "as_strided copy_to resize ");
add("torch.ops.prims.", Schema, {},
    "_make_token.default abs.default acos.default acosh.default add.default amax.default "
    "amin.default as_strided_scatter.default asin.default asinh.default atan.default "
    "atan2.default atanh.default bessel_i0.default bessel_i0e.default bessel_i1.default "
    "bessel_i1e.default bessel_j0.default bessel_j1.default bitwise_and.default "
    "bitwise_not.default bitwise_or.default bitwise_xor.default broadcast_in_dim.default "
    "cat.default cbrt.default ceil.default clone.default collapse.default collapse_view.default "
    "conj.default conj_physical.default convert_element_type.default copy_strided.default "
    "cos.default cosh.default device_put.default digamma.default div.default empty.default "
    "empty_permuted.default empty_strided.default eq.default erf.default erf_inv.default "
    "erfc.default erfcx.default exp.default exp2.default expm1.default fft_c2c.default "
    "fft_c2r.default fft_r2c.default fill.default floor.default fmax.default fmin.default "
    "fmod.default frexp.default full.default full_like.default gcd.default ge.default "
    "gt.default hypot.default igamma.default igammac.default imag.default iota.default "
    "isfinite.default item.default le.default lgamma.default log.default log10.default "
    "log1p.default log2.default lt.default maximum.default maximum_value.default "
    "minimum.default minimum_value.default mul.default ndtri.default ne.default neg.default "
    "nextafter.default pow.default prod.default real.default reciprocal.default "
    "remainder.default reshape.default rev.default round.default rsqrt.default "
    "scalar_tensor.default shift_left.default shift_right_arithmetic.default sign.default "
    "signbit.default sin.default sinh.default spherical_bessel_j0.default split_dim.default "
    "sqrt.default squeeze.default sub.default sum.default svd.default tan.default tanh.default "
    "transpose.default trunc.default var.default view_of.default view_of_dtype.default "
    "where.default xor_sum.default zeta.default ");
add("torch.ops.prims.", Schema, {draws()},
    "normal.default uniform.default ");
add("torch.ops.prims.", Schema, {writes({0, "a"})},
    "as_strided.default copy_to.default resize.default ");
add("torch.ops.prims.", VoidSchema, {other()},
    "_sink_tokens.default ");
