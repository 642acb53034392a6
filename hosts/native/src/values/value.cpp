#include "pool.h"
#include "random.h"
#include "value_access.h"

#include <guardjit/context/scoped.h>
#include <guardjit/predicate.h>
#include <guardjit/result.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace guardjit::native {
namespace {

using namespace detail;

constexpr std::array<std::string_view, std::size_t(Kind::Object) + 1> kKindNames = {
    "nothing", "none",   "bool",    "int",      "float",  "str",   "list",
    "dict",    "tensor", "weakref", "constant", "random", "object"};

struct WeakCell : Cell {
  WeakCell() : referent() {}
  // The referent is not destroyed, since a weak reference never counted as one of its owners.
  ~WeakCell() {} // NOLINT(modernize-use-equals-default)

  std::weak_ptr<Cell> life;
  union {
    Value referent;
  };
};

// NOLINTNEXTLINE(bugprone-random-generator-seed): Value::random seeds it.
struct RandomCell : Cell {
  std::mt19937_64 engine;
};

std::uint64_t new_id() {
  static std::atomic<std::uint64_t> last = 0;
  return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

/// Freeing a cell frees its items recursively. So that the stack cannot overflow, cells that lie
/// too deep are put on a list, linked through `self`, and freed by an outer call.
void destroy(std::shared_ptr<Cell> next) noexcept {
  constexpr int kMaxNested = 100;
  static constinit thread_local int depth = 0;
  static constinit thread_local std::shared_ptr<Cell>* waiting = nullptr;
  if (depth == kMaxNested) {
    next->self = std::move(*waiting);
    *waiting = std::move(next);
    return;
  }
  const Patch nested(depth, depth + 1);
  const Patch innermost(waiting, &next);
  while (const std::shared_ptr<Cell> dying = std::exchange(next, nullptr))
    next = std::move(dying->self);
}

/// Constant checks its depth only once the items are built, too late for a list that holds itself.
Constant list_constant(const Value& list, std::uint32_t depth) {
  if (depth > Constant::kMaxDepth)
    throw Error(fmt::format("expected lists nested at most {} deep", Constant::kMaxDepth));
  Constant::List items;
  for (const Value& item : list.items())
    items.push_back(item.kind() == Kind::List ? list_constant(item, depth + 1)
                                              : item.to_constant());
  return items;
}

/// Updates the fields that checks read. It must follow any change to the storage.
void publish(ListCell& cell) {
  cell.items = cell.storage.data();
  cell.size = cell.storage.size();
}

/// The bucket of the key that matches, or the empty one where it belongs.
template <class Matches>
std::uint32_t& find_bucket(DictCell& dict, std::size_t hash, Matches matches) {
  for (;; ++hash) {
    std::uint32_t& bucket = dict.buckets[hash & (dict.buckets.size() - 1)];
    if (bucket == 0 || matches(dict.keys[bucket - 1]))
      return bucket;
  }
}

std::uint32_t& string_bucket(DictCell& dict, std::size_t hash, const std::string& text) {
  return find_bucket(dict, hash, [&](const Value& held) {
    return held.kind() == Kind::Str && held.as_string() == text;
  });
}

const Value* item_in(const DictCell& dict, std::uint32_t bucket) {
  return bucket ? &dict.items[bucket - 1] : nullptr;
}

} // namespace

std::string_view to_string(Kind kind) { return kKindNames[std::size_t(kind)]; }

std::optional<Kind> parse_kind(std::string_view name) {
  const auto kind = Kind(std::ranges::find(kKindNames, name) - kKindNames.begin());
  return kind > Kind::Unset && kind < Kind::Object ? std::optional(kind) : std::nullopt;
}

template <class C, class Allocator>
Value Value::make(Kind kind) {
  const std::shared_ptr<Cell> cell = std::allocate_shared<C>(Allocator());
  cell->id = new_id();
  if (const trace::Tracer* tracer = trace::Tracer::try_get())
    cell->trace = tracer->serial();
  cell->self = cell;
  return {kind, reinterpret_cast<std::uintptr_t>(cell.get())};
}

void Value::release() noexcept {
  if (cell<Cell>().owners.fetch_sub(1, std::memory_order_acq_rel) == 1)
    destroy(std::move(cell<Cell>().self));
}

void Value::wrong_kind(Kind first, Kind last) const {
  const auto names = std::span(kKindNames).first(std::size_t(last) + 1).subspan(std::size_t(first));
  throw Error(fmt::format("expected {}, found {}", fmt::join(names, " or "), to_string(kind())));
}

Value::Value(std::string text) : Value(make<StringCell>(Kind::Str)) {
  auto& string = cell<StringCell>();
  string.size = text.size();
  string.hash = std::hash<std::string>()(text);
  string.text = std::move(text);
}

Value::Value(const TensorView& view, std::shared_ptr<const void> owner)
    : Value(make<TensorCell, PoolAllocator<TensorCell>>(Kind::Tensor)) {
  as_tensor() = view;
  cell<TensorCell>().owner = std::move(owner);
}

Value Value::random(std::uint64_t seed) {
  Value random = make<RandomCell>(Kind::Random);
  random.cell<RandomCell>().engine.seed(seed);
  return random;
}

std::mt19937_64& engine_of(const Value& random) {
  return ValueAccess::cell<RandomCell>(random, Kind::Random).engine;
}

Value Value::list(std::vector<Value> items) {
  Value list = make<ListCell>(Kind::List);
  list.cell<ListCell>().storage = std::move(items);
  publish(list.cell<ListCell>());
  return list;
}

Value Value::dict(const std::vector<std::pair<Value, Value>>& entries) {
  Value dict = make<DictCell>(Kind::Dict);
  for (const auto& [key, item] : entries)
    dict.set(key, item);
  return dict;
}

Value Value::object(std::shared_ptr<const Class> type,
                    const std::vector<std::pair<std::string, Value>>& attributes) {
  Value object = make<ObjectCell>(Kind::Object);
  object.type_ = reinterpret_cast<std::uintptr_t>(type.get());
  auto& cell = object.cell<ObjectCell>();
  cell.storage.assign(type->attributes().size(), Value(Kind::Unset, 0));
  cell.type = std::move(type);
  publish(cell);
  for (const auto& [name, value] : attributes)
    object.set_attr(name, value);
  return object;
}

Value Value::weak(const Value& referent) {
  Value weak = make<WeakCell>(Kind::Weak);
  auto& cell = weak.cell<WeakCell>();
  cell.life = referent.checked<Cell>(Kind::Str, Kind::Object).self;
  cell.referent.type_ = referent.type_;
  cell.referent.payload_ = referent.payload_;
  return weak;
}

const Value* ValueAccess::peek_referent(const Value* weak) noexcept {
  static constinit const Value none;
  const auto& cell = weak->cell<WeakCell>();
  return cell.life.expired() ? &none : &cell.referent;
}

Value Value::referent() const {
  const auto& weak = checked<WeakCell>(Kind::Weak);
  if (is_traced())
    trace_referent();
  Value result;
  if (const auto cell = weak.life.lock()) {
    // Another thread may be dropping the last owner, and a count of zero is final.
    std::size_t owners = cell->owners.load();
    while (owners != 0 && !cell->owners.compare_exchange_weak(owners, owners + 1)) {
    }
    if (owners != 0) {
      result.type_ = weak.referent.type_;
      result.payload_ = weak.referent.payload_;
    }
  }
  return result;
}

Value Value::from_constant(const Constant& constant) {
  const Overloaded convert = {
      [](Constant::None) { return Value(); },
      [](const Constant::List& items) {
        Value result = list();
        for (const Constant& item : items)
          result.append(from_constant(item));
        return result;
      },
      [&](const Constant::Object&) {
        Value result = make<ConstantCell>(Kind::Constant);
        result.cell<ConstantCell>().value = constant;
        return result;
      },
      [](const auto& scalar) { return Value(scalar); },
  };
  return std::visit(convert, constant.variant());
}

Constant Value::to_constant() const {
  if (kind() == Kind::Constant)
    return cell<ConstantCell>().value;
  expect(Kind::None, Kind::List);
  switch (kind()) {
  case Kind::Bool:
    return as_bool();
  case Kind::Int:
    return as_int();
  case Kind::Float:
    return as_float();
  case Kind::Str:
    return as_string();
  case Kind::List:
    return list_constant(*this, 1);
  default:
    return {};
  }
}

std::uint32_t& Value::bucket(const Value& key) const noexcept {
  if (key.kind() == Kind::Str)
    return string_bucket(cell<DictCell>(), key.cell<StringCell>().hash, key.as_string());
  // Small integers differ in their low bits and floats in their high ones.
  const std::uint64_t hash = (key.payload_ ^ key.payload_ >> 32) * 0x9e3779b97f4a7c15 >> 32;
  return find_bucket(cell<DictCell>(), hash, [&](const Value& held) {
    return held.type_ == key.type_ && held.payload_ == key.payload_;
  });
}

const Value* ValueAccess::find_string(const Value* dict, const std::string* key) noexcept {
  if (dict->kind() != Kind::Dict)
    return nullptr;
  auto& cell = dict->cell<DictCell>();
  return item_in(cell, string_bucket(cell, std::hash<std::string>()(*key), *key));
}

/// Fills a dict's buckets afresh.
void Value::index_keys() {
  auto& dict = cell<DictCell>();
  dict.buckets.assign(std::bit_ceil(2 * dict.size + 1), 0);
  for (std::uint32_t i = 0; i < dict.size; ++i)
    bucket(dict.keys[i]) = i + 1;
}

// Checks call this often, so everything that it calls is inlined.
[[gnu::flatten]] const Value* Value::peek(const Value& key) const noexcept {
  if (kind() == Kind::Dict)
    return item_in(cell<DictCell>(), bucket(key));
  if (kind() != Kind::List || key.kind() != Kind::Int)
    return nullptr;
  const auto& list = cell<ListCell>();
  const std::uint64_t index = key.payload_ + (std::int64_t(key.payload_) < 0 ? list.size : 0);
  return index < list.size ? &list.items[index] : nullptr;
}

std::size_t Value::position(const Value& key) const {
  const auto& list = checked<ListCell>(Kind::List, Kind::Dict);
  const Value* item = find(key);
  if (!item)
    throw Error("no such item: " + key.to_constant().text());
  return item - list.items;
}

Value Value::operator[](const Value& key) const {
  const std::size_t at = position(key);
  return cell<ListCell>().items[at];
}

void Value::append(Value item) {
  if (is_traced())
    trace_write();
  auto& list = checked<ListCell>(Kind::List);
  list.storage.push_back(std::move(item));
  publish(list);
}

void Value::set(const Value& key, Value item) {
  if (is_traced())
    trace_write();
  if (kind() != Kind::Dict || find(key)) {
    const std::size_t at = position(key);
    cell<ListCell>().storage[at] = std::move(item);
    return;
  }
  key.expect(Kind::None, Kind::Str);
  auto& dict = cell<DictCell>();
  dict.key_storage.push_back(key);
  dict.keys = dict.key_storage.data();
  dict.storage.push_back(std::move(item));
  publish(dict);
  if (2 * dict.size > dict.buckets.size())
    index_keys();
  else
    bucket(dict.key_storage.back()) = std::uint32_t(dict.size);
}

void Value::erase(const Value& key) {
  if (is_traced())
    trace_write();
  const auto at = std::ptrdiff_t(position(key));
  auto& list = cell<ListCell>();
  list.storage.erase(list.storage.begin() + at);
  publish(list);
  if (kind() == Kind::Dict) {
    auto& keys = cell<DictCell>().key_storage;
    keys.erase(keys.begin() + at);
    index_keys();
  }
}

const Value* ValueAccess::find_attr(const Value* object, const std::string* name) noexcept {
  const auto index = object->get_class() ? object->get_class()->slot(*name) : std::nullopt;
  return index ? object->peek_slot(*index) : nullptr;
}

const Value* Value::find_attr(std::string_view name) const {
  const auto index = get_class() ? get_class()->slot(name) : std::nullopt;
  return index ? slot(*index) : nullptr;
}

Value Value::attr(std::string_view name) const {
  const Value* value = find_attr(name);
  return value ? *value : throw Error(fmt::format("no such attribute: {}", name));
}

Value& Value::slot_named(std::string_view name) {
  if (is_traced())
    trace_write();
  auto& object = checked<ObjectCell>(Kind::Object);
  const auto index = object.type->slot(name);
  if (!index)
    throw Error(fmt::format("expected an attribute of {}, found {}", object.type->name(), name));
  return object.storage[*index];
}

void Value::set_attr(std::string_view name, Value value) { slot_named(name) = std::move(value); }

void Value::erase_attr(std::string_view name) { slot_named(name) = Value(Kind::Unset, 0); }

} // namespace guardjit::native
