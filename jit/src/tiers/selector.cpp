#include <guardjit/selector.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>

namespace guardjit {
namespace {

/// Trying this few entries in turn is as quick as a probe.
constexpr std::size_t kFewEntries = 2;

/// How the entries of one node would be divided by a subject: a word that some of them test.
struct Division {
  /// The entries that test the subject, by the word that they expect.
  std::map<ir::Word, std::vector<std::uint32_t>> cases;
  /// How many entries test the subject.
  std::size_t having = 0;
  /// The first entry that has the subject, and its exit.
  std::uint32_t entry = 0;
  ir::ValueId exit{};
  std::uint32_t last_entry = 0;

  /// How many entries would still need checking after the probe, in the worst case.
  std::size_t worst(std::size_t total) const {
    std::size_t largest = 0;
    for (const auto& [word, entries] : cases)
      largest = std::max(largest, entries.size());
    return largest + total - having;
  }
};

std::optional<Division> best_division(std::span<const std::uint32_t> members,
                                      std::span<const Selector::Entry> entries) {
  std::unordered_map<std::size_t, Division> divisions;
  std::vector<Division*> in_order;
  for (const std::uint32_t member : members) {
    for (const ir::SwitchPoint& point : entries[member].points) {
      const auto [at, is_new] =
          divisions.try_emplace(point.subject, Division{{}, 0, member, point.exit});
      Division& division = at->second;
      if (is_new)
        in_order.push_back(&division);
      else if (division.last_entry == member)
        continue;
      division.last_entry = member;
      division.cases[point.expected_now()].push_back(member);
      ++division.having;
    }
  }
  const auto worst = [&](const Division* division) { return division->worst(members.size()); };
  const auto best = std::ranges::min_element(in_order, {}, worst);
  if (best == in_order.end() || worst(*best) == members.size())
    return std::nullopt;

  // A probe repeats one entry's checks on the way to its word, and narrows nothing if they fail. So
  // if the entries disagree on one of those checks, they are divided by that check first.
  const Selector::Entry& entry = entries[(*best)->entry];
  for (const ir::SwitchPoint& point : entry.points) {
    Division& earlier = divisions[point.subject];
    if (earlier.cases.size() > 1 && may_protect(*entry.program, point.exit, (*best)->exit))
      return std::move(earlier);
  }
  return std::move(**best);
}

} // namespace

Selector::Selector(std::span<const Entry> entries, std::size_t scratch_root)
    : scratch_root_(scratch_root), top_{std::vector<std::uint32_t>(entries.size())} {
  std::iota(top_.entries.begin(), top_.entries.end(), 0);
  // An entry that does not test a node's subject is copied into every child of the node. Without a
  // budget, the tree could grow exponentially.
  std::size_t budget = 16 * entries.size();
  split(top_, entries, budget);
  for (std::size_t i = 0; i < nodes_.size(); ++i) // NOLINT(modernize-loop-convert): it grows
    split(*nodes_[i], entries, budget);
}

void Selector::split(Node& node, std::span<const Entry> entries, std::size_t& budget) {
  if (node.entries.size() <= kFewEntries || node.entries.size() > budget)
    return;
  budget -= node.entries.size();
  const auto division = best_division(node.entries, entries);
  if (!division)
    return;

  std::vector<bool> has_subject(entries.size());
  for (const auto& [word, members] : division->cases)
    for (const std::uint32_t member : members)
      has_subject[member] = true;
  std::vector<std::uint32_t> lacking = node.entries;
  std::erase_if(lacking, [&](std::uint32_t member) { return has_subject[member]; });

  const auto child_with = [&](const std::vector<std::uint32_t>& members) {
    Node& child = *nodes_.emplace_back(std::make_unique<Node>());
    std::ranges::merge(members, lacking, std::back_inserter(child.entries));
    return &child;
  };
  node.probe.emplace(make_probe(*entries[division->entry].program, division->exit, scratch_root_));
  node.cases = WordMap<const Node>(division->cases.size());
  for (const auto& [word, members] : division->cases)
    node.cases.insert(word, child_with(members));
  node.otherwise = child_with({});
}

bool Selector::is_native() const {
  const auto is_ready = [](const Node& node) { return !node.probe || node.probe->is_native(); };
  return is_ready(top_) && std::ranges::all_of(nodes_, [&](const auto& n) { return is_ready(*n); });
}

} // namespace guardjit
