// Markup comes only from the literals here: `put` escapes every string that it is given.

#include <guardjit/report/render.h>

#include "assets.h"
#include "wording.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

namespace guardjit::report {
namespace {

using std::string;
using std::string_view;

template <class T>
auto escaped(const T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else {
    string text;
    for (const char c : string_view(value))
      if (c == '<' || c == '>' || c == '&' || c == '"' || c == '\'' || c == '\0')
        text += fmt::format("&#{};", int(c));
      else
        text += c;
    return text;
  }
}

class Writer {
public:
  explicit Writer(Html form) : is_page_(form == Html::Page) {}

  template <class Subject>
  string write(const Subject& subject) {
    if (is_page_)
      put(R"(<!doctype html><html lang="en"><meta charset="utf-8">)"
          R"(<meta name="viewport" content="width=device-width"><meta name="color-scheme" )"
          R"(content="light dark"><link rel="icon" href="data:,"><title>{}</title><body>)",
          headline(subject));
    out_.append(R"(<div class="guardjit"><style>)").append(kStyles).append("</style>");
    put("<h1>{}</h1>", headline(subject));
    body(subject);
    put("</div>");
    if (is_page_)
      out_.append("<script>").append(kScript).append("</script></body></html>\n");
    return std::move(out_);
  }

private:
  template <class... Values>
  void put(const char* markup, const Values&... values) {
    out_ += fmt::format(fmt::runtime(markup), escaped(values)...);
  }

  void fact(string_view label, string_view text, string_view style = "", string_view code = "") {
    if (!text.empty())
      put(R"(<div class="fact"><span class="dim">{}</span><span class="{}">{} )"
          R"(<code class="dim">{}</code></span></div>)",
          label, style, text, code);
  }

  void fact(string_view label, const Line& line) {
    if (line)
      fact(label, place(line), "", line.code);
  }

  void change(const Cause& cause, const string& text) {
    put(R"(<code><span class="source">{}{}</span><span class="change">{}</span></code>)",
        cause.source, cause.source.empty() ? "" : ": ", text);
  }

  void advice(const Cause& cause) {
    fact("guard from", cause.line);
    fact("fix", cause.fix, "good");
    fact("cure", cause.cure, "good");
  }

  void body(const Explanation& explanation) {
    fact("called from", explanation.call_site);
    for (const Cause& cause : explanation.causes) {
      put(R"(<div class="cause">)");
      change(cause, change_text(cause));
      advice(cause);
      put("</div>");
    }
    fact("note", explanation.only_logged_reason ? kOnlyLoggedReason : "");
    for (const auto& [entry, summary] : explanation.others)
      fact("entry " + entry, summary, "dim");
    for (const string& frame : explanation.unchecked)
      fact("unchecked", frame);
  }

  void body(const Report& report) {
    report_ = &report;
    if (const string same = same_graphs_text(report); !same.empty()) {
      put("<p>{}</p>", same);
      fact("cure", report.same_graph_cure, "good");
    }
    const std::vector<const Function*> functions = worst_first(report);
    for (const Function* function : functions)
      if (function->hit_limit())
        put(R"(<p class="bad">{} {}</p>)", label(function->processes, title(*function)),
            limit_notice(*function));
    for (const Function* function : functions)
      for (const auto& cause : function->unsaved)
        put(R"(<p class="bad">{} was not saved: {}</p>)", title(*function), cause);
    for (const Process& process : report.processes)
      if (!process.divergence.empty())
        put(R"(<p class="bad">{} compiled differently: {}</p>)", name(process), process.divergence);
    if (!functions.empty()) {
      timeline(functions);
      causes(rank_causes(report));
    }
    graph_breaks(breaks_worst_first(report));
    if (!functions.empty())
      put("<h2>Functions</h2>");
    for (const Function* each : functions)
      function(*each);
    put(R"(<p class="dim">{}</p>)", skipped_text(report));
  }

  string label(std::span<const std::size_t> processes, const string& name) const {
    const string where = processes_text(*report_, processes);
    return where.empty() ? name : name + " on " + where;
  }

  string anchor(const Function& function, const Compile& compile) const {
    return fmt::format("c{}-{}", &function - report_->functions.data(),
                       &compile - function.compiles.data());
  }

  /// Opens a tag that the caller finishes. Fragments share a page, so they have no ids to link to.
  void link(const Function& function, const Compile& compile) {
    put(is_page_ ? R"(<a href="#{}")" : "<a", anchor(function, compile));
  }

  void timeline(std::span<const Function* const> functions) {
    double begin = std::numeric_limits<double>::max(), end = -begin;
    for (const Function* function : functions)
      for (const Compile& compile : function->compiles) {
        begin = std::min(begin, compile.start);
        end = std::max(end, compile.start + compile.seconds.value_or(0));
      }
    const double span = std::max(end - begin, 1e-3);
    put("<h2>Timeline</h2>");
    for (const Function* function : functions) {
      put(R"(<div class="lane"><span title="{}">{}</span><div class="track">)", title(*function),
          label(function->processes, function->definition.function));
      for (const Compile& compile : function->compiles) {
        string tip = compile.id + " " + headline(compile);
        for (const Cause& cause : compile.explanation.causes)
          tip += "\n" + cause.text();
        link(*function, compile);
        put(R"( class="bar {}" style="left:{:.2f}%;width:{:.2f}%" title="{}"></a>)",
            compile.outcome != Compile::Outcome::Compiled ? "refused"
            : !compile.same_graph_as.empty()              ? "same"
            : compile.is_recompile()                      ? "again"
                                                          : "first",
            (compile.start - begin) / span * 100, compile.seconds.value_or(0) / span * 100,
            shortened(tip, 600));
      }
      put("</div></div>");
    }
    put(R"(<div class="lane"><span></span><div class="axis"><span>0</span><span>)"
        R"(<i class="key first"></i>first compile<i class="key again"></i>recompile)"
        R"(<i class="key same"></i>same graph)"
        R"(<i class="key refused"></i>refused or failed</span><span>{}</span></div></div>)",
        duration(span));
  }

  void causes(std::span<const RankedCause> all) {
    if (!all.empty())
      put("<h2>Causes, by time lost</h2>");
    for (const RankedCause& ranked : all) {
      put(R"(<div class="card ranked"><span class="cost">{}</span>)", cost(ranked));
      change(ranked.cause, change_text(ranked));
      if (all[0].seconds > 0)
        put(R"(<div class="meter" style="width:{:.1f}%"></div>)",
            ranked.seconds / all[0].seconds * 100);
      put(R"(<div class="fact"><span class="dim">in</span><span>{}:)",
          label(ranked.processes, title(*ranked.function)));
      for (const Compile* compile : ranked.compiles) {
        put(" ");
        link(*ranked.function, *compile);
        put(">{}</a>", compile->id);
      }
      put("</span></div>");
      for (const Line& site : call_sites(ranked))
        fact("called from", site);
      advice(ranked.cause);
      fact("note", ranked.only_logged_reason ? kOnlyLoggedReason : "");
      put("</div>");
    }
  }

  void graph_breaks(std::span<const GraphBreak* const> all) {
    if (!all.empty())
      put("<h2>Graph breaks</h2>");
    for (const GraphBreak* found : all) {
      put(R"(<div class="card"><span class="cost">{}</span><b>{}</b> <code class="dim">{}</code>)",
          cost(*report_, *found), place(found->line), found->line.code);
      fact("reason", reason_text(*found), "change");
      fact("called from", found->call_site);
      put("</div>");
    }
  }

  void function(const Function& function) {
    put(R"(<details class="card"{}><summary><span class="cost">{}</span><b>{}</b></summary>)",
        is_page_ && (function.recompiles() > 0 || !latest_failure(function).empty()) ? " open" : "",
        counts(function), label(function.processes, title(function)));
    for (const GuardCost& cost : function.costliest_guards)
      fact("costly guard", duration(cost.nanoseconds * 1e-9), "", user_spelling(cost.guard));
    for (const Compile& compile : function.compiles) {
      put(is_page_ ? R"(<details id="{}")" : "<details", anchor(function, compile));
      put(R"( class="compile"><summary><b>{}</b> {} )", compile.id, headline(compile));
      if (!compile.explanation.causes.empty())
        put(R"(<code class="change">{}</code>)",
            shortened(compile.explanation.causes[0].text(), 70));
      put("</summary>");
      body(compile.explanation);
      if (!compile.tree.empty())
        tree(compile.tree);
      put("</details>");
    }
    put("</details>");
  }

  void tree(std::span<const GuardNode> nodes) {
    const auto is_changed = [](const GuardNode& node) { return !node.change.empty(); };
    put(R"(<details class="tree"><summary>Guard tree: {}, {} changed</summary>)",
        counted(nodes.size(), "source"), std::ranges::count_if(nodes, is_changed));
    if (is_page_)
      put(R"(<div class="search"><input type="search" placeholder="Search the guards" )"
          R"(aria-label="Search the guards"><label><input type="checkbox"> only differences</label>)"
          R"(<output class="dim"></output></div>)");
    put(R"(<div class="nodes">)");
    for (const GuardNode& node : nodes) {
      put(is_changed(node) ? R"(<div class="changed")" : "<div");
      put(R"( style="--depth:{}"><b>{}</b>)", node.depth, user_spelling(node.source));
      if (is_changed(node))
        put(" <mark>{}</mark>", node.change);
      for (const string& check : node.checks)
        put(" &middot; {}", user_spelling(check));
      put("</div>");
    }
    put("</div></details>");
  }

  bool is_page_;
  const Report* report_ = nullptr;
  string out_;
};

} // namespace

string to_html(const Explanation& explanation, Html form) {
  return Writer(form).write(explanation);
}
string to_html(const Report& report, Html form) { return Writer(form).write(report); }

} // namespace guardjit::report
