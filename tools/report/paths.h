#pragma once

#include <guardjit/report/difference.h>

#include <set>

namespace guardjit::tools {

/// The whole paths that a log has named. In its guards, PyTorch cuts off whatever start a path
/// shares with PyTorch's own, even within a name: /app/net.py becomes pp/net.py beside /anaconda.
class Paths {
public:
  /// Ignores a path that is not absolute, and any past the limit.
  void add(const report::Line& line);
  /// Gives a line the one known path that ends in its own. With several, it changes nothing.
  void lengthen(report::Line& line) const;

private:
  /// Reversed, so that those with the same end are neighbours. Each is here as "path\n", and as
  /// "path\nfunction" for each function that is known to be in it.
  std::set<std::string> reversed_;
  std::size_t bytes_ = 0;
};

} // namespace guardjit::tools
