#include "graph_inputs.h"

#include "c10/tensor.h"
#include "readers/module_global.h"

namespace guardjit::python {
namespace {

/// Graphs find a stream in a table of weak references, by a number. The current one is the first.
void store_current_stream(PyObject* device) {
  static ModuleGlobal current_stream("torch._dynamo.utils", "get_current_stream"),
      table("torch._dynamo.graph_bytecode_inputs", "index_to_external_object_weakref");
  // A backward pass later in the call may still look it up.
  static PyObject* kept = nullptr;

  Ref stream = checked(call_object(Ref::share(current_stream.get()).get(), {&device, 1}));
  const Ref weak = checked(PyWeakref_NewRef(stream.get(), nullptr));
  PyObject* references = table.get();
  if (PyDict_Check(references)) {
    PyDict_Clear(references);
    if (PyDict_SetItem(references, checked(PyLong_FromLong(0)).get(), weak.get()) < 0)
      throw PythonError();
  } else if (PyList_SetSlice(references, 0, PY_SSIZE_T_MAX, nullptr) < 0 ||
             PyList_Append(references, weak.get()) < 0) {
    throw PythonError();
  }
  Py_XSETREF(kept, stream.release());
}

/// A Python function takes its own references to its arguments before anything else can run.
bool keeps_its_arguments(PyObject* callable) {
  return PyFunction_Check(PyMethod_Check(callable) ? PyMethod_GET_FUNCTION(callable) : callable);
}

} // namespace

GraphInputs::GraphInputs() : storage_(spare_ ? std::exchange(spare_, nullptr) : new Storage) {}

GraphInputs::~GraphInputs() {
  if (!storage_)
    return;
  if (storage_->are_kept)
    for (PyObject* input : std::span(storage_->inputs).first(storage_->count))
      Py_DECREF(input);
  storage_->converted.clear();
  storage_->are_boxed = storage_->are_kept = false;
  if (!spare_)
    spare_ = storage_.release();
}

PyObject** GraphInputs::room_for(const Route& route) {
  storage_->count = route.entry->output_count();
  if (storage_->inputs.size() < storage_->count)
    storage_->inputs.resize(storage_->count);
  return storage_->inputs.data();
}

void GraphInputs::replace(std::size_t index, Ref object) {
  PyObject* old = std::exchange(storage_->inputs[index], object.get());
  if (storage_->are_kept) {
    object.release();
    Py_DECREF(old);
  } else {
    storage_->converted.push_back(std::move(object));
  }
}

void GraphInputs::box_sizes(const Route& route) {
  if (std::exchange(storage_->are_boxed, true))
    return;
  for (const auto& [index, to_tensor, _] : route.conversions)
    if (!to_tensor)
      replace(index, checked(PyLong_FromSsize_t(Py_ssize_t(storage_->inputs[index]))));
}

void GraphInputs::keep(const Route& route) {
  box_sizes(route);
  if (!std::exchange(storage_->are_kept, true))
    for (PyObject* input : std::span(storage_->inputs).first(storage_->count))
      Py_INCREF(input);
}

void GraphInputs::convert_floats(Route& route) {
  static PyObject* const as_tensor = import_object("torch", "_as_tensor_fullprec");
  for (auto& [index, to_tensor, tensor] : route.conversions) {
    if (!to_tensor)
      continue;
    PyObject* number = storage_->inputs[index];
    if (tensor && refill_scalar(tensor.get(), number)) {
      replace(index, tensor);
      continue;
    }
    keep(route);
    Ref fresh = checked(call_object(as_tensor, {&number, 1}));
    // What is not a number may come back as it is, and is then the user's.
    tensor = PyFloat_CheckExact(number) ? fresh : Ref();
    replace(index, std::move(fresh));
  }
}

Ref GraphInputs::pass_to_graph(Route& route) {
  box_sizes(route);
  if (route.stream_device || !keeps_its_arguments(route.graph.get()))
    keep(route);
  if (route.stream_device)
    store_current_stream(route.stream_device.get());
  convert_floats(route);
  const std::span inputs(storage_->inputs.data(), storage_->count);
  if (route.launcher && may_skip_wrappers()) {
    ++direct_calls;
    return Ref::steal(without_throwing([&] { return route.launcher->run(inputs).release(); }));
  }
  wrapped_calls += route.is_aot_graph;
  return Ref::steal(call_object(route.graph.get(), inputs));
}

} // namespace guardjit::python
