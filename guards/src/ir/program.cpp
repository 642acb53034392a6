#include <guardjit/ir/program.h>

#include <boost/container_hash/hash.hpp>

#include <algorithm>

namespace guardjit::ir {

std::int32_t Code::declare(const HostFunction& function) {
  const auto index = std::ranges::find(functions, &function) - functions.begin();
  if (std::size_t(index) == functions.size())
    functions.push_back(&function);
  return std::int32_t(index);
}

std::size_t Code::hash() const {
  std::size_t seed = boost::hash_range(functions.begin(), functions.end());
  for (const Instruction& instruction : instructions) {
    Word word = Word(instruction.immediate) << 8 | Word(instruction.op);
    for (const Operand operand : instruction.operands)
      word = std::rotl(word, 19) + Word(operand.payload());
    boost::hash_combine(seed, word);
  }
  return seed;
}

const Source& Origin::scope() const {
  const Source* base = &source;
  for (std::uint32_t i = 0; i < steps_up && *base; ++i)
    base = &base->base();
  return *base;
}

std::size_t Program::root_count() const {
  std::size_t count = 0;
  for (const Instruction& instruction : code.instructions)
    if (instruction.op == Op::Root)
      count = std::max(count, std::size_t(instruction.immediate) + 1);
  return count;
}

std::string show_int(Word word) { return Constant(from_word<std::int64_t>(word)).text(); }
std::string show_float(Word word) { return Constant(from_word<double>(word)).text(); }
std::string show_bool(Word word) { return Constant(word != 0).text(); }

} // namespace guardjit::ir
