// From raw differences to causes: drop those that follow from others, fold those that are alike,
// and pick the entry that is left with the fewest.

#include "spelling.h"
#include "wording.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace guardjit::report {
namespace {

using std::string;
using std::string_view;

/// The names and numbers in a list.
std::vector<string_view> words(string_view text) {
  std::vector<string_view> result;
  for (auto at = text.begin(); (at = std::find_if(at, text.end(), is_name_char)) != text.end();) {
    const auto end = std::find_if_not(at, text.end(), is_name_char);
    result.emplace_back(at, end);
    at = end;
  }
  return result;
}

/// Whether two neighbouring dimensions changed places in memory, which no resizing does.
bool is_permuted(const Difference& strides) {
  const auto numbers = [](string_view text) {
    std::vector<std::int64_t> result;
    for (const string_view word : words(text))
      result.push_back(to_number<std::int64_t>(word).value_or(-1));
    return result;
  };
  const auto a = numbers(strides.expected), b = numbers(strides.actual);
  for (std::size_t i = 1; i < a.size() && a.size() == b.size(); ++i)
    if (std::min({a[i - 1], a[i], b[i - 1], b[i]}) >= 0 &&
        ((a[i - 1] < a[i] && b[i - 1] > b[i]) || (a[i - 1] > a[i] && b[i - 1] < b[i])))
      return true;
  return false;
}

/// The dispatch keys that are in `text` and not in `other`.
std::vector<string_view> keys_only_in(string_view text, string_view other) {
  std::vector<string_view> keys = words(text), others = words(other);
  std::ranges::sort(others);
  std::erase_if(keys, [&](string_view key) { return std::ranges::binary_search(others, key); });
  return keys;
}

/// Tells the differences that merely follow from others.
class Consequences {
public:
  explicit Consequences(std::span<const Difference> differences) {
    for (const Difference& difference : differences) {
      found_.emplace(difference.source, difference.kind);
      if (difference.kind == Kind::Setting) {
        autocast_ |= difference.source.starts_with("autocast");
        inference_ |= difference.source == "inference_mode";
      }
    }
  }

  bool contains(const Difference& difference) const {
    const auto has = [&](Kind kind) { return found_.contains({difference.source, kind}); };
    switch (difference.kind) {
    case Kind::Size:
      return has(Kind::Rank);
    case Kind::Stride:
      return has(Kind::Rank) || (has(Kind::Size) && !is_permuted(difference));
    case Kind::DispatchKeys:
      return has(Kind::Device) || (are_explained(difference.expected, difference.actual) &&
                                   are_explained(difference.actual, difference.expected));
    case Kind::Shape:
      // A condition on a stride starts with its tensor.
      return found_.contains(
          {string_view(difference.source).substr(0, difference.source.find(".stride(")),
           Kind::Size});
    default:
      return false;
    }
  }

private:
  bool are_explained(string_view keys, string_view others) const {
    return std::ranges::all_of(keys_only_in(keys, others), [&](string_view key) {
      return (autocast_ && key.starts_with("Autocast")) ||
             (inference_ && (key.starts_with("Autograd") || key == "ADInplaceOrView"));
    });
  }

  std::set<std::pair<string_view, Kind>> found_;
  bool autocast_ = false;
  bool inference_ = false;
};

/// A cause, while places are still joining it.
struct Group {
  const Difference* first;
  /// Of the source, with wildcards.
  std::vector<string> path;
  const Hint* hint;
  std::size_t places = 1;
  bool values_vary = false;
  bool is_exact_size;

  Group(const Difference& difference, FindHint find_hint)
      : first(&difference), hint(find_hint ? find_hint(difference) : nullptr),
        is_exact_size(difference.is_exact_size) {
    const string source = user_spelling(difference.source);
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
    is_exact_size |= other.is_exact_size;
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

/// Merges the groups that share a key, wherever at least `least(kind)` do. Keeps their order.
template <class Key>
void fold(std::vector<Group>& groups, std::size_t (*least)(Kind), Key key_of) {
  std::map<decltype(key_of(groups[0])), std::vector<Group*>> alike;
  for (Group& group : groups)
    alike[key_of(group)].push_back(&group);
  for (const auto& [key, members] : alike)
    for (std::size_t i = 1; i < members.size() && members.size() >= least(members[0]->first->kind);
         ++i) {
      members[0]->absorb(*members[i]);
      members[i]->places = 0;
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

/// So is one change all over an object: to attributes of one name, or to tensors of any.
auto by_change(const Group& group) {
  const Difference& first = *group.first;
  const bool is_condition = first.kind >= Kind::Setting || group.path.empty();
  const bool is_of_tensor = first.kind <= Kind::DispatchKeys;
  return std::tuple(aspect(group), is_condition ? first.source : group.path.front(),
                    is_condition || is_of_tensor ? "" : group.path.back(),
                    string_view(first.expected), string_view(first.actual));
}

Cause to_cause(const Group& group) {
  const Difference& first = *group.first;
  Cause cause = plain_cause(first);
  cause.source = group.source();
  cause.places = group.places;
  cause.values_vary = group.values_vary;
  cause.is_exact_size = group.is_exact_size;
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

std::vector<Cause> causes_of(std::span<const Difference> differences, FindHint find_hint) {
  const Consequences consequences(differences);
  std::set<std::tuple<string_view, Kind, string_view, std::optional<int>>> seen;
  std::vector<Group> groups;
  for (const Difference& each : differences)
    if (!consequences.contains(each) &&
        seen.emplace(each.source, each.kind, each.property, each.dimension).second)
      groups.emplace_back(each, find_hint);
  if (groups.empty())
    groups.emplace_back(differences.front(), find_hint);
  fold(groups, [](Kind) -> std::size_t { return 2; }, but_for_indices);
  // Each resized input needs a fix of its own, so a handful keep their names.
  fold(groups, [](Kind kind) -> std::size_t { return kind == Kind::Size ? 6 : 3; }, by_change);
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

Explanation analyze(string function, std::span<const Comparison> entries, FindHint find_hint) {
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
    judged.push_back({&entry, causes_of(entry.differences, find_hint)});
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
