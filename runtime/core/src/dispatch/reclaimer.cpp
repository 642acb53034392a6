#include <guardjit/dispatch/reclaimer.h>

#include <cassert>

namespace guardjit {

Reclaimer::~Reclaimer() {
  assert(is_empty(0) && is_empty(1) && "a pin outlives its reclaimer");
  assert(!retired_.load() && !awaits_both_ && !awaits_closed_);
}

void Reclaimer::retire(std::unique_ptr<Garbage> garbage) noexcept {
  retire_later(std::move(garbage));
  collect();
}

void Reclaimer::retire_later(std::unique_ptr<Garbage> garbage) noexcept {
  Garbage* node = garbage.release();
  node->next_ = retired_.load();
  while (!retired_.compare_exchange_weak(node->next_, node)) {
  }
}

std::uint64_t Reclaimer::pin_count() const {
  std::uint64_t count = 0;
  for (const auto& phases : readers_.all())
    count += phases[0].entered + phases[1].entered;
  return count;
}

void Reclaimer::splice(Garbage* from, Garbage*& onto) {
  while (Garbage* node = from) {
    from = node->next_;
    node->next_ = std::exchange(onto, node);
  }
}

// A reader leaves by the counter that it entered, so each CPU can be judged on its own.
bool Reclaimer::is_empty(unsigned phase) const {
  for (const auto& phases : readers_.all()) {
    // `left` is read first. Otherwise a reader that came and went between the two loads would hide
    // one that is still inside.
    const std::uint64_t left = phases[phase].left;
    if (phases[phase].entered != left)
      return false;
  }
  return true;
}

// This goes on until no garbage is left or the closed phase has a reader, who will collect later.
void Reclaimer::advance(Garbage*& dead) {
  splice(retired_.exchange(nullptr), awaits_both_);
  while ((awaits_both_ || awaits_closed_) && is_empty(open_ ^ 1)) {
    splice(awaits_closed_, dead);
    awaits_closed_ = std::exchange(awaits_both_, nullptr);
    if (awaits_closed_)
      open_ ^= 1;
  }
}

void Reclaimer::collect() noexcept {
  // If a collector is at work, it takes one more turn on our behalf.
  if (requests_++ != 0)
    return;
  Garbage* dead = nullptr;
  for (std::size_t pending = 1; pending != 0; pending = (requests_ -= pending))
    advance(dead);
  // Destructors run after we give up the lists, so that a slow one delays no other garbage.
  while (dead)
    delete std::exchange(dead, dead->next_);
}

} // namespace guardjit
