#pragma once

#include "process_log.h"

namespace guardjit::tools {

/// Reads one stream of TORCH_TRACE records or TORCH_LOGS output, from any number of processes and
/// with anything else mixed in. Like the collector, it throws Error past a limit.
class LogReader {
public:
  LogReader(Collector& collector, std::string name)
      : collector_(collector), name_(std::move(name)) {}

  /// Takes the next bytes, cut anywhere.
  void feed(std::string_view bytes);
  /// False, with nothing added to the collector, if the stream had no record of PyTorch's.
  bool finish() &&;

private:
  void end_line(std::string_view rest);
  void hold(std::string_view bytes);
  void take_line(std::string_view text);
  bool take_payload(std::string_view text);
  void take_record(const LogLine& line);
  ProcessLog& process(const LogLine& line, bool is_trace, std::optional<std::uint32_t> rank);
  bool is_whole(std::string_view last_line) const;

  Collector& collector_;
  std::string name_;
  /// The start of a line whose end is still to come.
  std::string held_;
  bool is_oversized_ = false;

  std::deque<ProcessLog> processes_;
  /// By pid and format, newest first. Ranks on different machines can share a pid.
  std::map<std::pair<std::uint64_t, bool>, std::vector<ProcessLog*>> with_pid_;
  std::map<std::uint64_t, FileNames> files_;

  /// A record whose payload may follow, on lines that a launcher prefixes as it did the record's.
  struct OpenRecord {
    std::string prefix;
    /// Null if the payload is of no use.
    ProcessLog* process;
  };
  /// Newest first.
  std::deque<OpenRecord> open_;

  std::map<std::string_view, std::uint64_t> skipped_;
};

} // namespace guardjit::tools
