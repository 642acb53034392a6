#pragma once

#include <guardjit/jit.h>

#include <fmt/format.h>

#include <random>

namespace guardjit::native {

class Dice {
public:
  explicit Dice(std::uint64_t seed) : engine_(std::mt19937_64(seed)()) {}

  int below(std::size_t bound) { return int(engine_() / 16 % bound); }
  bool one_in(int odds) { return below(odds) == 0; }
  std::uint64_t seed() { return engine_(); }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

  Var number() {
    if (one_in(24))
      return pick<Var>({-0.0, std::nan(""), INT64_MAX, true});
    return one_in(3) ? Var(below(4) * 0.5) : Var(below(5) - 1);
  }
  Var key() { return pick<Var>({"p", "q", "r", 1}); }

private:
  std::minstd_rand engine_;
};

struct Types {
  static const Types& get() {
    static const Types types;
    return types;
  }

  std::shared_ptr<const Class> leaf = Class::make("Leaf", {"n"});
  std::shared_ptr<const Class> base = Class::make(
      "Base", {"n", "m", "name", "t", "list", "dict", "leaf", "weak", "act"},
      {{"apply", trace::function("apply", [](auto self, auto x) { return x + self.attr("n"); })},
       {"total",
        trace::getter("total", [](auto self) { return self.attr("n") + self.attr("m"); })}});
  std::shared_ptr<const Class> derived =
      Class::make("Derived", {},
                  {{"apply", trace::function("apply",
                                             [this](auto self, auto x) {
                                               return self.attr_after(derived, "apply")(x) * 2;
                                             })}},
                  {base});
  std::vector<Var> activations = {find_op("relu"), find_op("neg"),
                                  trace::function("square", [](auto x) { return x * x; })};
};

/// All that a program can reach. Two with one seed start alike and change alike. Strong references
/// only lead down from the objects, so that there is no cycle to leak.
class World {
public:
  explicit World(std::uint64_t seed) : dice_(seed), random(Value::random(seed)) {
    for (Var* variable : {&x, &y})
      *variable = tensor();
    n = dice_.number();
    a = object();
    b = dice_.one_in(3) ? a : object();
  }

  std::vector<Var> arguments() const { return {x, y, n, a, b, random}; }

  void change() {
    const Var& owner = dice_.one_in(2) ? a : b;
    const Var& other = &owner == &a ? b : a;
    const std::string name = dice_.pick(Types::get().base->attributes());
    const Var held = owner.find_attr(name);
    switch (dice_.below(14)) {
    case 0:
      (dice_.one_in(2) ? x : y) = tensor();
      return;
    case 1:
      y = dice_.one_in(2) || x.rank() == 0 ? x : transpose(x, 0, -1);
      return;
    case 2:
      n = dice_.one_in(8) ? "text" : dice_.number();
      return;
    case 3:
    case 11:
      b = dice_.one_in(2) && !b.is(a) ? a : object();
      return;
    case 4:
      return held.is_null() ? void() : other.set_attr(name, held);
    case 5:
      if (dice_.one_in(2))
        return owner.set_attr(name, dice_.pick<Var>({Var(), 3, "text"}));
      return held.is_null() ? void() : owner.erase_attr(name);
    case 6:
    case 7:
      return edit(owner.find_attr("list"));
    case 8:
    case 9:
      return edit(dice_.one_in(3) ? globals : owner.find_attr("dict"));
    case 10:
      return owner.set_attr("leaf", initial(owner, "leaf"));
    default:
      return owner.set_attr(name, initial(owner, name));
    }
  }

private:
  Var tensor() {
    std::vector<std::int64_t> sizes = {2, 3};
    if (dice_.one_in(2))
      sizes[0] = dice_.below(5);
    if (dice_.one_in(8))
      sizes = dice_.pick<std::vector<std::int64_t>>({{}, {3}, {2, 1}, {3, 3}});
    std::vector<double> values(element_count(TensorView::contiguous(DType::Float64, sizes)));
    for (double& value : values)
      value = dice_.below(9) - 4;
    const DType dtype =
        dice_.one_in(6) ? dice_.pick({DType::Int64, DType::Float64}) : DType::Float32;
    return make_tensor(dtype, sizes, values);
  }

  void edit(const Var& container) {
    if (container.kind() == trace::Kind::List) {
      if (container.size() == 0 || dice_.one_in(2))
        container.append(dice_.one_in(8) ? Var() : dice_.number());
      else
        container.erase(dice_.below(container.size()));
    } else if (container.kind() == trace::Kind::Dict) {
      const Var key = dice_.key();
      if (container.contains(key))
        container.erase(key);
      if (!dice_.one_in(3))
        container.set(key, dice_.number());
    }
  }

  Var initial(const Var& owner, const std::string& name) {
    if (name == "name")
      return dice_.pick({"", "relu", "a longer name than fits a word"});
    if (name == "t")
      return tensor();
    if (name == "act")
      return dice_.pick(Types::get().activations);
    if (name == "leaf")
      return Value::object(Types::get().leaf, {{"n", dice_.below(3)}});
    if (name == "weak") {
      const Var leaf = owner.find_attr("leaf");
      return trace::weak(leaf.kind() == trace::Kind::Object ? leaf : initial(owner, "leaf"));
    }
    if (name != "list" && name != "dict")
      return dice_.number();
    Var container = name == "list" ? make_list() : make_dict();
    for (int edits = 1 + dice_.below(3); edits > 0; --edits)
      edit(container);
    return container;
  }

  Var object() {
    Var made = Value::object(dice_.one_in(3) ? Types::get().derived : Types::get().base);
    for (const std::string& name : Types::get().base->attributes())
      made.set_attr(name, initial(made, name));
    return made;
  }

  Dice dice_;

public:
  Var x, y, n, a, b, random;
  const Var globals = make_dict({{"p", 1}});
  std::string printed;
};

/// Everything about some values: their contents, bit for bit, and which are the same object.
class Dump {
public:
  void add(const Value& value) {
    text += to_string(value.kind());
    if (value.kind() <= Kind::Str || value.kind() == Kind::Constant) {
      text += value.to_constant().text() + " ";
      return;
    }
    const auto [known, is_new] = numbers_.try_emplace(value.id(), numbers_.size());
    text += fmt::format("#{}(", known->second);
    if (is_new)
      add_contents(value);
    text += ") ";
  }

  void add(const trace::Exception& exception) {
    text += fmt::format("{} {}(", exception.type(), exception.suppresses_context());
    for (const Var& argument : exception.arguments())
      add(argument.to<Value>());
    for (const auto& link : {exception.cause(), exception.context()})
      if (text += "; "; link)
        add(*link);
    text += ") ";
  }

  std::string text;

private:
  void add_contents(const Value& value) {
    if (value.kind() == Kind::Tensor) {
      const TensorView& view = value.as_tensor();
      text += to_string(view.dtype);
      for (std::size_t dim = 0; dim < view.rank; ++dim)
        text += fmt::format(" {}:{}", view.sizes[dim], view.strides[dim]);
      for (const double element : to_doubles(value))
        text += fmt::format(" {}", element);
    } else if (value.kind() == Kind::Weak) {
      add(value.referent());
    } else if (value.kind() == Kind::Random) {
      add(Var(value).call("getstate").call("random").to<Value>());
    } else if (const Class* type = value.get_class()) {
      text += type->name();
      for (const std::string& name : type->attributes())
        if (text += " " + name + "="; value.find_attr(name))
          add(value.attr(name));
    } else {
      for (std::size_t i = 0; i < value.size(); ++i) {
        if (value.kind() == Kind::Dict)
          add(value.keys()[i]);
        add(value.items()[i]);
      }
    }
  }

  std::map<std::uint64_t, std::size_t> numbers_;
};

} // namespace guardjit::native
