// The value model: a list of objects with tensors, scalars, a string and a dict, ten guards each.

#include "workload.h"

namespace guardjit::bench {
namespace {

using namespace native;

class Values final : public Workload {
public:
  explicit Values(std::size_t count) {
    const Source modules = bind("modules", modules_);
    guards.add(modules, TypeIs{"list"});
    guards.add(modules, LengthIs{std::int64_t(count)});
    for (std::size_t i = 0; i < count; ++i) {
      const auto width = std::int64_t(64) << i % 4;
      modules_.append(Value::object(
          linear_, {{"weight", TensorView::contiguous(DType::Float16, {width, 2 * width})},
                    {"bias", {}},
                    {"features", width},
                    {"training", false},
                    {"dropout", 0.1},
                    {"activation", i % 2 ? "gelu" : "relu"},
                    {"hooks", Value::dict()},
                    {"options", Value::dict({{"layout", "row"}, {"groups", 4}})}}));
    }
    for (std::size_t i = 0; i < count; ++i)
      trace(modules.item(i), modules_[i]);
  }

  [[gnu::flatten]] bool check_by_hand() const override {
    if (modules_.kind() != Kind::List || modules_.size() != saved_.size())
      return false;
    const std::span<const Value> modules = modules_.items();
    for (std::size_t i = 0; i < saved_.size(); ++i)
      if (modules[i].get_class() != linear_.get() || !fits(modules[i], saved_[i]))
        return false;
    return true;
  }

  void spoil() override { modules_[-1].attr("options").set("groups", 5); }

private:
  enum Slot : std::uint8_t {
    Weight,
    Bias,
    Features,
    Training,
    Dropout,
    Activation,
    Hooks,
    Options
  };

  struct Saved {
    TensorView weight;
    std::int64_t features;
    bool training;
    double dropout;
    std::string activation;
    std::int64_t groups;
  };

  static bool is(const Value* value, Kind kind) { return value && value->kind() == kind; }

  /// By slot, and with the key hashed beforehand, as a careful embedder would.
  bool fits(const Value& module, const Saved& saved) const {
    const Value* value = nullptr;
    const auto has = [&](Slot slot, Kind kind) { return is(value = module.slot(slot), kind); };
    return has(Weight, Kind::Tensor) && same_metadata(value->as_tensor(), saved.weight) &&
           has(Bias, Kind::None) && has(Features, Kind::Int) && value->as_int() == saved.features &&
           has(Training, Kind::Bool) && value->as_bool() == saved.training &&
           has(Dropout, Kind::Float) && value->as_float() == saved.dropout &&
           has(Activation, Kind::Str) && value->as_string() == saved.activation &&
           has(Hooks, Kind::Dict) && value->size() == 0 && has(Options, Kind::Dict) &&
           is(value = value->find(groups_), Kind::Int) && value->as_int() == saved.groups;
  }

  void trace(const Source& source, const Value& module) {
    const Saved& saved = saved_.emplace_back(
        module.attr("weight").as_tensor(), module.attr("features").as_int(),
        module.attr("training").as_bool(), module.attr("dropout").as_float(),
        module.attr("activation").as_string(), module.attr("options")[groups_].as_int());
    guards.add(source, same_type(module));
    guards.add(source.attr("weight"), same_tensor(saved.weight));
    guards.add(source.attr("bias"), IsNone{});
    guards.add(source.attr("features"), Equals{saved.features});
    guards.add(source.attr("training"), Equals{saved.training});
    guards.add(source.attr("dropout"), Equals{saved.dropout});
    guards.add(source.attr("activation"), Equals{saved.activation});
    guards.add(source.attr("hooks"), TypeIs{"dict"});
    guards.add(source.attr("hooks"), LengthIs{0});
    guards.add(source.attr("options").item("groups"), Equals{saved.groups});
  }

  const std::shared_ptr<const Class> linear_ =
      Class::make("Linear", {"weight", "bias", "features", "training", "dropout", "activation",
                             "hooks", "options"});
  const Value groups_ = "groups";
  Value modules_ = Value::list();
  std::vector<Saved> saved_;
};

} // namespace

std::unique_ptr<Workload> make_values(std::size_t guards) {
  return std::make_unique<Values>(guards / 10);
}

} // namespace guardjit::bench
