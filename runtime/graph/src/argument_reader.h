#pragma once

#include <guardjit/detail/scan.h>
#include <guardjit/graph/node.h>

namespace guardjit::graph {

/// Thrown while a graph's text is read.
struct SyntaxError {
  const char* where;
  std::string message;
  bool past_limit = false;
};

/// Reads the parts of a node's line that hold arguments. Most functions take all of their text.
///
/// torch.fx prints a call's strings without quotes, so whatever reads as nothing else is a string.
/// Inside a slice, a default or a result it uses Python's `repr`, which is read strictly.
class ArgumentReader {
public:
  explicit ArgumentReader(std::function<Node*(std::string_view name)> find_node)
      : find_node_(std::move(find_node)) {}

  /// `(%x, 1)`, given to `target`.
  Arguments args(std::string_view text, std::string_view target);
  /// `{dim: 1}`
  Keywords kwargs(std::string_view text);
  static Argument default_value(std::string_view text);
  Argument result(std::string_view text);
  /// Removes one value, as `repr` writes it, from the start of `text`.
  Argument take_repr(std::string_view& text);

private:
  /// Where a bare item ends, besides at `, ` and at a closing bracket.
  enum class Stop : std::uint8_t { Item, FirstOfTuple, Key };
  class Nested;
  struct Entries {
    std::vector<std::string_view> key_texts;
    Arguments keys, items;
  };

  Argument bare(Stop stop);
  void skip_bare(Stop stop);
  bool at_stop(Stop stop) const;
  std::optional<Argument> bare_container();
  std::optional<Arguments> bare_tuple();
  std::optional<Entries> bare_dict();

  Argument repr();
  Argument repr_container(char close, std::string_view type = {});
  Argument quoted();
  Argument opaque();

  bool accept(std::string_view token) { return eat(rest_, token); }
  void expect(char token);
  void expect_end() const;
  [[noreturn]] void fail(const std::string& expected) const;
  std::string_view since(const char* start) const {
    return {start, std::size_t(rest_.data() - start)};
  }

  std::function<Node*(std::string_view)> find_node_;
  std::string_view rest_;
  std::uint32_t depth_ = 0;
};

/// "'text', cut short if it is long", or `otherwise` if there is none.
std::string excerpt(std::string_view text, std::string_view otherwise);
/// Throws "expected ..., found ...", placed where `found` starts.
[[noreturn]] void fail_at(std::string_view found, const std::string& expected);

} // namespace guardjit::graph
