#include "json.h"

#include <guardjit/detail/string_literals.h>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <limits>

namespace guardjit::tools {
namespace {

/// A message may quote the input, which may be huge.
std::string shorten(std::string_view text) {
  constexpr std::size_t kEachEnd = 200;
  if (text.size() <= 2 * kEachEnd)
    return std::string(text);
  return fmt::format("{} ... {}", text.substr(0, kEachEnd), text.substr(text.size() - kEachEnd));
}

} // namespace

/// Receives nlohmann's SAX events.
class JsonDocument::Builder {
  using Type = Json::Type;

public:
  explicit Builder(JsonDocument& document) : document_(document) {}

  bool null() { return add(Type::Null), true; }
  bool boolean(bool value) { return add(Type::Bool).integer = value, true; }
  bool number_integer(std::int64_t value) { return add(Type::Int).integer = value, true; }
  bool number_unsigned(std::uint64_t value) {
    return std::in_range<std::int64_t>(value) ? number_integer(std::int64_t(value))
                                              : add_text(Type::LargeInt, std::to_string(value));
  }
  bool number_float(double value, const std::string& text) {
    if (text.find_first_of(".eE") == std::string::npos)
      return add_text(Type::LargeInt, text);
    return add(Type::Float).number = value, true;
  }
  bool string(const std::string& text) { return add_text(Type::String, text); }
  bool binary(const nlohmann::json::binary_t&) { return false; }
  bool key(const std::string& text) { return key_ = store(text), true; }
  bool start_object(std::size_t) { return open(Type::Object); }
  bool start_array(std::size_t) { return open(Type::Array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool parse_error(std::size_t, const std::string&, const std::exception& error) {
    const std::string_view message = error.what();
    throw Error(
        fmt::format("{}: {}", document_.name_, shorten(message.substr(message.find(' ') + 1))));
  }

private:
  std::uint32_t size() const { return std::uint32_t(document_.tokens_.size()); }

  [[noreturn]] void refuse(const std::string& problem) const {
    Json(document_, open_.back()).fail(problem);
  }

  Json::Token::Text store(const std::string& text) {
    const auto start = std::uint32_t(document_.strings_.size());
    document_.strings_ += text;
    return {start, std::uint32_t(text.size())};
  }

  Json::Token& add(Type type) {
    if (size() == kMaxValues)
      refuse(fmt::format("the file has more than the limit of {} values", kMaxValues));
    return document_.tokens_.emplace_back(
        Json::Token{type, size() + 1, std::exchange(key_, {}), {}});
  }
  bool add_text(Type type, const std::string& text) { return add(type).text = store(text), true; }

  bool open(Type type) {
    if (open_.size() == kMaxDepth)
      refuse(fmt::format("it nests deeper than the limit of {} levels", kMaxDepth));
    add(type).end = kMaxValues;
    open_.push_back(size() - 1);
    return true;
  }
  bool close() {
    document_.tokens_[open_.back()].end = size();
    open_.pop_back();
    return true;
  }

  JsonDocument& document_;
  std::vector<std::uint32_t> open_;
  Json::Token::Text key_ = {};
};

JsonDocument::JsonDocument(std::string name, std::string_view text) : name_(std::move(name)) {
  Builder builder(*this);
  nlohmann::json::sax_parse(text, &builder);
}

const Json::Token& Json::token() const { return document_->tokens_[index_]; }
Json Json::after() const { return {*document_, token().end}; }
Json::Children Json::children() const { return {{*document_, index_ + 1}, after()}; }

const Json::Token& Json::expect(Type type) const {
  constexpr const char* kNames[] = {"null",     "a bool",   "an integer", "an integer past 64 bits",
                                    "a number", "a string", "an array",   "an object"};
  if (token().type != type)
    fail(fmt::format("expected {}, found {}", kNames[int(type)], kNames[int(token().type)]));
  return token();
}

bool Json::boolean() const { return expect(Type::Bool).integer != 0; }
std::int64_t Json::integer() const { return expect(Type::Int).integer; }
std::string_view Json::string() const { return document_->text(expect(Type::String).text); }
std::string_view Json::key() const { return document_->text(token().key); }
Json::Children Json::items() const { return expect(Type::Array), children(); }
Json::Children Json::fields() const { return expect(Type::Object), children(); }

std::optional<std::string_view> Json::large_integer() const {
  if (token().type != Type::LargeInt)
    return std::nullopt;
  return document_->text(token().text);
}

double Json::number() const {
  using Limits = std::numeric_limits<double>;
  if (token().type == Type::Int)
    return double(integer());
  if (token().type == Type::String) {
    if (string() == "NaN")
      return Limits::quiet_NaN();
    if (string() == "Infinity" || string() == "-Infinity")
      return string() == "Infinity" ? Limits::infinity() : -Limits::infinity();
  }
  return expect(Type::Float).number;
}

std::optional<Json> Json::find(std::string_view key) const {
  // Of two fields with one key, Python keeps the last.
  std::optional<Json> found;
  for (const Json field : fields())
    if (field.key() == key)
      found = field;
  return found && found->token().type != Type::Null ? found : std::nullopt;
}

Json Json::operator[](std::string_view key) const {
  const std::optional<Json> found = find(key);
  if (!found)
    fail(fmt::format("the field '{}' is missing", key));
  return *found;
}

Json Json::choice() const {
  if (!fields().has_one())
    fail("expected an object with exactly one field");
  return *fields().begin();
}

void Json::fail(std::string_view problem) const {
  std::string path;
  for (Json parent = document_->root(); parent.index_ != index_;) {
    Json child = *parent.children().begin();
    std::size_t position = 0;
    for (; child.token().end <= index_; ++position)
      child = child.after();
    if (parent.token().type == Type::Array) {
      path += fmt::format("[{}]", position);
    } else {
      path += (path.empty() ? "" : ".") + escape_string(child.key(), '\'');
    }
    parent = child;
  }
  throw Error(fmt::format("{}: {}{}{}", document_->name_, shorten(path), path.empty() ? "" : ": ",
                          shorten(problem)));
}

} // namespace guardjit::tools
