#pragma once

#include <boost/container/flat_map.hpp>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace guardjit {

/// A copy of a context's table. Snapshots compare by the names in it, not by the values.
template <class Context, class Value>
class NamedSnapshot {
public:
  using Table = boost::container::flat_map<std::string, Value>;

  /// The names that `other` lacks, sorted, if any.
  std::optional<std::vector<std::string>> diff(const NamedSnapshot& other) const {
    std::vector<std::string> extra;
    for (const auto& item : table_)
      if (!other.table_.contains(item.first))
        extra.push_back(item.first);
    return extra.empty() ? std::nullopt : std::optional(std::move(extra));
  }

  bool operator==(const NamedSnapshot& other) const {
    return std::equal(table_.begin(), table_.end(), other.table_.begin(), other.table_.end(),
                      [](const auto& a, const auto& b) { return a.first == b.first; });
  }

private:
  friend Context;
  explicit NamedSnapshot(Table table) : table_(std::move(table)) {}

  Table table_;
};

} // namespace guardjit
