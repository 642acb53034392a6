#include "python_scope.h"

#include "repr.h"

#include <algorithm>
#include <cmath>

namespace guardjit::graph {
namespace {

using Kind = Argument::Kind;

/// The globals that torch.fx gives generated source, whose names no node takes.
constexpr std::pair<std::string_view, std::string_view> kUsualGlobals[] = {
    {"torch", "torch"},  {"torch.device", "device"},        {"math.inf", "inf"},
    {"math.nan", "nan"}, {"torch.fx._pytree", "fx_pytree"}, {"torch.utils._pytree", "pytree"},
};

/// Whether `import torch` is enough to reach it.
bool is_in_torch(std::string_view path) {
  return path.starts_with("torch.") && !path.starts_with("torch._dynamo.") &&
         !path.starts_with("torch._inductor.");
}

bool is_builtin(std::string_view name) {
  return is_reserved(name) && !is_keyword(name) && name != "NoneType" &&
         std::ranges::none_of(kUsualGlobals, [&](auto usual) { return usual.second == name; });
}

} // namespace

PythonScope::PythonScope(const Graph& graph, const PythonOptions& options)
    : options_(options), variables_(graph.id_limit()) {
  name_parameters(graph);
  for (const Node* node : graph.nodes())
    if (std::string_view& variable = variables_[std::size_t(node->id())]; variable.empty())
      variable = names_.create(node->name());
}

void PythonScope::name_parameters(const Graph& graph) {
  const std::vector<Node*> placeholders = graph.find_nodes(Opcode::Placeholder);
  const auto claim = [&](std::string_view name) {
    return is_plain_name(name) && names_.claim(name) && parameter_names_.insert(name).second;
  };
  const auto claim_all = [&](const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      if (!is_plain_name(without_stars(name)))
        throw Error("the convention's '" + name + "' is not a name in Python");
      claim(without_stars(name));
    }
  };
  // A first placeholder called `self` is the module.
  if (placeholders.empty() || placeholders[0]->target() != "self")
    claim("self");
  if (std::holds_alternative<BoxedConvention>(graph.convention))
    for (const std::string_view name : {"args_list", "args_iter"})
      claim(name);
  if (const auto* convention = std::get_if<ExportConvention>(&graph.convention))
    claim_all(convention->leaves);

  for (const Node* node : placeholders)
    if (claim(without_stars(node->target())))
      parameters_[node] = node->target();
  // These are read before any placeholder is assigned, so the two may share names.
  if (const auto* convention = std::get_if<ExportConvention>(&graph.convention))
    claim_all(convention->parameters);
  if (const auto* convention = std::get_if<PytreeConvention>(&graph.convention))
    claim_all(convention->parameters);

  for (const Node* node : placeholders) {
    std::string_view& variable = variables_[std::size_t(node->id())];
    const std::string_view name = without_stars(node->target());
    if (!parameters_.contains(node)) {
      variable = names_.create(node->name());
      const std::string stars(node->target().size() - name.size(), '*');
      parameters_[node] = save(arena_, stars + std::string(variable));
    } else if (name == node->name() && !is_reserved(name) && name != "self") {
      variable = name;
    }
  }
}

// Globals

std::string PythonScope::unwritable(std::string text) const {
  if (!options_.verbose)
    throw Error("Python has no source for " + one_line(std::move(text)));
  return one_line(std::move(text));
}

/// Makes `name`, or another if a parameter hides that, stand for `path`.
std::string_view PythonScope::bind(std::string_view name, std::string_view path) {
  const bool usable = is_reserved(name) && !parameter_names_.contains(name);
  if (!usable)
    name = names_.create(name);
  if (!usable || !path.starts_with("builtins."))
    globals_.push_back({std::string(name), std::string(path)});
  return name;
}

std::string PythonScope::spell_global(std::string_view path) {
  for (const auto& [usual_path, name] : kUsualGlobals)
    if (path == usual_path)
      return std::string(bind(name, path));
  if (is_builtin(path))
    return std::string(global("builtins." + std::string(path)));
  if (is_in_torch(path)) {
    Writer out;
    write_path(out, path.substr(path.find('.') + 1), [&] { out << global("torch"); });
    return out.take();
  }
  bool importable = path.find('.') != path.npos;
  for_each_piece(path, '.', [&](std::string_view name) { importable &= is_plain_name(name); });
  if (!importable)
    return unwritable(std::string(path));
  const std::string_view last = path.substr(path.find('.') + 1);
  if (path.starts_with("builtins.") && is_builtin(last))
    return std::string(bind(last, path));
  globals_.push_back({std::string(fresh(path)), std::string(path)});
  return globals_.back().name;
}

std::string_view PythonScope::global(std::string_view path) {
  if (const auto found = spellings_.find(path); found != spellings_.end())
    return found->second;
  const std::string_view spelling = save(arena_, spell_global(path));
  return spellings_[save(arena_, path)] = spelling;
}

// Expressions

void PythonScope::write_float(Writer& out, double number) {
  if (std::isfinite(number))
    graph::write_leaf(out, number);
  else
    out << (number < 0 ? "-" : "") << global(std::isnan(number) ? "math.nan" : "math.inf");
}

void PythonScope::write_leaf(Writer& out, const Argument& leaf) {
  const Painted painted(out, options_, colour::kBlue);
  const std::string_view text = leaf.string();
  constexpr std::string_view kClass = "<class '";
  switch (leaf.kind()) {
  case Kind::Float:
    return write_float(out, *leaf.get_if<double>());
  case Kind::Complex:
    // A literal would lose the sign of a zero, and cannot hold an infinity.
    write_float(out << global("complex") << '(', leaf.complex()->real());
    write_float(out << ", ", leaf.complex()->imag());
    out << ')';
    return;
  case Kind::ScalarType:
  case Kind::Layout:
  case Kind::MemoryFormat:
    out << global(leaf.text());
    return;
  case Kind::Device:
    out << global("torch.device") << std::string_view(leaf.text()).substr(sizeof "device" - 1);
    return;
  case Kind::Global:
    out << global(text);
    return;
  case Kind::Verbatim:
    if (text.starts_with(kClass) && text.ends_with("'>") && text.size() > kClass.size() + 2)
      out << global(text.substr(kClass.size(), text.size() - kClass.size() - 2));
    else if (text.starts_with('<') || text.find_first_of("\r\n") != text.npos)
      out << unwritable(std::string(text));
    else
      out << text;
    return;
  case Kind::Object: {
    std::string_view& name = objects_[Constant(leaf.object())];
    if (name.empty())
      globals_.push_back({std::string(name = fresh("_object")), {}, leaf.object()});
    out << name;
    return;
  }
  case Kind::Symbolic:
  case Kind::Tensor:
    out << unwritable(leaf.text());
    return;
  default:
    graph::write_leaf(out, leaf);
  }
}

void PythonScope::write(Writer& out, const Argument& argument) {
  if (const Node* node = argument.node()) {
    if (variable(*node).empty())
      throw Error("'" + std::string(node->name()) + "' is not in the graph");
    out << variable(*node);
    return;
  }
  const Kind kind = argument.kind();
  if (kind == Kind::Slice) {
    write_call(out << global("slice"), argument.items(), {});
  } else if (kind == Kind::Record) {
    const auto positional = argument.items().size() - argument.keys().size();
    Keywords keywords;
    for (const Argument& key : argument.keys())
      keywords.push_back(
          {std::string(key.string()), argument.items()[positional + keywords.size()]});
    write_call(out << global(argument.string()), argument.items().first(positional), keywords);
  } else if (!write_container(out, argument, [&](const Argument& item) { write(out, item); })) {
    write_leaf(out, argument);
  }
}

void PythonScope::write_operand(Writer& out, const Argument& argument) {
  const Kind kind = argument.kind();
  if (kind != Kind::Int && kind != Kind::Float && kind != Kind::Verbatim)
    return write(out, argument);
  write(out << '(', argument);
  out << ')';
}

void PythonScope::write_call(Writer& out, std::span<const Argument> args,
                             std::span<const Keyword> kwargs) {
  out << '(';
  out.join(args, [&](const Argument& argument) { write(out, argument); });
  if (!args.empty() && !kwargs.empty())
    out << ", ";
  out.join(kwargs, [&](const Keyword& keyword) {
    if (is_plain_name(keyword.name))
      write(out << keyword.name << " = ", keyword.value);
    else
      write(out << "**", Argument::dict({keyword.name}, {keyword.value}));
  });
  out << ')';
}

void PythonScope::write_path(Writer& out, std::string_view path,
                             const std::function<void()>& write_base) {
  for_each_piece(path, '.', [&](std::string_view name) {
    if (!is_plain_name(name))
      out << global("getattr") << '(';
  });
  write_base();
  for_each_piece(path, '.', [&](std::string_view name) {
    if (is_plain_name(name)) {
      out << '.' << name;
    } else {
      out << ", " << string_repr(name, '"');
      out << ')';
    }
  });
}

void PythonScope::write_type(Writer& out, std::string_view type) {
  if (is_builtin(type) || type == "torch.Tensor" || type == "torch.nn.parameter.Parameter" ||
      type == "torch.SymInt" || type == "torch.SymFloat" || type == "torch.SymBool")
    out << global(type);
  else
    out << string_repr(type);
}

std::string PythonCode::imports() const {
  Writer out;
  for (const auto& [name, path, object] : globals) {
    if (path.empty())
      continue;
    const std::size_t dot = path.rfind('.');
    const std::string_view last = std::string_view(path).substr(dot + 1);
    if (dot != path.npos)
      out << "from " << std::string_view(path).substr(0, dot) << ' ';
    out << "import " << last;
    if (name != last)
      out << " as " << name;
    out << '\n';
  }
  return out.take();
}

} // namespace guardjit::graph
