// The C++ of docs/vms.md: a host for a machine with tagged pointers, hidden classes and a
// collector.
#include <guardjit/context/call_context.h>
#include <guardjit/dispatch/code_cache.h>
#include <guardjit/dispatch/watchpoint.h>

#include <gtest/gtest.h>

#include <unordered_set>

using namespace guardjit;

namespace vms_page {

/// An even word is twice an integer. An odd one is the address of an Object, plus one.
using Value = ir::Word;

struct Class {
  std::unordered_map<std::string, int> slot_of;
};
struct Object {
  const Class* hidden_class;
  Value slots[64];
  Watchpoint changed;
};

class ObjectWatch final : public SubscribingWatch {
public:
  static ir::Word observe_object(ir::Watch& watch, ir::Word object, ir::Word, ir::Word) {
    auto& self = static_cast<ObjectWatch&>(watch);
    self.subscribe(ir::from_word<const Object*>(object)->changed);
    self.objects_.insert(object);
    return object;
  }

  bool covers(ir::Word base, std::int32_t, std::size_t) override { return objects_.contains(base); }

private:
  std::unordered_set<ir::Word> objects_;
};

const Object* same_object(const Object* object) { return object; }

constexpr ir::HostFunction kWatched = [] {
  ir::HostFunction function = ir::host_function<same_object>("watched", ir::Effect::Reads);
  function.observe = ObjectWatch::observe_object;
  return function;
}();

ir::Operand untag_object(ir::Operand word, ir::Builder& out) {
  static constexpr ir::Aspect kNotObject{"it is not an object"};
  out.require(out.emit(ir::Op::And, word, out.literal(1)), &kNotObject);
  return out.emit(ir::Op::ToAddress, out.emit(ir::Op::And, word, out.literal(-2)));
}

/// What a source leads to: in the check, and in the call that is being compiled.
struct Place {
  ir::Operand word;
  Value now;
};

Place read(const Source& source, ir::Builder& out) {
  const CallContext& call = CallContext::get();
  if (!source.is_chained())
    return {out.emit(ir::Op::Distance, out.constant(0), out.root(0)), call.roots[0]};

  const Place base = read(source.base(), out);
  const auto* now = ir::from_word<const Object*>(base.now - 1);
  const std::string& name = *source.key().get_if<std::string>();
  if (base.now % 2 == 0 || !now->hidden_class->slot_of.contains(name))
    throw Error("there is no such field");
  const int slot = now->hidden_class->slot_of.at(name);

  out.blame(source.base());
  const ir::Operand object = out.call(kWatched, untag_object(base.word, out));
  out.expect(out.load(ir::Op::LoadI64, object, offsetof(Object, hidden_class)),
             call.references->load(ir::to_word(now->hidden_class), out));
  const auto offset = std::int64_t(offsetof(Object, slots) + slot * sizeof(Value));
  return {out.load(ir::Op::LoadI64, object, offset), now->slots[slot]};
}

class VmHost final : public Host {
public:
  void lower(const Guard& guard, const GuardsSet&, ir::Builder& out) const override {
    const ir::Operand word = read(guard.source(), out).word;
    out.blame(guard.source());
    const std::int64_t value = *std::get<Equals>(guard.predicate()).value.get_if<std::int64_t>();
    out.expect(word, out.constant(2 * value));
  }

  ir::Operand lower_number(const Source&, NumberType, const GuardsSet&,
                           ir::Builder&) const override {
    throw Error("this machine has no shape guards");
  }

  ir::WatchFactory watch_factory(const ir::Program&) const override {
    return [] { return std::make_shared<ObjectWatch>(); };
  }
};

class VmsPage : public testing::Test {
protected:
  VmsPage() {
    for (int slot = 0; slot < 64; ++slot)
      first.slot_of[std::to_string(slot)] = slot;
    for (int call = 0; call < 8; ++call)
      EXPECT_EQ(run(), 7);
  }

  int run() {
    const auto compile = [&](TracingContext& context) {
      for (const auto& [name, slot] : object.hidden_class->slot_of)
        context.add_guard(Source::local("self").attr(name), Equals{object.slots[slot] / 2});
      return 7;
    };

    const auto code = cache.lookup_or_compile(roots, compile).share();
    return code ? *code : 0;
  }

  Class first;
  Object object = {&first, {}, {}};
  std::array<Value, 1> roots = {ir::to_word(&object) + 1};
  CodeCache<int> cache{std::make_shared<VmHost>()};
};

TEST_F(VmsPage, ChecksTheTagAndTheClassThatItSaw) {
  EXPECT_FALSE(cache.lookup(std::array<Value, 1>{8}));
  const Class other = first;
  const Object alike = {&first, {}, {}}, unlike = {&other, {}, {}};
  EXPECT_TRUE(cache.lookup(std::array{ir::to_word(&alike) + 1}));
  EXPECT_FALSE(cache.lookup(std::array{ir::to_word(&unlike) + 1}));
}

TEST_F(VmsPage, WatchesAnObject) {
  ASSERT_EQ(cache.stats().fast_paths, 1U);
  object.changed.fire();
  object.slots[9] = 2;
  EXPECT_EQ(cache.stats().fast_paths, 0U);
  EXPECT_FALSE(cache.lookup(roots));
}

TEST_F(VmsPage, FollowsAMovedClass) {
  const Class moved = first;
  const auto forward = [&](Value) { return ir::to_word(object.hidden_class = &moved); };

  cache.update_references([&](ir::Word word, const auto& /*entry*/) { return forward(word); });

  EXPECT_TRUE(cache.lookup(roots));
  EXPECT_EQ(cache.stats().compiles, 1U);
}

} // namespace vms_page
