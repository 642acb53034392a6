#pragma once

#include <guardjit/ir/program.h>
#include <guardjit/ir/watch.h>

#include <optional>

namespace guardjit::ir {

/// What earlier fast paths have shown about a program's instructions.
class Experience {
public:
  /// Strikes that stop a kind of speculation on an instruction.
  static constexpr std::uint8_t kOut = 2;

  explicit Experience(const Program& program) : strikes_(program.code.instructions.size()) {}

  /// What it read was written to, though its result may be the same.
  void saw_write(std::size_t index, std::uint8_t strikes) { add(strikes_[index].writes, strikes); }
  void saw_change(std::size_t index, std::uint8_t strikes) {
    add(strikes_[index].changes, strikes);
  }

  bool may_assume(std::size_t index) const { return strikes_[index].changes < kOut; }
  bool may_skip(std::size_t index) const {
    return may_assume(index) && strikes_[index].writes < kOut;
  }

private:
  static void add(std::uint8_t& total, std::uint8_t strikes) {
    total += total < kOut ? strikes : 0;
  }

  struct Strikes {
    std::uint8_t writes = 0, changes = 0;
  };
  std::vector<Strikes> strikes_;
};

/// What is left of a program once the facts that have not changed are taken as given.
struct Residual {
  /// It passes only where the original would. Its origins are empty.
  Program program;
  std::shared_ptr<Watch> watch;

  struct Exit {
    /// In the original program.
    ValueId instruction;
    /// A Check is the original's own, and its failure is final. The others only call for the full
    /// check: the watch was tripped, a polled word changed, or an assumed result was another.
    enum class Kind : std::uint8_t { Check, Tripped, Polled, Assumed } kind;
  };
  /// By position; only the entries of exits mean anything.
  std::vector<Exit> exits;
};

class Specializer;

/// Makes a Residual. It follows a verified program without running host code, and splits its facts
/// into watched ones, polled ones and those to check on every call. The work can be spread over
/// many calls, between which the host may do anything.
class Specialization {
public:
  /// A result is worth assuming if about this many instructions depend on it.
  static constexpr std::uint32_t kLeastWeight = 40;

  enum class Progress : std::uint8_t {
    Unfinished,
    Finished,
    /// A fact that an earlier step relied on has changed. surprise() says which.
    Surprised,
    /// The program fails on these roots, or cannot be specialised.
    Failed,
  };

  /// The program and the experience must outlive every call of advance().
  Specialization(const Program& program, const Word* roots, WatchFactory make_watch,
                 Experience& experience);
  Specialization(const Specialization&) = delete;
  ~Specialization();

  /// The roots whose addresses the residual may assume, in order.
  const std::vector<std::uint32_t>& assumed_roots() const { return assumed_roots_; }

  /// Handles about `budget` more instructions. It may be called until the work has ended. A program
  /// that runs host code must have just passed on `roots`, as the exits that test what such code
  /// returns are passed over.
  Progress advance(const Word* roots, std::size_t budget);

  /// One for each attempt, with the current one last. Freeing a watch may run host code, so the
  /// caller may want to keep them for longer than the rest.
  const std::vector<std::shared_ptr<Watch>>& watches() const { return watches_; }
  Residual::Exit surprise() const;
  /// The work must be Finished.
  Residual take_residual();

private:
  const Program& program_;
  WatchFactory make_watch_;
  Experience& experience_;
  std::vector<std::uint32_t> weights_;
  std::vector<std::uint32_t> assumed_roots_;
  std::unique_ptr<Specializer> attempt_;
  std::vector<std::shared_ptr<Watch>> watches_;
};

/// Does all the work of a Specialization at once. Returns nothing if it fails.
std::optional<Residual> specialize(const Program& program, const Word* roots,
                                   const WatchFactory& make_watch, Experience& experience);

} // namespace guardjit::ir
