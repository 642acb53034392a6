#include "python_host.h"

#include "lowering.h"

#include <guardjit/ir/interpreter.h>

#include <algorithm>

namespace guardjit::python {
namespace {

using ir::Operand;

struct FactRow {
  /// The key of its step.
  const char* key;
  /// The layout has those of a dtype and a device.
  ir::Aspect aspect;
};

/// In the order of the enum.
constexpr FactRow kFacts[] = {
    {"size", ir::aspect_of(ir::Property::Size)},
    {"stride", ir::aspect_of(ir::Property::Stride)},
    {"ndim", ir::aspect_of(ir::Property::Rank)},
    {"data_ptr", ir::leaf("data_ptr", ir::show_int)},
    {"itemsize", ir::leaf("itemsize", ir::show_int)},
    {"dtype", {}},
    {"device", {}},
    {"c_contiguous", ir::leaf("c_contiguous", ir::show_bool)},
    {"f_contiguous", ir::leaf("f_contiguous", ir::show_bool)},
    {"writeable", ir::leaf("writeable", ir::show_bool)},
    {"aligned", ir::leaf("aligned", ir::show_bool)},
};
static_assert(std::size(kFacts) == std::size_t(Fact::IsAligned) + 1);

std::int64_t dimension_of(const Source& source) {
  const auto* dimension = source.key().get_if<std::int64_t>();
  return dimension ? *dimension : 0;
}

/// Runs the layout's own reads, so that each fact is defined only once.
ir::Word word_of(const ArrayLayout& layout, PyObject* array, Fact fact) {
  ir::Builder out;
  const Operand found = layout.read(out, out.root(0), fact, 0);
  out.store(out.root(1), 0, found);
  const ir::Program program = std::move(out).finish();
  ir::Word word = 0;
  if (!ir::Interpreter(program).run(std::array{ir::to_word(array), ir::to_word(&word)}.data()))
    throw Error("the array cannot be read");
  return word;
}

class FactLowering : public Lowering {
public:
  using Lowering::Lowering;

  /// Exits blame the array, since no object lies at the fact's own source.
  Operand read(const Source& source, Fact fact) {
    const ArrayLayout& layout = layout_for(source, fact);
    PyTypeObject* type = Py_TYPE(example_of(source));
    const Operand array = reach(source.base());
    owned(as_object(type));
    expect_class(array, type);
    return layout.read(out_, array, fact, dimension_of(source));
  }

  void expect(const Source& source, Fact fact, PyObject* expected) {
    const Operand found = read(source, fact);
    if (fact == Fact::Dtype || fact == Fact::Device) {
      const ArrayLayout& layout = layout_for(source, fact);
      return out_.expect(found, out_.constant(word_of(layout, example_of(source), fact)),
                         layout.aspect(fact));
    }
    int overflow = !PyLong_Check(expected);
    const long long number = overflow ? 0 : PyLong_AsLongLongAndOverflow(expected, &overflow);
    if (overflow)
      throw Error("expected an int of 64 bits");
    // An explanation counts dimensions from the start.
    std::int64_t dimension = dimension_of(source);
    if (dimension < 0)
      dimension += std::int64_t(word_of(layout_for(source, fact), example_of(source), Fact::Rank));
    out_.expect(found, out_.constant(number), &kFacts[std::size_t(fact)].aspect, int(dimension));
  }

private:
  PyObject* example_of(const Source& fact) { return examples_[fact.base()].value.get(); }

  const ArrayLayout& layout_for(const Source& source, Fact fact) {
    const ArrayLayout* layout = layout_of(example_of(source));
    if (!layout || !layout->knows(example_of(source), fact))
      throw Error(source.name() + " cannot be read in place");
    return *layout;
  }
};

} // namespace

std::optional<Fact> fact_of(const Source& source) {
  if (source.access() == Access::Size || source.access() == Access::Stride)
    return source.access() == Access::Size ? Fact::Size : Fact::Stride;
  if (Method(source.method()) != Method::Fact)
    return std::nullopt;
  const auto* row = std::ranges::find_if(
      kFacts, [&](const FactRow& each) { return has_text(key_of(source), each.key); });
  if (row == std::end(kFacts))
    throw Error("an array has no fact called " + source.key().text());
  return Fact(row - kFacts);
}

void PythonHost::lower(const Guard& guard, const GuardsSet& all, ir::Builder& out) const {
  FactLowering lowering(examples_, all, out);
  const std::optional<Fact> fact = fact_of(guard.source());
  if (!fact)
    return lowering.lower(guard);
  const auto* is = std::get_if<Equals>(&guard.predicate());
  if (!is)
    throw Error("a fact of an array can only be compared");
  lowering.expect(guard.source(), *fact, Object::in(is->value));
}

Operand PythonHost::lower_number(const Source& source, NumberType type, const GuardsSet& all,
                                 ir::Builder& out) const {
  FactLowering lowering(examples_, all, out);
  const std::optional<Fact> fact = fact_of(source);
  return fact ? lowering.read(source, *fact) : lowering.number(source, type);
}

} // namespace guardjit::python
