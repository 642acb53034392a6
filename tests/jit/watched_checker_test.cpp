#include "fuzzing.h"

#include <guardjit/watched_checker.h>

#include <deque>
#include <random>
#include <set>
#include <thread>

namespace guardjit::testing {
namespace {

using namespace ir;
using ::testing::ElementsAre;

/// Watches the kind and value of nodes. Their counts and items are left to polls.
class NodeWatch : public Watch {
public:
  NodeWatch() { all().insert(this); }
  ~NodeWatch() override { all().erase(this); }

  /// Call before a node's kind or value changes, or it dies.
  static void touch(const Node* node, Cause cause = Cause::Write) {
    for (NodeWatch* watch : all())
      if (const auto found = watch->subjects_.find(to_word(node)); found != watch->subjects_.end())
        watch->trip(found->second, cause);
  }

  bool covers(Word base, std::int32_t offset, std::size_t) override {
    if (!nodes().contains(base) || offset > std::int32_t(offsetof(Node, value)))
      return false;
    subjects_[base] = subject();
    return true;
  }

  static std::size_t count() { return all().size(); }

  static std::set<Word>& nodes() {
    static std::set<Word> addresses;
    return addresses;
  }

private:
  static std::set<NodeWatch*>& all() {
    static std::set<NodeWatch*> watches;
    return watches;
  }

  std::unordered_map<Word, ValueId> subjects_;
};

/// A node on the heap that tells the watches about itself. It owns its items.
struct Watched : Node {
  /// Lists `depth` deep, in which the item at position i is i.
  explicit Watched(int depth, int number = 0) : Node(Node::of(number)) {
    NodeWatch::nodes().insert(to_word(this));
    for (int i = 0; depth > 0 && i < kWidth; ++i)
      push(std::make_unique<Watched>(depth - 1, i));
  }
  Watched(const Watched&) = delete;
  ~Watched() {
    NodeWatch::touch(this, Watch::Cause::Death);
    NodeWatch::nodes().erase(to_word(this));
  }

  void push(std::unique_ptr<Watched> item) {
    slots[count++] = owned.emplace_back(std::move(item)).get();
    kind = List;
    items = slots.data();
  }
  /// Leaves the slot dangling.
  void pop() {
    owned.pop_back();
    --count;
  }
  void set(Word number) {
    NodeWatch::touch(this);
    value = number;
  }

  static constexpr int kWidth = 6;
  std::vector<std::unique_ptr<Watched>> owned;
  std::vector<Node*> slots = std::vector<Node*>(kWidth);
};

/// `a` is a Watched two deep, and `b` is positive.
Program model_program() {
  GuardsSet guards = {ShapeExpr(b) > 0};
  for (int i = 0; i < Watched::kWidth; ++i)
    for (int j = 0; j < Watched::kWidth; ++j)
      guards.add(a.item(i).item(j), Equals{j});
  return built(guards);
}

struct ModelChecker {
  std::vector<std::shared_ptr<const void>> retired;
  WatchedChecker checker{model_program(), make<NodeWatch>,
                         [this](auto garbage) { retired.push_back(std::move(garbage)); }};
};

TEST(WatchedChecker, AgreesWithTheFullCheckAsTheModelChanges) {
  int fast = 0, failures = 0;
  for (unsigned seed = 0; seed < 24; ++seed) {
    std::mt19937 random(seed);
    // Only the interpreter's reads are seen by a sanitizer.
    orc::set_enabled(seed % 4 == 0);
    ModelChecker model;
    std::array models = {std::make_unique<Watched>(2), std::make_unique<Watched>(2)};
    Node argument = Node::of(1);
    const auto check = [&](int times) {
      for (int i = 0; i < times * 2; ++i) {
        const auto roots = roots_of(models[i % 2].get(), &argument);
        const bool expected = bool(model.checker.full().interpret(roots.data()));
        ASSERT_EQ(bool(model.checker.check(roots.data())), expected) << "seed " << seed;
        failures += !expected;
      }
    };
    for (int step = 0; step < 30 && !HasFailure(); ++step) {
      check(int(random() % 30));
      orc::wait();
      fast += !model.checker.fast_paths().empty();
      auto& root = models[random() % 2];
      Watched& row = *root->owned[random() % 2];
      const int last = Watched::kWidth - 1;
      switch (random() % 5) {
      case 0:
        row.owned[0]->set(9);
        check(2);
        row.owned[0]->set(0);
        break;
      case 1:
        row.pop();
        check(2);
        row.push(std::make_unique<Watched>(0, last));
        break;
      case 2:
        std::swap(row.slots[1], row.slots[2]);
        check(2);
        std::swap(row.slots[1], row.slots[2]);
        break;
      case 3:
        root.reset();
        root = std::make_unique<Watched>(2);
        break;
      default:
        argument.value = 0;
        check(2);
        argument.value = 1 + random() % 9;
      }
    }
  }
  orc::set_enabled(true);
  EXPECT_GT(fast, 48);
  EXPECT_GT(failures, 500);
}

TEST(WatchedChecker, BlamesTheGuardOfTheFullProgram) {
  ModelChecker model;
  const Watched root(2);
  Node argument = Node::of(1);
  const auto roots = roots_of(&root, &argument);
  for (int i = 0; i < 100; ++i)
    ASSERT_TRUE(model.checker.check(roots.data()));
  ASSERT_EQ(model.checker.fast_paths().size(), 1);
  argument.value = 0;
  const Verdict verdict = model.checker.check(roots.data());
  ASSERT_FALSE(verdict);
  EXPECT_EQ(model.checker.program().guard(verdict.failed_at()).text(), "L['b'] > 0");
  EXPECT_EQ(model.checker.fast_paths().size(), 1);
}

TEST(WatchedChecker, CompilesAFastPathOnceAndFreesItWithTheChecker) {
  orc::wait();
  const orc::Stats before = orc::stats();
  {
    ModelChecker model;
    const Watched root(2);
    const Node argument = Node::of(1);
    const auto roots = roots_of(&root, &argument);
    for (int round = 0; round < 4; ++round) {
      NodeWatch::touch(&root);
      for (int i = 0; i < 1100; ++i) {
        ASSERT_TRUE(model.checker.check(roots.data()));
        model.retired.clear();
        orc::wait();
      }
      ASSERT_EQ(model.checker.fast_paths().size(), 1);
    }
    EXPECT_EQ(orc::stats().compiled - before.compiled, 2);
  }
  orc::wait();
  EXPECT_EQ(orc::stats().live, before.live);
}

TEST(WatchedChecker, LearnsWhileThreadsCheck) {
  ModelChecker model;
  const Watched models[] = {Watched(2), Watched(2), Watched(2)};
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < 2000; ++i) {
        const Node argument = Node::of(i % 5);
        const auto roots = roots_of(&models[i % 3], &argument);
        ASSERT_EQ(bool(model.checker.check(roots.data())), i % 5 != 0);
      }
    });
  }
  threads.clear();
  EXPECT_FALSE(model.checker.fast_paths().empty());
}

TEST(WatchedChecker, FreesTheFastPathOfADeadInstance) {
  ModelChecker model;
  const Node argument = Node::of(1);
  auto root = std::make_unique<Watched>(2);
  for (int i = 0; i < 4; ++i)
    ASSERT_TRUE(model.checker.check(roots_of(root.get(), &argument).data()));
  model.retired.clear();
  EXPECT_EQ(NodeWatch::count(), 1);
  root.reset();
  model.checker.drop_tripped();
  model.retired.clear();
  EXPECT_EQ(NodeWatch::count(), 0);
}

/// A large model in `a`, whose fast path takes several steps to build, and a cache in `b`.
class Server : public ::testing::Test {
protected:
  Server() { orc::set_enabled(false); }
  ~Server() override { orc::set_enabled(true); }

  static void add_guards(const Source& list, int depth, GuardsSet& guards) {
    for (int i = 0; i < Watched::kWidth; ++i)
      depth == 1 ? void(guards.add(list.item(i), Equals{i}))
                 : add_guards(list.item(i), depth - 1, guards);
  }

  static Program program() {
    GuardsSet guards;
    add_guards(a, 4, guards);
    add_guards(b, 2, guards);
    return built(guards);
  }

  /// Also expects the verdict of the full check.
  bool check(WatchedChecker& checker, const Watched& cache) {
    const auto roots = roots_of(&model_, &cache);
    const bool passes = bool(checker.check(roots.data()));
    EXPECT_EQ(passes, bool(checker.full().interpret(roots.data())));
    retired_.clear();
    return passes;
  }

  WatchedChecker make_checker() {
    return {program_, make<NodeWatch>, [this](auto old) { retired_.push_back(std::move(old)); }};
  }

  const Program program_ = program();
  Watched model_{4};
  std::vector<std::shared_ptr<const void>> retired_;
};

TEST_F(Server, BuildsInSteps) {
  WatchedChecker checker = make_checker();
  const Watched cache(2);
  int calls = 0;
  for (; checker.fast_paths().empty() && calls < 100; ++calls)
    ASSERT_TRUE(check(checker, cache));
  EXPECT_GT(calls, 2);
  EXPECT_LT(calls, 10);
}

TEST_F(Server, ANewCacheCostsNoRebuild) {
  for (const int at_once : {1, 4}) {
    WatchedChecker checker = make_checker();
    std::shared_ptr<const Checker> lasting;
    for (int request = 0; request < 12; ++request) {
      std::deque<Watched> caches;
      for (int i = 0; i < at_once; ++i)
        caches.emplace_back(2);
      for (int call = 0; call < 16; ++call)
        ASSERT_TRUE(check(checker, caches[call % at_once]));
      if (request == 3)
        lasting = checker.fast_paths().at(0);
      caches[0].owned[3]->owned[3]->set(9);
      EXPECT_FALSE(check(checker, caches[0]));
    }
    EXPECT_THAT(checker.fast_paths(), ElementsAre(lasting)) << at_once << " at once";
  }
}

TEST_F(Server, AgreesWithTheFullCheckAsThingsChangeDuringABuild) {
  int fast = 0;
  for (unsigned seed = 0; seed < fuzzed_programs() / 2 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    WatchedChecker checker = make_checker();
    auto cache = std::make_unique<Watched>(2);
    for (int step = 0; step < 12; ++step) {
      for (auto calls = 1 + random() % 6; calls > 0; --calls)
        ASSERT_TRUE(check(checker, *cache));
      fast += !checker.fast_paths().empty();
      const auto any = [&](Watched& list) { return list.owned[random() % Watched::kWidth].get(); };
      Watched& row = *(random() % 3 ? any(*any(*any(model_))) : any(*cache));
      const bool looks = random() % 2;
      if (random() % 4 == 0) {
        cache.reset();
        cache = std::make_unique<Watched>(2);
      } else if (random() % 2) {
        row.pop();
        EXPECT_FALSE(looks && check(checker, *cache));
        row.push(std::make_unique<Watched>(0, Watched::kWidth - 1));
      } else {
        std::swap(row.slots[1], row.slots[2]);
        EXPECT_FALSE(looks && check(checker, *cache));
        std::swap(row.slots[1], row.slots[2]);
      }
    }
  }
  EXPECT_GT(fast, 10);
}

} // namespace
} // namespace guardjit::testing
