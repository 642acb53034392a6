#include "entry.h"

#include "calls.h"
#include "dicts.h"

#include <guardjit/explain.h>

#include <boost/container/flat_set.hpp>

#include <algorithm>

namespace guardjit::python {
namespace {

bool holds_objects(const ir::HostFunction* function) {
  return function->signature.effect == ir::Effect::Runs || function == &kHold;
}

} // namespace

Entry::Entry(ir::Program lowered, Ref names, std::size_t output_count)
    : checker_(
          std::move(lowered), [] { return std::make_shared<Watcher>(); },
          [this](std::shared_ptr<const void> old) { retired_.push_back(std::move(old)); }),
      takes_holds_(std::ranges::any_of(program().code.functions, holds_objects)),
      names_(std::move(names)), unused_outputs_(output_count) {
  boost::container::flat_set<std::size_t> used;
  for (const ir::Instruction& instruction : program().code.instructions)
    if (instruction.op == ir::Op::Root)
      used.insert(instruction.immediate);
  reads_locals_dict_ = used.contains(roots::kLocals);
  for (const std::size_t root : used)
    if (root >= roots::kVariables)
      variables_.emplace_back(root, PyTuple_GET_ITEM(names_.get(), root - roots::kVariables));
}

bool Entry::check(const ir::Word* roots) {
  // Now and not afterwards: freeing may run code, which the outputs would not survive.
  if (!retired_.empty() && running_ == 0)
    std::exchange(retired_, {}).clear();
  ++running_;
  const ir::Verdict verdict = checker_.check(roots);
  --running_;
  if (!verdict)
    last_failure_ = verdict.failed_at();
  return bool(verdict);
}

bool Entry::check(PyObject* locals) {
  Roots roots;
  fill(roots, locals);
  std::optional<Holds> holds;
  if (takes_holds_)
    holds.emplace();
  return check(roots.data());
}

ir::Verdict Entry::check_fully(PyObject* locals, bool interpret) {
  Roots roots;
  fill(roots, locals);
  const Holds holds;
  return interpret ? checker_.full().interpret(roots.data()) : checker_.full().check(roots.data());
}

std::optional<std::string> Entry::explain(PyObject* locals) {
  Roots roots;
  fill(roots, locals);
  const Holds holds;
  const auto failure = guardjit::explain(program(), roots.data());
  return failure ? std::optional(failure->message) : std::nullopt;
}

Sources Entry::suspects() const {
  return last_failure_ ? program().guard(*last_failure_).sources() : Sources();
}

void Entry::fill(Roots& roots, PyObject* locals) {
  roots.resize(variables_.empty() ? roots::kVariables : variables_.back().first + 1,
               boost::container::default_init);
  roots[roots::kLocals] = ir::to_word(locals);
  roots[roots::kOutput] = ir::to_word(unused_outputs_.data());
  for (auto& [root, name] : variables_)
    roots[root] = ir::to_word(known<dict_item>(nullptr, locals, &name));
}

} // namespace guardjit::python
