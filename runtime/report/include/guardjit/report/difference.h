#pragma once

// What a producer, live or reading logs, finds out about one call. Plain text and numbers: nothing
// here keeps a user's object alive.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace guardjit::report {

/// A line of a program. Unknown if `file` is empty.
struct Line {
  std::string file = {};
  std::uint32_t number = 0;
  std::string function = {};
  /// What the line says, if known.
  std::string code = {};

  explicit operator bool() const { return !file.empty(); }
  bool operator==(const Line&) const = default;
};

/// The innermost line of `stack` (outermost first) that is the user's. Failing that, the innermost
/// that is not PyTorch's, then the innermost.
Line user_line(std::span<const Line> stack);
/// Whether the line is PyTorch's or an installed package's, so that the user cannot change it.
bool is_in_library(const Line& line);

enum class Kind : std::uint8_t {
  // Of a tensor.
  Size,
  Rank,
  /// Best as whole lists, "[4, 1]": a transposed tensor is then told from a resized one.
  Stride,
  Dtype,
  Device,
  RequiresGrad,
  /// Both values list the keys by name.
  DispatchKeys,
  // A value of the same type. Strings come quoted.
  Int,
  Float,
  Bool,
  Str,
  Value,
  Type,
  /// Another function or code object.
  Function,
  /// Another object of any other sort.
  Identity,
  Length,
  Keys,
  /// The source is an attribute or a key that is "present" or "absent".
  Presence,
  Aliasing,
  /// Global state. The source is its name: grad_mode, inference_mode, autocast(cpu).enabled...
  Setting,
  /// The source is the whole condition, and `actual` lists its values: "L['x'].size()[0] = 3".
  Shape,
  /// With no values, the source is shown as a condition that no longer holds. With `actual` alone,
  /// that is shown as it is.
  Other,
};

/// "size", "requires_grad": as in JSON.
std::string_view to_string(Kind kind);

/// One fact that an entry relies on, and that a call contradicts.
struct Difference {
  /// In Dynamo's spelling, L['self']._modules['layers']._modules['3'].scale, or in any other.
  std::string source = {};
  Kind kind = Kind::Other;
  /// What of the source differs. Empty where the kind says it all.
  std::string property = {};
  /// For sizes, and for a single stride.
  std::optional<int> dimension = {};
  /// Either is empty if unknown.
  std::string expected = {};
  std::string actual = {};
  /// Where the guard came from.
  Line line = {};

  // Evidence for and against the hints.

  /// The class of the value, as in "Parameter". Empty if unknown.
  std::string type = {};
  /// The class of the last object on the path whose attribute is read, with its module's name.
  std::string owner_type = {};
  /// The int is an attribute of a module.
  bool is_of_module = false;
  /// That module is another instance of the class that the entry was compiled for.
  bool is_other_instance = false;
  /// The function was made anew from the same definition.
  bool is_recreated = false;
  /// The traced code needs this size exactly, so it could not be dynamic.
  bool is_exact_size = false;
  /// The same holds for this int or float.
  bool is_exact_number = false;
  /// The source is a variable of the compiled function's closure.
  bool is_captured = false;
  /// For a stride, requires_grad and grad mode: whether a graph could notice. Empty if unknown.
  std::optional<bool> could_matter = {};
};

// Every producer words these differences through the functions below.

/// A value that was `expected` and is now `actual`.
Difference changed(std::string_view source, Kind kind, std::string_view expected = "",
                   std::string_view actual = "");
/// An attribute or an item that has come or gone. `member` is its own source, not its owner's.
Difference presence(std::string_view member, bool was_present);
/// Two sources that were one object and no longer are, or the reverse.
Difference aliasing(std::string_view source, std::string_view other, bool were_same);
/// An object that the entry was compiled for has been freed. `kind` is Function or Identity.
Difference freed(std::string_view source, Kind kind);

/// A condition on symbols that is false. `values` lists those that it read, if they are known. One
/// that only fixes a number, as `n == 3` does, is a change of that number.
Difference failed_condition(std::string_view condition, std::string_view values);

/// How a call compares with one entry of the cache.
struct Comparison {
  /// The entry's compile id.
  std::string entry = {};
  /// Empty if the call fits.
  std::vector<Difference> differences = {};
  /// Only the first failure is known, as PyTorch logged it.
  bool only_logged_reason = false;
};

/// A source or condition as the user would write it: self.layers[3].scale.
std::string user_spelling(std::string_view source);

} // namespace guardjit::report
