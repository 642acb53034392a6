#include "ambient.h"

#include "dicts.h"
#include "eval_hook.h"
#include "state.h"
#include "versions.h"

namespace guardjit::python {
namespace {

PyObject* zero() {
  static PyObject* const number = PyLong_FromLong(0);
  return number;
}

/// A module's global, or an attribute of a `threading.local` that is one.
class Setting {
public:
  Setting(const char* module, const char* name)
      : dict_(import_object(module, "__dict__")), name_(intern(name)) {}
  Setting(const char* module, const char* local, const char* name)
      : local_(import_object(module, local)), name_(intern(name)) {}

  /// Null if it is not set.
  PyObject* get(std::uint64_t thread) {
    // Making a thread's dict, and freeing that of one which has ended, may let another thread in.
    while (local_ && thread != thread_) {
      PyObject* own = PyObject_GetAttrString(local_, "__dict__");
      thread_ = thread;
      Py_XSETREF(dict_, own);
    }
    return dict_ ? dict_item(nullptr, dict_, &name_) : kUnknown;
  }

  bool is_on(std::uint64_t thread) {
    PyObject* value = get(thread);
    return value && value != Py_None && value != Py_False && value != zero();
  }

  /// Of a counter. Returns the value before.
  Ref exchange(PyObject* value) {
    PyObject* found = get(PyThreadState_Get()->id);
    Ref before = Ref::share(is_object(found) ? found : zero());
    if (!dict_ || PyDict_SetItem(dict_, name_.key, value) < 0)
      PyErr_Clear();
    return before;
  }

private:
  PyObject* local_ = nullptr;
  std::uint64_t thread_ = 0;
  PyObject* dict_ = nullptr;
  Site name_;
};

Setting& eager_depth() {
  static Setting depth("torch._dynamo.eval_frame", "_force_eager_nested_compile", "depth");
  return depth;
}

Ambient judge(PyObject* stance) {
  const Ref name = Ref::steal(PyObject_GetAttrString(stance, "stance"));
  const auto is = [&](const char* text) { return name && has_text(name.get(), text); };
  const auto has = [&](const char* field, PyObject* value) {
    return name && Ref::steal(PyObject_GetAttrString(stance, field)).get() == value;
  };
  if (is("force_eager") || !has("backend", Py_None))
    return Ambient::NeedsDynamo;
  if (is("default") && has("skip_guard_eval_unsafe", Py_False))
    return Ambient::Ordinary;
  const bool same_on_a_hit = is("default") || is("fail_on_recompile") || is("eager_on_recompile") ||
                             is("eager_then_compile");
  return same_on_a_hit ? Ambient::OnlyWholeGraphs : Ambient::NeedsDynamo;
}

/// With it, ranks agree on every hit or miss inside Dynamo's lookup.
bool has_guard_collectives() {
  static const Setter set_hook("set_guard_complete_hook");
  const Ref hook = set_hook(Py_None);
  if (hook.get() != Py_None)
    set_hook(hook.get());
  return hook.get() != Py_None;
}

} // namespace

Ambient current_ambient() {
  static Setting tracers[] = {
      {"torch.compiler", "_is_exporting_flag"},
      {"torch.autograd.profiler", "_is_profiler_enabled"},
      kSinceTorch214 ? Setting("torch.fx._symbolic_trace", "_is_fx_tracing_tls", "flag")
                     : Setting("torch.fx._symbolic_trace", "_is_fx_tracing_flag"),
      {"torch._guards", "_TLS", "tracing_context"},
  };
  const PyThreadState* thread = PyThreadState_Get();
  for (Setting& tracer : tracers)
    if (tracer.is_on(thread->id))
      return Ambient::NeedsDynamo;
  if ((kSinceTorch214 && eager_depth().is_on(thread->id)) || thread->tracing || is_in_transform() ||
      has_guard_collectives())
    return Ambient::NeedsDynamo;

  // Setting a stance makes a new object.
  static Setting setting("torch._dynamo.eval_frame", "_stance");
  static PyObject* last = nullptr;
  static Ambient verdict = Ambient::NeedsDynamo;
  if (PyObject* stance = setting.get(thread->id); stance != last && is_object(stance)) {
    Ref judged = Ref::share(stance);
    verdict = judge(stance);
    PyErr_Clear();
    Py_XSETREF(last, judged.release());
  }
  return verdict;
}

CompilingOff::CompilingOff() : before_(kSinceTorch214 ? eager_depth().exchange(Py_True) : Ref()) {}

CompilingOff::~CompilingOff() {
  if (before_)
    eager_depth().exchange(before_.get());
}

} // namespace guardjit::python
