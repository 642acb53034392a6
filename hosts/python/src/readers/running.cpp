#include "running.h"

#include "attributes.h"
#include "base/interruptions.h"
#include "base/versions.h"
#include "framework.h"

#include <vector>

namespace guardjit::python {
namespace {

thread_local std::vector<PyObject*> held;
thread_local bool is_muting = true;

class Muted {
public:
  Muted() = default;
  Muted(const Muted&) = delete;
  ~Muted() {
    if (muter_)
      muter_->unmute(before_);
  }

private:
  const Framework* muter_ = is_muting ? framework : nullptr;
  int before_ = muter_ ? muter_->mute() : 0;
};

/// Takes a new reference, or null with an exception set.
PyObject* hold_result(PyObject* result) {
  if (result)
    held.push_back(result);
  else
    clear_error();
  return result;
}

PyObject* hold(Watcher* watcher, PyObject* object) {
  return watcher ? object : hold_result(Py_NewRef(object));
}

/// The code that runs may drop the last other reference to `base`.
template <class Call>
auto run(PyObject* base, Call call) {
  const Ref alive = Ref::share(base);
  const Muted muted;
  const auto result = run_python(call);
  clear_error();
  return result;
}

template <PyObject* (*get)(PyObject*, PyObject*)>
PyObject* run_step(PyObject* base, Query* query) {
  return run(base, [&] { return hold_result(get(base, query->key)); });
}

PyObject* get_dict_item(PyObject* dict, PyObject* key) {
  return PyDict_Check(dict) ? Py_XNewRef(PyDict_GetItemWithError(dict, key)) : nullptr;
}

bool run_lacks_attribute(PyObject* base, Query* query) {
  return run(base, [&] { return has_attribute(base, query->key) == 0; });
}

bool run_dict_lacks(PyObject* base, Query* query) {
  return run(base, [&] { return PyDict_Check(base) && PyDict_Contains(base, query->key) == 0; });
}

PyObject* apply(PyObject* base, PyObject* callable) { return PyObject_CallOneArg(callable, base); }

Py_ssize_t run_length(PyObject* object) {
  return run(object, [&] { return PySequence_Size(object); });
}

bool run_equals(PyObject* value, PyObject* expected) {
  return Py_TYPE(value) == Py_TYPE(expected) &&
         run(value, [&] { return PyObject_RichCompareBool(value, expected, Py_EQ) == 1; });
}

/// Python's comparison takes an object as equal to itself, without asking it.
bool is_same(Watcher* watcher, PyObject* value, PyObject* expected) {
  if (value != expected && watcher)
    watcher->give_up();
  return value == expected;
}

bool run_unmuted_check(PyObject* callable, PyObject** arguments, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i)
    hold(nullptr, arguments[i]);
  const Ref result = Ref::steal(call_object(callable, {arguments, count}));
  const bool passed = result && PyObject_IsTrue(result.get()) == 1;
  clear_error();
  return passed;
}

bool run_check(PyObject* callable, PyObject** arguments, std::size_t count) {
  const Muted muted;
  return run_unmuted_check(callable, arguments, count);
}

template <auto function>
constexpr ir::HostFunction running(std::string_view name) {
  return ir::host_function<function>(name, ir::Effect::Runs);
}

/// Declares a call that a fast path can leave out, if `read` finds that the code only reads.
template <auto function, auto read>
constexpr ir::HostFunction running(std::string_view name) {
  ir::HostFunction declared = running<function>(name);
  declared.observe = reader<read>(name).observe;
  return declared;
}

} // namespace

Holds::Holds(bool mutes) : mark_(held.size()), was_muting_(std::exchange(is_muting, mutes)) {}

Holds::~Holds() {
  is_muting = was_muting_;
  // One at a time: a destructor may start another check.
  while (held.size() > mark_) {
    const Ref last = Ref::steal(held.back());
    held.pop_back();
  }
}

std::optional<ir::Word> run_without_user_code(const ir::HostFunction& function,
                                              std::array<ir::Word, 3> arguments) {
  if (&function == &kRunItem || &function == &kRunLength)
    return std::nullopt;
  if (!function.observe || &function == &kRunEquals)
    return function.entry(arguments[0], arguments[1], arguments[2]);
  Watcher watcher;
  PyObject* found = (&function == &kRunGenericAttribute ? generic_attribute : attribute)(
      &watcher, ir::from_word<PyObject*>(arguments[0]), ir::from_word<Query*>(arguments[1]));
  if (found == kUnknown)
    return std::nullopt;
  return &function == &kRunLacksAttribute ? !found : ir::to_word(hold_result(Py_XNewRef(found)));
}

using ir::HostFunction;
constexpr HostFunction kRunAttribute =
    running<run_step<PyObject_GetAttr>, known<attribute>>("run_attribute");
constexpr HostFunction kRunLacksAttribute =
    running<run_lacks_attribute, absent<attribute>>("run_lacks_attribute");
constexpr HostFunction kRunGenericAttribute =
    running<run_step<PyObject_GenericGetAttr>, known<generic_attribute>>("run_generic_attribute");
constexpr HostFunction kRunItem = running<run_step<PyObject_GetItem>>("run_item");
constexpr HostFunction kRunDictItem = running<run_step<get_dict_item>>("run_dict_item");
constexpr HostFunction kRunDictLacks = running<run_dict_lacks>("run_dict_lacks");
constexpr HostFunction kRunApply = running<run_step<apply>>("run_apply");
constexpr HostFunction kRunLength = running<run_length>("run_length");
constexpr HostFunction kRunEquals = running<run_equals, is_same>("run_equals");
constexpr HostFunction kRunCheck = running<run_check>("run_check");
constexpr HostFunction kRunUnmutedCheck = running<run_unmuted_check>("run_unmuted_check");

constexpr HostFunction kHold = [] {
  HostFunction declared = reader<hold>("hold");
  declared.signature.result = ir::Type::Held;
  return declared;
}();

} // namespace guardjit::python
