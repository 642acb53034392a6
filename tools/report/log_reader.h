#pragma once

#include "lines.h"
#include "process_log.h"

namespace guardjit::tools {

/// Records that were seen and not understood.
struct Unread {
  struct Records {
    std::uint64_t count = 0;
    /// As "file:line".
    std::string first = {};
  };
  /// Each of these tells of a recompile that the report lacks.
  Records recompiles = {};
  /// These might.
  Records damaged = {};
};

/// Reads one stream of TORCH_TRACE records or TORCH_LOGS output, from any number of processes and
/// with anything else mixed in. Like the collector, it throws Error past a limit.
class LogReader {
public:
  LogReader(Collector& collector, std::string name);
  LogReader(const LogReader&) = delete;

  /// Takes the next bytes, cut anywhere.
  void feed(std::string_view bytes) { lines_.feed(bytes); }
  /// False, with nothing added to the collector, if the stream had no record that it understood.
  bool finish();
  const Unread& unread() const { return unread_; }

private:
  /// A pid, and the hash of a launcher's label. Processes in different containers share pids.
  using Writer = std::pair<std::uint64_t, std::size_t>;
  static Writer writer_of(const LogLine& line);

  void take_line(std::string_view text, bool is_ended);
  bool take_message(const LogLine& line);
  bool take_payload(std::string_view text);
  void take_record(const LogLine& line);
  void pass_over(std::string_view text);
  void note_unread(Unread::Records& records);
  ProcessLog& process(const LogLine& line, bool is_trace, std::optional<std::uint32_t> rank);
  bool is_whole(std::string_view last_line) const;

  Collector& collector_;
  std::string name_;
  Lines lines_;
  bool is_cut_short_ = false;

  std::deque<ProcessLog> processes_;
  /// By writer and format, newest first. Ranks on different machines can share a pid.
  std::map<std::pair<Writer, bool>, std::vector<ProcessLog*>> with_writer_;
  std::map<Writer, FileNames> files_;

  /// A record whose payload may follow, on lines that a launcher prefixes as it did the record's.
  struct OpenRecord {
    std::string prefix;
    /// Null if the payload is of no use.
    ProcessLog* process;
  };
  /// Newest first.
  std::deque<OpenRecord> open_;

  std::map<std::string_view, std::uint64_t> skipped_;
  Unread unread_;
};

} // namespace guardjit::tools
