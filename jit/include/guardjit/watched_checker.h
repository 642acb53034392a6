#pragma once

#include <guardjit/checker.h>
#include <guardjit/ir/sample.h>
#include <guardjit/ir/specialize.h>
#include <guardjit/word_map.h>

#include <boost/container/small_vector.hpp>

#include <map>
#include <mutex>

namespace guardjit {

/// A Checker that does not look again at what has not changed.
///
/// After a few full passes on the same roots it specialises the program for them. Anything that
/// surprises such a fast path leads to the full check, never to a miss by itself. Facts that keep
/// surprising it move to the part that runs on every call. So do objects that come and go beside
/// a larger one that stays, as the KV caches of requests do beside a model.
///
/// Any number of threads may check at once. A fast path takes no lock and allocates nothing; a full
/// check may go on to do one step of building one, unless another thread is at it.
class WatchedChecker {
public:
  /// Frees its argument once no check that has already begun is still running.
  using Retire = std::function<void(std::shared_ptr<const void>)>;

  /// With no `make_watch` it always checks in full.
  WatchedChecker(ir::Program program, ir::WatchFactory make_watch, Retire retire);

  /// A failure names an instruction of program().
  ir::Verdict check(const ir::Word* roots) noexcept {
    FastPath* path = find(roots);
    if (!path)
      return is_learning_.load(std::memory_order_relaxed) ? check_and_learn(roots)
                                                          : full_.check(roots);
    const ir::Verdict verdict = path->checker.check(roots);
    if (!verdict) [[unlikely]]
      return after_exit(*path, verdict, roots);
    // Counting stops early, so that threads do not share a written line for long.
    if (const auto hits = path->hits.load(std::memory_order_relaxed); hits < kLongLife)
      path->hits.store(hits + 1, std::memory_order_relaxed);
    return verdict;
  }

  /// Retires the fast paths whose watches have been tripped, unless another thread is learning. A
  /// host calls it to free the path of a dead instance before the next one is built.
  void drop_tripped() noexcept;
  /// Ends every fast path and every build. They hold addresses, so a host calls it if objects move.
  void trip_all();

  const Checker& full() const { return full_; }
  const ir::Program& program() const { return full_.program(); }
  /// Whether every fast path is native or, if there is none, the full check.
  bool is_native() const;
  /// The fast paths that are in use now.
  std::vector<std::shared_ptr<const Checker>> fast_paths() const;
  /// The guards of program() that are checked anew on every call, in order.
  std::vector<std::uint32_t> per_call_guards() const;

private:
  /// A fast path that serves this many checks has paid for itself, whatever ends it.
  static constexpr std::uint32_t kLongLife = 1024;

  using RootList = boost::container::small_vector<std::uint32_t, 4>;
  /// The addresses in the assumed roots.
  using Instance = std::vector<ir::Word>;

  struct FastPath {
    Checker checker;
    std::atomic<std::uint32_t> hits;
    std::shared_ptr<ir::Watch> watch;
    std::vector<ir::Residual::Exit> exits;
    ir::Sample sample;
    Instance instance;
  };

  /// An instance that has passed the full check, and has no fast path now.
  struct Sighting {
    std::uint32_t passes = 0;
    /// From the start of its last build, if it has had one.
    ir::Sample sample;
    /// What it costs a result to differ from that sample, once the build or its path has ended.
    std::uint8_t strikes = 0;
    /// The build that is under way.
    std::unique_ptr<ir::Specialization> build;
  };

  /// Immutable. The fast paths, by the addresses of the roots that they assume.
  struct Table {
    RootList roots;
    WordMap<FastPath> by_key;
    std::vector<std::shared_ptr<FastPath>> paths;
  };

  static ir::Word mix(ir::Word key, ir::Word address) { return std::rotl(key, 23) + address; }

  FastPath* find(const ir::Word* roots) const {
    const Table* table = table_.load();
    if (!table)
      return nullptr;
    ir::Word key = 0;
    for (const std::uint32_t index : table->roots)
      key = mix(key, roots[index]);
    return table->by_key.find(key);
  }

  ir::Verdict check_and_learn(const ir::Word* roots) noexcept;
  ir::Verdict after_exit(FastPath& path, ir::Verdict verdict, const ir::Word* roots) noexcept;
  template <class Work>
  void if_unlocked(Work work) noexcept;
  void learn(const ir::Word* roots);
  Sighting& begin_build(const ir::Word* roots);
  void advance_build(Sighting& sighting, const ir::Word* roots);
  void learn_from_last_time(const Sighting& sighting, const ir::Sample& now);
  void learn_from_sibling(const Instance& instance, const ir::Sample& now);
  void drop(const FastPath* surprised, ir::Residual::Exit exit);
  void end_build(Sighting& sighting);
  void abandon_build(Sighting& sighting, ir::Residual::Exit exit);
  void blame(const ir::Watch& watch, ir::Residual::Exit exit, Sighting& sighting);
  void lose_patience();
  void keep_routine(const FastPath& path);
  void forget_restless_root();
  void start_over(RootList roots);
  Instance instance_of(const ir::Word* roots) const;
  void publish(std::vector<std::shared_ptr<FastPath>> paths);

  Checker full_;
  std::atomic<const Table*> table_ = nullptr;
  std::atomic<bool> is_learning_;

  mutable std::mutex mutex_;
  ir::WatchFactory make_watch_;
  Retire retire_;
  ir::Experience experience_;
  std::shared_ptr<const Table> current_;
  RootList assumed_roots_;
  std::map<Instance, Sighting> sightings_;
  /// The native code of the last few fast paths that ended, oldest first.
  std::vector<std::shared_ptr<const orc::Routine>> spare_routines_;
  /// Full passes to see before building. It grows when fast paths die young.
  std::uint32_t patience_ = 2;
  /// How often a new instance has come after the path of another had ended.
  std::uint32_t turnover_ = 0;
};

} // namespace guardjit
