#pragma once

#include <guardjit/predicate.h>
#include <guardjit/result.h>
#include <guardjit/stack.h>

#include <memory>

namespace guardjit {

/// What exporting has learnt about a guard.
struct ExportInfo {
  std::vector<std::string> check_types;
  std::vector<std::string> code;
  Constant guarded_class;
  std::weak_ptr<const void> guarded_object;
};

/// A fact that a trace relied on. Its identity is its source and predicate, not its stacks.
class Guard {
public:
  /// Throws the Error that validate() returns.
  Guard(Source source, Predicate predicate, Stack user_stack = {});
  /// Guards that name their own sources.
  Guard(ShapeGuard shape) : Guard(Source::shape_env(), std::move(shape)) {}
  Guard(ShapeExpr condition) : Guard(ShapeGuard{std::move(condition)}) {}
  Guard(StorageOverlap overlap) : Guard(Source::shape_env(), std::move(overlap)) {}

  /// Refuses guards on constants and on attributes of synthetic locals, and malformed predicates.
  static Status validate(const Source& source, const Predicate& predicate);

  const Source& source() const { return source_; }
  const Predicate& predicate() const { return predicate_; }
  /// Every source that the check reads.
  Sources sources() const;

  /// Where the traced program was.
  const Stack& user_stack() const { return user_stack_; }
  void set_user_stack(Stack stack) { user_stack_ = std::move(stack); }
  /// Where the tracer was.
  const Stack& framework_stack() const { return framework_stack_; }
  void set_framework_stack(Stack stack) { framework_stack_ = std::move(stack); }

  /// Null until something is recorded.
  const ExportInfo* export_info() const { return export_info_.get(); }
  /// Accumulates check types and code. Fails, and records nothing, if the class differs from the
  /// recorded one, or the object from a recorded one that still lives.
  Status add_export_info(std::string check_type, Constant guarded_class,
                         const std::vector<std::string>& code,
                         const std::shared_ptr<const void>& guarded_object = {});

  /// One line, such as "len(L['x']) == 3".
  std::string text() const { return describe(predicate_, source_); }
  /// Several lines: name, source kind, check, and export info.
  std::string details() const;

  std::size_t hash() const { return hash_; }
  bool operator==(const Guard& other) const {
    return hash_ == other.hash_ && source_ == other.source_ && predicate_ == other.predicate_;
  }

private:
  Source source_;
  Predicate predicate_;
  std::size_t hash_;
  Stack user_stack_;
  Stack framework_stack_;
  std::shared_ptr<const ExportInfo> export_info_;
};

} // namespace guardjit
