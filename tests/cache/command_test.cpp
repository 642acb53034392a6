#include "../runtime/scratch_folder.h"

namespace guardjit::scratch {
namespace {

using namespace std::chrono_literals;
using ::testing::EndsWith;
using ::testing::HasSubstr;

class CacheCommand : public FolderTest {
protected:
  /// Gives all that the command printed.
  std::string run(const std::string& action, int expected_code = 0) const {
    const fs::path output = parent / "output";
    const std::string command = "'" GUARDJIT_COMMAND "' cache " + action + " '" + folder.string() +
                                "' >'" + output.string() + "' 2>&1";
    const int status = std::system(command.c_str()); // NOLINT(bugprone-command-processor)
    EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) == expected_code) << status;
    return contents_of(output);
  }

  fs::path save(const char* build, const std::string& label, std::size_t size,
                std::chrono::seconds age) const {
    fs::path file = open(build)->write("key", label, std::string(size, 'x')).value();
    set_age(file, age);
    return file;
  }
};

TEST_F(CacheCommand, ListsEachFunctionWithItsSizeAgeAndBuilds) {
  save("new", "Model.forward", 1000, 1h);
  save("old", "Model.forward", 1000, 50h);
  save("new", "a graph of Model.forward", 2 << 20, 3h);
  save("old", "step", 10, 49h);
  save("new", "größe", 2000, 5h);
  const fs::path damaged = save("new", "cut", 100, 0s);
  fs::resize_file(damaged, 20);
  set_age(damaged, 24h);
  EXPECT_EQ(run("list"), R"(entries  graphs        size  last used  builds  function
      2       1     2.0 MiB        1 h  1,2     Model.forward
      1       0     2.0 KiB        5 h  1       größe
      1       0        20 B      1 day          (damaged, or of another version)
      1       0        57 B     2 days  2       step

build 1: new
build 2: old
6 files, 2.0 MiB
)");
}

TEST_F(CacheCommand, KeepsLabelsAndBuildsFromSteeringTheTerminal) {
  // These are an escape, a new line, the escape of 8 bits as a character and as a byte, and the
  // character that reverses text.
  save("b\x1b]0;\a",
       "\x1b[2J\n\xc2\x9b\x9b\xe2\x80"
       "\xae{}",
       1, -1h);
  const std::string printed = run("list");
  EXPECT_THAT(printed, HasSubstr(R"(0 s  1       \x1b[2J\n\x9b\x9b\u202e{})"));
  EXPECT_THAT(printed, HasSubstr(R"(build 1: b\x1b]0;\x07)"));
}

TEST_F(CacheCommand, ClearsEveryBuildAndNoOtherFile) {
  save("new", "f", 1, 0s);
  save("old", "f", 1, 0s);
  put(folder / "notes.txt", "mine");
  EXPECT_EQ(run("clear"), "removed 2 files\n");
  EXPECT_EQ(run("list"), "0 files, 0 B\n");
  EXPECT_EQ(contents_of(folder / "notes.txt"), "mine");
}

TEST_F(CacheCommand, RefusesAFolderThatIsNotThere) {
  for (const char* action : {"list", "clear"})
    EXPECT_THAT(run(action, 2), EndsWith("store: No such file or directory\n"));
  EXPECT_FALSE(fs::exists(folder));
  EXPECT_THAT(run("", 2), HasSubstr("subcommand"));
}

} // namespace
} // namespace guardjit::scratch
