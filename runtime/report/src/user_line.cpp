#include <guardjit/report/difference.h>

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

} // namespace guardjit::report
