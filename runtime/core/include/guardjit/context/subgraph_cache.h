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
  /// What no guard can say: how the arguments nest, and the metadata of those that were computed.
  Constant structure = {};
  /// One per flattened argument; an empty one where it was computed.
  Sources arguments = {};
};

/// When the trace of one call may stand for another.
struct ReuseCondition {
  RegionCall call = {};
  /// All that the region asked for, as GuardsContext::record() collects them.
  GuardsSet guards = {};
  /// What it read without a guard, such as the tensors that became inputs of the subgraph.
  Sources reads = {};
  /// Where it started from other than its arguments: globals, and variables of a closure.
  Sources captures = {};
};

/// What one trace knows of the regions that it calls, so that each is traced once. A subgraph is
/// whatever the tracer needs to call it again.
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
    /// From the sources of the call that was traced to those of this one.
    Rebase rebase;
  };

  /// Fails, and evicts nothing, if the function has `limit` conditions already. No condition
  /// describes a region that saw a pending write, so do not add one that did.
  Status add(const Constant& function, ReuseCondition condition, std::any subgraph,
             std::size_t limit = kDefaultLimit);
  /// The first subgraph whose condition holds for this call: the structure is equal, nothing that
  /// it read has been written, and its guards pass on the new arguments. Those guards are added to
  /// `guards`, and the subgraph is tried first from now on.
  std::optional<Reuse> find(const Constant& function, const RegionCall& call, const Input& input,
                            GuardsContext& guards);

  /// For a caller who vouches that calls with one key are alike. A known key may be overwritten.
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

  /// The names under which each function's subgraphs were installed, in order.
  std::unordered_map<Constant, std::vector<std::string>> installed;
  /// By subgraph name: how to differentiate it, and how to trace it again.
  std::unordered_map<std::string, std::any> autograd_entries, proxy_entries;
  std::unordered_map<Constant, std::any> schemas;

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
