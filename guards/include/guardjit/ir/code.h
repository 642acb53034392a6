#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace guardjit::ir {

/// Every value is one machine word: an integer, a float's bits or an address.
using Word = std::uint64_t;

template <class T>
Word to_word(T value) {
  if constexpr (std::is_pointer_v<T>)
    return reinterpret_cast<std::uintptr_t>(value);
  else if constexpr (std::is_floating_point_v<T>)
    return std::bit_cast<Word>(double(value));
  else
    return static_cast<Word>(value);
}

template <class T>
T from_word(Word word) {
  if constexpr (std::is_pointer_v<T>)
    return reinterpret_cast<T>(word);
  else if constexpr (std::is_floating_point_v<T>)
    return std::bit_cast<double>(word);
  else
    return static_cast<T>(word);
}

enum class Type : std::uint8_t {
  None,
  Int,
  Float,
  Borrowed, ///< An address that is good until host code next runs
  Held,     ///< An address that is good until the check ends
  List,
  // For operands only:
  Address, ///< Borrowed, Held, or the first word of a List
  Any,
};

enum class Effect : std::uint8_t {
  Pure,
  Reads,  ///< Valid only below the checks that protect it
  Writes, ///< To the check's own stack, or to memory that the check never reads
  Runs,   ///< Host code that may change or free anything that is not Held
  Exits,
};

enum class Immediate : std::uint8_t { None, Index, Offset, Count, Function };

enum class Op : std::uint8_t {
#define OP(name, ...) name,
#include <guardjit/ir/ops.def>
#undef OP
};

struct Signature {
  Type result = Type::None;
  std::array<Type, 3> operands{};
  Effect effect = Effect::Pure;
};

struct OpInfo {
  std::string_view text;
  Signature signature;
  Immediate immediate;
};

inline constexpr OpInfo kOps[] = {
#define OP(name, text, result, a, b, c, immediate, effect)                                         \
  {text, {Type::result, {Type::a, Type::b, Type::c}, Effect::effect}, Immediate::immediate},
#include <guardjit/ir/ops.def>
#undef OP
};

constexpr const OpInfo& info(Op op) { return kOps[std::size_t(op)]; }

class Builder;
class Operand;
class Watch;

/// Emits the commonest case of a host function, and returns its result. It gets the arguments, and
/// may use loads, pure ops and exits. An exit means that the function must be called after all.
using Shortcut = Operand(Builder& out, Operand a, Operand b, Operand c);

/// A function that checks may call. It must not throw, must give the same answer for the same
/// arguments within one check, and must outlive all code: declare it with host_function().
struct HostFunction {
  std::string_view name;
  Word (*entry)(Word, Word, Word) noexcept;
  Signature signature;
  /// Gives the same answer without running host code, and tells the Watch what it rests on. A
  /// function that is not Pure and has none is called on every check.
  Word (*observe)(Watch&, Word, Word, Word) = nullptr;
  /// Native code tries this first. It is optional, and the interpreter ignores it.
  Shortcut* shortcut = nullptr;
};

namespace detail {

template <class T>
constexpr Type type_of() {
  return std::is_pointer_v<T>          ? Type::Address
         : std::is_floating_point_v<T> ? Type::Float
                                       : Type::Int;
}

template <auto function, class R, class... Args>
constexpr HostFunction declare(std::string_view name, Effect effect, R (*)(Args...)) {
  static_assert(sizeof...(Args) <= 3, "pass more arguments in a list");
  auto entry = [](Word a, Word b, Word c) noexcept {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      [[maybe_unused]] const Word words[] = {a, b, c};
      return to_word(function(from_word<Args>(words[I])...));
    }(std::index_sequence_for<Args...>());
  };
  const Type address = effect == Effect::Runs ? Type::Held : Type::Borrowed;
  return {
      name, entry, {std::is_pointer_v<R> ? address : type_of<R>(), {type_of<Args>()...}, effect}};
}

} // namespace detail

/// Declares a C++ function of up to three integers, doubles or pointers. A pointer that it returns
/// is Borrowed, unless it Runs: then the host must keep the pointee alive until the check ends.
template <auto function>
constexpr HostFunction host_function(std::string_view name, Effect effect) {
  return detail::declare<function>(name, effect, +function);
}

/// An instruction's position, which also names its result.
enum class ValueId : std::uint32_t {};

/// An earlier result, a slot of the constant pool, or a small integer written in the code.
class Operand {
public:
  enum class Kind : std::uint8_t { None, Value, Pool, Literal };
  static constexpr std::int32_t kMaxPayload = (1 << 29) - 1;

  constexpr Operand() = default;
  constexpr Operand(Kind kind, std::int32_t payload) : bits_(payload * 4 + int(kind)) {}
  static constexpr Operand value(std::size_t index) { return {Kind::Value, std::int32_t(index)}; }
  static constexpr Operand pool(std::size_t slot) { return {Kind::Pool, std::int32_t(slot)}; }
  static constexpr Operand literal(std::int32_t value) { return {Kind::Literal, value}; }

  constexpr Kind kind() const { return Kind(bits_ & 3); }
  constexpr std::int32_t payload() const { return bits_ >> 2; }
  constexpr std::size_t index() const { return std::size_t(payload()); }
  constexpr bool is_value() const { return kind() == Kind::Value; }
  constexpr explicit operator bool() const { return kind() != Kind::None; }
  bool operator==(const Operand&) const = default;

private:
  std::int32_t bits_ = 0;
};

struct Instruction {
  Op op = Op::Root;
  std::array<Operand, 3> operands{};
  std::int32_t immediate = 0;
  bool operator==(const Instruction&) const = default;
};

/// A straight line of instructions that passes by reaching its end. It holds no expected value, so
/// checks of the same form have equal Code and share one compilation.
struct Code {
  /// Counted before any pass; a 32-layer Llama has about 150,000.
  static constexpr std::size_t kMaxInstructions = 1 << 24;
  /// Of the stack that one check may take, for lists and for live values each.
  static constexpr std::size_t kMaxStackWords = 1 << 16;

  std::vector<Instruction> instructions;
  std::vector<const HostFunction*> functions;

  const Signature& signature(const Instruction& instruction) const {
    return instruction.op == Op::Call ? functions[instruction.immediate]->signature
                                      : info(instruction.op).signature;
  }
  /// The immediate by which a Call reaches `function`, which is added if new.
  std::int32_t declare(const HostFunction& function);
  std::size_t hash() const;
  bool operator==(const Code&) const = default;
};

/// What either engine returns: a pass, or the instruction that exited.
class Verdict {
public:
  static constexpr std::uint32_t kPass = ~std::uint32_t(0);

  constexpr explicit Verdict(std::uint32_t raw = kPass) : raw_(raw) {}
  constexpr explicit operator bool() const { return raw_ == kPass; }
  constexpr ValueId failed_at() const { return ValueId(raw_); }
  bool operator==(const Verdict&) const = default;

private:
  std::uint32_t raw_;
};

} // namespace guardjit::ir
