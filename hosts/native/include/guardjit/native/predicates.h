#pragma once

#include <guardjit/native/value.h>
#include <guardjit/predicate.h>

#include <functional>
#include <typeinfo>

// Predicates that hold for the value at hand, and the escape hatch.

namespace guardjit::native {

TypeIs same_type(const Value& value);

/// This very object. The guard does not keep it alive, and fails for good once it is dead.
IdIs same_object(const Value& value);
template <class T>
IdIs same_object(const std::shared_ptr<T>& object);

/// This metadata, but for the sizes of the `dynamic` dimensions. With any of those, strides are
/// left to shape guards.
TensorMatch same_tensor(const TensorView& view, std::initializer_list<std::size_t> dynamic = {});

/// Calls `function`, which takes the guard's source and then `others` by const reference. It fails
/// the guard by returning false or by throwing, and runs on whichever threads check.
template <class Function>
HostCheck callback(std::string name, Function function, Sources others = {});

namespace detail {

struct ValueIdentity final : HostObject {
  explicit ValueIdentity(std::uint64_t id) : id(id) {}
  const void* address() const override { return reinterpret_cast<const void*>(id); }
  std::string text() const override { return "<object " + std::to_string(id) + ">"; }

  std::uint64_t id;
};

struct SharedIdentity final : HostObject {
  template <class T>
  explicit SharedIdentity(const std::shared_ptr<T>& shared)
      : object(shared.get()), life(shared), type(&typeid(T)) {}
  std::string text() const override { return "<shared object>"; }

  const void* object;
  std::weak_ptr<const void> life;
  const std::type_info* type;
};

struct Callback final : HostObject {
  template <class... Args>
  explicit Callback(std::function<bool(Args...)> function) : parameters{&typeid(Args)...} {
    run = [function = std::move(function)](const void* const* arguments) {
      return [&]<std::size_t... I>(std::index_sequence<I...>) {
        return function(*static_cast<const std::remove_cvref_t<Args>*>(arguments[I])...);
      }(std::index_sequence_for<Args...>());
    };
  }
  std::string text() const override { return "<callback>"; }

  std::vector<const std::type_info*> parameters;
  std::function<bool(const void* const*)> run;
};

} // namespace detail

template <class T>
IdIs same_object(const std::shared_ptr<T>& object) {
  return {std::make_shared<detail::SharedIdentity>(object)};
}

template <class Function>
HostCheck callback(std::string name, Function function, Sources others) {
  return {std::move(name), std::make_shared<detail::Callback>(std::function(std::move(function))),
          std::move(others)};
}

} // namespace guardjit::native
