// A hit through guardjit::jit, against a check by hand and a direct call. Both run one kernel,
// on only four elements, so that it hides little of the overhead.

#include "dispatch.h"

#include <guardjit/jit.h>
#include <guardjit/jit/engine.h>

namespace guardjit::bench {
namespace {

using namespace native;

constexpr double kScale = 0.5;

const float* floats(const Value& tensor) {
  return static_cast<const float*>(tensor.as_tensor().storage) + tensor.as_tensor().offset;
}

/// What a backend would make of the traced function, for 2 by 2 tensors.
[[gnu::noinline]] void kernel(const Value& out, const Value& a, const Value& b, const Value& c) {
  float* __restrict result = const_cast<float*>(floats(out));
  const float *x = floats(a), *y = floats(b), *z = floats(c);
  for (int i = 0; i < 4; ++i)
    result[i] = x[i] * y[i] + z[i] * float(kScale);
}

bool matches(const Value& tensor) {
  if (tensor.kind() != Kind::Tensor)
    return false;
  const TensorView& view = tensor.as_tensor();
  return view.dtype == DType::Float32 && view.device == 0 && view.flags == 0 && view.rank == 2 &&
         view.sizes[0] == 2 && view.sizes[1] == 2 && view.strides[0] == 2 && view.strides[1] == 1;
}

Value tensor() { return make_tensor(DType::Float32, {2, 2}, {1, 2, 3, 4}); }

struct Call {
  /// The facts that the trace guards.
  [[gnu::noinline]] bool by_hand() const {
    if (!matches(out) || !matches(a) || !matches(b) || !matches(c) ||
        settings.get_class() != type.get())
      return false;
    const Value *residual = settings.slot(0), *scale = settings.slot(1);
    if (!residual || residual->kind() != Kind::Bool || !residual->as_bool() || !scale ||
        scale->kind() != Kind::Float || scale->as_float() != kScale)
      return false;
    kernel(out, a, b, c);
    return true;
  }
  bool through_jit() const { return function(out, a, b, c, settings).kind() == Kind::None; }

  std::shared_ptr<const Class> type = Class::make("Settings", {"residual", "scale"});
  Value settings = Value::object(type, {{"residual", true}, {"scale", kScale}});
  Value out = tensor(), a = tensor(), b = tensor(), c = tensor();
  Function function = jit(
      [](auto out, auto a, auto b, auto c, auto settings) {
        assign(out, settings.attr("residual") ? a * b + c * settings.attr("scale") : a * b);
      },
      {.backend = [](trace::Program&) -> trace::Kernel {
        return [](trace::Args x, std::span<Var>) {
          kernel(x[0].as<Value>(), x[1].as<Value>(), x[2].as<Value>(), x[3].as<Value>());
        };
      }});
};

} // namespace

void add_jit_benchmarks() {
  const auto call = std::make_shared<const Call>();
  call->through_jit();
  const std::vector<double> cached = to_doubles(call->out);
  call->function.eager(call->out, call->a, call->b, call->c, call->settings);
  if (cached != to_doubles(call->out))
    throw Error("the kernel is not the traced function");
  orc::wait();
  add_check("jit/hit", [=] { return call->through_jit(); });
  add_check("jit/hand", [=] { return call->by_hand(); });
}

} // namespace guardjit::bench
