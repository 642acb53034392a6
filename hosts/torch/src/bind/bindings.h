#pragma once

#include "call/call_table.h"

#include <nanobind/nanobind.h>

/// A Ref parameter takes any object, and is null for None.
template <>
struct nanobind::detail::type_caster<guardjit::python::Ref> {
  NB_TYPE_CASTER(guardjit::python::Ref, const_name("object"))

  bool from_python(handle object, std::uint8_t, cleanup_list*) noexcept {
    value = guardjit::python::Ref::share(object.is_none() ? nullptr : object.ptr());
    return true;
  }
};

namespace guardjit::python {

namespace nb = nanobind;

/// Python holds an entry through this. Dynamo's guard objects outlive their cache entry, so the
/// handle can be closed before it is destroyed.
struct EntryHandle {
  static constexpr const char* kGone = "this entry has left Dynamo's cache";

  explicit EntryHandle(std::shared_ptr<Entry> held) : entry(std::move(held)) {}
  EntryHandle(EntryHandle&&) = default;
  ~EntryHandle() { leave_table(); }

  std::shared_ptr<Entry> entry;
  /// These belong to the frame that was compiled. They need no reference, since Dynamo's cache
  /// entry dies with the code and holds the globals.
  const PyCodeObject* code = nullptr;
  PyObject* globals = nullptr;
  bool met_other_globals = false;
  /// The route waits here until Dynamo has cached the entry, and then joins the table.
  std::shared_ptr<Route> route;
  std::shared_ptr<CallTable> table;

  /// Returns a copy, since a guard may run code that drops the entry.
  std::shared_ptr<Entry> open() const { return entry ? entry : throw Error(kGone); }
  /// Runs no Python code.
  void close() {
    leave_table();
    free_later(std::exchange(entry, {}));
  }

private:
  void leave_table() const {
    if (table && entry)
      table->remove(entry.get());
  }
};

void bind_builder(nb::module_& module);
void bind_calls(nb::module_& module);
void bind_entry(nb::module_& module);
void bind_launchers(nb::module_& module);
void bind_report(nb::module_& module);
void bind_saving(nb::module_& module);
void bind_steps(nb::class_<Source>& source);

} // namespace guardjit::python
