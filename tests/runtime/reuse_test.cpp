// Checkpoints, subgraph reuse and abstract modes: what lets a tracer avoid or undo work.

#include <guardjit/context/tracing_context.h>
#include <guardjit/native/host.h>

#include <gmock/gmock.h>

#include <random>
#include <thread>

namespace guardjit {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

const Source x = Source::local("x");

std::vector<Guard> list_of(const GuardsSet& guards) { return {guards.begin(), guards.end()}; }

TEST(Checkpoints, BehaveAsCopiesUnderRandomEdits) {
  using List = std::vector<Guard>;
  const auto has = [](const List& list, const Guard& guard) {
    return std::ranges::find(list, guard) != list.end();
  };
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): failures must repeat.
  const auto any_source = [&] {
    const Source base = x.item(random() % 8);
    return random() % 2 ? base : base.item(random() % 3);
  };
  GuardsSet sets[2];
  List models[2];
  std::vector<std::pair<GuardsSet::Snapshot, List>> saved(1);
  for (int step = 0; step < 4000; ++step) {
    const std::size_t which = random() % 2;
    GuardsSet& set = sets[which];
    List& model = models[which];
    const auto [snapshot, copy] = saved[random() % saved.size()];
    const Source source = any_source();
    const auto action = random() % 20;
    if (action == 0) {
      set.restore(snapshot);
      model = copy;
    } else if (action == 1) {
      const auto goes = [&](const Guard& guard) { return guard.source().is_from(source); };
      ASSERT_EQ(set.remove_from(source), std::erase_if(model, goes));
    } else if (action == 2) {
      set = sets[1 - which];
      model = models[1 - which];
    } else if (action < 7) {
      List extra = model;
      std::erase_if(extra, [&, &old = copy](const Guard& guard) { return has(old, guard); });
      const auto now = set.checkpoint();
      ASSERT_EQ(list_of(now.diff(snapshot).value_or(GuardsSet())), extra);
      ASSERT_EQ(now == snapshot, extra.empty() && model.size() == copy.size());
      saved.emplace_back(now, model);
    } else {
      const Guard guard(source, Equals{random() % 4});
      ASSERT_EQ(set.add(guard), !has(model, guard));
      if (!has(model, guard))
        model.push_back(guard);
    }
    ASSERT_EQ(list_of(set), model);
    List expected = model, found;
    std::erase_if(expected, [&](const Guard& guard) { return guard.source() != source; });
    for (const Guard* guard : set.on(source))
      found.push_back(*guard);
    ASSERT_EQ(found, expected);
  }
}

TEST(Checkpoints, DoNotCopyWhatWasAlreadySaved) {
  struct Object : HostObject {
    std::string text() const override { return "object"; }
  };
  const auto object = std::make_shared<Object>();
  GuardsSet guards = {{x, IdIs{object}}};
  std::vector<GuardsSet::Snapshot> snapshots = {guards.checkpoint()};
  const auto holders = object.use_count();
  // Enough that freeing them by recursion would overflow the stack.
  for (int i = 0; i < 100'000; ++i) {
    guards.add(Guard(x, Equals{i}), {});
    snapshots.push_back(guards.checkpoint());
  }
  EXPECT_EQ(object.use_count(), holders);
  snapshots.clear();
  guards = {};
  EXPECT_EQ(object.use_count(), 1);
}

TEST(Recording, SeesGuardsThatTheTraceAlreadyHadAndLosesNone) {
  const Guard a(x, Equals{1}), b(x, Equals{2}), c(x, Equals{3}), undone(x, Equals{4});
  GuardsContext context;
  context.guards = {a, b};
  const auto before = context.checkpoint();
  {
    const auto outer = context.record();
    context.guards.add(c);
    {
      const auto inner = context.record();
      context.guards.add(a);
      const auto attempt = context.checkpoint();
      context.guards.add(undone);
      context.restore(attempt);
      EXPECT_EQ(list_of(inner.guards()), std::vector{a});
    }
    EXPECT_EQ(list_of(outer.guards()), (std::vector{c, a}));
  }
  EXPECT_EQ(list_of(context.guards), (std::vector{a, b, c}));
  context.restore(before);
  EXPECT_EQ(list_of(context.guards), (std::vector{a, b}));
}

TEST(Rebase, MovesEverySourceOfEveryKindOfGuard) {
  const Source y = Source::local("y"), kept = Source::global("g");
  const auto guards_on = [&](const Source& s) {
    return std::vector<Guard>{
        {s.attr("a").retag(SourceKind::LocalSpecializedModule).key_at(1), IsNone{}},
        {kept.item(s.attr("key")), Equals{1}},
        ShapeExpr(s.size(0)) % 2 == ShapeExpr(kept, NumberType::Float),
        {kept, NoAliasing{{s, s.item(0)}}},
        {kept, DuplicateInputs{s}},
        {kept, HostCheck{"check", 1, {s}}},
        StorageOverlap{{s, kept}, {s.item(0)}},
    };
  };
  const Rebase rebase = Rebase::between(std::array{x}, std::array{y}).value();
  std::vector<Guard> moved;
  for (const Guard& guard : guards_on(x))
    moved.push_back(rebase(guard).value());
  EXPECT_EQ(moved, guards_on(y));
  EXPECT_FALSE(rebase(Guard(x, NoAliasing{{y}})));
}

TEST(Rebase, RefusesWhenASourceHasTwoPlacesToGo) {
  using List = std::vector<Source>;
  const Source y = Source::local("y"), z = Source::local("z");
  EXPECT_TRUE(Rebase::between(List{x, x}, List{y, y}));
  EXPECT_FALSE(Rebase::between(List{x, x}, List{y, z}));
  EXPECT_TRUE(Rebase::between(List{x, x.attr("w")}, List{y, y.attr("w")}));
  EXPECT_FALSE(Rebase::between(List{x, x.attr("w")}, List{y, z}));
  EXPECT_TRUE(Rebase::between(List{x}, List{x}, List{x}));
  EXPECT_FALSE(Rebase::between(List{x}, List{y}, List{x}));
  EXPECT_FALSE(Rebase::between(List{x}, List{y}, List{x.attr("w")}));
  EXPECT_FALSE(Rebase::between(List{x.item(0)}, List{x.item(1)}, List{x}));
  EXPECT_FALSE(Rebase::between(List{x}, List{x, y}));
}

struct Layer {
  int width;
  int depth = 0;
};

void describe(native::Fields<Layer>& fields) {
  fields.add("width", &Layer::width).add("depth", &Layer::depth);
}

class Reuse : public ::testing::Test {
protected:
  Reuse() { host.argument<std::vector<Layer>>("x"); }

  static Source layer(int index) { return x.item(index); }
  static RegionCall call(Source argument) { return {"(layer)", {std::move(argument)}}; }

  /// The subgraph is the layer's index.
  Status trace(int index, const char* field, int value, std::size_t limit = 8) {
    const GuardsSet asked = {{layer(index).attr(field), Equals{value}}};
    return cache.add("block", {call(layer(index)), asked, {layer(index).attr("bias")}}, index,
                     limit);
  }

  std::optional<int> find(const RegionCall& region, const char* function = "block") {
    const auto is_written = [&](const Source& source) { return source == written; };
    const auto reuse = cache.find(function, region, {host, roots, is_written}, context);
    return reuse ? std::optional(std::any_cast<int>(reuse->subgraph)) : std::nullopt;
  }

  const std::vector<Layer> layers = {{4, 1}, {4, 2}, {8, 2}, {16, 3}};
  const std::array<ir::Word, 1> roots = native::roots_of(layers);
  native::NativeHost host;
  Source written;
  GuardsContext context;
  SubgraphCache cache;
};

TEST_F(Reuse, ChecksAndInstallsTheGuardsOnTheNewArguments) {
  ASSERT_TRUE(trace(0, "width", 4));
  for (const Source& other : {layer(2), layer(9), x, Source()})
    EXPECT_FALSE(find(call(other)));
  EXPECT_FALSE(find({"[layer]", {layer(1)}}));
  EXPECT_FALSE(find(call(layer(1)), "another"));
  {
    const auto skip = context.skip_install();
    EXPECT_EQ(find(call(layer(1))), 0);
  }
  EXPECT_TRUE(context.guards.empty());

  EXPECT_EQ(find(call(layer(1))), 0);
  EXPECT_TRUE((context.guards == GuardsSet{{layer(1).attr("width"), Equals{4}}}));
  EXPECT_THROW(cache.find("block", call(layer(0)), {host, {}}, context), Error);
}

TEST_F(Reuse, MissesAfterAWriteToWhatWasRead) {
  ASSERT_TRUE(trace(0, "width", 4));
  for (const Source& source :
       std::vector<Source>{layer(1).attr("width"), layer(1).attr("bias"), layer(1), x}) {
    written = source;
    EXPECT_FALSE(find(call(layer(1)))) << source.name();
  }
  written = layer(1).attr("depth");
  EXPECT_EQ(find(call(layer(1))), 0);
}

TEST_F(Reuse, FirstMatchWinsAndMovesToTheFront) {
  ASSERT_TRUE(trace(0, "width", 4));
  ASSERT_TRUE(trace(2, "depth", 2));
  EXPECT_EQ(find(call(layer(1))), 0);
  EXPECT_EQ(find(call(layer(2))), 2);
  EXPECT_EQ(find(call(layer(1))), 2);
}

TEST_F(Reuse, OverflowFailsAndEvictsNothing) {
  for (int i = 0; i < 8; ++i) {
    ASSERT_TRUE(trace(i, "width", 4 + i));
    ASSERT_TRUE(cache.add_by_key("block", i, i));
  }
  EXPECT_THAT(trace(3, "width", 16).error().what(),
              HasSubstr("'block' has reached its limit of 8"));
  EXPECT_EQ(find(call(layer(0))), 0);
  EXPECT_FALSE(find(call(layer(3))));
  EXPECT_TRUE(trace(3, "width", 16, 9));

  EXPECT_FALSE(cache.add_by_key("block", 8, 8));
  EXPECT_TRUE(cache.add_by_key("block", 0, -1));
  EXPECT_EQ(std::any_cast<int>(*cache.find_by_key("block", 0)), -1);
  EXPECT_FALSE(cache.find_by_key("block", 8) || cache.find_by_key("another", 0));
}

TEST(SubgraphCache, KeepsBackwardNumbersDistinctAndEffectsFixed) {
  TracingContext context;
  EXPECT_FALSE(context.subgraph_cache("cond"));
  SubgraphCache& cache = *context.subgraph_cache("invoke_subgraph");
  EXPECT_EQ(cache.add_backward("f", "dense", 1), 0);
  EXPECT_EQ(cache.add_backward("f", "dense", 2), 0);
  EXPECT_EQ(cache.add_backward("f", "strided", 3), 1);
  EXPECT_EQ(cache.add_backward("g", "strided", 4), 0);
  EXPECT_EQ(std::any_cast<int>(cache.find_backward("f", "dense")->graph), 2);
  EXPECT_FALSE(cache.find_backward("g", "dense"));

  EXPECT_FALSE(cache.find_effects("f"));
  EXPECT_TRUE(cache.add_effects("f", {}) && cache.add_effects("f", {}));
  EXPECT_STREQ(cache.add_effects("f", {"print"}).error().what(),
               "f had the effects {}, and now has {print}");
  EXPECT_TRUE(cache.find_effects("f")->empty());
}

TEST(AbstractMode, ContextWinsThenAllMustAgree) {
  const auto a = AbstractMode::make("a"), b = AbstractMode::make("b");
  const auto tensor = b->tensor({.dtype = 6, .sizes = {2, std::nullopt}});
  EXPECT_EQ(tensor->text(), "tensor(dtype=6, device=0, size=[2, ?])");
  const Constant inputs = Constant::List{1, Constant::List{"x", tensor}};
  EXPECT_EQ(AbstractMode::detect(1).value(), nullptr);
  EXPECT_EQ(AbstractMode::detect(inputs).value(), b);
  EXPECT_FALSE(AbstractMode::detect(Constant::List{tensor, a}));

  const auto outer = a->activate();
  EXPECT_EQ(AbstractMode::detect().value(), a);
  EXPECT_THAT(AbstractMode::detect(inputs).error().what(),
              AllOf(StartsWith("fake mode (a) from active fake mode 0 doesn't match mode (b) from "
                               "fake tensor input 2\n"),
                    HasSubstr("reuse_test.cpp")));
  {
    const auto inner = b->activate();
    EXPECT_EQ(AbstractMode::active(), b);
    EXPECT_THAT(AbstractMode::detect().error().what(), HasSubstr("(a) from active fake mode 1"));
    std::thread([] { EXPECT_EQ(AbstractMode::active(), nullptr); }).join();
  }

  TracingContext context;
  const TracingContext::Scope scope(&context);
  EXPECT_FALSE(AbstractMode::detect(inputs));
  context.abstract_mode = AbstractMode::make("the trace's");
  EXPECT_EQ(AbstractMode::detect(inputs).value(), context.abstract_mode);
  EXPECT_EQ(AbstractMode::active(), a);
}

} // namespace
} // namespace guardjit
