#include "dicts.h"

#include "base/versions.h"
#include "equality.h"

namespace guardjit::python {
namespace {

constexpr Py_ssize_t kAbsent = DKIX_EMPTY;
constexpr Py_ssize_t kUndecided = DKIX_ERROR;

Py_ssize_t slot_at(const PyDictKeysObject* keys, std::size_t slot) {
  const void* slots = keys->dk_indices;
  switch (keys->dk_log2_index_bytes - keys->dk_log2_size) {
  case 0:
    return static_cast<const std::int8_t*>(slots)[slot];
  case 1:
    return static_cast<const std::int16_t*>(slots)[slot];
  case 2:
    return static_cast<const std::int32_t*>(slots)[slot];
  default:
    return static_cast<const std::int64_t*>(slots)[slot];
  }
}

PyObject* key_of(PyDictKeysObject* keys, std::size_t index) {
  return DK_IS_UNICODE(keys) ? DK_UNICODE_ENTRIES(keys)[index].me_key
                             : DK_ENTRIES(keys)[index].me_key;
}

Py_hash_t hash_of(PyDictKeysObject* keys, std::size_t index) {
  return DK_IS_UNICODE(keys) ? as<PyASCIIObject>(key_of(keys, index))->hash
                             : DK_ENTRIES(keys)[index].me_hash;
}

/// Follows the probe sequence of CPython's table, but stops where it would call `__eq__`.
Py_ssize_t probe(PyDictKeysObject* keys, Query* query) {
  if (query->hash == -1)
    return kUndecided;
  const std::size_t mask = std::size_t(DK_SIZE(keys)) - 1;
  auto noise = std::size_t(query->hash);
  for (std::size_t slot = noise & mask;; slot = (slot * 5 + (noise >>= 5) + 1) & mask) {
    const Py_ssize_t index = slot_at(keys, slot);
    if (index == DKIX_EMPTY)
      return kAbsent;
    if (index == DKIX_DUMMY)
      continue;
    PyObject* key = key_of(keys, index);
    if (key != query->key && hash_of(keys, index) != query->hash)
      continue;
    // Keys that hash alike but differ in type may still be equal, as 1 and 1.0 are.
    if (key != query->key && !equals(nullptr, key, query->key))
      return kUndecided;
    query->hint = index;
    return index;
  }
}

Py_ssize_t find(PyDictKeysObject* keys, Query* query) {
  if (query->hint < std::size_t(keys->dk_nentries) && key_of(keys, query->hint) == query->key)
    return Py_ssize_t(query->hint);
  return probe(keys, query);
}

PyObject* value_in(PyDictKeysObject* keys, PyDictValues* split, Query* query) {
  const Py_ssize_t index = find(keys, query);
  if (index < 0)
    return index == kAbsent ? nullptr : kUnknown;
  if (split)
    return has_room_for(split, index) ? static_cast<PyObject**>(split->values)[index] : nullptr;
  return DK_IS_UNICODE(keys) ? DK_UNICODE_ENTRIES(keys)[index].me_value
                             : DK_ENTRIES(keys)[index].me_value;
}

/// The key and value at a position, or nulls.
std::pair<PyObject*, PyObject*> entry_at(Watcher* watcher, PyObject* object, Py_ssize_t position) {
  std::pair<PyObject*, PyObject*> entry;
  if (dict_size(watcher, object) <= position)
    return entry;
  const auto* dict = as<PyDictObject>(object);
  if (dict->ma_values || dict->ma_used == dict->ma_keys->dk_nentries) {
    PyDict_Next(object, &position, &entry.first, &entry.second);
    return entry;
  }

  // Deleted keys leave gaps. Guards mostly come in order, so go on from where the last one stopped.
  static struct {
    PyObject* dict;
    std::uint64_t version;
    Py_ssize_t position, cursor;
  } last;
  // Each change to any dict gives it a version that no dict has had before.
  _Py_COMP_DIAG_PUSH _Py_COMP_DIAG_IGNORE_DEPR_DECLS;
  const std::uint64_t version = dict->ma_version_tag;
  _Py_COMP_DIAG_POP;
  if (last.dict != object || last.version != version || last.position > position)
    last = {object, version, 0, 0};
  for (; last.position < position; ++last.position)
    PyDict_Next(object, &last.cursor, nullptr, nullptr);
  Py_ssize_t cursor = last.cursor;
  PyDict_Next(object, &cursor, &entry.first, &entry.second);
  return entry;
}

/// Where an object keeps the pointer to its dict, if it can have one.
PyObject* const* dict_pointer(PyObject* object, const PyTypeObject* type) {
  if (type->tp_flags & Py_TPFLAGS_MANAGED_DICT)
    return managed_dict(object);
  if (type->tp_dictoffset > 0)
    return reinterpret_cast<PyObject* const*>(as<char>(object) + type->tp_dictoffset);
  return type->tp_dictoffset ? _PyObject_GetDictPtr(object) : nullptr;
}

} // namespace

Query::Query(PyObject* key) : key(key), hash(has_plain_hash(key) ? PyObject_Hash(key) : -1) {
  if (PyLong_Check(key))
    position = PyLong_AsSsize_t(key);
  PyErr_Clear();
}

PyObject* dict_item(Watcher* watcher, PyObject* base, Query* query) {
  if (!PyDict_Check(base))
    return kUnknown;
  PyObject* value =
      value_in(as<PyDictObject>(base)->ma_keys, as<PyDictObject>(base)->ma_values, query);
  if (watcher)
    watcher->watch_key(base, query->key, value);
  return value;
}

Py_ssize_t dict_size(Watcher* watcher, PyObject* dict) {
  if (!PyDict_Check(dict)) {
    type_of(watcher, dict);
    return -1;
  }
  if (watcher)
    watcher->watch_keys(dict);
  return PyDict_GET_SIZE(dict);
}

PyObject* dict_key_at(Watcher* watcher, PyObject* base, Query* query) {
  PyObject* key = entry_at(watcher, base, query->position).first;
  if (watcher)
    watcher->anchor(key);
  return key;
}

PyObject* dict_value_at(Watcher* watcher, PyObject* base, Query* query) {
  const auto [key, value] = entry_at(watcher, base, query->position);
  if (watcher)
    watcher->watch_key(base, key, value);
  return value;
}

PyObject* instance_dict(Watcher* watcher, PyObject* base, Query*) {
  PyObject* const* pointer = dict_pointer(base, type_of(watcher, base));
  if (!pointer)
    return nullptr;
  if ((!*pointer || bare_values(base)) && !Ref::steal(PyObject_GenericGetDict(base, nullptr))) {
    PyErr_Clear();
    if (watcher)
      watcher->give_up();
    return nullptr;
  }
  // Modules and classes keep one dict for life.
  const bool is_fixed = watcher && (PyModule_Check(base) || PyType_Check(base));
  return is_fixed ? fixed_field(watcher, base, *pointer) : mutable_field(watcher, base, *pointer);
}

PyObject* instance_item(Watcher* watcher, PyObject* base, Query* query) {
  PyTypeObject* type = type_of(watcher, base);
  PyObject* const* pointer = dict_pointer(base, type);
  if (!pointer)
    return nullptr;
  PyDictValues* bare = bare_values(base);
  if (!*pointer && !bare)
    return mutable_field(watcher, base, *pointer);
  // CPython may keep an instance's attributes in a bare array, without a dict. It reports no stores
  // to such an array, so a watcher goes on to have the dict made.
  if (bare && !watcher)
    return value_in(reinterpret_cast<PyHeapTypeObject*>(type)->ht_cached_keys, bare, query);
  PyObject* dict = instance_dict(watcher, base, query);
  return dict ? dict_item(watcher, dict, query) : kUnknown;
}

namespace {

bool lacks_own(Watcher* watcher, PyObject* base, PyObject* names) {
  // Most tensors have no dict, or an empty one.
  PyObject* const* pointer = dict_pointer(base, Py_TYPE(base));
  if (!watcher && pointer && !bare_values(base) && (!*pointer || !PyDict_GET_SIZE(*pointer)))
    return true;
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(names); ++i)
    if (Query query(PyTuple_GET_ITEM(names, i)); !absent<instance_item>(watcher, base, &query))
      return false;
  return true;
}

} // namespace

constexpr ir::HostFunction kLacksOwn = reader<lacks_own>("lacks_own");
constexpr ir::HostFunction kDictItem = reader<known<dict_item>>("dict_item");
constexpr ir::HostFunction kDictLacks = reader<absent<dict_item>>("dict_lacks");
constexpr ir::HostFunction kDictKeyAt = reader<dict_key_at>("dict_key_at");
constexpr ir::HostFunction kDictValueAt = reader<dict_value_at>("dict_value_at");
constexpr ir::HostFunction kInstanceDict = reader<instance_dict>("instance_dict");
constexpr ir::HostFunction kDictSize = reader<dict_size>("dict_size");

} // namespace guardjit::python
