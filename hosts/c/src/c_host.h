#pragma once

#include <guardjit/c.h>
#include <guardjit/dispatch/references.h>
#include <guardjit/host.h>

namespace guardjit::c {

/// A Host that leaves its work to the callbacks of a gj_host.
class CHost final : public Host {
public:
  /// Throws BadArgument if it cannot lower.
  explicit CHost(const gj_host& host);

  void lower(const Guard& guard, const GuardsSet& all, ir::Builder& out) const override;
  ir::Operand lower_number(const Source& source, NumberType type, const GuardsSet& all,
                           ir::Builder& out) const override;
  ir::WatchFactory watch_factory(const ir::Program& program) const override;

  const gj_host callbacks;
  const Reference::Show show_reference;
};

} // namespace guardjit::c
