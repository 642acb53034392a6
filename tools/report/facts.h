#pragma once

// What the text of one guard says. Every view points into that text.

#include <guardjit/report/difference.h>

#include <map>

namespace guardjit::tools {

/// "code  # source text  # file:line in function"
struct GuardText {
  explicit GuardText(std::string_view text);

  /// Paths are as PyTorch shortened them, but its own start with torch/ again.
  report::Line line() const;
  /// Whether it is a guard on an int of a module, as far as PyTorch's advice tells.
  bool is_on_int_of_module() const;

  std::string_view code;
  std::string_view comment;
  /// PyTorch's own advice, if it adds any.
  std::string_view hint;
};

/// A guard that demands one value of one aspect of one source.
struct Fact {
  /// Value stands for any constant, and Other for the version of a dict.
  report::Kind kind;
  std::string_view subject;
  std::string_view value;
  /// The name for a presence. For a type or an identity, what PyTorch prints beside the address.
  std::string_view detail = {};
  /// A presence is of an attribute, and not of a key.
  bool is_attribute = false;

  static std::optional<Fact> parse(std::string_view code);

  /// The difference if this fact fails for `source`. Only that of a presence has an actual value.
  report::Difference expectation(std::string_view source) const;
};

inline constexpr std::string_view kPresent = "present", kAbsent = "absent", kNotNone = "not None";

/// Int, Float, Bool, Str or Value.
report::Kind kind_of_constant(std::string_view text);

/// "L['s']" for "___as_tensor(L['s']).item()", as some releases name a symbolic float.
std::string_view without_tensor(std::string_view source);

/// "Linear" for "<class 'torch.nn.Linear'>".
std::string_view class_name(std::string_view type);

struct TensorFacts {
  std::string_view type;
  std::string_view keys;
  std::string_view dtype;
  /// Empty where the keys name no device.
  std::string device;
  std::string_view requires_grad;
  /// kDynamic where they are.
  std::vector<std::string_view> sizes;
  std::vector<std::string_view> strides;

  static std::optional<TensorFacts> parse(std::string_view code);
};

inline constexpr std::string_view kDynamic = "None";

} // namespace guardjit::tools
