// Partial evaluation. A result is *given* if it stays the same while the watch is intact and the
// polls hold. Instructions on given operands disappear; the rest are kept, in their order.
//
// A kept result that much depends on, such as a root that is a model, is *assumed*: the residual
// tests that it is the same again, and what follows from it is given.
//
// Polls are gathered in tables, each swept before the kept instructions that came after its facts.
// A table ends at an assumption or a kept exit, either of which may be what makes later polls safe.
// Within a table, a poll waits for those that its address was computed from, by whatever
// instructions, and for those that stand in for the exits which protect it.
//
// Host code is not run, so its results are unknown. Given facts are all checked before it. It may
// free what a given address points to, so an address that is used after it is fetched anew, as is
// any integer that was read after it and could be one.

#include <guardjit/ir/specialize.h>

#include "builtins.h"
#include "poll_table.h"

#include <guardjit/ir/interpreter.h>
#include <guardjit/ir/passes.h>
#include <guardjit/ir/verifier.h>

#include <algorithm>
#include <cassert>
#include <deque>

namespace guardjit::ir {
namespace {

using Kind = Residual::Exit::Kind;

/// How many later instructions make an assumption worth its risk.
constexpr std::uint32_t kLeastWeight = 40;

/// A call, because other threads may trip the watch and the IR's loads are not atomic.
bool is_intact(const Watch* watch) { return watch->is_intact(); }
constexpr auto kIsIntact = host_function<is_intact>("is_intact", Effect::Reads);

/// For each result, about how many checks follow from it.
std::vector<std::uint32_t> weigh(const Code& code) {
  std::vector<std::uint32_t> weights(code.instructions.size());
  for (std::size_t i = weights.size(); i-- > 0;) {
    const Instruction& instruction = code.instructions[i];
    if (code.signature(instruction).effect == Effect::Writes)
      continue;
    for (const Operand operand : instruction.operands)
      if (operand.is_value())
        weights[operand.index()] =
            std::min(kLeastWeight, weights[operand.index()] + weights[i] + 1);
  }
  return weights;
}

std::uint8_t load_size(Op op) {
  switch (op) {
  case Op::LoadI8:
  case Op::LoadU8:
    return 1;
  case Op::LoadI16:
  case Op::LoadU16:
    return 2;
  case Op::LoadI32:
  case Op::LoadU32:
  case Op::LoadF32:
    return 4;
  default:
    return 8;
  }
}

} // namespace

class Specializer {
public:
  Specializer(const Program& program, const Word* roots, std::shared_ptr<Watch> watch,
              Experience& experience, const Fingerprints& before)
      : program_(program), code_(program.code), values_(program, roots), experience_(experience),
        before_(before), weights_(weigh(code_)), facts_(code_.instructions.size()),
        protections_(program) {
    watch->tripped_ = std::vector<std::atomic<bool>>(facts_.size());
    residual_.watch = std::move(watch);
    residual_.fingerprints.bits.resize(facts_.size());
  }

  /// Returns false if the program exits.
  bool follow() {
    for (at_ = 0; at_ < facts_.size(); ++at_)
      if (!visit(code_.instructions[at_]))
        return false;
    return true;
  }

  /// Whether it found given addresses that must be fetched anew, and so needs another try.
  bool must_retry() const { return must_retry_; }

  Residual finish() && {
    Watch& watch = *residual_.watch;
    const auto test_watch = [&] {
      expect_as({ValueId(), Kind::Tripped}, out_.call(kIsIntact, out_.constant(&watch)),
                out_.literal(1), out_);
    };
    test_watch();
    auto table = tables_.begin();
    for (std::size_t position = 0; position <= kept_.size(); ++position) {
      for (; table != tables_.end() && table->position == position; ++table)
        table->polls.emit(out_);
      if (position < kept_.size())
        emit(kept_[position]);
    }
    if (must_retest_)
      test_watch();
    watch.polls_ = {};
    watch.finish();

    Program& program = residual_.program = std::move(out_).finish();
    drop_dead_values(program);
    assert(verify(program));
    program.code.instructions.shrink_to_fit();
    residual_.exits.reserve(program.origins.size());
    for (const Origin& origin : std::exchange(program.origins, {}))
      residual_.exits.push_back({ValueId(origin.guard), Kind(origin.index)});
    return std::move(residual_);
  }

private:
  enum class State : std::uint8_t { Given, Assumed, Kept, Unknown };
  struct Fact {
    State state = State::Given;
    /// Watched as part of something larger.
    bool covered = false;
    /// Of a given result: it waits for the polls that the result rests on.
    Rank rank = {};
    /// In the residual.
    Operand result = {};
  };
  struct Table {
    /// Among the kept instructions.
    std::size_t position;
    PollTable polls = {};
  };

  bool visit(const Instruction& instruction) {
    Fact& fact = facts_[at_];
    State inputs = State::Given;
    bool reads_uncovered = false;
    for (const Operand operand : instruction.operands) {
      if (!operand.is_value())
        continue;
      const Fact& input = facts_[operand.index()];
      inputs = std::max(inputs, input.state);
      if (is_address(operand) || is_list(operand))
        (input.covered ? fact.covered : reads_uncovered) = true;
    }
    fact.covered &= !reads_uncovered;
    if (instruction.op == Op::List || instruction.op == Op::Put)
      return note_list(instruction, inputs);

    const Effect effect = code_.signature(instruction).effect;
    const bool is_given = inputs <= State::Assumed;
    if (is_given && effect == Effect::Exits) {
      protections_.add(ValueId(at_), rank_of_operands(instruction));
      return values_.step(at_);
    }
    if (is_given && may_be_given(instruction) && take_as_given(instruction))
      return true;

    fact = {inputs == State::Unknown || effect == Effect::Runs ? State::Unknown : State::Kept};
    keep(instruction);
    if (fact.state == State::Unknown || effect == Effect::Writes)
      return true;
    if (!values_.step(at_))
      return false;
    consider_assuming(instruction);
    return true;
  }

  /// A list is made where it is used, of the items that are still needed there.
  bool note_list(const Instruction& instruction, State inputs) {
    const std::size_t list = instruction.op == Op::List ? at_ : instruction.operands[0].index();
    auto& items = lists_[list];
    if (instruction.op == Op::List)
      items.resize(instruction.immediate);
    else
      items[instruction.immediate] = instruction.operands[1];
    facts_[list].state = inputs;
    facts_[list].rank = rank_of_operands(instruction);
    return values_.step(at_);
  }

  bool may_be_given(const Instruction& instruction) const {
    const Signature& signature = code_.signature(instruction);
    const Operand base = instruction.operands[0];
    const bool is_call = instruction.op == Op::Call;
    // A list lies elsewhere on every call.
    if (instruction.op == Op::Root || signature.effect == Effect::Writes ||
        (!is_call && is_list(base)))
      return false;
    // An address that is assumed or in the pool is not fetched anew after host code. So the checks
    // on it must run again by themselves, to protect what is.
    const bool stays = !is_constant(base) || base.kind() == Operand::Kind::Pool;
    const bool is_step = is_call && is_address(Operand::value(at_));
    return !(first_run_ && stays && signature.effect == Effect::Reads && !is_step);
  }

  bool take_as_given(const Instruction& instruction) {
    Watch& watch = *residual_.watch;
    watch.subject_ = ValueId(at_);
    watch.polls_.clear();
    watch.gave_up_ = watch.covers_below_ = false;
    Fact& fact = facts_[at_];
    const auto [a, b, c] = instruction.operands;
    const Signature& signature = code_.signature(instruction);
    const auto* function =
        instruction.op == Op::Call ? code_.functions[instruction.immediate] : nullptr;

    if (!experience_.may_skip(at_))
      return false;
    if (signature.effect == Effect::Pure) {
      values_.step(at_);
    } else if (function && function->observe) {
      values_[at_] = function->observe(watch, word(a), word(b), word(c));
      fact.covered |= watch.covers_below_;
    } else if (signature.effect == Effect::Runs || (function && !fact.covered)) {
      return false;
    } else {
      values_.step(at_);
      const std::uint8_t size = load_size(instruction.op);
      if (!fact.covered && !watch.covers(word(a), instruction.immediate, size)) {
        // The poll would come before the host code, and before kept exits that may protect it.
        if (first_run_)
          return false;
        watch.polls_.push_back({word(a), instruction.immediate, size});
      }
    }
    if (watch.gave_up_ || (signature.effect != Effect::Pure && !is_unchanged()))
      return false;

    fact.rank = add_polls(instruction);
    return true;
  }

  /// Returns the rank of the instruction's result.
  Rank add_polls(const Instruction& instruction) {
    const Watch& watch = *residual_.watch;
    const Rank operands = rank_of_operands(instruction);
    Rank so_far = operands;
    for (const Watch::Poll& poll : watch.polls_) {
      const auto is_base = [&](Operand operand) { return operand && word(operand) == poll.base; };
      // A function may have computed any other address from what it has polled.
      Rank earliest = std::ranges::any_of(instruction.operands, is_base) ? operands : so_far;
      earliest = watch.outlives(poll.base) ? Rank() : earliest | protections_.of(ValueId(at_));
      so_far |= table().add(poll, earliest, ValueId(at_));
    }
    return so_far;
  }

  /// An object that outlives the watch is safe to read, however its address was found.
  Rank rank_of_operands(const Instruction& instruction) {
    const Effect effect = code_.signature(instruction).effect;
    const bool reads = effect == Effect::Reads || effect == Effect::Runs;
    Rank rank;
    for (const Operand operand : instruction.operands)
      if (operand.is_value() &&
          !(reads && is_address(operand) && residual_.watch->outlives(word(operand))))
        rank |= facts_[operand.index()].rank;
    return rank;
  }

  /// Notes the result, and returns whether it may be taken for the same on later calls.
  bool is_unchanged() {
    // Zero is left for results that the last run did not note.
    const auto bits = std::uint16_t((values_[at_] * 0x9E3779B97F4A7C15) >> 48 | 1);
    const bool is_first = std::exchange(residual_.fingerprints.bits[at_], bits) == 0;
    if (is_first && !before_.bits.empty() && before_.bits[at_] && before_.bits[at_] != bits)
      experience_.saw_change(at_, before_.strikes);
    return experience_.may_assume(at_);
  }

  void consider_assuming(const Instruction& instruction) {
    // Only the host knows what a root or the result of its own call points to.
    if ((instruction.op != Op::Root && instruction.op != Op::Call) || first_run_ ||
        weights_[at_] < kLeastWeight || !is_unchanged())
      return;
    if (is_address(Operand::value(at_)) &&
        !(values_[at_] && residual_.watch->is_lasting(values_[at_])))
      return;
    facts_[at_] = {State::Assumed};
    is_table_open_ = false;
    if (instruction.op == Op::Root)
      residual_.assumed_roots.push_back(instruction.immediate);
  }

  void keep(const Instruction& instruction) {
    for (const Operand operand : instruction.operands) {
      const bool only_hands_out = instruction.op == Op::Store &&
                                  operand == instruction.operands[1] && is_constant(operand) &&
                                  residual_.watch->outlives(word(operand));
      if (first_run_ && only_hands_out)
        must_retest_ = true;
      else if (first_run_)
        fetch_anew(operand);
    }
    const Effect effect = code_.signature(instruction).effect;
    if (!first_run_ && effect == Effect::Exits)
      is_table_open_ = false;
    if (!first_run_ && effect == Effect::Runs) {
      first_run_ = kept_.size();
      for (const Operand operand : instruction.operands)
        hold_anew(operand);
    }
    kept_.push_back(at_);
  }

  /// Host code may free its own arguments, so a call that is there to hold one cannot be skipped.
  void hold_anew(Operand operand) {
    if (is_list(operand)) {
      for (const Operand item : lists_[operand.index()])
        hold_anew(item);
    } else if (operand.is_value() && is_constant(operand)) {
      const Signature& signature = code_.signature(code_.instructions[operand.index()]);
      if (signature.result == Type::Held && signature.effect != Effect::Runs)
        stop_skipping(operand);
    }
  }

  void stop_skipping(Operand value) {
    experience_.saw_write(value.index(), Experience::kOut);
    must_retry_ = true;
  }

  void fetch_anew(Operand address) {
    for (boost::container::small_vector<Operand, 8> pending{address}; !pending.empty();) {
      const Operand operand = pending.back();
      pending.pop_back();
      if (is_list(operand)) {
        const auto& items = lists_[operand.index()];
        pending.insert(pending.end(), items.begin(), items.end());
      } else if (operand.is_value() && is_constant(operand) &&
                 (is_address(operand) || operand.index() > kept_[*first_run_]) &&
                 experience_.may_skip(operand.index())) {
        stop_skipping(operand);
        for (const Operand input : code_.instructions[operand.index()].operands)
          pending.push_back(input);
      }
    }
  }

  PollTable& table() {
    if (!std::exchange(is_table_open_, true))
      tables_.push_back({first_run_.value_or(kept_.size())});
    return tables_.back().polls;
  }

  bool is_list(Operand operand) const {
    return operand.is_value() && code_.instructions[operand.index()].op == Op::List;
  }

  bool is_address(Operand value) const {
    const Type type = code_.signature(code_.instructions[value.index()]).result;
    return type == Type::Borrowed || type == Type::Held;
  }

  Word word(Operand operand) {
    return operand.is_value() ? values_[operand.index()] : program_.constant(operand);
  }

  bool is_constant(Operand operand) const {
    return !operand.is_value() || facts_[operand.index()].state == State::Given;
  }

  Operand translate(Operand operand) {
    if (is_list(operand))
      return make_list(lists_[operand.index()]);
    if (operand.is_value() || operand.kind() == Operand::Kind::Pool)
      return is_constant(operand) ? out_.constant(word(operand)) : facts_[operand.index()].result;
    return operand;
  }

  Operand make_list(std::vector<Operand> items) {
    for (Operand& item : items)
      item = translate(item);
    return out_.list(items);
  }

  void emit(std::size_t index) {
    Instruction instruction = code_.instructions[index];
    Fact& fact = facts_[index];
    if (found_list_distinct(index)) {
      fact.result = emit_distinct(lists_[instruction.operands[0].index()]);
    } else {
      for (Operand& operand : instruction.operands)
        operand = translate(operand);
      out_.begin_guard(index);
      fact.result = out_.copy(instruction, code_);
    }
    if (fact.state == State::Assumed)
      expect_as({ValueId(index), Kind::Assumed}, fact.result, out_.constant(values_[index]), out_);
  }

  bool found_list_distinct(std::size_t index) {
    const auto& [op, operands, immediate] = code_.instructions[index];
    return op == Op::Call && code_.functions[immediate] == &builtins::kDistinct &&
           facts_[index].state != State::Unknown && values_[index] && is_list(operands[0]) &&
           is_constant(operands[1]) && word(operands[1]) == lists_[operands[0].index()].size();
  }

  /// A model's own tensors were found distinct just now. Only the others need looking at.
  Operand emit_distinct(const std::vector<Operand>& items) {
    std::vector<Operand> others;
    std::vector<Word> given;
    for (const Operand item : items) {
      if (is_constant(item))
        given.push_back(word(item));
      else
        others.push_back(item);
    }
    std::ranges::sort(given);
    const Operand list = make_list(others);
    const Operand count = out_.constant(others.size());
    return out_.call(builtins::kDistinctFrom, list, count,
                     out_.data<std::vector<Word>>(&items, [&] { return given; }));
  }

  const Program& program_;
  const Code& code_;
  Interpreter::Stepper values_;
  Experience& experience_;
  const Fingerprints& before_;
  const std::vector<std::uint32_t> weights_;

  std::size_t at_ = 0;
  std::vector<Fact> facts_;
  Protections protections_;
  std::unordered_map<std::size_t, std::vector<Operand>> lists_;
  std::vector<std::size_t> kept_;
  /// Among the kept instructions.
  std::optional<std::size_t> first_run_;
  std::deque<Table> tables_;
  /// Whether the last table may take more polls.
  bool is_table_open_ = false;
  bool must_retry_ = false;
  /// Whether given addresses are stored after host code has run.
  bool must_retest_ = false;

  Builder out_;
  Residual residual_;
};

std::optional<Residual> specialize(const Program& program, const Word* roots,
                                   const WatchFactory& make_watch, Experience& experience,
                                   const Fingerprints& before) {
  // Each try stops skipping at least one instruction, and nearly always the last that needs it.
  constexpr int kMaxTries = 6;
  const Fingerprints counted_already;
  for (int tries = 0; tries < kMaxTries; ++tries) {
    Specializer specializer(program, roots, make_watch(), experience,
                            tries ? counted_already : before);
    if (!specializer.follow())
      break;
    if (!specializer.must_retry())
      return std::move(specializer).finish();
  }
  return std::nullopt;
}

} // namespace guardjit::ir
