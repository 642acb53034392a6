#include <guardjit/jit/engine.h>

#include "orc.h"

#include <guardjit/store.h>

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <thread>
#include <unordered_map>

namespace guardjit::orc {
namespace {

struct Job final : Routine, std::enable_shared_from_this<Job> {
  enum class State : std::uint8_t { Cold, Queued, Taken };

  explicit Job(ir::Code code) : code(std::move(code)) {}
  void publish(const Orc::Unit& compiled) {
    unit = compiled;
    entry_.store(unit.entry, std::memory_order_release);
  }
  void request() const noexcept override;

  const ir::Code code;
  Orc::Unit unit;
  /// The engine's lock guards it.
  State state = State::Cold;
};

/// How the store served one routine.
struct StoreUse {
  bool has_loaded = false;
  std::string error;
};

Result<Orc::Unit> load_or_compile(Orc& orc, const ir::Code& code, Store& store, StoreUse& use) {
  Orc::Addresses addresses;
  const Result<std::string> key = orc.key(code, addresses);
  if (!key)
    return key.error();
  for (const auto& file : store.find(key.value())) {
    const auto saved = store.read(file, key.value());
    if (saved && !saved.value())
      continue;
    Result<Orc::Unit> unit = saved ? orc.link(code, addresses, *saved.value()) : saved.error();
    if (unit) {
      Store::touch(file);
      use.has_loaded = true;
      return unit;
    }
    use.error = unit.error().what();
  }

  const Result<std::string> object = orc.compile(code, &addresses);
  if (!object)
    return object.error();
  if (const auto file = store.write(key.value(), Store::kNativeCodeLabel, object.value()); !file)
    use.error = file.error().what();
  return orc.link(code, addresses, object.value());
}

Result<Orc::Unit> make_unit(Orc& orc, const ir::Code& code, Store* store, StoreUse& use) {
  if (store)
    return load_or_compile(orc, code, *store, use);
  const Result<std::string> object = orc.compile(code, nullptr);
  return object ? orc.link(code, {}, object.value()) : object.error();
}

class Engine {
public:
  /// Never destroyed: checks may run, and routines may be dropped, while the process exits.
  static Engine& get() {
    static Engine& engine = *new Engine;
    return engine;
  }

  std::shared_ptr<const Routine> submit(const ir::Code& code) {
    const std::size_t hash = code.hash();
    // Dropping a job takes the lock, so this must be destroyed after the lock is released.
    std::shared_ptr<Job> job;
    const std::lock_guard lock(mutex_);
    if (!enabled_)
      return std::make_shared<Routine>();
    for (auto [at, last] = jobs_.equal_range(hash); at != last; ++at) {
      if (at->second->code == code)
        job = at->second->weak_from_this().lock();
      if (job) {
        ++stats_.shared;
        // After a fork the job may still be queued, with no thread to take it.
        wake();
        return job;
      }
    }
    job.reset(new Job(code), [hash](Job* dropped) { get().retire(dropped, hash); });
    jobs_.emplace(hash, job.get());
    wake();
    return job;
  }

  void request(Job& job) {
    const std::lock_guard lock(mutex_);
    enqueue(job);
    wake();
  }

  void wait() {
    std::unique_lock lock(mutex_);
    for (const auto& [hash, job] : jobs_)
      enqueue(*job);
    wake();
    idle_.wait(lock, [&] { return !working_; });
  }

  bool set_enabled(bool enabled) {
    const std::lock_guard lock(mutex_);
    return std::exchange(enabled_, enabled && has_llvm());
  }

  void set_store(std::shared_ptr<Store> store) {
    const std::lock_guard lock(mutex_);
    store_.swap(store);
  }

  Stats stats() {
    const std::lock_guard lock(mutex_);
    return stats_;
  }

  Result<std::string> listing(const ir::Code& code, Listing form) {
    const std::lock_guard lock(llvm_mutex_);
    return orc() ? orc()->listing(code, form) : orc().error();
  }

  /// LLVM's static objects must not be destroyed under a running compile.
  void stop() {
    std::unique_lock lock(mutex_);
    stopped_ = true;
    idle_.wait(lock, [&] { return !working_; });
  }

private:
  Engine() {
    const char* setting = std::getenv("GUARDJIT_ORC");
    enabled_ = has_llvm() && (!setting || std::string_view(setting) != "0");
    std::atexit([] { get().stop(); });
    pthread_atfork([] { get().before_fork(); }, [] { get().after_fork(); },
                   [] { get().after_fork_in_child(); });
  }

  Result<Orc>& orc() {
    if (!orc_)
      orc_.emplace(Orc::create());
    return *orc_;
  }

  void retire(Job* dropped, std::size_t hash) {
    const std::unique_ptr<Job> job(dropped);
    const std::lock_guard lock(mutex_);
    auto at = jobs_.equal_range(hash).first;
    while (at->second != dropped)
      ++at;
    jobs_.erase(at);
    if (job->state == Job::State::Queued)
      std::erase(to_compile_, dropped);
    if (job->unit.entry) {
      to_free_.push_back(job->unit);
      wake();
    }
  }

  void enqueue(Job& job) {
    if (job.state == Job::State::Cold) {
      to_compile_.push_back(&job);
      job.state = Job::State::Queued;
    }
  }

  /// Returns null if that job is being dropped.
  std::shared_ptr<Job> take_hottest() {
    const auto hottest = std::ranges::max_element(to_compile_, {}, &Job::runs);
    Job& job = **hottest;
    to_compile_.erase(hottest);
    job.state = Job::State::Taken;
    return job.weak_from_this().lock();
  }

  bool has_work() const { return !stopped_ && !(to_compile_.empty() && to_free_.empty()); }

  /// The thread lives only while there is work, so an idle process forks and exits as if alone.
  void wake() {
    if (working_ || !has_work())
      return;
    // The new thread inherits this mask, so it never receives a signal meant for the program.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    try {
      std::thread([this] { work(); }).detach();
      working_ = true;
    } catch (const std::system_error& error) {
      stats_.failed += std::exchange(to_compile_, {}).size();
      stats_.last_error = std::string("cannot start the compile thread: ") + error.what();
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  void work() {
    pthread_setname_np(pthread_self(), "guardjit");
    for (bool more = true; more;) {
      {
        const std::lock_guard let_fork_go_first(fork_mutex_);
      }
      const std::lock_guard llvm_lock(llvm_mutex_);
      more = do_next();
    }
  }

  /// Returns false when there is nothing more to do.
  bool do_next() {
    std::shared_ptr<Job> job;
    std::unique_lock lock(mutex_);
    if (!has_work()) {
      working_ = false;
      idle_.notify_all();
      return false;
    }
    const auto units = std::exchange(to_free_, {});
    if (!to_compile_.empty())
      job = take_hottest();
    const std::shared_ptr<Store> store = store_;
    lock.unlock();

    for (const Orc::Unit& unit : units)
      orc()->free(unit);
    const auto start = std::chrono::steady_clock::now();
    StoreUse use;
    const Result<Orc::Unit> unit = !job    ? Orc::Unit()
                                   : orc() ? make_unit(orc().value(), job->code, store.get(), use)
                                           : orc().error();

    lock.lock();
    stats_.live -= units.size();
    stats_.compile_time += std::chrono::steady_clock::now() - start;
    if (!use.error.empty())
      stats_.last_store_error = use.error;
    if (!unit) {
      ++stats_.failed;
      stats_.last_error = unit.error().what();
    } else if (job) {
      ++(use.has_loaded ? stats_.loaded : stats_.compiled);
      ++stats_.live;
      job->publish(unit.value());
    }
    return true;
  }

  /// Waits for the compile in progress, so that the child gets LLVM and the queues in one piece.
  void before_fork() {
    fork_mutex_.lock();
    llvm_mutex_.lock();
    mutex_.lock();
  }

  void after_fork() {
    mutex_.unlock();
    llvm_mutex_.unlock();
    fork_mutex_.unlock();
  }

  /// The worker and any waiters stayed in the parent. The next request or wait() starts a worker.
  void after_fork_in_child() {
    working_ = false;
    std::construct_at(&idle_);
    after_fork();
  }

  // Locks are taken in this order.
  std::mutex fork_mutex_;

  std::mutex llvm_mutex_;
  std::optional<Result<Orc>> orc_;

  std::mutex mutex_;
  std::condition_variable idle_;
  /// A job leaves both of these before it is destroyed. The first is keyed by the hash of its code.
  std::unordered_multimap<std::size_t, Job*> jobs_;
  std::vector<Job*> to_compile_;
  std::vector<Orc::Unit> to_free_;
  std::shared_ptr<Store> store_;
  bool enabled_ = true;
  bool working_ = false;
  bool stopped_ = false;
  Stats stats_;
};

/// LLVM makes static objects while it compiles. They are newer than our atexit handler, so they are
/// destroyed before it runs. The main thread's thread_local objects are destroyed before any static
/// one, so one of those stops the engine in time.
struct StopOnExit {
  ~StopOnExit() { Engine::get().stop(); }
};

/// This runs on every use, and not only as the library loads. Another thread may have loaded the
/// library, and a thread that forks becomes the main thread of the child.
void stop_with_main_thread() {
  if (syscall(SYS_gettid) == getpid()) [[maybe_unused]]
    static thread_local const StopOnExit stop_on_exit;
}
[[maybe_unused]] const bool kStopsOnExit = (stop_with_main_thread(), true);

Engine& engine() {
  stop_with_main_thread();
  return Engine::get();
}

void Job::request() const noexcept {
  try {
    engine().request(const_cast<Job&>(*this));
  } catch (const std::bad_alloc&) { // NOLINT(bugprone-empty-catch): the interpreter carries on
  }
}

} // namespace

std::shared_ptr<const Routine> compile(const ir::Code& code) { return engine().submit(code); }
void wait() { engine().wait(); }
bool set_enabled(bool enabled) { return engine().set_enabled(enabled); }
void set_store(std::shared_ptr<Store> store) { engine().set_store(std::move(store)); }
Stats stats() { return engine().stats(); }

Result<std::string> listing(const ir::Code& code, Listing form) {
  return engine().listing(code, form);
}

} // namespace guardjit::orc
