#pragma once

#include "eval_hook.h"

#include <optional>

// Dynamo's wrapper is the function that `torch.compile` returns. These are the parts of it that a
// native call needs, and the things that it does around each call.

namespace guardjit::python {

bool is_wrapper(PyObject* object);
/// The callable that it compiles.
PyObject* target_of(PyObject* wrapper);
/// What compiles the frames that miss.
PyObject* callback_of(PyObject* wrapper);

/// Advances the counter by which CUDA graph trees tell one call from the next.
void count_step();

/// Removes Dynamo's own frames from the exception that is set, if it tells of a failed compile.
void shorten_traceback();

/// Dynamo counts the compiled frames that run inside a call with `fullgraph=True`. While it counts,
/// it compiles nothing that those frames call.
class FullgraphCount {
public:
  /// Counts this call's frame. `starts` says whether the call itself has `fullgraph=True`.
  explicit FullgraphCount(bool starts);
  FullgraphCount(const FullgraphCount&) = delete;
  ~FullgraphCount();

  static bool is_running();
  /// Whether Dynamo is set to raise where it would otherwise skip those callees.
  static bool is_strict();

private:
  bool has_started_ = false;
  std::optional<ScopedSetting> override_;
};

/// The changes to `torch._dynamo.config` that an option such as `dynamic=True` makes for a call.
///
/// That config lives in context variables, and a thread's variables are one immutable map. So the
/// patch always turns the same map into the same other map, and we only swap the two.
class ConfigPatch {
public:
  class Scope {
  public:
    explicit Scope(ConfigPatch& patch);
    Scope(const Scope&) = delete;
    ~Scope();

  private:
    Ref context_, before_, patched_, undo_;
  };

  /// Calling `apply` makes the changes, and returns a function that undoes them.
  explicit ConfigPatch(Ref apply);

private:
  void apply_and_remember(PyObject* context);

  Ref apply_;
  /// The map that was last patched. It may hold a user's tensors, so we do not own it.
  const PyObject* before_ = nullptr;
  /// A list of the patched map and the function that undoes it. It is emptied when `before_` dies.
  Ref memo_;
  Ref lifeline_;
};

} // namespace guardjit::python
