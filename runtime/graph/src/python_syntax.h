#pragma once

#include <cstdint>
#include <optional>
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

} // namespace guardjit::graph
