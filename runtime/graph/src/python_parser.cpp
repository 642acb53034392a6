// Reads the Python that torch.fx generates, where each statement makes one node, renames a
// placeholder or releases values. Any other Python is refused, so that a hand-written function is
// never taken for a graph that it is not.

#include "python_parser.h"

#include "python_scope.h"
#include "python_signature.h"
#include "python_syntax.h"

// Pointers into the text are positions, and never C strings.
// NOLINTBEGIN(bugprone-suspicious-stringview-data-usage)
namespace guardjit::graph {
namespace {

using namespace std::string_view_literals;

/// All of a node but its name and type.
struct Operation {
  Opcode opcode;
  std::string target;
  Arguments args = {};
  Keywords kwargs = {};
};

Operation function(std::string_view target, Arguments args) {
  return {Opcode::CallFunction, std::string(target), std::move(args)};
}

std::string_view root_of(std::string_view dotted_name) { return take_until(dotted_name, "."); }

class PythonParser {
public:
  PythonParser(CodeCursor code, ParsedGraph& result) : code_(code), result_(result) {}

  std::string_view parse() {
    const std::uint32_t header_column = code_.column();
    position_ = {code_.line_number(), header_column};
    signature_ = read_signature(code_);
    for (const auto& [line, column, target, type, default_value] : signature_.placeholders) {
      position_ = {line, column};
      define(without_stars(target), type,
             {Opcode::Placeholder, std::string(target), default_value});
    }

    code_.skip_to_code();
    const std::uint32_t body_column = code_.column();
    while (find_statement(header_column, body_column)) {
      position_ = {code_.line_number(), code_.column()};
      const char* start = code_.rest().data();
      try {
        read_statement();
      } catch (const Error& error) {
        throw SyntaxError{start, error.what()};
      }
      code_.end_statement();
    }
    if (result_.positions.empty())
      result_.positions.push_back(position_);
    return code_.below();
  }

private:
  struct Variable {
    Node* node = nullptr;
    bool is_released = false;
    /// A placeholder that still has its parameter's name.
    bool is_parameter = false;
  };

  Graph& graph() const { return *result_.graph; }

  /// The program that printed the graph may have printed more, in the middle or at the end.
  bool find_statement(std::uint32_t header_column, std::uint32_t body_column) {
    if (!code_.at_line_end())
      return true;
    CodeCursor ahead = code_;
    if (!(has_returned_ ? ahead.next_line() : ahead.skip_to_code()))
      return false;
    const bool is_in_body = !ahead.at_line_end() && ahead.column() == body_column;
    if (has_returned_ && (!is_in_body || body_column <= header_column))
      return false;
    if (!is_in_body)
      ahead.fail("a statement that is indented like those above");
    code_ = ahead;
    return true;
  }

  // Variables

  Node* add(std::string_view name, std::string_view type, Operation operation) {
    Node* node = graph().create(operation.opcode, operation.target, std::move(operation.args),
                                std::move(operation.kwargs), {name, type, true});
    result_.positions.push_back(position_);
    return node;
  }

  void define(std::string_view name, std::string_view type, Operation operation) {
    const bool is_parameter = operation.opcode == Opcode::Placeholder;
    Node* node = add(name, type, std::move(operation));
    variables_[name] = {node, false, is_parameter};
  }

  /// An erased node stands in for a name that has no definition, and lint reports it.
  Node* use(std::string_view name) {
    Variable& variable = variables_[name];
    if (variable.is_released)
      throw SyntaxError{name.data(), excerpt(name, "") + " is used after it was set to None"};
    if (!variable.node)
      graph().erase(variable.node = add(name, {}, {Opcode::Placeholder, std::string(name)}));
    return variable.node;
  }

  bool is_variable(std::string_view name) const {
    const auto found = variables_.find(name);
    return found != variables_.end() && !found->second.node->erased();
  }

  // Statements

  void read_statement() {
    if (code_.accept("return"))
      return read_return();
    if (read_release() || skip_profiler_marker())
      return;
    CodeCursor ahead = code_;
    const std::string_view name = ahead.take_name();
    if (name.empty() || is_keyword(name))
      code_.fail("an assignment or 'return', as torch.fx writes them");
    code_ = ahead;
    if (std::optional<Operation> update = read_update(name))
      return name_update(name, std::move(*update));

    const std::string_view type = code_.take_annotation();
    code_.expect("=");
    if (contains(name, "_boxed_arg_") && code_.rest().starts_with('[')) {
      boxes_[name] = read_value();
      return;
    }
    ahead = code_;
    if (const std::string_view other = ahead.take_name();
        !other.empty() && ahead.at_statement_end())
      read_copy(name, type, code_.take_name());
    else
      define(name, type, read_operation());
  }

  /// `a = b = None`
  bool read_release() {
    CodeCursor ahead = code_;
    std::vector<std::string_view> names;
    while (!ahead.accept("None")) {
      if (names.emplace_back(ahead.take_name()).empty() || !ahead.accept("="))
        return false;
    }
    if (names.empty() || !ahead.at_statement_end())
      return false;
    for (const std::string_view name : names) {
      if (const auto found = variables_.find(name); found != variables_.end())
        found->second.is_released = true;
      else if (!boxes_.erase(name))
        fail_at(name, "the name of an earlier node");
    }
    code_ = ahead;
    return true;
  }

  bool skip_profiler_marker() {
    CodeCursor ahead = code_;
    const std::string_view marker = ahead.take_name();
    if (!marker.starts_with("_rf"))
      return false;
    if (ahead.accept("= torch._C._profiler._RecordFunctionFast(")) {
      ahead.take_quoted();
      for (const std::string_view token : {")"sv, ";"sv, marker, ".__enter__()"sv})
        ahead.expect(token);
    } else if (!ahead.accept(".__exit__(None, None, None)")) {
      return false;
    }
    code_ = ahead;
    return true;
  }

  /// What follows `name` in `name += 1` or `name[0] = 1`.
  std::optional<Operation> read_update(std::string_view name) {
    if (code_.accept("[")) {
      Node* object = use(name);
      Argument index = read_value();
      code_.expect("]");
      code_.expect("=");
      return function(*target_of(Syntax::SetItem), {object, std::move(index), read_value()});
    }
    if (const auto target = read_operator(Syntax::InPlace))
      return function(*target, {use(name), read_value()});
    return std::nullopt;
  }

  /// An update is no expression, so a second statement names its node: `;  iadd = x`.
  void name_update(std::string_view updated, Operation update) {
    code_.expect(";");
    const std::string_view name = code_.expect_name();
    const std::string_view type = code_.take_annotation();
    code_.expect("=");
    code_.expect(updated);
    define(name, type, std::move(update));
  }

  /// `name = other` names a placeholder, or starts the `y = x;  y += 1` that to_python() writes.
  void read_copy(std::string_view name, std::string_view type, std::string_view other) {
    if (code_.accept(";")) {
      code_.expect(name);
      const auto target = read_operator(Syntax::InPlace);
      if (!target)
        code_.fail("an operator such as '+='");
      return define(name, type, function(*target, {use(other), read_value()}));
    }
    const auto found = variables_.find(other);
    if (found == variables_.end() || !found->second.is_parameter || found->second.is_released)
      fail_at(other, "an operation, or a parameter that is not yet renamed");
    Node* placeholder = found->second.node;
    variables_.erase(found);
    placeholder->rename(name);
    if (placeholder->name() != name)
      fail_at(name, "a name that is free");
    variables_[name] = {placeholder};
  }

  void read_return() {
    const bool is_pytree = code_.accept("pytree.tree_unflatten(");
    const bool is_wrapped = !is_pytree && code_.accept("(self._dynamo_bytecode_unflatten(");
    const bool rebuilds =
        is_pytree || is_wrapped || code_.accept("self._dynamo_bytecode_unflatten(");
    Argument result =
        is_pytree && code_.accept("self._out_shuffle_graph(") ? read_shuffled() : read_result();
    if (rebuilds)
      code_.expect(is_pytree ? ", self._out_spec)" : is_wrapped ? ", _fn_args),)" : ", _fn_args)");
    add({}, signature_.result_type, {Opcode::Output, "output", {std::move(result)}});
    has_returned_ = true;

    // Pytrees that have no leaves are never unpacked, and make no placeholders.
    if (rebuilds && !std::exchange(signature_.is_unpacked, true))
      for (Node* parameter : graph().find_nodes(Opcode::Placeholder))
        if (parameter->users().empty())
          graph().erase(parameter);
  }

  /// A listing with descriptions gives each result a line.
  Argument read_result() {
    CodeCursor ahead = code_;
    const bool is_list = ahead.accept("[");
    if (!(is_list || ahead.accept("(")) || !ahead.at_line_end())
      return read_value();
    code_ = ahead;
    Arguments items;
    const bool comma = code_.read_list(is_list ? "]" : ")", [&] { items.push_back(read_value()); });
    if (is_list)
      return Argument::list(std::move(items));
    return items.size() == 1 && !comma ? items[0] : Argument::tuple(std::move(items));
  }

  Argument read_shuffled() {
    for (const std::string_view leaf : signature_.leaves) {
      code_.expect(leaf);
      code_.accept(",");
    }
    Arguments items;
    code_.read_list(")", [&] { items.push_back(read_value()); });
    return Argument::tuple(std::move(items));
  }

  // Operations

  Operation read_operation() {
    if (std::optional<Operation> operation = read_module_access())
      return std::move(*operation);
    if (const auto target = read_prefix())
      return function(*target, {read_value()});
    const CodeCursor start = code_;
    if (std::optional<Operation> call = read_named(); call && code_.at_statement_end())
      return std::move(*call);

    // What looked like a call was a constant, as in `device(type='cpu') == x`.
    code_ = start;
    Argument left = read_operand();
    if (code_.accept("[")) {
      Argument index = read_value();
      code_.expect("]");
      return function(*target_of(Syntax::GetItem), {std::move(left), std::move(index)});
    }
    if (code_.accept("."))
      return read_member(std::move(left), code_.expect_name());
    const auto target = read_operator(Syntax::Infix);
    if (!target)
      code_.fail("a call or an operator");
    return function(*target, {std::move(left), read_value()});
  }

  std::optional<std::string_view> read_operator(Syntax::Form form) {
    CodeCursor ahead = code_;
    const auto target = target_of(form, ahead.take_symbol());
    if (target)
      code_ = ahead;
    return target;
  }

  /// The sign in `-2 ** x` belongs to the number, since one statement is one node.
  std::optional<std::string_view> read_prefix() {
    const std::string_view symbol = code_.rest().substr(0, 1);
    const auto target = target_of(Syntax::Prefix, symbol);
    CodeCursor ahead = code_;
    if (!target || !ahead.accept(symbol) || ahead.take_name().empty() || !ahead.at_statement_end())
      return std::nullopt;
    code_.expect(symbol);
    return target;
  }

  /// `self.a.b` or `getattr(self.layers, "0").b`, which may be called.
  std::optional<Operation> read_module_access() {
    CodeCursor ahead = code_;
    std::size_t open = 0;
    while (ahead.accept("getattr("))
      ++open;
    if (!ahead.accept("self"))
      return std::nullopt;
    code_ = ahead;

    std::string path;
    for (;; --open) {
      while (code_.accept("."))
        path.append(".").append(code_.expect_name());
      if (open == 0)
        break;
      path.append(".").append(read_attribute_name());
    }
    if (path.empty())
      code_.fail("'.'");
    Operation operation{Opcode::GetAttr, path.substr(1)};
    if (code_.accept("(")) {
      operation.opcode = Opcode::CallModule;
      read_arguments(operation);
    }
    return operation;
  }

  /// `, "0")`
  std::string_view read_attribute_name() {
    code_.expect(",");
    const std::string_view start = code_.rest(), name = code_.take_quoted();
    if (name.empty() || name.find_first_of(".\\\r") != name.npos)
      fail_at(start, "an attribute's name");
    code_.expect(")");
    return name;
  }

  /// `f(...)`, `torch.f(...)`, `x.method(...)` or `x.attribute`.
  std::optional<Operation> read_named() {
    const std::string_view name = code_.take_dotted_name(), root = root_of(name);
    const bool is_dotted = root.size() < name.size();
    if (is_dotted && (root != "torch" || is_variable(root))) {
      const std::string_view member = name.substr(root.size() + 1);
      if (const std::size_t dot = member.find('.'); dot != member.npos)
        fail_at(member.substr(dot), "one operation in a statement");
      return read_member(use(root), member);
    }
    if (name.empty() || !code_.accept("("))
      return std::nullopt;
    if (is_variable(name) || is_keyword(name))
      fail_at(name, "a function");
    Operation call{Opcode::CallFunction, is_dotted ? std::string(name) : function_named(name)};
    read_arguments(call);
    return call;
  }

  Operation read_member(Argument object, std::string_view name) {
    if (!code_.accept("("))
      return function(*target_of(Syntax::GetAttr), {std::move(object), std::string(name)});
    Operation call{Opcode::CallMethod, std::string(name), {std::move(object)}};
    read_arguments(call);
    return call;
  }

  void read_arguments(Operation& call) {
    std::unordered_set<std::string_view> keywords;
    code_.read_list(")", [&] {
      CodeCursor ahead = code_;
      const std::string_view name = ahead.take_name();
      if (name.empty() || !ahead.accept("=")) {
        if (!keywords.empty())
          code_.fail("a keyword");
        return call.args.push_back(read_positional());
      }
      if (!keywords.insert(name).second)
        throw SyntaxError{name.data(), "the keyword " + excerpt(name, "") + " is given twice"};
      code_ = ahead;
      call.kwargs.push_back({std::string(name), read_value()});
    });
  }

  // Values

  Argument read_value() {
    const std::string_view start = code_.rest();
    Argument value = code_.expect_value(reader_);
    if (const std::string_view name = find_computation(value); !name.empty())
      throw SyntaxError{start.data(), "expected a node's name or a constant, found " +
                                          excerpt(name, "") + ", which needs its own statement"};
    return value;
  }

  Argument read_positional() {
    CodeCursor ahead = code_;
    const auto box = boxes_.find(ahead.take_name());
    if (box == boxes_.end() || box->second.is_none())
      return read_value();
    code_ = ahead;
    return std::exchange(box->second, {});
  }

  /// to_python() puts a number in brackets.
  Argument read_operand() {
    if (CodeCursor ahead = code_; ahead.accept("(") && !ahead.accept(")")) {
      Argument value = ahead.expect_value(reader_);
      if (value.kind() <= Argument::Kind::Float && ahead.accept(")")) {
        code_ = ahead;
        return value;
      }
    }
    return read_value();
  }

  /// The name of a call or an attribute in `value` that is no `repr` of a constant, if there is
  /// one.
  std::string_view find_computation(const Argument& value) const {
    const bool is_record = value.kind() == Argument::Kind::Record;
    if (is_record || value.kind() == Argument::Kind::Global) {
      const std::string_view name = value.string(), root = root_of(name);
      if (!(is_record ? names_a_class(name) : names_a_constant(name)) || root == "self" ||
          is_variable(root))
        return name;
    }
    for (const auto parts : {value.keys(), value.items()})
      for (const Argument& part : parts)
        if (const std::string_view name = find_computation(part); !name.empty())
          return name;
    return {};
  }

  CodeCursor code_;
  ParsedGraph& result_;
  Signature signature_;
  /// The line and column of the statement being read.
  std::pair<std::uint32_t, std::uint32_t> position_;
  std::unordered_map<std::string_view, Variable> variables_;
  /// Lists that are built ahead of the one call that empties them.
  std::unordered_map<std::string_view, Argument> boxes_;
  bool has_returned_ = false;
  ArgumentReader reader_{[this](std::string_view name) { return use(name); }};
};

} // namespace

std::string_view parse_python(CodeCursor code, ParsedGraph& result) {
  return PythonParser(code, result).parse();
}

} // namespace guardjit::graph
// NOLINTEND(bugprone-suspicious-stringview-data-usage)
