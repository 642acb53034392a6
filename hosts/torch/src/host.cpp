#include "host.h"

#include "attributes.h"
#include "calls.h"
#include "dicts.h"
#include "equality.h"
#include "global_state.h"
#include "numbers.h"
#include "sequences.h"
#include "state.h"
#include "storage.h"
#include "tensor.h"

#include <algorithm>
#include <cmath>

namespace guardjit::python {
namespace {

using ir::Aspect;
using ir::Op;
using ir::Operand;

std::string show_object(ir::Word word) { return text_of(ir::from_word<PyObject*>(word)); }

constexpr Aspect kUnreachable = ir::missing("cannot be reached as it was when compiled");
constexpr Aspect kValue{"", show_object};
constexpr Aspect kInt{"", ir::show_int};
constexpr Aspect kFloat{"", ir::show_float};
constexpr Aspect kOwnedType{"type", show_object};
constexpr Aspect kLength{"length", ir::show_int};
constexpr Aspect kNotWord{"expected an int of 64 bits"};
constexpr Aspect kNotPlain{"expected a tensor with plain sizes and strides"};
constexpr Aspect kKeys = ir::leaf("dispatch keys", show_dispatch_keys);
constexpr Aspect kDtype = ir::leaf("dtype", show_dtype);
constexpr Aspect kDevice = ir::leaf("device", ir::show_int);
constexpr Aspect kGrad = ir::leaf("requires_grad", ir::show_bool);
constexpr Aspect kRank{"rank", ir::show_int};
constexpr Aspect kSize = ir::leaf("size[{}]", ir::show_int);
constexpr Aspect kStride = ir::leaf("stride[{}]", ir::show_int);

/// Deeper strings are mostly the keys of a model's dicts, which do not tell entries apart.
constexpr std::uint32_t kMostDepthToSwitchOn = 2;

const void* address_of(const Constant& constant) {
  return (*constant.get_if<Constant::Object>())->address();
}

bool is_tensor_number(const Source& source) {
  return source.access() >= Access::Size && source.access() <= Access::StorageOffset;
}

struct OwnedSite {
  Site site;
  Ref key;
};

/// One guard's worth of lowering.
class Lowering {
public:
  Lowering(Examples& examples, bool python_tensors, ir::Builder& out)
      : examples_(examples), python_tensors_(python_tensors), out_(out) {}

  void lower(const Guard& guard) {
    std::visit([&](const auto& predicate) { check(guard, predicate); }, guard.predicate());
  }

  Operand number(const Source& source, NumberType type) {
    if (is_tensor_number(source))
      return tensor_number(source);
    const Operand object = reach(source);
    if (type == NumberType::Int) {
      out_.require(out_.call(kIsWord, object), &kNotWord);
      return out_.call(kIntValue, object);
    }
    const bool is_float = type == NumberType::Float;
    expect_type(object, is_float ? &PyFloat_Type : &PyBool_Type, &kOwnedType);
    return is_float ? out_.call(kFloatValue, object)
                    : out_.emit(Op::Eq, object, out_.constant(Py_True));
  }

private:
  Operand reach(const Source& source) {
    const Examples::Example& example = examples_[source];
    if (!source.base()) {
      out_.blame(source);
      if (const auto index = examples_.root_index(source))
        return out_.require(out_.root(*index), &kUnreachable);
      return owned(example.value.get());
    }
    // What a method only passes on from its function is read without making the method.
    const Source& base = source.base();
    if (examples_[base].is_bound_method && example.function == &kAttribute) {
      PyObject* name = key_of(source);
      if (has_text(name, "__func__"))
        return step(kMethodFunction, reach(base.base()), base);
      if (!class_attribute(nullptr, &PyMethod_Type, name))
        return step(kAttribute, step(kMethodFunction, reach(base.base()), base), source);
    }
    return step(*example.function, reach(base), source);
  }

  Operand step(const ir::HostFunction& function, Operand base, const Source& source) {
    out_.blame(source);
    return out_.require(out_.call(function, base, site(key_of(source))), &kUnreachable);
  }

  bool runs_code(const Source& source) {
    return source.base() && (examples_[source].function->signature.effect == ir::Effect::Runs ||
                             runs_code(source.base()));
  }

  /// All at once: code that runs on the way to one must not free another.
  std::vector<Operand> reach_all(const Sources& sources) {
    const bool needs_holds = std::ranges::any_of(sources, [&](auto& s) { return runs_code(s); });
    std::vector<Operand> objects;
    for (const Source& source : sources) {
      const Operand object = reach(source);
      objects.push_back(needs_holds ? out_.call(kHold, object) : object);
    }
    return objects;
  }

  /// One for each key: the dicts of like objects keep a key at the same place, and a site for each
  /// step would not fit in the processor's caches.
  Operand site(PyObject* key) {
    return out_.data<OwnedSite>(key, [&] { return OwnedSite{Site(key), Ref::share(key)}; });
  }

  Operand owned(PyObject* object) {
    site(object);
    return out_.constant(object);
  }

  void expect_type(Operand object, const void* type, const Aspect* aspect = nullptr) {
    out_.expect(out_.load(Op::LoadI64, object, offsetof(PyObject, ob_type)), out_.constant(type),
                aspect);
  }

  PyObject* example(const Guard& guard) { return examples_[guard.source()].value.get(); }

  void check(const Guard& guard, const TypeIs& is) {
    expect_type(reach(guard.source()), address_of(is.type));
  }

  void check(const Guard& guard, const IdIs& is) {
    // An Identity may be dead by the time of an explanation.
    out_.expect(reach(guard.source()), out_.constant(address_of(is.object)),
                is.object.get_if<Object>() ? &kValue : nullptr);
  }

  void check(const Guard& guard, const IsNone& is) {
    out_.require(
        out_.emit(is.none ? Op::Eq : Op::Ne, reach(guard.source()), out_.constant(Py_None)));
  }

  void check(const Guard& guard, const LengthIs& is) {
    const ir::HostFunction& length = PyDict_Check(example(guard))                 ? kDictSize
                                     : plain_length(nullptr, example(guard)) >= 0 ? kPlainLength
                                                                                  : kRunLength;
    out_.expect(out_.call(length, reach(guard.source())), out_.constant(is.length), &kLength);
  }

  void check(const Guard& guard, const Equals& is) {
    PyObject* expected = Object::in(is.value);
    // Numbers and the hashes of strings are compared as words, which entries can be switched on.
    if (is_word(nullptr, expected))
      return out_.expect(number(guard.source(), NumberType::Int),
                         out_.constant(PyLong_AsLongLong(expected)), &kInt);
    if (PyFloat_CheckExact(expected) && !std::isnan(PyFloat_AS_DOUBLE(expected)))
      return out_.expect(number(guard.source(), NumberType::Float),
                         out_.constant(PyFloat_AS_DOUBLE(expected)), &kFloat);
    if (PyUnicode_CheckExact(expected) && guard.source().depth() <= kMostDepthToSwitchOn)
      out_.expect(out_.call(kTextHash, reach(guard.source())),
                  out_.constant(PyObject_Hash(expected)));
    const ir::HostFunction& equal = is_plain(expected) ? kEquals : kRunEquals;
    Operand object = reach(guard.source());
    if (&equal == &kRunEquals)
      object = out_.call(kHold, object);
    out_.require(out_.call(equal, object, out_.constant(expected)), &kValue);
  }

  void check(const Guard& guard, const HasAttr& has) {
    check_presence(guard, has.present, Ref::steal(intern(has.name.c_str())).get(), attribute,
                   {&kLacksAttribute, &kAttribute, &kRunLacksAttribute, &kRunAttribute});
  }

  void check(const Guard& guard, const HasKey& has) {
    check_presence(guard, has.present, Object::in(has.key), dict_item,
                   {&kDictLacks, &kDictItem, &kRunDictLacks, &kRunDictItem});
  }

  /// `functions`: to test absence and presence by reading, then the same by running.
  void check_presence(const Guard& guard, bool present, PyObject* key, Step* read,
                      std::array<const ir::HostFunction*, 4> functions) {
    Site trial(key);
    const bool runs = read(nullptr, example(guard), &trial) == kUnknown;
    out_.require(out_.call(*functions[runs * 2 + present], reach(guard.source()), site(key)));
  }

  void check(const Guard& guard, const DuplicateInputs&) {
    const auto objects = reach_all(guard.sources());
    out_.expect(objects[0], objects[1]);
  }

  void check(const Guard& guard, const NoAliasing&) {
    require_distinct(reach_all(guard.sources()), out_);
  }

  void check(const Guard& guard, const HostCheck& host) {
    const auto argument = [&] { return out_.constant(Object::in(host.argument)); };
    if (host.name == checks::kExists) {
      const Source& source = guard.source();
      examples_[source].is_bound_method ? step(kMethodFunction, reach(source.base()), source)
                                        : reach(source);
      // The entry owns a root that is no local of the frame.
      if (!source.base() && !examples_.root_index(source))
        out_.always_true();
    } else if (host.name == checks::kOutput) {
      const Source& source = guard.source();
      Operand word = is_tensor_number(source) ? tensor_number(source) : reach(source);
      if (!is_tensor_number(source) && runs_code(source))
        word = out_.call(kHold, word);
      const auto position = std::int32_t(*host.argument.get_if<std::int64_t>());
      out_.store(out_.root(roots::kOutput), position * std::int32_t(sizeof(ir::Word)), word);
    } else if (host.name == checks::kGlobalState) {
      PyObject* check = Object::in(host.argument);
      const auto make = [&] { return GlobalStateCheck{Ref::share(check)}; };
      out_.require(out_.call(kGlobalStateHolds, out_.data<GlobalStateCheck>(check, make)));
    } else if (host.name == checks::kModes) {
      out_.require(out_.call(kModesAre, argument()));
    } else if (host.name == checks::kNoFunctorch) {
      out_.require(out_.call(kNoFunctorchLayers));
    } else if (host.name == checks::kHooks) {
      const auto& hooks = *host.argument.get_if<Constant::List>();
      out_.require(out_.call(kInlinedHooksAre, out_.constant(*hooks[0].get_if<std::int64_t>()),
                             out_.constant(*hooks[1].get_if<std::int64_t>())));
    } else if (host.name == checks::kLacksOwn) {
      out_.require(out_.call(kLacksOwn, reach(guard.source()), argument()));
    } else if (host.name == checks::kOverlap) {
      const auto& facts = *host.argument.get_if<Constant::List>();
      const auto storages = reach_all(guard.sources());
      out_.expect(out_.call(kMemoryOverlaps, out_.list(storages), out_.constant(storages.size()),
                            out_.constant(*facts[0].get_if<std::int64_t>())),
                  out_.constant(*facts[1].get_if<bool>()));
    } else {
      const auto objects = reach_all(guard.sources());
      const Operand list = out_.list(objects);
      out_.require(out_.call(host.name == checks::kAmbientCallback ? kRunAmbientCheck : kRunCheck,
                             argument(), list, out_.constant(objects.size())));
    }
  }

  template <class Other>
  void check(const Guard&, const Other&) {
    throw Error("Dynamo has no such guard");
  }

  /// The TensorImpl of a plain tensor of this class.
  Operand tensor_impl(const Source& source, PyObject* type) {
    const TensorLayout& at = kTensorLayout;
    const Operand object = reach(source);
    owned(type);
    expect_type(object, type, &kOwnedType);
    const Operand impl = out_.load(Op::LoadRef, object, at.impl);
    const Operand policy = out_.load(Op::LoadU16, impl, at.policy);
    out_.expect(out_.emit(Op::And, policy, out_.literal(at.policy_mask)), out_.literal(0),
                &kNotPlain);
    return impl;
  }

  void expect_rank(Operand impl, std::int64_t rank) {
    out_.expect(out_.load(Op::LoadI64, impl, kTensorLayout.rank), out_.constant(rank), &kRank);
  }

  Operand dim(Operand impl, std::int64_t rank, std::int64_t index, bool stride) {
    const TensorLayout& at = kTensorLayout;
    const std::int64_t offset = (index + (stride ? std::max(rank, at.inline_rank) : 0)) * 8;
    return rank <= at.inline_rank
               ? out_.load(Op::LoadI64, impl, at.dims + offset)
               : out_.load(Op::LoadI64, out_.load(Op::LoadRef, impl, at.dims), offset);
  }

  void check(const Guard& guard, const TensorMatch& tensor) {
    const TensorLayout& at = kTensorLayout;
    const auto& extra = *tensor.extra.get_if<Constant::List>();
    const auto rank = std::ssize(tensor.sizes);
    const Operand impl = tensor_impl(guard.source(), Object::in(extra[0]));
    out_.expect(out_.load(Op::LoadU16, impl, at.dtype), out_.constant(tensor.dtype), &kDtype);
    out_.expect(out_.load(Op::LoadI8, impl, at.device_index), out_.constant(tensor.device),
                &kDevice);
    out_.expect(out_.call(kRequiresGrad, impl), out_.constant(tensor.flags), &kGrad);
    const Operand own_keys = out_.load(Op::LoadI64, impl, at.keys);
    const Operand keys = out_.emit(Op::Or, own_keys, out_.call(kIncludedKeys));
    out_.expect(out_.emit(Op::And, keys, out_.call(kKeptKeys, out_.literal(python_tensors_))),
                out_.constant(*extra[1].get_if<std::int64_t>()), &kKeys);
    // Last, as an explanation cannot go on past another rank.
    expect_rank(impl, rank);
    for (const bool strides : {false, true}) {
      const TensorMatch::Dims& dims = strides ? tensor.strides : tensor.sizes;
      for (int i = 0; i < std::ssize(dims); ++i)
        if (dims[i])
          out_.expect(dim(impl, rank, i, strides), out_.constant(*dims[i]),
                      strides ? &kStride : &kSize, i);
    }
  }

  Operand tensor_number(const Source& source) {
    PyObject* tensor = examples_[source.base()].value.get();
    const auto facts = plain_tensor_facts(tensor);
    const auto* index = source.key().get_if<std::int64_t>();
    if (!facts || (index && (*index < 0 || *index >= facts->rank)))
      throw Error("it is not a dimension of a plain tensor");
    const Operand impl = tensor_impl(source.base(), as_object(Py_TYPE(tensor)));
    expect_rank(impl, facts->rank);
    return index ? dim(impl, facts->rank, *index, source.access() == Access::Stride)
                 : out_.load(Op::LoadI64, impl, kTensorLayout.storage_offset);
  }

  Examples& examples_;
  bool python_tensors_;
  ir::Builder& out_;
};

} // namespace

void TorchHost::lower(const Guard& guard, const GuardsSet&, ir::Builder& out) const {
  Lowering(examples_, python_tensors_, out).lower(guard);
}

Operand TorchHost::lower_number(const Source& source, NumberType type, const GuardsSet&,
                                ir::Builder& out) const {
  return Lowering(examples_, python_tensors_, out).number(source, type);
}

} // namespace guardjit::python
