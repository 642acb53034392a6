#include "watcher.h"

#include "base/versions.h"
#include "framework.h"

#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <unordered_map>

namespace guardjit::python {
namespace {

// A subscription's topic says which changes of a dict matter to it. It is the hash of a str key, or
// one of these two. No hash is -1. A key may hash to -2, which at worst trips a watch needlessly.
constexpr Py_hash_t kAnyChange = -1;
constexpr Py_hash_t kKeySet = -2;

struct Subscription {
  Py_hash_t topic;
  /// The key's value. Storing it again is no change. It may be dead, so only its address is used.
  PyObject* value;
  Watcher* watcher;
  ir::ValueId subject;
};

/// Sorted by topic.
using Subscriptions = boost::container::small_vector<Subscription, 2>;

/// The subscriptions to each dict. It is never destroyed, as dicts may die after static objects do.
auto& registry = *new std::unordered_map<PyObject*, Subscriptions>;

Py_hash_t topic_of(PyObject* key) {
  return key && PyUnicode_CheckExact(key) ? PyObject_Hash(key) : kAnyChange;
}

int on_dict_event(PyDict_WatchEvent event, PyObject* dict, PyObject* key, PyObject* value) {
  const auto found = registry.find(dict);
  if (found == registry.end())
    return 0;
  const auto trip = [](const Subscription& s) { s.watcher->trip(s.subject); };
  const auto about = [&](Py_hash_t topic) {
    return std::ranges::equal_range(found->second, topic, {}, &Subscription::topic);
  };

  // A key that is not a str may still equal any str, so it counts as a change to all keys. So does
  // an event on the whole dict, whose `key` is null or another dict.
  const Py_hash_t topic = topic_of(key);
  if (topic == kAnyChange) {
    std::ranges::for_each(found->second, trip);
  } else {
    std::ranges::for_each(about(kAnyChange), trip);
    if (event != PyDict_EVENT_MODIFIED)
      std::ranges::for_each(about(kKeySet), trip);
    for (const Subscription& subscription : about(topic))
      if (event != PyDict_EVENT_MODIFIED || subscription.value != value)
        trip(subscription);
  }
  if (event == PyDict_EVENT_DEALLOCATED)
    registry.erase(found);
  return 0;
}

/// The id of our dict watcher. It is negative if CPython has no slot left for one, or if this
/// version of CPython fails to report some changes.
int watcher_id() {
  static const int id = [] {
    const int added = can_watch_dicts() ? PyDict_AddWatcher(on_dict_event) : -1;
    PyErr_Clear();
    return added;
  }();
  return id;
}

} // namespace

Watcher::~Watcher() {
  std::ranges::sort(dicts_);
  dicts_.erase(std::unique(dicts_.begin(), dicts_.end()), dicts_.end());
  for (PyObject* dict : dicts_) {
    // A dict that is still in the registry is alive.
    const auto found = registry.find(dict);
    if (found == registry.end())
      continue;
    Subscriptions& list = found->second;
    const auto is_ours = [&](const Subscription& s) { return s.watcher == this; };
    list.erase(std::remove_if(list.begin(), list.end(), is_ours), list.end());
    if (list.empty()) {
      registry.erase(found);
      // At exit CPython drops its watchers first, and then refuses this.
      if (!is_finalizing())
        PyDict_Unwatch(watcher_id(), dict);
    }
  }
}

bool Watcher::covers(ir::Word base, std::int32_t offset, std::size_t) {
  auto* object = ir::from_word<PyObject*>(base);
  return offset == offsetof(PyObject, ob_type) && anchored_.contains(object) &&
         has_fixed_type(object);
}

bool Watcher::is_lasting(ir::Word address) const {
  auto* object = ir::from_word<PyObject*>(address);
  return !framework->is_transient(object) && !PyLong_CheckExact(object) &&
         !PyFloat_CheckExact(object);
}

void Watcher::watch_key(PyObject* dict, PyObject* key, PyObject* value) {
  subscribe(dict, topic_of(key), value);
  anchor(value);
}

void Watcher::watch_keys(PyObject* dict) { subscribe(dict, kKeySet, nullptr); }

void Watcher::anchor(const void* object) {
  // Without a dict watcher, an object could die without tripping the watch.
  if (watcher_id() >= 0)
    anchored_.insert(object);
}

void Watcher::keep(PyObject* object) {
  if (anchored_.insert(object).second)
    kept_.push_back(Ref::share(object));
}

bool Watcher::is_anchored(PyObject* object) const {
  return _Py_IsImmortal(object) || anchored_.contains(object);
}

bool Watcher::has_fixed_type(PyObject* object) const {
  return is_anchored(object) && PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_IMMUTABLETYPE) &&
         !PyModule_Check(object);
}

void Watcher::subscribe(PyObject* dict, Py_hash_t topic, PyObject* value) {
  if (watcher_id() < 0)
    return give_up();
  PyDict_Watch(watcher_id(), dict);
  Subscriptions& list = registry[dict];
  list.insert(std::ranges::upper_bound(list, topic, {}, &Subscription::topic),
              {topic, value, this, subject()});
  if (dicts_.empty() || dicts_.back() != dict)
    dicts_.push_back(dict);
  // CPython reports the dict's death too, so the dict is now anchored.
  anchor(dict);
}

} // namespace guardjit::python
