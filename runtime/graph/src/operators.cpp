#include <guardjit/graph/operators.h>

#include "names.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <shared_mutex>

namespace guardjit::graph {
namespace {

// The words of operators.inc. They are plain data, which compiles far faster than Effects would.

enum Form : std::uint8_t { Function, Schema, VoidSchema, HigherOrder };

struct Place {
  int position = -1;
  const char* keyword = nullptr;
};

struct ListedEffect {
  Effect::Kind kind;
  Place written = {-1, ""};
  Place only_if = {};
  bool on_by_default = false;
};

constexpr ListedEffect other() { return {Effect::Kind::Other}; }
constexpr ListedEffect draws() { return {Effect::Kind::Random}; }
constexpr ListedEffect writes(Place place) { return {Effect::Kind::Writes, place}; }
constexpr ListedEffect if_on(Place place, ListedEffect effect) {
  return {effect.kind, effect.written, place, false};
}
constexpr ListedEffect unless_off(Place place, ListedEffect effect) {
  return {effect.kind, effect.written, place, true};
}

class Registry {
public:
  Registry() {
#include "operators.inc"
  }

  void insert(std::string_view name, Operator entry) {
    const std::unique_lock lock(mutex_);
    by_name_[save(arena_, name)] = &entries_.emplace_back(std::move(entry));
  }

  const Operator* find(std::string_view name) const {
    const std::shared_lock lock(mutex_);
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? nullptr : found->second;
  }

private:
  [[gnu::noinline]] void add(std::string_view prefix, Form form,
                             std::initializer_list<ListedEffect> effects, std::string_view names) {
    using enum Operator::Kind;
    Operator& entry = entries_.emplace_back();
    entry.kind = form == Form::Function      ? Function
                 : form == Form::HigherOrder ? HigherOrder
                                             : Schema;
    entry.returns_nothing = form == VoidSchema;
    for (const auto& [kind, written, only_if, on_by_default] : effects) {
      entry.effects.push_back({kind, {written.position, written.keyword}, {}, on_by_default});
      if (only_if.keyword)
        entry.effects.back().only_if = Parameter{only_if.position, only_if.keyword};
    }
    // Most of PyTorch's functions take `out=`, and none takes it for another purpose.
    if (entry.kind == Function)
      entry.effects.push_back({Effect::Kind::Writes, {-1, "out"}, Parameter{-1, "out"}});

    std::string name;
    for_each_piece(names.substr(0, names.size() - 1), ' ', [&](std::string_view last) {
      by_name_[save(arena_, name.assign(prefix).append(last))] = &entry;
    });
  }

  mutable std::shared_mutex mutex_;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_map<std::string_view, const Operator*> by_name_{1 << 14, &arena_};
  std::deque<Operator> entries_;
};

Registry& registry() {
  // Never destroyed: other threads may be compiling while the program exits.
  static Registry& instance = *new Registry;
  return instance;
}

} // namespace

const Argument* Parameter::in(const Node& node) const {
  if (position >= 0 && std::size_t(position) < node.args().size())
    return &node.args()[position];
  const Argument* found = find_keyword(node.kwargs(), keyword);
  // What schemas call `self`, their Python functions call `input`.
  return !found && keyword == "self" ? find_keyword(node.kwargs(), "input") : found;
}

bool Effect::applies_to(const Node& node) const {
  if (!only_if)
    return true;
  const Argument* value = only_if->in(node);
  if (!value)
    return on_by_default;
  // `train=None` draws, and `max_norm=0` writes.
  const bool off = kind == Kind::Random ? *value == 0 || *value == 0.0 : value->is_none();
  return !off && *value != false;
}

bool Operator::always_mutates() const {
  return std::ranges::any_of(effects, [](const Effect& effect) {
    return effect.kind == Effect::Kind::Writes && !effect.only_if;
  });
}

void register_operator(std::string_view name, Operator entry) {
  registry().insert(name, std::move(entry));
}

const Operator* find_operator(std::string_view name) { return registry().find(name); }

const Operator* find_operator(const Node& node) {
  if (node.opcode() == Opcode::CallMethod)
    return find_operator("torch.Tensor." + std::string(node.target()));
  return node.opcode() == Opcode::CallFunction ? find_operator(node.target()) : nullptr;
}

std::vector<Node*> mutated_inputs(const Node& node) {
  std::vector<Node*> mutated;
  const Operator* entry = find_operator(node);
  if (!entry)
    return mutated;
  std::unordered_set<Node*> seen;
  for (const Effect& effect : entry->effects)
    if (effect.kind == Effect::Kind::Writes && effect.applies_to(node))
      if (const Argument* written = effect.written.in(node))
        written->for_each_node([&](Node* input) {
          if (seen.insert(input).second)
            mutated.push_back(input);
        });
  return mutated;
}

} // namespace guardjit::graph
