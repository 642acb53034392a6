#include <guardjit/guards_set.h>

#include <algorithm>
#include <tuple>

namespace guardjit {

GuardsSet::GuardsSet(std::initializer_list<Guard> guards, std::source_location caller) {
  for (const Guard& guard : guards)
    add(guard, caller);
}

bool GuardsSet::add(Guard guard, std::source_location caller) {
  if (contains(guard))
    return false;
  if (guard.framework_stack().empty() && caller.line() != 0)
    guard.set_framework_stack({StackFrame::at(caller)});
  append(std::move(guard));
  return true;
}

void GuardsSet::update(const GuardsSet& other) {
  for (const Guard& guard : other)
    if (!contains(guard))
      append(guard);
}

std::size_t GuardsSet::remove_from(const Source& source) {
  GuardsSet kept;
  for (const Guard& guard : guards_)
    if (!guard.source().is_from(source))
      kept.append(guard);
  std::swap(*this, kept);
  return kept.size() - size();
}

GuardsSet::Selection GuardsSet::on(const Source& source) const {
  Selection out;
  if (const auto found = by_source_.find(source); found != by_source_.end())
    for (const std::uint32_t index : found->second)
      out.push_back(&guards_[index]);
  return out;
}

std::vector<const Guard*> GuardsSet::sorted() const {
  // Guards lie in one array, so their addresses break ties by insertion order.
  std::vector<std::tuple<bool, SourceKind, std::size_t, std::string, std::size_t, const Guard*>>
      keys;
  for (const Guard& guard : guards_) {
    std::string name = guard.source().name();
    const std::size_t length = name.size();
    keys.emplace_back(std::holds_alternative<DuplicateInputs>(guard.predicate()),
                      guard.source().kind(), length, std::move(name), guard.predicate().index(),
                      &guard);
  }
  std::ranges::sort(keys);
  std::vector<const Guard*> out;
  out.reserve(keys.size());
  for (const auto& key : keys)
    out.push_back(std::get<const Guard*>(key));
  return out;
}

GuardsSet GuardsSet::operator-(const GuardsSet& other) const {
  GuardsSet out;
  for (const Guard& guard : guards_)
    if (!other.contains(guard))
      out.append(guard);
  return out;
}

bool GuardsSet::operator==(const GuardsSet& other) const {
  return size() == other.size() &&
         std::ranges::all_of(guards_, [&](const Guard& guard) { return other.contains(guard); });
}

const Guard* GuardsSet::find(const Guard& guard) const {
  for (auto [at, last] = by_hash_.equal_range(guard.hash()); at != last; ++at)
    if (guards_[at->second] == guard)
      return &guards_[at->second];
  return nullptr;
}

void GuardsSet::append(Guard guard) {
  const auto index = std::uint32_t(guards_.size());
  by_hash_.emplace(guard.hash(), index);
  by_source_[guard.source()].push_back(index);
  guards_.push_back(std::move(guard));
}

} // namespace guardjit
