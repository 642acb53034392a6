// An embedder's structs in a regular model: every layer has the same ten guards.

#include "workload.h"

namespace guardjit::bench {
namespace {

using namespace native;

enum class Activation : std::uint8_t { Relu, Gelu };

struct Norm {
  double epsilon;
  bool affine;
};

struct Settings {
  int heads;
  std::int64_t window;
  bool training;
  Activation activation;
  float dropout;
  TensorView weight;
  TensorView bias;
};

struct Layer : Settings {
  std::unique_ptr<Norm> norm;
  std::shared_ptr<Norm> adapter;
};

struct Model {
  std::vector<Layer> layers;
};

void describe(Fields<Norm>& fields) {
  fields.add("epsilon", &Norm::epsilon).add("affine", &Norm::affine);
}

void describe(Fields<Layer>& fields) {
  fields.add("heads", &Layer::heads).add("window", &Layer::window);
  fields.add("training", &Layer::training).add("activation", &Layer::activation);
  fields.add("dropout", &Layer::dropout).add("weight", &Layer::weight).add("bias", &Layer::bias);
  fields.add("norm", &Layer::norm).add("adapter", &Layer::adapter);
}

void describe(Fields<Model>& fields) { fields.add("layers", &Model::layers); }

class Layers final : public Workload {
public:
  Layers(std::size_t count, bool watch) {
    const Source layers =
        (watch ? bind("model", model_) : bind("model", model_.value)).attr("layers");
    guards.add(layers, LengthIs{std::int64_t(count)});
    for (std::size_t i = 0; i < count; ++i) {
      const auto width = std::int64_t(64) << i % 4;
      const auto weight = TensorView::contiguous(DType::Float16, {width, 2 * width});
      const auto bias = TensorView::contiguous(DType::Float16, {width});
      const Settings settings = {8, 4096, false, Activation(i % 2), 0.1F, weight, bias};
      model_.value.layers.push_back({settings, std::make_unique<Norm>(1e-5, true), nullptr});
    }
    for (std::size_t i = 0; i < count; ++i)
      trace(layers.item(i), model_.value.layers[i]);
  }

  [[gnu::flatten]] bool check_by_hand() const override {
    if (model_.value.layers.size() != saved_.size())
      return false;
    for (std::size_t i = 0; i < saved_.size(); ++i) {
      const Layer& layer = model_.value.layers[i];
      const Saved& saved = saved_[i];
      if (layer.heads != saved.heads || layer.window != saved.window ||
          layer.training != saved.training || layer.activation != saved.activation ||
          layer.dropout != saved.dropout || !same_metadata(layer.weight, saved.weight) ||
          !same_metadata(layer.bias, saved.bias) || !layer.norm ||
          layer.norm->epsilon != saved.norm.epsilon || layer.norm->affine != saved.norm.affine ||
          layer.adapter)
        return false;
    }
    return true;
  }

  void spoil() override { model_.edit().layers.back().adapter = std::make_shared<Norm>(); }

private:
  struct Saved : Settings {
    Norm norm;
  };

  void trace(const Source& source, const Layer& layer) {
    guards.add(source.attr("heads"), Equals{layer.heads});
    guards.add(source.attr("window"), Equals{layer.window});
    guards.add(source.attr("training"), Equals{layer.training});
    guards.add(source.attr("activation"), Equals{int(layer.activation)});
    guards.add(source.attr("dropout"), Equals{layer.dropout});
    guards.add(source.attr("weight"), same_tensor(layer.weight));
    guards.add(source.attr("bias"), same_tensor(layer.bias));
    guards.add(source.attr("norm").attr("epsilon"), Equals{layer.norm->epsilon});
    guards.add(source.attr("norm").attr("affine"), Equals{layer.norm->affine});
    guards.add(source.attr("adapter"), IsNone{});
    saved_.push_back({layer, *layer.norm});
  }

  Watched<Model> model_;
  std::vector<Saved> saved_;
};

} // namespace

std::unique_ptr<Workload> make_layers(std::size_t guards) {
  return std::make_unique<Layers>(guards / 10, false);
}

std::unique_ptr<Workload> make_watched_layers(std::size_t guards) {
  return std::make_unique<Layers>(guards / 10, true);
}

} // namespace guardjit::bench
