#include <guardjit/graph/text.h>

#include "repr.h"

#include <algorithm>
#include <array>

namespace guardjit::graph {
namespace {

/// Nodes have a `%` and strings no quotes, except inside a slice or a record.
void write_argument(Writer& out, const Argument& argument) {
  using enum Argument::Kind;
  if (argument.node())
    out << '%' << argument.node()->name();
  else if (const auto kind = argument.kind(); kind == Tuple || kind == List || kind == Dict)
    write_container(out, argument, [&](const Argument& item) { write_argument(out, item); });
  else
    write_str(out, argument);
}

template <auto kWrite>
void write_args(Writer& out, const Node& node) {
  out << '(';
  out.join(node.args(), [&](const Argument& argument) { kWrite(out, argument); });
  if (node.args().size() == 1)
    out << ',';
  out << ')';
}

void write_node(Writer& out, const Node& node) {
  const Opcode opcode = node.opcode();
  if (opcode == Opcode::Output) {
    out << "return ";
    if (!node.erased())
      write_str(out, node.args()[0]);
    return;
  }
  out << '%' << node.name() << " : ";
  if (!node.type().empty())
    out << node.type() << ' ';
  const std::size_t users = node.users().size();
  const auto& miscount = node.meta().miscount;
  out << "[num_users=" << (miscount && miscount->real == users ? miscount->printed : users)
      << "] = " << to_string(opcode) << "[target=" << node.target() << ']';
  if (opcode == Opcode::Placeholder) {
    if (!node.args().empty()) {
      write_str(out << "(default=", node.args()[0]);
      out << ')';
    }
  } else if (opcode != Opcode::GetAttr) {
    write_args<write_argument>(out << "(args = ", node);
    out << ", kwargs = {";
    out.join(node.kwargs(), [&](const Keyword& keyword) {
      write_argument(out << keyword.name << ": ", keyword.value);
    });
    out << "})";
  }
}

using Row = std::array<std::string, 5>;

Row table_row(const Node& node) {
  Writer args, kwargs;
  write_args<write_repr>(args, node);
  kwargs << '{';
  kwargs.join(node.kwargs(), [&](const Keyword& keyword) {
    kwargs << string_repr(keyword.name);
    write_repr(kwargs << ": ", keyword.value);
  });
  return {std::string(to_string(node.opcode())), std::string(node.name()),
          std::string(node.target()), args.take(), (kwargs << '}').take()};
}

std::size_t code_points(std::string_view text) {
  return std::ranges::count_if(text, starts_character);
}

} // namespace

std::string to_text(const Node& node) {
  Writer out;
  write_node(out, node);
  return out.take();
}

std::string to_text(const Graph& graph) {
  constexpr std::size_t kUsualLine = 160;
  Writer out(kUsualLine * graph.size());
  out << "graph():";
  for (const Node* node : graph.nodes())
    write_node(out << "\n    ", *node);
  return out.take();
}

std::string to_table(const Graph& graph) {
  // Wider cells stick out, or one long list would pad every row.
  constexpr std::size_t kMaxWidth = 200;
  std::vector<Row> rows{{"opcode", "name", "target", "args", "kwargs"}, {}};
  for (const Node* node : graph.nodes())
    rows.push_back(table_row(*node));

  Row& rule = rows[1];
  for (std::size_t column = 0; column < rule.size(); ++column) {
    std::size_t width = rows[0][column].size() + 2;
    for (const Row& row : rows)
      if (const std::size_t size = code_points(row[column]); size <= kMaxWidth)
        width = std::max(width, size);
    rule[column].assign(width, '-');
  }

  const std::string spaces(kMaxWidth, ' ');
  Writer out;
  for (const Row& row : rows) {
    for (std::size_t column = 0; column + 1 < row.size(); ++column) {
      const std::size_t width = rule[column].size();
      out << row[column]
          << std::string_view(spaces.data(), width - std::min(width, code_points(row[column])))
          << "  ";
    }
    out << row.back() << '\n';
  }
  return out.take();
}

} // namespace guardjit::graph
