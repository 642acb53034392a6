// A guarded code cache for an engine that has its own structs and its own compiler.
#include <guardjit/native/cache.h>
#include <iostream>

// The engine, as it was.
struct Stage {
  double gain;
  bool muted;
};
struct Chain {
  std::string title;
  std::vector<Stage> stages;
};
using Kernel = std::function<double(double)>;

Kernel compile(const Chain& chain) {
  double gain = 1;
  for (const Stage& stage : chain.stages)
    gain *= stage.muted ? 0 : stage.gain;
  return [gain](double sample) { return sample * gain; };
}

// What guardjit needs: names for the fields, and a guard for each that the compiler reads.
using namespace guardjit;
void describe(native::Fields<Stage>& f) { f.add("gain", &Stage::gain).add("muted", &Stage::muted); }
void describe(native::Fields<Chain>& f) { f.add("stages", &Chain::stages); }

double play(const Chain& chain, double sample) {
  static native::Cache<Kernel(const Chain&)> cache("chain", {}, {.name = "play"});
  const auto kernel = cache.lookup_or_compile(chain, [&](TracingContext& trace) {
    std::cout << report::to_text(cache.explain_call(chain)) << '\n';
    const Source stages = Source::local("chain").attr("stages");
    trace.add_guard(stages, LengthIs{std::ssize(chain.stages)});
    for (std::size_t i = 0; i < chain.stages.size(); ++i) {
      trace.add_guard(stages.item(i).attr("muted"), Equals{chain.stages[i].muted});
      if (!chain.stages[i].muted)
        trace.add_guard(stages.item(i).attr("gain"), Equals{chain.stages[i].gain});
    }
    return compile(chain);
  });
  return kernel ? (*kernel)(sample) : compile(chain)(sample); // Empty past the recompile limit.
}

int main() {
  Chain chain = {"draft", {{2, false}, {2, false}, {2, false}}};
  std::cout << play(chain, 1) << '\n';
  chain.title = "final"; // Nothing read it, so this call hits.
  std::cout << play(chain, 1) << '\n';
  chain.stages[0].gain = chain.stages[2].gain = 0.5;
  std::cout << play(chain, 1) << '\n';
}
