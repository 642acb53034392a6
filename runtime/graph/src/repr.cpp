#include "repr.h"

#include "names.h"

namespace guardjit::graph {
namespace {

void write_complex(Writer& out, std::complex<double> value) {
  const auto part = [](double number) {
    const std::string text = Constant(number).text();
    return text.ends_with(".0") ? text.substr(0, text.size() - 2) : text;
  };
  const std::string real = part(value.real()), imaginary = part(value.imag());
  if (real == "0")
    out << imaginary << 'j';
  else
    out << '(' << real << (imaginary[0] == '-' ? "" : "+") << imaginary << "j)";
}

void write_device(Writer& out, std::string_view device) {
  const std::size_t colon = device.find(':');
  const std::string_view index = colon == device.npos ? "" : device.substr(colon + 1);
  const bool numbered = is_digits(index);
  out << "device(type=" << string_repr(numbered ? device.substr(0, colon) : device);
  if (numbered)
    out << ", index=" << index;
  out << ')';
}

} // namespace

void write_leaf(Writer& out, const Argument& leaf) {
  using Kind = Argument::Kind;
  switch (leaf.kind()) {
  case Kind::None:
    out << "None";
    break;
  case Kind::Bool:
    out << (*leaf.get_if<bool>() ? "True" : "False");
    break;
  case Kind::Int:
    out << *leaf.get_if<std::int64_t>();
    break;
  case Kind::Float:
    out << Constant(*leaf.get_if<double>()).text();
    break;
  case Kind::Node:
    out << leaf.node()->name();
    break;
  case Kind::ScalarType:
    out << to_string(*leaf.get_if<ScalarType>());
    break;
  case Kind::Layout:
    out << to_string(*leaf.get_if<Layout>());
    break;
  case Kind::MemoryFormat:
    out << to_string(*leaf.get_if<MemoryFormat>());
    break;
  case Kind::Complex:
    write_complex(out, *leaf.complex());
    break;
  case Kind::Symbolic:
    out << leaf.symbolic()->expression;
    break;
  case Kind::Tensor:
    out << "torch.Tensor(size=";
    write_repr(out, Argument::list(leaf.tensor()->sizes));
    out << ", dtype=" << to_string(leaf.tensor()->dtype) << ')';
    break;
  case Kind::Object:
    out << leaf.object()->text();
    break;
  case Kind::String:
    out << string_repr(leaf.string());
    break;
  case Kind::Device:
    write_device(out, leaf.string());
    break;
  default:
    out << leaf.string();
  }
}

void write_repr(Writer& out, const Argument& argument) {
  if (!write_container(out, argument, [&](const Argument& item) { write_repr(out, item); }))
    write_leaf(out, argument);
}

void write_str(Writer& out, const Argument& argument) {
  if (argument.kind() == Argument::Kind::String || argument.kind() == Argument::Kind::Device)
    out << argument.string();
  else if (argument.kind() == Argument::Kind::Global)
    out << operator_str(argument.string());
  else
    write_repr(out, argument);
}

std::string Argument::text() const {
  Writer out;
  write_repr(out, *this);
  return out.take();
}

} // namespace guardjit::graph
