// Each line that ends in "refused:" must give exactly one error, which has the words that follow.
// All other lines must compile. misuse.cmake checks that.

#include <guardjit/jit.h>

using guardjit::jit;
using namespace guardjit::native;

double scale(double x);
Var twice(const Var& x);
struct Layer {
  Var forward(const Var& x) const;
};

void parameters() {
  jit([](double x) { return x; });                // refused: must take each parameter
  jit([](Var& x) { return x; });                  // refused: must take each parameter
  jit([](Var&& x) { return x; });                 // refused: must take each parameter
  jit([](const Value& x) { return x; });          // refused: must take each parameter
  jit([](auto x, bool) { return x; });            // refused: must take each parameter
  jit([n = 0](int) mutable { return ++n; });      // refused: must take each parameter
  jit([](guardjit::trace::Args&) {});             // refused: must take each parameter
  jit(scale);                                     // refused: must take each parameter
  jit(&Layer::forward);                           // refused: must take each parameter
  jit(42);                                        // refused: must take each parameter
  guardjit::trace::function("f", [](float) {});   // refused: must take each parameter
  jit([p = std::make_unique<int>()](auto) {});    // refused: must be copyable
  jit([](auto x) { return std::pair(x, x); });    // refused: must return a Var
  jit([] { return nullptr; });                    // refused: must return a Var
  jit([](const Var& x) { return x.items(); });    // refused: must return a Var
  jit([](guardjit::trace::Args x) { return x; }); // refused: must return a Var

  jit(twice);
  jit(std::function<Var(Var)>(twice));
  jit([n = 0](Var, const Var&, auto&&) mutable { return ++n; });
  jit([](guardjit::trace::Args) { return "text"; });
}

void arguments(const Function& f, const Value& value, const Var& var, const TensorView& view) {
  f(std::vector<double>());        // refused: an argument of a jitted function
  f(value, nullptr);               // refused: an argument of a jitted function
  f(var, &value);                  // refused: an argument of a jitted function
  f(Layer(), var);                 // refused: an argument of a jitted function
  f.eager(&var);                   // refused: an argument of a jitted function
  f.explain(std::optional(1));     // refused: an argument of a jitted function
  f.explain_call(std::pair(1, 2)); // refused: an argument of a jitted function

  const Value plain = f(value, view, 1, 0.5F, true, "text", std::string());
  const Var first = f(var, view), later = f(view, value, var), both = f(var, var);
  f.eager(value, view, var);
}
