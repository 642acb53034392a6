#include "trace.h"

#include <cstring>

namespace guardjit::c {
namespace {

gj_constant string_constant(const char* bytes, std::size_t size) {
  return {GJ_STRING, {.string = {bytes, size}}};
}

} // namespace

Constant constant_from(const gj_constant& constant, gj_trace& trace) {
  switch (constant.kind) {
  case GJ_NONE:
    return {};
  case GJ_BOOL:
    return constant.as.integer != 0;
  case GJ_INT:
    return constant.as.integer;
  case GJ_FLOAT:
    return constant.as.number;
  case GJ_STRING:
    return std::string(&need(constant.as.string.bytes, "the string"), constant.as.string.size);
  case GJ_REFERENCE:
    return trace.references->add(constant.as.reference, trace.host->show_reference);
  default:
    throw BadArgument("the constant's kind is unknown");
  }
}

gj_constant view_of(const Constant& constant) {
  if (const auto* truth = constant.get_if<bool>())
    return gj_bool(*truth);
  if (const auto* integer = constant.get_if<std::int64_t>())
    return gj_int(*integer);
  if (const auto* number = constant.get_if<double>())
    return gj_float(*number);
  if (const auto* text = constant.get_if<std::string>())
    return string_constant(text->c_str(), text->size());
  if (const auto* reference = constant.get_if<Reference>())
    return gj_reference(reference->word());
  return {};
}

extern "C" {

gj_constant gj_bool(bool value) { return {GJ_BOOL, {.integer = value}}; }
gj_constant gj_int(int64_t value) { return {GJ_INT, {.integer = value}}; }
gj_constant gj_float(double value) { return {GJ_FLOAT, {.number = value}}; }
gj_constant gj_reference(uint64_t word) { return {GJ_REFERENCE, {.reference = word}}; }
gj_constant gj_string(const char* text) {
  return string_constant(text, text ? std::strlen(text) : 0);
}

const uint64_t* gj_trace_reference(gj_trace* trace, uint64_t word) {
  return result_on(
      trace, [&] { return &trace->references->add(word, trace->host->show_reference)->word(); });
}

} // extern "C"
} // namespace guardjit::c
