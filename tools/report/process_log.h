#pragma once

#include "graph_digest.h"
#include "history.h"
#include "json.h"
#include "log_line.h"

namespace guardjit::tools {

/// Turns the records of one process, in either format, into its history.
class ProcessLog {
public:
  ProcessLog(Collector& collector, report::Process process, double origin)
      : process(std::move(process)), collector_(collector), history_(collector), origin_(origin) {}

  /// Of a trace. Ends the payload before it.
  void take_record(Envelope envelope, double time);
  /// Without its tab.
  void take_payload(std::string_view line);
  void end_payload();

  /// Of TORCH_LOGS. False if it tells nothing about compiles.
  bool take_message(const LogLine& line);

  /// Hands the history to the collector. True if a guard tree was cut short.
  bool finish() &&;

  report::Process process;

private:
  enum class Reading : std::uint8_t { Nothing, Tree, Graph, Reasons, LimitWarning };

  void take_guards_message(const LogLine& line);
  void take_graph_message(const LogLine& line);
  void take_recompiles_message(const LogLine& line);
  void take_recompile(const LogLine& line, std::string_view text);
  bool take_limit_message(const LogLine& line);
  CompileId make_up_id(const report::Line& definition);
  void take_detail(Attempt& attempt, Envelope& envelope);

  void open(Reading reading, const CompileId& id);
  /// The compile that is being read about, if `reading` is what is going on.
  Attempt* subject(Reading reading);
  void add_to_tree(std::string_view line);
  void end_tree();

  Collector& collector_;
  History history_;
  /// The time of its first record.
  double origin_;
  Reading reading_ = Reading::Nothing;
  std::optional<CompileId> id_;
  /// Its recompiles have no ids, so those that other messages have cannot be matched to ours.
  bool lacks_ids_ = false;
  /// In a verbose list of reasons, the next line is the first for an entry.
  bool starts_entry_ = false;
  /// From a limit warning without an id, until the line that names the function.
  std::optional<std::uint64_t> limit_;
  std::string tree_;
  GraphDigest graph_;
  /// The latest, which wait for a record that names their source.
  std::deque<record::Tensor> tensors_;
};

} // namespace guardjit::tools
