#pragma once

#include <guardjit/guard.h>

#include <boost/container/small_vector.hpp>

#include <initializer_list>
#include <source_location>
#include <unordered_map>
#include <vector>

namespace guardjit {

/// Distinct guards, in the order of their first insertion.
class GuardsSet {
public:
  using Selection = boost::container::small_vector<const Guard*, 4>;

  GuardsSet() = default;
  GuardsSet(std::initializer_list<Guard> guards,
            std::source_location caller = std::source_location::current());

  /// Returns whether the guard is new. One with no framework stack gets its caller as one,
  /// unless `caller` is `{}`.
  bool add(Guard guard, std::source_location caller = std::source_location::current());
  bool add(Source source, Predicate predicate,
           std::source_location caller = std::source_location::current()) {
    return add(Guard(std::move(source), std::move(predicate)), caller);
  }
  void update(const GuardsSet& other);
  /// Drops the guards whose source is `source` or is chained from it. Returns how many.
  std::size_t remove_from(const Source& source);

  bool contains(const Guard& guard) const { return find(guard) != nullptr; }
  /// The guards on exactly this source. Valid until the set changes.
  Selection on(const Source& source) const;
  /// DuplicateInputs last; then by source kind, name length, name and the predicate's rank.
  std::vector<const Guard*> sorted() const;

  std::size_t size() const { return guards_.size(); }
  bool empty() const { return guards_.empty(); }
  const Guard& operator[](std::size_t index) const { return guards_[index]; }
  auto begin() const { return guards_.begin(); }
  auto end() const { return guards_.end(); }

  void shrink_to_fit() { guards_.shrink_to_fit(); }
  /// The guards without the indexes, at the addresses that they have now.
  std::vector<Guard> release() && { return std::move(guards_); }

  /// The guards that `other` lacks, in this set's order.
  GuardsSet operator-(const GuardsSet& other) const;
  /// The same guards, in any order.
  bool operator==(const GuardsSet& other) const;

private:
  const Guard* find(const Guard& guard) const;
  void append(Guard guard);

  std::vector<Guard> guards_;
  std::unordered_multimap<std::size_t, std::uint32_t> by_hash_;
  std::unordered_map<Source, boost::container::small_vector<std::uint32_t, 2>> by_source_;
};

} // namespace guardjit
