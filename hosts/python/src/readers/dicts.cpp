#include "dicts.h"

#include "base/versions.h"
#include "equality.h"
#include "shortcuts.h"

#include <algorithm>
#include <bit>
#include <limits>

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

PyObject* value_of(PyDictKeysObject* keys, PyDictValues* split, Py_ssize_t index) {
  if (split)
    return has_room_for(split, index) ? static_cast<PyObject**>(split->values)[index] : nullptr;
  return DK_IS_UNICODE(keys) ? DK_UNICODE_ENTRIES(keys)[index].me_value
                             : DK_ENTRIES(keys)[index].me_value;
}

PyObject* value_in(PyDictKeysObject* keys, PyDictValues* split, Query* query) {
  const Py_ssize_t index = find(keys, query);
  if (index < 0)
    return index == kAbsent ? nullptr : kUnknown;
  return value_of(keys, split, index);
}

/// Whether the dict's entries are its items in order, with no gaps.
bool is_dense(const PyDictObject* dict) {
  return !dict->ma_values && dict->ma_used == dict->ma_keys->dk_nentries;
}

std::optional<std::uint64_t> version_of(PyObject* dict) {
  if (!kDictVersionOffset)
    return std::nullopt;
  return *reinterpret_cast<const std::uint64_t*>(as<char>(dict) + *kDictVersionOffset);
}

/// Deleted keys leave gaps among a dict's entries. The one at `index` has `position` keys before
/// it.
struct Walk {
  Py_ssize_t position = 0, index = 0;
};
constexpr Py_ssize_t kShortWalk = 16;

/// Knows whether a dict is the last one that it was shown, and still has the same keys.
class LastKeys {
public:
  bool exchange(PyObject* dict) {
    // A version needs no dict watcher, which CPython may refuse us.
    if (const std::optional<std::uint64_t> version = version_of(dict))
      return std::exchange(version_, version) == version;
    if (watcher_ && watcher_->is_intact() && watcher_->is_anchored(dict))
      return true;
    watcher_.emplace().watch_keys(dict);
    return false;
  }

private:
  std::optional<std::uint64_t> version_;
  std::optional<Watcher> watcher_;
};

/// Guards mostly come in order, so a walk goes on from where the last one stopped, as long as the
/// keys stay. Each magnitude has its own, so that small dicts inside a large one do not restart it.
[[gnu::noinline]] Walk& last_walk(PyObject* dict, Py_ssize_t position) {
  static auto& kept =
      *new std::vector<std::pair<LastKeys, Walk>>(std::numeric_limits<std::size_t>::digits);
  auto& [keys, walk] =
      kept[std::bit_width(std::size_t(as<PyDictObject>(dict)->ma_keys->dk_nentries))];
  if (!keys.exchange(dict) || walk.position > position)
    walk = {};
  return walk;
}

/// The key and value at a position, or nulls.
std::pair<PyObject*, PyObject*> entry_at(Watcher* watcher, PyObject* object, Py_ssize_t position) {
  std::pair<PyObject*, PyObject*> entry;
  if (dict_size(watcher, object) <= position || position < 0)
    return entry;
  const auto* dict = as<PyDictObject>(object);
  if (dict->ma_values || is_dense(dict)) {
    PyDict_Next(object, &position, &entry.first, &entry.second);
    return entry;
  }

  Walk fresh;
  Walk& walk = dict->ma_keys->dk_nentries > kShortWalk ? last_walk(object, position) : fresh;
  for (;; ++walk.index)
    if (PyObject* value = value_of(dict->ma_keys, nullptr, walk.index)) {
      if (walk.position == position)
        return {key_of(dict->ma_keys, walk.index), value};
      ++walk.position;
    }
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

Query::Query(PyObject* key)
    : key(key), hash(PyUnicode_CheckExact(key) || has_plain_hash(key) ? PyObject_Hash(key) : -1) {
  if (PyUnicode_CheckExact(key))
    return;
  if (PyLong_Check(key))
    position = PyLong_AsSsize_t(key);
  PyErr_Clear();
}

Query::Query(PyObject* key, PyTypeObject* owner) : Query(key) {
  shared = SharedKeys(owner);
  shared_index = shared.find(key);
  if (shared_index >= 0)
    shared.doubt_absence();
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

bool lacks_own(Watcher* watcher, PyObject* base, PyObject* names, const SharedKeys*) {
  // Most tensors have no dict, or an empty one.
  PyObject* const* pointer = dict_pointer(base, Py_TYPE(base));
  const bool is_direct = !watcher && pointer && !bare_values(base);
  if (is_direct && (!*pointer || !PyDict_GET_SIZE(*pointer)))
    return true;
  return std::ranges::all_of(tuple_items(names), [&](PyObject* name) {
    Query query(name);
    return is_direct ? !dict_item(nullptr, *pointer, &query)
                     : absent<instance_item>(watcher, base, &query);
  });
}

/// Decides for an empty dict, and for a small one in which the key's first slot is empty.
bool lacks_at_once(PyObject* base, Query* query) {
  if (PyDict_Check(base) && query->hash != -1) [[likely]] {
    if (PyDict_GET_SIZE(base) == 0)
      return true;
    const PyDictKeysObject* keys = as<PyDictObject>(base)->ma_keys;
    if (keys->dk_log2_index_bytes == keys->dk_log2_size &&
        slot_at(keys, std::size_t(query->hash) & (DK_SIZE(keys) - 1)) == DKIX_EMPTY)
      return true;
  }
  return in_general<absent<dict_item>>(base, query);
}

PyObject* other_key(Watcher* watcher, PyObject* base, const std::vector<PyObject*>* expected,
                    std::size_t first) {
  // Keys are immutable, so all that can change is which ones the dict has.
  if (dict_size(watcher, base) != std::ssize(*expected))
    return base;
  const auto* dict = as<PyDictObject>(base);
  for (std::size_t i = first; i < std::min(first + kKeysPerCall, expected->size()); ++i) {
    PyObject* key =
        is_dense(dict) ? key_of(dict->ma_keys, i) : entry_at(nullptr, base, Py_ssize_t(i)).first;
    if (key != (*expected)[i] && !equals(nullptr, key, (*expected)[i]))
      return key;
  }
  return nullptr;
}

bool lacks_and_notes(PyObject* base, Query* query) {
  const bool lacks = lacks_at_once(base, query);
  if (lacks && !as<PyDictObject>(base)->ma_values)
    if (const auto version = version_of(base))
      query->lacking_version = *version;
  return lacks;
}

} // namespace

using ir::HostFunction;
constexpr HostFunction kLacksOwn = reader<lacks_own>("lacks_own", shortcuts::lacks_own);
constexpr HostFunction kDictItem = reader<known<dict_item>>("dict_item", shortcuts::dict_item);
constexpr HostFunction kDictLacks =
    reader<absent<dict_item>, lacks_at_once>("dict_lacks", shortcuts::dict_lacks);
constexpr HostFunction kStillLacks =
    reader<absent<dict_item>, lacks_and_notes>("still_lacks", shortcuts::still_lacks);
constexpr HostFunction kSharedItem =
    reader<known<dict_item>>("shared_item", shortcuts::shared_item);
constexpr HostFunction kSharedLacks =
    reader<absent<dict_item>, lacks_at_once>("shared_lacks", shortcuts::shared_lacks);
constexpr HostFunction kDictKeyAt = reader<dict_key_at>("dict_key_at", shortcuts::dict_key_at);
constexpr HostFunction kDictValueAt =
    reader<dict_value_at>("dict_value_at", shortcuts::dict_value_at);
constexpr HostFunction kOtherKey = reader<other_key>("other_key");
constexpr HostFunction kInstanceDict =
    reader<instance_dict>("instance_dict", shortcuts::instance_dict);
constexpr HostFunction kDictSize = reader<dict_size>("dict_size", shortcuts::dict_size);

} // namespace guardjit::python
