#include "recorder.h"

#include <guardjit/trace/format.h>

#include <algorithm>
#include <mutex>

namespace guardjit::trace {

struct Exception::State {
  std::string type;
  std::vector<Var> arguments;
  std::optional<Exception> cause = {};
  std::optional<Exception> context = {};
  bool suppresses_context = false;
  /// Whether its context is what the caller of the traced function handles, which may differ on a
  /// hit.
  bool inherits_context = false;
  /// From the trace that it was made in, if any.
  std::uint64_t ticket = 0;
  /// These lines say which operation threw it, if a trace saw that.
  std::string traceback = {};

  struct Message {
    std::once_flag once;
    std::string text, with_traceback;
  };
  std::shared_ptr<Message> message = std::make_shared<Message>();
};

namespace {

std::optional<Exception> being_handled() {
  try {
    if (const auto current = std::current_exception())
      std::rethrow_exception(current);
  } catch (const Exception& exception) {
    return exception;
  } catch (...) { // NOLINT(bugprone-empty-catch): it can be no context.
  }
  return std::nullopt;
}

} // namespace

/// An exception and those that it leads to, each once and after its cause and context.
struct Rebuild {
  struct Link {
    std::string type;
    std::size_t arguments;
    std::optional<std::size_t> cause, context;
    bool suppresses_context, inherits_context;
  };

  /// Returns its position, and appends its arguments.
  std::size_t add(const Exception& exception, std::vector<Var>& arguments,
                  std::unordered_map<const void*, std::size_t>& positions) {
    const Exception::State& state = exception.state();
    if (const auto known = positions.find(&state); known != positions.end())
      return known->second;
    const auto follow = [&](const std::optional<Exception>& next) {
      return next ? std::optional(add(*next, arguments, positions)) : std::nullopt;
    };
    Link link = {state.type,
                 state.arguments.size(),
                 follow(state.cause),
                 follow(state.context),
                 state.suppresses_context,
                 state.inherits_context};
    links.push_back(std::move(link));
    arguments.insert(arguments.end(), state.arguments.begin(), state.arguments.end());
    traceback = state.traceback;
    return positions[&state] = links.size() - 1;
  }

  Var operator()(Args arguments) const {
    std::vector<Exception> made;
    const auto at = [&](std::optional<std::size_t> position) {
      return position ? std::optional(made[*position]) : std::nullopt;
    };
    for (const Link& link : links) {
      const Args own = arguments.first(link.arguments);
      arguments = arguments.subspan(link.arguments);
      made.push_back(Exception(std::make_shared<const Exception::State>(Exception::State{
          link.type, std::vector(own.begin(), own.end()), at(link.cause),
          link.inherits_context ? being_handled() : at(link.context), link.suppresses_context,
          false, 0, &link == &links.back() ? traceback : ""})));
    }
    throw Exception(made.back());
  }

  std::vector<Link> links;
  /// It belongs to the last link, which is the one that is thrown.
  std::string traceback;
};

void record_throw(Recorder& trace, const Exception& exception) {
  Rebuild rebuild;
  std::vector<Var> arguments;
  std::unordered_map<const void*, std::size_t> positions;
  rebuild.add(exception, arguments, positions);
  const auto op = std::make_shared<Operator>(OperatorSpec{
      .name = "throw", .stage = Stage::After, .run = std::move(rebuild), .has_effect = true});
  trace.add({Call{op}, Stage::After, Kind::None, trace.ids(arguments)});
}

Exception::Exception(std::string type, std::vector<Var> arguments) {
  State state = {std::move(type), std::move(arguments)};
  if (Recorder* trace = Recorder::current()) {
    state.ticket = trace->next_ticket();
    state.inherits_context = std::current_exception() == trace->outer_exception;
    ++trace->history.entanglements;
    // The message of what the user's own code throws is the user's to choose.
    if (trace->is_location_fixed)
      state.traceback = trace->traceback().lines();
  }
  if (!state.inherits_context)
    state.context = being_handled();
  state_ = std::make_shared<const State>(std::move(state));
}

const Exception::State& Exception::state() const {
  if (Recorder* trace = Recorder::current(); trace && !trace->issued(state_->ticket))
    trace->fail("the function uses an exception from outside the trace");
  return *state_;
}

Exception Exception::from(const std::optional<Exception>& cause) const {
  State copy = state();
  copy.cause = cause;
  copy.suppresses_context = true;
  return Exception(std::make_shared<const State>(std::move(copy)));
}

const std::string& Exception::type() const { return state().type; }
std::vector<Var> Exception::arguments() const { return state().arguments; }
std::optional<Exception> Exception::cause() const { return state().cause; }
bool Exception::suppresses_context() const { return state().suppresses_context; }

std::optional<Exception> Exception::context() const {
  if (state().inherits_context)
    graph_break("the function reads a context that depends on what its caller is handling",
                Where());
  return state().context;
}

const char* Exception::what() const noexcept {
  const State& own = *state_;
  if (Recorder* trace = Recorder::current();
      trace &&
      !(trace->issued(own.ticket) && std::ranges::all_of(own.arguments, VarAccess::is_plain))) {
    trace->mark_broken("the function reads a message that is known only when it runs");
    return own.type.c_str();
  }
  try {
    std::call_once(own.message->once, [&] {
      const Tracer::Scope eager(nullptr);
      std::string text = own.type;
      for (const Var& argument : own.arguments)
        text +=
            (&argument == own.arguments.data() ? ": " : ", ") + format("{}", argument).as_string();
      own.message->with_traceback = text + own.traceback;
      own.message->text = std::move(text);
    });
    return (is_in_function() ? own.message->text : own.message->with_traceback).c_str();
  } catch (...) {
    return own.type.c_str();
  }
}

} // namespace guardjit::trace
