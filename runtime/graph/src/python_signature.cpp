// A convention's prologue makes no nodes. It only says what the placeholders are called.

#include "python_signature.h"

#include <unordered_map>

// Pointers into the text are positions, and never C strings.
// NOLINTBEGIN(bugprone-suspicious-stringview-data-usage)
namespace guardjit::graph {
namespace {

using Placeholder = Signature::Placeholder;

/// `name` or `name: type`, where the name may have stars.
Placeholder read_placeholder(CodeCursor& code) {
  Placeholder placeholder{code.line_number(), code.column()};
  const std::string_view start = code.rest();
  const std::size_t stars = start.starts_with("**") ? 2 : start.starts_with('*');
  if (stars)
    code.expect(start.substr(0, stars));
  const std::string_view name = code.expect_name();
  if (name.data() != start.data() + stars)
    fail_at(start.substr(stars), "a name");
  placeholder.target = start.substr(0, stars + name.size());
  placeholder.type = code.take_annotation();
  return placeholder;
}

void read_parameters(CodeCursor& code, Signature& signature) {
  ArgumentReader constants([](std::string_view name) -> Node* { fail_at(name, "a constant"); });
  code.expect("def forward(");
  code.skip_to_code();
  if (!code.accept("self"))
    code.fail("'self'");
  code.take_annotation();
  code.accept(",");
  code.read_list(")", [&] {
    // A lone star only makes the rest keywords.
    if (code.rest().starts_with("*,"))
      return code.expect("*");
    Placeholder& parameter = signature.placeholders.emplace_back(read_placeholder(code));
    if (code.accept("="))
      parameter.default_value.push_back(code.expect_value(constants));
  });
  if (code.accept("->"))
    signature.result_type = code.expect_type();
  code.expect(":");
}

/// Reads `x = next(args_iter)` for each placeholder.
bool read_boxed(CodeCursor& code, Signature& signature) {
  if (!code.accept("args_iter = iter(args_list)"))
    return false;
  signature.placeholders.clear();
  for (code.skip_to_code(); !code.accept("args_list.clear()"); code.skip_to_code()) {
    signature.placeholders.push_back(read_placeholder(code));
    code.expect("= next(args_iter)");
  }
  return true;
}

/// Reads `a, b, =`. It takes nothing if the statement assigns to no tuple.
std::vector<Placeholder> read_targets(CodeCursor& code) {
  CodeCursor ahead = code;
  ahead.take_name();
  ahead.take_annotation();
  std::vector<Placeholder> targets;
  if (!ahead.accept(","))
    return targets;
  do {
    targets.push_back(read_placeholder(code));
    code.expect(",");
  } while (!code.accept("="));
  return targets;
}

/// Passes `opening` and all up to its closing bracket, which may only name the parameters.
void skip_unpacking(CodeCursor& code, std::string_view opening) {
  code.expect(opening);
  for (std::size_t open = 1; open > 0;) {
    if (code.accept("(") || code.accept("[") || code.accept("{"))
      ++open;
    else if (code.accept(")") || code.accept("]") || code.accept("}"))
      --open;
    else if (!code.accept(",") && !code.accept(":") && code.take_quoted().empty() &&
             code.take_dotted_name().empty())
      code.fail("a parameter or a closing bracket");
  }
  code.end_statement();
}

/// Reads statements such as `x: int`, and gives each name's type.
std::unordered_map<std::string_view, std::string_view> read_declarations(CodeCursor& code) {
  std::unordered_map<std::string_view, std::string_view> types;
  while (code.skip_to_code()) {
    CodeCursor ahead = code;
    const std::string_view name = ahead.take_name();
    const std::string_view type = ahead.take_annotation();
    if (name.empty() || name == "return" || !ahead.at_statement_end())
      break;
    types[name] = type;
    (code = ahead).end_statement();
  }
  return types;
}

/// Reads the prologue of a graph that Dynamo captured for export.
bool read_captured(CodeCursor& code, Signature& signature) {
  if (!code.rest().starts_with("_fn_args = ("))
    return false;
  skip_unpacking(code, "_fn_args = (");
  code.skip_to_code();
  signature.placeholders = read_targets(code);
  code.expect("self._dynamo_bytecode_flatten(*_fn_args)");
  return true;
}

bool read_pytree(CodeCursor& code, Signature& signature) {
  const CodeCursor start = code;
  const auto types = read_declarations(code);
  std::vector<Placeholder> targets = read_targets(code);
  if (targets.empty()) {
    code = start;
    return false;
  }
  if (code.rest().starts_with("pytree.")) {
    skip_unpacking(code, "pytree.tree_leaves(");
    for (const Placeholder& leaf : targets)
      signature.leaves.push_back(leaf.target);
    code.skip_to_code();
    targets = read_targets(code);
    skip_unpacking(code, "self._in_shuffle_graph(");
  } else {
    skip_unpacking(code, "fx_pytree.tree_flatten_spec(");
  }
  for (Placeholder& target : targets)
    if (const auto declared = types.find(target.target); declared != types.end())
      target.type = declared->second;
  signature.placeholders = std::move(targets);
  return true;
}

} // namespace

Signature read_signature(CodeCursor& code) {
  Signature signature;
  read_parameters(code, signature);
  code.skip_to_code();
  signature.is_unpacked =
      read_boxed(code, signature) || read_captured(code, signature) || read_pytree(code, signature);
  return signature;
}

} // namespace guardjit::graph
// NOLINTEND(bugprone-suspicious-stringview-data-usage)
