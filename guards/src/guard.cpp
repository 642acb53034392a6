#include <guardjit/guard.h>

#include "join.h"

#include <guardjit/detail/string_literals.h>

#include <boost/container_hash/hash.hpp>
#include <fmt/format.h>

#include <unordered_set>

namespace guardjit {
namespace {

bool has_repeats(const Sources& sources) {
  return std::unordered_set<Source>(sources.begin(), sources.end()).size() != sources.size();
}

Sources all_sources(const Source& source, const Predicate& predicate) {
  Sources sources = sources_of(predicate);
  if (!source || source.kind() != SourceKind::ShapeEnv)
    sources.insert(sources.begin(), source);
  return sources;
}

} // namespace

Guard::Guard(Source source, Predicate predicate, Stack user_stack)
    : source_(std::move(source)), predicate_(std::move(predicate)),
      user_stack_(std::move(user_stack)) {
  validate(source_, predicate_).value();
  hash_ = hash_value(predicate_);
  boost::hash_combine(hash_, source_.id());
}

Status Guard::validate(const Source& source, const Predicate& predicate) {
  const auto refuse = [&](std::string_view why) {
    return Error(fmt::format("cannot guard {}: {}", describe(predicate, source), why));
  };
  const Sources sources = all_sources(source, predicate);
  for (const Source& read : sources) {
    if (!read)
      return Error(fmt::format("{} was given an empty source", check_name(predicate)));
  }
  for (const Source& read : sources) {
    if (read.kind() == SourceKind::Constant)
      return refuse("a constant cannot change");
    if (read.kind() == SourceKind::SyntheticLocal &&
        (read.access() == Access::Attr || std::holds_alternative<HasAttr>(predicate)))
      return refuse("a synthetic local has no attributes outside the trace");
  }
  const Overloaded needs_distinct_sources = {
      [](const AnyOf<DuplicateInputs, NoAliasing, StorageOverlap> auto&) { return true; },
      [](const AnyOf<ShapeGuard, HostCheck> auto&) { return false; },
      [](const Unary auto&) { return false; },
  };
  if (std::visit(needs_distinct_sources, predicate) && has_repeats(sources))
    return refuse("its sources must differ");
  if (const auto* length = std::get_if<LengthIs>(&predicate); length && length->length < 0)
    return refuse("a length cannot be negative");
  if (const auto* tensor = std::get_if<TensorMatch>(&predicate);
      tensor && !tensor->strides.empty() && tensor->strides.size() != tensor->sizes.size())
    return refuse("it needs one stride per size, or none");
  return {};
}

Sources Guard::sources() const { return all_sources(source_, predicate_); }

Status Guard::add_export_info(std::string check_type, Constant guarded_class,
                              const std::vector<std::string>& code,
                              const std::shared_ptr<const void>& guarded_object) {
  // Copies of a guard share their info until one of them adds to it.
  ExportInfo info = export_info_ ? *export_info_ : ExportInfo();
  if (!info.guarded_class.is_none() && info.guarded_class != guarded_class)
    return Error(fmt::format("{}: the guarded class was {}, and cannot become {}", text(),
                             info.guarded_class.text(), guarded_class.text()));
  if (const auto living = info.guarded_object.lock(); living && living != guarded_object)
    return Error(fmt::format("{}: the guarded object still lives, and cannot change", text()));
  info.check_types.push_back(std::move(check_type));
  info.code.insert(info.code.end(), code.begin(), code.end());
  info.guarded_class = std::move(guarded_class);
  info.guarded_object = guarded_object;
  export_info_ = std::make_shared<const ExportInfo>(std::move(info));
  return {};
}

std::string Guard::details() const {
  std::string out = fmt::format("Name: \"{}\"\n    Source: {}\n    Create Function: {}\n",
                                source_.name(), to_string(source_.kind()), check_name(predicate_));
  if (export_info_) {
    const auto quote = [](const std::string& text) { return string_repr(text); };
    out += fmt::format("    Guard Types: [{}]\n    Code List: [{}]\n    Guarded Class: {}\n",
                       join(export_info_->check_types, quote), join(export_info_->code, quote),
                       export_info_->guarded_class.text());
  }
  return out;
}

} // namespace guardjit
