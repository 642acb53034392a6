#pragma once

#include <guardjit/context/tracing_context.h>
#include <guardjit/dispatch/budget.h>
#include <guardjit/dispatch/compile_lock.h>
#include <guardjit/dispatch/entry_table.h>
#include <guardjit/dispatch/reclaimer.h>
#include <guardjit/dispatch/saving.h>
#include <guardjit/explain.h>
#include <guardjit/host.h>
#include <guardjit/report/render.h>

#include <cassert>
#include <functional>
#include <mutex>
#include <span>

namespace guardjit {

class SavedEntries;

struct CacheOptions {
  /// The function's name, for error messages, and to find its saved entries by.
  std::string name = "<anonymous>";
  /// The most entries there may be, counting those being compiled. Removing one makes room.
  /// A cache with a budget makes its own room, so there it counts only the compiles under way.
  std::size_t recompile_limit = 8;
  Budget budget = {};
  WhileWaiting while_waiting = {};
};

/// The counts are exact when no lookup is under way. One that is counts as a hit until it misses.
struct CacheStats {
  std::uint64_t hits = 0;
  /// Includes the calls that went on to compile, or were past the limit.
  std::uint64_t misses = 0;
  /// Entries ever added, but for the loaded ones.
  std::uint64_t compiles = 0;
  std::uint64_t calls_past_limit = 0;
  /// Entries ever removed by invalidate() or clear().
  std::uint64_t invalidations = 0;
  /// Entries ever removed by evict() or for the budget.
  std::uint64_t evictions = 0;
  std::size_t entries = 0;
  /// The sum of the entries' bytes.
  std::size_t bytes = 0;
  std::size_t native_entries = 0;
  /// The fast paths in use. An entry with watched facts has one for each instance that it meets
  /// often.
  std::size_t fast_paths = 0;
  SavingStats saving;
};

struct EntryStats {
  CompileId id;
  /// As CacheEntry::hits() and CacheEntry::bytes().
  std::uint64_t hits = 0;
  std::size_t bytes = 0;
};

struct EntryVerdict {
  CompileId id;
  /// Empty if the entry passes.
  std::optional<Failure> failure;
};

/// All of CodeCache that does not depend on the artifact's type.
///
/// Readers choose from an immutable table. A writer publishes a changed copy and retires the
/// old one; an entry goes with the last table that lists it.
class Dispatcher {
public:
  using Roots = std::span<const ir::Word>;
  using Entry = CacheEntry;
  using Compiler = std::function<std::shared_ptr<const void>(TracingContext&)>;

  /// An entry, and the pin that keeps it from being freed.
  class Lease {
  public:
    Lease() = default;
    Lease(Reclaimer::Pin pin, const Entry& entry) : pin_(std::move(pin)), entry_(&entry) {}

    explicit operator bool() const { return bool(pin_); }
    const Entry* operator->() const {
      assert(pin_);
      return entry_;
    }

  private:
    Reclaimer::Pin pin_;
    const Entry* entry_ = nullptr;
  };

  /// Throws Error if there is no host, or if there is a store and `saving` or the name is lacking.
  Dispatcher(std::shared_ptr<const Host> host, CacheOptions options,
             Saving<std::shared_ptr<const void>> saving = {});
  ~Dispatcher();

  Lease find(Roots roots) {
    return search(roots, [](std::size_t) {});
  }

  /// This is a template only so that a hit does not pay for making a Compiler.
  template <class Compile>
  Lease find_or_compile(Roots roots, const Compile& compile) {
    bool full = false;
    Lease lease = search(roots, [&](std::size_t size) { full = is_full(size, 0); });
    if (!lease) [[unlikely]]
      return full ? refuse() : compile_entry(roots, compile, open_references());
    return lease;
  }

  /// Returns whether there was such an entry. Calls in progress keep it until they finish.
  /// Its saved copy is removed too, or else the next miss would bring it back.
  bool invalidate(const CompileId& id);
  /// Like invalidate(), but its saved copy stays, and a later miss may load that under this id.
  bool evict(const CompileId& id);
  /// Invalidates every entry, and every saved one. Compiles in progress still add theirs.
  void clear();

  /// Gives each entry's first failure on `roots`, oldest entry first. The stats do not count it.
  std::vector<EntryVerdict> explain(Roots roots) const;
  /// Says whether a lookup would hit, or else gives every cause of its miss, for report::to_text().
  /// The stats do not count it. A compile callback may call it to learn why it runs.
  report::Explanation
  explain_call(Roots roots, std::source_location caller = std::source_location::current()) const;
  CacheStats stats() const;
  /// Oldest first.
  std::vector<EntryStats> entries() const;
  const CacheOptions& options() const { return options_; }

  /// Gets a Reference's word, and the id of its entry. There is no id while the entry is being
  /// compiled, or if only its artifact is still alive.
  template <class Result>
  using ReferenceVisitor = std::function<Result(ir::Word, const std::optional<CompileId>&)>;
  /// For a collector that marks. Other threads may look up meanwhile, but may not compile.
  void visit_references(const ReferenceVisitor<void>& visit) const;
  /// For a collector that moves: `moved` gives each new word. Call it whenever objects have moved,
  /// since it also ends the fast paths. No other thread may be running in this cache meanwhile.
  void update_references(const ReferenceVisitor<ir::Word>& moved);

protected:
  /// The entries as they are now. Holding the table keeps them alive.
  std::shared_ptr<const EntryTable> snapshot() const;

  // The steps of find_or_compile(), for a host that traces between them.
  template <class OnMiss>
  Lease search(Roots roots, OnMiss on_miss) {
    const unsigned cpu = current_cpu();
    Reclaimer::Pin pin = reclaimer_.pin(cpu);
    const EntryTable& table = *table_.load();
    if (roots.size() < table.root_count()) [[unlikely]]
      reject_lookup(table, roots);
    if (const Entry* entry = table.select(roots.data())) {
      entry->hit_counters.local(cpu).add();
      return {std::move(pin), *entry};
    }
    ++tallies_.local(cpu).misses;
    on_miss(table.entries().size());
    return {};
  }

  bool is_full(std::size_t entries, std::size_t compiling) const {
    return (options_.budget.is_set() ? 0 : entries) + compiling >= options_.recompile_limit;
  }

  Lease refuse();
  std::shared_ptr<References> open_references() { return references_.open(); }
  Lease compile_entry(Roots roots, const Compiler& compile, std::shared_ptr<References> references);

private:
  using Entries = EntryTable::Entries;

  /// Hits need no tally. Every lookup makes a pin, so hits are the pins less misses and own pins.
  struct Tallies {
    std::atomic<std::uint64_t> misses, own_pins, past_limit;
  };

  [[noreturn]] void reject_lookup(const EntryTable& table, Roots roots);
  Lease find_again(Roots roots, ir::Suspects& suspects);
  std::shared_ptr<const Entry> load(Roots roots, const ir::Suspects& suspects);
  CompileId id_for_loaded(std::size_t guards_hash);
  std::shared_ptr<const Entry> trace(Roots roots, const Compiler& compile,
                                     const ir::Suspects& suspects);
  std::shared_ptr<const Entry> make_entry(std::shared_ptr<const void> artifact, ir::Program program,
                                          const CompileId& id, std::size_t rank,
                                          std::size_t artifact_bytes);
  void drop_entries();
  void require_roots(const CompileId& id, std::size_t count, Roots roots) const;
  Error too_few_roots(const CompileId& id, std::size_t count, Roots roots) const;
  Error error(const CompileId& id, std::string_view message) const;
  Reclaimer::Pin own_pin();
  template <class Edit>
  std::size_t update(Edit edit);

  // Lookups read only the members in this group.
  std::atomic<const EntryTable*> table_ = nullptr;
  PerCpu<Tallies> tallies_;
  const CacheOptions options_;
  Reclaimer reclaimer_;

  /// Serialises the writers of table_. No code of the embedder's, even a destructor, runs under it.
  mutable std::mutex mutex_;
  std::shared_ptr<const EntryTable> owned_table_ = std::make_shared<EntryTable>();
  std::uint64_t added_ = 0;
  std::uint64_t compiled_ = 0;
  std::uint64_t evicted_ = 0;

  const std::shared_ptr<const Host> host_;
  const std::uint64_t frame_;
  /// Null if there is no store.
  std::unique_ptr<SavedEntries> saved_;
  ReferenceRegistry references_;
  /// Protects the two counters below.
  CompileLock compile_lock_;
  std::uint64_t next_compile_ = 0;
  std::size_t compiling_ = 0;
};

} // namespace guardjit
