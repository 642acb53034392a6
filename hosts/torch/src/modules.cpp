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

PyObject* module_globals() {
  static PyObject* const globals = import_object(kModules, "__dict__");
  return globals;
}

/// Knows one of PyTorch's functions by its definition, as the class may be patched at any time.
class StockFunction {
public:
  explicit constexpr StockFunction(const char* name) : name_(name) {}

  bool is(PyObject* object) {
    if (!is_object(object) || !PyFunction_Check(object) ||
        PyFunction_GET_GLOBALS(object) != module_globals())
      return false;
    PyObject* code = PyFunction_GET_CODE(object);
    if (!code_ && has_text(as<PyCodeObject>(code)->co_qualname, name_))
      code_ = Py_NewRef(code);
    return code == code_;
  }

private:
  const char* name_;
  PyObject* code_ = nullptr;
};

constinit StockFunction wrapped_call_impl("Module._wrapped_call_impl"),
    call_impl("Module._call_impl");

} // namespace

bool is_module_call(PyObject* function) { return wrapped_call_impl.is(function); }

Callee plain_forward(PyObject* module) {
  static Site global_hooks[] = {
      Site(intern("_global_forward_hooks")), Site(intern("_global_forward_pre_hooks")),
      Site(intern("_global_backward_hooks")), Site(intern("_global_backward_pre_hooks"))};
  static Site own_hooks[] = {Site(intern("_forward_hooks")), Site(intern("_forward_pre_hooks")),
                             Site(intern("_backward_hooks")), Site(intern("_backward_pre_hooks"))};
  static Site compiled(intern("_compiled_call_impl")), impl(intern("_call_impl")),
      forward(intern("forward"));

  PyObject* dict = instance_dict(nullptr, module, nullptr);
  if (!dict || !are_empty(dict, own_hooks) || !are_empty(module_globals(), global_hooks) ||
      attribute(nullptr, module, &compiled) != Py_None ||
      !call_impl.is(method_function(nullptr, module, &impl)))
    return {};
  if (PyObject* method = known<method_function>(nullptr, module, &forward))
    return method == class_attribute(nullptr, Py_TYPE(module), forward.key) ? Callee{method, module}
                                                                            : Callee();
  return {known<attribute>(nullptr, module, &forward)};
}

} // namespace guardjit::python
