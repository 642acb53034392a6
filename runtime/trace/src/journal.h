#pragma once

#include "step.h"

#include <unordered_set>

namespace guardjit::trace {

class Recorder;

/// The lists, dicts and objects of a trace, as its pending writes would leave them. A read that no
/// write answers goes to the input, and is guarded.
class Journal {
public:
  explicit Journal(Recorder& trace) : trace_(trace) {}

  std::optional<StepId> find(StepId owner, const Constant& key);
  std::int64_t length(StepId container);
  const Constant::List& keys(StepId dict);
  /// The caller has checked that a list has this index, and that what is erased exists.
  void write(const Write& write, const StepIds& operands);
  StepId referent(StepId weak);

  /// Notes that the trace relies on the container's contents. Returns the writes to it.
  const std::vector<StepId>& visit(StepId container) { return contents(container).writes; }
  /// The writes to a container that the trace made.
  std::span<const StepId> writes_to(StepId made) const;

  /// A write shows through every path to its object, so which paths meet must not change.
  void guard_aliasing();

  std::size_t visits() const { return visits_.size(); }
  /// Call it while the steps from `steps` on still exist.
  void roll_back(std::size_t steps, std::size_t visits);

private:
  struct Contents {
    std::vector<StepId> writes;
    /// Of a dict or an object: the last write to each key.
    std::unordered_map<Constant, StepId> latest;
    /// Of a list, once something has needed them all.
    std::optional<std::vector<StepId>> items;
    /// Of a dict, likewise: in order, and as a set.
    std::optional<Constant::List> keys;
    std::unordered_set<Constant> present;
  };

  Contents& contents(StepId container);
  const std::vector<StepId>& items(StepId list);
  void apply(StepId write, Contents& contents) const;
  std::optional<StepId> find_in_input(StepId owner, const Constant& key);
  std::int64_t length_of_input(StepId container);
  void require_no_release(Kind referent);

  Recorder& trace_;
  /// By the first step that reached the container.
  std::unordered_map<StepId, Contents> contents_;
  std::unordered_map<const void*, StepId> first_by_identity_;
  std::unordered_map<StepId, StepId> first_;
  /// The keys of first_, in order.
  std::vector<StepId> visits_;
};

} // namespace guardjit::trace
