#pragma once

#include <algorithm>
#include <charconv>
#include <concepts>
#include <cstring>
#include <string>
#include <string_view>

namespace guardjit::graph {

/// Builds a string. Printing a graph is mostly short appends, which std::string makes out of line.
class Writer {
public:
  explicit Writer(std::size_t capacity = 0) { text_.reserve(capacity); }

  [[gnu::always_inline]] Writer& operator<<(std::string_view piece) {
    if (!piece.empty())
      std::memcpy(room(piece.size()), piece.data(), piece.size());
    size_ += piece.size();
    return *this;
  }
  [[gnu::always_inline]] Writer& operator<<(char c) { return *this << std::string_view(&c, 1); }
  template <std::integral T>
  Writer& operator<<(T number) {
    char* start = room(kMaxDigits);
    size_ += std::to_chars(start, start + kMaxDigits, number).ptr - start;
    return *this;
  }

  /// Calls `write` for each item, with commas between.
  template <class Range, class Write>
  Writer& join(const Range& items, Write&& write) {
    bool first = true;
    for (auto&& item : items) {
      if (!first)
        *this << ", ";
      first = false;
      write(item);
    }
    return *this;
  }

  std::string_view view() const { return {text_.data(), size_}; }
  std::size_t size() const { return size_; }
  void clear() { size_ = 0; }
  std::string take() {
    text_.resize(size_);
    size_ = 0;
    return std::move(text_);
  }

private:
  static constexpr std::size_t kMaxDigits = 20;
  static constexpr std::size_t kStep = 1 << 14;

  /// The capacity doubles, but only what is about to be written gets cleared.
  [[gnu::noinline]] void grow(std::size_t bytes) {
    text_.resize(size_ + bytes + std::min(size_, kStep));
  }

  [[gnu::always_inline]] char* room(std::size_t bytes) {
    if (text_.size() - size_ < bytes) [[unlikely]]
      grow(bytes);
    return text_.data() + size_;
  }

  std::string text_;
  std::size_t size_ = 0;
};

} // namespace guardjit::graph
