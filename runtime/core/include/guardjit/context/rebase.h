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

  /// The result is empty if the path goes through an argument that has no source now.
  Source operator()(const Source& source) const;
  /// The result keeps the stacks. It is empty if a source cannot move or the new guard is invalid.
  std::optional<Guard> operator()(const Guard& guard) const;

private:
  /// Moves the base and the key of a source, ignoring whether it is an argument itself.
  Source through_parts(const Source& source) const;
  ShapeExpr move(const ShapeExpr& expr) const;

  std::unordered_map<Source, Source> arguments_;
};

} // namespace guardjit
