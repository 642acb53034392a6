#pragma once

#include <guardjit/dispatch/dispatcher.h>

#include <typeinfo>

namespace guardjit {

/// Holds what has been compiled for one function, each artifact behind the guards of its trace.
/// Every member may be called from any thread, and from a compile callback.
template <class Artifact>
class CodeCache : private Dispatcher {
public:
  /// Keeps an entry alive while the caller runs it. It may move to another thread, but must not
  /// outlive the cache. Drop it after the call: it also delays the freeing of other entries.
  class Hit {
  public:
    Hit() = default;

    explicit operator bool() const { return bool(lease_); }
    const Artifact& operator*() const { return *operator->(); }
    const Artifact* operator->() const {
      return static_cast<const Artifact*>(lease_->artifact.get());
    }
    const CompileId& id() const { return lease_->id; }
    /// Keeps this artifact alive by itself, and delays the freeing of nothing else. It is what to
    /// hold over a long call, or one that may end in a longjmp. An empty Hit gives null.
    std::shared_ptr<const Artifact> share() const {
      return lease_ ? std::static_pointer_cast<const Artifact>(lease_->artifact) : nullptr;
    }

  private:
    friend CodeCache;
    explicit Hit(Lease lease) : lease_(std::move(lease)) {}

    Lease lease_;
  };

  explicit CodeCache(std::shared_ptr<const Host> host, CacheOptions options = {})
      : Dispatcher(std::move(host), std::move(options)) {}
  /// With a store, each entry is saved as it is compiled, and lookup_or_compile() tries the saved
  /// ones before it compiles. Throws Error if `options` has no name, or `saving` lacks a function.
  CodeCache(std::shared_ptr<const Host> host, CacheOptions options, Saving<Artifact> saving)
      : Dispatcher(std::move(host), std::move(options), without_type(std::move(saving))) {}

  /// Of the entries whose guards pass, the one with the fewest symbolic values, then the oldest.
  /// Takes no lock and allocates nothing, unless an entry with watched facts is learning.
  /// Throws Error if an entry reads more roots than there are.
  [[nodiscard]] Hit lookup(std::span<const ir::Word> roots) { return Hit(find(roots)); }

  /// On a miss, `compile(TracingContext&)` installs guards and returns the artifact of a new entry.
  /// An empty Hit means that the recompile limit is reached: run the function eagerly.
  ///
  /// Throws Error if the guards cannot be lowered or do not pass on `roots`. Neither that nor an
  /// exception from `compile` adds an entry.
  template <std::invocable<TracingContext&> Compile>
  [[nodiscard]] Hit lookup_or_compile(std::span<const ir::Word> roots, Compile&& compile) {
    return Hit(find_or_compile(roots, [&compile](TracingContext& context) {
      return std::shared_ptr<const void>(new Artifact(std::invoke(compile, context)));
    }));
  }

  using Dispatcher::clear;
  using Dispatcher::entries;
  using Dispatcher::evict;
  using Dispatcher::explain;
  using Dispatcher::explain_call;
  using Dispatcher::invalidate;
  using Dispatcher::options;
  using Dispatcher::stats;
  using Dispatcher::update_references;
  using Dispatcher::visit_references;

private:
  static Saving<std::shared_ptr<const void>> without_type(Saving<Artifact> typed) {
    Saving<std::shared_ptr<const void>> saving = {.store = std::move(typed.store),
                                                  .objects = std::move(typed.objects),
                                                  .key = std::string(typeid(Artifact).name()) +
                                                         ' ' + typed.key};
    if (typed.save)
      saving.save = [save = std::move(typed.save)](const std::shared_ptr<const void>& artifact) {
        return save(*static_cast<const Artifact*>(artifact.get()));
      };
    if (typed.load)
      saving.load = [load = std::move(typed.load)](std::string_view bytes) {
        return std::shared_ptr<const void>(new Artifact(load(bytes)));
      };
    return saving;
  }
};

} // namespace guardjit
