#pragma once

#include <guardjit/constant.h>
#include <guardjit/ir/builder.h>

#include <functional>
#include <list>
#include <mutex>

// A check never holds the address of an object that may move. It loads that address from a
// Reference, which stays in place. So native code, the interpreter's copy of the pool, probes and
// explanations all see a move as soon as the collector has written one word.

namespace guardjit {

struct CacheEntry;

/// A constant that stands for an object of a collected heap, wherever that lies now.
class Reference final : public HostObject {
public:
  using Show = std::string (*)(ir::Word);

  /// The host's word for the object, with any tag. The word changes, and its own address does not.
  const ir::Word& word() const { return word_; }
  std::string text() const override { return show_(word_); }

private:
  friend class References;

  ir::Word word_ = 0;
  Show show_ = nullptr;
};

/// The references that were made for one entry. Its cache visits them from the start of the compile
/// for as long as the entry, or any one of them, is alive.
class References : public std::enable_shared_from_this<References> {
public:
  /// For a guard, or for an artifact. The same word gives the same Reference.
  std::shared_ptr<const Reference> add(ir::Word word, Reference::Show show = ir::show_int);
  /// For a host that lowers: an Int that follows the object which `word` refers to now.
  ir::Operand load(ir::Word word, ir::Builder& out);

  /// Whether this is the address of the word of one of them.
  bool is_word_at(ir::Word address) const;
  /// Replaces each word by what `moved` gives for it. Returns whether any differs.
  bool update(const std::function<ir::Word(ir::Word)>& moved);

  /// Empty before the entry is made, and after it is freed.
  std::weak_ptr<const CacheEntry> entry;

private:
  std::list<Reference> all_;
  /// It is emptied by a move, and filled again if the compile goes on.
  std::unordered_map<ir::Word, const Reference*> by_word_;
};

/// All of one code cache's References that are alive. Any thread may call it.
class ReferenceRegistry {
public:
  std::shared_ptr<References> open();
  std::vector<std::shared_ptr<References>> living() const;

private:
  mutable std::mutex mutex_;
  std::vector<std::weak_ptr<References>> opened_;
};

} // namespace guardjit
