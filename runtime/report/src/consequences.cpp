// One change to a program fails many guards. These rules find the difference that stands for it.

#include "consequences.h"

#include "spelling.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <tuple>

namespace guardjit::report {
namespace {

using std::string;
using std::string_view;

/// Real sources have fewer. Looking up every base of a longer one would take quadratic time.
constexpr std::size_t kMaxSteps = 100;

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

/// What a difference says of the keys of a dict, or of the names of an object's attributes.
struct KeyChange {
  string container;
  /// Either may be empty.
  string went;
  string came;

  static std::optional<KeyChange> of(const Difference& difference) {
    const string source = user_spelling(difference.source);
    if (const auto dict = dict_of_key(source))
      return KeyChange{*dict, difference.expected, difference.actual};
    if (difference.kind != Kind::Presence)
      return {};
    auto [container, key] = last_member(source);
    return difference.expected == "present" ? KeyChange{std::move(container), std::move(key), ""}
                                            : KeyChange{std::move(container), "", std::move(key)};
  }
};

bool is_of_constant(const Difference& difference) {
  return difference.kind >= Kind::Int && difference.kind <= Kind::Value;
}

/// Tells the differences that merely follow from others.
class Consequences {
public:
  explicit Consequences(std::span<const Difference> differences) {
    for (const Difference& difference : differences) {
      found_.emplace(difference.source, difference.kind);
      if (difference.kind == Kind::Identity)
        replaced_.insert(user_spelling(difference.source));
      if (is_of_constant(difference) && !KeyChange::of(difference))
        note_constant(difference);
      if (difference.kind == Kind::Setting) {
        autocast_ |= difference.source.starts_with("autocast");
        inference_ |= difference.source == "inference_mode";
      }
    }
  }

  bool includes(const Difference& difference) const {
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
    case Kind::Length:
      return difference.type != "list" &&
             is_changed_name(key_on_line(difference.line, user_spelling(difference.source)));
    case Kind::Identity:
      return is_in_replaced_object(user_spelling(difference.source));
    default:
      return has_changed_constant_as_key(difference);
    }
  }

private:
  void note_constant(const Difference& constant) {
    constants_.insert({constant.expected, constant.actual});
    names_of_constants_.emplace(last_word(user_spelling(constant.source)));
  }

  /// A dict grows if each call uses a new key.
  bool is_changed_name(const string& key) const {
    return !key.empty() && names_of_constants_.contains(key);
  }

  bool is_in_replaced_object(string_view source) const {
    const string path = without_positions(source);
    string base;
    for (const string_view step : steps(path) | std::views::take(kMaxSteps)) {
      if (replaced_.contains(base))
        return true;
      base += step;
    }
    return false;
  }

  /// When the name of an adapter changes, so do the keys of every dict that holds a part of it.
  bool has_changed_constant_as_key(const Difference& difference) const {
    const auto change = constants_.empty() ? std::nullopt : KeyChange::of(difference);
    const auto is_known = [&](const string& key) {
      return key.empty() || constants_.contains(key);
    };
    return change && is_known(change->went) && is_known(change->came);
  }

  bool are_explained(string_view keys, string_view others) const {
    return std::ranges::all_of(keys_only_in(keys, others), [&](string_view key) {
      return (autocast_ && key.starts_with("Autocast")) ||
             (inference_ && (key.starts_with("Autograd") || key == "ADInplaceOrView"));
    });
  }

  std::set<std::pair<string_view, Kind>> found_;
  /// The sources that hold another object.
  std::set<string> replaced_;
  /// Both values of each constant that has changed.
  std::set<string_view> constants_;
  std::set<string> names_of_constants_;
  bool autocast_ = false;
  bool inference_ = false;
};

/// The changes of keys that belong together: those of one dict, and those that name one key.
class KeySwap {
public:
  void add(std::size_t index, KeyChange change) { changes_.emplace_back(index, std::move(change)); }

  /// Puts one difference in place of all, and marks the others in `is_dropped`.
  void join(std::vector<Difference>& differences, std::vector<bool>& is_dropped) const {
    std::set<string> containers;
    std::set<string_view> went, came;
    for (const auto& [index, change] : changes_) {
      containers.insert(with_any_index(change.container));
      went.insert(change.went);
      came.insert(change.came);
    }
    went.erase("");
    came.erase("");
    const auto gone = only_in(went, came), added = only_in(came, went);
    // A key or two of one dict are clearer by themselves.
    if (containers.size() == 1 && gone.size() + added.size() <= 2)
      return;

    // Guards change their order between compiles, and the same dict must lead each time.
    const auto& [leader, change] = *std::ranges::min_element(changes_, {}, [](const auto& each) {
      return std::pair(each.second.came.empty(), string_view(each.second.container));
    });
    for (const auto& each : changes_)
      is_dropped[each.first] = each.first != leader;
    Difference joined{.source = change.container, .kind = Kind::Keys};
    joined.line = differences[leader].line;
    if (!gone.empty() && !added.empty()) {
      joined.expected = fmt::format("{}", fmt::join(gone, ", "));
      joined.actual = fmt::format("{}", fmt::join(added, ", "));
    } else {
      for (const string_view key : gone.empty() ? added : gone)
        joined.actual += (joined.actual.empty() ? "" : ", ") + signed_key(key, gone.empty());
    }
    differences[leader] = std::move(joined);
  }

private:
  static std::vector<string_view> only_in(const std::set<string_view>& keys,
                                          const std::set<string_view>& others) {
    std::vector<string_view> result;
    std::ranges::set_difference(keys, others, std::back_inserter(result));
    return result;
  }

  /// Each with its place among the differences.
  std::vector<std::pair<std::size_t, KeyChange>> changes_;
};

std::vector<Difference> with_keys_joined(std::vector<Difference> differences) {
  // A union-find over the differences, in which the earliest of a set stands for it.
  std::vector<std::size_t> parents(differences.size());
  const auto root = [&](std::size_t at) {
    while (parents[at] != at)
      at = parents[at] = parents[parents[at]];
    return at;
  };
  std::map<string, std::size_t> with_container, with_key;
  const auto link = [&](auto& first_with, const string& name, std::size_t at) {
    const std::size_t a = root(at), b = root(first_with.try_emplace(name, at).first->second);
    parents[std::max(a, b)] = std::min(a, b);
  };
  std::vector<std::pair<std::size_t, KeyChange>> changes;
  for (std::size_t i = 0; i < differences.size(); ++i) {
    parents[i] = i;
    auto change = KeyChange::of(differences[i]);
    if (!change || (differences[i].kind == Kind::Presence && !is_presence_of_item(differences[i])))
      continue;
    link(with_container, change->container, i);
    for (const string* key : {&change->went, &change->came})
      if (!key->empty())
        link(with_key, *key, i);
    changes.emplace_back(i, std::move(*change));
  }

  std::map<std::size_t, KeySwap> swaps;
  for (auto& [index, change] : changes)
    swaps[root(index)].add(index, std::move(change));
  std::vector<bool> is_dropped(differences.size());
  for (const auto& [first, swap] : swaps)
    swap.join(differences, is_dropped);
  std::vector<Difference> kept;
  for (std::size_t i = 0; i < differences.size(); ++i)
    if (!is_dropped[i])
      kept.push_back(std::move(differences[i]));
  return kept;
}

} // namespace

std::vector<Difference> without_consequences(std::span<const Difference> differences) {
  const Consequences consequences(differences);
  std::set<std::tuple<string_view, Kind, string_view, std::optional<int>>> seen;
  std::vector<Difference> kept;
  for (const Difference& each : differences)
    if (!consequences.includes(each) &&
        seen.emplace(each.source, each.kind, each.property, each.dimension).second)
      kept.push_back(each);
  if (kept.empty())
    kept.push_back(differences.front());
  return with_keys_joined(std::move(kept));
}

string key_on_line(const Line& line, string_view dict) {
  const string name(last_word(dict));
  string_view code = line.code;
  if (name.empty() || contains(code, name + "["))
    return name.empty() ? "" : string(last_word(between(code, name + "[", "]")));
  string_view key = take_until(code, " in ");
  eat_end(key, " not");
  return last_word(take_until(code, ":")) == name ? string(last_word(key)) : "";
}

bool is_presence_of_item(const Difference& difference) {
  string_view source = difference.source;
  take_after_last(source, "['");
  return difference.kind == Kind::Presence && difference.source.ends_with(']') &&
         !source.ends_with(".__dict__");
}

string signed_key(string_view key, bool came) { return (came ? "+" : "-") + string(key); }

std::vector<string_view> keys_only_in(string_view text, string_view other) {
  std::vector<string_view> keys = words(text), others = words(other);
  std::ranges::sort(others);
  std::erase_if(keys, [&](string_view key) { return std::ranges::binary_search(others, key); });
  return keys;
}

} // namespace guardjit::report
