#pragma once

#include "lowering/examples.h"
#include "lowering/notes.h"

#include <guardjit/explain.h>
#include <guardjit/report/explanation.h>

namespace guardjit::python {

/// What a framework adds to explanations. The base class serves a CodeCache, which has none.
class Explainer {
public:
  virtual ~Explainer() = default;

  virtual report::FindHint hints() const { return nullptr; }
  /// Describes one of the framework's own guards. Empty for any other.
  virtual std::string guard_text(const Guard&) const { return {}; }
  /// Describes an expected value, or the one that was found in its place.
  virtual std::string value_text(PyObject* value) const;
  virtual bool is_module(PyObject*) const { return false; }
  /// Adds to the difference for a failed guard. Further ones that it finds go to `more`.
  virtual void complete(const Failure&, Examples& /*now*/, const Notes&, report::Difference&,
                        std::vector<report::Difference>& /*more*/) const {}
};

const Explainer& plain_explainer();

/// "torch.nn.modules.linear.Linear". A metaclass is not asked.
std::string full_name(PyTypeObject* type);

} // namespace guardjit::python
