#include <guardjit/native/ops.h>

#include "shapes.h"
#include "values/members.h"

#include <guardjit/trace/tracer.h>

#include <fmt/format.h>

namespace guardjit::native {
namespace shapes {

void refuse(std::string_view expected, std::string_view found) {
  throw Error(fmt::format("expected {}, found {}", expected, found));
}

void refuse_sizes(std::string_view expected, const Var& a, const Var& b) {
  refuse(expected, fmt::format("{} and {}", a.as_int(), b.as_int()));
}

void require_count(Args x, std::size_t least, std::size_t most) {
  if (x.size() < least || x.size() > most)
    refuse(fmt::format("{} operands", x.size() < least ? least : most), std::to_string(x.size()));
}

DType dtype_named(const Var& name) {
  const auto dtype = parse_dtype(name.as_string());
  if (!dtype)
    refuse("a dtype", name.as_string());
  kernels::require_supported(*dtype);
  return *dtype;
}

std::size_t dimension(const Var& dim, std::size_t rank) {
  if (std::size_t(dim.as_int()) >= rank)
    refuse(fmt::format("a dimension below {}", rank), std::to_string(dim.as_int()));
  return dim.as_int();
}

bool is_always_one(const Var& size) { return !trace::Tracer::get().is_symbolic(size) && size == 1; }

} // namespace shapes

namespace {

using shapes::Shape;
using trace::Args;
using Int = std::int64_t;

const TensorView& view(const Var& tensor) { return tensor.as<Value>().as_tensor(); }

Value allocate(const Shape<Int>& shape) {
  return empty_tensor(shape.dtype, {shape.sizes.data(), shape.sizes.size()});
}

/// Holds the one element of a number that is used as a tensor.
union Scalar {
  double real;
  Int whole;
};

TensorView view(const Var& operand, Scalar& scalar) {
  const trace::Kind kind = operand.kind();
  if (kind == trace::Kind::Tensor)
    return view(operand);
  if (kind == trace::Kind::Float)
    scalar.real = operand.as_float();
  else
    scalar.whole = operand.as_int();
  return {.dtype = kind == trace::Kind::Float ? DType::Float64 : DType::Int64, .storage = &scalar};
}

Var run_elementwise(const kernels::Elementwise& op, Args x) {
  const auto [shape, type] = shapes::elementwise<Int>(op, x);
  const Value result = allocate(shape);
  Scalar scalars[3];
  boost::container::static_vector<TensorView, 3> views;
  for (std::size_t i = 0; i < x.size(); ++i)
    views.push_back(view(x[i], scalars[i]));
  kernels::map(op, type, result.as_tensor(), {views.data(), views.size()});
  return result;
}

Var run_reduction(kernels::Reduction kind, Args x) {
  const Value result = allocate(shapes::reduction<Int>(kind, x));
  kernels::reduce(kind, result.as_tensor(), view(x[0]),
                  x[1].is_none() ? std::nullopt : std::optional<std::size_t>(x[1].as_int()));
  return result;
}

Var run_matmul(Args x) {
  const Value result = allocate(shapes::matmul<Int>(x));
  kernels::matmul(result.as_tensor(), view(x[0]), view(x[1]));
  return result;
}

Var run_slice(Args x) {
  const Shape<Int> shape = shapes::slice<Int>(x);
  TensorView result = view(x[0]);
  std::ranges::copy(shape.sizes, result.sizes.begin());
  result.offset += x[2].as_int() * result.strides[x[1].as_int()];
  return view_of(x[0].as<Value>(), result);
}

Var run_transpose(Args x) {
  const Shape<Int> shape = shapes::transpose<Int>(x);
  TensorView result = view(x[0]);
  std::ranges::copy(shape.sizes, result.sizes.begin());
  std::swap(result.strides[x[1].as_int()], result.strides[x[2].as_int()]);
  return view_of(x[0].as<Value>(), result);
}

Var run_cast(Args x) {
  const DType dtype = shapes::cast<Int>(x).dtype;
  return kernels::convert(view(x[0]), dtype);
}

Var run_reshape(Args x) {
  const Value result = allocate(shapes::reshape<Int>(x));
  const TensorView& from = view(x[0]);
  kernels::copy(TensorView::row_major(from.dtype, sizes_of(from), result.as_tensor().storage),
                from);
  return result;
}

Var run_full(Args x) {
  const Value result = allocate(shapes::full<Int>(x));
  Scalar scalar = {};
  kernels::copy(result.as_tensor(), view(x[1], scalar));
  return result;
}

Var run_assign(Args x) {
  shapes::assign<Int>(x);
  Scalar scalar = {};
  const TensorView from = view(x[1], scalar);
  if (view(x[0]).may_overlap(from))
    kernels::copy(view(x[0]), kernels::convert(from, from.dtype).as_tensor());
  else
    kernels::copy(view(x[0]), from);
  return {};
}

Var run_item(Args x) {
  shapes::require_count(x, 1, 1);
  const DType dtype = shapes::tensor<Int>(x[0]).dtype;
  if (const Int count = element_count(view(x[0])); count != 1)
    shapes::refuse("a tensor of one element as a condition or a number",
                   fmt::format("{} elements", count));
  if (dtype == DType::Int64)
    return *data_of<Int>(x[0].as<Value>());
  const double value = to_doubles(x[0].as<Value>())[0];
  return dtype == DType::Bool ? Var(value != 0) : Var(value);
}

/// Wraps `run` so that its errors begin with the operator's label.
template <class Result>
std::function<Result(Args)> labelled(const std::string& label, std::function<Result(Args)> run) {
  return [label, run = std::move(run)](Args x) {
    try {
      return run(x);
    } catch (const Error& error) {
      throw Error(label + ": " + error.what());
    }
  };
}

class Table {
public:
  Table() {
    const trace::Tracer::Scope outside(nullptr);
    for (const kernels::Elementwise& op : kernels::elementwise_table())
      add_elementwise(op);
    using enum kernels::Reduction;
    for (const auto& [name, kind] :
         {std::pair{"sum", Sum}, {"mean", Mean}, {"amax", Max}, {"amin", Min}})
      add(name, std::bind_front(run_reduction, kind),
          std::bind_front(shapes::reduction<Var>, kind));
    add("matmul", run_matmul, shapes::matmul<Var>);
    add("slice", run_slice, shapes::slice<Var>, {.name = {}, .is_view = true});
    add("transpose", run_transpose, shapes::transpose<Var>, {.name = {}, .is_view = true});
    add("clone", run_cast, shapes::cast<Var>);
    add("cast", run_cast, shapes::cast<Var>);
    add("reshape", run_reshape, shapes::reshape<Var>);
    add("full", run_full, shapes::full<Var>);
    add({.name = "assign",
         .run = run_assign,
         .infer = [](Args x) { return shapes::assign<Var>(x), std::nullopt; },
         .writes = 0});
    // A branch calls it too, so its errors do not begin with its name.
    on_tensors["item"] = trace::make_operator({.name = "native.item",
                                               .stage = trace::Stage::Never,
                                               .run = run_item,
                                               .label = "item, which reads the data of a tensor"});
  }

  Class::Members on_tensors;
  Class::Members on_numbers;

private:
  void add(trace::OperatorSpec spec) {
    const std::string name = std::exchange(spec.name, "native." + spec.name);
    spec.label = trace::spelling(name);
    spec.run = labelled(spec.label, std::move(spec.run));
    spec.infer = labelled(spec.label, std::move(spec.infer));
    on_tensors[name] = make_operator(std::move(spec));
  }

  void add(const char* name, trace::Run run, std::function<Shape<Var>(Args)> rule,
           trace::OperatorSpec spec = {}) {
    spec.name = name;
    spec.run = std::move(run);
    spec.infer = [rule = std::move(rule)](Args x) {
      const Shape<Var> shape = rule(x);
      return trace::TensorInfo{std::int32_t(shape.dtype), 0,
                               std::vector(shape.sizes.begin(), shape.sizes.end()),
                               shape.contiguous};
    };
    add(std::move(spec));
  }

  void add_elementwise(const kernels::Elementwise& op) {
    add(op.name, std::bind_front(run_elementwise, op),
        [&op](Args x) { return shapes::elementwise<Var>(op, x).first; });
    const auto on_number = [&op](Args x) {
      double value = x[0].as_float(), result = 0;
      const void* operand = &value;
      op.loops.back()(&operand, &result, 1);
      return Var(result);
    };
    if (op.operands == 1)
      on_numbers[op.name] = trace::make_operator({.name = std::string("native.number.") + op.name,
                                                  .stage = trace::Stage::Before,
                                                  .run = on_number,
                                                  .result = trace::Kind::Float,
                                                  .label = op.name});
  }
};

/// The table is never destroyed, since compiled functions may use it while the program exits.
const Table& table() {
  static const Table* table = new Table;
  return *table;
}

Var invoke(const char* name, Where where, std::vector<Var> x, const std::vector<Var>& more = {}) {
  x.insert(x.end(), more.begin(), more.end());
  return find_op(name).invoke(x, where);
}

Int from_start(const Located& x, Int dim) { return dim < 0 ? dim + x.var.rank(x.where) : dim; }

Var reduce(const char* name, const Located& x, std::optional<Int> dim, bool keep_dim) {
  return find_op(name)(x, dim ? Var(from_start(x, *dim)) : Var(), keep_dim);
}

} // namespace

const Class::Members& tensor_members() { return table().on_tensors; }

const Var& find_op(const std::string& name) {
  const auto found = tensor_members().find(name);
  if (found == tensor_members().end())
    throw Error("there is no operator named native." + name);
  return found->second;
}

Var detail::elementwise(const char* name, const Located& x) {
  return (is_number(x.var.kind(x.where)) ? table().on_numbers.at(name) : find_op(name))(x);
}

Var where(const Located& condition, const Var& a, const Var& b) {
  return find_op("where")(condition, a, b);
}

Var sum(const Located& x, std::optional<Int> dim, bool keep) { return reduce("sum", x, dim, keep); }
Var mean(const Located& x, std::optional<Int> dim, bool keep) {
  return reduce("mean", x, dim, keep);
}
Var amax(const Located& x, std::optional<Int> dim, bool keep) {
  return reduce("amax", x, dim, keep);
}
Var amin(const Located& x, std::optional<Int> dim, bool keep) {
  return reduce("amin", x, dim, keep);
}

Var matmul(const Located& a, const Var& b) { return find_op("matmul")(a, b); }

Var slice(const Located& x, Int dim, const Var& start, const Var& stop) {
  const trace::Site site(x.where);
  const Var size = x.var.size(dim);
  const auto index = [&](const Var& given) {
    return given.kind() == trace::Kind::Int && given < 0 ? given + size : given;
  };
  return find_op("slice")(x, from_start(x, dim), index(start), stop.is_none() ? size : index(stop));
}

Var transpose(const Located& x, Int first, Int second) {
  return find_op("transpose")(x, from_start(x, first), from_start(x, second));
}

Var clone(const Located& x) { return find_op("clone")(x); }
Var cast(const Located& x, DType dtype) { return find_op("cast")(x, to_string(dtype)); }

Var reshape(const Located& x, const std::vector<Var>& sizes) {
  return invoke("reshape", x.where, {x.var}, sizes);
}

Var full(DType dtype, const Located& value, const std::vector<Var>& sizes) {
  return invoke("full", value.where, {to_string(dtype), value.var}, sizes);
}

void assign(const Located& to, const Var& from) { find_op("assign")(to, from); }

DType dtype_of(const Located& x) { return DType(info_of(x).dtype); }
Var item(const Located& x) { return find_op("item")(x); }

} // namespace guardjit::native
