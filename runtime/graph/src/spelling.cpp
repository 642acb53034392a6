// How the enumerations are written.

#include <guardjit/graph/node.h>

#include <algorithm>

namespace guardjit::graph {
namespace {

constexpr std::string_view kOpcodes[] = {"placeholder", "get_attr",    "call_function",
                                         "call_method", "call_module", "output"};
#define TYPE(name, text, abbreviation) text,
constexpr std::string_view kScalarTypes[] = {GUARDJIT_SCALAR_TYPES(TYPE)};
#undef TYPE
#define TYPE(name, text, abbreviation) abbreviation,
constexpr std::string_view kAbbreviations[] = {GUARDJIT_SCALAR_TYPES(TYPE)};
#undef TYPE
constexpr std::string_view kLayouts[] = {"torch.strided",    "torch.sparse_coo", "torch.sparse_csr",
                                         "torch.sparse_csc", "torch.sparse_bsr", "torch.sparse_bsc",
                                         "torch._mkldnn",    "torch.jagged"};
constexpr std::string_view kMemoryFormats[] = {"torch.contiguous_format", "torch.preserve_format",
                                               "torch.channels_last", "torch.channels_last_3d"};

template <class Enum>
std::optional<Enum> parse(std::span<const std::string_view> names, std::string_view text) {
  const auto found = std::ranges::find(names, text);
  return found == names.end() ? std::nullopt : std::optional(Enum(found - names.begin()));
}

} // namespace

std::string_view to_string(Opcode opcode) { return kOpcodes[std::size_t(opcode)]; }
std::string_view to_string(ScalarType type) { return kScalarTypes[std::size_t(type)]; }
std::string_view to_string(Layout layout) { return kLayouts[std::size_t(layout)]; }
std::string_view to_string(MemoryFormat format) { return kMemoryFormats[std::size_t(format)]; }
std::string_view abbreviation(ScalarType type) { return kAbbreviations[std::size_t(type)]; }

std::optional<Opcode> parse_opcode(std::string_view text) { return parse<Opcode>(kOpcodes, text); }
std::optional<ScalarType> parse_scalar_type(std::string_view text) {
  return parse<ScalarType>(kScalarTypes, text);
}
std::optional<Layout> parse_layout(std::string_view text) { return parse<Layout>(kLayouts, text); }
std::optional<MemoryFormat> parse_memory_format(std::string_view text) {
  return parse<MemoryFormat>(kMemoryFormats, text);
}

} // namespace guardjit::graph
