#pragma once

#include <guardjit/ir/code.h>

#include <bit>
#include <vector>

namespace guardjit {

/// From words to non-null pointers, filled once and then read on the hot path.
template <class T>
class WordMap {
public:
  /// With room for `count` keys.
  explicit WordMap(std::size_t count = 0)
      : slots_(std::bit_ceil(count * 4 + 2)), shift_(std::countl_zero(slots_.size() - 1)) {}

  void insert(ir::Word key, T* value) { slots_[position(key)] = {key, value}; }
  /// Null if there is none.
  T* find(ir::Word key) const { return slots_[position(key)].value; }

private:
  std::size_t position(ir::Word key) const {
    std::size_t at = (key * 0x9E3779B97F4A7C15) >> shift_;
    while (slots_[at].key != key && slots_[at].value)
      at = (at + 1) & (slots_.size() - 1);
    return at;
  }

  struct Slot {
    ir::Word key = 0;
    T* value = nullptr;
  };
  std::vector<Slot> slots_;
  int shift_;
};

} // namespace guardjit
