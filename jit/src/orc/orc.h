#pragma once

#include <guardjit/jit/engine.h>

namespace llvm::orc {
class JITDylib;
} // namespace llvm::orc

namespace guardjit::orc {

/// Turns check IR into machine code in this process. Not thread-safe.
class Orc {
public:
  /// Machine code, which stays in memory until it is given to free().
  struct Unit {
    Routine::Entry entry = nullptr;
    llvm::orc::JITDylib* library = nullptr;
  };

  static Result<Orc> create();
  Orc(Orc&&) noexcept;
  ~Orc();

  Result<Unit> compile(const ir::Code& code);
  void free(const Unit& unit);
  Result<std::string> listing(const ir::Code& code, Listing form);

private:
  struct State;
  explicit Orc(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

} // namespace guardjit::orc
