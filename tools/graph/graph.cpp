#include "../commands.h"

#include "../archive/archive.h"
#include "../archive/zip_file.h"
#include "../counted.h"
#include "../files.h"
#include "listings.h"

#include <guardjit/graph/dead_code.h>
#include <guardjit/graph/lint.h>
#include <guardjit/graph/python.h>
#include <guardjit/graph/text.h>

#include <fmt/format.h>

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

/// The index that `--only` chooses.
std::size_t chosen(const GraphOptions& options, std::size_t count) {
  if (options.only > count)
    throw Error(fmt::format("{}: there is no graph {}, as it holds {}", shown_name(options.file),
                            *options.only, counted(count, "graph")));
  return options.only.value_or(1) - 1;
}

/// `# 2: true_graph_0, in 1 (line 27)`
std::string heading(const Listing& listing, std::size_t index) {
  return fmt::format(
      "# {}: {}{} (line {})", index + 1, listing.title.empty() ? "graph" : listing.title,
      listing.parent ? fmt::format(", in {}", *listing.parent + 1) : "", listing.first_line());
}

ExitCode print_listing(const Listing& listing, const GraphOptions& options) {
  const auto parsed = listing.parse(shown_name(options.file));
  if (!parsed) {
    std::cerr << std::string(parsed.error().what()) + '\n';
    return ExitCode::UnusableInput;
  }
  return lint_and_print(*parsed->graph, options, [&](const graph::Node* node, const auto& message) {
    return Error(parsed->location(node), message);
  });
}

std::vector<Listing> read_listings(const std::string& file) {
  const std::string name = shown_name(file);
  BlockReader reader(open_input(file).get(), name);
  const auto read = [&, is_first = true]() mutable {
    const std::string_view bytes = reader.next();
    if (std::exchange(is_first, false) && bytes.starts_with(Zip::kMagic))
      throw Error(name + ": " + Zip::kNeedsFile);
    return bytes;
  };
  return find_listings(read, name);
}

ExitCode print_listings(const GraphOptions& options) {
  const std::vector<Listing> listings = read_listings(options.file);
  if (options.only || listings.size() == 1)
    return print_listing(listings[chosen(options, listings.size())], options);

  // Each `forward` would replace the one above it.
  if (options.emit == "python") {
    std::string message = shown_name(options.file) + ": choose one of its graphs with --only N";
    for (std::size_t i = 0; i < listings.size(); ++i)
      message += '\n' + heading(listings[i], i);
    throw Error(message);
  }
  ExitCode result = ExitCode::Yes;
  for (std::size_t i = 0; i < listings.size(); ++i) {
    write_text(stdout, "standard output", (i ? "\n" : "") + heading(listings[i], i) + '\n');
    result = std::max(result, print_listing(listings[i], options));
  }
  return result;
}

ExitCode print_saved_graph(const GraphOptions& options) {
  const std::vector<SavedProgram> programs = read_archive(options.file).value();
  const auto saved = options.only || programs.size() == 1
                         ? programs.begin() + std::ptrdiff_t(chosen(options, programs.size()))
                         : std::ranges::find(programs, "model", &SavedProgram::name);
  if (saved == programs.end())
    throw Error(options.file +
                ": it holds several programs, and none is named 'model'; choose one with --only N");
  return lint_and_print(*saved->program.root->graph(), options, [&](auto, const auto& message) {
    return Error(options.file + ": " + message);
  });
}

} // namespace

ExitCode print_graph(const GraphOptions& options) {
  try {
    return looks_like_zip(options.file) ? print_saved_graph(options) : print_listings(options);
  } catch (const Error& error) {
    std::cerr << error.what() << '\n';
    return ExitCode::UnusableInput;
  }
}

} // namespace guardjit::tools
