#include <guardjit/context/compile_id.h>

#include <fmt/format.h>

#include <charconv>

namespace guardjit {
namespace {

bool take(std::string_view& text, char wanted) {
  if (!text.starts_with(wanted))
    return false;
  text.remove_prefix(1);
  return true;
}

bool take_number(std::string_view& text, std::uint64_t& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc();
}

std::optional<CompileId> read(std::string_view text) {
  const bool is_autograd = take(text, '!');
  std::uint64_t autograd = 0;
  if (is_autograd) {
    if (!take_number(text, autograd))
      return std::nullopt;
    if (!take(text, '/'))
      return text.empty() ? std::optional(CompileId::autograd(autograd)) : std::nullopt;
  }
  CompileId::Frame frame;
  if (take_number(text, frame.id) && take(text, '/') && take_number(text, frame.compile) &&
      text.empty())
    return is_autograd ? CompileId::autograd(autograd, frame) : CompileId(frame.id, frame.compile);
  return std::nullopt;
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
