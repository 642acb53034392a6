#include <guardjit/watched_checker.h>

#include <algorithm>
#include <unordered_set>

namespace guardjit {
namespace {

using Kind = ir::Residual::Exit::Kind;

/// How many fast paths one checker may have. A model that is compiled layer by layer needs one for
/// each layer.
constexpr std::size_t kMaxInstances = 256;
/// The longest wait between builds, in full checks. A build costs as much as a few hundred of them,
/// so a checker whose fast paths never last is about a tenth slower than one without any.
constexpr std::uint32_t kMaxPatience = 4096;
/// If a fast path ends after fewer hits than this, what ended it probably changes on every call.
constexpr std::uint32_t kShortLife = 8;
/// How many routines of ended fast paths one checker keeps, so that later ones need no compile.
constexpr std::size_t kMaxSpareRoutines = 8;

/// A rough measure of the time that the code takes, in simple instructions.
std::size_t cost(const ir::Code& code) {
  constexpr std::size_t kCall = 8, kHostCode = 200;
  std::size_t total = 0;
  for (const ir::Instruction& instruction : code.instructions) {
    const bool runs = code.signature(instruction).effect == ir::Effect::Runs;
    total += runs ? kHostCode : instruction.op == ir::Op::Call ? kCall : 1;
  }
  return total;
}

} // namespace

WatchedChecker::WatchedChecker(ir::Program program, ir::WatchFactory make_watch, Retire retire)
    : full_(std::move(program)), is_learning_(bool(make_watch)), make_watch_(std::move(make_watch)),
      retire_(std::move(retire)), experience_(full_.program()) {}

bool WatchedChecker::is_native() const {
  return full_.is_native() && std::ranges::all_of(fast_paths(), &Checker::is_native);
}

std::vector<std::shared_ptr<const Checker>> WatchedChecker::fast_paths() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<const Checker>> checkers;
  if (current_)
    for (const auto& path : current_->paths)
      if (path->watch->is_intact())
        checkers.emplace_back(path, &path->checker);
  return checkers;
}

std::vector<std::uint32_t> WatchedChecker::per_call_guards() const {
  const std::lock_guard lock(mutex_);
  const FastPath* path = current_ && !current_->paths.empty() ? current_->paths[0].get() : nullptr;
  const ir::Code& code = (path ? path->checker : full_).program().code;
  std::vector<std::uint32_t> guards;
  for (std::size_t i = 0; i < code.instructions.size(); ++i)
    if (code.signature(code.instructions[i]).effect == ir::Effect::Exits &&
        (!path || path->exits[i].kind == Kind::Check))
      guards.push_back(program().origin(path ? path->exits[i].instruction : ir::ValueId(i)).guard);
  guards.erase(std::unique(guards.begin(), guards.end()), guards.end());
  return guards;
}

ir::Verdict WatchedChecker::check_and_learn(const ir::Word* roots) noexcept {
  const ir::Verdict verdict = full_.check(roots);
  if (const std::unique_lock lock(mutex_, std::try_to_lock); verdict && lock) {
    try {
      learn(roots);
    } catch (const std::exception&) {
      // The build ran out of memory or passed a limit. The full check still works.
      is_learning_ = false;
    }
  }
  return verdict;
}

ir::Verdict WatchedChecker::after_exit(FastPath& path, ir::Verdict verdict,
                                       const ir::Word* roots) noexcept {
  const ir::Residual::Exit exit = path.exits[std::size_t(verdict.failed_at())];
  if (exit.kind == Kind::Check)
    return ir::Verdict(std::uint32_t(exit.instruction));
  verdict = full_.check(roots);
  // If the full check fails too, the call is meant for another entry. The path is then kept, as it
  // is valid again once the old state is back. A tripped watch never recovers, though.
  if (verdict || exit.kind == Kind::Tripped)
    if (const std::unique_lock lock(mutex_, std::try_to_lock); lock)
      drop(path, exit);
  return verdict;
}

void WatchedChecker::learn(const ir::Word* roots) {
  if (find(roots))
    return;
  const auto at = sightings_.try_emplace(instance_of(roots)).first;
  if (++at->second.passes >= patience_)
    build(roots, sightings_.extract(at).mapped().before);
  if (sightings_.size() > 2 * kMaxInstances || (current_ && current_->paths.size() > kMaxInstances))
    forget_restless_root();
}

void WatchedChecker::build(const ir::Word* roots, const ir::Fingerprints& before) {
  auto residual = specialize(program(), roots, make_watch_, experience_, before);
  if (!residual) {
    patience_ = std::min(2 * patience_, kMaxPatience);
    return;
  }
  constexpr std::size_t kLeastSaving = 64;
  if (cost(residual->program.code) + kLeastSaving > cost(program().code) * 7 / 8) {
    is_learning_ = false;
    return;
  }

  std::vector<std::shared_ptr<FastPath>> paths;
  if (std::ranges::equal(assumed_roots_, residual->assumed_roots)) {
    paths = current_ ? current_->paths : paths;
    // A path whose instance has died is never looked up again, so it must be removed here.
    if (paths.size() >= kMaxInstances / 8)
      std::erase_if(paths, [](const auto& path) { return !path->watch->is_intact(); });
  } else {
    assumed_roots_.assign(residual->assumed_roots.begin(), residual->assumed_roots.end());
    sightings_.clear();
  }
  paths.emplace_back(new FastPath{Checker(std::move(residual->program)), 0, residual->watch,
                                  std::move(residual->exits), std::move(residual->fingerprints),
                                  instance_of(roots)});
  publish(std::move(paths));
}

void WatchedChecker::drop(FastPath& path, ir::Residual::Exit exit) {
  auto paths = current_->paths;
  if (!std::erase_if(paths, [&](const auto& other) { return other.get() == &path; }))
    return;

  const std::uint32_t hits = path.hits.load(std::memory_order_relaxed);
  const std::uint8_t strikes = hits < kShortLife ? ir::Experience::kOut : hits < kLongLife;
  patience_ = strikes ? std::min(patience_ + patience_ / 2, kMaxPatience) : 2;
  if (exit.kind == Kind::Assumed)
    experience_.saw_change(std::size_t(exit.instruction), strikes);
  if (exit.kind == Kind::Polled)
    experience_.saw_write(std::size_t(exit.instruction), strikes);
  for (std::size_t i = 0; exit.kind == Kind::Tripped && i < path.fingerprints.bits.size(); ++i)
    if (path.watch->was_tripped_by(ir::ValueId(i)))
      experience_.saw_write(i, strikes);
  // An exit shows only the first fact that changed. The next build finds the others, by comparing
  // what it reads with these fingerprints.
  sightings_[path.instance] = {0, {std::move(path.fingerprints.bits), strikes}};
  keep_routine(path);
  publish(std::move(paths));
}

/// The next fast path nearly always has the same code, with other addresses in its pool.
void WatchedChecker::keep_routine(const FastPath& path) {
  std::erase(spare_routines_, path.checker.routine());
  if (spare_routines_.size() == kMaxSpareRoutines)
    spare_routines_.erase(spare_routines_.begin());
  spare_routines_.push_back(path.checker.routine());
}

/// Stops assuming the root that has held the largest number of different objects.
void WatchedChecker::forget_restless_root() {
  std::vector<std::unordered_set<ir::Word>> seen(assumed_roots_.size());
  const auto count = [&](const Instance& instance) {
    for (std::size_t i = 0; i < seen.size(); ++i)
      seen[i].insert(instance[i]);
  };
  for (const auto& [instance, sighting] : sightings_)
    count(instance);
  for (const auto& path : current_->paths)
    count(path->instance);
  const auto most = std::ranges::max_element(seen, {}, [](const auto& set) { return set.size(); });
  const auto root = assumed_roots_.begin() + (most - seen.begin());

  const auto& instructions = program().code.instructions;
  for (std::size_t i = 0; i < instructions.size(); ++i)
    if (instructions[i].op == ir::Op::Root && std::uint32_t(instructions[i].immediate) == *root)
      experience_.saw_change(i, ir::Experience::kOut);
  assumed_roots_.erase(root);
  sightings_.clear();
  publish({});
}

WatchedChecker::Instance WatchedChecker::instance_of(const ir::Word* roots) const {
  Instance instance;
  for (const std::uint32_t index : assumed_roots_)
    instance.push_back(roots[index]);
  return instance;
}

void WatchedChecker::publish(std::vector<std::shared_ptr<FastPath>> paths) {
  Table table{assumed_roots_, WordMap<FastPath>(paths.size()), std::move(paths)};
  for (const auto& path : table.paths) {
    ir::Word key = 0;
    for (const ir::Word address : path->instance)
      key = mix(key, address);
    table.by_key.insert(key, path.get());
  }
  auto old = std::exchange(current_, std::make_shared<const Table>(std::move(table)));
  // The store and the load in find() are sequentially consistent. So a check that retire_ does not
  // see running is sure to get the new table.
  table_.store(current_.get());
  if (old)
    retire_(std::move(old));
}

} // namespace guardjit
