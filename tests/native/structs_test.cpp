#include "engines.h"

#include <thread>

namespace guardjit::native {
namespace {

using testing::HasSubstr;

enum class Mode : std::int8_t { Eval = -1, Train = 1 };

struct Scalars {
  std::int8_t i8 = -8;
  std::uint8_t u8 = 200;
  std::int16_t i16 = -16;
  std::uint16_t u16 = 60000;
  bool flag = true;
  Mode mode = Mode::Eval;
  std::int32_t i32 = -32;
  std::uint32_t u32 = 4'000'000'000;
  float f32 = 0.1F;
  std::int64_t i64 = -64;
  std::uint64_t u64 = UINT64_MAX;
  double f64 = 0.0;
  const std::string name = "a name too long to lie inside its string";
};

void describe(Fields<Scalars>& fields) {
  using S = Scalars;
  fields.add("i8", &S::i8).add("u8", &S::u8).add("i16", &S::i16).add("u16", &S::u16);
  fields.add("i32", &S::i32).add("u32", &S::u32).add("i64", &S::i64).add("u64", &S::u64);
  fields.add("flag", &S::flag).add("mode", &S::mode).add("name", &S::name);
  fields.add("f32", &S::f32).add("f64", &S::f64);
}

struct Node {
  int id = 0;
  const Node* raw = nullptr;
  std::unique_ptr<Node> unique = {};
  std::shared_ptr<Node> shared = {};
  std::weak_ptr<Node> weak = {};
  std::vector<Node> children = {};
};

void describe(Fields<Node>& fields) {
  fields.add("id", &Node::id).add("raw", &Node::raw).add("unique", &Node::unique);
  fields.add("shared", &Node::shared).add("weak", &Node::weak).add("children", &Node::children);
}

struct Tables {
  short grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
  std::array<std::string, 2> names = {"a", "b"};
  std::vector<int> numbers = {7, 8, 9};
  int pick = 0;
  Value extras = Value::dict({{"a", 1}, {"b", 2}, {0, 3}});
  TensorView view = TensorView::contiguous(DType::Float32, {2, 3});
};

void describe(Fields<Tables>& fields) {
  fields.add("grid", &Tables::grid).add("names", &Tables::names).add("numbers", &Tables::numbers);
  fields.add("pick", &Tables::pick).add("extras", &Tables::extras).add("view", &Tables::view);
}

struct Sized {
  int size = 3;
};
struct Shape : Tables, Sized {
  virtual ~Shape() = default;
};
struct Circle : Shape {};

void describe(Fields<Shape>& fields) { fields.add("size", &Shape::size); }

TEST(Structs, ScalarsOfEveryWidth) {
  const Scalars s;
  const auto equal = [](const char* field, const Constant& value) {
    return Guard(x.attr(field), Equals{value});
  };
  const auto check =
      guarding<Scalars>({equal("i8", s.i8), equal("u8", s.u8), equal("i16", s.i16),
                         equal("u16", s.u16), equal("i32", s.i32), equal("u32", s.u32),
                         equal("i64", s.i64), equal("u64", s.u64), equal("flag", s.flag),
                         equal("mode", int(s.mode)), equal("f32", s.f32), equal("f64", s.f64)});
  EXPECT_EQ(count_calls(check), 0);
  EXPECT_EQ(check(s), "pass");
  EXPECT_EQ(check(Scalars{.i8 = 8}), "L['x'].i8: expected -8, found 8");
  EXPECT_EQ(check(Scalars{.u8 = 255}), "L['x'].u8: expected 200, found 255");
  EXPECT_EQ(check(Scalars{.i16 = 240}), "L['x'].i16: expected -16, found 240");
  EXPECT_EQ(check(Scalars{.u16 = 96}), "L['x'].u16: expected 60000, found 96");
  EXPECT_EQ(check(Scalars{.flag = false}), "L['x'].flag: expected True, found False");
  EXPECT_EQ(check(Scalars{.mode = Mode::Train}), "L['x'].mode: expected -1, found 1");
  EXPECT_EQ(check(Scalars{.i32 = 65504}), "L['x'].i32: expected -32, found 65504");
  EXPECT_EQ(check(Scalars{.u32 = 10240}), "L['x'].u32: expected 4000000000, found 10240");
  EXPECT_THAT(check(Scalars{.f32 = 0.5F}), HasSubstr("found 0.5"));
  EXPECT_EQ(check(Scalars{.i64 = 4294967232}), "L['x'].i64: expected -64, found 4294967232");
  EXPECT_EQ(check(Scalars{.u64 = 1}), "L['x'].u64: expected 18446744073709551615, found 1");
  EXPECT_EQ(check(Scalars{.f64 = -0.0}), "L['x'].f64: expected 0.0, found -0.0");
}

TEST(Structs, WhatATypeProvesNeedsNoCheck) {
  const auto check = guarding<Tables>({{x, TypeIs{"Tables"}},
                                       {x, IsNone{false}},
                                       {x, HasAttr{"pick", true}},
                                       {x, HasAttr{"other", false}},
                                       {x, NoAliasing{}},
                                       {x.attr("pick"), TypeIs{"int"}},
                                       {x.attr("grid").item(1), LengthIs{3}},
                                       StorageOverlap{}});
  EXPECT_TRUE(check.program().code.instructions.empty());
  using Empty = std::array<int, 0>;
  EXPECT_EQ(refusal<Empty>({x, Equals{Constant::List()}}), "lowered");
}

TEST(Structs, Strings) {
  const auto check =
      guarding<Scalars>({{x.attr("name"), LengthIs{2}}, {x.attr("name"), Equals{"ab"}}});
  EXPECT_EQ(check(Scalars{.name = "ab"}), "pass");
  EXPECT_EQ(check(Scalars{.name = "ac"}), "L['x'].name: expected 'ab', found 'ac'");
  EXPECT_EQ(check(Scalars()), "L['x'].name: expected length 2, found 40");
}

TEST(Structs, ShapeGuardsReadFields) {
  const ShapeExpr scale(x.attr("f32"), NumberType::Float);
  const ShapeExpr flag(x.attr("flag"), NumberType::Bool);
  const auto check =
      guarding<Scalars>({flag && scale * x.attr("i8") < 0, ShapeExpr(x.attr("u64")) < 5});
  EXPECT_EQ(check(Scalars{.u64 = 4}), "pass");
  EXPECT_FALSE(check.passes(Scalars{.f32 = -1, .u64 = 4}));
  EXPECT_EQ(check(Scalars()), "L['x'].u64: is too large for a signed 64-bit integer");
}

TEST(Structs, EveryPointerIsNoneWhenNull) {
  const Node seven = {.id = 7};
  const Node full = {0, &seven, std::make_unique<Node>(7), std::make_shared<Node>(7)};
  for (const std::string field : {"raw", "unique", "shared"}) {
    const auto through = guarding<Node>({{x.attr(field).attr("id"), Equals{7}}});
    EXPECT_EQ(count_calls(through), 0);
    EXPECT_EQ(through(full), "pass");
    EXPECT_EQ(through(seven), "L['x']." + field + ": expected a value, found none");
    for (const auto& [predicate, none] :
         std::initializer_list<std::pair<Predicate, bool>>{{IsNone{}, true},
                                                           {Equals{}, true},
                                                           {TypeIs{"none"}, true},
                                                           {IsNone{false}, false},
                                                           {TypeIs{"Node"}, false},
                                                           {HasAttr{"id"}, false}}) {
      const auto check = guarding<Node>({{x.attr(field), predicate}});
      EXPECT_EQ(check.passes(seven), none);
      EXPECT_EQ(check.passes(full), !none);
    }
  }
}

TEST(Structs, WeakPointers) {
  auto target = std::make_shared<Node>(7);
  const Node node = {.weak = target};
  const auto alive = guarding<Node>({{x.attr("weak"), IsAlive{}}});
  const auto through = guarding<Node>({{x.attr("weak").referent().attr("id"), Equals{7}}});
  EXPECT_EQ(alive(node), "pass");
  EXPECT_EQ(through(node), "pass");
  target.reset();
  EXPECT_EQ(alive(node), "L['x'].weak: the referent is dead");
  EXPECT_EQ(through(node), "L['x'].weak(): expected a value, found none");
  EXPECT_FALSE(alive.passes(Node()));
}

TEST(Structs, IdentityDoesNotPassForASuccessorAtTheSameAddress) {
  Node memory;
  const auto adopt = [&] { return std::shared_ptr<Node>(&memory, [](Node*) {}); };
  Node holder = {.shared = adopt()};
  const auto check = guarding<Node>({{x.attr("shared"), same_object(holder.shared)}});
  EXPECT_EQ(holder.shared.use_count(), 1);
  EXPECT_EQ(check(holder), "pass");
  EXPECT_FALSE(check.passes(Node{.shared = std::make_shared<Node>()}));
  holder.shared = adopt();
  EXPECT_EQ(check(holder), "L['x'].shared: is another object");
}

TEST(Structs, AliasingLooksThroughPointers) {
  Node node = {.shared = std::make_shared<Node>()};
  const auto same = guarding<Node>({{x.attr("raw"), DuplicateInputs{x.attr("shared")}}});
  const auto distinct = guarding<Node>({{x.attr("raw"), NoAliasing{{x.attr("shared"), x}}}});
  const Node other;
  for (const Node* raw :
       std::initializer_list<const Node*>{node.shared.get(), &node, &other, nullptr}) {
    node.raw = raw;
    EXPECT_EQ(same.passes(node), raw == node.shared.get());
    EXPECT_EQ(distinct.passes(node), raw == &other);
  }
}

TEST(Structs, VectorsOfARecursiveType) {
  const Source last = x.attr("children").item(1).attr("children").item(-1);
  const auto check = guarding<Node>({{last.attr("id"), Equals{7}}});
  Node root;
  EXPECT_EQ(check(root), "L['x'].children[1]: no such item");
  root.children.resize(2);
  EXPECT_EQ(check(root), "L['x'].children[1].children[-1]: no such item");
  root.children[1].children.resize(3);
  root.children[1].children[2].id = 7;
  EXPECT_EQ(check(root), "pass");
  // What lies in spare capacity is not an item.
  root.children.pop_back();
  EXPECT_EQ(check(root), "L['x'].children[1]: no such item");
}

TEST(Structs, Sequences) {
  const auto check = guarding<Tables>({{x.attr("grid").item(1).item(-1), Equals{6}},
                                       {x.attr("grid"), LengthIs{2}},
                                       {x.attr("names"), Equals{Constant::List{"a", "b"}}},
                                       {x.attr("numbers"), Equals{Constant::List{7, 8, 9}}}});
  EXPECT_EQ(check(Tables()), "pass");
  EXPECT_EQ(check(Tables{.grid = {}}), "L['x'].grid[1][-1]: expected 6, found 0");
  EXPECT_EQ(check(Tables{.names = {"a", "c"}}), "L['x'].names[1]: expected 'b', found 'c'");
  EXPECT_EQ(check(Tables{.numbers = {7, 8}}), "L['x'].numbers: expected length 3, found 2");
  EXPECT_EQ(check(Tables{.numbers = {7, 8, 0}}), "L['x'].numbers[2]: expected 9, found 0");
}

TEST(Structs, ItemsKeyedByAField) {
  const Source pick = x.attr("pick");
  const auto in_vector = guarding<Tables>({{x.attr("numbers").item(pick), Equals{7}}});
  const auto in_array = guarding<Tables>({{x.attr("grid").item(0).item(pick), Equals{1}}});
  const auto by_int = guarding<Tables>({{x.attr("extras").item(pick), Equals{3}}});
  const auto by_name =
      guarding<Tables>({{x.attr("extras").item(x.attr("names").item(pick)), Equals{2}}});
  for (int i = -5; i < 5; ++i) {
    const Tables tables = {.pick = i};
    EXPECT_EQ(in_vector.passes(tables), i == 0 || i == -3);
    EXPECT_EQ(in_array.passes(tables), i == 0 || i == -3);
    EXPECT_EQ(by_int.passes(tables), i == 0);
    EXPECT_EQ(by_name.passes(tables), i == 1 || i == -1);
  }
}

TEST(Structs, TensorViewsInPlace) {
  Tables tables;
  const auto check = guarding<Tables>(
      {{x.attr("view"), same_tensor(tables.view, {0})}, ShapeExpr(x.attr("view").size(0)) < 4});
  EXPECT_EQ(check(tables), "pass");
  tables.view.sizes[0] = 4;
  EXPECT_EQ(check(tables), "expected L['x'].view.size()[0] < 4, found L['x'].view.size()[0] = 4");
  tables.view.sizes = {3, 4};
  EXPECT_EQ(check(tables), "L['x'].view: expected size[1] 3, found 4");
}

TEST(Structs, InheritedFieldsAndDynamicTypes) {
  const auto check = guarding<Shape>({{x, TypeIs{"Shape"}}, {x.attr("size"), Equals{3}}});
  Shape shape;
  EXPECT_EQ(check(shape), "pass");
  shape.size = 4;
  EXPECT_EQ(check(shape), "L['x'].size: expected 3, found 4");
  EXPECT_EQ(check(static_cast<const Shape&>(Circle())), "L['x']: is of a derived class");
}

TEST(Structs, CallbacksTakeTypedArgumentsAndMayThrow) {
  const auto below = [](const Node& node, int limit) {
    return node.id < 0 ? throw 1 : node.id < limit;
  };
  const auto check = guarding<Node>({{x.attr("raw"), callback("below", below, {x.attr("id")})}});
  for (const int id : {-1, 1, 2}) {
    const Node other = {id};
    EXPECT_EQ(check(Node{2, &other}), id == 1 ? "pass" : "L['x'].raw: the callback failed");
  }
  EXPECT_THAT(refusal<Node>({x, callback("below", below)}), HasSubstr("parameters (2), found 1"));
  EXPECT_THAT(refusal<Node>({x, callback("below", below, {x})}), HasSubstr("the C++ type int"));
}

TEST(Structs, RefusesWhatTheTypeRulesOut) {
  EXPECT_THAT(refusal<Node>({x.attr("di"), Equals{1}}), HasSubstr("has L['x'].di, found Node"));
  EXPECT_THAT(refusal<Node>({x.attr("id"), Equals{1.0}}), HasSubstr("can equal 1.0, found int"));
  EXPECT_THAT(refusal<Node>({x.attr("id"), TypeIs{"float"}}),
              HasSubstr("expected float, found int"));
  EXPECT_THAT(refusal<Node>({x, HasAttr{"id", false}}), HasSubstr("without the field id"));
  EXPECT_THAT(refusal<Node>({x, DuplicateInputs{x.attr("id")}}),
              HasSubstr("expected Node, found int"));
  EXPECT_THAT(refusal<Node>({x.attr("children").item("a"), IsNone{}}),
              HasSubstr("an integer index"));
  EXPECT_THAT(refusal<Scalars>({x.attr("f32"), Equals{0.1}}),
              HasSubstr("a 32-bit float, found 0.1"));
  EXPECT_THAT(refusal<Tables>({x.attr("names"), LengthIs{3}}), HasSubstr("found an array of 2"));
  EXPECT_THAT(refusal<Tables>({x.attr("names").item(2), Equals{""}}),
              HasSubstr("array of 2, found 2"));
  for (const Predicate& predicate : std::initializer_list<Predicate>{
           IsNone{}, IsAlive{}, LengthIs{}, HasKey{}, KeysAre{}, TensorMatch{}, same_object("a")})
    EXPECT_THAT(refusal<Node>({x, predicate}), HasSubstr(", found Node"));
}

TEST(Structs, ProbingRefusesAnAmbiguousLayout) {
  const int target = 0;
  const std::array<const void*, 3> words = {nullptr, &target, nullptr};
  const auto type = detail::kTypeInfo<decltype(words)>;
  EXPECT_EQ(detail::probe(type, &words, &target), sizeof(void*));
  EXPECT_THROW(detail::probe(type, &words, nullptr), Error);
  EXPECT_THROW(detail::probe(type, &words, &words), Error);
}

thread_local bool grad_enabled = true;

TEST(Roots, GlobalsAndStateAreReadOnEachCheck) {
  double scale = 2;
  NativeHost host;
  host.global("scale", &scale).state("grad", NativeHost::per_thread([] { return &grad_enabled; }));
  EXPECT_THROW(host.global("scale", &scale), Error);
  const Engines check(
      host, {{Source::global("scale"), Equals{2.0}}, {Source::state("grad"), StateIs{true}}});
  EXPECT_EQ(check(), "pass");
  std::jthread([&] {
    grad_enabled = false;
    EXPECT_EQ(check(), "state.grad: expected True, found False");
  }).join();
  scale = 3;
  EXPECT_EQ(check(), "G['scale']: expected 2.0, found 3.0");
}

TEST(Cache, CompilesOncePerSpecialisationAndServesManyThreads) {
  Cache<std::string(const Node&, const Value&)> cache("node", "x");
  const auto call = [&](const Node& node, const Value& value) {
    return *cache.lookup_or_compile(node, value, [&](TracingContext& trace) {
      trace.add_guard(Source::local("node").attr("id"), Equals{node.id});
      trace.add_guard(x.item("k"), same_type(value["k"]));
      return std::to_string(node.id) + std::string(to_string(value["k"].kind()));
    });
  };
  const Value number = Value::dict({{"k", 1}});
  const Value text = Value::dict({{"k", "a"}});
  EXPECT_FALSE(cache.lookup({1}, number));
  EXPECT_EQ(call({1}, number), "1int");
  EXPECT_EQ(cache.explain({1}, text).at(0).failure->message,
            "L['x']['k']: expected int, found str");
  EXPECT_EQ(call({1}, text), "1str");
  {
    std::array<std::jthread, 4> threads;
    for (auto& thread : threads)
      thread = std::jthread([&] {
        for (int i = 0; i < 1000; ++i)
          ASSERT_EQ(call({1}, i % 2 ? number : text), i % 2 ? "1int" : "1str");
      });
  }
  EXPECT_EQ(cache.stats().compiles, 2);
  EXPECT_THROW(Cache<int(int)>("n", NativeHost().argument<int>("m")), Error);
}

} // namespace
} // namespace guardjit::native
