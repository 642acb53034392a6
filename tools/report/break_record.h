#pragma once

#include <guardjit/report/graph_break.h>

namespace guardjit::tools {

/// Whether a line of the graph_breaks log is the first of a record.
bool starts_break(std::string_view line);

/// From all the lines of a record, in that log or in a trace. Empty if it names no place.
std::optional<report::GraphBreak> parse_break(std::string_view record);

} // namespace guardjit::tools
