#pragma once

#include <guardjit/ir/program.h>
#include <guardjit/ir/watch.h>

// Samples show which results of a program differ between two calls. They only guide what a fast
// path takes as given, so a wrong answer here costs time and never changes a verdict.

namespace guardjit::ir {

/// A few bits of each result of one run.
struct Sample {
  /// By instruction. Zero stands for a result that is not known.
  std::vector<std::uint16_t> bits;
  /// The instructions that read from an object which has died since.
  std::vector<ValueId> bereft = {};

  explicit operator bool() const { return !bits.empty(); }
};

/// Follows a program that has just passed on `roots`, without running host code.
Sample take_sample(const Program& program, const Word* roots, const WatchFactory& make_watch);

struct Changes {
  /// The roots, loads and calls whose results differ.
  std::vector<ValueId> results;
  /// How many instructions would run on every call if none of those results was taken as given.
  std::size_t cost = 0;
};

Changes compare(const Code& code, const Sample& before, const Sample& after);

} // namespace guardjit::ir
