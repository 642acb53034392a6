#include <guardjit/ir/text.h>

#include "builtins.h"

#include <guardjit/detail/scan.h>
#include <guardjit/ir/verifier.h>

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

namespace guardjit::ir {
namespace {

class Parser {
public:
  Parser(const std::string& file, std::span<const HostFunction* const> functions) : file_(file) {
    for (const auto list : {builtins::all(), functions})
      for (const HostFunction* function : list)
        functions_[function->name] = function;
  }

  /// Throws Error.
  Program parse(std::string_view text) && {
    eat(text, "\xEF\xBB\xBF"); // A byte order mark.
    while (!text.empty()) {
      line_ = take_until(text, "\n");
      line_ = rest_ = line_.substr(0, line_.find(';'));
      ++line_number_;
      parse_line();
    }
    if (const auto violation = find_violation(program_)) {
      const auto [line, column] = places_[std::size_t(violation->at)];
      throw Error({file_, line, column}, violation->message);
    }
    return std::move(program_);
  }

private:
  void parse_line() {
    advance();
    if (token_.starts_with('$'))
      parse_constant();
    else if (!token_.empty())
      parse_instruction();
    if (!token_.empty())
      expected("the end of the line");
  }

  void parse_constant() {
    expect(fmt::format("${}", program_.pool.size()));
    expect("=");
    program_.pool.push_back(token_.starts_with("0x") ? number<Word>(2, 16)
                                                     : to_word(number<std::int64_t>()));
  }

  void parse_instruction() {
    auto& instructions = program_.code.instructions;
    if (instructions.size() == Code::kMaxInstructions)
      expected(fmt::format("at most {} instructions", Code::kMaxInstructions));
    std::string_view result;
    if (token_.starts_with('%')) {
      if (values_.contains(token_))
        expected("a new name");
      result = advance();
      expect("=");
    }
    places_.emplace_back(line_number_, column());

    const auto* op = std::ranges::find(kOps, token_, &OpInfo::text);
    if (op == std::end(kOps))
      expected("an op");
    advance();
    Instruction instruction{Op(op - kOps)};
    const bool is_call = op->immediate == Immediate::Function;
    if (is_call) {
      instruction.immediate = program_.code.declare(*look_up(functions_, "a known function"));
      expect("(");
    }
    std::size_t count = 0;
    for (const Type type : program_.code.signature(instruction).operands) {
      if (type == Type::None)
        break;
      if (count != 0)
        expect(",");
      instruction.operands[count++] = operand();
    }
    if (is_call) {
      expect(")");
    } else if (op->immediate != Immediate::None) {
      if (count != 0)
        expect(",");
      instruction.immediate = number<std::int32_t>();
    }
    if (!result.empty())
      values_[result] = Operand::value(instructions.size());
    instructions.push_back(instruction);
    program_.origins.emplace_back();
  }

  Operand operand() {
    if (token_.starts_with('%'))
      return look_up(values_, "an earlier result");
    const bool is_slot = token_.starts_with('$');
    const std::uint32_t start = column();
    const auto payload = number<std::int32_t>(is_slot);
    if (payload < -Operand::kMaxPayload || payload > Operand::kMaxPayload)
      throw Error({file_, line_number_, start}, fmt::format("{} is too large here", payload));
    return {is_slot ? Operand::Kind::Pool : Operand::Kind::Literal, payload};
  }

  template <class T>
  T look_up(const std::unordered_map<std::string_view, T>& names, std::string_view what) {
    const auto found = names.find(token_);
    if (found == names.end())
      expected(what);
    advance();
    return found->second;
  }

  template <class T>
  T number(std::size_t prefix = 0, int base = 10) {
    const auto value = to_number<T>(token_.substr(prefix), base);
    if (!value)
      expected(fmt::format("a {}-bit number", sizeof(T) * 8));
    advance();
    return *value;
  }

  /// Returns the token that it leaves.
  std::string_view advance() {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\r")));
    const std::size_t length = std::max<std::size_t>(1, rest_.find_first_of(" \t\r,=()"));
    const std::string_view next = rest_.substr(0, length);
    rest_.remove_prefix(next.size());
    return std::exchange(token_, next);
  }

  void expect(std::string_view token) {
    if (token_ != token)
      expected(fmt::format("'{}'", token));
    advance();
  }

  [[noreturn]] void expected(std::string_view what) const {
    constexpr std::size_t kMaxShown = 40;
    const std::string found =
        token_.empty() ? "the end of the line" : Constant(token_.substr(0, kMaxShown)).text();
    throw Error({file_, line_number_, column()}, fmt::format("expected {}, found {}", what, found));
  }

  std::uint32_t column() const { return std::uint32_t(token_.data() - line_.data()) + 1; }

  const std::string& file_;
  std::unordered_map<std::string_view, const HostFunction*> functions_;
  std::unordered_map<std::string_view, Operand> values_;
  Program program_;
  /// The line and column of each instruction.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> places_;
  std::uint32_t line_number_ = 0;
  std::string_view line_, rest_, token_;
};

} // namespace

Result<Program> parse(std::string_view text, const std::string& file,
                      std::span<const HostFunction* const> functions) {
  // Lines, columns and slots then fit their types.
  if (text.size() > std::size_t(1) << 30)
    return Error({file, 1, 1}, "expected at most 1 GiB, found more");
  try {
    return Parser(file, functions).parse(text);
  } catch (const Error& error) {
    return error;
  }
}

} // namespace guardjit::ir
