#include <guardjit/detail/string_literals.h>

#include <guardjit/detail/scan.h>

#include <fmt/format.h>

namespace guardjit {

std::string escape_string(std::string_view text, char quote) {
  std::string out;
  for (std::size_t length = 0; !text.empty(); text.remove_prefix(length)) {
    const char c = text[0];
    const auto is_ascii = [](char each) { return (each & 0x80) == 0; };
    length = is_ascii(c) ? 1 : std::ranges::find_if(text, is_ascii) - text.begin();
    if (c == quote || c == '\\') {
      out += {'\\', c};
    } else if (c >= ' ' && c <= '~') {
      out += c;
    } else {
      // fmt finds the same Unicode categories unprintable as Python, and escapes them alike.
      const std::string quoted = fmt::format("{:?}", text.substr(0, length));
      out.append(quoted, 1, quoted.size() - 2);
    }
  }
  return out;
}

std::string string_repr(std::string_view text, char quote) {
  if (const char other = quote == '"' ? '\'' : '"';
      text.find(quote) != text.npos && text.find(other) == text.npos)
    quote = other;
  return quote + escape_string(text, quote) + quote;
}

std::string take_unescaped(std::string_view& body) {
  constexpr std::string_view kEscapes = "nrt\\'\"", kMeanings = "\n\r\t\\'\"";
  std::string text;
  for (std::size_t length = 0; !body.empty(); body.remove_prefix(length)) {
    const std::size_t escape = body.size() > 1 ? kEscapes.find(body[1]) : kEscapes.npos;
    const bool is_hex = body.size() > 3 && body.starts_with("\\x");
    if (body[0] != '\\')
      text += body[0], length = 1;
    else if (escape != kEscapes.npos)
      text += kMeanings[escape], length = 2;
    else if (const auto byte = to_number<unsigned char>(is_hex ? body.substr(2, 2) : "", 16))
      text += char(*byte), length = 4;
    else
      break;
  }
  return text;
}

} // namespace guardjit
