#include "../commands.h"

#include "../archive/archive.h"
#include "../archive/zip_file.h"
#include "../files.h"

#include <guardjit/graph/dead_code.h>
#include <guardjit/graph/lint.h>
#include <guardjit/graph/python.h>
#include <guardjit/graph/text.h>

#include <algorithm>
#include <iostream>

namespace guardjit::tools {
namespace {

std::string shown_name(const std::string& file) { return file == "-" ? "<stdin>" : file; }

std::string render(const graph::Graph& graph, const std::string& form) {
  if (form == "table")
    return to_table(graph);
  if (form == "text")
    return to_text(graph) + '\n';
  const graph::PythonCode code = to_python(graph).value();
  const std::string imports = code.imports();
  return imports + (imports.empty() ? "" : "\n\n") + code.source;
}

/// `locate` places a node, or for null the whole graph, in the file.
ExitCode
lint_and_print(graph::Graph& graph, const GraphOptions& options,
               const std::function<Error(const graph::Node*, const std::string&)>& locate) {
  const std::vector<graph::LintError> errors = lint(graph);
  for (const auto& [node, message] : errors)
    std::cerr << std::string(locate(node, message).what()) + '\n';
  if (!errors.empty())
    return ExitCode::FailedCheck;

  std::string text;
  try {
    if (options.dce)
      eliminate_dead_code(graph).value();
    text = render(graph, options.emit);
  } catch (const Error& error) {
    throw Error(shown_name(options.file) + ": " + error.what());
  }
  write_text(stdout, "standard output", text);
  return ExitCode::Yes;
}

ExitCode print_text_graph(const GraphOptions& options) {
  const std::string name = shown_name(options.file);
  const std::string text =
      read_text(open_input(options.file).get(), name, graph::ParsedGraph::kMaxBytes);
  if (text.starts_with(Zip::kMagic))
    throw Error(name + ": " + Zip::kNeedsFile);
  const auto parsed = graph::parse_graph(text, name).value();
  return lint_and_print(*parsed.graph, options, [&](const graph::Node* node, const auto& message) {
    return Error(parsed.location(node), message);
  });
}

ExitCode print_saved_graph(const GraphOptions& options) {
  const std::vector<SavedProgram> programs = read_archive(options.file).value();
  const auto saved = programs.size() == 1
                         ? programs.begin()
                         : std::ranges::find(programs, "model", &SavedProgram::name);
  if (saved == programs.end())
    throw Error(options.file + ": it holds several programs, and none is named 'model'");
  return lint_and_print(*saved->program.root->graph(), options, [&](auto, const auto& message) {
    return Error(options.file + ": " + message);
  });
}

} // namespace

ExitCode print_graph(const GraphOptions& options) {
  try {
    return looks_like_zip(options.file) ? print_saved_graph(options) : print_text_graph(options);
  } catch (const Error& error) {
    std::cerr << error.what() << '\n';
    return ExitCode::UnusableInput;
  }
}

} // namespace guardjit::tools
