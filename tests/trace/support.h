#pragma once

#include <guardjit/jit.h>

#include <gmock/gmock.h>

#include <numeric>

namespace guardjit::native {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;
using trace::Args;
using trace::Exception;

/// Its elements count up from `first`.
inline Value ramp(const std::vector<std::int64_t>& sizes, double first = 0,
                  DType dtype = DType::Float32) {
  std::vector<double> values(element_count(TensorView::contiguous(dtype, sizes)));
  std::iota(values.begin(), values.end(), first);
  return make_tensor(dtype, sizes, values);
}

inline std::string text(const Var& value) { return trace::format("{}", value).as_string(); }

inline std::vector<std::string> guards_of(const Function& f) {
  std::vector<std::string> texts;
  for (const auto compiles = f.compiles(); const Guard& guard : compiles.back().guards)
    texts.push_back(guard.text());
  return texts;
}

inline std::string break_of(const Function& f) {
  const auto found = f.compiles().back().graph_break;
  return found ? found->reason : "";
}

inline const auto settings_type = Class::make("Settings", {"scale", "training", "steps", "name"});
inline Value settings(const Value& scale, bool training = false) {
  return Value::object(settings_type, {{"scale", scale}, {"training", training}, {"steps", 0}});
}

} // namespace guardjit::native
