#pragma once

#include <guardjit/graph/module.h>

#include <unordered_map>
#include <unordered_set>

namespace guardjit::graph {

/// A value that goes into or out of a graph: a node, by name, or a constant.
struct ArgumentSpec {
  enum class Kind : std::uint8_t { Tensor, Symbolic, Object, Token, Constant };

  Kind kind = Kind::Tensor;
  std::string name = {};
  /// Of Kind::Constant.
  Argument value = {};
};

struct InputSpec {
  /// Unknown is for a saved program that names some other kind.
  enum class Kind : std::uint8_t { User, Parameter, Buffer, Tensor, Object, Token, Unknown };

  Kind kind = Kind::User;
  ArgumentSpec argument = {};
  /// The entry of the state or of the constants that is passed here.
  std::string target = {};
  /// Whether a buffer is saved with the state.
  std::optional<bool> persistent = {};
};

struct OutputSpec {
  enum class Kind : std::uint8_t {
    Token,
    BufferMutation,
    ParameterMutation,
    InputMutation,
    User,
    Loss,
    ParameterGradient,
    InputGradient,
  };

  Kind kind = Kind::User;
  ArgumentSpec argument = {};
  /// What is mutated or differentiated.
  std::string target = {};
};

/// The nodes that a module of the original program took and returned.
struct ModuleCall {
  std::string path;
  std::vector<ArgumentSpec> inputs = {};
  std::vector<ArgumentSpec> outputs = {};
};

/// A graph whose state is passed in as inputs, and what each of its inputs and outputs means.
struct Program {
  enum class StateKind : std::uint8_t { Parameter, Tensor };
  using State = std::unordered_map<std::string, StateKind>;
  using Constants = std::unordered_set<std::string>;

  /// Has the top graph.
  std::shared_ptr<Module> root = std::make_shared<Module>();
  std::vector<InputSpec> inputs = {};
  std::vector<OutputSpec> outputs = {};
  std::vector<ModuleCall> calls = {};
  /// Without one of these two, the rules that look a name up in it are not checked.
  std::optional<State> state = State();
  std::optional<Constants> constants = Constants();
  /// It must satisfy each. None means ATEN.
  std::vector<std::string> dialects = {};
};

} // namespace guardjit::graph
