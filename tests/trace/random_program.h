#pragma once

#include "random_world.h"

namespace guardjit::native {

/// One run of the program that a seed stands for. Each statement has dice of its own, so what it
/// does depends on its seed and on the values that it finds, never on whether they are tracked.
///
/// Operands that roll dice are taken in separate statements or in braces, where C++ fixes the
/// order.
class Run {
public:
  /// What the program's closure would hold.
  struct Environment {
    Var globals;
    Var print;
    std::vector<Function> regions = {};
  };

  /// `x` is as World::arguments() has them.
  Run(const Environment& environment, trace::Args x)
      : environment_(environment), tensors_{x[0], x[1]}, numbers_{x[2]}, objects_{x[3], x[4]},
        random_(x[5]) {}

  Var main(std::uint64_t seed, int statements) {
    Dice dice(seed);
    block(dice.seed(), 1 + dice.below(statements), 0);
    if (dice.one_in(4))
      return dice.pick<Var>({tensors_.back(), numbers_.back()});
    results_.insert(results_.end(), {tensors_.back(), numbers_.back()});
    return make_list(results_);
  }

private:
  void block(std::uint64_t seed, int statements, int depth) {
    for (Dice seeds(seed); statements-- > 0;) {
      Dice dice(seeds.seed());
      const int handling = dice.below(12);
      try {
        statement(dice, depth);
      } catch (const trace::Exception& error) {
        if (handling == 0)
          throw;
        if (handling == 1)
          throw trace::Exception("Wrapped", {numbers_.back(), tensors_.back()}).from(error);
        if (handling == 2)
          throw trace::Exception("Later");
        results_.emplace_back(error.type());
      }
    }
  }

  Var object(Dice& dice) { return dice.pick(objects_); }
  Var list(Dice& dice) { return container(dice, lists_, "list"); }
  Var dict(Dice& dice) {
    return dice.one_in(4) ? environment_.globals : container(dice, dicts_, "dict");
  }
  Var container(Dice& dice, const std::vector<Var>& made, const char* name) {
    return !made.empty() && dice.one_in(2) ? dice.pick(made) : object(dice).attr(name);
  }
  Var tensor(Dice& dice) { return dice.one_in(5) ? object(dice).attr("t") : dice.pick(tensors_); }

  Var number(Dice& dice) {
    switch (dice.below(12)) {
    case 0:
      return dice.number();
    case 1:
    case 2: {
      const Var owner = object(dice);
      return owner.attr(dice.pick({"n", "n", "m", "total"}));
    }
    case 3: {
      const Var from = list(dice);
      return from[dice.below(4) - 2];
    }
    case 4: {
      const Var from = dict(dice);
      return from[dice.key()];
    }
    case 5: {
      const Var from = tensor(dice);
      return from.size(dice.pick({0, 0, -1}));
    }
    case 6:
      return object(dice).attr("leaf").attr("n");
    default:
      return dice.pick(numbers_);
    }
  }

  Var operand(Dice& dice) { return dice.one_in(2) ? tensor(dice) : number(dice); }

  bool condition(Dice& dice) {
    using enum ShapeOp;
    const Var key = dice.key();
    switch (dice.below(14)) {
    case 0:
      return dict(dice).contains(key);
    case 1:
      return object(dice).has_attr(key.is("p") ? "n" : "m");
    case 2:
      return list(dice).size() > 2;
    case 3:
      return key.is("p") ? objects_[0].is(objects_[1]) : tensors_[0].is(tensors_[1]);
    case 4:
      return number(dice).kind() == trace::Kind::Float;
    case 5:
      return bool(object(dice).attr("name") == "relu");
    case 6:
      return is_instance(object(dice), *Types::get().derived);
    case 7:
      return key.is("p") ? tensor(dice).rank() == 2 : dtype_of(tensor(dice)) == DType::Float32;
    case 8:
      return object(dice).attr("weak").referent().is_none();
    case 9:
      return list(dice).contains(1);
    default: {
      const Var x[] = {number(dice), number(dice)};
      return bool(apply(dice.pick({Lt, Le, Eq, Ne, Gt}), x[0], x[1]));
    }
    }
  }

  Var arithmetic(Dice& dice) {
    using enum ShapeOp;
    const Var x[] = {number(dice), number(dice)};
    switch (dice.below(8)) {
    case 0:
      return apply(dice.pick({Neg, Abs, Floor, Sqrt}), x[0]);
    case 1:
      return dice.one_in(2) ? tanh(x[0]) : Var(x[0].as_float());
    default:
      return apply(dice.pick({Add, Add, Sub, Mul, Div, FloorDiv, Mod, Pow, Min, Max}), x[0], x[1]);
    }
  }

  Var computation(Dice& dice) {
    using enum ShapeOp;
    const Var x = tensor(dice);
    switch (dice.below(12)) {
    case 0:
      return dice.one_in(2) ? sum(x) : mean(x, -1, true);
    case 1:
      return x.size(0) > 1 ? slice(x, 0, dice.one_in(2) ? Var(1) : x.size(0) - 1) : x;
    case 2:
      return object(dice).attr("act")(x);
    case 3:
      return object(dice).call("apply", x);
    case 4:
      return x.rank() == 2 ? matmul(x, matmul(transpose(x), x)) : reshape(x, {x.size(0), 1});
    case 5:
      return where(x > number(dice), x, full(DType::Float32, 1, {x.size(-1)}));
    case 6:
      return gradient(x, number(dice));
    default: {
      const Var other = dice.one_in(3) ? tensor(dice) : number(dice);
      return apply(dice.pick({Add, Sub, Mul, Div, Max}), x, other);
    }
    }
  }

  Var gradient(const Var& x, const Var& factor) {
    const trace::Differentiable scaled = {"scaled",
                                          [](trace::Context& context, trace::Args in) {
                                            context.save({in[1]});
                                            return std::vector{in[0] * in[1]};
                                          },
                                          [&](const trace::Context& context, trace::Args out) {
                                            context.queue_callback(
                                                [&] { objects_[0].set_attr("m", factor); });
                                            return std::vector{out[0] * context.saved()[0], Var()};
                                          }};
    trace::Gradients gradients;
    const auto input = gradients.watch(x);
    gradients.backward(gradients.apply(scaled, {input, factor})[0], x);
    return gradients.gradient(input);
  }

  Var draw(Dice& dice) {
    const Var from = dice.one_in(6) ? make_random(dice.below(3)) : random_;
    if (dice.one_in(8))
      from.call("seed", number(dice));
    return dice.one_in(2) ? from.call("uniform", -1, number(dice)) : from.call("randint", 0, 9);
  }

  void write(Dice& dice) {
    const Var value = number(dice), key = dice.key(), owner = object(dice);
    const int index = dice.below(4) - 2;
    switch (dice.below(13)) {
    case 0:
      return list(dice).append(value);
    case 1:
      return list(dice).set(index, value);
    case 2:
      return list(dice).erase(index);
    case 3:
    case 4:
      return dict(dice).set(key, value);
    case 5:
      return dict(dice).erase(key);
    case 6:
      return owner.erase_attr(dice.pick({"m", "m", "leaf"}));
    case 7:
      return owner.set_attr("t", tensor(dice));
    case 8:
      return dice.one_in(2) ? owner.set_attr("list", list(dice))
                            : owner.set_attr("dict", dict(dice));
    case 9: {
      const Var leaf = Var(Types::get().leaf)();
      leaf.set_attr("n", value);
      return owner.set_attr("leaf", leaf);
    }
    case 10:
      return owner.set_attr("weak", trace::weak(object(dice).attr("leaf")));
    default:
      owner.set_attr(dice.pick({"n", "n", "m"}), value);
      return numbers_.push_back(object(dice).attr("n"));
    }
  }

  void observe(Dice& dice) {
    switch (dice.below(7)) {
    case 0:
      return results_.push_back(make_list(dict(dice).keys()));
    case 1:
      return results_.push_back(make_list(list(dice).items()));
    case 2:
      return results_.push_back(object(dice).attr("weak").referent());
    case 3:
      return results_.push_back(object(dice).attr("name") + "!");
    case 4:
      return results_.push_back(dice.one_in(2) ? list(dice) : dict(dice));
    default:
      return results_.push_back(number(dice));
    }
  }

  void call_region(Dice& dice) {
    const Function region = dice.pick(environment_.regions);
    const Var n = number(dice);
    Var x[] = {tensor(dice), tensors_.back(), n, objects_[0], objects_[1], random_};
    for (int calls = 2 + dice.below(2); calls > 0; --calls) {
      results_.push_back(region.invoke(x));
      // Often alike, and often alike but for one thing.
      const int change = dice.below(8);
      if (change < 2)
        x[change] = dice.one_in(2) ? -x[change] : tensor(dice);
      else if (change == 2)
        x[2] = number(dice);
      else if (change == 3)
        write(dice);
      else
        x[3 + change % 2] = object(dice), std::swap(x[3], x[4]);
    }
  }

  void statement(Dice& dice, int depth) {
    switch (dice.below(22)) {
    case 0:
    case 1:
      return numbers_.push_back(arithmetic(dice));
    case 2:
    case 3:
    case 4:
      return tensors_.push_back(computation(dice));
    case 5:
    case 6:
    case 7: {
      const std::uint64_t seeds[] = {dice.seed(), dice.seed()};
      const bool taken = condition(dice);
      results_.emplace_back(taken);
      return block(seeds[taken], depth < 2 ? 2 : 0, depth + 1);
    }
    case 8:
    case 9:
    case 10:
    case 11:
      return write(dice);
    case 12: {
      const Var to = tensor(dice);
      return assign(to, dice.one_in(2) ? number(dice) : to * 0.5);
    }
    case 13: {
      const Var x[] = {operand(dice), dice.one_in(2) ? list(dice) : dict(dice)};
      environment_.print("{} {}", x[0], x[1]);
      return;
    }
    case 14:
      return numbers_.push_back(draw(dice));
    case 15:
      return dice.one_in(2) ? lists_.push_back(make_list({number(dice)}))
                            : dicts_.push_back(make_dict({{"q", number(dice)}}));
    case 16:
      if (dice.one_in(8))
        return numbers_.push_back(item(sum(tensor(dice))));
      if (dice.one_in(3))
        throw trace::Exception("Raised", {operand(dice)});
      return;
    case 17:
    case 18:
      return environment_.regions.empty() ? void() : call_region(dice);
    default:
      return observe(dice);
    }
  }

  const Environment& environment_;
  std::vector<Var> tensors_, numbers_, objects_, lists_, dicts_, results_;
  Var random_;
};

} // namespace guardjit::native
