#pragma once

#include <guardjit/ir/code.h>

#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace guardjit::orc {

inline constexpr const char* kEntrySymbol = "check";

/// The symbol by which generated code calls `code.functions[index]`.
std::string function_symbol(const ir::Code& code, std::size_t index);

/// Defines kEntrySymbol as a Routine::Entry for verified code. Returns its frame's size in words.
std::size_t generate(const ir::Code& code, llvm::Module& module);

} // namespace guardjit::orc
