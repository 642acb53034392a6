#include "paths.h"

#include "scan.h"

namespace guardjit::tools {

using std::string;
using std::string_view;

namespace {

constexpr std::size_t kMaxBytes = 16 << 20;

bool is_absolute(string_view path) { return path.starts_with('/') || path.find(":\\") == 1; }

string reversed(const string& path, const string& function) {
  const string text = path + '\n' + function;
  return {text.rbegin(), text.rend()};
}

} // namespace

void Paths::add(const report::Line& line) {
  if (!is_absolute(line.file) || bytes_ > kMaxBytes)
    return;
  for (const string& key : {reversed(line.file, ""), reversed(line.file, line.function)})
    if (reversed_.insert(key).second)
      bytes_ += sizeof(string) + key.size();
}

void Paths::lengthen(report::Line& line) const {
  if (!line || is_absolute(line.file))
    return;
  const auto take_if_unique = [&](const string& end) {
    const auto has_end = [&](auto at) { return at != reversed_.end() && at->starts_with(end); };
    const auto found = reversed_.lower_bound(end);
    if (!has_end(found) || has_end(std::next(found)))
      return false;
    const string_view path = string_view(*found).substr(found->find('\n') + 1);
    line.file.assign(path.rbegin(), path.rend());
    return true;
  };
  // Without the function to confirm it, net.py is not taken for the end of resnet.py.
  if (line.function.empty() || !take_if_unique(reversed(line.file, line.function)))
    take_if_unique(reversed(contains(line.file, "/") ? line.file : "/" + line.file, ""));
}

} // namespace guardjit::tools
