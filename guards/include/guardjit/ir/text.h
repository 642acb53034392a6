#pragma once

#include <guardjit/ir/program.h>
#include <guardjit/result.h>

#include <span>

namespace guardjit::ir {

/// The pool, then one instruction per line:
///
///     $0 = 3
///     %0 = root 0
///     %1 = load.i64 %0, 8
///     expect %1, $0
///
/// With `annotate`, comments name the guard behind each run of instructions.
std::string print(const Program& program, bool annotate = false);

/// Reads and verifies what print() writes. Calls may name the built-in functions and `functions`.
Result<Program> parse(std::string_view text, const std::string& file = "<text>",
                      std::span<const HostFunction* const> functions = {});

} // namespace guardjit::ir
