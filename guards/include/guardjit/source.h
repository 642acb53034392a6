#pragma once

#include <guardjit/constant.h>

#include <boost/container/small_vector.hpp>

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

namespace guardjit {

/// Where a value came from. The numbers are those of PyTorch's GuardSource.
enum class SourceKind : std::uint8_t {
  Local,
  Global,
  LocalSpecializedModule,
  GlobalSpecializedModule,
  Constant,
  RandomValue,
  ShapeEnv,
  LocalFsdpModule,
  GlobalFsdpModule,
  BackwardState,
  Ephemeral,
  SyntheticLocal,
  LocalUnspecializedModule,
  GlobalUnspecializedModule,
  LocalUnspecializedBuiltinModule,
  GlobalUnspecializedBuiltinModule,
  TempLocal,
};

std::string_view to_string(SourceKind kind);
bool is_local(SourceKind kind);
bool is_fsdp_module(SourceKind kind);
bool is_specialized_module(SourceKind kind, bool count_fsdp = false);
bool is_unspecialized_module(SourceKind kind);
bool is_unspecialized_builtin_module(SourceKind kind);

/// One step of a path, shown here on a base `b` with a key `k`.
enum class Access : std::uint8_t {
  Root,          ///< L['k'], G['k'] or k, by kind
  State,         ///< state.k: a root that is a global setting, not a variable
  Attr,          ///< b.k
  Item,          ///< b[k]
  KeyAt,         ///< list(b)[k]
  ValueAt,       ///< list(b.values())[k]
  TypeOf,        ///< type(b)
  Call,          ///< b(), which is also how a weak reference is read
  Apply,         ///< k(b)
  Size,          ///< b.size()[k]
  Stride,        ///< b.stride()[k]
  StorageOffset, ///< b.storage_offset()
  Retag,         ///< b itself, under another kind
};

class ChainedSource;

/// An immutable path to a value, such as `L['x'].w`. Sources are interned: equal paths are one
/// node, freed with its last handle. Handles may be made and dropped on any thread.
class Source {
public:
  /// Longer paths throw Error. Real models stay under 100.
  static constexpr std::uint32_t kMaxDepth = 1024;

  /// No source. It may only be tested, compared and assigned.
  Source() = default;
  Source(const Source& other) noexcept;
  Source(Source&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}
  Source& operator=(Source other) noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  ~Source();

  static Source root(SourceKind kind, std::string name);
  static Source local(std::string name) { return root(SourceKind::Local, std::move(name)); }
  static Source global(std::string name) { return root(SourceKind::Global, std::move(name)); }
  static Source state(std::string name);
  /// What shape guards hang on. Its name is empty.
  static Source shape_env() { return root(SourceKind::ShapeEnv, ""); }

  ChainedSource attr(std::string name) const;
  ChainedSource item(Constant key) const;
  /// The item whose key is another source's value.
  ChainedSource item(const Source& key) const;
  ChainedSource key_at(std::int64_t index) const;
  ChainedSource value_at(std::int64_t index) const;
  ChainedSource type() const;
  ChainedSource referent() const;
  ChainedSource size(std::int64_t dim) const;
  ChainedSource stride(std::int64_t dim) const;
  ChainedSource storage_offset() const;
  ChainedSource retag(SourceKind kind) const;
  /// Any step. `method` tells a host's ways of doing one access apart.
  ChainedSource step(Access access, Constant key = {}, std::uint16_t method = 0) const;

  SourceKind kind() const;
  Access access() const;
  std::uint16_t method() const;
  /// A root's name, an attribute's name, an item's key or a position.
  const Constant& key() const;
  /// No source, unless this is an item keyed by one.
  const Source& key_source() const;
  /// One step up; no source at a root.
  const Source& base() const;
  /// The root of the path.
  const Source& get_base() const;
  std::uint32_t depth() const;
  bool is_chained() const { return bool(base()); }
  bool is_dict_key() const;
  bool is_ephemeral() const;
  /// Whether `other` is this source or one of its bases.
  bool is_from(const Source& other) const;

  /// A Python expression that loads the value again.
  std::string name() const;
  /// This source's last step, taken from another base. `key` takes the place of a key source.
  Source step_from(const Source& base, const Source& key) const;
  /// Rebuilds the path from its root, key sources too, passing each piece through `rewrite`.
  Source clone(const std::function<Source(const Source&)>& rewrite) const;

  /// Unique among the sources of this process. It means nothing in another.
  std::uint64_t id() const;
  explicit operator bool() const { return node_ != nullptr; }
  bool operator==(const Source& other) const = default;

private:
  struct Node;
  class Table;
  explicit Source(Node* adopted) : node_(adopted) {}

  Node* node_ = nullptr;
};

/// A source with a base, whose kind and flags it inherits.
class ChainedSource : public Source {
  friend class Source;
  explicit ChainedSource(Source source) : Source(std::move(source)) {}
};

} // namespace guardjit

template <>
struct std::hash<guardjit::Source> {
  std::size_t operator()(const guardjit::Source& source) const { return source ? source.id() : 0; }
};

namespace guardjit {

using Sources = boost::container::small_vector<Source, 2>;

/// Reads sources through a host's accessors, taking each step of any path once.
template <class Value>
class SourceValues {
public:
  /// Takes the last step of `source`. `base` and `key` are null where it has no such source.
  using Step =
      std::function<std::optional<Value>(const Source&, const Value* base, const Value* key)>;

  explicit SourceValues(Step step) : step_(std::move(step)) {}

  /// Null if some step finds nothing. The value lives as long as this object.
  const Value* get_value(const Source& source) {
    auto found = values_.find(source);
    if (found == values_.end())
      found = values_.emplace(source, take_step(source)).first;
    return found->second ? &*found->second : nullptr;
  }

private:
  std::optional<Value> take_step(const Source& source) {
    const Value* base = nullptr;
    const Value* key = nullptr;
    if (source.base())
      base = get_value(source.base());
    if (base && source.key_source())
      key = get_value(source.key_source());
    if ((source.base() && !base) || (source.key_source() && !key))
      return std::nullopt;
    if (base && source.access() == Access::Retag)
      return *base;
    return step_(source, base, key);
  }

  Step step_;
  std::unordered_map<Source, std::optional<Value>> values_;
};

} // namespace guardjit
