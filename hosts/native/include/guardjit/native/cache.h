#pragma once

#include <guardjit/dispatch/code_cache.h>
#include <guardjit/native/host.h>
#include <guardjit/native/names.h>
#include <guardjit/native/predicates.h>

namespace guardjit::native {

template <class Signature>
class Cache;

/// A CodeCache for a function of C++ arguments, such as `Cache<Kernel(const Config&, const
/// Value&)>`.
template <class Artifact, class... Args>
class Cache<Artifact(Args...)> : private CodeCache<Artifact> {
  using Base = CodeCache<Artifact>;
  template <class T>
  using Name = std::conditional_t<true, std::string, T>;

public:
  using Hit = typename Base::Hit;

  /// One name per argument, for Source::local. `ambient` declares any globals and state, and no
  /// argument.
  explicit Cache(const Name<Args>&... names, NativeHost ambient = {}, CacheOptions options = {})
      : Base(with_arguments(std::move(ambient), names...), std::move(options)) {}
  /// Saves and loads entries, as a CodeCache does. `saving.objects` takes a Names.
  Cache(const Name<Args>&... names, NativeHost ambient, CacheOptions options,
        Saving<Artifact> saving)
      : Base(with_arguments(std::move(ambient), names...), std::move(options),
             with_signature(std::move(saving), names...)) {}

  [[nodiscard]] Hit lookup(const Args&... arguments) {
    return Base::lookup(roots_of(arguments...));
  }

  template <std::invocable<TracingContext&> Compile>
  [[nodiscard]] Hit lookup_or_compile(const Args&... arguments, Compile&& compile) {
    return Base::lookup_or_compile(roots_of(arguments...), std::forward<Compile>(compile));
  }

  /// Why each entry does or does not fit.
  auto explain(const Args&... arguments) { return Base::explain(roots_of(arguments...)); }

  /// Whether the call would hit, or else every cause of its miss.
  report::Explanation
  explain_call(const Args&... arguments,
               std::source_location caller = std::source_location::current()) const {
    return Base::explain_call(roots_of(arguments...), caller);
  }

  using Base::clear;
  using Base::entries;
  using Base::evict;
  using Base::invalidate;
  using Base::options;
  using Base::stats;

private:
  static std::shared_ptr<const Host> with_arguments(NativeHost host, const Name<Args>&... names) {
    if (host.argument_count() != 0)
      throw Error("a Cache declares its own arguments: give it a host with none");
    (host.argument<std::remove_cvref_t<Args>>(names), ...);
    return std::make_shared<const NativeHost>(std::move(host));
  }

  /// No guard checks what the signature fixes, so caches of other signatures must share no entry.
  static Saving<Artifact> with_signature(Saving<Artifact> saving, const Name<Args>&... names) {
    saving.key =
        (std::string(typeid(void(Args...)).name()) + ... + (' ' + Constant(names).text())) + ' ' +
        saving.key;
    return saving;
  }
};

} // namespace guardjit::native
