#include "modules.h"

#include "attributes.h"
#include "dicts.h"

#include <algorithm>
#include <span>

namespace guardjit::python {
namespace {

constexpr const char* kModules = "torch.nn.modules.module";

bool are_empty(PyObject* dict, std::span<Site> keys) {
  return std::ranges::all_of(keys, [&](Site& key) {
    PyObject* hooks = known<dict_item>(nullptr, dict, &key);
    return hooks && dict_size(nullptr, hooks) == 0;
  });
}

} // namespace

bool is_module_call(PyObject* function) {
  static PyObject* const call = import_object(kModules, "Module._wrapped_call_impl");
  return function == call;
}

Callee plain_forward(PyObject* module) {
  static PyObject* const globals = import_object(kModules, "__dict__");
  static PyObject* const stock_impl = import_object(kModules, "Module._call_impl");
  static Site global_hooks[] = {
      Site(intern("_global_forward_hooks")), Site(intern("_global_forward_pre_hooks")),
      Site(intern("_global_backward_hooks")), Site(intern("_global_backward_pre_hooks"))};
  static Site own_hooks[] = {Site(intern("_forward_hooks")), Site(intern("_forward_pre_hooks")),
                             Site(intern("_backward_hooks")), Site(intern("_backward_pre_hooks"))};
  static Site compiled(intern("_compiled_call_impl")), impl(intern("_call_impl")),
      forward(intern("forward"));

  PyObject* dict = instance_dict(nullptr, module, nullptr);
  if (!dict || !are_empty(dict, own_hooks) || !are_empty(globals, global_hooks) ||
      attribute(nullptr, module, &compiled) != Py_None ||
      method_function(nullptr, module, &impl) != stock_impl)
    return {};
  if (PyObject* method = known<method_function>(nullptr, module, &forward))
    return method == class_attribute(nullptr, Py_TYPE(module), forward.key) ? Callee{method, module}
                                                                            : Callee();
  return {known<attribute>(nullptr, module, &forward)};
}

} // namespace guardjit::python
