#pragma once

#include <guardjit/host.h>
#include <guardjit/native/layout.h>

#include <map>

namespace guardjit::native {

/// Lowers guards on C++ values. It knows the roots: a check is given the address of each argument,
/// in the order declared, and finds globals and state by itself. Declaring a name twice throws
/// Error.
class NativeHost final : public Host {
public:
  /// Source::local(name).
  template <class T>
  NativeHost& argument(const std::string& name) {
    return bind(Source::local(name), {&layout_of<T>, Argument{arguments_++}});
  }
  /// Source::global(name). `where` is the address of a variable that outlives all checks, or the
  /// result of per_thread().
  template <class Where>
  NativeHost& global(const std::string& name, Where where) {
    return bind(Source::global(name), binding(where));
  }
  /// Source::state(name), likewise.
  template <class Where>
  NativeHost& state(const std::string& name, Where where) {
    return bind(Source::state(name), binding(where));
  }

  /// For a thread_local variable, whose address would be that of one thread only:
  /// `per_thread([] { return &grad_enabled; })`.
  template <class Locate>
  struct PerThread {
    static auto* locate() { return Locate()(); }
    static constexpr auto kLocate = ir::host_function<locate>("per_thread", ir::Effect::Reads);
  };
  template <std::default_initializable Locate>
  static PerThread<Locate> per_thread(Locate) {
    return {};
  }

  std::size_t argument_count() const { return arguments_; }

  void lower(const Guard& guard, const GuardsSet& all, ir::Builder& out) const override;
  ir::Operand lower_number(const Source& source, NumberType type, const GuardsSet& all,
                           ir::Builder& out) const override;
  ir::WatchFactory watch_factory(const ir::Program& program) const override;

private:
  class Lowering;

  struct Argument {
    std::size_t index;
  };
  struct Binding {
    detail::LazyLayout layout;
    std::variant<Argument, const void*, const ir::HostFunction*> where;
  };

  template <class T>
  static Binding binding(const T* variable) {
    return {&layout_of<T>, static_cast<const void*>(variable)};
  }
  template <class Locate>
  static Binding binding(PerThread<Locate>) {
    return {&layout_of<std::remove_pointer_t<std::invoke_result_t<Locate>>>,
            &PerThread<Locate>::kLocate};
  }
  NativeHost& bind(const Source& root, Binding binding);

  /// By Source::name(), which is the same for every kind of local and for every kind of global.
  std::map<std::string, Binding> roots_;
  std::size_t arguments_ = 0;
};

/// The roots of a check on these arguments.
template <class... Args>
std::array<ir::Word, sizeof...(Args)> roots_of(const Args&... arguments) {
  return {ir::to_word(std::addressof(arguments))...};
}

} // namespace guardjit::native
