// The only file that knows the command line. A subcommand is a folder, whose options and function
// are declared in commands.h. A function here fills in the options.

#include "commands.h"

#include <CLI/CLI.hpp>

namespace guardjit::tools {
namespace {

void add_cache(CLI::App& app, ExitCode& result) {
  const auto folder = std::make_shared<std::string>();
  CLI::App* cache = app.add_subcommand("cache", "List or remove saved entries");
  cache->require_subcommand(1);
  const auto add = [&](const char* name, const char* summary, auto run) {
    CLI::App* command = cache->add_subcommand(name, summary);
    command->add_option("DIR", *folder, "The folder that entries were saved in")->required();
    command->callback([folder, run, &result] { result = run(*folder); });
  };
  add("list", "Show each function's entries, size, age and builds", list_cache);
  add("clear", "Remove the entries of every build, and no other file", clear_cache);
}

void add_check(CLI::App& app, ExitCode& result) {
  const auto options = std::make_shared<CheckOptions>();
  CLI::App* command = app.add_subcommand("check", "Run guards on sample values, in every engine");
  command->add_option("FILE", options->files, "Guard files, as in docs/guard-files.md")->required();
  command->add_option("--emit", options->emit, "Also print this stage of each case's check")
      ->check(CLI::IsMember({"lowered", "ir", "llvm", "asm"}));
  command->add_flag("--update", options->update, "Rewrite expected results to those found");
  command->callback([options, &result] { result = check(*options); });
}

void add_graph(CLI::App& app, ExitCode& result) {
  const auto options = std::make_shared<GraphOptions>();
  CLI::App* command = app.add_subcommand("graph", "Lint torch.fx graphs, and print them");
  command
      ->add_option("FILE", options->file,
                   "Graphs as PyTorch prints or logs them, or an archive from torch.export.save; "
                   "- is standard input")
      ->required();
  command->add_option("--only", options->only, "Read only this one of the file's graphs, from 1")
      ->check(CLI::PositiveNumber.description(""))
      ->type_name("N");
  command->add_flag("--dce", options->dce, "First erase unused nodes that have no effects");
  command->add_option("--emit", options->emit, "The form to print")
      ->check(CLI::IsMember({"text", "table", "python"}))
      ->capture_default_str();
  command->callback([options, &result] { result = print_graph(*options); });
}

void add_report(CLI::App& app, ExitCode& result) {
  const auto options = std::make_shared<ReportOptions>();
  CLI::App* command = app.add_subcommand("report", "Say why PyTorch recompiled, from its logs");
  command->add_option("PATH", options->paths,
                      "TORCH_TRACE files and folders, or saved TORCH_LOGS=recompiles,guards "
                      "output. With - or none, standard input");
  command->add_flag("--all", options->all, "Print every cause and every recompile");
  command->add_flag("--json", options->json, "Print JSON, as in docs/debugging.md");
  command->add_option("--html", options->html, "Also write a self-contained page")
      ->type_name("FILE");
  command->add_option("--max-recompiles", options->max_recompiles, "Exit with 1 if there are more")
      ->check(CLI::NonNegativeNumber.description(""))
      ->type_name("N");
  command->callback([options, &result] { result = report_on_logs(*options); });
}

void add_verify(CLI::App& app, ExitCode& result) {
  const auto options = std::make_shared<VerifyOptions>();
  CLI::App* command = app.add_subcommand("verify", "List the rules that exported programs break");
  command->add_option("FILE", options->files, "Archives written by torch.export.save")->required();
  command->callback([options, &result] { result = verify(*options); });
}

ExitCode run(int argc, char** argv) {
  CLI::App app("Guards and tracing contexts for JITs", "guardjit");
  app.set_version_flag("--version", "guardjit " GUARDJIT_VERSION);
  app.footer("Exits with 0 for yes, 1 for a failed check, 2 for unusable input.");
  app.require_subcommand(1);

  ExitCode result = ExitCode::Yes;
  add_cache(app, result);
  add_check(app, result);
  add_graph(app, result);
  add_report(app, result);
  add_verify(app, result);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitCode::Yes : ExitCode::UnusableInput;
  } catch (const std::bad_alloc&) {
    std::fputs("guardjit: out of memory\n", stderr);
    return ExitCode::UnusableInput;
  }
  return result;
}

} // namespace
} // namespace guardjit::tools

int main(int argc, char** argv) { return int(guardjit::tools::run(argc, argv)); }
