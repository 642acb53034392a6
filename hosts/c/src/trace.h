#pragma once

#include "boundary.h"
#include "c_host.h"

#include <guardjit/guards_set.h>

#include <deque>

struct gj_trace : guardjit::c::Sticky {
  static constexpr const char* kName = "the trace";

  /// It tells which cache the trace is for, even after that is freed.
  std::shared_ptr<const guardjit::c::CHost> host;
  std::shared_ptr<guardjit::References> references;
  guardjit::GuardsSet guards = {};
  guardjit::Stack location = {};
  /// The handles that the trace has given out point into these.
  std::deque<guardjit::Source> sources = {};
  std::deque<guardjit::ShapeExpr> expressions = {};
};

namespace guardjit::c {

inline const gj_source* handle_of(const Source& source) {
  return source ? reinterpret_cast<const gj_source*>(&source) : nullptr;
}

inline const Source& source_at(const gj_source* handle, const char* what = "the source") {
  return need(reinterpret_cast<const Source*>(handle), what);
}

inline const ShapeExpr& expr_at(const gj_expr* handle) {
  return need(reinterpret_cast<const ShapeExpr*>(handle), "the expression");
}

Constant constant_from(const gj_constant& constant, gj_trace& trace);
/// A string in it points into `constant`.
gj_constant view_of(const Constant& constant);

/// A guard that was added from C, as C sees it. It points into the guard and into itself.
class GuardView : public gj_guard {
public:
  explicit GuardView(const Guard& guard);
  GuardView(const GuardView&) = delete;

private:
  void list(std::span<const Source> sources);

  std::vector<const gj_source*> handles_;
};

} // namespace guardjit::c
