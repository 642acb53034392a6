#pragma once

#include <guardjit/source.h>

#include <span>

namespace guardjit::trace {

class Var;

/// A constant with behaviour: a type, a function, a namespace, a pattern. It never changes, so a
/// trace guards which one it met and folds whatever it reads from it.
class Static : public HostObject {
public:
  /// What reading it as a member of an object's type gives.
  enum class Binding : std::uint8_t {
    Itself,
    Method, ///< A callable that passes the object first.
    Getter, ///< The result of calling it with the object.
  };

  /// By Access::Attr or Access::Item. Null if there is none.
  virtual Var find(Access access, const Constant& key) const;
  /// Runs in traces too, so it must reach whatever can change through its arguments.
  virtual Var call(std::span<const Var> arguments) const;
  virtual Binding binding() const { return Binding::Itself; }

  /// One that was made in a trace may hold tracked values, so it cannot be rebuilt after the graph.
  bool is_local() const { return is_local_; }

protected:
  Static();

private:
  bool is_local_;
};

} // namespace guardjit::trace
