// How a Var holds its value.

#include "recorder.h"

namespace guardjit::trace {
namespace {

using Shared = std::shared_ptr<const Constant>;
static_assert(sizeof(Shared) <= 2 * sizeof(std::uint64_t));

const Constant& shared_constant(const void* words) { return **static_cast<const Shared*>(words); }

[[noreturn]] void refuse_tracked(const Var& value) {
  Recorder& trace = *recorder_for(value);
  trace.fail("the function asks for the host's own value behind " +
             trace.describe(trace.id(value)) + "; keep it in a Var");
}

} // namespace

std::string_view to_string(Kind kind) {
  constexpr std::string_view kNames[] = {"null",   "none",     "bool",  "int",  "float",
                                         "str",    "constant", "list",  "dict", "object",
                                         "tensor", "weakref",  "opaque"};
  return kNames[std::size_t(kind)];
}

Error outlived() {
  return Error("a tracked value was used outside the trace that made it; a traced function must "
               "not keep a Var in a C++ variable that outlives the call");
}

Var::Var(Constant constant) {
  const Overloaded convert = {
      [](Constant::None) {},
      [&](const Constant::List&) {
        throw Error("expected a constant that is no list, found " + constant.text());
      },
      [&]<class T>(const T& value) {
        if constexpr (std::is_arithmetic_v<T>) {
          *this = value;
        } else {
          new (bytes_) Shared(std::make_shared<const Constant>(std::move(constant)));
          tag_ = Tag::Shared;
          owns_ = true;
        }
      },
  };
  std::visit(convert, constant.variant());
}

Var::Var(const Model& model, const void* value) : Var(model.borrow(value)) { own(); }

void Var::acquire() {
  const Var from = borrow();
  if (tag_ == Tag::Shared) {
    new (bytes_) Shared(*static_cast<const Shared*>(from.address()));
  } else {
    model_->copy(bytes_, from.address());
    tag_ = Tag::Host;
  }
  owns_ = true;
}

void Var::release() noexcept {
  if (tag_ == Tag::Shared)
    std::destroy_at(reinterpret_cast<Shared*>(bytes_));
  else
    model_->destroy(bytes_);
}

Var Var::boxed(const Model& model) const {
  if (model_ == &model)
    return *this;
  if (tag_ == Tag::Tracked)
    refuse_tracked(*this);
  if (is_null() || has_identity(VarAccess::kind(*this)))
    raise("TypeError", "this host cannot hold " + with_article(VarAccess::kind(*this)));
  Var result(Tag::Host, 0, 0, &model);
  if (tag_ == Tag::Shared)
    model.construct(result.bytes_, shared_constant(bytes_));
  else
    model.construct(result.bytes_, VarAccess::constant(*this));
  result.owns_ = true;
  return result;
}

void Var::not_a_host_value() const {
  if (tag_ == Tag::Tracked)
    refuse_tracked(*this);
  throw Error("expected a value of this host, found " +
              std::string(to_string(VarAccess::kind(*this))));
}

Kind VarAccess::kind(const Var& var) {
  if (var.tag_ == Var::Tag::Shared)
    return shared_constant(var.bytes_).get_if<std::string>() ? Kind::Str : Kind::Static;
  return var.model_ ? var.model_->kind(var) : Kind(var.tag_);
}

Constant VarAccess::constant(const Var& var) {
  switch (var.tag_) {
  case Var::Tag::Bool:
    return var.word(0) != 0;
  case Var::Tag::Int:
    return std::int64_t(var.word(0));
  case Var::Tag::Float:
    return std::bit_cast<double>(var.word(0));
  case Var::Tag::Shared:
    return shared_constant(var.bytes_);
  default:
    return var.model_ ? var.model_->constant(var) : Constant();
  }
}

} // namespace guardjit::trace
