#pragma once

#include <guardjit/explain.h>
#include <guardjit/side_exits.h>

// Checks inside an embedder's own LLVM function. The embedder must use the LLVM that guardjit was
// built with. A build without LLVM defines nothing of this header.

namespace llvm {
class BasicBlock;
class IRBuilderBase;
class MDNode;
class Value;
} // namespace llvm

namespace guardjit::orc {

/// What the embedder's code may do between the group before and this one.
enum class Between : std::uint8_t {
  /// The group stands alone: it reads and checks all that it needs.
  Anything,
  /// The group reuses what the groups since the last Anything have read and proved. Every path to
  /// it must pass the group before, and from there write or free nothing that they have read.
  NoChange,
};

struct Group {
  GuardsSet guards;
  Between between = Between::Anything;
};

/// The guards of one trace, by side exit. Emitted code may point at what this owns, so it or a copy
/// must outlive that code.
class InlineCheck {
public:
  static Result<InlineCheck> build(std::vector<Group> groups, const Host& host);

  std::size_t size() const { return parts_.size(); }

  /// Why the code left by this side exit, given the roots and the memory that it had then. Empty if
  /// it would not now. It interprets the group, after those that it reuses, and so runs their host
  /// code again. Throws Error if there is no such side exit, or there are too few roots.
  std::optional<Failure> explain(std::size_t side_exit, std::span<const ir::Word> roots) const;

private:
  friend class InlineEmitter;

  /// A group is the `index`th of a program, which it shares with the groups that it may reuse.
  struct Part {
    std::shared_ptr<const GroupedProgram> shared;
    std::size_t index;
  };
  const Part& part(std::size_t side_exit) const;

  std::vector<Part> parts_;
};

/// Emits a check's groups among the embedder's own instructions. No pass may run on the function
/// between two groups, unless the second stands alone.
class InlineEmitter {
public:
  /// Both must outlive the emitter. It takes the builder's place and debug location, and none of
  /// its fast-math flags.
  InlineEmitter(const InlineCheck& check, llvm::IRBuilderBase& builder);
  InlineEmitter(const InlineCheck&&, llvm::IRBuilderBase&) = delete;
  ~InlineEmitter();

  /// Emits one group at the end of the builder's block, and leaves the builder where it has passed.
  /// If it fails, one new block branches to `target`. Returns that block, for the target's phis, or
  /// null if the group needs no check.
  ///
  /// A root is a `ptr`, an `i64` or a `double`, or null if the group does not read it. A group that
  /// stands alone may be emitted at any time, and again. Any other comes straight after the group
  /// before it, and changes no root that was given. `weights` are those of passing and failing, for
  /// each branch; with none, failing is unlikely. An error leaves the function as it was.
  Result<llvm::BasicBlock*> emit(std::size_t side_exit, std::span<llvm::Value* const> roots,
                                 llvm::BasicBlock* target, llvm::MDNode* weights = nullptr);

private:
  struct Progress;

  const InlineCheck& check_;
  llvm::IRBuilderBase& builder_;
  std::unique_ptr<Progress> progress_;
};

} // namespace guardjit::orc
