#pragma once

#include <guardjit/dispatch/code_cache.h>

#include <array>

namespace guardjit::testing {

/// The smallest host: the locals a, b and c are roots 0, 1 and 2, and each is an integer.
class WordHost : public Host {
public:
  void lower(const Guard& guard, const GuardsSet&, ir::Builder& out) const override {
    static constexpr ir::Aspect kValue{"value", ir::show_int};
    const auto* equals = std::get_if<Equals>(&guard.predicate());
    if (!equals)
      throw Error("words can only be compared");
    const ir::Operand word = read(guard.source(), out);
    out.expect(word, out.constant(*equals->value.get_if<std::int64_t>()), &kValue);
  }

  ir::Operand lower_number(const Source&, NumberType, const GuardsSet&,
                           ir::Builder&) const override {
    throw Error("words have no shape");
  }

private:
  static ir::Operand read(const Source& source, ir::Builder& out) {
    out.blame(source);
    return out.root(source.key().get_if<std::string>()->front() - 'a');
  }
};

inline std::shared_ptr<const Host> word_host() { return std::make_shared<WordHost>(); }

template <class... Words>
std::array<ir::Word, sizeof...(Words)> roots(Words... words) {
  return {ir::Word(words)...};
}

inline void guard_value(TracingContext& context, const char* local, std::int64_t value) {
  context.add_guard(Source::local(local), Equals{value});
}

/// Calls a function that specialises on its one argument, with `make()` as the artifact.
template <class Artifact, class Make>
auto call(CodeCache<Artifact>& cache, int a, Make make) {
  return cache.lookup_or_compile(roots(a), [&](TracingContext& context) {
    guard_value(context, "a", a);
    return make();
  });
}

/// The same, with the argument as the artifact.
inline auto call(CodeCache<int>& cache, int a) {
  return call(cache, a, [a] { return a; });
}

/// An artifact that counts its kind, and can be neither copied nor moved.
class Counted {
public:
  Counted(std::atomic<int>& live, int number) : value(number), live_(live) { ++live_; }
  Counted(const Counted&) = delete;
  ~Counted() { --live_; }

  const int value;

private:
  std::atomic<int>& live_;
};

inline auto call(CodeCache<Counted>& cache, int a, std::atomic<int>& live) {
  return call(cache, a, [&] { return Counted(live, a); });
}

/// Entries made in this scope stay interpreted.
struct WithoutJit {
  WithoutJit() { orc::set_enabled(false); }
  ~WithoutJit() { orc::set_enabled(true); }
};

} // namespace guardjit::testing
