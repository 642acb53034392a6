#pragma once

#include <guardjit/result.h>

#include <deque>
#include <optional>
#include <string_view>
#include <vector>

namespace guardjit::tools {

class JsonDocument;

/// A value in a JsonDocument. Asking it for what it does not hold throws an Error with its path.
class Json {
public:
  class Children;

  bool boolean() const;
  std::int64_t integer() const;
  /// The digits of an integer past 64 bits, if this is one.
  std::optional<std::string_view> large_integer() const;
  /// Also "Infinity", "-Infinity" and "NaN".
  double number() const;
  std::string_view string() const;
  Children items() const;
  /// In the order of the text. Each knows its key().
  Children fields() const;

  std::string_view key() const;
  Json operator[](std::string_view key) const;
  /// Empty if the field is absent or null.
  std::optional<Json> find(std::string_view key) const;
  /// The one field of a tagged union.
  Json choice() const;

  [[noreturn]] void fail(std::string_view problem) const;

private:
  friend JsonDocument;
  enum class Type : std::uint8_t { Null, Bool, Int, LargeInt, Float, String, Array, Object };
  struct Token;

  Json(const JsonDocument& document, std::uint32_t index) : document_(&document), index_(index) {}
  const Token& token() const;
  const Token& expect(Type type) const;
  Children children() const;
  /// The value that follows this one and all that is in it.
  Json after() const;

  const JsonDocument* document_;
  std::uint32_t index_;
};

class Json::Children {
public:
  struct Iterator {
    Json operator*() const { return at; }
    void operator++() { at = at.after(); }
    bool operator==(const Iterator& other) const { return at.index_ == other.at.index_; }
    Json at;
  };

  Children(Json first, Json last) : first_(first), last_(last) {}
  Iterator begin() const { return {first_}; }
  Iterator end() const { return {last_}; }
  bool empty() const { return begin() == end(); }
  bool has_one() const { return !empty() && first_.after().index_ == last_.index_; }

private:
  Json first_, last_;
};

struct Json::Token {
  /// A stretch of the document's strings.
  struct Text {
    std::uint32_t start, size;
  };

  Type type;
  /// The index past this value's last descendant.
  std::uint32_t end;
  Text key;
  union {
    std::int64_t integer;
    double number;
    Text text;
  };
};

/// Parsed JSON as one array of values in the order of the text. Unlike a tree of maps, it keeps the
/// order of keys, knows each value's path, and takes little memory.
class JsonDocument {
public:
  static constexpr std::size_t kMaxDepth = 200;
  static constexpr std::size_t kMaxValues = 1 << 25;

  /// `name` starts each error. Throws Error for bad syntax, or past a limit.
  JsonDocument(std::string name, std::string_view text);
  JsonDocument(const JsonDocument&) = delete;
  JsonDocument& operator=(const JsonDocument&) = delete;

  Json root() const { return {*this, 0}; }

private:
  friend Json;
  class Builder;

  std::string_view text(Json::Token::Text text) const {
    return std::string_view(strings_).substr(text.start, text.size);
  }

  std::string name_;
  std::deque<Json::Token> tokens_;
  std::string strings_;
};

} // namespace guardjit::tools
