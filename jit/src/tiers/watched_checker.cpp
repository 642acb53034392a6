#include <guardjit/watched_checker.h>

#include <algorithm>
#include <numeric>
#include <unordered_set>

namespace guardjit {
namespace {

using Kind = ir::Residual::Exit::Kind;
using Progress = ir::Specialization::Progress;
constexpr std::uint8_t kOut = ir::Experience::kOut;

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
/// One check builds this many instructions of a fast path, which takes a millisecond or two.
constexpr std::size_t kLeastStep = 8192;
/// A larger program takes larger steps, so that it is followed to its end in this many checks.
constexpr std::size_t kMaxSteps = 24;
/// After this much turnover, instances are taken to come and go for good.
constexpr std::uint32_t kMaxTurnover = 3;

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
  // A full check that fast paths have replaced may never get hot.
  const auto paths = fast_paths();
  return paths.empty() ? full_.is_native() : std::ranges::all_of(paths, &Checker::is_native);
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

template <class Work>
void WatchedChecker::if_unlocked(Work work) noexcept {
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) {
    try {
      work();
    } catch (const std::exception&) {
      // The work ran out of memory or passed a limit. The full check still works.
      is_learning_ = false;
    }
  }
}

ir::Verdict WatchedChecker::check_and_learn(const ir::Word* roots) noexcept {
  const ir::Verdict verdict = full_.check(roots);
  if (verdict)
    if_unlocked([&] { learn(roots); });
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
    if_unlocked([&] { drop(&path, exit); });
  return verdict;
}

void WatchedChecker::drop_tripped() noexcept {
  if_unlocked([&] { drop(nullptr, {}); });
}

void WatchedChecker::trip_all() {
  // No fact has changed, so no instruction takes the blame.
  constexpr auto kNoSubject = ir::ValueId(ir::Code::kMaxInstructions);
  const std::lock_guard lock(mutex_);
  for (const auto& [instance, sighting] : sightings_)
    if (sighting.build)
      sighting.build->watches().back()->trip(kNoSubject);
  if (current_)
    for (const auto& path : current_->paths)
      path->watch->trip(kNoSubject);
}

void WatchedChecker::learn(const ir::Word* roots) {
  if (find(roots) || !is_learning_)
    return;
  Sighting& sighting = sightings_[instance_of(roots)];
  if (sighting.build)
    advance_build(sighting, roots);
  else if (++sighting.passes >= patience_)
    advance_build(begin_build(roots), roots);
  if (sightings_.size() > 2 * kMaxInstances || (current_ && current_->paths.size() > kMaxInstances))
    forget_restless_root();
}

WatchedChecker::Sighting& WatchedChecker::begin_build(const ir::Word* roots) {
  // The path of an instance that has died is never looked up again, so it must be removed here.
  drop(nullptr, {});
  ir::Sample sample = take_sample(program(), roots, make_watch_);
  const Instance instance = instance_of(roots);
  if (const Sighting& sighting = sightings_[instance]; sighting.sample)
    learn_from_last_time(sighting, sample);
  else
    learn_from_sibling(instance, sample);

  auto build = std::make_unique<ir::Specialization>(program(), roots, make_watch_, experience_);
  if (const auto& wanted = build->assumed_roots(); !std::ranges::equal(wanted, assumed_roots_))
    start_over({wanted.begin(), wanted.end()});
  return sightings_[instance_of(roots)] = {0, std::move(sample), 0, std::move(build)};
}

void WatchedChecker::advance_build(Sighting& sighting, const ir::Word* roots) {
  const std::size_t step = std::max(kLeastStep, program().code.instructions.size() / kMaxSteps);
  switch (sighting.build->advance(roots, step)) {
  case Progress::Unfinished:
    return;
  case Progress::Surprised:
    abandon_build(sighting, sighting.build->surprise());
    return lose_patience();
  case Progress::Failed:
    end_build(sighting);
    sighting = {};
    return lose_patience();
  case Progress::Finished:
    break;
  }

  Sighting built = std::move(sightings_.extract(instance_of(roots)).mapped());
  ir::Residual residual = built.build->take_residual();
  end_build(built);
  constexpr std::size_t kLeastSaving = 64;
  if (cost(residual.program.code) + kLeastSaving > cost(program().code) * 7 / 8) {
    is_learning_ = false;
    return;
  }
  auto paths = current_ ? current_->paths : decltype(Table::paths)();
  paths.emplace_back(new FastPath{Checker(std::move(residual.program)), 0,
                                  std::move(residual.watch), std::move(residual.exits),
                                  std::move(built.sample), instance_of(roots)});
  publish(std::move(paths));
}

/// An exit shows only the first fact that changed. Comparing two samples finds the others.
void WatchedChecker::learn_from_last_time(const Sighting& sighting, const ir::Sample& now) {
  const ir::Changes changes = compare(program().code, sighting.sample, now);
  // Checking so small a part on every call costs less than a build after each kLongLife calls. So
  // it gets a strike however long the path has lasted.
  const bool is_small = changes.cost <= now.bits.size() / 4;
  for (const ir::ValueId result : changes.results)
    experience_.saw_change(std::size_t(result), sighting.strikes + is_small);
  // These read from objects that have died, though others may have taken the same addresses.
  for (const ir::ValueId reader : sighting.sample.bereft)
    experience_.saw_write(std::size_t(reader), sighting.strikes);
}

/// Decides whether a new instance gets a fast path of its own, or whether one path serves it and
/// its siblings, and checks on every call what differs between them.
void WatchedChecker::learn_from_sibling(const Instance& instance, const ir::Sample& now) {
  const ir::Sample* nearest = nullptr;
  std::size_t most_shared = 0;
  const auto consider = [&](const Instance& other, const ir::Sample& sample) {
    const auto shared = std::transform_reduce(other.begin(), other.end(), instance.begin(),
                                              std::size_t(1), std::plus(), std::equal_to());
    if (sample && shared > most_shared) {
      most_shared = shared;
      nearest = &sample;
    }
  };
  for (const auto& [other, sighting] : sightings_)
    consider(other, sighting.sample);
  for (std::size_t i = 0; current_ && i < current_->paths.size(); ++i)
    consider(current_->paths[i]->instance, current_->paths[i]->sample);
  if (!nearest)
    return;

  const auto has_ended = [](const auto& item) { return item.second.sample && !item.second.build; };
  turnover_ += std::ranges::any_of(sightings_, has_ended);
  // A path for each instance repeats all that they share. That is wasteful if they share nearly all
  // of a large program, or most of any program while new instances keep replacing old ones.
  const ir::Changes changes = compare(program().code, *nearest, now);
  const std::size_t size = now.bits.size();
  if ((size > kLeastStep && changes.cost <= size / 4) ||
      (turnover_ >= kMaxTurnover && changes.cost <= size / 2))
    for (const ir::ValueId result : changes.results)
      experience_.saw_change(std::size_t(result), kOut);
  std::erase_if(sightings_, has_ended);
}

/// Ends the path that took `exit`, if there is one, and every path or build whose watch is tripped.
void WatchedChecker::drop(const FastPath* surprised, ir::Residual::Exit exit) {
  constexpr ir::Residual::Exit kTripped{ir::ValueId(), Kind::Tripped};
  bool was_early = false;
  for (auto& [instance, sighting] : sightings_) {
    if (sighting.build && !sighting.build->watches().back()->is_intact()) {
      abandon_build(sighting, kTripped);
      was_early = true;
    }
  }

  std::vector<std::shared_ptr<FastPath>> paths;
  for (std::size_t i = 0; current_ && i < current_->paths.size(); ++i) {
    FastPath& path = *current_->paths[i];
    if (&path != surprised && path.watch->is_intact()) {
      paths.push_back(current_->paths[i]);
      continue;
    }
    const std::uint32_t hits = path.hits.load(std::memory_order_relaxed);
    const std::uint8_t strikes = hits < kShortLife ? kOut : hits < kLongLife;
    was_early |= strikes != 0;
    patience_ = strikes ? patience_ : 2;
    blame(*path.watch, &path == surprised ? exit : kTripped,
          sightings_[path.instance] = {0, std::move(path.sample), strikes, nullptr});
    keep_routine(path);
  }
  if (was_early)
    lose_patience();
  if (current_ && paths.size() != current_->paths.size())
    publish(std::move(paths));
}

void WatchedChecker::end_build(Sighting& sighting) {
  // Freeing a watch may run host code, which the outputs of the check under way would not survive.
  for (const auto& watch : sighting.build->watches())
    retire_(watch);
  sighting.build.reset();
}

void WatchedChecker::abandon_build(Sighting& sighting, ir::Residual::Exit exit) {
  sighting.strikes = kOut;
  blame(*sighting.build->watches().back(), exit, sighting);
  end_build(sighting);
}

/// Counts the sighting's strikes against whatever ended its path or its build.
void WatchedChecker::blame(const ir::Watch& watch, ir::Residual::Exit exit, Sighting& sighting) {
  if (exit.kind == Kind::Assumed)
    experience_.saw_change(std::size_t(exit.instruction), sighting.strikes);
  if (exit.kind == Kind::Polled)
    experience_.saw_write(std::size_t(exit.instruction), sighting.strikes);
  for (std::size_t i = 0; exit.kind == Kind::Tripped && i < sighting.sample.bits.size(); ++i) {
    const ir::Watch::Cause cause = watch.cause(ir::ValueId(i));
    // The dead object may belong to one instance among many, whose siblings should not suffer.
    // Comparing this sample with the next one tells whether it was replaced.
    if (cause == ir::Watch::Cause::Death)
      sighting.sample.bereft.push_back(ir::ValueId(i));
    if (cause == ir::Watch::Cause::Write)
      experience_.saw_write(i, sighting.strikes);
  }
}

void WatchedChecker::lose_patience() {
  patience_ = std::min(patience_ + patience_ / 2, kMaxPatience);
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
  for (std::size_t i = 0; current_ && i < current_->paths.size(); ++i)
    count(current_->paths[i]->instance);
  const auto most = std::ranges::max_element(seen, {}, [](const auto& set) { return set.size(); });
  const auto root = assumed_roots_.begin() + (most - seen.begin());

  const auto& instructions = program().code.instructions;
  for (std::size_t i = 0; i < instructions.size(); ++i)
    if (instructions[i].op == ir::Op::Root && std::uint32_t(instructions[i].immediate) == *root)
      experience_.saw_change(i, kOut);
  assumed_roots_.erase(root);
  start_over(assumed_roots_);
}

/// Drops every path and every build, as instances are told apart by other roots from now on.
void WatchedChecker::start_over(RootList roots) {
  assumed_roots_ = std::move(roots);
  for (auto& [instance, sighting] : std::exchange(sightings_, {}))
    if (sighting.build)
      end_build(sighting);
  if (current_)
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
  if (!old)
    return;
  // Paths are retired one by one, after their table, so that a host can free a few at a time.
  auto dropped = old->paths;
  std::erase_if(dropped,
                [&](const auto& path) { return std::ranges::count(current_->paths, path); });
  retire_(std::move(old));
  for (auto& path : dropped)
    retire_(std::move(path));
}

} // namespace guardjit
