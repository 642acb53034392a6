#pragma once

#include <guardjit/constant.h>
#include <guardjit/context/named_snapshot.h>
#include <guardjit/result.h>

#include <boost/container/flat_set.hpp>

#include <functional>

namespace guardjit {

/// The host's global settings that tracing may change, and how to put each back.
class GlobalContext {
public:
  struct Setting {
    std::function<void(const Constant&)> set;
    Constant value;
  };
  using Snapshot = NamedSnapshot<GlobalContext, Setting>;
  using Names = boost::container::flat_set<std::string>;

  /// Gradient mode, and the five settings of autocast.
  static Names default_names();

  Snapshot checkpoint() const { return Snapshot(settings); }
  /// Calls each saved setter with its saved value. Fails, and changes nothing, unless the snapshot
  /// has exactly the required settings, each with a setter.
  Status restore(Snapshot snapshot);

  Snapshot::Table settings;
  /// A host with other settings names its own.
  Names required = default_names();
};

} // namespace guardjit
