#pragma once

#include <guardjit/detail/scan.h>
#include <guardjit/graph/node.h>

#include <memory_resource>
#include <unordered_map>
#include <unordered_set>

namespace guardjit::graph {

/// In ASCII. Keywords count.
bool is_identifier(std::string_view text);
/// Identifiers, with dots between.
bool is_dotted_name(std::string_view text);
bool is_keyword(std::string_view text);
/// A keyword, a builtin, or a global of generated source.
bool is_reserved(std::string_view name);

inline std::string_view trim(std::string_view text) { return trimmed(text, " \t\r\n"); }
/// For messages, of which one node may have any number: a very long name loses its middle.
std::string abridged(std::string_view name);

/// Calls `visit` for what lies between the separators, even if that is empty.
template <class Visit>
void for_each_piece(std::string_view text, char separator, Visit&& visit) {
  for (std::size_t end; (end = text.find(separator)) != text.npos; text.remove_prefix(end + 1))
    visit(text.substr(0, end));
  visit(text);
}

constexpr std::string_view kOps = "torch.ops.", kHigherOrderOps = "torch.ops.higher_order.";
/// Python's `str` of an operator: `aten.add.Tensor`, `cond`. Other names are left as they are.
std::string_view operator_str(std::string_view name);

/// What a node with this target is named after.
std::string default_name(Opcode opcode, std::string_view target);

/// A copy of `text` that lives as long as `arena`.
std::string_view save(std::pmr::memory_resource& arena, std::string_view text);

/// Hands out identifiers, each once, as torch.fx would. They live in the arena.
class Namespace {
public:
  explicit Namespace(std::pmr::memory_resource& arena)
      : arena_(arena), bases_(&arena), padded_(&arena) {}

  /// `candidate` made legal, and numbered if it is taken or reserved.
  std::string_view create(std::string_view candidate);
  /// Takes exactly this name. Returns whether it was free.
  bool claim(std::string_view name);

private:
  /// The names `base` and `base_N`. Numbers are bits, so that a million names stay in the cache.
  struct Base {
    std::pmr::unordered_map<std::uint64_t, std::uint64_t> taken;
    /// For a number that a search has passed, one that it may go on from.
    std::pmr::unordered_map<std::uint64_t, std::uint64_t> shortcuts;
    std::uint64_t last = 0;
    bool bare_taken = false;
    bool reserved = false;

    bool take(std::uint64_t number);
    /// Takes the first free number after `last`, and makes it the last.
    std::uint64_t take_next();
  };
  struct Parts;

  Parts split(std::string_view name);
  bool take(const Parts& parts, std::string_view name);

  std::pmr::memory_resource& arena_;
  std::pmr::unordered_map<std::string_view, Base> bases_;
  /// Names such as `a_01`, which no counting produces.
  std::pmr::unordered_set<std::string_view> padded_;
};

} // namespace guardjit::graph
