#pragma once

#include <guardjit/trace/tracer.h>

// Errors and graph breaks share this wording.

namespace guardjit::trace {

/// Gives, for example, "an int".
std::string with_article(Kind kind);
std::string wrong_count(std::string_view function, std::size_t expected, std::size_t given);

/// The frame has the bare name of the C++ function, or `traced` for a lambda, which has none.
StackFrame frame_at(Where where, std::string_view traced);

/// Whether the body of a jitted function is running on this thread. Its handlers must read the same
/// messages whether or not anything was traced, so errors show tracebacks only outside.
bool is_in_function();

/// Adds a traceback to the error being handled, which the eager run after `graph_break` threw. An
/// error of a derived type goes on as it is, since a handler may be waiting for that type.
[[noreturn]] void rethrow_with_traceback(const Error& error, const GraphBreak& graph_break);

} // namespace guardjit::trace
