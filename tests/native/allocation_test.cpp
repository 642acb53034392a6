#include "net.h"

#include <gtest/gtest.h>

#include <cstdlib>

namespace {
std::size_t allocations = 0;
} // namespace

[[gnu::noinline]] void* operator new(std::size_t size) { return ++allocations, std::malloc(size); }
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
// The standard library pairs this form with the deletes above.
void* operator new(std::size_t size, const std::nothrow_t&) noexcept { return operator new(size); }

namespace guardjit::native {
namespace {

// Native code calls the same host functions as the interpreter, and nothing else.
TEST(HostFunctions, AllocateNothing) {
  const std::string name(40, 'n');
  const Value tensor = TensorView::contiguous(DType::Int8, {2});
  const Value object = Value::object(Class::make(name, {name}), {{name, name}});
  const Value dict = Value::dict({{name, object}, {1, Value::weak(tensor)}, {2, tensor}});
  const auto shared = std::make_shared<std::string>(name);
  const std::weak_ptr<std::string> weak = shared;

  const Source d = Source::local("dict");
  const Source text = Source::local("weak").referent();
  const GuardsSet guards = {
      {d.item(name), TypeIs{name}},
      {d.item(text).attr(name), Equals{name}},
      {d.item(Source::local("index")), IsAlive{}},
      StorageOverlap{{d.item(1).referent(), d.item(2)}, {}},
      {text, LengthIs{40}},
      {text, same_object(shared)},
      {d, callback("sized", [](const Value& value) { return value.size() == 3; })}};
  NativeHost host;
  host.argument<Value>("dict").argument<std::weak_ptr<std::string>>("weak").argument<int>("index");
  const ir::Program program = build_program(guards, host).value();
  const ir::Interpreter interpreter(program);

  const int index = 1;
  const std::size_t before = allocations;
  const ir::Verdict verdict = interpreter.run(roots_of(dict, weak, index).data());
  EXPECT_EQ(allocations, before);
  EXPECT_GT(before, 0);
  EXPECT_TRUE(verdict);
}

TEST(FastPaths, AllocateNothing) {
  // The compile thread would be counted too.
  orc::set_enabled(false);
  Net net;
  Cache<int(const Net&)> cache("net");
  for (int call = 0; call < 8; ++call)
    add_entry(cache, net_guards(), 0, net);
  ASSERT_EQ(cache.stats().fast_paths, 1U);

  const std::size_t before = allocations;
  EXPECT_TRUE(cache.lookup(net));
  net.inner.value.changed.fire();
  EXPECT_EQ(allocations, before);
}

} // namespace
} // namespace guardjit::native
