#pragma once

#include <guardjit/context/scoped.h>
#include <guardjit/predicate.h>

namespace guardjit {

class AbstractTensor;

/// Makes tensors that have metadata and no data. Tensors of two modes must not be mixed, since
/// their dynamic sizes have nothing to do with each other.
class AbstractMode final : public HostObject, public std::enable_shared_from_this<AbstractMode> {
public:
  /// Makes a mode active on this thread until the end of the scope. Scopes nest.
  class [[nodiscard]] Scope {
  public:
    explicit Scope(std::shared_ptr<const AbstractMode> mode)
        : mode_(std::move(mode)), outer_(innermost_), active_(innermost_, this) {}

  private:
    friend AbstractMode;
    std::shared_ptr<const AbstractMode> mode_;
    const Scope* outer_;
    Patch<const Scope*> active_;
  };

  /// The name and the caller appear in errors.
  static std::shared_ptr<const AbstractMode>
  make(std::string name, std::source_location caller = std::source_location::current());

  /// The innermost active mode, or null.
  static std::shared_ptr<const AbstractMode> active() {
    return innermost_ ? innermost_->mode_ : nullptr;
  }
  /// Returns the TracingContext's mode, if it has one. Otherwise the active scopes and the abstract
  /// tensors in `inputs`, at any depth, must agree on a mode; with none, the result is null. A host
  /// with its own type of tensor may pass each tensor's mode in its place.
  static Result<std::shared_ptr<const AbstractMode>> detect(const Constant& inputs = {});

  Scope activate() const { return Scope(shared_from_this()); }
  std::shared_ptr<const AbstractTensor> tensor(TensorMatch metadata) const;
  std::string text() const override { return name; }

  const std::string name;
  const StackFrame made_at;

private:
  AbstractMode(std::string mode_name, StackFrame where)
      : name(std::move(mode_name)), made_at(std::move(where)) {}

  static inline thread_local const Scope* innermost_ = nullptr;
};

class AbstractTensor final : public HostObject {
public:
  AbstractTensor(std::shared_ptr<const AbstractMode> owner, TensorMatch known)
      : mode(std::move(owner)), metadata(std::move(known)) {}

  /// Such as "tensor(dtype=6, device=0, size=[2, ?])".
  std::string text() const override;

  const std::shared_ptr<const AbstractMode> mode;
  const TensorMatch metadata;
};

} // namespace guardjit
