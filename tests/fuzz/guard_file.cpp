// The passes keep every verdict, and what --update would write reads back as that verdict.

#include "check/engines.h"
#include "fuzz.h"

void guardjit::try_input(std::string_view text) {
  using namespace tools;
  const auto require_place = [](const Error& error) {
    require(std::string_view(error.what()).starts_with("f:"), error.what());
  };
  Result<GuardFile> file = parse_guard_file("f", text);
  if (!file)
    return require_place(file.error());
  // LLVM would take nearly all the time, and has a fuzzer of its own in jit_test.
  file->native_code = false;
  file->interpret = true;
  for (const Case& test : file->cases) {
    std::optional<Engines> engines;
    try {
      engines.emplace(file.value(), test);
    } catch (const Error& error) {
      return require_place(error);
    }
    for (const Run& run : test.runs) {
      const auto [verdict, disagreements] = engines->run(run);
      require(disagreements.empty(), engines->listing("ir"));
      const std::string line = "run {} => " + verdict;
      const Result<GuardFile> updated = parse_guard_file("updated", line);
      require(updated && updated->cases[0].runs[0].expected == verdict, line);
    }
  }
}
