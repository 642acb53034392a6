// A log says the same however it is cut into pieces, and its text stays text in every form.

#include "fuzz.h"
#include "report/log_reader.h"

#include <guardjit/report/render.h>

#include <algorithm>

namespace guardjit {
namespace {

report::Report read(std::string_view log, std::size_t piece) {
  // Low enough for short inputs to reach, but for the one that is an error.
  tools::Collector collector({.line = 4 << 10,
                              .tree = 2 << 10,
                              .trees = 20 << 10,
                              .outlines = 4 << 10,
                              .explanations = std::size_t(1) << 40});
  tools::LogReader reader(collector, "f");
  for (; !log.empty(); log.remove_prefix(std::min(piece, log.size())))
    reader.feed(log.substr(0, piece));
  reader.finish();
  return std::move(collector).finish();
}

} // namespace

void try_input(std::string_view text) {
  const report::Report report = read(text, text.size());
  require(report.totals().recompiles <= report.totals().compiles, text);
  // Rendering takes longer than reading, so each input gets one form.
  switch (text.size() % 4) {
  case 0:
    return require(to_text(report).find('\x1b') == std::string::npos, text);
  case 1:
    return require(to_json(report).ends_with('}'), text);
  case 2:
    return require(to_html(report, report::Html::Fragment).find("<script") == std::string::npos,
                   text);
  default:
    const std::string full = to_text(report, {.full = true});
    require(full == to_text(read(text, 1 + text.size() % 500), {.full = true}), full);
  }
}

} // namespace guardjit
