#pragma once

#include <guardjit/store.h>

#include <gmock/gmock.h>

#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

// What the tests of saved entries share. It is outside guardjit::testing, a name that would hide
// GoogleTest's from the tests of the native host.

namespace guardjit::scratch {

namespace fs = std::filesystem;

inline std::string contents_of(const fs::path& file) {
  std::ifstream in(file, std::ios::binary);
  return {std::istreambuf_iterator<char>(in), {}};
}

inline void put(const fs::path& file, std::string_view bytes) {
  std::ofstream(file, std::ios::binary) << bytes;
}

inline void set_age(const fs::path& file, std::chrono::seconds age) {
  fs::last_write_time(file, fs::file_time_type::clock::now() - age);
}

/// Runs `body` in a child process, which exits with 0 if its expectations hold.
template <class Body>
pid_t start(Body body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child != 0)
    return child;
  [&] { EXPECT_NO_THROW(body()); }();
  std::fflush(nullptr);
  _exit(::testing::Test::HasFailure());
}

inline bool succeeds(pid_t child) {
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

/// A test with a place for a store, which does not exist at first.
class FolderTest : public ::testing::Test {
protected:
  static constexpr uid_t kNobody = 65534;

  ~FolderTest() override { fs::remove_all(parent); }

  std::shared_ptr<Store> open(std::string build = "build") const {
    return std::make_shared<Store>(folder, Store::Options{std::move(build)});
  }
  std::vector<Store::Listed> listed() const { return Store::list(folder).value(); }

  /// Runs `body` in a child process that can read the store and cannot write to it.
  template <class Body>
  void while_read_only(Body body) const {
    // Permissions do not bind root, so the files go to another user, whom the child becomes.
    const bool is_root = geteuid() == 0;
    const auto allow = [&](fs::perms permissions) {
      std::vector<fs::path> paths = {fs::recursive_directory_iterator(parent), {}};
      paths.push_back(parent);
      for (const fs::path& path : paths) {
        fs::permissions(path, permissions);
        EXPECT_TRUE(!is_root || chown(path.c_str(), kNobody, kNobody) == 0);
      }
    };
    allow(fs::perms::owner_read | fs::perms::owner_exec);
    EXPECT_TRUE(succeeds(start([&] {
      ASSERT_TRUE(!is_root || setuid(kNobody) == 0);
      body();
    })));
    allow(fs::perms::owner_all);
  }

  const fs::path parent = [] {
    std::string pattern = ::testing::TempDir() + "guardjit-XXXXXX";
    return mkdtemp(pattern.data()) ? pattern : throw Error("cannot create " + pattern);
  }();
  const fs::path folder = parent / "store";
};

} // namespace guardjit::scratch
