// Arguments, tensors' metadata and names.

#include "schema.h"

#include <guardjit/detail/scan.h>

#include <fmt/format.h>

#include <algorithm>

namespace guardjit::tools {
namespace {

using graph::Argument;
using graph::Arguments;

template <class Enum>
Enum read_enum(Json json, std::initializer_list<std::pair<int, Enum>> members, const char* what) {
  for (const auto& [number, member] : members)
    if (number == json.integer())
      return member;
  json.fail(fmt::format("{} is not a known {}", json.integer(), what));
}

graph::ScalarType read_scalar_type(Json json) {
  using enum graph::ScalarType;
  return read_enum<graph::ScalarType>(json, {{1, UInt8},           {2, Int8},
                                             {3, Int16},           {4, Int32},
                                             {5, Int64},           {6, Float16},
                                             {7, Float32},         {8, Float64},
                                             {9, Complex32},       {10, Complex64},
                                             {11, Complex128},     {12, Bool},
                                             {13, BFloat16},       {28, UInt16},
                                             {29, Float8E4M3FN},   {30, Float8E5M2},
                                             {31, Float8E4M3FNUZ}, {32, Float8E5M2FNUZ},
                                             {33, Float8E8M0FNU},  {34, UInt32},
                                             {35, UInt64}},
                                      "dtype");
}

graph::Layout read_layout(Json json) {
  using enum graph::Layout;
  return read_enum<graph::Layout>(json,
                                  {{1, SparseCoo},
                                   {2, SparseCsr},
                                   {3, SparseCsc},
                                   {4, SparseBsr},
                                   {5, SparseBsc},
                                   {6, Mkldnn},
                                   {7, Strided}},
                                  "layout");
}

graph::MemoryFormat read_memory_format(Json json) {
  using enum graph::MemoryFormat;
  return read_enum<graph::MemoryFormat>(
      json, {{1, Contiguous}, {2, ChannelsLast}, {3, ChannelsLast3d}, {4, Preserve}},
      "memory format");
}

std::string read_device(Json json) {
  const std::string_view type = read_name(json["type"]);
  const auto index = json.find("index");
  return index ? fmt::format("{}:{}", type, index->integer()) : std::string(type);
}

Argument read_int(Json json) {
  const auto digits = json.large_integer();
  return digits ? Argument::verbatim(std::string(*digits)) : json.integer();
}
Argument read_float(Json json) { return json.number(); }
Argument read_bool(Json json) { return json.boolean(); }
Argument read_string(Json json) { return std::string(json.string()); }

template <class Read>
Arguments read_each(Json json, Read read) {
  Arguments items;
  for (const Json item : json.items())
    items.push_back(read(item));
  return items;
}

template <class Read>
Argument read_list(Json json, Read read) {
  return Argument::list(read_each(json, read));
}

std::optional<Argument> read_number(Json choice) {
  if (choice.key() == "as_int")
    return read_int(choice);
  if (choice.key() == "as_float")
    return read_float(choice);
  if (choice.key() == "as_bool")
    return read_bool(choice);
  return std::nullopt;
}

/// The members of the Argument union that refer to nothing.
Argument read_literal(Json choice) {
  const std::string_view tag = choice.key();
  if (auto number = read_number(choice))
    return *number;
  if (tag == "as_none")
    return {};
  if (tag == "as_string")
    return read_string(choice);
  if (tag == "as_complex")
    return std::complex(choice["real"].number(), choice["imag"].number());
  if (tag == "as_scalar_type")
    return read_scalar_type(choice);
  if (tag == "as_layout")
    return read_layout(choice);
  if (tag == "as_memory_format")
    return read_memory_format(choice);
  if (tag == "as_device")
    return Argument::device(read_device(choice));
  if (tag == "as_operator")
    return Argument::global(std::string(read_target(choice)));
  if (tag == "as_ints")
    return read_list(choice, read_int);
  if (tag == "as_floats")
    return read_list(choice, read_float);
  if (tag == "as_bools")
    return read_list(choice, read_bool);
  if (tag == "as_strings")
    return read_list(choice, read_string);
  if (tag == "as_int_lists")
    return read_list(choice, [](Json row) { return Argument::tuple(read_each(row, read_int)); });
  if (tag == "as_float_lists")
    return read_list(choice, [](Json row) { return read_list(row, read_float); });
  choice.fail("there is no such kind of argument");
}

/// Whether this member of the Argument union holds another union: a name or a constant.
bool is_wrapper(std::string_view tag) {
  return tag == "as_sym_int" || tag == "as_sym_float" || tag == "as_sym_bool" ||
         tag == "as_optional_tensor";
}

std::string_view read_word(Json json, std::string_view also, const char* what) {
  const std::string_view text = json.string();
  const auto is_allowed = [&](char c) { return is_name_char(c) || also.find(c) != also.npos; };
  if (text.empty() || !std::ranges::all_of(text, is_allowed))
    json.fail(fmt::format("{} is not a {}", Constant(text).text(), what));
  return text;
}

} // namespace

std::string_view read_name(Json json) { return read_word(json, "", "name"); }

std::string_view read_target(Json json) {
  if (json.string().starts_with('#'))
    json.fail("an extension's operator can only be read by that extension");
  const std::string_view target = read_word(json, ".", "dotted name");
  return target.substr(target.starts_with("_operator.") ? 1 : 0);
}

std::optional<std::string_view> read_value_name(Json json) {
  const Json choice = json.choice();
  if (choice.key() == "as_tensor" || choice.key() == "as_custom_obj")
    return read_name(choice["name"]);
  if (choice.key() == "as_name")
    return read_name(choice);
  return is_wrapper(choice.key()) ? read_value_name(choice) : std::nullopt;
}

Argument read_argument(Json json, References& references) {
  if (const auto name = read_value_name(json))
    return references.node(*name);

  const auto argument = [&](Json item) { return read_argument(item, references); };
  const auto tensors = [&](Json list) {
    return read_list(list, [&](Json item) { return references.node(read_name(item["name"])); });
  };
  const Json choice = json.choice();
  const std::string_view tag = choice.key();
  if (is_wrapper(tag))
    return argument(choice);
  if (tag.ends_with('s') && is_wrapper(tag.substr(0, tag.size() - 1)))
    return read_list(choice, argument);
  if (tag == "as_tensors")
    return tensors(choice);
  if (tag == "as_nested_tensors")
    return read_list(choice, tensors);
  if (tag == "as_graph")
    return references.subgraph(choice);
  if (tag != "as_string_to_argument")
    return read_literal(choice);

  Arguments keys, items;
  for (const Json field : choice.fields()) {
    keys.emplace_back(std::string(field.key()));
    items.push_back(argument(field));
  }
  return Argument::dict(std::move(keys), std::move(items));
}

Argument read_symbolic(Json json, NumberType type) {
  const Json choice = json.choice();
  if (auto number = read_number(choice))
    return *number;
  if (choice.key() != "as_expr")
    choice.fail("there is no such kind of number");
  return graph::Symbolic{std::string(choice["expr_str"].string()), type};
}

graph::TensorMeta read_tensor_meta(Json json) {
  const auto size = [](Json item) { return read_symbolic(item, NumberType::Int); };
  return {.dtype = read_scalar_type(json["dtype"]),
          .sizes = read_each(json["sizes"], size),
          .strides = read_each(json["strides"], size),
          .storage_offset = size(json["storage_offset"]),
          .device = read_device(json["device"]),
          .layout = read_layout(json["layout"]),
          .requires_grad = json["requires_grad"].boolean()};
}

} // namespace guardjit::tools
