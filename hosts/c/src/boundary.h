#pragma once

#include <guardjit/c.h>
#include <guardjit/result.h>

#include <exception>
#include <span>

// Every function of the C interface runs its body through this file, so no exception leaves it.

namespace guardjit::c {

class BadArgument : public Error {
public:
  using Error::Error;
};

/// Keeps the message of the exception that is being handled, and gives its status.
gj_status report_exception();

template <class Body>
gj_status status_of(Body body) {
  try {
    if constexpr (std::is_void_v<decltype(body())>)
      return body(), GJ_OK;
    else
      return body();
  } catch (...) {
    return report_exception();
  }
}

[[noreturn]] void reject_null(const char* what);

template <class T>
T& need(T* pointer, const char* what) {
  if (!pointer) [[unlikely]]
    reject_null(what);
  return *pointer;
}

inline std::string_view need_text(const char* text, const char* what) { return &need(text, what); }

template <class T>
std::span<T> need_array(T* first, std::size_t count, const char* what) {
  return {count == 0 ? first : &need(first, what), count};
}

/// Sets `*out` to what `make` gives, or to null if that throws.
template <class T, class Make>
gj_status hand_out(T** out, Make make) {
  return status_of([&] {
    need(out, "the place for the result") = nullptr;
    *out = make();
  });
}

/// A handle that fails for good with its first error, so that a caller who misses that error does
/// not get an entry which lacks a check.
struct Sticky {
  void throw_if_failed() const {
    if (failure)
      std::rethrow_exception(failure);
  }

  std::exception_ptr failure;
};

template <std::derived_from<Sticky> Handle, class Body>
gj_status status_on(Handle* handle, Body body) {
  return status_of([&] {
    need(handle, Handle::kName).throw_if_failed();
    try {
      body();
    } catch (...) {
      handle->failure = std::current_exception();
      throw;
    }
  });
}

/// What `body` gives, or zero if it throws.
template <std::derived_from<Sticky> Handle, class Body>
auto result_on(Handle* handle, Body body) {
  decltype(body()) result = {};
  status_on(handle, [&] { result = body(); });
  return result;
}

} // namespace guardjit::c
