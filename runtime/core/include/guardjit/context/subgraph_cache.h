#pragma once

#include <guardjit/context/guards_context.h>
#include <guardjit/context/rebase.h>
#include <guardjit/host.h>

#include <any>
#include <list>
#include <set>

namespace guardjit {

/// One call of a region.
struct RegionCall {
  /// Describes what no guard can: how the arguments nest, and the metadata of computed ones.
  Constant structure = {};
  /// There is one for each flattened argument. That of a computed argument is empty.
  Sources arguments = {};
};

/// Says when the trace of one call may be reused for another.
struct ReuseCondition {
  RegionCall call = {};
  /// Every guard that the region asked for, as GuardsContext::record() collects them.
  GuardsSet guards = {};
  /// The sources that it read without a guard, such as tensors that became inputs of the subgraph.
  Sources reads = {};
  /// The roots that it read besides its arguments: globals, and variables of a closure.
  Sources captures = {};
};

/// Remembers the regions that one trace has called, so that each is traced once. A subgraph is
/// whatever the tracer needs in order to call the region again.
class SubgraphCache {
public:
  static constexpr std::size_t kDefaultLimit = 8;

  /// The input being traced, on which conditions are checked.
  struct Input {
    const Host& host;
    std::span<const ir::Word> roots;
    /// Whether the trace has a pending write to this source, which the roots do not show.
    std::function<bool(const Source&)> is_written = {};
  };

  struct Reuse {
    /// Both live as long as the cache.
    const std::any& subgraph;
    const ReuseCondition& condition;
    /// Moves the sources of the call that was traced to those of this call.
    Rebase rebase;
  };

  /// Fails, and evicts nothing, if the function has `limit` conditions already. Do not add a region
  /// that saw a pending write, since no condition can describe it.
  Status add(const Constant& function, ReuseCondition condition, std::any subgraph,
             std::size_t limit = kDefaultLimit);
  /// The first subgraph whose condition holds for this call: the structure is equal, nothing that
  /// it read has been written, and its guards pass on the new arguments. Those guards are added to
  /// `guards`, and the subgraph is tried first from now on.
  std::optional<Reuse> find(const Constant& function, const RegionCall& call, const Input& input,
                            GuardsContext& guards);

  /// The caller vouches that calls with the same key are alike. A known key may be overwritten.
  Status add_by_key(const Constant& function, std::int64_t key, std::any subgraph,
                    std::size_t limit = kDefaultLimit);
  const std::any* find_by_key(const Constant& function, std::int64_t key) const;

  struct Backward {
    std::any graph;
    /// Counts from 0 for each subgraph.
    std::size_t number;
  };
  /// Returns the graph's number. One that replaces another takes over its number.
  std::size_t add_backward(const std::string& subgraph, const Constant& tangents, std::any graph);
  const Backward* find_backward(const std::string& subgraph, const Constant& tangents) const;

  using Effects = std::set<std::string>;
  /// Fails if the subgraph was given other effects before, even none.
  Status add_effects(const std::string& subgraph, const Effects& effects);
  const Effects* find_effects(const std::string& subgraph) const;

private:
  struct Entry {
    ReuseCondition condition;
    std::any subgraph;
  };

  std::unordered_map<Constant, std::list<Entry>> by_condition_;
  std::unordered_map<Constant, std::unordered_map<std::int64_t, std::any>> by_key_;
  std::unordered_map<std::string, std::unordered_map<Constant, Backward>> backward_;
  std::unordered_map<std::string, Effects> effects_;
};

} // namespace guardjit
