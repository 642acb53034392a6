// Follows each cause through the recompiles of a function, though its values and keys change.

#include "consequences.h"
#include "spelling.h"

#include <guardjit/report/report.h>

#include <algorithm>
#include <map>
#include <set>

namespace guardjit::report {
namespace {

using std::string;
using std::string_view;

/// The list or dict whose members a cause is about, if it is.
std::optional<string> container_of(const Cause& cause) {
  if (cause.is_item)
    return last_member(cause.source).first;
  if (auto dict = dict_of_key(cause.source))
    return dict;
  if (cause.kind == Kind::Length || cause.kind == Kind::Keys)
    return cause.source;
  return {};
}

/// The ranked causes of one function, while recompiles are still joining them.
class Ranking {
public:
  explicit Ranking(const Function& function) : function_(function) {}

  void add(const Compile& compile) {
    std::vector<std::size_t> joined;
    for (const Cause& cause : compile.explanation.causes) {
      const auto hidden =
          compile.explanation.only_logged_reason ? thread_behind(cause) : std::nullopt;
      joined.push_back(hidden ? *hidden : join(cause));
      RankedCause& ranked = threads_[joined.back()].ranked;
      if (ranked.compiles.empty() || ranked.compiles.back() != &compile)
        ranked.compiles.push_back(&compile);
      if (compile.outcome != Compile::Outcome::LimitHit)
        ranked.seconds += compile.seconds.value_or(0) / double(compile.explanation.causes.size());
      ranked.only_logged_reason &= compile.explanation.only_logged_reason;
    }
    latest_ = std::move(joined);
  }

  void move_to(std::vector<RankedCause>& all) && {
    for (Thread& thread : threads_)
      all.push_back(std::move(thread).finish());
  }

private:
  /// Returns the index of the thread that the cause has joined or begun.
  std::size_t join(const Cause& cause) {
    auto [subject, values] = read(cause);
    const auto [found, is_new] = indices_.try_emplace(std::move(subject), threads_.size());
    if (is_new) {
      const auto key = latest_where([&](const Thread& each) { return each.is_key_of(cause); });
      if (key)
        threads_[found->second = *key].hand_over_to(cause);
      else
        threads_.push_back({{&function_, cause}});
    }
    Thread& thread = threads_[found->second];
    thread.widen(cause);
    thread.take_advice(cause);
    // A length does not belong in a row of keys.
    if ((cause.kind == Kind::Length) == (thread.ranked.cause.kind == Kind::Length))
      for (const string& value : values)
        thread.add_value(value);
    return found->second;
  }

  /// A log has one failure, which may be a mere consequence. At the limit it is all there is, so
  /// look for the change behind it among those of the recompile before.
  std::optional<std::size_t> thread_behind(const Cause& logged) const {
    if (indices_.contains(read(logged).first))
      return {};
    return latest_where([&](const Thread& each) { return each.accounts_for(logged); });
  }

  template <class Predicate>
  std::optional<std::size_t> latest_where(Predicate holds) const {
    const auto found =
        std::ranges::find_if(latest_, [&](std::size_t index) { return holds(threads_[index]); });
    return found == latest_.end() ? std::nullopt : std::optional(*found);
  }

  /// What the causes of one change share: a source with wildcards, and what of it differs.
  using Subject = std::pair<string, string>;

  struct Thread {
    RankedCause ranked;
    std::set<string> values_seen = {};
    /// Its first cause was an item that came or went, and others were about other keys.
    bool has_many_keys = false;

    /// Whether `cause` is about a dict that its line indexes with this thread's source.
    bool is_key_of(const Cause& cause) const {
      const auto dict = container_of(cause);
      const string key = dict ? key_on_line(cause.line, *dict) : "";
      return !key.empty() && key == last_word(ranked.cause.source);
    }

    /// A key has stopped causing recompiles, and the dict that it fills goes on.
    void hand_over_to(const Cause& cause) {
      ranked.cause = cause;
      ranked.values.clear();
      values_seen.clear();
    }

    bool accounts_for(const Cause& logged) const {
      const Cause& first = ranked.cause;
      if (logged.is_item)
        return values_seen.contains(last_member(logged.source).second);
      if (is_key_of(logged))
        return true;
      const string pattern = with_any_index(first.source), source = with_any_index(logged.source);
      string_view tail = pattern;
      const string_view head = take_until(tail, ".*");
      return first.kind == logged.kind && first.property == logged.property &&
             head.size() < pattern.size() && source.starts_with(head) && source.ends_with(tail);
    }

    void add_value(const string& value) {
      if (!value.empty() && values_seen.insert(value).second)
        ranked.values.push_back(value);
    }

    void widen(const Cause& cause) {
      Cause& first = ranked.cause;
      if (first.source == cause.source)
        return;
      if (first.is_item)
        has_many_keys |=
            !cause.is_item || last_member(first.source).second != last_member(cause.source).second;
      if (string pattern = with_any_index(first.source); pattern == with_any_index(cause.source))
        first.source = std::move(pattern);
      else if (first.kind == Kind::Shape)
        first.values_vary = true;
    }

    void take_advice(const Cause& cause) {
      Cause& first = ranked.cause;
      first.is_exact |= cause.is_exact;
      const auto holds = [&](const Hint* hint) {
        return hint && !(hint->fails_if_exact && first.is_exact);
      };
      if (!holds(first.hint)) {
        first.hint = holds(cause.hint) ? cause.hint : nullptr;
        first.fix = first.hint ? cause.fix : "";
      }
      if (first.cure.empty())
        first.cure = cause.cure;
    }

    RankedCause finish() && {
      Cause& cause = ranked.cause;
      if (has_many_keys) {
        cause.source = last_member(cause.source).first;
        cause.kind = Kind::Keys;
        cause.property = to_string(Kind::Keys);
        cause.is_item = false;
        cause.expected = "";
        cause.actual = ranked.values[0];
      } else if (cause.is_item) {
        ranked.values = {cause.expected, cause.actual};
      }
      if (cause.kind == Kind::Keys && ranked.values.size() > 1) {
        cause.expected = ranked.values[0];
        cause.actual = ranked.values[1];
      }
      return std::move(ranked);
    }
  };

  /// The subject of a cause, and the values that it shows.
  std::pair<Subject, std::vector<string>> read(const Cause& cause) const {
    std::vector values{cause.expected, cause.actual};
    if (cause.is_item)
      values = {signed_key(last_member(cause.source).second, cause.actual == "present")};
    if (const auto container = container_of(cause))
      return {{with_any_index(*container), "members"}, values};
    if (cause.kind != Kind::Shape)
      return {{with_any_index(cause.source), cause.source.empty() ? cause.actual : cause.property},
              values};
    // A condition on one number fails because that number keeps changing.
    string_view value = cause.actual;
    const Subject number{with_any_index(take_until(value, " = ")), ""};
    if (to_number<double>(value) && indices_.contains(number))
      return {number, {string(value)}};
    return {{with_any_number(cause.source), "condition"}, values};
  }

  const Function& function_;
  std::map<Subject, std::size_t> indices_;
  std::vector<Thread> threads_;
  /// The threads that the latest compile joined.
  std::vector<std::size_t> latest_;
};

/// Ranks that compiled a function differently still share some causes. Keeps the first of each.
std::vector<RankedCause> merged_across_processes(std::vector<RankedCause> all) {
  std::vector<RankedCause> merged;
  std::map<std::tuple<string_view, std::uint32_t, string_view, string, string>, std::size_t>
      indices;
  for (RankedCause& ranked : all) {
    const Function& function = *ranked.function;
    const auto [found, is_new] = indices.try_emplace(
        {function.definition.file, function.definition.number, function.definition.function,
         ranked.cause.source, ranked.cause.property},
        merged.size());
    if (is_new || function.processes.empty() || merged[found->second].function == &function) {
      merged.push_back(std::move(ranked));
      merged.back().processes = function.processes;
    } else {
      std::ranges::copy(function.processes, std::back_inserter(merged[found->second].processes));
    }
  }
  return merged;
}

} // namespace

std::size_t RankedCause::same_graphs() const {
  return std::ranges::count_if(compiles,
                               [](const Compile* each) { return !each->same_graph_as.empty(); });
}

std::vector<RankedCause> rank_causes(const Report& report) {
  std::vector<RankedCause> all;
  for (const Function& function : report.functions) {
    Ranking ranking(function);
    for (const Compile& compile : function.compiles)
      ranking.add(compile);
    std::move(ranking).move_to(all);
  }
  // Of causes that come together, the one that keeps taking new values drives the recompiles.
  std::ranges::stable_sort(all, std::greater(), [](const RankedCause& ranked) {
    return std::tuple(ranked.seconds, ranked.values.size(), ranked.compiles.size());
  });
  return merged_across_processes(std::move(all));
}

} // namespace guardjit::report
