#pragma once

#include <guardjit/dispatch/entry_table.h>
#include <guardjit/dispatch/saving.h>
#include <guardjit/host.h>

#include <filesystem>
#include <map>
#include <mutex>
#include <set>

namespace guardjit {

/// One code cache's records in a store. Each holds an entry's rank, guards and artifact.
/// Any thread may call it. A fault of the store or of the embedder's functions is only counted.
class SavedEntries {
public:
  using Artifact = std::shared_ptr<const void>;

  struct Loaded {
    std::size_t rank = 0;
    std::size_t artifact_bytes = 0;
    std::size_t guards_hash = 0;
    ir::Program program;
    Artifact artifact;
  };

  /// Throws Error if `saving` lacks a function.
  SavedEntries(std::string name, Saving<Artifact> saving);

  void save(const CacheEntry& entry);
  /// Of the saved entries whose guards pass, gives the one of the lowest rank, and then the one
  /// that was used last. The guards are lowered anew, so they follow this process's layouts.
  std::optional<Loaded> load(std::span<const ir::Word> roots, const Host& host,
                             const ir::Suspects& suspects);
  /// Tells forget() which guards an entry has.
  void note(const CompileId& id, std::size_t guards_hash);
  /// The entries that were noted with these guards, and have not been forgotten.
  std::vector<CompileId> noted_with(std::size_t guards_hash) const;

  /// Removes every record with this entry's guards, since each process may have saved its own.
  void forget(const CompileId& id);
  void forget_all();

  SavingStats stats() const;

private:
  /// An entry whose guards pass, and whose artifact is still bytes.
  struct Fitting {
    std::filesystem::path file;
    Loaded entry;
    std::string artifact;
  };

  std::optional<Fitting> try_guards(const std::filesystem::path& file,
                                    std::span<const ir::Word> roots, const Host& host,
                                    const ir::Suspects& suspects) const;
  template <class Action>
  bool attempt(std::uint64_t SavingStats::* failures, Action action);
  bool is_forgotten(const std::filesystem::path& file) const;
  bool may_have_guards(const std::filesystem::path& file, std::size_t guards_hash) const;
  void remove(const std::filesystem::path& file);

  const std::string name_;
  const Saving<Artifact> saving_;
  const std::string key_;

  /// No code of the embedder's runs under it.
  mutable std::mutex mutex_;
  SavingStats stats_;
  /// The entries' ids, by the hashes of their encoded guards. Evicted entries stay here.
  std::multimap<std::size_t, CompileId> ids_;
  /// The files of invalidated entries that could not be removed, as in a read-only folder.
  std::set<std::filesystem::path> forgotten_;
};

} // namespace guardjit
