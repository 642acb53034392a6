#include <guardjit/graph/verify/dialect.h>

#include <map>
#include <mutex>

namespace guardjit::graph {
namespace {

Dialect make_aten() {
  using enum AttributeType;
  Dialect aten = {.name = "ATEN",
                  .operator_kinds = {Operator::Kind::Schema, Operator::Kind::HigherOrder},
                  .attributes = {Graph, TreeSpec},
                  .nested_attributes = {Graph, TreeSpec, Parameter, Tensor}};
  const auto allow = [&](const std::string& prefix, std::initializer_list<const char*> names) {
    for (const char* name : names)
      aten.functions.insert(prefix + name);
  };
  allow("operator.", {"getitem", "add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "neg"});
  allow("operator.", {"abs", "eq", "ne", "lt", "le", "gt", "ge", "and_", "or_", "not_"});
  allow("operator.", {"lshift", "rshift"});
  allow("", {"math.ceil", "math.floor", "math.trunc", "builtins.round"});
  allow("torch.sym_", {"int", "float", "ite", "max", "min", "not", "sum"});
  allow("torch.", {"_sym_sqrt", "_C._set_grad_enabled", "autograd.grad_mode.set_grad_enabled",
                   "amp.autocast_mode._enter_autocast", "amp.autocast_mode._exit_autocast",
                   "export.custom_ops._call_custom_autograd_function_in_pre_dispatch",
                   "fx.experimental.symbolic_shapes.cast_symbool_to_symint_guardless"});
  allow("torch._functorch.predispatch.",
        {"_add_batch_dim", "_remove_batch_dim", "_vmap_increment_nesting",
         "_vmap_decrement_nesting", "lazy_load_decompositions", "_make_dual", "_unpack_dual",
         "_jvp_increment_nesting", "_jvp_decrement_nesting", "_unwrap_for_grad",
         "_enter_dual_level", "_exit_dual_level"});
  return aten;
}

struct Registry {
  static Registry& get() {
    static Registry registry;
    return registry;
  }

  std::mutex mutex;
  std::map<std::string, Dialect, std::less<>> dialects = {
      {"", Dialect::aten()}, {"ATEN", Dialect::aten()}, {"TRAINING", Dialect::training()}};
};

} // namespace

const Dialect& Dialect::aten() {
  static const Dialect aten = make_aten();
  return aten;
}

const Dialect& Dialect::training() {
  static const Dialect training = [] {
    Dialect dialect = aten();
    dialect.name = "TRAINING";
    dialect.allows_mutation = true;
    return dialect;
  }();
  return training;
}

Status register_dialect(const Dialect& dialect) {
  Registry& registry = Registry::get();
  const std::lock_guard lock(registry.mutex);
  if (!registry.dialects.try_emplace(dialect.name, dialect).second)
    return Error("there is already a dialect named '" + dialect.name + "'");
  return {};
}

const Dialect* find_dialect(std::string_view name) {
  Registry& registry = Registry::get();
  const std::lock_guard lock(registry.mutex);
  const auto found = registry.dialects.find(name);
  return found == registry.dialects.end() ? nullptr : &found->second;
}

} // namespace guardjit::graph
