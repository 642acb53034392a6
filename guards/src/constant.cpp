#include <guardjit/constant.h>

#include "join.h"

#include <guardjit/detail/string_literals.h>
#include <guardjit/predicate.h>
#include <guardjit/result.h>

#include <boost/container_hash/hash.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <typeinfo>

namespace guardjit {
namespace {

std::string float_text(double value) {
  std::string text = std::isnan(value) ? "nan" : fmt::format("{}", value);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::uint64_t bits(double value) { return std::bit_cast<std::uint64_t>(value); }

bool same_object(const HostObject& a, const HostObject& b) {
  return a.address() == b.address() && typeid(a) == typeid(b);
}

} // namespace

Constant::Constant(List items) : value_(std::move(items)), depth_(1) {
  for (const Constant& item : std::get<List>(value_))
    depth_ = std::max(depth_, item.depth_ + 1);
  if (depth_ > kMaxDepth)
    throw Error(fmt::format("a constant may nest lists {} deep, and no deeper", kMaxDepth));
}

std::string Constant::text() const {
  return std::visit(Overloaded{
                        [](None) { return std::string("None"); },
                        [](bool value) { return std::string(value ? "True" : "False"); },
                        [](std::int64_t value) { return std::to_string(value); },
                        [](double value) { return float_text(value); },
                        [](const std::string& value) { return string_repr(value); },
                        [](const List& items) { return "[" + join(items, &Constant::text) + "]"; },
                        [](const Object& object) { return object->text(); },
                    },
                    value_);
}

std::size_t Constant::hash() const {
  std::size_t seed = value_.index();
  std::visit(Overloaded{
                 [](None) {},
                 [&](double value) { boost::hash_combine(seed, bits(value)); },
                 [&](const List& items) {
                   for (const Constant& item : items)
                     boost::hash_combine(seed, item.hash());
                 },
                 [&](const Object& object) { boost::hash_combine(seed, object->address()); },
                 [&](const auto& value) { boost::hash_combine(seed, value); },
             },
             value_);
  return seed;
}

bool Constant::operator==(const Constant& other) const {
  if (value_.index() != other.value_.index())
    return false;
  if (const auto* number = get_if<double>())
    return bits(*number) == bits(std::get<double>(other.value_));
  if (const auto* object = get_if<Object>())
    return same_object(**object, *std::get<Object>(other.value_));
  return value_ == other.value_;
}

} // namespace guardjit
