// The steps of a trace, and the guards behind what it reads from them.

#include "recorder.h"

#include "numbers.h"

namespace guardjit::trace {
namespace {

/// Each trace has a range of tickets to itself.
std::uint64_t reserve_tickets() {
  static constinit std::atomic<std::uint64_t> traces = 0;
  return ++traces << 32;
}

std::optional<ShapeExpr> expr_of(const Var& number, const Source& source = {}) {
  const Kind kind = VarAccess::kind(number);
  if (!is_number(kind))
    return std::nullopt;
  if (source)
    return ShapeExpr(source, NumberType(int(kind) - int(Kind::Bool)));
  return kind == Kind::Float  ? ShapeExpr(number.as_float())
         : kind == Kind::Bool ? ShapeExpr(number.as_int() != 0)
                              : ShapeExpr(number.as_int());
}

/// Empty if it is too large to guard.
std::optional<ShapeExpr> try_apply(ShapeOp op, std::vector<ShapeExpr> operands) {
  try {
    return ShapeExpr::apply(op, std::move(operands));
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// Empty for a float, since a comparison would take -0.0 for 0.0.
std::optional<ShapeExpr> has_its_value(const Step& number) {
  if (!number.expr || number.kind == Kind::Float)
    return std::nullopt;
  if (number.kind == Kind::Int)
    return try_apply(ShapeOp::Eq, {*number.expr, number.value.as_int()});
  return number.value.as_int() ? number.expr : try_apply(ShapeOp::Not, {*number.expr});
}

bool is_row_major(const TensorMatch& match) {
  std::int64_t expected = 1;
  for (std::size_t dim = match.sizes.size(); dim-- > 0;)
    if (*match.strides[dim] != expected ||
        __builtin_mul_overflow(expected, *match.sizes[dim], &expected))
      return false;
  return true;
}

} // namespace

Recorder::Recorder(TracingContext& context, const UserFunction& function, const Model& model,
                   const Options& options, Profile& profile, SubgraphCache::Input input)
    : context_(context), model_(model), options_(options), profile_(profile),
      input_(std::move(input)), first_ticket_(reserve_tickets()), position_{&function} {
  for (std::size_t i = 0; i < input_.roots.size(); ++i)
    add_input(Root{i}, {}, Source::local(options.arguments[i]),
              model.borrow(ir::from_word<const void*>(input_.roots[i])));
  for (const auto& [name, value] : options.globals)
    known_objects_.emplace(model.identity(value),
                           add_input(Root{}, {}, Source::global(name), value));
}

std::vector<Var> Recorder::arguments() {
  std::vector<Var> arguments(input_.roots.size());
  for (std::size_t i = 0; i < arguments.size(); ++i)
    arguments[i] = var(StepId(i));
  return arguments;
}

StepId Recorder::id(const Var& value) {
  if (VarAccess::is_tracked(value)) {
    const StepId id = VarAccess::step(value);
    const std::uint64_t ticket = VarAccess::ticket(value);
    if (!issued(ticket) || std::size_t(id) >= size() || at(id).ticket > ticket)
      fail(outlived().what());
    history.oldest_ticket = std::min(history.oldest_ticket, ticket);
    return id;
  }
  if (value.is_null())
    fail("the function uses null as a value, as after a find that found nothing");
  const Kind kind = VarAccess::kind(value);
  if (!has_identity(kind))
    return literal(VarAccess::constant(value));
  const auto known = known_objects_.find(value.model()->identity(value));
  if (known == known_objects_.end())
    fail("the function uses " + with_article(kind) +
         " that is neither an argument nor one of its declared globals; pass it, or add it to "
         "Options::globals");
  // On each use, since a checkpoint may have dropped the guard, and each region needs it.
  if (!at(known->second).get_if<Root>())
    guard_identity(known->second);
  history.reached.push_back(known->second);
  return known->second;
}

void Recorder::guard_identity(StepId input) {
  const Step& step = at(input);
  guard(step.source, IdIs{step.value.model()->id(step.value)});
}

/// A handle does not say where it was read from. Only while the source leads to this very object
/// can every handle to the object stand for the source.
void Recorder::hand_out(StepId input) {
  if (!has_identity(kind(input))) {
    constant(input);
    return;
  }
  guard_identity(input);
  known_objects_.try_emplace(at(input).value.model()->identity(at(input).value), input);
}

StepIds Recorder::ids(Args values) {
  StepIds result;
  for (const Var& value : values)
    result.push_back(id(value));
  return result;
}

Var Recorder::var(StepId id) {
  if (at(id).get_if<Literal>())
    return at(id).value;
  return VarAccess::tracked(id, next_ticket());
}

StepId Recorder::add(Step step) {
  step.ticket = next_ticket();
  steps_.push_back(std::move(step));
  return StepId(size() - 1);
}

StepId Recorder::literal(const Constant& constant) {
  const Var value(constant);
  return add({.action = Literal{}, .kind = value.kind(), .value = value, .expr = expr_of(value)});
}

StepId Recorder::add_input(Action action, StepIds operands, Source source, const Var& example) {
  const StepId id = add({std::move(action), Stage::Before, VarAccess::kind(example),
                         std::move(operands), example, source, expr_of(example, source)});
  by_source_.emplace(std::move(source), id);
  return id;
}

StepId Recorder::load(StepId owner, const Load& load) {
  if (at(owner).source.depth() + 1 >= Source::kMaxDepth)
    fail("a value lies too deep below the arguments to be guarded");
  const Source source = at(owner).source.step(load.access, load.key);
  const auto known = by_source_.find(source);
  const StepId id = known != by_source_.end()
                        ? known->second
                        : add_input(load, {owner}, source, load({&at(owner).value, 1}));
  if (load.access != Access::Size)
    history.reached.push_back(id);
  return id;
}

StepId Recorder::make(const Make& make, const StepIds& operands) {
  return add({make, Stage::After, make.kind, operands});
}

StepId Recorder::compute(ShapeOp op, const StepIds& operands) {
  const Step& a = at(operands.front());
  const Step& b = at(operands.back());
  // Any value of the right kind shows the kind of the result.
  const auto sample = [](const Step& step) {
    return !step.value.is_null() ? step.value : step.kind == Kind::Float ? Var(1.0) : Var(1);
  };
  const auto [value, is_guardable] = trace::compute(op, sample(a), sample(b));
  if (a.get_if<Literal>() && b.get_if<Literal>())
    return literal(value.constant());

  Step step = {Arithmetic{op}, std::max(a.stage, b.stage), value.kind(), operands};
  if (!a.value.is_null() && !b.value.is_null())
    step.value = value;
  if (a.expr && b.expr && is_guardable) {
    if (op == ShapeOp::Eq && a.kind != Kind::Float && a.expr->same_as(*b.expr))
      return literal(true);
    step.expr =
        try_apply(op, operands.size() == 1 ? std::vector{*a.expr} : std::vector{*a.expr, *b.expr});
  }
  if (step.expr)
    if (const auto [known, is_new] = by_expr_.try_emplace(*step.expr, StepId(size())); !is_new)
      return known->second;
  return add(std::move(step));
}

void Recorder::guard(Source source, Predicate predicate) {
  context_.add_guard(std::move(source), std::move(predicate), {});
}

Kind Recorder::kind(StepId id) {
  Step& step = at(id);
  if (step.source && step.source.access() != Access::Size &&
      std::exchange(step.type_epoch, epoch_) != epoch_)
    guard(step.source,
          TypeIs{(step.value.model() ? *step.value.model() : model_).type(step.value)});
  return step.kind;
}

Constant Recorder::type(StepId id) {
  const Step& step = at(id);
  kind(id);
  if (step.source)
    return step.value.model()->type(step.value);
  if (const auto* call = step.get_if<Call>(); call && step.kind == Kind::Opaque)
    return call->op->result_type;
  return step.kind == Kind::Object ? step.get_if<Make>()->type : Constant(to_string(step.kind));
}

bool Recorder::is_dynamic(const Source& source, const Constant& value) {
  if (!profile_.is_dynamic(source, value))
    return false;
  if (is_listed_.insert(source).second)
    dynamic_.push_back(source);
  return true;
}

StepId Recorder::settle(StepId id) {
  const Step& step = at(id);
  if (!is_number(kind(id)) || !step.source || step.source.access() == Access::Size)
    return id;
  const Constant value = step.value.constant();
  if (step.kind != Kind::Bool && is_dynamic(step.source, value))
    return id;
  guard(step.source, Equals{value});
  return literal(value);
}

bool Recorder::is_symbolic(const Var& value) {
  const Site site({});
  const Step& step = at(settle(id(value)));
  return !step.get_if<Literal>() && (is_number(step.kind) || !step.source);
}

/// Guards the number's value, or where no expression can, those of the numbers that it comes from.
void Recorder::specialize(StepId number) {
  for (std::vector<StepId> work = {number}; !work.empty();) {
    Step& step = at(work.back());
    work.pop_back();
    if (step.get_if<Literal>() || std::exchange(step.value_epoch, epoch_) == epoch_)
      continue;
    if (const auto condition = has_its_value(step))
      context_.add_guard(*condition, {});
    else if (step.source)
      guard(step.source, Equals{step.value.constant()});
    else
      work.insert(work.end(), step.operands.begin(), step.operands.end());
  }
}

Constant Recorder::constant(StepId given) {
  const StepId id = settle(given);
  const Step& step = at(id);
  if (step.value.is_null())
    fail("the function needs the value of " + describe(id) + ", which is known only when it runs");
  Constant value = VarAccess::constant(step.value);
  if (is_number(step.kind))
    specialize(id);
  else if (step.source && step.kind != Kind::None)
    guard(step.source, Equals{value});
  return value;
}

bool Recorder::same(StepId a, StepId b) {
  ++history.entanglements;
  if (a == b || !at(a).source || !at(b).source || type(a) != type(b))
    return a == b;
  const Model& model = *at(a).value.model();
  const bool same = model.identity(at(a).value) == model.identity(at(b).value);
  guard(at(a).source, same ? Predicate(DuplicateInputs{at(b).source}) : NoAliasing{{at(b).source}});
  return same;
}

/// Strides are guarded only to prove that a tensor is contiguous.
void Recorder::guard_shape(StepId id) {
  const Source source = at(id).source;
  TensorMatch match = at(id).value.model()->tensor(at(id).value);
  Shape shape = {match.dtype, match.device, {}, is_row_major(match)};
  for (std::int64_t dim = 0; dim < std::ssize(match.sizes); ++dim) {
    auto& size = match.sizes[dim];
    const bool is_symbolic = is_dynamic(source.size(dim), *size);
    shape.sizes.push_back(is_symbolic ? load(id, {Access::Size, dim}) : literal(*size));
    if (is_symbolic)
      size.reset();
  }
  if (!shape.contiguous)
    match.strides.clear();
  for (std::int64_t dim = std::ssize(match.strides) - 1; dim > 0; --dim) {
    if (match.sizes[dim] && match.strides[dim])
      continue;
    match.strides[dim - 1].reset();
    const ShapeExpr inner =
        match.strides[dim] ? ShapeExpr(*match.strides[dim]) : source.stride(dim);
    context_.add_guard(ShapeExpr(source.stride(dim - 1)) == *at(shape.sizes[dim]).expr * inner, {});
  }
  guard(source, std::move(match));
  at(id).shape = std::move(shape);
}

const Shape& Recorder::shape(StepId id) {
  if (at(id).source && std::exchange(at(id).shape_epoch, epoch_) != epoch_)
    guard_shape(id);
  return *at(id).shape;
}

Var Recorder::arithmetic(ShapeOp op, Args operands) {
  StepIds settled = ids(operands);
  for (StepId& operand : settled)
    operand = settle(operand);
  return var(compute(op, settled));
}

Tracer::Checkpoint Recorder::checkpoint() {
  return {context_.guards_context.checkpoint(), size(), journal.visits(), next_ticket(),
          graph_break_};
}

void Recorder::restore(const Checkpoint& checkpoint) {
  if (!issued(checkpoint.ticket) || checkpoint.steps > size() ||
      checkpoint.visits > journal.visits() ||
      (checkpoint.steps > 0 && steps_[checkpoint.steps - 1].ticket > checkpoint.ticket))
    throw TraceError("this checkpoint is of another trace, or was itself rolled back");
  journal.roll_back(checkpoint.steps, checkpoint.visits);
  std::erase_if(known_objects_,
                [&](const auto& known) { return std::size_t(known.second) >= checkpoint.steps; });
  for (; size() > checkpoint.steps; steps_.pop_back()) {
    const Step& step = steps_.back();
    if (step.source)
      by_source_.erase(step.source);
    else if (step.expr && step.get_if<Arithmetic>())
      by_expr_.erase(*step.expr);
  }
  context_.guards_context.restore(checkpoint.guards);
  graph_break_ = checkpoint.graph_break;
  // What the history holds may be gone.
  ++history.entanglements;
  forget_guarded();
}

} // namespace guardjit::trace
