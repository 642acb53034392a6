#include "saved_entries.h"

#include <guardjit/detail/bytes.h>
#include <guardjit/ir/interpreter.h>
#include <guardjit/store.h>

namespace guardjit {
namespace {

/// Another release may give a guard another meaning, so it finds none of this one's entries.
std::string key_of(std::string_view name, std::string_view rest) {
  std::string key = "an entry of guardjit " GUARDJIT_VERSION;
  detail::put_text(key, name);
  return key += rest;
}

/// The contents of a record. The views point into other bytes.
struct SavedEntry {
  std::size_t rank;
  std::string_view guards, artifact;
  /// The contents end before it if it is zero.
  std::size_t artifact_bytes;

  /// Throws Error if the contents end early.
  static SavedEntry parse(std::string_view contents) {
    detail::ByteReader in(contents);
    return {in.number(), in.text(), in.text(), in.is_at_end() ? 0 : in.number()};
  }

  std::string bytes() const {
    std::string contents;
    detail::put_number(contents, rank);
    detail::put_text(contents, guards);
    detail::put_text(contents, artifact);
    if (artifact_bytes != 0)
      detail::put_number(contents, artifact_bytes);
    return contents;
  }

  std::size_t guards_hash() const { return std::hash<std::string_view>()(guards); }
};

} // namespace

SavedEntries::SavedEntries(std::string name, Saving<Artifact> saving)
    : name_(std::move(name)), saving_(std::move(saving)), key_(key_of(name_, saving_.key)) {
  if (!saving_.save || !saving_.load)
    throw Error(name_ + ": a code cache with a store needs functions to save and load artifacts");
}

/// Returns whether the action ended without an exception.
template <class Action>
bool SavedEntries::attempt(std::uint64_t SavingStats::* failures, Action action) {
  try {
    action();
    return true;
  } catch (const std::exception& error) {
    std::string cause = error.what();
    const std::lock_guard hold(mutex_);
    ++(stats_.*failures);
    stats_.last_error = std::move(cause);
    return false;
  }
}

void SavedEntries::save(const CacheEntry& entry) {
  attempt(&SavingStats::not_saved, [&] {
    const std::string guards = encode(*entry.program().guards, saving_.objects.encode).value();
    const std::string artifact = saving_.save(entry.artifact);
    const SavedEntry saved = {entry.rank, guards, artifact, entry.artifact_bytes};
    note(entry.id, saved.guards_hash());
    saving_.store->write(key_, name_, saved.bytes()).value();
    const std::lock_guard hold(mutex_);
    ++stats_.saved;
  });
}

std::optional<SavedEntries::Fitting> SavedEntries::try_guards(const std::filesystem::path& file,
                                                              std::span<const ir::Word> roots,
                                                              const Host& host,
                                                              const ir::Suspects& suspects) const {
  const std::optional<std::string> contents = saving_.store->read(file, key_).value();
  if (!contents)
    return std::nullopt;
  const SavedEntry saved = SavedEntry::parse(*contents);
  GuardsSet guards;
  for (Guard& guard : decode(saved.guards, saving_.objects.decode).value())
    guards.add(std::move(guard), {});
  ir::Program program = build_program(std::move(guards), host, suspects).value();
  if (program.root_count() > roots.size() || !ir::Interpreter(program).run(roots.data()))
    return std::nullopt;
  return Fitting{
      file,
      {saved.rank, saved.artifact_bytes, saved.guards_hash(), std::move(program), nullptr},
      std::string(saved.artifact)};
}

std::optional<SavedEntries::Loaded> SavedEntries::load(std::span<const ir::Word> roots,
                                                       const Host& host,
                                                       const ir::Suspects& suspects) {
  // Entries of equal rank stay in the order of their insertion.
  std::multimap<std::size_t, Fitting> by_rank;
  for (const std::filesystem::path& file : saving_.store->find(key_))
    attempt(&SavingStats::not_loaded, [&] {
      if (auto found = is_forgotten(file) ? std::nullopt : try_guards(file, roots, host, suspects))
        by_rank.emplace(found->entry.rank, std::move(*found));
    });

  for (auto& ranked : by_rank) {
    Fitting& each = ranked.second;
    if (!attempt(&SavingStats::not_loaded,
                 [&] { each.entry.artifact = saving_.load(each.artifact); }))
      continue;
    Store::touch(each.file);
    const std::lock_guard hold(mutex_);
    ++stats_.loaded;
    return std::move(each.entry);
  }
  return std::nullopt;
}

void SavedEntries::note(const CompileId& id, std::size_t guards_hash) {
  const std::lock_guard hold(mutex_);
  ids_.emplace(guards_hash, id);
}

std::vector<CompileId> SavedEntries::noted_with(std::size_t guards_hash) const {
  std::vector<CompileId> ids;
  const std::lock_guard hold(mutex_);
  for (auto [at, end] = ids_.equal_range(guards_hash); at != end; ++at)
    ids.push_back(at->second);
  return ids;
}

void SavedEntries::forget(const CompileId& id) {
  const std::lock_guard hold(mutex_);
  const auto noted = std::ranges::find(ids_, id, &decltype(ids_)::value_type::second);
  if (noted == ids_.end())
    return;
  const std::size_t guards_hash = ids_.extract(noted).key();
  for (const std::filesystem::path& file : saving_.store->find(key_))
    if (may_have_guards(file, guards_hash))
      remove(file);
}

bool SavedEntries::may_have_guards(const std::filesystem::path& file, std::size_t guards_hash) const
    try {
  // A file that cannot be read now may be read later, so it goes too.
  const std::optional<std::string> contents = saving_.store->read(file, key_).value();
  return !contents || SavedEntry::parse(*contents).guards_hash() == guards_hash;
} catch (const Error&) {
  return true;
}

void SavedEntries::forget_all() {
  const std::lock_guard hold(mutex_);
  ids_.clear();
  for (const std::filesystem::path& file : saving_.store->find(key_))
    remove(file);
}

/// The caller holds the lock.
void SavedEntries::remove(const std::filesystem::path& file) {
  if (const Status removed = Store::remove(file); !removed) {
    forgotten_.insert(file);
    stats_.last_error = removed.error().what();
  }
}

bool SavedEntries::is_forgotten(const std::filesystem::path& file) const {
  const std::lock_guard hold(mutex_);
  return forgotten_.contains(file);
}

SavingStats SavedEntries::stats() const {
  const std::lock_guard hold(mutex_);
  return stats_;
}

} // namespace guardjit
