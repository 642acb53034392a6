#include "random_heap.h"

#include <guardjit/ir/repeats.h>
#include <guardjit/selector.h>
#include <guardjit/watched_checker.h>

#include <sys/mman.h>

#include <deque>
#include <map>
#include <random>
#include <set>
#include <thread>

namespace guardjit::testing {
namespace {

using namespace ir;
using ::testing::ElementsAre;
using Exit = Residual::Exit;

template <class Kind>
std::shared_ptr<Watch> make() {
  return std::make_shared<Kind>();
}

/// A node that cannot be read once it is freed, with or without a sanitizer.
class Mortal {
public:
  explicit Mortal(Node value)
      : node(new (mmap(nullptr, sizeof value, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                       -1, 0)) Node(value)) {}
  Mortal(const Mortal&) = delete;
  ~Mortal() { munmap(node, sizeof *node); }
  void free() const { mprotect(node, sizeof *node, PROT_NONE); }

  Node* const node;
};

/// A program that has the address of `subject` in $0, and its fast path.
class Specialised {
public:
  /// The instructions in `restless` read what keeps being written.
  Specialised(const void* subject, const std::string& text,
              std::initializer_list<std::size_t> restless = {}, const HostFunction& extra = kTwice)
      : program_(parsed(fmt::format("$0 = {}\n{}", subject, text), extra)) {
    Experience experience(program_);
    for (const std::size_t index : restless)
      experience.saw_write(index, Experience::kOut);
    residual = specialize(program_, nullptr, make<Watch>, experience).value();
  }

  /// Empty if the fast path passes.
  std::optional<Exit::Kind> run() const {
    const Verdict verdict = Interpreter(residual.program).run(nullptr);
    return verdict ? std::nullopt
                   : std::optional(residual.exits[std::size_t(verdict.failed_at())].kind);
  }

  Residual residual;

private:
  Program program_;
};

const std::string kFirstItem = R"(%count = load.i64 $0, 16
                                  require %count
                                  %items = load.ref $0, 24
                                  %item = load.ref %items, 0
                                  %value = load.i64 %item, 8
                                  expect %value, 7
                                  )";

class Specializer : public ::testing::Test {
protected:
  ~Specializer() override { host_code = nullptr; }

  Mortal item_{Node::of(7)};
  std::array<Node*, 1> items_{item_.node};
  Node list_ = Node::list(items_);
};

TEST_F(Specializer, PollsWhatItSkips) {
  const Specialised path(&list_, kFirstItem);
  EXPECT_EQ(path.run(), std::nullopt);
  item_.node->value = 8;
  EXPECT_EQ(path.run(), Exit::Kind::Polled);
  item_.node->value = 7;
  EXPECT_EQ(path.run(), std::nullopt);
}

TEST_F(Specializer, GivesNothingForAProgramThatFails) {
  item_.node->value = 8;
  EXPECT_THROW(Specialised(&list_, kFirstItem), std::bad_optional_access);
}

TEST_F(Specializer, TestsTheWatchAndEachPointerBeforeReadingOn) {
  const Specialised path(&list_, kFirstItem);
  item_.free();
  items_[0] = nullptr;
  EXPECT_EQ(path.run(), Exit::Kind::Polled);
  items_[0] = item_.node;
  path.residual.watch->trip(ValueId(0));
  EXPECT_EQ(path.run(), Exit::Kind::Tripped);
}

TEST_F(Specializer, KeepsAPollBelowTheCheckThatProtectsIt) {
  const Specialised path(&list_, "%kind = load.i64 $0, 0\nexpect %kind, 3\n" + kFirstItem, {2});
  // As after a pop: the slot still points to the dead item.
  list_.count = 0;
  item_.free();
  EXPECT_EQ(path.run(), Exit::Kind::Check);
}

TEST_F(Specializer, ChecksAgainWhatProtectsAReadAfterHostCode) {
  const Specialised path(&list_, "call run($0)\n" + kFirstItem + "call run(%item)");
  EXPECT_EQ(path.run(), std::nullopt);
  host_code = [&] { list_ = Node::list({}); };
  EXPECT_EQ(path.run(), Exit::Kind::Check);
}

TEST_F(Specializer, PollsNothingThatAnExitAfterHostCodeProtects) {
  const Specialised path(&list_, R"(call run($0)
                                    %count = load.i64 $0, 16
                                    require %count
                                    %slot = advance $0, 24
                                    %items = load.ref %slot, 0
                                    %item = load.ref %items, 0
                                    %value = load.i64 %item, 8
                                    expect %value, 7)");
  list_.count = 0;
  item_.free();
  EXPECT_EQ(path.run(), Exit::Kind::Check);
}

TEST_F(Specializer, ReadsATaggedPointerAgainAfterHostCode) {
  HostFunction word = host_function<peek>("word", Effect::Reads);
  word.observe = [](Watch& watch, Word at, Word, Word) {
    return watch.poll(from_word<Word*>(at), *from_word<Word*>(at));
  };
  Word tagged = to_word(item_.node) + 1;
  const Specialised path(&tagged, R"(call run($0)
                                     %slot = advance $0, 0
                                     %word = call word(%slot)
                                     %bits = sub %word, 1
                                     %item = toaddress %bits
                                     %same = call run(%item)
                                     %value = load.i64 %same, 8
                                     expect %value, 7)",
                         {}, word);
  const Node moved = *item_.node;
  host_code = [&] {
    tagged = to_word(&moved) + 1;
    item_.free();
  };
  EXPECT_EQ(path.run(), std::nullopt);
}

TEST_F(Specializer, SweepsLikeObjectsInALoop) {
  constexpr int kItems = 200;
  std::vector<Node> nodes(kItems, Node::of(7));
  std::vector<Node*> items;
  GuardsSet guards = {{a, LengthIs{kItems}}};
  for (Node& node : nodes) {
    guards.add(a.item(std::ssize(items)), Equals{7});
    items.push_back(&node);
  }
  const Node list = Node::list(items);
  const Program program = built(guards);
  Experience experience(program);
  const Code code =
      specialize(program, roots_of(&list).data(), make<Watch>, experience)->program.code;
  EXPECT_GT(std::ranges::max(find_repeats(code), {}, &Repeat::count).count, kItems * 9 / 10);
}

TEST_F(Specializer, HoldsTheArgumentsOfHostCode) {
  static int holds;
  HostFunction hold =
      host_function<[](Node* node) { return ++holds, node; }>("hold", Effect::Reads);
  hold.signature.result = Type::Held;
  hold.observe = [](Watch&, Word node, Word, Word) { return node; };
  const Specialised path(&list_, "%held = call hold($0)\ncall run(%held)", {}, hold);
  holds = 0;
  EXPECT_EQ(path.run(), std::nullopt);
  EXPECT_EQ(holds, 1);
}

TEST_F(Specializer, SkipsACallOnlyIfAllThatItReadsIsCovered) {
  HostFunction same =
      host_function<[](Node* x, Node* y) { return x->value == y->value; }>("same", Effect::Reads);
  HostFunction frozen = host_function<run>("frozen", Effect::Reads);
  frozen.observe = [](Watch& watch, Word node, Word, Word) {
    return watch.cover_all_below(), node;
  };
  Node other = Node::of(7);
  Builder out;
  const Operand covered = out.call(frozen, out.constant(&other));
  out.require(out.call(same, covered, out.load(Op::LoadRef, out.constant(&items_))));
  const Program program = std::move(out).finish();

  Experience experience(program);
  const auto residual = specialize(program, nullptr, make<Watch>, experience);
  item_.node->value = 8;
  EXPECT_FALSE(Interpreter(residual->program).run(nullptr));
}

TEST_F(Specializer, NeverPollsAList) {
  const Specialised path(&list_, R"(%list = list 1
                                    put %list, 5, 0
                                    %item = load.i64 %list, 0
                                    expect %item, 5)");
  EXPECT_THAT(print(path.residual.program), ::testing::HasSubstr("list 1"));
  EXPECT_EQ(path.run(), std::nullopt);
}

TEST_F(Specializer, ComparesNewAddressesWithTheGivenOnes) {
  const auto distinct = [&](int second, int expected) {
    return Specialised(item_.node,
                       fmt::format(R"(%value = load.i64 $0, 8
                                      %list = list 3
                                      put %list, 1, 0
                                      put %list, {}, 1
                                      put %list, %value, 2
                                      %distinct = call distinct(%list, 3)
                                      expect %distinct, {})",
                                   second, expected),
                       {0});
  };
  const Specialised all_differ = distinct(2, 1), two_are_equal = distinct(1, 0);
  EXPECT_EQ(all_differ.run(), std::nullopt);
  EXPECT_EQ(two_are_equal.run(), std::nullopt);
  item_.node->value = 2;
  EXPECT_EQ(all_differ.run(), Exit::Kind::Check);
}

TEST_F(Specializer, NoticesAWordThatChangesBetweenTwoSteps) {
  // If the second read were taken for the first, the path would pass with 7 and never test for 8.
  const Program program = parsed(fmt::format(R"($0 = {}
                                                %early = load.i64 $0, 8
                                                require %early
                                                %late = load.i64 $0, 8
                                                expect %late, 8)",
                                             static_cast<void*>(item_.node)));
  Experience experience(program);
  Specialization build(program, nullptr, make<Watch>, experience);
  ASSERT_EQ(build.advance(nullptr, 2), Specialization::Progress::Unfinished);
  item_.node->value = 8;
  ASSERT_EQ(build.advance(nullptr, 100), Specialization::Progress::Surprised);
  EXPECT_EQ(build.surprise().kind, Exit::Kind::Polled);
}

TEST(Fuzz, FindsTheOneWordThatIsRepeated) {
  std::mt19937_64 random(0);
  for (const std::size_t count : {7, 8, 60, 1024, 1025, 1500}) {
    // The fast path loads the first words on every call, and takes the others as given.
    const std::size_t loaded = count == 1500 ? 1100 : 1 + random() % count;
    std::vector<Word> words(count);
    Builder out;
    std::vector<Operand> items;
    for (std::size_t i = 0; i < count; ++i) {
      words[i] = 64 * (i * 7919 % 10007);
      items.push_back(out.load(Op::LoadI64, out.constant(words.data()), std::int64_t(8 * i)));
    }
    require_distinct(items, out);
    const Program program = std::move(out).finish();
    Experience experience(program);
    for (std::size_t i = 0; i < loaded; ++i)
      experience.saw_write(i, Experience::kOut);
    const Residual path = specialize(program, nullptr, make<Watch>, experience).value();
    const Interpreter fast(path.program), full(program);
    for (int trial = 0; trial < 200; ++trial) {
      const std::size_t to = random() % loaded, from = random() % count;
      const Word saved = std::exchange(words[to], Word(words[from]));
      ASSERT_EQ(bool(full.run(nullptr)), from == to);
      ASSERT_EQ(bool(fast.run(nullptr)), from == to);
      words[to] = saved;
    }
  }
}

std::size_t fuzzed_programs() {
  const char* setting = std::getenv("GUARDJIT_FUZZ_PROGRAMS");
  return setting ? std::stoul(setting) : 40;
}

TEST(Fuzz, FastPathsNeverReadWhereAnObjectUsedToBe) {
  std::set<RandomHeap::Encoding> moved;
  for (std::size_t seed = 0; seed < fuzzed_programs(); ++seed) {
    RandomHeap heap(seed);
    const Program program = build_program(heap.guards(), heap).value();
    const auto roots = heap.roots();
    for (std::size_t index = 1; index < heap.size(); index += 1 + heap.size() / 8) {
      Experience experience(program);
      const Residual path = specialize(program, roots.data(), make<Watch>, experience).value();
      const Interpreter fast(path.program), full(program);
      ASSERT_TRUE(fast.run(roots.data())) << "seed " << seed;
      moved.insert(heap.move(index, [&] {
        EXPECT_TRUE(!fast.run(roots.data()) || full.run(roots.data())) << "seed " << seed;
      }));
    }
  }
  EXPECT_EQ(moved.size(), RandomHeap::kEncodingCount);
}

TEST(Fuzz, PausedBuildsNeverReadWhereAnObjectUsedToBe) {
  using Progress = Specialization::Progress;
  std::map<Progress, int> ends;
  for (std::size_t seed = 0; seed < fuzzed_programs(); ++seed) {
    RandomHeap heap(seed);
    std::mt19937 random(seed);
    const Program program = build_program(heap.guards(), heap).value();
    const auto roots = heap.roots();
    const auto move_one = [&](auto check) { heap.move(1 + random() % (heap.size() - 1), check); };
    for (int round = 0; round < 8; ++round) {
      Experience experience(program);
      // What is read on every call must be read again by each step.
      for (std::size_t i = 0; round % 2 && i < program.code.instructions.size(); ++i)
        experience.saw_write(i, random() % 16 ? 0 : Experience::kOut);
      Specialization build(program, roots.data(), make<Watch>, experience);
      Progress progress = Progress::Unfinished;
      while (progress == Progress::Unfinished) {
        if (random() % 6 == 0)
          move_one([] {});
        progress = build.advance(roots.data(), 1 + random() % (program.origins.size() / 3));
      }
      ++ends[progress];
      if (progress != Progress::Finished)
        continue;
      const Residual path = build.take_residual();
      const Interpreter fast(path.program), full(program);
      move_one([&] {
        EXPECT_TRUE(!fast.run(roots.data()) || full.run(roots.data())) << "seed " << seed;
      });
    }
  }
  EXPECT_GT(ends[Progress::Finished], 20);
  EXPECT_GT(ends[Progress::Surprised], 20);
  EXPECT_EQ(ends[Progress::Failed], 0);
}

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

/// Reaches each item once, as the Python host does. An attribute runs host code.
class RecallingHost final : public NodeHost {
public:
  void lower(const Guard& guard, const GuardsSet&, Builder& out) const override {
    const Operand node = reach(guard.source(), out);
    if (std::holds_alternative<HasKey>(guard.predicate()))
      out.store(out.root(3), 0, node);
    else if (std::holds_alternative<Equals>(guard.predicate()))
      out.expect(out.load(Op::LoadI64, node, 8), out.constant(7));
    else
      out.always_true();
  }

private:
  static bool runs_code(const Source& source) {
    return source.base() && (source.access() == Access::Attr || runs_code(source.base()));
  }

  static Operand reach(const Source& source, Builder& out) {
    out.blame(source);
    if (const Operand known = out.recall(source))
      return known;
    if (!source.base())
      return out.remember(source, out.require(out.root(source == b)));
    const Operand base = reach(source.base(), out);
    out.blame(source);
    const Operand node =
        out.require(source.access() == Access::Attr
                        ? out.call(kRun, base)
                        : out.load(Op::LoadRef, base, 8 * *source.key().get_if<std::int64_t>()));
    return runs_code(source) ? node : out.remember(source, node);
  }
};

TEST(Fuzz, RecallingReadsChangesNothingButTheTimeToLower) {
  for (unsigned seed = 0; seed < 5 * fuzzed_programs(); ++seed) {
    std::mt19937 random(seed);
    std::vector<Source> sources = {a, b};
    GuardsSet guards;
    Suspects suspects;
    for (int i = 0; i < 24; ++i) {
      const Source base = sources[random() % sources.size()];
      const bool runs = seed % 2 && random() % 6 == 0;
      const Source source = sources.emplace_back(runs ? base.attr("x") : base.item(i % 3));
      const Predicate predicates[] = {Equals{7}, HasKey{0, true}, IsNone{false}};
      guards.add(source, predicates[random() % 3]);
      if (random() % 8 == 0)
        suspects.insert(source);
    }
    Program alone = lower(guards, RecallingHost()).value();
    optimize(alone, suspects);
    const Program shared = build_program(guards, RecallingHost(), suspects).value();
    ASSERT_EQ(print(shared, true), print(alone, true)) << "seed " << seed;
    for (std::size_t i = 0; i < alone.origins.size(); ++i)
      ASSERT_GE(shared.origins[i].protects, alone.origins[i].protects) << "seed " << seed;
  }
}

class Entries {
public:
  void add(const GuardsSet& guards) {
    const Program& program = programs_.emplace_back(built(guards));
    entries_.push_back({&program, points_.emplace_back(find_switch_points(program))});
    selector_.reset();
  }

  /// Also expects that no entry which passes is left out.
  std::vector<std::uint32_t> candidates(const Node& first, const Node& second = {}) {
    if (!selector_)
      selector_.emplace(entries_, 3);
    auto roots = roots_of(&first, &second);
    const auto found = selector_->candidates(roots.data());
    EXPECT_TRUE(std::ranges::is_sorted(found));
    for (std::uint32_t i = 0; i < programs_.size(); ++i)
      EXPECT_TRUE(std::ranges::count(found, i) || !Interpreter(programs_[i]).run(roots.data()))
          << print(programs_[i], true);
    return {found.begin(), found.end()};
  }

private:
  std::deque<Program> programs_;
  std::deque<std::vector<SwitchPoint>> points_;
  std::vector<Selector::Entry> entries_;
  std::optional<Selector> selector_;
};

TEST(Selector, SwitchesOnWhatTellsEntriesApart) {
  Entries entries;
  for (int i = 0; i < 64; ++i)
    entries.add({{a, Equals{i / 8}}, {b, Equals{i % 8}}});
  entries.add({ShapeExpr(a) > 2});
  EXPECT_THAT(entries.candidates(Node::of(3), Node::of(5)), ElementsAre(29, 64));
  EXPECT_THAT(entries.candidates(Node::of(9), Node::of(5)), ElementsAre(64));
}

TEST(Selector, TellsApartReadsThatDifferOnlyInOwnedData) {
  Entries entries;
  for (int key = 0; key < 4; ++key)
    entries.add({{a, HasKey{key, key % 2 == 0}}});
  Node zero = Node::of(0);
  Node* items[] = {&zero};
  EXPECT_THAT(entries.candidates(Node::list(items)), ::testing::IsSupersetOf({0, 1, 3}));
}

TEST(Selector, KeepsABoundsCheckThatAnotherSourceMadeFirst) {
  Entries entries;
  for (int i = 0; i < 4; ++i)
    entries.add({{a.value_at(0), LengthIs{1}}, {a.item(0).item(0), Equals{i}}});
  EXPECT_EQ(entries.candidates(Node::list({})).size(), 4);
}

TEST(Selector, ProtectsEverySourceThatAProbeReads) {
  Entries entries;
  for (int sum = 0; sum < 4; ++sum)
    entries.add({{a, HostCheck{"sum", sum, {b.item(0)}}}});
  EXPECT_EQ(entries.candidates(Node::of(1), Node::list({})).size(), 4);
  Node two = Node::of(2);
  Node* items[] = {&two};
  EXPECT_THAT(entries.candidates(Node::of(1), Node::list(items)), ElementsAre(3));
}

TEST(Selector, LeavesOutNoEntryThatPasses) {
  const Source sources[] = {a, b, a.item(0), a.value_at(0), a.item(1), a.item(0).item(0)};
  std::size_t narrowed = 0;
  for (unsigned seed = 0; seed < 30 && !HasFailure(); ++seed) {
    std::mt19937 random(seed);
    const auto small = [&] { return std::int64_t(random() % 3); };
    const auto source = [&] { return sources[random() % std::size(sources)]; };
    Entries entries;
    for (int i = 0; i < 12; ++i) {
      GuardsSet guards;
      for (auto count = small(); count >= 0; --count) {
        const Predicate choices[] = {Equals{small()}, Equals{small()}, LengthIs{small()},
                                     HasKey{small(), small() != 0},
                                     HostCheck{"sum", small(), {source()}}};
        const Source subject = source();
        guards.add(subject, choices[random() % std::size(choices)]);
      }
      entries.add(guards);
    }
    for (int run = 0; run < 30; ++run) {
      // Each list holds the nodes that follow it.
      std::array<Node, 6> nodes;
      std::array<Node*, 6> links{};
      for (std::size_t i = 0; i < nodes.size(); ++i) {
        links[i] = &nodes[i];
        const auto number = small();
        if (i < 3 && random() % 3)
          nodes[i] = number ? Node::list({&links[i + 1], std::size_t(number)}) : Node::list({});
        else
          nodes[i] = Node::of(number);
      }
      narrowed += entries.candidates(nodes[0], nodes[5]).size() < 12;
    }
  }
  EXPECT_GT(narrowed, 200);
}

} // namespace
} // namespace guardjit::testing
