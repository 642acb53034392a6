#pragma once

#include <guardjit/constant.h>
#include <guardjit/context/named_snapshot.h>

namespace guardjit {

/// The host's modules that a trace has met, by the name its graph knows them under.
class ModuleContext {
public:
  using Snapshot = NamedSnapshot<ModuleContext, Constant>;

  Snapshot checkpoint() const { return Snapshot(modules); }
  void restore(Snapshot snapshot) { modules = std::move(snapshot.table_); }

  Snapshot::Table modules;
};

} // namespace guardjit
