#pragma once

#include <guardjit/graph/text.h>

namespace guardjit::tools {

/// The lines of one graph, without the colours and the log's prefixes that they had in their file.
class Listing {
public:
  /// `margin` is the length of what was cut from the start of the line.
  void add_line(std::string_view line, std::uint32_t number, std::uint32_t margin);
  std::uint32_t first_line() const { return runs_.front().line_in_file; }
  /// The result finds its places in this listing, which must outlive it.
  Result<graph::ParsedGraph> parse(const std::string& file) const;

  /// What the log calls the graph, or else its class. It may be empty.
  std::string title;
  /// The index of the listing that has this one as a submodule.
  std::optional<std::size_t> parent;

private:
  /// Lines that were neighbours in the file, and had one margin.
  struct Run {
    std::uint32_t line, line_in_file, margin;
  };

  std::string text_;
  std::uint32_t lines_ = 0;
  std::vector<Run> runs_;
};

/// The graphs in a program's output, in the order of their first lines. `read` gives the next
/// bytes, and none at the end. Throws Error, which starts with `file`, for no graph or too much
/// text.
std::vector<Listing> find_listings(const std::function<std::string_view()>& read,
                                   const std::string& file);

} // namespace guardjit::tools
