#pragma once

#include <guardjit/graph/verify/program.h>

namespace guardjit::tools {

struct SavedProgram {
  /// torch.export.save calls its one program "model".
  std::string name;
  graph::Program program;
  /// What was left unread, as "as REASON: WHAT".
  std::vector<std::string> unread = {};
};

/// The programs, one or more, of an archive that torch.export.save or package_pt2 wrote. Only its
/// JSON is read. What the verifier can judge is kept as it is, however wrong.
Result<std::vector<SavedProgram>> read_archive(const std::string& path);

} // namespace guardjit::tools
