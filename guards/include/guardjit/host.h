#pragma once

#include <guardjit/guards_set.h>
#include <guardjit/ir/builder.h>
#include <guardjit/ir/passes.h>
#include <guardjit/ir/specialize.h>
#include <guardjit/result.h>

namespace guardjit {

/// Knows how values lie in memory, and turns guards on them into check IR.
///
/// Lower each guard as if it were alone: walk from the root, and check everything that makes a load
/// safe. The passes then reorder guards freely and merge what they share. Throw Error for a guard
/// that makes no sense on this host. `all` is the whole set, from which a host may take a hint,
/// such as an object's class, as long as it emits the check for it too. An exit that protects a
/// read of some source must blame that source or one of its bases.
class Host {
public:
  virtual ~Host() = default;

  /// Any guard but a ShapeGuard. It must emit an exit or a store, or call `out.always_true()`.
  virtual void lower(const Guard& guard, const GuardsSet& all, ir::Builder& out) const = 0;
  /// The number that a shape expression reads: an Int value for Bool and Int, else a Float value.
  virtual ir::Operand lower_number(const Source& source, NumberType type, const GuardsSet& all,
                                   ir::Builder& out) const = 0;

  /// Makes the watches behind a program's fast paths. With none, it is always checked in full.
  virtual ir::WatchFactory watch_factory(const ir::Program&) const { return {}; }
};

/// Each guard on its own, with no pass run. An error names the guard and its last four frames.
Result<ir::Program> lower(GuardsSet guards, const Host& host);

/// lower(), then ir::optimize().
Result<ir::Program> build_program(GuardsSet guards, const Host& host,
                                  const ir::Suspects& suspects = {});

/// For hosts: exits unless the addresses, one for each source of the guard, all differ.
void require_distinct(std::span<const ir::Operand> addresses, ir::Builder& out);

} // namespace guardjit
