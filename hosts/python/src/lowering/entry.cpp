#include "entry.h"

#include "readers/dicts.h"
#include "readers/running.h"

#include <boost/container/flat_set.hpp>

#include <algorithm>

namespace guardjit::python {
namespace {

bool holds_objects(const ir::HostFunction* function) {
  return function->signature.effect == ir::Effect::Runs || function == &kHold;
}

} // namespace

Entry::Entry(ir::Program lowered, Ref names, std::size_t output_count, Notes notes)
    : checker_(
          std::move(lowered), [this] { return make_watch(); },
          [this](std::shared_ptr<const void> old) { retired_.push_back(std::move(old)); }),
      takes_holds_(std::ranges::any_of(program().code.functions, holds_objects)),
      names_(std::move(names)), unused_outputs_(output_count), notes_(std::move(notes)) {
  boost::container::flat_set<std::size_t> used;
  for (const ir::Instruction& instruction : program().code.instructions)
    if (instruction.op == ir::Op::Root)
      used.insert(instruction.immediate);
  reads_locals_dict_ = used.contains(roots::kLocals);
  for (const std::size_t root : used)
    if (root >= roots::kVariables)
      variables_.emplace_back(root, PyTuple_GET_ITEM(names_.get(), root - roots::kVariables));
}

Entry::~Entry() {
  if (tally_)
    tally_->hits += hits_;
}

/// A fast path is freed soon after an object that it watches, even if no other call comes.
std::shared_ptr<ir::Watch> Entry::make_watch() {
  return std::make_shared<Watcher>([weak = weak_from_this()] {
    const auto clean_up = [weak](const void*) {
      if (const auto entry = weak.lock()) {
        entry->checker_.drop_tripped();
        entry->free_retired(entry->retired_.size());
      }
    };
    free_later(std::shared_ptr<const void>(nullptr, clean_up));
  });
}

void Entry::free_retired(std::size_t count) {
  // Freeing may run code that checks this entry again, so each item leaves the list first.
  for (; count > 0 && !retired_.empty() && running_ == 0; --count) {
    const auto oldest = std::move(retired_.front());
    retired_.pop_front();
  }
}

bool Entry::check(PyObject* locals) {
  Roots roots;
  fill(roots, locals);
  std::optional<Holds> holds;
  if (takes_holds_)
    holds.emplace(notes_.are_guards_hidden);
  return check(roots.data());
}

template <class Use>
auto Entry::with_roots(PyObject* locals, Use use) {
  Roots roots;
  fill(roots, locals);
  const Holds holds(notes_.are_guards_hidden);
  return use(roots.data());
}

ir::Verdict Entry::check_fully(PyObject* locals, bool interpret) {
  return with_roots(locals, [&](const ir::Word* roots) {
    return interpret ? checker_.full().interpret(roots) : checker_.full().check(roots);
  });
}

std::optional<std::string> Entry::explain(PyObject* locals) {
  const auto failure = with_roots(
      locals, [&](const ir::Word* roots) { return guardjit::explain(program(), roots); });
  return failure ? std::optional(failure->message) : std::nullopt;
}

std::vector<Failure> Entry::failures(PyObject* locals) {
  const auto run = [](const ir::HostFunction& function, std::array<ir::Word, 3> arguments) {
    return std::optional(function.entry(arguments[0], arguments[1], arguments[2]));
  };
  return with_roots(locals, [&](const ir::Word* roots) {
    return explain_all(program(), roots, notes_.are_guards_hidden ? run_without_user_code : +run);
  });
}

void Entry::time_guards(PyObject* locals) {
  notes_.costs = with_roots(
      locals, [&](const ir::Word* roots) { return guardjit::time_guards(program(), roots); });
}

/// Dynamo does not tell us when a lookup finds no entry, so every lookup counts as an eager call
/// until it hits. A new lookup has begun if the last one hit, or has already asked this entry.
void Entry::count_past_limit(bool passed) {
  if (!tally_->is_looking || last_lookup_ == tally_->lookups) {
    ++tally_->lookups;
    ++tally_->eager_calls;
  }
  last_lookup_ = tally_->lookups;
  tally_->is_looking = !passed;
  tally_->eager_calls -= passed;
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
