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

/// The symbol that stands for `addresses[index]`.
std::string address_symbol(std::size_t index);

/// Defines kEntrySymbol as a Routine::Entry for verified code. Returns its frame's size in words.
/// With `addresses`, those in the hosts' shortcuts are put there, and the code has symbols for
/// them.
std::size_t generate(const ir::Code& code, llvm::Module& module, std::vector<ir::Word>* addresses);

} // namespace guardjit::orc
