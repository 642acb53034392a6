// From raw differences to causes: drop those that follow from others, fold those that are alike,
// and pick the entry that is left with the fewest.

#include "consequences.h"
#include "spelling.h"
#include "wording.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <tuple>

namespace guardjit::report {
namespace {

using std::string;
using std::string_view;

struct Advisers {
  FindHint hint;
  FindCure cure;
};

/// A cause, while places are still joining it.
struct Group {
  const Difference* first;
  /// Of the source, with wildcards.
  std::vector<string> path;
  const Hint* hint;
  string_view cure;
  std::size_t places = 1;
  bool values_vary = false;
  bool is_exact;

  Group(const Difference& difference, Advisers find)
      : first(&difference), hint(find.hint ? find.hint(difference) : nullptr),
        cure(find.cure ? find.cure(difference) : ""),
        is_exact(difference.is_exact_size || difference.is_exact_number) {
    string source = user_spelling(difference.source);
    // The objects in a dict are replaced together, whether guards name their keys or not.
    if (difference.kind == Kind::Identity)
      source = without_positions(source);
    for (const string_view step : steps(source))
      path.emplace_back(step);
    // Users think of the function and the list of modules, not of what is inside them.
    if (path.size() > 1 &&
        path.back() == (difference.kind == Kind::Length ? "._modules" : ".__code__"))
      path.pop_back();
  }

  string source() const { return fmt::format("{}", fmt::join(path, "")); }

  void absorb(const Group& other) {
    places += other.places;
    values_vary |= other.values_vary ||
                   (first->kind != Kind::Shape &&
                    (first->expected != other.first->expected ||
                     (!other.first->actual.empty() && first->actual != other.first->actual)));
    is_exact |= other.is_exact;
    if (cure != other.cure)
      cure = "";
    if (hint != other.hint)
      hint = nullptr;
    if (!first->line && other.first->line)
      first = other.first;
    widen(other.path);
  }

private:
  /// Makes the path match `other` too.
  void widen(const std::vector<string>& other) {
    const auto alike = [](const string& a, const string& b) {
      return a == b || ((is_index(a) || a == "[*]") && (is_index(b) || b == "[*]"));
    };
    const auto shorter = std::min(path.size(), other.size());
    std::size_t head = 0, tail = 0;
    for (; head < shorter && alike(path[head], other[head]); ++head)
      if (path[head] != other[head])
        path[head] = "[*]";
    if (head == path.size() && head == other.size())
      return;
    while (head + tail < shorter && path.rbegin()[long(tail)] == other.rbegin()[long(tail)])
      ++tail;
    const auto gap = path.erase(path.begin() + long(head), path.end() - long(tail));
    if (head == 0 || path[head - 1] != ".*")
      path.insert(gap, ".*");
  }
};

/// Merges the groups that share a key, wherever they `are_enough`. Keeps their order.
template <class Key>
void fold(std::vector<Group>& groups, bool (*are_enough)(std::span<Group* const>), Key key_of) {
  std::map<decltype(key_of(groups[0])), std::vector<Group*>> alike;
  for (Group& group : groups)
    alike[key_of(group)].push_back(&group);
  for (const auto& [key, members] : alike)
    if (are_enough(members))
      for (Group* other : std::span(members).subspan(1)) {
        members[0]->absorb(*other);
        other->places = 0;
      }
  std::erase_if(groups, [](const Group& group) { return group.places == 0; });
}

auto aspect(const Group& group) {
  return std::tuple(group.first->kind, string_view(group.first->property), group.first->dimension);
}

/// layers[0].scale and layers[1].scale are alike, whatever their values.
auto but_for_indices(const Group& group) {
  return std::pair(aspect(group), with_any_index(group.source()));
}

/// So is one change all over an object: to attributes of one name, or to tensors and whole
/// objects of any.
auto by_change(const Group& group) {
  const Difference& first = *group.first;
  const bool is_condition = first.kind >= Kind::Setting || group.path.empty();
  const bool has_any_name = first.kind <= Kind::DispatchKeys || first.kind == Kind::Identity;
  const auto is_named = [](const string& step) { return with_any_index(step) != "[*]"; };
  const auto name = std::find_if(group.path.rbegin(), group.path.rend(), is_named);
  return std::tuple(aspect(group), is_condition ? first.source : group.path.front(),
                    is_condition || has_any_name || name == group.path.rend() ? "" : *name,
                    string_view(first.expected), string_view(first.actual));
}

/// Whether so many like changes are unlikely to be a coincidence.
bool are_one_change(std::span<Group* const> groups) {
  const Kind kind = groups[0]->first->kind;
  // Each resized input needs a fix of its own, so a handful keep their names.
  if (kind <= Kind::DispatchKeys)
    return groups.size() >= (kind == Kind::Size ? 6 : 3);
  std::size_t places = 0;
  for (const Group* group : groups)
    places += group->places;
  return places >= (kind == Kind::Str || kind == Kind::Float ? 2 : 3);
}

Cause to_cause(const Group& group) {
  const Difference& first = *group.first;
  Cause cause = plain_cause(first);
  cause.source = group.source();
  cause.places = group.places;
  cause.values_vary = group.values_vary;
  cause.is_exact = group.is_exact;
  cause.is_item = is_presence_of_item(first);
  cause.cure = group.cure;
  cause.hint = group.hint;
  cause.fix = group.hint ? group.hint->fix(cause.source, first) : "";
  if (first.kind == Kind::DispatchKeys && !first.expected.empty() && !first.actual.empty()) {
    const auto side = [](string_view keys, string_view others) {
      const auto own = keys_only_in(keys, others);
      return own.empty() ? fmt::format("no {}", fmt::join(keys_only_in(others, keys), ", "))
                         : fmt::format("{}", fmt::join(own, ", "));
    };
    cause.expected = side(first.expected, first.actual);
    cause.actual = side(first.actual, first.expected);
  }
  return cause;
}

std::vector<Cause> causes_of(std::span<const Difference> differences, Advisers find) {
  const std::vector<Difference> kept = without_consequences(differences);
  std::vector<Group> groups;
  groups.reserve(kept.size());
  for (const Difference& each : kept)
    groups.emplace_back(each, find);
  fold(groups, [](std::span<Group* const>) { return true; }, but_for_indices);
  fold(groups, are_one_change, by_change);
  // A setting explains more than the values that it may have changed.
  std::ranges::stable_partition(groups,
                                [](const Group& g) { return g.first->kind == Kind::Setting; });

  std::vector<Cause> causes;
  std::ranges::transform(groups, std::back_inserter(causes), to_cause);
  return causes;
}

struct Judged {
  const Comparison* entry;
  std::vector<Cause> causes;

  /// An entry of which one failure is known may have any number.
  auto distance() const {
    std::size_t places = 0;
    // So may one that could not be followed past these.
    bool hides_more = false;
    for (const Cause& cause : causes) {
      places += cause.places;
      hides_more |= cause.kind == Kind::Type || cause.kind == Kind::Rank;
    }
    return std::tuple(entry->only_logged_reason, causes.size(), hides_more, places);
  }
};

} // namespace

Explanation analyze(string function, std::span<const Comparison> entries, FindHint find_hint,
                    FindCure find_cure) {
  Explanation result{.function = std::move(function)};
  const auto fits = [](const Comparison& entry) { return entry.differences.empty(); };
  if (const auto hit = std::ranges::find_if(entries, fits); hit != entries.end()) {
    result.hit = true;
    result.entry = hit->entry;
    return result;
  }
  if (entries.empty())
    return result;

  std::vector<Judged> judged;
  judged.reserve(entries.size());
  for (const Comparison& entry : entries)
    judged.push_back({&entry, causes_of(entry.differences, {find_hint, find_cure})});
  std::ranges::reverse(judged);
  std::ranges::stable_sort(judged, {}, &Judged::distance);

  result.entry = judged[0].entry->entry;
  result.only_logged_reason = judged[0].entry->only_logged_reason;
  result.causes = std::move(judged[0].causes);
  for (const Judged& other : std::span(judged).subspan(1)) {
    string summary = other.causes[0].text();
    if (other.causes.size() > 1)
      summary += fmt::format(", and {}", counted(other.causes.size() - 1, "more cause"));
    result.others.push_back({other.entry->entry, std::move(summary)});
  }
  return result;
}

} // namespace guardjit::report
