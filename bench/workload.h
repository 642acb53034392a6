#pragma once

#include <guardjit/dispatch/code_cache.h>
#include <guardjit/native/host.h>
#include <guardjit/native/predicates.h>

namespace guardjit::bench {

/// One argument, the guards that a trace of it left, and the same checks written by hand.
class Workload {
public:
  virtual ~Workload() = default;

  /// What an embedder would write without guardjit, against values saved at trace time.
  /// Each is flattened, so that no call left in it flatters the JIT.
  virtual bool check_by_hand() const = 0;
  /// Changes the last thing that is checked.
  virtual void spoil() = 0;

  Checker compile() const {
    Checker checker(build_program(guards, *host).value());
    orc::wait();
    if (!checker.is_native())
      throw Error("there is no native code to time: " + orc::stats().last_error);
    return checker;
  }

  void add_entry(CodeCache<int>& cache) const {
    (void)cache.lookup_or_compile(roots, [&](TracingContext& trace) {
      trace.guards_context.guards.update(guards);
      return 0;
    });
  }

  std::shared_ptr<native::NativeHost> host = std::make_shared<native::NativeHost>();
  GuardsSet guards;
  std::array<ir::Word, 1> roots = {};

protected:
  template <class T>
  Source bind(const std::string& name, const T& argument) {
    host->argument<T>(name);
    roots = native::roots_of(argument);
    return Source::local(name);
  }
};

/// Each makes about `guards` guards.
std::unique_ptr<Workload> make_layers(std::size_t guards);
/// The same layers, behind a watchpoint.
std::unique_ptr<Workload> make_watched_layers(std::size_t guards);
std::unique_ptr<Workload> make_irregular(std::size_t guards);
std::unique_ptr<Workload> make_values(std::size_t guards);

/// TensorMatch, by hand.
inline bool same_metadata(const native::TensorView& found, const native::TensorView& saved) {
  if (found.dtype != saved.dtype || found.device != saved.device || found.flags != saved.flags ||
      found.rank != saved.rank)
    return false;
  for (std::size_t dim = 0; dim < saved.rank; ++dim)
    if (found.sizes[dim] != saved.sizes[dim] || found.strides[dim] != saved.strides[dim])
      return false;
  return true;
}

} // namespace guardjit::bench
