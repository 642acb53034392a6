#include "poll_table.h"

#include <algorithm>
#include <tuple>

namespace guardjit::ir {
namespace {

static_assert(std::endian::native == std::endian::little);

/// A long array of polled words is cut into records of this many, which are all of one shape.
constexpr std::size_t kMaxFields = 16;
/// Emitting pauses only between loops, so one loop takes no more than this many records.
constexpr std::size_t kMaxRun = 2048;

Word low_bits(std::size_t size) { return ~Word(0) >> (64 - 8 * size); }

Op load_of(std::size_t size) {
  return size == 8 ? Op::LoadI64 : size == 4 ? Op::LoadU32 : size == 2 ? Op::LoadU16 : Op::LoadU8;
}

} // namespace

bool PollTable::absorb(Record& record, const Field& field) {
  // An aligned word lies on one page, so reading all of it is as safe as reading a part.
  const auto word_of = [&](const Field& part) {
    const Word first = (record.base + part.offset) & ~Word(7);
    return record.base + part.offset + part.size <= first + 8 ? first : 0;
  };
  const Word word = word_of(field);
  const auto shift = [&](const Field& part) { return 8 * (record.base + part.offset - word); };
  for (Field& old : record.fields) {
    if (old.offset == field.offset && old.size == field.size && old.mask == field.mask)
      return true;
    if (word && word_of(old) == word) {
      old = {std::int32_t(word - record.base), 8,
             old.mask << shift(old) | field.mask << shift(field),
             old.expected << shift(old) | field.expected << shift(field), old.subject};
      return true;
    }
  }
  return false;
}

std::uint32_t PollTable::record_for(Word base, Rank earliest) {
  const auto [object, is_new] = objects_.insert(base);
  if (is_new) {
    object.depth = std::max(earliest.depth, depths_[base]);
  } else {
    const Record& last = records_[object.last_record];
    // A field that waits for this very record may stretch it. Otherwise an array of tags and
    // payloads could need a new depth for each of its records.
    const bool follows = earliest.record == object.last_record && earliest.depth == last.depth + 1;
    if ((follows || last.depth >= earliest.depth) &&
        last.fields.size() < (follows ? 2 : 1) * kMaxFields)
      return object.last_record;
  }
  // What does not fit goes further down, and so still comes after the object's first fields.
  records_.push_back({std::max(earliest.depth, object.depth + !is_new), base, {}});
  return object.last_record = std::uint32_t(records_.size() - 1);
}

Rank PollTable::add(const Watch::Poll& poll, Rank earliest, ValueId subject) {
  const Field field{poll.offset, poll.size, low_bits(poll.size),
                    read_bits(poll.base + poll.offset, poll.size), subject};
  // The way by which a word was first reached vouches for it.
  const auto [at, is_new] = polled_.insert({poll.base, (poll.base + poll.offset) & ~Word(7)});
  if (is_new || !absorb(records_[at], field)) {
    at = record_for(poll.base, earliest);
    records_[at].fields.push_back(field);
  }
  const Rank after = {records_[at].depth + 1, at};
  if (poll.size == sizeof(Word)) {
    std::uint32_t& depth = depths_[field.expected];
    depth = std::max(depth, after.depth);
  }
  return after;
}

bool PollTable::emit(Builder& out, std::size_t& budget) {
  const auto by_shape = [](const Record* a, const Record* b) {
    if (a->depth != b->depth)
      return a->depth <=> b->depth;
    return std::lexicographical_compare_three_way(
        a->fields.begin(), a->fields.end(), b->fields.begin(), b->fields.end(),
        [](const Field& x, const Field& y) {
          return std::tie(x.offset, x.size, x.mask) <=> std::tie(y.offset, y.size, y.mask);
        });
  };
  if (sorted_.empty()) {
    sorted_.resize(records_.size());
    std::ranges::transform(records_, sorted_.begin(), [](const Record& record) { return &record; });
    // By address within a shape, for the prefetcher. The code stays the same.
    std::ranges::sort(sorted_, [&](const Record* a, const Record* b) {
      const auto order = by_shape(a, b);
      return std::is_neq(order) ? std::is_lt(order) : a->base < b->base;
    });
  }
  while (emitted_ < sorted_.size() && budget > 0) {
    auto run = std::span(sorted_).subspan(emitted_, std::min(kMaxRun, sorted_.size() - emitted_));
    const auto differs = [&](const Record* r) { return std::is_neq(by_shape(run.front(), r)); };
    run = {run.begin(), std::ranges::find_if(run, differs)};
    emit_run(run, out);
    emitted_ += run.size();
    budget -= std::min(budget, run.size() * (1 + run.front()->fields.size()));
  }
  return emitted_ == sorted_.size();
}

void PollTable::emit_run(std::span<const Record* const> records, Builder& out) {
  // What a whole run expects alike is loaded once, before its loop.
  constexpr std::size_t kLeastForHoisting = 8;
  const auto hoisted = [&](Word word) {
    return out.emit(Op::Or, out.constant(word), out.literal(0));
  };
  const auto& shape = records.front()->fields;
  boost::container::small_vector<Operand, kMaxFields> common(shape.size()), masks(shape.size());
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const auto is_alike = [&](const Record* r) {
      return r->fields[i].expected == shape[i].expected;
    };
    if (records.size() >= kLeastForHoisting && std::ranges::all_of(records, is_alike))
      common[i] = hoisted(shape[i].expected);
    if (shape[i].mask != low_bits(shape[i].size))
      masks[i] = hoisted(shape[i].mask);
  }

  for (const Record* record : records) {
    const Operand base = out.emit(Op::ToAddress, out.constant(record->base));
    for (std::size_t i = 0; i < shape.size(); ++i) {
      const Field& field = record->fields[i];
      const Operand word = out.load(load_of(field.size), base, field.offset);
      const Operand found = masks[i] ? out.emit(Op::And, word, masks[i]) : word;
      expect_as({field.subject, Residual::Exit::Kind::Polled}, found,
                common[i] ? common[i] : out.constant(field.expected), out);
    }
  }
}

} // namespace guardjit::ir
