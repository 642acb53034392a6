#include <guardjit/ir/verifier.h>

#include <fmt/format.h>

#include <unordered_map>

namespace guardjit::ir {
namespace {

std::string_view noun(Type type) {
  constexpr std::string_view kNouns[] = {"nothing",    "an integer", "a float",    "an address",
                                         "an address", "a list",     "an address", "a value"};
  return kNouns[std::size_t(type)];
}

bool fits(Type found, Type wanted) {
  if (wanted == Type::Address)
    return found == Type::Borrowed || found == Type::Held || found == Type::List;
  return wanted == Type::Any ? found != Type::None : found == wanted;
}

class Verifier {
public:
  explicit Verifier(const Program& program) : program_(program), code_(program.code) {}

  /// Throws Error. Instructions must come in order.
  void check(std::size_t index) {
    index_ = index;
    const Instruction& instruction = code_.instructions[index];
    name_ = info(instruction.op).text;
    check_immediate(instruction);
    if (instruction.op == Op::Call)
      name_ = code_.functions[instruction.immediate]->name;

    const Signature& signature = code_.signature(instruction);
    for (std::size_t i = 0; i < instruction.operands.size(); ++i)
      check_operand(instruction.operands[i], signature.operands[i],
                    instruction.op == Op::Put && !i);
    if (instruction.op == Op::List)
      open_list(std::size_t(instruction.immediate));
    if (instruction.op == Op::Put)
      put(instruction);
    note_reads(instruction);
    // The call's own result is not older than the call.
    if (signature.effect == Effect::Runs)
      last_run_ = index;
  }

private:
  static constexpr std::size_t kNever = ~std::size_t(0);

  struct List {
    std::vector<bool> filled;
    std::size_t missing = 0;
    /// Where the oldest Borrowed item was defined.
    std::size_t oldest_borrowed = kNever;
  };

  template <class... Args>
  [[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) const {
    throw Error(fmt::format("{} {}", name_, fmt::format(format, std::forward<Args>(args)...)));
  }

  Type type_of(Operand value) const {
    return code_.signature(code_.instructions[value.index()]).result;
  }

  void check_immediate(const Instruction& instruction) const {
    const Immediate kind = info(instruction.op).immediate;
    const std::int32_t value = instruction.immediate;
    if ((kind == Immediate::None && value != 0) || (kind != Immediate::Offset && value < 0) ||
        (kind == Immediate::Function && std::size_t(value) >= code_.functions.size()))
      reject("cannot have the immediate {}", value);
  }

  void check_operand(Operand operand, Type wanted, bool is_being_filled) {
    if (bool(operand) != (wanted != Type::None))
      reject("has too {} operands", operand ? "many" : "few");
    if (operand.kind() == Operand::Kind::Literal && !fits(Type::Int, wanted))
      reject("needs {}, but {} is an integer", noun(wanted), operand.payload());
    if (operand.kind() == Operand::Kind::Pool && wanted == Type::List)
      reject("needs a list, but ${} is a constant", operand.payload());
    if (operand.kind() == Operand::Kind::Pool && operand.index() >= program_.pool.size())
      reject("uses ${}, which is not in the pool", operand.payload());
    if (!operand.is_value())
      return;

    if (operand.index() >= index_)
      reject("uses %{} before it is defined", operand.payload());
    const Type found = type_of(operand);
    if (!fits(found, wanted))
      reject("needs {}, but %{} is {}", noun(wanted), operand.payload(), noun(found));
    bool stale = found == Type::Borrowed && operand.index() < last_run_;
    if (found == Type::List && !is_being_filled) {
      const List& list = lists_[operand.index()];
      if (list.missing != 0)
        reject("uses %{} with {} of its slots empty", operand.payload(), list.missing);
      stale = list.oldest_borrowed < last_run_;
    }
    if (stale)
      reject("uses %{}, which was borrowed before host code ran at %{}", operand.payload(),
             last_run_);
  }

  /// A pointer that was loaded as an integer goes stale as soon as one that was loaded as such.
  void note_reads(const Instruction& instruction) {
    const Signature& signature = code_.signature(instruction);
    const bool borrows = signature.result == Type::Borrowed ||
                         (signature.effect == Effect::Reads && signature.result != Type::Held);
    std::size_t& oldest = oldest_read_.emplace_back(borrows ? index_ : kNever);
    for (const Operand operand : instruction.operands)
      if (operand.is_value() && signature.effect == Effect::Pure)
        oldest = std::min(oldest, oldest_read_[operand.index()]);
    if (instruction.op == Op::ToAddress && oldest < last_run_)
      reject("rests on %{}, which was read before host code ran at %{}", oldest, last_run_);
  }

  void open_list(std::size_t size) {
    list_words_ += size;
    if (list_words_ > Code::kMaxStackWords)
      reject("takes lists past their limit of {} words", Code::kMaxStackWords);
    lists_[index_] = {std::vector<bool>(size), size};
  }

  void put(const Instruction& instruction) {
    const auto [target, item, unused] = instruction.operands;
    List& list = lists_[target.index()];
    const auto slot = std::size_t(instruction.immediate);
    if (slot >= list.filled.size() || list.filled[slot])
      reject("needs an empty slot, but %{} has none at {}", target.payload(), slot);
    if (item.is_value() && type_of(item) == Type::List)
      reject("cannot put one list in another");
    list.filled[slot] = true;
    --list.missing;
    if (item.is_value() && type_of(item) == Type::Borrowed)
      list.oldest_borrowed = std::min(list.oldest_borrowed, item.index());
  }

  const Program& program_;
  const Code& code_;
  std::size_t index_ = 0;
  std::string_view name_;
  std::size_t last_run_ = 0;
  /// For each result, the earliest read that it was computed from.
  std::vector<std::size_t> oldest_read_;
  std::unordered_map<std::size_t, List> lists_;
  std::size_t list_words_ = 0;
};

} // namespace

std::optional<Violation> find_violation(const Program& program) {
  Verifier verifier(program);
  for (std::size_t i = 0; i < program.code.instructions.size(); ++i) {
    try {
      verifier.check(i);
    } catch (const Error& error) {
      return Violation{ValueId(i), error.what()};
    }
  }
  return std::nullopt;
}

Status verify(const Program& program) {
  if (const auto violation = find_violation(program))
    return Error(fmt::format("%{}: {}", std::size_t(violation->at), violation->message));
  return {};
}

} // namespace guardjit::ir
