#include <guardjit/report/difference.h>

#include <guardjit/detail/scan.h>

#include <algorithm>

namespace guardjit::report {
namespace {

enum class Owner : std::uint8_t { User, Library, Torch };

Owner owner(const Line& line) {
  // Installed or checked out. A folder of the user's may well be called torch, so that is too
  // little.
  constexpr std::string_view kTorch[] = {
      "-packages/torch/", "/torch/_",    "/torch/nn/",          "/torch/utils/", "/torch/optim/",
      "/torch/autograd/", "/torch/amp/", "/torch/distributed/", "/torch/fx/",    "/guardjit/_"};
  constexpr std::string_view kLibraries[] = {"/site-packages/", "/dist-packages/",
                                             "/lib/python3",    "/<frozen ",
                                             "/src/diffusers/", "/src/transformers/"};
  std::string path = "/" + line.file;
  std::ranges::replace(path, '\\', '/');
  const auto in_path = [&](std::string_view part) { return path.find(part) != path.npos; };
  if (std::ranges::any_of(kTorch, in_path))
    return Owner::Torch;
  return std::ranges::any_of(kLibraries, in_path) ? Owner::Library : Owner::User;
}

} // namespace

Line user_line(std::span<const Line> stack) {
  const auto best = std::ranges::min_element(stack.rbegin(), stack.rend(), {}, owner);
  return best == stack.rend() ? Line() : *best;
}

bool is_in_library(const Line& line) { return owner(line) != Owner::User; }

Difference changed(std::string_view source, Kind kind, std::string_view expected,
                   std::string_view actual) {
  return {std::string(source), kind, {}, {}, std::string(expected), std::string(actual)};
}

Difference presence(std::string_view member, bool was_present) {
  return changed(member, Kind::Presence, was_present ? "present" : "absent",
                 was_present ? "absent" : "present");
}

Difference aliasing(std::string_view source, std::string_view other, bool were_same) {
  const std::string same = "the same object as " + std::string(other), own = "an object of its own";
  return changed(source, Kind::Aliasing, were_same ? same : own, were_same ? own : same);
}

Difference freed(std::string_view source, Kind kind) {
  return changed(source, kind, "one that has been freed", "a new one");
}

Difference failed_condition(std::string_view condition, std::string_view values) {
  std::string_view source = condition, actual = values;
  const std::string_view expected = take_after_last(source, " == ");
  const bool is_one_source = eat(actual, source) && eat(actual, " = ");
  if (!is_one_source || !to_number<double>(expected) || contains(source, ".size()") ||
      contains(source, ".stride()") || contains(source, ".storage_offset()"))
    return changed(condition, Kind::Shape, "", values);
  const Kind kind = to_number<std::int64_t>(expected) ? Kind::Int : Kind::Float;
  Difference number = changed(source, kind, expected, actual);
  number.is_exact_number = true;
  return number;
}

} // namespace guardjit::report
