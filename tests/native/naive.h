#pragma once

#include <guardjit/guard.h>
#include <guardjit/native/value.h>

#include <map>

// The meaning of guards, written straight on the values. It shares no code with the lowering.

namespace guardjit::native::naive {

/// By Source::name().
using Roots = std::map<std::string, Value>;

/// Empty if the expression is undefined, or reads what is not there.
std::optional<Value> evaluate(const ShapeExpr& expr, const Roots& roots);
bool holds(const Guard& guard, const Roots& roots);

/// What the one callback of these tests computes. It throws unless both have a length.
inline bool is_no_longer(const Value& a, const Value& b) { return a.size() <= b.size(); }

} // namespace guardjit::native::naive
