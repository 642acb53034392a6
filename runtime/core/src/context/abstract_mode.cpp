#include <guardjit/context/abstract_mode.h>

#include <guardjit/context/tracing_context.h>

#include <fmt/format.h>

namespace guardjit {
namespace {

struct Sighting {
  std::shared_ptr<const AbstractMode> mode;
  const char* kind;
  std::size_t position;

  std::string place() const { return fmt::format("{} {}", kind, position); }
};

/// An input's number is its position among all the leaves of the tree, tensors or not.
void sight_inputs(const Constant& input, std::size_t& leaves, std::vector<Sighting>& out) {
  if (const auto* items = input.get_if<Constant::List>()) {
    for (const Constant& item : *items)
      sight_inputs(item, leaves, out);
    return;
  }
  const auto* tensor = input.get_if<AbstractTensor>();
  if (const auto* mode = tensor ? tensor->mode.get() : input.get_if<AbstractMode>())
    out.push_back({mode->shared_from_this(), "fake tensor input", leaves});
  ++leaves;
}

Error mismatch(const Sighting& a, const Sighting& b) {
  return Error(fmt::format("fake mode ({0}) from {1} doesn't match mode ({3}) from {4}\n\n"
                           "fake mode from {1} allocated at:\n{2}\n"
                           "fake mode from {4} allocated at:\n{5}",
                           a.mode->name, a.place(), a.mode->made_at.text(), b.mode->name, b.place(),
                           b.mode->made_at.text()));
}

} // namespace

std::shared_ptr<const AbstractMode> AbstractMode::make(std::string name,
                                                       std::source_location caller) {
  return std::shared_ptr<const AbstractMode>(
      new AbstractMode(std::move(name), StackFrame::at(caller)));
}

Result<std::shared_ptr<const AbstractMode>> AbstractMode::detect(const Constant& inputs) {
  if (const TracingContext* context = TracingContext::try_get(); context && context->abstract_mode)
    return context->abstract_mode;

  std::vector<Sighting> seen;
  for (const Scope* scope = innermost_; scope; scope = scope->outer_)
    if (scope->mode_)
      seen.push_back({scope->mode_, "active fake mode", seen.size()});
  std::size_t leaves = 0;
  sight_inputs(inputs, leaves, seen);

  for (const Sighting& other : seen)
    if (other.mode != seen.front().mode)
      return mismatch(seen.front(), other);
  return seen.empty() ? nullptr : seen.front().mode;
}

std::shared_ptr<const AbstractTensor> AbstractMode::tensor(TensorMatch metadata) const {
  return std::make_shared<const AbstractTensor>(shared_from_this(), std::move(metadata));
}

std::string AbstractTensor::text() const {
  std::string sizes;
  for (const auto& size : metadata.sizes)
    sizes += (sizes.empty() ? "" : ", ") + (size ? std::to_string(*size) : "?");
  return fmt::format("tensor(dtype={}, device={}, size=[{}])", metadata.dtype, metadata.device,
                     sizes);
}

} // namespace guardjit
