#pragma once

#include <guardjit/ir/code.h>
#include <guardjit/native/value.h>
#include <guardjit/native/watchpoint.h>
#include <guardjit/result.h>

#include <typeinfo>

// How C++ types lie in memory, so that guards read them in place. To guard a struct, declare beside
// it:
//
//     void describe(guardjit::native::Fields<Config>& fields) {
//       fields.add("layers", &Config::layers).add("name", &Config::name);
//     }

namespace guardjit::native {

class Layout;

/// Made on first use and never freed.
template <class T>
const Layout& layout_of();

namespace detail {

/// Not yet called, so that a type may refer to itself.
using LazyLayout = const Layout& (*)();

struct TypeInfo {
  const std::type_info* id;
  std::size_t size;
};

struct Field {
  std::string name;
  std::int64_t offset;
  LazyLayout layout;
  bool is_unwatched = false;
};

struct Description {
  std::vector<Field> fields;
  std::optional<std::int64_t> watchpoint;
};

const Layout& bool_layout(TypeInfo type);
const Layout& integer_layout(TypeInfo type, bool is_signed);
const Layout& float_layout(TypeInfo type);
const Layout& string_layout(TypeInfo type);
const Layout& tensor_layout(TypeInfo type);
const Layout& value_layout(TypeInfo type);
const Layout& struct_layout(TypeInfo type, Description description,
                            const ir::HostFunction* is_exact);
const Layout& watched_layout(TypeInfo type, LazyLayout value, std::int64_t watchpoint);
const Layout& pointer_layout(TypeInfo type, LazyLayout pointee, std::int64_t offset);
const Layout& weak_layout(TypeInfo type, LazyLayout pointee, std::int64_t offset,
                          const ir::HostFunction& if_alive);
const Layout& array_layout(TypeInfo type, LazyLayout item, std::int64_t count);
const Layout& vector_layout(TypeInfo type, LazyLayout item, std::int64_t begin, std::int64_t end);

/// The offset of the one word of `object` that holds `pointer`. Throws Error unless there is
/// exactly one: this standard library then has a layout that checks cannot read.
std::int64_t probe(TypeInfo type, const void* object, const void* pointer);

/// The Itanium ABI defines a pointer to a data member as its offset.
template <class T, class M>
std::int64_t offset_of(M T::* member) {
  return std::bit_cast<std::ptrdiff_t>(member);
}

} // namespace detail

/// The members of T that guards may read, by the names that Source::attr uses.
template <class T>
struct Fields {
  template <class M, class Owner>
    requires std::is_object_v<M>
  Fields& add(std::string name, M Owner::* member) {
    description.fields.push_back({std::move(name), detail::offset_of<T, M>(member), &layout_of<M>});
    return *this;
  }
  /// A member that is written without firing any watchpoint, such as a counter.
  template <class M, class Owner>
  Fields& add_unwatched(std::string name, M Owner::* member) {
    add(std::move(name), member).description.fields.back().is_unwatched = true;
    return *this;
  }
  /// Makes the promise of a Watchpoint, for every member but the unwatched ones.
  Fields& watch(Watchpoint T::* member) {
    if (std::exchange(description.watchpoint, detail::offset_of(member)))
      throw Error("a struct can have only one watchpoint");
    return *this;
  }

  detail::Description description;
};

namespace detail {

template <class T>
using Tag = std::type_identity<T>;

template <class T>
inline constexpr TypeInfo kTypeInfo = {&typeid(T), sizeof(T)};

ir::Word give_up(ir::Watch& watch, ir::Word, ir::Word, ir::Word);

/// Declares a function whose answer rests on more than what lies below its first argument. It is
/// called on every check, whatever is watched.
template <auto function>
constexpr ir::HostFunction unwatchable_function(std::string_view name) {
  ir::HostFunction declared = ir::host_function<function>(name, ir::Effect::Reads);
  declared.observe = give_up;
  return declared;
}

/// An address to probe with. Nothing reads it.
template <class T>
T* marker() {
  alignas(T) static char byte;
  return reinterpret_cast<T*>(&byte);
}

template <class T>
bool is_exact(const T* object) {
  return typeid(*object) == typeid(T);
}
template <class T>
inline constexpr auto kIsExact = ir::host_function<is_exact<T>>("is_exact", ir::Effect::Reads);

/// A call, because other threads may be writing the count that it reads.
template <class T>
const std::weak_ptr<T>* if_alive(const std::weak_ptr<T>* weak) {
  static constinit const std::weak_ptr<T> empty;
  return weak->expired() ? &empty : weak;
}
template <class T>
inline constexpr auto kIfAlive = unwatchable_function<if_alive<T>>("if_alive");

template <class T>
const Layout& make_layout(TypeInfo type, Tag<T>) {
  if constexpr (std::same_as<T, bool>) {
    return bool_layout(type);
  } else if constexpr (std::is_enum_v<T>) {
    return integer_layout(type, std::is_signed_v<std::underlying_type_t<T>>);
  } else if constexpr (std::integral<T> && sizeof(T) <= sizeof(ir::Word)) {
    return integer_layout(type, std::is_signed_v<T>);
  } else if constexpr (std::same_as<T, float> || std::same_as<T, double>) {
    return float_layout(type);
  } else if constexpr (std::same_as<T, std::string>) {
    return string_layout(type);
  } else if constexpr (std::same_as<T, TensorView>) {
    return tensor_layout(type);
  } else if constexpr (std::same_as<T, Value>) {
    return value_layout(type);
  } else {
    Fields<T> fields;
    static_assert(
        requires { describe(fields); },
        "declare void describe(guardjit::native::Fields<T>&) in the namespace of T");
    describe(fields);
    if constexpr (std::is_polymorphic_v<T>)
      return struct_layout(type, std::move(fields.description), &kIsExact<T>);
    else
      return struct_layout(type, std::move(fields.description), nullptr);
  }
}

template <class T>
const Layout& make_layout(TypeInfo type, Tag<T*>) {
  return pointer_layout(type, &layout_of<T>, 0);
}

template <class T, class Deleter>
const Layout& make_layout(TypeInfo type, Tag<std::unique_ptr<T, Deleter>>) {
  // Never destroyed, since it does not own the marker.
  static const auto* sample = new std::unique_ptr<T, Deleter>(marker<T>());
  return pointer_layout(type, &layout_of<T>, probe(type, sample, marker<T>()));
}

template <class T>
const Layout& make_layout(TypeInfo type, Tag<std::shared_ptr<T>>) {
  const std::shared_ptr<T> sample(std::make_shared<int>(), marker<T>());
  return pointer_layout(type, &layout_of<T>, probe(type, &sample, marker<T>()));
}

template <class T>
const Layout& make_layout(TypeInfo type, Tag<std::weak_ptr<T>>) {
  const std::shared_ptr<T> owner(std::make_shared<int>(), marker<T>());
  const std::weak_ptr<T> sample = owner;
  return weak_layout(type, &layout_of<T>, probe(type, &sample, marker<T>()), kIfAlive<T>);
}

template <class T>
const Layout& make_layout(TypeInfo type, Tag<Watched<T>>) {
  return watched_layout(type, &layout_of<T>, offset_of(&Watched<T>::watchpoint));
}

template <class T, std::size_t N>
const Layout& make_layout(TypeInfo type, Tag<T[N]>) {
  return array_layout(type, &layout_of<T>, N);
}

template <class T, std::size_t N>
const Layout& make_layout(TypeInfo type, Tag<std::array<T, N>>) {
  static_assert(N == 0 || sizeof(std::array<T, N>) == sizeof(T[N]));
  return array_layout(type, &layout_of<T>, N);
}

template <class T>
const Layout& make_layout(TypeInfo type, Tag<std::vector<T>>) {
  static_assert(!std::same_as<T, bool>, "std::vector<bool> packs its items");
  // A T may be impossible to construct here, so the sample holds as many bytes instead.
  std::vector<std::array<char, sizeof(T)>> sample;
  static_assert(sizeof(sample) == sizeof(std::vector<T>));
  sample.reserve(2);
  sample.emplace_back();
  return vector_layout(type, &layout_of<T>, probe(type, &sample, sample.data()),
                       probe(type, &sample, sample.data() + 1));
}

} // namespace detail

template <class T>
const Layout& layout_of() {
  if constexpr (std::is_const_v<T>) {
    return layout_of<std::remove_const_t<T>>();
  } else {
    static const Layout* const layout = &make_layout(detail::kTypeInfo<T>, detail::Tag<T>());
    return *layout;
  }
}

} // namespace guardjit::native
