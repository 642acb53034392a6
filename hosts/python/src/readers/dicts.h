#pragma once

#include "base/versions.h"
#include "reader.h"

// Dicts and instance dicts, read through CPython's own layout. Overrides in subclasses are ignored,
// as Dynamo's guards ignore them.

namespace guardjit::python {

/// `dict.__getitem__(base, key)`
Step dict_item;
/// The key and the value at a position in insertion order.
Step dict_key_at, dict_value_at;
/// The dict behind `base.__dict__`, made if need be.
Step instance_dict;
/// `base.__dict__[key]` for a str key. Absent if there is no dict.
Step instance_item;

/// An inline form of dict_item() without a watcher, for lookups that are made on every call. It
/// returns null in place of kUnknown.
inline PyObject* hot_dict_item(PyObject* dict, Query& query) {
  const auto* fields = as<PyDictObject>(dict);
  if (PyDictKeysObject* keys = fields->ma_keys;
      DK_IS_UNICODE(keys) && !fields->ma_values && query.hint < std::size_t(keys->dk_nentries))
    if (const auto& entry = DK_UNICODE_ENTRIES(keys)[query.hint]; entry.me_key == query.key)
      return entry.me_value;
  return fields->ma_used == 0 ? nullptr : known<dict_item>(nullptr, dict, &query);
}

/// Returns -1 if the object is not a dict.
Py_ssize_t dict_size(Watcher* watcher, PyObject* dict);

extern const ir::HostFunction kDictItem, kDictLacks, kDictKeyAt, kDictValueAt, kInstanceDict,
    kDictSize;
/// The same as the first two, for what kInstanceDict has returned and a Query that knows its owner.
extern const ir::HostFunction kSharedItem, kSharedLacks;
/// The same as kDictLacks, for a Query that mostly meets one dict, which seldom changes.
extern const ir::HostFunction kStillLacks;
/// Takes a dict, a vector of plain keys and a position. Among kKeysPerCall keys from there, returns
/// the dict's first that differs, or null. An object of another size or kind is returned itself.
extern const ir::HostFunction kOtherKey;
/// Whether a fast path pays is judged by counting calls, so one call must not do much more than any
/// other.
inline constexpr std::size_t kKeysPerCall = 16;
/// Takes an object, a tuple of names and the SharedKeys that lack them, and says whether the
/// object's own dict has none of them. It does not create a dict for an object that has none.
extern const ir::HostFunction kLacksOwn;

} // namespace guardjit::python
