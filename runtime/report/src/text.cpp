#include <guardjit/report/render.h>

#include "wording.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace guardjit::report {
namespace {

using std::string;
using std::string_view;

/// Each is its ANSI code.
enum class Style : std::uint8_t { Plain = 0, Bold = 1, Dim = 2, Bad = 31, Good = 32, Changed = 33 };

struct Span {
  string text;
  Style style = Style::Plain;
};

class Printer {
public:
  explicit Printer(TextOptions options) : options_(options) {}

  string print(const Explanation& explanation) {
    line(0, {{headline(explanation), explanation.hit ? Style::Good : Style::Bold}});
    details(2, explanation);
    return finish();
  }

  string print(const Report& report) {
    line(0, {{headline(report), Style::Bold}});
    if (const string same = same_graphs_text(report); !same.empty()) {
      line(0, {{same}});
      cure(3, report.same_graph_cure);
    }
    std::vector<const Process*> diverged;
    for (const Process& process : report.processes)
      if (!process.divergence.empty())
        diverged.push_back(&process);
    some(diverged, 3, "more such rank", [&](const Process* process) {
      line(0, {{name(*process) + " compiled differently: ", Style::Bad}, {process->divergence}});
    });

    const std::vector<RankedCause> causes = rank_causes(report);
    if (!causes.empty())
      out_ += '\n';
    // The worst causes get their details, and the next a line each.
    std::size_t number = 0;
    some(causes, 8, "more cause", [&](const RankedCause& ranked) {
      ++number;
      cause(report, ranked, number, options_.full || number <= (causes.size() <= 5 ? 5 : 4));
    });

    if (!report.graph_breaks.empty())
      out_ += '\n';
    some(breaks_worst_first(report), 3, "more graph break",
         [&](const GraphBreak* each) { graph_break(report, *each); });

    if (!report.functions.empty())
      out_ += '\n';
    // An error is worth showing even if its function cost little.
    std::vector<const Function*> functions = worst_first(report);
    auto rest = std::views::drop(functions, 4);
    const auto sound = std::ranges::stable_partition(
        rest, [](const Function* each) { return !latest_failure(*each).empty(); });
    some(functions, 4 + std::min<std::size_t>(rest.size() - sound.size(), 3), "more function",
         [&](const Function* each) { function(report, *each); });
    if (!report.skipped.empty())
      line(0, {{skipped_text(report), Style::Dim}});
    return finish();
  }

private:
  void line(std::size_t indent, std::initializer_list<Span> spans) {
    out_.append(indent, ' ');
    for (const auto& [text, style] : spans) {
      const bool is_styled = options_.colour && style != Style::Plain && !text.empty();
      if (is_styled)
        out_ += fmt::format("\x1b[{}m", int(style));
      // A user's text must not steer the terminal.
      for (const char c : options_.full ? text : shortened(text, 200))
        if (static_cast<unsigned char>(c) < ' ' || c == '\x7f')
          out_ += fmt::format("\\x{:02x}", int(c));
        else
          out_ += c;
      if (is_styled)
        out_ += "\x1b[0m";
    }
    out_ += '\n';
  }

  string finish() {
    out_.pop_back();
    return std::move(out_);
  }

  /// Prints the first few, and counts the rest.
  template <class Items, class Print>
  void some(const Items& items, std::size_t few, string_view more, Print print) {
    const std::size_t shown = options_.full ? items.size() : std::min(few, items.size());
    std::for_each_n(items.begin(), shown, print);
    if (shown < items.size())
      line(0, {{"... and " + counted(items.size() - shown, more), Style::Dim}});
  }

  void located(std::size_t indent, const char* label, const Line& where, const string& more = "") {
    if (where)
      line(indent, {{label, Style::Dim},
                    {place(where) + more},
                    {where.code.empty() ? "" : ": " + shortened(where.code, 60), Style::Dim}});
  }

  void advice(std::size_t indent, const Cause& cause) {
    located(indent, "guard from  ", cause.line);
    if (!cause.fix.empty())
      line(indent, {{"fix         ", Style::Dim}, {cause.fix, Style::Good}});
    cure(indent, cause.cure);
  }

  void cure(std::size_t indent, const string& text) {
    if (!text.empty())
      line(indent, {{"cure        ", Style::Dim}, {text, Style::Good}});
  }

  static Span subject(const Cause& cause) {
    return {cause.source.empty() ? "" : cause.source + ": ", Style::Bold};
  }

  void details(std::size_t indent, const Explanation& explanation) {
    located(indent, "called from ", explanation.call_site);
    for (const Cause& cause : explanation.causes) {
      line(indent, {subject(cause), {change_text(cause), Style::Changed}});
      advice(indent + 2, cause);
    }
    if (explanation.only_logged_reason)
      line(indent, {{string(kOnlyLoggedReason), Style::Dim}});
    for (const auto& [entry, summary] : explanation.others)
      line(indent, {{"entry " + entry + ": ", Style::Dim}, {summary}});
    for (const string& frame : explanation.unchecked)
      line(indent, {{"unchecked: ", Style::Dim}, {frame}});
  }

  void cause(const Report& report, const RankedCause& ranked, std::size_t number, bool in_detail) {
    string context = cost(ranked);
    if (report.functions.size() > 1)
      context += ", in " + ranked.function->definition.function;
    if (const string where = processes_text(report, ranked.processes); !where.empty())
      context += ", on " + where;
    if (ranked.only_logged_reason)
      context += "; only the logged reason";
    line(0, {{fmt::format("{}. ", number)},
             subject(ranked.cause),
             {change_text(ranked), Style::Changed},
             {"  (" + context + ")", Style::Dim}});
    if (!in_detail)
      return;
    if (const std::vector<Line> sites = call_sites(ranked); !sites.empty())
      located(3, "called from ", sites[0],
              sites.size() > 1 ? fmt::format(" (and {} more)", sites.size() - 1) : "");
    advice(3, ranked.cause);
  }

  void graph_break(const Report& report, const GraphBreak& found) {
    const string context = cost(report, found);
    line(0, {{"Graph break at " + place(found.line), Style::Bold},
             {found.line.code.empty() ? "" : ": " + shortened(found.line.code, 60)},
             {context.empty() ? "" : "  (" + context + ")", Style::Dim}});
    line(3, {{"reason      ", Style::Dim}, {string(reason_text(found)), Style::Changed}});
    located(3, "called from ", found.call_site);
  }

  void function(const Report& report, const Function& function) {
    const string where = processes_text(report, function.processes);
    line(0, {{title(function), Style::Bold},
             {where.empty() ? "" : " on " + where},
             {": " + counts(function)}});
    if (function.hit_limit())
      line(2, {{limit_notice(function), Style::Bad}});
    // The full form has each failure beside its compile.
    if (const string failure(latest_failure(function)); !failure.empty() && !options_.full)
      line(2, {{"failed: ", Style::Bad}, {failure}});
    for (const string& cause : function.unsaved)
      line(2, {{"not saved: ", Style::Bad}, {cause}});
    for (const GuardCost& cost : function.costliest_guards) {
      line(2, {{"costly guard ", Style::Dim},
               {user_spelling(cost.guard) + ": " + duration(cost.nanoseconds * 1e-9)}});
      if (!options_.full)
        break;
    }
    if (options_.full)
      for (const Compile& compile : function.compiles) {
        line(2, {{"[" + compile.id + "] ", Style::Bold}, {headline(compile)}});
        details(4, compile.explanation);
      }
  }

  TextOptions options_;
  string out_;
};

} // namespace

string to_text(const Explanation& explanation, TextOptions options) {
  return Printer(options).print(explanation);
}

string to_text(const Report& report, TextOptions options) { return Printer(options).print(report); }

} // namespace guardjit::report
