#pragma once

#include <guardjit/guards_set.h>
#include <guardjit/ir/code.h>

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

namespace guardjit::ir {

/// The properties that a report knows how to fold and to advise on, whatever the host.
enum class Property : std::uint8_t {
  Other,
  Size,
  Rank,
  Stride,
  Dtype,
  Device,
  RequiresGrad,
  DispatchKeys,
  Type,
  Length
};

/// What an exit compares, for explanations: {"length", show_int} reads "expected length 3, found
/// 4". The two sides are the operands of an Expect or, for a Require, the first two operands of
/// the instruction that it tests. Aspects must outlive all programs.
struct Aspect {
  /// May be empty. "{}" stands for the origin's index.
  std::string_view name;
  /// Without it, the name is the whole message: "no such attribute".
  std::string (*show)(Word) = nullptr;
  /// For an expected side that is stored in another form than the side found.
  std::string (*show_expected)(Word) = nullptr;
  /// Whether later reads of the same guard may rest on the exit. Those of a size do not.
  bool protects = true;
  /// The exit is taken when the blamed source leads to no value.
  bool is_missing = false;
  Property property = Property::Other;
};

/// An aspect that says why a source leads to no value.
constexpr Aspect missing(std::string_view why) { return {why, nullptr, nullptr, true, true}; }

/// An aspect after whose failure the rest of its guard can still be checked.
constexpr Aspect leaf(std::string_view name, std::string (*show)(Word) = nullptr) {
  return {name, show, nullptr, false};
}

std::string show_int(Word word);
std::string show_float(Word word);
std::string show_bool(Word word);

/// The aspect of a known property. Later reads may rest on a rank, a type or a length.
constexpr Aspect aspect_of(Property property, std::string (*show)(Word) = show_int) {
  using enum Property;
  constexpr std::string_view kNames[] = {"",      "size[{}]", "rank",          "stride[{}]",
                                         "dtype", "device",   "requires_grad", "dispatch keys",
                                         "type",  "length"};
  const bool protects = property == Other || property == Rank || property >= Type;
  return {kNames[std::size_t(property)], show, nullptr, protects, false, property};
}

/// Why an instruction exists. Only exits have more than a guard.
struct Origin {
  std::uint32_t guard = 0;
  std::int32_t index : 20 = 0;
  /// Later instructions may be unsafe if the exit is passed over.
  bool protects : 1 = false;
  /// The exit may also stand for equal ones about other sources, and protect their reads. This
  /// many steps up from `source` is the base of them all.
  std::uint32_t steps_up : 11 = 0;
  const Aspect* aspect = nullptr;
  Source source = {};

  bool is_shared() const { return steps_up != 0; }
  /// That base. No source if they have none in common.
  const Source& scope() const;
};

/// Where a run has the value of a source. Neither, if a pass has dropped it.
struct Reading {
  Operand result;
  std::optional<Word> constant = {};
};

/// Code, with the expected values that it checks and the guards that it came from.
struct Program {
  Code code;
  std::vector<Word> pool;
  /// One per instruction.
  std::vector<Origin> origins;
  /// Null in a program that was not lowered from guards.
  std::shared_ptr<const std::vector<Guard>> guards;
  /// Whatever the pool points to.
  std::vector<std::shared_ptr<const void>> owned;
  /// The keys that Builder::data() was given, by the address that it returned.
  std::unordered_map<Word, const void*> data_keys;
  /// By guard, in the order of its sources. Only for guards whose explanations show them.
  std::unordered_map<std::uint32_t, std::vector<Reading>> readings;

  /// How many roots a run reads.
  std::size_t root_count() const;
  /// The word that a pool slot or a literal stands for.
  Word constant(Operand operand) const {
    return operand.kind() == Operand::Kind::Pool ? pool[operand.index()] : Word(operand.payload());
  }
  const Origin& origin(ValueId id) const { return origins[std::size_t(id)]; }
  const Guard& guard(ValueId id) const { return (*guards)[origin(id).guard]; }
};

} // namespace guardjit::ir
