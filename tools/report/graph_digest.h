#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace guardjit::tools {

/// Hashes a graph that Dynamo printed as Python, so that graphs which differ only in their comments
/// and in the names of their values and symbols hash alike.
class GraphDigest {
public:
  void add_line(std::string_view line);
  /// Empty if the text stops short, or does not show all of the graph.
  std::optional<std::size_t> value() const;

private:
  void add_code(std::string_view code, bool is_signature);
  void add_annotation(std::string_view text);
  void add_name(std::string_view name, bool is_defined);
  void add(std::string_view token);

  /// The number of each name, in the order of their definitions. The key is the hash of the name.
  std::unordered_map<std::size_t, std::size_t> numbers_;
  std::size_t defined_ = 0;
  std::size_t hash_ = 0;
  /// The functions that have begun and not returned.
  int open_functions_ = 0;
  bool has_begun_ = false;
  bool hides_something_ = false;
};

} // namespace guardjit::tools
