#include "step.h"

#include "numbers.h"

namespace guardjit::trace {
namespace {

class BoundMethod final : public Static {
public:
  BoundMethod(Var self, Var method) : self_(std::move(self)), method_(std::move(method)) {}

  Var call(Args arguments) const override {
    std::vector<Var> all = {self_};
    all.insert(all.end(), arguments.begin(), arguments.end());
    return method_.invoke(all);
  }
  std::string text() const override { return "<bound " + method_.constant().text() + ">"; }

private:
  Var self_;
  Var method_;
};

const Model& model_of_owner(const Var& owner) {
  if (!owner.model())
    throw Error("expected a host's value, found " + std::string(to_string(owner.kind())));
  return *owner.model();
}

} // namespace

Var Load::operator()(Args x) const {
  const Model& model = model_of_owner(x[0]);
  if (access == Access::Size)
    return model.size(x[0], std::size_t(*key.get_if<std::int64_t>()));
  return access == Access::Call ? model.referent(x[0]) : model.find(x[0], key);
}

Var Arithmetic::operator()(Args x) const { return compute(op, x.front(), x.back()).value; }

Var Make::operator()(Args x) const {
  if (kind == Kind::Static)
    return std::make_shared<BoundMethod>(x[0], x[1]);
  return kind == Kind::Weak ? model_of_owner(x[0]).weak(x[0]) : model->make(kind, type);
}

Var Write::operator()(Args x) const {
  model_of_owner(x[0]).edit(x[0], edit, key, x.back());
  return {};
}

} // namespace guardjit::trace
