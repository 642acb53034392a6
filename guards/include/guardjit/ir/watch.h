#pragma once

#include <guardjit/ir/code.h>

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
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

  /// Calls `function.observe` for the instruction `subject`. Returns nothing if that gives up.
  std::optional<Word> observe(const HostFunction& function, ValueId subject,
                              const std::array<Word, 3>& operands) {
    begin(subject);
    const Word answer = function.observe(*this, operands[0], operands[1], operands[2]);
    return gave_up_ ? std::nullopt : std::optional(answer);
  }

  enum class Cause : std::uint8_t { None, Write, Death };
  /// A watched fact of `subject` is about to change, or the object that it is about is dying.
  void trip(ValueId subject, Cause cause = Cause::Write) noexcept {
    if (std::size_t(subject) < causes_.size())
      causes_[std::size_t(subject)].store(cause, std::memory_order_relaxed);
    intact_.store(0, std::memory_order_release);
  }
  bool is_intact() const { return intact_.load(std::memory_order_acquire) != 0; }
  /// What has last happened to the facts of `subject`.
  Cause cause(ValueId subject) const {
    return causes_[std::size_t(subject)].load(std::memory_order_relaxed);
  }

protected:
  /// The specialiser is done: what only served observing can go.
  virtual void finish() {}

private:
  friend class Specializer;

  void begin(ValueId subject) {
    subject_ = subject;
    polls_.clear();
    gave_up_ = covers_below_ = false;
  }

  std::atomic<Word> intact_ = 1;
  std::vector<std::atomic<Cause>> causes_;
  ValueId subject_{};
  std::vector<Poll> polls_;
  bool gave_up_ = false;
  bool covers_below_ = false;
};

using WatchFactory = std::function<std::shared_ptr<Watch>()>;

} // namespace guardjit::ir
