#include "recorder.h"

#include <algorithm>

namespace guardjit::trace {
namespace {

std::optional<std::size_t> position(const Constant& key, std::size_t size) {
  const std::int64_t index = *key.get_if<std::int64_t>();
  const std::size_t at = std::size_t(index) + (index < 0 ? size : 0);
  return at < size ? std::optional(at) : std::nullopt;
}

const void* identity_of(const Step& input) { return input.value.model()->identity(input.value); }

} // namespace

Journal::Contents& Journal::contents(StepId container) {
  const Step& step = trace_[container];
  if (!step.source)
    return contents_[container];
  const auto [first, is_new] = first_.try_emplace(container);
  if (is_new) {
    first->second = first_by_identity_.try_emplace(identity_of(step), container).first->second;
    visits_.push_back(container);
  }
  Contents& found = contents_[first->second];
  trace_.history.visited.push_back(container);
  trace_.history.entanglements += !found.writes.empty();
  return found;
}

std::span<const StepId> Journal::writes_to(StepId made) const {
  const auto found = contents_.find(made);
  return found == contents_.end() ? std::span<const StepId>() : found->second.writes;
}

std::int64_t Journal::length_of_input(StepId container) {
  const Step& step = trace_[container];
  const std::int64_t length = step.value.model()->length(step.value);
  trace_.guard(step.source, LengthIs{length});
  return length;
}

std::optional<StepId> Journal::find_in_input(StepId owner, const Constant& key) {
  const Step& step = trace_[owner];
  const Load load = {step.kind == Kind::Object ? Access::Attr : Access::Item, key};
  const bool present = !load({&step.value, 1}).is_null();
  if (step.kind == Kind::Object)
    trace_.guard(step.source, HasAttr{*key.get_if<std::string>(), present});
  else if (step.kind == Kind::Dict)
    trace_.guard(step.source, HasKey{key, present});
  else if (!present)
    length_of_input(owner);
  if (!present)
    return std::nullopt;

  const StepId item = trace_.load(owner, load);
  // Any guard on an item proves that it is there, and this one lets the list grow.
  if (step.kind == Kind::List)
    trace_.guard(trace_[item].source, IsNone{trace_[item].kind == Kind::None});
  return item;
}

const std::vector<StepId>& Journal::items(StepId list) {
  Contents& known = contents(list);
  if (!known.items) {
    std::vector<StepId> base(trace_[list].source ? length_of_input(list) : 0);
    for (std::size_t i = 0; i < base.size(); ++i)
      base[i] = trace_.load(list, {Access::Item, i});
    known.items = std::move(base);
    for (const StepId write : known.writes)
      apply(write, known);
  }
  return *known.items;
}

void Journal::apply(StepId id, Contents& contents) const {
  const Step& step = trace_[id];
  const Write& write = *step.get_if<Write>();
  if (trace_[step.operands[0]].kind != Kind::List) {
    contents.latest[write.key] = id;
    if (!contents.keys)
      return;
    if (write.edit == Edit::Erase && contents.present.erase(write.key))
      std::erase(*contents.keys, write.key);
    else if (contents.present.insert(write.key).second)
      contents.keys->push_back(write.key);
  } else if (auto& items = contents.items) {
    if (write.edit == Edit::Append)
      return items->push_back(step.operands[1]);
    const auto at = items->begin() + std::ptrdiff_t(*position(write.key, items->size()));
    if (write.edit == Edit::Set)
      *at = step.operands[1];
    else
      items->erase(at);
  }
}

std::optional<StepId> Journal::find(StepId owner, const Constant& key) {
  const Contents& known = contents(owner);
  const Step& step = trace_[owner];
  if (step.kind == Kind::List && (!step.source || !known.writes.empty())) {
    const auto& all = items(owner);
    const auto at = position(key, all.size());
    return at ? std::optional(all[*at]) : std::nullopt;
  }
  if (const auto written = known.latest.find(key); written != known.latest.end()) {
    const StepIds& operands = trace_[written->second].operands;
    return operands.size() > 1 ? std::optional(operands[1]) : std::nullopt;
  }
  return step.source ? find_in_input(owner, key) : std::nullopt;
}

std::int64_t Journal::length(StepId container) {
  if (contents(container).writes.empty())
    return trace_[container].source ? length_of_input(container) : 0;
  return trace_[container].kind == Kind::List ? std::ssize(items(container))
                                              : std::ssize(keys(container));
}

const Constant::List& Journal::keys(StepId dict) {
  Contents& known = contents(dict);
  // Without writes it may be a region that asks, and each needs the guard.
  if (!known.keys || known.writes.empty()) {
    known.keys.emplace();
    if (const Step& step = trace_[dict]; step.source) {
      known.keys = step.value.model()->keys(step.value);
      trace_.guard(step.source, KeysAre{*known.keys});
    }
    known.present = {known.keys->begin(), known.keys->end()};
    for (const StepId write : known.writes)
      apply(write, known);
  }
  return *known.keys;
}

void Journal::write(const Write& write, const StepIds& operands) {
  Contents& known = contents(operands[0]);
  trace_.history.entanglements += bool(trace_[operands[0]].source);
  known.writes.push_back(trace_.add({write, Stage::After, Kind::None, operands}));
  apply(known.writes.back(), known);
}

/// Eagerly, a write that drops a reference may have freed the referent by now.
void Journal::require_no_release(Kind referent) {
  for (const StepId owner : visits_) {
    if (first_.at(owner) != owner)
      continue;
    for (const StepId id : contents_[owner].writes) {
      const Write& write = *trace_[id].get_if<Write>();
      if (write.edit == Edit::Append)
        continue;
      Kind old = Kind::List;
      if (trace_[owner].kind != Kind::List) {
        const auto found = find_in_input(owner, write.key);
        old = found ? trace_.kind(*found) : Kind::None;
      }
      if (old == referent || (old >= Kind::Static && old != Kind::Tensor && old != Kind::Weak))
        trace_.fail("a weak reference is read after a write to " + trace_[owner].source.name() +
                    " that may have freed its referent");
    }
  }
}

StepId Journal::referent(StepId weak) {
  ++trace_.history.entanglements;
  const Step& step = trace_[weak];
  const StepId target = step.source ? trace_.load(weak, {Access::Call}) : step.operands[0];
  const Step& found = trace_[target];
  if (!found.source)
    trace_.fail("a weak reference is read whose referent the trace made");
  // Like any input, it is guarded only once it is looked at: a hit reads it afresh.
  const bool has_writes = std::ranges::any_of(
      visits_, [&](StepId visited) { return !contents_[first_.at(visited)].writes.empty(); });
  if (has_writes && !found.get_if<Root>() && trace_.kind(target) != Kind::None)
    require_no_release(found.kind);
  return target;
}

void Journal::guard_aliasing() {
  // Objects of different types cannot be one, and every type here is guarded.
  struct Group {
    Sources distinct;
    bool is_written = false;
  };
  std::unordered_map<Constant, std::size_t> by_type;
  std::vector<Group> groups;
  const auto group_of = [&](StepId id) -> Group& {
    const auto [at, is_new] = by_type.try_emplace(trace_.type(id), groups.size());
    return is_new ? groups.emplace_back() : groups[at->second];
  };
  for (const StepId id : visits_)
    group_of(id).is_written |= !contents_[first_.at(id)].writes.empty();
  for (const StepId id : visits_) {
    Group& group = group_of(id);
    if (first_.at(id) == id)
      group.distinct.push_back(trace_[id].source);
    else if (group.is_written)
      trace_.guard(trace_[first_.at(id)].source, DuplicateInputs{trace_[id].source});
  }
  for (const auto& [distinct, is_written] : groups)
    if (is_written && distinct.size() > 1)
      trace_.guard(distinct[0], NoAliasing{{distinct.begin() + 1, distinct.end()}});
}

void Journal::roll_back(std::size_t steps, std::size_t visits) {
  for (; visits_.size() > visits; visits_.pop_back()) {
    const StepId id = visits_.back();
    if (first_.at(id) == id)
      first_by_identity_.erase(identity_of(trace_[id]));
    first_.erase(id);
  }
  const auto is_gone = [&](StepId id) { return std::size_t(id) >= steps; };
  std::erase_if(contents_, [&](const auto& entry) { return is_gone(entry.first); });
  for (auto& [id, known] : contents_) {
    // They may be loads that are gone, or rest on a guard that is.
    known.items.reset();
    known.keys.reset();
    if (std::erase_if(known.writes, is_gone) == 0)
      continue;
    known.latest.clear();
    for (const StepId write : known.writes)
      apply(write, known);
  }
}

} // namespace guardjit::trace
