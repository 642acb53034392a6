// The rules that tie a program's signature to its top graph, its state and its constants.

#include "checks.h"

#include <fmt/format.h>

#include <algorithm>

namespace guardjit::graph {
namespace {

using fmt::format;
using Names = std::unordered_set<std::string_view>;

/// The parts of a graph's result, in the order that they must have.
enum class Section : std::uint8_t { Tokens, Mutations, UserOutputs, Gradients };

Section section_of(const OutputSpec& spec) {
  switch (spec.kind) {
    using enum OutputSpec::Kind;
  case Token:
    return Section::Tokens;
  case BufferMutation:
  case ParameterMutation:
  case InputMutation:
    return Section::Mutations;
  case User:
  case Loss:
    return Section::UserOutputs;
  case ParameterGradient:
  case InputGradient:
    break;
  }
  return Section::Gradients;
}

std::string text_of(const ArgumentSpec& spec) {
  return spec.kind == ArgumentSpec::Kind::Constant ? spec.value.text() : spec.name;
}

bool describes(const ArgumentSpec& spec, const Argument& value) {
  if (spec.kind == ArgumentSpec::Kind::Constant)
    return spec.value == value;
  return value.node() && value.node()->name() == spec.name;
}

class SignatureChecker {
public:
  SignatureChecker(const Program& program, Report& report)
      : program_(program), graph_(*program.root->graph()), report_(report) {
    for (const Node* node : graph_.nodes())
      nodes_.emplace(node->name(), node);
  }

  void check_calls() {
    for (const ModuleCall& call : program_.calls)
      for (const auto* specs : {&call.inputs, &call.outputs})
        for (const ArgumentSpec& spec : *specs)
          if (!spec.name.empty() && !node_of(spec))
            report_.add(rules::kCallGraph, nullptr,
                        format("the module '{}' has the {} {}, which is not in the graph",
                               call.path, specs == &call.inputs ? "input" : "output", spec.name));
  }

  void check_inputs() {
    const std::vector<Node*> placeholders = graph_.find_nodes(Opcode::Placeholder);
    const std::vector<InputSpec>& specs = program_.inputs;
    const bool counts_match = placeholders.size() == specs.size();
    if (!counts_match)
      report_input_count(placeholders);
    for (std::size_t i = 0; i < specs.size(); ++i) {
      const ArgumentSpec& argument = specs[i].argument;
      // Once the counts differ, positions would only blame the inputs that follow.
      const Node* node = counts_match ? placeholders[i] : node_of(argument);
      const bool is_named = argument.kind == ArgumentSpec::Kind::Tensor ||
                            argument.kind == ArgumentSpec::Kind::Symbolic;
      if (counts_match && is_named && argument.name != node->name())
        report_.add(rules::kInputName, node,
                    format("the signature calls input {} {}", i, argument.name));
      check_input(specs[i], node);
    }
  }

  void check_outputs() {
    check_mutation_targets();
    const std::vector<OutputSpec>& specs = program_.outputs;
    const auto misplaced = std::ranges::is_sorted_until(specs, {}, section_of);
    if (misplaced != specs.end())
      report_.add(rules::kOutputOrder, node_of(misplaced->argument),
                  format("the signature lists {} too late: tokens come first, then mutations, user "
                         "outputs and gradients",
                         text_of(misplaced->argument)));

    const Node* output = *graph_.reversed_nodes().begin();
    // Lint has said so.
    if (!output || output->opcode() != Opcode::Output)
      return;
    std::span<const Argument> results = output->args();
    if (!results.empty() &&
        (results[0].kind() == Argument::Kind::Tuple || results[0].kind() == Argument::Kind::List))
      results = results[0].items();
    else
      return report_.add(rules::kOutputCount, output, "a program must return a tuple");

    if (results.size() != specs.size())
      report_.add(rules::kOutputCount, output,
                  format("the graph has {} outputs, but the signature has {}", results.size(),
                         specs.size()));
    else if (misplaced == specs.end())
      check_results(*output, results);
  }

private:
  const Node* node_of(const ArgumentSpec& spec) const {
    const auto found = nodes_.find(spec.name);
    return found == nodes_.end() ? nullptr : found->second;
  }

  void report_input_count(const std::vector<Node*>& placeholders) {
    const std::vector<InputSpec>& specs = program_.inputs;
    const auto [node, spec] =
        std::ranges::mismatch(placeholders, specs, [](const Node* n, const InputSpec& s) {
          return s.argument.name.empty() || n->name() == s.argument.name;
        });
    std::string message = format("the graph has {} inputs, but the signature has {}",
                                 placeholders.size(), specs.size());
    if (specs.size() > placeholders.size())
      report_.add(rules::kInputCount, nullptr,
                  format("{}; the first that differs is {}", message, text_of(spec->argument)));
    else
      report_.add(rules::kInputCount, *node, std::move(message));
  }

  void check_input(const InputSpec& spec, const Node* node) {
    using Passed = ArgumentSpec::Kind;
    const auto require_argument = [&](Passed kind, std::string_view role, std::string_view type) {
      if (spec.argument.kind != kind)
        report_.add(rules::kInputArgument, node,
                    format("a {} must be passed as {} argument", role, type));
    };
    const auto is_lifted = [&](Passed kind, std::string_view role) {
      require_argument(kind, role, kind == Passed::Tensor ? "a tensor" : "an object");
      if (spec.target.empty())
        report_.add(rules::kInputTarget, node, format("this {} has no target", role));
      return !spec.target.empty();
    };
    const auto check_constant = [&](Passed kind, std::string_view role) {
      if (is_lifted(kind, role) && !may_be_constant(spec.target))
        report_.add(rules::kMissingConstant, node,
                    format("the {} {} is not in the constants", role, spec.target));
    };

    switch (spec.kind) {
    case InputSpec::Kind::User:
      return;
    case InputSpec::Kind::Parameter:
      if (is_lifted(Passed::Tensor, "parameter"))
        check_parameter(spec.target, node);
      return;
    case InputSpec::Kind::Buffer:
      if (is_lifted(Passed::Tensor, "buffer"))
        check_buffer(spec, node);
      return;
    case InputSpec::Kind::Tensor:
      return check_constant(Passed::Tensor, "constant tensor");
    case InputSpec::Kind::Object:
      return check_constant(Passed::Object, "custom object");
    case InputSpec::Kind::Token:
      return require_argument(Passed::Token, "token", "a token");
    case InputSpec::Kind::Unknown:
      break;
    }
    report_.add(rules::kInputKind, node, "the signature gives this input an unknown kind");
  }

  bool may_be_constant(const std::string& target) const {
    return !program_.constants || program_.constants->contains(target);
  }

  void check_parameter(const std::string& target, const Node* node) {
    if (!program_.state)
      return;
    if (const auto entry = program_.state->find(target); entry == program_.state->end())
      report_.add(rules::kMissingParameter, node,
                  format("the parameter {} is not in the state dict", target));
    else if (entry->second != Program::StateKind::Parameter)
      report_.add(rules::kParameterType, node,
                  format("the state dict has {} as a plain tensor, not as a parameter", target));
  }

  void check_buffer(const InputSpec& spec, const Node* node) {
    if (!spec.persistent)
      return report_.add(rules::kBufferPersistence, node,
                         format("the buffer {} has no persistence flag", spec.target));
    if (!program_.state)
      return;
    const bool in_state = program_.state->contains(spec.target);
    const Attribute* attribute = program_.root->find(spec.target);
    const bool in_module = attribute && (attribute->kind == Attribute::Kind::Buffer ||
                                         attribute->kind == Attribute::Kind::Parameter);
    if (!*spec.persistent && in_state)
      report_.add(rules::kBufferPersistence, node,
                  format("the buffer {} is not persistent, but is in the state dict", spec.target));
    if (*spec.persistent && !in_state && !in_module && !may_be_constant(spec.target))
      report_.add(rules::kMissingBuffer, node,
                  format("the buffer {} is not in the state dict", spec.target));
  }

  void check_mutation_targets() {
    const auto check = [&](OutputSpec::Kind mutation, InputSpec::Kind kind, std::string_view role) {
      Names targets;
      for (const InputSpec& input : program_.inputs)
        if (input.kind == kind)
          targets.insert(kind == InputSpec::Kind::User ? input.argument.name : input.target);
      for (const OutputSpec& spec : program_.outputs)
        if (spec.kind == mutation && !targets.contains(spec.target))
          report_.add(rules::kMutationTarget, node_of(spec.argument),
                      format("it mutates {}, which is no {} of the program", spec.target, role));
    };
    check(OutputSpec::Kind::BufferMutation, InputSpec::Kind::Buffer, "buffer");
    check(OutputSpec::Kind::ParameterMutation, InputSpec::Kind::Parameter, "parameter");
    check(OutputSpec::Kind::InputMutation, InputSpec::Kind::User, "user input");
  }

  void check_results(const Node& output, std::span<const Argument> results) {
    const std::vector<OutputSpec>& specs = program_.outputs;
    Names mutations;
    for (const OutputSpec& spec : specs)
      if (section_of(spec) == Section::Mutations)
        mutations.insert(spec.argument.name);

    for (std::size_t i = 0; i < specs.size(); ++i) {
      const Node* node = results[i].node();
      const Section section = section_of(specs[i]);
      const bool is_misplaced =
          section == Section::Mutations && !(node && mutations.contains(node->name()));
      if (is_misplaced ||
          (section == Section::UserOutputs && !describes(specs[i].argument, results[i])))
        report_.add(is_misplaced ? rules::kOutputOrder : rules::kUserOutput, &output,
                    format("output {} is {}, but the signature has the {} {} there", i,
                           results[i].text(), is_misplaced ? "mutation" : "user output",
                           text_of(specs[i].argument)));
    }
  }

  const Program& program_;
  const Graph& graph_;
  Report& report_;
  std::unordered_map<std::string_view, const Node*> nodes_;
};

} // namespace

void check_signature(const Program& program, Report& report) {
  SignatureChecker checker(program, report);
  checker.check_calls();
  checker.check_inputs();
  checker.check_outputs();
}

} // namespace guardjit::graph
