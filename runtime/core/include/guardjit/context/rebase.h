#pragma once

#include <guardjit/guard.h>

#include <span>

namespace guardjit {

/// Moves sources from the arguments of one call to those of another: where `layers[0]` has become
/// `layers[1]`, `layers[0].w` becomes `layers[1].w`. Other sources stay as they are.
class Rebase {
public:
  /// An argument that was computed has an empty source. Fails if a source would have two places to
  /// go to: two arguments, or an argument and a capture, overlapped before and no longer do.
  static std::optional<Rebase> between(std::span<const Source> before, std::span<const Source> now,
                                       std::span<const Source> captures = {});

  /// Empty if it leads through an argument that has no source now.
  Source operator()(const Source& source) const;
  /// Empty if a source is, or if the new sources make no guard. It keeps its stacks.
  std::optional<Guard> operator()(const Guard& guard) const;

private:
  /// Where the source goes by way of its base and its key alone.
  Source through_parts(const Source& source) const;
  ShapeExpr move(const ShapeExpr& expr) const;

  std::unordered_map<Source, Source> arguments_;
};

} // namespace guardjit
