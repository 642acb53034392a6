#include <guardjit/trace/model.h>

#include <guardjit/result.h>

namespace guardjit::trace {
namespace {

[[noreturn]] void lacks(const char* member) {
  throw Error(std::string("this host's trace::Model must override ") + member);
}

} // namespace

Constant Model::constant(const Var&) const { lacks("constant"); }
const void* Model::identity(const Var&) const { lacks("identity"); }
Constant Model::id(const Var&) const { lacks("id"); }
std::string Model::text(const Var& value) const { return std::string(to_string(kind(value))); }
Var Model::find(const Var&, const Constant&) const { lacks("find"); }
std::int64_t Model::length(const Var&) const { lacks("length"); }
Constant::List Model::keys(const Var&) const { lacks("keys"); }
void Model::edit(const Var&, Edit, const Constant&, const Var&) const { lacks("edit"); }
Var Model::make(Kind, const Constant&) const { lacks("make"); }
Var Model::member(const Constant&, const std::string&, const Constant&) const {
  return Var::null();
}
Var Model::weak(const Var&) const { lacks("weak"); }
Var Model::referent(const Var&) const { lacks("referent"); }
TensorMatch Model::tensor(const Var&) const { lacks("tensor"); }
std::int64_t Model::size(const Var& value, std::size_t dim) const {
  return *tensor(value).sizes[dim];
}
std::string Model::dtype_name(std::int32_t) const { return "float32"; }

} // namespace guardjit::trace
