#include <guardjit/report/settings.h>

#include <guardjit/report/json_text.h>

#include <nlohmann/json.hpp>

namespace guardjit::report {
namespace {

using nlohmann::json;
using std::string;

/// Of the dtypes that a setting can be, by c10's numbers.
string dtype_name(const json& number) {
  return number == 5    ? "float16"
         : number == 6  ? "float32"
         : number == 7  ? "float64"
         : number == 15 ? "bfloat16"
                        : text_of(number);
}

void add_autocast(Settings& settings, const json& state) {
  constexpr const char* kDevices[] = {"cpu", "cuda", "mtia", "maia",          "xpu",
                                      "ipu", "hpu",  "xla",  "privateuseone", "mps"};
  const json &enabled = state.at("enabled"), &dtypes = state.at("dtype");
  for (std::size_t i = 0; i < enabled.size(); ++i) {
    const string device = enabled.size() == std::size(kDevices) ? kDevices[i] : std::to_string(i);
    settings["autocast(" + device + ").enabled"] = text_of(enabled.at(i));
    // It is not checked otherwise.
    if (enabled.at(i) == true)
      settings["autocast(" + device + ").dtype"] = dtype_name(dtypes.at(i));
  }
  settings["autocast_cache_enabled"] = text_of(state.at("cached_enabled"));
}

} // namespace

Settings parse_settings(std::string_view text) try {
  // A hundred times what PyTorch writes.
  if (text.size() > 64 << 10)
    return {};
  const json state = json::parse(text);
  Settings settings;
  for (const auto& [name, value] : state.get_ref<const json::object_t&>()) {
    if (name == "autocast_state")
      add_autocast(settings, value);
    else
      settings[name] = name == "default_dtype" ? dtype_name(value) : text_of(value);
  }
  return settings;
} catch (const json::exception&) {
  return {};
}

std::vector<Difference> compare_settings(const Settings& expected, const Settings& actual) {
  std::vector<Difference> differences;
  for (const auto& [name, value] : expected)
    if (const auto now = actual.find(name); now != actual.end() && now->second != value)
      differences.push_back(changed(name, Kind::Setting, value, now->second));
  return differences;
}

Difference backend_changed(std::string_view expected, std::string_view actual) {
  Difference difference = changed("backend", Kind::Function, expected, actual);
  difference.is_recreated = !actual.empty() && actual == expected;
  return difference;
}

} // namespace guardjit::report
