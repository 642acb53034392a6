#include "differences.h"

#include "explainer.h"
#include "lowering/lowering.h"
#include "readers/attributes.h"

#include <guardjit/report/failures.h>

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace guardjit::python {
namespace {

using report::Difference;
using report::Kind;

/// Describes a guard. If it only checks that its source can be reached, this is the source's name.
std::string text_of_guard(const Entry& entry, const Guard& guard) {
  const Source& source = guard.source();
  if (std::string own = entry.notes().explainer->guard_text(guard); !own.empty())
    return own;
  const Overloaded text = {
      [&](const NoAliasing& apart) {
        return fmt::format("check_no_aliasing({}, and {} more)", source.name(),
                           apart.others.size());
      },
      [&](const HostCheck& check) -> std::string {
        if (check.name == checks::kExists || check.name == checks::kOutput)
          return source.name();
        if (!check.name.ends_with(checks::kCallback))
          return guard.text();
        const auto& texts = entry.notes().texts;
        if (const auto found = texts.find(&guard - entry.program().guards->data());
            found != texts.end())
          return found->second;
        return describe(HostCheck{check.argument.text(), {}, check.others}, source);
      },
      [&](const Unary auto&) { return guard.text(); },
      [&](const AnyOf<ShapeGuard, StorageOverlap, DuplicateInputs> auto&) { return guard.text(); },
  };
  return std::visit(text, guard.predicate());
}

Kind kind_of(PyObject* expected, PyObject* actual) {
  if (Py_TYPE(expected) != Py_TYPE(actual))
    return Kind::Value;
  return PyBool_Check(actual)      ? Kind::Bool
         : PyLong_Check(actual)    ? Kind::Int
         : PyFloat_Check(actual)   ? Kind::Float
         : PyUnicode_Check(actual) ? Kind::Str
                                   : Kind::Value;
}

/// A dict's keys, each as Python's `repr` prints it.
using Keys = std::set<std::string>;

/// Returns the keys that a dict has now, or nothing unless they are all strings.
std::optional<Keys> string_keys(PyObject* dict) {
  if (!dict || !PyDict_Check(dict))
    return std::nullopt;
  Keys keys;
  PyObject* key = nullptr;
  for (Py_ssize_t at = 0; PyDict_Next(dict, &at, &key, nullptr); keys.insert(text_of(key)))
    if (!PyUnicode_CheckExact(key))
      return std::nullopt;
  return keys;
}

/// Returns the keys that a dict had, if the guards give its length and name as many keys.
std::optional<Keys> expected_keys(std::span<const Guard> guards, const Source& dict) {
  Keys keys;
  std::int64_t length = -1;
  for (const Guard& guard : guards) {
    const Source* step = &guard.source();
    if (const auto* is = std::get_if<LengthIs>(&guard.predicate()); is && *step == dict)
      length = is->length;
    while (step->depth() > dict.depth() + 1 && step->base())
      step = &step->base();
    const auto* is = std::get_if<Equals>(&guard.predicate());
    if (step->base() == dict && step->access() == Access::Item && !step->key_source())
      keys.insert(step->key().text());
    else if (step->base() == dict && step->access() == Access::KeyAt && is)
      keys.insert(is->value.text());
  }
  return length == std::ssize(keys) ? std::optional(keys) : std::nullopt;
}

class Comparer {
public:
  Comparer(Entry& entry, PyObject* locals)
      : notes_(entry.notes()), entry_(entry), guards_(*entry.program().guards), describer_(guards_),
        now_(locals, entry.names()) {
    if (notes_.are_guards_hidden)
      now_.only_read();
    for (const auto& [name, object] : notes_.bound)
      now_.bind(name, object.get());
    for (std::size_t i = 0; i < guards_.size(); ++i)
      if (notes_.line_of_guard[i])
        line_of_source_.try_emplace(guards_[i].source(), notes_.line_of_guard[i]);
  }

  std::vector<Difference> compare(std::vector<Failure> failures) {
    drop_doubtful_callbacks(failures);
    std::vector<Difference> found;
    for (const Failure& failure : failures) {
      Difference& difference = found.emplace_back(describer_.difference(failure));
      difference.line = line_of(failure);
      if (difference.kind == Kind::Size || difference.kind == Kind::Length)
        note_types(failure.source, difference);
      if (failure.is_missing())
        complete_missing(failure, difference);
      else if (!failure.is_of_condition())
        complete(failure, difference);
    }
    report::Describer::join_strides(failures, found);
    std::erase_if(found, [](const Difference& each) { return each.source.empty(); });
    found.insert(found.end(), more_.begin(), more_.end());
    return found;
  }

private:
  /// A callback on the whole frame may have raised only because some value is missing or has
  /// another type. If there is such a failure, those of the callbacks are left out.
  static void drop_doubtful_callbacks(std::vector<Failure>& failures) {
    const auto is_on_frame = [](const Failure& f) { return f.source == Examples::frame(); };
    if (std::ranges::any_of(failures, [&](const Failure& failure) {
          return !is_on_frame(failure) &&
                 (std::holds_alternative<TypeIs>(failure.guard.predicate()) ||
                  (failure.aspect && failure.aspect->protects && !failure.is_of_condition()));
        }))
      std::erase_if(failures, is_on_frame);
  }

  /// Guards that we add have no line of their own, so they take that of the nearest base with one.
  report::Line line_of(const Failure& failure) const {
    std::uint32_t line = notes_.line_of_guard[failure.guard_index];
    for (const Source* step = &failure.source; !line && *step; step = &step->base())
      if (const auto found = line_of_source_.find(*step); found != line_of_source_.end())
        line = found->second;
    return notes_.lines[line];
  }

  void note_types(const Source& source, Difference& out) {
    if (PyObject* value = now_.find(source))
      out.type = text_of(as_object(Py_TYPE(value)));
    const Source* step = &source;
    while (step->base() && !owner_of(*step))
      step = &step->base();
    if (PyObject* owner = step->base() ? now_.find(owner_of(*step)) : nullptr)
      out.owner_type = full_name(Py_TYPE(owner));
  }

  void complete_missing(const Failure& failure, Difference& out) {
    const Source& source = failure.source;
    PyObject* base = source.base() ? now_.find(source.base()) : nullptr;
    if (!base)
      return;
    if (source.key_source()) {
      if (PyObject* key = now_.find(source.key_source()))
        out.actual += " for the key " + text_of(key);
      return;
    }
    Query key(key_of(source));
    if (source.access() == Access::Attr && is_part_of_function(key.key) &&
        !PyFunction_Check(base)) {
      out = {describer_.name(source.base()), Kind::Type, {}, {}, "function",
             Py_TYPE(base)->tp_name,         out.line};
    } else if (source.access() == Access::Attr && attribute(nullptr, base, &key) == kUnknown) {
      out.expected = "stored", out.actual = "computed, or absent";
    } else if (source.access() == Access::Item && name_keys(source.base(), out.line)) {
      out.source.clear();
    }
  }

  static bool is_part_of_function(PyObject* name) {
    return std::ranges::any_of(std::array{"__code__", "__closure__", "__defaults__", "__globals__"},
                               [&](const char* part) { return has_text(name, part); });
  }

  /// Lists the keys that a dict has gained and lost, if the guards name all that it had.
  bool name_keys(const Source& source, const report::Line& line) {
    if (const auto named = named_dicts_.find(source); named != named_dicts_.end())
      return named->second;
    const auto has = string_keys(now_.find(source));
    const auto had = has ? expected_keys(guards_, source) : std::nullopt;
    const bool differ = named_dicts_[source] = had && has && had != has;
    const auto add = [&](const Keys& from, const Keys& other, bool was_present) {
      for (const std::string& key : from)
        if (!other.contains(key))
          more_
              .emplace_back(
                  report::presence(describer_.name(source) + "[" + key + "]", was_present))
              .line = line;
    };
    if (differ) {
      add(*had, *has, true);
      add(*has, *had, false);
    }
    return differ;
  }

  void complete(const Failure& failure, Difference& out) {
    const Predicate& predicate = failure.guard.predicate();
    // An exit about a base, such as an array's for its size, has said all that there is to say.
    if (failure.source != failure.guard.source() && !std::holds_alternative<HostCheck>(predicate))
      return;
    std::visit([&](const auto& each) { complete(failure, each, out); }, predicate);
    notes_.explainer->complete(failure, now_, notes_, out, more_);
  }

  void complete(const Failure& failure, const LengthIs&, Difference& out) {
    if (out.kind == Kind::Length && name_keys(failure.source, out.line))
      out.source.clear();
  }

  void complete(const Failure& failure, const TypeIs&, Difference& out) {
    if (PyObject* actual = now_.find(failure.source))
      out.actual = text_of(as_object(Py_TYPE(actual)));
  }

  void complete(const Failure& failure, const Equals& is, Difference& out) {
    compare_values(failure, Object::in(is.value), out);
    const auto owner = notes_.owners.find(failure.guard_index);
    PyObject* now = owner == notes_.owners.end() ? nullptr : now_.find(owner_of(failure.source));
    out.is_of_module = now && notes_.explainer->is_module(now);
    out.is_other_instance = out.is_of_module && now != owner->second;
    if (failure.source.access() == Access::KeyAt)
      out.kind = Kind::Keys;
    if (out.kind == Kind::Keys && name_keys(failure.source.base(), out.line))
      out.source.clear();
  }

  void complete(const Failure& failure, const IdIs& is, Difference& out) {
    PyObject* actual = now_.find(failure.source);
    if (!actual)
      return;
    if (is.object.get_if<Object>())
      compare_values(failure, Object::in(is.object), out);
    else
      out.actual = identity_text(actual);
    if (PyFunction_Check(actual) || PyCode_Check(actual)) {
      out.kind = Kind::Function;
      out.is_recreated = out.expected == out.actual;
    } else if (out.expected == out.actual) {
      out.kind = Kind::Identity;
    }
  }

  void compare_values(const Failure& failure, PyObject* expected, Difference& out) {
    if (PyObject* actual = now_.find(failure.source)) {
      out.kind = kind_of(expected, actual);
      out.property = {};
      out.expected = notes_.explainer->value_text(expected);
      out.actual = notes_.explainer->value_text(actual);
    }
  }

  void complete(const Failure& failure, const HostCheck&, Difference& out) {
    out.source = text_of_guard(entry_, guards_[failure.guard_index]);
  }

  void complete(const Failure&, const Unary auto&, Difference&) {}
  template <AnyOf<ShapeGuard, NoAliasing, StorageOverlap, DuplicateInputs> Relation>
  void complete(const Failure&, const Relation&, Difference&) {}

  const Notes& notes_;
  const Entry& entry_;
  const std::vector<Guard>& guards_;
  const report::Describer describer_;
  Examples now_;
  std::unordered_map<Source, std::uint32_t> line_of_source_;
  std::unordered_map<Source, bool> named_dicts_;
  /// Holds the differences that were found on the way and belong to no single failure.
  std::vector<Difference> more_;
};

} // namespace

std::vector<Difference> differences(Entry& entry, PyObject* locals) {
  std::vector<Failure> failures = entry.failures(locals);
  if (failures.empty())
    return {};
  return Comparer(entry, locals).compare(std::move(failures));
}

std::vector<report::GuardNode> guard_tree(const Entry& entry) {
  return report::Describer(*entry.program().guards).tree([&](const Guard& guard) {
    std::string text = text_of_guard(entry, guard);
    return text == guard.source().name() ? "" : text;
  });
}

std::vector<report::GuardCost> guard_costs(const Entry& entry) {
  const ir::Program& program = entry.program();
  std::vector<std::uint32_t> guards = entry.checker().per_call_guards();
  const auto cost = [&](std::size_t guard) { return entry.notes().costs[guard]; };
  std::ranges::stable_sort(guards, std::greater(), cost);
  guards.resize(std::min(guards.size(), kMaxCosts));

  std::vector<report::GuardCost> costs;
  costs.reserve(guards.size());
  for (const std::size_t guard : guards)
    costs.push_back({text_of_guard(entry, (*program.guards)[guard]), cost(guard)});
  return costs;
}

} // namespace guardjit::python
