#include <guardjit/source.h>

#include <guardjit/detail/scan.h>
#include <guardjit/result.h>

#include <boost/container_hash/hash.hpp>
#include <fmt/format.h>
#include <pthread.h>

#include <atomic>
#include <mutex>
#include <tuple>
#include <unordered_set>

namespace guardjit {

struct Source::Node {
  // What makes two sources the same.
  Source base;
  Access access;
  SourceKind kind;
  std::uint16_t method = 0;
  Constant key = {};
  Source key_source = {};

  bool dict_key = false;
  std::uint32_t depth = 0;
  std::uint64_t id = 0;
  std::size_t hash = 0;
  /// Through atomic_ref, so that a node can be built on the stack and moved.
  std::uint32_t handles = 1;

  auto identity() const { return std::tie(base, access, kind, method, key, key_source); }
  std::atomic_ref<std::uint32_t> count() { return std::atomic_ref(handles); }
};

/// A count only reaches zero under the lock, so a lookup never revives a dying node.
class Source::Table {
public:
  static Table& get() {
    // Never destroyed: sources in static storage may outlive it.
    static Table& table = *new Table;
    return table;
  }

  Source intern(Node node) {
    for (const Source* part : {&node.base, &node.key_source}) {
      node.depth += *part ? part->depth() + 1 : 0;
      boost::hash_combine(node.hash, std::hash<Source>()(*part));
    }
    if (node.depth > kMaxDepth)
      throw Error(fmt::format("a source from {} has more than {} steps",
                              node.base.get_base().name(), kMaxDepth));
    node.dict_key = node.access == Access::KeyAt || (node.base && node.base.is_dict_key());
    boost::hash_combine(node.hash, int(node.access) << 16 | node.method);
    boost::hash_combine(node.hash, node.key.hash());

    const std::lock_guard lock(mutex_);
    if (const auto found = nodes_.find(&node); found != nodes_.end()) {
      (*found)->count().fetch_add(1, std::memory_order_relaxed);
      return Source(*found);
    }
    node.id = ++last_id_;
    return Source(*nodes_.insert(new Node(std::move(node))).first);
  }

  void release_last(Node* node) {
    std::unique_lock lock(mutex_);
    if (node->count().fetch_sub(1, std::memory_order_acq_rel) != 1)
      return;
    nodes_.erase(node);
    lock.unlock();
    delete node;
  }

private:
  Table() {
    const auto unlock = [] { get().mutex_.unlock(); };
    pthread_atfork([] { get().mutex_.lock(); }, unlock, unlock);
  }

  struct Hash {
    std::size_t operator()(const Node* node) const noexcept { return node->hash; }
  };
  struct Equal {
    bool operator()(const Node* a, const Node* b) const { return a->identity() == b->identity(); }
  };

  std::mutex mutex_;
  std::unordered_set<Node*, Hash, Equal> nodes_;
  std::uint64_t last_id_ = 0;
};

Source::Source(const Source& other) noexcept : node_(other.node_) {
  if (node_)
    node_->count().fetch_add(1, std::memory_order_relaxed);
}

Source::~Source() {
  if (!node_)
    return;
  const auto count = node_->count();
  for (auto seen = count.load(std::memory_order_relaxed); seen > 1;)
    if (count.compare_exchange_weak(seen, seen - 1, std::memory_order_release))
      return;
  Table::get().release_last(node_);
}

Source Source::root(SourceKind kind, std::string name) {
  return Table::get().intern({{}, Access::Root, kind, 0, std::move(name)});
}

Source Source::state(std::string name) {
  return Table::get().intern({{}, Access::State, SourceKind::Global, 0, std::move(name)});
}

ChainedSource Source::step(Access access, Constant key, std::uint16_t method) const {
  if (access == Access::Root || access == Access::State)
    throw Error(fmt::format("a root cannot be a step from {}", name()));
  return ChainedSource(Table::get().intern({*this, access, kind(), method, std::move(key)}));
}

ChainedSource Source::item(const Source& key) const {
  if (!key)
    throw Error(fmt::format("an item of {} was given an empty source as its key", name()));
  return ChainedSource(Table::get().intern({*this, Access::Item, kind(), 0, {}, key}));
}

ChainedSource Source::retag(SourceKind kind) const {
  return ChainedSource(Table::get().intern({*this, Access::Retag, kind}));
}

ChainedSource Source::attr(std::string name) const { return step(Access::Attr, std::move(name)); }
ChainedSource Source::item(Constant key) const { return step(Access::Item, std::move(key)); }
ChainedSource Source::key_at(std::int64_t index) const { return step(Access::KeyAt, index); }
ChainedSource Source::value_at(std::int64_t index) const { return step(Access::ValueAt, index); }
ChainedSource Source::type() const { return step(Access::TypeOf); }
ChainedSource Source::referent() const { return step(Access::Call); }
ChainedSource Source::size(std::int64_t dim) const { return step(Access::Size, dim); }
ChainedSource Source::stride(std::int64_t dim) const { return step(Access::Stride, dim); }
ChainedSource Source::storage_offset() const { return step(Access::StorageOffset); }

SourceKind Source::kind() const { return node_->kind; }
Access Source::access() const { return node_->access; }
std::uint16_t Source::method() const { return node_->method; }
const Constant& Source::key() const { return node_->key; }
const Source& Source::key_source() const { return node_->key_source; }
const Source& Source::base() const { return node_->base; }
std::uint32_t Source::depth() const { return node_->depth; }
std::uint64_t Source::id() const { return node_->id; }
bool Source::is_dict_key() const { return node_->dict_key; }

const Source& Source::get_base() const { return base() ? base().get_base() : *this; }

bool Source::is_ephemeral() const { return get_base().kind() == SourceKind::Ephemeral; }

bool Source::is_from(const Source& other) const {
  return *this == other || (base() && base().is_from(other));
}

Source Source::step_from(const Source& base, const Source& key) const {
  if (key_source())
    return base.item(key);
  return access() == Access::Retag ? base.retag(kind())
                                   : base.step(access(), this->key(), method());
}

Source Source::clone(const std::function<Source(const Source&)>& rewrite) const {
  if (!base())
    return rewrite(*this);
  const Source from = base().clone(rewrite);
  return rewrite(step_from(from, key_source() ? key_source().clone(rewrite) : Source()));
}

namespace {

/// A string as it is, where it stands for a name.
std::string bare(const Constant& key) {
  const auto* name = key.get_if<std::string>();
  return name ? *name : key.text();
}

} // namespace

std::string Source::name() const {
  std::string from = base() ? base().name() : "";
  switch (access()) {
  case Access::Root:
    if (is_local(kind()))
      return fmt::format("L[{}]", key().text());
    if (kind() == SourceKind::Global || to_string(kind()).starts_with("global_"))
      return fmt::format("G[{}]", key().text());
    return bare(key());
  case Access::State:
    return "state." + bare(key());
  case Access::Attr:
    return is_name(bare(key())) ? fmt::format("{}.{}", from, bare(key()))
                                : fmt::format("getattr({}, {})", from, key().text());
  case Access::Item:
    return fmt::format("{}[{}]", from, key_source() ? key_source().name() : key().text());
  case Access::KeyAt:
    return fmt::format("list({})[{}]", from, key().text());
  case Access::ValueAt:
    return fmt::format("list({}.values())[{}]", from, key().text());
  case Access::TypeOf:
    return fmt::format("type({})", from);
  case Access::Call:
    return from + "()";
  case Access::Apply:
    return fmt::format("{}({})", bare(key()), from);
  case Access::Size:
    return fmt::format("{}.size()[{}]", from, key().text());
  case Access::Stride:
    return fmt::format("{}.stride()[{}]", from, key().text());
  case Access::StorageOffset:
    return from + ".storage_offset()";
  case Access::Retag:
    break;
  }
  return from;
}

} // namespace guardjit
