#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace guardjit::graph {

/// How a `call_function` is written in Python.
struct Syntax {
  enum Form : std::uint8_t { Call, Prefix, Infix, InPlace, GetItem, SetItem, GetAttr };

  Form form = Call;
  /// An operator, with the spaces around it.
  std::string_view text = {};
};

Syntax syntax_of(std::string_view target);
/// The function that is written so, where `symbol` has no spaces.
std::optional<std::string_view> target_of(Syntax::Form form, std::string_view symbol = {});

/// The target that generated source calls by this plain name. A function outside PyTorch has
/// underscores for its dots, and keeps them unless the registry tells where the dots were.
std::string function_named(std::string_view name);
/// Whether a call of this name can be the `repr` of a value, as `range(0, 3)` is.
bool names_a_class(std::string_view name);
/// Whether this dotted name can be the `repr` of a value: one of PyTorch's, or an enum's member.
bool names_a_constant(std::string_view name);

} // namespace guardjit::graph
