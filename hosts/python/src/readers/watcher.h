#pragma once

#include "base/python.h"

#include <guardjit/ir/flat_map.h>
#include <guardjit/ir/watch.h>

#include <vector>

namespace guardjit::python {

/// Watches dicts by key, through CPython's dict watcher. That covers instance attributes, globals
/// and, through their dicts, classes. Everything else that can change is polled.
///
/// An object is *anchored* if it cannot die without tripping the watch, as the value of a watched
/// key cannot. Only then may its immutable parts go unpolled.
class Watcher final : public ir::Watch {
public:
  /// `on_death` is called when the first of the watched dicts dies. It must not run Python code, or
  /// free a Watcher.
  explicit Watcher(std::function<void()> on_death = {}) : on_death_(std::move(on_death)) {}
  ~Watcher() override;

  void trip_by_death(ir::ValueId subject);

  bool covers(ir::Word base, std::int32_t offset, std::size_t size) override;
  bool is_lasting(ir::Word address) const override;
  bool outlives(ir::Word address) const override {
    return anchored_.find(ir::from_word<const void*>(address)) != nullptr;
  }

  /// Trips when `key` is added, removed or given another value. Anchors `value`, which may be null.
  void watch_key(PyObject* dict, PyObject* key, PyObject* value);
  /// Trips when any key is added or removed.
  void watch_keys(PyObject* dict);

  void anchor(const void* object);
  /// Anchors an object by holding a reference to it. This must not keep the user's data alive, so
  /// it is only for objects such as numbers, strings and code.
  void keep(PyObject* object);
  bool is_anchored(PyObject* object) const;
  /// Whether the object is anchored, and refuses assignment to `__class__`.
  bool has_fixed_type(PyObject* object) const;

private:
  void finish() override { std::exchange(anchored_, {}); }
  void subscribe(PyObject* dict, Py_hash_t topic, PyObject* value);

  std::function<void()> on_death_;
  /// For each anchored object, whether it is in dicts_.
  ir::FlatMap<const void*, bool> anchored_;
  std::vector<Ref> kept_;
  /// The dicts that it has subscribed to. It does not own them, so some may be dead.
  std::vector<PyObject*> dicts_;
};

} // namespace guardjit::python
