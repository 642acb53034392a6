// A code cache whose entries and native checks outlive the process. With a folder and a number of
// taps, this is one run of an engine. With no arguments, it starts three such runs.
#include <guardjit/native/cache.h>
#include <guardjit/store.h>

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>

// The engine, as it was.
struct Filter {
  int taps;
};
struct Kernel {
  int cost;
};
Kernel compile(const Filter& filter) { return {filter.taps * filter.taps}; }

using namespace guardjit;
void describe(native::Fields<Filter>& f) { f.add("taps", &Filter::taps); }

void run(const std::filesystem::path& folder, const Filter& filter) {
  const auto store = std::make_shared<Store>(folder, Store::Options{.build = "engine 1.0"});
  orc::set_store(store);
  native::Cache<Kernel(const Filter&)> cache(
      "filter", {}, {.name = "convolve"},
      {.store = store,
       .save = [](const Kernel& kernel) { return std::to_string(kernel.cost); },
       .load = [](std::string_view bytes) { return Kernel{std::stoi(std::string(bytes))}; }});

  const auto kernel = cache.lookup_or_compile(filter, [&](TracingContext& trace) {
    trace.add_guard(Source::local("filter").attr("taps"), Equals{filter.taps});
    return compile(filter);
  });

  orc::wait(); // Otherwise a check becomes native only once it is hot.
  const CacheStats entries = cache.stats();
  const orc::Stats checks = orc::stats();
  std::cout << filter.taps << " taps cost " << kernel->cost << ". Entries: " << entries.compiles
            << " compiled, " << entries.saving.loaded
            << " loaded. Native checks: " << checks.compiled << " compiled, " << checks.loaded
            << " loaded.\n";
}

int main(int argc, char** argv) {
  if (argc == 3) {
    run(argv[1], {std::stoi(argv[2])});
    return 0;
  }
  std::string folder = std::filesystem::temp_directory_path() / "restart-XXXXXX";
  if (!mkdtemp(folder.data()))
    return 1;
  bool has_failed = false;
  for (std::string taps : {"3", "3", "5"}) {
    char* const arguments[] = {argv[0], folder.data(), taps.data(), nullptr};
    pid_t child = 0;
    int status = 1;
    if (posix_spawnp(&child, argv[0], nullptr, nullptr, arguments, environ) == 0)
      waitpid(child, &status, 0);
    has_failed |= status != 0;
  }
  std::filesystem::remove_all(folder);
  return has_failed;
}
