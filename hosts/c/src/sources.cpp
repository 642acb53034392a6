#include "trace.h"

#include <algorithm>

namespace guardjit::c {
namespace {

constexpr gj_kind kAnyKey = -1;

struct StepForm {
  Access access;
  gj_kind key;
};

/// By gj_access.
constexpr StepForm kStepForms[] = {
    {Access::Root, GJ_STRING}, {Access::Root, GJ_STRING}, {Access::State, GJ_STRING},
    {Access::Attr, GJ_STRING}, {Access::Item, kAnyKey},   {Access::KeyAt, GJ_INT},
    {Access::ValueAt, GJ_INT}, {Access::Size, GJ_INT},    {Access::Stride, GJ_INT},
    {Access::TypeOf, GJ_NONE}, {Access::Call, GJ_NONE}};
static_assert(std::size(kStepForms) == GJ_REFERENT + 1);

Source source_from(const gj_step& step, gj_trace& trace) {
  if (std::size_t(step.access) >= std::size(kStepForms))
    throw BadArgument("the step's access is unknown");
  const StepForm form = kStepForms[step.access];
  if (step.key_source && (step.access != GJ_ITEM || step.key.kind != GJ_NONE))
    throw BadArgument("only an item with no key takes a key source");
  if (form.key != kAnyKey && step.key.kind != form.key)
    throw BadArgument("the step's key is of the wrong kind for its access");
  const Constant key = constant_from(step.key, trace);

  if (step.access > GJ_STATE) {
    const Source& base = source_at(step.base, "the step's base");
    return step.key_source ? base.item(source_at(step.key_source)) : base.step(form.access, key);
  }
  if (step.base)
    throw BadArgument("a root takes no base");
  const std::string& name = *key.get_if<std::string>();
  return step.access == GJ_LOCAL    ? Source::local(name)
         : step.access == GJ_GLOBAL ? Source::global(name)
                                    : Source::state(name);
}

gj_access access_of(const Source& source) {
  if (source.access() == Access::Root)
    return is_local(source.kind()) ? GJ_LOCAL : GJ_GLOBAL;
  return gj_access(std::ranges::find(kStepForms, source.access(), &StepForm::access) - kStepForms);
}

const gj_source* take_step(gj_trace* trace, gj_access access, const gj_source* base,
                           gj_constant key) {
  const gj_step step = {access, base, key, nullptr};
  return gj_trace_source(trace, &step);
}

} // namespace

extern "C" {

const gj_source* gj_trace_source(gj_trace* trace, const gj_step* step) {
  return result_on(trace, [&] {
    return handle_of(trace->sources.emplace_back(source_from(need(step, "the step"), *trace)));
  });
}

const gj_source* gj_local(gj_trace* trace, const char* name) {
  return take_step(trace, GJ_LOCAL, nullptr, gj_string(name));
}

const gj_source* gj_attr(gj_trace* trace, const gj_source* base, const char* name) {
  return take_step(trace, GJ_ATTR, base, gj_string(name));
}

const gj_source* gj_item(gj_trace* trace, const gj_source* base, gj_constant key) {
  return take_step(trace, GJ_ITEM, base, key);
}

gj_status gj_source_step(const gj_source* source, gj_step* step) {
  return status_of([&] {
    need(step, "the step") = {};
    const Source& path = source_at(source);
    *step = {access_of(path), handle_of(path.base()), view_of(path.key()),
             handle_of(path.key_source())};
  });
}

} // extern "C"
} // namespace guardjit::c
