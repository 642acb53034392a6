#pragma once

#include <guardjit/context/compile_id.h>
#include <guardjit/context/scoped.h>

#include <vector>

namespace guardjit {

/// Holds the state that lasts for a whole compile, however often tracing restarts.
class CompileContext : public Ambient<CompileContext> {
public:
  static constexpr const char* kName = "CompileContext";

  explicit CompileContext(std::optional<CompileId> compile_id = {}) : id(compile_id) {}

  /// Both are empty without a context, or in one that has no id.
  static std::optional<CompileId> current_compile_id() {
    return try_get() ? get().id : std::nullopt;
  }
  static std::optional<TraceId> current_trace_id() {
    if (const auto id = current_compile_id())
      return TraceId{*id, get().attempt};
    return std::nullopt;
  }

  const std::optional<CompileId> id;
  /// The tracer raises it on each restart.
  std::uint32_t attempt = 0;
  /// The shape guards are kept as text, for logs.
  std::vector<std::string> shape_guards;
};

} // namespace guardjit
