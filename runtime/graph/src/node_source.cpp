#include <guardjit/graph/node_source.h>

#include "names.h"
#include "writer.h"

#include <guardjit/graph/graph.h>

#include <boost/container_hash/hash.hpp>

#include <set>
#include <tuple>

namespace guardjit::graph {
namespace {

constexpr std::size_t kTextLevels = 10;

auto identity(const NodeSource::Fields& fields) {
  return std::tie(fields.name, fields.target, fields.graph_id, fields.pass_name, fields.actions);
}

NodeSource::Fields snapshot(const Node* node, std::string pass_name,
                            std::vector<NodeSource::Action> actions) {
  NodeSource::Fields fields{.pass_name = std::move(pass_name), .actions = std::move(actions)};
  if (node) {
    const bool is_function = node->opcode() == Opcode::CallFunction;
    fields.name = node->name();
    fields.target = is_function ? operator_str(node->target()) : node->target();
    fields.graph_id = node->graph().id();
    fields.from_node = node->meta().from_node;
    fields.stack_trace = node->meta().stack_trace;
  }
  return fields;
}

void write_text(Writer& out, const NodeSource& source, std::size_t level) {
  out << std::string(4 * level, ' ') << "(name=" << source->name
      << ", pass_name=" << source->pass_name << ", action=" << source.action_text()
      << ", graph_id=" << std::int64_t(source->graph_id) << ")\n";
  if (level + 1 < kTextLevels)
    for (const NodeSource& ancestor : source->from_node)
      write_text(out, ancestor, level + 1);
  else if (!source->from_node.empty())
    out << std::string(4 * kTextLevels, ' ') << "...\n";
}

} // namespace

struct NodeSource::Record {
  Fields fields;
  std::size_t hash;
  std::uint64_t count = 1;

  explicit Record(Fields given)
      : fields(std::move(given)), hash(boost::hash_value(identity(fields))) {
    for (const NodeSource& ancestor : fields.from_node) {
      boost::hash_combine(hash, ancestor.hash());
      count = std::min(count + ancestor.record_count(), kMaxRecords + 1);
    }
  }

  /// Ancestry can be longer than the stack is deep, so the outermost destructor frees all of it.
  ~Record() {
    thread_local std::vector<NodeSource>* orphans = nullptr;
    std::vector<NodeSource>& ancestors = fields.from_node;
    if (orphans) {
      std::move(ancestors.begin(), ancestors.end(), std::back_inserter(*orphans));
      return;
    }
    orphans = &ancestors;
    while (!ancestors.empty()) {
      const NodeSource last = std::move(ancestors.back());
      ancestors.pop_back();
    }
    orphans = nullptr;
  }
};

NodeSource::NodeSource(Fields fields) : record_(std::make_shared<Record>(std::move(fields))) {}

NodeSource::NodeSource(const Node* node, std::string pass_name, std::vector<Action> actions)
    : NodeSource(snapshot(node, std::move(pass_name), std::move(actions))) {}

const NodeSource::Fields* NodeSource::operator->() const { return &record_->fields; }
std::uint64_t NodeSource::record_count() const { return record_->count; }
std::size_t NodeSource::hash() const { return record_->hash; }

std::string NodeSource::action_text() const {
  std::string text;
  for (const Action action : record_->fields.actions)
    text.append(text.empty() ? "" : "+").append(action == Action::Create ? "create" : "replace");
  return text;
}

std::string NodeSource::text() const {
  Writer out;
  write_text(out, *this, 0);
  return out.take();
}

bool NodeSource::operator==(const NodeSource& other) const {
  using Pair = std::pair<const Record*, const Record*>;
  std::vector<Pair> pending{{record_.get(), other.record_.get()}};
  // Shared ancestors are compared once, however many paths lead to them.
  std::set<Pair> seen;
  while (!pending.empty()) {
    const auto [a, b] = pending.back();
    pending.pop_back();
    if (a == b || !seen.emplace(a, b).second)
      continue;
    if (a->hash != b->hash || identity(a->fields) != identity(b->fields) ||
        a->fields.from_node.size() != b->fields.from_node.size())
      return false;
    for (std::size_t i = 0; i < a->fields.from_node.size(); ++i)
      pending.emplace_back(a->fields.from_node[i].record_.get(),
                           b->fields.from_node[i].record_.get());
  }
  return true;
}

} // namespace guardjit::graph
