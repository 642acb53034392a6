#include "numbers.h"

#include "shortcuts.h"

namespace guardjit::python {
namespace {

/// Sets `overflow` if it does not fit.
std::int64_t read_int(Watcher* watcher, PyObject* object, int& overflow) {
  if (watcher)
    watcher->keep(object);
  const auto* number = as<PyLongObject>(object);
  return PyUnstable_Long_IsCompact(number) ? PyUnstable_Long_CompactValue(number)
                                           : PyLong_AsLongLongAndOverflow(object, &overflow);
}

std::int64_t int_value(Watcher* watcher, PyObject* object) {
  int overflow = 0;
  return read_int(watcher, object, overflow);
}

double float_value(Watcher* watcher, PyObject* object) {
  return fixed_field(watcher, object, as<PyFloatObject>(object)->ob_fval);
}

} // namespace

bool is_word(Watcher* watcher, PyObject* object) {
  int overflow = type_of(watcher, object) != &PyLong_Type;
  if (!overflow)
    read_int(watcher, object, overflow);
  return !overflow;
}

constexpr ir::HostFunction kIsWord = reader<is_word>("is_word", shortcuts::is_word);
constexpr ir::HostFunction kIntValue = reader<int_value>("int_value", shortcuts::int_value);
constexpr ir::HostFunction kFloatValue = reader<float_value>("float_value", shortcuts::float_value);

} // namespace guardjit::python
