// The rules that no archive can break. tests/torch/test_verify.py has the others, beside PyTorch.

#include <guardjit/graph/verify/verify.h>

#include <gmock/gmock.h>

namespace guardjit::graph {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Kind = Attribute::Kind;

std::vector<std::string> found(const Report& report) {
  std::vector<std::string> out;
  out.reserve(report.violations.size());
  for (const Violation& violation : report.violations)
    out.push_back(violation.rule + " " + violation.graph + ":" +
                  std::string(violation.node ? violation.node->name() : ""));
  return out;
}

/// A valid program that returns its input. Nodes are added above the output.
class Verify : public ::testing::Test {
protected:
  Verify() {
    graph.on_warning = [](const std::string&) {};
    graph.inserting_before(graph.output(Argument::tuple({x}))).keep();
    program.inputs = {{.argument = {.name = "x"}}};
    program.outputs = {{.argument = {.name = "x"}}};
  }

  static Node* with_value(Node* node, Argument value = TensorMeta()) {
    node->edit_meta().value = std::move(value);
    return node;
  }
  Node* call(std::string_view target) {
    return with_value(graph.create(Opcode::CallFunction, target, {x}, {}, {.name = "call"}));
  }
  std::vector<std::string> faults() const { return found(verify(program)); }

  Program program;
  Module& root = *program.root;
  Graph& graph = root.add_graph();
  Node* x = with_value(graph.placeholder("x"));
};

TEST_F(Verify, NamesEachForbiddenOpcode) {
  EXPECT_TRUE(verify(program));
  root.add_submodule("layer");
  graph.call_method("relu", {x});
  graph.call_module("layer", {x});
  EXPECT_EQ(verify(program).text(),
            "%relu: call_method is not valid, and this one calls relu [forbidden-opcode]\n"
            "%layer: call_module is not valid, and this one calls layer [forbidden-opcode]\n");
}

TEST_F(Verify, ValuesAreCheckedAtAnyDepthAndInDictionaries) {
  with_value(x, Argument::list({Argument(), true, 1, 1.5, "a", ScalarType::Float32, Layout::Strided,
                                Argument::device("cpu"), Symbolic{"s0"}, TensorMeta(),
                                Argument::dict({"k"}, {Argument::tuple({1})})}));
  EXPECT_THAT(faults(), IsEmpty());
  const Argument complex = std::complex(0.0, 1.0);
  for (const Argument& value : {complex, Argument::tuple({Argument::list({complex})}),
                                Argument::dict({"a"}, {complex}), Argument::slice(0, 1)}) {
    with_value(x, value);
    EXPECT_THAT(faults(), ElementsAre("invalid-value :x")) << value.text();
  }
}

TEST_F(Verify, OnlyAnOperatorThatReturnsNothingNeedsNoValue) {
  call("torch.ops.aten._assert_async.default")->edit_meta().value.reset();
  call("torch.ops.aten.relu.default")->edit_meta().value.reset();
  EXPECT_THAT(faults(), ElementsAre("missing-value :call_1"));
}

TEST_F(Verify, OnlyNestedGraphsMayReadTensors) {
  Module& nested = root.add_submodule("outer.body");
  nested.add_graph();
  for (Module* module : {&root, &nested}) {
    module->set("weight", {Kind::Parameter});
    module->set("table", {Kind::Constant, TensorMeta()});
    module->set("spec", {Kind::TreeSpec});
    module->set("number", {Kind::Constant, 1});
    module->add_submodule("opaque");
    for (const char* name : {"weight", "table", "spec", "number", "opaque"})
      module->graph()->get_attr(name);
  }
  nested.graph()->output({});
  graph.get_attr("outer.body");
  graph.get_attr("absent");
  EXPECT_THAT(faults(),
              ElementsAre("lint :absent", "attribute-type :weight", "attribute-type :table",
                          "attribute-type :number", "attribute-type :opaque",
                          "attribute-type outer.body:number", "attribute-type outer.body:opaque"));

  Graph ownerless;
  ownerless.output(ownerless.get_attr("weight"));
  EXPECT_THAT(found(verify(ownerless)), ElementsAre("attribute-type :weight"));
}

TEST_F(Verify, LoweredModulesAreExemptOnceWhole) {
  Module& lowered = root.add_submodule("lowered");
  graph.get_attr("lowered");
  for (const char* name : {"AOTInductorEPModule", "AOTInductorRunnerWrapper"}) {
    lowered.class_name = name;
    EXPECT_THAT(faults(), IsEmpty());
  }
  lowered.class_name = "LoweredBackendModule";
  for (const auto& [field, value] : Keywords{{"backend_id", "xnnpack"},
                                             {"original_module", {}},
                                             {"processed_bytes", Argument::verbatim("b'ab'")},
                                             {"compile_specs", Argument::list({})}}) {
    EXPECT_THAT(faults(), ElementsAre("lowered-module :lowered"));
    EXPECT_THAT(verify(program).text(), HasSubstr(field));
    lowered.set(field, {.value = value});
  }
  EXPECT_THAT(faults(), IsEmpty());

  lowered.set("processed_bytes", {.value = "text"});
  lowered.set("module_name", {.value = "m"});
  EXPECT_THAT(faults(), ElementsAre("lowered-module :lowered"));
  lowered.set("backend_id", {.value = "aoti"});
  EXPECT_THAT(faults(), IsEmpty());
}

TEST_F(Verify, TorchFnIsTwoStringsWhereADialectAsks) {
  Dialect strict = Dialect::aten();
  strict.requires_torch_fn = true;
  Node* node = call("operator.neg");
  EXPECT_THAT(faults(), IsEmpty());
  EXPECT_THAT(found(verify(graph, strict)), ElementsAre("torch-fn :call"));
  for (const Arguments& items : {Arguments{1, 2, 3}, {"a", 2}, {"a"}, {"a", "b"}}) {
    node->edit_meta().extra = {{"torch_fn", Argument::tuple(items)}};
    EXPECT_EQ(bool(verify(graph, strict)), items == (Arguments{"a", "b"}));
  }
}

TEST_F(Verify, ADerivedDialectKeepsWhatItInheritsAndANameIsTakenOnce) {
  call("torch.ops.aten.relu_.default");
  call("engine.fused");
  EXPECT_THAT(faults(), ElementsAre("non-functional :call", "forbidden-operator :call_1"));

  Dialect derived = Dialect::training();
  EXPECT_FALSE(register_dialect(derived));
  derived.name = "DERIVED";
  derived.functions.insert("engine.fused");
  ASSERT_TRUE(register_dialect(derived));
  EXPECT_FALSE(register_dialect(derived));
  program.dialects = {"DERIVED"};
  EXPECT_THAT(faults(), IsEmpty());
  program.dialects = {"DERIVED", "", "ATEN", "ABSENT"};
  EXPECT_THAT(faults(), ElementsAre("unknown-dialect :", "non-functional :call",
                                    "forbidden-operator :call_1"));
}

TEST_F(Verify, GoesThroughGraphsThenHooksThenCallsThenTheSignature) {
  Graph& body = root.add_submodule("body").add_graph();
  const Node* inner = body.placeholder("inner");
  call("operator.neg");
  Dialect hooked = Dialect::aten();
  hooked.name = "HOOKED";
  hooked.operator_hooks.emplace_back(
      [](const Node& node, Report& report) { report.add("per-call", &node, ""); });
  hooked.module_hooks.emplace_back(
      [inner](const Graph&, Report& report) { report.add("per-module", inner, ""); });
  ASSERT_TRUE(register_dialect(hooked));
  program.dialects = {"HOOKED"};
  program.calls = {{"layer", {{.name = "ghost"}, {.name = ""}, {.name = "call"}}}};
  program.inputs[0].argument.name = "y";
  program.outputs.clear();
  EXPECT_THAT(faults(), ElementsAre("per-call :call", "lint body:", "missing-value body:inner",
                                    "per-module body:inner", "call-graph :", "input-name :x",
                                    "output-count :output"));
}

TEST_F(Verify, LiftedInputsNeedTheirKindOfArgumentAndATarget) {
  using enum InputSpec::Kind;
  using Passed = ArgumentSpec::Kind;
  program.state = {{"w", Program::StateKind::Parameter}};
  program.constants = Program::Constants{"w"};
  for (const auto& [kind, passed] : {std::pair(Parameter, Passed::Tensor),
                                     {Buffer, Passed::Tensor},
                                     {Tensor, Passed::Tensor},
                                     {Object, Passed::Object},
                                     {Token, Passed::Token}}) {
    InputSpec& spec = program.inputs[0] = {kind, {passed, "x"}, "w", true};
    EXPECT_THAT(faults(), IsEmpty());
    spec.argument.kind = Passed::Symbolic;
    EXPECT_THAT(faults(), ElementsAre("input-argument :x"));
    spec = {kind, {passed, "x"}, "", true};
    if (kind != Token) {
      EXPECT_THAT(faults(), ElementsAre("input-target :x"));
    }
  }
}

TEST_F(Verify, APersistentBufferMayLiveInTheModule) {
  program.inputs[0] = {InputSpec::Kind::Buffer, {.name = "x"}, "body.steps", true};
  EXPECT_THAT(faults(), ElementsAre("missing-buffer :x"));
  root.set("body.steps", {Kind::Buffer});
  EXPECT_THAT(faults(), IsEmpty());
}

TEST_F(Verify, AProgramEndsByReturningATuple) {
  graph.output_node()->set_arg(0, x);
  EXPECT_THAT(faults(), ElementsAre("output-count :output"));
  graph.inserting_after(graph.output_node()).keep();
  call("operator.neg");
  EXPECT_THAT(faults(), ElementsAre("lint :call"));
  EXPECT_THAT(found(verify(Program())), ElementsAre("lint :"));
}

} // namespace
} // namespace guardjit::graph
