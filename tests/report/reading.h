#pragma once

// What the tests of logs share.

#include "report/log_reader.h"
#include "report/scan.h"

#include <guardjit/report/render.h>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

namespace guardjit::tools {

using report::Report;
using std::string;
using std::string_view;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

inline string fixture(const string& name) {
  std::ostringstream text;
  text << std::ifstream(LOGS "/" + name).rdbuf();
  return text.str();
}

inline Report read(string_view log, Limits limits = {}, std::size_t chunk = 1 << 20) {
  Collector collector(limits);
  LogReader reader(collector, "log");
  for (; !log.empty(); log.remove_prefix(std::min(chunk, log.size())))
    reader.feed(log.substr(0, chunk));
  reader.finish();
  return std::move(collector).finish();
}

inline std::vector<string> causes(const Report& report, std::size_t compile) {
  std::vector<string> texts;
  for (const report::Cause& cause : report.functions.at(0).compiles.at(compile).explanation.causes)
    texts.push_back(cause.text());
  return texts;
}

inline std::vector<string> skipped(const Report& report) {
  std::vector<string> texts;
  texts.reserve(report.skipped.size());
  for (const auto& [what, count] : report.skipped)
    texts.push_back(fmt::format("{}: {}", what, count));
  return texts;
}

/// All that a report says of the compiles.
inline string findings(Report report) {
  report.skipped.clear();
  return to_text(report, {.full = true});
}

template <class Change>
string each_line(string_view log, Change change) {
  string result;
  while (!log.empty())
    result += change(string(take_until(log, "\n")));
  return result;
}

inline string replaced(string_view text, string_view from, string_view to) {
  string result;
  while (contains(text, from))
    result.append(take_until(text, from)) += to;
  return result.append(text);
}

} // namespace guardjit::tools
