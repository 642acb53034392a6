#include <guardjit/dispatch/references.h>

#include <algorithm>

namespace guardjit {

std::shared_ptr<const Reference> References::add(ir::Word word, Reference::Show show) {
  if (by_word_.empty())
    for (const Reference& known : all_)
      by_word_.emplace(known.word_, &known);
  const Reference*& found = by_word_[word];
  if (!found) {
    Reference& added = all_.emplace_back();
    added.word_ = word;
    added.show_ = show;
    found = &added;
  }
  return {shared_from_this(), found};
}

ir::Operand References::load(ir::Word word, ir::Builder& out) {
  return out.load(ir::Op::LoadI64, out.constant(&add(word)->word()));
}

bool References::is_word_at(ir::Word address) const {
  return std::ranges::any_of(
      all_, [&](const Reference& each) { return ir::to_word(&each.word_) == address; });
}

bool References::update(const std::function<ir::Word(ir::Word)>& moved) {
  bool has_changed = false;
  for (Reference& each : all_) {
    // A word that stays is not written, since checks may be reading it while a collector marks.
    if (const ir::Word now = moved(each.word_); now != each.word_) {
      each.word_ = now;
      has_changed = true;
      by_word_.clear();
    }
  }
  return has_changed;
}

std::shared_ptr<References> ReferenceRegistry::open() {
  auto references = std::make_shared<References>();
  const std::lock_guard hold(mutex_);
  std::erase_if(opened_, [](const auto& each) { return each.expired(); });
  opened_.push_back(references);
  return references;
}

std::vector<std::shared_ptr<References>> ReferenceRegistry::living() const {
  std::vector<std::shared_ptr<References>> found;
  const std::lock_guard hold(mutex_);
  for (const auto& each : opened_)
    if (auto references = each.lock())
      found.push_back(std::move(references));
  return found;
}

} // namespace guardjit
