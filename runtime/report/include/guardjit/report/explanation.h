#pragma once

#include <guardjit/report/difference.h>

namespace guardjit::report {

/// A change to the user's program that would prevent a recompile. Each host brings its own.
struct Hint {
  /// As in JSON: "mark_dynamic".
  std::string_view name;
  /// The advice, in a sentence or two. `source` is in the user's spelling, and may have wildcards.
  std::string (*fix)(std::string_view source, const Difference& difference);
  /// The advice is withdrawn if any compile shows that the code needs the exact value.
  bool fails_if_exact = false;
};

/// Gives the host's hint for a difference, or null. Hints must outlive all explanations.
using FindHint = const Hint* (*)(const Difference&);
/// Gives the cure for a difference, or nothing. The text must outlive the analysis.
using FindCure = std::string_view (*)(const Difference&);

/// Like differences, folded into one.
struct Cause {
  /// As the user would write it, with * where the places differ: self.layers[*].training.
  std::string source = {};
  Kind kind = Kind::Other;
  /// "size[0]", "dtype"; empty for the value itself.
  std::string property = {};
  /// At the first place.
  std::string expected = {};
  std::string actual = {};
  std::size_t places = 1;
  /// Some places, or some ranks, have other values than the first.
  bool values_vary = false;
  Line line = {};
  const Hint* hint = nullptr;
  /// The hint, in a sentence or two.
  std::string fix = {};
  /// What would prevent the recompile with no change to the program. Empty if nothing would.
  std::string cure = {};
  /// The code needs this size or number exactly, at some place.
  bool is_exact = false;
  /// What has come or gone is an item, and not an attribute.
  bool is_item = false;

  /// "self.layers[*].training: True -> False, 32 places"
  std::string text() const;
};

/// Why one call hits or misses.
struct Explanation {
  struct OtherEntry {
    std::string entry;
    /// Its first cause, and how many follow.
    std::string summary;
  };

  std::string function = {};
  bool hit = false;
  /// The entry that is hit, or else the nearest. Empty if there is none.
  std::string entry = {};
  /// Against that entry.
  std::vector<Cause> causes = {};
  /// For a miss; nearest first.
  std::vector<OtherEntry> others = {};
  Line call_site = {};
  /// Frames after a graph break, which cannot be judged without running the first.
  std::vector<std::string> unchecked = {};
  bool only_logged_reason = false;
};

/// Judges a call from its comparison with each entry, oldest first. It hits the first entry with no
/// differences. The nearest has the fewest causes, then none of type or rank, then the fewest
/// places, and is then the newest. `call_site` and `unchecked` are left to the caller.
Explanation analyze(std::string function, std::span<const Comparison> entries,
                    FindHint find_hint = nullptr, FindCure find_cure = nullptr);

} // namespace guardjit::report
