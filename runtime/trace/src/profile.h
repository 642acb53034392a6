#pragma once

#include <guardjit/trace/function.h>

#include <unordered_set>

namespace guardjit::trace {

/// What a function's traces have specialised on, and so what the next one leaves symbolic.
class Profile {
public:
  explicit Profile(Dynamism dynamism) : dynamism_(dynamism) {}

  bool is_dynamic(const Source& source, const Constant& value) {
    if (dynamism_ != Dynamism::Automatic)
      return dynamism_ == Dynamism::Always;
    if (const auto seen = seen_.find(source); seen != seen_.end() && seen->second != value)
      dynamic_.insert(source);
    return dynamic_.contains(source);
  }

  void learn(const GuardsSet& guards) {
    for (const Guard& guard : guards) {
      if (const auto* equals = std::get_if<Equals>(&guard.predicate())) {
        if (equals->value.get_if<std::int64_t>() || equals->value.get_if<double>())
          seen_.emplace(guard.source(), equals->value);
      } else if (const auto* tensor = std::get_if<TensorMatch>(&guard.predicate())) {
        for (std::int64_t dim = 0; dim < std::ssize(tensor->sizes); ++dim)
          if (tensor->sizes[dim])
            seen_.emplace(guard.source().size(dim), *tensor->sizes[dim]);
      }
    }
  }

private:
  Dynamism dynamism_;
  std::unordered_map<Source, Constant> seen_;
  std::unordered_set<Source> dynamic_;
};

} // namespace guardjit::trace
