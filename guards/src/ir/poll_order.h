#pragma once

#include "approach.h"

#include <guardjit/ir/flat_map.h>
#include <guardjit/ir/program.h>

namespace guardjit::ir {

/// How far a sweep must have come before something is safe to read. The sweep goes depth by depth.
/// Within a depth, only the fields of one record keep their order.
struct Rank {
  static constexpr std::uint32_t kNoRecord = ~std::uint32_t(0);

  /// Any record at this depth or below is late enough.
  std::uint32_t depth = 0;
  /// So is the end of this record, one depth up, which has the last polls to wait for.
  std::uint32_t record = kNoRecord;

  /// The rank that waits for both.
  friend Rank operator|(Rank a, Rank b) {
    if (a.depth != b.depth)
      return a.depth > b.depth ? a : b;
    return {a.depth, a.record == b.record ? a.record : kNoRecord};
  }
  Rank& operator|=(Rank other) { return *this = *this | other; }
};

/// The exits that a fast path has left out. The polls that decide such an exit stand in for it, so
/// they must come before any read that it protects, such as one behind a tag that lies elsewhere.
/// Instructions must come in order.
class Protections {
public:
  explicit Protections(const Program& program) : program_(program) {}

  void add(ValueId exit, Rank rank) {
    const Origin& origin = program_.origin(exit);
    if (!origin.protects || rank.depth == 0)
      return;
    enter(exit).rank |= rank;
    // An exit that blames no source protects only the rest of its own guard.
    if (origin.source || origin.is_shared())
      by_source_[program_.guards ? id_of(origin.scope()) : kNoSource] |= rank;
  }

  /// The rank of the exits so far that may protect this instruction.
  Rank of(ValueId instruction) {
    GuardRank& guard = enter(instruction);
    if (!std::exchange(guard.has_inherited, true)) {
      guard.rank |= on(Source());
      for (const Source& source :
           program_.guards ? program_.guard(instruction).sources() : Sources())
        guard.rank |= on_the_way_to(source);
    }
    return guard.rank;
  }

private:
  struct GuardRank {
    std::uint32_t index = 0;
    Rank rank = {};
    /// Whether the rank includes the exits of earlier guards. Few guards need that.
    bool has_inherited = false;
  };

  static constexpr std::uint64_t kNoSource = ~std::uint64_t(0);
  static std::uint64_t id_of(const Source& source) { return source ? source.id() : kNoSource; }

  GuardRank& enter(ValueId instruction) {
    if (const std::uint32_t index = program_.origin(instruction).guard; index != current_.index)
      current_ = {index};
    return current_;
  }

  /// Covers the same sources as an Approach, but makes that set only for the rare key sources.
  Rank on_the_way_to(const Source& last) const {
    Rank rank;
    for (const Source* step = &last; *step; step = &step->base()) {
      rank |= on(*step);
      if (step->key_source())
        for (const Approach approach(step->key_source()); const Source& key : approach.sources())
          rank |= on(key);
    }
    return rank;
  }

  Rank on(const Source& source) const {
    const Rank* found = by_source_.find(id_of(source));
    return found ? *found : Rank();
  }

  const Program& program_;
  /// By the id of a source. The exits under kNoSource may protect anything.
  FlatMap<std::uint64_t, Rank> by_source_;
  GuardRank current_;
};

} // namespace guardjit::ir
