#pragma once

#include <guardjit/ir/program.h>

#include <functional>

namespace guardjit::ir {

/// An exit that compares something about a source with a constant. Two programs whose points have
/// the same subject and expect different words cannot both pass.
struct SwitchPoint {
  /// A hash of the source and of how the word is read from it.
  std::size_t subject;
  Word expected;
  ValueId exit;
  /// If this is set, the expected word lies there, and a collector may change it.
  const Word* reference = nullptr;

  Word expected_now() const { return reference ? *reference : expected; }
};

/// The first few hundred of an optimised program, in order. Passes put the likeliest first.
/// A load from a constant address that `is_reference` accepts counts as a constant.
std::vector<SwitchPoint> find_switch_points(const Program& program,
                                            const std::function<bool(Word)>& is_reference = {});

/// Whether `earlier` may be among the checks that make the read of `point` safe.
bool may_protect(const Program& program, ValueId earlier, ValueId point);

/// A program that stores the word which `point` compares, at the address in root `out_root`.
/// It exits if it cannot read the word as `program` would, and shares what `program` owns.
Program make_probe(const Program& program, ValueId point, std::size_t out_root);

} // namespace guardjit::ir
