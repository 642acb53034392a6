#pragma once

#include <guardjit/native/cache.h>

// A model with every mix of watched and unwatched parts.

namespace guardjit::native {

struct Leaf {
  std::int64_t number = 1;
  float scale = 0.5F;
  std::string name = "leaf";
};

inline void describe(Fields<Leaf>& fields) {
  fields.add("number", &Leaf::number).add("scale", &Leaf::scale).add("name", &Leaf::name);
}

struct Block {
  int width = 64;
  std::vector<int> dims = {1, 2, 3, 4, 5, 6, 7, 8};
  std::shared_ptr<Leaf> leaf = std::make_shared<Leaf>();
  std::weak_ptr<Leaf> peer;
  std::int64_t steps = 0;
  Watchpoint changed;
};

inline void describe(Fields<Block>& fields) {
  fields.watch(&Block::changed).add_unwatched("steps", &Block::steps);
  fields.add("width", &Block::width).add("dims", &Block::dims);
  fields.add("leaf", &Block::leaf).add("peer", &Block::peer);
}

inline Block& edit(Block& block) {
  block.changed.fire();
  return block;
}

struct Net {
  static constexpr int kSize = 6;

  static Value make_layer() {
    static const auto type = Class::make("Layer", {"bias", "weight"});
    return Value::object(type,
                         {{"bias", true}, {"weight", TensorView::contiguous(DType::Int8, {2, 3})}});
  }
  static Value make_tree() {
    Value layers = Value::list();
    for (int i = 0; i < kSize; ++i)
      layers.append(make_layer());
    return Value::dict({{"layers", layers}, {"mode", "eval"}, {"other", "train"}});
  }

  std::shared_ptr<Block> make_block() const {
    auto block = std::make_shared<Block>();
    block->peer = peer;
    return block;
  }

  Net() {
    for (int i = 0; i < kSize; ++i) {
      blocks.push_back(make_block());
      leaves.push_back(std::make_shared<Leaf>());
    }
    inner.value.peer = peer;
  }

  std::shared_ptr<Leaf> peer = std::make_shared<Leaf>();
  std::vector<std::shared_ptr<Block>> blocks;
  std::vector<std::shared_ptr<Leaf>> leaves;
  /// Under two watchpoints.
  Watched<Block> inner;
  Watched<Value> tree = {make_tree()};
  Value loose = make_tree();
  /// Keys, each watched where the dict that it is looked up in is not, or the other way round.
  Watched<Value> loose_key = {"mode"};
  Value tree_key = "mode";
};

inline void describe(Fields<Net>& fields) {
  fields.add("blocks", &Net::blocks).add("leaves", &Net::leaves).add("inner", &Net::inner);
  fields.add("tree", &Net::tree).add("loose", &Net::loose);
  fields.add("loose_key", &Net::loose_key).add("tree_key", &Net::tree_key);
}

inline void guard_leaf(const Source& leaf, GuardsSet& guards) {
  guards.add(leaf.attr("number"), Equals{1});
  guards.add(leaf.attr("scale"), Equals{0.5});
  guards.add(leaf.attr("name"), Equals{"leaf"});
}

inline void guard_block(const Source& block, GuardsSet& guards) {
  guards.add(block.attr("width"), Equals{64});
  guards.add(block.attr("dims"), Equals{Constant::List{1, 2, 3, 4, 5, 6, 7, 8}});
  guards.add(block.attr("peer"), IsAlive{});
  guards.add(ShapeExpr(block.attr("steps")) >= 0);
  guard_leaf(block.attr("leaf"), guards);
}

inline void guard_tree(const Source& tree, const Source& key, GuardsSet& guards) {
  guards.add(tree.item(key), Equals{"eval"});
  guards.add(tree.item("layers"), TypeIs{"list"});
  for (int i = 0; i < Net::kSize; ++i) {
    const Source layer = tree.item("layers").item(i);
    guards.add(layer, i % 2 ? same_type(Net::make_layer()) : TypeIs{"Layer"});
    guards.add(layer.attr("bias"), Equals{true});
    guards.add(layer.attr("weight"), same_tensor(Net::make_layer().attr("weight").as_tensor()));
  }
}

/// What holds of a new Net, as the argument "net".
inline GuardsSet net_guards() {
  const Source net = Source::local("net");
  GuardsSet guards;
  for (int i = 0; i < Net::kSize; ++i) {
    guard_block(net.attr("blocks").item(i), guards);
    guard_leaf(net.attr("leaves").item(i), guards);
  }
  guard_block(net.attr("inner"), guards);
  guard_tree(net.attr("tree"), net.attr("tree_key"), guards);
  guard_tree(net.attr("loose"), net.attr("loose_key"), guards);
  return guards;
}

/// Adds an entry with these guards, whose artifact is `number`.
template <class... Args>
CompileId add_entry(Cache<int(Args...)>& cache, const GuardsSet& guards, int number,
                    const auto&... arguments) {
  const auto trace = [&](TracingContext& context) {
    context.guards_context.guards.update(guards);
    return number;
  };
  return cache.lookup_or_compile(arguments..., trace).id();
}

} // namespace guardjit::native
