#include <guardjit/context/global_context.h>

namespace guardjit {

GlobalContext::Names GlobalContext::default_names() {
  return {"grad_enabled",       "autocast_enabled",   "autocast_cpu_enabled",
          "autocast_gpu_dtype", "autocast_cpu_dtype", "autocast_cache_enabled"};
}

Status GlobalContext::restore(Snapshot snapshot) {
  const auto refuse = [](const std::string& name, const char* problem) {
    return Error("cannot restore the global state: '" + name + "' " + problem);
  };
  for (const auto& name : required)
    if (!snapshot.table_.contains(name))
      return refuse(name, "was not saved");
  for (const auto& [name, setting] : snapshot.table_) {
    if (!required.contains(name))
      return refuse(name, "is not a known setting");
    if (!setting.set)
      return refuse(name, "has no setter");
  }

  for (const auto& [name, setting] : snapshot.table_)
    setting.set(setting.value);
  settings = std::move(snapshot.table_);
  return {};
}

} // namespace guardjit
