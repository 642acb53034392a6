// A region is a call of one traced function by another. Its steps are a function of its arguments
// if it reads nothing but them and the globals, and writes to nothing that it did not make. A later
// call then gets a copy of the steps, if the guards of the first hold on its own arguments.

#include "recorder.h"

#include <algorithm>

namespace guardjit::trace {
namespace {

struct Region {
  std::size_t begin;
  std::size_t end;
  /// Taken at the end, to tell if the steps have been rolled back since.
  std::uint64_t ticket;
  StepIds arguments;
  /// The symbols in the structure of the call, which are the same in each.
  std::vector<StepId> symbols;
  std::vector<StepId> visited;
  StepId result;
};

/// A call, as the cache tells it from others.
struct Description {
  RegionCall call;
  std::vector<StepId> symbols;
  /// What the symbols and the globals read.
  Sources captures;
};

/// Tensors count by their shapes, wherever they come from, so that the first layer of a stack is
/// like the others. Empty if an argument is a container that the trace made.
std::optional<Description> describe(Recorder& trace, const StepIds& arguments) {
  Description out;
  const auto scalar = [&](StepId id) -> Constant {
    const Step& step = trace[id];
    if (step.get_if<Literal>())
      return step.value.constant();
    if (step.value.is_null())
      return Constant::List{int(step.kind), int(step.stage)};
    out.symbols.push_back(id);
    if (step.expr)
      step.expr->collect_sources(out.captures);
    return Constant::List{std::uint32_t(id)};
  };

  Constant::List structure;
  for (const StepId id : arguments) {
    const Step& step = trace[id];
    const bool is_read =
        step.source && step.kind != Kind::Tensor && step.source.access() != Access::Size;
    Constant::List item = {std::ranges::find(arguments, id) - arguments.begin(), is_read};
    out.call.arguments.push_back(is_read ? step.source : Source());
    if (step.kind == Kind::Tensor) {
      trace.kind(id);
      const Shape& shape = trace.shape(id);
      item.insert(item.end(), {shape.dtype, shape.device, shape.contiguous});
      for (const StepId size : shape.sizes)
        item.push_back(scalar(size));
    } else if (!is_read) {
      if (step.get_if<Make>() || step.kind == Kind::Opaque ||
          (!step.value.is_null() && is_number(step.kind) && !step.expr))
        return std::nullopt;
      item.push_back(scalar(id));
    }
    structure.emplace_back(std::move(item));
  }
  out.call.structure = std::move(structure);
  for (const auto& [name, value] : trace.options().globals)
    out.captures.push_back(Source::global(name));
  return out;
}

class Copier {
public:
  Copier(Recorder& trace, const Region& region, const StepIds& arguments)
      : trace_(trace), region_(region) {
    for (const StepId symbol : region.symbols)
      copies_.emplace(symbol, symbol);
    for (std::size_t i = 0; i < arguments.size(); ++i)
      copies_.emplace(region.arguments[i], arguments[i]);
  }

  /// Empty if the trace has written to something that the region reads.
  std::optional<StepId> copy_region() {
    for (const StepId container : region_.visited)
      if (!trace_.journal.visit(copy(container)).empty())
        return std::nullopt;
    for (std::size_t i = region_.begin; i < region_.end; ++i)
      copy(StepId(i));
    return copy(region_.result);
  }

private:
  StepId copy(StepId id) {
    if (const auto known = copies_.find(id); known != copies_.end())
      return known->second;
    Step step = trace_[id];
    for (StepId& operand : step.operands)
      operand = copy(operand);
    const Overloaded redo = {
        [&](const Literal&) { return id; },
        [&](const Root&) { return trace_.history.reached.push_back(id), id; },
        [&](const Load& load) { return trace_.load(step.operands[0], load); },
        [&](const Arithmetic& arithmetic) { return trace_.compute(arithmetic.op, step.operands); },
        [&](const Make& make) { return trace_.make(make, step.operands); },
        [&](const Write& write) { return trace_.journal.write(write, step.operands), id; },
        [&](const Call&) { return copy_call(step); },
    };
    return copies_[id] = std::visit(redo, step.action);
  }

  StepId copy_call(Step step) {
    if (step.shape)
      for (StepId& size : step.shape->sizes)
        size = copy(size);
    // The outer frames are those of this call.
    const Stack caller = trace_.context().user_stack.extract();
    std::copy_n(caller.begin(), std::min(caller.size(), step.stack.size()), step.stack.begin());
    return trace_.add(std::move(step));
  }

  Recorder& trace_;
  const Region& region_;
  std::unordered_map<StepId, StepId> copies_;
};

std::optional<StepId> reuse(Recorder& trace, const Constant& identity, const RegionCall& call,
                            const StepIds& arguments) {
  TracingContext& context = trace.context();
  const Tracer::Checkpoint before = trace.checkpoint();
  const auto found = context.subgraphs.find(identity, call, trace.input(), context.guards_context);
  if (!found)
    return std::nullopt;
  const auto& region = std::any_cast<const Region&>(found->subgraph);
  if (region.end <= trace.size() && trace[StepId(region.end - 1)].ticket < region.ticket)
    if (const auto result = Copier(trace, region, arguments).copy_region())
      return result;
  trace.restore(before);
  return std::nullopt;
}

/// Traces the call, and keeps it for later ones if it stands by itself.
Var record(Recorder& trace, const Constant& identity, const UserFunction& function,
           const StepIds& arguments, Description description) {
  Recorder::History& history = trace.history;
  const std::size_t begin = trace.size(), entanglements = history.entanglements;
  const auto reached = std::ssize(history.reached), visited = std::ssize(history.visited);
  // A Var from before this ticket can only have been captured.
  const std::uint64_t start = trace.next_ticket();
  struct Restore {
    ~Restore() { oldest = std::min(oldest, outer); }
    std::uint64_t& oldest;
    std::uint64_t outer;
  } const restore = {history.oldest_ticket, std::exchange(history.oldest_ticket, start)};

  const GuardsContext::Recording recording = trace.context().guards_context.record();
  trace.forget_guarded();
  std::vector<Var> given;
  for (const StepId id : arguments)
    given.push_back(trace.var(id));
  Var value = inline_call(trace, function, given);
  if (value.is_null())
    return value;
  const StepId result = trace.id(value);

  // An argument that is also reached by another path could stand for either in the next call.
  const auto is_argument = [&](StepId id) { return std::ranges::count(arguments, id) != 0; };
  if (history.entanglements != entanglements || history.oldest_ticket < start ||
      trace.size() == begin ||
      std::any_of(history.reached.begin() + reached, history.reached.end(), is_argument))
    return value;

  Region region = {begin,
                   trace.size(),
                   trace.next_ticket(),
                   arguments,
                   std::move(description.symbols),
                   {history.visited.begin() + visited, history.visited.end()},
                   result};
  // A full cache only means that later calls are traced again.
  (void)trace.context().subgraphs.add(
      identity, {std::move(description.call), recording.guards(), {}, description.captures},
      std::move(region));
  return value;
}

} // namespace

Var inline_call(Recorder& trace, const UserFunction& function, Args arguments) {
  ++trace.history.regions_traced;
  const Recorder::UserCall frame(trace, function);
  return function.body.run(arguments);
}

Var trace_region(Recorder& trace, const Constant& identity, const UserFunction& function,
                 Args arguments) {
  if (std::ranges::any_of(arguments, &Var::is_null))
    return inline_call(trace, function, arguments);
  const StepIds given = trace.ids(arguments);
  auto description = describe(trace, given);
  if (!description)
    return inline_call(trace, function, arguments);
  if (const auto result = reuse(trace, identity, description->call, given)) {
    ++trace.history.regions_reused;
    return trace.var(*result);
  }
  return record(trace, identity, function, given, std::move(*description));
}

} // namespace guardjit::trace
