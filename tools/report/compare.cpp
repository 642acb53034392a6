#include "compare.h"

#include "condition.h"
#include "evidence.h"
#include "scan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

namespace guardjit::tools {
namespace {

using report::Difference;
using report::Kind;
using report::user_spelling;
using std::string;
using std::string_view;
using Node = GuardTree::Node;
using Differences = std::vector<Difference>;

/// The guards of one node, read.
struct Reading {
  struct Guard {
    Fact fact;
    GuardText text;
  };

  explicit Reading(const Node& node) : type(node.type()) {
    for (const GuardText& text : node.guards()) {
      if (auto facts = TensorFacts::parse(text.code)) {
        tensor = std::move(facts);
        tensor_text = text;
      } else if (const auto fact = Fact::parse(text.code)) {
        guards.push_back({*fact, text});
        if (fact->kind == Kind::Value && fact->value != kNotNone)
          value = fact->value;
      }
    }
  }

  /// A guard that only a value of this very type passes.
  const GuardText* type_guard() const {
    for (const auto& [fact, text] : guards)
      if (fact.kind != Kind::Presence && fact.value != kNotNone)
        return &text;
    return tensor ? &tensor_text : nullptr;
  }

  /// The first guard on the same aspect as `fact`, if there is one.
  const Fact* counterpart(const Fact& fact) const {
    if (by_aspect_.empty())
      for (const Guard& guard : guards)
        by_aspect_.emplace(aspect(guard.fact), &guard.fact);
    const auto found = by_aspect_.find(aspect(fact));
    return found == by_aspect_.end() ? nullptr : found->second;
  }

  /// An int or float that may have any value.
  bool is_symbolic() const { return value.empty() && (type == "int" || type == "float"); }

  string_view type;
  /// The constant that it equals, if any.
  string_view value;
  std::vector<Guard> guards;
  std::optional<TensorFacts> tensor;
  GuardText tensor_text{""};

private:
  using Aspect = std::pair<Kind, string_view>;
  static Aspect aspect(const Fact& fact) {
    return {fact.kind, fact.kind == Kind::Presence ? fact.detail : ""};
  }

  mutable std::map<Aspect, const Fact*> by_aspect_;
};

/// Stands for a value known only to be other than in every earlier call.
constexpr string_view kChanged = "?";

string size_source(string_view tensor, std::size_t dimension) {
  return fmt::format("{}.size()[{}]", tensor, dimension);
}

/// The call that missed, from all that the log tells of it.
class Call {
public:
  Call(std::span<const MissedEntry> entries, const Snapshot* snapshot, const Inputs& inputs)
      : snapshot(snapshot), inputs(inputs), entries_(entries) {
    for (const MissedEntry& entry : entries) {
      logged.push_back(entry.reason ? entry.reason->differences() : Differences());
      for (const Difference& difference : logged.back())
        if (difference.kind == Kind::Size && difference.dimension)
          logged_sizes_[{user_spelling(difference.source), *difference.dimension}] =
              difference.actual;
        else if (entry.reason->is_invalidation())
          freed_.insert(user_spelling(difference.source));
    }
  }

  /// With the call's own values in place of symbols, as far as they are known.
  const Reading& read(const Node& node) {
    const auto [found, is_new] = readings_.try_emplace(&node, node);
    Reading& reading = found->second;
    if (is_new && reading.tensor)
      fill_in(node.source, *reading.tensor);
    else if (is_new && reading.is_symbolic())
      reading.value = number(node.source);
    return reading;
  }

  /// Of a source in a shape guard. Empty if unknown.
  string_view value_of(string_view source) {
    source = without_tensor(source);
    for (const bool is_size : {true, false}) {
      string_view tensor = source,
                  index = take_after_last(tensor, is_size ? ".size()[" : ".stride()[");
      if (!eat_end(index, "]"))
        continue;
      const Node* node = snapshot->tree.find(tensor);
      if (!node || !read(*node).tensor)
        return "";
      const auto& values = is_size ? read(*node).tensor->sizes : read(*node).tensor->strides;
      const std::size_t dimension = to_number<std::size_t>(index).value_or(values.size());
      return dimension < values.size() ? values[dimension] : "";
    }
    const Node* node = snapshot->tree.find(source);
    return node ? read(*node).value : "";
  }

  /// An earlier value of it has been freed, so the new one was made in its place.
  bool was_freed(string_view source) const { return freed_.contains(user_spelling(source)); }

  const Snapshot* snapshot;
  const Inputs& inputs;
  /// For each entry.
  std::vector<Differences> logged;

private:
  /// Dynamo makes a symbol of a number on the first call in which it changes.
  template <class Predicate>
  bool is_new_symbol(string_view source, Predicate was_symbol) const {
    return !inputs.are_traced && std::ranges::none_of(entries_, [&](const MissedEntry& entry) {
      const Node* node = entry.snapshot ? entry.snapshot->tree.find(source) : nullptr;
      return !entry.snapshot || (node && was_symbol(Reading(*node)));
    });
  }

  string_view number(string_view source) const {
    if (const auto symbol = inputs.symbols.find(source); symbol != inputs.symbols.end())
      return symbol->second.value;
    if (const string_view value = snapshot->tree.fixed_value(source); !value.empty())
      return value;
    return is_new_symbol(source, std::mem_fn(&Reading::is_symbolic)) ? kChanged : "";
  }

  void fill_in(string_view source, TensorFacts& facts) const {
    const auto traced = inputs.tensors.find(source);
    if (traced != inputs.tensors.end() && traced->second.sizes.size() == facts.sizes.size()) {
      facts.sizes.assign(traced->second.sizes.begin(), traced->second.sizes.end());
      if (traced->second.strides.size() == facts.strides.size())
        facts.strides.assign(traced->second.strides.begin(), traced->second.strides.end());
      return;
    }
    for (std::size_t i = 0; i < facts.sizes.size(); ++i) {
      if (facts.sizes[i] != kDynamic)
        continue;
      const auto was_symbol = [&](const Reading& old) {
        return old.tensor &&
               (old.tensor->sizes.size() != facts.sizes.size() || old.tensor->sizes[i] == kDynamic);
      };
      if (const auto size = logged_sizes_.find({user_spelling(source), int(i)});
          size != logged_sizes_.end())
        facts.sizes[i] = size->second;
      else if (is_new_symbol(source, was_symbol))
        facts.sizes[i] = kChanged;
    }
  }

  std::span<const MissedEntry> entries_;
  std::unordered_map<const Node*, Reading> readings_;
  std::map<std::pair<string, int>, string> logged_sizes_;
  std::set<string> freed_;
};

/// Finds the guards of one entry that the call contradicts.
class TreeComparison {
public:
  TreeComparison(const Snapshot& entry, Call& call)
      : entry_(entry), old_(entry.tree), new_(call.snapshot->tree), call_(call) {}

  Differences run() && {
    found_ = report::compare_settings(old_.settings(), new_.settings());

    const auto nodes = old_.nodes();
    for (std::size_t i = 1; i < nodes.size(); ++i) {
      const Node* now = new_.find(nodes[i].source);
      if (now && now->text != nodes[i].text && !compare_nodes(nodes[i], *now))
        for (const auto depth = nodes[i].depth; i + 1 < nodes.size() && nodes[i + 1].depth > depth;)
          ++i;
    }

    for (const auto& [a, b] : old_.aliases())
      if (new_.are_distinct(a, b))
        found_.push_back(report::aliasing(a, b, true));
    for (const auto& [a, b] : new_.aliases())
      if (old_.are_distinct(a, b))
        found_.push_back(report::aliasing(a, b, false));
    for (const GuardText& condition : old_.conditions())
      check(condition);
    return std::move(found_);
  }

private:
  Difference& add(string_view source, Kind kind, string_view expected, string_view actual) {
    return found_.emplace_back(changed(source, kind, expected, actual == kChanged ? "" : actual));
  }

  /// False if the guards below the node would not be reached.
  bool compare_nodes(const Node& old_node, const Node& new_node) {
    const Reading was(old_node);
    const Reading& now = call_.read(new_node);
    const string_view source = old_node.source;

    const GuardText* type_guard = was.type_guard();
    if (was.type != now.type && (type_guard || old_node.is_dict() || now.type == "NoneType")) {
      if (!was.value.empty() && !now.value.empty() && now.value != kChanged)
        add(source, Kind::Value, was.value, now.value);
      else
        add(source, Kind::Type, was.type, now.type);
      if (type_guard)
        found_.back().line = old_.line(old_node, *type_guard);
      return false;
    }

    if (was.tensor && now.tensor)
      compare_tensors(source, *was.tensor, *now.tensor, old_.line(old_node, was.tensor_text));
    for (const auto& [fact, text] : was.guards)
      if (auto difference = contradiction(fact, source, now, new_node)) {
        difference->line = old_.line(old_node, text);
        difference->is_of_module = difference->is_other_instance || text.is_on_int_of_module();
        found_.push_back(std::move(*difference));
        if (fact.kind == Kind::Type || fact.kind == Kind::Length || fact.kind == Kind::Keys)
          return false;
      }
    for (const auto& [fact, text] : now.guards)
      if (fact.value == kAbsent && reads_member(old_, old_node, fact))
        found_.push_back(report::presence(fact.expectation(source).source, true));
    return true;
  }

  /// Whether a tree reads the attribute or key that `presence` is about.
  static bool reads_member(const GuardTree& tree, const Node& node, const Fact& presence) {
    string_view owner = node.source, name = presence.detail;
    const bool is_instance_dict = eat_end(owner, ".__dict__");
    const Node* member = tree.find(fmt::format("{}[{}]", node.source, name));
    if (!member && eat(name, "'") && eat_end(name, "'"))
      member = tree.find(fmt::format("{}.{}", owner, name));
    // What an instance's dict lacks, its class may have.
    return member && (!is_instance_dict || &tree.nodes()[member->parent] == &node);
  }

  std::optional<Difference> contradiction(const Fact& fact, string_view source, const Reading& now,
                                          const Node& new_node) {
    Difference difference = fact.expectation(source);
    if (fact.kind == Kind::Value) {
      if (now.value.empty() || fact.value == kNotNone || now.value == fact.value ||
          (difference.kind == Kind::Float &&
           to_number<double>(now.value) == to_number<double>(fact.value)))
        return {};
      difference.actual = now.value == kChanged ? "" : now.value;
      difference.is_other_instance = difference.kind == Kind::Int && has_other_owner(source);
      return difference;
    }

    if (const Fact* other = now.counterpart(fact)) {
      if (other->value == fact.value)
        return {};
      difference.actual = other->expectation(source).expected;
      difference.is_recreated =
          call_.was_freed(source) ||
          (!difference.actual.empty() && difference.actual == difference.expected);
      return difference;
    }

    if (fact.value == kAbsent && reads_member(new_, new_node, fact))
      return difference;
    // The length of a dict whose keys are in order is not printed.
    const bool has_items = new_node.is_dict() && &new_node != &new_.nodes().back() &&
                           (&new_node + 1)->depth > new_node.depth;
    if (fact.kind == Kind::Length && fact.value == "0" && has_items)
      return difference;
    return {};
  }

  /// Whether the nearest object above `source` that has parameters now has others.
  bool has_other_owner(string_view source) const {
    if (source.ends_with(']'))
      return false;
    while (!take_after_last(source, ".").empty()) {
      const string_view prefix(source.data(), source.size() + 1); // With its dot.
      const auto old = entry_.parameters.lower_bound(prefix);
      if (old == entry_.parameters.end() || !old->first.starts_with(prefix))
        continue;
      const auto now = call_.snapshot->parameters.find(old->first);
      return now != call_.snapshot->parameters.end() && now->second != old->second;
    }
    return false;
  }

  void compare_tensors(string_view source, const TensorFacts& was, const TensorFacts& now,
                       const report::Line& line) {
    const auto differ = [](string_view a, string_view b) {
      return a != b && a != kDynamic && b != kDynamic;
    };
    const auto note = [&](Kind kind, string_view a, string_view b) {
      if (differ(a, b))
        add(source, kind, a, b).line = line;
      return differ(a, b);
    };
    if (note(Kind::Rank, fmt::to_string(was.sizes.size()), fmt::to_string(now.sizes.size()))) {
      unreached_.insert(source);
    } else {
      for (std::size_t i = 0; i < was.sizes.size(); ++i)
        if (note(Kind::Size, was.sizes[i], now.sizes[i]))
          describe_size(found_.back(), i);
      if (was.strides.size() == now.strides.size() &&
          !std::ranges::equal(was.strides, now.strides, std::not_fn(differ)))
        note(Kind::Stride, fmt::format("[{}]", fmt::join(was.strides, ", ")),
             fmt::format("[{}]", fmt::join(now.strides, ", ")));
    }
    note(Kind::Dtype, was.dtype, now.dtype);
    note(Kind::Device, was.device, now.device);
    note(Kind::RequiresGrad, was.requires_grad, now.requires_grad);
    note(Kind::DispatchKeys, was.keys, now.keys);
  }

  void describe_size(Difference& size, std::size_t dimension) const {
    const string source = size_source(size.source, dimension);
    size.dimension = int(dimension);
    size.is_exact_size = call_.inputs.exact.contains(source);
    if (const auto symbol = call_.inputs.symbols.find(source);
        symbol != call_.inputs.symbols.end() && symbol->second.line &&
        size.line.file.starts_with("torch/"))
      size.line = symbol->second.line;
  }

  void check(const GuardText& condition) {
    std::map<string_view, string_view> values;
    const auto lookup = [&](string_view source) {
      const bool is_reached = !unreached_.contains(source.substr(0, source.rfind(".s")));
      return values[source] = is_reached ? call_.value_of(source) : "";
    };
    if (!is_false(condition.code, lookup))
      return;
    string actual;
    for (const auto& [source, value] : values)
      actual += fmt::format("{}{} = {}", actual.empty() ? "" : ", ", source, value);
    Difference& difference = found_.emplace_back(report::failed_condition(condition.code, actual));
    difference.source = without_tensor(difference.source);
    difference.line = condition.line();
  }

  const Snapshot& entry_;
  const GuardTree& old_;
  const GuardTree& new_;
  Call& call_;
  Differences found_;
  /// Tensors of another rank, whose shape guards mean nothing.
  std::set<string_view> unreached_;
};

/// Whether `found` says what `logged` does, and more. `source` is the latter's, as users spell it.
bool covers(const Difference& found, const Difference& logged, string_view source) {
  const string spelled = user_spelling(found.source);
  // For a missing attribute, PyTorch may log only the object that lacks it.
  if (found.kind == Kind::Presence && logged.kind == Kind::Presence &&
      spelled.substr(0, spelled.rfind('.')) == source)
    return true;
  if (!eat(source, spelled))
    return (found.kind == Kind::Setting && logged.kind == Kind::Setting &&
            found.source.starts_with(source)) ||
           (found.kind == Kind::Aliasing && logged.kind == Kind::Aliasing);
  if (source.empty())
    return logged.kind > Kind::DispatchKeys || found.kind > Kind::DispatchKeys ||
           found.kind == Kind::Rank ||
           (found.kind == logged.kind &&
            (found.kind != Kind::Size || found.dimension == logged.dimension));
  const bool hides_members = found.kind == Kind::Type || found.kind == Kind::Value ||
                             found.kind == Kind::Length || found.kind == Kind::Keys ||
                             found.kind == Kind::Presence;
  return hides_members && (source[0] == '.' || source[0] == '[');
}

void add_logged(Differences& differences, const Difference& logged) {
  const string source = user_spelling(logged.source);
  const auto same = std::ranges::find_if(
      differences, [&](const Difference& found) { return covers(found, logged, source); });
  if (same == differences.end())
    differences.push_back(logged);
  // It comes with the whole stack, and a whole path.
  else if (logged.line && same->kind == logged.kind && !logged.line.file.starts_with("torch/"))
    same->line = logged.line;
}

} // namespace

std::vector<report::Comparison> compare(std::span<const MissedEntry> entries,
                                        const Snapshot* snapshot, const Inputs& inputs) {
  Call call(entries, snapshot, inputs);
  std::vector<report::Comparison> result;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const MissedEntry& entry = entries[i];
    const bool has_trees = snapshot && entry.snapshot;
    Differences differences =
        has_trees ? TreeComparison(*entry.snapshot, call).run() : Differences();
    for (const Difference& logged : call.logged[i])
      add_logged(differences, logged);
    if (snapshot)
      add_evidence(differences, snapshot->tree, inputs);
    const bool is_unexplained = differences.empty();
    if (is_unexplained)
      differences.push_back({.actual = "the log does not say what changed"});
    result.push_back({entry.id, std::move(differences), !has_trees || is_unexplained});
  }
  return result;
}

} // namespace guardjit::tools
