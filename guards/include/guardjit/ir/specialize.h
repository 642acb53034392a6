#pragma once

#include <guardjit/ir/program.h>
#include <guardjit/ir/watch.h>

#include <functional>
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

/// A few bits of each result of one run, to tell on the next what has changed.
struct Fingerprints {
  std::vector<std::uint16_t> bits;
  /// What a difference costs its instruction.
  std::uint8_t strikes = 0;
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
  /// The roots whose addresses it assumes.
  std::vector<std::uint32_t> assumed_roots;
  Fingerprints fingerprints;
};

using WatchFactory = std::function<std::shared_ptr<Watch>()>;

/// Follows a verified program on `roots`, without running host code, and splits its facts into
/// watched ones, polled ones and those to check on every call. Empty if the program fails there.
/// Results that differ from `before` count against their instructions. A program that runs host
/// code must have just passed on `roots`: the exits that test what such code returns are not taken.
std::optional<Residual> specialize(const Program& program, const Word* roots,
                                   const WatchFactory& make_watch, Experience& experience,
                                   const Fingerprints& before = {});

} // namespace guardjit::ir
