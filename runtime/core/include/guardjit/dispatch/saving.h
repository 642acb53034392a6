#pragma once

#include <guardjit/encoding.h>

namespace guardjit {

class Store;

/// How the host's objects in guards are written, and found again in another process.
struct ObjectCoding {
  EncodeObject encode = {};
  DecodeObject decode = {};
};

/// How a code cache keeps its entries for later processes. Any of the functions may throw a
/// std::exception: that entry is then not saved, or not loaded, and the stats say why.
template <class Artifact>
struct Saving {
  /// With none, nothing is saved or loaded. Its build must change whenever the compiler does.
  std::shared_ptr<Store> store = {};
  std::function<std::string(const Artifact&)> save = {};
  std::function<Artifact(std::string_view bytes)> load = {};
  /// Without it, an entry whose guards hold a host object is not saved.
  ObjectCoding objects = {};
  /// Whatever else the artifacts depend on that no guard checks, such as the compiler's options.
  std::string key = {};
};

struct SavingStats {
  std::uint64_t saved = 0;
  /// Entries that were compiled and could not be saved. They serve this process as usual.
  std::uint64_t not_saved = 0;
  std::uint64_t loaded = 0;
  /// How often a saved entry was damaged or could not be used. Guards that fail do not count.
  std::uint64_t not_loaded = 0;
  /// The latest cause of a failure to save, load or remove an entry.
  std::string last_error;
};

} // namespace guardjit
