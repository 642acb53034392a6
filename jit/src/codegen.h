#pragma once

#include <guardjit/ir/code.h>

#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace guardjit::jit {

inline constexpr const char* kEntrySymbol = "check";

/// The symbol by which generated code calls `code.functions[index]`.
std::string function_symbol(const ir::Code& code, std::size_t index);

struct Generated {
  /// Counting each loop's body once.
  std::size_t instructions = 0;
  std::size_t calls = 0;
  std::size_t frame_words = 0;
};

/// Defines kEntrySymbol, a Routine::Entry for verified code.
Generated generate(const ir::Code& code, llvm::Module& module);

} // namespace guardjit::jit
