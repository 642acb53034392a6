// Greedy from the front. The periods worth trying at a position are the distances to the next few
// places where the same short run of instructions starts; the one that saves most code wins.

#include <guardjit/ir/repeats.h>

#include <boost/container_hash/hash.hpp>

#include <span>
#include <unordered_map>

namespace guardjit::ir {
namespace {

constexpr std::size_t kRunLength = 12;
constexpr std::size_t kPeriodsTried = 48;
constexpr std::size_t kMaxPeriod = 8192;
/// A loop that saves fewer instructions costs more to run than it saves to fetch.
constexpr std::size_t kLeastSaving = 96;
/// Comparisons allowed per instruction. Past it the rest stays straight, which is only larger.
constexpr std::size_t kEffort = 512;

constexpr std::size_t kNone = ~std::size_t(0);

/// What must be equal in every round.
std::size_t form(const Instruction& instruction) {
  std::size_t bits = instruction.op == Op::Call ? std::size_t(instruction.immediate) : 0;
  for (const Operand operand : instruction.operands)
    bits = bits << 2 | std::size_t(operand.kind());
  return bits << 8 | std::size_t(instruction.op);
}

std::size_t saving(const Repeat& repeat) { return repeat.period * repeat.count - repeat.period; }

class Finder {
public:
  Finder(const Code& code, std::size_t begin, std::size_t end)
      : code_(code.instructions.data(), end), begin_(begin), next_alike_(end - begin, kNone),
        effort_left_(kEffort * (end - begin)) {
    std::unordered_map<std::size_t, std::size_t> last_seen;
    for (std::size_t i = begin; i + kRunLength <= code_.size(); ++i) {
      std::size_t run = 0;
      for (std::size_t j = i; j < i + kRunLength; ++j)
        boost::hash_combine(run, form(code_[j]));
      if (const auto [at, is_new] = last_seen.try_emplace(run, i); !is_new)
        next_alike(std::exchange(at->second, i)) = i;
    }
  }

  Repeat best_at(std::size_t start) {
    Repeat best{start};
    std::size_t other = next_alike(start);
    for (std::size_t tried = 0; tried < kPeriodsTried && other - start <= kMaxPeriod; ++tried) {
      Repeat repeat{start, other - start, 1};
      // A multiple of a period that works would only walk the same ground.
      if (best.count < 2 || repeat.period % best.period != 0 || repeat.end() >= best.end()) {
        while (has_another_round(repeat))
          ++repeat.count;
        if (saving(repeat) > saving(best))
          best = repeat;
      }
      other = next_alike(other);
      if (other == kNone)
        break;
    }
    return best;
  }

private:
  std::size_t& next_alike(std::size_t position) { return next_alike_[position - begin_]; }

  bool has_another_round(const Repeat& repeat) {
    if (repeat.end() + repeat.period > code_.size())
      return false;
    const std::size_t shift = repeat.end() - repeat.start;
    for (std::size_t i = repeat.start; i < repeat.start + repeat.period; ++i) {
      const Instruction& first = code_[i];
      const Instruction& again = code_[i + shift];
      if (effort_left_ == 0)
        return false;
      --effort_left_;
      if (form(first) != form(again))
        return false;
      for (std::size_t k = 0; k < first.operands.size(); ++k) {
        const Operand operand = first.operands[k];
        const std::size_t moved = operand.index() >= repeat.start ? shift : 0;
        if (operand.is_value() && again.operands[k].index() != operand.index() + moved)
          return false;
      }
      // One stack array would serve every round, and a list may be used after its own.
      if (first.op == Op::List)
        return false;
    }
    return true;
  }

  std::span<const Instruction> code_;
  std::size_t begin_;
  std::vector<std::size_t> next_alike_;
  std::size_t effort_left_;
};

} // namespace

std::vector<Repeat> find_repeats(const Code& code) {
  return find_repeats(code, 0, code.instructions.size());
}

std::vector<Repeat> find_repeats(const Code& code, std::size_t begin, std::size_t end) {
  Finder finder(code, begin, end);
  std::vector<Repeat> repeats;
  for (std::size_t start = begin; start < end;) {
    const Repeat repeat = finder.best_at(start);
    if (saving(repeat) >= kLeastSaving)
      start = repeats.emplace_back(repeat).end();
    else
      ++start;
  }
  return repeats;
}

} // namespace guardjit::ir
