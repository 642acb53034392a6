#include <guardjit/report/render.h>

#include <nlohmann/json.hpp>

namespace guardjit::report {
namespace {

using Json = nlohmann::ordered_json;

/// Whatever is unknown is null.
Json known(const std::string& text) { return text.empty() ? Json() : Json(text); }

template <class T>
Json known(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

template <class Items, class Convert>
Json array(const Items& items, Convert convert) {
  Json result = Json::array();
  for (const auto& item : items)
    result.push_back(convert(item));
  return result;
}

Json line_json(const Line& line) {
  if (!line)
    return {};
  return {{"file", line.file},
          {"line", line.number},
          {"function", known(line.function)},
          {"code", known(line.code)}};
}

Json cause_json(const Cause& cause) {
  return {{"text", cause.text()},
          {"source", cause.source},
          {"kind", to_string(cause.kind)},
          {"property", known(cause.property)},
          {"expected", known(cause.expected)},
          {"actual", known(cause.actual)},
          {"places", cause.places},
          {"values_vary", cause.values_vary},
          {"guard_line", line_json(cause.line)},
          {"hint", cause.hint ? Json(cause.hint->name) : Json()},
          {"fix", known(cause.fix)},
          {"cure", known(cause.cure)}};
}

Json explanation_json(const Explanation& explanation) {
  const auto other_json = [](const Explanation::OtherEntry& other) {
    return Json{{"entry", other.entry}, {"summary", other.summary}};
  };
  return {{"function", explanation.function},
          {"hit", explanation.hit},
          {"entry", known(explanation.entry)},
          {"causes", array(explanation.causes, cause_json)},
          {"others", array(explanation.others, other_json)},
          {"call_site", line_json(explanation.call_site)},
          {"unchecked", explanation.unchecked},
          {"only_logged_reason", explanation.only_logged_reason}};
}

Json compile_json(const Compile& compile) {
  constexpr const char* kOutcomes[] = {"compiled", "limit_hit", "failed"};
  return {{"id", compile.id},
          {"outcome", kOutcomes[std::size_t(compile.outcome)]},
          {"is_recompile", compile.is_recompile()},
          {"start", compile.start},
          {"seconds", known(compile.seconds)},
          {"same_graph_as", known(compile.same_graph_as)},
          {"failure", known(compile.failure)},
          {"explanation", explanation_json(compile.explanation)}};
}

Json function_json(const Function& function) {
  const auto cost_json = [](const GuardCost& cost) {
    return Json{{"guard", user_spelling(cost.guard)}, {"nanoseconds", cost.nanoseconds}};
  };
  return {{"name", function.definition.function},
          {"file", known(function.definition.file)},
          {"line", function.definition ? Json(function.definition.number) : Json()},
          {"entries", function.entries},
          {"loaded_entries", function.loaded_entries},
          {"unsaved", function.unsaved},
          {"hits", known(function.hits)},
          {"misses", known(function.misses)},
          {"recompiles", function.recompiles()},
          {"hit_limit", function.hit_limit()},
          {"eager_calls", known(function.eager_calls)},
          {"seconds", function.compile_seconds()},
          {"seconds_lost", function.seconds_lost()},
          {"same_graphs", function.same_graphs().count},
          {"same_graph_seconds", function.same_graphs().seconds},
          {"processes", function.processes},
          {"costliest_guards", array(function.costliest_guards, cost_json)},
          {"compiles", array(function.compiles, compile_json)}};
}

Json break_json(const GraphBreak& found) {
  return {{"line", line_json(found.line)},
          {"call_site", line_json(found.call_site)},
          {"kind", known(found.kind)},
          {"reason", known(found.reason)},
          {"skips_function", found.skips_function},
          {"runs", known(found.runs)},
          {"processes", found.processes}};
}

Json process_json(const Process& process) {
  return {{"rank", known(process.rank)},
          {"pid", process.pid},
          {"file", process.file},
          {"divergence", known(process.divergence)}};
}

std::string dump(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

} // namespace

std::string to_json(const Explanation& explanation) { return dump(explanation_json(explanation)); }

std::string to_json(const Report& report) {
  const auto ranked_json = [&](const RankedCause& ranked) {
    Json json = cause_json(ranked.cause);
    json["text"] = ranked.text();
    json["values"] = ranked.values;
    json["function"] = ranked.function - report.functions.data();
    json["compiles"] = array(ranked.compiles, [](const Compile* compile) { return compile->id; });
    json["processes"] = ranked.processes;
    json["seconds_lost"] = ranked.seconds;
    json["same_graphs"] = ranked.same_graphs();
    json["only_logged_reason"] = ranked.only_logged_reason;
    return json;
  };
  const auto skipped_json = [](const Skipped& skipped) {
    return Json{{"what", skipped.what}, {"count", skipped.count}};
  };
  const Report::Totals totals = report.totals();
  return dump({{"version", 1},
               {"compiles", totals.compiles},
               {"recompiles", totals.recompiles},
               {"seconds", totals.seconds},
               {"seconds_lost", totals.seconds_lost},
               {"same_graphs", totals.same_graphs},
               {"same_graph_seconds", totals.same_graph_seconds},
               {"same_graph_cure", totals.same_graphs ? known(report.same_graph_cure) : Json()},
               {"causes", array(rank_causes(report), ranked_json)},
               {"graph_breaks", array(report.graph_breaks, break_json)},
               {"functions", array(report.functions, function_json)},
               {"processes", array(report.processes, process_json)},
               {"skipped", array(report.skipped, skipped_json)}});
}

} // namespace guardjit::report
