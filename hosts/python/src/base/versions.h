#pragma once

// What differs between the supported versions of CPython, and its internal headers.

#include "python.h"

#include <opcode.h>

#include <algorithm>
#include <cstdint>
#include <optional>

#ifdef Py_GIL_DISABLED
#error "guardjit needs the GIL, and this is a free-threaded build of Python"
#endif

// The internal headers of 3.12 do not compile as C++ while these are defined.
#undef HAVE_STD_ATOMIC
#undef _PyGC_FINALIZED
#undef _PyObject_LookupSpecial
#define Py_BUILD_CORE
#include <internal/pycore_context.h>
#include <internal/pycore_dict.h>
#include <internal/pycore_frame.h>
#include <internal/pycore_object.h>
#include <internal/pycore_pystate.h>
#include <internal/pycore_signal.h>
#if PY_VERSION_HEX >= 0x030E0000
#include <internal/pycore_interpframe.h>
#endif
#undef Py_BUILD_CORE

namespace guardjit::python {

/// Where managed_dict() lies from its object.
inline constexpr int kManagedDictOffset = -3 * int(sizeof(PyObject*));

#if PY_VERSION_HEX >= 0x030E0000

/// Where a dict has its version. Each change to a dict that has keys of its own gives it a version
/// that no dict has had before. From 3.14 on there is none.
inline constexpr std::optional<int> kDictVersionOffset;

/// Frames keep tagged references.
inline PyObject* object_in(_PyStackRef slot) { return PyStackRef_AsPyObjectBorrow(slot); }
inline auto live_slots(const _PyInterpreterFrame& frame) {
  const _PyStackRef* first = frame.localsplus;
  return std::span(first, frame.stackpointer ? frame.stackpointer - first : 0);
}
inline constexpr int kFirstStandInOwner = FRAME_OWNED_BY_INTERPRETER;

#else

_Py_COMP_DIAG_PUSH _Py_COMP_DIAG_IGNORE_DEPR_DECLS;
inline constexpr std::optional<int> kDictVersionOffset = offsetof(PyDictObject, ma_version_tag);
_Py_COMP_DIAG_POP;

inline PyObject* object_in(PyObject* slot) { return slot; }
inline auto live_slots(const _PyInterpreterFrame& frame) {
  return std::span(frame.localsplus, std::max(frame.stacktop, 0));
}
inline constexpr int kFirstStandInOwner = FRAME_OWNED_BY_CSTACK;

#endif

#if PY_VERSION_HEX >= 0x030D0000

/// The dict watchers of 3.13.0 miss stores to instance attributes.
inline bool can_watch_dicts() { return Py_Version >> 8 != 0x030D00; }
inline bool is_finalizing() { return Py_IsFinalizing(); }
inline int has_attribute(PyObject* object, PyObject* name) {
  return PyObject_HasAttrWithError(object, name);
}

inline _PyInterpreterFrame* top_frame(const PyThreadState& thread) { return thread.current_frame; }
inline PyObject* code_of(const _PyInterpreterFrame& frame) { return object_in(frame.f_executable); }
inline const _Py_CODEUNIT* next_instruction(const _PyInterpreterFrame& frame) {
  return frame.instr_ptr;
}

inline PyObject* const* managed_dict(PyObject* object) {
  return reinterpret_cast<PyObject* const*>(_PyObject_ManagedDictPointer(object));
}
/// Returns an instance's attributes if it keeps them without a dict, and null otherwise.
inline PyDictValues* bare_values(PyObject* object) {
  const bool is_bare = PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_INLINE_VALUES) &&
                       !*managed_dict(object) && _PyObject_InlineValues(object)->valid;
  return is_bare ? _PyObject_InlineValues(object) : nullptr;
}
inline bool has_room_for(const PyDictValues* values, Py_ssize_t index) {
  return index < values->capacity;
}
/// The same facts, for shortcuts.
inline constexpr int kBareValuesTag = 0, kInlineValuesFlag = Py_TPFLAGS_INLINE_VALUES;
inline constexpr std::optional<int> kCapacityOffset = offsetof(PyDictValues, capacity);

/// Whether the empty place for `self` lies below a callable on the stack.
inline constexpr bool kNullBelowCallable = false;
inline constexpr int kComparisonShift = 5;

#else

inline bool can_watch_dicts() { return true; }
inline bool is_finalizing() { return _Py_IsFinalizing(); }
inline int has_attribute(PyObject* object, PyObject* name) {
  PyObject* value = nullptr;
  const int found = _PyObject_LookupAttr(object, name, &value);
  Py_XDECREF(value);
  return found;
}

inline _PyInterpreterFrame* top_frame(const PyThreadState& thread) {
  return thread.cframe->current_frame;
}
inline PyObject* code_of(const _PyInterpreterFrame& frame) { return as_object(frame.f_code); }
inline const _Py_CODEUNIT* next_instruction(const _PyInterpreterFrame& frame) {
  return frame.prev_instr + 1;
}

/// One word holds the dict or, tagged, the bare values.
inline PyObject* const* managed_dict(PyObject* object) {
  return &_PyObject_DictOrValuesPointer(object)->dict;
}
inline PyDictValues* bare_values(PyObject* object) {
  if (!PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_MANAGED_DICT))
    return nullptr;
  const PyDictOrValues either = *_PyObject_DictOrValuesPointer(object);
  return _PyDictOrValues_IsValues(either) ? _PyDictOrValues_GetValues(either) : nullptr;
}
/// Values are made with room for every key that their class can still share.
inline bool has_room_for(const PyDictValues*, Py_ssize_t) { return true; }
inline constexpr int kBareValuesTag = 1, kInlineValuesFlag = 0;
inline constexpr std::optional<int> kCapacityOffset;

inline constexpr bool kNullBelowCallable = true;
inline constexpr int kComparisonShift = 4;

#endif

/// These instructions belong to other versions. Their numbers match no real instruction here.
enum OtherOpcode : std::int16_t {
  kFirstOtherOpcode = 1000,
#if PY_VERSION_HEX >= 0x030D0000
  FORMAT_VALUE,
#else
  CONVERT_VALUE,
  FORMAT_SIMPLE,
  LOAD_FAST_LOAD_FAST,
  STORE_FAST_LOAD_FAST,
  TO_BOOL,
#endif
#if PY_VERSION_HEX >= 0x030E0000
  BINARY_SUBSCR,
  RETURN_CONST,
#else
  LOAD_FAST_BORROW,
  LOAD_FAST_BORROW_LOAD_FAST_BORROW,
  LOAD_SMALL_INT,
  NB_SUBSCR,
  NOT_TAKEN,
#endif
};

} // namespace guardjit::python
