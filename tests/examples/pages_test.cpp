// The C++ of the reference pages, with what each block takes for granted and what the page says of
// it. tests/torch/test_pages.py checks that the pages quote this file.
#include <guardjit/dispatch/code_cache.h>
#include <guardjit/graph/dead_code.h>
#include <guardjit/graph/operators.h>
#include <guardjit/graph/provenance.h>
#include <guardjit/graph/text.h>
#include <guardjit/graph/verify/verify.h>
#include <guardjit/ir/text.h>
#include <guardjit/jit.h>
#include <guardjit/native/cache.h>
#include <guardjit/side_exits.h>

#include <gtest/gtest.h>

#include <iostream>

using namespace guardjit;

namespace graph_pages {
using namespace guardjit::graph;

TEST(GraphsPage, BuildsAndEdits) {
  testing::internal::CaptureStdout();
  Graph graph;
  Node* x = graph.placeholder("x");
  Node* twice = graph.call_function("operator.mul", {x, 2});
  graph.call_method("relu", {x});
  graph.output(graph.call_function("torch.sum", {twice}, {{"dim", Argument::list({0})}}));

  for (Node* mul : graph.find_nodes(Opcode::CallFunction, "operator.mul")) {
    const Scope place = graph.inserting_before(mul);
    replace_node(mul, graph.call_function("operator.add", {x, x}), "strength");
  }
  eliminate_dead_code(graph).value();
  std::cout << to_text(graph) << '\n';
  EXPECT_EQ(testing::internal::GetCapturedStdout(), R"(graph():
    %x : [num_users=1] = placeholder[target=x]
    %add : [num_users=1] = call_function[target=operator.add](args = (%x, %x), kwargs = {})
    %sum_1 : [num_users=1] = call_function[target=torch.sum](args = (%add,), kwargs = {dim: [0]})
    return sum_1
)");
}

TEST(GraphsPage, RegistersOperators) {
  register_operator("mine.scale", {});
  register_operator("mine.fill", {.effects = {{Effect::Kind::Writes, {1, "target"}}}});

  Graph graph;
  Node* x = graph.placeholder("x");
  const Node* scale = graph.call_function("mine.scale", {x});
  const Node* fill = graph.call_function("mine.fill", {0, x});
  graph.output(x);
  eliminate_dead_code(graph).value();
  EXPECT_TRUE(scale->erased());
  EXPECT_FALSE(fill->erased());
}

TEST(GraphsPage, KeepsProvenance) {
  Graph graph;
  Node* x = graph.placeholder("x");
  Node* old_node = graph.call_method("relu", {x});
  old_node->edit_meta().stack_trace = format_frames({{"model.py", 7, "forward"}});

  const Scope preserving = preserve_node_meta();
  const Scope origin = set_current_meta(*old_node, "fuse");
  Node* fused = graph.call_function("mine.fused", {x});
  EXPECT_EQ(user_line(*fused).value().frame.line, 7U);
}

TEST(VerifierPage, ExtendsADialect) {
  Graph graph;
  Node* x = graph.placeholder("x");
  Node* sum = graph.call_function("engine.fused_add", {x}, {{"other", 1}});
  x->edit_meta().value = sum->edit_meta().value = TensorMeta();
  graph.output(sum);
  testing::internal::CaptureStderr();

  Dialect dialect = Dialect::training();
  dialect.name = "ENGINE";
  dialect.functions.insert("engine.fused_add");
  dialect.operator_hooks.push_back([](const Node& node, Report& report) {
    if (!node.kwargs().empty())
      report.add("no-keywords", &node, "the engine takes arguments by position");
  });
  if (const Report report = verify(graph, dialect); !report)
    std::fputs(report.text().c_str(), stderr);
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "%fused_add: the engine takes arguments by position [no-keywords]\n");
}

} // namespace graph_pages

namespace native_pages {
using namespace guardjit::native;

Value ones(std::int64_t size) { return full(DType::Float32, 1, {size}).to<Value>(); }

TEST(TracingPage, MakesACounterDynamic) {
  const Value x = ones(2);
  const Value settings = Value::object(Class::make("Settings", {"calls", "normalize", "scale"}),
                                       {{"calls", 0}, {"normalize", true}});

  auto step = guardjit::jit(
      [](auto x, auto settings) {
        settings.set_attr("calls", settings.attr("calls") + 1);
        return settings.attr("normalize") ? x / sum(x) : x * settings.attr("scale");
      },
      {.name = "step", .arguments = {"x", "settings"}});

  Value y = step(x, settings); // traces, compiles and runs
  step(x, settings);           // "calls" has changed, so it becomes dynamic; later calls hit
  step.eager(x, settings);     // the same code, with no tracing

  EXPECT_EQ(tensor_text(y), "float32[2]{0.5, 0.5}");
  step(x, settings);
  EXPECT_EQ(step.stats().compiles, 2U);
  EXPECT_EQ(settings.attr("calls").as_int(), 4);
}

struct Kernel {
  std::int64_t run(const std::vector<int>&) const { return size; }
  std::int64_t size;
};

struct Config {
  int layers;
  bool training;
};
void describe(Fields<Config>& f) {
  f.add("layers", &Config::layers).add("training", &Config::training);
}

TEST(NativeHostPage, CachesAKernel) {
  const Config config = {12, false};
  const Value x = ones(2);
  const auto compile_kernel = [](const Config& of, const Value&) { return Kernel{of.layers}; };

  Cache<Kernel(const Config&, const Value&)> cache("config", "x");
  auto kernel = cache.lookup_or_compile(config, x, [&](TracingContext& trace) {
    trace.add_guard(Source::local("config").attr("layers"), Equals{config.layers});
    trace.add_guard(Source::local("x"), same_tensor(x.as_tensor()));
    return compile_kernel(config, x);
  });

  EXPECT_EQ(kernel->size, 12);
  EXPECT_EQ(cache.explain(config, ones(3)).at(0).failure->message,
            "L['x']: expected size[0] 2, found 3");
}

TEST(NativeHostPage, BuildsValuesAndClasses) {
  auto linear = Class::make("Linear", {"weight", "bias"});
  Value layer = Value::object(linear, {{"weight", TensorView::contiguous(DType::Float32, {2, 3})}});
  Value model = Value::dict({{"layers", Value::list({layer})}, {"owner", Value::weak(layer)}});
  EXPECT_EQ(model["owner"].referent().id(), model["layers"][0].id());

  const auto body = [](const Var& self, const Var& x) { return x * self.attr("factor"); };
  auto scaled =
      Class::make("Scaled", {"factor"}, {{"forward", trace::function("forward", body)}}, {linear});
  const Var object = Value::object(scaled, {{"factor", 2}, {"bias", 0}});
  EXPECT_EQ(object.call("forward", 3).as_int(), 6);
}

struct Norm {};
void describe(Fields<Norm>&) {}

struct Layer {
  void set_heads(int n) {
    changed.fire();
    heads = n;
  }
  int heads;
  std::unique_ptr<Norm> norm;
  std::int64_t steps;
  Watchpoint changed;
};
void describe(Fields<Layer>& f) {
  f.watch(&Layer::changed).add("heads", &Layer::heads).add("norm", &Layer::norm);
  f.add_unwatched("steps", &Layer::steps);
}

TEST(NativeHostPage, Watches) {
  const auto load_model = [] { return Value::dict({{"mode", "eval"}}); };
  Watched<Value> model = {load_model()}; // for a type with no room for a member
  model.edit().set("mode", "train");     // fires, then gives the Value

  Layer layer = {};
  Cache<int(const Layer&, const Watched<Value>&)> cache("layer", "model");
  EXPECT_TRUE(cache.lookup_or_compile(layer, model, [](TracingContext& trace) {
    trace.add_guard(Source::local("layer").attr("heads"), Equals{0});
    trace.add_guard(Source::local("model").item("mode"), Equals{"train"});
    return 0;
  }));
  layer.set_heads(8);
  EXPECT_FALSE(cache.lookup(layer, model));
}

thread_local bool grad_enabled = true;

TEST(NativeHostPage, ReadsGlobalsAndState) {
  double scale = 2;
  NativeHost ambient;
  ambient.global("scale", &scale); // Source::global("scale")
  ambient.state("grad",
                NativeHost::per_thread([] { return &grad_enabled; })); // Source::state("grad")
  Cache<Kernel(const Value&)> cache("x", ambient);

  EXPECT_TRUE(cache.lookup_or_compile(Value(), [](TracingContext& trace) {
    trace.add_guard(Source::global("scale"), Equals{2.0});
    trace.add_guard(Source::state("grad"), StateIs{true});
    return Kernel();
  }));
  scale = 3;
  EXPECT_FALSE(cache.lookup(Value()));
}

TEST(RuntimePage, CompilesForALength) {
  const auto host = std::make_shared<NativeHost>(NativeHost().argument<std::vector<int>>("xs"));
  const auto compile_for_length = [](std::int64_t n) { return Kernel{n}; };
  const auto run_eagerly = [](const std::vector<int>&) { return 0; };
  const auto softmax = [&](const std::vector<int>& xs) {
    const auto roots = roots_of(xs);
    const std::int64_t n = std::ssize(xs);

    CodeCache<Kernel> cache(host, {.name = "softmax", .recompile_limit = 8});

    auto hit = cache.lookup_or_compile(roots, [&](TracingContext& context) {
      context.add_guard(Source::local("xs"), LengthIs{n});
      return compile_for_length(n);
    });
    return hit ? hit->run(xs) : run_eagerly(xs);
  };
  EXPECT_EQ(softmax({1, 2, 3}), 3);
}

TEST(RuntimePage, ReusesASubgraph) {
  const std::vector<int> layers = {4, 4, 8};
  const NativeHost host = NativeHost().argument<std::vector<int>>("layers");
  const auto roots = roots_of(layers);
  const Constant block = "block", structure;
  const Sources reads, captures;
  TracingContext context;
  const auto call_again = [](const std::any& subgraph, const Rebase&) {
    return std::any_cast<int>(subgraph);
  };
  // A subgraph is the number of the layer that it was traced on.
  const auto call_layer = [&](int i) {
    const auto trace = [&](const Constant&) {
      context.add_guard(Source::local("layers").item(i), Equals{layers[i]});
      return i;
    };

    const RegionCall call = {structure, {Source::local("layers").item(i)}};
    if (auto reuse = context.subgraphs.find(block, call, {host, roots}, context.guards_context))
      return call_again(reuse->subgraph, reuse->rebase);

    const auto recording = context.guards_context.record();
    std::any subgraph = trace(block);
    context.subgraphs.add(block, {call, recording.guards(), reads, captures}, subgraph).value();
    return i;
  };
  EXPECT_EQ((std::array{call_layer(0), call_layer(1), call_layer(2)}), (std::array{0, 0, 2}));
}

TEST(GuardsPage, ChecksAndExplains) {
  const NativeHost host = NativeHost().argument<Value>("x");
  const Value input = Value::object(Class::make("Parameter", {"name", "view"}),
                                    {{"name", "weight"}, {"view", ones(8)}});
  const ir::Word roots[] = {ir::to_word(&input)};
  testing::internal::CaptureStdout();

  const Source x = Source::local("x");
  GuardsSet guards;
  guards.add(x.attr("name"), Equals{"bias"});
  guards.add(ShapeExpr(x.attr("view").size(0)) % 8 == 0);

  const Checker checker(build_program(std::move(guards), host).value());
  if (!checker.check(roots))
    std::puts(explain(checker.program(), roots)->message.c_str());
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            "L['x'].name: expected 'bias', found 'weight'\n");
}

TEST(GuardsPage, Messages) {
  const Source x = Source::local("x"), z = Source::local("z");
  const ShapeExpr n = Source::local("n"), d = Source::local("d");
  NativeHost host;
  host.argument<Value>("x").argument<Value>("z").argument<int>("n").argument<int>("d");
  const Value list = Value::list({1, 2, 3, 4});
  const auto why = [&](const Guard& guard, int number = 0) {
    const ir::Program program = build_program({guard}, host).value();
    return explain(program, roots_of(list, list, number, 0).data())->message + "\n";
  };
  EXPECT_EQ(why({x, LengthIs{3}}) + why({x, NoAliasing{{z}}}) + why(n % 8 == 0, 12) +
                why(floor_div(n, d) > 1, 4),
            R"(L['x']: expected length 3, found 4
L['z']: expected another object than L['x']
expected L['n'] % 8 == 0, found L['n'] = 12
L['n'] // L['d'] > 1 is undefined for L['n'] = 4, L['d'] = 0
)");
}

TEST(SideExitsPage, FindsTheFirstExit) {
  const NativeHost host = NativeHost().argument<std::vector<int>>("xs");
  const Source xs = Source::local("xs");
  const ShapeExpr first = xs.item(0);
  const std::vector<GuardsSet> groups = {{first > 0}, {{xs, LengthIs{2}}}, {first % 8 == 0}};

  const GroupedProgram trace = build_grouped_program(groups, host).value();
  const Checker checker(trace.program);
  const auto side_exit = [&](const std::vector<int>& values) {
    return trace.side_exits.taken(checker.check(roots_of(values).data()));
  };

  EXPECT_EQ(side_exit({-1}), 0);
  EXPECT_EQ(side_exit({4}), 1);
  EXPECT_EQ(side_exit({4, 0}), 2);
  EXPECT_EQ(side_exit({8, 0}), std::nullopt);
}

TEST(CheckIrPage, TextRuns) {
  const ir::Interpreter check(ir::parse(R"(
$0 = 9                 ; the pool: decimal, or hexadecimal with 0x
%x = root 0
%kind = load.u8 %x, 0
expect %kind, 5
%n = load.i64 %x, 16
%square = call ipow(%n, 2)
expect %square, $0
)")
                                  .value());
  EXPECT_TRUE(check.run(roots_of(std::array<std::int64_t, 3>{5, 0, -3}).data()));
  EXPECT_FALSE(check.run(roots_of(std::array<std::int64_t, 3>{5, 0, 4}).data()));
}

TEST(CheckIrPage, FollowsATaggedPointer) {
  const ir::Interpreter check(ir::parse(R"(
%x = root 0
%word = load.i64 %x, 8
%tag = and %word, 7
expect %tag, 1
%bits = and %word, -8
%object = toaddress %bits
%size = load.i64 %object, 0
expect %size, 3
)")
                                  .value());
  const std::int64_t size = 3;
  EXPECT_TRUE(check.run(roots_of(std::array<ir::Word, 2>{0, ir::to_word(&size) + 1}).data()));
  EXPECT_FALSE(check.run(roots_of(std::array<ir::Word, 2>{0, 8}).data()));
}

} // namespace native_pages
