// Each trace is a loop that guards one object after another and does nothing else. The times are
// for one object.

#include "inlined.h"

#include "../tests/jit/llvm_trace.h"

#include <guardjit/jit/inline_check.h>
#include <guardjit/native/cache.h>

#include <llvm/IR/MDBuilder.h>

namespace guardjit::bench {
namespace {

using testing::LlvmTrace;

constexpr double kMaxOverHand = 1.1;
constexpr std::int64_t kObjects = 1024;

struct Object {
  std::int32_t shape = 7;
  std::int64_t length = 48;
};
void describe(native::Fields<Object>& f) {
  f.add("shape", &Object::shape).add("length", &Object::length);
}

/// Each fails first at the side exit of its position.
constexpr Object kSpoilt[] = {{8, -1}, {7, -1}, {7, 40}};

/// A trace has the first `side_exits` of the groups.
struct Row {
  std::size_t side_exits;
  bool optimises;

  std::string name(std::string_view way) const {
    return fmt::format("inlined/{}/{}/{}", side_exits, optimises ? "O2" : "no_pass", way);
  }
  std::string cache_name() const { return fmt::format("inlined/{}/cache", side_exits); }
};
constexpr Row kRows[] = {{1, false}, {1, true}, {3, false}, {3, true}};

/// As a tracer would record them: each read of the length guards the shape again.
std::vector<orc::Group> groups_of(const Row& row) {
  const Source object = Source::local("object");
  const Guard shape(object.attr("shape"), Equals{Object().shape});
  const ShapeExpr length = object.attr("length");
  std::vector<orc::Group> groups = {{{shape}},
                                    {{shape, length > 0}, orc::Between::NoChange},
                                    {{shape, length % 16 == 0}, orc::Between::NoChange}};
  groups.resize(row.side_exits);
  return groups;
}

void emit_by_hand(const Row& row, LlvmTrace& trace, llvm::Value* object) {
  llvm::IRBuilder<>& b = trace.b;
  const auto guard = [&](int side_exit, llvm::Value* holds) {
    llvm::BasicBlock* next = trace.block();
    b.CreateCondBr(holds, next, trace.side_exit(side_exit),
                   llvm::MDBuilder(b.getContext()).createLikelyBranchWeights());
    b.SetInsertPoint(next);
  };
  guard(0, b.CreateICmpEQ(b.CreateLoad(b.getInt32Ty(), object), b.getInt32(Object().shape)));
  if (row.side_exits == 1)
    return;
  llvm::Value* length =
      b.CreateLoad(b.getInt64Ty(), b.CreatePtrAdd(object, b.getInt64(offsetof(Object, length))));
  guard(1, b.CreateICmpSGT(length, b.getInt64(0)));
  guard(2, b.CreateIsNull(b.CreateAnd(length, 15)));
}

/// The objects, and the array of their addresses that a trace walks.
struct Heap {
  Heap() {
    for (Object& object : objects)
      addresses.push_back(&object);
  }

  std::array<Object, kObjects> objects;
  std::vector<const Object*> addresses;
};

template <class Visit>
void add_visits(const std::string& name, const Visit& visit_all) {
  add_benchmark(name, [=](benchmark::State& state) {
    while (state.KeepRunningBatch(kObjects))
      benchmark::DoNotOptimize(visit_all());
  });
}

/// `emit_guards` takes the trace and the address of an object.
template <class Emit>
void add_trace(const Row& row, std::string_view way, const std::shared_ptr<Heap>& heap,
               const Emit& emit_guards) {
  const auto trace = std::make_shared<LlvmTrace>();
  llvm::IRBuilder<>& b = trace->b;
  llvm::BasicBlock *entry = b.GetInsertBlock(), *loop = trace->block(), *done = trace->block();
  b.CreateBr(loop);
  b.SetInsertPoint(loop);
  llvm::PHINode* at = b.CreatePHI(b.getPtrTy(), 2);
  at->addIncoming(trace->arguments[0], entry);
  emit_guards(*trace, b.CreateLoad(b.getPtrTy(), at));
  llvm::Value* next = b.CreateConstGEP1_64(b.getPtrTy(), at, 1);
  at->addIncoming(next, b.GetInsertBlock());
  b.CreateCondBr(b.CreateICmpNE(next, trace->arguments[1]), loop, done);
  b.SetInsertPoint(done);
  trace->compile(row.optimises);

  // These guards compare only integers, so the code points at nothing that its check owns.
  const auto run = [trace, heap] {
    const Object* const* first = heap->addresses.data();
    return trace->run(
        std::array<ir::Word, 4>{ir::to_word(first), ir::to_word(first + kObjects)}.data());
  };
  for (std::size_t side_exit = 0; side_exit <= row.side_exits; ++side_exit) {
    const bool passes = side_exit == row.side_exits;
    heap->objects.back() = passes ? Object() : kSpoilt[side_exit];
    if (run() != (passes ? LlvmTrace::kDone : std::int64_t(side_exit)))
      throw Error(row.name(way) + " leaves by the wrong side exit");
  }
  add_visits(row.name(way), run);
}

void add_cache(const Row& row, const std::shared_ptr<Heap>& heap) {
  const auto cache = std::make_shared<native::Cache<int(const Object&)>>("object");
  (void)cache->lookup_or_compile(Object(), [&](TracingContext& trace) {
    for (const orc::Group& group : groups_of(row))
      trace.guards_context.guards.update(group.guards);
    return 0;
  });
  orc::wait();
  const auto all_hit = [=] {
    const auto hits = [&](const Object* object) { return bool(cache->lookup(*object)); };
    return std::ranges::all_of(heap->addresses, hits);
  };
  if (!all_hit())
    throw Error(row.cache_name() + " fails on the traced value");
  add_visits(row.cache_name(), all_hit);
}

} // namespace

void add_inlined_benchmarks() {
  const auto heap = std::make_shared<Heap>();
  const native::NativeHost host = native::NativeHost().argument<Object>("object");
  for (const Row& row : kRows) {
    const orc::InlineCheck check = orc::InlineCheck::build(groups_of(row), host).value();
    add_trace(row, "guardjit", heap, [&](LlvmTrace& trace, llvm::Value* object) {
      orc::InlineEmitter guards(check, trace.b);
      for (std::size_t i = 0; i < check.size(); ++i)
        guards.emit(i, {&object, 1}, trace.side_exit(std::int64_t(i))).value();
    });
    add_trace(row, "hand", heap, std::bind_front(emit_by_hand, row));
    if (!row.optimises)
      add_cache(row, heap);
  }
}

void print_inlined_summary(const Times& times) {
  const auto print_line = [](const auto&... cells) {
    fmt::print("{:<10} {:>8} {:>9} {:>9} {:>9} {:>13}\n", cells...);
  };
  const auto show = [](double seconds) { return fmt::format("{:.2f} ns", seconds * 1e9); };
  fmt::print("\n");
  print_line("side exits", "passes", "inlined", "by hand", "cache hit", "inlined/hand");
  for (const Row& row : kRows) {
    const std::array names = {row.name("guardjit"), row.name("hand"), row.cache_name()};
    if (!std::ranges::all_of(names, [&](const std::string& name) { return times.contains(name); }))
      continue;
    const double inlined = times.at(names[0]), hand = times.at(names[1]);
    print_line(row.side_exits, row.optimises ? "O2" : "none", show(inlined), show(hand),
               show(times.at(names[2])),
               show_ratio(inlined / hand, inlined <= kMaxOverHand * hand));
  }
  fmt::print("\nTarget: an inlined guard within {}x of the compare written by hand.\n",
             kMaxOverHand);
}

} // namespace guardjit::bench
