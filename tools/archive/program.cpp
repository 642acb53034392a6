// An ExportedProgram: its version, its signature and its module calls.

#include "schema.h"

#include <fmt/format.h>

namespace guardjit::tools {
namespace {

using graph::ArgumentSpec;
using graph::InputSpec;
using graph::OutputSpec;

constexpr std::int64_t kMajor = 8, kMinor = 20;

/// A minor version only adds to the schema, so PyTorch too compares nothing but the major one.
void check_version(Json json) {
  const std::int64_t major = json["major"].integer(), minor = json["minor"].integer();
  // 0.0 is from before versions were numbered.
  if (major != kMajor && (major != 0 || minor != 0))
    json.fail(fmt::format("schema {}.{} is {} than the {}.x that we know", major, minor,
                          major > kMajor ? "newer" : "older", kMajor));
}

graph::Argument read_constant(Json json) {
  struct NoReferences final : References {
    explicit NoReferences(Json at) : where(at) {}
    graph::Argument node(std::string_view) override { where.fail("expected a single value"); }
    graph::Argument subgraph(Json) override { return node({}); }
    Json where;
  } none(json);
  return read_argument(json, none);
}

ArgumentSpec read_argument_spec(Json json) {
  using enum ArgumentSpec::Kind;
  const std::optional<std::string_view> name = read_value_name(json);
  if (!name)
    return {Constant, "", read_constant(json)};
  const std::string_view tag = json.choice().key();
  return {tag.ends_with("tensor")  ? Tensor
          : tag == "as_custom_obj" ? Object
                                   : Symbolic,
          std::string(*name)};
}

/// A member of the InputSpec or OutputSpec union whose argument has a fixed type.
template <class Spec>
struct Form {
  std::string_view tag;
  typename Spec::Kind kind;
  std::string_view target_field;
  ArgumentSpec::Kind argument = ArgumentSpec::Kind::Tensor;

  Spec read(Json json) const {
    const auto target = target_field.empty() ? std::nullopt : json.find(target_field);
    return {kind,
            {argument, std::string(read_name(json["arg"]["name"]))},
            std::string(target ? target->string() : "")};
  }
};

InputSpec read_input_spec(Json json) {
  using enum InputSpec::Kind;
  static constexpr Form<InputSpec> kForms[] = {
      {"parameter", Parameter, "parameter_name"},
      {"buffer", Buffer, "buffer_name"},
      {"tensor_constant", Tensor, "tensor_constant_name"},
      {"custom_obj", Object, "custom_obj_name", ArgumentSpec::Kind::Object},
      {"token", Token, "", ArgumentSpec::Kind::Token},
  };
  if (json.key() == "user_input")
    return {User, read_argument_spec(json["arg"])};
  if (json.key() == "constant_input")
    return {User,
            {ArgumentSpec::Kind::Constant,
             std::string(json["name"].string().empty() ? "" : read_name(json["name"])),
             read_constant(json["value"])}};
  for (const auto& form : kForms) {
    if (form.tag == json.key()) {
      InputSpec spec = form.read(json);
      if (const auto persistent = json.find("persistent"))
        spec.persistent = persistent->boolean();
      return spec;
    }
  }
  return {Unknown, {ArgumentSpec::Kind::Constant}};
}

OutputSpec read_output_spec(Json json) {
  using enum OutputSpec::Kind;
  static constexpr Form<OutputSpec> kForms[] = {
      {"token", Token, "", ArgumentSpec::Kind::Token},
      {"buffer_mutation", BufferMutation, "buffer_name"},
      {"parameter_mutation", ParameterMutation, "parameter_name"},
      {"user_input_mutation", InputMutation, "user_input_name"},
      {"loss_output", Loss, ""},
      {"gradient_to_parameter", ParameterGradient, "parameter_name"},
      {"gradient_to_user_input", InputGradient, "user_input_name"},
  };
  if (json.key() == "user_output")
    return {User, read_argument_spec(json["arg"])};
  for (const auto& form : kForms)
    if (form.tag == json.key())
      return form.read(json);
  json.fail("there is no such kind of output");
}

graph::ModuleCall read_module_call(Json json) {
  graph::ModuleCall call = {std::string(json["fqn"].string())};
  if (const auto signature = json.find("signature")) {
    for (const Json input : (*signature)["inputs"].items())
      call.inputs.push_back(read_argument_spec(input));
    for (const Json output : (*signature)["outputs"].items())
      call.outputs.push_back(read_argument_spec(output));
  }
  return call;
}

} // namespace

std::optional<std::string> newer_schema(Json json) {
  const Json version = json["schema_version"];
  const std::int64_t minor = version["minor"].integer();
  if (version["major"].integer() != kMajor || minor <= kMinor)
    return std::nullopt;
  return fmt::format("schema {0}.{1} is newer than the {0}.{2} that we know", kMajor, minor,
                     kMinor);
}

graph::Program read_program(Json json) {
  // This comes first, as another major version may have changed all else.
  check_version(json["schema_version"]);

  graph::Program program;
  const Json module = json["graph_module"];
  for (const Json spec : module["signature"]["input_specs"].items())
    program.inputs.push_back(read_input_spec(spec.choice()));
  for (const Json spec : module["signature"]["output_specs"].items())
    program.outputs.push_back(read_output_spec(spec.choice()));
  for (const Json call : module["module_call_graph"].items())
    program.calls.push_back(read_module_call(call));
  if (const auto dialects = json.find("verifiers"))
    for (const Json dialect : dialects->items())
      program.dialects.emplace_back(dialect.string());
  read_graph(module["graph"], program.inputs, *program.root);
  return program;
}

} // namespace guardjit::tools
