#pragma once

#include <guardjit/guard.h>

#include <boost/container/small_vector.hpp>

#include <initializer_list>
#include <memory>
#include <source_location>
#include <vector>

namespace guardjit {

/// Distinct guards, in the order of their first insertion.
class GuardsSet {
  struct Layer;

public:
  using Selection = boost::container::small_vector<const Guard*, 4>;

  /// The guards of a set at one time. Snapshots share what they have in common, so each operation
  /// on them costs only as much as they differ.
  class Snapshot {
  public:
    /// The guards that `other` lacks, if any.
    std::optional<GuardsSet> diff(const Snapshot& other) const;
    /// The same guards, in any order.
    bool operator==(const Snapshot& other) const;

  private:
    friend GuardsSet;
    std::size_t size() const;
    /// How many guards at the start are known to be those of `other` too.
    std::size_t shared_with(const Snapshot& other) const;
    void append_to(GuardsSet& set, std::size_t from) const;

    std::shared_ptr<Layer> top_;
  };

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

  /// Copies the guards added since the last checkpoint. One thread at a time.
  Snapshot checkpoint() const;
  /// Takes any snapshot: an earlier or a later one, or another set's.
  void restore(Snapshot snapshot);

  bool contains(const Guard& guard) const;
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
  std::vector<Guard> release() && { return std::exchange(*this, {}).guards_; }

  /// The guards that `other` lacks, in this set's order.
  GuardsSet operator-(const GuardsSet& other) const;
  /// The same guards, in any order.
  bool operator==(const GuardsSet& other) const;

private:
  /// A hash table of positions, chained through one array. The last one added is the first of its
  /// chain, so it can be taken back in constant time.
  class Index {
  public:
    static constexpr std::uint32_t kEnd = ~0U;

    void push(std::uint64_t key);
    void pop();
    /// The positions that may have this key, latest first.
    std::uint32_t first(std::uint64_t key) const;
    std::uint32_t next(std::uint32_t position) const { return links_[position].next; }

  private:
    struct Link {
      std::uint32_t hash;
      std::uint32_t next;
    };
    std::size_t bucket(std::uint32_t hash) const { return hash & (heads_.size() - 1); }
    void link(std::uint32_t position);

    std::vector<std::uint32_t> heads_;
    std::vector<Link> links_;
  };

  void append(Guard&& guard);
  void truncate(std::size_t size);

  std::vector<Guard> guards_;
  Index by_hash_;
  Index by_source_;
  /// Always a prefix of the guards.
  mutable Snapshot saved_;
};

} // namespace guardjit
