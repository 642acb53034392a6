// An embedder's structs in a graph of random ops, each with guards of its own: little repeats.

#include "workload.h"

#include <random>

namespace guardjit::bench {
namespace {

using namespace native;

enum class Opcode : std::uint8_t { Reduce, Scale, Reshape, Weight, Custom, Split };

struct Node {
  Opcode opcode = Opcode::Reduce;
  bool keep_dims = false;
  int axis = 0;
  std::int64_t length = 0;
  double scale = 1;
  std::vector<std::int64_t> dims;
  std::string target;
  TensorView weight;
};

using Graph = std::vector<std::unique_ptr<Node>>;

void describe(Fields<Node>& fields) {
  fields.add("opcode", &Node::opcode).add("keep_dims", &Node::keep_dims).add("axis", &Node::axis);
  fields.add("length", &Node::length).add("scale", &Node::scale).add("dims", &Node::dims);
  fields.add("target", &Node::target).add("weight", &Node::weight);
}

Node random_node(std::mt19937& random) {
  Node node;
  node.opcode = Opcode(random() % 6);
  node.keep_dims = random() % 2;
  node.axis = int(random() % 4);
  node.length = std::int64_t(8 * (2 + random() % 64));
  node.scale = 1.0 / double(1 + random() % 16);
  node.dims.resize(1 + random() % 4, node.length);
  node.target = "custom_op_" + std::to_string(random() % 100);
  node.weight = TensorView::contiguous(DType::Float32, node.dims);
  return node;
}

class Irregular final : public Workload {
public:
  explicit Irregular(std::size_t count) {
    const Source graph = bind("graph", graph_);
    std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): runs must be comparable
    while (guards.size() + 1 < count) {
      const Node& node = saved_.emplace_back(random_node(random));
      trace(graph.item(graph_.size()), node);
      graph_.push_back(std::make_unique<Node>(node));
    }
    guards.add(graph, LengthIs{std::ssize(graph_)});
  }

  [[gnu::flatten]] bool check_by_hand() const override {
    if (graph_.size() != saved_.size())
      return false;
    for (std::size_t i = 0; i < saved_.size(); ++i)
      if (!graph_[i] || graph_[i]->opcode != saved_[i].opcode || !fits(*graph_[i], saved_[i]))
        return false;
    return true;
  }

  void spoil() override { graph_.back().reset(); }

private:
  static bool fits(const Node& node, const Node& saved) {
    switch (saved.opcode) {
    case Opcode::Reduce:
      return node.axis == saved.axis && node.keep_dims == saved.keep_dims;
    case Opcode::Scale:
      return node.scale == saved.scale;
    case Opcode::Reshape:
      return node.dims == saved.dims;
    case Opcode::Weight:
      return same_metadata(node.weight, saved.weight);
    case Opcode::Custom:
      return node.target == saved.target;
    case Opcode::Split:
      return node.axis == saved.axis && node.length % 8 == 0 && node.length > 8;
    }
    return false;
  }

  void trace(const Source& source, const Node& node) {
    guards.add(source.attr("opcode"), Equals{int(node.opcode)});
    switch (node.opcode) {
    case Opcode::Reduce:
      guards.add(source.attr("axis"), Equals{node.axis});
      guards.add(source.attr("keep_dims"), Equals{node.keep_dims});
      break;
    case Opcode::Scale:
      guards.add(source.attr("scale"), Equals{node.scale});
      break;
    case Opcode::Reshape:
      guards.add(source.attr("dims"), Equals{Constant::List(node.dims.begin(), node.dims.end())});
      break;
    case Opcode::Weight:
      guards.add(source.attr("weight"), same_tensor(node.weight));
      break;
    case Opcode::Custom:
      guards.add(source.attr("target"), Equals{node.target});
      break;
    case Opcode::Split: {
      const ShapeExpr length = source.attr("length");
      guards.add(source.attr("axis"), Equals{node.axis});
      guards.add(length % 8 == 0 && length > 8);
    }
    }
  }

  Graph graph_;
  std::vector<Node> saved_;
};

} // namespace

std::unique_ptr<Workload> make_irregular(std::size_t guards) {
  return std::make_unique<Irregular>(guards);
}

} // namespace guardjit::bench
