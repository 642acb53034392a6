#include "surroundings.h"

#include "base/versions.h"
#include "c10/state.h"
#include "c10/versions.h"
#include "eval_hook.h"
#include "readers/module_global.h"

namespace guardjit::python {
namespace {

PyObject* zero() {
  static PyObject* const number = PyLong_FromLong(0);
  return number;
}

bool is_on(PyObject* value) {
  return value && value != Py_None && value != Py_False && value != zero();
}

/// An attribute of a `threading.local` that is a module's global. A thread that has never set it
/// lacks it, so only a trial can show that PyTorch still uses the name, and enable() makes one.
class ThreadAttribute {
public:
  ThreadAttribute(const char* module, const char* local, const char* name)
      : local_(import_object(module, local)), name_(intern(name)) {}

  /// Null if it is not set.
  PyObject* get(std::uint64_t thread) {
    // Making a thread's dict, and freeing that of one which has ended, may let another thread in.
    while (thread != thread_) {
      PyObject* own = checked(PyObject_GetAttrString(local_, "__dict__")).release();
      thread_ = thread;
      Py_XSETREF(dict_, own);
    }
    return hot_dict_item(dict_, name_);
  }

  /// Returns the value before, or zero if there was none.
  Ref exchange(PyObject* value) {
    PyObject* found = get(PyThreadState_Get()->id);
    Ref before = Ref::share(found ? found : zero());
    if (PyDict_SetItem(dict_, name_.key, value) < 0)
      PyErr_Clear();
    return before;
  }

private:
  PyObject* local_;
  std::uint64_t thread_ = 0;
  PyObject* dict_ = nullptr;
  Query name_;
};

ThreadAttribute& eager_depth() {
  static ThreadAttribute depth("torch._dynamo.eval_frame", "_force_eager_nested_compile", "depth");
  return depth;
}

Surroundings judge(PyObject* stance) {
  const auto field = [&](const char* name) {
    return checked(PyObject_GetAttrString(stance, name));
  };
  const auto is = [&](const char* text) { return has_text(field("stance").get(), text); };
  const auto has = [&](const char* name, PyObject* value) { return field(name).get() == value; };
  if (!has("backend", Py_None))
    return Surroundings::NeedsDynamo;
  if (is("force_eager"))
    return Surroundings::Eager;
  if (is("default") && has("skip_guard_eval_unsafe", Py_False))
    return Surroundings::Ordinary;
  const bool same_on_a_hit = is("default") || is("fail_on_recompile") || is("eager_on_recompile") ||
                             is("eager_then_compile");
  return same_on_a_hit ? Surroundings::OnlyWholeGraphs : Surroundings::NeedsDynamo;
}

/// With this hook set, all ranks agree on every hit or miss inside Dynamo's lookup.
bool has_guard_collectives() {
  static const Setter set_hook("set_guard_complete_hook");
  const Ref hook = set_hook(Py_None);
  if (hook.get() != Py_None)
    set_hook(hook.get());
  return hook.get() != Py_None;
}

bool is_exporting() {
  if (!since_torch_2_16()) {
    static ModuleGlobal flag("torch.compiler", "_is_exporting_flag");
    return is_on(flag.get());
  } else {
    // This counts the compiles and exports of all threads.
    static ModuleGlobal sessions("torch.compiler", "_SESSIONS_ACTIVE");
    static PyObject* const ask = import_object("torch.compiler", "is_exporting");
    return is_on(sessions.get()) && is_on(checked(call_object(ask, {})).get());
  }
}

/// Whether something is tracing this thread's Python code, or has turned compiling off.
bool is_traced(std::uint64_t thread) {
  static ThreadAttribute context("torch._guards", "_TLS", "tracing_context");
  if (is_exporting() || is_on(context.get(thread)))
    return true;
  if (since_torch_2_14()) {
    static ThreadAttribute in_fx("torch.fx._symbolic_trace", "_is_fx_tracing_tls", "flag");
    return is_on(in_fx.get(thread)) || is_on(eager_depth().get(thread));
  } else {
    static ModuleGlobal in_fx("torch.fx._symbolic_trace", "_is_fx_tracing_flag");
    return is_on(in_fx.get());
  }
}

} // namespace

Surroundings current_surroundings() {
  static ModuleGlobal debugger("guardjit._call.wrappers", "bytecode_debugger");
  const PyThreadState* thread = PyThreadState_Get();
  if (is_traced(thread->id) || thread->tracing || is_jit_tracing() || is_profiled() ||
      is_on(debugger.get()) || has_guard_collectives())
    return Surroundings::NeedsDynamo;

  // Setting a stance makes a new object.
  static ModuleGlobal setting("torch._dynamo.eval_frame", "_stance");
  static PyObject* last = nullptr;
  static Surroundings verdict = Surroundings::NeedsDynamo;
  if (PyObject* stance = setting.get(); stance != last) {
    Ref judged = Ref::share(stance);
    verdict = judge(stance);
    Py_XSETREF(last, judged.release());
  }
  return verdict;
}

CompilingOff::CompilingOff()
    : before_(since_torch_2_14() ? eager_depth().exchange(Py_True) : Ref()) {}

CompilingOff::~CompilingOff() {
  if (before_)
    eager_depth().exchange(before_.get());
}

} // namespace guardjit::python
