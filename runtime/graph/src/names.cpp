#include "names.h"

#include <algorithm>
#include <charconv>

namespace guardjit::graph {
namespace {

constexpr std::string_view kKeywords =
    "False None True and as assert async await break class continue def del elif else except "
    "finally for from global if import in is lambda nonlocal not or pass raise return try while "
    "with yield __debug__";

constexpr std::string_view kGlobals =
    "NoneType device fx_pytree inf nan pytree torch "
    "ArithmeticError AssertionError AttributeError BaseException BaseExceptionGroup "
    "BlockingIOError BrokenPipeError BufferError BytesWarning ChildProcessError "
    "ConnectionAbortedError ConnectionError ConnectionRefusedError ConnectionResetError "
    "DeprecationWarning EOFError Ellipsis EncodingWarning EnvironmentError Exception "
    "ExceptionGroup FileExistsError FileNotFoundError FloatingPointError FutureWarning "
    "GeneratorExit IOError ImportError ImportWarning IndentationError IndexError InterruptedError "
    "IsADirectoryError KeyError KeyboardInterrupt LookupError MemoryError ModuleNotFoundError "
    "NameError NotADirectoryError NotImplemented NotImplementedError OSError OverflowError "
    "PendingDeprecationWarning PermissionError ProcessLookupError PythonFinalizationError "
    "RecursionError ReferenceError ResourceWarning RuntimeError RuntimeWarning StopAsyncIteration "
    "StopIteration SyntaxError SyntaxWarning SystemError SystemExit TabError TimeoutError "
    "TypeError UnboundLocalError UnicodeDecodeError UnicodeEncodeError UnicodeError "
    "UnicodeTranslateError UnicodeWarning UserWarning ValueError Warning ZeroDivisionError "
    "_IncompleteInputError __build_class__ __doc__ __import__ __loader__ __name__ __package__ "
    "__spec__ abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr "
    "classmethod compile complex copyright credits delattr dict dir divmod enumerate eval exec "
    "exit filter float format frozenset getattr globals hasattr hash help hex id input int "
    "isinstance issubclass iter len license list locals map max memoryview min next object oct "
    "open ord pow print property quit range repr reversed round set setattr slice sorted "
    "staticmethod str sum super tuple type vars zip";

/// Longer suffixes could overflow a counter, and are part of the base.
constexpr std::size_t kMaxSuffixDigits = 18;

std::unordered_set<std::string_view> word_set(std::string_view text) {
  std::unordered_set<std::string_view> words;
  for_each_piece(text, ' ', [&](std::string_view word) { words.insert(word); });
  return words;
}

std::string make_legal(std::string_view candidate) {
  std::string name;
  for (std::size_t i = 0; i < candidate.size(); ++i) {
    if (is_word_char(candidate[i]))
      name += candidate[i];
    else if (i == 0 || is_word_char(candidate[i - 1]))
      name += '_';
  }
  return name.empty() ? "_unnamed" : is_digit(name[0]) ? '_' + name : name;
}

} // namespace

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_word_char);
}

bool is_dotted_name(std::string_view text) {
  bool legal = true;
  for_each_piece(text, '.', [&](std::string_view name) { legal &= is_identifier(name); });
  return legal;
}

bool is_keyword(std::string_view text) {
  static const auto words = word_set(kKeywords);
  return words.contains(text);
}

bool is_reserved(std::string_view name) {
  static const auto words = word_set(kGlobals);
  return words.contains(name) || is_keyword(name);
}

std::string abridged(std::string_view name) {
  constexpr std::size_t kEachEnd = 150;
  if (name.size() <= 2 * kEachEnd)
    return std::string(name);
  return std::string(name.substr(0, kEachEnd)).append("...") += name.substr(name.size() - kEachEnd);
}

std::string_view operator_str(std::string_view name) {
  for (const std::string_view prefix : {kHigherOrderOps, kOps})
    if (name.starts_with(prefix))
      return name.substr(prefix.size());
  return name;
}

std::string default_name(Opcode opcode, std::string_view target) {
  if (opcode == Opcode::CallFunction) {
    // Python's `__name__`, which for an overload is `add.Tensor`.
    target.remove_prefix(
        1 + (target.starts_with(kOps) ? target.find('.', kOps.size()) : target.rfind('.')));
  } else if (target.starts_with("__") && target.ends_with("__")) {
    target = target.size() < 4 ? "" : target.substr(2, target.size() - 4);
  }
  std::string name;
  char previous = 0;
  for (const char c : target) {
    const bool upper = c >= 'A' && c <= 'Z';
    if (upper && previous >= 'a' && previous <= 'z')
      name += '_';
    name += upper ? char(c - 'A' + 'a') : c;
    previous = c;
  }
  return name;
}

std::string_view save(std::pmr::memory_resource& arena, std::string_view text) {
  if (text.empty())
    return {};
  char* copy = static_cast<char*>(arena.allocate(text.size(), 1));
  return {copy, text.copy(copy, text.size())};
}

struct Namespace::Parts {
  std::string_view text;
  Base& base;
  std::optional<std::uint64_t> number;
  bool padded;
};

bool Namespace::Base::take(std::uint64_t number) {
  std::uint64_t& bits = taken[number / 64];
  const std::uint64_t bit = std::uint64_t(1) << number % 64;
  return !(std::exchange(bits, bits | bit) & bit);
}

std::uint64_t Namespace::Base::take_next() {
  std::uint64_t free = last + 1;
  while (!take(free))
    free = shortcuts.try_emplace(free, free + 1).first->second;
  for (std::uint64_t passed = last + 1; passed != free;)
    passed = std::exchange(shortcuts[passed], free);
  return last = free;
}

Namespace::Parts Namespace::split(std::string_view name) {
  std::size_t start = name.size();
  while (start > 0 && is_digit(name[start - 1]))
    --start;
  const std::string_view digits = name.substr(start);
  std::optional<std::uint64_t> number;
  if (start >= 2 && name[start - 1] == '_' && !digits.empty() &&
      digits.size() <= kMaxSuffixDigits) {
    number = to_number<std::uint64_t>(digits);
    name = name.substr(0, start - 1);
  }
  auto found = bases_.find(name);
  if (found == bases_.end()) {
    Base base{.taken = decltype(Base::taken)(&arena_),
              .shortcuts = decltype(Base::shortcuts)(&arena_),
              .reserved = is_reserved(name)};
    found = bases_.emplace(save(arena_, name), std::move(base)).first;
  }
  return {found->first, found->second, number, number && digits.size() > 1 && digits[0] == '0'};
}

bool Namespace::take(const Parts& parts, std::string_view name) {
  if (!parts.number)
    return !std::exchange(parts.base.bare_taken, true);
  if (!(parts.padded ? padded_.insert(save(arena_, name)).second : parts.base.take(*parts.number)))
    return false;
  parts.base.last = *parts.number;
  return true;
}

bool Namespace::claim(std::string_view name) { return take(split(name), name); }

std::string_view Namespace::create(std::string_view candidate) {
  if (!is_identifier(candidate))
    return create(make_legal(candidate));
  const Parts parts = split(candidate);
  Base& base = parts.base;
  if ((parts.number || !base.reserved) && take(parts, candidate))
    return parts.number ? save(arena_, candidate) : parts.text;

  char suffix[24] = "_";
  const std::string_view number(suffix,
                                std::to_chars(suffix + 1, std::end(suffix), base.take_next()).ptr);
  const std::size_t size = parts.text.size() + number.size();
  char* name = static_cast<char*>(arena_.allocate(size, 1));
  std::ranges::copy(number, std::ranges::copy(parts.text, name).out);
  return {name, size};
}

} // namespace guardjit::graph
