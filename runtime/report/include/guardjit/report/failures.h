#pragma once

#include <guardjit/explain.h>
#include <guardjit/report/report.h>

#include <functional>
#include <map>

namespace guardjit::report {

/// Puts the guards of one entry, and their failures, in the terms of a report.
class Describer {
public:
  /// The guards must outlive it.
  explicit Describer(std::span<const Guard> guards);

  /// A value that is read by its position in a dict is named by its key, where a guard gives that.
  std::string name(const Source& source) const;

  /// What the guard and the exit tell. A host may know more.
  Difference difference(const Failure& failure) const;
  /// Joins the failed strides of each tensor. The two lists go together, item by item.
  static void join_strides(std::span<const Failure> failures, std::vector<Difference>& differences);

  /// Of the guards for which `text` returns any.
  std::vector<GuardNode> tree(const std::function<std::string(const Guard&)>& text) const;

private:
  std::span<const Guard> guards_;
  /// By the id of a dict's source, and a position.
  std::map<std::pair<std::uint64_t, std::string>, Constant> keys_;
};

/// The user's line in a stack of a C++ tracer: its last.
Line line_of(const Stack& stack);

} // namespace guardjit::report
