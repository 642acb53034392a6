#pragma once

#include "frames/call_frame.h"
#include "notes.h"

#include <guardjit/explain.h>
#include <guardjit/watched_checker.h>

#include <list>
#include <optional>

namespace guardjit::python {

/// The counts of one function that outlast its entries.
struct Tally {
  /// These are the hits of the entries that are gone.
  std::uint64_t hits = 0;
  /// These count Dynamo's lookups past the recompile limit, and those that found no entry.
  std::uint64_t lookups = 0, eager_calls = 0;
  bool is_looking = false;
};

/// The guards of one compiled frame, and the reads of its graph's inputs.
class Entry : public std::enable_shared_from_this<Entry> {
public:
  /// `names` has the names of the code object's variables, in order.
  Entry(ir::Program program, Ref names, std::size_t output_count, Notes notes);
  Entry(const Entry&) = delete;
  ~Entry();

  /// Python code may run, so the caller must hold the entry and the roots, and a Holds too if
  /// takes_holds(). After a pass, the outputs are valid until the caller runs Python code or drops
  /// any of those.
  bool check(const ir::Word* roots) {
    // Old fast paths are freed before the check, because freeing may run code that kills its
    // outputs.
    if (!retired_.empty()) [[unlikely]]
      free_retired(kMaxFreedPerCheck);
    ++running_;
    const ir::Verdict verdict = checker_.check(roots);
    --running_;
    if (!verdict)
      last_failure_ = verdict.failed_at();
    return bool(verdict);
  }
  /// The same for a caller that has the locals as a dict, and no use for outputs.
  bool check(PyObject* locals);
  /// The full check alone, by one engine.
  ir::Verdict check_fully(PyObject* locals, bool interpret);
  /// Why the check fails, if it does.
  std::optional<std::string> explain(PyObject* locals);
  std::vector<Failure> failures(PyObject* locals);
  /// Fills in the costs of the notes, on a frame that passes.
  void time_guards(PyObject* locals);

  void count_hit() { ++hits_; }
  /// Dynamo has asked this entry, on its way through its list.
  void count_lookup(bool passed) {
    hits_ += passed;
    if (is_past_limit_) [[unlikely]]
      count_past_limit(passed);
  }
  void count_in(std::shared_ptr<Tally> tally) { tally_ = std::move(tally); }
  void reach_limit() { is_past_limit_ = bool(tally_); }
  std::uint64_t hits() const { return hits_; }

  std::shared_ptr<Entry> copy() const {
    return std::make_shared<Entry>(program(), names_, output_count(), notes_);
  }

  /// An object has died whose address the guards hold, so a pass no longer proves anything.
  void expire() { has_expired_ = true; }
  bool has_expired() const { return has_expired_; }

  bool takes_holds() const { return takes_holds_; }
  bool reads_locals_dict() const { return reads_locals_dict_; }
  std::size_t output_count() const { return unused_outputs_.size(); }
  /// The sources of the guard that failed last.
  Sources suspects() const;
  const WatchedChecker& checker() const { return checker_; }
  const ir::Program& program() const { return checker_.program(); }
  const Notes& notes() const { return notes_; }
  PyObject* names() const { return names_.get(); }

private:
  /// Hundreds of fast paths can end at once, and freeing them all would stall one call.
  static constexpr std::size_t kMaxFreedPerCheck = 3;

  std::shared_ptr<ir::Watch> make_watch();
  void free_retired(std::size_t count);
  void fill(Roots& roots, PyObject* locals);
  /// Calls `use` with the roots of a frame.
  template <class Use>
  auto with_roots(PyObject* locals, Use use);
  void count_past_limit(bool passed);

  WatchedChecker checker_;
  /// Checks under way: one may run code that starts another, here or on another thread.
  int running_ = 0;
  /// Oldest first.
  std::list<std::shared_ptr<const void>> retired_;
  std::optional<ir::ValueId> last_failure_;
  bool takes_holds_;
  bool reads_locals_dict_ = false;
  bool is_past_limit_ = false;
  bool has_expired_ = false;
  std::uint64_t hits_ = 0;

  Ref names_;
  /// The variables that the program reads, by root, in order.
  std::vector<std::pair<std::size_t, Query>> variables_;
  std::vector<ir::Word> unused_outputs_;

  Notes notes_;
  std::shared_ptr<Tally> tally_;
  /// The last of the tally's lookups that asked this entry.
  std::uint64_t last_lookup_ = 0;
};

} // namespace guardjit::python
