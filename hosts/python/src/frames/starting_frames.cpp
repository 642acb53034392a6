#include "starting_frames.h"

#include <vector>

namespace guardjit::python {
namespace {

const _PyInterpreterFrame& frame_at(PyObject* const* word) {
  return *reinterpret_cast<const _PyInterpreterFrame*>(word);
}

bool is_start_of(const _PyInterpreterFrame& frame, const PyCodeObject* code) {
  const void* first_instruction = code->co_code_adaptive;
  return as<PyCodeObject>(code_of(frame)) == code && next_instruction(frame) == first_instruction;
}

/// This tries every word of the stack, because a walk from frame to frame would read code objects
/// that may be dying. A false match only delays the freeing of a cache.
bool has_starting_frame(const PyThreadState* thread, const PyCodeObject* code) {
  for (const _PyStackChunk* chunk = thread->datastack_chunk; chunk; chunk = chunk->previous) {
    PyObject* const* words = chunk->data;
    const std::ptrdiff_t used = chunk == thread->datastack_chunk ? thread->datastack_top - words
                                                                 : std::ptrdiff_t(chunk->top);
    for (std::ptrdiff_t at = 0; at + code->co_framesize <= used; ++at)
      if (is_start_of(frame_at(words + at), code))
        return true;
  }
  return false;
}

bool is_starting(const PyCodeObject* code) {
  for (PyThreadState* thread = PyInterpreterState_ThreadHead(PyInterpreterState_Get()); thread;
       thread = PyThreadState_Next(thread))
    if (has_starting_frame(thread, code))
      return true;
  return false;
}

/// The cache in `owner` points back at `code`, so `owner` is destroyed first.
struct Moved {
  Ref code, owner;
};

/// This is never destroyed, because the interpreter is gone when static objects are.
auto& moved = *new std::vector<Moved>;

} // namespace

const _PyInterpreterFrame* starting_frame(const PyCodeObject* code) {
  // A frame that is starting is the topmost thing on its thread's stack.
  const PyThreadState* thread = PyThreadState_Get();
  if (!thread->datastack_chunk ||
      thread->datastack_top - thread->datastack_chunk->data < code->co_framesize)
    return nullptr;
  const auto& frame = frame_at(thread->datastack_top - code->co_framesize);
  return is_start_of(frame, code) ? &frame : nullptr;
}

void move_cache(PyCodeObject* code, PyCodeObject* owner) {
  moved.push_back({Ref::share(as_object(code)), Ref::share(as_object(owner))});
  std::swap(code->co_extra, owner->co_extra);
}

void free_moved_caches() {
  for (Moved& cache : std::exchange(moved, {}))
    if (is_starting(as<PyCodeObject>(cache.code.get())))
      moved.push_back(std::move(cache));
}

} // namespace guardjit::python
