#include <guardjit/dispatch/dispatcher.h>

#include "saved_entries.h"

#include <guardjit/context/call_context.h>
#include <guardjit/context/compile_context.h>
#include <guardjit/report/failures.h>

#include <fmt/format.h>

#include <unordered_set>

namespace guardjit {
namespace {

constinit std::atomic<std::uint64_t> next_frame = 0;

/// A table or a fast path that lookups may still be reading.
struct Retired final : Reclaimer::Garbage {
  explicit Retired(std::shared_ptr<const void> object) : object(std::move(object)) {}
  std::shared_ptr<const void> object;
};

std::size_t erase_entry(EntryTable::Entries& entries, const CompileId& id) {
  return std::erase_if(entries, [&](const auto& entry) { return entry->id == id; });
}

std::optional<CompileId> id_of(const References& references) {
  const auto entry = references.entry.lock();
  return entry ? std::optional(entry->id) : std::nullopt;
}

void add_suspects(const ir::Program& program, ir::ValueId exit, ir::Suspects& suspects) {
  const Guard& guard = program.guard(exit);
  // If a failed relation does not say which source is at fault, all its sources are suspects.
  const Source& blamed = program.origin(exit).source;
  const Sources sources = blamed ? Sources{blamed, guard.source()} : guard.sources();
  suspects.insert(sources.begin(), sources.end());
}

std::vector<report::Difference> differences(const ir::Program& program, Dispatcher::Roots roots) {
  const std::vector<Failure> failures = explain_all(program, roots.data());
  const report::Describer describer(*program.guards);
  std::vector<report::Difference> found;
  found.reserve(failures.size());
  for (const Failure& failure : failures)
    found.push_back(describer.difference(failure));
  report::Describer::join_strides(failures, found);
  return found;
}

} // namespace

Dispatcher::Dispatcher(std::shared_ptr<const Host> host, CacheOptions options,
                       Saving<std::shared_ptr<const void>> saving)
    : options_(std::move(options)), host_(std::move(host)), frame_(next_frame++) {
  if (!host_)
    throw Error(options_.name + ": a code cache needs a host");
  if (saving.store && options_.name == CacheOptions().name)
    throw Error("a code cache needs a name to save its entries under");
  if (saving.store)
    saved_ = std::make_unique<SavedEntries>(options_.name, std::move(saving));
  table_ = owned_table_.get();
}

Dispatcher::~Dispatcher() {
  // This comes first, so that an artifact's destructor finds the cache in working order.
  drop_entries();
}

/// Publishes what `edit` makes of the entries, and returns how many it removed.
template <class Edit>
std::size_t Dispatcher::update(Edit edit) {
  std::unique_lock hold(mutex_);
  Entries entries = table_.load()->entries();
  const std::size_t removed = edit(entries);
  auto old = std::exchange(owned_table_, std::make_shared<EntryTable>(std::exchange(entries, {})));
  table_ = owned_table_.get();
  hold.unlock();
  reclaimer_.retire(std::make_unique<Retired>(std::move(old)));
  return removed;
}

bool Dispatcher::invalidate(const CompileId& id) {
  // This comes first, so that no miss in between can load the entry again.
  if (saved_)
    saved_->forget(id);
  return update([&](Entries& entries) { return erase_entry(entries, id); });
}

bool Dispatcher::evict(const CompileId& id) {
  return update([&](Entries& entries) {
    const std::size_t removed = erase_entry(entries, id);
    evicted_ += removed;
    return removed;
  });
}

void Dispatcher::clear() {
  if (saved_)
    saved_->forget_all();
  drop_entries();
}

void Dispatcher::drop_entries() {
  update([](Entries& entries) { return std::exchange(entries, {}).size(); });
}

Dispatcher::Lease Dispatcher::compile_entry(Roots roots, const Compiler& compile,
                                            std::shared_ptr<References> references) {
  compile_lock_.lock(options_.while_waiting);
  const std::lock_guard hold(compile_lock_, std::adopt_lock);
  ir::Suspects suspects;
  if (Lease lease = find_again(roots, suspects))
    return lease;
  // The compiles under way count too, so that a recursive function also stops at the limit.
  if (is_full(snapshot()->entries().size(), compiling_))
    return refuse();

  const Patch nested(compiling_, compiling_ + 1);
  CallContext call(roots, std::move(references));
  const CallContext::Scope call_scope(&call);
  const auto loaded = load(roots, suspects);
  const auto entry = loaded ? loaded : trace(roots, compile, suspects);
  // We pin before the entry is published, since another thread may then remove it at once.
  Lease lease(own_pin(), *entry);
  update([&](Entries& entries) {
    entries.push_back(entry);
    evicted_ += options_.budget.enforce(entries, added_++);
    compiled_ += !loaded;
    return 0;
  });
  return lease;
}

/// Another thread may have compiled for these roots while we waited for the lock.
Dispatcher::Lease Dispatcher::find_again(Roots roots, ir::Suspects& suspects) {
  Reclaimer::Pin pin = own_pin();
  for (const auto& entry : table_.load()->ranked()) {
    require_roots(entry->id, entry->root_count, roots);
    const ir::Verdict verdict = entry->checker.full().check(roots.data());
    if (verdict)
      return {std::move(pin), *entry};
    add_suspects(entry->program(), verdict.failed_at(), suspects);
  }
  return {};
}

std::shared_ptr<const Dispatcher::Entry> Dispatcher::load(Roots roots,
                                                          const ir::Suspects& suspects) {
  auto found = saved_ ? saved_->load(roots, *host_, suspects) : std::nullopt;
  if (!found)
    return nullptr;
  return make_entry(std::move(found->artifact), std::move(found->program),
                    id_for_loaded(found->guards_hash), found->rank, found->artifact_bytes);
}

/// An evicted entry comes back under its old id. So invalidate() still finds it, and a cache that
/// keeps evicting and loading the same entries does not remember more and more ids.
CompileId Dispatcher::id_for_loaded(std::size_t guards_hash) {
  const auto table = snapshot();
  for (const CompileId& known : saved_->noted_with(guards_hash))
    if (std::ranges::count(table->entries(), known, &Entry::id) == 0)
      return known;
  const CompileId id(frame_, next_compile_++);
  saved_->note(id, guards_hash);
  return id;
}

std::shared_ptr<const Dispatcher::Entry> Dispatcher::trace(Roots roots, const Compiler& compile,
                                                           const ir::Suspects& suspects) {
  const CompileId id(frame_, next_compile_++);
  CompileContext compile_context(id);
  const CompileContext::Scope compile_scope(&compile_context);
  TracingContext context;
  const TracingContext::Scope tracing_scope(&context);
  auto artifact = compile(context);

  auto program = build_program(std::move(context.guards_context.guards), *host_, suspects);
  if (!program)
    throw error(id, program.error().what());
  require_roots(id, program->root_count(), roots);
  // An entry that fails on its own input would be compiled on every call, up to the limit.
  if (const auto failure = guardjit::explain(program.value(), roots.data()))
    throw error(id, fmt::format("the guard {} fails on the input that it was traced from: {}",
                                failure->guard.text(), failure->message));

  const std::size_t symbols = context.symbol_count.value_or(count_symbols(*program->guards));
  auto entry = make_entry(std::move(artifact), std::move(program).value(), id, symbols,
                          context.artifact_bytes);
  if (saved_)
    saved_->save(*entry);
  return entry;
}

std::shared_ptr<const Dispatcher::Entry>
Dispatcher::make_entry(std::shared_ptr<const void> artifact, ir::Program program,
                       const CompileId& id, std::size_t rank, std::size_t artifact_bytes) {
  ir::WatchFactory make_watch = host_->watch_factory(program);
  // Freeing has to wait: a lookup calls this under a lock that an artifact's destructor may need.
  const auto retire = [this](std::shared_ptr<const void> paths) {
    reclaimer_.retire_later(std::make_unique<Retired>(std::move(paths)));
  };
  const std::shared_ptr<References>& references = CallContext::get().references;
  std::shared_ptr<const Entry> entry(new Entry{
      std::move(artifact), WatchedChecker(std::move(program), std::move(make_watch), retire), id,
      rank, artifact_bytes, references});
  references->entry = entry;
  return entry;
}

std::vector<EntryVerdict> Dispatcher::explain(Roots roots) const {
  std::vector<EntryVerdict> verdicts;
  const auto table = snapshot();
  for (const auto& entry : table->entries()) {
    require_roots(entry->id, entry->root_count, roots);
    verdicts.push_back({entry->id, guardjit::explain(entry->program(), roots.data())});
  }
  return verdicts;
}

report::Explanation Dispatcher::explain_call(Roots roots, std::source_location caller) const {
  std::vector<report::Comparison> comparisons;
  const auto table = snapshot();
  std::unordered_set<const Entry*> fitting;
  for (const auto& entry : table->entries()) {
    require_roots(entry->id, entry->root_count, roots);
    comparisons.push_back({entry->id.text(), differences(entry->program(), roots)});
    if (comparisons.back().differences.empty())
      fitting.insert(entry.get());
  }
  const auto fits = [&](const auto& entry) { return fitting.contains(entry.get()); };
  if (const auto hit = std::ranges::find_if(table->ranked(), fits); hit != table->ranked().end())
    comparisons = {{(*hit)->id.text()}};
  report::Explanation explanation = report::analyze(options_.name, comparisons);
  explanation.call_site = report::line_of({StackFrame::at(caller)});
  return explanation;
}

CacheStats Dispatcher::stats() const {
  CacheStats stats;
  std::uint64_t own_pins = 0;
  for (const Tallies& tallies : tallies_.all()) {
    stats.misses += tallies.misses;
    stats.calls_past_limit += tallies.past_limit;
    own_pins += tallies.own_pins;
  }
  // A pin is made before it is tallied, so reading the pins last keeps this from going negative.
  stats.hits = reclaimer_.pin_count() - stats.misses - own_pins;
  if (saved_)
    stats.saving = saved_->stats();

  const std::lock_guard hold(mutex_);
  const Entries& entries = table_.load()->entries();
  stats.compiles = compiled_;
  stats.invalidations = added_ - evicted_ - entries.size();
  stats.evictions = evicted_;
  stats.entries = entries.size();
  for (const auto& entry : entries) {
    stats.bytes += entry->bytes();
    stats.native_entries += entry->checker.is_native();
    stats.fast_paths += entry->checker.fast_paths().size();
  }
  return stats;
}

std::vector<EntryStats> Dispatcher::entries() const {
  std::vector<EntryStats> listed;
  const auto table = snapshot();
  for (const auto& entry : table->entries())
    listed.push_back({entry->id, entry->hits(), entry->bytes()});
  return listed;
}

void Dispatcher::visit_references(const ReferenceVisitor<void>& visit) const {
  for (const auto& references : references_.living())
    references->update([&, id = id_of(*references)](ir::Word word) {
      visit(word, id);
      return word;
    });
}

void Dispatcher::update_references(const ReferenceVisitor<ir::Word>& moved) {
  bool has_changed = false;
  for (const auto& references : references_.living()) {
    if (const auto entry = references->entry.lock())
      entry->checker.trip_all();
    has_changed |=
        references->update([&, id = id_of(*references)](ir::Word word) { return moved(word, id); });
  }
  // The selector has the old words as its cases.
  if (has_changed)
    update([](Entries&) { return 0; });
}

std::shared_ptr<const EntryTable> Dispatcher::snapshot() const {
  const std::lock_guard hold(mutex_);
  return owned_table_;
}

Reclaimer::Pin Dispatcher::own_pin() {
  Reclaimer::Pin pin = reclaimer_.pin();
  ++tallies_.local().own_pins;
  return pin;
}

Dispatcher::Lease Dispatcher::refuse() {
  ++tallies_.local().past_limit;
  return {};
}

void Dispatcher::reject_lookup(const EntryTable& table, Roots roots) {
  ++tallies_.local().misses;
  const Entry& entry = **std::ranges::find(table.ranked(), table.root_count(), &Entry::root_count);
  throw too_few_roots(entry.id, entry.root_count, roots);
}

Error Dispatcher::too_few_roots(const CompileId& id, std::size_t count, Roots roots) const {
  return error(id, fmt::format("too few roots: the guards read {}, but the call has {}", count,
                               roots.size()));
}

void Dispatcher::require_roots(const CompileId& id, std::size_t count, Roots roots) const {
  if (roots.size() < count)
    throw too_few_roots(id, count, roots);
}

Error Dispatcher::error(const CompileId& id, std::string_view message) const {
  return Error(fmt::format("{} [{}]: {}", options_.name, id.text(), message));
}

} // namespace guardjit
