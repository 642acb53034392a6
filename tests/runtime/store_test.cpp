#include "scratch_folder.h"

#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <set>

namespace guardjit::scratch {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;
using ::testing::UnorderedElementsAre;

class Stores : public FolderTest {
protected:
  /// The contents of the key's records. Any error fails the test.
  static std::vector<std::string> records(const Store& store, std::string_view key) {
    std::vector<std::string> found;
    for (const fs::path& file : store.find(key))
      if (const auto contents = store.read(file, key).value())
        found.push_back(*contents);
    return found;
  }

  std::vector<std::string> labels() const {
    std::vector<std::string> found;
    for (const Store::Listed& each : listed())
      found.push_back(each.label);
    return found;
  }

  std::vector<fs::path> all_paths() const { return {fs::recursive_directory_iterator(folder), {}}; }

  void expect_refused(const char* why) const {
    EXPECT_THAT([&] { open(); }, ThrowsMessage<Error>(HasSubstr(why)));
  }
};

TEST_F(Stores, GiveAKeysRecordsInTheOrderOfTheirLastUse) {
  const auto store = open();
  const std::string binary("a\0\xff", 3);
  const fs::path first = store->write("k", "f", binary).value();
  set_age(first, 2h);
  set_age(store->write("k", "f", "").value(), 1h);
  store->write("other", "g", "c").value();
  EXPECT_THAT(records(*open(), "k"), ElementsAre("", binary));
  Store::touch(first);
  EXPECT_THAT(records(*store, "k"), ElementsAre(binary, ""));
  EXPECT_THAT(records(*store, "absent"), IsEmpty());

  EXPECT_EQ(store->write("k", "f", binary).value(), first);
  EXPECT_EQ(listed().size(), 3U);
  EXPECT_TRUE(Store::remove(first) && Store::remove(first));
  EXPECT_EQ(store->read(first, "k").value(), std::nullopt);
}

TEST_F(Stores, AreCreatedForTheirOwnerAloneWhateverTheMask) {
  const mode_t before = umask(0);
  open()->write("k", "f", "a").value();
  umask(before);
  EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
  ASSERT_EQ(all_paths().size(), 2U);
  for (const fs::path& path : all_paths())
    EXPECT_EQ(fs::status(path).permissions() & ~fs::perms::owner_all, fs::perms::none) << path;
}

TEST_F(Stores, RefuseAFolderThatOthersCanWriteTo) {
  fs::create_directory(folder);
  for (const int mode : {0720, 0702, 01777}) {
    fs::permissions(folder, fs::perms(mode));
    expect_refused("other users can write to");
  }
  fs::permissions(folder, fs::perms(0755));
  EXPECT_NO_THROW(open());
  // Only root can give a folder away.
  if (chown(folder.c_str(), kNobody, kNobody) == 0 && geteuid() != kNobody)
    expect_refused("other users can write to");
}

TEST_F(Stores, RefuseAFileThatOthersCouldHaveWritten) {
  const auto store = open();
  const fs::path file = store->write("k", "f", "a").value();
  fs::permissions(file, fs::perms::others_write, fs::perm_options::add);
  EXPECT_THAT(store->read(file, "k").error().what(), HasSubstr("other users can write to"));
  EXPECT_THAT(listed(), IsEmpty());
}

TEST_F(Stores, RefuseWhatIsNoFolder) {
  put(folder, "text");
  expect_refused("Not a directory");
  EXPECT_THROW(Store("", {}), Error);
  EXPECT_FALSE(Store::list(folder));
  EXPECT_FALSE(Store::clear(parent / "absent"));
}

TEST_F(Stores, NeverReadATruncatedOrDamagedFile) {
  const auto store = open();
  const fs::path file = store->write("k", "f", "contents").value();
  const std::string whole = contents_of(file);
  const auto read_as = [&](const std::string& bytes) {
    fs::create_directories(file.parent_path());
    put(file, bytes);
    fs::permissions(file, fs::perms::owner_all);
    return store->read(file, "k");
  };
  ASSERT_EQ(read_as(whole).value(), "contents");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    ASSERT_THAT(read_as(whole.substr(0, size)).error().what(), HasSubstr("is damaged")) << size;
    ASSERT_FALSE(fs::exists(file));
  }
  EXPECT_FALSE(read_as(whole + '\0'));
  EXPECT_FALSE(read_as(std::string(whole.size(), '\0')));
  for (std::size_t bit = 0; bit < 8 * whole.size(); ++bit) {
    std::string damaged = whole;
    damaged[bit / 8] = char(whole[bit / 8] ^ 1 << bit % 8);
    // Damage to the version makes it a file of another version.
    const auto found = read_as(damaged);
    ASSERT_TRUE(!found || !found.value()) << bit;
  }
}

TEST_F(Stores, PassOverAFileThatIsLargerThanTheLimit) {
  Store store(folder, {.build = "build", .max_bytes = 1000});
  const fs::path file = store.write("k", "f", "a").value();
  fs::resize_file(file, 1001);
  EXPECT_EQ(store.read(file, "k").value(), std::nullopt);
  EXPECT_THAT(store.write("k", "f", std::string(1000, 'a')).error().what(),
              HasSubstr("may hold only 1000 bytes"));
}

TEST_F(Stores, IgnoreOtherVersionsBuildsAndKeysAndRemoveThemInTime) {
  const fs::path other_build = open("old")->write("k", "old build", "a").value();
  const fs::path other_version = open()->write("k", "f", "b").value();
  std::string bytes = contents_of(other_version);
  ++bytes[bytes.find('\n') + 1];
  put(other_version, bytes);
  EXPECT_THAT(records(*open(), "k"), IsEmpty());
  EXPECT_EQ(open()->read(other_build, "k").value(), std::nullopt);
  EXPECT_EQ(open("old")->read(other_build, "other key").value(), std::nullopt);

  for (const int days : {59, 61}) {
    set_age(other_build, days * 24h);
    set_age(other_version, days * 24h + 1h);
    open()->write("new", "new", "c").value();
    if (days == 59)
      EXPECT_THAT(labels(), ElementsAre("new", "old build", ""));
    else
      EXPECT_THAT(labels(), ElementsAre("new"));
  }
  EXPECT_EQ(all_paths().size(), 2U);
}

TEST_F(Stores, DropWhatWasUsedLongestAgoAtTheirLimit) {
  Store store(folder, {.build = "build", .max_bytes = 3500});
  const auto write = [&](const char* name, std::size_t size = 1000) {
    return store.write(name, name, std::string(size, 'x')).value();
  };
  const fs::path a = write("a");
  set_age(a, 3h);
  set_age(write("b"), 2h);
  set_age(write("c"), 1h);
  Store::touch(a);
  write("d");
  EXPECT_THAT(labels(), UnorderedElementsAre("d", "a", "c"));
  write("nearly all", 3400);
  EXPECT_THAT(labels(), ElementsAre("nearly all"));
}

TEST_F(Stores, StayWithinTheirLimitOverManyWrites) {
  Store store(folder, {.build = "build", .max_bytes = 2000});
  for (int i = 0; i < 60; ++i) {
    const fs::path file = store.write("k", "f", std::to_string(i)).value();
    std::uint64_t bytes = 0;
    for (const fs::path& each : store.find("k"))
      bytes += fs::file_size(each);
    ASSERT_LE(bytes, 2000U);
    ASSERT_TRUE(fs::exists(file));
  }
  EXPECT_GT(listed().size(), 30U);
}

TEST_F(Stores, ShowOnlyWholeRecordsWhileProcessesWriteAtOnce) {
  constexpr int kWriters = 4, kRounds = 12;
  const auto contents = [](char letter) { return std::string(20'000, letter); };
  std::vector<pid_t> writers;
  writers.reserve(kWriters);
  for (int writer = 0; writer < kWriters; ++writer)
    writers.push_back(start([&] {
      const auto store = open();
      for (int round = 0; round < kRounds; ++round) {
        const std::string key = std::to_string(round);
        store->write(key, "shared", contents('s')).value();
        store->write(key, "own", contents(char('a' + writer))).value();
        for (const std::string& found : records(*store, key))
          ASSERT_TRUE(found == contents(found.at(0)));
      }
    }));
  for (const pid_t writer : writers)
    EXPECT_TRUE(succeeds(writer));
  EXPECT_EQ(listed().size(), std::size_t(kRounds * (kWriters + 1)));
  EXPECT_EQ(all_paths().size(), listed().size() + kRounds);
}

/// Kills a child at the entry to, or the return from, one of the system calls of `body`. Returns
/// false if it ended before that one.
template <class Body>
bool kill_at(int stop, Body body) {
  const pid_t child = start([&] {
    ASSERT_EQ(ptrace(PTRACE_TRACEME, 0, nullptr, nullptr), 0);
    raise(SIGSTOP);
    body();
  });
  int status = 0;
  while (waitpid(child, &status, 0) == child && WIFSTOPPED(status))
    stop-- > 0 ? ptrace(PTRACE_SYSCALL, child, nullptr, nullptr) : kill(child, SIGKILL);
  return WIFSIGNALED(status);
}

TEST_F(Stores, SurviveAWriterThatIsKilledAtAnySystemCall) {
  if (!kill_at(0, [] {}))
    GTEST_SKIP() << "This system does not let a process trace its child.";
  std::set<std::string> outcomes;
  const auto write = [&] { open()->write("k", "f", "contents").value(); };
  for (int stop = 0; kill_at(stop, write); ++stop, fs::remove_all(folder)) {
    const std::vector<std::string> found = records(*open(), "k");
    ASSERT_THAT(found, ::testing::AnyOf(IsEmpty(), ElementsAre("contents")));
    outcomes.insert(!found.empty() ? "whole" : all_paths().size() == 2 ? "partial" : "nothing");

    // The next writer is not hindered, and removes what is left over once that is old.
    for (const fs::path& path : all_paths())
      set_age(path, 2h);
    write();
    ASSERT_THAT(records(*open(), "k"), ElementsAre("contents"));
    ASSERT_EQ(all_paths().size(), 2U);
  }
  EXPECT_THAT(outcomes, ElementsAre("nothing", "partial", "whole"));
}

TEST_F(Stores, LeaveAnotherWritersPartialFileAlone) {
  const fs::path partial = open()->write("k", "f", "a").value().string() + ".partial-abcdef";
  put(partial, "guardjit rec");
  open()->write("k", "f", "b").value();
  EXPECT_THAT(records(*open(), "k"), UnorderedElementsAre("a", "b"));
  EXPECT_TRUE(fs::exists(partial));
}

TEST_F(Stores, ReportAFullDiskAndLeaveNoPartOfTheRecord) {
  open()->write("k", "f", "old").value();
  EXPECT_TRUE(succeeds(start([&] {
    rlimit limit{};
    getrlimit(RLIMIT_FSIZE, &limit);
    const rlimit small = {100, limit.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
    const auto written = open()->write("k", "f", std::string(1000, 'x'));
    setrlimit(RLIMIT_FSIZE, &limit);
    EXPECT_THAT(written.error().what(), HasSubstr("cannot write to " + folder.string()));
  })));
  EXPECT_THAT(records(*open(), "k"), ElementsAre("old"));
  EXPECT_EQ(all_paths().size(), 2U);
}

TEST_F(Stores, ServeFromAReadOnlyFolder) {
  const fs::path file = open()->write("k", "f", "old").value();
  while_read_only([&] {
    const auto store = open();
    Store::touch(file);
    for (const char* key : {"k", "new"})
      EXPECT_THAT(store->write(key, "f", "new").error().what(), HasSubstr("Permission denied"));
    EXPECT_THAT(Store::clear(folder).error().what(), HasSubstr("cannot remove"));
    EXPECT_THAT(records(*store, "k"), ElementsAre("old"));
    EXPECT_THROW(Store(folder / "below", {}), Error);
  });
}

TEST_F(Stores, ClearOnlyTheirOwnFiles) {
  const fs::path file = open("one")->write("k", "f", "a").value();
  open("two")->write("k", "f", "a").value();
  put(file.string() + ".partial-abcdef", "");
  fs::create_directory(folder / "00000000000000ff");

  const fs::path notes = folder / "notes", outside = parent / "outside";
  std::vector<fs::path> foreign = {folder / "model.pt", folder / file.filename(),
                                   notes / file.filename(), file.parent_path() / "a.guardjit",
                                   file.string() + ".bak"};
  fs::create_directory(notes);
  fs::create_directory(outside);
  for (const fs::path& each : foreign)
    put(each, "theirs");
  put(outside / file.filename(), "theirs");
  const fs::path link = folder / "0123456789abcdef";
  fs::create_directory_symlink(outside, link);

  EXPECT_EQ(Store::clear(folder).value(), 2U);
  foreign.insert(foreign.end(), {notes, link, file.parent_path()});
  EXPECT_THAT(all_paths(), ::testing::UnorderedElementsAreArray(foreign));
  EXPECT_EQ(contents_of(outside / file.filename()), "theirs");
}

} // namespace
} // namespace guardjit::scratch
