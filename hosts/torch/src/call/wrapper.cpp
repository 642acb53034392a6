#include "wrapper.h"

#include "base/interruptions.h"
#include "base/versions.h"
#include "c10/versions.h"
#include "readers/dicts.h"
#include "readers/known_function.h"

#include <guardjit/result.h>

#include <algorithm>

namespace guardjit::python {
namespace {

/// A count of -1 means that none is running. Dynamo ignores any other while a count is running.
long exchange_count(long count) {
  static const Setter set("set_fullgraph_compiled_frame_count");
  static PyObject* const none = PyLong_FromLong(-1);
  const Ref before = set(count < 0 ? none : Ref::steal(PyLong_FromLong(count)).get());
  return before.get() == none ? -1 : PyLong_AsLong(before.get());
}

/// PyTorch 2.11 counts nothing, and has a setting that says what to do with such frames.
const Setter& override_setter() {
  static const Setter set("set_eval_frame_override");
  return set;
}

PyObject* override_named(const std::string& name) {
  return import_object("torch", "_C._dynamo.eval_frame._EvalFrameOverride." + name);
}

/// Adds one to an int that only the caller refers to, so that nobody else sees it change. Returns
/// false if it cannot.
bool increment_in_place(PyObject* object) {
  auto* number = as<PyLongObject>(object);
  if (Py_REFCNT(object) != 1 || !PyLong_CheckExact(object) || !PyUnstable_Long_IsCompact(number))
    return false;
  const Py_ssize_t value = PyUnstable_Long_CompactValue(number);
  const bool fits = value > 0 && value < Py_ssize_t(PyLong_MASK);
  number->long_value.ob_digit[0] += fits;
  return fits;
}

PyObject* variables_of(PyObject* context) { return as_object(as<PyContext>(context)->ctx_vars); }

void set_variables(PyObject* context, PyObject* variables) {
  // Each variable caches its value for as long as this number stays the same.
  ++PyThreadState_Get()->context_ver;
  Py_SETREF(as<PyContext>(context)->ctx_vars, as<PyHamtObject>(Py_NewRef(variables)));
}

Ref current_context() {
  // A thread has none until it is first asked for one.
  const PyThreadState* thread = PyThreadState_Get();
  if (!thread->context)
    checked(PyContext_CopyCurrent());
  return Ref::share(thread->context);
}

PyObject* empty_list(PyObject* list, PyObject*) {
  return PyList_SetSlice(list, 0, PY_SSIZE_T_MAX, nullptr) < 0 ? nullptr : Py_None;
}

} // namespace

bool is_wrapper(PyObject* object) {
  static constinit KnownFunction wrapper("torch._dynamo.eval_frame",
                                         "_TorchDynamoContext.__call__.<locals>.compile_wrapper");
  return wrapper.is(object);
}

PyObject* target_of(PyObject* wrapper) {
  static const Py_ssize_t index = cell_index(wrapper, "fn");
  return cell_contents(wrapper, index);
}

PyObject* callback_of(PyObject* wrapper) {
  static const Py_ssize_t index = cell_index(wrapper, "callback");
  return cell_contents(wrapper, index);
}

void count_step() {
  static PyObject* const tracker =
      import_object("torch._dynamo.mutation_guard", "GenerationTracker");
  static Query name(intern("generation"));
  // Up to PyTorch 2.14 the tracker is a class. If that has no version tag, none of CPython's caches
  // knows its values, so they may change in place.
  auto* cls = PyType_Check(tracker) ? as<PyTypeObject>(tracker) : nullptr;
  PyObject* step = !cls                       ? known<instance_item>(nullptr, tracker, &name)
                   : cls->tp_version_tag == 0 ? hot_dict_item(cls->tp_dict, name)
                                              : nullptr;
  if (step && increment_in_place(step))
    return;
  const long now = PyLong_AsLong(checked(PyObject_GetAttr(tracker, name.key)).get());
  if (PyObject_SetAttr(tracker, name.key, checked(PyLong_FromLong(now + 1)).get()) < 0)
    throw PythonError();
}

void shorten_traceback() {
  Ref error = Ref::steal(PyErr_GetRaisedException());
  static PyObject* const shorten = import_object("guardjit._call.wrappers", "shorten_traceback");
  static PyObject* const dynamos = import_object("torch._dynamo.exc", "TorchDynamoException");
  if (!PyErr_GivenExceptionMatches(error.get(), dynamos) ||
      Ref::steal(call_object(shorten, std::array{error.get()})))
    PyErr_SetRaisedException(error.release());
}

FullgraphCount::FullgraphCount(bool starts) {
  if (!since_torch_2_12()) {
    static PyObject* const skip = override_named("SKIP");
    if (starts)
      override_.emplace(override_setter(), skip);
    return;
  }
  const long count = exchange_count(-1);
  has_started_ = starts && count < 0;
  if (starts || count >= 0)
    exchange_count(std::max(count, 0L) + 1);
}

FullgraphCount::~FullgraphCount() {
  if (has_started_)
    exchange_count(-1);
}

bool FullgraphCount::is_running() {
  if (!since_torch_2_12()) {
    static PyObject* const none = override_named("NONE");
    const ScopedSetting read(override_setter(), none);
    return PyObject_RichCompareBool(read.before(), none, Py_EQ) != 1;
  }
  const long count = exchange_count(-1);
  exchange_count(count);
  return count >= 0;
}

bool FullgraphCount::is_strict() {
  static PyObject* const setting = import_object("guardjit._call.wrappers", "STRICT_FULLGRAPH");
  if (!since_torch_2_12()) {
    static PyObject* const name = intern("user_override");
    return checked(PyObject_GetAttr(setting, name)).get() == Py_True;
  }
  PyObject* value = nullptr;
  PyContextVar_Get(setting, nullptr, &value);
  return Ref::steal(value).get() == Py_True;
}

ConfigPatch::ConfigPatch(Ref apply) : apply_(std::move(apply)), memo_(checked(PyList_New(0))) {}

void ConfigPatch::apply_and_remember(PyObject* context) {
  static PyMethodDef method{"forget", empty_list, METH_O, nullptr};
  const Ref before = Ref::share(variables_of(context));
  const Ref undo = Ref::steal(call_object(apply_.get(), {}));
  const Ref patched = Ref::share(variables_of(context));
  set_variables(context, before.get());
  if (!undo)
    throw PythonError();
  // A patch that changes nothing gives the same map, which the memo must not keep alive.
  Ref memo = checked(
      Py_BuildValue("[OO]", patched.get() == before.get() ? Py_None : patched.get(), undo.get()));
  const Ref forget = checked(PyCFunction_New(&method, memo.get()));
  lifeline_ = checked(PyWeakref_NewRef(before.get(), forget.get()));
  before_ = before.get();
  std::swap(memo_, memo);
}

ConfigPatch::Scope::Scope(ConfigPatch& patch) : context_(current_context()) {
  if (!since_torch_2_12()) {
    undo_ = checked(call_object(patch.apply_.get(), {}));
    return;
  }
  // Freeing the old memo may run code that changes the variables again.
  while (variables_of(context_.get()) != patch.before_ || !PyList_GET_SIZE(patch.memo_.get()))
    patch.apply_and_remember(context_.get());
  before_ = Ref::share(variables_of(context_.get()));
  PyObject* patched = PyList_GET_ITEM(patch.memo_.get(), 0);
  patched_ = patched == Py_None ? before_ : Ref::share(patched);
  undo_ = Ref::share(PyList_GET_ITEM(patch.memo_.get(), 1));
  set_variables(context_.get(), patched_.get());
}

ConfigPatch::Scope::~Scope() {
  if (variables_of(context_.get()) == patched_.get()) {
    set_variables(context_.get(), before_.get());
    return;
  }
  // The call has set variables of its own, which must stay, or the config is not in variables.
  PyObject* raised = PyErr_GetRaisedException();
  Py_XDECREF(call_object(undo_.get(), {}));
  clear_error();
  PyErr_SetRaisedException(raised);
}

} // namespace guardjit::python
