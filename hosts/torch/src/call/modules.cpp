#include "modules.h"

#include "readers/attributes.h"
#include "readers/dicts.h"
#include "readers/known_function.h"

#include <algorithm>
#include <span>

namespace guardjit::python {
namespace {

constexpr const char* kModules = "torch.nn.modules.module";

bool are_empty(PyObject* dict, std::span<Query> keys) {
  return std::ranges::all_of(keys, [&](Query& key) {
    PyObject* hooks = known<dict_item>(nullptr, dict, &key);
    return hooks && dict_size(nullptr, hooks) == 0;
  });
}

PyObject* module_globals() {
  static PyObject* const globals = import_object(kModules, "__dict__");
  return globals;
}

constinit KnownFunction wrapped_call_impl(kModules, "Module._wrapped_call_impl"),
    call_impl(kModules, "Module._call_impl");

/// The module's `forward`, if `Module._call_impl` would do nothing but call it.
Callee forward_without_hooks(PyObject* module) {
  static Query global_hooks[] = {
      Query(intern("_global_forward_hooks")), Query(intern("_global_forward_pre_hooks")),
      Query(intern("_global_backward_hooks")), Query(intern("_global_backward_pre_hooks"))};
  static Query own_hooks[] = {Query(intern("_forward_hooks")), Query(intern("_forward_pre_hooks")),
                              Query(intern("_backward_hooks")),
                              Query(intern("_backward_pre_hooks"))};
  static Query forward(intern("forward"));

  PyObject* dict = instance_dict(nullptr, module, nullptr);
  if (!dict || !are_empty(dict, own_hooks) || !are_empty(module_globals(), global_hooks))
    return {};
  if (PyObject* method = known<method_function>(nullptr, module, &forward))
    return method == class_attribute(nullptr, Py_TYPE(module), forward.key) ? Callee{method, module}
                                                                            : Callee();
  return {known<attribute>(nullptr, module, &forward)};
}

} // namespace

bool is_module_call(PyObject* function) {
  return wrapped_call_impl.is(function) || call_impl.is(function);
}

Callee plain_forward(PyObject* function, PyObject* module) {
  static Query compiled(intern("_compiled_call_impl")), impl(intern("_call_impl"));
  if (wrapped_call_impl.is(function) && attribute(nullptr, module, &compiled) == Py_None)
    function = method_function(nullptr, module, &impl);
  return call_impl.is(function) ? forward_without_hooks(module) : Callee();
}

} // namespace guardjit::python
