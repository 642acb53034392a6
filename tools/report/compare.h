#pragma once

#include "guard_tree.h"
#include "reasons.h"

#include <memory>
#include <set>

namespace guardjit::tools {

/// What a trace, unlike other logs, tells of a call's arguments. All by source.
struct Inputs {
  struct Tensor {
    std::vector<std::string> sizes;
    std::vector<std::string> strides;
  };
  struct Symbol {
    std::string value;
    report::Line line;
  };

  bool are_traced = false;
  std::map<std::string, Tensor, std::less<>> tensors;
  std::map<std::string, Symbol, std::less<>> symbols;
  /// Dynamo made these symbols, then needed their exact values.
  std::set<std::string, std::less<>> exact;
};

/// A number for each Parameter, by source, that differs between objects.
using Parameters = std::map<std::string, std::size_t, std::less<>>;

/// What a compile's call looked like. Its guards passed on that call, so they describe it.
struct Snapshot {
  Snapshot(std::string text, Parameters parameters)
      : tree(std::move(text)), parameters(std::move(parameters)) {}

  GuardTree tree;
  Parameters parameters;
};

/// An entry that a call missed. Either pointer may be null.
struct MissedEntry {
  std::string id;
  std::shared_ptr<const Snapshot> snapshot;
  const Reason* reason;
};

/// For each entry, the guards that the call's own contradict, and the logged reason. `call` may be
/// null. A guard on something that the new compile did not read cannot be judged, and is left out.
std::vector<report::Comparison> compare(std::span<const MissedEntry> entries, const Snapshot* call,
                                        const Inputs& inputs);

} // namespace guardjit::tools
