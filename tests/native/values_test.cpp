// What the files in tests/check cannot say about Value: its members, lifetimes and the code
// emitted.

#include "engines.h"

#include <guardjit/ir/repeats.h>

#include <thread>

namespace guardjit::native {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

const auto linear = Class::make("Linear", {"weight", "bias"});

TEST(Value, ScalarsKeepTheirType) {
  EXPECT_EQ(Value().kind(), Kind::None);
  EXPECT_TRUE(Value(true).as_bool());
  EXPECT_EQ(Value(std::int8_t(-3)).as_int(), -3);
  EXPECT_EQ(Value(0.5).as_float(), 0.5);
  EXPECT_EQ(Value("a").as_string(), "a");
  EXPECT_THAT([] { Value(true).as_int(); }, ThrowsMessage<Error>("expected int, found bool"));
  EXPECT_THAT([] { Value(1).items(); }, ThrowsMessage<Error>("expected list or dict, found int"));
}

TEST(Value, CopiesAreTheSameObject) {
  const Value list = Value::list({1, "a"});
  Value(list).append(Value::list());
  list[-1].append(2.5);
  EXPECT_EQ(list.to_constant().text(), "[1, 'a', [2.5]]");
  EXPECT_EQ(Value(list).id(), list.id());
  EXPECT_NE(Value::from_constant(list.to_constant()).id(), list.id());
  EXPECT_THROW(list[3], Error);
}

TEST(Value, DictKeepsOrderThroughGrowthAndErasure) {
  Value dict = Value::dict();
  for (int i = 0; i < 100; ++i)
    dict.set(std::to_string(i), i);
  for (int i = 0; i < 100; i += 2)
    dict.erase(std::to_string(i));
  dict.set("0", 100);
  dict.set("1", -1);
  ASSERT_EQ(dict.size(), 51);
  EXPECT_EQ(dict.keys().front().as_string(), "1");
  EXPECT_EQ(dict.keys().back().as_string(), "0");
  for (std::size_t i = 0; i < dict.size(); ++i)
    EXPECT_EQ(dict.find(dict.keys()[i]), &dict.items()[i]);
  EXPECT_EQ(dict.find("2"), nullptr);
}

TEST(Value, DictKeysAreExactInType) {
  Value dict = Value::dict({{1, "int"}, {1.0, "float"}, {true, "bool"}});
  EXPECT_EQ(dict.size(), 3);
  EXPECT_EQ(dict[1.0].as_string(), "float");
  EXPECT_THROW(dict.set(Value::list(), 0), Error);
}

TEST(Value, ObjectsHaveOnlyTheirClassAttributes) {
  Value object = Value::object(linear, {{"weight", 1}});
  EXPECT_EQ(object.attr("weight").as_int(), 1);
  EXPECT_EQ(object.find_attr("bias"), nullptr);
  object.erase_attr("weight");
  EXPECT_THROW(object.attr("weight"), Error);
  EXPECT_THROW(object.set_attr("scale", 1), Error);
  EXPECT_THROW(Class::make("int", {}), Error);
  EXPECT_THROW(Class::make("Twice", {"a", "a"}), Error);
}

TEST(Value, WeakReferenceRacesWithTheLastOwner) {
  for (int round = 0; round < 100; ++round) {
    Value owner = Value::list({7});
    const Value weak = Value::weak(owner);
    ASSERT_EQ(weak.referent().id(), owner.id());
    const std::jthread dropper([last = std::move(owner)]() mutable { last = Value(); });
    for (Value seen; (seen = weak.referent()).kind() != Kind::None; seen = Value())
      ASSERT_EQ(seen[0].as_int(), 7);
  }
}

TEST(Value, ALongChainIsFreedWithoutOverflowingTheStack) {
  Value chain = Value::list();
  const Value end = Value::weak(chain);
  for (int i = 0; i < 200'000; ++i)
    chain = Value::list({chain, "beside it"});
  EXPECT_THAT([&] { chain.to_constant(); }, ThrowsMessage<Error>(HasSubstr("at most 512 deep")));
  chain = Value();
  EXPECT_EQ(end.referent().kind(), Kind::None);
}

TEST(TensorView, ContiguousIsRowMajor) {
  const auto view = TensorView::contiguous(DType::Int8, {2, 0, 4});
  EXPECT_THAT(view.strides, testing::ElementsAre(4, 4, 1, 0, 0, 0, 0, 0));
  EXPECT_THROW(TensorView::contiguous(DType::Int8, std::vector<std::int64_t>(9)), Error);
  EXPECT_THROW(TensorView::contiguous(DType::Int8, {-1}), Error);
  EXPECT_THROW(TensorView::contiguous(DType::Int8, {2, INT64_MAX, 2}), Error);
}

TEST(TensorView, OverlapGoesByAddress) {
  float memory[8] = {};
  const auto at = [&](int start) {
    return TensorView::contiguous(DType::Float32, {4}, memory + start);
  };
  EXPECT_TRUE(at(0).may_overlap(at(3)));
  EXPECT_FALSE(at(0).may_overlap(at(4)));
  TensorView vast = at(4);
  vast.rank = TensorView::kMaxRank;
  vast.sizes.fill(INT64_MAX);
  vast.strides.fill(INT64_MIN);
  EXPECT_TRUE(vast.may_overlap(at(0)));
}

TEST(ValueGuards, IdentityNeitherKeepsAliveNorTrustsAnAddress) {
  Value first = Value::list();
  const auto check = guarding<Value>({{x, same_object(first)}});
  EXPECT_EQ(check(first), "pass");
  {
    const Value weak = Value::weak(first);
    first = Value();
    EXPECT_EQ(weak.referent().kind(), Kind::None);
  }
  // The allocator hands the freed cell to the first of these, unless a sanitizer holds it back.
  std::vector<Value> successors(20);
  for (Value& successor : successors)
    EXPECT_EQ(check(successor = Value::list()), "L['x']: is another object");
}

TEST(ValueGuards, AClassIsExactAndANameIsNot) {
  const Value object = Value::object(linear);
  const Value namesake = Value::object(Class::make("Linear", {"bias"}));
  const auto exact = guarding<Value>({{x, same_type(object)}});
  EXPECT_TRUE(exact.passes(object));
  EXPECT_FALSE(exact.passes(namesake));
  const auto by_name = guarding<Value>({{x, TypeIs{"Linear"}}});
  EXPECT_EQ(by_name(namesake), "pass");
  EXPECT_EQ(by_name(Value(1)), "L['x']: expected Linear, found int");
}

TEST(ValueGuards, SameTensorLeavesDynamicSizesFree) {
  const auto tensor = [](int rows, int columns) {
    return TensorView::contiguous(DType::Float32, {rows, columns});
  };
  const auto check = guarding<Value>({{x, same_tensor(tensor(2, 3), {1})}});
  EXPECT_EQ(check(Value(tensor(2, 5))), "pass");
  EXPECT_EQ(check(Value(tensor(3, 3))), "L['x']: expected size[0] 2, found 3");
  EXPECT_THROW(same_tensor(tensor(2, 3), {2}), Error);
}

GuardsSet layer_guards(int count, int width) {
  GuardsSet guards = {{x, TypeIs{"list"}}, {x, LengthIs{count}}};
  for (int i = 0; i < count; ++i) {
    guards.add(x.item(i), TypeIs{linear});
    guards.add(x.item(i).attr("bias"), Equals{width + i});
    guards.add(x.item(i).attr("weight"), same_tensor(TensorView::contiguous(DType::Int8, {width})));
  }
  return guards;
}

TEST(ValueGuards, KnownTypesNeedNoCallsAndRollIntoOneLoop) {
  const auto check = guarding<Value>(layer_guards(20, 8));
  EXPECT_EQ(count_calls(check), 0);
  const auto repeats = ir::find_repeats(check.program().code);
  ASSERT_EQ(repeats.size(), 1);
  EXPECT_GE(repeats[0].count, 19);
}

TEST(ValueGuards, ExpectedValuesAndIndicesLeaveNoMarkInTheCode) {
  const auto code = [](const GuardsSet& guards) { return guarding<Value>(guards).program().code; };
  EXPECT_TRUE(code(layer_guards(3, 8)) == code(layer_guards(3, 1000)));
  EXPECT_TRUE(code({{x, TypeIs{"list"}}, {x.item(1), Equals{"a"}}}) ==
              code({{x, TypeIs{"list"}}, {x.item(7), Equals{"bc"}}}));
}

TEST(ValueGuards, AKeyIsSearchedForOnce) {
  const Source item = x.item("a");
  const auto check = guarding<Value>({{x, HasKey{"a"}}, {item, TypeIs{"int"}}, {item, Equals{1}}});
  EXPECT_EQ(count_calls(check), 1);
}

TEST(ValueGuards, RetaggedSourcesReadTheSameValue) {
  const Source module = x.retag(SourceKind::LocalUnspecializedModule);
  const auto check = guarding<Value>({{module.item(0), Equals{1}}});
  EXPECT_TRUE(check.passes(Value::list({1})));
  EXPECT_FALSE(check.passes(Value::list({2})));
}

TEST(ValueGuards, RefusesWhatMakesNoSense) {
  EXPECT_THAT(refusal<Value>({Source::local("y"), IsNone{}}),
              HasSubstr("expected a declared argument, global or state, found L['y']"));
  EXPECT_THAT(refusal<Value>({x.step(Access::Apply, "len"), Equals{1}}),
              HasSubstr("expected a type that has len(L['x'])"));
  EXPECT_THAT(refusal<Value>({x, TypeIs{3}}), HasSubstr("expected a Class or a type's name"));
  EXPECT_THAT(refusal<Value>({x, IdIs{3}}), HasSubstr("expected a type that can be 3"));
  EXPECT_THAT(refusal<Value>({x, HasKey{Constant::List()}}), HasSubstr("as a key, found []"));
  EXPECT_THAT(refusal<Value>({x, TensorMatch{.sizes = TensorMatch::Dims(9)}}),
              HasSubstr("at most 8 dimensions"));
  EXPECT_THAT(refusal<Value>({x, TensorMatch{.extra = 1}}), HasSubstr("no extra"));
  EXPECT_THAT(refusal<Value>({x, HostCheck{"odd"}}), HasSubstr("made by native::callback"));
}

} // namespace
} // namespace guardjit::native
