#pragma once

#include <guardjit/ir/code.h>

#include <atomic>
#include <cstddef>
#include <vector>

namespace guardjit::ir {

/// The facts behind one fast path. While a program is being specialised, each host function says
/// here what its answer rests on: memory to poll, or facts that the host watches and reports by
/// trip(). A host derives from this class, and unsubscribes in its destructor.
///
/// A poll only proves that an address holds the same bits. A new object may lie where a dead one
/// did, so poll every fact about an object unless its death would trip the watch.
///
/// Polls are swept out of order, but each comes after those that the function's operands and the
/// exits which protect it rest on. A poll of an operand's own field also follows the earlier ones
/// of that object, and any other poll follows all that the call has made before it. An object that
/// outlives() the watch may be read at any time.
class Watch {
public:
  struct Poll {
    Word base;
    std::int32_t offset;
    std::uint8_t size;
  };

  Watch() = default;
  Watch(const Watch&) = delete;
  virtual ~Watch() = default;

  /// Whether a load of `size` bytes needs no poll: from now on, they cannot change and their object
  /// cannot die without tripping the watch.
  virtual bool covers(Word /*base*/, std::int32_t /*offset*/, std::size_t /*size*/) {
    return false;
  }
  /// Whether an address that is found anew on every call is likely to be the same each time.
  virtual bool is_lasting(Word /*address*/) const { return true; }

  /// Whether the object at a given address cannot die without tripping the watch.
  virtual bool outlives(Word /*address*/) const { return false; }

  /// The answer rests on `field`, a part of the object at `base`. Returns the field.
  template <class T>
  const T& poll(const void* base, const T& field) {
    static_assert(sizeof(T) <= sizeof(Word) && std::has_single_bit(sizeof(T)));
    polls_.push_back({to_word(base), std::int32_t(to_word(&field) - to_word(base)), sizeof(T)});
    return field; // NOLINT(bugprone-return-const-ref-from-parameter): temporaries are refused
  }
  /// A temporary is no part of any object.
  template <class T>
  void poll(const void* base, const T&& field) = delete;
  /// The answer may change unseen, so the call is made on every check.
  void give_up() { gave_up_ = true; }
  /// The answer is an address, and whatever is read through it, at any depth, is watched as one.
  void cover_all_below() { covers_below_ = true; }
  /// The instruction being observed.
  ValueId subject() const { return subject_; }

  /// A watched fact of `subject` is about to change.
  void trip(ValueId subject) noexcept {
    tripped_[std::size_t(subject)].store(true, std::memory_order_relaxed);
    intact_.store(0, std::memory_order_release);
  }
  bool is_intact() const { return intact_.load(std::memory_order_acquire) != 0; }
  bool was_tripped_by(ValueId subject) const {
    return tripped_[std::size_t(subject)].load(std::memory_order_relaxed);
  }

protected:
  /// The specialiser is done: what only served observing can go.
  virtual void finish() {}

private:
  friend class Specializer;

  std::atomic<Word> intact_ = 1;
  std::vector<std::atomic<bool>> tripped_;
  ValueId subject_{};
  std::vector<Poll> polls_;
  bool gave_up_ = false;
  bool covers_below_ = false;
};

} // namespace guardjit::ir
