#include "net.h"

#include <guardjit/jit.h>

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
[[gnu::noinline]] void* operator new(std::size_t size, std::align_val_t alignment) {
  const auto unit = std::size_t(alignment);
  return ++allocations, std::aligned_alloc(unit, (size + unit - 1) / unit * unit);
}
void* operator new(std::size_t size, std::align_val_t alignment, const std::nothrow_t&) noexcept {
  return operator new(size, alignment);
}
[[gnu::noinline]] void operator delete(void* memory, std::align_val_t) noexcept {
  std::free(memory);
}
[[gnu::noinline]] void operator delete(void* memory, std::size_t, std::align_val_t) noexcept {
  std::free(memory);
}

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

// With the default backend, a new tensor as the result, dynamic sizes and numbers, and a write.
TEST(JitHits, AllocateNothing) {
  orc::set_enabled(false);
  const auto f = jit([](auto a, auto b, auto c, auto d, auto settings) {
    settings.set_attr("a_counter_with_a_long_name",
                      settings.attr("a_counter_with_a_long_name") + 1);
    const Var hidden = relu(matmul(a, transpose(b)) + slice(c, 1, 0, 1)) * settings.attr("scale");
    return settings.attr("mode") == "train" ? hidden : sum(hidden, 0) / a.size(0) + amax(d);
  });
  const Value settings =
      Value::object(Class::make("Settings", {"mode", "scale", "a_counter_with_a_long_name"}),
                    {{"mode", "evaluate"}, {"scale", 0.5}, {"a_counter_with_a_long_name", 0}});
  for (const std::int64_t rows : {2, 3, 40}) {
    const Value x = full(DType::Float32, 1, {rows, 8}).to<Value>();
    const Value y = clone(x).to<Value>();
    f(x, y, x, y, settings);

    const std::size_t before = allocations;
    const Value result = f(x, y, x, y, settings);
    EXPECT_EQ(allocations == before, rows != 2) << "only the counter's first change recompiles";
    EXPECT_EQ(to_doubles(result), std::vector<double>(rows, 5.5));
  }
  EXPECT_EQ(f.stats().compiles, 3);
}

} // namespace
} // namespace guardjit::native
