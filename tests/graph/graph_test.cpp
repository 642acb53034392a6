// What torch.fx has no counterpart for, or cannot show. tests/torch compares the rest with it.

#include <guardjit/graph/dead_code.h>
#include <guardjit/graph/lint.h>
#include <guardjit/graph/module.h>
#include <guardjit/graph/operators.h>
#include <guardjit/graph/provenance.h>

#include <gmock/gmock.h>

#include <algorithm>
#include <random>
#include <thread>

namespace guardjit::graph {
namespace {

using testing::HasSubstr;
using Action = NodeSource::Action;

template <class Range>
std::string names(const Range& nodes) {
  std::string text;
  for (const Node* node : nodes)
    text.append(text.empty() ? "" : " ").append(node->name());
  return text;
}

std::string faults(const Graph& graph) {
  std::string text;
  for (const LintError& error : lint(graph))
    text += error.message + "\n";
  return text;
}

Node* relu(Graph& graph, Node* input) { return graph.call_function("torch.relu", {input}); }

TEST(Graph, NamesCountOnFromTheLastSuffix) {
  const auto named = [](std::initializer_list<const char*> candidates) {
    Graph graph;
    for (const char* candidate : candidates)
      graph.create(Opcode::Placeholder, "x", {}, {}, {candidate});
    return names(graph.nodes());
  };
  EXPECT_EQ(named({"a", "a_5", "a"}), "a a_5 a_6");
  EXPECT_EQ(named({"a", "a_5", "a_2", "a"}), "a a_5 a_2 a_3");
  EXPECT_EQ(named({"a_4", "a_5", "a_7", "a_3", "a_3", "a_2", "a_2", "a_1", "a_1"}),
            "a_4 a_5 a_7 a_3 a_6 a_2 a_8 a_1 a_9");
  EXPECT_EQ(named({"a_01", "a_1", "a_01"}), "a_01 a_1 a_2");
  EXPECT_EQ(named({"a_99999999999999999999", "a_99999999999999999999"}),
            "a_99999999999999999999 a_99999999999999999999_1");
}

TEST(Graph, IterationSurvivesEdits) {
  Graph graph;
  std::vector<Node*> made;
  for (const char* name : {"a", "b", "c", "d"})
    made.push_back(graph.placeholder(name));
  std::vector<Node*> seen;
  for (Node* node : graph.nodes()) {
    seen.push_back(node);
    if (node == made[0]) {
      graph.erase(made[0]);
      graph.erase(made[1]);
      graph.placeholder("e");
    }
  }
  EXPECT_EQ(names(seen), "a c d e");
  for (Node* node : graph.reversed_nodes())
    graph.erase(node);
  EXPECT_EQ(graph.size(), 0);
}

TEST(Graph, InsertionPointsNestAndOutliveTheirAnchors) {
  Graph graph;
  Node* a = graph.placeholder("a");
  Node* z = graph.placeholder("z");
  {
    const Scope outer = graph.inserting_after(a);
    graph.placeholder("b");
    {
      const Scope inner = graph.inserting_before(nullptr);
      graph.placeholder("first");
      graph.placeholder("second");
    }
    graph.erase(graph.placeholder("gone"));
    graph.placeholder("c");
  }
  graph.placeholder("end");
  graph.inserting_before(z).keep();
  graph.erase(z);
  graph.placeholder("y");
  EXPECT_EQ(names(graph.nodes()), "first second a b c y end");
}

TEST(Graph, OrderHoldsWhereverNodesCrowd) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  Graph graph;
  std::vector<Node*> made{graph.placeholder("x")};
  for (int i = 0; i < 20'000; ++i) {
    Node* anchor = i % 3 ? made[i % 3 == 1 ? 0 : made.size() - 1] : made[random() % made.size()];
    const Scope place = i % 2 ? graph.inserting_before(anchor) : graph.inserting_after(anchor);
    made.push_back(graph.placeholder("x"));
  }
  for (const Node* node : graph.nodes())
    ASSERT_TRUE(!node->next() || node->precedes(*node->next()));
  EXPECT_TRUE(std::ranges::equal(graph.find_nodes(Opcode::Placeholder), graph.nodes()));
}

TEST(Graph, MisuseChangesNothing) {
  Graph graph, other;
  Node* x = graph.placeholder("x");
  Node* y = relu(graph, x);
  Node* foreign = other.placeholder("foreign");
  EXPECT_THROW(graph.call_function("f", {x, Argument::list({foreign})}), Error);
  EXPECT_THROW(graph.call_method("m", {}), Error);
  EXPECT_THROW(graph.create(Opcode::Output, "output"), Error);
  EXPECT_THROW(graph.create(Opcode(9), "f"), Error);
  EXPECT_THROW(y->set_arg(0, foreign), Error);
  EXPECT_THROW(y->set_arg(1, x), Error);
  EXPECT_THROW(x->replace_all_uses_with(nullptr), Error);
  EXPECT_THROW(graph.erase(x), Error);
  EXPECT_THROW(graph.move_after(x, foreign), Error);
  EXPECT_THROW(graph.find_nodes(Opcode::CallFunction), Error);
  EXPECT_THROW(Argument::dict({x}, {1}), Error);
  EXPECT_EQ(names(graph.nodes()), "x relu");
  EXPECT_EQ(names(x->users()), "relu");

  Argument nested = x;
  for (std::uint32_t depth = 0; depth < Argument::kMaxDepth; ++depth)
    nested = Argument::list({nested});
  EXPECT_THROW(Argument::tuple({nested}), Error);
}

TEST(Graph, CopiesSkipWhatIsMappedAndShareMetadataUntilEdited) {
  Graph from, to;
  Node* x = from.placeholder("x");
  Node* y = relu(from, x);
  y->edit_meta().value = 1;
  from.output(Argument::tuple({y, x}));
  relu(from, y);

  NodeMap<Node*> copies;
  copies[x] = to.placeholder("mine");
  EXPECT_EQ(to.copy_graph(from, copies)->text(), "(relu, mine)");
  EXPECT_EQ(names(to.nodes()), "mine relu");
  EXPECT_EQ(&copies[y]->meta(), &y->meta());
  copies[y]->edit_meta().value = 2;
  EXPECT_EQ(y->meta().value->text(), "1");

  NodeMap<Node*> again;
  EXPECT_FALSE(to.copy_graph(to, again));
  EXPECT_EQ(names(to.nodes()), "mine relu mine_1 relu_1");

  from.convention = BoxedConvention();
  EXPECT_TRUE(std::holds_alternative<BoxedConvention>(from.clone()->convention));
  EXPECT_NE(from.clone()->id(), from.clone()->id());
}

TEST(Graph, TheOwnersHooksFire) {
  Module module;
  std::string log;
  module.on_create.emplace_back([&](Node& node) { log.append(" +").append(node.name()); });
  module.on_erase.emplace_back([&](Node& node) { log += " -" + names(node.inputs()); });
  Graph& graph = module.add_graph();
  graph.erase(relu(graph, graph.placeholder("x")));
  EXPECT_EQ(log, " +x +relu -x");
}

TEST(Lint, ReportsEveryFault) {
  Module module;
  module.set("layer.weight", {.kind = Attribute::Kind::Parameter});
  Graph& graph = module.add_graph();
  EXPECT_EQ(faults(graph), "the graph has no output\n");

  Node* x = graph.placeholder("x");
  Node* gone = graph.placeholder("gone");
  graph.erase(gone);
  graph.move_before(graph.call_function("f", {x, gone}), x);
  graph.create(Opcode::GetAttr, "layer.weight.data", {}, {}, {.name = "x", .exact_name = true});
  graph.create(Opcode::GetAttr, "layer.bias.data");
  graph.create(Opcode::CallModule, "layer.weight");
  graph.output(x);
  graph.output(x);
  relu(graph, x);
  EXPECT_EQ(faults(graph), R"(node 'f' uses 'x' before it is defined
node 'f' uses 'gone', which is not in the graph
node 'x' redefines the name of an earlier node
node 'layer_bias_data' refers to 'layer.bias.data', but the module has no attribute 'layer.bias'
node 'layer_weight' refers to 'layer.weight', but 'layer.weight' is not a module
node 'output_1' is a second output
node 'relu' comes after the output
)");
  EXPECT_FALSE(eliminate_dead_code(graph));
  EXPECT_EQ(graph.size(), 8);
}

TEST(Operators, SayWhatANodeMutates) {
  Graph graph;
  Node *a = graph.placeholder("a"), *b = graph.placeholder("b"), *c = graph.placeholder("c");
  const auto mutated = [&](const char* target, Arguments args, Keywords kwargs = {}) {
    return names(mutated_inputs(*graph.call_function(target, std::move(args), std::move(kwargs))));
  };
  EXPECT_EQ(mutated("torch.ops.aten.add.Tensor", {a, b}), "");
  EXPECT_EQ(mutated("torch.ops.aten.add_.Tensor", {a, b}), "a");
  EXPECT_EQ(mutated("torch.ops.aten._foreach_add_.Scalar", {Argument::list({a, b, a}), 1}), "a b");
  EXPECT_EQ(mutated("torch.add", {a, b}, {{"out", c}}), "c");
  EXPECT_EQ(mutated("torch.relu_", {}, {{"input", b}}), "b");
  EXPECT_EQ(mutated("torch.nn.functional.relu", {a, true}), "a");
  EXPECT_EQ(mutated("torch.nn.functional.batch_norm", {a, b, c}), "");
  EXPECT_EQ(mutated("torch.nn.functional.batch_norm", {a, b, c}, {{"training", true}}), "b c");
  EXPECT_EQ(names(mutated_inputs(*graph.call_method("mul_", {b, a}))), "b");

  Node* custom = graph.call_function("mine.fill", {a, b});
  EXPECT_TRUE(is_impure(*custom));
  register_operator("mine.fill", {});
  EXPECT_FALSE(is_impure(*custom));
  register_operator("mine.fill", {.effects = {{Effect::Kind::Writes, {1}}}});
  EXPECT_TRUE(is_impure(*custom));
  EXPECT_EQ(names(mutated_inputs(*custom)), "b");
}

TEST(DeadCode, KeepsMethodsThatChangeAReceiverWhichIsNoTensor) {
  Graph graph;
  Node* unknown = graph.placeholder("unknown");
  Node* typed = graph.create(Opcode::Placeholder, "typed", {}, {}, {.type = "torch.Tensor"});
  const auto stays = [&](const char* method, Node* receiver) {
    return is_impure(*graph.call_method(method, {receiver, 1}));
  };
  for (const char* method : {"add", "subtract", "sort", "put", "resize"}) {
    EXPECT_TRUE(stays(method, unknown)) << method;
    EXPECT_TRUE(stays(method, graph.call_function("operator.or_", {unknown, unknown}))) << method;
    EXPECT_TRUE(stays(method, graph.call_method("copy", {unknown}))) << method;
    EXPECT_FALSE(stays(method, typed)) << method;
  }
  EXPECT_FALSE(stays("add", relu(graph, unknown)));
  EXPECT_FALSE(stays("add", graph.call_method("neg", {unknown})));
  EXPECT_TRUE(stays("sort", graph.call_method("tolist", {typed})));
}

Graph& add_branch(Module& module, const char* path, const char* method) {
  Graph& graph = module.add_submodule(path).add_graph();
  Node* x = graph.placeholder("x");
  relu(graph, x);
  graph.output(graph.call_method(method, {x}));
  return graph;
}

TEST(DeadCode, LooksIntoChildGraphs) {
  Module module;
  const Graph& pure = add_branch(module, "nested.pure", "neg");
  const Graph& writing = add_branch(module, "writing", "neg_");
  const Graph& unreached = add_branch(module, "unreached", "neg");
  Graph& graph = module.add_graph();
  Node* x = graph.placeholder("x");
  for (const char* path : {"nested.pure", "writing"}) {
    graph.call_function("torch.ops.higher_order.wrap", {graph.get_attr(path), x});
    graph.call_module(path, {x});
  }
  graph.output(x);

  const auto keep_relu = [](const Node& node) { return is_impure(node) || node.name() == "relu"; };
  EXPECT_TRUE(eliminate_dead_code(graph, {.keep = keep_relu}).value());
  EXPECT_EQ(names(graph.nodes()), "x writing wrap_1 writing_1 output");
  EXPECT_EQ(names(pure.nodes()), "x relu neg output");
  EXPECT_EQ(names(writing.nodes()), "x relu neg_ output");

  EXPECT_TRUE(eliminate_dead_code(graph).value());
  EXPECT_EQ(names(writing.nodes()), "x neg_ output");
  EXPECT_EQ(names(unreached.nodes()), "x relu neg output");
  EXPECT_FALSE(eliminate_dead_code(graph).value());
}

TEST(Provenance, LeadsBackToTheUsersLine) {
  Graph graph;
  Node* x = graph.placeholder("x");
  Node* node = nullptr;
  {
    const Scope preserving = preserve_node_meta();
    set_stack_trace(format_frames({{"main.py", 1, "main"}, {"model.py", 7, "forward"}}));
    node = relu(graph, x);
  }
  graph.output(node);
  for (const char* pass : {"lower", "fuse"}) {
    const Scope place = graph.inserting_before(node);
    Node* replacement = graph.call_function(pass, {x});
    replace_node(std::exchange(node, replacement), replacement, pass);
  }
  EXPECT_EQ(names(graph.nodes()), "x fuse output");
  EXPECT_EQ(faults(graph), "");
  EXPECT_EQ(user_line(*node)->frame.text(), "model.py:7 in forward");
  EXPECT_EQ(node->meta().from_node.at(0)->from_node.at(0)->name, "relu");
  EXPECT_FALSE(user_line(*x));
}

TEST(Provenance, IsRecordedOnlyByTheThreadThatPreserves) {
  Graph graph;
  set_stack_trace("ignored");
  set_grad_fn_seq_nr(1);
  reset_grad_fn_seq_nr();
  reset_grad_fn_seq_nr();
  EXPECT_THAT(format_stack(), HasSubstr("graph_test.cpp"));
  {
    const Scope preserving = preserve_node_meta();
    EXPECT_EQ(format_stack(), "");
    set_stack_trace("mine");
    set_grad_fn_seq_nr(4);
    set_grad_fn_seq_nr(5);
    reset_grad_fn_seq_nr();
    std::thread([&] { EXPECT_EQ(graph.placeholder("a")->meta().stack_trace, ""); }).join();
    {
      const Scope paused = preserve_node_meta(false);
      EXPECT_EQ(graph.placeholder("b")->meta().stack_trace, "");
    }
    const Node* node = nullptr;
    {
      const Scope annotated = annotate({{"stage", 1}});
      node = graph.placeholder("c");
    }
    EXPECT_TRUE(current_meta().custom.empty());
    set_stack_trace("");
    reset_grad_fn_seq_nr();
    EXPECT_THROW(reset_grad_fn_seq_nr(), Error);
    EXPECT_EQ(node->meta().stack_trace, "mine");
    EXPECT_EQ(node->meta().grad_fn_seq_nr, std::vector<std::int64_t>{4});
    EXPECT_EQ(node->meta().custom.at(0).name, "stage");
    set_stack_trace("left over");
  }
  EXPECT_FALSE(is_preserving_node_meta());
  EXPECT_EQ(current_meta().stack_trace, "");
}

TEST(NodeSource, ReadsJson) {
  const auto read = [](std::string_view json) { return *NodeSource::from_json(json).value(); };
  Graph graph;
  Node* x = graph.placeholder("x");
  x->edit_meta().from_node.emplace_back(nullptr, "caf\u00e9 \"\n");
  const NodeSource source(x, "p", {Action::Create, Action::Replace});
  EXPECT_EQ(read(source.json().value()), source);
  EXPECT_EQ(read(source.json().value()).hash(), source.hash());
  EXPECT_NE(source, NodeSource(x, "p", {Action::Create}));

  EXPECT_FALSE(NodeSource::from_json("null").value());
  EXPECT_EQ(read(R"({"name": "x", "action": "CREATE+odd+Replace", "from_node": [null]})").text(),
            "(name=, pass_name=, action=create+replace, graph_id=-1)\n");
  for (const char* bad : {"[]", "3", "{", R"({"from_node": [1]})", R"({"from_node": {}})",
                          R"({"action": 1})", R"({"name": "", "target": "", "graph_id": 0.5})"})
    EXPECT_FALSE(NodeSource::from_json(bad)) << bad;

  std::string deep;
  for (int i = 0; i < 2'000; ++i)
    deep.insert(0, R"({"from_node": [)").append("]}");
  EXPECT_THAT(NodeSource::from_json(deep).error().what(), HasSubstr("no deeper"));
}

TEST(NodeSource, LongAndBranchingAncestryIsCheap) {
  const auto descend = [](int generations, std::size_t parents) {
    NodeSource source(nullptr);
    for (int i = 0; i < generations; ++i)
      source = NodeSource(NodeSource::Fields{.from_node = std::vector(parents, source)});
    return source;
  };
  const NodeSource line = descend(50'000, 1);
  EXPECT_EQ(line, descend(50'000, 1));
  EXPECT_THAT(line.text(), testing::EndsWith("  ...\n"));
  EXPECT_THAT(line.json().error().what(), HasSubstr("no deeper"));

  const NodeSource tree = descend(100, 2);
  EXPECT_TRUE(tree == descend(100, 2));
  EXPECT_THAT(tree.json().error().what(), HasSubstr("no more"));
}

} // namespace
} // namespace guardjit::graph
