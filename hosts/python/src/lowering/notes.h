#pragma once

#include "base/python.h"

#include <guardjit/report/difference.h>
#include <guardjit/source.h>

#include <unordered_map>
#include <vector>

namespace guardjit::python {

class Explainer;

/// What explanations and reports need to know about an entry, and its check does not.
struct Notes {
  /// It lives as long as the process.
  const Explainer* explainer = nullptr;
  /// Whether the program must not notice the guards, as under Dynamo. They then run with the
  /// framework's hooks off, and an explanation runs no property or other code of the program's.
  bool are_guards_hidden = false;
  /// The roots that are always one object.
  std::vector<std::pair<std::string, Ref>> bound;
  /// The user's lines, of which the first is unknown, and each guard's place among them.
  std::vector<report::Line> lines{1};
  std::vector<std::uint32_t> line_of_guard;
  /// By guard: what a callback checks, in Dynamo's words.
  std::unordered_map<std::size_t, std::string> texts;
  /// By guard: the object whose int attribute it compares. Perhaps dead.
  std::unordered_map<std::size_t, const void*> owners;
  /// By guard, in nanoseconds.
  std::vector<float> costs;
  /// Settings that no guard names, and that may yet be why one fails.
  std::vector<std::pair<std::string, std::string>> settings;
};

} // namespace guardjit::python
