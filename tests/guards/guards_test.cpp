#include "support.h"

#include <guardjit/explain.h>

#include <cmath>
#include <thread>

namespace guardjit::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

struct Thing : HostObject {
  explicit Thing(const void* where) : where(where) {}
  const void* address() const override { return where; }
  std::string text() const override { return "<thing>"; }
  const void* where;
};

template <class Guards>
std::vector<std::string> texts(const Guards& guards) {
  std::vector<std::string> out(guards.size());
  std::ranges::transform(guards, out.begin(), &Guard::text);
  return out;
}

TEST(Constant, IsExactInTypeAndByBits) {
  using List = Constant::List;
  const List all = {Constant(), false, 0,   0.0,    -0.0,    true,      1,
                    1.0,        "1",   NAN, List{}, List{1}, List{1.0}, List{1, 1}};
  for (const Constant& x : all) {
    EXPECT_EQ(std::ranges::count(all, x), 1) << x.text();
    EXPECT_EQ(Constant(x).hash(), x.hash());
  }
}

TEST(Constant, ComparesHostObjectsByClassAndAddress) {
  struct Other : Thing {
    using Thing::Thing;
  };
  const Constant thing = std::make_shared<Thing>(&a);
  EXPECT_EQ(thing, Constant(std::make_shared<Thing>(&a)));
  EXPECT_NE(thing, Constant(std::make_shared<Thing>(&b)));
  EXPECT_NE(thing, Constant(std::make_shared<Other>(&a)));
  EXPECT_TRUE(thing.get_if<Thing>());
  EXPECT_FALSE(thing.get_if<Other>());
}

TEST(Constant, PrintsAsPythonDoes) {
  const Constant all = Constant::List{Constant(), true, -3, -0.0, 2.0, 1e100, "it's\n\x01"};
  EXPECT_EQ(all.text(), R"([None, True, -3, -0.0, 2.0, 1e+100, "it's\n\x01"])");
  EXPECT_EQ(Constant(-double(NAN)).text(), "nan");
  EXPECT_EQ(Constant("'\"\t\r\\\x7f").text(), R"('\'"\t\r\\\x7f')");
  EXPECT_EQ(Constant("é\u00a0\u2028\U000e0001中").text(), R"('é\xa0\u2028\U000e0001中')");
}

TEST(Constant, NestsToItsLimit) {
  Constant nested;
  const auto wrap = [&] {
    Constant::List items;
    items.push_back(std::move(nested));
    nested = std::move(items);
  };
  for (std::uint32_t i = 0; i < Constant::kMaxDepth; ++i)
    wrap();
  EXPECT_EQ(a.item(nested), a.item(nested));
  EXPECT_EQ(nested.text().size(), 2 * Constant::kMaxDepth + 4);
  EXPECT_THAT(error_of(wrap), HasSubstr("512 deep"));
}

TEST(SourceKind, HasTheNumbersAndGroupsOfPyTorch) {
  const auto numbers = [](auto belongs) {
    std::vector<int> out;
    for (int i = 0; i <= int(SourceKind::TempLocal); ++i)
      if (belongs(SourceKind(i)))
        out.push_back(i);
    return out;
  };
  EXPECT_THAT(numbers(is_local), ElementsAre(0, 2, 7, 12, 14));
  EXPECT_THAT(numbers(is_fsdp_module), ElementsAre(7, 8));
  EXPECT_THAT(numbers(is_unspecialized_module), ElementsAre(12, 13, 14, 15));
  EXPECT_THAT(numbers(is_unspecialized_builtin_module), ElementsAre(14, 15));
  EXPECT_THAT(numbers([](auto kind) { return is_specialized_module(kind); }), ElementsAre(2, 3));
  EXPECT_THAT(numbers([](auto kind) { return is_specialized_module(kind, true); }),
              ElementsAre(2, 3, 7, 8));
  EXPECT_EQ(to_string(SourceKind(6)), "shape_env");
  EXPECT_EQ(to_string(SourceKind(16)), "temp_local");
}

TEST(Source, IsNamedByAnExpressionThatLoadsIt) {
  const std::pair<Source, const char*> cases[] = {
      {a.attr("w").item(0).item("k"), "L['a'].w[0]['k']"},
      {Source::global("g").attr("not a name"), "getattr(G['g'], 'not a name')"},
      {Source::state("grad"), "state.grad"},
      {a.item(b.key_at(1)), "L['a'][list(L['b'])[1]]"},
      {a.value_at(2).type(), "type(list(L['a'].values())[2])"},
      {a.referent().size(1), "L['a']().size()[1]"},
      {a.step(Access::Apply, "f").stride(0), "f(L['a']).stride()[0]"},
      {a.retag(SourceKind::LocalFsdpModule).storage_offset(), "L['a'].storage_offset()"},
  };
  for (const auto& [source, name] : cases)
    EXPECT_EQ(source.name(), name);
}

TEST(Source, ComparesByStructure) {
  const std::vector<Source> all = {
      a,           Source::global("a"), Source::state("a"), a.retag(SourceKind::Global),
      a.attr("x"), a.item("x"),         a.item(1),          a.item(true),
      a.item(1.0), a.item(b),           a.item(Constant()), a.step(Access::Attr, "x", 1)};
  for (const Source& source : all)
    EXPECT_EQ(std::ranges::count(all, source), 1) << source.name();
  EXPECT_EQ(Source::local("a").attr("x").id(), all[4].id());
}

TEST(Source, FreesItsKeyWithItsLastHandle) {
  const auto key = std::make_shared<Thing>(&a);
  Source source = a.item(key).attr("x");
  EXPECT_EQ(key.use_count(), 2);
  source = {};
  EXPECT_EQ(key.use_count(), 1);
}

TEST(Source, IsMadeAndDroppedOnManyThreads) {
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([] {
      for (int i = 0; i < 2000; ++i)
        ASSERT_EQ(a.item(i % 3).attr("x"), a.item(i % 3).attr("x"));
    });
  }
}

TEST(Source, RefusesMalformedSteps) {
  EXPECT_THAT(error_of([] { a.step(Access::Root, "x"); }), HasSubstr("a root cannot be a step"));
  EXPECT_THAT(error_of([] { a.item(Source()); }), HasSubstr("empty source"));
}

TEST(ChainedSource, InheritsFromItsBase) {
  const Source root = Source::root(SourceKind::Ephemeral, "e");
  const Source leaf = root.key_at(0).attr("x");
  EXPECT_EQ(leaf.kind(), SourceKind::Ephemeral);
  EXPECT_TRUE(leaf.is_ephemeral() && leaf.is_dict_key() && leaf.is_chained());
  EXPECT_FALSE(a.attr("x").is_ephemeral() || a.attr("x").is_dict_key() || a.is_chained());
  EXPECT_EQ(leaf.get_base(), root);
  EXPECT_TRUE(leaf.is_from(root) && leaf.is_from(leaf));
  EXPECT_FALSE(root.is_from(leaf));
  EXPECT_EQ(a.retag(SourceKind::LocalFsdpModule).attr("x").kind(), SourceKind::LocalFsdpModule);
}

TEST(ChainedSource, ClonesBottomUpThroughKeySources) {
  std::vector<std::string> seen;
  const Source clone = a.item(a.attr("k")).clone([&](const Source& piece) {
    seen.push_back(piece.name());
    return piece == a ? b : piece;
  });
  EXPECT_EQ(clone, b.item(b.attr("k")));
  EXPECT_THAT(seen, ElementsAre("L['a']", "L['a']", "L['b'].k", "L['b'][L['b'].k]"));
}

TEST(ChainedSource, ReadsEachPrefixOnceAndKeepsNothingFromAFailure) {
  int steps = 0;
  SourceValues<int> values([&](const Source& source, const int* base, const int* key) {
    ++steps;
    if (source.key() == "throws")
      throw Error("thrown");
    return source.key() == "absent" ? std::nullopt
                                    : std::optional(1 + (base ? *base : 0) + (key ? *key : 0));
  });
  EXPECT_EQ(*values.get_value(a.attr("x").attr("y")), 3);
  EXPECT_EQ(*values.get_value(a.attr("x").item(a)), 4);
  EXPECT_EQ(steps, 4);
  EXPECT_EQ(values.get_value(a.attr("absent").attr("y")), nullptr);
  for (int i = 0; i < 2; ++i)
    EXPECT_EQ(error_of([&] { values.get_value(a.attr("throws")); }), "thrown");
  EXPECT_EQ(steps, 7);
}

TEST(Guard, RefusesWhatCannotBeChecked) {
  const Source constant = Source::root(SourceKind::Constant, "k");
  const Source synthetic = Source::root(SourceKind::SyntheticLocal, "s");
  const std::tuple<Source, Predicate, const char*> cases[] = {
      {constant.attr("x"), IsNone{}, "a constant cannot change"},
      {a, DuplicateInputs{constant}, "a constant cannot change"},
      {synthetic.attr("x"), IsNone{}, "no attributes"},
      {synthetic, HasAttr{"x"}, "no attributes"},
      {Source(), IsNone{}, "empty source"},
      {a, DuplicateInputs{a}, "must differ"},
      {a, NoAliasing{{b, a}}, "must differ"},
      {Source::shape_env(), StorageOverlap{{a, b}, {a}}, "must differ"},
      {a, LengthIs{-1}, "negative"},
      {a, TensorMatch{.sizes = {1, 2}, .strides = {1}}, "one stride per size"},
  };
  for (const auto& each : cases)
    EXPECT_THAT(error_of([&] { Guard(std::get<0>(each), std::get<1>(each)); }),
                HasSubstr(std::get<2>(each)));
  EXPECT_TRUE(Guard::validate(synthetic, IsNone{}));
}

TEST(Guard, DescribesItself) {
  EXPECT_EQ(Guard(a, TypeIs{"int"}).details(),
            "Name: \"L['a']\"\n    Source: local\n    Create Function: TYPE_MATCH\n");
  const std::vector<Guard> guards = {{a, TypeIs{"int"}},      {a, IsNone{false}},
                                     {a, HasKey{"k", false}}, {a, KeysAre{{1, "k"}}},
                                     {a, DuplicateInputs{b}}, StorageOverlap{{a, b}, {c}}};
  EXPECT_THAT(texts(guards),
              ElementsAre("type(L['a']) is int", "L['a'] is not None", "'k' not in L['a']",
                          "list(L['a']) == [1, 'k']", "L['a'] is L['b']",
                          "check_overlapping(overlapping=[L['a'], L['b']], "
                          "non_overlapping=[L['c']])"));
  EXPECT_THAT(guards.back().sources(), ElementsAre(a, b, c));
}

TEST(Guard, AccumulatesExportInfo) {
  Guard guard(a, IsNone{});
  auto object = std::make_shared<int>();
  const auto other = std::make_shared<int>();
  ASSERT_TRUE(guard.add_export_info("A", "int", {"one"}, object));
  const Guard earlier = guard;
  ASSERT_TRUE(guard.add_export_info("B", "int", {"two"}, object));
  EXPECT_FALSE(guard.add_export_info("refused", "str", {"refused"}, object));
  EXPECT_FALSE(guard.add_export_info("refused", "int", {"refused"}, other));
  object.reset();
  EXPECT_TRUE(guard.add_export_info("C", "int", {}, other));
  EXPECT_THAT(guard.export_info()->check_types, ElementsAre("A", "B", "C"));
  EXPECT_THAT(guard.export_info()->code, ElementsAre("one", "two"));
  EXPECT_THAT(earlier.export_info()->check_types, ElementsAre("A"));
}

TEST(ShapeGuard, HasALocationThatIsNoPartOfItsIdentity) {
  const ShapeGuard plain{ShapeExpr(a) > 1};
  ShapeGuard located{ShapeExpr(a) > 1, false, {}, StackFrame{"f.cpp", 2, "trace"}};
  EXPECT_EQ(located.location(), "(f.cpp:2 in trace)");
  located.user_location = {"u.py", 1, "forward"};
  EXPECT_EQ(located.location(), "u.py:1 in forward (f.cpp:2 in trace)");
  EXPECT_TRUE(Guard(located) == Guard(plain));
  located.size_oblivious = true;
  EXPECT_FALSE(Guard(located) == Guard(plain));
}

TEST(GuardsSet, HoldsOneCheckOnceWhereverItWasAdded) {
  GuardsSet guards;
  const auto line = std::source_location::current().line();
  EXPECT_TRUE(guards.add(Guard(a, Equals{1}, {{"u.py", 1, "f"}})));
  EXPECT_FALSE(guards.add(Guard(a, Equals{1}, {{"u.py", 2, "g"}})));
  EXPECT_TRUE(guards.add(a, Equals{1.0}));
  guards.update(GuardsSet(guards));
  guards.update(guards);
  EXPECT_EQ(guards.size(), 2);
  EXPECT_EQ(guards.on(a).size(), 2);
  EXPECT_EQ(guards[0].user_stack().at(0).line, 1);
  EXPECT_EQ(guards[0].framework_stack().at(0).line, line + 1);
}

TEST(GuardsSet, KeepsInsertionOrderAndComparesWithoutIt) {
  const Guard x(c, Equals{1}), y(a, Equals{2}), z(b, Equals{3});
  EXPECT_EQ(texts(GuardsSet{x, y, z} - GuardsSet{y}), texts(std::vector{x, z}));
  EXPECT_TRUE((GuardsSet{x, y} == GuardsSet{y, x}));
  EXPECT_FALSE((GuardsSet{x} == GuardsSet{x, y} || GuardsSet{x, y} == GuardsSet{x}));
}

TEST(GuardsSet, SortsByKindThenNameThenRank) {
  const GuardsSet guards = {{a, DuplicateInputs{b}}, {Source::global("a"), IsNone{}},
                            {a.attr("x"), IsNone{}}, {b, Equals{1}},
                            {b, TypeIs{"int"}},      {a, Equals{1}}};
  EXPECT_THAT(texts(guards.sorted()),
              ElementsAre("L['a'] == 1", "type(L['b']) is int", "L['b'] == 1", "L['a'].x is None",
                          "G['a'] is None", "L['a'] is L['b']"));
}

TEST(GuardsSet, LooksUpExactlyAndRemovesWholeChains) {
  const Source x = a.attr("x");
  GuardsSet guards = {
      {x, IsNone{}}, {x.item(0), IsNone{}}, {a, IsNone{}}, {a.attr("xy"), IsNone{}}};
  EXPECT_THAT(texts(guards.on(x)), ElementsAre("L['a'].x is None"));
  EXPECT_EQ(guards.remove_from(x), 2);
  EXPECT_THAT(texts(guards), ElementsAre("L['a'] is None", "L['a'].xy is None"));
  EXPECT_TRUE(guards.on(x.item(0)).empty());
  EXPECT_THAT(texts(guards.on(a)), ElementsAre("L['a'] is None"));
  EXPECT_TRUE(guards.add(x, IsNone{}));
}

const ShapeExpr n(Source::root(SourceKind::TempLocal, "n"));

TEST(ShapeExpr, PrintsOnlyTheParenthesesThatPythonNeeds) {
  const std::pair<ShapeExpr, const char*> cases[] = {
      {n - 1 - 2 + n * 3, "n - 1 - 2 + n * 3"},
      {(n - (n - 2)) * floor_div(n, 2), "(n - (n - 2)) * (n // 2)"},
      {pow(-2, n) + -pow(n, 2), "(-2) ** n + -n ** 2"},
      {pow(pow(n, 2), 3), "(n ** 2) ** 3"},
      {(n < 1) == (n > 2.0), "(n < 1) == (n > 2.0)"},
      {!(n || n) && min(n + 1, 2), "not (n or n) and min(n + 1, 2)"},
      {ShapeExpr::apply(ShapeOp::Where, {n > 0, 1, 2}) % 2, "(1 if n > 0 else 2) % 2"},
  };
  for (const auto& [expr, text] : cases)
    EXPECT_EQ(expr.text(), text);
}

TEST(ShapeExpr, HasTypes) {
  using enum NumberType;
  const std::pair<ShapeExpr, NumberType> cases[] = {
      {n < 1.5, Bool},
      {n && 2, Bool},
      {ShapeExpr(true) + true, Int},
      {pow(n, 2), Int},
      {ShapeExpr::apply(ShapeOp::Floor, {1.5}), Int},
      {n / 1, Float},
      {floor_div(n, 2.0), Float},
      {max(n, 0.5), Float},
      {ShapeExpr::apply(ShapeOp::Where, {0.5, n, true}), Int},
  };
  for (const auto& [expr, type] : cases)
    EXPECT_EQ(expr.type(), type) << expr.text();
  EXPECT_TRUE((n + 1).same_as(n + 1));
  EXPECT_FALSE((n + 1).same_as(n + 1.0) || ShapeExpr(a).same_as(ShapeExpr(a, Float)));
  EXPECT_EQ(error_of([] { ShapeExpr::apply(ShapeOp::Add, {n}); }),
            "Add cannot be applied to 1 operands");
}

/// The same from the program as lowered and as optimised.
std::string explained(const GuardsSet& guards, Node first = {}, Node second = {}) {
  const auto message = [&](const ir::Program& program) {
    const auto failure = explain(program, roots_of(&first, &second).data());
    return failure ? failure->message : "pass";
  };
  std::string optimised = message(built(guards));
  EXPECT_EQ(message(lower(guards, NodeHost()).value()), optimised);
  return optimised;
}

TEST(ShapeExpr, IsUndefinedWhereAnIntegerWouldRound) {
  const ShapeExpr x(a);
  const std::int64_t limit = std::int64_t(1) << 53;
  for (const ShapeExpr& condition : {x != 0.5, x / 3 != 0.0, max(x, -1e300) != 0.0}) {
    for (const std::int64_t sign : {1, -1}) {
      EXPECT_EQ(explained({condition}, Node::of(sign * limit)), "pass");
      EXPECT_THAT(explained({condition}, Node::of(sign * (limit + 1))), HasSubstr("is undefined"));
    }
  }
  EXPECT_EQ(explained({x + 0.5 > 0.0}, Node::of(limit + 1)), "pass");
}

TEST(Limits, TheDeepestSourceInTheDeepestExpressionWorks) {
  Source source = a;
  while (source.depth() < Source::kMaxDepth)
    source = source.item(0);
  EXPECT_THAT(error_of([&] { source.attr("x"); }), HasSubstr("more than 1024 steps"));
  EXPECT_THAT(error_of([&] { b.item(source); }), HasSubstr("more than 1024 steps"));
  EXPECT_EQ(source.clone(std::identity()), source);

  ShapeExpr expr(source);
  for (std::uint32_t depth = 1; depth < ShapeExpr::kMaxDepth; ++depth)
    expr = expr * 1;
  EXPECT_THAT(error_of([&] { expr + 1; }), HasSubstr("nests 1025 deep"));

  std::vector<Node> nodes(Source::kMaxDepth + 1);
  std::vector<Node*> links(Source::kMaxDepth);
  for (std::size_t i = 0; i < links.size(); ++i) {
    links[i] = &nodes[i + 1];
    nodes[i] = Node::list({&links[i], 1});
  }
  EXPECT_THAT(explained({expr, expr}, nodes[0]), EndsWith("[0][0] = 0"));
}

TEST(Limits, ASharedOperandCountsEachTime) {
  const auto double_forever = [] {
    for (ShapeExpr expr = n;;)
      expr = expr + expr;
  };
  EXPECT_THAT(error_of(double_forever), HasSubstr("262144 terms"));
}

TEST(Lowering, AnErrorNamesTheGuardAndItsLastFourFrames) {
  Stack stack;
  for (std::uint32_t line = 1; line <= 6; ++line)
    stack.push_back({"u.py", line, "f"});
  EXPECT_EQ(error_of([&] { built({Guard(a, IsNone{}, stack)}); }),
            "cannot check L['a'] is None: nodes have no such check\n  at u.py:3 in f\n"
            "  at u.py:4 in f\n  at u.py:5 in f\n  at u.py:6 in f");
  EXPECT_THAT(error_of([] { built({Guard(a, IsNone{})}); }), HasSubstr("guards_test.cpp:"));
}

TEST(Lowering, RefusesAGuardWithNoCheckUnlessItIsAlwaysTrue) {
  /// It checks `a` in full, and does for `b` what it is given.
  struct LaxHost : NodeHost {
    void lower(const Guard& guard, const GuardsSet& all, ir::Builder& out) const override {
      guard.source() == b ? on_b(out) : NodeHost::lower(guard, all, out);
    }
    void (*on_b)(ir::Builder&) = nullptr;
  };
  const auto error_with = [](void (*on_b)(ir::Builder&)) {
    LaxHost host;
    host.on_b = on_b;
    return error_of([&] { lower({{a, Equals{1}}, {b, Equals{2}}}, host).value(); });
  };
  const auto is_refused = HasSubstr("cannot check L['b'] == 2: the host emitted no check");
  EXPECT_THAT(error_with([](ir::Builder&) {}), is_refused);
  EXPECT_THAT(error_with([](ir::Builder& out) { out.load(ir::Op::LoadI64, out.root(1)); }),
              is_refused);
  EXPECT_EQ(error_with([](ir::Builder& out) { out.always_true(); }), "no error");
  EXPECT_EQ(error_with([](ir::Builder& out) { out.store(out.root(2), 0, out.root(1)); }),
            "no error");
}

TEST(Lowering, RefusesAHostThatUsesAnAddressAfterHostCode) {
  EXPECT_THAT(error_of([] { built({Guard(a.item(0), NoAliasing{{b.attr("x")}})}); }),
              HasSubstr("was borrowed before host code ran"));
}

TEST(Lowering, GivesEqualCodeToChecksOfOneForm) {
  EXPECT_TRUE(built({{a, Equals{1}}, {b, Equals{1}}}).code ==
              built({{a, Equals{2}}, {b, Equals{3}}}).code);
}

TEST(Explain, SaysWhatWasExpectedAndWhatWasFound) {
  Node item = Node::of(4);
  Node* items[] = {&item};
  const Node list = Node::list(items);
  EXPECT_EQ(explained({{a.item(0), Equals{4}}}, list), "pass");
  EXPECT_EQ(explained({{a.item(0), Equals{3}}}, list), "L['a'][0]: expected 3, found 4");
  EXPECT_EQ(explained({{a, LengthIs{2}}}, list), "L['a']: expected length 2, found 1");
  EXPECT_EQ(explained({{a.item(5), Equals{3}}}, list), "L['a'][5]: no item 5");
  EXPECT_EQ(explained({{a, HasKey{9}}}, list), "expected 9 in L['a']");
}

TEST(Explain, NamesTheBaseThatItCouldNotGetPast) {
  const Guard guard(a.item(0).item(1), Equals{3});
  const Node number;
  const auto failure = explain(built({guard}), roots_of(&number).data());
  ASSERT_TRUE(failure);
  EXPECT_TRUE(failure->guard == guard);
  EXPECT_EQ(failure->source, a);
}

TEST(Explain, ShowsWhatAShapeGuardRead) {
  const ShapeExpr x(a), y(b, NumberType::Float);
  EXPECT_EQ(explained({{a, Equals{3}}, x * x < y}, Node::of(3), Node::real(0.5)),
            "expected L['a'] * L['a'] < L['b'], found L['a'] = 3, L['b'] = 0.5");
  EXPECT_EQ(explained({ShapeExpr(a, NumberType::Bool)}, {Node::Bool}),
            "expected L['a'], found L['a'] = False");
  EXPECT_EQ(explained({ShapeExpr::apply(ShapeOp::Sqrt, {x}) > 0}, Node::of(-1)),
            "sqrt(L['a']) > 0 is undefined for L['a'] = -1");
  EXPECT_EQ(explained({ShapeExpr(1) > 2}), "expected 1 > 2");
  EXPECT_THAT(explained({x > 0}, Node::real(1)), StartsWith("L['a']: expected kind"));
}

TEST(Explain, ShowsAtMostEightValues) {
  Node one = Node::of(1);
  std::vector<Node*> items(10, &one);
  ShapeExpr sum = 0;
  for (int i = 0; i < 10; ++i)
    sum = sum + a.item(i);
  EXPECT_THAT(explained({sum == 0}, Node::list(items)), EndsWith("L['a'][7] = 1, ..."));
}

TEST(TimeGuards, RunsHostCodeOnceAndChargesItsGuard) {
  int runs = 0;
  host_code = [&] { ++runs, std::this_thread::sleep_for(std::chrono::milliseconds(1)); };
  const Node zero;
  const auto costs =
      time_guards(built({{a.attr("x"), Equals{0}}, {b, Equals{0}}}), roots_of(&zero, &zero).data());
  host_code = nullptr;
  EXPECT_EQ(runs, 1);
  EXPECT_GT(costs.at(0), 5e5);
}

TEST(Explain, NamesTheAliasedPair) {
  for (const int count : {4, 12}) {
    std::vector<Node> nodes(count);
    std::vector<Node*> items = {&nodes[0]};
    NoAliasing distinct;
    for (int i = 1; i < count; ++i) {
      items.push_back(&nodes[i]);
      distinct.others.push_back(a.item(i));
    }
    const GuardsSet guards = {{a.item(0), distinct}};
    EXPECT_EQ(explained(guards, Node::list(items)), "pass");
    items[3] = items[1];
    EXPECT_EQ(explained(guards, Node::list(items)),
              "L['a'][3]: expected another object than L['a'][1]");
  }
}

} // namespace
} // namespace guardjit::testing
