#include <guardjit/guards_set.h>

#include <algorithm>
#include <tuple>

namespace guardjit {
namespace {

std::uint32_t mix(std::uint64_t key) { return std::uint32_t(key * 0x9e3779b97f4a7c15 >> 32); }

} // namespace

void GuardsSet::Index::push(std::uint64_t key) {
  if (2 * links_.size() >= heads_.size()) {
    heads_.assign(std::max<std::size_t>(16, 4 * heads_.size()), kEnd);
    for (std::uint32_t position = 0; position < links_.size(); ++position)
      link(position);
  }
  links_.push_back({mix(key), kEnd});
  link(std::uint32_t(links_.size() - 1));
}

void GuardsSet::Index::link(std::uint32_t position) {
  links_[position].next = std::exchange(heads_[bucket(links_[position].hash)], position);
}

void GuardsSet::Index::pop() {
  heads_[bucket(links_.back().hash)] = links_.back().next;
  links_.pop_back();
}

std::uint32_t GuardsSet::Index::first(std::uint64_t key) const {
  return heads_.empty() ? kEnd : heads_[bucket(mix(key))];
}

/// The guards added between two checkpoints. Never empty, and never changed while it is shared.
struct GuardsSet::Layer {
  // One at a time: a long history would overflow the stack.
  ~Layer() {
    while (below.top_.use_count() == 1)
      below = std::exchange(below.top_->below, {});
  }

  Snapshot below;
  std::size_t start = 0;
  std::vector<Guard> guards;
};

std::size_t GuardsSet::Snapshot::size() const {
  return top_ ? top_->start + top_->guards.size() : 0;
}

std::size_t GuardsSet::Snapshot::shared_with(const Snapshot& other) const {
  const Snapshot* a = this;
  for (const Snapshot* b = &other; a->top_ != b->top_; a = &a->top_->below)
    if (a->size() < b->size())
      std::swap(a, b);
  return a->size();
}

void GuardsSet::Snapshot::append_to(GuardsSet& set, std::size_t from) const {
  std::vector<const Layer*> layers;
  for (const Snapshot* at = this; at->size() > from; at = &at->top_->below)
    layers.push_back(at->top_.get());
  for (; !layers.empty(); layers.pop_back())
    for (const Guard& guard : layers.back()->guards)
      set.append(Guard(guard));
}

std::optional<GuardsSet> GuardsSet::Snapshot::diff(const Snapshot& other) const {
  const std::size_t shared = shared_with(other);
  GuardsSet ours, theirs;
  append_to(ours, shared);
  other.append_to(theirs, shared);
  if (!theirs.empty())
    ours = ours - theirs;
  return ours.empty() ? std::nullopt : std::optional(std::move(ours));
}

bool GuardsSet::Snapshot::operator==(const Snapshot& other) const {
  return size() == other.size() && !diff(other);
}

GuardsSet::Snapshot GuardsSet::checkpoint() const {
  if (const std::size_t start = saved_.size(); start < size()) {
    auto layer = std::make_shared<Layer>();
    layer->below = saved_;
    layer->start = start;
    layer->guards.assign(begin() + std::ptrdiff_t(start), end());
    saved_.top_ = std::move(layer);
  }
  return saved_;
}

void GuardsSet::restore(Snapshot snapshot) {
  truncate(snapshot.shared_with(saved_));
  snapshot.append_to(*this, size());
  saved_ = std::move(snapshot);
}

GuardsSet::GuardsSet(std::initializer_list<Guard> guards, std::source_location caller) {
  for (const Guard& guard : guards)
    add(guard, caller);
}

bool GuardsSet::add(Guard guard, std::source_location caller) {
  if (contains(guard))
    return false;
  if (guard.framework_stack().empty() && caller.line() != 0) {
    Stack stack;
    stack.push_back(StackFrame::at(caller));
    guard.set_framework_stack(std::move(stack));
  }
  append(std::move(guard));
  return true;
}

void GuardsSet::update(const GuardsSet& other) {
  for (const Guard& guard : other)
    if (!contains(guard))
      append(Guard(guard));
}

std::size_t GuardsSet::remove_from(const Source& source) {
  const auto goes = [&](const Guard& guard) { return guard.source().is_from(source); };
  const auto first = std::ranges::find_if(guards_, goes);
  const std::size_t before = size();
  std::vector<Guard> kept;
  std::remove_copy_if(first, guards_.end(), std::back_inserter(kept), goes);
  truncate(first - guards_.begin());
  for (Guard& guard : kept)
    append(std::move(guard));
  return before - size();
}

bool GuardsSet::contains(const Guard& guard) const {
  for (auto at = by_hash_.first(guard.hash()); at != Index::kEnd; at = by_hash_.next(at))
    if (guards_[at] == guard)
      return true;
  return false;
}

GuardsSet::Selection GuardsSet::on(const Source& source) const {
  Selection out;
  const std::size_t key = std::hash<Source>()(source);
  for (auto at = by_source_.first(key); at != Index::kEnd; at = by_source_.next(at))
    if (guards_[at].source() == source)
      out.push_back(&guards_[at]);
  std::reverse(out.begin(), out.end());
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
      out.append(Guard(guard));
  return out;
}

bool GuardsSet::operator==(const GuardsSet& other) const {
  return size() == other.size() &&
         std::ranges::all_of(guards_, [&](const Guard& guard) { return other.contains(guard); });
}

void GuardsSet::append(Guard&& guard) {
  // Guards are large and slow to move, and room that is never touched costs nothing.
  if (size() == guards_.capacity())
    guards_.reserve(4 * size());
  by_hash_.push(guard.hash());
  by_source_.push(guard.source().id());
  guards_.push_back(std::move(guard));
}

void GuardsSet::truncate(std::size_t size) {
  while (saved_.size() > size)
    saved_ = Snapshot(saved_.top_->below);
  for (; guards_.size() > size; guards_.pop_back()) {
    by_hash_.pop();
    by_source_.pop();
  }
}

} // namespace guardjit
