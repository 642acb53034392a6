#pragma once

#include "collector.h"

#include <guardjit/context/compile_id.h>

namespace guardjit::tools {

/// What the log has said so far of a compile that is under way.
struct Attempt {
  CompileId id;
  report::Compile compile = {};
  report::Line definition = {};
  std::vector<Reason> reasons = {};
  Inputs inputs = {};
  Parameters parameters = {};
  std::weak_ptr<const Snapshot> snapshot = {};
  /// The digest of the last graph that it printed.
  std::optional<std::size_t> graph = {};
  /// Its guards were logged, so it made an entry.
  bool has_guards = false;
  /// The log calls it a recompile, so it is one even if its reasons are lost.
  bool is_announced = false;
};

/// The compiles of one process. Each is explained as it ends, against the entries made before it.
/// Every id must have a frame.
class History {
public:
  explicit History(Collector& collector) : collector_(collector) {}

  /// Starts a compile, after ending any other of its frame.
  Attempt& begin(const CompileId& id, double time);
  /// Null unless it is under way.
  Attempt* find(const CompileId& id);
  Attempt& find_or_begin(const CompileId& id, double time);
  /// The id that a function's next recompile would have. Up to 2.3, PyTorch does not log it.
  CompileId next_id(const report::Line& definition);
  /// Drops the first compiles that are under way and have only an id.
  void forget_nameless();
  void end(const CompileId& id);
  /// For work done after the compile ended, such as its backward graph.
  void add_time(const CompileId& id, double seconds);

  std::vector<report::Function> finish() &&;

private:
  struct Entry {
    std::string id;
    std::weak_ptr<const Snapshot> snapshot;
    std::optional<std::size_t> graph;
  };

  struct FrameHistory {
    report::Function function;
    /// The number of its next compile.
    std::uint64_t next = 0;
    std::optional<Attempt> attempt;
    /// The newest.
    std::deque<Entry> entries;
  };

  void end(FrameHistory& frame);
  static std::string earlier_with_graph(const FrameHistory& frame, const Attempt& attempt,
                                        std::span<const report::Comparison> comparisons);
  void add_unlogged(FrameHistory& frame, const Attempt& attempt);
  void retire(std::uint64_t id, FrameHistory& frame);

  Collector& collector_;
  std::map<std::uint64_t, FrameHistory> frames_;
  std::vector<report::Function> functions_;
  using Definition = std::tuple<std::string, std::uint32_t, std::string>;
  std::map<Definition, std::size_t> function_defined_at_;
  /// The frames that next_id() has numbered.
  std::map<Definition, std::uint64_t> frame_defined_at_;
};

} // namespace guardjit::tools
