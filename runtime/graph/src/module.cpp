#include <guardjit/graph/module.h>

#include <algorithm>

namespace guardjit::graph {
namespace {

/// How far a dotted path leads: to its end, to a missing name, or to something that is no module.
struct Walk {
  /// Null if the last name of `reached` is missing.
  const Attribute* attribute;
  std::string_view reached;
};

Walk walk(const Module* module, std::string_view path) {
  for (std::size_t start = 0;;) {
    const std::size_t end = path.find('.', start);
    const auto found = module->attributes().find(path.substr(start, end - start));
    const Attribute* attribute = found == module->attributes().end() ? nullptr : &found->second;
    if (end == path.npos || !attribute || !attribute->module)
      return {attribute, path.substr(0, end)};
    module = attribute->module.get();
    start = end + 1;
  }
}

} // namespace

Graph& Module::add_graph(std::unique_ptr<Graph> graph) {
  if (!graph)
    throw Error("the graph to add is null");
  graph_ = std::move(graph);
  graph_->owner_ = this;
  return *graph_;
}

Attribute& Module::set(std::string_view path, Attribute attribute) {
  if ((attribute.kind == Attribute::Kind::Module) != bool(attribute.module))
    throw Error("attribute '" + std::string(path) + "' must hold a module just if it is one");
  if (std::size_t(std::ranges::count(path, '.')) >= kMaxPathLength)
    throw Error("a path may have " + std::to_string(kMaxPathLength) + " names, and no more");
  Module* module = this;
  std::size_t start = 0;
  for (std::size_t end; (end = path.find('.', start)) != path.npos; start = end + 1) {
    auto [found, added] =
        module->attributes_.try_emplace(std::string(path.substr(start, end - start)));
    if (added)
      found->second = {.kind = Attribute::Kind::Module, .module = std::make_shared<Module>()};
    module = found->second.module.get();
    if (!module)
      throw Error("'" + std::string(path.substr(0, end)) + "' is not a module");
  }
  return module->attributes_[std::string(path.substr(start))] = std::move(attribute);
}

Module& Module::add_submodule(std::string_view path, std::shared_ptr<Module> module) {
  return *set(path, {.kind = Attribute::Kind::Module, .module = std::move(module)}).module;
}

const Attribute* Module::find(std::string_view path) const {
  const Walk end = walk(this, path);
  return end.reached.size() == path.size() ? end.attribute : nullptr;
}

Module* Module::find_submodule(std::string_view path) const {
  const Attribute* attribute = find(path);
  return attribute ? attribute->module.get() : nullptr;
}

std::optional<std::string> Module::why_unresolved(Opcode opcode, std::string_view path) const {
  const Walk end = walk(this, path);
  if (!end.attribute)
    return "the module has no attribute '" + std::string(end.reached) + "'";
  if (opcode == Opcode::CallModule && !end.attribute->module)
    return "'" + std::string(end.reached) + "' is not a module";
  return std::nullopt;
}

} // namespace guardjit::graph
