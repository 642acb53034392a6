#pragma once

// All the JSON in a log, so that one file compiles the library.

#include "facts.h"

#include <guardjit/context/compile_id.h>

#include <variant>

namespace guardjit::tools {

/// The paths of a process, by the numbers that its stacks use.
using FileNames = std::map<std::int64_t, std::string>;

namespace record {

struct FileName {
  std::int64_t number;
  std::string path;
};
struct Start {
  /// Ends with the function to compile.
  std::vector<report::Line> stack;
};
/// These three come as the payload.
struct Reasons {};
struct Guards {};
struct Graph {};
/// Up to 2.4. Its payload is of no use, and the stack of such a release lacks the function.
struct GuardList {};
struct Metrics {
  /// Unknown for a call that is refused at the limit.
  report::Line definition;
  bool is_backward;
  bool hit_limit;
  std::optional<double> seconds;
  /// The first line of it.
  std::string failure;
};
struct Tensor {
  std::int64_t id;
  std::vector<std::string> sizes;
  std::vector<std::string> strides;
  /// Tells one Parameter from another. 0 for other tensors.
  std::size_t identity;
};
struct TensorSource {
  std::int64_t id;
  std::string source;
};
struct Symbol {
  std::string source;
  std::string value;
  report::Line line;
};
struct Specialization {
  std::vector<std::string> sources;
};

} // namespace record

/// The line that opens a record of a trace.
struct Envelope {
  std::optional<std::uint32_t> rank;
  std::optional<CompileId> id;
  std::variant<std::monostate, record::FileName, record::Start, record::Reasons, record::Guards,
               record::Graph, record::GuardList, record::Metrics, record::Tensor,
               record::TensorSource, record::Symbol, record::Specialization>
      content;
};

enum class Interest : std::uint8_t { Needed, Unneeded, Unknown };

/// From the first words of an envelope, without parsing it.
Interest interest_in(std::string_view envelope);
/// Empty if it is damaged.
std::optional<Envelope> parse_envelope(std::string_view text, const FileNames& files);
std::optional<std::string> parse_string(std::string_view text);

/// A piece of a program's output, as the log of a container holds it.
struct WrappedText {
  std::string text;
  bool is_stderr;
  /// The next piece of the same stream continues its last line.
  bool is_partial;
};

/// From one line of Docker's json-file log, or of a collector's like it. Empty for any other line.
std::optional<WrappedText> parse_wrapped(std::string_view line);

} // namespace guardjit::tools
