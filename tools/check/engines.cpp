#include "engines.h"

#include "expressions.h"

#include <guardjit/explain.h>
#include <guardjit/ir/text.h>
#include <guardjit/native/host.h>

#include <fmt/format.h>

namespace guardjit::tools {
namespace {

/// Without the stack frames, which are those of this program.
std::string reason(const Error& error) {
  const std::string_view message = error.what();
  return shorten_roots(message.substr(0, message.find('\n')));
}

ir::Program lower_case(const Case& test, const Host& host) {
  GuardsSet guards;
  for (const auto& [guard, location] : test.guards)
    guards.add(guard);
  Result<ir::Program> program = lower(std::move(guards), host);
  if (program)
    return std::move(program).value();
  for (const auto& [guard, location] : test.guards)
    if (const auto alone = lower({guard}, host); !alone)
      throw Error(location, reason(alone.error()));
  throw Error(test.guards.front().second, reason(program.error()));
}

} // namespace

Engines::Engines(const GuardFile& file, const Case& test)
    : case_(test), variables_(test.roots.size()) {
  native::NativeHost host;
  for (std::size_t i = 0; i < test.roots.size(); ++i) {
    const Source& root = test.roots[i];
    const std::string& name = *root.key().get_if<std::string>();
    if (root.access() == Access::State) {
      host.state(name, &variables_[i]);
    } else if (root.kind() == SourceKind::Global) {
      host.global(name, &variables_[i]);
    } else {
      host.argument<native::Value>(name);
      arguments_.push_back(ir::to_word(&variables_[i]));
    }
  }
  optimized_ = lowered_ = lower_case(test, host);
  ir::optimize(optimized_);
  if (file.interpret)
    interpreter_.emplace(optimized_);
  if (file.native_code && orc::has_llvm() && !test.runs.empty()) {
    routine_ = orc::compile(optimized_.code);
    orc::wait();
  }
}

Engines::Outcome Engines::run(const Run& values) {
  for (std::size_t i = 0; i < variables_.size(); ++i)
    variables_[i] = values.roots.at(case_.roots[i].name());
  const ir::Word* roots = arguments_.data();
  const std::optional<Failure> failure = explain(lowered_, roots);
  Outcome outcome = {failure ? "fail " + shorten_roots(failure->message) : "pass", {}};

  const auto compare = [&](std::string_view engine, ir::Verdict verdict) {
    if (bool(verdict) == failure.has_value())
      outcome.disagreements.push_back(fmt::format("{} {}", engine, verdict ? "passes" : "fails"));
  };
  if (interpreter_)
    compare("the optimised interpreter", interpreter_->run(roots));
  if (routine_ && routine_->entry()) {
    compare("native code", ir::Verdict(routine_->entry()(optimized_.pool.data(), roots)));
  } else if (routine_) {
    const std::string error = orc::stats().last_error;
    outcome.disagreements.push_back("there is no native code: " +
                                    (error.empty() ? "ORC is turned off" : error));
  }
  return outcome;
}

std::string Engines::listing(std::string_view stage) const {
  if (stage == "llvm" || stage == "asm")
    return orc::listing(optimized_.code,
                        stage == "asm" ? orc::Listing::Assembly : orc::Listing::Llvm)
        .value();
  return ir::print(stage == "ir" ? optimized_ : lowered_, true);
}

} // namespace guardjit::tools
