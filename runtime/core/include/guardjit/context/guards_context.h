#pragma once

#include <guardjit/context/scoped.h>
#include <guardjit/guards_set.h>

namespace guardjit {

/// The guards of one trace, relational ones included.
class GuardsContext {
public:
  using Snapshot = GuardsSet::Snapshot;

  /// Collects every guard that a region asks for, including those that the trace already had. Until
  /// the scope ends, `guards` holds only these. Then they join the earlier ones.
  class [[nodiscard]] Recording {
  public:
    explicit Recording(GuardsContext& context)
        : live_(context.guards), earlier_(std::exchange(context.guards, {})) {}
    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;
    ~Recording() {
      earlier_.update(live_);
      live_ = std::move(earlier_);
    }

    const GuardsSet& guards() const { return live_; }

  private:
    GuardsSet& live_;
    GuardsSet earlier_;
  };

  Snapshot checkpoint() const { return guards.checkpoint(); }
  void restore(Snapshot snapshot) { guards.restore(std::move(snapshot)); }
  Recording record() { return Recording(*this); }

  /// Until the end of the scope, TracingContext::add_guard drops what it is given.
  Patch<bool> skip_install() { return {skips_install_, true}; }
  bool skips_install() const { return skips_install_; }

  GuardsSet guards;

private:
  bool skips_install_ = false;
};

} // namespace guardjit
