#pragma once

#include "recorder.h"

namespace guardjit::trace {

/// The steps of Stage::Graph, as a graph.
class TracedGraph final : public Program {
public:
  TracedGraph(Recorder& trace, std::vector<StepId> outputs);

  /// Drops dead code and unused inputs, and verifies what is left.
  void simplify();
  std::string text() const;
  const std::vector<StepId>& inputs() const { return inputs_; }
  const std::vector<StepId>& calls() const { return calls_; }
  const std::vector<StepId>& outputs() const { return outputs_; }

  graph::Graph& graph() override { return graph_; }
  const NodeInfo& info(const graph::Node* node) override;
  std::shared_ptr<const Operator> operator_of(const graph::Node* node) override;
  std::size_t input_for(const Size& size) override;

private:
  void add_input(StepId id);
  void add_call(StepId id);
  void describe(StepId id, graph::Node* node);
  graph::Argument value_of(StepId number) const;

  Recorder& trace_;
  graph::Graph graph_;
  std::vector<StepId> inputs_;
  std::vector<StepId> calls_;
  std::vector<StepId> outputs_;
  std::unordered_map<StepId, graph::Node*> nodes_;
  std::unordered_map<const graph::Node*, NodeInfo> infos_;
  std::map<std::string, std::shared_ptr<const Operator>, std::less<>> operators_;
};

} // namespace guardjit::trace
