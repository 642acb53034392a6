#include "sample_guards.h"

#include <guardjit/detail/bytes.h>

#include <boost/crc.hpp>
#include <gmock/gmock.h>

#include <random>
#include <set>

namespace guardjit::testing {
namespace {

using ::testing::HasSubstr;

class Encoding : public ::testing::Test {
protected:
  void expect_round_trip(const std::vector<Guard>& guards) {
    const std::vector<Guard> found = objects.decode(objects.encode(guards).value()).value();
    ASSERT_EQ(found.size(), guards.size());
    for (std::size_t i = 0; i < guards.size(); ++i)
      ASSERT_TRUE(found[i] == guards[i]) << guards[i].text() << " became " << found[i].text();
  }

  std::string refusal(std::string_view bytes) {
    const auto decoded = objects.decode(bytes);
    return decoded ? "accepted" : decoded.error().what();
  }

  /// One guard, spelt as numbers.
  static std::string one_guard(std::initializer_list<std::vector<std::uint64_t>> parts) {
    std::string bytes = "\1\1";
    for (const auto& part : parts)
      for (const std::uint64_t number : part)
        detail::put_number(bytes, number);
    return bytes;
  }

  /// A new source that is the local x.
  const std::vector<std::uint64_t> local_x = {0, 0, 0, 4, 1, 'x'};
  NamedObjects objects;
};

TEST_F(Encoding, KeepsEveryPredicateSourceAndConstant) {
  const std::vector<Guard> guards = sample_guards(objects);
  std::set<std::size_t> predicates, constants;
  for (const Guard& guard : guards) {
    predicates.insert(guard.predicate().index());
    constants.insert(guard.source().key().variant().index());
    expect_round_trip({guard});
  }
  EXPECT_EQ(predicates.size(), std::variant_size_v<Predicate>);
  EXPECT_EQ(constants.size(), std::variant_size_v<Constant::Variant>);
  expect_round_trip(guards);
  expect_round_trip({});
}

TEST_F(Encoding, ChangesOnlyWithItsVersion) {
  const std::string bytes = objects.encode(sample_guards(objects)).value();
  boost::crc_32_type crc;
  crc.process_bytes(bytes.data(), bytes.size());
  EXPECT_EQ(bytes[0], 1);
  EXPECT_EQ(crc.checksum(), 539658651U)
      << "If old bytes would now be misread, raise kEncodingVersion.";
}

/// Builds guards out of each other's parts, so that they share sources and objects.
class RandomGuards {
public:
  RandomGuards(unsigned seed, NamedObjects& objects)
      : random_(seed), constants_(sample_constants(objects)) {}

  Guard guard() {
    const Source subject = source();
    const Source other = source().attr("other"), third = source().attr("third");
    const std::int64_t length = integer() & std::numeric_limits<std::int64_t>::max();
    const std::size_t rank = below(5);
    const Predicate predicates[] = {TypeIs{constant()},
                                    IdIs{constant()},
                                    IsNone{flip()},
                                    IsAlive{},
                                    LengthIs{length},
                                    Equals{constant()},
                                    StateIs{constant()},
                                    HasAttr{text(), flip()},
                                    HasKey{constant(), flip()},
                                    KeysAre{{constant(), constant()}},
                                    TensorMatch{std::int32_t(integer()), std::int32_t(integer()),
                                                random_(), dims(rank), dims(flip() ? rank : 0),
                                                constant()},
                                    ShapeGuard{expression(4), flip()},
                                    NoAliasing{{other, third}},
                                    StorageOverlap{{other}, {third}},
                                    HostCheck{text(), constant(), {source(), other}},
                                    DuplicateInputs{other}};
    static_assert(std::size(predicates) == std::variant_size_v<Predicate>);
    return {subject, predicates[below(std::size(predicates))]};
  }

private:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  bool flip() { return below(2); }
  std::int64_t integer() { return std::int64_t(random_()) >> below(64); }
  std::string text() { return std::string(below(3) * 70, char(random_())); }

  TensorMatch::Dims dims(std::size_t rank) {
    TensorMatch::Dims dims(rank);
    for (auto& dim : dims)
      if (flip())
        dim = integer();
    return dims;
  }

  Constant constant() {
    const Constant old = constants_[below(constants_.size())];
    const Constant choices[] = {old, integer(), std::bit_cast<double>(random_()), text(),
                                Constant::List{old, integer()}};
    return constants_.emplace_back(choices[below(std::size(choices))]);
  }

  Source source() {
    const Source base = sources_[below(sources_.size())];
    const auto access = Access(int(Access::Attr) + below(int(Access::Retag) - 1));
    const Source choices[] = {base, base.step(access, constant(), std::uint16_t(integer())),
                              base.item(sources_[below(3)]), base.retag(SourceKind::TempLocal)};
    return sources_.emplace_back(choices[below(std::size(choices))]);
  }

  ShapeExpr expression(int depth) {
    const std::size_t op = below(depth == 0 ? 2 : std::size(kShapeArities));
    if (ShapeOp(op) == ShapeOp::Literal)
      return flip() ? ShapeExpr(integer()) : ShapeExpr(double(integer()) / 3);
    if (ShapeOp(op) == ShapeOp::Read)
      return {source(), NumberType(below(3))};
    std::vector<ShapeExpr> operands;
    while (operands.size() < kShapeArities[op])
      operands.push_back(expression(depth - 1));
    return ShapeExpr::apply(ShapeOp(op), std::move(operands));
  }

  std::mt19937_64 random_;
  Constant::List constants_;
  std::vector<Source> sources_ = {Source::local("a"), Source::global("a"), Source::state("a")};
};

TEST_F(Encoding, KeepsRandomGuards) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    RandomGuards random(seed, objects);
    std::vector<Guard> guards;
    while (guards.size() < 25)
      guards.push_back(random.guard());
    expect_round_trip(guards);
  }
}

TEST_F(Encoding, AsksOnceForEachObjectAndNamesTheGuardThatHasNoBytes) {
  const Source x = Source::local("x");
  const Guard guards[] = {{x, IsAlive{}}, {x, IdIs{objects["f"]}}, {x, Equals{objects["f"]}}};
  int calls = 0;
  const std::string bytes =
      encode(guards, [&](const Constant&) { return std::to_string(++calls); }).value();
  EXPECT_TRUE(decode(bytes, [&](std::string_view name) { return ++calls, objects[name]; }));
  EXPECT_EQ(calls, 2);

  const auto refuse = [](auto&&) -> std::string { throw Error("it has no name"); };
  EXPECT_STREQ(encode(guards, refuse).error().what(),
               "the guard L['x'] is f cannot be saved: it has no name");
  EXPECT_STREQ(decode(bytes, refuse).error().what(), "it has no name");
  EXPECT_THAT(encode(guards).error().what(), HasSubstr("f is an object of the host's"));
  EXPECT_THAT(decode(bytes).error().what(), HasSubstr("an object of the host's"));
}

TEST_F(Encoding, RefusesEveryTruncationAndAnythingThatFollows) {
  const std::vector<Guard> guards = sample_guards(objects);
  for (const Guard& guard : guards) {
    const std::string bytes = objects.encode(std::vector{guards[0], guard}).value();
    for (std::size_t size = 0; size < bytes.size(); ++size)
      ASSERT_NE(refusal(bytes.substr(0, size)), "accepted") << guard.text() << ", " << size;
    ASSERT_THAT(refusal(bytes + '\0'), HasSubstr("something follows"));
  }
}

TEST_F(Encoding, RefusesGarbage) {
  for (unsigned round = 0; round < 500; ++round) {
    std::mt19937 random(round);
    std::string bytes = "\1\2";
    while (bytes.size() < 60)
      bytes += char(random() % (round % 2 ? 256 : 6));
    ASSERT_THAT(refusal(bytes), ::testing::Ne("accepted")) << round;
  }
}

TEST_F(Encoding, SaysWhatIsMalformed) {
  const std::uint64_t item = int(Access::Item), attr = int(Access::Attr);
  ASSERT_EQ(refusal(one_guard({local_x, {2, 2}})), "accepted");
  ASSERT_EQ(refusal(one_guard({{0, item, 0}, local_x, {0, 2, 1, 3}})), "accepted");
  const std::pair<std::string, const char*> cases[] = {
      {std::string("\2\0", 2), "of version 2, not 1"},
      {std::string(9, '\x81') + '\2', "a number is too long"},
      {"\1\xff\xff\xff\xff\x0f", "ends early at byte 6"},
      {one_guard({{1, 3}}), "out of range at byte 3"},
      {one_guard({local_x, {16}}), "out of range"},
      {one_guard({local_x, {2, 4}}), "out of range"},
      {one_guard({local_x, {10, 1ULL << 32, 0, 0, 0, 0, 0}}), "out of range"},
      {one_guard({local_x, {5, 6, 1}}), "out of range"},
      {one_guard({{0, 0, 0, 0, 3}}), "a root has no name"},
      {one_guard({{0, item, 1}, local_x, {0, 2, 1, 3}}), "contradicts itself"},
      {one_guard({{0, attr, 0}, local_x, {0, 2, 1, 3}}), "contradicts itself"},
      {one_guard({{0, item, 0}, local_x, {7, 2, 1, 3}}), "contradicts itself"},
      {one_guard({local_x, {11, 0, 0, 0}}), "a literal is not a number"},
      {one_guard({local_x, {4, 1}}), "a length cannot be negative"},
      {one_guard({local_x, {15, 1}}), "its sources must differ"},
  };
  for (const auto& [bytes, message] : cases)
    EXPECT_THAT(refusal(bytes), HasSubstr(message));
}

TEST_F(Encoding, KeepsTheDeepestGuardThereCanBe) {
  Constant key = 0;
  for (std::uint32_t i = 0; i < Constant::kMaxDepth; ++i)
    key = Constant::List{key};
  Source source = Source::local("x").item(key);
  while (source.depth() < Source::kMaxDepth)
    source = source.type();
  ShapeExpr expression = source;
  for (std::uint32_t i = 1; i < ShapeExpr::kMaxDepth; ++i)
    expression = -expression;
  expect_round_trip({expression});
}

TEST_F(Encoding, RefusesDeeperNesting) {
  const auto repeated = [](std::string_view part, std::size_t count) {
    std::string bytes;
    while (count-- > 0)
      bytes += part;
    return bytes;
  };
  const std::string list = "\5\1", negation = {char(ShapeOp::Neg)};
  const std::string step = {0, char(Access::TypeOf), 0};
  const std::string equals = one_guard({local_x, {5}}), shape = one_guard({local_x, {11}});
  EXPECT_THAT(refusal(equals + repeated(list, 513) + '\0'), HasSubstr("512 deep"));
  EXPECT_THAT(refusal(shape + repeated(negation, 1024) + std::string("\0\2\0", 3)),
              HasSubstr("nests 1025 deep"));
  EXPECT_THAT(refusal("\1\1" + repeated(step, 1025) + one_guard({local_x}).substr(2) +
                      repeated({"\0\0\0", 3}, 1025)),
              HasSubstr("more than 1024 steps"));
  for (const std::string& endless :
       {equals + repeated(list, 100'000), "\1\1" + repeated(step, 100'000),
        shape + repeated(negation, 100'000)})
    EXPECT_THAT(refusal(endless), HasSubstr("nests too deeply"));
}

} // namespace
} // namespace guardjit::testing
