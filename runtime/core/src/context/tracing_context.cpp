#include <guardjit/context/tracing_context.h>

namespace guardjit {

TracingContext::Scope::~Scope() {
  if (context_ && context_->shape_environment)
    context_->shape_environment->clean_up();
}

TracingContext::StridesReport::StridesReport() {
  if (TracingContext* context = try_get())
    lent_.emplace(context->output_strides_, &strides_);
}

bool TracingContext::add_guard(Guard guard, std::source_location caller) {
  if (guards_context.skips_install())
    return false;
  if (guard.user_stack().empty())
    guard.set_user_stack(user_stack.extract());
  return guards_context.guards.add(std::move(guard), caller);
}

bool TracingContext::add_guard(Source source, Predicate predicate, std::source_location caller) {
  if (guards_context.skips_install())
    return false;
  if (const Status valid = Guard::validate(source, predicate); !valid)
    throw TraceError(valid.error().what(), user_stack.extract());
  return add_guard(Guard(std::move(source), std::move(predicate)), caller);
}

Stack TracingContext::extract_stack() { return try_get() ? get().user_stack.extract() : Stack(); }

void TracingContext::clear() {
  global_context.settings.clear();
  inlining_cache.clear();
}

} // namespace guardjit
