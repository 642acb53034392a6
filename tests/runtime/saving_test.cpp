// Each cache here stands for one process: it shares nothing with the others but the folder.

#include "scratch_folder.h"
#include "word_host.h"

#include <guardjit/context/call_context.h>

#include <thread>

namespace guardjit::testing {
namespace {

using ::testing::HasSubstr;

class SavedCache : public scratch::FolderTest {
protected:
  ~SavedCache() override {
    orc::wait();
    orc::set_store(nullptr);
  }

  Saving<int> saving(std::string build = "build") const {
    return {.store = open(std::move(build)),
            .save = [](int artifact) { return std::to_string(artifact); },
            .load = [](std::string_view bytes) { return std::stoi(std::string(bytes)); }};
  }
  static CodeCache<int> cache_with(Saving<int> saving, CacheOptions options = {.name = "f"}) {
    return {word_host(), std::move(options), std::move(saving)};
  }
  CodeCache<int> restart() const { return cache_with(saving()); }

  /// Gives the artifact that serves `a`, which is -1 if it had to be compiled.
  static int served(CodeCache<int>&& cache, int a) {
    return *call(cache, a, [] { return -1; });
  }
  void save(std::initializer_list<int> arguments) const {
    auto cache = restart();
    for (const int a : arguments)
      ASSERT_TRUE(call(cache, a));
  }
};

TEST_F(SavedCache, LoadsAnEvictedEntryAgainUnlessItWasInvalidated) {
  auto cache = cache_with(saving(), {.name = "f", .budget = {.entries = 1}});
  ASSERT_TRUE(call(cache, 1, [] { return int(TracingContext::get().artifact_bytes = 5000); }));
  const std::size_t bytes = cache.stats().bytes;
  const CompileId first = cache.entries().at(0).id, second = call(cache, 2).id();
  EXPECT_TRUE(cache.evict(call(cache, 1).id()));
  EXPECT_EQ(*call(cache, 1), 5000);
  EXPECT_EQ(cache.stats().bytes, bytes);
  EXPECT_EQ(cache.stats().saving.loaded, 2U);
  EXPECT_EQ(cache.entries().at(0).id, first);

  EXPECT_FALSE(cache.invalidate(second));
  EXPECT_EQ(served(restart(), 2), -1);
}

TEST_F(SavedCache, ShowsTheHostTheCallThatItCompilesOrLoadsFor) {
  struct Looking : WordHost {
    void lower(const Guard& guard, const GuardsSet& all, ir::Builder& out) const override {
      seen.push_back(CallContext::get().roots[1]);
      WordHost::lower(guard, all, out);
    }
    mutable std::vector<ir::Word> seen;
  };
  const auto host = std::make_shared<Looking>();
  for (const int b : {7, 8}) {
    CodeCache<int> cache(host, {.name = "f"}, saving());
    EXPECT_EQ(7, *cache.lookup_or_compile(roots(1, b), [&](TracingContext& context) {
      guard_value(context, "a", 1);
      return b;
    }));
  }
  EXPECT_THAT(host->seen, ::testing::ElementsAre(7, 8));
  EXPECT_EQ(CallContext::try_get(), nullptr);
}

TEST_F(SavedCache, LoadsOnlyTheEntryThatACallNeeds) {
  auto first = restart();
  EXPECT_TRUE(call(first, 1) && call(first, 2));
  EXPECT_EQ(first.stats().saving.saved, 2U);
  EXPECT_EQ(listed().at(0).label, "f");

  auto second = restart();
  EXPECT_FALSE(second.lookup(roots(2)));
  EXPECT_EQ(*call(second, 2, [] { return -1; }), 2);
  EXPECT_EQ(*second.lookup(roots(2)), 2);
  EXPECT_FALSE(second.lookup(roots(1)));
  EXPECT_EQ(*call(second, 3), 3);
  const CacheStats stats = second.stats();
  EXPECT_EQ(stats.entries, 2U);
  EXPECT_EQ(stats.compiles, 1U);
  EXPECT_EQ(stats.invalidations, 0U);
  EXPECT_EQ(stats.saving.loaded, 1U);
  EXPECT_EQ(stats.saving.saved, 1U);
  EXPECT_EQ(stats.saving.last_error, "");
  EXPECT_NE(second.explain(roots(2))[0].id, second.explain(roots(2))[1].id);
}

TEST_F(SavedCache, SharesNothingWithAnotherNameBuildKeyOrTypeOfArtifact) {
  save({1});
  Saving<int> other_key = saving();
  other_key.key = "-O3";
  EXPECT_EQ(served(cache_with(other_key), 1), -1);
  EXPECT_EQ(served(cache_with(saving("newer")), 1), -1);
  EXPECT_EQ(served(cache_with(saving(), {.name = "g"}), 1), -1);
  CodeCache<long> longs(word_host(), {.name = "f"},
                        {open(), [](long) { return ""; }, [](std::string_view) { return 1; }});
  EXPECT_EQ(*call(longs, 1, [] { return -1; }), -1);
  EXPECT_EQ(served(restart(), 1), 1);
}

TEST_F(SavedCache, PrefersTheSavedEntryWithTheFewestSymbols) {
  save({1});
  scratch::set_age(listed().at(0).file, std::chrono::hours(1));
  const auto general = [](TracingContext& context) { return context.symbol_count = 5, 100; };
  EXPECT_EQ(*restart().lookup_or_compile(roots(2), general), 100);
  EXPECT_EQ(served(restart(), 1), 1);
  EXPECT_EQ(served(restart(), 3), 100);
}

TEST_F(SavedCache, CountsLoadedEntriesTowardsTheLimit) {
  save({1, 2});
  auto cache = cache_with(saving(), {.name = "f", .recompile_limit = 1});
  EXPECT_TRUE(call(cache, 1));
  EXPECT_FALSE(call(cache, 2));
}

TEST_F(SavedCache, NeverBringsBackAnInvalidatedEntry) {
  save({1, 2, 3});
  auto cache = restart();
  for (const int a : {1, 4}) {
    EXPECT_TRUE(cache.invalidate(CompileId(call(cache, a).id())));
    EXPECT_EQ(listed().size(), 2U);
  }
  EXPECT_EQ(served(restart(), 1), -1);
  EXPECT_EQ(served(restart(), 2), 2);
  cache.clear();
  EXPECT_EQ(served(restart(), 3), -1);
}

TEST_F(SavedCache, InvalidatesWhatOtherProcessesSavedForTheSameGuards) {
  auto cache = restart();
  const CompileId id = call(cache, 1, [&] { return save({1}), 7; }).id();
  EXPECT_EQ(listed().size(), 2U);
  EXPECT_TRUE(cache.invalidate(id));
  EXPECT_EQ(served(restart(), 1), -1);
}

TEST_F(SavedCache, LoadsCompilesAndInvalidatesInAReadOnlyFolder) {
  save({1});
  while_read_only([&] {
    auto cache = restart();
    EXPECT_EQ(*call(cache, 1, [] { return -1; }), 1);
    EXPECT_EQ(*call(cache, 2), 2);
    EXPECT_EQ(cache.stats().saving.not_saved, 1U);
    EXPECT_THAT(cache.stats().saving.last_error, HasSubstr("Permission denied"));
    cache.clear();
    EXPECT_EQ(*call(cache, 1, [] { return -1; }), -1);
  });
}

TEST_F(SavedCache, CompilesInPlaceOfADamagedEntry) {
  save({1});
  std::filesystem::resize_file(listed().at(0).file, 30);
  auto cache = restart();
  EXPECT_EQ(*call(cache, 1, [] { return 7; }), 7);
  EXPECT_EQ(cache.stats().saving.not_loaded, 1U);
  EXPECT_THAT(cache.stats().saving.last_error, HasSubstr("is damaged"));
  EXPECT_EQ(served(restart(), 1), 7);
}

TEST_F(SavedCache, CountsWhatTheEmbeddersFunctionsRefuse) {
  save({1});
  Saving<int> refusing = saving();
  refusing.load = [](std::string_view) -> int { throw std::runtime_error("cannot load"); };
  refusing.save = [](int) -> std::string { throw std::runtime_error("cannot save"); };
  auto cache = cache_with(refusing);
  EXPECT_EQ(*call(cache, 1, [] { return 7; }), 7);
  const SavingStats stats = cache.stats().saving;
  EXPECT_EQ(stats.not_loaded, 1U);
  EXPECT_EQ(stats.not_saved, 1U);
  EXPECT_EQ(stats.loaded + stats.saved, 0U);
  EXPECT_EQ(stats.last_error, "cannot save");
}

TEST_F(SavedCache, SkipsAnEntryThatReadsMoreRootsThanTheCallHas) {
  const auto on_c = [](TracingContext& context) { return guard_value(context, "c", 3), 3; };
  EXPECT_TRUE(restart().lookup_or_compile(roots(1, 2, 3), on_c));
  EXPECT_EQ(served(restart(), 1), -1);
}

TEST_F(SavedCache, NeedsANameAndBothFunctions) {
  EXPECT_THROW(cache_with(saving(), {}), Error);
  EXPECT_THROW(cache_with({.store = open(), .save = saving().save}), Error);
  EXPECT_THROW(cache_with({.store = open(), .load = saving().load}), Error);
  EXPECT_EQ(served(cache_with({}), 1), -1);
  EXPECT_TRUE(listed().empty());
}

TEST_F(SavedCache, LoadsEachEntryOnceForManyThreads) {
  save({0, 1, 2});
  orc::set_store(open());
  auto cache = restart();
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads)
    thread = std::jthread([&] {
      for (int i = 0; i < 600; ++i)
        EXPECT_EQ(*call(cache, i % 6), i % 6);
      EXPECT_EQ(cache.stats().saving.loaded, 3U);
    });
  threads.clear();
  EXPECT_EQ(cache.stats().compiles, 3U);
}

/// The shortcut of `where` adds 4 to the address that this holds while code is being generated.
const int* shortcut_target = nullptr;
std::int64_t where() { return 0; }

class SavedCode : public SavedCache {
protected:
  /// Makes `program` native, with no equal code in memory, and says how that came about.
  std::string origin(ir::Program program, ir::Word passes, ir::Word fails) const {
    orc::set_store(open());
    const orc::Stats before = orc::stats();
    const Checker checker(std::move(program));
    orc::wait();
    EXPECT_TRUE(checker.is_native());
    EXPECT_TRUE(checker.check(&passes));
    EXPECT_FALSE(checker.check(&fails));
    const orc::Stats after = orc::stats();
    EXPECT_EQ(after.compiled + after.loaded, before.compiled + before.loaded + 1);
    return after.loaded > before.loaded ? "loaded" : "compiled";
  }

  std::string origin_of_sum(std::int64_t addend, std::int64_t sum) const {
    ir::Builder out;
    out.expect(out.emit(ir::Op::Add, out.root(0), out.literal(addend)), out.constant(sum));
    return origin(std::move(out).finish(), sum - addend, sum - addend + 1);
  }

  static ir::Program root_is_result_of(const ir::HostFunction& function) {
    ir::Builder out;
    const ir::Operand root = out.root(0);
    out.require(out.emit(ir::Op::Eq, root, out.call(function)));
    return std::move(out).finish();
  }
};

TEST_F(SavedCode, ServesEqualCodeWhateverItExpects) {
  EXPECT_EQ(origin_of_sum(1, 10), "compiled");
  EXPECT_EQ(origin_of_sum(1, 20), "loaded");
  EXPECT_EQ(origin_of_sum(2, 10), "compiled");
  EXPECT_EQ(listed().at(0).label, Store::kNativeCodeLabel);
}

template <int number>
int always() {
  return number;
}

TEST_F(SavedCode, CallsTheFunctionsOfTheProcessThatLoadsIt) {
  static constexpr auto kOne = ir::host_function<always<1>>("number", ir::Effect::Reads);
  static constexpr auto kTwo = ir::host_function<always<2>>("number", ir::Effect::Reads);
  EXPECT_EQ(origin(root_is_result_of(kOne), 1, 2), "compiled");
  EXPECT_EQ(origin(root_is_result_of(kTwo), 2, 1), "loaded");
}

TEST_F(SavedCode, FollowsTheAddressesAndTheChangesOfAShortcut) {
  static constexpr auto kWhere = [] {
    ir::HostFunction function = ir::host_function<where>("where", ir::Effect::Reads);
    function.shortcut = [](ir::Builder& out, ir::Operand, ir::Operand, ir::Operand) {
      return out.emit(ir::Op::Distance, out.constant(-4), out.constant(shortcut_target));
    };
    return function;
  }();
  const int cells[3] = {};
  const auto origin_with = [&](const int* target) {
    shortcut_target = target;
    return origin(root_is_result_of(kWhere), ir::to_word(target) + 4, ir::to_word(target));
  };
  EXPECT_EQ(origin_with(&cells[0]), "compiled");
  EXPECT_EQ(origin_with(&cells[2]), "loaded");
  // The C library lies near the generated code, so the linker reaches it in another way.
  EXPECT_EQ(origin_with(reinterpret_cast<const int*>(stdout)), "loaded");
  EXPECT_EQ(origin_with(nullptr), "compiled");
}

bool refuse_all(const void*) { return false; }

TEST_F(SavedCode, FollowsTheAddressesOfAShortcutThatIsInlinedInALoop) {
  // The function itself refuses everything, so only the shortcut can pass.
  static constexpr auto kIsTarget = [] {
    ir::HostFunction function = ir::host_function<refuse_all>("is_target", ir::Effect::Reads);
    function.shortcut = [](ir::Builder& out, ir::Operand found, ir::Operand, ir::Operand) {
      out.expect(found, out.constant(shortcut_target));
      return out.literal(1);
    };
    return function;
  }();
  const auto origin_with = [&](const int* target) {
    shortcut_target = target;
    const std::vector<const int*> good(100, target);
    std::vector<const int*> bad = good;
    ++bad.back();
    ir::Builder out;
    const ir::Operand root = out.root(0);
    for (std::int64_t i = 0; i < std::ssize(good); ++i)
      out.require(out.call(kIsTarget, out.load(ir::Op::LoadRef, root, 8 * i)));
    return origin(std::move(out).finish(), ir::to_word(good.data()), ir::to_word(bad.data()));
  };
  const int cells[2] = {};
  EXPECT_EQ(origin_with(cells), "compiled");
  EXPECT_EQ(origin_with(reinterpret_cast<const int*>(stdout)), "loaded");
}

TEST_F(SavedCode, IsCompiledAgainIfItIsDamaged) {
  EXPECT_EQ(origin_of_sum(3, 10), "compiled");
  std::filesystem::resize_file(listed().at(0).file, 300);
  EXPECT_EQ(origin_of_sum(3, 10), "compiled");
  EXPECT_THAT(orc::stats().last_store_error, HasSubstr("is damaged"));
  EXPECT_EQ(origin_of_sum(3, 10), "loaded");
}

TEST_F(SavedCode, IsCompiledIfItCannotBeSaved) {
  open();
  while_read_only([&] {
    EXPECT_EQ(origin_of_sum(4, 10), "compiled");
    EXPECT_THAT(orc::stats().last_store_error, HasSubstr("Permission denied"));
  });
}

} // namespace
} // namespace guardjit::testing
