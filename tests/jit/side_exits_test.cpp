#include "fuzzing.h"
#include "random_trace.h"

#include <guardjit/checker.h>
#include <guardjit/ir/repeats.h>
#include <guardjit/side_exits.h>

#include <set>

namespace guardjit::testing {
namespace {

GroupedProgram grouped(const std::vector<GuardsSet>& groups) {
  return build_grouped_program(groups, HintTakingHost()).value();
}

std::size_t count_in(const GroupedProgram& check, std::size_t group, ir::Op op) {
  const auto first = check.program.code.instructions.begin();
  return std::ranges::count(first + std::ptrdiff_t(check.side_exits.begin(group)),
                            first + std::ptrdiff_t(check.side_exits.end(group)), op,
                            &ir::Instruction::op);
}

std::optional<std::size_t> taken(const GroupedProgram& check, const Node& root) {
  return check.side_exits.taken(ir::Interpreter(check.program).run(roots_of(&root).data()));
}

TEST(SideExits, ComeInTraceOrderThoughHostCodeAndHintsWouldGoElsewhere) {
  const GroupedProgram check = grouped({{{a.attr("computed").item(0), Equals{1}}},
                                        {},
                                        {{a.item(1), Equals{2}}},
                                        {{a, LengthIs{3}}}});
  Node one = Node::of(1), two = Node::of(2);
  Node* items[] = {&two, &one, &one};
  EXPECT_EQ(taken(check, Node::list({items, 2})), 0);
  items[0] = &one;
  EXPECT_EQ(taken(check, Node::list({items, 2})), 2);
  items[1] = &two;
  EXPECT_EQ(taken(check, Node::list({items, 2})), 3);
  EXPECT_EQ(taken(check, Node::list(items)), std::nullopt);
}

TEST(SideExits, ShareLoadsAndDropWhatIsProved) {
  const Guard has_key(a, HasKey{7});
  const GroupedProgram check = grouped({{has_key, ShapeExpr(a.item(0)) > 0},
                                        {ShapeExpr(a.item(0)) < 9},
                                        {has_key},
                                        {{a.attr("computed"), LengthIs{1}}},
                                        {has_key, {a.attr("computed"), LengthIs{1}}}});
  EXPECT_EQ(count_in(check, 1, ir::Op::LoadI64) + count_in(check, 1, ir::Op::LoadRef), 0);
  EXPECT_EQ(count_in(check, 1, ir::Op::Expect) + count_in(check, 1, ir::Op::Require), 1);
  EXPECT_EQ(check.side_exits.begin(2), check.side_exits.end(2));
  EXPECT_EQ(count_in(check, 4, ir::Op::Call), 2) << "host code has run, so both are asked again";
}

TEST(SideExits, GiveHostsTheHintsOfEarlierGroups) {
  struct Counting : NodeHost {
    void lower(const Guard& guard, const GuardsSet& all, ir::Builder& out) const override {
      hints.push_back(all.on(a).size());
      NodeHost::lower(guard, all, out);
    }
    mutable std::vector<std::size_t> hints;
  } host;
  const GuardsSet groups[] = {{{a.item(0), Equals{0}}},
                              {{a, LengthIs{3}}},
                              {{a.item(1).attr("computed"), Equals{1}}},
                              {{a.item(2), Equals{2}}}};
  ASSERT_TRUE(build_grouped_program(groups, host));
  EXPECT_THAT(host.hints, ::testing::ElementsAre(0, 1, 1, 0));
}

TEST(SideExits, MayBeNoneAndNameAGuardThatCannotBeLowered) {
  EXPECT_EQ(taken(grouped({}), {}), std::nullopt);
  EXPECT_THAT(error_of([] { grouped({{{a, Equals{1}}}, {{b, IsNone{}}}}); }),
              ::testing::StartsWith("cannot check L['b'] is None"));
}

TEST(SideExits, AgreeWithCheckingEachGroupOnItsOwn) {
  const std::size_t programs = fuzzed_programs() / 4;
  std::size_t loops_over_groups = 0, cut = 0, passes = 0;
  std::set<std::size_t> seen;
  for (std::size_t seed = 0; seed < programs; ++seed) {
    const std::vector<GuardsSet> groups = random_groups(seed);
    const OneByOne one_by_one(groups), unoptimised(groups, false);
    const GroupedProgram whole = grouped(groups);
    const ir::Program& program = whole.program;
    const SideExits& side_exits = whole.side_exits;
    const Checker checker(program);
    orc::wait();
    ASSERT_TRUE(checker.is_native());
    for (const ir::Repeat& loop : ir::find_repeats(program.code))
      loops_over_groups += side_exits.taken(ir::Verdict(std::uint32_t(loop.start))) !=
                           side_exits.taken(ir::Verdict(std::uint32_t(loop.end() - 1)));
    cut += orc::listing(program.code, orc::Listing::Llvm)->find("@piece") != std::string::npos;

    for (std::size_t world = 100 * seed; world < 100 * (seed + 1); ++world) {
      SCOPED_TRACE(fmt::format("seed {}, table {}", seed, world));
      const auto outcome = [&](auto check) {
        const Table table(world);
        const std::optional<std::size_t> side_exit = check(table);
        return std::pair(side_exit, table.host_runs);
      };
      const auto interpreted = [&](const Table& table) {
        return side_exits.taken(checker.interpret(table.roots.data()));
      };
      const auto native = [&](const Table& table) {
        return side_exits.taken(checker.check(table.roots.data()));
      };
      {
        // Without the passes, host code runs more often and earlier, so here it changes nothing.
        const Table table(world);
        host_code = {};
        const std::optional<std::size_t> first = unoptimised.first_to_fail(table);
        ASSERT_EQ(interpreted(table), first);
        ASSERT_EQ(native(table), first);
      }
      const auto expected = outcome([&](auto& table) { return one_by_one.first_to_fail(table); });
      ASSERT_EQ(outcome(interpreted), expected);
      ASSERT_EQ(outcome(native), expected);
      if (!expected.first) {
        ++passes;
        continue;
      }
      seen.insert(*expected.first);
      const Failure failure = explain(program, Table(world).roots.data()).value();
      ASSERT_EQ(side_exits.of_guard(failure.guard_index), expected.first);
      ASSERT_TRUE(groups[*expected.first].contains(failure.guard));
      ASSERT_EQ(explain_all(program, Table(world).roots.data()).at(0).guard, failure.guard);
    }
  }
  EXPECT_GE(loops_over_groups, programs);
  EXPECT_GE(cut, programs / 2);
  EXPECT_GE(seen.size(), 40);
  EXPECT_GE(passes, programs);
}

} // namespace
} // namespace guardjit::testing
