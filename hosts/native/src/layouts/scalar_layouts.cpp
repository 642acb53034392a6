#include "place.h"

namespace guardjit::native {
namespace {

using detail::TypeInfo;

std::string show_float32(ir::Word bits) {
  return ir::show_float(ir::to_word(std::bit_cast<float>(std::uint32_t(bits))));
}
std::string show_unsigned(ir::Word word) { return std::to_string(word); }

constexpr std::size_t kMaxPacked = sizeof(ir::Word) - 1;

/// Packs a short string's bytes and size into one odd word, so that the selector can switch on it.
/// A longer string gives its address, which is even.
ir::Word pack_string(const std::string* text) {
  if (text->size() > kMaxPacked)
    return ir::to_word(text);
  ir::Word bytes = 0;
  for (const unsigned char byte : *text)
    bytes = bytes << 8 | byte;
  return bytes << 8 | text->size() << 1 | 1;
}

std::string show_string(ir::Word word) {
  if (word % 2 == 0)
    return Constant(*ir::from_word<const std::string*>(word)).text();
  std::string text;
  for (std::size_t left = (word & 0xff) >> 1; left > 0; --left)
    text += char(word >> 8 * left);
  return Constant(text).text();
}

constexpr ir::Aspect kBool = {"", ir::show_bool};
constexpr ir::Aspect kSigned = {"", ir::show_int};
constexpr ir::Aspect kUnsigned = {"", show_unsigned};
constexpr ir::Aspect kFloat32 = {"", show_float32};
constexpr ir::Aspect kFloat64 = {"", ir::show_float};
constexpr ir::Aspect kString = {"", show_string};
constexpr ir::Aspect kTooLarge = {"is too large for a signed 64-bit integer"};

std::size_t string_size(const std::string* text) { return text->size(); }
bool same_string(const std::string* a, const std::string* b) { return *a == *b; }
constexpr auto kStringSize = ir::host_function<string_size>("string_size", ir::Effect::Reads);
constexpr auto kPackString = ir::host_function<pack_string>("pack_string", ir::Effect::Reads);
constexpr auto kSameString = ir::host_function<same_string>("same_string", ir::Effect::Reads);

/// A type that one load reads, and that equals a Constant holding a T.
template <class T, NumberType kNumber>
class NumberLayout : public Layout {
public:
  NumberLayout(TypeInfo type, std::string name, Op load, const ir::Aspect& aspect)
      : Layout(type, std::move(name)), load_(load), aspect_(&aspect) {}

  Operand number(const Place& place, NumberType type) const override {
    return type == kNumber ? place.load(load_) : Layout::number(place, type);
  }

  void equals(const Place& place, const Constant& value) const override {
    const T* expected = value.get_if<T>();
    if (!expected)
      return Layout::equals(place, value);
    place.expect(place.load(load_), place.out->constant(*expected), *aspect_);
  }

private:
  Op load_;
  const ir::Aspect* aspect_;
};

using IntegerLayout = NumberLayout<std::int64_t, NumberType::Int>;
using FloatLayout = NumberLayout<double, NumberType::Float>;

/// Constant wraps a number past 2^63, so equality compares bits. Arithmetic exits on such a number.
class UInt64Layout final : public IntegerLayout {
public:
  explicit UInt64Layout(TypeInfo type) : IntegerLayout(type, "int", Op::LoadI64, kUnsigned) {}

  Operand number(const Place& place, NumberType type) const override {
    const Operand value = IntegerLayout::number(place, type);
    place.require(place.out->emit(Op::Le, place.out->literal(0), value), kTooLarge);
    return value;
  }
};

/// Compares the four bytes as they lie, without widening them.
class Float32Layout final : public FloatLayout {
public:
  explicit Float32Layout(TypeInfo type) : FloatLayout(type, "float", Op::LoadF32, kFloat32) {}

  void equals(const Place& place, const Constant& value) const override {
    const double* expected = value.get_if<double>();
    if (!expected || Constant(float(*expected)) != value)
      throw Error(place.source.name() + ": expected a 32-bit float, found " + value.text());
    const auto bits = std::bit_cast<std::uint32_t>(float(*expected));
    place.expect(place.load(Op::LoadU32), place.out->constant(bits), kFloat32);
  }
};

/// A string is read through calls, since standard libraries differ in where they keep its size.
class StringLayout final : public Layout {
public:
  explicit StringLayout(TypeInfo type) : Layout(type, "str") {}

  void length_is(const Place& place, std::int64_t length) const override {
    const Operand size = place.out->call(kStringSize, place.address());
    place.expect(size, place.out->constant(length), kLength);
  }

  void equals(const Place& place, const Constant& value) const override {
    const auto* expected = value.get_if<std::string>();
    if (!expected)
      return Layout::equals(place, value);
    if (expected->size() <= kMaxPacked)
      return place.expect(place.out->call(kPackString, place.address()),
                          place.out->constant(pack_string(expected)), kString);
    // The program owns its guards, and so this string.
    place.require(place.out->call(kSameString, place.address(), place.out->constant(expected)),
                  kString);
  }
};

} // namespace

const Layout& detail::bool_layout(TypeInfo type) {
  return *new NumberLayout<bool, NumberType::Bool>(type, "bool", Op::LoadU8, kBool);
}

const Layout& detail::integer_layout(TypeInfo type, bool is_signed) {
  if (type.size == sizeof(ir::Word) && !is_signed)
    return *new UInt64Layout(type);
  constexpr Op kSignedLoads[] = {Op::LoadI8, Op::LoadI16, Op::LoadI32, Op::LoadI64};
  constexpr Op kUnsignedLoads[] = {Op::LoadU8, Op::LoadU16, Op::LoadU32, Op::LoadI64};
  const Op load = (is_signed ? kSignedLoads : kUnsignedLoads)[std::countr_zero(type.size)];
  return *new IntegerLayout(type, "int", load, kSigned);
}

const Layout& detail::float_layout(TypeInfo type) {
  if (type.size == sizeof(float))
    return *new Float32Layout(type);
  return *new FloatLayout(type, "float", Op::LoadF64, kFloat64);
}

const Layout& detail::string_layout(TypeInfo type) { return *new StringLayout(type); }

} // namespace guardjit::native
