#include "declarations.h"

#include "boundary.h"

#include <cinttypes>
#include <cstdio>
#include <map>
#include <mutex>

namespace guardjit::c {
namespace {

/// Gives the one T for a key. `make` gets the copy of the key that lasts.
template <class T, class Key, class Make>
const T& intern(Key key, Make make) {
  static std::mutex mutex;
  // It is leaked, since the compile thread may still read it at exit.
  static auto& known = *new std::map<Key, T>;
  const std::lock_guard hold(mutex);
  const auto [at, is_new] = known.try_emplace(std::move(key));
  if (is_new)
    at->second = make(at->first);
  return at->second;
}

// An aspect's function takes no context. So each gj_show gets a slot, which has its own function.
constinit std::array<std::atomic<gj_show*>, 64> shows = {};

std::string shown(gj_show* show, ir::Word word) {
  std::array<char, 256> text = {};
  show(word, text.data(), text.size() - 1);
  return text.data();
}

constexpr auto kShowBySlot = []<std::size_t... kSlot>(std::index_sequence<kSlot...>) {
  return std::array{+[](ir::Word word) { return shown(shows[kSlot], word); }...};
}(std::make_index_sequence<shows.size()>());

/// The name of an ir::Aspect is a format.
std::string with_braces_doubled(std::string_view name) {
  std::string format;
  for (const char letter : name)
    format.append(letter == '{' || letter == '}' ? 2 : 1, letter);
  return format;
}

ir::Effect effect_of(const gj_function& function) {
  switch (function.effect) {
  case GJ_RUNS:
    return ir::Effect::Runs;
  case GJ_READS:
    return ir::Effect::Reads;
  case GJ_PURE:
    return ir::Effect::Pure;
  default:
    throw BadArgument("the function's effect is unknown");
  }
}

ir::Type result_of(const gj_function& function) {
  switch (function.result) {
  case GJ_INT:
    return ir::Type::Int;
  case GJ_FLOAT:
    return ir::Type::Float;
  case GJ_REFERENCE:
    // The passes share a call that Runs across later ones, so its result must outlast those.
    return function.effect == GJ_RUNS ? ir::Type::Held : ir::Type::Borrowed;
  default:
    throw BadArgument("the function's result must be GJ_INT, GJ_FLOAT or GJ_REFERENCE");
  }
}

} // namespace

Reference::Show declare(gj_show* show) {
  for (std::size_t slot = 0; slot < shows.size(); ++slot)
    if (gj_show* taken = nullptr; shows[slot].compare_exchange_strong(taken, show) || taken == show)
      return kShowBySlot[slot];
  throw Error("the process has more than " + std::to_string(shows.size()) + " gj_show functions");
}

const ir::Aspect* declare(const gj_aspect* aspect) {
  if (!aspect)
    return nullptr;
  const Reference::Show show = aspect->show ? declare(aspect->show) : nullptr;
  const std::string name = with_braces_doubled(aspect->name ? aspect->name : "");
  return &intern<ir::Aspect>(
      std::tuple(name, ir::to_word(show), aspect->is_missing), [&](const auto& key) {
        return ir::Aspect{.name = std::get<0>(key), .show = show, .is_missing = aspect->is_missing};
      });
}

const ir::HostFunction& declare(const gj_function& function) {
  ir::Signature signature = {.result = result_of(function), .effect = effect_of(function)};
  signature.operands.fill(ir::Type::Any);
  const auto entry = reinterpret_cast<decltype(ir::HostFunction::entry)>(
      &need(function.entry, "the function's entry"));
  // The name becomes a symbol, and LLVM gives some of those a meaning.
  const std::string name = "c." + std::string(need_text(function.name, "the function's name"));
  return intern<ir::HostFunction>(
      std::tuple(name, ir::to_word(entry), signature.result, signature.effect),
      [&](const auto& key) { return ir::HostFunction{std::get<0>(key), entry, signature}; });
}

} // namespace guardjit::c

void gj_show_int(uint64_t word, char* text, size_t size) {
  std::snprintf(text, text ? size : 0, "%" PRId64, std::int64_t(word));
}

void gj_show_float(uint64_t word, char* text, size_t size) {
  guardjit::c::status_of(
      [&] { std::snprintf(text, text ? size : 0, "%s", guardjit::ir::show_float(word).c_str()); });
}

void gj_show_address(uint64_t word, char* text, size_t size) {
  std::snprintf(text, text ? size : 0, "0x%" PRIx64, word);
}
