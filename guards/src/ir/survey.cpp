// A failed exit that protects reads blocks its source, and a guard on or below that source is not
// run. But the passes have merged what guards share into the first of them. So the protecting exits
// of such a guard still run where they can, and a read is made only when something needs it.

#include "survey.h"

#include "approach.h"

#include <algorithm>

namespace guardjit::ir {
namespace {

class Survey {
public:
  Survey(const Program& program, const Word* roots, const StandIn& stand_in, const OnExit& on_exit)
      : program_(program), code_(program.code), values_(program, roots), stand_in_(stand_in),
        on_exit_(on_exit), done_(code_.instructions.size()) {}

  void run() {
    const auto& origins = program_.origins;
    bool is_running = false;
    for (std::size_t i = 0; i < origins.size(); ++i) {
      const Origin& origin = origins[i];
      const Guard& guard = program_.guard(ValueId(i));
      if (i == 0 || origin.guard != origins[i - 1].guard)
        is_running = is_open(guard);
      if (effect(i) < Effect::Writes)
        continue;

      // An exit that blames no source protects only the rest of its own guard.
      const bool protects_others = origin.protects && (origin.source || origin.is_shared());
      const bool is_open_here = origin.source ? is_open(origin.source) : is_running;
      if ((is_running || protects_others) && is_open_here && step(i))
        continue;
      is_running &= !origin.protects;
      if (protects_others)
        blocked_.insert(origin.scope());
    }
  }

private:
  /// Of a guard or a source.
  bool is_open(const auto& end) const {
    const auto is_blocked = [&](const Source& source) { return blocked_.contains(source); };
    return blocked_.empty() ||
           (!is_blocked(Source()) && std::ranges::none_of(Approach(end).sources(), is_blocked));
  }

  /// Runs an instruction, after what it needs. Returns false if it exits, or cannot be run.
  bool step(std::size_t index) {
    for (pending_.assign(1, index); !pending_.empty();) {
      const std::size_t next = pending_.back();
      const auto& operands = code_.instructions[next].operands;
      const auto* missing = std::ranges::find_if(
          operands, [&](Operand operand) { return operand.is_value() && !done_[operand.index()]; });
      if (missing == operands.end()) {
        if (!execute(next))
          return false;
        done_[next] = true;
        pending_.pop_back();
      } else if (effect(missing->index()) == Effect::Runs) {
        return false;
      } else {
        pending_.push_back(missing->index());
      }
    }
    return true;
  }

  bool execute(std::size_t index) {
    const auto& [op, operands, immediate] = code_.instructions[index];
    if (has_failed_ && effect(index) == Effect::Runs) {
      const std::array arguments = {word(operands[0]), word(operands[1]), word(operands[2])};
      const auto answer =
          stand_in_ ? stand_in_(*code_.functions[immediate], arguments) : std::nullopt;
      values_[index] = answer.value_or(0);
      return answer.has_value();
    }
    if (values_.step(index))
      return true;
    on_exit_(ValueId(index), values_.results());
    has_failed_ = true;
    return false;
  }

  Effect effect(std::size_t index) const {
    return code_.signature(code_.instructions[index]).effect;
  }
  Word word(Operand operand) {
    return operand.is_value() ? values_[operand.index()] : program_.constant(operand);
  }

  const Program& program_;
  const Code& code_;
  Interpreter::Stepper values_;
  const StandIn& stand_in_;
  const OnExit& on_exit_;

  std::vector<bool> done_;
  std::vector<std::size_t> pending_;
  /// No source stands for an exit that several roots share, and so blocks everything.
  std::unordered_set<Source> blocked_;
  bool has_failed_ = false;
};

} // namespace

void survey(const Program& program, const Word* roots, const StandIn& stand_in,
            const OnExit& on_exit) {
  Survey(program, roots, stand_in, on_exit).run();
}

} // namespace guardjit::ir
