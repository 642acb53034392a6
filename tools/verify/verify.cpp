#include "../commands.h"

#include "../archive/archive.h"
#include "../counted.h"

#include <guardjit/graph/provenance.h>
#include <guardjit/graph/verify/verify.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace guardjit::tools {
namespace {

ExitCode verify_program(const std::string& label, const SavedProgram& saved) {
  const graph::Program& program = saved.program;
  const graph::Report report = graph::verify(program);
  for (const graph::Violation& violation : report.violations) {
    fmt::print("{}: {}\n", label, violation.text());
    if (const auto line = violation.node ? graph::user_line(*violation.node) : std::nullopt)
      fmt::print("  from {}{}{}\n", line->frame.text(), line->code.empty() ? "" : ": ", line->code);
  }
  if (!report.assumed_operators.empty())
    fmt::print("{}: note: not checked, as an archive holds no schemas: {}\n", label,
               fmt::join(report.assumed_operators, ", "));
  if (!program.state || !program.constants)
    fmt::print("{}: note: not checked, as they are pickled: the names of weights and constants\n",
               label);
  for (const std::string& part : saved.unread)
    fmt::print("{}: note: not checked, {}\n", label, part);

  fmt::print("{}: {} ({}, {})\n", label,
             report ? "ok" : counted(report.violations.size(), "violation"),
             program.dialects.empty() ? "ATEN" : fmt::to_string(fmt::join(program.dialects, ", ")),
             counted(program.root->graph()->size(), "node"));
  return report ? ExitCode::Yes : ExitCode::FailedCheck;
}

} // namespace

ExitCode verify(const VerifyOptions& options) {
  ExitCode result = ExitCode::Yes;
  for (const std::string& file : options.files) {
    const auto programs = read_archive(file);
    if (!programs) {
      std::fflush(stdout);
      fmt::print(stderr, "{}\n", programs.error().what());
      result = ExitCode::UnusableInput;
      continue;
    }
    for (const SavedProgram& saved : programs.value()) {
      const std::string label =
          programs->size() == 1 ? file : fmt::format("{}({})", file, saved.name);
      result = std::max(result, verify_program(label, saved));
    }
  }
  return result;
}

} // namespace guardjit::tools
