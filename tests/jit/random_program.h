#pragma once

#include "../guards/support.h"

#include <cmath>
#include <random>

namespace guardjit::testing {

/// Mostly the words at which arithmetic goes wrong, as integers and as floats.
inline ir::Word edgy_word(std::mt19937_64& random) {
  constexpr ir::Word kSign = ir::Word(1) << 63;
  const ir::Word edges[] = {0, kSign, ir::Word(1) << 31, ir::Word(1) << 32, ir::Word(1) << 53};
  const double floats[] = {0.0, -0.0, 1.0, -2.5, 5e-324, 1e308, HUGE_VAL, -HUGE_VAL, std::nan("")};
  switch (random() % 4) {
  case 0:
    return random();
  case 1:
    return ir::to_word(floats[random() % std::size(floats)]);
  default:
    return edges[random() % std::size(edges)] + random() % 5 - 2;
  }
}

inline std::int64_t mix(std::int64_t x, double y, std::int64_t z) { return x ^ ~z ^ (y < 1); }
inline ir::Word fold(const ir::Word* list) { return list[0] * 3 + list[1]; }
inline std::int64_t invert(std::int64_t x) { return ~x; }

/// What random programs run on.
class Memory {
public:
  enum Root { kData, kPointers, kAlarms, kOutput, kRootCount };
  /// Of each array. An address into the data is at least a quarter of it away from either end.
  static constexpr int kWords = 256;
  using Words = std::array<ir::Word, kWords>;

  explicit Memory(std::mt19937_64& random) {
    for (int i = 0; i < kWords; ++i) {
      data_[i] = edgy_word(random);
      pointers_[i] = ir::to_word(&data_[kWords / 2]) + random() % kWords;
    }
    for (auto count = random() % 3 * 24; count > 0; --count)
      alarms_[random() % kWords] = 1;
  }

  /// The verdict of `check`, and what it stored.
  template <class Check>
  std::pair<ir::Verdict, Words> run(Check check) {
    Words output{};
    const ir::Word roots[] = {ir::to_word(&data_[kWords / 2]), ir::to_word(&pointers_),
                              ir::to_word(&alarms_), ir::to_word(&output)};
    const ir::Verdict verdict = check(roots);
    return {verdict, output};
  }

private:
  Words data_, pointers_, alarms_{};
};

/// Verified code of every op: straight stretches, and rounds of one form whose results escape.
class RandomProgram {
public:
  explicit RandomProgram(std::size_t seed) : form_(seed), numbers_(~seed) {
    for (int i = 0; i < Memory::kRootCount; ++i)
      roots_.push_back(out_.root(i));
    live_.ints = {out_.load(Op::LoadI64, roots_[Memory::kData])};
    live_.floats = {out_.load(Op::LoadF64, roots_[Memory::kData], 8)};
    for (int part = 0; part < 3; ++part) {
      emit_stretch(form_() % 30);
      emit_rounds();
    }
    emit_stretch(20);
  }

  ir::Program finish() && { return std::move(out_).finish(); }

private:
  using Op = ir::Op;
  using Operand = ir::Operand;
  using Type = ir::Type;

  struct Values {
    std::vector<Operand> ints, floats, borrowed;
  };

  void emit_rounds() {
    live_.borrowed.clear();
    const Values before = live_;
    Values after = live_;
    const std::size_t length = 6 + form_() % 20, rounds = 12 + form_() % 20;
    const std::mt19937_64 form = form_;
    for (round_ = 1; round_ <= rounds; ++round_) {
      form_ = form;
      live_ = before;
      emit_stretch(length);
      after.ints.push_back(live_.ints.back());
      after.floats.push_back(live_.floats.back());
    }
    round_ = 0;
    live_ = after;
  }

  void emit_stretch(std::size_t length) {
    for (std::size_t i = 0; i < length; ++i)
      emit(Op(form_() % std::size(ir::kOps)));
    // So that a wrong result shows.
    for (int i = 0; i < (round_ ? 1 : 8); ++i)
      emit(Op::Store);
  }

  void emit(Op op) {
    const ir::Signature& signature = info(op).signature;
    if (op == Op::Root) {
      live_.ints.push_back(out_.emit(Op::Distance, roots_[0], out_.root(number(2))));
    } else if (op == Op::LoadRef) {
      live_.borrowed.push_back(out_.load(op, roots_[Memory::kPointers], 8 * number(kWords)));
    } else if (signature.effect == ir::Effect::Reads) {
      const Operand base = address();
      keep(signature.result, out_.load(op, base, number(kWords) - kWords / 2));
    } else if (op == Op::Advance) {
      const Operand step = out_.emit(Op::And, operand(Type::Int), out_.literal(kWords - 1));
      live_.borrowed.push_back(out_.emit(op, roots_[Memory::kData], step));
    } else if (op == Op::ToAddress) {
      const Operand word = out_.load(Op::LoadI64, roots_[Memory::kPointers], 8 * number(kWords));
      live_.borrowed.push_back(out_.emit(op, out_.emit(Op::And, word, out_.literal(-8))));
    } else if (op == Op::Store) {
      const Operand word = operand(Type::Any);
      out_.store(roots_[Memory::kOutput], std::int32_t(8 * number(kWords)), word);
    } else if (op == Op::List || op == Op::Put || op == Op::Call) {
      emit_call(op != Op::Call && !round_);
    } else if (signature.effect == ir::Effect::Exits) {
      emit_exit(op);
    } else {
      const auto operands = operands_for(signature);
      keep(signature.result, out_.emit(op, operands[0], operands[1], operands[2]));
    }
  }

  void emit_call(bool with_list) {
    static constexpr auto kMix = ir::host_function<mix>("mix", ir::Effect::Pure);
    static constexpr auto kFold = ir::host_function<fold>("fold", ir::Effect::Reads);
    static constexpr auto kInvert = ir::host_function<invert>("invert", ir::Effect::Runs);
    if (with_list) {
      const Operand items[] = {operand(Type::Any), operand(Type::Any)};
      return keep(Type::Int, out_.call(kFold, out_.list(items)));
    }
    const ir::HostFunction& function = form_() % 2 ? kMix : kInvert;
    const auto operands = operands_for(function.signature);
    keep(Type::Int, out_.call(function, operands[0], operands[1], operands[2]));
    if (&function == &kInvert)
      live_.borrowed.clear();
  }

  /// Seldom taken, so that runs go deep.
  void emit_exit(Op op) {
    const Operand alarm = out_.load(Op::LoadI64, roots_[Memory::kAlarms], 8 * number(kWords));
    if (op == Op::Expect)
      out_.expect(alarm, out_.constant(0));
    else
      out_.require(out_.emit(Op::Select, alarm, operand(Type::Int), out_.literal(-1)));
  }

  void keep(Type type, Operand value) {
    (type == Type::Float ? live_.floats : live_.ints).push_back(value);
  }

  std::array<Operand, 3> operands_for(const ir::Signature& signature) {
    return {operand(signature.operands[0]), operand(signature.operands[1]),
            operand(signature.operands[2])};
  }

  Operand operand(Type type) {
    if (type == Type::None)
      return {};
    if (type == Type::Address)
      return address();
    if (type == Type::Any && form_() % 3 == 0) {
      // Engines need not agree on the bits of a NaN that they compute.
      const Operand x = pick(live_.floats);
      const Operand is_number = out_.emit(Op::FEq, x, x);
      return out_.emit(Op::FSelect, is_number, x, out_.constant(-1.0));
    }
    const auto kind = form_() % 6;
    if (kind == 0)
      return out_.constant(edgy_word(numbers_));
    if (type == Type::Float)
      return pick(live_.floats);
    if (kind == 1)
      return out_.literal(form_() % 4 ? number(7) - 3 : number(1 << 29) - Operand::kMaxPayload);
    return pick(live_.ints);
  }

  Operand address() {
    return live_.borrowed.empty() || form_() % 3 == 0 ? roots_[0] : pick(live_.borrowed);
  }

  /// Often the latest, for long chains.
  Operand pick(const std::vector<Operand>& values) {
    const std::size_t choice = form_();
    return choice % 3 == 0 ? values.back() : values[choice / 3 % values.size()];
  }

  /// Below `limit`. From round to round it stays, rises, falls, or jumps about.
  std::int64_t number(std::size_t limit) {
    const std::size_t start = form_() % limit;
    const std::size_t choices[] = {start, start + round_, start + 64 * limit - 2 * round_,
                                   numbers_()};
    return std::int64_t(choices[form_() % 4] % limit);
  }

  static constexpr int kWords = Memory::kWords;

  ir::Builder out_;
  /// Every round replays the first of these, and goes on with the second.
  std::mt19937_64 form_, numbers_;
  std::vector<Operand> roots_;
  Values live_;
  /// Zero outside rounds.
  std::size_t round_ = 0;
};

} // namespace guardjit::testing
