#include <guardjit/report/failures.h>

#include <guardjit/detail/scan.h>

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

namespace guardjit::report {
namespace {

using std::string;

Kind kind_of(ir::Property property) {
  using enum Kind;
  constexpr Kind kKinds[] = {Other,  Size,         Rank,         Stride, Dtype,
                             Device, RequiresGrad, DispatchKeys, Type,   Length};
  static_assert(std::size(kKinds) == std::size_t(ir::Property::Length) + 1);
  return kKinds[std::size_t(property)];
}

/// The predicates whose failure says no more than the exit does.
template <class T>
concept Opaque =
    AnyOf<T, IsAlive, KeysAre, TensorMatch, ShapeGuard, NoAliasing, StorageOverlap, HostCheck>;

Kind kind_of(const Constant& value) {
  return value.get_if<bool>()           ? Kind::Bool
         : value.get_if<std::int64_t>() ? Kind::Int
         : value.get_if<double>()       ? Kind::Float
         : value.get_if<string>()       ? Kind::Str
                                        : Kind::Value;
}

/// For an exit that shows its two sides. It may stand for another guard's fact, such as a type.
Kind kind_of_sides(const Failure& failure) {
  if (failure.source != failure.guard.source())
    return Kind::Value;
  const Overloaded kind = {
      [&](const Equals& is) {
        return failure.expected == is.value.text() ? kind_of(is.value) : Kind::Value;
      },
      [](const StateIs&) { return Kind::Setting; },
      [](const TypeIs&) { return Kind::Type; },
      [](const IdIs&) { return Kind::Identity; },
      [&](const LengthIs& is) {
        return failure.expected == std::to_string(is.length) ? Kind::Length : Kind::Value;
      },
      [](const AnyOf<IsNone, HasAttr, HasKey, DuplicateInputs> auto&) { return Kind::Value; },
      [](const Opaque auto&) { return Kind::Value; },
  };
  return std::visit(kind, failure.guard.predicate());
}

/// For an exit that says nothing, and so is the guard's own test.
Difference contradiction(const Guard& guard, const string& source) {
  const Overloaded difference = {
      [&](const Equals& is) { return changed(source, kind_of(is.value), is.value.text()); },
      [&](const TypeIs& is) { return changed(source, Kind::Type, is.type.text()); },
      [&](const IdIs& is) { return changed(source, Kind::Identity, is.object.text()); },
      [&](const LengthIs& is) { return changed(source, Kind::Length, std::to_string(is.length)); },
      [&](const IsNone& is) {
        return is.none ? changed(source, Kind::Value, "None")
                       : changed(source, Kind::Value, "", "None");
      },
      [&](const HasAttr& has) { return presence(source + "." + has.name, has.present); },
      [&](const HasKey& has) { return presence(source + "[" + has.key.text() + "]", has.present); },
      [&](const DuplicateInputs& same) { return aliasing(source, same.other.name(), true); },
      [&](const StateIs&) { return Difference{guard.text()}; },
      [&](const Opaque auto&) { return Difference{guard.text()}; },
  };
  return std::visit(difference, guard.predicate());
}

} // namespace

Describer::Describer(std::span<const Guard> guards) : guards_(guards) {
  for (const Guard& guard : guards) {
    const Source& source = guard.source();
    if (const auto* is = std::get_if<Equals>(&guard.predicate());
        is && source.access() == Access::KeyAt)
      keys_.emplace(std::pair(source.base().id(), source.key().text()), is->value);
  }
}

string Describer::name(const Source& source) const {
  const auto rename = [&](const auto& self, const Source& step) -> Source {
    if (!step.base() || step.key_source() || step.access() == Access::Retag)
      return step;
    // What a host holds weakly by a name of its own.
    if (step.access() == Access::Call && !step.base().base() &&
        step.kind() == SourceKind::TempLocal)
      return step.base();
    const Source base = self(self, step.base());
    const auto key = step.access() == Access::ValueAt
                         ? keys_.find({step.base().id(), step.key().text()})
                         : keys_.end();
    if (key != keys_.end())
      return base.item(key->second);
    return base == step.base() ? step : step.step_from(base, {});
  };
  return rename(rename, source).name();
}

Difference Describer::difference(const Failure& failure) const {
  const Guard& guard = failure.guard;
  const ir::Aspect* aspect = failure.aspect;
  const auto aspect_name = [&] { return fmt::format(fmt::runtime(aspect->name), failure.index); };
  Difference out{
      .source = name(failure.source), .expected = failure.expected, .actual = failure.found};
  if (!aspect) {
    out = failure.source == guard.source() ||
                  std::holds_alternative<DuplicateInputs>(guard.predicate())
              ? contradiction(guard, name(guard.source()))
              : Difference{guard.text()};
  } else if (failure.is_missing()) {
    out = presence(out.source, true);
  } else if (failure.is_of_condition()) {
    out = failed_condition(guard.text(), failure.found);
  } else if (aspect->property != ir::Property::Other) {
    out.kind = kind_of(aspect->property);
    if (out.kind == Kind::Size || out.kind == Kind::Stride)
      out.dimension = failure.index;
  } else if (aspect->show) {
    out.kind = kind_of_sides(failure);
    out.property = aspect_name();
  } else if (!failure.found.empty()) {
    out = aliasing(out.source, failure.found, false);
  } else {
    if (std::holds_alternative<HostCheck>(guard.predicate()))
      out.source = guard.text();
    out.actual = aspect_name();
  }
  const auto* shape = std::get_if<ShapeGuard>(&guard.predicate());
  out.line = shape && shape->user_location ? line_of({*shape->user_location})
             : guard.user_stack().empty()  ? line_of(guard.framework_stack())
                                           : line_of(guard.user_stack());
  return out;
}

void Describer::join_strides(std::span<const Failure> failures,
                             std::vector<Difference>& differences) {
  // The first failed stride of each tensor stands for them all.
  std::unordered_map<Source, std::pair<Difference*, TensorMatch::Dims>> tensors;
  for (std::size_t i = 0; i < failures.size(); ++i) {
    const auto* match = std::get_if<TensorMatch>(&failures[i].guard.predicate());
    if (!match || differences[i].kind != Kind::Stride)
      continue;
    auto& [first, actual] =
        tensors.try_emplace(failures[i].source, &differences[i], match->strides).first->second;
    actual[failures[i].index] = to_number<std::int64_t>(failures[i].found);
    differences[i].source = first == &differences[i] ? first->source : "";
    first->dimension = {};
    first->expected = dims_text(match->strides);
    first->actual = dims_text(actual);
  }
  std::erase_if(differences,
                [](const Difference& d) { return d.kind == Kind::Stride && d.source.empty(); });
}

std::vector<GuardNode> Describer::tree(const std::function<string(const Guard&)>& text) const {
  struct Node {
    std::vector<Source> children;
    std::vector<string> checks;
  };
  // The top is under no source.
  std::unordered_map<Source, Node> nodes{{Source(), {}}};
  for (const Guard& guard : guards_) {
    string check = text(guard);
    if (check.empty())
      continue;
    const bool is_new = !nodes.contains(guard.source());
    nodes[guard.source()].checks.push_back(std::move(check));
    for (const Source* step = &guard.source(); is_new; step = &step->base()) {
      const auto [base, is_base_new] = nodes.try_emplace(step->base());
      base->second.children.push_back(*step);
      if (!is_base_new)
        break;
    }
  }

  std::vector<GuardNode> tree;
  const auto walk = [&](const auto& self, const Source& source, std::uint32_t depth) -> void {
    Node& node = nodes[source];
    if (!node.checks.empty())
      tree.push_back({depth++, name(source), std::move(node.checks)});
    for (const Source& child : node.children)
      self(self, child, depth);
  };
  walk(walk, Source(), 0);
  return tree;
}

Line line_of(const Stack& stack) {
  return stack.empty() ? Line() : Line{stack.back().file, stack.back().line, stack.back().function};
}

} // namespace guardjit::report
