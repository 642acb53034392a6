#include "../guards/op_cases.h"
#include "fuzzing.h"
#include "llvm_trace.h"
#include "random_program.h"
#include "random_trace.h"

#include <guardjit/jit/inline_check.h>

#include <llvm/IR/MDBuilder.h>

#include <set>

namespace guardjit::testing {
namespace {

using orc::Between;
using orc::InlineCheck;
using orc::InlineEmitter;
constexpr std::int64_t kDone = LlvmTrace::kDone;

InlineCheck checking(std::vector<orc::Group> groups) {
  return InlineCheck::build(std::move(groups), HintTakingHost()).value();
}

/// A check whose one group is this program.
InlineCheck checking(const ir::Program& program) {
  struct Replaying : NodeHost {
    void lower(const Guard&, const GuardsSet&, ir::Builder& out) const override {
      for (const ir::Word word : program->pool)
        out.constant(word);
      for (const ir::Instruction& instruction : program->code.instructions)
        out.copy(instruction, program->code);
    }
    const ir::Program* program;
  } host;
  host.program = &program;
  return InlineCheck::build({{{{a, IsNone{}}}}}, host).value();
}

/// Emits every group on the trace's arguments, with nothing between them.
void emit_all(const InlineCheck& check, LlvmTrace& trace) {
  InlineEmitter guards(check, trace.b);
  for (std::size_t i = 0; i < check.size(); ++i)
    guards.emit(i, trace.arguments, trace.side_exit(std::int64_t(i))).value();
}

template <class Kind>
std::size_t count(const LlvmTrace& trace) {
  std::size_t found = 0;
  for (const llvm::BasicBlock& block : *trace.function)
    found += llvm::count_if(block, llvm::IsaPred<Kind>);
  return found;
}

TEST(Inline, FoldsEveryOpOnConstants) {
  // Each case passes, and then its twin must fail for the trace to go on.
  LlvmTrace trace;
  const std::vector<OpCase> cases = op_cases();
  for (std::size_t i = 0; i < cases.size(); ++i) {
    llvm::BasicBlock *wrong = trace.side_exit(std::int64_t(i)), *next = trace.block();
    for (const bool passes : {true, false}) {
      // These programs own no data, so the code may outlive them.
      const InlineCheck check = checking(cases[i].program(passes));
      InlineEmitter(check, trace.b).emit(0, trace.arguments, passes ? wrong : next).value();
    }
    trace.b.CreateBr(wrong);
    trace.b.SetInsertPoint(next);
  }
  trace.compile(false);
  EXPECT_EQ(trace.run(std::array<ir::Word, 4>{kOpRoots[0], kOpRoots[1]}.data()), kDone);
}

TEST(Inline, AgreesWithTheInterpreterOnRandomPrograms) {
  std::size_t loops = 0;
  for (std::size_t seed = 0; seed < fuzzed_programs() / 4; ++seed) {
    const ir::Program program = RandomProgram(seed).finish();
    const InlineCheck check = checking(program);
    LlvmTrace trace;
    emit_all(check, trace);
    loops += count<llvm::PHINode>(trace) != 0;
    trace.compile(seed % 4 == 0);
    const ir::Interpreter interpreter(program);
    std::mt19937_64 random(seed);
    for (int run = 0; run < 24; ++run) {
      Memory memory(random);
      const auto expected = memory.run([&](auto roots) { return interpreter.run(roots); });
      const auto found =
          memory.run([&](auto roots) { return ir::Verdict(std::uint32_t(trace.run(roots))); });
      ASSERT_EQ(bool(found.first), bool(expected.first)) << "seed " << seed;
      ASSERT_TRUE(found.second == expected.second) << "seed " << seed;
    }
  }
  EXPECT_GT(loops, 0);
}

TEST(Inline, AgreesWithEachGroupOnItsOwnWhileTheTraceWrites) {
  std::set<std::int64_t> seen;
  for (std::size_t seed = 0; seed < fuzzed_programs() / 8; ++seed) {
    const std::vector<GuardsSet> sets = random_groups(seed);
    const OneByOne one_by_one(sets);
    std::mt19937_64 random(seed);
    std::vector<orc::Group> groups;
    groups.reserve(sets.size());
    for (const GuardsSet& guards : sets)
      groups.push_back({guards, random() % 4 ? Between::NoChange : Between::Anything});
    const InlineCheck check = checking(groups);

    // Before each group the trace flips a bit, at an address from the list that is its last
    // argument.
    LlvmTrace trace;
    llvm::IRBuilder<>& out = trace.b;
    llvm::BasicBlock* leave = trace.block();
    auto* side_exit = llvm::PHINode::Create(out.getInt64Ty(), 0, "", leave);
    llvm::ReturnInst::Create(out.getContext(), side_exit, leave);
    InlineEmitter guards(check, out);
    for (std::size_t i = 0; i < groups.size(); ++i) {
      llvm::Value* at = out.CreateLoad(
          out.getPtrTy(), out.CreateConstGEP1_64(out.getPtrTy(), trace.arguments[3], i));
      out.CreateStore(out.CreateXor(out.CreateLoad(out.getInt64Ty(), at), 1), at);
      if (llvm::BasicBlock* from = guards.emit(i, trace.arguments, leave).value())
        side_exit->addIncoming(out.getInt64(i), from);
    }
    trace.compile(seed % 4 == 0);

    for (std::size_t world = 200 * seed; world < 200 * (seed + 1); ++world) {
      ir::Word unread = 0;
      const auto places_in = [&](Table& table) {
        std::vector<ir::Word*> places;
        places.reserve(groups.size());
        for (const orc::Group& group : groups)
          places.push_back(group.between == Between::Anything ? &table.any_cell().value : &unread);
        return places;
      };
      std::int64_t expected = kDone;
      {
        Table table(world);
        const std::vector<ir::Word*> places = places_in(table);
        for (std::size_t i = 0; i < groups.size() && expected == kDone; ++i) {
          *places[i] ^= 1;
          expected = one_by_one.passes(i, table) ? kDone : std::int64_t(i);
        }
      }
      Table table(world);
      const std::vector<ir::Word*> places = places_in(table);
      table.roots[3] = ir::to_word(places.data());
      ASSERT_EQ(trace.run(table.roots.data()), expected) << "seed " << seed << ", table " << world;
      seen.insert(expected);
    }
  }
  EXPECT_GE(seen.size(), 30);
  EXPECT_TRUE(seen.contains(kDone));
}

TEST(Inline, ChecksAgainUnlessToldThatNothingHasChanged) {
  const GuardsSet positive = {ShapeExpr(a) > 0};
  const InlineCheck check = checking({{positive},
                                      {positive, Between::NoChange},
                                      {{ShapeExpr(a) < 9}, Between::NoChange},
                                      {positive}});
  LlvmTrace trace;
  InlineEmitter guards(check, trace.b);
  EXPECT_TRUE(guards.emit(0, trace.arguments, trace.side_exit(0)).value());
  EXPECT_FALSE(guards.emit(1, trace.arguments, trace.side_exit(1)).value());
  EXPECT_TRUE(guards.emit(2, {}, trace.side_exit(2)).value());
  EXPECT_EQ(count<llvm::LoadInst>(trace), 2) << "the kind and the value, and no constant";
  trace.b.CreateStore(
      trace.b.getInt64(0),
      trace.b.CreatePtrAdd(trace.arguments[0], trace.b.getInt64(offsetof(Node, value))));
  guards.emit(3, trace.arguments, trace.side_exit(3)).value();
  trace.compile(true);

  for (const auto& [number, side_exit, why] :
       {std::tuple(-1, 0, "expected L['a'] > 0, found L['a'] = -1"),
        std::tuple(9, 2, "expected L['a'] < 9, found L['a'] = 9"),
        std::tuple(5, 3, "expected L['a'] > 0, found L['a'] = 0")}) {
    Node node = Node::of(number);
    EXPECT_EQ(trace.run(roots_of(&node).data()), side_exit);
    EXPECT_EQ(check.explain(side_exit, roots_of(&node)).value().message, why);
    EXPECT_FALSE(check.explain(1, roots_of(&node)));
  }
}

TEST(Inline, TakesWordsAsRootsAndCallsShortcutsAndOwnedData) {
  static std::size_t calls;
  static constexpr ir::HostFunction kTwiceOfOdd = [] {
    ir::HostFunction function = ir::host_function<[](std::int64_t n) {
      ++calls;
      return 2 * n;
    }>("twice", ir::Effect::Pure);
    function.shortcut = [](ir::Builder& out, ir::Operand n, ir::Operand, ir::Operand) {
      const ir::Operand bits = out.emit(ir::Op::Distance, out.constant(0), n);
      out.require(out.emit(ir::Op::And, bits, out.literal(1)));
      return out.emit(ir::Op::Add, bits, bits);
    };
    return function;
  }();
  ir::Builder out;
  const ir::Operand number = out.emit(ir::Op::Distance, out.constant(0), out.root(0));
  out.require(out.emit(ir::Op::Lt, out.call(kTwiceOfOdd, number), out.literal(10)));
  out.expect(out.root(1), out.constant(0.5));
  const InlineCheck words = checking(std::move(out).finish());
  const InlineCheck has_key = checking({{{{c, HasKey{7}}}}});

  LlvmTrace trace;
  llvm::Value* roots[] = {trace.b.CreatePtrToInt(trace.arguments[0], trace.b.getInt64Ty()),
                          trace.b.CreateLoad(trace.b.getDoubleTy(), trace.arguments[1])};
  InlineEmitter(words, trace.b).emit(0, roots, trace.side_exit(0)).value();
  InlineEmitter(has_key, trace.b).emit(0, trace.arguments, trace.side_exit(1)).value();
  trace.compile(false);
  const auto run = [&](ir::Word whole, double real, std::int64_t key) {
    Node item = Node::of(key), *items[] = {&item}, list = Node::list(items);
    return trace.run(std::array<ir::Word, 4>{whole, ir::to_word(&real), ir::to_word(&list)}.data());
  };
  EXPECT_EQ(run(3, 0.5, 7), kDone);
  EXPECT_EQ(run(5, 0.5, 7), 0);
  EXPECT_EQ(run(3, 0.25, 7), 0);
  EXPECT_EQ(run(3, 0.5, 8), 1);
  EXPECT_EQ(calls, 0);
  EXPECT_EQ(run(4, 0.5, 7), kDone);
  EXPECT_EQ(run(6, 0.5, 7), 0);
  EXPECT_EQ(calls, 2);
}

TEST(Inline, RoundsAsTheInterpreterDoesUnderFastMath) {
  const ShapeExpr x(a, NumberType::Float), y(b, NumberType::Float);
  const InlineCheck check = checking({{{x == x}}, {{x * x + y > 0.0}}});
  LlvmTrace trace;
  trace.b.setFastMathFlags(llvm::FastMathFlags::getFast());
  emit_all(check, trace);
  trace.compile(true);
  const Node nan = Node::real(std::nan("")), near_one = Node::real(1 + 0x1p-30);
  const Node rounded_square = Node::real(-1 - 0x1p-29);
  EXPECT_EQ(trace.run(roots_of(&nan, &nan).data()), 0);
  EXPECT_EQ(trace.run(roots_of(&near_one, &rounded_square).data()), 1);
  EXPECT_EQ(trace.run(roots_of(&near_one, &near_one).data()), kDone);

  LlvmTrace finite;
  finite.function->addFnAttr("no-nans-fp-math", "true");
  EXPECT_EQ(error_of([&] { emit_all(check, finite); }),
            "side exit 0: it checks floats, but the function has no-nans-fp-math");
}

TEST(Inline, GivesEachBranchTheEmbeddersWeights) {
  const InlineCheck check = checking({{{{a, Equals{1}}}}});
  LlvmTrace trace;
  llvm::MDNode* weights = llvm::MDBuilder(trace.b.getContext()).createBranchWeights(3, 1);
  const llvm::BasicBlock* failed =
      InlineEmitter(check, trace.b).emit(0, trace.arguments, trace.side_exit(0), weights).value();
  EXPECT_EQ(failed->getNumUses(), 2);
  for (const llvm::User* user : failed->users()) {
    const auto* branch = llvm::cast<llvm::BranchInst>(user);
    EXPECT_EQ(branch->getSuccessor(1), failed);
    EXPECT_EQ(branch->getMetadata(llvm::LLVMContext::MD_prof), weights);
  }
}

TEST(Inline, RefusesWhatWouldMakeReuseWrong) {
  const InlineCheck check = checking({{{{a, Equals{1}}}},
                                      {{{b, Equals{2}}}, Between::NoChange},
                                      {{{a, Equals{1}}}, Between::NoChange}});
  LlvmTrace trace, other;
  llvm::BasicBlock* leave = trace.side_exit(0);
  InlineEmitter guards(check, trace.b);
  const auto refusal = [&](std::size_t side_exit, std::vector<llvm::Value*> roots) {
    const std::size_t before = trace.function->getInstructionCount();
    const auto result = guards.emit(side_exit, roots, leave);
    EXPECT_TRUE(result || trace.function->getInstructionCount() == before);
    return result ? "" : std::string(result.error().what());
  };
  using ::testing::HasSubstr;
  llvm::Value *first = trace.arguments[0], *second = trace.arguments[1];
  EXPECT_EQ(refusal(3, {}), "side exit 3: the check has only 3");
  EXPECT_THAT(refusal(1, {first, second}), HasSubstr("reuses the group before"));
  EXPECT_THAT(refusal(0, {nullptr, second}), HasSubstr("root 0 is missing"));
  EXPECT_THAT(refusal(0, {trace.b.getInt32(1)}), HasSubstr("root 0 is not a ptr"));
  EXPECT_EQ(refusal(0, {first}), "");
  EXPECT_THAT(refusal(2, {first}), HasSubstr("reuses the group before"));
  EXPECT_THAT(refusal(1, {first}), HasSubstr("root 1 is missing"));
  EXPECT_EQ(refusal(1, {nullptr, second}), "");
  EXPECT_THAT(refusal(2, {second}), HasSubstr("root 0 has changed"));
  EXPECT_EQ(refusal(0, {second}), "");
  trace.b.SetInsertPoint(leave);
  EXPECT_THAT(refusal(1, {}), HasSubstr("unfinished block"));
  trace.b.SetInsertPoint(other.block());
  EXPECT_THAT(refusal(1, {}), HasSubstr("in this function"));
  EXPECT_THAT(refusal(0, {first}), HasSubstr("a block of another function"));
  EXPECT_THAT(error_of([&] { check.explain(1, std::array<ir::Word, 1>{}); }),
              HasSubstr("root 1 is missing"));
}

} // namespace
} // namespace guardjit::testing
