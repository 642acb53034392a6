// The bytes are a version, a count, and the guards. A source or a host object is written where it
// is first used, and is a number from then on.
//
// transfer() lists the fields of each predicate once, for the encoder and the decoder alike.

#include <guardjit/encoding.h>

#include <guardjit/detail/bytes.h>

#include <fmt/format.h>

#include <bit>

namespace guardjit {
namespace {

constexpr std::uint64_t kEncodingVersion = 1;

template <class Coder, class P>
void transfer(Coder& code, P& predicate) {
  using T = std::remove_const_t<P>;
  if constexpr (AnyOf<T, TypeIs, IdIs, IsNone, LengthIs, Equals, StateIs, KeysAre, NoAliasing,
                      DuplicateInputs>) {
    auto& [only] = predicate;
    code(only);
  } else if constexpr (AnyOf<T, HasAttr, HasKey, StorageOverlap>) {
    auto& [first, second] = predicate;
    code(first), code(second);
  } else if constexpr (std::same_as<T, HostCheck>) {
    auto& [name, argument, others] = predicate;
    code(name), code(argument), code(others);
  } else if constexpr (std::same_as<T, TensorMatch>) {
    auto& [dtype, device, flags, sizes, strides, extra] = predicate;
    code(dtype), code(device), code(flags), code(sizes), code(strides), code(extra);
  } else if constexpr (std::same_as<T, ShapeGuard>) {
    code(predicate.expr), code(predicate.size_oblivious);
  } else {
    static_assert(std::is_empty_v<T>);
  }
}

template <class T>
concept CodedList = AnyOf<T, Constant::List, Sources, TensorMatch::Dims>;

class Encoder {
public:
  explicit Encoder(const EncodeObject& encode_object) : encode_object_(encode_object) {}

  std::string bytes;

  void number(std::uint64_t value) { detail::put_number(bytes, value); }

  void operator()(const Guard& guard) {
    (*this)(guard.source());
    number(guard.predicate().index());
    std::visit([&](const auto& predicate) { transfer(*this, predicate); }, guard.predicate());
  }

  /// The sign goes into the lowest bit, so that small negative numbers are short too.
  void operator()(std::integral auto value) {
    number(std::uint64_t(value) << 1 ^ std::uint64_t(std::int64_t(value) >> 63));
  }
  void operator()(std::monostate) {}
  void operator()(double value) { number(std::bit_cast<std::uint64_t>(value)); }
  void operator()(const std::string& text) { detail::put_text(bytes, text); }

  void operator()(const std::optional<std::int64_t>& dim) {
    (*this)(dim.has_value());
    if (dim)
      (*this)(*dim);
  }

  template <CodedList List>
  void operator()(const List& items) {
    number(items.size());
    for (const auto& item : items)
      (*this)(item);
  }

  void operator()(const Constant& constant) {
    number(constant.variant().index());
    std::visit(Overloaded{[&](const Constant::Object&) { object(constant); },
                          [&](const auto& value) { (*this)(value); }},
               constant.variant());
  }

  void operator()(const Source& source) {
    if (!is_new(sources_, source))
      return;
    number(std::uint64_t(source.access()));
    number(std::uint64_t(source.kind()));
    if (source.base()) {
      (*this)(source.base());
      number(source.method());
      (*this)(bool(source.key_source()));
    }
    source.key_source() ? (*this)(source.key_source()) : (*this)(source.key());
    sources_.emplace(source, sources_.size());
  }

  void operator()(const ShapeExpr& expr) {
    number(std::uint64_t(expr.op()));
    if (expr.op() == ShapeOp::Literal) {
      (*this)(expr.value());
    } else if (expr.op() == ShapeOp::Read) {
      (*this)(expr.source());
      number(std::uint64_t(expr.type()));
    }
    for (const ShapeExpr& operand : expr.operands())
      (*this)(operand);
  }

private:
  /// Writes 0 for a value whose definition must follow, and otherwise its place, counting from 1.
  template <class T>
  bool is_new(const std::unordered_map<T, std::size_t>& known, const T& value) {
    const auto found = known.find(value);
    number(found == known.end() ? 0 : found->second + 1);
    return found == known.end();
  }

  void object(const Constant& constant) {
    if (!is_new(objects_, constant))
      return;
    if (!encode_object_)
      throw Error(constant.text() + " is an object of the host's");
    (*this)(encode_object_(constant));
    objects_.emplace(constant, objects_.size());
  }

  const EncodeObject& encode_object_;
  std::unordered_map<Source, std::size_t> sources_;
  std::unordered_map<Constant, std::size_t> objects_;
};

class Decoder : public detail::ByteReader {
public:
  Decoder(std::string_view bytes, const DecodeObject& decode_object)
      : ByteReader(bytes), decode_object_(decode_object) {}

  Guard guard() {
    Source subject = source();
    return {std::move(subject), predicate(below(std::variant_size_v<Predicate>))};
  }

  template <std::integral T>
  void operator()(T& value) {
    const std::uint64_t coded = number();
    value = T(coded >> 1 ^ -(coded & 1));
  }
  void operator()(std::string& value) { value = text(); }
  void operator()(Source& value) { value = source(); }
  void operator()(ShapeExpr& value) { value = expression(); }
  void operator()(Constant& value) { value = constant(); }

  void operator()(std::optional<std::int64_t>& dim) {
    if (read<bool>())
      dim = read<std::int64_t>();
  }

  template <CodedList List>
  void operator()(List& items) {
    // Nested lists could each claim all the bytes that are left, so none reserves its room.
    for (std::size_t left = count(); left > 0; --left)
      (*this)(items.emplace_back());
  }

private:
  /// Sources, expressions and constants nest in each other, and each has a limit of its own.
  static constexpr int kMaxNesting = Source::kMaxDepth + ShapeExpr::kMaxDepth + Constant::kMaxDepth;

  class Nested {
  public:
    explicit Nested(Decoder& decoder) : depth_(decoder.depth_) {
      if (++depth_ > kMaxNesting)
        throw decoder.error("the data nests too deeply");
    }
    Nested(const Nested&) = delete;
    ~Nested() { --depth_; }

  private:
    int& depth_;
  };

  template <class T>
  T read() {
    T value{};
    (*this)(value);
    return value;
  }

  template <class Enum>
  Enum up_to(Enum last) {
    return Enum(below(std::uint64_t(last) + 1));
  }

  template <std::size_t I = 0>
  Predicate predicate(std::size_t index) {
    using T = std::variant_alternative_t<I, Predicate>;
    if constexpr (I + 1 < std::variant_size_v<Predicate>)
      if (index != I)
        return predicate<I + 1>(index);
    T result = [] {
      if constexpr (std::same_as<T, ShapeGuard>)
        return ShapeGuard{true};
      else
        return T{};
    }();
    transfer(*this, result);
    return result;
  }

  Constant constant() {
    const Nested nested(*this);
    static_assert(std::variant_size_v<Constant::Variant> == 7);
    // clang-format off
    switch (below(7)) {
    case 0:  return {};
    case 1:  return read<bool>();
    case 2:  return read<std::int64_t>();
    case 3:  return std::bit_cast<double>(number());
    case 4:  return text();
    case 5:  return read<Constant::List>();
    default: return object();
    }
    // clang-format on
  }

  Constant object() {
    if (const std::size_t place = below(objects_.size() + 1))
      return objects_[place - 1];
    const std::string_view bytes = text();
    if (!decode_object_)
      throw error("there is an object of the host's");
    return objects_.emplace_back(decode_object_(bytes));
  }

  Source source() {
    if (const std::size_t place = below(sources_.size() + 1))
      return sources_[place - 1];
    const Nested nested(*this);
    Source defined = new_source();
    return sources_.emplace_back(std::move(defined));
  }

  Source new_source() {
    const Access access = up_to(Access::Retag);
    const SourceKind kind = up_to(SourceKind::TempLocal);
    if (access == Access::Root || access == Access::State) {
      const Constant key = constant();
      const auto* name = key.get_if<std::string>();
      if (!name)
        throw error("a root has no name");
      return access == Access::Root ? Source::root(kind, *name) : Source::state(*name);
    }
    const Source base = source();
    const auto method = std::uint16_t(below(1 << 16));
    if (read<bool>())
      return base.item(source());
    Constant key = constant();
    return access == Access::Retag ? base.retag(kind) : base.step(access, std::move(key), method);
  }

  ShapeExpr expression() {
    const Nested nested(*this);
#define OP(name, arity, pattern) arity,
    static constexpr std::size_t kArities[] = {GUARDJIT_SHAPE_OPS(OP)};
#undef OP
    const auto op = ShapeOp(below(std::size(kArities)));
    if (op == ShapeOp::Literal)
      return literal(constant());
    if (op == ShapeOp::Read) {
      const Source read = source();
      return {read, up_to(NumberType::Float)};
    }
    std::vector<ShapeExpr> operands;
    while (operands.size() < kArities[std::size_t(op)])
      operands.push_back(expression());
    return ShapeExpr::apply(op, std::move(operands));
  }

  ShapeExpr literal(const Constant& value) const {
    const Overloaded make = {
        [](AnyOf<bool, std::int64_t, double> auto number) { return ShapeExpr(number); },
        [&]<class T>(const T&) -> ShapeExpr
          requires(!std::is_arithmetic_v<T>)
        { throw error("a literal is not a number"); },
        };
    return std::visit(make, value.variant());
  }

  const DecodeObject& decode_object_;
  std::vector<Source> sources_;
  std::vector<Constant> objects_;
  int depth_ = 0;
};

} // namespace

Result<std::string> encode(std::span<const Guard> guards, const EncodeObject& encode_object) {
  Encoder encoder(encode_object);
  encoder.number(kEncodingVersion);
  encoder.number(guards.size());
  for (const Guard& guard : guards) {
    try {
      encoder(guard);
    } catch (const Error& error) {
      return Error(fmt::format("the guard {} cannot be saved: {}", guard.text(), error.what()));
    }
  }
  return std::move(encoder.bytes);
}

Result<std::vector<Guard>> decode(std::string_view bytes, const DecodeObject& decode_object) try {
  Decoder decoder(bytes, decode_object);
  if (const std::uint64_t version = decoder.number(); version != kEncodingVersion)
    return Error(fmt::format("the guards are of version {}, not {}", version, kEncodingVersion));
  std::vector<Guard> guards;
  for (std::size_t left = decoder.count(); left > 0; --left)
    guards.push_back(decoder.guard());
  if (!decoder.is_at_end())
    return decoder.error("something follows the guards");
  return guards;
} catch (const Error& error) {
  return error;
}

} // namespace guardjit
