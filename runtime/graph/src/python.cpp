// The statements of a generated function, laid out as torch.fx lays them out.

#include "python_scope.h"
#include "python_syntax.h"
#include "repr.h"

#include <guardjit/predicate.h>

#include <algorithm>

namespace guardjit::graph {
namespace {

/// Whether the node's arguments suit the form. If not, an ordinary call says the same.
bool fits(Syntax::Form form, const Node& node) {
  const auto args = node.args();
  return form != Syntax::Call && node.kwargs().empty() &&
         args.size() == (form == Syntax::Prefix    ? 1
                         : form == Syntax::SetItem ? 3
                                                   : 2) &&
         (form != Syntax::GetAttr ||
          (args[1].kind() == Argument::Kind::String && is_plain_name(args[1].string())));
}

class Generator {
public:
  Generator(const Graph& graph, const PythonOptions& options)
      : graph_(graph), options_(options), scope_(graph, options), out_(kUsualLine * graph.size()),
        placeholders_(graph.find_nodes(Opcode::Placeholder)), uses_seen_(graph.id_limit()) {}

  PythonCode generate() {
    lines_.reserve(graph_.size() + 1);
    write_prologue();
    const std::size_t body_start = out_.size(), first_line = lines_.size();
    if (options_.profiler_markers)
      marker_ = enter_marker("_rf", "ENTER_GRAPH_PLACEHOLDER_KEY");
    position_ = 0;
    for (const Node* node : graph_.nodes()) {
      blaming(*node, [&] { write_node(*node); });
      ++*position_;
    }
    position_.reset();
    if (graph_.body_transformer())
      transform(body_start, first_line);
    if (lines_.size() == first_line)
      line() << "pass";
    return {(out_ << '\n').take(), scope_.take_globals(), std::move(lines_)};
  }

private:
  static constexpr std::size_t kUsualLine = 128;
  static constexpr std::string_view kIndent = "\n    ";

  template <class Body>
  static void blaming(const Node& node, Body body) {
    try {
      body();
    } catch (const Error& error) {
      throw Error("node '" + std::string(node.name()) + "': " + error.what());
    }
  }

  /// Starts a line. It ends when the next one starts.
  Writer& line(std::string_view start = kIndent) {
    lines_.push_back(position_);
    return out_ << start;
  }

  // The signature, and what turns its parameters into placeholders

  void write_prologue() {
    std::visit(Overloaded{
                   [&](PlainConvention) { write_plain_signature(); },
                   [&](BoxedConvention) { write_boxed_prologue(); },
                   [&](const PytreeConvention& convention) { write_pytree_prologue(convention); },
                   [&](const ExportConvention& convention) { write_export_prologue(convention); },
               },
               graph_.convention);
  }

  void add_parameter(std::string_view text) {
    if (options_.descriptions)
      line() << text << ',';
    else
      out_ << (out_.view().ends_with('(') ? "" : ", ") << text;
  }

  void open_signature() {
    line("def forward(");
    add_parameter("self");
  }

  void close_signature() {
    (options_.descriptions ? line("\n") : out_) << ')';
    for (const Node* output : graph_.find_nodes(Opcode::Output)) {
      if (!output->type().empty()) {
        scope_.write_type(out_ << " -> ", output->type());
        break;
      }
    }
    out_ << ':';
  }

  void write_signature(std::span<const std::string> parameters) {
    open_signature();
    for (const std::string& parameter : parameters)
      if (parameter != "self")
        add_parameter(parameter);
    close_signature();
  }

  void write_plain_signature() {
    open_signature();
    bool defaults = false, keyword_only = false, closed = false;
    for (const Node* node : placeholders_) {
      const std::string_view parameter = scope_.parameter(*node);
      if (parameter == "self")
        continue;
      blaming(*node, [&] {
        const bool starred = parameter.starts_with('*'), has_default = !node->args().empty();
        if (closed || (starred && (has_default || (keyword_only && parameter[1] != '*'))) ||
            !node->inputs().empty())
          throw Error("Python allows no such parameter here");
        // Only a keyword-only parameter may lack a default after one that has.
        if (defaults && !has_default && !starred && !std::exchange(keyword_only, true))
          add_parameter("*");
        defaults |= has_default;
        keyword_only |= starred;
        closed = parameter.starts_with("**");

        Writer text;
        write_annotation(text << parameter, *node);
        if (has_default)
          scope_.write(text << " = ", node->args()[0]);
        add_parameter(text.view());
        write_description(*node, 0);
      });
    }
    close_signature();
  }

  std::string_view bare_parameter(const Node* placeholder) const {
    return without_stars(scope_.parameter(*placeholder));
  }

  void write_boxed_prologue() {
    write_signature(std::vector<std::string>{"args_list"});
    if (placeholders_.empty())
      return;
    line() << "args_iter = " << scope_.global("iter") << "(args_list)";
    for (const Node* node : placeholders_)
      if (bare_parameter(node) != "self")
        line() << bare_parameter(node) << " = " << scope_.global("next") << "(args_iter)";
    line() << "args_list.clear()";
  }

  Writer& write_names(std::span<const std::string> names) {
    return out_.join(names, [&](const std::string& name) { out_ << without_stars(name); });
  }

  /// `a, b, = `, after a line for each annotation.
  Writer& assign_placeholders() {
    for (const Node* node : placeholders_) {
      Writer annotation;
      write_annotation(annotation, *node);
      if (annotation.size())
        line() << bare_parameter(node) << annotation.view();
    }
    return line().join(placeholders_, [&](const Node* node) { out_ << bare_parameter(node); })
           << ", = ";
  }

  void write_pytree_prologue(const PytreeConvention& convention) {
    const std::span parameters(convention.parameters);
    const auto keywords =
        convention.keywords ? *convention.keywords : std::span<const std::string>();
    if (keywords.size() > parameters.size())
      throw Error("the convention has more keywords than parameters");
    write_signature(parameters);
    if (placeholders_.empty())
      return;
    std::size_t next = parameters.size() - keywords.size();
    assign_placeholders() << scope_.global("torch.fx._pytree") << ".tree_flatten_spec"
                          << (convention.keywords ? "(([" : "([");
    write_names(parameters.first(next)) << ']';
    if (convention.keywords) {
      out_ << ", {";
      out_.join(keywords, [&](const std::string& keyword) {
        out_ << string_repr(keyword);
        out_ << ':' << parameters[next++];
      });
      out_ << "})";
    }
    out_ << ", self._in_spec)";
  }

  void write_export_prologue(const ExportConvention& convention) {
    write_signature(convention.parameters);
    if (convention.leaves.empty())
      return;
    line();
    write_names(convention.leaves)
        << ", = " << scope_.global("torch.utils._pytree") << ".tree_leaves(("
        << (convention.passes_self ? "self" : "")
        << (convention.passes_self && !convention.parameters.empty() ? ", " : "");
    write_names(convention.parameters) << ",))";
    if (placeholders_.empty())
      return;
    assign_placeholders() << "self._in_shuffle_graph(";
    write_names(convention.leaves) << ')';
  }

  // The body

  void write_node(const Node& node) {
    const Opcode opcode = node.opcode();
    if (opcode == Opcode::Placeholder) {
      if (bare_parameter(&node) != scope_.variable(node))
        line() << scope_.variable(node) << " = " << bare_parameter(&node);
      return;
    }
    if (opcode == Opcode::Output) {
      exit_marker(marker_);
      return write_return(node);
    }
    if (options_.verbose)
      write_origin(node);
    std::string_view marker;
    if (options_.profiler_markers && opcode != Opcode::GetAttr)
      marker = enter_marker("_rf_" + std::string(node.name()), std::to_string(*position_));

    line();
    const auto args = node.args();
    if (opcode == Opcode::CallFunction) {
      write_function(node);
    } else if (opcode == Opcode::CallMethod) {
      scope_.write_path(assign(node), node.target(), [&] { scope_.write_operand(out_, args[0]); });
      scope_.write_call(out_, args.subspan(1), node.kwargs());
    } else {
      scope_.write_path(assign(node), node.target(), [&] { out_ << "self"; });
      if (opcode == Opcode::CallModule)
        scope_.write_call(out_, args, node.kwargs());
    }
    release_after(node);
    exit_marker(marker);
  }

  void write_annotation(Writer& out, const Node& node) {
    if (!(options_.verbose && write_value_annotation(out, node, options_)) && !node.type().empty())
      scope_.write_type(out << " : ", node.type());
  }

  Writer& assign(const Node& node) {
    write_annotation(out_ << scope_.variable(node), node);
    return out_ << " = ";
  }

  void write_function(const Node& node) {
    const auto [found, added] = functions_.try_emplace(node.target().data());
    auto& [syntax, spelling] = found->second;
    if (added)
      syntax = syntax_of(node.target());
    const auto args = node.args();
    const auto write_subscript = [&] {
      scope_.write_operand(out_, args[0]);
      scope_.write(out_ << '[', args[1]);
      out_ << ']';
    };

    switch (fits(syntax.form, node) ? syntax.form : Syntax::Call) {
    case Syntax::Call:
      if (spelling.empty())
        spelling = scope_.global(node.target());
      return scope_.write_call(assign(node) << spelling, args, node.kwargs());
    case Syntax::Prefix:
      return scope_.write(assign(node) << syntax.text, args[0]);
    case Syntax::Infix:
      if (syntax.text == " ** " && !args[0].node() && args[0].text().starts_with('-'))
        scope_.write_operand(assign(node), args[0]);
      else
        scope_.write(assign(node), args[0]);
      return scope_.write(out_ << syntax.text, args[1]);
    case Syntax::InPlace:
      // On the new name: an immutable input must keep its value.
      scope_.write(assign(node), args[0]);
      return scope_.write(out_ << ";  " << scope_.variable(node) << syntax.text, args[1]);
    case Syntax::GetItem:
      assign(node);
      return write_subscript();
    case Syntax::SetItem:
      write_subscript();
      scope_.write(out_ << " = ", args[2]);
      out_ << ";  ";
      return scope_.write(assign(node), args[0]);
    case Syntax::GetAttr:
      scope_.write_operand(assign(node), args[0]);
      out_ << '.' << args[1].string();
    }
  }

  /// `;  a = b = None`, for the values that nothing below needs.
  void release_after(const Node& node) {
    std::optional<Painted> painted;
    const auto release = [&](const Node& dead) {
      if (!painted)
        painted.emplace(out_ << ";  ", options_, colour::kDim);
      out_ << scope_.variable(dead) << " = ";
    };
    for (const Node* input : node.inputs())
      if (++uses_seen_[std::size_t(input->id())] == input->users().size())
        release(*input);
    if (node.users().empty())
      release(node);
    if (painted)
      out_ << "None";
  }

  void write_return(const Node& node) {
    const Argument& result = node.args()[0];
    const auto* pytree = std::get_if<PytreeConvention>(&graph_.convention);
    const auto* exported = std::get_if<ExportConvention>(&graph_.convention);
    const bool rebuilds = exported || (pytree && pytree->rebuilds_output);
    const bool is_tuple = result.kind() == Argument::Kind::Tuple;
    const bool is_sequence = is_tuple || result.kind() == Argument::Kind::List;

    line() << "return ";
    if (rebuilds)
      out_ << scope_.global("torch.utils._pytree") << ".tree_unflatten(";
    if (exported) {
      if (!is_sequence)
        throw Error("the export convention needs a tuple or a list of results");
      out_ << "self._out_shuffle_graph(";
      write_names(exported->leaves);
      for (const Argument& item : result.items())
        scope_.write(out_ << (out_.view().ends_with('(') ? "" : ", "), item);
      out_ << ')';
    } else if (options_.descriptions && is_sequence && !node.meta().descriptions.empty()) {
      out_ << (is_tuple ? '(' : '[');
      for (std::size_t i = 0; i < result.items().size(); ++i) {
        scope_.write(line() << "    ", result.items()[i]);
        out_ << ',';
        write_description(node, i);
      }
      line() << (is_tuple ? ')' : ']');
    } else {
      scope_.write(out_, result);
    }
    if (rebuilds)
      out_ << ", self._out_spec)";
  }

  // Extras

  void write_description(const Node& node, std::size_t index) {
    if (options_.descriptions && index < node.meta().descriptions.size())
      out_ << "  # " << one_line(node.meta().descriptions[index]);
  }

  void write_origin(const Node& node) {
    std::string comment = origin_comment(node, options_);
    if (comment == origin_)
      return;
    if (!out_.view().ends_with(':'))
      line("\n");
    const Painted painted(line(), options_, colour::kDim);
    out_ << (origin_ = std::move(comment));
  }

  std::string_view enter_marker(const std::string& candidate, const std::string& label) {
    const std::string_view name = scope_.fresh(candidate);
    line() << name << " = " << scope_.global("torch._C._profiler._RecordFunctionFast") << "('## "
           << label << " ##'); " << name << ".__enter__()";
    return name;
  }

  void exit_marker(std::string_view name) {
    if (!name.empty())
      line() << name << ".__exit__(None, None, None)";
  }

  void transform(std::size_t body_start, std::size_t first_line) {
    const std::string text = out_.take();
    std::vector<SourceLine> body;
    if (body_start < text.size())
      for_each_piece(std::string_view(text).substr(body_start + 1), '\n',
                     [&](std::string_view each) {
                       each.remove_prefix(std::min(each.size(), kIndent.size() - 1));
                       body.push_back({std::string(each), lines_[first_line + body.size()]});
                     });
    graph_.body_transformer()(body);

    out_ << std::string_view(text).substr(0, body_start);
    lines_.resize(first_line);
    for (const SourceLine& each : body) {
      position_ = each.node;
      for_each_piece(each.text, '\n', [&](std::string_view piece) {
        line(piece.empty() ? "\n" : kIndent) << piece;
      });
    }
  }

  const Graph& graph_;
  const PythonOptions& options_;
  PythonScope scope_;
  Writer out_;
  const std::vector<Node*> placeholders_;
  /// By node: how many of its users have been written.
  std::vector<std::uint32_t> uses_seen_;
  /// By the address of the interned target.
  std::unordered_map<const char*, std::pair<Syntax, std::string_view>> functions_;
  std::vector<std::optional<std::uint32_t>> lines_;
  std::optional<std::uint32_t> position_;
  std::string origin_;
  std::string_view marker_;
};

} // namespace

Result<PythonCode> to_python(const Graph& graph, const PythonOptions& options) {
  try {
    return Generator(graph, options).generate();
  } catch (const Error& error) {
    return error;
  }
}

} // namespace guardjit::graph
