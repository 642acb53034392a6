#include "place.h"
#include "tensor_layout.h"
#include "watching.h"

#include <guardjit/native/host.h>
#include <guardjit/native/predicates.h>

#include <fmt/format.h>

namespace guardjit::native {
namespace {

constexpr ir::Aspect kRefused = {"the callback failed"};

bool run_callback(const detail::Callback* callback, const void* const* arguments) {
  try {
    return callback->run(arguments);
  } catch (...) {
    return false;
  }
}
constexpr auto kRunCallback = ir::host_function<run_callback>("run_callback", ir::Effect::Runs);

} // namespace

/// Walks sources from their roots and hands each predicate to the layout that it finds.
class NativeHost::Lowering {
public:
  Lowering(const NativeHost& host, const GuardsSet& all, ir::Builder& out)
      : host_(host), all_(all), out_(out) {}

  /// Finds the place of a source's value, following any pointers.
  Place object(const Source& source) const { return dereference(walk(source)); }

  void lower(const Source& source, const TypeIs& p) const {
    as_is(source, &Layout::type_is, p.type);
  }
  void lower(const Source& source, const IsNone& p) const {
    as_is(source, &Layout::is_none, p.none);
  }
  void lower(const Source& source, const Equals& p) const {
    as_is(source, &Layout::equals, p.value);
  }
  void lower(const Source& source, const StateIs& p) const {
    as_is(source, &Layout::equals, p.value);
  }

  void lower(const Source& source, const IdIs& p) const { on(source, &Layout::id_is, p.object); }
  void lower(const Source& source, const IsAlive&) const { on(source, &Layout::is_alive); }
  void lower(const Source& source, const LengthIs& p) const {
    on(source, &Layout::length_is, p.length);
  }
  void lower(const Source& source, const HasAttr& p) const { on(source, &Layout::has_attr, p); }
  void lower(const Source& source, const HasKey& p) const { on(source, &Layout::has_key, p); }
  void lower(const Source& source, const KeysAre& p) const {
    on(source, &Layout::keys_are, p.keys);
  }

  void lower(const Source& source, const TensorMatch& match) const {
    match_tensor(tensor(source), match);
  }

  void lower(const Source&, const ShapeGuard&) const {
    throw Error("a shape guard is lowered by guardjit::lower, not by its host");
  }

  void lower(const Source& source, const DuplicateInputs& duplicate) const {
    const Place a = object(source);
    const Place b = object(duplicate.other);
    // The types must match, since a struct has the same address as its first member.
    if (a.layout != b.layout)
      b.refuse(a.layout->name());
    const Operand expected = a.layout->identity(a);
    b.expect(b.layout->identity(b), expected, kAnotherObject);
  }

  void lower(const Source& source, const NoAliasing& distinct) const {
    std::vector<Operand> identities = {on(source, &Layout::identity)};
    for (const Source& other : distinct.others)
      identities.push_back(on(other, &Layout::identity));
    out_.blame(source);
    require_distinct(identities, out_);
  }

  void lower(const Source&, const StorageOverlap& overlap) const {
    std::vector<Place> tensors;
    for (const Sources* group : {&overlap.overlapping, &overlap.disjoint})
      for (const Source& source : *group)
        tensors.push_back(tensor(source));
    if (tensors.empty())
      return out_.always_true();
    check_overlap(tensors, overlap.overlapping.size());
  }

  void lower(const Source& source, const HostCheck& check) const {
    const auto* callback = check.argument.get_if<detail::Callback>();
    if (!callback)
      throw Error(fmt::format("{}: expected a check made by native::callback, found {}", check.name,
                              check.argument.text()));
    const auto& types = callback->parameters;
    if (types.size() != check.others.size() + 1)
      throw Error(fmt::format("{}: expected as many sources as parameters ({}), found {}",
                              check.name, types.size(), check.others.size() + 1));
    std::vector<Operand> arguments(types.size());
    for (std::size_t i = 0; i < types.size(); ++i)
      arguments[i] = as_is(i ? check.others[i - 1] : source, &Layout::argument, *types[i]);
    const Operand list = out_.list(arguments);
    out_.blame(source);
    out_.require(out_.call(kRunCallback, out_.constant(callback), list), &kRefused);
  }

private:
  Place root(const Source& source) const {
    const auto found = host_.roots_.find(source.name());
    if (found == host_.roots_.end())
      throw Error("expected a declared argument, global or state, found " + source.name());
    const Overloaded locate = {
        [&](Argument argument) { return out_.root(argument.index); },
        [&](const void* variable) { return out_.constant(variable); },
        [&](const ir::HostFunction* function) { return out_.call(*function); },
    };
    return {
        &found->second.layout(), std::visit(locate, found->second.where), 0, source, &all_, &out_};
  }

  Place walk(const Source& source) const {
    if (!source.base())
      return root(source);
    if (source.access() == Access::Retag) {
      const Place place = walk(source.base());
      return place.member(*place.layout, 0, source);
    }
    const Place base = object(source.base());
    if (!source.key_source())
      return base.layout->step(base, source, nullptr);
    const Place key = object(source.key_source());
    return base.layout->step(base, source, &key);
  }

  /// Calls a member of the source's layout. A pointer is not followed, since null counts as none.
  template <class R, class... Parameters, class... Args>
  R as_is(const Source& source, R (Layout::*member)(Parameters...) const,
          const Args&... args) const {
    const Place place = walk(source);
    return (place.layout->*member)(place, args...);
  }
  /// Calls a member of the layout that is reached by following any pointers.
  template <class R, class... Parameters, class... Args>
  R on(const Source& source, R (Layout::*member)(Parameters...) const, const Args&... args) const {
    const Place place = object(source);
    return (place.layout->*member)(place, args...);
  }
  Place tensor(const Source& source) const { return on(source, &Layout::tensor); }

  const NativeHost& host_;
  const GuardsSet& all_;
  ir::Builder& out_;
};

NativeHost& NativeHost::bind(const Source& root, Binding binding) {
  if (!roots_.emplace(root.name(), binding).second)
    throw Error(root.name() + " is declared twice");
  return *this;
}

void NativeHost::lower(const Guard& guard, const GuardsSet& all, ir::Builder& out) const {
  const Lowering lowering(*this, all, out);
  std::visit([&](const auto& predicate) { lowering.lower(guard.source(), predicate); },
             guard.predicate());
}

Operand NativeHost::lower_number(const Source& source, NumberType type, const GuardsSet& all,
                                 ir::Builder& out) const {
  const Place place = Lowering(*this, all, out).object(source);
  return place.layout->number(place, type);
}

ir::WatchFactory NativeHost::watch_factory(const ir::Program& program) const {
  return watch_factory_for(program);
}

} // namespace guardjit::native
