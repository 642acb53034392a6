#include "kernel_table.h"

#include "frames/running_frames.h"
#include "readers/running.h"

#include <guardjit/ranked_table.h>

#include <algorithm>

namespace guardjit::python {
namespace {

struct Row {
  std::shared_ptr<Entry> entry;
  Ref kernel;
  std::vector<ir::SwitchPoint> switch_points = find_switch_points(program());
  std::size_t rank = 0;

  const ir::Program& program() const { return entry->program(); }
};

struct Kernels {
  /// Its body is empty. It binds the arguments, and raises for those that do not fit.
  Ref signature;
  /// The names of the keyword-only parameters, or null if there are none.
  Ref keywords;
  std::vector<std::shared_ptr<Row>> rows;
  /// Null until a call needs it.
  std::shared_ptr<const RankedTable<Row>> ranked;

  const std::shared_ptr<const RankedTable<Row>>& choice() {
    if (!ranked) [[unlikely]]
      ranked = std::make_shared<RankedTable<Row>>(rows, roots::kOutput);
    return ranked;
  }

  /// Null on a miss.
  Ref find(CallFrame& frame) {
    // A guard may run code that adds or removes entries.
    const std::shared_ptr<const RankedTable<Row>> table = choice();
    for (const std::uint32_t position : table->candidates(frame.roots())) {
      const Row& row = *table->ranked()[position];
      Entry& entry = *row.entry;
      std::optional<Holds> holds;
      if (entry.takes_holds())
        holds.emplace(entry.notes().are_guards_hidden);
      if (entry.check(frame.roots()) && !entry.has_expired()) {
        entry.count_hit();
        return row.kernel;
      }
    }
    return {};
  }
};

struct KernelTable {
  PyObject head;
  vectorcallfunc call;
  Kernels* kernels;
};

Kernels& kernels_of(PyObject* table) {
  if (!PyObject_TypeCheck(table, kernel_table_type()) || !as<KernelTable>(table)->kernels)
    throw Error("this is no CodeCache, or its __init__ has not run");
  return *as<KernelTable>(table)->kernels;
}

PyObject* call_kernel(PyObject* self, PyObject* const* args, std::size_t count, PyObject* names) {
  return without_throwing([&] {
    Kernels* known = as<KernelTable>(self)->kernels;
    Kernels& kernels = known ? *known : kernels_of(self);
    PyObject* signature = kernels.signature.get();
    CallFrame frame(signature, PyFunction_GET_CODE(signature));
    if (!frame.bind(nullptr, {{args, std::size_t(PyVectorcall_NARGS(count))}, names})) {
      if (!PyErr_Occurred() && Ref::steal(PyObject_Vectorcall(signature, args, count, names)))
        PyErr_SetString(PyExc_TypeError, "keywords must be plain strings");
      throw PythonError();
    }
    Ref kernel = kernels.find(frame);
    if (!kernel) [[unlikely]] {
      static PyObject* const miss = intern("_miss");
      PyObject* variables = frame.locals();
      kernel =
          checked(run_python([&] { return PyObject_CallMethodOneArg(self, miss, variables); }));
    }
    frame.end_checks();
    check_stack();
    return frame.pass_to(kernel.get(), kernels.keywords.get());
  });
}

PyObject* make(PyTypeObject* type, PyObject*, PyObject*) {
  PyObject* self = type->tp_alloc(type, 0);
  if (self)
    as<KernelTable>(self)->call = call_kernel;
  return self;
}

int initialize(PyObject* self, PyObject* args, PyObject*) {
  PyObject* signature = nullptr;
  if (!PyArg_ParseTuple(args, "O!", &PyFunction_Type, &signature))
    return -1;
  // A call in progress may be using the first signature.
  if (as<KernelTable>(self)->kernels) {
    PyErr_SetString(PyExc_RuntimeError, "a CodeCache is initialised only once");
    return -1;
  }
  const auto* code = as<PyCodeObject>(PyFunction_GET_CODE(signature));
  Ref keywords = Ref::steal(PyTuple_GetSlice(code->co_localsplusnames, code->co_argcount,
                                             code->co_argcount + code->co_kwonlyargcount));
  if (!keywords)
    return -1;
  as<KernelTable>(self)->kernels =
      new Kernels{Ref::share(signature), code->co_kwonlyargcount ? keywords : Ref(), {}, {}};
  return 0;
}

int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  if (const Kernels* kernels = as<KernelTable>(self)->kernels) {
    Py_VISIT(kernels->signature.get());
    for (const auto& row : kernels->rows)
      Py_VISIT(row->kernel.get());
  }
  return 0;
}

int clear(PyObject* self) {
  delete std::exchange(as<KernelTable>(self)->kernels, nullptr);
  return 0;
}

void destroy(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  clear(self);
  type->tp_free(self);
  Py_DECREF(type);
}

template <class Function>
PyType_Slot slot(int id, Function* function) {
  return {id, reinterpret_cast<void*>(function)};
}

} // namespace

PyTypeObject* kernel_table_type() {
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", Py_T_PYSSIZET, offsetof(KernelTable, call), Py_READONLY, nullptr},
      {}};
  static PyType_Slot slots[] = {slot(Py_tp_new, make),
                                slot(Py_tp_init, initialize),
                                slot(Py_tp_call, PyVectorcall_Call),
                                slot(Py_tp_traverse, traverse),
                                slot(Py_tp_clear, clear),
                                slot(Py_tp_dealloc, destroy),
                                {Py_tp_members, members},
                                {}};
  static PyType_Spec spec = {"guardjit._core.KernelTable", sizeof(KernelTable), 0,
                             Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL,
                             slots};
  static PyObject* const type = checked(PyType_FromSpec(&spec)).release();
  return as<PyTypeObject>(type);
}

void add_kernel(PyObject* table, std::shared_ptr<Entry> entry, Ref kernel) {
  Kernels& kernels = kernels_of(table);
  auto row = std::make_shared<Row>(Row{std::move(entry), std::move(kernel)});
  kernels.rows.push_back(std::move(row));
  std::exchange(kernels.ranked, {}).reset();
}

void remove_kernel(PyObject* table, const Entry* entry) {
  Kernels& kernels = kernels_of(table);
  const auto found =
      std::ranges::find(kernels.rows, entry, [](const auto& row) { return row->entry.get(); });
  if (found == kernels.rows.end())
    return;
  // Freeing the kernel may run code that calls this cache, so the table is put in order first.
  const std::shared_ptr<Row> removed = std::move(*found);
  kernels.rows.erase(found);
  std::exchange(kernels.ranked, {}).reset();
}

bool is_choice_native(PyObject* table) { return kernels_of(table).choice()->is_native(); }

} // namespace guardjit::python
