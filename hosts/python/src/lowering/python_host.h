#pragma once

#include "arrays/layout.h"
#include "examples.h"

#include <guardjit/host.h>

namespace guardjit::python {

/// Lowers the guards of one call: those on the facts of arrays, and those on any other object.
///
/// A size and a stride have the usual sources. Any other fact is a step with Method::Fact. A fact
/// can be read by a shape guard, or fixed by Equals. For a dtype or a device, the expected value
/// must be that of the example.
class PythonHost final : public Host {
public:
  explicit PythonHost(Examples& examples) : examples_(examples) {}

  void lower(const Guard& guard, const GuardsSet& all, ir::Builder& out) const override;
  ir::Operand lower_number(const Source& source, NumberType type, const GuardsSet& all,
                           ir::Builder& out) const override;

private:
  Examples& examples_;
};

/// The fact that a source stands for, if it is no object.
std::optional<Fact> fact_of(const Source& source);

} // namespace guardjit::python
