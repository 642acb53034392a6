#pragma once

#include "bind/handles.h"
#include "call/call_table.h"

namespace guardjit::python {

/// Dynamo's guard objects outlive their cache entry, so the handle can be closed before it is
/// destroyed.
struct DynamoEntry : EntryHandle {
  explicit DynamoEntry(std::shared_ptr<Entry> held) : EntryHandle{std::move(held)} {}
  DynamoEntry(DynamoEntry&&) = default;
  ~DynamoEntry() { leave_table(); }

  /// These belong to the frame that was compiled. They need no reference, since Dynamo's cache
  /// entry dies with the code and holds the globals.
  const PyCodeObject* code = nullptr;
  PyObject* globals = nullptr;
  bool met_other_globals = false;
  /// The route waits here until Dynamo has cached the entry, and then joins the table.
  std::shared_ptr<Route> route;
  std::shared_ptr<CallTable> table;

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

void bind_calls(nb::module_& module);
void bind_dynamo_entry(nb::module_& module);
void bind_launchers(nb::module_& module);
void bind_saving(nb::module_& module);
void bind_torch_builder(nb::module_& module);

} // namespace guardjit::python
