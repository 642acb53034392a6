#pragma once

#include <guardjit/ir/program.h>

#include <boost/container_hash/hash.hpp>

#include <span>
#include <unordered_map>

namespace guardjit::ir {

/// Appends instructions as they come; the passes tidy up. Throws Error past the size limit.
class Builder {
public:
  /// An expected value. It goes in the pool, so it does not keep programs from sharing code.
  template <class T>
  Operand constant(T value) {
    program_.pool.push_back(to_word(value));
    return Operand::pool(program_.pool.size() - 1);
  }
  /// An integer that belongs to the form of the check: a tag, a mask, a divisor.
  Operand literal(std::int64_t value);
  /// The address of a T that the program owns. `make` returns it, and runs once per key, so that
  /// guards which repeat a step pass the same address. Programs that give one key at one source are
  /// taken to have equal data there. The variants of a key are kept apart, and may differ only in
  /// what makes a step fast.
  template <class T, class Make>
  Operand data(const void* key, Make make, const void* variant = nullptr) {
    auto found = data_.find({key, variant});
    if (found == data_.end()) {
      const auto& owner = program_.owned.emplace_back(std::shared_ptr<T>(new T(make())));
      found = data_.emplace(std::pair(key, variant), owner.get()).first;
      program_.data_keys.emplace(to_word(owner.get()), key);
    }
    return constant(found->second);
  }

  Operand emit(Op op, Operand a = {}, Operand b = {}, Operand c = {}) {
    return append({op, {a, b, c}});
  }
  Operand root(std::size_t index) { return append({Op::Root, {}, std::int32_t(index)}); }
  Operand load(Op op, Operand address, std::int64_t offset = 0);
  void store(Operand address, std::int32_t offset, Operand word) {
    append({Op::Store, {address, word}, offset});
  }
  Operand call(const HostFunction& function, Operand a = {}, Operand b = {}, Operand c = {});
  /// An array on the stack, for a call that takes many values.
  Operand list(std::span<const Operand> items);

  /// Exits unless the words are equal.
  void expect(Operand found, Operand expected, const Aspect* aspect = nullptr, int index = 0);
  /// Exits if the word is zero. Returns it, for chaining.
  Operand require(Operand word, const Aspect* aspect = nullptr, int index = 0);

  /// Says that the guard needs no check, as when a static type proves it. Without this, lower()
  /// refuses a guard that has neither an exit nor a store.
  void always_true() { is_guard_handled_ = true; }
  bool is_guard_handled() const { return is_guard_handled_; }

  /// Later instructions belong to this guard.
  void begin_guard(std::size_t index) {
    guard_ = std::uint32_t(index);
    guard_start_ = {program_.origins.size(), program_.pool.size(), after_last_run_};
    newest_memories_.clear();
    is_guard_handled_ = false;
  }
  /// The guard is whole, so nothing rests on its last exit.
  void end_guard();
  /// Later exits are about this source.
  void blame(const Source& source) { source_ = source; }

  /// Notes that `value` is what `source` leads to, and that every check on the way there has been
  /// emitted. No host code may lie on that way. Returns the value.
  Operand remember(const Source& source, Operand value);
  /// The value that was remembered for a source, if this guard may use it. Otherwise the host must
  /// walk there. This spares each guard its walk from the root, which is quadratic in deep trees.
  Operand recall(const Source& source);

  /// `value` is that of the guard's next source. Returns it.
  Operand note_reading(Operand value);

  /// Copies an instruction of another program, whose operands are already this one's.
  Operand copy(Instruction instruction, const Code& from);

  /// Lets recall() answer. The guards must then come in the order that the check will have.
  void allow_recall() { may_recall_ = true; }
  bool has_memories() const { return !memories_.empty(); }
  /// Takes back all that was emitted since begin_guard().
  void undo_guard();
  const Code& code() const { return program_.code; }

  Program finish() && { return std::move(program_); }

private:
  Operand append(const Instruction& instruction);
  void exit(const Instruction& instruction, const Aspect* aspect, int index);

  Program program_;
  using DataKey = std::pair<const void*, const void*>;
  std::unordered_map<DataKey, const void*, boost::hash<DataKey>> data_;
  std::uint32_t guard_ = 0;
  bool is_guard_handled_ = false;
  Source source_;

  struct Memory {
    Operand value;
    /// The last instruction on the way to the value.
    std::size_t last;
  };
  bool may_recall_ = false;
  std::unordered_map<Source, Memory> memories_;
  /// The sources that the current guard has remembered.
  std::vector<Source> newest_memories_;
  /// Host code may have changed whatever was read before this position.
  std::size_t after_last_run_ = 0;
  struct {
    std::size_t instructions, pool, after_last_run;
  } guard_start_ = {};
};

} // namespace guardjit::ir
