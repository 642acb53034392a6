#include "state.h"

#include "base/interruptions.h"
#include "readers/module_global.h"
#include "versions.h"

#include <guardjit/ir/program.h>
#include <guardjit/result.h>

#include <ATen/PythonTorchFunctionTLS.h>
#include <ATen/SavedTensorHooks.h>
#include <ATen/record_function.h>
#include <c10/core/InferenceMode.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

namespace guardjit::python {
namespace {

using at::impl::PythonTorchFunctionTLS;
using c10::DispatchKey;
using c10::DispatchKeySet;

constexpr DispatchKeySet kPythonKeys({DispatchKey::Python, DispatchKey::PythonTLSSnapshot,
                                      DispatchKey::PythonDispatcher});

PyObject* object_in(const c10::SafePyObject& safe) { return safe.ptr(&safe.pyinterpreter()); }

/// The fields of a LocalState, which is what Dynamo's guards on tensors know of this thread.
Ref local_state() {
  static PyObject* const cls = import_object("torch._C._dynamo.guards", "LocalState");
  static PyObject* const getstate = intern("__getstate__");
  return checked(PyObject_CallMethodNoArgs(checked(PyObject_CallNoArgs(cls)).get(), getstate));
}

/// Where local_state() has the flag for Python keys. It is set by find_mode_flag().
Py_ssize_t mode_flag_position = -1;

/// Dynamo ignores Python keys unless a dispatch mode asks to see compiled code. It keeps that flag
/// to itself, but its LocalState pickles it. Before 2.14, Python has a copy for all threads.
bool ignores_python_keys() {
  if (!since_torch_2_14()) {
    static ModuleGlobal in_mode("torch.utils._python_dispatch",
                                "_is_in_any_mode_without_ignore_compile_internals");
    return in_mode.get() == Py_False;
  }
  // Generated code calls this, so nothing may be thrown. Keeping the keys can only cause a miss.
  PyObject* flag =
      without_throwing([] { return PyTuple_GetItem(local_state().get(), mode_flag_position); });
  clear_error();
  return flag == Py_True;
}

std::uint64_t included_keys() {
  return c10::impl::tls_local_dispatch_key_set().included_.raw_repr();
}

std::uint64_t kept_keys(bool tensors_have_python_keys) {
  const auto local = c10::impl::tls_local_dispatch_key_set();
  const auto kept = DispatchKeySet(DispatchKeySet::RAW, ~std::uint64_t(0)) - local.excluded_;
  const bool matters = tensors_have_python_keys || has_python_keys(local.included_.raw_repr());
  return (matters && ignores_python_keys() ? kept - kPythonKeys : kept).raw_repr();
}

bool modes_are(PyObject* classes) {
  const Py_ssize_t count = PyTuple_GET_SIZE(classes);
  if (PythonTorchFunctionTLS::stack_len() != count)
    return false;
  for (Py_ssize_t i = 0; i < count; ++i)
    if (as_object(Py_TYPE(object_in(*PythonTorchFunctionTLS::get_stack_at(i)))) !=
        PyTuple_GET_ITEM(classes, i))
      return false;
  return true;
}

bool inlined_hooks_are(PyObject* pack, PyObject* unpack) {
  const auto& stack = at::SavedTensorDefaultHooks::get_tls_state().stack;
  if (stack.empty())
    return !pack;
  static auto* const graph = as<PyTypeObject>(import_object("torch", "fx.GraphModule"));
  PyObject* first = object_in(stack.top().first);
  PyObject* second = object_in(stack.top().second);
  if (!PyObject_TypeCheck(first, graph) || !PyObject_TypeCheck(second, graph))
    return !pack;
  return first == pack && second == unpack;
}

bool no_functorch_layers() {
  static PyObject* const peek = import_object("torch", "_C._functorch.peek_interpreter_stack");
  const bool none = Ref::steal(PyObject_CallNoArgs(peek)).get() == Py_None;
  PyErr_Clear();
  return none;
}

} // namespace

void find_mode_flag() {
  if (!since_torch_2_14() || mode_flag_position >= 0)
    return;
  PyObject* set_in_mode =
      import_object("torch._C._dynamo.guards", "set_is_in_mode_without_ignore_compile_internals");
  const auto state_with = [&](PyObject* in_mode) {
    checked(PyObject_CallOneArg(set_in_mode, in_mode));
    return local_state();
  };
  const Ref before = local_state(), inside = state_with(Py_True), outside = state_with(Py_False);
  for (Py_ssize_t i = 0; i < PyTuple_Size(before.get()); ++i)
    if (PyTuple_GET_ITEM(inside.get(), i) == Py_False &&
        PyTuple_GET_ITEM(outside.get(), i) == Py_True) {
      mode_flag_position = i;
      state_with(PyTuple_GET_ITEM(before.get(), i) == Py_True ? Py_False : Py_True);
      return;
    }
  PyErr_Clear();
  throw Error("no field of LocalState says whether a dispatch mode is on");
}

DispatchStateKeeper::DispatchStateKeeper() {
  const auto local = c10::impl::tls_local_dispatch_key_set();
  included_ = local.included_.raw_repr();
  excluded_ = local.excluded_.raw_repr();
  if (local.included_.has(DispatchKey::FuncTorchDynamicLayerFrontMode)) {
    static PyObject* const depth =
        import_object("torch", "_C._functorch.get_dynamic_layer_stack_depth");
    depth_ = checked(PyObject_CallNoArgs(depth));
  }
}

DispatchStateKeeper::~DispatchStateKeeper() {
  auto local = c10::impl::tls_local_dispatch_key_set();
  if (!depth_ && local.included_.raw_repr() == included_ && local.excluded_.raw_repr() == excluded_)
    return;
  if (local.included_.has(DispatchKey::FuncTorchDynamicLayerFrontMode)) {
    PyObject* raised = PyErr_GetRaisedException();
    static PyObject* const unwind =
        import_object("torch", "_C._functorch.pop_dynamic_layer_stack_and_undo_to_depth");
    Ref::steal(depth_ ? PyObject_CallOneArg(unwind, depth_.get())
                      : PyObject_CallFunction(unwind, "i", 0));
    PyErr_SetRaisedException(raised);
  }
  if (!since_torch_2_13())
    return;
  local.included_ = DispatchKeySet(DispatchKeySet::RAW, included_);
  local.excluded_ = DispatchKeySet(DispatchKeySet::RAW, excluded_);
  c10::impl::_force_tls_local_dispatch_key_set(local);
}

bool is_jit_tracing() { return included_keys() & DispatchKeySet(DispatchKey::Tracer).raw_repr(); }

bool is_profiled() {
  return at::getStepCallbacksUnlessEmpty(at::RecordScope::FUNCTION).has_value();
}

bool has_python_keys(std::uint64_t keys) { return keys & kPythonKeys.raw_repr(); }

std::uint64_t effective_keys(std::uint64_t keys) {
  return (keys | included_keys()) & kept_keys(has_python_keys(keys));
}

std::vector<std::pair<std::string, std::string>> implicit_settings() {
  return {{"inference_mode", ir::show_bool(c10::InferenceMode::is_enabled())}};
}

Ref mode_classes() {
  Ref classes = Ref::steal(PyTuple_New(PythonTorchFunctionTLS::stack_len()));
  for (Py_ssize_t i = 0; classes && i < PyTuple_GET_SIZE(classes.get()); ++i)
    PyTuple_SET_ITEM(classes.get(), i,
                     PyObject_Type(object_in(*PythonTorchFunctionTLS::get_stack_at(i))));
  return classes ? classes : throw std::bad_alloc();
}

using enum ir::Effect;
using ir::host_function, ir::HostFunction;
constexpr HostFunction kIncludedKeys = host_function<included_keys>("included_keys", Reads);
constexpr HostFunction kKeptKeys = host_function<kept_keys>("kept_keys", Reads);
constexpr HostFunction kModesAre = host_function<modes_are>("modes_are", Reads);
constexpr HostFunction kInlinedHooksAre =
    host_function<inlined_hooks_are>("inlined_hooks_are", Reads);
constexpr HostFunction kNoFunctorchLayers =
    host_function<no_functorch_layers>("no_functorch_layers", Reads);

} // namespace guardjit::python
