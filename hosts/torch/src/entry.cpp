#include "entry.h"

#include "calls.h"
#include "dicts.h"

#include <guardjit/explain.h>

#include <algorithm>

namespace guardjit::python {

Entry::Entry(ir::Program program, std::vector<Ref> names)
    : checker_(
          std::move(program), [] { return std::make_shared<Watcher>(); },
          [this](std::shared_ptr<const void> old) { retired_.push_back(std::move(old)); }),
      names_(std::move(names)),
      takes_holds_(std::ranges::any_of(checker_.program().code.functions, [](const auto* function) {
        return function->signature.effect == ir::Effect::Runs || function == &kHold;
      })) {
  for (const Ref& name : names_)
    sites_.emplace_back(name.get());
}

bool Entry::check(const ir::Word* roots) {
  std::optional<Holds> holds;
  if (takes_holds_)
    holds.emplace();
  ++running_;
  const ir::Verdict verdict = checker_.check(roots);
  if (--running_ == 0 && !retired_.empty())
    std::exchange(retired_, {}).clear();
  if (!verdict)
    last_failure_ = verdict.failed_at();
  return bool(verdict);
}

ir::Verdict Entry::check_fully(const ir::Word* roots, bool interpret) const {
  const Holds holds;
  return interpret ? checker_.full().interpret(roots) : checker_.full().check(roots);
}

std::optional<std::string> Entry::explain(const ir::Word* roots) const {
  const Holds holds;
  const auto failure = guardjit::explain(program(), roots);
  return failure ? std::optional(failure->message) : std::nullopt;
}

Entry::Roots Entry::roots_in(PyObject* locals) {
  Roots roots{ir::to_word(locals)};
  for (Site& site : sites_)
    roots.push_back(ir::to_word(known<dict_item>(nullptr, locals, &site)));
  return roots;
}

Sources Entry::suspects() const {
  return last_failure_ ? program().guard(*last_failure_).sources() : Sources();
}

} // namespace guardjit::python
