#pragma once

#include <guardjit/guard.h>

#include <unordered_set>

namespace guardjit::ir {

/// The sources on the way to whatever a guard reads. Each exit that protects one of its reads
/// blames one of these, or is shared.
class Approach {
public:
  Approach() = default;
  explicit Approach(const Source& source) { add(source); }
  explicit Approach(const Guard& guard) {
    for (const Source& source : guard.sources())
      add(source);
  }

  void add(const Source& last) {
    for (const Source* step = &last; *step && sources_.insert(*step).second; step = &step->base())
      add(step->key_source());
  }

  const std::unordered_set<Source>& sources() const { return sources_; }

private:
  std::unordered_set<Source> sources_;
};

} // namespace guardjit::ir
