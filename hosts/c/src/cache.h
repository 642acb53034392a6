#pragma once

#include "c_host.h"

#include <guardjit/dispatch/dispatcher.h>

/// C traces between the steps of find_or_compile(), so that no frame of ours lies under its
/// compiler, and no lock of ours is held when that ends in a longjmp.
struct gj_cache : guardjit::Dispatcher {
  gj_cache(std::shared_ptr<const guardjit::c::CHost> host, guardjit::CacheOptions options)
      : Dispatcher(host, std::move(options)), host(std::move(host)) {}

  using Dispatcher::compile_entry;
  using Dispatcher::is_full;
  using Dispatcher::open_references;
  using Dispatcher::refuse;
  using Dispatcher::search;

  const std::shared_ptr<const guardjit::c::CHost> host;
};

namespace guardjit::c {

/// C names an entry by its number within its cache.
inline std::uint64_t number_of(const CompileId& id) { return id.frame()->compile; }

} // namespace guardjit::c
