#include <guardjit/jit.h>

namespace guardjit::native {
namespace {

std::shared_ptr<const Host> make_host(const trace::Options& options) {
  auto host = std::make_shared<NativeHost>();
  for (const std::string& name : options.arguments)
    host->argument<Value>(name);
  for (const auto& [name, value] : options.globals)
    host->global(name, &value.as<Value>());
  return host;
}

} // namespace

Function::Function(trace::Body body, trace::Options options)
    : trace::Function(std::move(body), kValueModel, make_host, std::move(options)) {}

} // namespace guardjit::native
