#pragma once

#include "lowering/entry.h"

#include <nanobind/nanobind.h>

// What `guardjit._core` shares with a framework's extension. Each has its own copy of this code, so
// it must have no state.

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

/// Python holds an entry through this. It is null once the entry has left its cache.
struct EntryHandle {
  static constexpr const char* kGone = "this entry has left its cache";

  std::shared_ptr<Entry> entry;

  /// Returns a copy, since a guard may run code that drops the entry.
  std::shared_ptr<Entry> open() const { return entry ? entry : throw Error(kGone); }
};

inline std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
inline nb::bytes bytes_of(std::string_view text) { return nb::bytes(text.data(), text.size()); }

} // namespace guardjit::python
