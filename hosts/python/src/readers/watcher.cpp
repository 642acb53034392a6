#include "watcher.h"

#include "arrays/layout.h"
#include "base/versions.h"
#include "framework.h"

#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <span>
#include <unordered_map>

namespace guardjit::python {
namespace {

// A subscription's topic says which changes of a dict matter to it. It is the hash of a key, or one
// of these two. No hash is -1. A key may hash to -2, which at worst trips a watch needlessly.
constexpr Py_hash_t kAnyChange = -1;
constexpr Py_hash_t kKeySet = -2;

/// A store can only affect a key with the same hash. But the hash of a key of any other type than
/// these may take Python code to compute, so such a key is taken to match all others.
Py_hash_t topic_of(PyObject* key) {
  const bool is_simple = key && (PyUnicode_CheckExact(key) || PyLong_CheckExact(key));
  return is_simple ? PyObject_Hash(key) : kAnyChange;
}

struct Subscription {
  Py_hash_t topic;
  /// The key's value. Storing it again is no change. It may be dead, so only its address is used.
  PyObject* value;
  Watcher* watcher;
  ir::ValueId subject;
};

/// The subscriptions to one dict.
class Subscribers {
public:
  bool is_empty() const { return list_.empty(); }

  void add(const Subscription& subscription) { list_.push_back(subscription); }

  template <class Predicate>
  void remove_if(Predicate predicate) {
    sorted_ -= std::count_if(list_.begin(), list_.begin() + sorted_, predicate);
    list_.erase(std::remove_if(list_.begin(), list_.end(), predicate), list_.end());
  }

  void tell_of_death() const {
    for (const Subscription& subscription : list_)
      subscription.watcher->trip_by_death(subscription.subject);
  }

  /// An event on the whole dict has null or another dict as its `key`.
  void tell_of_write(PyDict_WatchEvent event, PyObject* key, PyObject* value) {
    const auto trip = [&](const Subscription& subscription) {
      subscription.watcher->trip(subscription.subject);
      ++trips_;
    };
    if (const Py_hash_t topic = topic_of(key); topic == kAnyChange) {
      std::ranges::for_each(list_, trip);
    } else {
      std::ranges::for_each(about(kAnyChange), trip);
      if (event != PyDict_EVENT_MODIFIED)
        std::ranges::for_each(about(kKeySet), trip);
      for (const Subscription& subscription : about(topic))
        if (event != PyDict_EVENT_MODIFIED || subscription.value != value)
          trip(subscription);
    }
    // A tripped watch stays subscribed for a while, to learn what else changes. But code that goes
    // on writing to the dict must not pay for that until the next check, which may never come.
    constexpr std::size_t kMaxTrips = 64;
    if (trips_ > kMaxTrips) {
      trips_ = 0;
      remove_if([](const Subscription& s) { return !s.watcher->is_intact(); });
    }
  }

private:
  /// Sorting waits until here, as inserting in order would take quadratic time for a large dict.
  std::span<const Subscription> about(Py_hash_t topic) {
    if (sorted_ != std::ssize(list_)) {
      std::ranges::sort(list_.begin() + sorted_, list_.end(), {}, &Subscription::topic);
      std::ranges::inplace_merge(list_, list_.begin() + sorted_, {}, &Subscription::topic);
      sorted_ = std::ssize(list_);
    }
    const auto found = std::ranges::equal_range(std::span(list_.data(), list_.size()), topic, {},
                                                &Subscription::topic);
    return {found.begin(), found.end()};
  }

  boost::container::small_vector<Subscription, 2> list_;
  /// This many at the front of the list are sorted by topic.
  std::ptrdiff_t sorted_ = 0;
  std::size_t trips_ = 0;
};

/// The dicts that are being watched. It is never destroyed, as dicts may die after static objects.
auto& registry = *new std::unordered_map<PyObject*, Subscribers>;

int watcher_id();

/// Stops watching a live dict once nobody subscribes to it, so that its writers pay nothing.
void forget_if_unused(decltype(registry.begin()) found) {
  if (!found->second.is_empty())
    return;
  // At exit CPython drops its watchers first, and then refuses this.
  if (!is_finalizing())
    PyDict_Unwatch(watcher_id(), found->first);
  registry.erase(found);
}

int on_dict_event(PyDict_WatchEvent event, PyObject* dict, PyObject* key, PyObject* value) {
  const auto found = registry.find(dict);
  if (found == registry.end())
    return 0;
  if (event == PyDict_EVENT_DEALLOCATED) {
    found->second.tell_of_death();
    registry.erase(found);
  } else {
    found->second.tell_of_write(event, key, value);
    forget_if_unused(found);
  }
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
  for (PyObject* dict : dicts_) {
    // A dict that is still in the registry is alive.
    const auto found = registry.find(dict);
    if (found == registry.end())
      continue;
    found->second.remove_if([&](const Subscription& s) { return s.watcher == this; });
    forget_if_unused(found);
  }
}

void Watcher::trip_by_death(ir::ValueId subject) {
  trip(subject, Cause::Death);
  if (on_death_ && !is_finalizing())
    std::exchange(on_death_, nullptr)();
}

bool Watcher::covers(ir::Word base, std::int32_t offset, std::size_t) {
  auto* object = ir::from_word<PyObject*>(base);
  return offset == offsetof(PyObject, ob_type) && anchored_.find(object) && has_fixed_type(object);
}

bool Watcher::is_lasting(ir::Word address) const {
  auto* object = ir::from_word<PyObject*>(address);
  return !framework->is_transient(object) && !is_numpy_array(object) &&
         !PyMemoryView_Check(object) && !PyLong_CheckExact(object) && !PyFloat_CheckExact(object);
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
  return _Py_IsImmortal(object) || anchored_.find(object);
}

bool Watcher::has_fixed_type(PyObject* object) const {
  return is_anchored(object) && PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_IMMUTABLETYPE) &&
         !PyModule_Check(object);
}

void Watcher::subscribe(PyObject* dict, Py_hash_t topic, PyObject* value) {
  if (watcher_id() < 0)
    return give_up();
  PyDict_Watch(watcher_id(), dict);
  // CPython reports the dict's death too, so this also anchors it.
  if (bool& is_listed = anchored_[dict]; !is_listed) {
    dicts_.push_back(dict);
    is_listed = true;
  }
  registry[dict].add({topic, value, this, subject()});
}

} // namespace guardjit::python
