#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>

namespace guardjit {

/// A place in a text. Lines and columns count from 1.
struct Location {
  std::string file;
  std::uint32_t line = 0;
  std::uint32_t column = 0;
};

/// Bad input. Returned in a Result, or thrown where there is no result to return.
class Error : public std::runtime_error {
public:
  explicit Error(const std::string& message) : std::runtime_error(message) {}
  /// Reads "file:line:column: message".
  Error(const Location& location, const std::string& message);
};

template <class T>
class [[nodiscard]] Result {
public:
  Result() = default;
  Result(T value) : state_(std::move(value)) {}
  Result(Error error) : state_(std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  const Error& error() const { return std::get<Error>(state_); }

  /// Throws the error, if this holds one.
  T& value() & { return *this ? std::get<T>(state_) : throw Error(error()); }
  const T& value() const& { return *this ? std::get<T>(state_) : throw Error(error()); }
  T value() && { return std::move(value()); }

  T* operator->() { return &value(); }
  const T* operator->() const { return &value(); }

private:
  std::variant<T, Error> state_;
};

/// Success is `{}`.
using Status = Result<std::monostate>;

} // namespace guardjit
