#pragma once

#include "poll_order.h"

#include <guardjit/ir/builder.h>
#include <guardjit/ir/flat_map.h>
#include <guardjit/ir/specialize.h>

#include <boost/container/small_vector.hpp>

#include <cstring>

namespace guardjit::ir {

/// The `size` bytes at an address.
inline Word read_bits(Word address, std::size_t size) {
  Word word = 0;
  if (size == sizeof word)
    std::memcpy(&word, from_word<const void*>(address), sizeof word);
  else
    std::memcpy(&word, from_word<const void*>(address), size);
  return word;
}

/// Words of memory that must stay as they are, laid out so that they are swept by a few loops.
///
/// The sweep must never read freed memory. So a word is tested after all that its rank waits for,
/// a pointer before anything that it points to, and the fields of one object in the order in which
/// they were first read: its type comes first.
class PollTable {
public:
  /// Takes the bytes that are there now as the expected ones. Returns the rank that waits for them.
  Rank add(const Watch::Poll& poll, Rank earliest, ValueId subject);

  /// Emits more of the sweep, and takes its length from the budget. Returns whether all is emitted.
  /// No poll may be added after the first call.
  bool emit(Builder& out, std::size_t& budget);

private:
  struct Field {
    std::int32_t offset;
    std::uint8_t size;
    /// Which bits count. Neighbours in one word are merged, and may leave gaps.
    Word mask;
    Word expected;
    ValueId subject;
  };
  struct Record {
    std::uint32_t depth;
    Word base;
    boost::container::small_vector<Field, 2> fields;
  };

  struct Object {
    /// Of its first record.
    std::uint32_t depth;
    std::uint32_t last_record;
  };

  /// A record of `base` that is late enough, and has room for another field.
  std::uint32_t record_for(Word base, Rank earliest);
  /// Returns false unless the field is there already, or shares a word with one that is.
  static bool absorb(Record& record, const Field& field);
  static void emit_run(std::span<const Record* const> records, Builder& out);

  std::vector<Record> records_;
  /// The records in the order of the sweep, and how many of them have been emitted.
  std::vector<const Record*> sorted_;
  std::size_t emitted_ = 0;
  /// By base.
  FlatMap<Word, Object> objects_;
  /// The record that has a word, by base and word.
  FlatMap<std::pair<Word, Word>, std::uint32_t> polled_;
  /// How many polled pointers lead to an address.
  FlatMap<Word, std::uint32_t> depths_;
};

/// How the specialiser notes in an exit's origin what Residual::Exit will say.
inline void expect_as(Residual::Exit exit, Operand found, Operand expected, Builder& out) {
  out.begin_guard(std::size_t(exit.instruction));
  out.expect(found, expected, nullptr, int(exit.kind));
}

} // namespace guardjit::ir
