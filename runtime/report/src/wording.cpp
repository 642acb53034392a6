#include "wording.h"

#include <guardjit/detail/scan.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace guardjit::report {
namespace {

using std::string;
using std::string_view;

constexpr std::size_t kMaxValueLength = 120;

string property_of(const Difference& difference) {
  string property = difference.property;
  if (property.empty())
    switch (difference.kind) {
    case Kind::DispatchKeys:
      return "dispatch keys";
    case Kind::Type:
    case Kind::Length:
    case Kind::Keys:
      return string(to_string(difference.kind));
    default:
      if (difference.kind < Kind::DispatchKeys)
        property = to_string(difference.kind);
    }
  return difference.dimension ? fmt::format("{}[{}]", property, *difference.dimension) : property;
}

/// Shortened, and so that long values which begin alike do not read the same.
std::pair<string, string> from_first_difference(string_view a, string_view b) {
  auto same = std::size_t(std::ranges::mismatch(a, b).in1 - a.begin());
  if (a == b || same < kMaxValueLength * 3 / 4)
    return {shortened(a, kMaxValueLength), shortened(b, kMaxValueLength)};
  for (same -= kMaxValueLength / 8; same > 0 && !starts_character(a[same]);)
    --same;
  return {"..." + shortened(a.substr(same), kMaxValueLength),
          "..." + shortened(b.substr(same), kMaxValueLength)};
}

string values_text(const Cause& cause) {
  const auto [expected, actual] = from_first_difference(cause.expected, cause.actual);
  if (cause.kind == Kind::Shape)
    return actual.empty() ? "no longer holds" : "no longer holds, with " + actual;
  if (expected == actual && (cause.kind == Kind::Function || cause.kind == Kind::Identity))
    return fmt::format("another {}{}", cause.kind == Kind::Function ? "function" : "object",
                       actual.empty() ? "" : ", also " + actual);
  if (expected == actual && cause.kind == Kind::Type && !actual.empty())
    return "changed to another class named " + actual;
  if (expected.empty() && actual.empty())
    return cause.kind == Kind::Other && cause.property.empty() ? "no longer holds" : "changed";
  if (actual.empty())
    return "no longer " + expected;
  if (expected.empty())
    return cause.kind == Kind::Other || cause.kind == Kind::Keys ? actual : "now " + actual;
  return expected + " -> " + actual;
}

string with_property_and_places(const Cause& cause, const string& values) {
  string text = cause.property.empty() ? values : cause.property + " " + values;
  if (cause.values_vary)
    text += " and the like";
  if (cause.places > 1)
    text += fmt::format(", {} places", cause.places);
  return text;
}

string labelled(const string& source, const string& change) {
  return source.empty() ? change : source + ": " + change;
}

template <class Item, class Measure>
std::vector<const Item*> largest_first(const std::vector<Item>& items, Measure measure) {
  std::vector<const Item*> sorted;
  sorted.reserve(items.size());
  for (const Item& item : items)
    sorted.push_back(&item);
  std::ranges::stable_sort(sorted, std::greater(), measure);
  return sorted;
}

} // namespace

string_view to_string(Kind kind) {
  constexpr string_view kNames[] = {
      "size",          "rank",     "stride",   "dtype",  "device", "requires_grad",
      "dispatch_keys", "int",      "float",    "bool",   "str",    "value",
      "type",          "function", "identity", "length", "keys",   "presence",
      "aliasing",      "setting",  "shape",    "other"};
  static_assert(std::size(kNames) == std::size_t(Kind::Other) + 1);
  return kNames[std::size_t(kind)];
}

string counted(std::uint64_t count, string_view noun) {
  const std::size_t end = std::min({noun.find(" of "), noun.find(" cut "), noun.size()});
  string head(noun.substr(0, end));
  if (count != 1 && head.ends_with("ry"))
    head.replace(end - 1, 1, "ies");
  else if (count != 1)
    head += head.ends_with('s') ? "es" : "s";
  return fmt::format("{} {}{}", count, head, noun.substr(end));
}

string duration(double seconds) {
  if (seconds >= 0.9995)
    return fmt::format("{:.1f} s", seconds);
  if (seconds >= 0.9995e-3 || seconds == 0)
    return fmt::format("{:.0f} ms", seconds * 1e3);
  if (seconds >= 0.9995e-6)
    return fmt::format("{:.1f} us", seconds * 1e6);
  return fmt::format("{:.0f} ns", seconds * 1e9);
}

string shortened(string_view text, std::size_t limit) {
  if (text.size() <= limit + 3)
    return string(text);
  while (limit > 0 && !starts_character(text[limit]))
    --limit;
  return string(text.substr(0, limit)) + "...";
}

Cause plain_cause(const Difference& difference) {
  const bool names_sources = difference.kind == Kind::Shape || difference.kind == Kind::Aliasing;
  return {.source = user_spelling(difference.source),
          .kind = difference.kind,
          .property = property_of(difference),
          .expected = names_sources ? user_spelling(difference.expected) : difference.expected,
          .actual = names_sources ? user_spelling(difference.actual) : difference.actual,
          .line = difference.line};
}

string change_text(const Cause& cause) {
  return with_property_and_places(cause, values_text(cause));
}

string change_text(const RankedCause& ranked) {
  if (ranked.values.size() <= 2 || ranked.cause.kind == Kind::Shape)
    return change_text(ranked.cause);
  std::vector<string> values;
  values.reserve(ranked.values.size());
  for (const string& value : ranked.values)
    values.push_back(shortened(value, kMaxValueLength / 3));
  if (values.size() > 5) {
    values.erase(values.begin() + 4, values.end() - 1);
    values[3] = "...";
  }
  return with_property_and_places(ranked.cause, fmt::format("{}", fmt::join(values, " -> ")));
}

string Cause::text() const { return labelled(source, change_text(*this)); }
string RankedCause::text() const { return labelled(cause.source, change_text(*this)); }

string place(const Line& line) {
  constexpr string_view kPackages = "-packages/";
  string_view file = line.file;
  if (const auto at = file.rfind(kPackages); at != file.npos)
    file.remove_prefix(at + kPackages.size());
  return fmt::format("{}:{}{}{}", file, line.number, line.function.empty() ? "" : " in ",
                     line.function);
}

string title(const Function& function) {
  const Line& line = function.definition;
  return line ? fmt::format("{} ({})", line.function, place({line.file, line.number}))
              : line.function;
}

string counts(const Function& function) {
  std::vector<string> parts{counted(function.entries, "entry")};
  if (function.loaded_entries > 0)
    parts.back() += fmt::format(" ({} loaded)", function.loaded_entries);
  if (function.hits)
    parts.push_back(counted(*function.hits, "hit"));
  if (function.misses)
    parts.push_back(counted(*function.misses, "miss"));
  parts.push_back(counted(function.recompiles(), "recompile"));
  if (const auto [count, seconds] = function.same_graphs(); count > 0)
    parts.back() += fmt::format(" ({} to the same graph{})", count,
                                seconds > 0 ? ", " + duration(seconds) : "");
  if (const auto failed =
          std::ranges::count(function.compiles, Compile::Outcome::Failed, &Compile::outcome))
    parts.push_back(counted(failed, "failed compile"));
  if (function.compile_seconds() > 0)
    parts.push_back(duration(function.compile_seconds()) + " compiling");
  return fmt::format("{}", fmt::join(parts, ", "));
}

string_view latest_failure(const Function& function) {
  const auto failed = std::ranges::find(function.compiles.rbegin(), function.compiles.rend(),
                                        Compile::Outcome::Failed, &Compile::outcome);
  return failed == function.compiles.rend() ? string_view() : failed->failure;
}

string limit_notice(const Function& function) {
  if (!function.hit_limit())
    return "";
  return function.eager_calls
             ? fmt::format("hit the recompile limit; {} ran eagerly",
                           counted(*function.eager_calls, "call"))
             : "hit the recompile limit; calls that miss now run eagerly, or raise under fullgraph";
}

string name(const Process& process) {
  return process.rank ? fmt::format("rank {}", *process.rank)
                      : fmt::format("process {}", process.pid);
}

string processes_text(const Report& report, std::span<const std::size_t> processes) {
  if (processes.empty() || processes.size() == report.processes.size())
    return "";
  if (processes.size() == 1)
    return name(report.processes[processes[0]]);
  std::set<std::uint64_t> ranks;
  for (const std::size_t index : processes) {
    if (!report.processes[index].rank)
      return counted(processes.size(), "process");
    ranks.insert(*report.processes[index].rank);
  }
  std::vector<string> runs;
  for (auto at = ranks.begin(); at != ranks.end();) {
    std::uint64_t first = *at, last = first;
    for (++at; at != ranks.end() && *at == last + 1; ++at)
      ++last;
    runs.push_back(first == last ? fmt::to_string(first) : fmt::format("{}-{}", first, last));
  }
  return fmt::format("ranks {}", fmt::join(runs, ", "));
}

string cost(const RankedCause& ranked) {
  string count = counted(ranked.compiles.size(), "recompile");
  if (const std::size_t same = ranked.same_graphs(); same == ranked.compiles.size())
    count += " to the same graph";
  else if (same > 0)
    count += fmt::format(", {} to the same graph", same);
  return ranked.seconds > 0 ? count + ", " + duration(ranked.seconds) : count;
}

string cost(const Report& report, const GraphBreak& found) {
  std::vector<string> parts;
  if (found.skips_function)
    parts.emplace_back("the whole function runs eagerly");
  if (found.runs)
    parts.push_back("ran " + counted(*found.runs, "time"));
  if (const string where = processes_text(report, found.processes); !where.empty())
    parts.push_back("on " + where);
  return fmt::format("{}", fmt::join(parts, ", "));
}

string_view reason_text(const GraphBreak& found) {
  return found.reason.empty() ? string_view("the log does not say") : found.reason;
}

std::vector<Line> call_sites(const RankedCause& ranked) {
  std::vector<Line> sites;
  std::set<std::pair<string_view, std::uint32_t>> seen;
  for (const Compile* compile : ranked.compiles)
    if (const Line& site = compile->explanation.call_site;
        site && seen.emplace(site.file, site.number).second)
      sites.push_back(site);
  return sites;
}

string headline(const Explanation& explanation) {
  const string function = explanation.function.empty() ? "" : " of " + explanation.function;
  if (explanation.hit)
    return fmt::format("Hit: this call{} fits entry {}", function, explanation.entry);
  if (explanation.entry.empty())
    return fmt::format("Miss: there is no entry{} yet", function);
  return fmt::format("Miss: this call{} differs from entry {}{} in {}", function, explanation.entry,
                     explanation.others.empty() ? "" : ", the nearest,",
                     counted(explanation.causes.size(), "way"));
}

string headline(const Compile& compile) {
  string text = compile.outcome == Compile::Outcome::LimitHit ? "refused at the recompile limit"
                : compile.outcome == Compile::Outcome::Failed ? "failed"
                : compile.is_recompile()                      ? "recompiled"
                                                              : "compiled";
  if (compile.seconds && compile.outcome != Compile::Outcome::LimitHit)
    text += " in " + duration(*compile.seconds);
  if (!compile.failure.empty())
    text += ": " + compile.failure;
  if (!compile.same_graph_as.empty())
    text += ", to the same graph as " + compile.same_graph_as;
  if (!compile.explanation.entry.empty())
    text += "; nearest entry " + compile.explanation.entry;
  return text;
}

string headline(const Report& report) {
  const Report::Totals totals = report.totals();
  if (totals.compiles == 0 && !report.graph_breaks.empty())
    return counted(report.graph_breaks.size(), "graph break") + ", in a log that lists no compiles";
  if (totals.compiles == 0)
    return "Nothing was compiled";
  string text = totals.recompiles == 0 ? "No recompiles" : counted(totals.recompiles, "recompile");
  if (totals.seconds_lost > 0)
    text += fmt::format(", {} lost", duration(totals.seconds_lost));
  text += fmt::format(" ({} of {}", counted(totals.compiles, "compile"),
                      counted(totals.functions, "function"));
  if (totals.seconds > totals.seconds_lost)
    text += " in " + duration(totals.seconds);
  if (report.processes.size() > 1) {
    const auto has_rank = [](const Process& process) { return process.rank.has_value(); };
    const bool are_ranks = std::ranges::all_of(report.processes, has_rank);
    text += ", at the worst of " + counted(report.processes.size(), are_ranks ? "rank" : "process");
  }
  return text + ")";
}

string same_graphs_text(const Report& report) {
  const Report::Totals totals = report.totals();
  if (totals.same_graphs == 0)
    return "";
  string text = counted(totals.same_graphs, "recompile") + " gave a graph that had been compiled";
  if (totals.same_graph_seconds > 0)
    text += ", and took " + duration(totals.same_graph_seconds);
  return text;
}

string skipped_text(const Report& report) {
  std::vector<string> parts;
  parts.reserve(report.skipped.size());
  for (const Skipped& skipped : report.skipped)
    parts.push_back(counted(skipped.count, skipped.what));
  return parts.empty() ? "" : fmt::format("Skipped {}", fmt::join(parts, ", "));
}

std::vector<const Function*> worst_first(const Report& report) {
  return largest_first(report.functions, [](const Function* function) {
    return std::tuple(function->hit_limit(), function->seconds_lost(), function->recompiles());
  });
}

std::vector<const GraphBreak*> breaks_worst_first(const Report& report) {
  return largest_first(report.graph_breaks, [](const GraphBreak* found) {
    return std::pair(found->skips_function, found->runs);
  });
}

} // namespace guardjit::report
