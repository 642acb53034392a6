#include "bindings.h"

#include "launch/launcher.h"
#include "launch/training.h"
#include "lowering/lowering.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

namespace guardjit::python {
namespace {

using namespace nb::literals;
using Positions = std::vector<std::size_t>;
using Sizes = std::vector<std::int64_t>;

// Autograd calls these two for each pass, so they are bare C functions.

PyObject* forward(PyObject* self, PyObject* const* arguments, Py_ssize_t count) {
  return without_throwing([&] {
    if (count < 1)
      throw Error("forward() takes a node and the graph's inputs");
    return nb::inst_ptr<Training>(self)
        ->forward(arguments[0], {arguments + 1, std::size_t(count - 1)})
        .release();
  });
}

PyObject* backward(PyObject* self, PyObject* const* arguments, Py_ssize_t count) {
  return without_throwing([&] {
    if (count != 2)
      throw Error("backward() takes a node and a list of gradients");
    return nb::inst_ptr<Training>(self)->backward(arguments[0], arguments[1]).release();
  });
}

template <auto function>
nb::object c_function(nb::handle_t<Training> self) {
  static PyMethodDef method{"run", _PyCFunction_CAST(function), METH_FASTCALL, nullptr};
  return nb::steal(PyCFunction_New(&method, self.ptr()));
}

/// The stride of a dimension of size one leads to no other element, and is given as zero.
std::optional<std::pair<Sizes, Sizes>> fixed_layout(const TensorMatch& match) {
  std::pair<Sizes, Sizes> layout;
  for (std::size_t i = 0; i < match.sizes.size(); ++i) {
    const auto size = match.sizes[i], stride = size == 1 ? 0 : match.strides[i];
    if (!size || !stride)
      return std::nullopt;
    layout.first.push_back(*size);
    layout.second.push_back(*stride);
  }
  return layout;
}

/// For each input of an entry's graph, its sizes and strides if the guards fix them all.
std::vector<std::optional<std::pair<Sizes, Sizes>>> input_layouts(const DynamoEntry& handle) {
  const auto entry = handle.open();
  std::unordered_map<Source, std::pair<Sizes, Sizes>> layouts;
  for (const Guard& guard : *entry->program().guards)
    if (const auto* match = std::get_if<TensorMatch>(&guard.predicate()))
      if (auto layout = fixed_layout(*match))
        layouts.emplace(guard.source(), std::move(*layout));

  std::vector<std::optional<std::pair<Sizes, Sizes>>> inputs(entry->output_count());
  for (const Guard& guard : *entry->program().guards) {
    const auto* check = std::get_if<HostCheck>(&guard.predicate());
    if (check && check->name == checks::kOutput && layouts.contains(guard.source()))
      inputs[*check->argument.get_if<std::int64_t>()] = layouts[guard.source()];
  }
  return inputs;
}

void bind_launcher(nb::module_& module) {
  nb::class_<DynamicDims>(module, "DynamicDims").def(nb::init<std::size_t, Ref>());
  nb::class_<Launcher::Update>(module, "Update").def(nb::init<std::size_t, bool>());
  nb::class_<Launcher::View>(module, "View")
      .def(nb::init<std::size_t, std::size_t, bool, bool, Ref, bool, Ref>(), "output"_a, "base"_a,
           "is_of_input"_a, "requires_grad"_a = false, "operations"_a = nb::none(),
           "only_strides"_a = false, "by_stock"_a = nb::none());
  nb::class_<Launcher>(module, "Launcher")
      .def(nb::init<Ref, Ref, bool, bool, std::size_t, std::size_t, Positions, Positions,
                    std::vector<Launcher::Update>, std::vector<Launcher::View>,
                    std::vector<DynamicDims>, std::optional<bool>>(),
           "function"_a, "held_inputs"_a.none(), "is_training"_a, "without_autocast"_a,
           "output_count"_a, "intermediate_count"_a, "written"_a, "detached_inputs"_a, "updates"_a,
           "views"_a, "dynamic_outputs"_a, "final_grad_mode"_a.none());
}

void bind_training(nb::module_& module) {
  nb::class_<Training::Tangent>(module, "Tangent")
      .def(nb::init<std::size_t, Ref, Ref, Sizes, Sizes>(), "output"_a, "layout"_a,
           "memory_format"_a.none(), "sizes"_a, "strides"_a);
  nb::class_<Training>(module, "Training")
      .def(nb::init<Ref, bool, std::size_t, std::size_t, std::size_t, Positions, Positions,
                    Positions, std::vector<bool>, std::vector<DynamicDims>,
                    std::vector<Training::Tangent>, bool, Ref>(),
           "forward_code"_a, "without_autocast"_a, "result_count"_a, "unchecked_count"_a,
           "size_count"_a, "hidden"_a, "unsafe_views"_a, "undifferentiable"_a, "saves_input"_a,
           "dynamic_saved"_a, "tangents"_a, "is_nondeterministic"_a, "find_backward"_a)
      .def_prop_ro("forward", c_function<forward>)
      .def_prop_ro("backward", [](nb::handle_t<Training> self) {
        // Unlike a C function, this is bound to the node that it is looked up on.
        return nb::steal(PyInstanceMethod_New(c_function<backward>(self).ptr()));
      });
}

} // namespace

void bind_launchers(nb::module_& module) {
  module.def("input_layouts", input_layouts);
  module.def("expect_inductor", expect_inductor);
  bind_launcher(module);
  bind_training(module);
}

} // namespace guardjit::python
