#include <guardjit/context/compile_id.h>

#include <guardjit/detail/scan.h>

#include <fmt/format.h>

namespace guardjit {
namespace {

std::optional<CompileId> read(std::string_view text) {
  std::optional<std::uint64_t> autograd;
  if (eat(text, "!")) {
    autograd = take_number<std::uint64_t>(text);
    if (autograd && text.empty())
      return CompileId::autograd(*autograd);
    if (!autograd || !eat(text, "/"))
      return std::nullopt;
  }
  const auto frame = to_number<std::uint64_t>(take_until(text, "/"));
  const auto compile = to_number<std::uint64_t>(text);
  if (!frame || !compile)
    return std::nullopt;
  return autograd ? CompileId::autograd(*autograd, {{*frame, *compile}})
                  : CompileId(*frame, *compile);
}

} // namespace

Result<CompileId> CompileId::parse(std::string_view text) {
  if (const auto id = read(text))
    return *id;
  return Error(fmt::format("Invalid compile_id '{}'", text));
}

std::string CompileId::text() const {
  if (!frame_)
    return fmt::format("!{}", *autograd_id_);
  if (!autograd_id_)
    return fmt::format("{}/{}", frame_->id, frame_->compile);
  return fmt::format("!{}/{}/{}", *autograd_id_, frame_->id, frame_->compile);
}

std::string TraceId::text() const {
  return attempt ? fmt::format("{}_{}", compile_id.text(), attempt) : compile_id.text();
}

} // namespace guardjit
