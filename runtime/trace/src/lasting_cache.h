#pragma once

#include <guardjit/dispatch/dispatcher.h>

namespace guardjit::trace {

/// Exact from any thread. The first to count need not even ask which CPU it is on.
class Counter {
public:
  void add() {
    if (!first_.try_add(own_))
      others_.local().fetch_add(1, std::memory_order_relaxed);
  }

  std::uint64_t total() const {
    std::uint64_t total = own_;
    for (const auto& count : others_.all())
      total += count;
    return total;
  }

private:
  FirstThread first_;
  PerCpu<std::atomic<std::uint64_t>> others_;
  alignas(kCacheLine) std::atomic<std::uint64_t> own_ = 0;
};

/// A code cache from which nothing is removed while it is in use. So a hit need not pin its entry,
/// which would be a third of its cost.
template <class Artifact>
class LastingCache : private Dispatcher {
public:
  LastingCache(const std::shared_ptr<const Host>& host, CacheOptions options)
      : Dispatcher(host, std::move(options)), host_(*host) {}

  /// As CodeCache::lookup_or_compile(), with null for an empty Hit.
  template <class Compile>
  const Artifact* lookup_or_compile(Roots roots, const Compile& compile) {
    const Entry* entry = select(roots.data());
    if (entry) [[likely]]
      hits_.add();
    else
      entry = find_slowly(roots, compile);
    return entry ? static_cast<const Artifact*>(entry->artifact.get()) : nullptr;
  }

  /// Not during a lookup, nor while an artifact is in use.
  void clear() {
    only_ = nullptr;
    table_ = nullptr;
    tables_.clear();
    learns_ = false;
    Dispatcher::clear();
  }

  CacheStats stats() const {
    CacheStats stats = Dispatcher::stats();
    stats.hits += hits_.total();
    return stats;
  }

  using Dispatcher::explain;
  using Dispatcher::explain_call;

private:
  const Entry* select(const ir::Word* roots) const {
    if (const Entry* only = only_.load(std::memory_order_acquire))
      return only->checker.full().check(roots) ? only : nullptr;
    const EntryTable* table = table_.load(std::memory_order_acquire);
    return table ? table->select(roots) : nullptr;
  }

  template <class Compile>
  [[gnu::noinline]] const Entry* find_slowly(Roots roots, Compile compile) {
    bool is_new = false;
    const Lease lease = find_or_compile(roots, [&](TracingContext& context) {
      is_new = true;
      return std::make_shared<const Artifact>(compile(context));
    });
    if (is_new)
      publish();
    return lease ? lease.operator->() : nullptr;
  }

  /// An entry that learns does remove its fast paths, so with one, every lookup goes the slow way.
  void publish() {
    const std::lock_guard hold(mutex_);
    const std::size_t known = tables_.empty() ? 0 : tables_.back()->entries().size();
    const EntryTable& table = *tables_.emplace_back(snapshot());
    for (const auto& entry : std::span(table.entries()).subspan(known))
      learns_ |= bool(host_.watch_factory(entry->program()));
    table_ = learns_ ? nullptr : &table;
    only_ = !learns_ && table.entries().size() == 1 ? table.entries()[0].get() : nullptr;
  }

  std::atomic<const Entry*> only_ = nullptr;
  std::atomic<const EntryTable*> table_ = nullptr;
  Counter hits_;

  const Host& host_;
  std::mutex mutex_;
  /// A reader may still be in any of them.
  std::vector<std::shared_ptr<const EntryTable>> tables_;
  bool learns_ = false;
};

} // namespace guardjit::trace
