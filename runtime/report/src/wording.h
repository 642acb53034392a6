#pragma once

// The phrases that text and HTML share.

#include <guardjit/report/report.h>

namespace guardjit::report {

/// "1 entry", "2 entries", "2 lines of other output".
std::string counted(std::uint64_t count, std::string_view noun);
/// "1.2 s", "340 ms", "25 ns".
std::string duration(double seconds);
/// At most about `limit` bytes of it, cut between characters.
std::string shortened(std::string_view text, std::size_t limit);

/// One difference alone, with no hint.
Cause plain_cause(const Difference& difference);
/// What follows the source: "size[0] 2 -> 3, 4 places".
std::string change_text(const Cause& cause);
std::string change_text(const RankedCause& ranked);

/// "model.py:12 in forward", with no more of the path than tells it apart.
std::string place(const Line& line);
/// "forward (model.py:10)"
std::string title(const Function& function);
/// "3 entries, 10 hits, 2 recompiles, 1.2 s compiling"
std::string counts(const Function& function);
/// The error of its latest failed compile. Empty if there is none.
std::string_view latest_failure(const Function& function);
/// Empty unless it hit the recompile limit.
std::string limit_notice(const Function& function);
/// "ranks 0-2, 5". Empty if those are all that the report has.
std::string processes_text(const Report& report, std::span<const std::size_t> processes);
/// "rank 3", "process 1234"
std::string name(const Process& process);
/// "3 recompiles, 1.2 s"
std::string cost(const RankedCause& ranked);
/// "ran 3 times, on rank 2". Empty if there is nothing to say.
std::string cost(const Report& report, const GraphBreak& found);
std::string_view reason_text(const GraphBreak& found);
/// Each place that the compiles were called from, once.
std::vector<Line> call_sites(const RankedCause& ranked);

/// The first sentence of each.
std::string headline(const Explanation& explanation);
std::string headline(const Compile& compile);
std::string headline(const Report& report);
/// "3 recompiles gave a graph that had been compiled, and took 1.2 s". Empty if none did.
std::string same_graphs_text(const Report& report);
/// Empty if nothing was.
std::string skipped_text(const Report& report);
/// Those that hit the limit first, then by time lost.
std::vector<const Function*> worst_first(const Report& report);
/// Those that skip their function first, then by how often they ran.
std::vector<const GraphBreak*> breaks_worst_first(const Report& report);

inline constexpr std::string_view kOnlyLoggedReason =
    "Only the logged reason is known; other guards may have failed too";

} // namespace guardjit::report
