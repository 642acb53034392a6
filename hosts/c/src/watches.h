#pragma once

#include <guardjit/c.h>
#include <guardjit/ir/builder.h>
#include <guardjit/ir/watch.h>

namespace guardjit::c {

/// The same address, which a fast path will ask the host to watch.
ir::Operand watched(ir::Operand address, ir::Builder& out);
/// Empty unless the program has such an address, and the host has watchpoints.
ir::WatchFactory watch_factory_for(const ir::Program& program, const gj_host& host);

} // namespace guardjit::c
