#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace guardjit::tools {

/// Cuts a stream into the lines that a program wrote. It undoes what terminals, container runtimes
/// and Ray do to them. A launcher's prefix stays, because it may tell who wrote the line.
class Lines {
public:
  /// `is_ended` is false for a last line that has no newline.
  using Take = std::function<void(std::string_view line, bool is_ended)>;

  /// Empty lines are passed over, and so are those of more than `limit` bytes.
  Lines(std::size_t limit, Take take) : limit_(limit), take_(std::move(take)) {}

  /// Takes the next bytes, cut anywhere.
  void feed(std::string_view bytes);
  void finish();

  /// The line of the file that is being read, counted from 1.
  std::uint64_t number() const { return file_.newlines + 1; }
  std::uint64_t oversized() const { return oversized_; }

private:
  struct Stream {
    /// The start of a line whose end is still to come.
    std::string held;
    bool is_oversized = false;
    std::uint64_t newlines = 0;
  };

  void split(Stream& stream, std::string_view bytes);
  void hold(Stream& stream, std::string_view bytes);
  void end_line(Stream& stream, std::string_view rest, bool is_ended = true);
  bool unwrap(std::string_view line);
  void deliver(std::string_view line, bool is_ended);

  std::size_t limit_;
  Take take_;
  Stream file_;
  /// A container's log wraps pieces of standard output and of standard error, which interleave.
  std::array<Stream, 2> wrapped_;
  std::string plain_;
  std::uint64_t oversized_ = 0;
};

} // namespace guardjit::tools
