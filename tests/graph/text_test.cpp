#include <guardjit/graph/dead_code.h>
#include <guardjit/graph/lint.h>
#include <guardjit/graph/python.h>
#include <guardjit/graph/text.h>

#include <gmock/gmock.h>

#include <random>

namespace guardjit::graph {
namespace {

using testing::HasSubstr;

constexpr std::string_view kSample = R"(graph():
    %x : torch.Tensor [num_users=2] = placeholder[target=x]
    %input : typing.Optional[int] [num_users=1] = placeholder[target=input](default=[1, 'a'])
    %w : [num_users=1] = get_attr[target=layers.0.weight]
    %getitem : [num_users=2] = call_function[target=operator.getitem](args = (%x, (Ellipsis, None, slice(1, input, None))), kwargs = {})
    %_assert : [num_users=0] = call_function[target=torch._assert](args = (%getitem, no, (really
not), kwargs = {})
    %to : [num_users=1] = call_method[target=to](args = (%getitem,), kwargs = {device: cuda:0, dtype: torch.float16})
    %head : [num_users=7] = call_module[target=head](args = ([%to, %w], {k: (%x, -inf, (1+2j))}), kwargs = {})
    return {'a': (head,), 'b': device(type='cpu'), 'c': range(0, 3), 'd': "it's", 'e': b'\x00'})";

constexpr std::string_view kCode = R"(class M(torch.nn.Module):
    def forward(self, L_x_: "f32[s0, 3][3, 1]cpu", n : typing_Optional[int] = None, *rest) -> int:
        l_x_ = L_x_
        _rest = rest

        # File: net.py:3 in forward, code: with my.graph():
        w: "f32[3]" = getattr(self.layers, "0").weight
        l_x_ += w;  iadd: "f32[s0, 3]" = l_x_;  l_x_ = w = None
        iadd[(Ellipsis, slice(1, n, None))] = -inf;  setitem = iadd;  setitem = None
        to = iadd.to(device = device(type='cuda', index=0), name = '#; = ');  iadd = None
        pow_1 = -2 ** to;  to = None
        sqrt = math_sqrt(n);  n = None
        head = self.head([pow_1, complex(0.0, 1.0)], {'k': sqrt});  pow_1 = sqrt = None
        return (
            head,  # the first
            _rest,
        ))";

std::string function(const std::string& body) { return "def forward(self, x, y):\n    " + body; }

std::string with_call(const std::string& target, const std::string& args,
                      const std::string& kwargs = "{}") {
  return "graph():\n    %x : [num_users=1] = placeholder[target=x]\n"
         "    %y : [num_users=1] = call_function[target=" +
         target + "](args = " + args + ", kwargs = " + kwargs + ")\n    return y";
}

std::string source_of(const Graph& graph, const PythonOptions& options = {}) {
  const auto code = to_python(graph, options);
  return code ? code->imports() + code->source : code.error().what();
}

std::string error_of(std::string_view text) {
  const auto parsed = parse_graph(text, "g");
  return parsed ? "" : parsed.error().what();
}

TEST(Parser, PrintsBackWhatItReads) {
  const ParsedGraph parsed = parse_graph(kSample).value();
  EXPECT_EQ(to_text(*parsed.graph), kSample);
  EXPECT_TRUE(lint(*parsed.graph).empty());
  EXPECT_EQ(parsed.location(parsed.graph->output_node()).line, 10);
}

TEST(Parser, ReadsAFileAsItIsSaved) {
  std::string saved = "\xef\xbb\xbfwarning: noise\r\n\r\nINFO ";
  for (const char c : kSample)
    saved += c == '\n' ? "\r\n" : std::string(1, c);
  EXPECT_EQ(to_text(*parse_graph(with_call("f", "(a\r\r\nb,)"))->graph->output_node()->previous()),
            to_text(*parse_graph(with_call("f", "(a\nb,)"))->graph->output_node()->previous()));
  EXPECT_EQ(to_text(*parse_graph(saved + " \r\n\r\n")->graph), kSample);
  EXPECT_EQ(
      to_text(*parse_graph(saved + "\ntensor([1.,\n  2.])\ndef f():\n  return 1").value().graph),
      kSample);
}

TEST(Parser, AnEquationWithoutOperandsPrintsBack) {
  for (const std::string args : {"(i, j -> ij,)", "(i, j)"})
    EXPECT_THAT(to_text(*parse_graph(with_call("torch.functional.einsum", args))->graph),
                HasSubstr("(args = " + args + ", kwargs"));
}

TEST(Parser, ALoneResultKeepsItsMeaningWhenPrinted) {
  for (const auto& [result, printed] :
       {std::pair("'a b'", "return 'a b'"),
        {"device(type='cuda', index=0)", "return torch.device('cuda:0')"}}) {
    const ParsedGraph parsed = parse_graph("graph():\nreturn " + std::string(result)).value();
    EXPECT_EQ(to_text(*parsed.graph->output_node()), printed);
    EXPECT_THAT(source_of(*parsed.graph),
                HasSubstr(result[0] == 'd' ? "device('cuda:0')" : result));
  }
}

TEST(Parser, AWrongCountOfUsersLastsUntilTheUsersChange) {
  const ParsedGraph parsed = parse_graph(kSample).value();
  Node* head = parsed.graph->output_node()->previous();
  parsed.graph->call_function("f", {head});
  EXPECT_THAT(to_text(*head), HasSubstr("[num_users=2]"));
}

TEST(Parser, TellsStringsFromEverythingElse) {
  struct Case {
    const char *target, *args, *kwargs, *python;
  };
  for (const auto& [target, args, kwargs, python] : std::initializer_list<Case>{
           {"m.f", "(%x, x, 007, 1e-05, 1.50, -0.0, nan, infinity)", "{}",
            "(x, 'x', '007', 1e-05, 1.50, -0.0, nan, 'infinity')"},
           {"m.f", "(%x, (b h) n -> b (h n), (a), {a}, [CLS] a, , it's)", "{}",
            R"((x, '(b h) n -> b (h n)', '(a)', '{a}', '[CLS] a', '', "it's"))"},
           {"m.f", "(%x, ij,jk->ik, (), [], (a,))", "{a: one, two, b: {1: [c]}}",
            "(x, 'ij,jk->ik', (), [], ('a',), a = 'one, two', b = {1: ['c']})"},
           {"m.f", "(%x, 99999999999999999999, <class 'float'>, torch.FloatTensor)", "{from: 1j}",
            "(x, 99999999999999999999, float, 'torch.FloatTensor', **{'from': complex(0.0, 1.0)})"},
           {"torch.einsum", "(i, j -> i j, %x, %x)", "{}", "('i, j -> i j', x, x)"},
           {"operator.eq", "(%x, one, two)", "{}", "x == 'one, two'"},
           {"operator.eq", "(one, two)", "{}", "'one' == 'two'"},
           {"operator.setitem", "(%x, one, two)", "{}", "x['one'] = 'two'"},
           {"torch.ops.aten._assert_scalar.default", "(%x, 1, 2])", "{}", "(x, '1, 2]')"},
           {"torch.ops.higher_order.out_dtype", "(aten.mm.default, torch.int32, %x)", "{}",
            "(torch.ops.aten.mm.default, torch.int32, x)"},
       }) {
    const std::string text = with_call(target, args, kwargs);
    const ParsedGraph parsed = parse_graph(text).value();
    EXPECT_EQ(to_text(*parsed.graph), text);
    EXPECT_THAT(source_of(*parsed.graph), HasSubstr(python));
  }
}

TEST(Parser, LocatesErrors) {
  EXPECT_THAT(error_of(""), HasSubstr("g:1:1: expected a line 'graph():'"));
  EXPECT_THAT(error_of({"g\0r\0", 4}), HasSubstr("UTF-16"));
  EXPECT_EQ(error_of("graph():\n  done"),
            "g:2:3: expected a node, which starts with '%' or 'return', found 'done'");
  EXPECT_THAT(error_of("graph():\nreturn 1\ngraph():"), HasSubstr("g:3:1: a second graph"));
  EXPECT_THAT(error_of("graph():\n%x : [num_users=1] = call[target=f]"),
              HasSubstr("g:2:22: expected placeholder, "));
  EXPECT_EQ(error_of("graph():\nreturn (1, 2"), "g:2:13: expected ')', found no more");
  EXPECT_EQ(error_of(with_call("f", "(%x %x)")),
            "g:3:60: expected ', ' or a closing bracket, found ' %x)'");
  EXPECT_THAT(error_of(with_call("f", "(%x)")), HasSubstr("g:3:60: expected ','"));
  EXPECT_THAT(error_of(with_call("f", "()", "{}) # (note")), HasSubstr("line, found ' # (note)'"));
  EXPECT_THAT(error_of(with_call("f", "([%x, 1)")), HasSubstr("expected ']'"));
  EXPECT_THAT(error_of(with_call("f", "()", "{a: 1, a: 2}")), HasSubstr("'a' is given twice"));
  EXPECT_THAT(error_of(with_call("f", "()", "{a: 1, b}")), HasSubstr("expected ': '"));
}

TEST(Parser, RefusesDeepNesting) {
  const auto nest = [](std::size_t depth) {
    return std::string(depth, '[') + "1" + std::string(depth, ']');
  };
  for (const std::size_t depth : {Argument::kMaxDepth, Argument::kMaxDepth + 1, 100'000u}) {
    for (const std::string& text :
         {with_call("f", "(" + nest(depth) + ", 1)", "{a: " + nest(depth) + "}"),
          "graph():\nreturn " + nest(depth), function("z = f(" + nest(depth) + ")"),
          "graph():\n%x : [num_users=0] = placeholder[target=x](default=" + nest(depth) + ")"}) {
      if (depth == Argument::kMaxDepth)
        EXPECT_EQ(error_of(text), "");
      else
        EXPECT_THAT(error_of(text), HasSubstr("128 deep, and no deeper"));
    }
  }
}

TEST(Lint, AbridgesAVeryLongName) {
  const std::string name = "a" + std::string(10'000, 'x') + "z";
  const ParsedGraph parsed =
      parse_graph("graph():\n%" + name +
                  " : [num_users=0] = call_module[target=f](args = (%u,), kwargs = {})\nreturn 1")
          .value();
  EXPECT_THAT(lint(*parsed.graph).at(0).message,
              testing::MatchesRegex("node 'ax{149}\\.\\.\\.x{149}z' uses 'u'.*"));
}

TEST(Parser, NoticesEveryCut) {
  for (const std::string_view whole : {kSample, kCode}) {
    for (std::size_t size = 0; size < whole.size(); ++size) {
      // Its own allocation, so that ASan sees a read past the end.
      const std::vector<char> cut(whole.begin(), whole.begin() + size);
      const auto parsed = parse_graph({cut.data(), size});
      EXPECT_TRUE(!parsed || !lint(*parsed->graph).empty()) << size;
    }
  }
}

TEST(Parser, SurvivesDamage) {
  const char* effort = std::getenv("GUARDJIT_TEST_EFFORT");
  const int rounds = 2'000 * (effort ? std::stoi(effort) : 1);
  constexpr std::string_view kPieces[] = {
      "(",  ")", "[", "]",  "{",  "}", ", ", ",", ": ", "%", "%x",     "'",      "\"",   "\\",
      "\n", "<", ">", "j)", "1e", "-", "*",  "=", "\r", ".", "slice(", "range(", "\xff", {"\0", 1}};
  std::mt19937 random(6); // NOLINT(bugprone-random-generator-seed)
  int accepted = 0;
  for (int round = 0; round < rounds; ++round) {
    const std::string_view sample = round % 4 < 2 ? kSample : kCode;
    std::string text(sample);
    for (auto edits = 1 + random() % 3; edits > 0; --edits)
      text.replace(random() % text.size(), random() % 3,
                   random() % 4 ? kPieces[random() % std::size(kPieces)]
                                : sample.substr(random() % sample.size(), random() % 40));
    const std::vector<char> exact(text.begin(), text.end());
    const auto parsed = parse_graph({exact.data(), exact.size()}, "g");
    if (!parsed) {
      ASSERT_THAT(parsed.error().what(), testing::ContainsRegex("^g:[0-9]+:[0-9]+: ")) << text;
      continue;
    }
    ++accepted;
    Graph& graph = *parsed->graph;
    const bool clean = lint(graph).empty();
    ASSERT_EQ(bool(eliminate_dead_code(graph)), clean) << text;
    ASSERT_EQ(lint(graph).empty(), clean) << text;
    ASSERT_NE(to_text(graph) + to_table(graph), source_of(graph, {.verbose = bool(round % 2)}));
  }
  EXPECT_GT(accepted, rounds / 20);
}

TEST(PythonParser, ReadsAListing) {
  const ParsedGraph parsed = parse_graph(kCode).value();
  EXPECT_EQ(to_text(*parsed.graph), R"(graph():
    %l_x_ : [num_users=1] = placeholder[target=L_x_]
    %n : typing_Optional[int] [num_users=2] = placeholder[target=n](default=None)
    %_rest : [num_users=1] = placeholder[target=*rest]
    %w : [num_users=1] = get_attr[target=layers.0.weight]
    %iadd : [num_users=2] = call_function[target=operator.iadd](args = (%l_x_, %w), kwargs = {})
    %setitem : [num_users=0] = call_function[target=operator.setitem](args = (%iadd, (Ellipsis, slice(1, n, None)), -inf), kwargs = {})
    %to : [num_users=1] = call_method[target=to](args = (%iadd,), kwargs = {device: cuda:0, name: #; = })
    %pow_1 : [num_users=1] = call_function[target=operator.pow](args = (-2, %to), kwargs = {})
    %sqrt : [num_users=1] = call_function[target=math.sqrt](args = (%n,), kwargs = {})
    %head : [num_users=1] = call_module[target=head](args = ([%pow_1, 1j], {k: %sqrt}), kwargs = {})
    return (head, _rest))");
  const Node* output = parsed.graph->output_node();
  EXPECT_EQ(output->type(), "int");
  EXPECT_EQ(parsed.location(output).line, 14);
  EXPECT_EQ(parsed.location(output).column, 9);
}

TEST(PythonParser, ReadsWhatWeGenerateInEveryConvention) {
  Graph graph;
  Node* x = graph.placeholder("input");
  Node* power = graph.call_function("operator.pow", {-2, graph.placeholder("y")});
  graph.output(Argument::tuple({graph.call_function("operator.iadd", {x, power}), 1}));
  for (const Convention& convention : std::initializer_list<Convention>{
           PlainConvention(), BoxedConvention(), PytreeConvention{{"a"}},
           PytreeConvention{{"a", "b"}, {{"k"}}}, ExportConvention{{"a"}, {"l0", "l1"}, true}}) {
    graph.convention = convention;
    for (const bool more : {false, true}) {
      const std::string source =
          source_of(graph, {.verbose = more, .descriptions = more, .profiler_markers = more});
      EXPECT_EQ(to_text(*parse_graph(source).value().graph), to_text(graph)) << source;
    }
  }
}

TEST(PythonParser, ReadsEachFormOfStatement) {
  for (const auto& [body, text] : std::initializer_list<std::pair<const char*, const char*>>{
           {"z = len(x)", "[target=builtins.len](args = (%x,)"},
           {"z = _operator_is_(x, None)", "[target=operator.is_](args = (%x, None)"},
           {"z = math_utils_f(x)", "[target=math_utils_f]"},
           {"z = getattr(x, 'a', y)", "[target=builtins.getattr](args = (%x, a, %y)"},
           {"z = device(type='cpu') == x", "[target=operator.eq](args = (cpu, %x)"},
           {"z = torch.int8 != x", "[target=operator.ne](args = (torch.int8, %x)"},
           {"z = (x, y)[0]", "[target=operator.getitem](args = ((%x, %y), 0)"},
           {"z = '{}'.format(x)", "call_method[target=format](args = ({}, %x)"},
           {"z_boxed_arg_0 = [x];  x = None\n    z = m_f(z_boxed_arg_0);  z_boxed_arg_0 = None",
            "[target=m_f](args = ([%x],)"},
           {"_fn_args = (x, y)\n    A, = self._dynamo_bytecode_flatten(*_fn_args)\n    a = A\n    "
            "return (self._dynamo_bytecode_unflatten((a,), _fn_args),)",
            ":\n    %a : [num_users=1] = placeholder[target=A]\n    return (a,)"},
           {"return pytree.tree_unflatten([1], self._out_spec)", ":\n    return [1]"},
       })
    EXPECT_THAT(to_text(*parse_graph(function(body)).value().graph), HasSubstr(text));
}

TEST(PythonParser, RefusesWhatTorchFxDoesNotWrite) {
  for (const auto& [body, error] : std::initializer_list<std::pair<const char*, const char*>>{
           {"return torch.relu(x)",
            "2:12: expected a node's name or a constant, found 'torch.relu'"},
           {"return self.Linear(x)", "2:12: expected a node's name or a constant"},
           {"z = f([torch.ops.aten.add.Tensor(x, 1)])", "2:11: expected a node's name or a"},
           {"z = f(x.T)", "2:11: expected a node's name or a constant, found 'x.T'"},
           {"z = x + y * 2", "2:15: expected the end of the statement, found '* 2'"},
           {"z = -x ** 2", "2:9: expected a value"},
           {"z = x.data.relu()", "2:15: expected one operation in a statement"},
           {"z = x(y)", "2:9: expected a function"},
           {"z = (x, y)", "2:15: expected a call or an operator"},
           {"z = f(a = 1, 2)", "2:18: expected a keyword"},
           {"z = f(a = 1, a = 2)", "2:18: the keyword 'a' is given twice"},
           {"z = -x\n    w = z", "3:9: expected an operation, or a parameter"},
           {"z = -x;  x = None\n    return x", "3:12: 'x' is used after it was set to None"},
           {"z = -x;  lost = None", "2:14: expected the name of an earlier node"},
           {"x += 1;  z = y", "2:18: expected 'x'"},
           {"x.add_(1)", "2:6: expected '='"},
           {"z = -x\nloss = 2 * 3", "3:1: expected a statement that is indented like those above"},
           {"if x:", "2:5: expected an assignment or 'return'"},
           {"return x, y", "2:13: expected the end of the statement"},
           {"a, b, = x.chunk(2)", "2:13: expected 'fx_pytree.tree_flatten_spec('"},
           {"z: \"f32 = -x", "2:17: expected a closing quote"},
           {"return x\ndef forward(self):", "3:1: a second graph"},
       })
    EXPECT_THAT(error_of(function(body)), HasSubstr(std::string("g:") + error));
}

TEST(PythonParser, LeavesUndefinedNamesAndLateNodesToLint) {
  const ParsedGraph parsed =
      parse_graph(function("z = F.relu(x)\n    return z\n    w = -y\ndone")).value();
  const std::vector<LintError> errors = lint(*parsed.graph);
  ASSERT_EQ(errors.size(), 2);
  EXPECT_EQ(errors[0].message, "node 'z' uses 'F', which is not in the graph");
  EXPECT_EQ(errors[1].message, "node 'w' comes after the output");
  EXPECT_EQ(parsed.location(errors[1].node).line, 4);
}

TEST(Python, NothingHidesAGlobal) {
  Graph graph;
  Node* torch = graph.placeholder("torch");
  Node* device = graph.placeholder("device");
  Node* renamed = graph.placeholder("device_1");
  Node* slice = graph.placeholder("slice");
  Node* self = graph.create(Opcode::GetAttr, "self");
  graph.output(graph.call_function("torch.f", {torch, device, renamed, slice, self,
                                               Argument::device("cpu"), Argument::slice(1, 2)}));
  EXPECT_EQ(source_of(graph), R"(import torch as torch_2
from torch import device as device_4
from builtins import slice as slice_2
def forward(self, torch, device, device_1, slice):
    torch_1 = torch
    device_2 = device
    device_3 = device_1
    slice_1 = slice
    self_1 = self.self
    f = torch_2.f(torch_1, device_2, device_3, slice_1, self_1, device_4(type='cpu'), slice_2(1, 2, None));  torch_1 = device_2 = device_3 = slice_1 = self_1 = None
    return f
)");
}

TEST(Python, TextStaysText) {
  Graph graph;
  Node* x = graph.create(Opcode::Placeholder, "a=f()", {}, {}, {.type = "f()"});
  Node* y = graph.call_method("m\"); f(", {x, "'\n"}, {{"k=f(),j", 1}});
  y->edit_meta().stack_trace = "File \"a\rf()\", line 1, in g";
  y->edit_meta().value = Symbolic{"s\"0"};
  graph.output(y);
  EXPECT_EQ(source_of(graph, {.verbose = true}), R"py(def forward(self, a_f_ : 'f()'):
    # File: a f():1 in g
    m_f_: "Sym(s\"0)" = getattr(a_f_, 'm"); f(')("'\n", **{'k=f(),j': 1});  a_f_ = None
    return m_f_
)py");

  const Scope place = graph.inserting_before(y);
  graph.call_function("f(); m.g");
  EXPECT_EQ(source_of(graph), "node 'g': Python has no source for f(); m.g");
  graph.convention = PytreeConvention{{"a=f()"}};
  EXPECT_EQ(source_of(graph), "the convention's 'a=f()' is not a name in Python");
}

TEST(Python, HostObjectsBecomeGlobals) {
  struct Thing : HostObject {
    std::string text() const override { return "<thing>"; }
  };
  const auto thing = std::make_shared<Thing>();
  Graph graph;
  graph.output(Argument(Constant(Constant::List{thing, thing})));
  const PythonCode code = to_python(graph).value();
  EXPECT_EQ(code.source, "def forward(self):\n    return [_object, _object]\n");
  ASSERT_EQ(code.globals.size(), 1);
  EXPECT_EQ(code.globals[0].object, thing);
}

TEST(Python, TransformersChainAndKeepTheLineMap) {
  Graph graph;
  EXPECT_EQ(source_of(graph), "def forward(self):\n    pass\n");
  graph.output(graph.call_function("operator.neg", {graph.placeholder("x")}));
  const std::string plain = source_of(graph);
  const auto prepend = [&](const char* text) {
    return graph.on_generate_code([=](const BodyTransformer& previous) -> BodyTransformer {
      return [=](std::vector<SourceLine>& body) {
        if (previous)
          previous(body);
        body.insert(body.begin(), {text});
      };
    });
  };
  {
    const Scope first = prepend("a()\nb()");
    const Scope second = prepend("c()");
    const PythonCode code = to_python(*graph.clone()).value();
    EXPECT_EQ(code.source, "def forward(self, x):\n    c()\n    a()\n    b()\n"
                           "    neg = -x;  x = None\n    return neg\n");
    EXPECT_EQ(code.line_nodes, (std::vector<std::optional<std::uint32_t>>{{}, {}, {}, {}, 1, 2}));
  }
  EXPECT_EQ(source_of(graph), plain);
}

} // namespace
} // namespace guardjit::graph
