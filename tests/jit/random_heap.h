#pragma once

#include "../guards/support.h"

#include <sys/mman.h>

#include <deque>
#include <random>

namespace guardjit::testing {

inline constexpr ir::Word kBoxTag = ir::Word(0xfffc) << 48;

inline const ir::Word* decode(const ir::Word* pair) {
  return ir::from_word<ir::Word*>(pair[0] ^ pair[1]);
}
inline const ir::Word* unbox(const ir::Word* owner, int near) {
  return ir::from_word<ir::Word*>(owner[near] ^ kBoxTag);
}
inline ir::Word observe_unbox(ir::Watch& watch, ir::Word address, ir::Word near, ir::Word) {
  const auto* owner = ir::from_word<const ir::Word*>(address);
  const auto* object = ir::from_word<const ir::Word*>(watch.poll(owner, owner[near]) ^ kBoxTag);
  watch.poll(object, object[0]);
  return ir::to_word(object);
}

/// A tree of objects that move as under a copying collector, and the host that lowers guards on it.
/// Each link is stored in its own way. An object has a page to itself, which cannot be read once
/// the object has left it.
class RandomHeap final : public Host {
public:
  /// How an address is computed from two words. The near one lies in the owner, and the far one at
  /// the end of a chain of pointers from there.
  enum Encoding {
    kPlain,
    kBoxed,         ///< The near word has a tag in its high bits.
    kBoxedFromNull, ///< The same, with `advance` in place of `toaddress`.
    kCompressed,    ///< The far word is an offset from the near one.
    kSelected,      ///< The far word picks the near one or its neighbour.
    kIndexed,       ///< The same, as an index.
    kCalled,        ///< A pure function decodes the two, which it is given in a list.
    kObserved,      ///< A function polls a boxed word, and what that points to.
    kTaggedApart,   ///< The far word says whether the near one is a pointer at all.
    kEncodingCount,
  };

  explicit RandomHeap(std::size_t seed) : random_(seed) { add(Source::local("heap"), nullptr, 0); }
  RandomHeap(const RandomHeap&) = delete;
  ~RandomHeap() override {
    for (Word* page : pages_)
      munmap(page, kPageSize);
  }

  const GuardsSet& guards() const { return guards_; }
  std::array<ir::Word, 1> roots() const { return {ir::to_word(objects_[0].words)}; }
  std::size_t size() const { return objects_.size(); }

  /// Moves an object that is not the first. It calls `check` once the old place is unreadable, and
  /// leaves stale every word that need not change.
  template <class Check>
  Encoding move(std::size_t index, Check check) {
    Object& object = objects_[index];
    Word* const old = std::exchange(object.words, new_page());
    std::copy_n(old, kWords, object.words);
    mprotect(old, kPageSize, PROT_NONE);
    if (object.encoding == kTaggedApart) {
      *object.far = 0;
      check();
    }
    link(object);
    check();
    return object.encoding;
  }

  void lower(const Guard& guard, const GuardsSet&, ir::Builder& out) const override {
    const Operand owner = reach(*by_source_.at(guard.source().base()), out);
    out.blame(guard.source());
    const std::int64_t field = *guard.source().key().get_if<std::int64_t>();
    out.expect(out.load(Op::LoadI64, owner, 8 * field), out.constant(kFilling));
  }
  ir::Operand lower_number(const Source&, NumberType, const GuardsSet&,
                           ir::Builder&) const override {
    throw Error("the heap has no numbers");
  }

private:
  using Op = ir::Op;
  using Operand = ir::Operand;
  using Word = ir::Word;

  /// An object has fields, and then three words for each link: the near one, its neighbour, and the
  /// start of the chain.
  static constexpr int kFields = 40, kLinks = 3, kWords = kFields + 3 * kLinks;
  static constexpr std::size_t kPageSize = sizeof(Word) * kWords;
  static constexpr Word kFilling = 7;

  struct Object {
    Source source;
    const Object* owner;
    /// The near word's position in the owner.
    int near;
    Encoding encoding;
    Word* words;
    int chain_length = 0;
    Word* far = nullptr;
  };

  Word* new_page() {
    void* page =
        mmap(nullptr, kPageSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    std::fill_n(pages_.emplace_back(static_cast<Word*>(page)), kWords, kFilling);
    return pages_.back();
  }

  void add(const Source& source, const Object* owner, int near) {
    Object& object = objects_.emplace_back(
        Object{source, owner, near, Encoding(random_() % kEncodingCount), new_page()});
    by_source_.emplace(source, &object);
    if (owner) {
      object.chain_length = int(1 + random_() % 3);
      object.far = &owner->words[near + 2];
      for (int i = 0; i < object.chain_length; ++i) {
        Word* const next = &chains_.emplace_back();
        *std::exchange(object.far, next) = ir::to_word(next);
      }
      link(object);
    }
    // Some objects have more fields than one record of polls takes.
    for (auto count = 1 + random_() % (random_() % 4 ? 3 : kFields); count > 0; --count)
      guards_.add(source.item(std::int64_t(random_() % kFields)), Equals{std::int64_t(kFilling)});
    for (int i = 0; i < kLinks && source.depth() < 5; ++i)
      if (const int at = kFields + 3 * i; !owner || random_() % 5 < 2)
        add(source.item(at), &object, at);
  }

  static void link(const Object& object) {
    Word* const near = &object.owner->words[object.near];
    Word& far = *object.far;
    const Word address = ir::to_word(object.words);
    switch (object.encoding) {
    case kCompressed:
      far = address - *near;
      break;
    case kSelected:
    case kIndexed:
      far = !far;
      near[far] = address;
      break;
    case kCalled:
      far = address ^ *near;
      break;
    case kPlain:
    case kTaggedApart:
      far = 1;
      *near = address;
      break;
    default:
      *near = address | kBoxTag;
    }
  }

  static Operand reach(const Object& object, ir::Builder& out) {
    static constexpr auto kDecode = ir::host_function<decode>("decode", ir::Effect::Pure);
    static constexpr auto kUnbox = [] {
      ir::HostFunction function = ir::host_function<unbox>("unbox", ir::Effect::Reads);
      function.observe = observe_unbox;
      return function;
    }();
    if (!object.owner)
      return out.root(0);
    const Operand owner = reach(*object.owner, out);
    out.blame(object.source);
    const std::int64_t offset = std::int64_t(8) * object.near;
    const Operand near = out.load(Op::LoadI64, owner, offset);
    Operand chain = out.load(Op::LoadRef, owner, offset + 16);
    for (int i = 1; i < object.chain_length; ++i)
      chain = out.load(Op::LoadRef, chain);
    const Operand far = out.load(Op::LoadI64, chain);

    switch (object.encoding) {
    case kBoxed:
      out.expect(out.emit(Op::And, near, out.constant(kBoxTag)), out.constant(kBoxTag));
      return out.emit(Op::ToAddress, out.emit(Op::And, near, out.constant(~kBoxTag)));
    case kBoxedFromNull:
      return out.emit(Op::Advance, out.constant(0), out.emit(Op::Xor, near, out.constant(kBoxTag)));
    case kCompressed:
      return out.emit(Op::ToAddress, out.emit(Op::Add, near, far));
    case kSelected:
      return out.emit(Op::ToAddress,
                      out.emit(Op::Select, far, out.load(Op::LoadI64, owner, offset + 8), near));
    case kIndexed:
      return out.load(Op::LoadRef,
                      out.emit(Op::Advance, owner, out.emit(Op::Mul, far, out.literal(8))), offset);
    case kCalled:
      return out.call(kDecode, out.list(std::array{near, far}));
    case kObserved:
      return out.call(kUnbox, owner, out.literal(object.near));
    case kTaggedApart:
      out.require(far);
      [[fallthrough]];
    default:
      return out.load(Op::LoadRef, owner, offset);
    }
  }

  std::mt19937_64 random_;
  std::deque<Object> objects_;
  std::unordered_map<Source, const Object*> by_source_;
  std::deque<Word> chains_;
  std::vector<Word*> pages_;
  GuardsSet guards_;
};

} // namespace guardjit::testing
