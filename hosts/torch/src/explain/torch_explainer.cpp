#include "torch_explainer.h"

#include "c10/global_state.h"
#include "c10/state.h"
#include "c10/tensor.h"
#include "c10/torch_host.h"
#include "torch_hints.h"

#include <guardjit/report/settings.h>

#include <fmt/format.h>

#include <algorithm>

namespace guardjit::python {
namespace {

using report::Difference;
using report::Kind;

/// Returns the user's name for a check on PyTorch's state, or null for any other check.
const char* setting_of(std::string_view check) {
  return check == checks::kGlobalState   ? "global state"
         : check == checks::kModes       ? report::kTorchFunctionModes
         : check == checks::kHooks       ? "saved tensor hooks"
         : check == checks::kNoFunctorch ? "torch.func transform"
                                         : nullptr;
}

std::string expected_device(const TensorMatch& match) {
  const auto& extra = *match.extra.get_if<Constant::List>();
  return device_text(*extra[1].get_if<std::int64_t>(), match.device);
}

std::string text_of_tensor(const Source& source, const TensorMatch& match) {
  return fmt::format(
      "check_tensor({}, {}, {}, requires_grad={}, size={}, stride={})", source.name(),
      show_dtype(match.dtype), expected_device(match),
      match.flags & kAnyRequiresGrad ? "any" : ir::show_bool(match.flags & kExpectsRequiresGrad),
      dims_text(match.sizes), dims_text(match.strides));
}

void complete_tensor(const TensorMatch& match, PyObject* actual, const Notes& notes,
                     Difference& out, std::vector<Difference>& more) {
  const auto facts = actual ? plain_tensor_facts(actual) : std::nullopt;
  Difference device{.source = out.source, .kind = Kind::Device, .line = out.line};
  device.expected = expected_device(match);
  device.actual = facts ? device_text(facts->keys, facts->device_index) : "";
  if (out.kind == Kind::Device) {
    out = device;
    return;
  }
  if (facts && device.expected != device.actual)
    more.push_back(device);
  const auto now = implicit_settings();
  for (std::size_t i = 0; i < now.size(); ++i)
    if (now[i] != notes.settings[i])
      more.push_back(changed(now[i].first, Kind::Setting, notes.settings[i].second, now[i].second));
}

void complete_setting(const HostCheck& check, Difference& out, std::vector<Difference>& more) {
  out.kind = Kind::Setting;
  if (check.name == checks::kModes) {
    out.expected = check.argument.text();
    out.actual = text_of(mode_classes().get());
  } else if (check.name == checks::kNoFunctorch) {
    out.expected = "none", out.actual = "active";
  } else if (check.name == checks::kGlobalState) {
    const auto [before, after] = global_states(Object::in(check.argument));
    const auto settings =
        report::compare_settings(report::parse_settings(before), report::parse_settings(after));
    more.insert(more.end(), settings.begin(), settings.end());
    if (!settings.empty())
      out.source.clear();
  }
}

class TorchExplainer final : public Explainer {
public:
  report::FindHint hints() const override { return report::torch_hint; }

  std::string guard_text(const Guard& guard) const override {
    if (const auto* match = std::get_if<TensorMatch>(&guard.predicate()))
      return text_of_tensor(guard.source(), *match);
    const auto* check = std::get_if<HostCheck>(&guard.predicate());
    const char* setting = check ? setting_of(check->name) : nullptr;
    return setting ? setting : "";
  }

  std::string value_text(PyObject* value) const override { return identity_text(value); }

  bool is_module(PyObject* object) const override {
    return std::ranges::any_of(tuple_items(Py_TYPE(object)->tp_mro), [](PyObject* type) {
      return full_name(as<PyTypeObject>(type)) == "torch.nn.modules.module.Module";
    });
  }

  void complete(const Failure& failure, Examples& now, const Notes& notes, Difference& out,
                std::vector<Difference>& more) const override {
    const auto* match = std::get_if<TensorMatch>(&failure.guard.predicate());
    if (match && (out.kind == Kind::Device || out.kind == Kind::DispatchKeys))
      complete_tensor(*match, now.find(failure.source), notes, out, more);
    const auto* check = std::get_if<HostCheck>(&failure.guard.predicate());
    if (check && setting_of(check->name))
      complete_setting(*check, out, more);
  }
};

} // namespace

const Explainer& torch_explainer() {
  static const auto& explainer = *new TorchExplainer;
  return explainer;
}

} // namespace guardjit::python
