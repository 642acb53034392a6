#pragma once

#include "base/python.h"

#include <guardjit/constant.h>

// Python objects as the constants of guards, and how they are shown.

namespace guardjit::python {

/// A short repr(), or the name of a class or function. Never throws or leaves an error set.
std::string text_of(PyObject* object, bool is_name = false);

/// Like text_of(), but it tells the object from others of its class. It shows where a function is
/// defined, and the name of an enum's member.
std::string identity_text(PyObject* object);

/// A Python object as a key or an expected value.
class Object final : public HostObject {
public:
  Object(PyObject* object, bool is_name) : object_(Ref::share(object)), is_name_(is_name) {}
  /// A name is a str that prints without quotes.
  static Constant make(PyObject* object, bool is_name = false) {
    return std::make_shared<Object>(object, is_name);
  }
  /// The object that `constant` is known to hold.
  static PyObject* in(const Constant& constant) { return constant.get_if<Object>()->object_.get(); }

  bool is_name() const { return is_name_; }
  const void* address() const override { return object_.get(); }
  std::string text() const override { return text_of(object_.get(), is_name_); }

private:
  Ref object_;
  bool is_name_;
};

/// An object that is only compared with, and not kept alive. Dynamo drops the entry when it dies.
class Identity final : public HostObject {
public:
  Identity(const void* address, std::string text) : address_(address), text_(std::move(text)) {}
  const void* address() const override { return address_; }
  std::string text() const override { return text_; }

private:
  const void* address_;
  std::string text_;
};

} // namespace guardjit::python
