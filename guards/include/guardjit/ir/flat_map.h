#pragma once

#include <boost/container_hash/hash.hpp>

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace guardjit::ir {

/// A hash map that only grows. Passes fill one with a key per instruction and then drop it, and
/// std::unordered_map would spend most of that time allocating and freeing its nodes.
/// An insertion invalidates all references to values.
template <class Key, class Value, class Hash = boost::hash<Key>>
class FlatMap {
public:
  /// Returns null if the key is absent.
  const Value* find(const Key& key) const {
    const std::uint32_t number = slots_.empty() ? 0 : slots_[slot_of(key)];
    return number ? &items_[number - 1].second : nullptr;
  }

  /// Returns the key's value, and whether the key is new. Only then is `value` stored.
  std::pair<Value&, bool> insert(const Key& key, Value value = {}) {
    if (items_.size() * 2 >= slots_.size())
      grow();
    std::uint32_t& number = slots_[slot_of(key)];
    const bool is_new = number == 0;
    if (is_new) {
      items_.emplace_back(key, std::move(value));
      number = std::uint32_t(items_.size());
    }
    return {items_[number - 1].second, is_new};
  }
  Value& operator[](const Key& key) { return insert(key).first; }

private:
  /// The slot that has the key, or else the empty one where it belongs.
  std::size_t slot_of(const Key& key) const {
    const std::uint64_t mask = slots_.size() - 1;
    std::size_t slot = Hash()(key) * std::uint64_t(0x9E3779B97F4A7C15) >> std::countl_zero(mask);
    while (slots_[slot] && !(items_[slots_[slot] - 1].first == key))
      slot = (slot + 1) & mask;
    return slot;
  }

  void grow() {
    slots_.assign(slots_.empty() ? 64 : 4 * slots_.size(), 0);
    for (std::uint32_t i = 0; i < items_.size(); ++i)
      slots_[slot_of(items_[i].first)] = i + 1;
  }

  std::vector<std::pair<Key, Value>> items_;
  /// Each holds a position in items_ plus one, or zero if it is empty.
  std::vector<std::uint32_t> slots_;
};

} // namespace guardjit::ir
