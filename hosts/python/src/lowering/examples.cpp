#include "examples.h"

#include "readers/attributes.h"
#include "readers/dicts.h"
#include "readers/equality.h"
#include "readers/framework.h"
#include "readers/keyed_items.h"
#include "readers/running.h"
#include "readers/sequences.h"

#include <guardjit/result.h>

namespace guardjit::python {
namespace {

/// The reader for a step, and the call to make where the reader cannot tell. Either may be missing.
struct Way {
  const ir::HostFunction* reading = nullptr;
  const ir::HostFunction* running = nullptr;
};

Way way_to(const Source& source) {
  if (source.key_source())
    return {&kKeyedItem};
  switch (Method(source.method())) {
    // clang-format off
  case Method::Generic:      return {&kGenericAttribute, &kRunGenericAttribute};
  case Method::InstanceDict: return {&kInstanceDict};
  case Method::TypeDict:     return {&kTypeDict};
  case Method::TypeMro:      return {&kTypeMro};
  case Method::Dict:         return {&kDictItem, &kRunDictItem};
  case Method::Stored:       return {&kStoredItem};
  case Method::Member:       return {&kMemberAt};
  case Method::Fact:         return {};
  case Method::Length:
  case Method::Plain:        break;
  default:                   return {framework->reader_for(source.method())};
  }
  switch (source.access()) {
  case Access::Attr:         return {&kAttribute, &kRunAttribute};
  case Access::Item:         return {&kPlainItem, &kRunItem};
  case Access::KeyAt:        return {&kDictKeyAt};
  case Access::ValueAt:      return {&kDictValueAt};
  case Access::TypeOf:       return {&kTypeOf};
  case Access::Call:         return {&kReferent};
  case Access::Apply:        return {nullptr, &kRunApply};
  default:                   return {};
    // clang-format on
  }
}

Source variable(const std::string& name) {
  return name == kGlobalsName ? Source::root(SourceKind::TempLocal, "G") : Source::local(name);
}

} // namespace

PyObject* key_of(const Source& source) {
  return source.key().is_none() ? Py_None : Object::in(source.key());
}

Source owner_of(const Source& source) {
  if (source.access() == Access::Attr)
    return source.base();
  const bool is_in_dict = source.base() && Method(source.base().method()) == Method::InstanceDict;
  return is_in_dict ? source.base().base() : Source();
}

Examples::Examples(PyObject* locals, PyObject* names)
    : names_(Ref::share(names)), indices_{{frame(), roots::kLocals}},
      roots_{{frame(), Ref::share(locals)}},
      values_([this](const Source& source, const Example* base, const Example* key) {
        return take_step(source, base, key);
      }) {
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(names); ++i) {
    PyObject* name = PyTuple_GET_ITEM(names, i);
    const Source source = variable(text_of(name, true));
    // A free variable may share its name with a local, which is unbound as the frame starts. Free
    // variables come last.
    indices_[source] = roots::kVariables + i;
    roots_[source] = Ref::share(PyDict_GetItem(locals, name));
  }
}

Source Examples::local(const std::string& name) const {
  Source source = variable(name);
  return indices_.contains(source) ? source : throw Error("there is no variable called " + name);
}

Roots Examples::roots() const {
  Roots words(roots::kVariables + PyTuple_GET_SIZE(names_.get()));
  for (const auto& [source, index] : indices_)
    words[index] = ir::to_word(roots_.at(source).get());
  return words;
}

Source Examples::bind(const std::string& name, PyObject* object) {
  Source source = Source::root(SourceKind::TempLocal, name);
  if (roots_.emplace(source, Ref::share(object)).first->second.get() != object)
    return bind(name + "'", object);
  return source;
}

std::vector<std::pair<std::string, Ref>> Examples::bound() const {
  std::vector<std::pair<std::string, Ref>> objects;
  for (const auto& [source, object] : roots_)
    if (!indices_.contains(source))
      objects.emplace_back(*source.key().get_if<std::string>(), object);
  return objects;
}

const Examples::Example& Examples::operator[](const Source& source) {
  if (const Example* example = values_.get_value(source))
    return *example;
  throw Error(source.name() + " cannot be reached in the frame that was compiled");
}

PyObject* Examples::find(const Source& source) {
  const Example* example = values_.get_value(source);
  return example ? example->value.get() : nullptr;
}

std::optional<std::size_t> Examples::root_index(const Source& root) const {
  const auto found = indices_.find(root);
  return found == indices_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Examples::Example> Examples::take_step(const Source& source, const Example* base,
                                                     const Example* key) {
  if (!base)
    return roots_[source] ? std::optional(Example{roots_[source]}) : std::nullopt;

  const Holds holds;
  Query query(key_of(source));
  const auto call = [&](const ir::HostFunction& function) {
    const ir::Word argument = key ? ir::to_word(key->value.get()) : ir::to_word(&query);
    const ir::Word result = function.entry(ir::to_word(base->value.get()), argument, 0);
    return Ref::share(ir::from_word<PyObject*>(result));
  };
  const Way way = way_to(source);
  for (const ir::HostFunction* function : {way.reading, only_reads_ ? nullptr : way.running})
    if (Ref value = function ? call(*function) : Ref())
      return Example{std::move(value), function,
                     function == &kRunAttribute && call(kMethodFunction),
                     base->runs_code || (key && key->runs_code) ||
                         function->signature.effect == ir::Effect::Runs};
  return std::nullopt;
}

} // namespace guardjit::python
