#include "lowering.h"

#include "readers/attributes.h"
#include "readers/dicts.h"
#include "readers/equality.h"
#include "readers/keyed_items.h"
#include "readers/numbers.h"
#include "readers/ordered_dicts.h"
#include "readers/running.h"
#include "readers/sequences.h"

#include <guardjit/host.h>

#include <algorithm>
#include <cmath>

namespace guardjit::python {
namespace {

using ir::Aspect;
using ir::Op;
using ir::Operand;

std::string show_object(ir::Word word) { return text_of(ir::from_word<PyObject*>(word)); }

constexpr Aspect kUnreachable = ir::missing("cannot be reached as it was when compiled");
constexpr Aspect kNoItem = ir::missing("no such item");
constexpr Aspect kHasItem{"the key is present, or is not an int, a string or a tuple of those"};
constexpr Aspect kValue{"", show_object};
constexpr Aspect kInt{"", ir::show_int};
constexpr Aspect kFloat{"", ir::show_float};
constexpr Aspect kOwnedType = ir::aspect_of(ir::Property::Type, show_object);
constexpr Aspect kLength = ir::aspect_of(ir::Property::Length);
constexpr Aspect kMoved{"its keys are in another order"};
constexpr Aspect kKeys{"", [](ir::Word key) { return show_object(key) + " out of place"; },
                       [](ir::Word) { return std::string("the same keys in the same order"); }};
constexpr Aspect kNotWord{"expected an int of 64 bits"};

/// Deeper strings are mostly the keys of a model's dicts, which do not tell entries apart.
constexpr std::uint32_t kMaxDepthToSwitchOn = 2;

const void* address_of(const Constant& constant) {
  return (*constant.get_if<Constant::Object>())->address();
}

struct OwnedQuery {
  Query query;
  Ref key;
};

} // namespace

void Lowering::lower(const Guard& guard) {
  std::visit([&](const auto& predicate) { check(guard, predicate); }, guard.predicate());
}

template <class Other>
void Lowering::check(const Guard& guard, const Other&) {
  throw Error(guard.text() + " is no guard on a Python object");
}

void Lowering::expect_class(Operand object, PyTypeObject* type) {
  expect_type(object, type, &kOwnedType);
}

Operand Lowering::number(const Source& source, NumberType type) {
  if (Method(source.method()) == Method::Length) {
    const Operand list = reach(source.base());
    expect_class(list, &PyList_Type);
    return out_.call(kPlainLength, list);
  }
  const Operand object = reach(source);
  if (type == NumberType::Int) {
    out_.require(out_.call(kIsWord, object), &kNotWord);
    return out_.call(kIntValue, object);
  }
  const bool is_float = type == NumberType::Float;
  expect_class(object, is_float ? &PyFloat_Type : &PyBool_Type);
  return is_float ? out_.call(kFloatValue, object)
                  : out_.emit(Op::Eq, object, out_.constant(Py_True));
}

Operand Lowering::reach(const Source& source) {
  out_.blame(source);
  if (const Operand known = out_.recall(source))
    return known;
  const Examples::Example& example = examples_[source];
  if (!source.base()) {
    if (const auto index = examples_.root_index(source))
      return out_.remember(source, out_.require(out_.root(*index), &kUnreachable));
    return owned(example.value.get());
  }
  if (source.key_source()) {
    const Operand found = call_with_key(kKeyedItem, source.base(), source.key_source());
    out_.blame(source);
    const Operand item = out_.require(found, &kNoItem);
    return example.runs_code ? item : out_.remember(source, item);
  }
  // What a method only passes on from its function is read without making the method.
  const Source& base = source.base();
  if (examples_[base].is_bound_method && example.function == &kAttribute) {
    PyObject* name = key_of(source);
    if (has_text(name, "__func__"))
      return step(kMethodFunction, reach(base.base()), base);
    if (!class_attribute(nullptr, &PyMethod_Type, name))
      return step(kAttribute, step(kMethodFunction, reach(base.base()), base), source);
  }
  const Operand object = step(*example.function, reach(base), source);
  return example.runs_code ? object : out_.remember(source, object);
}

Operand Lowering::step(const ir::HostFunction& function, Operand base, const Source& source) {
  out_.blame(source);
  return out_.require(look_up(function, base, source.base(), key_of(source)), &kUnreachable);
}

/// Calls a reader on `base`, which `in` leads to. Where another reader gives the same answers, and
/// has a shortcut that suits the example, it calls that one.
Operand Lowering::look_up(const ir::HostFunction& function, Operand base, const Source& in,
                          PyObject* key) {
  PyObject* example = examples_[in].value.get();
  const bool is_name = PyUnicode_CheckExact(key);
  if (&function == &kAttribute && PyFunction_Check(example) && is_name) {
    if (const auto offset = function_field(key)) {
      Query field(key);
      field.position = *offset;
      return out_.call(kFunctionField, base, keep(std::move(field), &PyFunction_Type));
    }
  }
  if ((&function == &kAttribute || &function == &kLacksAttribute) && is_name)
    return out_.call(function, base, query(key, Py_TYPE(example)));

  if ((&function == &kDictItem || &function == &kDictLacks) && is_name &&
      Method(in.method()) == Method::InstanceDict) {
    PyTypeObject* owner = Py_TYPE(examples_[in.base()].value.get());
    if (as<PyDictObject>(example)->ma_keys == SharedKeys::table_of(owner))
      return out_.call(&function == &kDictItem ? kSharedItem : kSharedLacks, base,
                       query(key, owner));
  }
  // Such a dict is nearly always the same one, and has its keys where no other does.
  const bool is_lasting =
      in.base() ? Method(in.method()) == Method::TypeDict : !examples_.root_index(in);
  if ((&function == &kDictItem || &function == &kDictLacks) && is_lasting)
    return out_.call(&function == &kDictItem ? kDictItem : kStillLacks, base,
                     keep(Query(key), example));
  if (&function != &kDictItem)
    return out_.call(function, base, query(key));
  // Dicts that keep the key at different places would undo each other's hints.
  Query found(key);
  dict_item(nullptr, example, &found);
  const auto* place = ir::from_word<const void*>(found.hint);
  return out_.call(function, base, keep(std::move(found), place));
}

bool Lowering::runs_code(const Source& source) { return examples_[source].runs_code; }

Operand Lowering::call_with_key(const ir::HostFunction& function, const Source& base,
                                const Source& key) {
  const auto objects = reach_all({key, base});
  return out_.call(function, objects[1], objects[0]);
}

/// All at once: code that runs on the way to one must not free another.
std::vector<Operand> Lowering::reach_all(const Sources& sources) {
  const bool needs_holds = std::ranges::any_of(sources, [&](auto& s) { return runs_code(s); });
  std::vector<Operand> objects;
  for (const Source& source : sources) {
    const Operand object = reach(source);
    objects.push_back(needs_holds ? out_.call(kHold, object) : object);
  }
  return objects;
}

/// One for each key and class: the dicts of like objects keep a key at the same place, and a query
/// for each step would not fit in the processor's caches.
Operand Lowering::query(PyObject* key, PyTypeObject* owner) {
  return keep(Query(key, owner), SharedKeys::table_of(owner));
}

Operand Lowering::query(PyObject* key) { return keep(Query(key), nullptr); }

Operand Lowering::keep(Query query, const void* variant) {
  PyObject* key = query.key;
  const auto make = [&] { return OwnedQuery{std::move(query), Ref::share(key)}; };
  return out_.data<OwnedQuery>(key, make, variant);
}

Operand Lowering::shared_keys_without(PyObject* names, PyTypeObject* owner) {
  const auto make = [&] {
    SharedKeys shared(owner);
    if (std::ranges::any_of(tuple_items(names), [&](auto* name) { return shared.find(name) >= 0; }))
      shared.doubt_absence();
    return shared;
  };
  // The key is not the tuple itself, which may be that of a query.
  return out_.data<SharedKeys>(static_cast<const void*>(tuple_items(names).data()), make, owner);
}

Operand Lowering::owned(PyObject* object) {
  query(object);
  return out_.constant(object);
}

void Lowering::expect_type(Operand object, const void* type, const Aspect* aspect) {
  out_.expect(out_.load(Op::LoadI64, object, offsetof(PyObject, ob_type)), out_.constant(type),
              aspect);
}

PyObject* Lowering::example(const Guard& guard) { return examples_[guard.source()].value.get(); }

void Lowering::check(const Guard& guard, const TypeIs& is) {
  expect_type(reach(guard.source()), address_of(is.type));
}

void Lowering::check(const Guard& guard, const IdIs& is) {
  // An Identity may be dead by the time of an explanation.
  out_.expect(reach(guard.source()), out_.constant(address_of(is.object)),
              is.object.get_if<Object>() ? &kValue : nullptr);
}

void Lowering::check(const Guard& guard, const IsNone& is) {
  out_.require(out_.emit(is.none ? Op::Eq : Op::Ne, reach(guard.source()), out_.constant(Py_None)));
}

void Lowering::check(const Guard& guard, const LengthIs& is) {
  const ir::HostFunction& length = PyDict_Check(example(guard))                 ? kDictSize
                                   : plain_length(nullptr, example(guard)) >= 0 ? kPlainLength
                                                                                : kRunLength;
  expect_length(guard, length, is.length);
}

void Lowering::expect_length(const Guard& guard, const ir::HostFunction& length,
                             std::int64_t expected) {
  out_.expect(out_.call(length, reach(guard.source())), out_.constant(expected), &kLength);
}

void Lowering::check(const Guard& guard, const Equals& is) {
  PyObject* expected = Object::in(is.value);
  // Numbers and the hashes of strings are compared as words, which entries can be switched on.
  if (is_word(nullptr, expected))
    return out_.expect(number(guard.source(), NumberType::Int),
                       out_.constant(PyLong_AsLongLong(expected)), &kInt);
  if (PyFloat_CheckExact(expected) && !std::isnan(PyFloat_AS_DOUBLE(expected)))
    return out_.expect(number(guard.source(), NumberType::Float),
                       out_.constant(PyFloat_AS_DOUBLE(expected)), &kFloat);
  if (PyUnicode_CheckExact(expected) && guard.source().depth() <= kMaxDepthToSwitchOn)
    out_.expect(out_.call(kTextHash, reach(guard.source())),
                out_.constant(PyObject_Hash(expected)));
  const ir::HostFunction& equal = is_plain(expected) ? kEquals : kRunEquals;
  Operand object = reach(guard.source());
  if (&equal == &kRunEquals)
    object = out_.call(kHold, object);
  out_.require(out_.call(equal, object, out_.constant(expected)), &kValue);
}

void Lowering::check(const Guard& guard, const HasAttr& has) {
  check_presence(guard, has.present, Ref::steal(intern(has.name.c_str())).get(), attribute,
                 {&kLacksAttribute, &kAttribute, &kRunLacksAttribute, &kRunAttribute});
}

void Lowering::check(const Guard& guard, const HasKey& has) {
  check_presence(guard, has.present, Object::in(has.key), dict_item,
                 {&kDictLacks, &kDictItem, &kRunDictLacks, &kRunDictItem});
}

/// `functions`: to test absence and presence by reading, then the same by running.
void Lowering::check_presence(const Guard& guard, bool present, PyObject* key, Step* read,
                              std::array<const ir::HostFunction*, 4> functions) {
  Query trial(key);
  const bool runs = read(nullptr, example(guard), &trial) == kUnknown;
  const Source& source = guard.source();
  out_.require(look_up(*functions[runs * 2 + present], reach(source), source, key));
}

void Lowering::check(const Guard& guard, const KeysAre& are) {
  const auto make = [&] {
    std::vector<PyObject*> keys(are.keys.size());
    std::ranges::transform(are.keys, keys.begin(), Object::in);
    return std::ranges::all_of(keys, has_plain_hash) ? keys : throw Error("a key is not plain");
  };
  const Operand dict = reach(guard.source());
  const Operand keys = out_.data<std::vector<PyObject*>>(&are, make);
  for (std::size_t i = 0; i == 0 || i < are.keys.size(); i += kKeysPerCall)
    out_.expect(out_.call(kOtherKey, dict, keys, out_.literal(std::int64_t(i))), out_.literal(0),
                &kKeys);
}

/// Whether the source is an item that must be there, as another guard fixes all keys of its dict.
bool Lowering::is_among_guarded_keys(const Source& source) {
  return examples_[source].function == &kDictItem &&
         std::ranges::any_of(guards_.on(source.base()), [](const Guard* guard) {
           return std::holds_alternative<KeysAre>(guard->predicate());
         });
}

void Lowering::check(const Guard& guard, const DuplicateInputs&) {
  const auto objects = reach_all(guard.sources());
  out_.expect(objects[0], objects[1]);
}

void Lowering::check(const Guard& guard, const NoAliasing&) {
  require_distinct(reach_all(guard.sources()), out_);
}

void Lowering::check(const Guard& guard, const HostCheck& host) {
  const Source& source = guard.source();
  const auto argument = [&] { return out_.constant(Object::in(host.argument)); };
  if (host.name == checks::kExists) {
    if (examples_[source].is_bound_method)
      step(kMethodFunction, reach(source.base()), source);
    else if (!is_among_guarded_keys(source))
      reach(source);
    // Nothing is left to check if an earlier guard came this way, or if the entry owns the object.
    out_.always_true();
  } else if (host.name == checks::kOutput) {
    const Operand object = reach(source);
    store_output(host, runs_code(source) ? out_.call(kHold, object) : object);
  } else if (host.name == checks::kLacksOwn) {
    out_.require(
        out_.call(kLacksOwn, reach(source), argument(),
                  shared_keys_without(Object::in(host.argument), Py_TYPE(example(guard)))));
  } else if (host.name == checks::kLacksKey) {
    const Operand lacks = call_with_key(kLacksKeyed, source, host.others.at(0));
    out_.blame(source.item(host.others[0]));
    out_.require(lacks, &kHasItem);
  } else if (host.name == checks::kOrder) {
    out_.require(out_.call(order_check(), reach(source), argument()), &kMoved);
  } else if (host.name == checks::kCallback || host.name == checks::kUnmutedCallback) {
    const auto objects = reach_all(guard.sources());
    const Operand list = out_.list(objects);
    out_.require(out_.call(host.name == checks::kCallback ? kRunCheck : kRunUnmutedCheck,
                           argument(), list, out_.constant(objects.size())));
  } else {
    throw Error("there is no check called " + host.name);
  }
}

void Lowering::store_output(const HostCheck& output, Operand word) {
  const auto position = std::int32_t(*output.argument.get_if<std::int64_t>());
  out_.store(out_.root(roots::kOutput), position * std::int32_t(sizeof(ir::Word)), word);
}

} // namespace guardjit::python
