#include "lower.h"

#include "aspects.h"
#include "ir/builtins.h"
#include "ir/tier.h"
#include "lower_shape.h"

#include <guardjit/ir/verifier.h>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <tuple>

namespace guardjit {
namespace {

/// Orders guards by a depth-first walk of their sources, so that shared prefixes stay in registers
/// and like subtrees lie side by side. Small subtrees go first: an argument before a model.
class SourceTree {
public:
  explicit SourceTree(const GuardsSet& guards) : guards_(guards) {
    for (const Guard& guard : guards)
      for (const Source& source : guard.sources())
        ++node(source).weight;
    weigh(top_);
    number(top_);
  }

  std::vector<std::size_t> guard_order() {
    std::vector<std::tuple<std::size_t, std::size_t, std::size_t>> keys;
    for (const Guard& guard : guards_) {
      std::size_t last = 0;
      for (const Source& source : guard.sources())
        last = std::max(last, node(source).position);
      keys.emplace_back(last, guard.predicate().index(), keys.size());
    }
    std::ranges::sort(keys);
    std::vector<std::size_t> order(keys.size());
    std::ranges::transform(keys, order.begin(), [](const auto& key) { return std::get<2>(key); });
    return order;
  }

private:
  struct Node {
    boost::container::small_vector<Node*, 2> children;
    std::size_t weight = 0;
    std::size_t position = 0;
  };

  Node& node(const Source& source) {
    const auto [at, is_new] = nodes_.try_emplace(source);
    Node& found = at->second;
    if (is_new)
      (source.base() ? node(source.base()) : top_).children.push_back(&found);
    return found;
  }

  static std::size_t weigh(Node& node) {
    for (Node* child : node.children)
      node.weight += weigh(*child);
    return node.weight;
  }

  void number(Node& node) {
    node.position = next_position_++;
    // By magnitude only: siblings of about one size keep the order in which they lie in memory.
    std::ranges::stable_sort(node.children, {},
                             [](const Node* child) { return std::bit_width(child->weight); });
    for (Node* child : node.children)
      number(*child);
  }

  const GuardsSet& guards_;
  std::unordered_map<Source, Node> nodes_;
  Node top_;
  std::size_t next_position_ = 0;
};

Error lowering_error(const Guard& guard, const Error& cause) {
  constexpr std::size_t kFramesShown = 4;
  std::string message = fmt::format("cannot check {}: {}", guard.text(), cause.what());
  const Stack& stack = guard.user_stack().empty() ? guard.framework_stack() : guard.user_stack();
  for (const StackFrame& frame : std::span(stack).last(std::min(stack.size(), kFramesShown)))
    message += "\n  at " + frame.text();
  return Error(message);
}

/// Lets guards use what earlier ones have read. For that, they must be lowered in their final
/// order, but a guard's tier shows only once it is lowered. So one that comes too early is put off.
void lower_by_tier(const GuardsSet& guards, std::span<const std::size_t> order, const Host& host,
                   const ir::Suspects& suspects, ir::Builder& out) {
  // These hold positions in `order`.
  std::array<std::vector<std::size_t>, ir::kTierCount> tiers;
  for (std::size_t i = 0; i < order.size(); ++i) {
    const bool is_suspect = ir::is_suspect(guards[order[i]], suspects);
    tiers[std::size_t(is_suspect ? ir::Tier::Suspect : ir::Tier::Plain)].push_back(i);
  }

  out.allow_recall();
  for (std::size_t tier = 0; tier < tiers.size(); ++tier) {
    std::ranges::sort(tiers[tier]);
    for (const std::size_t position : tiers[tier]) {
      const std::size_t begin = out.code().instructions.size();
      lower_guard(guards[order[position]], order[position], guards, host, out);
      const auto wanted = std::size_t(
          tier_of(out.code(), begin, out.code().instructions.size(), /*is_suspect=*/tier == 0));
      // The guards of a host that remembers nothing stand alone, and order_guards() can move them.
      if (wanted > tier && out.has_memories()) {
        out.undo_guard();
        tiers[wanted].push_back(position);
      }
    }
  }
}

/// If `suspects` is null, each guard is lowered as if it were alone.
Result<ir::Program> lower_all(GuardsSet guards, const Host& host, const ir::Suspects* suspects) {
  // They must not move after this: hosts may point the pool at the guards' own constants.
  guards.shrink_to_fit();
  const std::vector<std::size_t> order = lowering_order(guards);
  ir::Builder out;
  try {
    if (suspects)
      lower_by_tier(guards, order, host, *suspects, out);
    else
      for (const std::size_t index : order)
        lower_guard(guards[index], index, guards, host, out);
  } catch (const Error& error) {
    return error;
  }
  return finish_lowering(std::move(out), std::move(guards).release());
}

} // namespace

std::vector<std::size_t> lowering_order(const GuardsSet& guards) {
  return SourceTree(guards).guard_order();
}

void lower_guard(const Guard& guard, std::size_t index, const GuardsSet& all, const Host& host,
                 ir::Builder& out) {
  out.begin_guard(index);
  out.blame(guard.source());
  try {
    if (const auto* shape = std::get_if<ShapeGuard>(&guard.predicate()))
      lower_shape(shape->expr, host, all, out);
    else
      host.lower(guard, all, out);
  } catch (const Error& error) {
    throw lowering_error(guard, error);
  }
  if (!out.is_guard_handled())
    throw lowering_error(guard, Error("the host emitted no check, so it would always pass; if that "
                                      "is right, call Builder::always_true()"));
  out.end_guard();
}

Result<ir::Program> finish_lowering(ir::Builder out, std::vector<Guard> guards) {
  ir::Program program = std::move(out).finish();
  program.guards = std::make_shared<const std::vector<Guard>>(std::move(guards));
  if (const auto violation = ir::find_violation(program))
    return lowering_error(program.guard(violation->at), Error(violation->message));
  return program;
}

Result<ir::Program> lower(GuardsSet guards, const Host& host) {
  return lower_all(std::move(guards), host, nullptr);
}

Result<ir::Program> build_program(GuardsSet guards, const Host& host,
                                  const ir::Suspects& suspects) {
  Result<ir::Program> program = lower_all(std::move(guards), host, &suspects);
  if (program)
    ir::optimize(program.value(), suspects);
  return program;
}

void require_distinct(std::span<const ir::Operand> addresses, ir::Builder& out) {
  constexpr std::size_t kMaxForPairs = 6;
  for (const ir::Operand address : addresses)
    out.note_reading(address);
  if (addresses.size() < 2)
    return out.always_true();
  if (addresses.size() > kMaxForPairs) {
    const ir::Operand list = out.list(addresses);
    out.require(out.call(ir::builtins::kDistinct, list, out.constant(addresses.size())),
                &aspects::kAliased);
    return;
  }
  for (std::size_t i = 0; i < addresses.size(); ++i)
    for (std::size_t j = 0; j < i; ++j)
      out.require(out.emit(ir::Op::Ne, addresses[j], addresses[i]), &aspects::kAliased);
}

} // namespace guardjit
