#include "shortcuts.h"

#include "base/versions.h"
#include "reader.h"

#include <guardjit/ir/builder.h>

namespace guardjit::python::shortcuts {
namespace {

using enum ir::Op;
using ir::Builder;
using ir::Operand;

constexpr std::size_t kShared = offsetof(Query, shared);

/// Chooses between two addresses that are given as integers, since the IR has no branches.
Operand or_else(Builder& out, Operand condition, Operand address, Operand otherwise) {
  return out.emit(ToAddress, out.emit(Select, condition, address, otherwise));
}

Operand bits(Builder& out, Operand word, std::int64_t mask) {
  return out.emit(And, word, out.literal(mask));
}

Operand flags_of(Builder& out, Operand object) {
  return out.load(LoadI64, out.load(LoadRef, object, offsetof(PyObject, ob_type)),
                  offsetof(PyTypeObject, tp_flags));
}

void require_dict(Builder& out, Operand object) {
  out.require(bits(out, flags_of(out, object), Py_TPFLAGS_DICT_SUBCLASS));
}

Operand item_of(Builder& out, Operand array, Operand index, std::size_t size) {
  return out.emit(Advance, array, out.emit(Mul, index, out.literal(std::int64_t(size))));
}

/// The dict of an object whose class has CPython manage it, as an integer. It may be zero.
Operand managed_word(Builder& out, Operand object) {
  const Operand word = out.load(LoadI64, object, kManagedDictOffset);
  if constexpr (kBareValuesTag != 0)
    out.expect(bits(out, word, kBareValuesTag), out.literal(0));
  return word;
}

Operand managed_dict(Builder& out, Operand object) {
  return out.require(out.emit(ToAddress, managed_word(out, object)));
}

/// Exits unless `keys` is the table of the SharedKeys at an offset from `owner`.
void expect_table(Builder& out, Operand keys, Operand owner, std::int64_t offset) {
  out.expect(keys, out.load(LoadRef, owner, offset + std::int64_t{offsetof(SharedKeys, table)}));
}

/// The same, and exits unless that table still lacks the names. Returns true.
Operand table_lacks(Builder& out, Operand keys, Operand owner, std::int64_t offset) {
  expect_table(out, keys, owner, offset);
  out.expect(out.load(LoadI64, keys, offsetof(PyDictKeysObject, dk_nentries)),
             out.load(LoadI64, owner, offset + std::int64_t{offsetof(SharedKeys, count)}));
  return out.literal(1);
}

Operand keys_of(Builder& out, Operand dict) {
  return out.load(LoadRef, dict, offsetof(PyDictObject, ma_keys));
}

/// The keys of an instance's dict. For an instance that has no dict, it takes the word at `table`.
Operand keys_or(Builder& out, Operand object, Operand table) {
  const Operand dict = managed_word(out, object);
  const Operand field = out.emit(Add, dict, out.literal(offsetof(PyDictObject, ma_keys)));
  return out.require(out.load(LoadRef, or_else(out, dict, field, table)));
}

Operand address_of_table(Builder& out, Operand owner, std::size_t offset) {
  return out.emit(Add, out.emit(Distance, out.constant(0), owner),
                  out.literal(std::int64_t(offset + offsetof(SharedKeys, table))));
}

void expect_plain_class(Builder& out, Operand object, Operand query) {
  const Operand type = out.load(LoadRef, object, offsetof(PyObject, ob_type));
  out.expect(out.load(LoadU32, type, offsetof(PyTypeObject, tp_version_tag)),
             out.load(LoadI64, query, offsetof(Query, plain_version)));
}

/// The keys of a dict that has them to itself, all of which are strings.
Operand own_text_keys(Builder& out, Operand dict) {
  require_dict(out, dict);
  const Operand keys = keys_of(out, dict);
  out.expect(out.load(LoadU8, keys, offsetof(PyDictKeysObject, dk_kind)),
             out.literal(DICT_KEYS_UNICODE));
  return keys;
}

Operand entry_count(Builder& out, Operand keys) {
  return out.load(LoadI64, keys, offsetof(PyDictKeysObject, dk_nentries));
}

/// Returns an address from which entry_field() reads.
Operand entry_at(Builder& out, Operand keys, Operand index) {
  out.require(out.emit(Below, index, entry_count(out, keys)));
  const Operand log = out.load(LoadU8, keys, offsetof(PyDictKeysObject, dk_log2_index_bytes));
  return item_of(out, out.emit(Advance, keys, out.emit(Shl, out.literal(1), log)), index,
                 sizeof(PyDictUnicodeEntry));
}

Operand entry_field(Builder& out, Operand entry, std::size_t offset) {
  return out.load(LoadRef, entry, offsetof(PyDictKeysObject, dk_indices) + offset);
}

Operand used_of(Builder& out, Operand dict) {
  return out.load(LoadI64, dict, offsetof(PyDictObject, ma_used));
}

/// The entry at the query's position, in a dict that has no gaps.
Operand entry_in_order(Builder& out, Operand dict, Operand query) {
  const Operand keys = own_text_keys(out, dict);
  out.expect(used_of(out, dict), entry_count(out, keys));
  return entry_at(out, keys, out.load(LoadI64, query, offsetof(Query, position)));
}

/// The sign and the size of an int that has at most one digit.
Operand compact_tag(Builder& out, Operand number) {
  const Operand tag = out.load(LoadI64, number, offsetof(PyLongObject, long_value.lv_tag));
  out.require(out.emit(Below, tag, out.literal(2 << _PyLong_NON_SIZE_BITS)));
  return tag;
}

} // namespace

Operand attribute(Builder& out, Operand object, Operand query, Operand) {
  expect_plain_class(out, object, query);
  return shared_item(out, managed_dict(out, object), query, {});
}

Operand function_field(Builder& out, Operand object, Operand query, Operand) {
  out.expect(type_of(out, object, {}, {}), out.constant(&PyFunction_Type));
  const Operand offset = out.load(LoadI64, query, offsetof(Query, position));
  const Operand field = out.load(LoadI64, out.emit(Advance, object, offset));
  return or_else(out, field, field, out.constant(Py_None));
}

Operand lacks_attribute(Builder& out, Operand object, Operand query, Operand) {
  // Bare values belong to the class's table too, which for a plain class is the query's.
  expect_plain_class(out, object, query);
  return table_lacks(out, keys_or(out, object, address_of_table(out, query, kShared)), query,
                     kShared);
}

Operand lacks_own(Builder& out, Operand object, Operand, Operand shared) {
  out.expect(bits(out, flags_of(out, object), Py_TPFLAGS_MANAGED_DICT | kInlineValuesFlag),
             out.literal(Py_TPFLAGS_MANAGED_DICT));
  return table_lacks(out, keys_or(out, object, address_of_table(out, shared, 0)), shared, 0);
}

Operand shared_item(Builder& out, Operand dict, Operand query, Operand) {
  const Operand keys = keys_of(out, dict);
  expect_table(out, keys, query, kShared);
  const Operand values = out.load(LoadRef, dict, offsetof(PyDictObject, ma_values));
  const Operand index = out.load(LoadI64, query, offsetof(Query, shared_index));
  const Operand room =
      kCapacityOffset ? out.load(LoadU8, values, *kCapacityOffset) : entry_count(out, keys);
  out.require(out.emit(Below, index, room));
  return out.load(LoadRef, item_of(out, values, index, sizeof(PyObject*)),
                  offsetof(PyDictValues, values));
}

Operand shared_lacks(Builder& out, Operand dict, Operand query, Operand) {
  return table_lacks(out, keys_of(out, dict), query, kShared);
}

Operand instance_dict(Builder& out, Operand object, Operand, Operand) {
  out.require(bits(out, flags_of(out, object), Py_TPFLAGS_MANAGED_DICT));
  return managed_dict(out, object);
}

Operand dict_item(Builder& out, Operand dict, Operand query, Operand) {
  const Operand keys = own_text_keys(out, dict);
  const Operand entry = entry_at(out, keys, out.load(LoadI64, query, offsetof(Query, hint)));
  out.expect(entry_field(out, entry, offsetof(PyDictUnicodeEntry, me_key)),
             out.load(LoadRef, query, offsetof(Query, key)));
  return entry_field(out, entry, offsetof(PyDictUnicodeEntry, me_value));
}

Operand dict_lacks(Builder& out, Operand dict, Operand, Operand) {
  out.expect(dict_size(out, dict, {}, {}), out.literal(0));
  return out.literal(1);
}

Operand still_lacks(Builder& out, Operand dict, Operand query, Operand) {
  if (!kDictVersionOffset)
    return dict_lacks(out, dict, query, {});
  require_dict(out, dict);
  out.expect(out.load(LoadI64, dict, *kDictVersionOffset),
             out.load(LoadI64, query, offsetof(Query, lacking_version)));
  return out.literal(1);
}

Operand dict_key_at(Builder& out, Operand dict, Operand query, Operand) {
  return entry_field(out, entry_in_order(out, dict, query), offsetof(PyDictUnicodeEntry, me_key));
}

Operand dict_value_at(Builder& out, Operand dict, Operand query, Operand) {
  return entry_field(out, entry_in_order(out, dict, query), offsetof(PyDictUnicodeEntry, me_value));
}

Operand dict_size(Builder& out, Operand dict, Operand, Operand) {
  require_dict(out, dict);
  return used_of(out, dict);
}

Operand type_of(Builder& out, Operand object, Operand, Operand) {
  return out.load(LoadRef, object, offsetof(PyObject, ob_type));
}

Operand stored_item(Builder& out, Operand sequence, Operand query, Operand) {
  const Operand flags = flags_of(out, sequence);
  out.require(bits(out, flags, Py_TPFLAGS_LIST_SUBCLASS | Py_TPFLAGS_TUPLE_SUBCLASS));
  const Operand index = out.load(LoadI64, query, offsetof(Query, position));
  out.require(out.emit(Below, index, out.load(LoadI64, sequence, offsetof(PyVarObject, ob_size))));
  // A list has the address of its items where a tuple has its first item, or from 3.14 on its hash.
  const Operand of_list = out.load(LoadI64, sequence, offsetof(PyListObject, ob_item));
  const Operand of_tuple = out.emit(Add, out.emit(Distance, out.constant(0), sequence),
                                    out.literal(offsetof(PyTupleObject, ob_item)));
  const Operand items = or_else(out, bits(out, flags, Py_TPFLAGS_LIST_SUBCLASS), of_list, of_tuple);
  return out.load(LoadRef, item_of(out, items, index, sizeof(PyObject*)));
}

Operand is_word(Builder& out, Operand object, Operand, Operand) {
  out.expect(type_of(out, object, {}, {}), out.constant(&PyLong_Type));
  compact_tag(out, object);
  return out.literal(1);
}

Operand int_value(Builder& out, Operand number, Operand, Operand) {
  // The low bits are 0 for a positive number, 1 for zero and 2 for a negative one.
  const Operand sign =
      out.emit(Sub, out.literal(1), bits(out, compact_tag(out, number), _PyLong_SIGN_MASK));
  return out.emit(Mul, sign,
                  out.load(LoadU32, number, offsetof(PyLongObject, long_value.ob_digit)));
}

Operand float_value(Builder& out, Operand number, Operand, Operand) {
  return out.load(LoadF64, number, offsetof(PyFloatObject, ob_fval));
}

Operand equals(Builder& out, Operand value, Operand expected, Operand) {
  out.expect(value, expected);
  return out.literal(1);
}

} // namespace guardjit::python::shortcuts
