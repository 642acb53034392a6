// What parses prints back to the same program, and stays valid through every pass.

#include "fuzz.h"

#include <guardjit/ir/interpreter.h>
#include <guardjit/ir/passes.h>
#include <guardjit/ir/repeats.h>
#include <guardjit/ir/text.h>
#include <guardjit/ir/verifier.h>

void guardjit::try_input(std::string_view text) {
  using namespace ir;
  // No built-in function runs host code, or gives an address.
  constexpr auto identity = +[](const void* address) { return address; };
  static const HostFunction run = host_function<identity>("run", Effect::Runs);
  const HostFunction* functions[] = {&run};

  Result<Program> parsed = parse(text, "f", functions);
  if (!parsed)
    return require(std::string_view(parsed.error().what()).starts_with("f:"), "no place");
  Program& program = parsed.value();
  const std::string printed = print(program);
  const Program again = parse(printed, "printed", functions).value();
  require(again.code == program.code && again.pool == program.pool, printed);

  optimize(program);
  verify(program).value();
  for (const Repeat& repeat : find_repeats(program.code))
    require(repeat.end() <= program.code.instructions.size(), printed);
  // It is not run, as its loads may go anywhere.
  const Interpreter interpreter(program);
}
