// The code of docs/embedding.md: a host for the values of a small virtual machine.

#include <guardjit/trace/function.h>
#include <guardjit/trace/model.h>

#include <iostream>

using namespace guardjit;
using trace::Var;

namespace vm {

struct List;
struct Cell {
  enum class Tag : std::uint8_t { Number, List } tag;
  union {
    double number;
    const List* list;
  };
};
struct List {
  std::int64_t size;
  const Cell* items;
};

constexpr const char* kTypeNames[] = {"number", "list"};

class CellHost final : public Host {
public:
  explicit CellHost(std::vector<std::string> arguments) : arguments_(std::move(arguments)) {}

  void lower(const Guard& guard, const GuardsSet&, ir::Builder& out) const override {
    static constexpr ir::Aspect kLength{"length", ir::show_int}, kValue{"", ir::show_float};
    const Source& source = guard.source();
    if (const auto* type = std::get_if<TypeIs>(&guard.predicate())) {
      cell(source, type->type == Constant("list") ? Cell::Tag::List : Cell::Tag::Number, out);
    } else if (guard.predicate() == Predicate(IsNone{false})) {
      address(source, out); // No cell is none, so it is enough that there is one.
      if (!source.is_chained())
        out.always_true();
    } else if (const auto* length = std::get_if<LengthIs>(&guard.predicate())) {
      const ir::Operand size = out.load(ir::Op::LoadI64, list(source, out), offsetof(List, size));
      out.expect(size, out.constant(length->length), &kLength);
    } else if (const auto* equals = std::get_if<Equals>(&guard.predicate());
               equals && equals->value.get_if<double>()) {
      out.expect(number(source, out), out.constant(*equals->value.get_if<double>()), &kValue);
    } else {
      throw Error("a cell cannot be checked for that");
    }
  }

  ir::Operand lower_number(const Source& source, NumberType type, const GuardsSet&,
                           ir::Builder& out) const override {
    if (type != NumberType::Float)
      throw Error("every number is a float");
    return number(source, out);
  }

private:
  /// The address of the cell, after every check that makes it safe to read as `tag`.
  ir::Operand cell(const Source& source, Cell::Tag tag, ir::Builder& out) const {
    static constexpr ir::Aspect kType{"", [](ir::Word w) { return std::string(kTypeNames[w]); }};
    const ir::Operand found = address(source, out);
    out.blame(source);
    out.expect(out.load(ir::Op::LoadU8, found), out.literal(std::int64_t(tag)), &kType);
    return found;
  }
  ir::Operand number(const Source& source, ir::Builder& out) const {
    return out.load(ir::Op::LoadF64, cell(source, Cell::Tag::Number, out), offsetof(Cell, number));
  }
  ir::Operand list(const Source& source, ir::Builder& out) const {
    return out.load(ir::Op::LoadRef, cell(source, Cell::Tag::List, out), offsetof(Cell, list));
  }

  ir::Operand address(const Source& source, ir::Builder& out) const {
    if (source.is_chained())
      return item(source, out);
    const auto found = std::ranges::find(arguments_, *source.key().get_if<std::string>());
    if (found == arguments_.end())
      throw Error("there is no such argument");
    return out.root(found - arguments_.begin());
  }

  ir::Operand item(const Source& source, ir::Builder& out) const {
    static constexpr ir::Aspect kMissing{"the list is too short"};
    const auto* index = source.key().get_if<std::int64_t>();
    if (source.access() != Access::Item || !index)
      throw Error("a list takes only an index");
    const ir::Operand owner = list(source.base(), out);
    const ir::Operand size = out.load(ir::Op::LoadI64, owner, offsetof(List, size));
    out.require(out.emit(ir::Op::Below, out.literal(*index), size), &kMissing);
    const ir::Operand items = out.load(ir::Op::LoadRef, owner, offsetof(List, items));
    return out.emit(ir::Op::Advance, items, out.literal(*index * std::int64_t(sizeof(Cell))));
  }

  std::vector<std::string> arguments_;
};

const trace::Model& model_of(const Cell*);

class CellModel final : public trace::Model {
public:
  void copy(void* to, const void* from) const override {
    new (to) Cell(*static_cast<const Cell*>(from));
  }
  void destroy(void*) const noexcept override {}
  void construct(void* at, const Constant& constant) const override {
    new (at) Cell{Cell::Tag::Number, {Var(constant).as_float()}};
  }
  Var borrow(const void* address) const override {
    const auto& cell = *static_cast<const Cell*>(address);
    return cell.tag == Cell::Tag::Number ? Var(cell.number) : Var::borrow(*this, address);
  }

  // Numbers travel by value, so any Cell that a Var holds is a list.
  trace::Kind kind(const Var&) const override { return trace::Kind::List; }
  Constant type(const Var& value) const override { return value.model() ? "list" : "number"; }
  const void* identity(const Var& list) const override { return list.as<Cell>().list; }
  std::int64_t length(const Var& list) const override { return list.as<Cell>().list->size; }
  Var find(const Var& list, const Constant& key) const override {
    const std::int64_t index = *key.get_if<std::int64_t>();
    const bool is_there = index >= 0 && index < length(list);
    return is_there ? borrow(&list.as<Cell>().list->items[index]) : Var::null();
  }
};

const trace::Model& model_of(const Cell*) {
  static constinit const CellModel model;
  return model;
}

} // namespace vm

Var polynomial(const Var& coefficients, const Var& x) {
  Var total = 0.0;
  for (const Var& coefficient : coefficients.items())
    total = total * x + coefficient;
  return total < 0 ? -total : total;
}

void run_own_host() {
  using vm::Cell;
  const auto make_host = [](const trace::Options& options) {
    return std::make_shared<vm::CellHost>(options.arguments);
  };
  const trace::Function function(polynomial, vm::model_of(nullptr), make_host,
                                 {.arguments = {"coefficients", "x"}});

  const Cell items[] = {{Cell::Tag::Number, {2}}, {Cell::Tag::Number, {-3}}};
  vm::List list = {2, items};
  const Cell coefficients = {Cell::Tag::List, {.list = &list}};
  const auto call = [&](double number) {
    const Cell x = {Cell::Tag::Number, {number}};
    const std::array roots = {ir::to_word(&coefficients), ir::to_word(&x)};
    std::cout << function.dispatch(roots).as_float() << '\n';
  };
  for (const double x : {2, 3, 4, 0})
    call(x);
  list.size = 1;
  call(5);
  std::cout << (Var(coefficients).contains(1) ? "a line" : "a constant") << '\n';
  for (const trace::Compile& compile : function.compiles())
    std::cout << compile.text() << '\n';
}
