// Groups with only harmless code between them are one grouped program, of which each is a part.
// Groups with any other code between them are separate programs, so nothing can be shared by them.

#include <guardjit/jit/inline_check.h>

#include "codegen.h"

#include <llvm/IR/IRBuilder.h>

namespace guardjit::orc {
namespace {

using Roots = std::vector<llvm::Value*>;

[[noreturn]] void refuse(std::size_t side_exit, const llvm::Twine& why) {
  throw Error(("side exit " + llvm::Twine(side_exit) + ": " + why).str());
}

bool is_word(const llvm::Type& type) {
  return type.isIntegerTy(64) || type.isDoubleTy() ||
         (type.isPointerTy() && type.getPointerAddressSpace() == 0);
}

/// Returns the roots of earlier groups with the `given` ones. Throws Error if those do not fit.
Roots add_roots(std::size_t side_exit, Roots roots, std::span<llvm::Value* const> given,
                std::span<const ir::Instruction> instructions) {
  roots.resize(std::max(roots.size(), given.size()));
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (!given[i])
      continue;
    if (!is_word(*given[i]->getType()))
      refuse(side_exit, "root " + llvm::Twine(i) + " is not a ptr, an i64 or a double");
    if (roots[i] && roots[i] != given[i])
      refuse(side_exit, "root " + llvm::Twine(i) + " has changed, so the group must stand alone");
    roots[i] = given[i];
  }
  for (const auto& [op, operands, index] : instructions)
    if (op == ir::Op::Root && (index >= std::ssize(roots) || !roots[index]))
      refuse(side_exit, "root " + llvm::Twine(index) + " is missing");
  return roots;
}

/// The backend would drop the tests that make such a guard fail on a NaN or an infinity.
void refuse_finite_math(std::size_t side_exit, const llvm::Function& function,
                        std::span<const ir::Instruction> instructions) {
  const auto takes_floats = [](const ir::Instruction& instruction) {
    return ir::info(instruction.op).signature.operands[0] == ir::Type::Float;
  };
  for (const char* attribute : {"no-nans-fp-math", "no-infs-fp-math"})
    if (function.getFnAttribute(attribute).getValueAsString() == "true" &&
        std::ranges::any_of(instructions, takes_floats))
      refuse(side_exit, llvm::Twine("it checks floats, but the function has ") + attribute);
}

} // namespace

Result<InlineCheck> InlineCheck::build(std::vector<Group> groups, const Host& host) {
  InlineCheck check;
  for (auto group = groups.begin(); group != groups.end();) {
    std::vector<GuardsSet> sets;
    for (; group != groups.end() && (sets.empty() || group->between == Between::NoChange); ++group)
      sets.push_back(std::move(group->guards));

    Result<GroupedProgram> program = build_grouped_program(sets, host);
    if (!program)
      return program.error();
    const auto shared = std::make_shared<const GroupedProgram>(std::move(program).value());
    for (std::size_t index = 0; index < sets.size(); ++index)
      check.parts_.push_back({shared, index});
  }
  return check;
}

const InlineCheck::Part& InlineCheck::part(std::size_t side_exit) const {
  if (side_exit >= size())
    refuse(side_exit, "the check has only " + llvm::Twine(size()));
  return parts_[side_exit];
}

std::optional<Failure> InlineCheck::explain(std::size_t side_exit,
                                            std::span<const ir::Word> roots) const {
  const auto& [shared, index] = part(side_exit);
  // The roots of later groups may not exist yet.
  ir::Program program = shared->program;
  program.code.instructions.resize(shared->side_exits.end(index));
  if (roots.size() < program.root_count())
    refuse(side_exit, "root " + llvm::Twine(program.root_count() - 1) + " is missing");
  std::optional<Failure> failure = guardjit::explain(program, roots.data());
  if (failure && shared->side_exits.of_guard(failure->guard_index) != index)
    failure.reset();
  return failure;
}

/// How far the emitter has come through one program.
struct InlineEmitter::Progress {
  Inliner inliner;
  const llvm::Function* function;
  std::size_t last_side_exit = 0;
  Roots roots = {};
};

InlineEmitter::InlineEmitter(const InlineCheck& check, llvm::IRBuilderBase& builder)
    : check_(check), builder_(builder) {}
InlineEmitter::~InlineEmitter() = default;

Result<llvm::BasicBlock*> InlineEmitter::emit(std::size_t side_exit,
                                              std::span<llvm::Value* const> roots,
                                              llvm::BasicBlock* target, llvm::MDNode* weights) try {
  const auto& [shared, index] = check_.part(side_exit);
  const auto& [program, side_exits] = *shared;
  llvm::BasicBlock* here = builder_.GetInsertBlock();
  llvm::Function* function = here ? here->getParent() : nullptr;
  if (!function || !function->getParent() || here->getTerminator() ||
      builder_.GetInsertPoint() != here->end())
    refuse(side_exit, "the builder is not at the end of an unfinished block in a module");
  const bool stands_alone = index == 0;
  if (!stands_alone &&
      !(progress_ && progress_->function == function && progress_->last_side_exit + 1 == side_exit))
    refuse(side_exit, "it reuses the group before, which must be the last one in this function");
  if (!target || (target->getParent() && target->getParent() != function))
    refuse(side_exit, "its target is null, or a block of another function");

  const std::size_t begin = side_exits.begin(index), end = side_exits.end(index);
  const auto instructions = std::span(program.code.instructions).subspan(begin, end - begin);
  refuse_finite_math(side_exit, *function, instructions);
  Roots all = add_roots(side_exit, stands_alone ? Roots() : progress_->roots, roots, instructions);
  if (stands_alone)
    progress_.reset(new Progress{make_inliner(program.code, *function->getParent()), function});
  progress_->last_side_exit = side_exit;
  progress_->roots = std::move(all);

  // With one edge to the target, its phis need not know how many exits the group has.
  auto* failed = llvm::BasicBlock::Create(function->getContext(), "failed", function);
  progress_->inliner(builder_, {progress_->roots, program.pool, failed, weights}, end);
  if (failed->use_empty()) {
    failed->eraseFromParent();
    return nullptr;
  }
  llvm::BranchInst::Create(target, failed)->setDebugLoc(builder_.getCurrentDebugLocation());
  return failed;
} catch (const Error& error) {
  return error;
}

} // namespace guardjit::orc
