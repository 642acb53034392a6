#include "fuzzing.h"
#include "random_heap.h"

#include <guardjit/ir/repeats.h>

#include <sys/mman.h>

#include <map>
#include <random>
#include <set>

namespace guardjit::testing {
namespace {

using namespace ir;
using Exit = Residual::Exit;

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
  for (const std::size_t count : {7, 8, 60, 1024, 1025, 1500}) {
    std::mt19937_64 random(count);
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

} // namespace
} // namespace guardjit::testing
