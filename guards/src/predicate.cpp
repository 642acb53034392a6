#include <guardjit/predicate.h>

#include "join.h"

#include <boost/container_hash/hash.hpp>
#include <fmt/format.h>

namespace guardjit {
namespace {

std::string names(const Sources& sources) { return join(sources, &Source::name); }

} // namespace

std::string dims_text(const TensorMatch::Dims& dims) {
  return "[" + join(dims, [](const auto& dim) { return dim ? std::to_string(*dim) : "None"; }) +
         "]";
}

std::string ShapeGuard::location() const {
  const std::string framework = framework_location ? framework_location->text() : "unknown";
  return user_location ? fmt::format("{} ({})", user_location->text(), framework)
                       : fmt::format("({})", framework);
}

std::string_view check_name(const Predicate& predicate) {
  using Name = std::string_view;
  return std::visit(
      Overloaded{
          [](const TypeIs&) -> Name { return "TYPE_MATCH"; },
          [](const IdIs&) -> Name { return "ID_MATCH"; },
          [](const IsNone& p) -> Name { return p.none ? "NONE_MATCH" : "NOT_NONE_MATCH"; },
          [](const IsAlive&) -> Name { return "WEAKREF_ALIVE"; },
          [](const LengthIs&) -> Name { return "SEQUENCE_LENGTH"; },
          [](const Equals&) -> Name { return "EQUALS_MATCH"; },
          [](const StateIs&) -> Name { return "GLOBAL_STATE"; },
          [](const HasAttr&) -> Name { return "HASATTR"; },
          [](const HasKey& p) -> Name { return p.present ? "DICT_CONTAINS" : "DICT_NOT_CONTAINS"; },
          [](const KeysAre&) -> Name { return "DICT_KEYS_MATCH"; },
          [](const TensorMatch&) -> Name { return "TENSOR_MATCH"; },
          [](const ShapeGuard&) -> Name { return "SHAPE_ENV"; },
          [](const NoAliasing&) -> Name { return "NO_TENSOR_ALIASING"; },
          [](const StorageOverlap&) -> Name { return "STORAGE_OVERLAPPING"; },
          [](const HostCheck& p) -> Name { return p.name; },
          [](const DuplicateInputs&) -> Name { return "DUPLICATE_INPUT"; },
      },
      predicate);
}

std::string describe(const Predicate& predicate, const Source& subject) {
  using fmt::format;
  const std::string x = subject.name();
  return std::visit(
      Overloaded{
          [&](const TypeIs& p) {
            const auto* name = p.type.get_if<std::string>();
            return format("type({}) is {}", x, name ? *name : p.type.text());
          },
          [&](const IdIs& p) { return format("{} is {}", x, p.object.text()); },
          [&](const IsNone& p) { return format("{} is {}None", x, p.none ? "" : "not "); },
          [&](const IsAlive&) { return format("{}() is not None", x); },
          [&](const LengthIs& p) { return format("len({}) == {}", x, p.length); },
          [&](const Equals& p) { return format("{} == {}", x, p.value.text()); },
          [&](const StateIs& p) { return format("{} == {}", x, p.value.text()); },
          [&](const HasAttr& p) {
            return format("{}hasattr({}, {})", p.present ? "" : "not ", x, Constant(p.name).text());
          },
          [&](const HasKey& p) {
            return format("{} {}in {}", p.key.text(), p.present ? "" : "not ", x);
          },
          [&](const KeysAre& p) {
            return format("list({}) == [{}]", x, join(p.keys, &Constant::text));
          },
          [&](const TensorMatch& p) {
            return format("check_tensor({}, dtype={}, device={}, flags={}, size={}, stride={})", x,
                          p.dtype, p.device, p.flags, dims_text(p.sizes), dims_text(p.strides));
          },
          [&](const ShapeGuard& p) { return p.expr.text(); },
          [&](const NoAliasing& p) {
            return format("check_no_aliasing({}, {})", x, names(p.others));
          },
          [&](const StorageOverlap& p) {
            return format("check_overlapping(overlapping=[{}], non_overlapping=[{}])",
                          names(p.overlapping), names(p.disjoint));
          },
          [&](const HostCheck& p) {
            return format("{}({}{}{})", p.name, x, p.others.empty() ? "" : ", ", names(p.others));
          },
          [&](const DuplicateInputs& p) { return format("{} is {}", x, p.other.name()); },
      },
      predicate);
}

Sources sources_of(const Predicate& predicate) {
  Sources out;
  std::visit(Overloaded{
                 [&](const ShapeGuard& p) { p.expr.collect_sources(out); },
                 [&](const NoAliasing& p) { out = p.others; },
                 [&](const HostCheck& p) { out = p.others; },
                 [&](const DuplicateInputs& p) { out.push_back(p.other); },
                 [&](const StorageOverlap& p) {
                   out = p.overlapping;
                   out.insert(out.end(), p.disjoint.begin(), p.disjoint.end());
                 },
                 [](const Unary auto&) {},
             },
             predicate);
  return out;
}

// Covers what tells apart the many guards that one source may have; equality does the rest.
std::size_t hash_value(const Predicate& predicate) {
  std::size_t seed = std::visit(
      Overloaded{
          [](const Equals& p) { return p.value.hash(); },
          [](const HasAttr& p) { return std::hash<std::string>()(p.name); },
          [](const HasKey& p) { return p.key.hash(); },
          [](const ShapeGuard& p) { return p.expr.hash(); },
          [](const HostCheck& p) { return p.argument.hash() ^ std::hash<std::string>()(p.name); },
          [](const Unary auto&) { return std::size_t(0); },
          [](const AnyOf<NoAliasing, StorageOverlap, DuplicateInputs> auto&) {
            return std::size_t(0);
          },
      },
      predicate);
  boost::hash_combine(seed, predicate.index());
  for (const Source& source : sources_of(predicate))
    boost::hash_combine(seed, source.id());
  return seed;
}

} // namespace guardjit
