// A traced function may use a Value directly, and not through a Var. These tell the trace of it.

#include <guardjit/native/var.h>
#include <guardjit/trace/direct.h>

namespace guardjit::native {

namespace direct = trace::direct;

void Value::trace_size() const {
  if (kind() == Kind::List || kind() == Kind::Dict)
    direct::read_length(*this);
}

void Value::trace_keys() const {
  if (kind() == Kind::Dict)
    direct::read_keys(*this);
}

void Value::trace_items() const {
  if (kind() == Kind::Dict) {
    for (const Value& key : keys())
      trace_item(key);
  } else if (kind() == Kind::List) {
    for (std::size_t i = 0, count = size(); i < count; ++i)
      trace_item(i);
  }
}

/// A key of any other kind finds nothing, whatever the container holds.
void Value::trace_item(const Value& key) const {
  if ((kind() == Kind::Dict && key.kind() <= Kind::Str) ||
      (kind() == Kind::List && key.kind() == Kind::Int))
    direct::read(*this, key.to_constant());
}

void Value::trace_slot(std::size_t index) const {
  if (const Class* type = get_class())
    direct::read(*this, type->attributes().at(index));
}

void Value::trace_referent() const { direct::read_referent(*this); }

/// The view gives access to the tensor's data, which no guard can check.
void Value::trace_tensor() const {
  if (kind() == Kind::Tensor)
    direct::refuse("looks into the tensor", *this);
}

void Value::trace_write() const {
  if (kind() == Kind::List || kind() == Kind::Dict || kind() == Kind::Object)
    direct::refuse("writes to", *this);
}

} // namespace guardjit::native
