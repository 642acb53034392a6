#pragma once

#include "base/python.h"

#include <guardjit/ir/code.h>

// PyTorch's thread-local and global settings. Nothing watches them, so they are read on every call.

namespace guardjit::python {

/// Finds out where Dynamo keeps a flag that kKeptKeys reads. It must be called before a guard is
/// built. Throws Error if there is no such flag.
void find_mode_flag();

/// Undoes what a graph that stops half way leaves behind: dispatch keys and functorch layers.
class DispatchStateKeeper {
public:
  DispatchStateKeeper();
  DispatchStateKeeper(const DispatchStateKeeper&) = delete;
  ~DispatchStateKeeper();

private:
  std::uint64_t included_, excluded_;
  /// How many functorch layers there were, as a Python int. It is null if there were none.
  Ref depth_;
};

/// Whether `torch.jit.trace` is under way.
bool is_jit_tracing();

/// Whether a profiler, or any other observer of operators, is recording.
bool is_profiled();

/// The keys by which a tensor with `keys` would dispatch now: `(keys | included) & kept`.
std::uint64_t effective_keys(std::uint64_t keys);
bool has_python_keys(std::uint64_t keys);

// For explanations.
/// The settings that guards see only through dispatch keys, as names and values.
std::vector<std::pair<std::string, std::string>> implicit_settings();
/// A tuple of the classes of the torch function modes.
Ref mode_classes();

extern const ir::HostFunction kIncludedKeys;
/// Takes whether any tensor has a Python key of its own, and returns the mask of the keys that
/// count. The answer is much cheaper if none has.
extern const ir::HostFunction kKeptKeys;
/// Takes a tuple of classes, and says whether the torch function modes have exactly those.
extern const ir::HostFunction kModesAre;
/// Takes the addresses of two saved-tensor hooks, and says whether Dynamo would inline those now.
/// Two nulls mean that it would inline none.
extern const ir::HostFunction kInlinedHooksAre;
extern const ir::HostFunction kNoFunctorchLayers;

} // namespace guardjit::python
