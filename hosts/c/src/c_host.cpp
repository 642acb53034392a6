#include "c_host.h"

#include "builder.h"
#include "declarations.h"
#include "trace.h"
#include "watches.h"

namespace guardjit::c {

CHost::CHost(const gj_host& host)
    : callbacks(host),
      show_reference(declare(host.show_reference ? host.show_reference : gj_show_address)) {
  need(host.lower, "the host's lower");
}

void CHost::lower(const Guard& guard, const GuardsSet&, ir::Builder& out) const {
  const GuardView view(guard);
  gj_builder builder(out);
  callbacks.lower(callbacks.data, &view, &builder);
  builder.throw_if_failed();
}

ir::Operand CHost::lower_number(const Source& source, NumberType type, const GuardsSet&,
                                ir::Builder& out) const {
  const gj_kind kind = type == NumberType::Bool  ? GJ_BOOL
                       : type == NumberType::Int ? GJ_INT
                                                 : GJ_FLOAT;
  gj_builder builder(out);
  const gj_value number = need(callbacks.lower_number, "the host's lower_number")(
      callbacks.data, handle_of(source), kind, &builder);
  builder.throw_if_failed();
  return builder[number];
}

ir::WatchFactory CHost::watch_factory(const ir::Program& program) const {
  return watch_factory_for(program, callbacks);
}

} // namespace guardjit::c
