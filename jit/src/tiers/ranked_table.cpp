#include <guardjit/ranked_table.h>

#include <unordered_set>

namespace guardjit {

std::size_t count_symbols(std::span<const Guard> guards, const Sources& others) {
  std::unordered_set<Source> symbols(others.begin(), others.end());
  for (const Guard& guard : guards) {
    if (const auto* tensor = std::get_if<TensorMatch>(&guard.predicate())) {
      for (std::int64_t dim = 0; dim < std::ssize(tensor->sizes); ++dim)
        if (!tensor->sizes[dim])
          symbols.insert(guard.source().size(dim));
    } else if (std::holds_alternative<ShapeGuard>(guard.predicate())) {
      const Sources numbers = sources_of(guard.predicate());
      symbols.insert(numbers.begin(), numbers.end());
    }
  }
  return symbols.size();
}

} // namespace guardjit
