#pragma once

#include <guardjit/ir/code.h>

#include <functional>
#include <span>
#include <string>

namespace llvm {
class BasicBlock;
class IRBuilderBase;
class MDNode;
class Module;
class Value;
} // namespace llvm

namespace guardjit::orc {

inline constexpr const char* kEntrySymbol = "check";

/// The symbol by which generated code calls `code.functions[index]`.
std::string function_symbol(const ir::Code& code, std::size_t index);

/// The symbol that stands for `addresses[index]`.
std::string address_symbol(std::size_t index);

/// Defines kEntrySymbol as a Routine::Entry for verified code. Returns its frame's size in words.
/// With `addresses`, those in the hosts' shortcuts are put there, and the code has symbols for
/// them.
std::size_t generate(const ir::Code& code, llvm::Module& module, std::vector<ir::Word>* addresses);

/// What code has in place of a routine's parameters and result, inside another function.
struct Inlining {
  std::span<llvm::Value* const> roots;
  /// These words are written into the code.
  std::span<const ir::Word> pool;
  /// Every exit branches here.
  llvm::BasicBlock* otherwise;
  /// Of each such branch. With none, an exit is unlikely.
  llvm::MDNode* weights = nullptr;
};

/// Emits the next instructions, up to `end`, where the builder stands, and moves it past them. They
/// may use the results of earlier calls.
using Inliner = std::function<void(llvm::IRBuilderBase&, const Inlining&, std::size_t end)>;

/// For one function of an embedder's module. The code must outlive the result.
Inliner make_inliner(const ir::Code& code, llvm::Module& module);

} // namespace guardjit::orc
