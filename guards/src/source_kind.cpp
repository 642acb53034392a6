#include <guardjit/source.h>

namespace guardjit {

std::string_view to_string(SourceKind kind) {
  constexpr std::string_view kNames[] = {
      "local",
      "global",
      "local_specialized_nn_module",
      "global_specialized_nn_module",
      "constant",
      "random_value",
      "shape_env",
      "local_fsdp_module",
      "global_fsdp_module",
      "backward_state",
      "ephemeral",
      "synthetic_local",
      "local_unspecialized_nn_module",
      "global_unspecialized_nn_module",
      "local_unspecialized_builtin_nn_module",
      "global_unspecialized_builtin_nn_module",
      "temp_local",
  };
  static_assert(std::size(kNames) == std::size_t(SourceKind::TempLocal) + 1);
  return kNames[std::size_t(kind)];
}

bool is_local(SourceKind kind) {
  using enum SourceKind;
  return kind == Local || kind == LocalSpecializedModule || kind == LocalFsdpModule ||
         kind == LocalUnspecializedModule || kind == LocalUnspecializedBuiltinModule;
}

bool is_fsdp_module(SourceKind kind) {
  using enum SourceKind;
  return kind == LocalFsdpModule || kind == GlobalFsdpModule;
}

bool is_specialized_module(SourceKind kind, bool count_fsdp) {
  using enum SourceKind;
  return kind == LocalSpecializedModule || kind == GlobalSpecializedModule ||
         (count_fsdp && is_fsdp_module(kind));
}

bool is_unspecialized_module(SourceKind kind) {
  using enum SourceKind;
  return kind == LocalUnspecializedModule || kind == GlobalUnspecializedModule ||
         is_unspecialized_builtin_module(kind);
}

bool is_unspecialized_builtin_module(SourceKind kind) {
  using enum SourceKind;
  return kind == LocalUnspecializedBuiltinModule || kind == GlobalUnspecializedBuiltinModule;
}

} // namespace guardjit
