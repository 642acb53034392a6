#pragma once

#include <guardjit/guards_set.h>
#include <guardjit/ir/code.h>

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

namespace guardjit::ir {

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
};

std::string show_int(Word word);
std::string show_float(Word word);
std::string show_bool(Word word);

/// Why an instruction exists. Only exits have more than a guard.
struct Origin {
  std::uint32_t guard = 0;
  std::int32_t index : 31 = 0;
  /// The exit also stands for an equal one about an unrelated source, and protects its reads.
  bool is_shared : 1 = false;
  const Aspect* aspect = nullptr;
  Source source = {};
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
