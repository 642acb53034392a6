#pragma once

#include "writer.h"

#include <guardjit/detail/scan.h>
#include <guardjit/detail/string_literals.h>
#include <guardjit/graph/node.h>

// Python's `repr` and `str`, for arguments.

namespace guardjit::graph {

/// The `repr` of anything that has no items.
void write_leaf(Writer& out, const Argument& leaf);

/// Writes a container's punctuation, and has `write` do its keys and items. False for a leaf.
template <class Write>
bool write_container(Writer& out, const Argument& argument, Write&& write) {
  using enum Argument::Kind;
  const Argument::Kind kind = argument.kind();
  if (kind < Tuple)
    return false;
  const auto items = argument.items();
  const auto keys = argument.keys();
  out << (kind == Slice ? "slice" : argument.string());
  out << (kind == List ? '[' : kind == Dict ? '{' : '(');
  out.join(items, [&](const Argument& item) {
    if (const auto left = std::size_t(items.data() + items.size() - &item); left <= keys.size()) {
      if (const Argument& key = keys[keys.size() - left]; kind == Record) {
        out << key.string() << '=';
      } else {
        write(key);
        out << ": ";
      }
    }
    write(item);
  });
  if (kind == Tuple && items.size() == 1)
    out << ',';
  out << (kind == List ? ']' : kind == Dict ? '}' : ')');
  return true;
}

void write_repr(Writer& out, const Argument& argument);
/// As `repr`, but for strings, devices and operators.
void write_str(Writer& out, const Argument& argument);

} // namespace guardjit::graph
