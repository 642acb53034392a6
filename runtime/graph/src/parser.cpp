// Finds a graph, and reads it if it is torch.fx's text. That takes two passes, so that a node may
// name a later one and leave that to lint: one makes the nodes, and one gives them their arguments.

#include <guardjit/graph/text.h>

#include "names.h"
#include "python_parser.h"

#include <algorithm>

// Pointers into the text are positions, and never C strings.
// NOLINTBEGIN(bugprone-suspicious-stringview-data-usage)
namespace guardjit::graph {
namespace {

constexpr std::string_view kReturn = "return ", kKwargs = "), kwargs = {";

bool starts_statement(std::string_view line) {
  line = trim(line);
  return line.starts_with('%') || line.starts_with(kReturn);
}

bool starts_function(std::string_view line) { return trim(line).starts_with("def forward("); }

[[noreturn]] void refuse_second_graph(std::string_view header) {
  throw SyntaxError{header.data(), "a second graph starts here; give each a file of its own"};
}

class Parser {
public:
  Parser(std::string_view text, ParsedGraph& result) : rest_(text), result_(result) {}

  void parse() {
    const std::string_view header = find_header();
    if (starts_function(header))
      rest_ = parse_python({{header.data(), rest_.data() + rest_.size()}, line_number_}, result_);
    else
      read_text();
    // The program that printed the graph may have gone on printing.
    while (!rest_.empty())
      if (const std::string_view line = trim(next_line()); starts_graph(line))
        refuse_second_graph(line);
  }

private:
  void read_text() {
    for (bool returned = false; !rest_.empty();) {
      const std::string_view line = next_line();
      const std::string_view statement = trim(line);
      if (statement.empty())
        continue;
      if (returned && !starts_statement(line) && !starts_graph(line))
        break;
      returned |= statement.starts_with(kReturn);
      result_.positions.emplace_back(line_number_, statement.data() - line.data() + 1);
      statements_.push_back(read_statement(statement));
    }
    if (statements_.empty())
      result_.positions.emplace_back(line_number_, 1);

    nodes_.reserve(statements_.size());
    for (const Statement& statement : statements_)
      if (statement.node->opcode() != Opcode::Output)
        nodes_.emplace(statement.node->name(), statement.node);

    ArgumentReader reader([this](std::string_view name) { return find_node(name); });
    for (const auto& [node, args, kwargs, users] : statements_) {
      if (node->opcode() == Opcode::Output) {
        node->set_arguments({reader.result(*args)}, {});
        continue;
      }
      if (node->opcode() == Opcode::Placeholder && args)
        node->set_arguments({ArgumentReader::default_value(*args)}, {});
      else if (args)
        read_call(reader, *node, *args, kwargs);
      // From here on, a name that is defined twice means this node.
      if (graph().may_repeat_names())
        nodes_[node->name()] = node;
    }
    for (const auto& [node, args, kwargs, users] : statements_)
      if (node->opcode() != Opcode::Output && users != node->users().size())
        node->edit_meta().miscount = {node->users().size(), users};
  }

  struct Statement {
    Node* node;
    std::optional<std::string_view> args = {};
    std::string_view kwargs = {};
    std::size_t users = 0;
  };

  Graph& graph() const { return *result_.graph; }

  std::string_view next_line() {
    ++line_number_;
    return take_until(rest_, "\n");
  }

  static void expect(std::string_view& text, std::string_view token) {
    if (!eat(text, token))
      fail_at(text, "'" + std::string(token) + "'");
  }

  /// Takes what comes before `token`, and the token.
  static std::string_view until(std::string_view& text, std::string_view token) {
    if (!contains(text, token))
      fail_at(text.substr(text.size()), "'" + std::string(token) + "'");
    return take_until(text, token);
  }

  std::string_view find_header() {
    const std::string_view text = rest_;
    eat(rest_, "\xef\xbb\xbf");
    while (!rest_.empty())
      if (const std::string_view line = next_line(); starts_graph(line))
        return line;
    throw SyntaxError{text.data(),
                      text.find('\0') != text.npos
                          ? "expected UTF-8 text, found UTF-16 or binary data"
                          : "expected a line 'graph():' or 'def forward(', found none"};
  }

  /// A string may hold newlines, so arguments go on until a line ends with `ending`.
  std::string_view with_continuation(std::string_view text, std::string_view ending) {
    while (!text.ends_with(ending)) {
      if (rest_.empty() || starts_statement(rest_.substr(0, rest_.find('\n')))) {
        if (const std::size_t last = text.rfind(ending); last != text.npos)
          fail_at(text.substr(last + ending.size()), "the end of the line");
        fail_at(text.substr(std::min(text.find('\n'), text.size())),
                "'" + std::string(ending) + "'");
      }
      if (const std::string_view line = trim(next_line()); !line.empty())
        text = {text.data(), line.data() + line.size()};
    }
    return text.substr(0, text.size() - 1);
  }

  Statement read_statement(std::string_view text) {
    if (text.starts_with(kReturn))
      return {graph().output({}), text.substr(kReturn.size())};
    if (!text.starts_with('%') && starts_graph(text))
      refuse_second_graph(text);
    if (!text.starts_with('%'))
      fail_at(text, "a node, which starts with '%' or 'return'");

    const std::string_view name(text.begin() + 1,
                                std::find_if_not(text.begin() + 1, text.end(), is_name_char));
    if (name.empty())
      fail_at(text.substr(1), "a node's name");
    text.remove_prefix(1 + name.size());
    expect(text, " : ");
    const std::string_view type = trim(until(text, "[num_users="));
    const auto users = take_number<std::size_t>(text);
    if (!users)
      fail_at(text, "a number");
    Statement statement{.node = nullptr, .users = *users};
    expect(text, "] = ");
    const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_word_char));
    const std::optional<Opcode> opcode = parse_opcode(word);
    if (!opcode || opcode == Opcode::Output)
      fail_at(word.empty() ? text : word,
              "placeholder, get_attr, call_function, call_method or call_module");
    text.remove_prefix(word.size());
    expect(text, "[target=");

    const std::string_view target = read_target(text, *opcode, statement);
    if (target.empty())
      fail_at(text, "a target");
    statement.node = graph().create(*opcode, target, Arguments(opcode == Opcode::CallMethod), {},
                                    {name, type, true});
    return statement;
  }

  /// Also notes where the arguments are.
  std::string_view read_target(std::string_view text, Opcode opcode, Statement& statement) {
    constexpr std::string_view kDefault = "](default=";
    if (opcode == Opcode::Placeholder && text.find(kDefault) != text.npos) {
      const std::string_view target = until(text, kDefault);
      statement.args = with_continuation(text, ")");
      return target;
    }
    if (opcode == Opcode::Placeholder || opcode == Opcode::GetAttr) {
      if (!text.ends_with(']'))
        fail_at(text.substr(text.size()), "']'");
      return text.substr(0, text.size() - 1);
    }
    const std::string_view target = until(text, "](args = ");
    text = with_continuation(text, "})");
    const std::size_t split = text.rfind(kKwargs);
    if (split == text.npos)
      fail_at(text, "'(...), kwargs = {...}'");
    statement.args = text.substr(0, split + 1);
    statement.kwargs = text.substr(split + kKwargs.size() - 1);
    return target;
  }

  static void read_call(ArgumentReader& reader, Node& node, std::string_view args_text,
                        std::string_view kwargs_text) {
    Arguments args = reader.args(args_text, node.target());
    if (args.empty() && node.opcode() == Opcode::CallMethod)
      fail_at(args_text, "the method's receiver");
    node.set_arguments(std::move(args), reader.kwargs(kwargs_text));
  }

  Node* find_node(std::string_view name) {
    Node*& node = nodes_[name];
    if (!node) {
      node = graph().create(Opcode::Placeholder, name, {}, {}, {.name = name, .exact_name = true});
      graph().erase(node);
    }
    return node;
  }

  std::string_view rest_;
  std::uint32_t line_number_ = 0;
  ParsedGraph& result_;
  std::vector<Statement> statements_;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_map<std::string_view, Node*> nodes_{&arena_};
};

std::string without_carriage_returns(std::string_view text) {
  std::string clean;
  clean.reserve(text.size());
  for (std::size_t end; (end = text.find("\r\n")) != text.npos; text.remove_prefix(end + 1))
    clean += text.substr(0, text.find_last_not_of('\r', end) + 1);
  return clean += text;
}

} // namespace

Location ParsedGraph::location(const Node* node) const {
  const std::size_t last = positions.size() - 1;
  const auto [line, column] = positions[node ? std::min(std::size_t(node->id()), last) : last];
  return locate(line, column);
}

bool starts_graph(std::string_view line) {
  if (starts_function(line))
    return true;
  // A logger may have put something before it. A listing's comments quote the user's code.
  line = trim(line);
  return eat_end(line, "graph():") && !line.starts_with('#') &&
         (line.empty() || !(is_word_char(line.back()) || line.back() == '.'));
}

Result<ParsedGraph> parse_graph(std::string_view text, std::string file) {
  return parse_graph(text, [file = std::move(file)](std::uint32_t line, std::uint32_t column) {
    return Location{file, line, column};
  });
}

Result<ParsedGraph> parse_graph(std::string_view text, Locator locate) {
  if (text.size() > ParsedGraph::kMaxBytes)
    return Error(locate(1, 1), "expected at most 1 GiB, found more");
  std::string clean;
  if (text.find('\r') != text.npos)
    text = clean = without_carriage_returns(text);

  ParsedGraph result{std::make_unique<Graph>(), std::move(locate), {}};
  try {
    Parser(text, result).parse();
  } catch (const SyntaxError& error) {
    const std::string_view before(text.data(), error.where);
    return Error(result.locate(std::uint32_t(std::ranges::count(before, '\n') + 1),
                               std::uint32_t(before.size() - before.rfind('\n'))),
                 error.message);
  }
  return result;
}

} // namespace guardjit::graph
// NOLINTEND(bugprone-suspicious-stringview-data-usage)
