#include <guardjit/native/cache.h>
#include <iostream>
using namespace guardjit;

struct Config {
  int layers;
};
void describe(native::Fields<Config>& fields) { fields.add("layers", &Config::layers); }

int main() {
  native::Cache<std::string(const Config&)> cache("config");
  for (const Config config : {Config{2}, Config{2}, Config{3}})
    std::cout << *cache.lookup_or_compile(config, [&](TracingContext& trace) {
      trace.add_guard(Source::local("config").attr("layers"), Equals{config.layers});
      return "kernel " + std::to_string(cache.stats().compiles) + "\n";
    });
}
