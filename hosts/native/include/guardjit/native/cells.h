#pragma once

#include <guardjit/native/class.h>
#include <guardjit/native/tensor_view.h>

#include <atomic>

// What a Value points to. Checks load these fields directly; embedders go through Value.

namespace guardjit::native {

class Value;

namespace detail {

struct Cell {
  /// Never given to another cell, as an address may be.
  std::uint64_t id = 0;
  /// The serial of the trace that made it, or zero.
  std::uint64_t trace = 0;
  std::atomic<std::size_t> owners = 1;
  /// Dropped with the last owner. Weak references watch it.
  std::shared_ptr<Cell> self;
};

/// So that a length is one load, whatever has it.
struct SizedCell : Cell {
  std::size_t size = 0;
};

struct StringCell : SizedCell {
  std::size_t hash = 0;
  std::string text;
};

/// A list's items, a dict's values or an object's slots.
struct ListCell : SizedCell {
  /// storage.data(), at an offset that is ours.
  const Value* items = nullptr;
  std::vector<Value> storage;
};

struct DictCell : ListCell {
  const Value* keys = nullptr;
  std::vector<Value> key_storage;
  /// Open addressing, at most half full: a position plus one, or zero.
  std::vector<std::uint32_t> buckets = {0};
};

struct ObjectCell : ListCell {
  std::shared_ptr<const Class> type;
};

struct TensorCell : Cell {
  TensorView view;
  /// Keeps the storage, if that is the tensor's to keep.
  std::shared_ptr<const void> owner;
};

struct ConstantCell : Cell {
  Constant value;
};

} // namespace detail
} // namespace guardjit::native
