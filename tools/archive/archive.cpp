// Which members of an archive say what.

#include "archive.h"

#include "schema.h"
#include "zip_file.h"

#include <fmt/format.h>

namespace guardjit::tools {
namespace {

using graph::Program;

/// The whole of an archive from PyTorch 2.7 or earlier, but for its pickles.
constexpr const char* kFlatProgram = "serialized_exported_program.json";

SavedProgram read_program_member(Zip& zip, const std::string& member, const std::string& name) {
  const JsonDocument document(member, zip.read(member));
  const std::optional<std::string> newer = newer_schema(document.root());
  SavedProgram saved{name, {}};
  try {
    saved.program = read_program(document.root());
  } catch (const Error& error) {
    throw newer ? Error(fmt::format("{} ({})", error.what(), *newer)) : error;
  }
  saved.program.state.reset();
  saved.program.constants.reset();
  if (newer)
    saved.unread.push_back(fmt::format("as {}: any new fields", *newer));
  return saved;
}

/// Calls `visit` on the description of each payload, unless they are all in one pickle.
template <class Table, class Visit>
void read_payloads(Zip& zip, const std::string& stem, const char* suffix,
                   std::optional<Table>& table, Visit visit) {
  if (zip.has(stem + ".pt"))
    return;
  const JsonDocument document(stem + suffix, zip.read(stem + suffix));
  table.emplace();
  for (const Json payload : document.root()["config"].fields())
    visit(payload);
}

SavedProgram read_model(Zip& zip, const std::string& root, const std::string& name) {
  SavedProgram saved = read_program_member(zip, root + "models/" + name + ".json", name);
  Program& program = saved.program;
  read_payloads(zip, root + "data/weights/" + name, "_weights_config.json", program.state,
                [&](Json weight) {
                  (*program.state)[std::string(weight.key())] = weight["is_param"].boolean()
                                                                    ? Program::StateKind::Parameter
                                                                    : Program::StateKind::Tensor;
                });
  read_payloads(zip, root + "data/constants/" + name, "_constants_config.json", program.constants,
                [&](Json constant) { program.constants->emplace(constant.key()); });
  return saved;
}

/// The folder that holds everything. It is named after the file as first saved.
std::string find_root(Zip& zip) {
  for (const auto& [name, index] : zip.members()) {
    std::string root = name.substr(0, name.find('/') + 1);
    if (name == root + "archive_format" && zip.read(name) == "pt2")
      return root;
  }
  for (const auto& [name, index] : zip.members())
    if (name.ends_with("/data.pkl"))
      throw Error("not an archive written by torch.export.save: it holds a pickle, as those of "
                  "torch.save and torch.jit.save do");
  throw Error("not an archive written by torch.export.save: this zip file has no archive_format "
              "that says pt2");
}

bool has_compiled_code(const Zip& zip, const std::string& root) {
  const std::string folder = root + "data/aotinductor/";
  const auto first = zip.members().lower_bound(folder);
  return first != zip.members().end() && first->first.starts_with(folder);
}

std::vector<std::string> program_names(const Zip& zip, const std::string& root) {
  std::vector<std::string> names;
  const std::string folder = root + "models/";
  for (const auto& [member, index] : zip.members())
    if (member.starts_with(folder) && member.ends_with(".json"))
      names.push_back(member.substr(folder.size(), member.rfind('.') - folder.size()));
  return names;
}

std::vector<SavedProgram> read_programs(Zip& zip) {
  if (zip.has(kFlatProgram))
    return {read_program_member(zip, kFlatProgram, "model")};

  const std::string root = find_root(zip);
  const std::vector<std::string> names = program_names(zip, root);
  const bool is_compiled = has_compiled_code(zip, root);
  if (names.empty() && is_compiled)
    throw Error("this is an AOTInductor package, which holds compiled code and no graph; save the "
                "exported program with torch.export.save");
  if (const std::string version = zip.read(root + "archive_version"); version != "0")
    throw Error(fmt::format("the archive's version is {}, which is newer than the 0 that we know",
                            Constant(version.substr(0, 20)).text()));
  if (names.empty())
    throw Error("not an archive written by torch.export.save: it has no program in models/");

  std::vector<SavedProgram> programs;
  for (const std::string& name : names) {
    programs.push_back(read_model(zip, root, name));
    if (is_compiled)
      programs.back().unread.emplace_back(
          "as it holds no graph: the code that AOTInductor compiled");
  }
  return programs;
}

} // namespace

Result<std::vector<SavedProgram>> read_archive(const std::string& path) {
  try {
    Zip zip(path);
    return read_programs(zip);
  } catch (const Error& error) {
    return Error(fmt::format("{}: {}", path, error.what()));
  }
}

} // namespace guardjit::tools
