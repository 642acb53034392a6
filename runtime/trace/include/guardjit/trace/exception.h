#pragma once

#include <guardjit/trace/var.h>

#include <exception>

namespace guardjit::trace {

/// An exception that traces can follow. One that escapes a traced function is thrown again on every
/// hit, after the writes that preceded it. It is immutable, and copies are the same exception.
class Exception final : public std::exception {
public:
  /// Its context is the Exception that is being handled, if any.
  explicit Exception(std::string type, std::vector<Var> arguments = {});

  /// A copy with this cause, or with none, which suppresses its context: Python's `raise from`.
  Exception from(const std::optional<Exception>& cause) const;

  /// Such as "KeyError".
  const std::string& type() const;
  std::vector<Var> arguments() const;
  std::optional<Exception> cause() const;
  std::optional<Exception> context() const;
  bool suppresses_context() const;

  /// "type: arguments". In a trace it breaks the graph unless the arguments are constants. Once an
  /// operation's exception has left every jitted function, the lines of a Traceback follow.
  const char* what() const noexcept override;

private:
  friend struct Rebuild;
  struct State;

  explicit Exception(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  const State& state() const;

  std::shared_ptr<const State> state_;
};

} // namespace guardjit::trace
