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
//
// The work may pause after any instruction, and the host may then change or free anything. So each
// later step first checks all that the residual would check up to there: the watch, and then the
// polls, the kept instructions and the assumptions, in the program's order. If they hold, every
// given result is what it would be in a new start, for the same reasons that the residual is right.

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

using Progress = Specialization::Progress;
constexpr std::uint32_t kLeastWeight = Specialization::kLeastWeight;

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
  Specializer(const Program& program, std::shared_ptr<Watch> watch, Experience& experience,
              std::span<const std::uint32_t> weights, std::span<const std::uint32_t> assumed_roots)
      : program_(program), code_(program.code), values_(program, nullptr), experience_(experience),
        weights_(weights), assumed_roots_(assumed_roots), facts_(code_.instructions.size()),
        protections_(program) {
    watch->causes_ = std::vector<std::atomic<Watch::Cause>>(facts_.size());
    residual_.watch = std::move(watch);
  }

  /// Visits more instructions, and takes their number from the budget.
  Progress follow(const Word* roots, std::size_t& budget) {
    values_.set_roots(roots);
    if (const Progress progress = revisit(); progress != Progress::Unfinished)
      return progress;
    for (; at_ < facts_.size() && budget > 0; ++at_, --budget)
      if (!visit(code_.instructions[at_]))
        return Progress::Failed;
    return at_ == facts_.size() ? Progress::Finished : Progress::Unfinished;
  }

  /// Whether it found given addresses that must be fetched anew, and so needs another try.
  bool must_retry() const { return must_retry_; }
  Residual::Exit surprise() const { return surprise_; }

  /// Writes more of the residual, once follow() has finished. Returns whether it is whole.
  bool write(std::size_t& budget) {
    if (!std::exchange(is_writing_, true))
      test_watch();
    while (!tables_.empty() || written_ < kept_.size()) {
      if (budget == 0)
        return false;
      if (!tables_.empty() && tables_.front().position == written_) {
        if (!tables_.front().polls.emit(out_, budget))
          return false;
        tables_.pop_front();
      } else {
        emit(kept_[written_++]);
        --budget;
      }
    }
    return true;
  }

  Residual finish() {
    if (must_retest_)
      test_watch();
    std::exchange(residual_.watch->polls_, {});
    residual_.watch->finish();

    Program& program = residual_.program = std::move(out_).finish();
    drop_dead_values(program);
    assert(verify(program));
    program.code.instructions.shrink_to_fit();
    program.pool.shrink_to_fit();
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
    /// Found to be needed after host code, so the next try will not take it as given.
    bool is_fetched_anew = false;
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

  /// A poll as it was made, for revisit().
  struct Reading {
    Word address, bits;
    std::uint32_t subject;
    std::uint8_t size;
  };

  /// Checks that nothing which the visited instructions rest on has changed, and brings the kept
  /// results up to date. Returns Unfinished if the work can go on.
  Progress revisit() {
    const auto surprised = [&](std::size_t index, Kind kind) {
      surprise_ = {ValueId(index), kind};
      return Progress::Surprised;
    };
    if (!residual_.watch->is_intact())
      return surprised(0, Kind::Tripped);
    // The residual is written from the recorded results alone, so there is no more to protect.
    if (at_ == facts_.size())
      return Progress::Unfinished;

    auto reading = readings_.begin();
    for (std::size_t i = 0; i < at_; ++i) {
      for (; reading != readings_.end() && reading->subject == i; ++reading)
        if (read_bits(reading->address, reading->size) != reading->bits)
          return surprised(i, Kind::Polled);
      const State state = facts_[i].state;
      const Op op = code_.instructions[i].op;
      const bool is_kept = (state == State::Kept || state == State::Assumed) && op != Op::Store;
      if (!is_kept && op != Op::Put)
        continue;
      const Word before = values_[i];
      if (!values_.step(i))
        return Progress::Failed;
      if (state == State::Assumed && values_[i] != before)
        return surprised(i, Kind::Assumed);
    }
    return Progress::Unfinished;
  }

  void test_watch() {
    expect_as({ValueId(), Kind::Tripped},
              out_.call(kIsIntact, out_.constant(residual_.watch.get())), out_.literal(1), out_);
  }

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
    watch.begin(ValueId(at_));
    Fact& fact = facts_[at_];
    const Operand a = instruction.operands[0];
    const Signature& signature = code_.signature(instruction);
    const auto* function =
        instruction.op == Op::Call ? code_.functions[instruction.immediate] : nullptr;

    if (!experience_.may_skip(at_))
      return false;
    if (signature.effect == Effect::Pure) {
      values_.step(at_);
    } else if (function && function->observe) {
      values_[at_] = watch.observe(*function, ValueId(at_), values_.operands(at_)).value_or(0);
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
    if (watch.gave_up_)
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
      const Word address = poll.base + poll.offset;
      readings_.push_back({address, read_bits(address, poll.size), std::uint32_t(at_), poll.size});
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

  void consider_assuming(const Instruction& instruction) {
    // Only the host knows what a root or the result of its own call points to.
    const bool is_known =
        instruction.op == Op::Call ||
        (instruction.op == Op::Root && std::ranges::count(assumed_roots_, instruction.immediate));
    if (!is_known || first_run_ || weights_[at_] < kLeastWeight || !experience_.may_assume(at_))
      return;
    if (is_address(Operand::value(at_)) &&
        !(values_[at_] && residual_.watch->is_lasting(values_[at_])))
      return;
    facts_[at_] = {State::Assumed};
    is_table_open_ = false;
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
    facts_[value.index()].is_fetched_anew = true;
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
                 !facts_[operand.index()].is_fetched_anew) {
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
  const std::span<const std::uint32_t> weights_, assumed_roots_;

  std::size_t at_ = 0;
  std::vector<Fact> facts_;
  Protections protections_;
  std::unordered_map<std::size_t, std::vector<Operand>> lists_;
  std::vector<std::size_t> kept_;
  std::vector<Reading> readings_;
  Residual::Exit surprise_{};
  /// Among the kept instructions.
  std::optional<std::size_t> first_run_;
  std::deque<Table> tables_;
  /// Whether the last table may take more polls.
  bool is_table_open_ = false;
  bool must_retry_ = false;
  /// Whether given addresses are stored after host code has run.
  bool must_retest_ = false;

  bool is_writing_ = false;
  /// How many of the kept instructions are in the residual.
  std::size_t written_ = 0;
  Builder out_;
  Residual residual_;
};

Specialization::Specialization(const Program& program, const Word* roots, WatchFactory make_watch,
                               Experience& experience)
    : program_(program), make_watch_(std::move(make_watch)), experience_(experience),
      weights_(weigh(program.code)) {
  const std::shared_ptr<Watch> watch = watches_.emplace_back(make_watch_());
  for (std::size_t i = 0; i < weights_.size(); ++i) {
    const Instruction& instruction = program.code.instructions[i];
    // Nothing is assumed after host code that is sure to run.
    if (program.code.signature(instruction).effect == Effect::Runs &&
        !program.code.functions[instruction.immediate]->observe)
      break;
    if (instruction.op == Op::Root && weights_[i] >= kLeastWeight && experience.may_assume(i) &&
        roots[instruction.immediate] && watch->is_lasting(roots[instruction.immediate]))
      assumed_roots_.push_back(instruction.immediate);
  }
  attempt_ = std::make_unique<Specializer>(program, watch, experience, weights_, assumed_roots_);
}

Specialization::~Specialization() = default;

Progress Specialization::advance(const Word* roots, std::size_t budget) {
  // Each try stops skipping at least one instruction, and nearly always the last that needs it.
  constexpr std::size_t kMaxTries = 6;
  for (std::size_t left = budget;;) {
    if (const Progress progress = attempt_->follow(roots, left); progress != Progress::Finished)
      return progress;
    // The caller still has to make a checker of the residual, which needs part of a step too.
    if (!attempt_->must_retry())
      return attempt_->write(left) && left > budget / 4 ? Progress::Finished : Progress::Unfinished;
    if (watches_.size() == kMaxTries)
      return Progress::Failed;
    attempt_ = std::make_unique<Specializer>(program_, watches_.emplace_back(make_watch_()),
                                             experience_, weights_, assumed_roots_);
  }
}

Residual::Exit Specialization::surprise() const { return attempt_->surprise(); }
Residual Specialization::take_residual() { return attempt_->finish(); }

std::optional<Residual> specialize(const Program& program, const Word* roots,
                                   const WatchFactory& make_watch, Experience& experience) {
  Specialization work(program, roots, make_watch, experience);
  if (work.advance(roots, ~std::size_t(0)) != Progress::Finished)
    return std::nullopt;
  return work.take_residual();
}

} // namespace guardjit::ir
