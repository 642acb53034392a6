#pragma once

#include <guardjit/result.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace guardjit {

/// Names one compile: of a frame, of a compiled autograd graph, or of a frame within one.
class CompileId {
public:
  struct FrameCompile {
    std::uint64_t id = 0;
    /// How many compiles of the frame began before this one.
    std::uint64_t compile = 0;
    bool operator==(const FrameCompile&) const = default;
  };

  CompileId(std::uint64_t frame, std::uint64_t compile) : frame_(FrameCompile{frame, compile}) {}
  static CompileId autograd(std::uint64_t id, std::optional<FrameCompile> frame = {}) {
    CompileId result;
    result.autograd_id_ = id;
    result.frame_ = frame;
    return result;
  }
  /// Reads what text() writes, with or without leading zeros.
  static Result<CompileId> parse(std::string_view text);

  const std::optional<FrameCompile>& frame() const { return frame_; }
  const std::optional<std::uint64_t>& autograd_id() const { return autograd_id_; }

  /// "F/C", "!A" or "!A/F/C".
  std::string text() const;
  bool operator==(const CompileId&) const = default;

private:
  CompileId() = default;

  std::optional<FrameCompile> frame_;
  std::optional<std::uint64_t> autograd_id_;
};

/// Names one attempt at a compile.
struct TraceId {
  CompileId compile_id;
  std::uint32_t attempt = 0;

  /// The compile's id, then "_N" for an attempt after the first.
  std::string text() const;
  bool operator==(const TraceId&) const = default;
};

} // namespace guardjit
