#pragma once

#include <guardjit/host.h>
#include <guardjit/ir/interpreter.h>
#include <guardjit/ir/text.h>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstddef>

namespace guardjit::testing {

/// The message of the Error that `action` throws.
template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

/// A number, or a list of nodes that it does not own.
struct Node {
  enum Kind : std::int64_t { Int, Float, Bool, List };

  Kind kind = Int;
  ir::Word value = 0;
  std::int64_t count = 0;
  Node** items = nullptr;

  static Node of(std::int64_t number) { return {Int, ir::Word(number)}; }
  static Node real(double number) { return {Float, ir::to_word(number)}; }
  static Node list(std::span<Node*> nodes) { return {List, 0, std::ssize(nodes), nodes.data()}; }
};

/// What the host function `run` does before it returns its argument.
inline std::function<void()> host_code;

inline const Node* run(const Node* node) {
  if (host_code)
    host_code();
  return node;
}
inline std::int64_t peek(const std::int64_t* address) { return *address; }
inline std::int64_t twice(std::int64_t number) { return 2 * number; }
inline bool contains(const Node* list, const std::int64_t* number) {
  const auto matches = [&](const Node* item) { return item->value == ir::Word(*number); };
  return std::any_of(list->items, list->items + list->count, matches);
}

inline constexpr auto kRun = ir::host_function<run>("run", ir::Effect::Runs);
inline constexpr auto kPeek = ir::host_function<peek>("peek", ir::Effect::Reads);
inline constexpr auto kTwice = ir::host_function<twice>("twice", ir::Effect::Pure);
inline constexpr auto kContains = ir::host_function<contains>("contains", ir::Effect::Reads);

/// Throws Error. The text may call the functions above, and `extra`.
inline ir::Program parsed(std::string_view text, const ir::HostFunction& extra = kTwice) {
  const ir::HostFunction* const functions[] = {&kRun, &kPeek, &kTwice, &extra};
  return ir::parse(text, "test.ir", functions).value();
}

/// The locals a, b and c are roots 0, 1 and 2, and each is a Node. An item and a value_at are two
/// names for one place, and an attribute runs host code.
class NodeHost : public Host {
public:
  void lower(const Guard& guard, const GuardsSet&, ir::Builder& out) const override {
    static constexpr ir::Aspect kValue{"", ir::show_int}, kLength{"length", ir::show_int};
    const Source& source = guard.source();
    const Overloaded cases = {
        [&](const Equals& is) {
          const ir::Operand found = field(source, Node::Int, offsetof(Node, value), out);
          out.expect(found, out.constant(integer(is.value)), &kValue);
        },
        [&](const LengthIs& is) {
          const ir::Operand found = field(source, Node::List, offsetof(Node, count), out);
          out.expect(found, out.constant(is.length), &kLength);
        },
        [&](const HasKey& has) {
          const ir::Operand list = reach(source, Node::List, out);
          const auto key = out.data<std::int64_t>(&has, [&] { return integer(has.key); });
          out.expect(out.call(kContains, list, key), out.constant(has.present));
        },
        [&](const NoAliasing&) {
          std::vector<ir::Operand> nodes;
          for (const Source& each : guard.sources())
            nodes.push_back(reach(each, out));
          require_distinct(nodes, out);
        },
        // The argument is the sum of two numbers.
        [&](const HostCheck& sum) {
          const auto other = field(sum.others.at(0), Node::Int, offsetof(Node, value), out);
          const auto own = field(source, Node::Int, offsetof(Node, value), out);
          out.expect(out.emit(ir::Op::Add, own, other), out.constant(integer(sum.argument)));
        },
        [](const auto&) { throw Error("nodes have no such check"); },
    };
    std::visit(cases, guard.predicate());
  }

  ir::Operand lower_number(const Source& source, NumberType type, const GuardsSet&,
                           ir::Builder& out) const override {
    if (type == NumberType::Float)
      return out.load(ir::Op::LoadF64, reach(source, Node::Float, out), offsetof(Node, value));
    return field(source, type == NumberType::Int ? Node::Int : Node::Bool, offsetof(Node, value),
                 out);
  }

private:
  static std::int64_t integer(const Constant& constant) { return *constant.get_if<std::int64_t>(); }

  static ir::Operand reach(const Source& source, ir::Builder& out) {
    static constexpr ir::Aspect kMissing{"no item {}"};
    if (!source.base())
      return out.root(source.key().get_if<std::string>()->front() - 'a');
    if (source.access() == Access::Attr)
      return out.call(kRun, reach(source.base(), out));
    const ir::Operand list = reach(source.base(), Node::List, out);
    const std::int64_t index = integer(source.key());
    const ir::Operand count = out.load(ir::Op::LoadI64, list, offsetof(Node, count));
    out.blame(source);
    out.require(out.emit(ir::Op::Below, out.literal(index), count), &kMissing, int(index));
    return out.load(ir::Op::LoadRef, out.load(ir::Op::LoadRef, list, offsetof(Node, items)),
                    8 * index);
  }

  static ir::Operand reach(const Source& source, Node::Kind kind, ir::Builder& out) {
    static constexpr ir::Aspect kKind{"kind", ir::show_int};
    const ir::Operand node = reach(source, out);
    out.blame(source);
    out.expect(out.load(ir::Op::LoadI64, node, offsetof(Node, kind)), out.literal(kind), &kKind);
    return node;
  }

  static ir::Operand field(const Source& source, Node::Kind kind, std::int64_t offset,
                           ir::Builder& out) {
    return out.load(ir::Op::LoadI64, reach(source, kind, out), offset);
  }
};

inline const Source a = Source::local("a"), b = Source::local("b"), c = Source::local("c");

inline ir::Program built(GuardsSet guards) {
  return build_program(std::move(guards), NodeHost()).value();
}

/// With one to spare, for a probe.
inline std::array<ir::Word, 4> roots_of(const Node* first, const Node* second = nullptr,
                                        const Node* third = nullptr) {
  return {ir::to_word(first), ir::to_word(second), ir::to_word(third)};
}

} // namespace guardjit::testing
