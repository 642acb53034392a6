#pragma once

#include <guardjit/context/scoped.h>
#include <guardjit/guards_set.h>

#include <optional>

namespace guardjit {

/// The guards of one trace, relational ones included.
class GuardsContext {
public:
  class Snapshot {
  public:
    /// The guards that `other` lacks, if any.
    std::optional<GuardsSet> diff(const Snapshot& other) const {
      GuardsSet extra = guards_ - other.guards_;
      return extra.empty() ? std::nullopt : std::optional(std::move(extra));
    }
    bool operator==(const Snapshot&) const = default;

  private:
    friend GuardsContext;
    explicit Snapshot(GuardsSet guards) : guards_(std::move(guards)) {}

    GuardsSet guards_;
  };

  Snapshot checkpoint() const { return Snapshot(guards); }
  void restore(Snapshot snapshot) { guards = std::move(snapshot.guards_); }

  /// Until the end of the scope, TracingContext::add_guard drops what it is given.
  Patch<bool> skip_install() { return {skips_install_, true}; }
  bool skips_install() const { return skips_install_; }

  GuardsSet guards;

private:
  bool skips_install_ = false;
};

} // namespace guardjit
